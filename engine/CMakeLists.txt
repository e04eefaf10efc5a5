# What a rank and its children share.
hone_library(hone_engine measure messages)
file(GLOB process_sources CONFIGURE_DEPENDS process/*.c)
target_sources(hone_engine PRIVATE ${process_sources})
target_link_libraries(hone_engine PUBLIC hone_backends hone_io hone_core)
hone_embed(hone_engine hone_builtins_finding_text measure/kernels/finding.h)
hone_embed(hone_engine hone_builtins_dialect_text measure/kernels/dialect.inc)
hone_embed(hone_engine hone_builtins_untyped_text measure/kernels/untyped.inc)
hone_embed(hone_engine hone_builtins_convert_text measure/kernels/convert.inc)
hone_embed(hone_engine hone_builtins_typed_text measure/kernels/typed.inc)

# What only the program `hone` has.
hone_library(hone_commands cli sweep coordinator worker replay)
target_link_libraries(hone_commands PUBLIC hone_engine hone_strategies)

# All that depends on which MPI it is.
hone_library(hone_mpi mpi)
target_link_libraries(hone_mpi PUBLIC hone_engine PRIVATE MPI::MPI_C PkgConfig::HWLOC)

add_executable(hone main.c)
target_link_libraries(hone PRIVATE hone_commands hone_mpi)
set_target_properties(hone PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK bin/hone "${PROJECT_BINARY_DIR}/hone" SYMBOLIC)

# The job scripts find these beside the program.
foreach(script hone-requeue hone-srun)
  configure_file("${PROJECT_SOURCE_DIR}/slurm/${script}" "${PROJECT_BINARY_DIR}/bin/${script}" COPYONLY)
  install(PROGRAMS "${PROJECT_SOURCE_DIR}/slurm/${script}" TYPE BIN)
endforeach()

# The Python package starts ranks with the launcher that this file names, by a path from the file's folder. A link such
# as /usr/bin/mpiexec may later lead to another MPI.
file(REAL_PATH "${MPIEXEC_EXECUTABLE}" mpiexec)
file(GENERATE OUTPUT "${HONE_PRIVATE_BUILD_DIR}/mpiexec-path"
     CONTENT "$<IF:$<BOOL:${HONE_SELF_CONTAINED}>,../../bin/mpiexec,${mpiexec}>")
install(FILES "${HONE_PRIVATE_BUILD_DIR}/mpiexec-path" DESTINATION "${HONE_PRIVATE_DIR}")

add_subdirectory(process/main)
