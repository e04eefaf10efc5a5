#include "engine/worker/task_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/plan.h"
#include "core/problem/precision.h"
#include "core/space/voters.h"

enum {
    WINNER_RUNS = 12, /* in a vote with a second set and both edges, the voter check included */
    VOTER_RUNS = 7,
};

static const double recent_weight = 0.05; /* of a sample in a running mean */

static const struct hone_layout *layout_of(const struct hone_task_queue *queue)
{
    return &queue->setup->problem->layout;
}

static void send(const struct hone_task_queue *queue, const struct hone_message *message)
{
    if (!queue->gave_up)
        queue->setup->outbox.send(queue->setup->outbox.context, message);
}

void hone_task_queue_give_up(struct hone_task_queue *queue, enum hone_message_type type, const struct hone_error *error,
                             uint64_t suspect)
{
    send(queue, &(struct hone_message){.type = type, .failure = {error->fault, error->message, suspect}});
    queue->gave_up = true;
}

void hone_task_queue_init(struct hone_task_queue *queue, const struct hone_device_evaluator_setup *setup)
{
    const struct hone_layout *layout = &setup->problem->layout;
    uint32_t workload_count = hone_layout_workload_count(layout);
    *queue = (struct hone_task_queue){
        .setup = setup,
        .withheld = hone_withheld_of(setup->problem),
        .measures.type = HONE_MESSAGE_MEASURE,
        .output_keys.key_bytes = layout->count * sizeof(hone_choice),
        .workloads = hone_alloc(workload_count, sizeof *queue->workloads),
    };
    for (uint32_t i = 0; i < workload_count; i++)
        queue->workloads[i] = (struct hone_queued_workload){.best_ms = INFINITY, .loser_ms = INFINITY};
}

/* What a run takes by the clock, on which time-outs rest; infinite if a result does not tell. */
static double run_ms(const struct hone_task_queue *queue, const struct hone_result *result)
{
    if (!queue->setup->problem->program.returns_time)
        return result->time_ms;
    return result->timing_ms > 0 ? hone_result_clock_ms(result, 0) : INFINITY;
}

bool hone_vote_defaults_lead(const struct hone_task_list *vote)
{
    return vote->defaults_first && vote->tasks[0]->id == vote->first_id;
}

/* What the vote would take, if that is too long; else 0. Candidates count as the fastest voter after the defaults.
 * Only the defaults can stand in for a vote: it elects them or ends the sweep, so the `ok` rows hold if it is passed.
 */
static double postponed_s(const struct hone_task_list *vote)
{
    if (vote->vote_s == 0 || !vote->voters || vote->count == 1 || !hone_vote_defaults_lead(vote))
        return 0;
    double total_ms = WINNER_RUNS * vote->tasks[0]->voter_ms, fastest_ms = 0;
    for (size_t i = 1; i < HONE_MIN(vote->count, HONE_VOTERS); i++) {
        double time_ms = i < vote->voters ? vote->tasks[i]->voter_ms : fastest_ms;
        fastest_ms = i == 1 ? time_ms : fmin(fastest_ms, time_ms);
        total_ms += VOTER_RUNS * time_ms;
    }
    return 1e-3 * total_ms > vote->vote_s ? 1e-3 * total_ms : 0;
}

size_t hone_vote_seats(const struct hone_task_list *vote)
{
    return postponed_s(vote) > 0 ? 1 : HONE_MIN(vote->count, HONE_VOTERS);
}

/* Puts a task at index `to`, keeps the order of the others, and returns the index that it had. */
static size_t move_task(struct hone_task_list *list, struct hone_queued_task *task, size_t to)
{
    size_t from = 0;
    while (list->tasks[from] != task)
        from++;
    for (size_t at = from; at < to; at++)
        list->tasks[at] = list->tasks[at + 1];
    for (size_t at = from; at > to; at--)
        list->tasks[at] = list->tasks[at - 1];
    list->tasks[to] = task;
    return from;
}

