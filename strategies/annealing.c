/* Simulated annealing (Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing", Science 220, 1983).
 * One walker serves all pending trials: each result faces the Metropolis test against wherever the walker then is.
 * Known results are walked over for free, so the walker can cross ground that it has used up. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "strategies/common/moves.h"
#include "strategies/ops.h"

enum {
    OPENING = 8,           /* trials spent on hints or at random, to choose where to start */
    LONGEST_COOLING = 500, /* results; a longer search is heated again */
    FREE_STEPS = 64,       /* steps over known results, at most, for one proposal */
};

/* Temperatures are in merit: at first a step that loses a tenth of the best performance is taken one time in e. */
static const double hot = 0.1, cold = 0.005;

struct annealing {
    struct hone_history *history;
    size_t walker; /* a trial that did not fail, or HONE_ABSENT */
    bool walking;
    size_t aim_count; /* the history's, when the walker last moved */
};

static void *annealing_create(struct hone_history *history)
{
    struct annealing *annealing = hone_alloc(1, sizeof *annealing);
    *annealing = (struct annealing){.history = history, .walker = HONE_ABSENT};
    return annealing;
}

/* Falls geometrically from hot to cold. A long budget is cut into equal rounds, each of which starts hot. */
static double temperature(const struct hone_history *history)
{
    double budget = history->budget ? (double)history->budget : LONGEST_COOLING;
    double round = budget / ceil(budget / LONGEST_COOLING);
    return hot * pow(cold / hot, fmod((double)history->told_count, round) / round);
}

static void consider(struct annealing *annealing, size_t trial)
{
    struct hone_history *history = annealing->history;
    if (isnan(history->trials[trial].cost))
        return;
    double gain = hone_history_merit(history, trial) - hone_history_merit(history, annealing->walker);
    if (gain >= 0 || hone_random_unit(&history->random) < exp(gain / temperature(history)))
        annealing->walker = trial;
}

static bool annealing_ask(void *state, hone_choice *configuration)
{
    struct annealing *annealing = state;
    struct hone_history *history = annealing->history;
    if (hone_history_take_hint(history, OPENING / 2, configuration))
        return true;
    if (history->trial_count < OPENING || history->best == HONE_ABSENT)
        return false;
    annealing->walking = true;
    if (annealing->aim_count != history->aim_count)
        annealing->walker = history->best;
    annealing->aim_count = history->aim_count;
    for (int step = 0; step < FREE_STEPS; step++) {
        memcpy(configuration, hone_history_configuration(history, annealing->walker), history->configuration_bytes);
        hone_move_randomly(history, 1, configuration);
        size_t known = hone_history_find(history, configuration);
        if (known == HONE_ABSENT)
            return true;
        consider(annealing, known);
    }
    return hone_move_to_fresh(history, configuration);
}

static void annealing_tell(void *state, size_t trial)
{
    struct annealing *annealing = state;
    if (annealing->walking)
        consider(annealing, trial);
    else
        annealing->walker = annealing->history->best;
}

const struct hone_strategy_ops hone_annealing = {
    .name = "annealing",
    .summary = "random walk that accepts fewer bad moves as it cools",
    .aliases = (const char *const[]){"simulated_annealing", "dual_annealing", "basinhopping", "MCMC", NULL},
    .create = annealing_create,
    .ask = annealing_ask,
    .tell = annealing_tell,
    .destroy = free,
};
