#include "engine/cli/run/reference.h"

#include <stdlib.h>
#include <string.h>

#include "core/space/voters.h"
#include "engine/worker/hold_vote.h"

bool hone_choose_reference(const struct hone_device_evaluator_setup *setup, const struct hone_space *space,
                           const hone_choice *point, hone_choice *reference, struct hone_error *error)
{
    const struct hone_problem *problem = setup->problem;
    size_t point_bytes = problem->layout.count * sizeof *point;
    hone_choice defaults[HONE_MAX_DIMENSIONS];
    hone_problem_defaults(problem, space, hone_layout_variant(&problem->layout, point), defaults);
    if (problem->reference_kind == HONE_REFERENCE_KERNEL) {
        hone_move_to_defaults(space, defaults, memcpy(reference, point, point_bytes));
        /* This only finds the experiments that are fatal to it. Any other failure comes again, where a debugger sees
         * it. */
        hone_hold_vote(*setup, &(struct hone_tasks){&(struct hone_task){.id = 1, .point = reference}, 1, false},
                       &(uint64_t){0}, error);
        return true;
    }
    hone_choice *points = hone_alloc(HONE_MOST_CANDIDATES, point_bytes);
    struct hone_task tasks[HONE_MOST_CANDIDATES];
    struct hone_tasks candidates = {.items = tasks};
    candidates.count =
        hone_nominate_voters(space, defaults, problem->baseline, point, points, &candidates.defaults_first);
    for (size_t c = 0; c < candidates.count; c++)
        tasks[c] = (struct hone_task){.id = c + 1, .point = points + c * problem->layout.count};
    uint64_t winner;
    bool done = hone_hold_vote(*setup, &candidates, &winner, error);
    if (done)
        memcpy(reference, tasks[winner - 1].point, point_bytes);
    free(points);
    return done;
}
