/* The nearest valid configuration. Distances add up over groups, so each group finds its own part. */
#include <string.h>

#include "core/space/group.h"

enum {
    UNLISTED_STEPS = 1000000, /* then the search settles for the nearest found so far */
};

/* The nearest candidate so far, in some of the parameters. */
struct nearest {
    const uint32_t *parameters;
    uint32_t count;
    const hone_choice *wanted;
    hone_choice *best;
    uint32_t changes; /* UINT32_MAX until there is a candidate */
    uint64_t distance;
};

struct nearest_search {
    const struct hone_space *space;
    const struct hone_group *group;
    struct nearest *nearest;
    struct hone_cursor cursor;
    uint32_t most_changes;
    int64_t steps_left;
};

static uint32_t gap(hone_choice a, hone_choice b)
{
    return a > b ? a - b : b - a;
}

/* Of equally near candidates the one with the earlier values wins, so the answer does not depend on how it is found. */
static void offer(struct nearest *nearest, const hone_choice *candidate)
{
    uint32_t changes = 0, first_difference = UINT32_MAX;
    uint64_t distance = 0;
    for (uint32_t i = 0; i < nearest->count; i++) {
        uint32_t p = nearest->parameters[i];
        changes += candidate[p] != nearest->wanted[p];
        distance += gap(candidate[p], nearest->wanted[p]);
        if (candidate[p] != nearest->best[p])
            first_difference = HONE_MIN(first_difference, p);
    }
    bool is_earlier = first_difference != UINT32_MAX && candidate[first_difference] < nearest->best[first_difference];
    bool is_nearer = changes != nearest->changes     ? changes < nearest->changes
                     : distance != nearest->distance ? distance < nearest->distance
                                                     : is_earlier;
    if (!is_nearer)
        return;
    nearest->changes = changes;
    nearest->distance = distance;
    for (uint32_t i = 0; i < nearest->count; i++)
        nearest->best[nearest->parameters[i]] = candidate[nearest->parameters[i]];
}

static void visit(struct nearest_search *search, uint32_t stage, uint32_t changes, uint64_t distance)
{
    const struct hone_group *group = search->group;
    struct nearest *nearest = search->nearest;
    if (--search->steps_left < 0 || (nearest->changes <= search->most_changes && distance > nearest->distance) ||
        hone_group_test(group, stage, stage, &search->cursor) != HONE_TRUTH_TRUE)
        return;
    if (stage == group->depth) {
        if (group != &search->space->all || hone_space_in_shard(search->space, search->cursor.choices))
            offer(nearest, search->cursor.choices);
        return;
    }

    uint32_t p = group->parameters[stage], count = search->cursor.dimensions[p].count;
    hone_choice wanted = nearest->wanted[p];
    if (wanted < count) {
        hone_cursor_set(&search->cursor, p, wanted);
        visit(search, stage + 1, changes, distance);
    }
    for (hone_choice c = 0; c < count && changes < search->most_changes && search->steps_left > 0; c++) {
        if (c != wanted) {
            hone_cursor_set(&search->cursor, p, c);
            visit(search, stage + 1, changes + 1, distance + gap(c, wanted));
        }
    }
}

/* Backtracks with ever more changes allowed. False if the steps run out before the answer is certain. */
static bool search_group(const struct hone_space *space, const struct hone_group *group, struct nearest *nearest,
                         int64_t most_steps)
{
    struct nearest_search search = {.space = space, .group = group, .nearest = nearest, .steps_left = most_steps};
    hone_cursor_init(&search.cursor, &space->rules);
    for (; search.most_changes <= group->depth && search.steps_left > 0; search.most_changes++) {
        visit(&search, 0, 0, 0);
        if (nearest->changes <= search.most_changes)
            break;
    }
    return search.steps_left > 0;
}

/* Backtracks, but scans a listed group's rows instead once that is the cheaper way. */
static void find_in_group(const struct hone_space *space, const struct hone_group *group, struct nearest *nearest)
{
    if (search_group(space, group, nearest, group->levels ? (int64_t)group->valid : UNLISTED_STEPS))
        return;
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, &space->rules);
    for (uint32_t row = 0; row < (group->levels ? (size_t)group->valid : group->seeds.count); row++) {
        if (group->levels)
            hone_group_at(group, row, cursor.choices);
        else
            hone_cursor_load(&cursor, group, hone_keyset_key(&group->seeds, row), group->depth);
        offer(nearest, cursor.choices);
    }
}

/* For a shard or a recorded list, which cannot be searched group by group. */
static bool find_in_whole(const struct hone_space *space, struct nearest *nearest)
{
    int64_t most_steps = space->is_listed ? space->size.valid_count : UNLISTED_STEPS;
    if (!space->groups || !search_group(space, &space->all, nearest, most_steps)) {
        hone_choice candidate[HONE_MAX_DIMENSIONS] = {0};
        for (int64_t number = 0; space->is_listed && number < space->size.valid_count; number++) {
            hone_space_at(space, (uint64_t)number, candidate);
            offer(nearest, candidate);
        }
        if (!space->is_listed && hone_space_sample(space, &(struct hone_random){0}, candidate))
            offer(nearest, candidate);
    }
    return nearest->changes != UINT32_MAX;
}

bool hone_space_nearest(const struct hone_space *space, const hone_choice *wanted, hone_choice *configuration)
{
    uint32_t count = space->rules.layout->parameter_count, parameters[HONE_MAX_DIMENSIONS];
    hone_choice best[HONE_MAX_DIMENSIONS] = {0};
    if (hone_space_contains(space, wanted)) {
        memmove(configuration, wanted, count * sizeof *wanted);
        return true;
    }
    for (const struct hone_group *group = space->groups; group && group < space->groups + space->group_count; group++)
        find_in_group(space, group, &(struct nearest){group->parameters, group->depth, wanted, best, UINT32_MAX, 0});
    if (!space->groups || !hone_space_in_shard(space, best)) {
        for (uint32_t p = 0; p < count; p++)
            parameters[p] = p;
        if (!find_in_whole(space, &(struct nearest){parameters, count, wanted, best, UINT32_MAX, 0}))
            return false;
    }
    memcpy(configuration, best, count * sizeof *best);
    return true;
}
