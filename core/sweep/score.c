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
    const struct hone_column *column = hone_column_named(name);
    double value = column ? hone_column_value(column, &row->result) : NAN;
    for (uint32_t i = 0; !column && i < sweep->metric_count; i++)
        if (strcmp(sweep->metric_names[i], name) == 0)
            value = row->metrics[i];
    return isfinite(value) ? value : NAN;
}

double hone_row_objective(const struct hone_sweep *sweep, const struct hone_row *row)
{
    return hone_row_value(sweep, row, sweep->objective.name);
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

struct hone_speedup hone_score_speedup(const struct hone_sweep *sweep, const double *values, const double *base)
{
    struct hone_speedup speedup = {INFINITY, 0, -INFINITY};
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    for (uint32_t c = 0; c < case_count; c++) {
        double ratio = base ? hone_score_gain(values[c], base[c], sweep->objective.maximize) : NAN;
        if (isnan(ratio))
            return (struct hone_speedup){NAN, NAN, NAN};
        speedup.least = fmin(speedup.least, ratio);
        speedup.greatest = fmax(speedup.greatest, ratio);
        speedup.mean += sweep->case_weights[c] * ratio;
    }
    return speedup;
}

double hone_score_cost(const struct hone_sweep *sweep, const double *values, const double *base)
{
    if (hone_layout_case_count(&sweep->layout) == 1)
        return sweep->objective.maximize ? -values[0] : values[0];
    return -hone_score_speedup(sweep, values, base).mean;
}

void hone_leaders_offer(struct hone_leaders *leaders, size_t item, double cost)
{
    size_t at = leaders->count;
    while (at && cost < leaders->best[at - 1].cost)
        at--;
    if (isnan(cost) || at == leaders->capacity)
        return;
    leaders->count += leaders->count < leaders->capacity;
    memmove(leaders->best + at + 1, leaders->best + at, (leaders->count - 1 - at) * sizeof *leaders->best);
    leaders->best[at] = (struct hone_leader){item, cost};
}
