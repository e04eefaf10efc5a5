/* What a rank has been asked to do, and all that it answers. The queue says which sources are wanted and which request
 * comes next, and turns what became of them into messages. It has no process or clock. */
#ifndef HONE_ENGINE_WORKER_TASK_QUEUE_H
#define HONE_ENGINE_WORKER_TASK_QUEUE_H

#include "engine/worker/builds.h"
#include "engine/worker/device_evaluator.h"

/* The point that gives the expected output for an output key. */
struct hone_reference {
    uint32_t number;
    hone_choice *point;
    struct hone_bytes sample;
    struct hone_build *build; /* NULL until a task needs it */
};

/* A task that has not been answered. */
struct hone_queued_task {
    uint64_t id;
    uint32_t workload;
    struct hone_build *build;         /* NULL until it is wanted, or if it is refused */
    struct hone_error *refusal;       /* why it has no plan */
    struct hone_reference *reference; /* NULL if it needs none, or until that is known */
    bool in_request, dropped;
    bool postponed; /* MEASURE: it waits for a first `ok`, or to be the last */
    bool apart;     /* PLAYOFF: it is measured alone */
    hone_choice point[];
};

/* The tasks of one VOTE or PLAYOFF, or of all MEASUREs. */
struct hone_batch {
    enum hone_message_type type;
    struct hone_queued_task **tasks;
    size_t count, capacity;
    uint64_t first_id;
    bool defaults_first;
    size_t voters, rejected; /* VOTE: the first tasks, which passed the voter check, and how many others did not */
};

/* One request to the runner. The queue makes it, and frees it when it is told how it ended. */
struct hone_runner_request {
    enum hone_request_kind kind;
    struct hone_batch *batch;
    bool defaults_vote;
    uint32_t unexplained_failures; /* for the runner: the times that it has failed with nobody to blame */
    uint32_t count;
    struct hone_queued_task *tasks[];
};

struct hone_task_queue {
    const struct hone_device_evaluator_setup *setup;
    const struct hone_backend *backend; /* NULL until the device is known */
    struct hone_device_info device;
    struct hone_builds builds;
    bool over; /* it has sent RETIRE or FAULT, and sends nothing more */

    struct hone_batch measures;
    struct hone_batch **batches;
    size_t batch_count, batch_capacity;
    struct hone_keyset output_keys; /* numbered as the references */
    struct hone_reference **references;
    size_t reference_count, reference_capacity;
    struct hone_bounds *bounds; /* for each workload */
    uint32_t last_workload, streak, postponements;
    bool awaits_neighbours; /* postponed tasks wait for the node's other ranks too, until the runner clears this */
    const struct hone_reference *last_reference;
};

void hone_task_queue_init(struct hone_task_queue *queue, const struct hone_device_evaluator_setup *setup);
void hone_task_queue_free(struct hone_task_queue *queue);

void hone_task_queue_receive(struct hone_task_queue *queue, const struct hone_message *message);

/* Wants the builds that tasks need, and answers the tasks that cannot run. The device is known. */
void hone_task_queue_review(struct hone_task_queue *queue);

/* After a review: a request whose binaries are all there, or NULL. */
struct hone_runner_request *hone_task_queue_next(struct hone_task_queue *queue);

/* Each of these ends a request. `outcomes` has one for each task. */
void hone_task_queue_conclude(struct hone_task_queue *queue, struct hone_runner_request *request,
                              const struct hone_outcome *outcomes);
void hone_task_queue_elect(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t winner,
                           const void *sample, size_t sample_bytes);
/* One entry crashed or timed out; the others will be tried again. */
void hone_task_queue_blame(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t entry,
                           const struct hone_result *result);
/* Nothing came of it. */
void hone_task_queue_withdraw(struct hone_runner_request *request);

/* An entry failed where another may have caused that. It leaves a vote, and has a playoff's request to itself. The
 * request is withdrawn next. */
void hone_task_queue_set_apart(struct hone_runner_request *request, uint32_t entry);

/* Whether a request that is taking long had better wait for others, which may shorten its time-out. If so, it is
 * withdrawn next. */
bool hone_task_queue_postpone(struct hone_task_queue *queue, const struct hone_runner_request *request);

/* The reference kernel or baseline did not work, for the reason given. */
void hone_task_queue_blame_reference(struct hone_task_queue *queue, const struct hone_reference *reference,
                                     enum hone_status status, const char *reason);

/* Sends RETIRE or FAULT. */
void hone_task_queue_give_up(struct hone_task_queue *queue, enum hone_message_type type, const struct hone_error *error,
                             uint64_t suspect);

#endif
