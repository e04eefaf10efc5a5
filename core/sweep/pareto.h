/* Comparing by several objectives. One point *dominates* another if it is better by some and worse by none. The *front*
 * is the points that none dominates. */
#ifndef HONE_CORE_SWEEP_PARETO_H
#define HONE_CORE_SWEEP_PARETO_H

#include "core/problem/objective.h"

/* One for each objective, then zeros. Lower is better, and NaN is unknown. */
struct hone_costs {
    double of[HONE_MAX_OBJECTIVES];
};

struct hone_scored {
    size_t item;
    struct hone_costs costs;
};

/* Orders by the first cost, and equal ones by the next. NaN comes last. */
int hone_costs_compare(const struct hone_costs *a, const struct hone_costs *b);

/* Whether `a` dominates `b` or equals it. */
bool hone_costs_cover(const struct hone_costs *a, const struct hone_costs *b);

/* Moves the front to the start and returns its size. It and the rest are each in the order of hone_costs_compare.
 * Points with a NaN, or with the costs of an earlier one, are taken out of `*count`. Takes time n log n for two
 * objectives, and at worst a factor of log n more for each further one. */
size_t hone_pareto_front(struct hone_scored *points, size_t *count, uint32_t objective_count);

/* A logarithmic scale for one objective, which has a place for 0 too: a little way from the cost that is nearest. */
struct hone_cost_scale {
    double zero; /* below this logarithm, the scale is linear */
    double low, span;
};

/* The scale on which those points' costs go from 0 to 1; if they are all equal, they lie at 0. */
struct hone_cost_scale hone_cost_scale_of(const struct hone_scored *points, size_t count, uint32_t objective);
double hone_cost_scale_at(const struct hone_cost_scale *scale, double cost);

#endif
