/* The points that a rank of `hone compile` is compiling, and the tally of what becomes of them. */
#ifndef HONE_ENGINE_WORKER_COMPILE_QUEUE_H
#define HONE_ENGINE_WORKER_COMPILE_QUEUE_H

#include "backends/backend.h"
#include "core/problem/problem.h"

/* What becomes of a configuration. */
enum hone_compile_outcome {
    HONE_COMPILE_UNSUPPORTED, /* the device cannot launch it, so it is not compiled */
    HONE_COMPILE_CACHED,
    HONE_COMPILE_COMPILED,
    HONE_COMPILE_FAILED,
    HONE_COMPILE_OUTCOME_COUNT,
};

enum {
    HONE_MOST_COMPILE_CAUSES = 16,
};

/* Configurations that fail with the same first error. */
struct hone_compile_cause {
    uint64_t count;
    char error[512], example[512];
};

/* Plain data, so that ranks can send it. Zeroed is empty. */
struct hone_compile_tally {
    uint64_t outcomes[HONE_COMPILE_OUTCOME_COUNT];
    uint64_t unkept;     /* of the compiled configurations, those that are not in the cache */
    uint64_t kept_bytes; /* roughly */
    struct hone_compile_cause causes[HONE_MOST_COMPILE_CAUSES]; /* the first that were met; the rest have no count */
};

void hone_compile_tally_add(struct hone_compile_tally *sum, const struct hone_compile_tally *part);

struct hone_precompile_request {
    const struct hone_problem *problem;
    const struct hone_backend *backend;
    const struct hone_device_info *device;
    struct hone_shard shard;   /* of the space */
    const hone_choice *values; /* a point, which counts in the dimensions that are fixed */
    const bool *is_fixed;
    uint32_t rank, rank_count, jobs;
    double timeout_s;
    hone_interruption *is_interrupted;

    /* Called often. The first two count all ranks' configurations, as far as this rank can tell. */
    void (*show_progress)(void *context, uint64_t done, double planned, uint64_t failed);
    void *context;
};

/* Whether the point has the fixed values in the dimensions [first, end). */
bool hone_precompile_selects(const struct hone_precompile_request *request, const hone_choice *point, uint32_t first,
                             uint32_t end);

enum hone_compile_role {
    HONE_ROLE_CONFIGURATION, /* only this is counted */
    HONE_ROLE_LATER_CASE,    /* its source for another Runtime value, which can differ in a macro such as grid_size_x */
    HONE_ROLE_VOTER,         /* this and the rest are never compiled in a batch */
    HONE_ROLE_BASELINE,
    HONE_ROLE_REFERENCE_KERNEL,
    HONE_ROLE_BUILTINS,
};

struct hone_compile_queue;

/* On rank 0 it starts with hone's own kernels. */
struct hone_compile_queue *hone_compile_queue_create(const struct hone_precompile_request *request,
                                                     struct hone_compile_tally *tally, struct hone_error *error);
void hone_compile_queue_destroy(struct hone_compile_queue *queue);

/* Adds a point with its sources for all Runtime values, if the first that can be launched falls to this rank.
 * A configuration is added for all siblings that allow it, and any other role for its own variant.
 * `*can_launch` says on every rank whether there is one. It changes the point's Runtime values. */
bool hone_compile_queue_offer(struct hone_compile_queue *queue, enum hone_compile_role role, hone_choice *point,
                              bool *can_launch, struct hone_error *error);

/* Feeds the compilers, waits at most `wait_s` for them, and counts the points that are done. */
bool hone_compile_queue_serve(struct hone_compile_queue *queue, double wait_s, struct hone_error *error);

size_t hone_compile_queue_length(const struct hone_compile_queue *queue);
bool hone_compile_queue_is_full(const struct hone_compile_queue *queue);

#endif
