/* What one search has proposed and learnt so far. It is kept once, for whichever strategy runs. */
#ifndef HONE_STRATEGIES_COMMON_HISTORY_H
#define HONE_STRATEGIES_COMMON_HISTORY_H

#include "core/base/keyset.h"
#include "core/sweep/score.h"
#include "strategies/common/aim.h"
#include "strategies/common/shuffle.h"
#include "strategies/strategy.h"

enum {
    HONE_ELITE_SIZE = 128,
};

/* The least and greatest of some costs, failures apart. Zeroed, it has seen none. */
struct hone_cost_range {
    double best, worst;
    size_t count;
};

void hone_cost_range_add(struct hone_cost_range *range, double cost);

/* The share of the best performance that a cost in the range achieves: 1 for the best, 0 for a failure. It is the same
 * for a time as for the negative of a rate, and in any unit. Strategies measure differences in this alone. */
double hone_merit(const struct hone_cost_range *range, double cost);

/* A *trial* is a configuration that was proposed, claimed or told. Trials are numbered in that order. A valid
 * configuration that is no trial is *fresh*. */
struct hone_trial {
    double cost; /* NaN for a failure, and while pending. With several objectives it changes with the aim */
    bool pending;
    float effort_s;
};

struct hone_history {
    const struct hone_space *space;
    const struct hone_dimension *parameters;
    uint32_t parameter_count;
    size_t configuration_bytes;
    uint64_t budget; /* 0 if there is none */
    bool has_time_limit;
    struct hone_random random;

    struct hone_keyset configurations; /* one for each trial */
    struct hone_trial *trials;
    size_t trial_count, trial_capacity, told_count;
    size_t expected_count;     /* of trials, once the asks that were announced are answered */
    size_t best;               /* the trial with the least cost, or HONE_ABSENT */
    struct hone_leaders elite; /* the best trials, best first, and no failures */
    struct hone_cost_range costs;

    /* With several objectives. */
    struct hone_aim aim;
    struct hone_costs *all_costs; /* for each trial that has been told */
    size_t all_costs_capacity;
    size_t aim_count, aim_end; /* how many there have been; the `trial_count` from which the next is due */

    struct hone_hint *hints; /* valid in the space; best first, failures last */
    size_t hint_count, hints_taken;
    struct hone_cost_range hint_costs;
    uint64_t hint_version; /* rises whenever they are replaced */
    struct hone_arena hint_arena;

    struct hone_shuffle order; /* of a listed space */
    hone_choice *draw_cache;   /* the latest draws from a space that is not listed, in a ring */
    size_t cached_draws, draw_allowance;
    bool is_exhausted; /* draws from such a space have stopped being fresh */
    const atomic_bool *abandoned;
    struct hone_arena arena;
};

void hone_history_init(struct hone_history *history, const struct hone_strategy_setup *setup);
void hone_history_free(struct hone_history *history);

/* The configuration's trial, which starts out pending if it is new. */
size_t hone_history_add(struct hone_history *history, const hone_choice *configuration);

/* Ends a pending trial. An infinite cost counts as a failure. */
void hone_history_settle(struct hone_history *history, size_t trial, const struct hone_costs *costs, double effort_s);

/* With several objectives, draws a new aim if it is time for one. All costs and the elite then follow that. */
void hone_history_renew_aim(struct hone_history *history);

/* The configuration's trial, or HONE_ABSENT. */
size_t hone_history_find(const struct hone_history *history, const hone_choice *configuration);

/* Valid until the next trial is added. */
const hone_choice *hone_history_configuration(const struct hone_history *history, size_t trial);

/* The cost of a trial that has been told by one objective, whatever the aim. */
double hone_history_cost_by(const struct hone_history *history, size_t trial, uint32_t objective);

/* The merit of a trial that has been told, which falls whenever a better one arrives. */
double hone_history_merit(const struct hone_history *history, size_t trial);

/* Replaces the hints with copies of these. */
void hone_history_set_hints(struct hone_history *history, const struct hone_hint *hints, size_t count);

/* Takes the best hint that is still fresh, while fewer than `limit` have been taken or passed over. */
bool hone_history_take_hint(struct hone_history *history, size_t limit, hone_choice *configuration);

/* Picks a valid configuration at random, fresh or not, cheaply enough to be done hundreds of times for a proposal. A
 * draw from a space that is not listed can take milliseconds, so most picks there repeat a recent one. False if it is
 * empty. */
bool hone_history_pick(struct hone_history *history, hone_choice *configuration);

/* Draws a fresh configuration uniformly, which the caller must propose. False if none is left. */
bool hone_history_draw(struct hone_history *history, hone_choice *configuration);

#endif
