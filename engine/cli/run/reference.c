#include "engine/cli/run/parts.h"

#include <stdlib.h>
#include <string.h>

#include "core/space/voters.h"
#include "engine/process/stopwatch.h"

struct election {
    bool is_over;
    uint64_t winner;
    char *rejection; /* why the first candidate was rejected */
    struct hone_error failure;
};

static void take_message(void *context, const struct hone_message *message)
{
    struct election *election = context;
    if (message->type == HONE_MESSAGE_RESULT && !election->rejection)
        election->rejection = hone_strdup(message->answer.result.message);
    if (message->type == HONE_MESSAGE_VOTE_RESULT) {
        election->winner = message->vote_result.winner;
        election->is_over = true;
    }
    if (message->type == HONE_MESSAGE_RETIRE || message->type == HONE_MESSAGE_FAULT) {
        hone_fail(&election->failure, message->failure.fault, "%s", message->failure.message);
        election->is_over = true;
    }
}

/* Holds a VOTE among at least one candidate, waits for it, and gives the id of the winner. */
static bool hold_vote(struct hone_device_evaluator_setup setup, const struct hone_tasks *candidates, uint64_t *winner,
                      struct hone_error *error)
{
    struct election election = {0};
    setup.outbox = (struct hone_outbox){take_message, &election};
    struct hone_evaluator *evaluator = hone_device_evaluator_create(&setup);
    evaluator->receive(evaluator, &(struct hone_message){.type = HONE_MESSAGE_VOTE, .tasks = *candidates});
    while (!election.is_over)
        evaluator->step(evaluator, HONE_TICK_S, -1);
    evaluator->destroy(evaluator);
    *winner = election.winner;
    if (election.failure.fault != HONE_FAULT_NONE)
        hone_fail(error, election.failure.fault, "%s", election.failure.message);
    else if (!election.winner)
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: no configuration that was tried gives an output to trust: %s; correct that, or add --no-verify",
                  setup.problem->path, election.rejection);
    free(election.rejection);
    return election.winner != 0;
}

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
        hold_vote(*setup, &(struct hone_tasks){&(struct hone_task){.id = 1, .point = reference}, .count = 1},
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
    bool done = hold_vote(*setup, &candidates, &winner, error);
    if (done)
        memcpy(reference, tasks[winner - 1].point, point_bytes);
    free(points);
    return done;
}
