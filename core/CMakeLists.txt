hone_library(hone_core .)
target_link_libraries(hone_core PUBLIC PkgConfig::XXHASH Threads::Threads m)
target_compile_definitions(hone_core PUBLIC HONE_VERSION="${PROJECT_VERSION}")
hone_embed(hone_core hone_workloads_prologue problem/device/workloads.h)

# `hone export --format flags` has a compiler include it.
configure_file(problem/device/workloads.h "${HONE_PRIVATE_BUILD_DIR}/workloads.h" COPYONLY)
install(FILES problem/device/workloads.h DESTINATION "${HONE_PRIVATE_DIR}")
