/* What rank 0 works out before a sweep can run: spaces, budgets, the strategy and the store. */
#ifndef HONE_ENGINE_SWEEP_SETUP_H
#define HONE_ENGINE_SWEEP_SETUP_H

#include "engine/coordinator/coordinator.h"
#include "engine/replay/playback.h"
#include "engine/worker/worker.h"
#include "io/store/store.h"
#include "strategies/strategy.h"

/* What a sweep is asked to do. What the user did not give is 0 or NULL. */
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

/* The caller fills in the first two fields, and zeroes the rest. */
struct hone_sweep_setup {
    const struct hone_sweep_request *request;
    struct hone_problem *problem; /* freed with the setup; NULL for a replay without one */
    struct hone_playback playback;
    const struct hone_layout *layout;

    uint32_t variant_count;
    struct hone_space **spaces, **shards; /* for each variant; NULL if it repeats a space, or has no shard */
    struct hone_assignment *assignments;  /* for each variant */
    double time_limit_s;
    const char *strategy_name; /* as it was asked for: it may be "auto", or another tuner's name for it */
    const struct hone_strategy_ops *strategy;
    struct hone_strategy_setup *strategy_setups; /* for each variant */

    const char *store_path;
    struct hone_store *store;
    struct hone_arena arena;
};

/* Loads the recording, if any, and sets `layout`. That is all that the other ranks need, so they can start while rank 0
 * does the slower rest. */
bool hone_sweep_setup_begin(struct hone_sweep_setup *setup, struct hone_error *error);

/* Does the rest, up to opening the store. It changes no file. */
bool hone_sweep_setup_finish(struct hone_sweep_setup *setup, hone_interruption *is_interrupted,
                             struct hone_error *error);

void hone_sweep_setup_free(struct hone_sweep_setup *setup);

#endif
