/* Groups that take too long to list. */
#include <math.h>
#include <stdlib.h>

#include "core/space/group.h"

enum {
    POPULATION = 16384,
    MOST_TRIES_PER_STAGE = 2000000,
    FEWEST_HITS = 4,          /* in the tries of each stage, for an estimate that is worth giving */
    RAREST_REJECTION = 10000, /* rejection sampling is used if at least one row in this many is valid */
    MOVES_PER_PARAMETER = 64,
    MOVES_PER_SWAP = 16, /* these two are for a walk among rare rows */
    MOVES_PER_UNIFORM_MOVE = 4,
};

static void choose_at_random(struct hone_cursor *cursor, uint32_t parameter, struct hone_random *random)
{
    hone_cursor_set(cursor, parameter, (hone_choice)hone_random_below(random, cursor->dimensions[parameter].count));
}

/* Extends random rows of `from` by one parameter, and keeps in `to` those that pass. Returns the share that do. */
static double extend(const struct hone_group *group, const struct hone_rules *rules, uint32_t place,
                     const hone_choice *from, hone_choice *to, uint32_t *count, struct hone_cursor *cursor,
                     struct hone_random *random)
{
    uint32_t most_kept = POPULATION / rules->haste, most_tries = MOST_TRIES_PER_STAGE / rules->haste;
    uint32_t kept = 0, tries = 0;
    for (; kept < most_kept && tries < most_tries && !hone_rules_must_stop_at(rules, tries); tries++) {
        hone_cursor_load(cursor, group, from + hone_random_below(random, *count) * group->depth, place);
        choose_at_random(cursor, group->parameters[place], random);
        if (hone_group_test(group, place + 1, place + 1, cursor) != HONE_TRUTH_FALSE)
            hone_cursor_save(cursor, group, to + (size_t)kept++ * group->depth, place + 1);
    }
    *count = kept;
    return (double)kept / tries;
}

/* Sequential Monte Carlo: a population of partial rows grows by a parameter at a time, so the size is a product of
 * moderate shares, however rare valid rows are. */
double hone_group_estimate(struct hone_group *group, const struct hone_rules *rules)
{
    struct hone_random random = {0};
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, rules);
    hone_choice *rows = hone_alloc((size_t)POPULATION * group->depth, sizeof *rows);
    uint32_t count = 1;
    double valid = 1, values = 0;
    for (uint32_t place = 0; place < group->depth && count; place++) {
        hone_choice *longer = hone_alloc((size_t)POPULATION * group->depth, sizeof *longer);
        valid *= cursor.dimensions[group->parameters[place]].count;
        values += valid;
        valid *= extend(group, rules, place, rows, longer, &count, &cursor, &random);
        group->is_lower_bound |= count < FEWEST_HITS;
        free(rows);
        rows = longer;
    }
    for (uint32_t s = 0; s < count; s++) {
        hone_cursor_load(&cursor, group, rows + (size_t)s * group->depth, group->depth);
        hone_group_add_seed(group, &cursor);
    }
    free(rows);
    if (!group->is_lower_bound)
        group->valid = HONE_MAX(group->valid, valid);
    return values;
}

static bool try_random_row(const struct hone_group *group, struct hone_random *random, struct hone_cursor *cursor)
{
    for (uint32_t place = 0; place < group->depth; place++) {
        choose_at_random(cursor, group->parameters[place], random);
        if (hone_group_test(group, place + 1, place + 1, cursor) != HONE_TRUTH_TRUE)
            return false;
    }
    return true;
}

/* Each doubling of a choice's distance from one end is as likely as any other. The few tile sizes that meet a condition
 * are mostly small, and so near an end of their lists. */
static void choose_near_end(struct hone_cursor *cursor, uint32_t parameter, bool last_end, struct hone_random *random)
{
    uint32_t count = cursor->dimensions[parameter].count;
    hone_choice distance = (hone_choice)pow(count + 1, hone_random_unit(random)) - 1;
    distance = HONE_MIN(distance, count - 1);
    hone_cursor_set(cursor, parameter, last_end ? count - 1 - distance : distance);
}

