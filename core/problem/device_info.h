/* What a device is and can do, as its driver reports it. */
#ifndef HONE_CORE_PROBLEM_DEVICE_INFO_H
#define HONE_CORE_PROBLEM_DEVICE_INFO_H

#include <stdbool.h>
#include <stdint.h>

/* X(constant, name, meaning). Expressions read a limit as `device.NAME`. Yes is 1; what a device lacks is 0. */
#define HONE_LIMITS(X)                                                                                   \
    X(COMPUTE_UNITS, "compute_units", "multiprocessors, compute units or cores")                         \
    X(WARP_SIZE, "warp_size", "threads in a warp or wavefront")                                          \
    X(MAX_BLOCK_THREADS, "max_block_threads", "threads in a block")                                      \
    X(MAX_BLOCK_X, "max_block_x", "threads along x of a block")                                          \
    X(MAX_BLOCK_Y, "max_block_y", "threads along y of a block")                                          \
    X(MAX_BLOCK_Z, "max_block_z", "threads along z of a block")                                          \
    X(MAX_GRID_X, "max_grid_x", "blocks along x of a grid")                                              \
    X(MAX_GRID_Y, "max_grid_y", "blocks along y of a grid")                                              \
    X(MAX_GRID_Z, "max_grid_z", "blocks along z of a grid")                                              \
    X(MAX_UNIT_THREADS, "max_unit_threads", "threads resident on a compute unit")                        \
    X(MAX_BLOCK_REGISTERS, "max_block_registers", "registers of a block")                                \
    X(SHARED_BYTES, "shared_bytes", "shared memory of a block")                                          \
    X(SHARED_OPT_IN_BYTES, "shared_opt_in_bytes", "shared memory of a block, with the opt-in")           \
    X(CONSTANT_BYTES, "constant_bytes", "constant memory")                                               \
    X(MEMORY_BYTES, "memory_bytes", "device memory")                                                     \
    X(L2_BYTES, "l2_bytes", "level 2 cache")                                                             \
    X(LAST_CACHE_BYTES, "last_cache_bytes", "the last cache before memory, which a flush must displace") \
    X(COOPERATIVE, "cooperative", "cooperative launch")                                                  \
    X(MAX_CLUSTER_BLOCKS, "max_cluster_blocks", "blocks in a cluster, with the opt-in")                  \
    X(DEPENDENT_LAUNCH, "dependent_launch", "programmatic dependent launch")

enum hone_limit {
#define X(constant, name, meaning) HONE_LIMIT_##constant,
    HONE_LIMITS(X)
#undef X
    HONE_LIMIT_COUNT
};

struct hone_limit_traits {
    const char *name, *meaning;
};

extern const struct hone_limit_traits hone_limit_traits[HONE_LIMIT_COUNT];

/* The language that a backend's compiler reads, and that a kernel is written in. */
enum hone_language {
    HONE_LANGUAGE_CUDA,
    HONE_LANGUAGE_HIP,
    HONE_LANGUAGE_OPENCL,
    HONE_LANGUAGE_C,
    HONE_LANGUAGE_CXX,
    HONE_LANGUAGE_COUNT,
};

extern const char *const hone_language_names[HONE_LANGUAGE_COUNT];

static inline bool hone_language_is_host(enum hone_language language)
{
    return language == HONE_LANGUAGE_C || language == HONE_LANGUAGE_CXX;
}

static inline bool hone_language_is_cuda_or_hip(enum hone_language language)
{
    return language == HONE_LANGUAGE_CUDA || language == HONE_LANGUAGE_HIP;
}

enum {
    HONE_COMPILER_NAME_BYTES = 128,
};

/* Plain bytes with no pointers, so it travels between processes as it is. */
struct hone_device_info {
    char backend[16];
    char model[128];                         /* its name; device_model.h says which devices are one model */
    char uuid[64];                           /* equal exactly when two processes see the same physical device */
    char arch[64];                           /* "sm_90", "gfx90a:sramecc+:xnack-", "x86_64" */
    char driver[64];                         /* its version */
    char compiler[HONE_COMPILER_NAME_BYTES]; /* name and version; filled in by the engine, not by the device */
    uint32_t index;                          /* among the devices that this process sees */
    bool is_cpu;                             /* kernels run on the cores that the compilers use */
    bool lacks_doubles;                      /* as some OpenCL devices do; a store does not keep this */
    int64_t limits[HONE_LIMIT_COUNT];
};

#endif
