/* The supervisor keeps one working runner process on the rank's device, whatever the kernels do to it.
 *
 * PHASES. Each runner goes through these in order, and can jump to ENDING from any of them.
 *
 *   OPENING   OPEN is sent: the process loads the driver and opens the device.
 *   OPEN      It has answered, and waits for hone's own kernels to be compiled.
 *   STARTING  START is sent: it runs those kernels, which proves that the device works.
 *   SERVING   It answers the task queue's requests in order. It holds two, so that it never waits for the next.
 *   ENDING    It has been killed. Its kernel and memory stay on the device until it is gone, so the next one waits.
 *
 * While one runner serves, a spare is brought as far as OPEN, so that a crash costs little time.
 *
 * TIME-OUTS. The runner publishes what it is doing in shared memory (struct hone_activity): the stage, the request, the
 * entry whose code runs, and the number of runs that are queued. The supervisor times each activity by itself. The
 * user's code gets the task queue's limit for each run, hone's own work gets minutes, and waiting for a turn on a
 * shared device is not limited.
 *
 * BLAME. A kernel that crashes looks the same as a device that has broken. So a failure is at first only *pending*,
 * against the entry that the activity names, and the runner is replaced. If the new one reaches SERVING, the device
 * works and the failure is confirmed. If START_TRIES runners in a row do not, the rank retires and names that entry as
 * the suspect. A confirmed failure becomes the entry's result, with these exceptions:
 *
 *   killed or stopped from outside      the request is repeated once; always, if the whole rank was suspended
 *   between requests                    nobody is blamed; IDLE_DEATHS in a row retire the rank
 *   in an experiment of the measurer    the request is repeated, and no later runner of the rank makes that experiment
 *   while making the expected output    the reference is blamed, which ends the sweep or retires the rank
 *   host code, after other entries      the request is repeated in the new runner
 *   host code, beside other entries     the entry is set apart from them
 *
 * The last two hold for crashes and wrong outputs. A CPU kernel or a launcher shares the runner's memory, so the
 * damage may have been done by any that ran in that process.
 *
 * INVARIANTS.
 *
 *   1. `requests` holds, oldest first, all that the task queue has handed out and not had back. They outlive
 *      the runner, and are sent again to the next. The first `runner.unanswered` have been sent to this one.
 *   2. Each request goes back to the queue exactly once: concluded, elected, blamed or withdrawn.
 *   3. A pending failure belongs to requests[0], and nothing is sent until it is settled.
 *   4. No task gets `crash` or `timeout` unless the device has been proved to work afterwards.
 *   5. Nothing here blocks. */
#include "engine/worker/supervisor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "engine/worker/runner.h"

enum {
    START_TRIES = 3,
    IDLE_DEATHS = 8,
};

static const double start_limit_s = 120, own_work_limit_s = 900;
static const double start_pause_s = 0.25; /* for a device to recover, times the failed starts so far */
static const double abandon_after_s = 1;  /* a dropped task that runs longer is worth the price of a new runner */

/* Of several queued runs, one may take the whole limit, and each other this many times what a run took before. */
static const double usual_factor = 10;

/* An experiment that takes much longer than the same code on the timed inputs is of no use, and probably hangs. */
static const double least_experiment_limit_s = 2, experiment_factor = 20;

enum phase {
    PHASE_OPENING,
    PHASE_OPEN,
    PHASE_STARTING,
    PHASE_SERVING,
    PHASE_ENDING,
};

struct pending_failure {
    bool is_set;
    bool repeat; /* if the device works, the request is run again and nobody is blamed */
    bool in_preparation;
    uint32_t entry;
    enum hone_status status;
    struct hone_bytes message, log;
    double wait_ms, check_ms;
};

struct hone_supervisor {
    struct hone_supervisor_setup setup;
    struct hone_task_queue *queue;
    struct hone_runner runner, spare;
    bool spare_tried; /* once for each runner, as a device in exclusive mode has no room for a spare */
    enum phase phase;
    uint32_t failed_starts, idle_deaths; /* in a row */
    double next_start_s;

    struct hone_runner_request *requests[HONE_SLOT_COUNT];
    uint32_t request_count;
    double idle_since_s; /* the end of the last request, from which the next one's wait_ms counts */
    struct pending_failure pending;
    uint64_t fatal_experiments;
};

struct hone_supervisor *hone_supervisor_create(const struct hone_supervisor_setup *setup)
{
    struct hone_supervisor *supervisor = hone_alloc(1, sizeof *supervisor);
    supervisor->setup = *setup;
    supervisor->queue = setup->queue;
    supervisor->idle_since_s = setup->began_s;
    supervisor->runner = hone_runner_open(setup->first_child, setup->queue, setup->turns_folder);
    return supervisor;
}

