/* What a sweep is asked to do. What the user did not give is 0 or NULL. */
#ifndef HONE_ENGINE_SWEEP_REQUEST_H
#define HONE_ENGINE_SWEEP_REQUEST_H

#include "engine/worker/worker.h"

struct hone_sweep_request {
    const char *command;        /* for the store's record of this run */
    const char *recording_path; /* to replay */
    const char *store_path;
    bool fresh;     /* set an existing store aside */
    uint32_t retry; /* bit 1 << status for stored rows to evaluate again */

    /* Each of the first three overrides the problem file. */
    const char *strategy;
    uint64_t max_evals;
    double time_limit_s;
    uint64_t seed;
    struct hone_shard shard;
    const char *const *warm_start_paths;
    size_t warm_start_count;

    struct hone_worker_request worker;
};

#endif
