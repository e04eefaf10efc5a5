#include "engine/coordinator/standings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A configuration is sampled only briefly if its time is this much above what would win. */
static const double loser_margin = 1.05;

/* With several cases, a configuration may be `hoped_gain` times as fast as the best so far in the other cases. And a
 * time that is `negligible_slowdown` times the best adds too little to the mean speedup for its noise to matter. */
static const double hoped_gain = 1.1, negligible_slowdown = 4;

void hone_standings_init(struct hone_standings *standings, const struct hone_sweep *sweep, uint32_t variant,
                         double metering_s, bool returns_time)
{
    *standings = (struct hone_standings){
        .sweep = sweep,
        .variant = variant,
        .metering_s = metering_s,
        .returns_time = returns_time,
        .case_count = hone_layout_case_count(&sweep->layout),
        .configurations.key_bytes = sweep->layout.parameter_count * sizeof(hone_choice),
        .base = HONE_ABSENT,
        .first_ok = HONE_ABSENT,
        .best_cost = INFINITY,
    };
    standings->best_ms = hone_alloc(standings->case_count, sizeof *standings->best_ms);
    standings->loser_ms = hone_alloc(standings->case_count, sizeof *standings->loser_ms);
    standings->preparing_s = hone_alloc(standings->case_count, sizeof *standings->preparing_s);
    for (uint32_t c = 0; c < standings->case_count; c++)
        standings->best_ms[c] = standings->loser_ms[c] = INFINITY;
}

void hone_standings_free(struct hone_standings *standings)
{
    hone_keyset_clear(&standings->configurations);
    free(standings->values);
    free(standings->cells);
    free(standings->row_counts);
    free(standings->best_ms);
    free(standings->loser_ms);
    free(standings->preparing_s);
}

size_t hone_standings_add(struct hone_standings *standings, const hone_choice *configuration, bool *added)
{
    size_t trial = hone_keyset_add(&standings->configurations, configuration, added);
    size_t cells = standings->configurations.count * standings->case_count;
    standings->values = hone_reserve(standings->values, &standings->value_capacity,
                                     cells * standings->sweep->objectives.count, sizeof *standings->values);
    standings->cells = hone_reserve(standings->cells, &standings->cell_capacity, cells, sizeof *standings->cells);
    standings->row_counts = hone_reserve(standings->row_counts, &standings->row_count_capacity,
                                         standings->configurations.count, sizeof *standings->row_counts);
    return trial;
}

void hone_standings_point(const struct hone_standings *standings, size_t trial, uint32_t case_index, hone_choice *point)
{
    memcpy(point, hone_keyset_key(&standings->configurations, trial), standings->configurations.key_bytes);
    hone_layout_set_workload(&standings->sweep->layout, standings->variant * standings->case_count + case_index, point);
}

const struct hone_cell *hone_standings_cell(const struct hone_standings *standings, size_t trial, uint32_t case_index)
{
    return &standings->cells[trial * standings->case_count + case_index];
}

static double *values_of(const struct hone_standings *standings, size_t trial)
{
    return trial == HONE_ABSENT
               ? NULL
               : standings->values + trial * standings->case_count * standings->sweep->objectives.count;
}

bool hone_standings_is_complete(const struct hone_standings *standings, size_t trial)
{
    return standings->row_counts[trial] == standings->case_count;
}

static bool is_ok(const struct hone_standings *standings, size_t trial)
{
    bool ok = trial != HONE_ABSENT && hone_standings_is_complete(standings, trial);
    for (uint32_t c = 0; ok && c < standings->case_count; c++)
        ok = !isnan(values_of(standings, trial)[c]);
    return ok;
}

static uint32_t case_of(const struct hone_standings *standings, const struct hone_row *row)
{
    return hone_layout_workload(&standings->sweep->layout, row->point) % standings->case_count;
}

void hone_standings_require(struct hone_standings *standings, size_t trial, const struct hone_row *row)
{
    standings->cells[trial * standings->case_count + case_of(standings, row)].is_required = true;
    standings->has_required = true;
}

void hone_standings_note_played(struct hone_standings *standings, const struct hone_row *row)
{
    size_t trial = hone_keyset_find(&standings->configurations, row->point);
    if (trial != HONE_ABSENT)
        standings->cells[trial * standings->case_count + case_of(standings, row)].has_played = true;
}

void hone_standings_record(struct hone_standings *standings, size_t trial, const struct hone_row *row)
{
    uint32_t case_index = case_of(standings, row);
    size_t cell = trial * standings->case_count + case_index;
    bool is_new = !standings->cells[cell].has_row;
    standings->row_counts[trial] += is_new;
    const struct hone_result *result = &row->result;
    double time_ms = standings->returns_time ? 0 : result->time_ms;
    double run_s = 1e-3 * fmax(time_ms, hone_result_clock_ms(result, standings->metering_s));
    standings->cells[cell] =
        (struct hone_cell){.has_row = true,
                           result->status,
                           result->wrong_signature,
                           (float)(1e-3 * fmax(result->compile_ms, 0)),
                           (float)run_s,
                           (float)(1e-3 * (fmax(result->check_ms, 0) + fmax(fmax(result->timing_ms, time_ms), 0))),
                           .is_copy = result->check_ms == 0 && result->timing_ms == 0};
    /* A row's check is one run, and whatever had to be made for it. */
    if (result->status == HONE_STATUS_OK)
        standings->preparing_s[case_index] = fmax(standings->preparing_s[case_index], 1e-3 * result->check_ms - run_s);
    standings->has_second_set |= result->input_sets > 1;
    standings->signature_count += isfinite(result->wrong_signature) != 0;
    hone_score_enter(standings->sweep, row, case_index, values_of(standings, trial));
    standings->complete_count += is_new && hone_standings_is_complete(standings, trial);
    if (!isnan(values_of(standings, trial)[case_index]))
        standings->best_ms[case_index] = fmin(standings->best_ms[case_index], result->time_ms);

    if (trial == standings->first_ok && !is_ok(standings, trial)) {
        standings->first_ok = HONE_ABSENT;
        for (size_t other = standings->configurations.count; other-- > 0;)
            if (is_ok(standings, other))
                standings->first_ok = other;
    } else if (standings->first_ok == HONE_ABSENT && is_ok(standings, trial)) {
        standings->first_ok = trial;
    }
}