/* Where valid rows are too rare to estimate, uniform moves almost never reach one. So two parameters swap their
 * choices, or take new ones near the end that the second is closer to. */
static void move_among_rare_rows(struct hone_cursor *cursor, uint32_t a, uint32_t b, struct hone_random *random)
{
    hone_choice old_a = cursor->choices[a], old_b = cursor->choices[b];
    uint32_t a_count = cursor->dimensions[a].count, b_count = cursor->dimensions[b].count;
    if (a != b && old_b < a_count && old_a < b_count && hone_random_below(random, MOVES_PER_SWAP) == 0) {
        hone_cursor_set(cursor, a, old_b);
        hone_cursor_set(cursor, b, old_a);
    } else {
        choose_near_end(cursor, a, old_b > b_count / 2, random);
        choose_near_end(cursor, b, old_b > b_count / 2, random);
    }
}

/* A Metropolis walk from a seed. Unless rows are rare its moves are symmetric, so it tends to be uniform. */
static void metropolis_walk(const struct hone_group *group, struct hone_random *random, struct hone_cursor *cursor)
{
    hone_cursor_load(cursor, group, hone_keyset_key(&group->seeds, hone_random_below(random, group->seeds.count)),
                     group->depth);
    for (uint32_t move = 0; move < MOVES_PER_PARAMETER * group->depth; move++) {
        uint32_t first = (uint32_t)hone_random_below(random, group->depth);
        uint32_t second = move % 2 ? (uint32_t)hone_random_below(random, group->depth) : first;
        uint32_t a = group->parameters[first], b = group->parameters[second];
        hone_choice old_a = cursor->choices[a], old_b = cursor->choices[b];
        if (group->is_lower_bound && hone_random_below(random, MOVES_PER_UNIFORM_MOVE) > 0) {
            move_among_rare_rows(cursor, a, b, random);
        } else {
            choose_at_random(cursor, a, random);
            choose_at_random(cursor, b, random);
        }
        if (hone_group_test(group, HONE_MIN(first, second) + 1, group->depth, cursor) != HONE_TRUTH_TRUE) {
            hone_cursor_set(cursor, a, old_a);
            hone_cursor_set(cursor, b, old_b);
        }
    }
}

static bool try_row_near_end(const struct hone_group *group, bool last_end, struct hone_random *random,
                             struct hone_cursor *cursor)
{
    for (uint32_t place = 0; place < group->depth; place++)
        choose_near_end(cursor, group->parameters[place], last_end, random);
    return hone_group_test(group, 1, group->depth, cursor) != HONE_TRUTH_FALSE;
}

void hone_group_explore(struct hone_group *group, const struct hone_rules *rules)
{
    struct hone_random random = {0};
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, rules);
    uint32_t most_tries = MOST_TRIES_PER_STAGE / rules->haste, most_walks = POPULATION / rules->haste;
    for (uint32_t tries = 0; tries < most_tries && !hone_rules_must_stop_at(rules, tries); tries++)
        if (try_row_near_end(group, tries % 2, &random, &cursor) && group->seeds.count < POPULATION)
            hone_group_add_seed(group, &cursor);
    for (uint32_t walks = 0; walks < most_walks && group->seeds.count && !hone_rules_must_stop(rules); walks++) {
        metropolis_walk(group, &random, &cursor);
        hone_group_add_seed(group, &cursor);
    }
    group->valid = HONE_MAX(group->valid, (double)group->seeds.count);
}

void hone_group_sample(const struct hone_group *group, struct hone_random *random, struct hone_cursor *cursor)
{
    if (group->levels) {
        hone_group_at(group, (uint32_t)hone_random_below(random, (uint64_t)group->valid), cursor->choices);
        return;
    }
    if (group->valid * RAREST_REJECTION >= group->cartesian)
        for (uint32_t tries = 0; tries < 30 * RAREST_REJECTION; tries++)
            if (try_random_row(group, random, cursor))
                return;
    metropolis_walk(group, random, cursor);
}
