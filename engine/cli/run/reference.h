/* Where the expected output of `hone run` comes from. */
#ifndef HONE_ENGINE_CLI_RUN_REFERENCE_H
#define HONE_ENGINE_CLI_RUN_REFERENCE_H

#include "engine/worker/device_evaluator.h"

/* Gives the baseline for a point, or where to compile the reference kernel, as a sweep would. Candidates for the
 * baseline run in child processes. The problem has a reference, and `space` is the whole space of the point's variant.
 */
bool hone_choose_reference(const struct hone_device_evaluator_setup *setup, const struct hone_space *space,
                           const hone_choice *point, hone_choice *reference, struct hone_error *error);

#endif