static void remove_task(struct hone_task_list *list, struct hone_queued_task *task)
{
    list->voters -= move_task(list, task, --list->count) < list->voters;
    hone_build_release(task->build);
    free(task->refusal);
    free(task);
}

static void clear_list(struct hone_task_list *list)
{
    while (list->count)
        remove_task(list, list->tasks[list->count - 1]);
    free(list->tasks);
}

static void close_list(struct hone_task_queue *queue, struct hone_task_list *list)
{
    size_t at = 0;
    while (queue->lists[at] != list)
        at++;
    memmove(queue->lists + at, queue->lists + at + 1, (--queue->list_count - at) * sizeof(struct hone_task_list *));
    clear_list(list);
    free(list);
}

void hone_task_queue_free(struct hone_task_queue *queue)
{
    clear_list(&queue->measures);
    while (queue->list_count)
        close_list(queue, queue->lists[0]);
    hone_arena_clear(&queue->arena);
    hone_builds_free(&queue->builds);
    hone_known_outcomes_free(&queue->known);
    hone_keyset_clear(&queue->output_keys);
    free(queue->lists);
    free(queue->references);
    free(queue->workloads);
}

static void add_tasks(const struct hone_task_queue *queue, struct hone_task_list *list, const struct hone_tasks *tasks,
                      double now_s)
{
    size_t point_bytes = layout_of(queue)->count * sizeof(hone_choice);
    for (const struct hone_task *leased = tasks->items; leased < tasks->items + tasks->count; leased++) {
        struct hone_queued_task *task = hone_alloc(1, sizeof *task + point_bytes);
        task->id = leased->id;
        task->due_s = now_s + leased->due_in_s;
        task->workload = hone_layout_workload(layout_of(queue), leased->point);
        memcpy(task->point, leased->point, point_bytes);
        *HONE_APPEND(list->tasks, list->count, list->capacity) = task;
    }
}

static void add_list(struct hone_task_queue *queue, const struct hone_message *message, double now_s)
{
    struct hone_task_list *list = hone_alloc(1, sizeof *list);
    list->type = message->type;
    list->first_id = message->tasks.count ? message->tasks.items[0].id : 0;
    list->defaults_first = message->tasks.defaults_first;
    list->vote_s = message->tasks.vote_s;
    add_tasks(queue, list, &message->tasks, now_s);
    *HONE_APPEND(queue->lists, queue->list_count, queue->list_capacity) = list;
}

static void add_reference(struct hone_task_queue *queue, const struct hone_baseline *baseline)
{
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(layout_of(queue), baseline->point, key);
    bool added;
    size_t number = hone_keyset_add(&queue->output_keys, key, &added);
    if (!added)
        return;
    struct hone_reference *reference = hone_arena_alloc(&queue->arena, 1, sizeof *reference);
    reference->number = (uint32_t)number;
    reference->baseline = hone_baseline_copy(layout_of(queue), baseline, &queue->arena);
    *HONE_APPEND(queue->references, queue->reference_count, queue->reference_capacity) = reference;
}

/* Marks the task with that id as dropped, and removes every dropped task that is in no request. No task has id 0. */
static void drop(struct hone_task_list *measures, uint64_t id)
{
    for (size_t i = measures->count; i-- > 0;) {
        struct hone_queued_task *task = measures->tasks[i];
        task->dropped |= task->id == id;
        if (task->dropped && !task->in_request)
            remove_task(measures, task);
    }
}