static void clear_pending(struct pending_failure *pending)
{
    hone_bytes_free(&pending->message);
    hone_bytes_free(&pending->log);
    *pending = (struct pending_failure){0};
}

void hone_supervisor_destroy(struct hone_supervisor *supervisor)
{
    if (!supervisor)
        return;
    for (uint32_t i = 0; i < supervisor->request_count; i++)
        hone_task_queue_withdraw(supervisor->requests[i]);
    clear_pending(&supervisor->pending);
    hone_runner_release(&supervisor->runner);
    hone_runner_release(&supervisor->spare);
    free(supervisor);
}

static struct hone_runner_request *dequeue(struct hone_supervisor *supervisor)
{
    struct hone_runner_request *request = supervisor->requests[0];
    memmove(supervisor->requests, supervisor->requests + 1,
            --supervisor->request_count * sizeof(struct hone_runner_request *));
    return request;
}

static void end_runner(struct hone_supervisor *supervisor)
{
    hone_child_kill(supervisor->runner.child);
    supervisor->phase = PHASE_ENDING;
}

static void retire(struct hone_supervisor *supervisor, const char *reason)
{
    const struct pending_failure *pending = &supervisor->pending;
    const struct hone_device_info *device = &supervisor->queue->device;
    struct hone_error error;
    hone_fail(&error, HONE_FAULT_DEVICE, "device %u (%s) does not work: %s", device->index, device->model, reason);
    bool has_suspect = pending->is_set && !pending->in_preparation;
    hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_RETIRE, &error,
                            has_suspect ? supervisor->requests[0]->tasks[pending->entry]->id : 0);
}

static void fail_start(struct hone_supervisor *supervisor, const char *reason)
{
    end_runner(supervisor);
    supervisor->next_start_s = hone_now_s() + start_pause_s * supervisor->failed_starts;
    if (++supervisor->failed_starts == START_TRIES)
        retire(supervisor, reason);
}

static bool runs_inside(const struct hone_supervisor *supervisor)
{
    return hone_runs_inside(supervisor->queue->setup->problem, &supervisor->queue->device);
}

static bool is_inside_after_others(const struct hone_supervisor *supervisor)
{
    return runs_inside(supervisor) && supervisor->runner.served > 0;
}

static bool is_inside_beside_others(const struct hone_supervisor *supervisor)
{
    return runs_inside(supervisor) && supervisor->requests[0]->count > 1;
}

static void confirm_failure(struct hone_supervisor *supervisor)
{
    const struct pending_failure *pending = &supervisor->pending;
    const struct hone_reference *reference = supervisor->requests[0]->tasks[pending->entry]->reference;
    if (pending->in_preparation && reference) {
        hone_task_queue_blame_reference(supervisor->queue, reference, pending->status, pending->message.data);
    } else if (pending->in_preparation) {
        struct hone_error error;
        hone_fail(&error, HONE_FAULT_SYSTEM, "cannot set up the arguments on the device: %s", pending->message.data);
        hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_FAULT, &error, 0);
    } else if (pending->status == HONE_STATUS_CRASH && is_inside_beside_others(supervisor)) {
        hone_task_queue_set_apart(supervisor->requests[0], pending->entry);
        hone_task_queue_withdraw(dequeue(supervisor));
    } else {
        struct hone_result result = hone_result_blank(pending->status);
        result.message = pending->message.data;
        result.log = hone_bytes_text(&pending->log);
        result.wait_ms = pending->wait_ms;
        result.check_ms = pending->check_ms;
        hone_task_queue_blame(supervisor->queue, dequeue(supervisor), pending->entry, &result);
    }
}

