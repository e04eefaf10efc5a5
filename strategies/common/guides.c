#include "strategies/common/guides.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CONSULTED = 3,
    GROWTH_DIVISOR = 2, /* new hints need a new model, so they last until the results have grown by this part */
    LEAST_RESULTS = 4,  /* of a guide, as its merits are measured against its own best */
};

/* For each configuration, the weighted mean of its merits. */
struct merits {
    struct hone_keyset configurations;
    struct merit {
        double sum, weight;
    } * items;
    size_t capacity;
};

static void add_merit(struct merits *merits, const hone_choice *configuration, double merit, double weight)
{
    size_t number = hone_keyset_add(&merits->configurations, configuration, NULL);
    merits->items = hone_reserve(merits->items, &merits->capacity, number + 1, sizeof *merits->items);
    merits->items[number].sum += weight * merit;
    merits->items[number].weight += weight;
}

/* Like all hints, these go by the first objective. */
static void add_guide(struct merits *merits, const struct hone_history *guide, double weight)
{
    struct hone_cost_range range = {0};
    for (size_t trial = 0; trial < guide->trial_count; trial++)
        if (!guide->trials[trial].pending)
            hone_cost_range_add(&range, hone_history_cost_by(guide, trial, 0));
    for (size_t trial = 0; trial < guide->trial_count; trial++)
        if (!guide->trials[trial].pending)
            add_merit(merits, hone_history_configuration(guide, trial),
                      hone_merit(&range, hone_history_cost_by(guide, trial, 0)), weight);
}

static void add_given(struct merits *merits, const struct hone_hint *hints, size_t count)
{
    struct hone_cost_range range = {0};
    for (size_t i = 0; i < count; i++)
        hone_cost_range_add(&range, hints[i].cost);
    for (size_t i = 0; i < count; i++)
        add_merit(merits, hints[i].configuration, hone_merit(&range, hints[i].cost), 1);
}

static void give_hints(const struct merits *merits, struct hone_history *history)
{
    size_t count = merits->configurations.count;
    struct hone_hint *hints = hone_alloc(count, sizeof *hints);
    for (size_t i = 0; merits->items && i < count; i++)
        hints[i] = (struct hone_hint){hone_keyset_key(&merits->configurations, i),
                                      merits->items[i].sum > 0 ? merits->items[i].weight / merits->items[i].sum : NAN};
    hone_history_set_hints(history, hints, count);
    free(hints);
}

/* The nearest of those that know at least half as much as any. */
static size_t choose(const struct hone_guides *guides, const struct hone_guide *chosen[MOST_CONSULTED])
{
    size_t least = LEAST_RESULTS, count = 0;
    for (uint32_t g = 0; g < guides->count; g++)
        least = HONE_MAX(least, guides->items[g].history->told_count / 2);
    for (uint32_t g = 0; g < guides->count && count < MOST_CONSULTED; g++)
        if (guides->items[g].history->told_count >= least && guides->items[g].history->costs.count)
            chosen[count++] = &guides->items[g];
    return count;
}

void hone_guides_consult(struct hone_guides *guides, struct hone_history *history)
{
    const struct hone_guide *chosen[MOST_CONSULTED];
    size_t count = choose(guides, chosen), result_count = 0;
    for (size_t g = 0; g < count; g++)
        result_count += chosen[g]->history->told_count;
    if (result_count <= guides->consulted_count + guides->consulted_count / GROWTH_DIVISOR)
        return;
    guides->consulted_count = result_count;
    struct merits merits = {.configurations.key_bytes = history->configuration_bytes};
    for (size_t g = 0; g < count; g++)
        add_guide(&merits, chosen[g]->history, pow(chosen[0]->distance / chosen[g]->distance, 2));
    add_given(&merits, guides->given_hints, guides->given_count);
    give_hints(&merits, history);
    hone_keyset_clear(&merits.configurations);
    free(merits.items);
}
