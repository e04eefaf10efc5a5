/* Finds the hyperparameters of greatest posterior density. */
#ifndef HONE_STRATEGIES_BAYES_FIT_H
#define HONE_STRATEGIES_BAYES_FIT_H

#include "strategies/bayes/model.h"

enum {
    HONE_FIRST_FIT_STEPS = 16,
    HONE_REFIT_STEPS = 6, /* enough when starting from a fit to nearly the same points */
};

/* Returns the hyperparameters that are likeliest before any result. */
double *hone_hyper_create(const struct hone_features *features, struct hone_arena *arena);

/* Moves them `steps` steps toward those that best explain the told points of the sample. */
void hone_hyper_fit(double *hyper, const struct hone_features *features, const struct hone_sample *sample, int steps);

#endif
