/* The words that the text of a comparison and its gate share. */
#ifndef HONE_IO_COMPARE_PHRASES_H
#define HONE_IO_COMPARE_PHRASES_H

#include "io/compare/comparison.h"
#include "io/summary/label.h"

/* Whether the measure is the least time. */
bool hone_compares_times(const struct hone_comparison *comparison);

/* "faster" or "slower"; for another measure "better" or "worse". */
const char *hone_direction_word(const struct hone_comparison *comparison, bool is_better);

/* "4.0% slower", "2.31× faster", "no change"; "-" for NaN. */
struct hone_label hone_label_change(const struct hone_comparison *comparison, double speedup);

/* "N=1024 T=float", with " on MODEL" if a sweep has several; "" if there is nothing to tell apart. In `arena`. */
const char *hone_workload_name(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                               struct hone_arena *arena);

#endif
