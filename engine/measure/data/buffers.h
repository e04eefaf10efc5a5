/* The device memory of one workload: the buffers that kernels are given, each between guard bands, and hone's own
 * copies of inputs and expected outputs.
 *
 * All contents and expected outputs have the reference's types. Where a type parameter gives an argument a narrower
 * one, a reset converts its content on the way to the live buffer, and its output is converted back to be compared. */
#ifndef HONE_ENGINE_MEASURE_DATA_BUFFERS_H
#define HONE_ENGINE_MEASURE_DATA_BUFFERS_H

#include "core/problem/plan.h"
#include "engine/measure/builtins.h"

enum {
    HONE_BAND_BYTES = 4 * HONE_BUFFER_ALIGNMENT, /* before a buffer, and at least as much after it */
};

/* What the guard bands hold. No one value shows every stray access, so the runs of a point take turns. */
enum hone_bands {
    HONE_BANDS_NAN,  /* signalling, so that any arithmetic changes it; a small negative number for integers */
    HONE_BANDS_HIGH, /* very large and very low numbers by turns, which win a maximum or a minimum */
    HONE_BANDS_LOW,  /* the same, starting with a low one */
    HONE_BANDS_COUNT,
};

/* What a run starts from. */
struct hone_start {
    const struct hone_content *inputs; /* for each argument, outputs included */
    const bool *poisoned;              /* likewise, or NULL: it starts as hone_poison instead */
    enum hone_bands bands;
};

/* A vector or symbol; all zero for another argument. */
struct hone_array {
    struct hone_type type;    /* the reference's */
    uint64_t capacity;        /* elements */
    struct hone_buffer *live; /* a band, `elements` elements, and a band up to `span_bytes` */
    uint64_t span_bytes;
    /* If a parameter gives its type. While it is narrower, this has a widened output, or an input as it was given. */
    struct hone_buffer *staging;
    bool is_writable; /* not ReadOnly, swapped with another, or written by hone_operands_store */
    bool has_no_copy; /* only the live buffer has its fill, which serves one run */

    /* As the last reset left it. */
    bool is_laid_out; /* the bands, and an input's elements, are still so */
    uint64_t elements;
    enum hone_type_kind rounding; /* the narrower kind that the live buffer has, or HONE_UNROUNDED */
    struct hone_content content, band;
};

struct hone_copy;
struct hone_expected;

struct hone_buffers {
    const struct hone_problem *problem;
    struct hone_builtins *builtins;
    uint32_t workload;
    struct hone_array *arrays;      /* for each argument */
    struct hone_content *timed;     /* likewise: the inputs that the problem describes */
    struct hone_copy *copies;       /* a list */
    struct hone_expected *expected; /* a list, the last used first; its owner releases it before the buffers */
    uint64_t bytes, host_bytes;     /* on the device, and for copies on the host, as if it shared nothing */
    struct hone_buffers *next;      /* the other workloads follow the one in use */

    struct hone_file checked_file; /* the last HDF5 file, which may fill hundreds of arguments */

    /* Frees the memory of some other workload, and returns whether there was any. */
    bool (*make_room)(void *context);
    void *room_context;
};

/* Works out the sizes at the workload of `point`, and so `bytes`, but leaves the device alone. It is
 * HONE_FAULT_INPUT if they cannot fit. */
struct hone_buffers *hone_buffers_create(const struct hone_problem *problem, struct hone_builtins *builtins,
                                         const hone_choice *point, struct hone_error *error);
void hone_buffers_destroy(struct hone_buffers *buffers);

/* Gets the live buffers that the workload lacks. Only one workload runs at a time, so where another has a buffer of the
 * same size for an argument, this takes it away. */
bool hone_buffers_claim(struct hone_buffers *buffers, struct hone_error *error);

/* Gives the live buffers other addresses, and what they held is lost. */
bool hone_buffers_move(struct hone_buffers *buffers, struct hone_error *error);

/* A device buffer, for which other workloads may be dropped. A lack of memory is HONE_FAULT_REFUSED. */
struct hone_buffer *hone_buffers_take_memory(struct hone_buffers *buffers, uint64_t bytes, struct hone_error *error);

/* The first `elements` elements of an argument's live buffer. */
struct hone_series hone_buffers_series(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements);

/* Where hone_buffers_collect leaves the output of a run with that rounding, which has the reference's type. */
struct hone_series hone_buffers_output(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements,
                                       enum hone_type_kind rounding);

/* What an output starts as where it must show whether a kernel has written it. */
struct hone_content hone_poison(const struct hone_buffers *buffers, uint32_t argument);

/* Queued: puts back all that a run can change, and moves the bands to the sizes in `extents`. */
bool hone_buffers_reset(struct hone_buffers *buffers, const struct hone_extent *extents, const struct hone_start *start,
                        struct hone_error *error);

/* Queued, after a run from those inputs: widens each narrower output, and rounds one that has the reference's type as
 * its start was rounded. */
bool hone_buffers_collect(struct hone_buffers *buffers, const struct hone_content *inputs, struct hone_error *error);

/* Likewise for one output that no kernel has written. Partial sums are never rounded, as only their total counts. */
bool hone_buffers_round_output(const struct hone_buffers *buffers, uint32_t argument, const struct hone_content *inputs,
                               struct hone_series output, struct hone_error *error);

/* Makes the next reset write the inputs and bands too. */
void hone_buffers_distrust(struct hone_buffers *buffers);

/* Queued: looks for changes in the bands and the inputs, with their slots of the report. */
bool hone_buffers_watch(struct hone_buffers *buffers, struct hone_error *error);

/* After the report has been read: appends what was changed, if anything. */
bool hone_buffers_explain_damage(struct hone_buffers *buffers, struct hone_bytes *message, struct hone_error *error);

#endif