/* Ends a serving runner that has crashed or timed out, and notes the failure as pending if an entry may be to blame. */
static void record_failure(struct hone_supervisor *supervisor, enum hone_status status, const char *message,
                           bool from_outside)
{
    const struct hone_runner *runner = &supervisor->runner;
    bool crashed = status == HONE_STATUS_CRASH;
    struct hone_activity activity = crashed ? runner->status->activity : runner->activity;
    /* A kernel that closes or garbles the channel runs to its end, and the runner dies only when it replies. */
    if (crashed && !hone_runner_is_in_request(runner, activity) && runner->status->begun > runner->served)
        activity = (struct hone_activity){.stage = HONE_STAGE_WORKING, .slot = runner->served % HONE_SLOT_COUNT & 1};
    end_runner(supervisor);
    if (from_outside && runner->rank_was_suspended)
        return;
    if (!hone_runner_is_in_request(runner, activity)) {
        if (++supervisor->idle_deaths == IDLE_DEATHS)
            retire(supervisor, message);
        return;
    }
    struct hone_runner_request *request = supervisor->requests[0];
    bool repeat = from_outside ? !request->outside_kills++ : crashed && is_inside_after_others(supervisor);
    uint64_t experiment = UINT64_C(1) << activity.experiment;
    if (!repeat && activity.experiment && !(supervisor->fatal_experiments & experiment)) {
        supervisor->fatal_experiments |= experiment;
        if (supervisor->queue->setup->fatal_experiments)
            *supervisor->queue->setup->fatal_experiments = supervisor->fatal_experiments;
        repeat = true;
    }
    double now_s = hone_now_s(), began_s = runner->status->turn_began_s;
    supervisor->pending = (struct pending_failure){
        .is_set = true,
        .repeat = repeat,
        .in_preparation = activity.stage == HONE_STAGE_PREPARING,
        .entry = HONE_MIN((uint32_t)activity.entry, request->count - 1),
        .status = status,
        .wait_ms = 1e3 * fmax(began_s - supervisor->idle_since_s, 0),
        .check_ms = 1e3 * fmax(now_s - began_s, 0),
    };
    hone_bytes_printf(&supervisor->pending.message, "%s%s", message,
                      activity.on_second_set ? " (in a run on the second set of inputs)" : "");
    hone_bytes_puts(&supervisor->pending.log, hone_child_printed(runner->child));
    if (!repeat)
        supervisor->idle_since_s = now_s;
}

/* The reply to OPEN or START. */
static void take_start_reply(struct hone_supervisor *supervisor, struct hone_reader *reply)
{
    struct hone_error error;
    if (!hone_reply_open(reply, &error)) {
        if (error.fault == HONE_FAULT_INPUT)
            hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_FAULT, &error, 0);
        else
            fail_start(supervisor, error.message);
    } else if (supervisor->phase == PHASE_OPENING) {
        supervisor->phase = PHASE_OPEN;
    } else {
        supervisor->phase = PHASE_SERVING;
        supervisor->failed_starts = 0;
        if (supervisor->pending.is_set && !supervisor->pending.repeat)
            confirm_failure(supervisor);
        clear_pending(&supervisor->pending);
    }
}

static void take_fault(struct hone_supervisor *supervisor, const struct hone_error *error)
{
    if (error->fault == HONE_FAULT_DEVICE)
        record_failure(supervisor, HONE_STATUS_CRASH, error->message, false);
    else if (is_inside_after_others(supervisor))
        end_runner(supervisor);
    else
        hone_task_queue_give_up(supervisor->queue,
                                error->fault == HONE_FAULT_UNAVAILABLE ? HONE_MESSAGE_RETIRE : HONE_MESSAGE_FAULT,
                                error, 0);
}

static struct hone_runner_request *finish_request(struct hone_supervisor *supervisor, double ended_s)
{
    supervisor->idle_since_s = ended_s;
    supervisor->idle_deaths = 0;
    supervisor->runner.rank_was_suspended = false;
    supervisor->runner.served++;
    supervisor->runner.unanswered--;
    return dequeue(supervisor);
}

/* Has the request run again in a new runner, with each wrong entry by itself. */
static void repeat_wrong_entries(struct hone_supervisor *supervisor, const struct hone_answer *outcomes)
{
    end_runner(supervisor);
    if (!is_inside_beside_others(supervisor))
        return;
    struct hone_runner_request *request = dequeue(supervisor);
    for (uint32_t i = 0; i < request->count; i++)
        if (outcomes[i].result.status == HONE_STATUS_WRONG_OUTPUT)
            hone_task_queue_set_apart(request, i);
    hone_task_queue_withdraw(request);
}

static void take_outcomes(struct hone_supervisor *supervisor, struct hone_reader *reply, double began_s, double ended_s)
{
    uint32_t count = supervisor->requests[0]->count;
    struct hone_arena arena = {0};
    struct hone_answer *outcomes = hone_arena_alloc(&arena, count, sizeof *outcomes);
    bool any_wrong = false;
    for (uint32_t i = 0; i < count; i++) {
        hone_get_answer(reply, &arena, &outcomes[i]);
        outcomes[i].result.wait_ms = i ? 0 : 1e3 * fmax(began_s - supervisor->idle_since_s, 0);
        any_wrong |= outcomes[i].result.status == HONE_STATUS_WRONG_OUTPUT;
    }
    if (reply->broken)
        record_failure(supervisor, HONE_STATUS_CRASH, "the runner's reply makes no sense", false);
    else if (any_wrong && (is_inside_after_others(supervisor) || is_inside_beside_others(supervisor)))
        repeat_wrong_entries(supervisor, outcomes);
    else
        hone_task_queue_conclude(supervisor->queue, finish_request(supervisor, ended_s), outcomes);
    hone_arena_clear(&arena);
}

