#include "engine/coordinator/trials.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A time is a loser's once it is this much above what would win. */
static const double loser_margin = 1.05;

/* With several cases, a configuration is given credit for being this much faster than the best seen in the others. And
 * one that is this many times slower than the best in a case is so weak there that noise cannot move its mean. */
static const double hoped_gain = 1.1, negligible_slowdown = 4;

void hone_trials_init(struct hone_trials *trials, const struct hone_sweep *sweep, uint32_t variant)
{
    *trials = (struct hone_trials){
        .sweep = sweep,
        .variant = variant,
        .case_count = hone_layout_case_count(&sweep->layout),
        .configurations.key_bytes = sweep->layout.parameter_count * sizeof(hone_choice),
        .base = HONE_ABSENT,
        .first_sound = HONE_ABSENT,
        .best_cost = INFINITY,
    };
    trials->best_ms = hone_alloc(trials->case_count, sizeof *trials->best_ms);
    for (uint32_t c = 0; c < trials->case_count; c++)
        trials->best_ms[c] = INFINITY;
}

void hone_trials_free(struct hone_trials *trials)
{
    hone_keyset_clear(&trials->configurations);
    free(trials->values);
    free(trials->cells);
    free(trials->best_ms);
}

size_t hone_trials_add(struct hone_trials *trials, const hone_choice *configuration, bool *added)
{
    size_t trial = hone_keyset_add(&trials->configurations, configuration, added);
    size_t cells = trials->configurations.count * trials->case_count;
    trials->values = hone_reserve(trials->values, &trials->value_capacity, cells, sizeof *trials->values);
    trials->cells = hone_reserve(trials->cells, &trials->cell_capacity, cells, sizeof *trials->cells);
    return trial;
}

void hone_trials_point(const struct hone_trials *trials, size_t trial, uint32_t case_index, hone_choice *point)
{
    memcpy(point, hone_keyset_key(&trials->configurations, trial), trials->configurations.key_bytes);
    hone_layout_set_workload(&trials->sweep->layout, trials->variant * trials->case_count + case_index, point);
}

const struct hone_cell *hone_trials_cell(const struct hone_trials *trials, size_t trial, uint32_t case_index)
{
    return &trials->cells[trial * trials->case_count + case_index];
}

static const double *values_of(const struct hone_trials *trials, size_t trial)
{
    return trial == HONE_ABSENT ? NULL : trials->values + trial * trials->case_count;
}

bool hone_trials_is_whole(const struct hone_trials *trials, size_t trial)
{
    for (uint32_t c = 0; c < trials->case_count; c++)
        if (!hone_trials_cell(trials, trial, c)->has_row)
            return false;
    return true;
}

static bool is_sound(const struct hone_trials *trials, size_t trial)
{
    bool sound = trial != HONE_ABSENT && hone_trials_is_whole(trials, trial);
    for (uint32_t c = 0; sound && c < trials->case_count; c++)
        sound = !isnan(values_of(trials, trial)[c]);
    return sound;
}

void hone_trials_record(struct hone_trials *trials, size_t trial, const struct hone_row *row)
{
    uint32_t case_index = hone_layout_workload(&trials->sweep->layout, row->point) % trials->case_count;
    size_t cell = trial * trials->case_count + case_index;
    bool was_whole = hone_trials_is_whole(trials, trial);
    trials->cells[cell] = (struct hone_cell){true, row->result.status, row->result.wrong_signature};
    trials->signature_count += isfinite(row->result.wrong_signature) != 0;
    trials->values[cell] = hone_row_objective(trials->sweep, row);
    trials->whole_count += !was_whole && hone_trials_is_whole(trials, trial);
    if (!isnan(trials->values[cell]))
        trials->best_ms[case_index] = fmin(trials->best_ms[case_index], row->result.time_ms);

    if (trial == trials->first_sound && !is_sound(trials, trial)) {
        trials->first_sound = HONE_ABSENT;
        for (size_t other = trials->configurations.count; other-- > 0;)
            if (is_sound(trials, other))
                trials->first_sound = other;
    } else if (trials->first_sound == HONE_ABSENT && is_sound(trials, trial)) {
        trials->first_sound = trial;
    }
}

bool hone_trials_choose_base(struct hone_trials *trials, bool more_may_come)
{
    const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT];
    const hone_choice *first_sound =
        trials->first_sound == HONE_ABSENT ? NULL : hone_keyset_key(&trials->configurations, trials->first_sound);
    hone_speedup_bases(trials->sweep, trials->variant, trials->voted, first_sound, bases);
    trials->base = HONE_ABSENT;
    for (size_t kind = 0; kind < HONE_SPEEDUP_BASE_COUNT && trials->base == HONE_ABSENT; kind++) {
        size_t trial = bases[kind] ? hone_keyset_find(&trials->configurations, bases[kind]) : HONE_ABSENT;
        if (more_may_come && trial != HONE_ABSENT && !hone_trials_is_whole(trials, trial))
            return trials->case_count == 1;
        if (is_sound(trials, trial))
            trials->base = trial;
    }
    return true;
}

static double cost_of(const struct hone_trials *trials, size_t trial)
{
    return hone_score_cost(trials->sweep, values_of(trials, trial), values_of(trials, trials->base));
}

double hone_trials_rank(struct hone_trials *trials, size_t trial)
{
    double cost = cost_of(trials, trial);
    trials->best_cost = fmin(trials->best_cost, cost);
    return cost;
}

void hone_trials_lead(const struct hone_trials *trials, struct hone_leaders *leaders)
{
    for (size_t trial = 0; trial < trials->configurations.count; trial++)
        if (hone_trials_is_whole(trials, trial))
            hone_leaders_offer(leaders, trial, cost_of(trials, trial));
}

/* The time in one case above which the mean speedup cannot be the best, however well the other cases go. */
static double losing_time_ms(const struct hone_trials *trials, uint32_t case_index)
{
    const struct hone_layout *layout = &trials->sweep->layout;
    const double *base = values_of(trials, trials->base);
    if (trials->case_count == 1)
        return trials->best_ms[0];
    if (!base || !isfinite(trials->best_cost))
        return INFINITY;
    double lacking = -trials->best_cost;
    for (uint32_t c = 0; c < trials->case_count; c++)
        if (c != case_index)
            lacking -= hone_layout_case_weight(layout, c) * hoped_gain * base[c] / trials->best_ms[c];
    double needed_ms = hone_layout_case_weight(layout, case_index) * base[case_index] / lacking;
    return fmin(lacking > 0 ? needed_ms : INFINITY, negligible_slowdown * trials->best_ms[case_index]);
}

struct hone_bounds hone_trials_bounds(const struct hone_trials *trials, uint32_t case_index)
{
    return (struct hone_bounds){
        .workload = trials->variant * trials->case_count + case_index,
        .best_ms = trials->best_ms[case_index],
        .loser_ms = hone_sweep_is_by_time(trials->sweep) ? loser_margin * losing_time_ms(trials, case_index) : INFINITY,
    };
}