void hone_task_queue_receive(struct hone_task_queue *queue, const struct hone_message *message, double now_s)
{
    switch (message->type) {
    case HONE_MESSAGE_MEASURE:
        add_tasks(queue, &queue->measures, &message->tasks, now_s);
        break;
    case HONE_MESSAGE_PLAYOFF:
    case HONE_MESSAGE_VOTE:
        add_list(queue, message, now_s);
        break;
    case HONE_MESSAGE_DROP:
        for (uint32_t i = 0; i < message->tasks.count; i++)
            drop(&queue->measures, message->tasks.items[i].id);
        break;
    case HONE_MESSAGE_BASELINE:
        add_reference(queue, &message->baseline);
        break;
    case HONE_MESSAGE_BOUNDS: {
        struct hone_queued_workload *workload = &queue->workloads[message->bounds.workload];
        if (!queue->setup->problem->program.returns_time)
            workload->best_ms = fmin(workload->best_ms, message->bounds.best_ms);
        workload->loser_ms = message->bounds.loser_ms;
        break;
    }
    default:
        break;
    }
}

/* A reference that the problem names is bad input if it fails. A baseline that won a vote has worked elsewhere, so its
 * failure retires only this rank. */
static void fail_reference(struct hone_task_queue *queue, const hone_choice *point, bool is_input,
                           enum hone_status status, const char *reason)
{
    const struct hone_problem *problem = queue->setup->problem;
    struct hone_bytes values = {0};
    hone_choice widened[HONE_MAX_DIMENSIONS];
    hone_layout_format(&problem->layout, hone_widen_point(&problem->layout, point, widened), 0, problem->layout.count,
                       &values);
    struct hone_error error;
    if (is_input && problem->is_own_reference)
        hone_fail(&error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification: the kernel is its own reference, and gives no expected output at %s; mend "
                  "it, or name a Baseline or a ReferenceKernel: %s: %s",
                  problem->path, hone_bytes_text(&values), hone_status_names[status], reason);
    else if (is_input)
        hone_fail(&error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.%s gives no expected output at %s; mend it: %s: %s", problem->path,
                  problem->reference_kind == HONE_REFERENCE_KERNEL ? "ReferenceKernel" : "Baseline",
                  hone_bytes_text(&values), hone_status_names[status], reason);
    else
        hone_fail(&error, HONE_FAULT_UNAVAILABLE, "the baseline %s does not work on this rank: %s: %s",
                  hone_bytes_text(&values), hone_status_names[status], reason);
    hone_bytes_free(&values);
    hone_task_queue_give_up(queue, is_input ? HONE_MESSAGE_FAULT : HONE_MESSAGE_RETIRE, &error, 0);
}

void hone_task_queue_blame_reference(struct hone_task_queue *queue, const struct hone_reference *reference,
                                     enum hone_status status, const char *reason)
{
    fail_reference(queue, reference->baseline.point, queue->setup->problem->reference_kind == HONE_REFERENCE_KERNEL,
                   status, reason);
}

static void answer(struct hone_task_queue *queue, struct hone_task_list *list, struct hone_queued_task *task,
                   const struct hone_answer *outcome)
{
    struct hone_answer sent = *outcome;
    sent.task = task->id;
    sent.identity = task->identity.low;
    struct hone_queued_workload *workload = &queue->workloads[task->workload];
    sent.result.compile_ms = 0;
    if (task->build) {
        sent.result.compile_ms = task->build->unclaimed_ms;
        sent.result.dependency_set = task->build->dependency_set;
        task->build->unclaimed_ms = 0;
        if (task->build->binary.log.size && !*sent.result.log)
            sent.result.log = task->build->binary.log.data;
    }
    if (task->build && sent.result.status == HONE_STATUS_OK) {
        workload->best_ms = fmin(workload->best_ms, run_ms(queue, &sent.result));
        task->build->contender |= sent.result.time_ms <= workload->loser_ms;
    }
    if (list->type == HONE_MESSAGE_VOTE && queue->setup->problem->reference_kind == HONE_REFERENCE_BASELINE)
        fail_reference(queue, task->point, true, sent.result.status, sent.result.message);
    send(queue, &(struct hone_message){.type = HONE_MESSAGE_RESULT, .answer = sent});
    list->rejected++;
    remove_task(list, task);
}

