#include <string.h>

#include "core/base/clock.h"
#include "core/space/group.h"

static struct hone_rule make_rule(const struct hone_expr *expr, uint32_t condition, const struct hone_space_spec *spec,
                                  struct hone_arena *arena)
{
    const struct hone_layout *layout = spec->layout;
    uint32_t parameters[HONE_MAX_DIMENSIONS], count = 0;
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (layout->dimensions[p].count > 1 && hone_expr_uses(expr, p, 1))
            parameters[count++] = p;
    return (struct hone_rule){expr, condition, hone_arena_duplicate(arena, parameters, count, sizeof count),
                              .parameter_count = count,
                              .is_false_on_fault = spec->conditions[condition].is_false_on_fault};
}

void hone_rules_init(struct hone_rules *rules, const struct hone_space_spec *spec, struct hone_arena *arena)
{
    const struct hone_layout *layout = spec->layout;
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    hone_layout_set_workload(layout, spec->variant * hone_layout_case_count(layout), point);
    *rules = (struct hone_rules){
        .layout = layout, .haste = 1, .deadline_s = spec->deadline_s, .is_interrupted = spec->is_interrupted};
    for (uint32_t d = 0; d < layout->count; d++)
        rules->slots[d] = layout->dimensions[d].values[point[d]];

    uint32_t total = 0, count;
    for (uint32_t c = 0; c < spec->condition_count; c++) {
        hone_expr_split(spec->conditions[c].expr, arena, &count);
        total += count;
    }
    rules->rules = hone_arena_alloc(arena, total, sizeof *rules->rules);
    for (uint32_t c = 0; c < spec->condition_count; c++) {
        const struct hone_expr **parts = hone_expr_split(spec->conditions[c].expr, arena, &count);
        for (uint32_t i = 0; i < count; i++)
            rules->rules[rules->count++] = make_rule(parts[i], c, spec, arena);
    }
    hone_rules_find_bounds(rules);
}

bool hone_rules_must_stop(const struct hone_rules *rules)
{
    return (rules->deadline_s > 0 && hone_now_s() >= rules->deadline_s) ||
           (rules->is_interrupted && rules->is_interrupted(NULL));
}

void hone_cursor_init(struct hone_cursor *cursor, const struct hone_rules *rules)
{
    cursor->dimensions = rules->layout->dimensions;
    memset(cursor->choices, 0, rules->layout->count * sizeof *cursor->choices);
    memcpy(cursor->slots, rules->slots, rules->layout->count * sizeof *cursor->slots);
}

void hone_cursor_load(struct hone_cursor *cursor, const struct hone_group *group, const hone_choice *row,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        hone_cursor_set(cursor, group->parameters[i], row[i]);
}

void hone_cursor_save(const struct hone_cursor *cursor, const struct hone_group *group, hone_choice *row,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        row[i] = cursor->choices[group->parameters[i]];
}

enum hone_truth hone_rule_judge_fault(const struct hone_rule *rule, const struct hone_cursor *cursor)
{
    static const struct hone_value_bounds *const none_open[HONE_MAX_DIMENSIONS];
    bool is_false = rule->is_false_on_fault || hone_expr_is_always_false(rule->expr, cursor->slots, none_open);
    return is_false ? HONE_TRUTH_FALSE : HONE_TRUTH_FAULT;
}

enum hone_truth hone_group_test(const struct hone_group *group, uint32_t first, uint32_t last,
                                const struct hone_cursor *cursor)
{
    enum hone_truth verdict = HONE_TRUTH_TRUE;
    for (uint32_t r = group->stage_starts[first]; r < group->stage_starts[last + 1]; r++) {
        enum hone_truth its = hone_rule_test(group->rules[r], cursor);
        if (its == HONE_TRUTH_FALSE)
            return its;
        verdict = HONE_MAX(verdict, its);
    }
    return verdict;
}

static void note_fault(struct hone_group *group, const struct hone_cursor *cursor)
{
    for (uint32_t r = 0; !group->faulty && r < group->stage_starts[group->depth + 1]; r++) {
        if (hone_rule_test(group->rules[r], cursor) == HONE_TRUTH_FAULT) {
            group->faulty = group->rules[r];
            hone_cursor_save(cursor, group, group->faulty_row, group->depth);
        }
    }
}

void hone_group_add_seed(struct hone_group *group, const struct hone_cursor *cursor)
{
    hone_choice row[HONE_MAX_DIMENSIONS];
    hone_cursor_save(cursor, group, row, group->depth);
    hone_keyset_add(&group->seeds, row, NULL);
    note_fault(group, cursor);
}
