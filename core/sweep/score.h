/* From an objective's value in each case of a configuration to the one number that ranks it. */
#ifndef HONE_CORE_SWEEP_SCORE_H
#define HONE_CORE_SWEEP_SCORE_H

#include "core/sweep/pareto.h"
#include "core/sweep/sweep.h"

/* By the objective, over the cases; the mean is weighted. NaN if there is nothing to compare with. */
struct hone_speedup {
    double least, mean, greatest;
};

/* The base, which speedups are measured against, is the first of these that is `ok` in every case. */
enum hone_speedup_base_kind {
    HONE_SPEEDUP_BASE_NONE,
    HONE_SPEEDUP_BASE_DEFAULTS,
    HONE_SPEEDUP_BASE_BASELINE,
    HONE_SPEEDUP_BASE_FIRST,
    HONE_SPEEDUP_BASE_COUNT,
};

/* Writes a search's configuration of each kind, or NULL. `voted` won the vote in the first case, and `first_ok` was the
 * first to be `ok` in every case; either may be NULL. */
void hone_speedup_bases(const struct hone_sweep *sweep, uint32_t variant, const hone_choice *voted,
                        const hone_choice *first_ok, const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT]);

/* The value of a column or metric in a row, and that of the sweep's first objective. NaN if the row is not `ok` or its
 * time is not positive and finite. */
double hone_row_value(const struct hone_sweep *sweep, const struct hone_row *row, const char *name);
double hone_row_objective(const struct hone_sweep *sweep, const struct hone_row *row);

/* How many times better one value of the objective is than another. */
double hone_score_gain(double value, double base, bool maximize);

/* `values` and `base` have the objective's value in each case. `base` may be NULL. */
struct hone_speedup hone_score_speedup(const struct hone_sweep *sweep, const double *values, const double *base);

/* How an objective's values in the cases make one figure. */
enum hone_figure_kind {
    HONE_FIGURE_VALUE,     /* there is only one case, and no base is needed */
    HONE_FIGURE_MEAN_GAIN, /* over the base */
    HONE_FIGURE_WORST,     /* for one in a list that is not timed. An error or a count may be 0, which has no ratio */
};

enum hone_figure_kind hone_figure_kind(const struct hone_sweep *sweep, uint32_t objective);

/* A cost is the figure, negated if more is better. Lower is better, and NaN cannot win. */
double hone_figure_of_cost(const struct hone_sweep *sweep, uint32_t objective, double cost);

/* The cost by the first objective. */
double hone_score_cost(const struct hone_sweep *sweep, const double *values, const double *base);

/* The costs by all. `values` and `base`, which may be NULL, are indexed by [objective * case count + case]. */
struct hone_costs hone_score_costs(const struct hone_sweep *sweep, const double *values, const double *base);

/* Writes a row's value of each objective into such an array. */
void hone_score_enter(const struct hone_sweep *sweep, const struct hone_row *row, uint32_t case_index, double *values);

/* The few first items among many, in the order of hone_costs_compare. Of equal costs the earlier stays ahead. */
struct hone_leaders {
    struct hone_scored *best; /* room for `capacity` */
    size_t count, capacity;
};

/* These pass over one whose first cost is NaN. */
void hone_leaders_offer(struct hone_leaders *leaders, size_t item, double cost);
void hone_leaders_offer_scored(struct hone_leaders *leaders, struct hone_scored scored);

#endif
