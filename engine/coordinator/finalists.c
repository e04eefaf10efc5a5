/* Who plays in the playoff of a search. */
#include <stdlib.h>
#include <string.h>

#include "engine/coordinator/standings.h"

enum {
    MOST_LEADERS = 8,
    MOST_SEATED = HONE_MOST_FINALISTS - HONE_MOST_SEATS,
};

struct seating {
    const struct hone_standings *standings;
    size_t *trials;
    size_t count, limit;
};

static void offer_unless_repeated(const struct hone_standings *standings, struct hone_leaders *leaders, size_t trial)
{
    struct hone_costs costs = hone_standings_costs(standings, trial);
    for (struct hone_scored *leader = leaders->best; leader < leaders->best + leaders->count; leader++) {
        if (!hone_standings_are_interchangeable(standings, trial, leader->item))
            continue;
        /* The base is preferred, so that no winner is said to beat its own code. */
        int order = hone_costs_compare(&costs, &leader->costs);
        if (order > 0 || (order == 0 && trial != standings->base))
            return;
        memmove(leader, leader + 1, (size_t)(leaders->best + --leaders->count - leader) * sizeof *leader);
        break;
    }
    hone_leaders_offer_scored(leaders, (struct hone_scored){trial, costs});
}

static bool has_seat(const struct seating *seating, size_t trial)
{
    for (size_t i = 0; i < seating->count; i++)
        if (seating->trials[i] == trial ||
            (trial != seating->standings->base &&
             hone_standings_are_interchangeable(seating->standings, trial, seating->trials[i])))
            return true;
    return false;
}

static void seat(struct seating *seating, size_t trial)
{
    if (seating->count < seating->limit && !has_seat(seating, trial))
        seating->trials[seating->count++] = trial;
}

/* The best by each objective, then the middle, the quarters and so on. So however few play, they span the front. */
static void seat_front(struct seating *seating, const struct hone_scored *front, size_t count)
{
    for (uint32_t o = 0; count && o < seating->standings->sweep->objectives.count; o++) {
        const struct hone_scored *best = front;
        for (const struct hone_scored *member = front; member < front + count; member++)
            best = member->costs.of[o] < best->costs.of[o] ? member : best;
        seat(seating, best->item);
    }
    for (size_t parts = 2; parts < 2 * count && seating->count < seating->limit; parts *= 2)
        for (size_t part = 1; part < parts; part += 2)
            seat(seating, front[part * count / parts].item);
}

/* Every complete trial, and before them the base, so that it stands for its equals. The caller frees them. */
static struct hone_scored *score_all(const struct hone_standings *standings, size_t *count)
{
    struct hone_scored *points = hone_alloc(standings->configurations.count + 1, sizeof *points);
    if (standings->base != HONE_ABSENT)
        points[(*count)++] = (struct hone_scored){standings->base, hone_standings_costs(standings, standings->base)};
    for (size_t trial = 0; trial < standings->configurations.count; trial++)
        if (hone_standings_is_complete(standings, trial))
            points[(*count)++] = (struct hone_scored){trial, hone_standings_costs(standings, trial)};
    return points;
}

size_t hone_standings_finalists(struct hone_standings *standings, size_t finalists[HONE_MOST_FINALISTS])
{
    struct hone_scored best[MOST_LEADERS];
    struct hone_leaders leaders = {best, 0, MOST_LEADERS};
    hone_standings_choose_base(standings, false);
    for (size_t trial = 0; trial < standings->configurations.count; trial++)
        if (hone_standings_is_complete(standings, trial))
            offer_unless_repeated(standings, &leaders, trial);

    uint32_t objective_count = standings->sweep->objectives.count;
    size_t count = 0;
    struct hone_scored *points = objective_count > 1 ? score_all(standings, &count) : NULL;
    size_t front_count = hone_pareto_front(points, &count, objective_count), rest = count - front_count;
    struct seating seating = {standings, finalists, .limit = MOST_SEATED - MOST_LEADERS};
    if (leaders.count)
        seat(&seating, best[0].item);
    if (points)
        seat_front(&seating, points, front_count);
    seating.limit = MOST_SEATED - 1;
    for (size_t i = 1; i < leaders.count; i++)
        seat(&seating, best[i].item);
    /* A member may owe its place to a lucky time. */
    if (points && rest)
        seat_front(&seating, points + front_count, hone_pareto_front(points + front_count, &rest, objective_count));
    seating.limit = MOST_SEATED;
    if (standings->base != HONE_ABSENT)
        seat(&seating, standings->base);
    free(points);
    return seating.count;
}
