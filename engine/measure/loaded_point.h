/* One compiled point on a rig, from its loading to its unloading. */
#ifndef HONE_ENGINE_MEASURE_LOADED_POINT_H
#define HONE_ENGINE_MEASURE_LOADED_POINT_H

#include "engine/measure/launcher.h"
#include "engine/measure/state.h"

struct hone_trial {
    /* The caller's part. */
    struct hone_rig *rig;
    const struct hone_program *program;
    const struct hone_entry *entry;
    uint32_t index; /* the entry's number, for the watcher */
    struct hone_arena *arena;
    struct hone_outcome *outcome;

    struct hone_stock *stock;
    const struct hone_expected *expected; /* NULL while outputs are not compared */
    const bool *poisoned;                 /* as for hone_stock_reset */
    struct hone_plan plan;
    struct hone_launcher launcher;
    struct hone_bench host;       /* open for a host kernel in a problem for another device */
    struct hone_buffer **buffers; /* the launcher's */
    double checked_ms, queued_ms; /* of the last run: its time, and the host's time to launch it */
};

/* These return false only for a fault of the rig. A fault of the point goes into the outcome, and once that is no
 * longer `ok` they do nothing. */

static inline bool hone_trial_is_ok(const struct hone_trial *trial)
{
    return trial->outcome->result.status == HONE_STATUS_OK;
}

/* Loads the point, and makes its stock if need be. Close the trial also after a failure. */
bool hone_trial_open(struct hone_trial *trial, struct hone_error *error);

/* Unless the rig is `healthy` the watcher hears nothing, so that the blame stays where it is. */
void hone_trial_close(struct hone_trial *trial, bool healthy);

/* From now on outputs are compared with what the rig is ready for, if anything is verified. */
bool hone_trial_expect(struct hone_trial *trial, struct hone_error *error);

/* Queues one run with no gate. */
bool hone_trial_run(struct hone_trial *trial, struct hone_error *error);

/* Waits, and judges what the last run left: bands, inputs and outputs. A message starts with `when`. */
bool hone_trial_inspect(struct hone_trial *trial, const char *when, struct hone_error *error);

/* Both, which gives `checked_ms`. */
bool hone_trial_check(struct hone_trial *trial, struct hone_error *error);

/* Ends the point with a status and a message. */
void hone_trial_fail(struct hone_trial *trial, enum hone_status status, const char *format, ...) HONE_PRINTF(3);

/* For those who queue runs of their own. */

/* Tells the watcher that so many runs follow, or that none do. */
void hone_trial_announce(const struct hone_trial *trial, uint32_t runs);
void hone_trial_rest(const struct hone_trial *trial);

/* Queues what comes before a run: the reset, and the flush if `cold` and the settings want one. */
bool hone_trial_prepare(struct hone_trial *trial, bool cold, struct hone_error *error);
bool hone_trial_launch_all(const struct hone_trial *trial, struct hone_error *error);

/* After a failure with `error`: makes a launch that was refused the point's fault. False for any other fault. */
bool hone_trial_absorb(struct hone_trial *trial, struct hone_error *error);

#endif
