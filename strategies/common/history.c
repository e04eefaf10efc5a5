#include "strategies/common/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A space that is not listed counts as exhausted after so many draws in a row that are not fresh. With n trials and
     * one configuration left, a draw finds it once in n + 1, so 16 n draws miss it once in e**16. */
    STALE_DRAWS = 1000,
    STALE_DRAWS_FOR_EACH_TRIAL = 16,
    DRAW_CACHE_SIZE = 256,
    DRAWS_FOR_EACH_TRIAL = 8,

    /* A new aim goes through all trials, so it lasts until they have grown by this part. */
    TRIALS_FOR_EACH_AIMED = 256,
};

void hone_cost_range_add(struct hone_cost_range *range, double cost)
{
    if (!isfinite(cost))
        return;
    range->best = range->count ? fmin(range->best, cost) : cost;
    range->worst = range->count ? fmax(range->worst, cost) : cost;
    range->count++;
}

double hone_merit(const struct hone_cost_range *range, double cost)
{
    if (!isfinite(cost))
        return 0;
    if (cost <= range->best)
        return 1;
    if (range->best > 0)
        return range->best / cost;
    if (range->worst < 0)
        return cost / range->best;
    /* Ratios mean nothing on a scale that includes zero. Halving keeps the differences finite. */
    return (range->worst / 2 - cost / 2) / (range->worst / 2 - range->best / 2);
}

static int compare_hints(const void *left, const void *right)
{
    const struct hone_hint *a = left, *b = right;
    double first = isfinite(a->cost) ? a->cost : INFINITY, second = isfinite(b->cost) ? b->cost : INFINITY;
    if (first != second)
        return first < second ? -1 : 1;
    return (a->configuration > b->configuration) - (a->configuration < b->configuration);
}

void hone_history_set_hints(struct hone_history *history, const struct hone_hint *hints, size_t count)
{
    hone_arena_clear(&history->hint_arena);
    history->hint_count = history->hints_taken = 0;
    history->hint_costs = (struct hone_cost_range){0};
    history->hint_version++;
    history->hints = hone_arena_alloc(&history->hint_arena, count, sizeof *history->hints);
    hone_choice *copy = hone_arena_alloc(&history->hint_arena, count, history->configuration_bytes);
    for (size_t i = 0; i < count; i++) {
        if (!hone_space_contains(history->space, hints[i].configuration))
            continue;
        memcpy(copy, hints[i].configuration, history->configuration_bytes);
        history->hints[history->hint_count++] = (struct hone_hint){copy, hints[i].cost};
        hone_cost_range_add(&history->hint_costs, hints[i].cost);
        copy += history->parameter_count;
    }
    qsort(history->hints, history->hint_count, sizeof *history->hints, compare_hints);
}

void hone_history_init(struct hone_history *history, const struct hone_strategy_setup *setup)
{
    const struct hone_layout *layout = hone_space_layout(setup->space);
    size_t bytes = layout->parameter_count * sizeof(hone_choice);
    *history = (struct hone_history){
        .space = setup->space,
        .parameters = layout->dimensions,
        .parameter_count = layout->parameter_count,
        .configuration_bytes = bytes,
        .budget = setup->budget,
        .has_time_limit = setup->has_time_limit,
        .random = {hone_mix(setup->seed)},
        .configurations = {.key_bytes = bytes},
        .aim.objective_count = HONE_MAX(setup->objective_count, 1),
        .best = HONE_ABSENT,
        .elite.capacity = HONE_ELITE_SIZE,
        .draw_allowance = DRAWS_FOR_EACH_TRIAL,
        .abandoned = setup->abandoned,
    };
    history->elite.best = hone_arena_alloc(&history->arena, HONE_ELITE_SIZE, sizeof *history->elite.best);
    if (hone_space_is_listed(setup->space))
        history->order = hone_shuffle_start(hone_space_count(setup->space), hone_random_bits(&history->random));
    else
        history->draw_cache = hone_arena_alloc(&history->arena, DRAW_CACHE_SIZE, bytes);
    hone_history_set_hints(history, setup->hints, setup->hint_count);
}

void hone_history_free(struct hone_history *history)
{
    hone_keyset_clear(&history->configurations);
    free(history->trials);
    free(history->all_costs);
    hone_aim_free(&history->aim);
    hone_arena_clear(&history->hint_arena);
    hone_arena_clear(&history->arena);
}

size_t hone_history_add(struct hone_history *history, const hone_choice *configuration)
{
    bool added;
    size_t trial = hone_keyset_add(&history->configurations, configuration, &added);
    if (added) {
        *HONE_APPEND(history->trials, history->trial_count, history->trial_capacity) =
            (struct hone_trial){NAN, true, 0};
        history->draw_allowance = HONE_MIN(history->draw_allowance + DRAWS_FOR_EACH_TRIAL, DRAW_CACHE_SIZE);
    }
    return trial;
}

