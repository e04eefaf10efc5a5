/* Where expected outputs come from. */
#ifndef HONE_ENGINE_MEASURE_REFERENCE_H
#define HONE_ENGINE_MEASURE_REFERENCE_H

#include "engine/measure/loaded_point.h"

/* Runs a loaded point and leaves its outputs in the buffers. It stays `ok` if they could serve as the expected ones: it
 * wrote an output, wrote no NaN that it may not, and left the inputs and guard bands alone. */
bool hone_reference_prove(struct hone_loaded_point *loaded, struct hone_error *error);

/* Completes an expected output that has the reference's values, makes sure that a kernel which writes nothing cannot
 * pass, and gives it to the measurer; or destroys it. `reference` is the open loaded point that made those values, or
 * NULL. */
bool hone_reference_adopt(struct hone_measurer *measurer, struct hone_expected *expected,
                          struct hone_loaded_point *reference, struct hone_error *error);

#endif
