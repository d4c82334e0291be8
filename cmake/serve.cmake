# joules-serve and its systemd unit, where there is libmicrohttpd.
option(JOULES_SERVE "Build joules-serve if libmicrohttpd is installed" ON)
find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
find_library(MICROHTTPD_LIBRARY microhttpd)
if(NOT (JOULES_SERVE AND MICROHTTPD_INCLUDE_DIR AND MICROHTTPD_LIBRARY))
  message(STATUS "Leaving out 'joules serve', which needs libmicrohttpd (Debian: libmicrohttpd-dev)")
  return()
endif()

file(GLOB serve_sources CONFIGURE_DEPENDS src/tools/serve/*.c)
add_executable(joules-serve ${serve_sources})
target_include_directories(joules-serve SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIR})
target_link_libraries(joules-serve PRIVATE joules_tools ${MICROHTTPD_LIBRARY})

install(TARGETS joules-serve COMPONENT runtime)
install(FILES src/tools/serve/joules-serve.service DESTINATION lib/systemd/system COMPONENT service)
