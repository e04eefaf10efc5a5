/* Rank 0 during a sweep: it joins the coordinator to the transport, the strategies, the store and its own worker. */
#ifndef HONE_ENGINE_SWEEP_ROOT_H
#define HONE_ENGINE_SWEEP_ROOT_H

#include "engine/sweep/setup.h"
#include "engine/worker/worker.h"

/* Prepares the setup, runs the sweep, saves and prints it, and stops every rank. If one does not answer, it reports
 * the outcome itself and ends the job. `started_s` is when the process began. */
bool hone_root_run(const struct hone_job *job, const struct hone_options *options, struct hone_sweep_setup *setup,
                   struct hone_worker *worker, double started_s, struct hone_error *error);

#endif
