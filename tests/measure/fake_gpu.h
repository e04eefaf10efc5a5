/* The host dressed as a GPU, with a gate, a launch queue, sensors and a clock that a test sets. */
#ifndef HONE_TESTS_MEASURE_FAKE_GPU_H
#define HONE_TESTS_MEASURE_FAKE_GPU_H

#include <stdatomic.h>

#include "backends/backend.h"

struct fake_gpu {
    /* How it behaves. */
    bool launches_block;      /* so that the real gate kernel waits in vain */
    uint32_t gates_to_expire; /* the next so many open themselves, and their samples read as 1000 ms */
    double run_ms;            /* of each launch of a user's kernel */
    uint32_t refused_launch;  /* if not 0, that launch of a user's kernel, counted from now, is refused */
    uint64_t block_threads, static_shared_bytes;
    struct hone_residency residency;
    uint64_t most_bytes; /* of all buffers on the device together; 0 for no limit */
    bool writes_wildly;  /* a user's kernel also changes the buffer that was allocated last */
    bool has_sensors;
    atomic_int throttled_readings; /* the next so many say so */

    /* What it has seen. */
    uint32_t launches, gated_launches, longest_gated, flushes, waits, allocations;
    uint64_t bytes, mapped_bytes, flushed_bytes;
    bool waited_at_shut_gate;
    atomic_int readings;
};

extern struct fake_gpu fake_gpu;

enum {
    FAKE_POWER_W = 200,
    FAKE_CLOCK_MHZ = 1500,
    FAKE_LAST_CACHE_BYTES = 1 << 16,
};

/* Resets `fake_gpu`. */
const struct hone_device_ops *fake_gpu_ops(struct hone_device_info *info);

#endif
