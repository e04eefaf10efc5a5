/* One compiled point on a measurer, from its loading to its unloading. */
#ifndef HONE_ENGINE_MEASURE_LOADED_POINT_H
#define HONE_ENGINE_MEASURE_LOADED_POINT_H

#include "engine/measure/launches.h"
#include "engine/measure/state.h"

struct hone_loaded_point {
    /* The caller's part. */
    struct hone_measurer *measurer;
    const struct hone_program *program;
    const struct hone_entry *entry;
    uint32_t index; /* the entry's number, for the watcher */
    struct hone_arena *arena;
    struct hone_outcome *outcome;
    uint32_t experiment; /* for the watcher; 0 for none */
    double usual_s;      /* likewise */
    bool is_voter;

    struct hone_buffers *buffers;
    struct hone_expected *expected; /* what its outputs are compared with; may be NULL */
    struct hone_start start;
    struct hone_content *new_inputs; /* room for those of `start` */
    struct hone_plan plan;
    struct hone_launches launches;
    struct hone_device_handle host; /* open for a host kernel in a problem for another device */
    struct hone_buffer **passed;    /* that `launches` passes */
    double checked_ms;              /* the time of the last checked run, by hone's clock */
    uint32_t decoy;                 /* the experiment that must come before each sample, or 0; see kept_state.h */
};

/* These return false only for a fault of the measurer. A fault of the point goes into the outcome, and once that is no
 * longer `ok` they do nothing. */

static inline bool hone_loaded_is_ok(const struct hone_loaded_point *loaded)
{
    return loaded->outcome->result.status == HONE_STATUS_OK;
}

/* Loads the point, and makes its buffers if need be. Close the loaded point also after a failure. */
bool hone_loaded_open(struct hone_loaded_point *loaded, struct hone_error *error);

/* Unloads a point of the problem's own program and loads it again, which gives its variables their first values. */
bool hone_loaded_reload(struct hone_loaded_point *loaded, struct hone_error *error);

/* Unless the measurer is `healthy` the watcher hears nothing, so that the blame stays where it is. */
void hone_loaded_close(struct hone_loaded_point *loaded, bool healthy);

/* The next runs start from a set's inputs and are compared with its outputs; or, for NULL, from the timed inputs. */
void hone_loaded_use(struct hone_loaded_point *loaded, struct hone_expected *expected, enum hone_bands bands);
/* The next runs start so, and their outputs are not compared. */
void hone_loaded_use_unchecked(struct hone_loaded_point *loaded, struct hone_start start);

/* Likewise from hone_inputs_redraw, if that has anything to change; returns whether it has. */
bool hone_loaded_use_new_inputs(struct hone_loaded_point *loaded, const struct hone_expected *expected, uint64_t draw,
                                enum hone_bands bands);

/* As hone_operands_bind, with the live buffers as they are now. */
bool hone_loaded_rebind(struct hone_loaded_point *loaded, const struct hone_content *inputs, struct hone_error *error);

/* Queues one run with no gate, between events 0 and 1. */
bool hone_loaded_run(struct hone_loaded_point *loaded, struct hone_error *error);

/* Brings all that the last run has written to where hone_output_of finds it. */
bool hone_loaded_fetch(const struct hone_loaded_point *loaded, struct hone_error *error);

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
