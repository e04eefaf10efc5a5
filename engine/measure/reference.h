/* Where expected outputs come from. */
#ifndef HONE_ENGINE_MEASURE_REFERENCE_H
#define HONE_ENGINE_MEASURE_REFERENCE_H

#include "engine/measure/loaded_point.h"

/* Runs an open trial and leaves its outputs in the stock. It stays `ok` if they could serve as the expected ones: it
 * wrote an output, wrote no NaN that it may not, and left the inputs and guard bands alone. */
bool hone_oracle_prove(struct hone_trial *trial, struct hone_error *error);

/* Completes an expected output that has the oracle's sheets, makes sure that a kernel which writes nothing cannot pass,
 * and gives it to the rig; or destroys it. `oracle` is the open trial that made those sheets, or NULL. */
bool hone_oracle_adopt(struct hone_rig *rig, struct hone_expected *expected, struct hone_trial *oracle,
                       struct hone_error *error);

#endif
