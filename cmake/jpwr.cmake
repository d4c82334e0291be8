# joules-jpwr, to which `joules jpwr` hands over for HDF5 files. Without it, that writes CSV alone.
# The search asks the build machine's h5cc, so a cross build must name its own with HDF5_ROOT.
if(HDF5_ROOT OR NOT CMAKE_CROSSCOMPILING)
  find_package(HDF5 QUIET COMPONENTS C)
endif()
if(NOT HDF5_FOUND)
  message(STATUS "libhdf5 was not found, so `joules jpwr` will write only CSV files")
  return()
endif()

add_executable(joules-jpwr src/tools/jpwr/hdf5/main.c)
# On a cluster it comes from a module, which the job may not have loaded.
set_target_properties(joules-jpwr PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(joules-jpwr SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(joules-jpwr PRIVATE joules_tools ${HDF5_C_LIBRARIES})
install(TARGETS joules-jpwr COMPONENT runtime)
