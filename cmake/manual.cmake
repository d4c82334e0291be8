# Bash completion and the man page. This comes after every program has been defined.

install(FILES share/joules.bash RENAME joules
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT documentation)

# The man page comes from running the command, which a cross build cannot do.
if(NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
  get_property(programs DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
  add_custom_command(OUTPUT joules.1 DEPENDS scripts/man-page ${programs}
    COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/man-page $<TARGET_FILE:joules_command> joules.1)
  add_custom_target(man_page ALL DEPENDS joules.1)
  install(FILES ${PROJECT_BINARY_DIR}/joules.1
    DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT documentation)
endif()
