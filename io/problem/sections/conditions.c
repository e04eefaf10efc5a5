/* Conditions, and the Baseline that has to agree with them. */
#include "core/base/spelling.h"
#include "core/problem/condition_sorting.h"
#include "io/problem/reader.h"

enum {
    MOST_CONDITIONS = 100000,
};

bool hone_t1_read_conditions(struct hone_t1 *reader)
{
    struct hone_node list =
        hone_t1_member(reader, hone_t1_member(reader, reader->root, "ConfigurationSpace"), "Conditions");
    uint32_t count;
    if (!hone_t1_list(reader, list, MOST_CONDITIONS, &count))
        return false;
    struct hone_condition *conditions = hone_arena_alloc(reader->arena, count, sizeof *conditions);
    for (uint32_t c = 0; c < count; c++) {
        struct hone_node node = hone_t1_item(reader, list, c);
        struct hone_condition condition = {.place = hone_t1_place(reader, node)};
        if (json_is_object(node.json)) {
            if (!hone_t1_object(reader, node, hone_keys_condition) ||
                !hone_t1_need(reader, node, "Expression", "\"A * B <= 1024\""))
                return false;
            node = hone_t1_member(reader, node, "Expression");
        }
        if (!hone_t1_expr(reader, node, &reader->scope, &condition.expr))
            return false;
        if (hone_expr_is_sequence(condition.expr))
            return hone_t1_fail(reader, node,
                                "\"%.200s\" is a list or a string, and so tests nothing; join tests with 'and', or "
                                "put all() around them",
                                hone_expr_text(condition.expr));
        conditions[c] = condition;
    }
    hone_problem_sort_conditions(reader->problem, conditions, count, reader->arena);
    return true;
}

static bool read_setting(struct hone_t1 *reader, struct hone_node map, const char *name, hone_choice *baseline)
{
    struct hone_node node = hone_t1_member(reader, map, name);
    struct hone_value value = {0};
    uint32_t d;
    if (!hone_layout_find(&reader->problem->layout, name, &d)) {
        struct hone_spelling spelling = {.typed = name};
        for (d = 0; d < reader->problem->layout.count; d++)
            hone_spelling_offer(&spelling, reader->dimensions[d].name);
        return hone_t1_fail(reader, map, "there is no parameter %.200s; the nearest is %s", name, spelling.nearest);
    }
    if (!hone_t1_value(reader, node, &value))
        return false;
    if (d >= reader->problem->layout.parameter_count)
        return hone_t1_fail(reader, node, "%s is a workload axis, and one Baseline serves all; remove it", name);
    return !node.json || hone_dimension_find(&reader->dimensions[d], value, &baseline[d]) ||
           hone_t1_fail(reader, node, "this is not among the values of %s; choose one of them, or add it there", name);
}

bool hone_t1_read_baseline(struct hone_t1 *reader)
{
    struct hone_node map = hone_t1_member(reader, reader->specification, "Baseline");
    if (!map.json || !hone_t1_object(reader, map, NULL))
        return !map.json;
    const struct hone_layout *layout = &reader->problem->layout;
    hone_choice *baseline = hone_arena_alloc(reader->arena, layout->count, sizeof *baseline);
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        baseline[d] = layout->dimensions[d].preferred;
    for (void *at = json_object_iter(map.json); at; at = json_object_iter_next(map.json, at))
        if (!read_setting(reader, map, json_object_iter_key(at), baseline))
            return false;
    reader->problem->baseline = baseline;
    return hone_t1_widen_baseline(reader, map, baseline);
}