static struct hone_build *want_build(struct hone_task_queue *queue, const struct hone_program *program,
                                     const hone_choice *point, enum hone_urgency urgency, struct hone_error *error)
{
    const struct hone_problem *problem = queue->setup->problem;
    const struct hone_backend *backend = hone_backend_for_program(queue->backend, program->language);
    struct hone_arena arena = {0};
    struct hone_source source;
    struct hone_build *build = NULL;
    struct hone_withheld withheld = program == &problem->program ? queue->withheld : (struct hone_withheld){0};
    if (hone_plan_source_withholding(problem, program, point, &queue->device, &withheld, &arena, &source, error))
        build = hone_builds_want(&queue->builds, backend, &source, &arena, urgency);
    if (build) {
        build->is_timed |= program == &problem->program;
        build->withheld_count = withheld.count;
    }
    hone_arena_clear(&arena);
    return build;
}

static bool needs_withheld_value(struct hone_task_queue *queue, struct hone_build *build)
{
    return build->state == HONE_BUILD_DONE &&
           hone_withheld_is_missed(&queue->withheld, layout_of(queue), &build->binary, &build->withheld_count);
}

/* Sets `*build` if it is NULL, and replaces one whose compiler has asked for a value that was withheld. */
static bool hold_build(struct hone_task_queue *queue, const struct hone_program *program, const hone_choice *point,
                       enum hone_urgency urgency, struct hone_build **build, struct hone_error *error)
{
    while (!*build || needs_withheld_value(queue, *build)) {
        hone_build_release(*build);
        if (!(*build = want_build(queue, program, point, urgency, error)))
            return false;
    }
    return true;
}

static void want_task(struct hone_task_queue *queue, const struct hone_program *program, struct hone_queued_task *task,
                      enum hone_urgency urgency)
{
    struct hone_error error;
    if (!task->refusal && !hold_build(queue, program, task->point, urgency, &task->build, &error))
        task->refusal = hone_duplicate(&error, 1, sizeof error);
}

/* Answers a task that has no plan or did not compile, and returns whether it did. */
static bool answer_if_unrunnable(struct hone_task_queue *queue, struct hone_task_list *list,
                                 struct hone_queued_task *task)
{
    if (!task->refusal && !task->build->rejection)
        return false;
    struct hone_answer outcome = {
        .result = hone_result_blank(task->refusal ? HONE_STATUS_UNSUPPORTED : HONE_STATUS_COMPILE_ERROR),
        .bad_input = task->refusal && task->refusal->fault != HONE_FAULT_REFUSED,
    };
    outcome.result.message = task->refusal ? task->refusal->message : task->build->rejection;
    answer(queue, list, task, &outcome);
    return true;
}

/* A namespace can change what a name means, so a batch's binary does not prove a kernel faulty. If the task's own
 * binary has the same code, the outcome is known and it does not run again. */
static void answer_or_doubt(struct hone_task_queue *queue, struct hone_task_list *list, struct hone_queued_task *task,
                            const struct hone_answer *outcome)
{
    enum hone_status status = outcome->result.status;
    bool is_faulty = status == HONE_STATUS_WRONG_OUTPUT || status == HONE_STATUS_CRASH ||
                     status == HONE_STATUS_TIMEOUT ||
                     (status == HONE_STATUS_UNSUPPORTED && task->build->binary.has_launchers);
    if (!is_faulty || !task->build->binary.is_batched || task->dropped) {
        answer(queue, list, task, outcome);
        return;
    }
    hone_build_release(task->build);
    task->build = NULL;
    task->identity = (struct hone_digest){0};
    task->is_doubted = true;
    task->is_reviewed = false;
}

