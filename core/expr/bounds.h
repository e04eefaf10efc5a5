/* What is known of an expression while some of its slots are still open. A space uses it to prune. */
#ifndef HONE_CORE_EXPR_BOUNDS_H
#define HONE_CORE_EXPR_BOUNDS_H

#include "core/expr/expr.h"

/* What holds for every number of a set. */
struct hone_value_bounds {
    double low, high;       /* NaN if nothing is known, not even that they are numbers */
    double least_magnitude; /* 0 if one may be zero */
    uint64_t factor;        /* divides each; 0 if one may not be whole */
    uint64_t multiple;      /* each divides it; 0 if no other such number is known */
    bool has_float;
};

struct hone_value_bounds hone_bounds_of_value(struct hone_value value);

/* `count` is at least 1. */
struct hone_value_bounds hone_bounds_of_values(const struct hone_value *values, uint32_t count);

/* The bounds of the union of two sets. */
struct hone_value_bounds hone_bounds_join(struct hone_value_bounds a, struct hone_value_bounds b);

/* Whether a condition is certain to be false, with no fault but a limit of hone's (64 bits, steps), wherever each slot
 * whose open[slot] is not NULL is within those bounds. */
bool hone_expr_is_always_false(const struct hone_expr *expr, const struct hone_value *slots,
                               const struct hone_value_bounds *const *open);

#endif
