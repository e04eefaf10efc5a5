/* Finds out how far rounding can move each expected value, from how the reference responds when its float inputs are
 * nudged by a few units in their last place. That takes several runs of the reference, so it is put off until an
 * output is further off than its own rounding explains; most sweeps never need it. */
#ifndef HONE_ENGINE_MEASURE_CALIBRATION_H
#define HONE_ENGINE_MEASURE_CALIBRATION_H

#include "engine/measure/state.h"

/* Calibrates a set, and puts back the outputs that a run with those extents had left. */
bool hone_calibrate(struct hone_measurer *measurer, struct hone_expected *expected, const struct hone_extent *extents,
                    struct hone_error *error);

#endif
