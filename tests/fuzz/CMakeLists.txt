# Each fuzz_NAME.c is a libFuzzer target, and corpus/NAME holds its seeds and its finds. Without
# JOULES_FUZZ it is an ordinary test that replays them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_support STATIC support.c)
target_link_libraries(fuzz_support PUBLIC joules_api joules_tools)

foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE fuzz_ "" corpus ${name})
  file(GLOB inputs CONFIGURE_DEPENDS corpus/${corpus}/*)
  add_executable(${name} ${source})
  target_link_libraries(${name} fuzz_support)
  if(JOULES_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.c)
  endif()
  add_test(NAME ${name} COMMAND ${name} ${inputs})
endforeach()
