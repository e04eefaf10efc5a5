/* CapturedOutputs: what an application's own launch made of the timed inputs. */
#ifndef HONE_ENGINE_MEASURE_CAPTURED_H
#define HONE_ENGINE_MEASURE_CAPTURED_H

#include "engine/measure/reference_run.h"

/* For a run whose set is complete. It is HONE_FAULT_INPUT if the reference does not give the captured outputs.
 *
 * An application's output often holds right values already, from an earlier launch or as zeros, so a kernel could
 * leave them out. What the reference overwrites without reading therefore becomes poison in the inputs of `set`, which
 * is another than the run's. */
bool hone_captured_confirm(struct hone_reference_run *run, struct hone_expected *set, struct hone_error *error);

#endif
