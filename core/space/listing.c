/* Counts and lists a group by backtracking. A *step* tries one value of one parameter, or rules out a *block* of
 * consecutive values by their bounds. Rows are numbered in the order of their choices, whatever is pruned. */
#include <math.h>
#include <stdlib.h>

#include "core/space/group.h"

enum {
    QUICK_DIVISOR = 100, /* a count that needs more than this part of its steps is estimated first */
    LARGEST_MEMO = 1 << 22,
    SMALLEST_BLOCK = 16,
    STEPS_FOR_EACH_MISS = 512,
};

struct blocks {
    uint32_t size;
    struct hone_value_bounds *bounds; /* of each block */
    uint64_t hits, misses;            /* tests of bounds that have ruled a block out, and that have not */
};

struct walk {
    struct hone_group *group;
    const struct hone_rules *rules;
    struct hone_cursor cursor;
    const struct hone_value_bounds *open[HONE_MAX_DIMENSIONS]; /* of the parameters that are not yet chosen */
    struct blocks *blocks;                                     /* for each place */
    uint8_t **memos; /* for each rule NULL, or a verdict + 1 (0: untested) for each combination of its parameters */
    uint64_t rows, most_rows, steps, most_steps;
    uint64_t values; /* those tried, and those in blocks that were ruled out */
    bool cut_short;
    struct hone_arena arena;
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

static inline enum hone_truth recall(struct walk *walk, uint32_t r)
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

/* With blocks of the square root of its values, a parameter of which few values pass takes the fewest steps. */
static void make_blocks(struct walk *walk)
{
    const struct hone_group *group = walk->group;
    walk->blocks = hone_arena_alloc(&walk->arena, group->depth, sizeof *walk->blocks);
    for (uint32_t place = 0; place < group->depth; place++) {
        const struct hone_dimension *parameter = &walk->cursor.dimensions[group->parameters[place]];
        uint32_t size = HONE_MAX((uint32_t)sqrt(parameter->count), SMALLEST_BLOCK);
        struct hone_value_bounds *bounds = hone_arena_alloc(&walk->arena, parameter->count / size + 1, sizeof *bounds);
        for (hone_choice first = 0; first < parameter->count; first += size)
            bounds[first / size] =
                hone_bounds_of_values(parameter->values + first, HONE_MIN(size, parameter->count - first));
        walk->blocks[place] = (struct blocks){.size = size, .bounds = bounds};
    }
}

/* Where bounds seldom rule out a block they are seldom tested, so a dense group does not pay for it. */
static bool is_block_ruled_out(struct walk *walk, uint32_t place, hone_choice first)
{
    const struct hone_group *group = walk->group;
    struct blocks *blocks = &walk->blocks[place];
    if (blocks->misses > blocks->hits + walk->steps / STEPS_FOR_EACH_MISS)
        return false;
    bool is_out = false;
    walk->open[group->parameters[place]] = &blocks->bounds[first / blocks->size];
    for (uint32_t r = group->stage_starts[place + 1]; !is_out && r < group->stage_starts[place + 2]; r++)
        is_out = hone_expr_is_always_false(group->rules[r]->expr, walk->cursor.slots, walk->open);
    walk->open[group->parameters[place]] = NULL;
    ++*(is_out ? &blocks->hits : &blocks->misses);
    return is_out;
}

static void take_steps(struct walk *walk, uint32_t count)
{
    uint64_t looks = walk->steps / HONE_STEPS_BETWEEN_LOOKS;
    walk->steps += count;
    if (walk->steps / HONE_STEPS_BETWEEN_LOOKS > looks)
        walk->cut_short |=
            walk->steps > walk->most_steps || walk->rows >= walk->most_rows || hone_rules_must_stop(walk->rules);
}

static void try_parameter(struct walk *walk, uint32_t place, bool has_fault);

/* A fault is carried along, not reported: a later rule may rule the row out. */
static inline void visit(struct walk *walk, uint32_t stage, bool has_fault)
{
    struct hone_group *group = walk->group;
    for (uint32_t r = group->stage_starts[stage]; r < group->stage_starts[stage + 1]; r++) {
        enum hone_truth verdict = recall(walk, r);
        if (verdict == HONE_TRUTH_FALSE)
            return;
        has_fault |= verdict == HONE_TRUTH_FAULT;
    }
    if (stage < group->depth)
        try_parameter(walk, stage, has_fault);
    else if (walk->rows++ == 0 || (has_fault && !group->faulty))
        hone_group_add_seed(group, &walk->cursor);
}

static void try_parameter(struct walk *walk, uint32_t place, bool has_fault)
{
    struct hone_group *group = walk->group;
    uint32_t parameter = group->parameters[place], count = walk->cursor.dimensions[parameter].count;
    walk->open[parameter] = NULL;
    for (hone_choice first = 0, end; first < count && !walk->cut_short; first = end) {
        end = HONE_MIN(first + walk->blocks[place].size, count);
        bool is_out = first > 0 && is_block_ruled_out(walk, place, first);
        walk->values += end - first;
        take_steps(walk, is_out ? 1 : end - first);
        for (hone_choice choice = first; !is_out && choice < end; choice++) {
            uint64_t rows_before = walk->rows;
            hone_cursor_set(&walk->cursor, parameter, choice);
            visit(walk, place + 1, has_fault);
            if (walk->rows > rows_before && group->levels)
                add_link(group, place, choice);
        }
    }
    walk->open[parameter] = &walk->rules->bounds[parameter];
}

/* Returns the steps that it took for each value. */
static double walk_group(struct hone_group *group, const struct hone_rules *rules, uint64_t most_steps,
                         uint64_t most_rows, bool list)
{
    struct walk walk = {.group = group, .rules = rules, .most_steps = most_steps, .most_rows = most_rows};
    hone_cursor_init(&walk.cursor, rules);
    for (uint32_t place = 0; place < group->depth; place++)
        walk.open[group->parameters[place]] = &rules->bounds[group->parameters[place]];
    if (list)
        group->levels = hone_alloc(group->depth, sizeof *group->levels);
    make_memos(&walk);
    make_blocks(&walk);
    visit(&walk, 0, false);
    for (uint32_t r = 0; r < group->stage_starts[group->depth + 1]; r++)
        free(walk.memos[r]);
    free(walk.memos);
    hone_arena_clear(&walk.arena);

    group->is_lower_bound &= walk.cut_short;
    group->exact = !walk.cut_short;
    group->valid = group->exact ? (double)walk.rows : HONE_MAX(group->valid, (double)walk.rows);
    if (walk.cut_short)
        drop_levels(group);
    return (double)walk.steps / (double)HONE_MAX(walk.values, 1);
}

void hone_group_count(struct hone_group *group, const struct hone_rules *rules, uint64_t most_steps, bool list)
{
    double steps_per_value = walk_group(group, rules, most_steps / QUICK_DIVISOR, UINT64_MAX, list);
    if (group->exact)
        return;
    double steps = steps_per_value * hone_group_estimate(group, rules);
    if (list && group->faulty) /* the space will be refused */
        return;
    if (group->is_lower_bound)
        hone_group_explore(group, rules);
    /* Only a list does justice to rare rows, so they may use up the margin that is kept for a wrong estimate. */
    if (steps <= (group->is_lower_bound ? 2.0 : 1.0) * (double)most_steps)
        walk_group(group, rules, 2 * most_steps, UINT64_MAX, list && group->valid <= 2.0 * HONE_MAX_LISTED);
    else if (!group->seeds.count)
        walk_group(group, rules, 2 * most_steps, 1, list);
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
    hone_keyset_clear(&group->seeds);
}
