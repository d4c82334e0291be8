# joules-tokens, which reads an inference server's counters for --tokens-from.
file(GLOB tokens_sources CONFIGURE_DEPENDS src/tools/tokens/curl/*.c)
add_executable(joules-tokens ${tokens_sources})
target_link_libraries(joules-tokens PRIVATE joules_tools)
install(TARGETS joules-tokens COMPONENT runtime)
