#include "strategies/bayes/candidates.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "strategies/common/moves.h"

enum {
    /* A round's candidates: hints, the neighbours of the best trials, random draws, and a climb from all these. */
    POOL_HINTS = 64,
    POOL_LEADERS = 3,
    POOL_DRAWS = 128,
    POOL_CLIMBS = 4,

    OPENING_DRAWS = 32,    /* for each proposal; with many more, it would choose nothing but corners */
    MOST_NEIGHBOURS = 160, /* of one configuration */
};

/* Candidates must beat each pending trial's predicted mean plus this many standard deviations. Otherwise near copies of
 * a pending trial would look worth trying, though they can be good only if it is good too. */
static const double pending_deviations = 1;

struct candidate {
    double trends[HONE_TREND_COUNT];
    double mean[HONE_MAX_OBJECTIVES], variance[HONE_MAX_OBJECTIVES], effort, promise;
    bool expanded, taken;
};

struct pool {
    struct hone_history *history;
    struct hone_trends *trends;
    const struct hone_forecast *forecasts;
    uint32_t objective_count;
    size_t row_size;
    struct hone_scored *bars; /* the values to improve on, negated: the best one, or with several objectives a front */
    size_t bar_count, bar_capacity;

    struct hone_keyset configurations;
    struct candidate *items;
    /* For each candidate, its covariances with the sample; whitened once it is scored. */
    double *rows[HONE_MAX_OBJECTIVES];
    size_t count, scored_count, capacity, row_capacities[HONE_MAX_OBJECTIVES];
    struct hone_move_list moves;
};

static double *reserve_row(struct pool *pool, uint32_t o, size_t index)
{
    pool->rows[o] =
        hone_reserve(pool->rows[o], &pool->row_capacities[o], (index + 1) * pool->row_size + 1, sizeof(double));
    return pool->rows[o] + index * pool->row_size;
}

static struct hone_costs *add_bar(struct pool *pool)
{
    struct hone_scored *bar = HONE_APPEND(pool->bars, pool->bar_count, pool->bar_capacity);
    *bar = (struct hone_scored){0};
    return &bar->costs;
}

static void keep_highest_bars(struct pool *pool)
{
    pool->bar_count = hone_pareto_front(pool->bars, &pool->bar_count, pool->objective_count);
}

/* Equal results share their mean rank, and only what tops them all is better. Otherwise an error that is exact would
 * always seem worth improving on. Standardised ranks span twice the root of 3. */
static double top_of_ties(const struct hone_sample *sample, size_t point)
{
    size_t others = 0;
    for (size_t i = 0; i < sample->told_count; i++)
        others += i != point && sample->values[i] == sample->values[point];
    return sample->values[point] + sqrt(3) * (double)others / (double)sample->told_count;
}

/* A point's value, or for a pending one what it may turn out to be. */
static double bar_of(struct pool *pool, uint32_t o, size_t point)
{
    const struct hone_sample *sample = &pool->forecasts[o].sample;
    struct hone_model *model = pool->forecasts[o].model;
    const hone_choice *configuration = sample->configurations + point * pool->history->parameter_count;
    if (point < sample->told_count)
        return pool->objective_count > 1 ? top_of_ties(sample, point) : sample->values[point];
    return hone_model_mean(model, configuration, sample->trends[point], reserve_row(pool, o, 0)) +
           pending_deviations * hone_model_deviation(model, point);
}

/* The first bar is the mean of the values, 0, which serves while there are no results. */
static void find_bars(struct pool *pool)
{
    add_bar(pool);
    for (size_t point = 0; point < pool->row_size; point++) {
        struct hone_costs *bar = add_bar(pool);
        for (uint32_t o = 0; o < pool->objective_count; o++)
            bar->of[o] = -bar_of(pool, o, point);
    }
    keep_highest_bars(pool);
}

