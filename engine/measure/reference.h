/* Makes the sets of inputs and expected outputs, and makes sure that they can tell right from wrong. */
#ifndef HONE_ENGINE_MEASURE_REFERENCE_H
#define HONE_ENGINE_MEASURE_REFERENCE_H

#include "engine/measure/reference_run.h"

/* Gives the run's set its expected outputs, and decides which are poisoned and whether it is blind. The reference is
 * run again between other guard bands; the outcome stays `ok` if it leaves its inputs and bands alone and repeats its
 * output. HONE_FAULT_REFUSED is a lack of memory. */
bool hone_reference_complete(struct hone_reference_run *run, struct hone_error *error);

/* As hone_measurer_get_ready, where the watcher knows the reference as entry `index`. */
bool hone_reference_adopt(struct hone_measurer *measurer, const hone_choice *point, const struct hone_entry *reference,
                          uint32_t index, struct hone_reader sample, struct hone_error *error);

#endif
