/* What a header knows of the tuned sizes of a set, to pick for the others. neighbours.h.in reads it. */
#ifndef HONE_IO_EXPORT_HEADER_TUNED_SIZES_H
#define HONE_IO_EXPORT_HEADER_TUNED_SIZES_H

#include "io/export/header/sets.h"

struct hone_tuned_size {
    const struct hone_policy_entry *entry;
    double *position; /* for each part */
    int *losses;      /* for each candidate. Of those that are allowed here, the entry's own has the least, 0 */
};

/* Where the logarithmic scale of an axis starts: 1 for integers, and for floats the least positive value. */
double hone_size_unit(const struct hone_dimension *axis);

/* One for each entry of the set, as a k-d tree. `units` has one for each part. */
struct hone_tuned_size *hone_tuned_sizes(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                                         const double *units, struct hone_arena *arena);

#endif
