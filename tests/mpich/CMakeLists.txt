# The same program against MPICH, where that is installed beside the MPI of the build.
pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
if(MPICH_FOUND)
  get_target_property(mpi_sources hone_mpi SOURCES)
  add_executable(hone_mpich "${PROJECT_SOURCE_DIR}/engine/main.c" ${mpi_sources})
  target_link_libraries(hone_mpich PRIVATE hone_commands PkgConfig::MPICH PkgConfig::HWLOC)
  set_target_properties(hone_mpich PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                              EXPORT_COMPILE_COMMANDS OFF)
endif()
