/* Rank 0 during a sweep: it joins the coordinator to the transport, the strategies, the store and its own worker. */
#ifndef HONE_ENGINE_SWEEP_ROOT_H
#define HONE_ENGINE_SWEEP_ROOT_H

#include "engine/sweep/setup.h"

/* How the caller follows a sweep. Times are the coordinator's: seconds into the sweep, earlier runs included. */
struct hone_sweep_observer {
    void *context;
    hone_interruption *is_interrupted;
    void (*started)(void *context, double now_s);                        /* the setup is finished */
    void (*found_device)(void *context, const struct hone_ready *ready); /* rank 0's own */
    void (*stepped)(void *context, const struct hone_coordinator *coordinator, double now_s);
    void (*note)(void *context, const char *text);

    /* The store is written, with `evaluated` new rows. `error` says why the sweep ended, and may be changed. */
    void (*saved)(void *context, uint64_t evaluated, struct hone_error *error);
};

/* Finishes the setup, runs the sweep, saves it and stops every rank. `started_s` is when the process began. `error` is
 * left with HONE_FAULT_NONE if the sweep is complete.
 *
 * Returns 0, or a rank that does not answer. MPI_Finalize would wait for that one for ever, so the caller must abort.
 */
uint32_t hone_root_run(const struct hone_job *job, struct hone_sweep_setup *setup, struct hone_worker *worker,
                       const struct hone_sweep_observer *observer, double started_s, struct hone_error *error);

#endif
