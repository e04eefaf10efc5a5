/* A steady-state genetic algorithm with selection by rank (Whitley, "The GENITOR Algorithm and Selection Pressure",
 * ICGA 1989) and uniform crossover (Syswerda, ICGA 1989). There are no generations to wait for: a child replaces the
 * worst member whenever its result arrives, so the population is the best trials so far, and a failure never breeds. */
#include <math.h>
#include <string.h>

#include "strategies/common/moves.h"
#include "strategies/ops.h"

enum {
    LEAST_POPULATION = 8,
    CROSSOVER_TRIES = 16,
    AIMED_DIVISOR = 4,   /* a front is spread out, so only this part of the population is near one aim */
    USUAL_BUDGET = 1000, /* assumed when only time is limited */
};

static const double mutation_chance = 0.5;

/* How many of the elite breed. The square root balances their number against the number of generations. */
static size_t population_of(const struct hone_history *history)
{
    size_t population = (size_t)sqrt(history->budget ? (double)history->budget : USUAL_BUDGET);
    return HONE_MIN(HONE_MAX(population, LEAST_POPULATION), HONE_ELITE_SIZE);
}

/* The better of two draws: a chance that falls linearly with rank. */
static const hone_choice *select_parent(struct hone_history *history, size_t population)
{
    size_t members = HONE_MIN(history->aim.is_drawn ? population / AIMED_DIVISOR : population, history->elite.count);
    size_t first = hone_random_below(&history->random, members);
    size_t second = hone_random_below(&history->random, members);
    return hone_history_configuration(history, history->elite.best[HONE_MIN(first, second)].item);
}

/* If no mixture meets the conditions, the child stays as it is. */
static void cross(struct hone_history *history, const hone_choice *mate, hone_choice *child)
{
    hone_choice mixture[HONE_MAX_DIMENSIONS];
    for (int try = 0; try < CROSSOVER_TRIES; try++) {
        for (uint32_t p = 0; p < history->parameter_count; p++)
            mixture[p] = hone_random_below(&history->random, 2) ? mate[p] : child[p];
        if (hone_space_contains(history->space, mixture)) {
            memcpy(child, mixture, history->configuration_bytes);
            return;
        }
    }
}

static bool genetic_ask(void *state, hone_choice *child)
{
    struct hone_history *history = state;
    size_t population = population_of(history);
    if (hone_history_take_hint(history, population / 2, child))
        return true;
    if (history->trial_count < population || history->elite.count < 2)
        return false;
    memcpy(child, select_parent(history, population), history->configuration_bytes);
    cross(history, select_parent(history, population), child);
    if (hone_history_find(history, child) == HONE_ABSENT && hone_random_unit(&history->random) >= mutation_chance)
        return true;
    return hone_move_to_fresh(history, child);
}

const struct hone_strategy_ops hone_genetic = {
    .name = "genetic",
    .summary = "breeds the best configurations so far",
    .aliases = (const char *const[]){"genetic_algorithm", "diff_evo", "pso", "firefly_algorithm",
                                     "adaptive_tabu_greywolf", "nsga2", "nsga3", NULL},
    .ask = genetic_ask,
};
