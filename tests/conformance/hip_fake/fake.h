/* A strict fake of the HIP runtime, built against the real headers. It takes real code objects, and runs a twin in C
 * of each kernel of the conformance suite. It refuses what HIP documents as invalid, aborts on what HIP leaves
 * undefined, and does queued work only when it is waited or polled for. */
#ifndef HONE_TESTS_CONFORMANCE_HIP_FAKE_FAKE_H
#define HONE_TESTS_CONFORMANCE_HIP_FAKE_FAKE_H

#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/bytes.h"

enum {
    FAKE_MAX_ARGUMENTS = 9,
    FAKE_MAX_ARGUMENT_BYTES = 24,
    FAKE_WARP_SIZE = 64,
};

/* The arguments are copies, each aligned for any type. */
struct fake_launch {
    const struct fake_twin *twin;
    const int *table; /* the module's variable of that name */
    unsigned grid[3], block[3], shared_bytes;
    bool cooperative;
    _Alignas(8) char arguments[FAKE_MAX_ARGUMENTS][FAKE_MAX_ARGUMENT_BYTES];
};

struct fake_twin {
    const char *name;
    bool (*run)(const struct fake_launch *launch); /* false is a memory fault */
    unsigned block_threads;
    struct {
        unsigned bytes, alignment;
    } arguments[FAKE_MAX_ARGUMENTS];
};

/* The twin of a kernel with that mangled name, or NULL. */
const struct fake_twin *fake_twin_named(const char *mangled);

/* Whether the device can reach these bytes. */
bool fake_reaches(const void *address, size_t bytes);

/* Queues a launch. Each argument comes from `pointers`, or else from its aligned place in `packed`. */
hipError_t fake_start(hipFunction_t f, struct fake_launch launch, void **pointers, const char *packed,
                      size_t packed_bytes, hipStream_t stream);

static inline void require(bool holds, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "the fake HIP runtime requires that %s\n", rule);
        abort();
    }
}

#endif
