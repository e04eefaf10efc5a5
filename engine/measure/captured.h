/* CapturedOutputs: what an application's own launch made of the timed inputs. */
#ifndef HONE_ENGINE_MEASURE_CAPTURED_H
#define HONE_ENGINE_MEASURE_CAPTURED_H

#include "engine/measure/reference_run.h"

/* For a run whose set is complete. It is HONE_FAULT_INPUT if the reference does not give the captured outputs.
 *
 * A launch that the application repeats finds its result in place, so that an output looks like an input. Each such
 * output becomes poison in `inputs`, if the reference then writes some of it and gives the same values. */
bool hone_captured_confirm(struct hone_reference_run *run, struct hone_content *inputs, struct hone_error *error);

#endif
