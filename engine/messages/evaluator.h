/* An evaluator turns a rank's tasks into results: by compiling and running them, or from a recording. It never blocks,
 * apart from the wait that `step` is allowed, and knows nothing of MPI. */
#ifndef HONE_ENGINE_MESSAGES_EVALUATOR_H
#define HONE_ENGINE_MESSAGES_EVALUATOR_H

#include "engine/messages/message.h"

/* Where an evaluator's messages go. `send` does not call back into the evaluator. */
struct hone_outbox {
    void (*send)(void *context, const struct hone_message *message);
    void *context;
};

/* The first member of each implementation's struct. */
struct hone_evaluator {
    /* Takes MEASURE, PLAYOFF, VOTE, DROP, BASELINE and BOUNDS, copying what it needs. */
    void (*receive)(struct hone_evaluator *evaluator, const struct hone_message *message);

    /* Does what can be done now. If that is nothing, it first sleeps until there is something, `wake_fd` (which may
     * be -1) is readable, a signal comes or `wait_s` has passed. */
    void (*step)(struct hone_evaluator *evaluator, double wait_s, int wake_fd);

    /* Ends its children at once, whatever they are doing, and removes its files. */
    void (*destroy)(struct hone_evaluator *evaluator);
};

#endif
