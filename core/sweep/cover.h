/* The fewest policies that serve all values of the Select axes, as each costs the user compile time and code size.
 * A *policy* is a configuration, and a *value* is any number below `value_count`, such as that of a sibling. A policy
 * *serves* a value if it loses at most HONE_COVER_MARGIN there; where none does, the one that loses least. */
#ifndef HONE_CORE_SWEEP_COVER_H
#define HONE_CORE_SWEEP_COVER_H

#include "core/sweep/ranking.h"

#define HONE_COVER_MARGIN 0.02

enum {
    HONE_COVER_DEPTH = 32, /* the places of a ranking that are worth offering */
};

struct hone_cover {
    uint32_t value_count;
    struct hone_keyset policies;
    struct hone_cover_offer {
        uint32_t value;
        size_t policy;
        double loss;
    } * offers;
    size_t offer_count, offer_capacity;
    size_t *chosen; /* once it is solved: the offer that each value takes, or HONE_ABSENT if it had none */
};

struct hone_cover hone_cover_begin(uint32_t value_count, uint32_t parameter_count);
void hone_cover_free(struct hone_cover *cover);

/* How much worse one cost, as hone_score_cost gives it, is than the best: 0.01 for one percent. */
double hone_cost_loss(double cost, double best_cost);
bool hone_is_within_margin(double loss);

/* The same of a place against its ranking's winner. It is NaN for one that missed the playoff, if there was any, as
 * only an entrant has had every check and was timed beside the winner. */
double hone_place_loss(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                       const struct hone_place *place);

/* Says that a configuration may be named at a value, at most once for each pair. A loss of NaN is ignored. For several
 * device models that share a policy, offer what is `ok` on all of them, with its greatest loss. */
void hone_cover_offer(struct hone_cover *cover, uint32_t value, const hone_choice *configuration, double loss);

/* Offers each place of one search, with its hone_place_loss. */
void hone_cover_offer_ranking(struct hone_cover *cover, uint32_t value, const struct hone_sweep *sweep,
                              const struct hone_ranking *ranking);

/* Chooses the policies, and returns how many. That is the least number, unless proving so would take long; it is never
 * more than a greedy choice takes. Each value gets the best of them. The same offers give the same choice. */
size_t hone_cover_solve(struct hone_cover *cover);

/* The configuration that a value has got; NULL if it had no offer. */
const hone_choice *hone_cover_policy(const struct hone_cover *cover, uint32_t value);

#endif
