/* Where all inputs are the user's own, a kernel that repeats its first answer is right on every run. It shows when the
 * floats among the inputs are made a few percent smaller: its output stays the same, and the reference's does not. */
#ifndef HONE_ENGINE_MEASURE_STALENESS_H
#define HONE_ENGINE_MEASURE_STALENESS_H

#include "engine/measure/loaded_point.h"

/* For a point whose last run has passed on the timed inputs. Fails as the calls in loaded_point.h do. */
bool hone_refuse_stale_output(struct hone_loaded_point *loaded, struct hone_error *error);

#endif