void hone_standings_identify(struct hone_standings *standings, size_t trial, uint32_t case_index, uint64_t identity)
{
    standings->cells[trial * standings->case_count + case_index].identity = identity;
}

bool hone_standings_choose_base(struct hone_standings *standings, bool more_may_come)
{
    const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT];
    const hone_choice *first_ok =
        standings->first_ok == HONE_ABSENT ? NULL : hone_keyset_key(&standings->configurations, standings->first_ok);
    hone_speedup_bases(standings->sweep, standings->variant, standings->voted, first_ok, bases);
    standings->base = HONE_ABSENT;
    for (size_t kind = 0; kind < HONE_SPEEDUP_BASE_COUNT && standings->base == HONE_ABSENT; kind++) {
        size_t trial = bases[kind] ? hone_keyset_find(&standings->configurations, bases[kind]) : HONE_ABSENT;
        if (more_may_come && trial != HONE_ABSENT && !hone_standings_is_complete(standings, trial))
            return standings->case_count == 1;
        if (is_ok(standings, trial))
            standings->base = trial;
    }
    return true;
}

struct hone_costs hone_standings_costs(const struct hone_standings *standings, size_t trial)
{
    return hone_score_costs(standings->sweep, values_of(standings, trial), values_of(standings, standings->base));
}

struct hone_costs hone_standings_enter_costs(struct hone_standings *standings, size_t trial)
{
    struct hone_costs costs = hone_standings_costs(standings, trial);
    standings->best_cost = fmin(standings->best_cost, costs.of[0]);
    return costs;
}

double hone_standings_cost(const struct hone_standings *standings, size_t trial)
{
    return hone_standings_is_complete(standings, trial) ? hone_standings_costs(standings, trial).of[0] : NAN;
}

double hone_standings_effort_s(const struct hone_standings *standings, size_t trial)
{
    double effort_s = 0;
    for (uint32_t c = 0; c < standings->case_count; c++) {
        const struct hone_cell *cell = hone_standings_cell(standings, trial, c);
        effort_s += cell->compile_s + cell->device_s;
    }
    return effort_s;
}

/* A stored row has no identity. Its copies are known by their value, so that a lucky time takes one seat. */
static bool have_equal_code(const struct hone_standings *standings, size_t trial, size_t other, uint32_t case_index)
{
    const struct hone_cell *a = hone_standings_cell(standings, trial, case_index);
    const struct hone_cell *b = hone_standings_cell(standings, other, case_index);
    if (a->identity && b->identity)
        return a->identity == b->identity;
    return (a->is_copy || b->is_copy) &&
           values_of(standings, trial)[case_index] == values_of(standings, other)[case_index];
}

/* A metric may tell equal code apart, as it can use the parameters. */
bool hone_standings_are_interchangeable(const struct hone_standings *standings, size_t trial, size_t other)
{
    for (uint32_t c = 0; c < standings->case_count; c++)
        if (!have_equal_code(standings, trial, other, c))
            return false;
    struct hone_costs a = hone_standings_costs(standings, trial), b = hone_standings_costs(standings, other);
    bool agree = hone_sweep_is_by_time(standings->sweep) || a.of[0] == b.of[0];
    a.of[0] = b.of[0];
    return agree && hone_costs_compare(&a, &b) == 0;
}

static double hoped_speedup(const struct hone_standings *standings, const double *base, uint32_t case_index)
{
    return standings->sweep->case_weights[case_index] * hoped_gain * base[case_index] / standings->best_ms[case_index];
}

/* The time in one case above which the mean speedup cannot be the best, however well the other cases go. `hoped` is the
 * sum of hoped_speedup over all cases. */
static double losing_time_ms(const struct hone_standings *standings, const double *base, double hoped,
                             uint32_t case_index)
{
    if (standings->case_count == 1)
        return standings->best_ms[0];
    if (!base || !isfinite(standings->best_cost))
        return INFINITY;
    double lacking = -standings->best_cost - (hoped - hoped_speedup(standings, base, case_index));
    double needed_ms = standings->sweep->case_weights[case_index] * base[case_index] / lacking;
    return fmin(lacking > 0 ? needed_ms : INFINITY, negligible_slowdown * standings->best_ms[case_index]);
}

void hone_standings_set_losing_times(struct hone_standings *standings)
{
    /* However slow a configuration is, it may be the best by another objective. */
    if (!hone_sweep_is_by_time(standings->sweep) || standings->sweep->objectives.count > 1)
        return;
    const double *base = standings->case_count > 1 ? values_of(standings, standings->base) : NULL;
    double hoped = 0;
    for (uint32_t c = 0; base && c < standings->case_count; c++)
        hoped += hoped_speedup(standings, base, c);
    for (uint32_t c = 0; c < standings->case_count; c++)
        standings->loser_ms[c] = loser_margin * losing_time_ms(standings, base, hoped, c);
}

struct hone_bounds hone_standings_bounds(const struct hone_standings *standings, uint32_t case_index)
{
    return (struct hone_bounds){standings->variant * standings->case_count + case_index, standings->best_ms[case_index],
                                standings->loser_ms[case_index]};
}
