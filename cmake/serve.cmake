# joules-serve and its systemd unit.
add_executable(joules-serve src/tools/serve/main.c)
target_link_libraries(joules-serve PRIVATE joules_tools)

install(TARGETS joules-serve COMPONENT runtime)
install(FILES src/tools/serve/joules-serve.service DESTINATION lib/systemd/system COMPONENT service)
