/* A few values of an expected output. They say how large its values are, and the store keeps a baseline's. */
#ifndef HONE_ENGINE_MEASURE_DATA_SAMPLE_H
#define HONE_ENGINE_MEASURE_DATA_SAMPLE_H

#include "engine/measure/data/expected.h"

/* Waits for the `sample` of the values, and sets `typical` and `largest`. */
bool hone_sample_take(struct hone_builtins *builtins, struct hone_expected_values *values, struct hone_error *error);

/* Appends what the store keeps: for each output of the reference, a count and that many doubles. */
void hone_sample_encode(const struct hone_expected *expected, struct hone_bytes *sample);

/* Whether a stored sample is of the same outputs; if not, appends why. */
bool hone_sample_agrees(const struct hone_expected *expected, struct hone_reader stored, struct hone_bytes *message);

#endif