static void take_request_reply(struct hone_supervisor *supervisor, struct hone_reader *reply)
{
    struct hone_error error;
    if (!hone_reply_open(reply, &error)) {
        take_fault(supervisor, &error);
        return;
    }
    double began_s = hone_get_f64(reply), ended_s = hone_get_f64(reply);
    if (!reply->left && supervisor->requests[0]->tasks[0]->dropped) {
        hone_task_queue_withdraw(finish_request(supervisor, ended_s));
        return;
    }
    if (supervisor->requests[0]->kind != HONE_REQUEST_VOTE) {
        take_outcomes(supervisor, reply, began_s, ended_s);
        return;
    }
    uint32_t winner = hone_get_u32(reply) % supervisor->requests[0]->count;
    size_t sample_bytes;
    const void *sample = hone_get_blob(reply, &sample_bytes);
    hone_task_queue_elect(supervisor->queue, finish_request(supervisor, ended_s), winner, sample, sample_bytes);
}

static void take_death(struct hone_supervisor *supervisor)
{
    struct hone_bytes message = {0};
    hone_bytes_puts(&message, "the runner ");
    hone_child_describe_end(supervisor->runner.child, &message);
    if (supervisor->phase == PHASE_SERVING)
        record_failure(supervisor, HONE_STATUS_CRASH, message.data, hone_child_was_killed(supervisor->runner.child));
    else
        fail_start(supervisor, message.data);
    hone_bytes_free(&message);
}

static double run_limit_s(const struct hone_supervisor *supervisor)
{
    const struct hone_runner *runner = &supervisor->runner;
    double limit_s = hone_task_queue_limit_s(supervisor->queue, supervisor->requests[0],
                                             runner->activity.stage == HONE_STAGE_PREPARING);
    return runner->activity.experiment ? fmax(least_experiment_limit_s, experiment_factor * runner->status->usual_s)
                                       : limit_s;
}

static bool is_in_user_code(const struct hone_supervisor *supervisor)
{
    const struct hone_runner *runner = &supervisor->runner;
    return supervisor->phase == PHASE_SERVING && hone_runner_is_in_request(runner, runner->activity) &&
           runner->activity.runs;
}

static double activity_limit_s(const struct hone_supervisor *supervisor)
{
    const struct hone_runner *runner = &supervisor->runner;
    if (runner->activity.stage == HONE_STAGE_WAITING || supervisor->phase == PHASE_OPEN ||
        (supervisor->phase == PHASE_SERVING && !runner->unanswered))
        return INFINITY;
    if (supervisor->phase != PHASE_SERVING)
        return start_limit_s;
    if (!is_in_user_code(supervisor))
        return own_work_limit_s;
    double limit = run_limit_s(supervisor), others = runner->activity.runs - 1;
    return limit + others * fmin(limit, usual_factor * runner->status->usual_s);
}

/* A run may be long, and so may a series of short ones whose length the user has set. */
static bool is_worth_abandoning(struct hone_supervisor *supervisor)
{
    const struct hone_runner *runner = &supervisor->runner;
    struct hone_queued_task *task = supervisor->requests[0]->tasks[0];
    if (!task->dropped)
        return false;
    task->dropped_s = task->dropped_s > 0 ? task->dropped_s : hone_now_s();
    bool is_series = supervisor->queue->setup->settings.min_samples && runner->activity.stage == HONE_STAGE_WORKING;
    return fmax(runner->watch.elapsed_s, is_series ? hone_now_s() - task->dropped_s : 0) > abandon_after_s;
}

static void time_out(struct hone_supervisor *supervisor)
{
    char *message = is_in_user_code(supervisor)
                        ? hone_format("a run took more than %.3g s (--timeout)", run_limit_s(supervisor))
                        : hone_format("the runner did not answer for %.0f s", activity_limit_s(supervisor));
    if (supervisor->phase == PHASE_SERVING)
        record_failure(supervisor, HONE_STATUS_TIMEOUT, message, hone_child_is_stopped(supervisor->runner.child));
    else
        fail_start(supervisor, message);
    free(message);
}

