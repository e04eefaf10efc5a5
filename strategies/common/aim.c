#include "strategies/common/aim.h"

#include <math.h>
#include <stdlib.h>

/* The front spans 0 to 1 on each scale. Places reach beyond that, so that its ends are pushed out too. */
static const double reach = 1.5;

/* Of the sum of all shortfalls. It tells apart those that do equally badly by one objective. */
static const double sum_weight = 0.05;

void hone_aim_add(struct hone_aim *aim, struct hone_scored result)
{
    *HONE_APPEND(aim->points, aim->count, aim->capacity) = result;
}

void hone_aim_free(struct hone_aim *aim)
{
    free(aim->points);
}

void hone_aim_draw(struct hone_aim *aim, struct hone_random *random)
{
    aim->count = hone_pareto_front(aim->points, &aim->count, aim->objective_count);
    aim->is_drawn = aim->count > 0;
    for (uint32_t o = 0; o < aim->objective_count; o++) {
        aim->scales[o] = hone_cost_scale_of(aim->points, aim->count, o);
        aim->place[o] = reach * hone_random_unit(random);
    }
}

double hone_aim_cost(const struct hone_aim *aim, const struct hone_costs *costs)
{
    if (!aim->is_drawn)
        return costs->of[0];
    double worst = -INFINITY, sum = 0;
    for (uint32_t o = 0; o < aim->objective_count; o++) {
        double shortfall = hone_cost_scale_at(&aim->scales[o], costs->of[o]) - aim->place[o];
        worst = fmax(worst, shortfall);
        sum += shortfall;
    }
    /* Strategies compare costs by their ratios. This is like exp near 0, and cannot overflow far from it. */
    return exp(asinh(worst + sum_weight * sum));
}
