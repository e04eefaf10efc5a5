/* A rank's handle on one runner process: it sends the requests and reads what the process is doing. All of this state
 * ends with the process. What to do about a failure is decided in supervisor.c. */
#ifndef HONE_ENGINE_WORKER_RUNNER_H
#define HONE_ENGINE_WORKER_RUNNER_H

#include "engine/process/child.h"
#include "engine/process/stopwatch.h"
#include "engine/worker/task_queue.h"

/* Zeroed is none. */
struct hone_runner {
    struct hone_child *child;
    struct hone_runner_status *status;
    uint32_t served;     /* requests that it has answered; request number n has slot n % HONE_SLOT_COUNT */
    uint32_t unanswered; /* requests that it has been sent since */
    bool *has_reference; /* by the reference's number */
    size_t reference_capacity;

    struct hone_activity activity; /* as last observed */
    struct hone_stopwatch watch;   /* of that activity */
    bool rank_was_suspended;       /* since the last reply */
};

/* Makes `child` a runner, and sends OPEN for the queue's device. */
struct hone_runner hone_runner_open(struct hone_child *child, const struct hone_task_queue *queue,
                                    const char *turns_folder);

/* Kills the process, if there is one, and zeroes the handle. */
void hone_runner_release(struct hone_runner *runner);

/* Sends START. */
void hone_runner_start(struct hone_runner *runner, const struct hone_binary *builtins, uint64_t fatal_experiments);

/* Sends a request, after those of its references that this process lacks. */
void hone_runner_send(struct hone_runner *runner, const struct hone_task_queue *queue,
                      const struct hone_runner_request *request);

/* For the unanswered request at `position` (0 is the oldest): sets the time above which sampling may stop early, and
 * whether it need not begin. */
void hone_runner_update(struct hone_runner *runner, uint32_t position, double loser_ms, bool is_dropped);

/* Updates `activity` and `watch`, and shows the runner's watchdog that the rank is awake. Call it at every tick. */
void hone_runner_observe(struct hone_runner *runner);

/* Whether `activity` is work on the oldest unanswered request. */
bool hone_runner_is_in_request(const struct hone_runner *runner, struct hone_activity activity);

#endif
