#include "engine/measure/timing/sampling.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/quantile.h"

enum {
    LEAST_SAMPLES = 3,
};

static const double tight_share = 0.005;  /* the standard error of the median that is good enough */
static const double resolution_ms = 3e-5; /* of a GPU's events */

/* A contender may take a fixed time and so many times its own. A CPU is noisier, and its compilers are slower. */
static const double gpu_budget_ms = 1.5, cpu_budget_ms = 20, budget_runs = 6;
static const double longest_ms = 5000;

static const double loading_ms = 0.2;   /* that a first launch may add */
static const double learning_ms = 2e-3; /* that a processor may need to learn the branches and pages of new data */

static const double outclassed = 2;

struct hone_spread hone_spread_of(const double *samples_ms, uint32_t count)
{
    double *sorted = hone_duplicate(samples_ms, count, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, hone_compare_doubles);
    struct hone_spread spread = {sorted[0], hone_quantile(sorted, count, 0.5),
                                 hone_quantile(sorted, count, 0.75) - hone_quantile(sorted, count, 0.25)};
    free(sorted);
    return spread;
}

static bool has_lost_check(const struct hone_sampling *sampling)
{
    return !sampling->returns_time && sampling->checked_ms > sampling->loser_ms;
}

/* Short kernels are the noisiest and the cheapest, so they start with more. A second sample has other guard bands, and
 * is worth that much even to a loser. */
static uint32_t first_batch(const struct hone_sampling *sampling)
{
    if (has_lost_check(sampling) || sampling->checked_ms * LEAST_SAMPLES > longest_ms)
        return sampling->checked_ms < 1 ? 2 : 1;
    return sampling->checked_ms < 0.03 ? 9 : sampling->checked_ms < 0.3 ? 5 : LEAST_SAMPLES;
}

uint32_t hone_sampling_next(const struct hone_sampling *sampling)
{
    uint32_t count = sampling->count;
    if (!count)
        return HONE_MAX(first_batch(sampling), sampling->min_samples);
    if (count < sampling->min_samples)
        return sampling->min_samples - count;
    struct hone_spread spread = hone_spread_of(sampling->samples_ms, count);
    /* Noise only adds time, so a loser is one whose every run was too slow. One sample needs the check's word too. */
    if (spread.least_ms > sampling->loser_ms && (count > 1 || has_lost_check(sampling)))
        return 0;
    if (sampling->spent_ms >= longest_ms || count >= HONE_MOST_SAMPLES)
        return 0;
    if (count < LEAST_SAMPLES)
        return LEAST_SAMPLES - count;

    /* For normal noise the median's standard error is 1.253 sigma over the root of n, and the IQR is 1.349 sigma. */
    double error_ms = 0.93 * spread.interquartile_ms / sqrt(count);
    if (error_ms <= fmax(tight_share * spread.median_ms, resolution_ms))
        return 0;
    double run_ms = sampling->returns_time ? sampling->checked_ms : spread.median_ms;
    double budget_ms = (sampling->is_cpu ? cpu_budget_ms : gpu_budget_ms) + budget_runs * run_ms;
    double affordable = (budget_ms - sampling->spent_ms) / (sampling->spent_ms / count);
    return (uint32_t)fmax(fmin(affordable, HONE_MIN(count, HONE_MOST_SAMPLES - count)), 0);
}

bool hone_sampling_beats_first_sample(const double *samples_ms, uint32_t count)
{
    return count >= LEAST_SAMPLES && samples_ms[0] > 2 * hone_spread_of(samples_ms + 1, count - 1).median_ms;
}

bool hone_sampling_beats_first_run(double first_run_ms, double later_ms)
{
    return first_run_ms > 4 * later_ms + loading_ms;
}

bool hone_sampling_beats_first_sight(double first_ms, double second_ms)
{
    return first_ms > 2 * second_ms + learning_ms;
}

bool hone_playoff_has_time(double spent_ms)
{
    return spent_ms < HONE_PLAYOFF_MS;
}

/* The last checks take about as long as a round. */
bool hone_playoff_goes_on(uint32_t rounds, double spent_ms, double left_ms, double median_ms, double leader_ms)
{
    return rounds < HONE_LEAST_ROUNDS || (rounds < HONE_MOST_ROUNDS && hone_playoff_has_time(spent_ms) &&
                                          2 * spent_ms / rounds <= left_ms && median_ms <= outclassed * leader_ms);
}
