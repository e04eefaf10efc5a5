/* How far an output may be from the expected one. docs/checking.md gives these rules to users. */
#ifndef HONE_ENGINE_MEASURE_DATA_TOLERANCE_H
#define HONE_ENGINE_MEASURE_DATA_TOLERANCE_H

#include "engine/measure/data/expected.h"

/* What is allowed for a float type. `nudge`, `rounding` and the floors are multiples of `epsilon`. */
struct hone_precision {
    double epsilon;
    double nudge;          /* the most that an input of this type is moved by, to see the response */
    double gain;           /* times the response to that, in the bound */
    double rounding;       /* of an output, relative to itself */
    double floor;          /* likewise, relative to the typical output: the absolute error of fast functions */
    double outlier_factor; /* as in struct hone_tolerance */
    double outlier_floor;  /* relative to the typical output */
    double neighbourly;    /* the share of itself and of its neighbours, for an output that has no response */
    double least;          /* what may be flushed to zero */
};

extern const struct hone_precision hone_precisions[HONE_TYPE_KIND_COUNT];

/* The root of the number of terms that each scalar of an output may be a sum of, judging by the sizes. */
double hone_chain_length(const struct hone_expected *expected, uint32_t argument);

/* How many times its response to inputs of that kind an output may be off, for the length of its sums. */
double hone_chain_gain(const struct hone_expected *expected, uint32_t argument, enum hone_type_kind kind);

/* The share of itself that an output may be off by because it sums products of 8-bit floats; else 0. */
double hone_fp8_sum_error(const struct hone_expected_values *values);

/* For an output that is compared as numbers; all zero for another. Calibration can only widen it. */
struct hone_tolerance hone_tolerance_of(const struct hone_expected *expected, uint32_t argument);

/* Whether the problem gives a bound in place of hone's. */
bool hone_has_own_bound(const struct hone_check *check);

/* Whether what is allowed for an output depends on calibration. */
bool hone_tolerance_uses_calibration(const struct hone_expected *expected, uint32_t argument);

#endif
