/* A set cover. A greedy choice comes first. Then a branch and bound looks for a smaller one, for a fixed amount of
 * work: it takes the unserved value that has the fewest policies, and tries each of them. */
#include "core/sweep/cover.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/buckets.h"

enum {
    MOST_STEPS = 2000000, /* values and offers that the branch and bound looks at: a few milliseconds */
};

struct solver {
    const struct hone_cover *cover;
    const struct hone_bucket *of_value, *of_policy; /* the offers that serve */
    uint32_t *servers;                              /* for each value: how many of the taken policies serve it */
    size_t *taken, taken_count, *best, best_count;
    size_t unserved_count, widest; /* the second: the most values that one policy serves */
    size_t steps;
};

struct hone_cover hone_cover_begin(uint32_t value_count, uint32_t parameter_count)
{
    return (struct hone_cover){value_count, .policies.key_bytes = parameter_count * sizeof(hone_choice)};
}

void hone_cover_free(struct hone_cover *cover)
{
    hone_keyset_clear(&cover->policies);
    free(cover->offers);
    free(cover->chosen);
}

double hone_cost_loss(double cost, double best_cost)
{
    return hone_score_gain(best_cost, cost, false) - 1;
}

bool hone_is_within_margin(double loss)
{
    return loss <= HONE_COVER_MARGIN + 1e-12; /* 1.02 - 1 is a little more than 0.02 */
}

static double cost_of(const struct hone_sweep *sweep, const struct hone_place *place)
{
    return hone_layout_case_count(&sweep->layout) > 1 ? -place->speedup.mean
                                                      : hone_score_cost(sweep, &place->main->value, NULL);
}

double hone_place_loss(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                       const struct hone_place *place)
{
    if (ranking->places->main->entrant && !place->main->entrant)
        return NAN;
    return hone_cost_loss(cost_of(sweep, place), cost_of(sweep, ranking->places));
}

void hone_cover_offer(struct hone_cover *cover, uint32_t value, const hone_choice *configuration, double loss)
{
    if (!isnan(loss))
        *HONE_APPEND(cover->offers, cover->offer_count, cover->offer_capacity) =
            (struct hone_cover_offer){value, hone_keyset_add(&cover->policies, configuration, NULL), loss};
}

void hone_cover_offer_ranking(struct hone_cover *cover, uint32_t value, const struct hone_sweep *sweep,
                              const struct hone_ranking *ranking)
{
    for (size_t i = 0; i < ranking->place_count; i++)
        hone_cover_offer(cover, value, ranking->places[i].main->measured->point,
                         hone_place_loss(sweep, ranking, &ranking->places[i]));
}

static struct solver begin_solver(const struct hone_cover *cover, struct hone_arena *arena)
{
    double *least_loss = hone_arena_alloc(arena, cover->value_count, sizeof *least_loss);
    for (uint32_t v = 0; v < cover->value_count; v++)
        least_loss[v] = INFINITY;
    for (size_t o = 0; o < cover->offer_count; o++)
        least_loss[cover->offers[o].value] = fmin(least_loss[cover->offers[o].value], cover->offers[o].loss);
    size_t *values = hone_arena_alloc(arena, cover->offer_count, sizeof *values);
    size_t *policies = hone_arena_alloc(arena, cover->offer_count, sizeof *policies);
    for (size_t o = 0; o < cover->offer_count; o++) {
        const struct hone_cover_offer *offer = &cover->offers[o];
        bool serves = hone_is_within_margin(offer->loss) || offer->loss == least_loss[offer->value];
        values[o] = serves ? offer->value : HONE_ABSENT;
        policies[o] = serves ? offer->policy : HONE_ABSENT;
    }
    struct solver solver = {
        .cover = cover,
        .of_value = hone_buckets(values, cover->offer_count, cover->value_count, arena),
        .of_policy = hone_buckets(policies, cover->offer_count, cover->policies.count, arena),
        .servers = hone_arena_alloc(arena, cover->value_count, sizeof *solver.servers),
        .taken = hone_arena_alloc(arena, cover->value_count, sizeof *solver.taken),
        .best = hone_arena_alloc(arena, cover->value_count, sizeof *solver.best),
    };
    for (uint32_t v = 0; v < cover->value_count; v++)
        solver.unserved_count += solver.of_value[v].count > 0;
    for (size_t p = 0; p < cover->policies.count; p++)
        solver.widest = HONE_MAX(solver.widest, solver.of_policy[p].count);
    return solver;
}

static const struct hone_cover_offer *offer_in(const struct solver *solver, const struct hone_bucket *bucket, size_t i)
{
    return &solver->cover->offers[bucket->items[i]];
}

static void take(struct solver *solver, size_t policy)
{
    const struct hone_bucket *offers = &solver->of_policy[policy];
    solver->taken[solver->taken_count++] = policy;
    for (size_t i = 0; i < offers->count; i++)
        solver->unserved_count -= solver->servers[offer_in(solver, offers, i)->value]++ == 0;
    solver->steps += offers->count;
}

