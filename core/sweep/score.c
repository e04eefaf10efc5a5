#include "core/sweep/score.h"

#include <math.h>
#include <string.h>

void hone_speedup_bases(const struct hone_sweep *sweep, uint32_t variant, const hone_choice *voted,
                        const hone_choice *first_ok, const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT])
{
    bases[HONE_SPEEDUP_BASE_NONE] = NULL;
    bases[HONE_SPEEDUP_BASE_DEFAULTS] = hone_sweep_defaults(sweep, variant);
    bases[HONE_SPEEDUP_BASE_BASELINE] = sweep->named_baseline ? sweep->named_baseline : voted;
    /* Several cases can be weighed only as speedups, so some base is needed. One case can do without. */
    bases[HONE_SPEEDUP_BASE_FIRST] = hone_layout_case_count(&sweep->layout) > 1 ? first_ok : NULL;
}

double hone_row_value(const struct hone_sweep *sweep, const struct hone_row *row, const char *name)
{
    if (row->result.status != HONE_STATUS_OK || !(row->result.time_ms > 0) || !isfinite(row->result.time_ms))
        return NAN;
    size_t metric = hone_sweep_find_metric(sweep, name);
    const struct hone_column *column = metric == HONE_ABSENT ? hone_column_named(name) : NULL;
    double value = column                  ? hone_column_value(column, &row->result)
                   : metric != HONE_ABSENT ? row->metrics[metric]
                                           : NAN;
    return isfinite(value) ? value : NAN;
}

double hone_row_objective(const struct hone_sweep *sweep, const struct hone_row *row)
{
    return hone_row_value(sweep, row, sweep->objectives.items[0].name);
}

/* A ratio says nothing once a value is 0 or below, so there the gain is the relative difference: it is 1 for equal
 * values and grows with improvement, as the ratio does. */
double hone_score_gain(double value, double base, bool maximize)
{
    if (value > 0 && base > 0)
        return maximize ? value / base : base / value;
    double improvement = maximize ? value - base : base - value;
    return 1 + improvement / (base != 0 ? fabs(base) : 1);
}

static struct hone_speedup gain_of(const struct hone_sweep *sweep, bool maximize, const double *values,
                                   const double *base)
{
    struct hone_speedup speedup = {INFINITY, 0, -INFINITY};
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    for (uint32_t c = 0; c < case_count; c++) {
        double ratio = base ? hone_score_gain(values[c], base[c], maximize) : NAN;
        if (isnan(ratio))
            return (struct hone_speedup){NAN, NAN, NAN};
        speedup.least = fmin(speedup.least, ratio);
        speedup.greatest = fmax(speedup.greatest, ratio);
        speedup.mean += sweep->case_weights[c] * ratio;
    }
    return speedup;
}

struct hone_speedup hone_score_speedup(const struct hone_sweep *sweep, const double *values, const double *base)
{
    return gain_of(sweep, sweep->objectives.items[0].maximize, values, base);
}

enum hone_figure_kind hone_figure_kind(const struct hone_sweep *sweep, uint32_t objective)
{
    if (hone_layout_case_count(&sweep->layout) == 1)
        return HONE_FIGURE_VALUE;
    bool has_ratios = sweep->objectives.count == 1 || sweep->objectives.items[objective].is_timed;
    return has_ratios ? HONE_FIGURE_MEAN_GAIN : HONE_FIGURE_WORST;
}

double hone_figure_of_cost(const struct hone_sweep *sweep, uint32_t objective, double cost)
{
    bool is_gain = hone_figure_kind(sweep, objective) == HONE_FIGURE_MEAN_GAIN;
    return is_gain || sweep->objectives.items[objective].maximize ? -cost : cost;
}

static double cost_by(const struct hone_sweep *sweep, uint32_t objective, const double *values, const double *base)
{
    bool maximize = sweep->objectives.items[objective].maximize;
    enum hone_figure_kind kind = hone_figure_kind(sweep, objective);
    if (kind == HONE_FIGURE_MEAN_GAIN)
        return -gain_of(sweep, maximize, values, base).mean;
    double worst = -INFINITY;
    for (uint32_t c = 0, count = kind == HONE_FIGURE_VALUE ? 1 : hone_layout_case_count(&sweep->layout); c < count;
         c++) {
        if (isnan(values[c]))
            return NAN;
        worst = fmax(worst, maximize ? -values[c] : values[c]);
    }
    return worst;
}

double hone_score_cost(const struct hone_sweep *sweep, const double *values, const double *base)
{
    return cost_by(sweep, 0, values, base);
}

struct hone_costs hone_score_costs(const struct hone_sweep *sweep, const double *values, const double *base)
{
    struct hone_costs costs = {{hone_score_cost(sweep, values, base)}};
    for (uint32_t o = 1; o < sweep->objectives.count; o++) {
        size_t start = (size_t)o * hone_layout_case_count(&sweep->layout);
        costs.of[o] = cost_by(sweep, o, values + start, base ? base + start : NULL);
    }
    return costs;
}

void hone_score_enter(const struct hone_sweep *sweep, const struct hone_row *row, uint32_t case_index, double *values)
{
    values[case_index] = hone_row_objective(sweep, row);
    for (uint32_t o = 1; o < sweep->objectives.count; o++)
        values[(size_t)o * hone_layout_case_count(&sweep->layout) + case_index] =
            hone_row_value(sweep, row, sweep->objectives.items[o].name);
}

void hone_leaders_offer_scored(struct hone_leaders *leaders, struct hone_scored scored)
{
    size_t at = leaders->count;
    while (at && hone_costs_compare(&scored.costs, &leaders->best[at - 1].costs) < 0)
        at--;
    if (isnan(scored.costs.of[0]) || at == leaders->capacity)
        return;
    leaders->count += leaders->count < leaders->capacity;
    memmove(leaders->best + at + 1, leaders->best + at, (leaders->count - 1 - at) * sizeof *leaders->best);
    leaders->best[at] = scored;
}

void hone_leaders_offer(struct hone_leaders *leaders, size_t item, double cost)
{
    hone_leaders_offer_scored(leaders, (struct hone_scored){item, {{cost}}});
}
