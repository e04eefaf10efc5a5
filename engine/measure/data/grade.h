/* Holds the outputs that a run has left against the expected ones. */
#ifndef HONE_ENGINE_MEASURE_DATA_GRADE_H
#define HONE_ENGINE_MEASURE_DATA_GRADE_H

#include "engine/measure/data/expected.h"

/* Of one argument. One that has no expected values has passed. */
struct hone_grade {
    bool passed;
    uint64_t mismatches;
    double right_share; /* of the values */
    double max_error;
    double max_relative_error; /* as struct hone_tolerance has it */
    double relative_error;     /* the result's: the same, but infinite if an error is, and also of sums and integers */
    double signature;          /* of one that has failed: the result's wrong_signature */
};

/* Waits, which also reads the rest of the report, and writes a grade for each argument. `message` becomes the reason
 * why the first to fail did, or empty. An output that may be in any order may be left sorted, and padding is
 * left zero. */
bool hone_grade_outputs(const struct hone_expected *expected, const struct hone_extent *extents,
                        struct hone_grade *grades, struct hone_bytes *message, struct hone_error *error);

#endif
