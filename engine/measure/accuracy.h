/* A point's error: how far its outputs on the timed inputs are from those of the reference, for which nothing was
 * rounded. */
#ifndef HONE_ENGINE_MEASURE_ACCURACY_H
#define HONE_ENGINE_MEASURE_ACCURACY_H

#include "core/sweep/result.h"
#include "engine/measure/data/grade.h"

/* Follows hone_grade_outputs, with its `grades` and `message`. Raises the result's max_error and relative_error. If the
 * message is empty and an error is beyond its bound, the message says so. */
bool hone_accuracy_record(const struct hone_expected *expected, const struct hone_extent *extents,
                          const struct hone_grade *grades, struct hone_result *result, struct hone_bytes *message,
                          struct hone_error *error);

#endif
