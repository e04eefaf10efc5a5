/* What rank 0 works out from the command line before a sweep can run: spaces, budgets, the strategy and the store. */
#ifndef HONE_ENGINE_SWEEP_SETUP_H
#define HONE_ENGINE_SWEEP_SETUP_H

#include "engine/cli/options.h"
#include "engine/coordinator/coordinator.h"
#include "engine/replay/playback.h"
#include "io/store/store.h"
#include "strategies/strategy.h"

/* Zeroed is empty. */
struct hone_sweep_setup {
    struct hone_problem *problem; /* NULL for a recording without one */
    struct hone_playback playback;
    const struct hone_layout *layout;

    uint32_t variant_count;
    struct hone_space **spaces, **shards; /* for each variant; no shards without --shard */
    struct hone_assignment *assignments;
    double time_limit_s;
    const struct hone_strategy_ops *strategy;
    struct hone_strategy_setup *setups;

    const char *store_path;
    struct hone_store *store;
    struct hone_arena arena;
};

/* Reads the problem and the recording, which is all that the other ranks need to start. */
bool hone_sweep_setup_read(struct hone_sweep_setup *setup, const struct hone_options *options,
                           struct hone_error *error);

/* Does the rest, up to opening the store. It changes no file. */
bool hone_sweep_setup_prepare(struct hone_sweep_setup *setup, const struct hone_options *options,
                              struct hone_error *error);

void hone_sweep_setup_free(struct hone_sweep_setup *setup);

#endif
