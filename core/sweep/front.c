#include "core/sweep/front.h"

#include <math.h>
#include <stdlib.h>

struct member {
    const struct hone_front_entrant *entrant;
    struct hone_costs at_best; /* its costs, had noise been on its side */
    bool must_stay, has_left;
};

static struct hone_costs at_best(const struct hone_objectives *objectives, const struct hone_front_entrant *entrant)
{
    struct hone_costs costs = entrant->played.costs;
    for (uint32_t o = 0; o < objectives->count; o++)
        costs.of[o] -= objectives->items[o].is_timed ? entrant->noise * fabs(costs.of[o]) : 0;
    return costs;
}

/* The caller frees them. */
static struct member *find_members(const struct hone_objectives *objectives, const struct hone_front_entrant *entrants,
                                   size_t *count)
{
    struct hone_scored *points = hone_alloc(*count, sizeof *points);
    struct member *members = hone_alloc(*count, sizeof *members);
    for (size_t i = 0; i < *count; i++)
        points[i] = (struct hone_scored){i, entrants[i].played.costs};
    size_t known = *count;
    *count = hone_pareto_front(points, &known, objectives->count);
    for (size_t i = 0; i < *count; i++) {
        const struct hone_front_entrant *entrant = &entrants[points[i].item];
        members[i] = (struct member){entrant, at_best(objectives, entrant), .must_stay = i == 0};
    }
    free(points);
    return members;
}

/* One that stays already, or else the last: that is the furthest, and so stands in for most. NULL if there is none. */
static struct member *find_stand_in(struct member *members, size_t count, const struct member *member)
{
    struct member *found = NULL;
    for (struct member *other = members; other < members + count && !(found && found->must_stay); other++)
        if (other != member && !other->has_left && hone_costs_cover(&other->at_best, &member->entrant->played.costs))
            found = other;
    return found;
}

/* A stand-in must stay, or a dense front would give way step by step to its far end. */
static void thin_out(struct member *members, size_t count)
{
    for (struct member *member = members; member < members + count; member++) {
        struct member *stand_in = member->must_stay ? NULL : find_stand_in(members, count, member);
        member->has_left = stand_in != NULL;
        if (stand_in)
            stand_in->must_stay = true;
    }
}

/* An entrant has played for all with the same rows, as those have its code. */
static bool has_played(const struct hone_front_entrant *entrants, size_t count, const struct hone_costs *stored)
{
    for (size_t i = 0; i < count; i++)
        if (hone_costs_compare(&entrants[i].stored, stored) == 0)
            return true;
    return false;
}

static bool fits_between(const struct member *members, size_t count, const struct hone_costs *costs)
{
    for (const struct member *member = members; member < members + count; member++)
        if (!member->has_left &&
            (hone_costs_cover(&member->at_best, costs) || hone_costs_cover(costs, &member->entrant->played.costs)))
            return false;
    return !count || hone_costs_compare(&members->entrant->played.costs, costs) < 0;
}

size_t hone_front_choose(const struct hone_objectives *objectives, const struct hone_front_entrant *entrants,
                         size_t entrant_count, struct hone_scored *points, size_t count)
{
    size_t member_count = entrant_count, stored_count = hone_pareto_front(points, &count, objectives->count), kept = 0;
    struct member *members = find_members(objectives, entrants, &member_count);
    thin_out(members, member_count);
    for (size_t i = 0; i < stored_count; i++)
        if (!has_played(entrants, entrant_count, &points[i].costs) &&
            fits_between(members, member_count, &points[i].costs))
            points[kept++] = points[i];
    for (size_t i = 0; i < member_count; i++)
        if (!members[i].has_left)
            points[kept++] = members[i].entrant->played;
    free(members);
    return hone_pareto_front(points, &kept, objectives->count);
}
