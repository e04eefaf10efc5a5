/* How a search with several objectives gets the one cost that strategies learn from. An aim is a place near the front
 * so far, and a configuration's cost is how far it falls short of that place by the objective where it does worst
 * (Wierzbicki's achievement function). The aim changes from proposal to proposal, as the weights do in Knowles's
 * ParEGO. */
#ifndef HONE_STRATEGIES_COMMON_AIM_H
#define HONE_STRATEGIES_COMMON_AIM_H

#include "core/base/random.h"
#include "core/sweep/pareto.h"

/* Zeroed but for `objective_count`, it has seen no results. */
struct hone_aim {
    uint32_t objective_count;
    struct hone_scored *points; /* the front when it was last drawn, and then the later results */
    size_t count, capacity;
    struct hone_cost_scale scales[HONE_MAX_OBJECTIVES]; /* of that front */
    double place[HONE_MAX_OBJECTIVES];                  /* on those */
    bool is_drawn;
};

void hone_aim_add(struct hone_aim *aim, struct hone_scored result);
void hone_aim_free(struct hone_aim *aim);

/* Draws a new place. There is none while no result has every cost. */
void hone_aim_draw(struct hone_aim *aim, struct hone_random *random);

/* Positive, or NaN if a cost is. Without a place it is the first cost. */
double hone_aim_cost(const struct hone_aim *aim, const struct hone_costs *costs);

#endif