static void enter_cost(struct hone_history *history, size_t trial, double cost)
{
    history->trials[trial].cost = cost;
    hone_leaders_offer(&history->elite, trial, cost);
    history->best = history->elite.count ? history->elite.best[0].item : HONE_ABSENT;
    hone_cost_range_add(&history->costs, cost);
}

void hone_history_settle(struct hone_history *history, size_t trial, const struct hone_costs *costs, double effort_s)
{
    struct hone_costs finite = {0};
    for (uint32_t o = 0; o < history->aim.objective_count; o++)
        finite.of[o] = isfinite(costs->of[0]) && isfinite(costs->of[o]) ? costs->of[o] : NAN;
    history->trials[trial] = (struct hone_trial){.effort_s = (float)effort_s};
    history->told_count++;
    enter_cost(history, trial, hone_aim_cost(&history->aim, &finite));
    if (history->aim.objective_count == 1)
        return;
    history->all_costs = hone_reserve(history->all_costs, &history->all_costs_capacity, trial + 1, sizeof finite);
    history->all_costs[trial] = finite;
    hone_aim_add(&history->aim, (struct hone_scored){trial, finite});
}

void hone_history_renew_aim(struct hone_history *history)
{
    if (history->aim.objective_count == 1 || history->trial_count < history->aim_end)
        return;
    history->aim_end = history->trial_count + 1 + history->trial_count / TRIALS_FOR_EACH_AIMED;
    history->aim_count++;
    hone_aim_draw(&history->aim, &history->random);
    history->elite.count = 0;
    history->costs = (struct hone_cost_range){0};
    for (size_t trial = 0; trial < history->trial_count; trial++)
        if (!history->trials[trial].pending)
            enter_cost(history, trial, hone_aim_cost(&history->aim, &history->all_costs[trial]));
}

size_t hone_history_find(const struct hone_history *history, const hone_choice *configuration)
{
    return hone_keyset_find(&history->configurations, configuration);
}

const hone_choice *hone_history_configuration(const struct hone_history *history, size_t trial)
{
    return hone_keyset_key(&history->configurations, trial);
}

double hone_history_cost_by(const struct hone_history *history, size_t trial, uint32_t objective)
{
    return history->aim.objective_count > 1 ? history->all_costs[trial].of[objective] : history->trials[trial].cost;
}

double hone_history_merit(const struct hone_history *history, size_t trial)
{
    return hone_merit(&history->costs, history->trials[trial].cost);
}

bool hone_history_take_hint(struct hone_history *history, size_t limit, hone_choice *configuration)
{
    while (history->hints_taken < HONE_MIN(limit, history->hint_costs.count)) {
        memcpy(configuration, history->hints[history->hints_taken++].configuration, history->configuration_bytes);
        if (hone_history_find(history, configuration) == HONE_ABSENT)
            return true;
    }
    return false;
}

bool hone_history_pick(struct hone_history *history, hone_choice *configuration)
{
    if (history->draw_cache && history->draw_allowance == 0) {
        size_t place = hone_random_below(&history->random, HONE_MIN(history->cached_draws, DRAW_CACHE_SIZE));
        memcpy(configuration, history->draw_cache + place * history->parameter_count, history->configuration_bytes);
        return true;
    }
    if (!hone_space_sample(history->space, &history->random, configuration))
        return false;
    if (history->draw_cache) {
        size_t place = history->cached_draws++ % DRAW_CACHE_SIZE;
        memcpy(history->draw_cache + place * history->parameter_count, configuration, history->configuration_bytes);
        history->draw_allowance--;
    }
    return true;
}

bool hone_history_draw(struct hone_history *history, hone_choice *configuration)
{
    if (hone_space_is_listed(history->space)) {
        for (uint64_t number; hone_shuffle_next(&history->order, &number);) {
            hone_space_at(history->space, number, configuration);
            if (hone_history_find(history, configuration) == HONE_ABSENT)
                return true;
        }
        return false;
    }
    size_t most_draws = STALE_DRAWS + STALE_DRAWS_FOR_EACH_TRIAL * history->trial_count;
    for (size_t i = 0; i < most_draws && !history->is_exhausted && !(history->abandoned && *history->abandoned); i++) {
        if (!hone_space_sample(history->space, &history->random, configuration))
            break;
        if (hone_history_find(history, configuration) == HONE_ABSENT)
            return true;
    }
    history->is_exhausted = true;
    return false;
}