static void put_back_last(struct solver *solver)
{
    const struct hone_bucket *offers = &solver->of_policy[solver->taken[--solver->taken_count]];
    for (size_t i = 0; i < offers->count; i++)
        solver->unserved_count += --solver->servers[offer_in(solver, offers, i)->value] == 0;
}

static void keep_as_best(struct solver *solver)
{
    for (solver->best_count = 0; solver->best_count < solver->taken_count; solver->best_count++)
        solver->best[solver->best_count] = solver->taken[solver->best_count];
}

/* The unserved values that a policy would serve, less a fraction that grows with its losses there. */
static double worth_of(const struct solver *solver, size_t policy)
{
    const struct hone_bucket *offers = &solver->of_policy[policy];
    double count = 0, loss = 0;
    for (size_t i = 0; i < offers->count; i++)
        if (!solver->servers[offer_in(solver, offers, i)->value]) {
            count++;
            loss += fmax(offer_in(solver, offers, i)->loss, 0);
        }
    return count - 0.5 + 0.5 / (1 + loss);
}

/* A worth only falls, so a policy whose last one cannot beat the best so far is passed over. */
static void choose_greedily(struct solver *solver, struct hone_arena *arena)
{
    size_t policy_count = solver->cover->policies.count;
    double *worths = hone_arena_alloc(arena, policy_count, sizeof *worths);
    for (size_t p = 0; p < policy_count; p++)
        worths[p] = worth_of(solver, p);
    while (solver->unserved_count) {
        size_t best = 0;
        for (size_t p = 0; p < policy_count; p++) {
            if (p == 0 || worths[p] > worths[best])
                worths[p] = worth_of(solver, p);
            best = worths[p] > worths[best] ? p : best;
        }
        take(solver, best);
    }
    keep_as_best(solver);
    while (solver->taken_count)
        put_back_last(solver);
}

static const struct hone_bucket *hardest_unserved(struct solver *solver)
{
    const struct hone_bucket *hardest = NULL;
    for (uint32_t v = 0; v < solver->cover->value_count; v++)
        if (!solver->servers[v] && solver->of_value[v].count &&
            (!hardest || solver->of_value[v].count < hardest->count))
            hardest = &solver->of_value[v];
    solver->steps += solver->cover->value_count;
    return hardest;
}

static void branch(struct solver *solver)
{
    size_t least_more = solver->unserved_count ? 1 + (solver->unserved_count - 1) / solver->widest : 0;
    if (solver->taken_count + least_more >= solver->best_count || solver->steps > MOST_STEPS)
        return;
    const struct hone_bucket *offers = hardest_unserved(solver);
    if (!offers)
        keep_as_best(solver);
    for (size_t i = 0; offers && i < offers->count; i++) {
        take(solver, offer_in(solver, offers, i)->policy);
        branch(solver);
        put_back_last(solver);
    }
}

/* Returns how many policies are used, as a greedy choice may have one that later ones beat everywhere. */
static size_t assign(const struct solver *solver, size_t *chosen, struct hone_arena *arena)
{
    const struct hone_cover *cover = solver->cover;
    for (uint32_t v = 0; v < cover->value_count; v++)
        chosen[v] = HONE_ABSENT;
    for (size_t b = 0; b < solver->best_count; b++) {
        const struct hone_bucket *offers = &solver->of_policy[solver->best[b]];
        for (size_t i = 0; i < offers->count; i++) {
            const struct hone_cover_offer *offer = offer_in(solver, offers, i);
            if (chosen[offer->value] == HONE_ABSENT || offer->loss < cover->offers[chosen[offer->value]].loss)
                chosen[offer->value] = offers->items[i];
        }
    }
    bool *is_used = hone_arena_alloc(arena, cover->policies.count, sizeof *is_used);
    size_t count = 0;
    for (uint32_t v = 0; v < cover->value_count; v++)
        if (chosen[v] != HONE_ABSENT && !is_used[cover->offers[chosen[v]].policy]) {
            is_used[cover->offers[chosen[v]].policy] = true;
            count++;
        }
    return count;
}

size_t hone_cover_solve(struct hone_cover *cover)
{
    struct hone_arena arena = {0};
    struct solver solver = begin_solver(cover, &arena);
    choose_greedily(&solver, &arena);
    branch(&solver);
    cover->chosen = hone_resize(cover->chosen, cover->value_count, sizeof *cover->chosen);
    size_t count = assign(&solver, cover->chosen, &arena);
    hone_arena_clear(&arena);
    return count;
}

const hone_choice *hone_cover_policy(const struct hone_cover *cover, uint32_t value)
{
    size_t offer = cover->chosen[value];
    return offer == HONE_ABSENT ? NULL : hone_keyset_key(&cover->policies, cover->offers[offer].policy);
}
