/* Bayesian optimisation: model the merit of every configuration, and propose where most improvement is expected.
 * With several objectives each has a model, and the aim only says whose neighbours are candidates.
 * Each round builds its model anew from a bounded sample of the history, so only the hyperparameters carry over. */
#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "strategies/bayes/candidates.h"
#include "strategies/ops.h"

enum {
    /* The opening spreads trials over the space, or over the best hints. */
    OPENING_TRIALS = 10,
    OPENING_RESULTS = 4,

    /* Hints can hold a search at the other device's winner, however little the model trusts them. So after this many
     * rounds it goes on as a cold one with a good start. */
    HINTED_ROUNDS = 40,

    /* How many results and pending trials a model is built from. */
    MOST_TOLD = 320,
    MOST_PENDING = 128,

    /* One more result matters little in a long or wide search, so a round then makes several proposals. */
    RESULTS_FOR_EACH_PROPOSAL = 256,
    PENDING_FOR_EACH_PROPOSAL = 32,
    MOST_PROPOSALS = 32,
};

struct bayes {
    struct hone_history *history;

    /* These are set up at the first ask. */
    struct hone_arena arena;
    struct hone_features features;
    double *hypers[HONE_MAX_OBJECTIVES];
    size_t fitted_count; /* results at the last fit */
    size_t round_count;  /* since the opening */

    /* These are set up again for new hints. */
    struct hone_arena trends_arena;
    struct hone_trends trends;
    uint64_t hint_version;

    hone_choice *queue; /* the proposals of the last round */
    size_t queue_count, queue_next;
};

static void *bayes_create(struct hone_history *history)
{
    struct bayes *bayes = hone_alloc(1, sizeof *bayes);
    bayes->history = history;
    return bayes;
}

static void bayes_destroy(void *state)
{
    struct bayes *bayes = state;
    hone_trends_free(&bayes->trends);
    hone_arena_clear(&bayes->trends_arena);
    hone_arena_clear(&bayes->arena);
    free(bayes);
}

static void prepare(struct bayes *bayes)
{
    openblas_set_num_threads(1); /* leave the other cores to the compilers */
    hone_features_init(&bayes->features, bayes->history, &bayes->arena);
    for (uint32_t o = 0; o < bayes->history->aim.objective_count; o++)
        bayes->hypers[o] = hone_hyper_create(&bayes->features, &bayes->arena);
    bayes->queue = hone_arena_alloc(&bayes->arena, MOST_PROPOSALS, bayes->history->configuration_bytes);
}

static void model_hints(struct bayes *bayes)
{
    hone_trends_free(&bayes->trends);
    hone_arena_clear(&bayes->trends_arena);
    hone_trends_init(&bayes->trends, bayes->history, &bayes->features, &bayes->trends_arena);
    bayes->hint_version = bayes->history->hint_version;
}

static void add_trial(struct bayes *bayes, struct hone_sample *sample, size_t trial)
{
    const hone_choice *configuration = hone_history_configuration(bayes->history, trial);
    double trends[HONE_TREND_COUNT];
    hone_trends_at(&bayes->trends, configuration, trends);
    hone_sample_add(sample, &bayes->features, configuration, trends);
}

/* All results while they fit. After that the best, and in equal parts the latest and a random choice of the others. */
static void choose_told(struct hone_history *history, struct hone_keyset *chosen)
{
    for (size_t i = 0; i < history->elite.count; i++)
        hone_keyset_add(chosen, &history->elite.best[i].item, NULL);
    size_t limit = history->told_count <= MOST_TOLD ? MOST_TOLD : (chosen->count + MOST_TOLD) / 2;
    for (size_t trial = history->trial_count; trial-- > 0 && chosen->count < limit;)
        if (!history->trials[trial].pending)
            hone_keyset_add(chosen, &trial, NULL);
    while (history->trial_count > MOST_TOLD && chosen->count < HONE_MIN(history->told_count, MOST_TOLD)) {
        size_t trial = hone_random_below(&history->random, history->trial_count);
        if (!history->trials[trial].pending)
            hone_keyset_add(chosen, &trial, NULL);
    }
}

/* Gives the told points of a sample their values by one of several objectives. Only the order matters. */
static void judge_by(const struct hone_history *history, const struct hone_keyset *chosen, uint32_t objective,
                     struct hone_sample *sample, struct hone_arena *arena)
{
    sample->values = hone_arena_alloc(arena, sample->count, sizeof *sample->values);
    for (size_t i = 0; i < chosen->count; i++) {
        double cost = hone_history_cost_by(history, *(const size_t *)hone_keyset_key(chosen, i), objective);
        sample->values[i] = isnan(cost) ? -INFINITY : -cost;
    }
}

