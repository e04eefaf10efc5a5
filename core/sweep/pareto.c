/* The front is found by multidimensional divide and conquer (Bentley, 1980). Once the points are in order, only an
 * earlier one can dominate a later one, and the first cost need not be looked at again. */
#include "core/sweep/pareto.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int hone_costs_compare(const struct hone_costs *a, const struct hone_costs *b)
{
    for (size_t o = 0; o < HONE_MAX_OBJECTIVES; o++) {
        double x = isnan(a->of[o]) ? INFINITY : a->of[o], y = isnan(b->of[o]) ? INFINITY : b->of[o];
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

bool hone_costs_cover(const struct hone_costs *a, const struct hone_costs *b)
{
    for (size_t o = 0; o < HONE_MAX_OBJECTIVES; o++)
        if (!(a->of[o] <= b->of[o]))
            return false;
    return true;
}

/* A point's part in one step. Where an attacker stands before a target, it is no worse by any objective dealt with. */
struct party {
    size_t point;
    bool attacks, is_target;
};

struct sieve {
    const struct hone_scored *points;
    bool *is_dominated; /* for each point */
    uint32_t objective_count, sorted_by;
};

static int compare_parties(const void *left, const void *right, void *context)
{
    const struct sieve *sieve = context;
    const struct party *a = left, *b = right;
    double x = sieve->points[a->point].costs.of[sieve->sorted_by],
           y = sieve->points[b->point].costs.of[sieve->sorted_by];
    return x != y ? (x > y) - (x < y) : b->attacks - a->attacks;
}

static void sift_by_last(struct sieve *sieve, const struct party *parties, size_t count)
{
    double least = NAN;
    for (const struct party *party = parties; party < parties + count; party++) {
        double cost = sieve->points[party->point].costs.of[sieve->objective_count - 1];
        sieve->is_dominated[party->point] |= party->is_target && least <= cost;
        least = party->attacks ? fmin(least, cost) : least;
    }
}

/* Marks each target that an attacker before it covers, by the objectives from `objective` on. */
static void sift(struct sieve *sieve, const struct party *parties, size_t count, uint32_t objective)
{
    if (count < 2 || objective + 1 >= sieve->objective_count) {
        sift_by_last(sieve, parties, count);
        return;
    }
    size_t half = count / 2, left = 0, attackers = 0;
    sift(sieve, parties, half, objective);
    sift(sieve, parties + half, count - half, objective);
    struct party *across = hone_alloc(count, sizeof *across);
    for (size_t i = 0; i < count; i++)
        if (!sieve->is_dominated[parties[i].point] && (i < half ? parties[i].attacks : parties[i].is_target)) {
            across[left++] = (struct party){parties[i].point, i < half, i >= half};
            attackers += i < half;
        }
    if (attackers && attackers < left) {
        sieve->sorted_by = objective;
        qsort_r(across, left, sizeof *across, compare_parties, sieve);
        sift(sieve, across, left, objective + 1);
    }
    free(across);
}

static int compare_in_order(const void *left, const void *right, void *points)
{
    const struct party *a = left, *b = right;
    const struct hone_scored *scored = points;
    int order = hone_costs_compare(&scored[a->point].costs, &scored[b->point].costs);
    return order ? order : (a->point > b->point) - (a->point < b->point);
}

/* The points that count, in order. The caller frees them. */
static struct party *line_up(const struct hone_scored *points, size_t *count)
{
    struct party *parties = hone_alloc(*count, sizeof *parties);
    size_t known = 0;
    for (size_t i = 0; i < *count; i++)
        if (hone_costs_cover(&points[i].costs, &points[i].costs))
            parties[known++] = (struct party){i, true, true};
    qsort_r(parties, known, sizeof *parties, compare_in_order, (void *)points);
    *count = 0;
    for (size_t i = 0; i < known; i++)
        if (!i || hone_costs_compare(&points[parties[i].point].costs, &points[parties[*count - 1].point].costs))
            parties[(*count)++] = parties[i];
    return parties;
}

size_t hone_pareto_front(struct hone_scored *points, size_t *count, uint32_t objective_count)
{
    if (!*count)
        return 0;
    struct hone_scored *given = hone_duplicate(points, *count, sizeof *points);
    struct sieve sieve = {given, hone_alloc(*count, sizeof(bool)), objective_count, 0};
    struct party *parties = line_up(given, count);
    sift(&sieve, parties, *count, 1);
    size_t front_count = 0;
    for (size_t i = 0; i < *count; i++)
        front_count += !sieve.is_dominated[parties[i].point];
    for (size_t i = 0, next[2] = {0, front_count}; i < *count; i++)
        points[next[sieve.is_dominated[parties[i].point]]++] = given[parties[i].point];
    free(parties);
    free(sieve.is_dominated);
    free(given);
    return front_count;
}

/* The logarithm of 1 + size / exp(zero), written so that it cannot overflow. */
static double stretch(const struct hone_cost_scale *scale, double cost)
{
    double above = log(fabs(cost)) - scale->zero;
    return copysign(fmax(above, 0) + log1p(exp(-fabs(above))), cost);
}

struct hone_cost_scale hone_cost_scale_of(const struct hone_scored *points, size_t count, uint32_t objective)
{
    double least = INFINITY, greatest = -INFINITY, smallest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double cost = points[i].costs.of[objective];
        least = fmin(least, cost);
        greatest = fmax(greatest, cost);
        smallest = cost != 0 ? fmin(smallest, fabs(cost)) : smallest;
    }
    if (isinf(smallest))
        return (struct hone_cost_scale){.span = 1};
    double orders = log(fmax(fabs(least), fabs(greatest))) - log(smallest);
    struct hone_cost_scale scale = {.zero = log(smallest) - fmax(orders / 8, M_LN2)};
    scale.low = stretch(&scale, least);
    scale.span = stretch(&scale, greatest) > scale.low ? stretch(&scale, greatest) - scale.low : 1;
    return scale;
}

double hone_cost_scale_at(const struct hone_cost_scale *scale, double cost)
{
    return (stretch(scale, cost) - scale->low) / scale->span;
}
