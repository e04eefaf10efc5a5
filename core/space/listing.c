/* Counts and lists a group by backtracking. A *step* tries one value of one parameter. */
#include <stdlib.h>

#include "core/space/group.h"

enum {
    QUICK_STEPS = 2000000, /* a count that needs more is estimated first, to see whether it can finish */
    LARGEST_MEMO = 1 << 22,
};

struct walk {
    struct hone_group *group;
    struct hone_cursor cursor;
    uint8_t **memos; /* for each rule NULL, or a verdict + 1 (0: untested) for each combination of its parameters */
    uint64_t rows, steps_left;
    bool cut_short;
};

static void drop_levels(struct hone_group *group)
{
    for (uint32_t i = 0; group->levels && i < group->depth; i++)
        free(group->levels[i].links);
    free(group->levels);
    group->levels = NULL;
}

/* A link is added after its children, so its parent will be the next link of the level above. */
static void add_link(struct hone_group *group, uint32_t place, hone_choice choice)
{
    struct hone_level *level = &group->levels[place];
    if (level->count == HONE_MAX_LISTED) {
        drop_levels(group);
        return;
    }
    if (level->count == level->capacity) {
        level->capacity = 2 * level->capacity + 16;
        level->links = hone_resize(level->links, level->capacity, sizeof *level->links);
    }
    level->links[level->count++] = (struct hone_link){place ? level[-1].count : 0, choice};
}

/* Caches verdicts: a rule that reads only some of the parameters chosen so far sees the same values many times. */
static void make_memos(struct walk *walk)
{
    const struct hone_group *group = walk->group;
    walk->memos = hone_alloc(group->stage_starts[group->depth + 1], sizeof *walk->memos);
    for (uint32_t stage = 0; stage <= group->depth; stage++) {
        for (uint32_t r = group->stage_starts[stage]; r < group->stage_starts[stage + 1]; r++) {
            const struct hone_rule *rule = group->rules[r];
            double combinations = 1;
            for (uint32_t i = 0; i < rule->parameter_count; i++)
                combinations *= walk->cursor.dimensions[rule->parameters[i]].count;
            if (rule->parameter_count < stage && combinations <= LARGEST_MEMO)
                walk->memos[r] = hone_alloc((size_t)combinations, 1);
        }
    }
}

static enum hone_truth recall(struct walk *walk, uint32_t r)
{
    const struct hone_rule *rule = walk->group->rules[r];
    const struct hone_cursor *cursor = &walk->cursor;
    if (!walk->memos[r])
        return hone_rule_test(rule, cursor);
    uint32_t index = 0;
    for (uint32_t i = 0; i < rule->parameter_count; i++)
        index = index * cursor->dimensions[rule->parameters[i]].count + cursor->choices[rule->parameters[i]];
    if (!walk->memos[r][index])
        walk->memos[r][index] = (uint8_t)(hone_rule_test(rule, cursor) + 1);
    return (enum hone_truth)(walk->memos[r][index] - 1);
}

/* Keeps the first valid row as a seed, in case hone_group_estimate finds none. */
static void keep_seed(struct hone_group *group, const struct hone_cursor *cursor)
{
    group->seeds = hone_alloc(group->depth, sizeof *group->seeds);
    group->seed_count = 1;
    hone_cursor_save(cursor, group, group->seeds, group->depth);
}

/* A fault is carried along, not reported: a later rule may rule the row out. */
static void visit(struct walk *walk, uint32_t stage, bool has_fault)
{
    struct hone_group *group = walk->group;
    for (uint32_t r = group->stage_starts[stage]; r < group->stage_starts[stage + 1]; r++) {
        enum hone_truth verdict = recall(walk, r);
        if (verdict == HONE_TRUTH_FALSE)
            return;
        has_fault |= verdict == HONE_TRUTH_FAULT;
    }
    if (stage == group->depth) {
        walk->rows++;
        if (!group->seed_count)
            keep_seed(group, &walk->cursor);
        if (has_fault)
            hone_group_note_fault(group, &walk->cursor);
        return;
    }

    uint32_t parameter = group->parameters[stage], count = walk->cursor.dimensions[parameter].count;
    walk->cut_short |= walk->steps_left < count;
    walk->steps_left -= HONE_MIN(walk->steps_left, count);
    for (hone_choice choice = 0; choice < count && !walk->cut_short; choice++) {
        uint64_t rows_before = walk->rows;
        hone_cursor_set(&walk->cursor, parameter, choice);
        visit(walk, stage + 1, has_fault);
        if (walk->rows > rows_before && group->levels)
            add_link(group, stage, choice);
    }
}

static bool walk_group(struct hone_group *group, const struct hone_rules *rules, uint64_t most_steps, bool list)
{
    struct walk walk = {.group = group, .steps_left = most_steps};
    hone_cursor_init(&walk.cursor, rules);
    if (list)
        group->levels = hone_alloc(group->depth, sizeof *group->levels);
    make_memos(&walk);
    visit(&walk, 0, false);
    for (uint32_t r = 0; r < group->stage_starts[group->depth + 1]; r++)
        free(walk.memos[r]);
    free(walk.memos);

    group->exact = !walk.cut_short;
    group->valid = group->exact ? (double)walk.rows : HONE_MAX(group->valid, (double)walk.rows);
    if (walk.cut_short)
        drop_levels(group);
    return group->exact;
}

void hone_group_count(struct hone_group *group, const struct hone_rules *rules, uint64_t most_steps, bool list)
{
    if (walk_group(group, rules, QUICK_STEPS, list))
        return;
    double steps = hone_group_estimate(group, rules);
    if (steps <= (double)most_steps)
        walk_group(group, rules, 2 * most_steps, list && group->valid <= 2.0 * HONE_MAX_LISTED);
}

void hone_group_at(const struct hone_group *group, uint32_t number, hone_choice *configuration)
{
    for (uint32_t place = group->depth; place-- > 0;) {
        struct hone_link link = group->levels[place].links[number];
        configuration[group->parameters[place]] = link.choice;
        number = link.parent;
    }
}

void hone_group_free(struct hone_group *group)
{
    drop_levels(group);
    free(group->seeds);
    group->seeds = NULL;
}
