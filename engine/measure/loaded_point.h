/* One compiled point on a measurer, from its loading to its unloading. */
#ifndef HONE_ENGINE_MEASURE_LOADED_POINT_H
#define HONE_ENGINE_MEASURE_LOADED_POINT_H

#include "engine/measure/launcher.h"
#include "engine/measure/state.h"

struct hone_loaded_point {
    /* The caller's part. */
    struct hone_measurer *measurer;
    const struct hone_program *program;
    const struct hone_entry *entry;
    uint32_t index; /* the entry's number, for the watcher */
    struct hone_arena *arena;
    struct hone_outcome *outcome;

    struct hone_buffers *buffers;
    const struct hone_expected *expected; /* NULL while outputs are not compared */
    const bool *poisoned;                 /* as for hone_buffers_reset */
    struct hone_plan plan;
    struct hone_launcher launcher;
    struct hone_device_handle host; /* open for a host kernel in a problem for another device */
    struct hone_buffer **passed;    /* the launcher's */
    double checked_ms, queued_ms;   /* of the last run: its time, and the host's time to launch it */
};

/* These return false only for a fault of the measurer. A fault of the point goes into the outcome, and once that is no
 * longer `ok` they do nothing. */

static inline bool hone_loaded_is_ok(const struct hone_loaded_point *loaded)
{
    return loaded->outcome->result.status == HONE_STATUS_OK;
}

/* Loads the point, and makes its buffers if need be. Close the loaded point also after a failure. */
bool hone_loaded_open(struct hone_loaded_point *loaded, struct hone_error *error);

/* Unless the measurer is `healthy` the watcher hears nothing, so that the blame stays where it is. */
void hone_loaded_close(struct hone_loaded_point *loaded, bool healthy);

/* From now on outputs are compared with what the measurer is ready for, if anything is verified. */
bool hone_loaded_expect(struct hone_loaded_point *loaded, struct hone_error *error);

/* Queues one run with no gate. */
bool hone_loaded_run(struct hone_loaded_point *loaded, struct hone_error *error);

/* Waits, and judges what the last run left: bands, inputs and outputs. A message starts with `when`. */
bool hone_loaded_inspect(struct hone_loaded_point *loaded, const char *when, struct hone_error *error);

/* Both, which gives `checked_ms`. */
bool hone_loaded_check(struct hone_loaded_point *loaded, struct hone_error *error);

/* Ends the point with a status and a message. */
void hone_loaded_fail(struct hone_loaded_point *loaded, enum hone_status status, const char *format, ...)
    HONE_PRINTF(3);

/* For those who queue runs of their own. */

/* Tells the watcher that so many runs follow, or that none do. */
void hone_loaded_announce(const struct hone_loaded_point *loaded, uint32_t runs);
void hone_loaded_rest(const struct hone_loaded_point *loaded);

/* Queues what comes before a run: the reset, and the flush if `cold` and the settings want one. */
bool hone_loaded_prepare(struct hone_loaded_point *loaded, bool cold, struct hone_error *error);
bool hone_loaded_launch_all(const struct hone_loaded_point *loaded, struct hone_error *error);

/* After a failure with `error`: makes a launch that was refused the point's fault. False for any other fault. */
bool hone_loaded_absorb(struct hone_loaded_point *loaded, struct hone_error *error);

#endif