/* Gives a MEASURE task that can only do what an earlier one did that one's outcome, and returns whether it did. */
static bool settle_if_known(struct hone_task_queue *queue, struct hone_task_list *list, struct hone_queued_task *task)
{
    if (task->in_request || !hone_build_has_binary(task->build))
        return false;
    if (hone_digest_is_empty(task->identity))
        task->identity = hone_point_identity(queue->setup->problem, task->point, &queue->device, task->build);
    struct hone_arena arena = {0};
    struct hone_answer outcome;
    bool is_known =
        list == &queue->measures && hone_known_outcomes_find(&queue->known, task->identity, &arena, &outcome);
    if (is_known)
        answer_or_doubt(queue, list, task, &outcome);
    hone_arena_clear(&arena);
    return is_known;
}

static bool needs_reference(const struct hone_task_queue *queue)
{
    return queue->setup->settings.verify && queue->setup->problem->reference_kind != HONE_REFERENCE_NONE;
}

bool hone_task_can_run(const struct hone_task_queue *queue, const struct hone_queued_task *task)
{
    return !task->in_request && !task->dropped && hone_build_has_binary(task->build) &&
           (!needs_reference(queue) || (task->reference && hone_build_has_binary(task->reference->build)));
}

static void want_reference(struct hone_task_queue *queue, struct hone_queued_task *task)
{
    const struct hone_problem *problem = queue->setup->problem;
    if (!task->reference) {
        hone_choice key[HONE_MAX_DIMENSIONS];
        hone_layout_output_key(&problem->layout, task->point, key);
        size_t number = hone_keyset_find(&queue->output_keys, key);
        if (number == HONE_ABSENT)
            return;
        task->reference = queue->references[number];
    }
    struct hone_reference *reference = task->reference;
    struct hone_error error;
    if (!hold_build(queue, hone_problem_reference_program(problem), reference->baseline.point, HONE_URGENCY_AWAITED,
                    &reference->build, &error))
        hone_task_queue_blame_reference(queue, reference, HONE_STATUS_UNSUPPORTED, error.message);
    else if (reference->build->rejection)
        hone_task_queue_blame_reference(queue, reference, HONE_STATUS_COMPILE_ERROR, reference->build->rejection);
}

static void review_tasks(struct hone_task_queue *queue, struct hone_task_list *list, enum hone_urgency urgency)
{
    for (size_t i = 0; i < list->count && !queue->gave_up;) {
        struct hone_queued_task *task = list->tasks[i];
        if (task->is_reviewed) {
            i++;
            continue;
        }
        bool is_bulk = list == &queue->measures && !task->is_doubted;
        want_task(queue, &queue->setup->problem->program, task, is_bulk ? HONE_URGENCY_BULK : urgency);
        if (answer_if_unrunnable(queue, list, task) || settle_if_known(queue, list, task))
            continue;
        if (needs_reference(queue))
            want_reference(queue, task);
        task->is_reviewed = list == &queue->measures && hone_task_can_run(queue, task);
        i++;
    }
}

/* A vote has many candidates and needs only HONE_VOTERS of them, so only that many are compiled, and one more ahead for
 * each that has been rejected. */
static void review_vote(struct hone_task_queue *queue, struct hone_task_list *vote)
{
    do {
        for (size_t i = vote->voters; i < HONE_MIN(vote->count, HONE_VOTERS + vote->rejected); i++)
            want_task(queue, hone_problem_reference_program(queue->setup->problem), vote->tasks[i],
                      HONE_URGENCY_AWAITED);
    } while (vote->voters < hone_vote_seats(vote) && answer_if_unrunnable(queue, vote, vote->tasks[vote->voters]));
    if (!vote->count)
        send(queue, &(struct hone_message){.type = HONE_MESSAGE_VOTE_RESULT, .vote_result.vote = vote->first_id});
}

void hone_task_queue_review(struct hone_task_queue *queue)
{
    for (size_t i = 0; i < queue->list_count;) {
        struct hone_task_list *list = queue->lists[i];
        if (list->type == HONE_MESSAGE_VOTE)
            review_vote(queue, list);
        else
            review_tasks(queue, list, HONE_URGENCY_AWAITED);
        if (list->count)
            i++;
        else
            close_list(queue, list);
    }
    drop(&queue->measures, 0);
    review_tasks(queue, &queue->measures, HONE_URGENCY_ORDINARY);
}

