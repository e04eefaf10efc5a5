/* Values on the device as parts of a message. */
#ifndef HONE_ENGINE_MEASURE_DATA_EXPLAIN_H
#define HONE_ENGINE_MEASURE_DATA_EXPLAIN_H

#include "engine/measure/builtins.h"

/* Appends "NAME[7] is 1, VERB 2; 3 of 4096 values differ" for what a comparison of `actual` with `right` found. */
bool hone_explain_difference(struct hone_builtins *builtins, const char *name, struct hone_series actual,
                             const struct hone_content *right, const char *verb, struct hone_found found,
                             struct hone_bytes *message, struct hone_error *error);

/* Appends a scalar with all the digits that tell it from the next. */
void hone_scalar_format(enum hone_type_kind kind, const void *scalar, struct hone_bytes *text);

#endif
