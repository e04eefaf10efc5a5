#ifndef HONE_CORE_BASE_QUANTILE_H
#define HONE_CORE_BASE_QUANTILE_H

#include "core/base/memory.h"

/* For qsort, in ascending order. */
static inline int hone_compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The quantile at `share` (0.5 for the median), interpolated between neighbours. `count` must not be 0. */
static inline double hone_quantile(const double *sorted, size_t count, double share)
{
    double place = share * (double)(count - 1);
    size_t below = (size_t)place, above = HONE_MIN(below + 1, count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

#endif
