/* A set of inputs and the right outputs for it, for the points of one output key that have the same types.
 *
 * For types narrower than the reference's, the inputs are rounded to them before the reference runs, and so are its
 * outputs afterwards. A point is thus judged as in a problem that has only its types, and the rounding of the data,
 * however coarse, hides no bug. The point's error is measured against the `unrounded` set. */
#ifndef HONE_ENGINE_MEASURE_DATA_EXPECTED_H
#define HONE_ENGINE_MEASURE_DATA_EXPECTED_H

#include "engine/measure/data/buffers.h"

enum {
    HONE_SAMPLE_SCALARS = 256,
};

/* The sum of one lane. */
struct hone_sum {
    long double real;
    hone_wide wrapped; /* of integers, modulo the size of their type */
    long double norm;  /* the root of the summed squares, which is the size of a sum that cancels */
    double response;   /* as that of an element */
};

/* One argument's right output; all zero while there is none. */
struct hone_expected_values {
    struct hone_series series; /* sorted for Reduce `sorted` */
    enum hone_type_kind kind;  /* whose rounding it may show: that of the output at the point, or the working kind */
    uint64_t digest;           /* for `sorted` */
    struct hone_sum *sums;     /* for `sum`, one for each lane */

    /* The reference leaves it as it starts, so it is probably an input. Until some point changes it, it is compared bit
     * for bit and needs no calibration. */
    bool is_unchanged;

    uint64_t not_finite, nonzero; /* scalars; the second counts only finite ones */
    uint64_t unwritten;           /* scalars of a WriteOnly output that the reference leaves alone */
    double sample[HONE_SAMPLE_SCALARS];
    uint32_t sample_count;
    double typical, largest; /* magnitudes in the sample */
    double change;           /* the most that a scalar differs from its start, relative as an error is */

    /* From engine/measure/calibration.h. */
    struct hone_buffer *response; /* how far each scalar may be off for the rounding of the inputs */
    double reach;                 /* about what share of itself that is, for a scalar that is a copy of an input */
    bool is_by_neighbours;        /* nothing was learnt, and the response is a share of the neighbours */
    bool is_swamped;              /* it is chaotic, so that the responses would allow nearly anything */
    bool sums_fp8_products;       /* so that tensor cores may compute it, with fewer bits than it has */
    uint64_t unstable;            /* the most integers that changed at once */
    double furthest;              /* that a scalar moved */
    bool keeps_total;             /* the integers' sum never changed, as that of a histogram does not */
    hone_wide total;
};

/* The compiled reference kernel or baseline. */
struct hone_reference_binary {
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_binary binary;
};

struct hone_expected {
    struct hone_buffers *buffers;
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_reference_binary *reference; /* NULL if ReferenceArguments give every output */
    enum hone_type_kind working_kind;        /* hone_working_kind at the point */
    double reference_s;                      /* that one run of it took */

    struct hone_content *inputs; /* for each argument, as the next two */
    struct hone_expected_values *values;
    bool *poisoned; /* it starts as hone_poison, because its fill would pass for output */
    bool is_blind;  /* a kernel that does no work could pass */
    bool is_calibrated;
    bool is_in_doubt; /* the reference has yet to show that it repeats its output */

    /* The set of the timed inputs owns the other sets and the reference. */
    const struct hone_expected *timed; /* NULL in that set itself */
    struct hone_expected *second;      /* NULL if no input can differ */
    struct hone_expected *blind;       /* the first of a chain of wider sets that are too blind to be the second */
    struct hone_expected *unrounded;   /* NULL if no argument is rounded */
    bool is_widened;                   /* in a second set: some input has another range than it is timed with */
    struct hone_expected *next;
};

/* Whether an argument's right output is that of a reference kernel or baseline. */
static inline bool hone_needs_reference(const struct hone_argument *argument)
{
    return argument->check.enabled && !argument->check.reference_fill;
}

/* A set of the timed inputs with no outputs yet. It copies the reference, which may be NULL, and its point. */
struct hone_expected *hone_expected_create(struct hone_buffers *buffers, const hone_choice *point,
                                           const hone_choice *reference_point, const struct hone_binary *reference);
/* Likewise a second set, which the caller may make `timed->second`. */
struct hone_expected *hone_expected_create_second(const struct hone_expected *timed);
void hone_expected_destroy(struct hone_expected *expected);

/* Whether the set's point has an argument that is narrower than the reference's; and rounds the inputs of all such. */
bool hone_expected_rounds(const struct hone_expected *expected);
void hone_expected_round_inputs(struct hone_expected *expected);

/* The kind whose rounding an argument may show at the set's point. */
enum hone_type_kind hone_expected_kind(const struct hone_expected *expected, uint32_t argument);

/* The checked part of an output, where a run with those extents has left it. */
struct hone_series hone_output_of(const struct hone_buffers *buffers, uint32_t argument,
                                  const struct hone_extent *extents);

/* These make the values that come from the reference, from what a run has left; and those from ReferenceArguments.
 * HONE_FAULT_REFUSED is a lack of memory. */
bool hone_expected_capture(struct hone_expected *expected, const struct hone_extent *extents, struct hone_error *error);
bool hone_expected_fill(struct hone_expected *expected, const struct hone_extent *extents, struct hone_error *error);

/* Writes an argument's ReferenceArguments for some inputs. */
bool hone_expected_generate(const struct hone_expected *expected, uint32_t argument, const struct hone_content *inputs,
                            struct hone_series to, struct hone_error *error);

/* Waits for the sum of all integers, modulo the size of their type. */
bool hone_total_of(struct hone_builtins *builtins, struct hone_series series, hone_wide *total,
                   struct hone_error *error);

/* Waits for the sum of each lane. The caller frees them. */
struct hone_sum *hone_sum_lanes(struct hone_builtins *builtins, struct hone_series series, struct hone_error *error);

#endif
