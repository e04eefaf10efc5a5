#include "engine/cli/run/reference.h"

#include <string.h>

enum {
    MOST_CANDIDATES = 32,
};

/* Gives `point` the values of `configuration`, apart from the parameters that change the output. */
static void move_keeping_output(const struct hone_layout *layout, const hone_choice *configuration, hone_choice *point)
{
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        if (!layout->dimensions[d].changes_output)
            point[d] = configuration[d];
}

/* Moves `point` to the winner. */
static bool hold_vote(const struct hone_device_evaluator_setup *setup, const struct hone_space *space, bool is_defaults,
                      hone_choice *point, struct hone_error *error)
{
    const struct hone_layout *layout = &setup->problem->layout;
    struct hone_arena arena = {0};
    hone_choice *spread = hone_arena_alloc(&arena, MOST_CANDIDATES, layout->parameter_count * sizeof *spread);
    bool is_named = setup->problem->reference_kind == HONE_REFERENCE_BASELINE;
    const hone_choice *configurations = is_named ? setup->problem->baseline : spread;
    struct hone_task tasks[MOST_CANDIDATES];
    struct hone_tasks candidates = {tasks,
                                    is_named ? 1 : (uint32_t)hone_space_spread(space, point, MOST_CANDIDATES, spread),
                                    is_defaults && !is_named};
    for (size_t c = 0; c < candidates.count; c++) {
        hone_choice *voter = hone_arena_duplicate(&arena, point, layout->count, sizeof *point);
        move_keeping_output(layout, configurations + c * layout->parameter_count, voter);
        tasks[c] = (struct hone_task){.id = c + 1, .point = voter};
    }
    uint64_t winner;
    bool done = hone_hold_vote(*setup, &candidates, &winner, error);
    if (done)
        move_keeping_output(layout, configurations + (winner - 1) * layout->parameter_count, point);
    hone_arena_clear(&arena);
    return done;
}

bool hone_choose_reference(const struct hone_device_evaluator_setup *setup, const struct hone_space *space,
                           const hone_choice *point, hone_choice *reference, struct hone_error *error)
{
    const struct hone_problem *problem = setup->problem;
    const struct hone_layout *layout = &problem->layout;
    hone_choice defaults[HONE_MAX_DIMENSIONS];
    hone_problem_defaults(problem, space, hone_layout_variant(layout, point), defaults);
    memcpy(reference, point, layout->count * sizeof *point);
    move_keeping_output(layout, defaults, reference);
    bool is_defaults = hone_space_contains(space, reference);
    if (!is_defaults)
        memcpy(reference, point, layout->count * sizeof *point);
    return problem->reference_kind == HONE_REFERENCE_KERNEL || hold_vote(setup, space, is_defaults, reference, error);
}
