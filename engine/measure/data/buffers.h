/* The buffers of one workload: what each starts as, and the copy between guard bands that kernels are given. */
#ifndef HONE_ENGINE_MEASURE_DATA_BUFFERS_H
#define HONE_ENGINE_MEASURE_DATA_BUFFERS_H

#include "core/problem/plan.h"
#include "engine/measure/builtins.h"

enum {
    HONE_BAND_BYTES = 4 * HONE_BUFFER_ALIGNMENT,
};

/* A vector or symbol; all zero for another argument. */
struct hone_array {
    struct hone_type type;
    uint64_t capacity; /* elements */
    struct hone_content start;
    uint64_t checksum;        /* of start's buffer */
    struct hone_buffer *live; /* a band, `elements` elements, and a band */
    uint64_t elements;
    struct hone_content band; /* NaN, with a payload that no neighbouring argument has */
    bool is_writable;         /* not ReadOnly, or swapped with another */
    bool is_laid_out;         /* the bands, and an input's elements, are as they should be */
};

struct hone_expected;

struct hone_buffers {
    const struct hone_problem *problem;
    struct hone_builtins *builtins;
    uint32_t workload;
    struct hone_array *arrays;      /* for each argument */
    struct hone_expected *expected; /* a list, the last used first; its owner releases it before the buffers */
    uint64_t bytes;                 /* of device memory, with what is expected */
    struct hone_buffers *next;
};

/* Works out the sizes at the workload of `point`, and so `bytes`, but leaves the device alone. It is
 * HONE_FAULT_INPUT if they cannot fit, with the expected outputs if `verify`. */
struct hone_buffers *hone_buffers_create(const struct hone_problem *problem, struct hone_builtins *builtins,
                                         const hone_choice *point, bool verify, struct hone_error *error);
void hone_buffers_destroy(struct hone_buffers *buffers);

/* Allocates and fills. After HONE_FAULT_REFUSED, which is a lack of memory, another call goes on where it stopped. */
bool hone_buffers_fill(struct hone_buffers *buffers, const hone_choice *point, struct hone_error *error);

/* The first `elements` elements of an argument's live buffer. */
struct hone_series hone_buffers_series(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements);

/* The size of an argument's live buffer as it is laid out, with its bands. */
uint64_t hone_array_span(const struct hone_array *array);

/* Queued: puts back all that a run can change, and moves the bands to the sizes in `extents`. Arguments that are
 * `poisoned`, which may be NULL, start as their bands do. */
bool hone_buffers_reset(struct hone_buffers *buffers, const struct hone_extent *extents, const bool *poisoned,
                        struct hone_error *error);

/* Makes the next reset write the inputs and bands too. */
void hone_buffers_distrust(struct hone_buffers *buffers);

/* From the next reset on the bands hold zeros, or NaN again. */
void hone_buffers_blank_bands(struct hone_buffers *buffers, bool blank);

/* Queued: looks for changes in the bands and the inputs, with their slots of the report. */
bool hone_buffers_watch(struct hone_buffers *buffers, struct hone_error *error);

/* After the report has been read: appends what was changed, if anything. */
bool hone_buffers_explain_damage(struct hone_buffers *buffers, struct hone_bytes *message, struct hone_error *error);

/* Waits to find out whether the starting values are still what they were. */
bool hone_buffers_audit(struct hone_buffers *buffers, bool *intact, struct hone_error *error);

/* Appends "NAME[7] is 1, VERB 2; 3 of 4096 values differ" for what a comparison of `actual` with `right` found. */
bool hone_explain_difference(struct hone_builtins *builtins, const char *name, struct hone_series actual,
                             struct hone_content right, const char *verb, struct hone_found found,
                             struct hone_bytes *message, struct hone_error *error);

/* Appends a scalar with all the digits that tell it from the next. */
void hone_scalar_format(enum hone_type_kind kind, const void *scalar, struct hone_bytes *text);

#endif