/* The chosen results with their merits, then the latest pending trials. */
static void gather(struct bayes *bayes, struct hone_forecast *forecasts, struct hone_arena *arena)
{
    struct hone_history *history = bayes->history;
    struct hone_sample sample = hone_sample_create(&bayes->features, MOST_TOLD + MOST_PENDING, arena);
    struct hone_keyset chosen = {.key_bytes = sizeof(size_t)};
    choose_told(history, &chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        size_t trial = *(const size_t *)hone_keyset_key(&chosen, i);
        add_trial(bayes, &sample, trial);
        sample.efforts[sample.told_count] = history->has_time_limit ? history->trials[trial].effort_s : 0;
        sample.values[sample.told_count++] = hone_history_merit(history, trial);
    }
    hone_sample_scale_efforts(&sample);
    size_t end = sample.count + HONE_MIN(history->trial_count - history->told_count, MOST_PENDING);
    for (size_t trial = history->trial_count; sample.count < end;)
        if (history->trials[--trial].pending)
            add_trial(bayes, &sample, trial);
    for (uint32_t o = 0; o < history->aim.objective_count; o++) {
        forecasts[o].sample = sample;
        if (history->aim.objective_count > 1)
            judge_by(history, &chosen, o, &forecasts[o].sample, arena);
    }
    hone_keyset_clear(&chosen);
}

/* Refits only once the results have grown by an eighth, so all fits together cost a few times the last one. */
static void refit(struct bayes *bayes, const struct hone_forecast *forecasts)
{
    size_t told = bayes->history->told_count, fitted = bayes->fitted_count;
    if (told <= fitted + fitted / 8)
        return;
    for (uint32_t o = 0; o < bayes->history->aim.objective_count; o++)
        hone_hyper_fit(bayes->hypers[o], &bayes->features, &forecasts[o].sample,
                       told > 2 * fitted ? HONE_FIRST_FIT_STEPS : HONE_REFIT_STEPS);
    bayes->fitted_count = told;
}

/* Whether the opening goes on. Hints replace most of it, and it takes at most a third of the budget. */
static bool knows_too_little(const struct bayes *bayes)
{
    const struct hone_history *history = bayes->history;
    uint64_t trials = history->budget ? HONE_MIN(history->budget / 3, OPENING_TRIALS) : OPENING_TRIALS;
    return history->told_count < OPENING_RESULTS || (history->trial_count < trials && !bayes->trends.model);
}

/* False if no objective tells the results apart. */
static bool rank(const struct bayes *bayes, struct hone_forecast *forecasts)
{
    bool any = false;
    for (uint32_t o = 0; o < bayes->history->aim.objective_count; o++)
        any |= hone_sample_rank(&forecasts[o].sample);
    return any;
}

/* The opening treats all points as pending, so that proposals just lie far from them. */
static bool make_models(const struct bayes *bayes, struct hone_forecast *forecasts, bool opening,
                        struct hone_arena *arena)
{
    bool made = true;
    for (uint32_t o = 0; made && o < bayes->history->aim.objective_count; o++) {
        if (opening)
            forecasts[o].sample.told_count = 0;
        forecasts[o].model = hone_model_create(&bayes->features, bayes->hypers[o], &forecasts[o].sample, arena);
        made = forecasts[o].model != NULL;
    }
    return made;
}

/* Refills the queue. It stays empty if the pool holds nothing fresh. */
static void plan_round(struct bayes *bayes)
{
    struct hone_history *history = bayes->history;
    struct hone_arena arena = {0};
    bayes->trends.follows_hints = bayes->trends.model && bayes->round_count < HINTED_ROUNDS;
    struct hone_forecast forecasts[HONE_MAX_OBJECTIVES];
    gather(bayes, forecasts, &arena);
    bool opening = knows_too_little(bayes) || !rank(bayes, forecasts);
    if (!opening)
        refit(bayes, forecasts);
    bayes->round_count += !opening;

    bayes->queue_count = bayes->queue_next = 0;
    if (make_models(bayes, forecasts, opening, &arena)) {
        size_t wanted = 1 + history->told_count / RESULTS_FOR_EACH_PROPOSAL +
                        (history->trial_count - history->told_count) / PENDING_FOR_EACH_PROPOSAL;
        if (history->expected_count > history->trial_count + wanted)
            wanted = history->expected_count - history->trial_count;
        bayes->queue_count = hone_candidates_propose(history, &bayes->trends, forecasts, opening,
                                                     HONE_MIN(wanted, MOST_PROPOSALS), bayes->queue);
    }
    hone_arena_clear(&arena);
}

static bool dequeue(struct bayes *bayes, hone_choice *configuration)
{
    const struct hone_history *history = bayes->history;
    while (bayes->queue_next < bayes->queue_count) {
        memcpy(configuration, bayes->queue + bayes->queue_next++ * history->parameter_count,
               history->configuration_bytes);
        if (hone_history_find(history, configuration) == HONE_ABSENT)
            return true;
    }
    return false;
}

static bool bayes_ask(void *state, hone_choice *configuration)
{
    struct bayes *bayes = state;
    if (!bayes->hypers[0])
        prepare(bayes);
    if (hone_history_take_hint(bayes->history, 1, configuration) || dequeue(bayes, configuration))
        return true;
    if (bayes->hint_version != bayes->history->hint_version)
        model_hints(bayes);
    plan_round(bayes);
    return dequeue(bayes, configuration);
}

const struct hone_strategy_ops hone_bayes = {
    .name = "bayes",
    .summary = "models the results so far, and tries what promises most",
    .aliases = (const char *const[]){"bayes_opt", "skopt", "pyatf_strategies", "ProfileBased", NULL},
    .create = bayes_create,
    .ask = bayes_ask,
    .destroy = bayes_destroy,
};
