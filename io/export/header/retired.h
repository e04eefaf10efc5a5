/* What the stores know of workloads that have left their problems. A caller of the header may still have those. */
#ifndef HONE_IO_EXPORT_HEADER_RETIRED_H
#define HONE_IO_EXPORT_HEADER_RETIRED_H

#include "io/export/header/table.h"

struct hone_retired_results {
    struct hone_keyset points; /* of the table: each has a row with a retired value of an axis, which may be Runtime */
    struct hone_retired_outcome {
        bool ok, unsupported, broken; /* whether any of those rows is so; `broken` is every other status */
    } * outcomes;                     /* for each point */
    size_t capacity;
    const struct hone_bucket *by_workload; /* the points of each of the table's `workloads` */
};

/* Adds to the table's `workloads` those that only these results have, if a configuration has failed there. */
struct hone_retired_results hone_retired_results_gather(struct hone_policy_table *table);
void hone_retired_results_free(struct hone_retired_results *retired);

/* All false if the point has no such row. */
struct hone_retired_outcome hone_retired_outcome(const struct hone_retired_results *retired, const hone_choice *point);

#endif
