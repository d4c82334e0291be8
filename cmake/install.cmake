# The command, the library, its headers, the files by which pkg-config and CMake find them, and
# those for administrators.

# In a wheel, commands go on the environment's PATH and the library inside the Python package. A
# wheel cannot hold links, so there the library has its soname alone, and a linker script leads
# -ljoules to it.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_LIBDIR joules/lib)
  set(CMAKE_INSTALL_INCLUDEDIR joules/include)
  set_target_properties(joules PROPERTIES VERSION ${JOULES_ABI_VERSION})
  set(namelink NAMELINK_SKIP)
  file(WRITE ${PROJECT_BINARY_DIR}/libjoules.ld "INPUT(libjoules.so.${JOULES_ABI_VERSION})\n")
  install(FILES ${PROJECT_BINARY_DIR}/libjoules.ld RENAME libjoules.so
    DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT development)
else()
  set(namelink NAMELINK_COMPONENT development)
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS joules_command COMPONENT runtime)
install(TARGETS joules EXPORT joules
  LIBRARY COMPONENT runtime ${namelink}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# The Fortran module goes as source, since a .mod file suits only the compiler that made it.
install(FILES include/joules.h include/joules.hpp include/joules.f90
  TYPE INCLUDE COMPONENT development)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/joules)
write_basic_package_version_file(joules-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_package_config_file(cmake/joules-config.cmake.in joules-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
install(EXPORT joules NAMESPACE joules:: FILE joules-targets.cmake
  DESTINATION ${package_folder} COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/joules-config.cmake
  ${PROJECT_BINARY_DIR}/joules-config-version.cmake
  DESTINATION ${package_folder} COMPONENT development)

# Paths relative to joules.pc stay right under `cmake --install --prefix`, and after a move.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/joules.pc.in joules.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/joules.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

install(FILES share/grafana/joules.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/joules/grafana COMPONENT service)
install(PROGRAMS share/slurm/joules-prolog share/slurm/joules-epilog
  DESTINATION ${CMAKE_INSTALL_DATADIR}/joules/slurm COMPONENT service)
