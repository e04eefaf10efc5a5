#include "engine/worker/hold_vote.h"

#include <stdlib.h>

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

bool hone_hold_vote(struct hone_device_evaluator_setup setup, const struct hone_tasks *candidates, uint64_t *winner,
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