/* Passes over what is a trial or in the pool already. The configuration must be valid. */
static void add(struct pool *pool, const hone_choice *configuration)
{
    bool added = false;
    if (hone_history_find(pool->history, configuration) == HONE_ABSENT)
        hone_keyset_add(&pool->configurations, configuration, &added);
    if (!added)
        return;
    struct candidate *candidate = HONE_APPEND(pool->items, pool->count, pool->capacity);
    hone_trends_at(pool->trends, configuration, candidate->trends);
    for (uint32_t o = 0; o < pool->objective_count; o++)
        candidate->mean[o] = hone_model_mean(pool->forecasts[o].model, configuration, candidate->trends,
                                             reserve_row(pool, o, pool->count - 1));
    candidate->effort = hone_model_effort(pool->forecasts->model, reserve_row(pool, 0, pool->count - 1));
}

static void add_random(struct pool *pool, size_t draws)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    for (size_t i = 0; i < draws && hone_history_pick(pool->history, configuration); i++)
        add(pool, configuration);
}

static void add_neighbours(struct pool *pool, const hone_choice *configuration)
{
    struct hone_history *history = pool->history;
    hone_choice centre[HONE_MAX_DIMENSIONS], neighbour[HONE_MAX_DIMENSIONS];
    memcpy(centre, configuration, history->configuration_bytes); /* it may point into the pool, which can move */
    hone_move_list_fill(history, centre, &pool->moves);
    for (size_t i = 0; i < HONE_MIN(pool->moves.count, MOST_NEIGHBOURS); i++) {
        memcpy(neighbour, centre, history->configuration_bytes);
        hone_move_apply(history, pool->moves.moves[i], neighbour);
        add(pool, neighbour);
    }
}

