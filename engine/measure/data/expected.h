/* The right outputs for one output key, and how a run's outputs are held against them. */
#ifndef HONE_ENGINE_MEASURE_DATA_EXPECTED_H
#define HONE_ENGINE_MEASURE_DATA_EXPECTED_H

#include "engine/measure/data/buffers.h"

__extension__ typedef unsigned __int128 hone_wide;

/* The sum of one lane. */
struct hone_sum {
    long double real;
    hone_wide wrapped; /* of integers, modulo the size of their type */
    long double norm;  /* the root of the summed squares, which is the size of a sum that cancels */
};

/* One argument's right output; all zero while there is none. */
struct hone_expected_values {
    struct hone_series series; /* sorted for Reduce `sorted` */
    uint64_t checksum;
    uint64_t digest;       /* for `sorted` */
    struct hone_sum *sums; /* for `sum`, one for each lane */
    struct hone_tolerance tolerance;
};

struct hone_expected {
    struct hone_buffers *buffers;
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_expected_values *values; /* for each argument, as the next */
    bool *poisoned;                      /* it starts as NaN, because its fill would pass for output */
    struct hone_expected *next;
};

/* What holding one output against its values gave. */
struct hone_grade {
    bool passed;
    double right_share; /* of the values */
    double max_error;
};

/* Whether an argument's right output is that of a reference kernel or baseline. */
static inline bool hone_needs_reference(const struct hone_argument *argument)
{
    return argument->check.enabled && !argument->check.reference_fill;
}

/* Rounding that disturbs no value of some size does not come from values far above it. So the magnitudes above this
 * ceiling, such as a marker for "unreached", do not widen the default tolerance of an output. */
static inline double hone_rounding_ceiling(double largest_inexact)
{
    return HONE_MAX(100 * largest_inexact, 1);
}

struct hone_expected *hone_expected_create(struct hone_buffers *buffers, const hone_choice *point);
void hone_expected_destroy(struct hone_expected *expected);

/* Make an argument's values from its ReferenceArguments, or from what a run left in the buffers. HONE_FAULT_REFUSED is
 * a lack of memory, and leaves it unmade. */
bool hone_expected_fill(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                        struct hone_error *error);
bool hone_expected_capture(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                           struct hone_error *error);

/* Queued: compares each output that has a values, with its body's slot of the report. */
bool hone_expected_compare(const struct hone_expected *expected, const struct hone_extent *extents,
                           struct hone_error *error);

/* After the report has been read: grades an argument that has a values, and appends why it failed if it did. An output
 * that may be in any order may be left sorted. */
bool hone_expected_grade(const struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                         struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error);

/* Waits to find out whether the values are still what they were. */
bool hone_expected_audit(const struct hone_expected *expected, bool *intact, struct hone_error *error);

/* A few values of each values that a reference made, and whether two such samples are of the same outputs. */
bool hone_expected_sample(const struct hone_expected *expected, struct hone_bytes *sample, struct hone_error *error);
bool hone_expected_agrees(const struct hone_expected *expected, const struct hone_bytes *own, struct hone_reader stored,
                          struct hone_bytes *message);

#endif
