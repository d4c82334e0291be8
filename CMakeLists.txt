cmake_minimum_required(VERSION 3.16)
project(joules VERSION 0.1.0 LANGUAGES C)
# Apart from the release: it rises only if a program built against an older library would break.
set(JOULES_ABI_VERSION 0)

option(JOULES_TESTS "Build the tests (needs cmocka)" OFF)
option(JOULES_FUZZ "Build the tests' fuzz targets with libFuzzer (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(JOULES_FUZZ)
  set(sanitizers -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  add_link_options(${sanitizers})
endif()
find_package(Threads REQUIRED)

add_subdirectory(src)

# libjoules.so: api/ and what it uses, exporting joules.h alone. It is never unloaded, because a
# thread that is stuck in a driver may yet return into it.
set(version_script ${PROJECT_SOURCE_DIR}/cmake/joules.map)
add_library(joules SHARED $<TARGET_OBJECTS:joules_api>)
add_library(joules::joules ALIAS joules)
set_target_properties(joules PROPERTIES
  SOVERSION ${JOULES_ABI_VERSION} VERSION ${JOULES_ABI_VERSION}.${PROJECT_VERSION_MINOR}.0
  LINK_DEPENDS ${version_script})
target_include_directories(joules INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(joules PRIVATE
  "LINKER:--version-script=${version_script}" LINKER:--gc-sections LINKER:-z,nodelete)
target_link_libraries(joules PRIVATE joules_api)

add_executable(joules_command src/tools/main.c)
set_target_properties(joules_command PROPERTIES OUTPUT_NAME joules)
target_link_libraries(joules_command PRIVATE joules_tools)

include(cmake/link_time.cmake)
include(cmake/install.cmake)
include(cmake/ranges.cmake)
include(cmake/jpwr.cmake)
include(cmake/serve.cmake)
include(cmake/tokens.cmake)
include(cmake/manual.cmake)

if(JOULES_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
