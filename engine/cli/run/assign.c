#include "engine/cli/run/parts.h"

#include <stdlib.h>

#include "io/assignments.h"

/* Names the first condition that the point breaks. */
static bool refuse_point(const struct hone_problem *problem, const hone_choice *point, struct hone_error *error)
{
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, point, NULL, slots);
    const struct hone_condition *broken = problem->conditions;
    for (bool holds = true; broken < problem->conditions + problem->condition_count - 1; broken++)
        if (!hone_expr_truth(broken->expr, slots, &holds, error) || !holds)
            break;
    struct hone_bytes values = {0};
    hone_layout_format(&problem->layout, point, 0, problem->layout.count, &values);
    hone_fail(error, HONE_FAULT_INPUT, "%s: `%s` is false for %s%s; --set values that meet it", broken->place,
              hone_expr_text(broken->expr), hone_bytes_text(&values),
              broken->is_false_on_fault && hone_layout_case_count(&problem->layout) > 1
                  ? ", or at another Runtime value"
                  : "");
    hone_bytes_free(&values);
    free(slots);
    return false;
}

struct hone_space *hone_assign_point(const struct hone_problem *problem, const char *const *words, size_t count,
                                     hone_choice *point, struct hone_error *error)
{
    const struct hone_layout *layout = &problem->layout;
    bool given[HONE_MAX_DIMENSIONS] = {0};
    if (!hone_assign_values(layout, problem->path, words, count, point, given, error))
        return NULL;
    uint32_t variant = hone_layout_variant(layout, point);
    struct hone_space *space = hone_problem_space(problem, variant, (struct hone_shard){0}, error);
    if (!space)
        return NULL;
    hone_choice defaults[HONE_MAX_DIMENSIONS];
    hone_problem_defaults(problem, space, variant, defaults);
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        point[d] = given[d] ? point[d] : defaults[d];
    if (hone_space_contains(space, point))
        return space;
    refuse_point(problem, point, error);
    hone_space_destroy(space);
    return NULL;
}
