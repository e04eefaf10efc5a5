/* Iterated local search (Lourenço, Martin and Stützle, "Iterated Local Search", Handbook of Metaheuristics, 2003):
 * descend by first improvement, kick the best configuration so far, and descend again. A climber whose neighbours are
 * all pending must wait for them, so another is started: there are as many as the pending trials call for. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "strategies/common/moves.h"
#include "strategies/ops.h"

enum {
    OPENING = 8, /* trials spent on hints or at random, to choose where to start */
    MOST_CLIMBERS = 64,
    WEAKEST_KICK = 3, /* in moves; the next descent would simply undo a smaller kick */
};

struct climber {
    bool active;
    size_t at;                     /* a trial */
    struct hone_move_list untried; /* from there */
    size_t *awaited;               /* trials of neighbours, not yet compared */
    size_t awaited_count, awaited_capacity;
};

struct local {
    struct hone_history *history;
    struct climber climbers[MOST_CLIMBERS];
    size_t explored_best;  /* the last best trial that a climber stood on */
    uint32_t failed_kicks; /* since then */
};

static void *local_create(struct hone_history *history)
{
    struct local *local = hone_alloc(1, sizeof *local);
    local->history = history;
    local->explored_best = HONE_ABSENT;
    return local;
}

static void local_destroy(void *state)
{
    struct local *local = state;
    for (size_t i = 0; i < MOST_CLIMBERS; i++) {
        free(local->climbers[i].untried.moves);
        free(local->climbers[i].awaited);
    }
    free(local);
}

static void place(struct local *local, struct climber *climber, size_t trial, const hone_choice *configuration)
{
    climber->active = true;
    climber->at = trial;
    climber->awaited_count = 0;
    hone_move_list_fill(local->history, configuration, &climber->untried);
    if (trial == local->history->best) {
        local->explored_best = trial;
        local->failed_kicks = 0;
    }
}

/* Steps to the best awaited neighbour that is an improvement, and keeps those that are pending. */
static void compare_awaited(struct local *local, struct climber *climber)
{
    const struct hone_trial *trials = local->history->trials;
    size_t best = climber->at, kept = 0;
    for (size_t i = 0; i < climber->awaited_count; i++) {
        size_t trial = climber->awaited[i];
        if (trials[trial].pending)
            climber->awaited[kept++] = trial;
        else if (trials[trial].cost < trials[best].cost)
            best = trial;
    }
    climber->awaited_count = kept;
    if (best != climber->at)
        place(local, climber, best, hone_history_configuration(local->history, best));
}

/* Proposes the next neighbour. False if the climber must wait, or has ended: at a local optimum or a failure, or in the
 * tracks of a descent that reached the best. */
static bool climb(struct local *local, struct climber *climber, hone_choice *configuration)
{
    struct hone_history *history = local->history;
    if (history->trials[climber->at].pending)
        return false;
    climber->active = !isnan(history->trials[climber->at].cost);
    while (climber->active) {
        compare_awaited(local, climber);
        if (climber->untried.count == 0) {
            climber->active = climber->awaited_count > 0;
            break;
        }
        memcpy(configuration, hone_history_configuration(history, climber->at), history->configuration_bytes);
        hone_move_apply(history, climber->untried.moves[--climber->untried.count], configuration);
        size_t known = hone_history_find(history, configuration);
        if (known == local->explored_best && known != climber->at) {
            climber->active = false;
            break;
        }
        *HONE_APPEND(climber->awaited, climber->awaited_count, climber->awaited_capacity) =
            known == HONE_ABSENT ? history->trial_count : known;
        if (known == HONE_ABSENT)
            return true;
    }
    return false;
}

/* Kicks grow while they find nothing better, until they amount to a random restart, and then start small again. */
static bool kick(struct local *local, hone_choice *configuration)
{
    struct hone_history *history = local->history;
    memcpy(configuration, hone_history_configuration(history, history->best), history->configuration_bytes);
    hone_move_randomly(history, WEAKEST_KICK + local->failed_kicks++ % (history->parameter_count + 1), configuration);
    return hone_history_find(history, configuration) == HONE_ABSENT || hone_move_to_fresh(history, configuration);
}

static bool local_ask(void *state, hone_choice *configuration)
{
    struct local *local = state;
    struct hone_history *history = local->history;
    if (hone_history_take_hint(history, OPENING / 2, configuration))
        return true;
    if (history->trial_count < OPENING || history->best == HONE_ABSENT)
        return false;
    if (history->best != local->explored_best)
        place(local, &local->climbers[0], history->best, hone_history_configuration(history, history->best));

    struct climber *idle = NULL;
    for (struct climber *climber = local->climbers; climber < local->climbers + MOST_CLIMBERS; climber++) {
        if (climber->active && climb(local, climber, configuration))
            return true;
        if (!climber->active && !idle)
            idle = climber;
    }
    if (!kick(local, configuration))
        return false;
    if (idle)
        place(local, idle, history->trial_count, configuration);
    return true;
}

const struct hone_strategy_ops hone_local = {
    .name = "local",
    .summary = "changes one parameter at a time, and jumps away when that stops paying",
    .aliases =
        (const char *const[]){"greedy_ils", "greedy_mls", "ordered_greedy_mls", "mls", "minimize", "hybrid_vndx", NULL},
    .create = local_create,
    .ask = local_ask,
    .destroy = local_destroy,
};
