/* The candidates for one round of proposals, each with its expected improvement (Jones, Schonlau and Welch, "Efficient
 * Global Optimization of Expensive Black-Box Functions", 1998). A pool is of bounded size, whatever the space. */
#ifndef HONE_STRATEGIES_BAYES_CANDIDATES_H
#define HONE_STRATEGIES_BAYES_CANDIDATES_H

#include "strategies/bayes/trends.h"

/* Writes up to `wanted` fresh configurations, the most promising first by a model of `sample`, and returns how many.
 * In the `opening` the candidates are only hints and a few random draws. */
size_t hone_candidates_propose(struct hone_history *history, struct hone_trends *trends, struct hone_model *model,
                               const struct hone_sample *sample, bool opening, size_t wanted,
                               hone_choice *configurations);

#endif
