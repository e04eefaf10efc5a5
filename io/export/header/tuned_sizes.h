/* What a header knows of the tuned sizes of a set, to pick for the others. Losses are in thousandths of the logarithm
 * of a ratio. */
#ifndef HONE_IO_EXPORT_HEADER_TUNED_SIZES_H
#define HONE_IO_EXPORT_HEADER_TUNED_SIZES_H

#include "io/export/header/sets.h"

/* The export measures sizes with the header's own code. */
#define HONE_SELECTOR_FUNCTION static inline
#include "io/export/header/neighbours.h.in"

enum {
    HONE_LOSS_UNKNOWN = 693, /* what a search has left out is taken to be twice as slow */
};

struct hone_tuned_sizes {
    const struct hone_policy_sets *sets;
    const struct hone_policy_set *set;
    struct hone_tuned_size {
        const struct hone_policy_entry *entry;
        double *position; /* for each part */
    } * items;            /* as a k-d tree */
    size_t count, candidate_count;
    double *measured;        /* for each size and candidate: the loss to the winner, or NaN */
    double *steps;           /* likewise, the part of it that waves.h explains; all 0 if it is not used */
    const char **step_texts; /* for each candidate: its step at any size, in C; or NULL */
};

/* Where the logarithmic scale of an axis starts: 1 for integers, and for floats the least positive value. */
double hone_size_unit(const struct hone_dimension *axis);

/* `units` has one for each part. No step is set. */
struct hone_tuned_sizes hone_tuned_sizes_gather(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                                                const double *units, struct hone_arena *arena);

/* Between two of the sizes. */
double hone_tuned_distance(const struct hone_tuned_sizes *sizes, size_t a, size_t b);

/* What the header has: the loss to the size's own policy, less the step. With the step, the own one has the least of
 * all that are allowed at the size. */
int hone_tuned_loss(const struct hone_tuned_sizes *sizes, size_t size, size_t candidate);

#endif
