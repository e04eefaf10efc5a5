#include <stdlib.h>

#include "strategies/common/guides.h"
#include "strategies/ops.h"

struct hone_strategy {
    const struct hone_strategy_ops *ops;
    struct hone_history history;
    struct hone_guides guides;
    void *state;
};

struct hone_strategy *hone_strategy_create(const struct hone_strategy_ops *ops, const struct hone_strategy_setup *setup,
                                           struct hone_error *error)
{
    if (ops->needs_listed_space && !hone_space_require_listed(setup->space, error)) {
        if (error)
            hone_fail(error, HONE_FAULT_INPUT,
                      "%s search: %s; use --strategy auto with a budget, such as --max-evals 1000 or --time-limit 1h",
                      ops->name, error->message);
        return NULL;
    }
    struct hone_strategy *strategy = hone_alloc(1, sizeof *strategy);
    strategy->ops = ops;
    hone_history_init(&strategy->history, setup);
    strategy->guides = (struct hone_guides){.given_hints = setup->hints, .given_count = setup->hint_count};
    strategy->state = ops->create ? ops->create(&strategy->history) : &strategy->history;
    return strategy;
}

void hone_strategy_destroy(struct hone_strategy *strategy)
{
    if (!strategy)
        return;
    if (strategy->ops->destroy)
        strategy->ops->destroy(strategy->state);
    hone_history_free(&strategy->history);
    free(strategy);
}

void hone_strategy_join_siblings(struct hone_strategy *const *siblings)
{
    const struct hone_layout *layout = hone_space_layout(siblings[0]->history.space);
    for (uint32_t s = 0; s < hone_layout_sibling_count(layout) && hone_strategy_learns(siblings[s]->ops); s++) {
        struct hone_guides *guides = &siblings[s]->guides;
        struct hone_neighbour neighbours[HONE_MOST_NEIGHBOURS];
        guides->count = hone_sibling_neighbours(layout, s, neighbours);
        for (uint32_t n = 0; n < guides->count; n++)
            guides->items[n] = (struct hone_guide){&siblings[neighbours[n].sibling]->history, neighbours[n].distance};
    }
}

bool hone_strategy_ask(struct hone_strategy *strategy, hone_choice *configuration)
{
    if (strategy->ops->ask)
        hone_history_renew_aim(&strategy->history);
    hone_guides_consult(&strategy->guides, &strategy->history);
    bool proposed = strategy->ops->ask && strategy->ops->ask(strategy->state, configuration);
    if (!proposed && !hone_history_draw(&strategy->history, configuration))
        return false;
    hone_history_add(&strategy->history, configuration);
    return true;
}

void hone_strategy_expect(struct hone_strategy *strategy, size_t count)
{
    strategy->history.expected_count = strategy->history.trial_count + count;
}

void hone_strategy_claim(struct hone_strategy *strategy, const hone_choice *configuration)
{
    hone_history_add(&strategy->history, configuration);
}

void hone_strategy_tell(struct hone_strategy *strategy, const hone_choice *configuration,
                        const struct hone_costs *costs, double effort_s)
{
    size_t trial = hone_history_add(&strategy->history, configuration);
    if (!strategy->history.trials[trial].pending)
        return;
    hone_history_settle(&strategy->history, trial, costs, effort_s);
    if (strategy->ops->tell)
        strategy->ops->tell(strategy->state, trial);
}
