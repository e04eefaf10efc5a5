/* The candidates for one round of proposals, each with its expected improvement (Jones, Schonlau and Welch, "Efficient
 * Global Optimization of Expensive Black-Box Functions", 1998). A pool is of bounded size, whatever the space. */
#ifndef HONE_STRATEGIES_BAYES_CANDIDATES_H
#define HONE_STRATEGIES_BAYES_CANDIDATES_H

#include "strategies/bayes/trends.h"

/* What is known of one objective. The samples of all have the same points. */
struct hone_forecast {
    struct hone_sample sample;
    struct hone_model *model;
};

/* Writes up to `wanted` fresh configurations, the most promising first by a forecast of each objective, and returns how
 * many. In the `opening` the candidates are only hints and a few random draws. */
size_t hone_candidates_propose(struct hone_history *history, struct hone_trends *trends,
                               const struct hone_forecast *forecasts, bool opening, size_t wanted,
                               hone_choice *configurations);

#endif
