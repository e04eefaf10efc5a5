/* What the parts of a measurer share. */
#ifndef HONE_ENGINE_MEASURE_STATE_H
#define HONE_ENGINE_MEASURE_STATE_H

#include "engine/measure/data/expected.h"
#include "engine/measure/measurer.h"
#include "engine/measure/timing/gate.h"
#include "engine/measure/timing/sensors.h"

struct hone_measurer {
    const struct hone_problem *problem;
    const struct hone_backend *backend;
    struct hone_settings settings;
    struct hone_watcher watcher;
    struct hone_builtins builtins;
    struct hone_gate gate;
    struct hone_sensor_thread *sensor_thread;
    struct hone_buffer *zeros; /* that a flush reads; NULL if it evicts lines, or with a warm cache */
    uint64_t zero_bytes;
    struct hone_buffers *workloads; /* a list, the last used first */
    uint64_t fatal_experiments;
    uint64_t draws;                        /* of random inputs for playoffs, so far */
    const struct hone_expected *last_used; /* by a comparison of the present call; for a dump */
    bool runs_once;                        /* see hone_measurer_run_once */
};

enum hone_experiment {
    HONE_EXPERIMENT_POISON = 1,
    HONE_EXPERIMENT_NUDGE,
    HONE_EXPERIMENT_NUDGE_FRACTIONS,
    HONE_EXPERIMENT_DECOY,
    HONE_EXPERIMENT_DECOY_FRACTIONS,
    HONE_EXPERIMENT_NEGATIVE,
    HONE_EXPERIMENT_NONZERO,
    HONE_EXPERIMENT_BLIND,
    HONE_EXPERIMENT_FIRST_NUMBERED,
};

/* One of a series, such as the ranges that are tried for a second set. */
static inline uint32_t hone_numbered_experiment(uint32_t number)
{
    return HONE_EXPERIMENT_FIRST_NUMBERED + number % (HONE_EXPERIMENT_COUNT - HONE_EXPERIMENT_FIRST_NUMBERED);
}

static inline bool hone_measurer_may_try(const struct hone_measurer *measurer, uint32_t experiment)
{
    return !(measurer->fatal_experiments >> experiment & 1);
}

/* What the measurer keeps on the device: engine/measure/buffer_cache.c. */

/* NULL if the point's workload, or its expected output, is not there. */
struct hone_buffers *hone_measurer_find_buffers(const struct hone_measurer *measurer, const hone_choice *point);
struct hone_expected *hone_measurer_find_expected(const struct hone_buffers *buffers, const hone_choice *point);

/* The buffers of the point's workload, made if need be. It and the point's expected output become the last used. */
struct hone_buffers *hone_measurer_use_buffers(struct hone_measurer *measurer, const hone_choice *point,
                                               struct hone_error *error);

/* Drops all expected outputs of a workload, and returns whether there were any. */
bool hone_measurer_drop_expected(struct hone_buffers *buffers);

/* Turns a lack of memory into the problem's fault, and returns false. */
bool hone_measurer_explain_memory(const struct hone_measurer *measurer, struct hone_error *error);

/* Takes over an expected output, in place of any for the same key. */
void hone_measurer_keep_expected(struct hone_measurer *measurer, struct hone_expected *expected);

/* After a failure: waits to find out whether a wild write reached what the measurer keeps, in one workload or in all.
 */
bool hone_measurer_audit(struct hone_measurer *measurer, struct hone_buffers *only, bool *intact,
                         struct hone_error *error);

void hone_measurer_drop_workloads(struct hone_measurer *measurer);

#endif
