/* The tasks that a rank has been given and has not answered. The queue says which sources to compile, which request the
 * runner gets next and how long it may take, and turns the outcomes into messages. It has no process or clock.
 *
 * Its owner repeats: `receive` messages, `review`, compile what `builds` wants, take requests with `next`, and give
 * each back with `conclude`, `elect`, `blame` or `withdraw`. tests/unit/test_task_queue.c shows this in use. */
#ifndef HONE_ENGINE_WORKER_TASK_QUEUE_H
#define HONE_ENGINE_WORKER_TASK_QUEUE_H

#include "core/problem/withheld.h"
#include "engine/worker/builds.h"
#include "engine/worker/device_evaluator.h"
#include "engine/worker/known_outcomes.h"

/* What gives the expected output for one output key: the baseline, or the reference kernel compiled at its point. */
struct hone_reference {
    uint32_t number;
    struct hone_baseline baseline;
    struct hone_build *build; /* NULL until a task needs it */
};

struct hone_queued_task {
    uint64_t id;
    uint32_t workload;
    struct hone_build *build;         /* NULL until it is reviewed, or if it is refused */
    struct hone_error *refusal;       /* why it has no plan */
    struct hone_reference *reference; /* NULL if it needs none, or until its BASELINE has come */
    double due_s;                     /* as in struct hone_task */
    double voter_ms;                  /* VOTE: its time in the voter check */
    struct hone_digest identity;      /* MEASURE and PLAYOFF: once it has a binary */
    double dropped_s;                 /* when the supervisor first saw it dropped; else 0 */
    bool in_request, dropped;
    bool is_reviewed;   /* MEASURE: it can run, and a review has nothing to add until equal code has an outcome */
    bool was_cut_short; /* it has had a short try, and ran out of time */
    bool is_doubted;    /* MEASURE: it has failed with a batch's binary, and gets one of its own */
    bool apart;         /* PLAYOFF: it is measured alone */
    hone_choice point[];
};

/* The tasks of one VOTE or PLAYOFF message, or of all MEASURE messages. */
struct hone_task_list {
    enum hone_message_type type;
    struct hone_queued_task **tasks;
    size_t count, capacity;

    /* Of a VOTE. Its first `voters` tasks have passed the voter check, and the others are candidates. */
    uint64_t first_id;
    bool defaults_first;
    size_t voters, rejected;
    double slowest_voter_ms;
    double vote_s; /* as in struct hone_tasks */
};

/* The queue makes it, and frees it when it is given back. */
struct hone_runner_request {
    enum hone_request_kind kind;
    struct hone_task_list *list;
    bool defaults_first;    /* VOTE: the first task is the defaults */
    bool is_short_try;      /* see hone_task_queue_limit_s */
    uint32_t outside_kills; /* counted by the supervisor */
    uint32_t count;
    struct hone_queued_task *tasks[];
};

struct hone_queued_workload {
    double best_ms, loser_ms; /* as in struct hone_bounds */
    uint32_t cut_short;       /* short tries that ran out of time */
};

struct hone_task_queue {
    const struct hone_device_evaluator_setup *setup;
    const struct hone_backend *backend; /* NULL until the device is known */
    struct hone_device_info device;
    struct hone_builds builds;
    struct hone_withheld withheld;
    struct hone_known_outcomes known;
    bool gave_up; /* it has sent RETIRE or FAULT, and sends nothing more */

    struct hone_task_list measures;
    struct hone_task_list **lists; /* votes and playoffs, which go before the measures */
    size_t list_count, list_capacity;
    struct hone_keyset output_keys; /* numbered as the references */
    struct hone_reference **references;
    size_t reference_count, reference_capacity;
    struct hone_arena arena; /* of the references */
    struct hone_queued_workload *workloads;

    double measuring_s; /* the device's time for a MEASURE task, as a running mean */

    /* Of the last MEASURE request, and how many in a row have overtaken an older task to be like it. */
    uint32_t last_workload, streak;
    const struct hone_reference *last_reference;
};

void hone_task_queue_init(struct hone_task_queue *queue, const struct hone_device_evaluator_setup *setup);
void hone_task_queue_free(struct hone_task_queue *queue);

void hone_task_queue_receive(struct hone_task_queue *queue, const struct hone_message *message, double now_s);

/* Adds to `builds` what the tasks need, and answers those that cannot or need not run. The device must be known. */
void hone_task_queue_review(struct hone_task_queue *queue);

/* Whether a task has all that the runner needs, and is not with the runner already. */
bool hone_task_can_run(const struct hone_task_queue *queue, const struct hone_queued_task *task);

/* How many vote, if no further candidate is rejected; and whether the defaults are the first of them. */
size_t hone_vote_seats(const struct hone_task_list *vote);
bool hone_vote_defaults_lead(const struct hone_task_list *vote);

/* After a review. These three are in next_request.c. */
struct hone_demand hone_task_queue_demand(const struct hone_task_queue *queue, double now_s);

/* Whether the device will have measured all that waits for it long before a new task is compiled in `compile_ms`. */
bool hone_task_queue_runs_dry(const struct hone_task_queue *queue, double compile_ms);

/* After a review: a request whose binaries are all there, or NULL. */
struct hone_runner_request *hone_task_queue_next(struct hone_task_queue *queue);

/* The time-out of one run of the request, or of its reference while the runner is `preparing` the expected output.
 *
 * Without --timeout the limit follows the workload's best time. Until there is one, only a long limit is fair, but a
 * kernel that hangs would spend all of it and keep the others from giving a time. So a task first gets a *short try*.
 * If that runs out of time, the task is not answered: it runs again after the others, under the limit that holds then.
 */
double hone_task_queue_limit_s(const struct hone_task_queue *queue, const struct hone_runner_request *request,
                               bool preparing);

/* The four ways to give a request back. It ran, and `outcomes` has one for each task. */
void hone_task_queue_conclude(struct hone_task_queue *queue, struct hone_runner_request *request,
                              const struct hone_answer *outcomes);
/* It was a vote, which entry number `winner` won. */
void hone_task_queue_elect(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t winner,
                           const void *sample, size_t sample_bytes);
/* One entry crashed or timed out; the others will be tried again. */
void hone_task_queue_blame(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t entry,
                           const struct hone_result *result);
/* Nothing came of it, and all will be tried again. */
void hone_task_queue_withdraw(struct hone_runner_request *request);

/* For an entry whose failure another entry may have caused. It leaves a vote; in a playoff it gets a request to itself.
 * Withdraw the request afterwards. */
void hone_task_queue_set_apart(struct hone_runner_request *request, uint32_t entry);

/* Gives up because the reference kernel or the baseline did not work. */
void hone_task_queue_blame_reference(struct hone_task_queue *queue, const struct hone_reference *reference,
                                     enum hone_status status, const char *reason);

/* Sends RETIRE or FAULT. `suspect` is as in struct hone_failure. */
void hone_task_queue_give_up(struct hone_task_queue *queue, enum hone_message_type type, const struct hone_error *error,
                             uint64_t suspect);

#endif
