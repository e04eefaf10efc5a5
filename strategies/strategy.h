/* Ask/tell search. The engine owns the loop, the budget and the store; a strategy only proposes and learns.
 * One thread at a time calls a strategy. The same seed and the same calls give the same proposals. */
#ifndef HONE_STRATEGIES_STRATEGY_H
#define HONE_STRATEGIES_STRATEGY_H

#include <stdatomic.h>

#include "core/space/space.h"
#include "core/sweep/pareto.h"

struct hone_strategy;
struct hone_strategy_ops;

/* What another device or problem size taught about one configuration of this space. Its cost is on another scale. */
struct hone_hint {
    const hone_choice *configuration;
    double cost; /* NaN for a failure */
};

struct hone_strategy_setup {
    const struct hone_space *space; /* outlives the strategy */
    uint64_t seed;
    uint32_t objective_count;      /* 0 is 1; with more, a strategy that learns looks for the front */
    uint64_t budget;               /* evaluations in all, told ones included; 0 if there is no such limit */
    bool has_time_limit;           /* so what an evaluation takes counts, and not only how many there are */
    const struct hone_hint *hints; /* outlive the strategy, if it is to have siblings */
    size_t hint_count;
    const atomic_bool *abandoned; /* may be NULL; once another thread sets it, a long ask gives up */
};

/* Finds a strategy by hone's name, or by one that Kernel Tuner or KTT use, in any letter case. "auto" is exhaustive
 * without a budget and model-based with one. Fails with HONE_FAULT_INPUT, listing hone's names. */
const struct hone_strategy_ops *hone_strategy_find(const char *name, bool has_budget, struct hone_error *error);

/* The registry, in order; NULL after the last. */
const struct hone_strategy_ops *hone_strategy_at(size_t index);
const char *hone_strategy_name(const struct hone_strategy_ops *ops);
const char *hone_strategy_summary(const struct hone_strategy_ops *ops);

/* Whether what it is told changes what it asks for. The engine keeps few proposals of such a strategy pending. */
bool hone_strategy_learns(const struct hone_strategy_ops *ops);

/* Cheap: real work waits for the first ask. Fails with HONE_FAULT_INPUT if the strategy cannot search this space. */
struct hone_strategy *hone_strategy_create(const struct hone_strategy_ops *ops, const struct hone_strategy_setup *setup,
                                           struct hone_error *error);
void hone_strategy_destroy(struct hone_strategy *strategy);

/* Lets the strategies of all siblings (layout.h), in their order, learn from each other. One thread at a time then
 * calls any of them, and none is asked after another has been destroyed. */
void hone_strategy_join_siblings(struct hone_strategy *const *siblings);

/* Proposes a valid configuration that has not been proposed, claimed or told before, however many are still pending.
 * False only when none is left. */
bool hone_strategy_ask(struct hone_strategy *strategy, hone_choice *configuration);

/* Says that `count` asks follow with no tell between them. A strategy may then plan them together, which is faster. */
void hone_strategy_expect(struct hone_strategy *strategy, size_t count);

/* Says that the engine evaluates a configuration that was not asked for: it is pending from now on. */
void hone_strategy_claim(struct hone_strategy *strategy, const hone_choice *configuration);

/* Gives the costs of a valid configuration, once, in any order, whether it was asked for or not: a resumed store is
 * told before the first ask. Lower is better, and NaN in the first is a failure. A cost is a time or, when the
 * objective is to maximise something, its negative; so it may have either sign. `effort_s` is how long it took to
 * compile, check and time. */
void hone_strategy_tell(struct hone_strategy *strategy, const hone_choice *configuration,
                        const struct hone_costs *costs, double effort_s);

#endif
