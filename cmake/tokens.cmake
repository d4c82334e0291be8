# joules-tokens, which reads an inference server's counters for --tokens-from, where there is libcurl.
# FindCURL asks the build machine's pkg-config, which misleads a cross build. urlapi.h came with 7.62.
find_path(CURL_INCLUDE_DIR curl/urlapi.h)
find_library(CURL_LIBRARY curl)
if(NOT (CURL_INCLUDE_DIR AND CURL_LIBRARY))
  message(STATUS "Leaving out --tokens-from, which needs libcurl 7.62 (Debian: libcurl4-openssl-dev)")
  return()
endif()

file(GLOB tokens_sources CONFIGURE_DEPENDS src/tools/tokens/curl/*.c)
add_executable(joules-tokens ${tokens_sources})
target_include_directories(joules-tokens SYSTEM PRIVATE ${CURL_INCLUDE_DIR})
target_link_libraries(joules-tokens PRIVATE joules_tools ${CURL_LIBRARY})
install(TARGETS joules-tokens COMPONENT runtime)