static void release_tasks(struct hone_runner_request *request)
{
    for (uint32_t i = 0; i < request->count; i++)
        request->tasks[i]->in_request = false;
}

void hone_task_queue_set_apart(struct hone_runner_request *request, uint32_t entry)
{
    request->tasks[entry]->apart = true;
    if (request->kind != HONE_REQUEST_VOTE)
        return;
    remove_task(request->list, request->tasks[entry]);
    request->tasks[entry] = request->tasks[--request->count];
}

void hone_task_queue_withdraw(struct hone_runner_request *request)
{
    release_tasks(request);
    free(request);
}

/* The defaults vote first, also if a short try has sent them to the back. */
static void admit_voter(struct hone_task_list *vote, struct hone_queued_task *task, double time_ms)
{
    if (task->id == vote->first_id)
        move_task(vote, task, 0);
    task->build->contender = true;
    task->voter_ms = time_ms;
    vote->slowest_voter_ms = fmax(vote->slowest_voter_ms, time_ms);
    vote->voters++;
}

static void remember(struct hone_task_queue *queue, const struct hone_task_list *list,
                     const struct hone_queued_task *task, const struct hone_answer *outcome)
{
    if (list != &queue->measures)
        return;
    hone_known_outcomes_add(&queue->known, task->identity, outcome);
    for (size_t i = 0; i < list->count; i++)
        list->tasks[i]->is_reviewed &= !hone_digest_equal(list->tasks[i]->identity, task->identity);
}

static void conclude_task(struct hone_task_queue *queue, struct hone_task_list *list, struct hone_queued_task *task,
                          const struct hone_answer *outcome)
{
    const struct hone_result *result = &outcome->result;
    if (list == &queue->measures)
        queue->measuring_s += recent_weight * (1e-3 * (result->check_ms + result->timing_ms) - queue->measuring_s);
    remember(queue, list, task, outcome);
    answer_or_doubt(queue, list, task, outcome);
}

void hone_task_queue_conclude(struct hone_task_queue *queue, struct hone_runner_request *request,
                              const struct hone_answer *outcomes)
{
    release_tasks(request);
    for (uint32_t i = 0; i < request->count; i++) {
        if (request->kind == HONE_REQUEST_VOTER_CHECK && outcomes[i].result.status == HONE_STATUS_OK) {
            admit_voter(request->list, request->tasks[i], outcomes[i].result.time_ms);
        } else {
            conclude_task(queue, request->list, request->tasks[i], &outcomes[i]);
        }
    }
    free(request);
}

void hone_task_queue_elect(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t winner,
                           const void *sample, size_t sample_bytes)
{
    struct hone_vote_result vote_result = {request->list->first_id, request->tasks[winner]->id, sample, sample_bytes,
                                           postponed_s(request->list)};
    send(queue, &(struct hone_message){.type = HONE_MESSAGE_VOTE_RESULT, .vote_result = vote_result});
    close_list(queue, request->list);
    free(request);
}

void hone_task_queue_blame(struct hone_task_queue *queue, struct hone_runner_request *request, uint32_t entry,
                           const struct hone_result *result)
{
    release_tasks(request);
    struct hone_task_list *list = request->list;
    struct hone_queued_task *task = request->tasks[entry];
    if (request->is_short_try && result->status == HONE_STATUS_TIMEOUT) {
        task->was_cut_short = true;
        queue->workloads[task->workload].cut_short++;
        move_task(list, task, (list->type == HONE_MESSAGE_VOTE ? hone_vote_seats(list) : list->count) - 1);
    } else {
        struct hone_answer outcome = {.result = *result};
        if (request->outside_kills) /* which says nothing about equal code */
            task->identity = (struct hone_digest){0};
        remember(queue, list, task, &outcome);
        answer_or_doubt(queue, list, task, &outcome);
    }
    free(request);
}