static double expected_improvement(const struct candidate *candidate, uint32_t o, double bar)
{
    double deviation = sqrt(fmax(candidate->variance[o], 1e-12)), z = (candidate->mean[o] + bar) / deviation;
    return deviation * (z * erfc(-z * M_SQRT1_2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
}

/* A candidate must beat every bar by some objective, so its improvement is that over the bar where it expects least
 * (Zhan, Cheng and Liu, "Expected Improvement Matrix-Based Infill Criteria for Expensive Multiobjective Optimization",
 * 2017). It counts for each unit of effort (Snoek, Larochelle and Adams, "Practical Bayesian Optimization of Machine
 * Learning Algorithms", 2012). */
static double promise_of(const struct pool *pool, const struct candidate *candidate)
{
    double least = INFINITY;
    for (const struct hone_scored *bar = pool->bars; bar < pool->bars + pool->bar_count; bar++) {
        double most = -INFINITY;
        /* The lead of the mean is never more than the expected improvement, and rules out most bars cheaply. */
        for (uint32_t o = 0; o < pool->objective_count && pool->bar_count > 1; o++)
            most = fmax(most, candidate->mean[o] + bar->costs.of[o]);
        for (uint32_t o = 0; o < pool->objective_count && most < least; o++)
            most = fmax(most, expected_improvement(candidate, o, bar->costs.of[o]));
        least = fmin(least, most);
    }
    return least / candidate->effort;
}

static double explained(const struct pool *pool, uint32_t o, size_t a, size_t b)
{
    return cblas_ddot((int)pool->row_size, pool->rows[o] + a * pool->row_size, 1, pool->rows[o] + b * pool->row_size,
                      1);
}

static void score_new(struct pool *pool)
{
    for (uint32_t o = 0; o < pool->objective_count && pool->scored_count < pool->count; o++) {
        const struct hone_model *model = pool->forecasts[o].model;
        hone_model_whiten(model, pool->rows[o] + pool->scored_count * pool->row_size, pool->count - pool->scored_count);
        for (size_t i = pool->scored_count; i < pool->count; i++)
            pool->items[i].variance[o] =
                hone_model_prior_variance(model, pool->items[i].trends) - explained(pool, o, i, i);
    }
    for (; pool->scored_count < pool->count; pool->scored_count++)
        pool->items[pool->scored_count].promise = promise_of(pool, &pool->items[pool->scored_count]);
}

static size_t most_promising(struct pool *pool, bool unexpanded)
{
    score_new(pool);
    size_t best = HONE_ABSENT;
    for (size_t i = 0; i < pool->count; i++) {
        const struct candidate *candidate = &pool->items[i];
        if (!(unexpanded ? candidate->expanded : candidate->taken) &&
            (best == HONE_ABSENT || candidate->promise > pool->items[best].promise))
            best = i;
    }
    return best;
}

/* Adds the neighbours of the most promising candidate whose neighbours are not there yet, `steps` times. */
static void climb(struct pool *pool, size_t steps)
{
    for (size_t best; steps > 0 && (best = most_promising(pool, true)) != HONE_ABSENT; steps--) {
        pool->items[best].expanded = true;
        add_neighbours(pool, hone_keyset_key(&pool->configurations, best));
    }
}

static void fill_pool(struct pool *pool, bool opening, size_t wanted)
{
    const struct hone_history *history = pool->history;
    for (size_t i = 0; pool->trends->follows_hints && i < HONE_MIN(history->hint_costs.count, POOL_HINTS); i++)
        add(pool, history->hints[i].configuration);
    if (opening) {
        add_random(pool, OPENING_DRAWS * wanted);
        return;
    }
    for (size_t i = 0; i < HONE_MIN(history->elite.count, POOL_LEADERS); i++)
        add_neighbours(pool, hone_history_configuration(history, history->elite.best[i].item));
    add_random(pool, POOL_DRAWS);
    climb(pool, POOL_CLIMBS + wanted / 2);
}

/* Conditions every candidate on one that was taken. `columns` continues the whitened rows, with an entry for each
 * candidate in each of the `earlier` columns; this writes the next. Returns the bar that the taken one sets. */
static double believe_in(struct pool *pool, uint32_t o, size_t taken, double *columns, size_t earlier)
{
    const struct candidate believed = pool->items[taken];
    const hone_choice *configuration = hone_keyset_key(&pool->configurations, taken);
    double deviation = sqrt(fmax(believed.variance[o], 1e-9));
    for (size_t i = 0; i < pool->count; i++) {
        struct candidate *candidate = &pool->items[i];
        double covariance = hone_model_prior(pool->forecasts[o].model, configuration, believed.trends,
                                             hone_keyset_key(&pool->configurations, i), candidate->trends) -
                            explained(pool, o, taken, i);
        for (size_t column = 0; column < earlier; column++)
            covariance -= columns[column * pool->count + taken] * columns[column * pool->count + i];
        double entry = covariance / deviation;
        columns[earlier * pool->count + i] = entry;
        candidate->variance[o] -= entry * entry;
    }
    return believed.mean[o] + pending_deviations * deviation;
}

/* `columns` has `stride` numbers for each objective. */
static void believe(struct pool *pool, size_t taken, double *columns, size_t stride, size_t earlier)
{
    struct hone_costs *bar = add_bar(pool);
    for (uint32_t o = 0; o < pool->objective_count; o++)
        bar->of[o] = -believe_in(pool, o, taken, columns + o * stride, earlier);
    keep_highest_bars(pool);
    for (size_t i = 0; i < pool->count; i++)
        pool->items[i].promise = promise_of(pool, &pool->items[i]);
}

/* Each candidate that is taken is believed to turn out as the model expects, which makes those like it less promising
 * (Ginsbourger, Le Riche and Carraro, "Kriging Is Well-Suited to Parallelize Optimization", 2010). */
static size_t take(struct pool *pool, size_t count, hone_choice *configurations)
{
    count = HONE_MIN(count, pool->count);
    double *columns = hone_alloc(pool->objective_count * count * pool->count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        size_t best = most_promising(pool, false);
        pool->items[best].taken = true;
        memcpy(configurations + i * pool->history->parameter_count, hone_keyset_key(&pool->configurations, best),
               pool->history->configuration_bytes);
        if (i + 1 < count)
            believe(pool, best, columns, count * pool->count, i);
    }
    free(columns);
    return count;
}

size_t hone_candidates_propose(struct hone_history *history, struct hone_trends *trends,
                               const struct hone_forecast *forecasts, bool opening, size_t wanted,
                               hone_choice *configurations)
{
    struct pool pool = {history,
                        trends,
                        forecasts,
                        history->aim.objective_count,
                        forecasts->sample.count,
                        .configurations.key_bytes = history->configuration_bytes};
    find_bars(&pool);
    fill_pool(&pool, opening, wanted);
    size_t count = take(&pool, wanted, configurations);
    hone_keyset_clear(&pool.configurations);
    free(pool.items);
    for (uint32_t o = 0; o < pool.objective_count; o++)
        free(pool.rows[o]);
    free(pool.bars);
    free(pool.moves.moves);
    return count;
}
