# Inlining across files makes a report an eighth faster. GCC's objects can hold ordinary code as
# well, so only the command pays for that when it is linked, and not every test.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 10
   AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT can_inline_across_files)
endif()
if(can_inline_across_files)
  get_property(layers DIRECTORY src PROPERTY BUILDSYSTEM_TARGETS)
  foreach(layer IN LISTS layers)
    target_compile_options(${layer} PRIVATE -flto -ffat-lto-objects)
  endforeach()
  target_link_options(joules_command PRIVATE -flto=auto)
  target_link_options(joules_base INTERFACE
    $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,joules_command>>:-fno-lto>)
endif()
