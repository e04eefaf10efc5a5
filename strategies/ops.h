/* What a strategy implements. A new one is a file with one of these tables, and a line in registry.def. */
#ifndef HONE_STRATEGIES_OPS_H
#define HONE_STRATEGIES_OPS_H

#include "strategies/common/history.h"

/* Every function is optional. A strategy with no `ask` draws at random, and so does not learn. */
struct hone_strategy_ops {
    const char *name, *summary;
    const char *const *aliases; /* the strategies of other tuners that come nearest to this one; ends with NULL */
    bool needs_listed_space;

    /* The history outlives the state that this returns. The strategy reads it and draws on its random numbers.
     * Without `create`, the state is the history itself. */
    void *(*create)(struct hone_history *history);

    /* Proposes a fresh configuration, which becomes trial `trial_count`. If it fails, a random one is proposed. */
    bool (*ask)(void *state, hone_choice *configuration);

    /* Learns from a trial that has just been settled. The strategy need not have proposed it. */
    void (*tell)(void *state, size_t trial);

    void (*destroy)(void *state);
};

#define HONE_STRATEGY(name) extern const struct hone_strategy_ops hone_##name;
#include "strategies/registry.def"
#undef HONE_STRATEGY

#endif
