# libjoules-ranges.so, which --nvtx loads into the command. It is never unloaded, because NVTX keeps
# pointers into it and it may have a thread.
add_library(joules-ranges MODULE $<TARGET_OBJECTS:joules_ranges>)
target_link_options(joules-ranges PRIVATE LINKER:--gc-sections LINKER:-z,nodelete)
target_link_libraries(joules-ranges PRIVATE joules_ranges)
add_dependencies(joules_command joules-ranges)

# The command finds it by a relative path. In a wheel, the way to the package's folder depends on the
# Python that installs it, but the folder for data is always the one above the commands'.
if(SKBUILD)
  set(ranges_folder ${SKBUILD_DATA_DIR}/lib/joules)
  set(command_to_ranges ../lib/joules)
else()
  set(ranges_folder ${CMAKE_INSTALL_LIBDIR}/joules)
  file(RELATIVE_PATH command_to_ranges
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/joules)
endif()
target_compile_definitions(joules_tools PRIVATE RANGES_FOLDER="${command_to_ranges}")
install(TARGETS joules-ranges LIBRARY DESTINATION ${ranges_folder} COMPONENT runtime)
