/* What `hone tune` says at its end. */
#ifndef HONE_ENGINE_CLI_TUNE_SUMMARY_H
#define HONE_ENGINE_CLI_TUNE_SUMMARY_H

#include "engine/mpi/job.h"
#include "engine/sweep/setup.h"

/* Prints the summary of a sweep that has been saved. `error` comes with the reason that the sweep ended, or
 * HONE_FAULT_NONE, and leaves as the command's own: it gains how to resume, or says that nothing was `ok`. */
void hone_tune_summary_print(const struct hone_sweep_setup *setup, const struct hone_options *options,
                             const struct hone_job *job, uint64_t evaluated, struct hone_error *error);

#endif