/* Returns whether anything happened. */
static bool watch_runner(struct hone_supervisor *supervisor)
{
    struct hone_runner *runner = &supervisor->runner;
    hone_runner_observe(runner);
    bool any = false;
    struct hone_reader reply;
    while (supervisor->phase != PHASE_ENDING && !supervisor->queue->gave_up &&
           hone_child_receive(runner->child, &reply)) {
        any = true;
        if (supervisor->phase != PHASE_SERVING)
            take_start_reply(supervisor, &reply);
        else if (runner->unanswered)
            take_request_reply(supervisor, &reply);
    }
    if (supervisor->phase == PHASE_ENDING || supervisor->queue->gave_up)
        return any;
    if (runner->child->gone)
        take_death(supervisor);
    else if (runner->child->ending || any)
        return any;
    else if (runner->watch.elapsed_s > activity_limit_s(supervisor))
        time_out(supervisor);
    else if (is_in_user_code(supervisor) && is_worth_abandoning(supervisor))
        end_runner(supervisor);
    return supervisor->phase == PHASE_ENDING;
}

static void start_spare(struct hone_supervisor *supervisor)
{
    struct hone_error error;
    struct hone_child *child = hone_child_start(supervisor->setup.children, &error);
    if (child)
        supervisor->spare = hone_runner_open(child, supervisor->queue, supervisor->setup.turns_folder);
    else
        hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_FAULT, &error, 0);
}

/* A spare that hangs while it opens the device has the turn, and would keep every other runner waiting. */
static void watch_spare(struct hone_runner *spare)
{
    hone_runner_observe(spare);
    if (spare->child->gone || (spare->activity.stage == HONE_STAGE_WORKING && spare->watch.elapsed_s > start_limit_s))
        hone_runner_release(spare);
}

static void replace_runner(struct hone_supervisor *supervisor)
{
    if (!supervisor->spare.child)
        start_spare(supervisor);
    supervisor->runner = supervisor->spare;
    supervisor->spare = (struct hone_runner){0};
    supervisor->spare_tried = supervisor->runner.rank_was_suspended = false;
    supervisor->phase = PHASE_OPENING;
    if (supervisor->runner.child)
        watch_runner(supervisor); /* a spare has usually answered OPEN long ago */
}

bool hone_supervisor_collect(struct hone_supervisor *supervisor)
{
    struct hone_runner *runner = &supervisor->runner;
    if (supervisor->spare.child)
        watch_spare(&supervisor->spare);
    bool changed = runner->child && watch_runner(supervisor);
    if (runner->child && supervisor->phase == PHASE_ENDING && runner->child->gone)
        hone_runner_release(runner);
    if (runner->child || supervisor->queue->gave_up || hone_now_s() < supervisor->next_start_s)
        return changed;
    replace_runner(supervisor);
    return true;
}

double hone_supervisor_slack_s(const struct hone_supervisor *supervisor)
{
    const struct hone_runner *runner = &supervisor->runner;
    if (!runner->unanswered || runner->child->ending)
        return HONE_TICK_S;
    return fmin(HONE_TICK_S, fmin(run_limit_s(supervisor), activity_limit_s(supervisor) - runner->watch.elapsed_s));
}

static void send_requests(struct hone_supervisor *supervisor)
{
    struct hone_runner *runner = &supervisor->runner;
    while (!runner->unanswered && supervisor->request_count && supervisor->requests[0]->tasks[0]->dropped)
        hone_task_queue_withdraw(dequeue(supervisor));
    while (supervisor->request_count < HONE_SLOT_COUNT &&
           (supervisor->requests[supervisor->request_count] = hone_task_queue_next(supervisor->queue)))
        supervisor->request_count++;
    for (uint32_t i = 0; i < supervisor->request_count; i++) {
        const struct hone_runner_request *request = supervisor->requests[i];
        const struct hone_queued_task *task = request->tasks[0];
        hone_runner_update(runner, i, supervisor->queue->workloads[task->workload].loser_ms, task->dropped);
        if (i == runner->unanswered)
            hone_runner_send(runner, supervisor->queue, request);
    }
}

void hone_supervisor_feed(struct hone_supervisor *supervisor)
{
    if (supervisor->phase == PHASE_OPEN && supervisor->setup.builtins->state == HONE_BUILD_DONE) {
        hone_runner_start(&supervisor->runner, &supervisor->setup.builtins->binary, supervisor->fatal_experiments);
        supervisor->phase = PHASE_STARTING;
    }
    if (supervisor->phase != PHASE_SERVING)
        return;
    send_requests(supervisor);
    if (!supervisor->spare_tried)
        start_spare(supervisor);
    supervisor->spare_tried = true;
}
