#include "engine/worker/supervisor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "engine/process/stopwatch.h"

enum {
    START_TRIES = 3,
    IDLE_DEATHS = 8, /* in a row, between requests */
};

static const double first_limit_s = 60, least_limit_s = 5, limit_over_best = 100;
static const double reference_factor = 10; /* a reference kernel is written to be right, not fast */
static const double start_patience_s = 120, own_work_patience_s = 900;
static const double start_pause_s = 0.25; /* for a device to recover, times the failures so far */
static const double abandon_after_s = 1, neighbours_patience_s = 10;
static const double usual_factor =
    10; /* of several queued runs one may take the limit, and the others so much longer than before */

enum phase {
    PHASE_OPENING,
    PHASE_OPEN,
    PHASE_STARTING,
    PHASE_SERVING,
    PHASE_ENDING, /* killed; its kernel and its memory are on the device until it is gone */
};

/* A failure that waits for a new runner to show that the device is healthy. */
struct pending_failure {
    bool pending;
    bool doubtful; /* the request is then run again */
    bool in_preparation;
    uint32_t entry;
    enum hone_status status;
    struct hone_bytes message, log;
    double wait_ms, check_ms;
};

struct hone_supervisor {
    struct hone_supervisor_setup setup;
    struct hone_task_queue *queue;
    struct hone_child *child, *spare;
    bool spare_tried; /* for this child; a device in exclusive mode has room for no spare */
    enum phase phase;
    uint32_t failed_starts, idle_deaths;
    double next_start_s, postponed_s;

    /* The queue outlives the child, and is sent again to the next. */
    struct hone_runner_request *requests[HONE_SLOT_COUNT];
    uint32_t queued, sent;
    uint32_t served; /* by this child; request number n has slot n % HONE_SLOT_COUNT */
    bool *has_reference;
    size_t reference_capacity;

    struct hone_activity activity; /* as last seen */
    struct hone_stopwatch watch;   /* of that activity */
    bool was_suspended;            /* the rank, since the last reply */
    double idle_since_s;
    struct pending_failure pending_failure;
};

static struct hone_runner_status *runner_status_of(const struct hone_child *child)
{
    return child->shared;
}

static void open_measurer(const struct hone_supervisor *supervisor, struct hone_child *child)
{
    const struct hone_task_queue *queue = supervisor->queue;
    runner_status_of(child)->rank_seen_s = hone_now_s();
    struct hone_bytes frame = hone_request_begin(HONE_REQUEST_OPEN);
    hone_put_backend(&frame, queue->backend);
    hone_bytes_append(&frame, &queue->device, sizeof queue->device);
    hone_bytes_append(&frame, &queue->setup->settings, sizeof queue->setup->settings);
    hone_put_text(&frame, supervisor->setup.turns_folder);
    hone_snapshot_encode(&queue->setup->problem->snapshot, &frame);
    hone_child_send(child, &frame);
}

static void restart_watch(struct hone_supervisor *supervisor)
{
    supervisor->watch = (struct hone_stopwatch){.last_s = hone_now_s()};
}

static void adopt(struct hone_supervisor *supervisor, struct hone_child *child)
{
    supervisor->child = child;
    supervisor->phase = PHASE_OPENING;
    supervisor->sent = supervisor->served = 0;
    supervisor->spare_tried = supervisor->was_suspended = false;
    for (size_t i = 0; i < supervisor->reference_capacity; i++)
        supervisor->has_reference[i] = false;
    runner_status_of(child)->rank_seen_s = hone_now_s();
    restart_watch(supervisor);
}

struct hone_supervisor *hone_supervisor_create(const struct hone_supervisor_setup *setup)
{
    struct hone_supervisor *supervisor = hone_alloc(1, sizeof *supervisor);
    supervisor->setup = *setup;
    supervisor->queue = setup->queue;
    supervisor->idle_since_s = setup->began_s;
    open_measurer(supervisor, setup->first_child);
    adopt(supervisor, setup->first_child);
    return supervisor;
}

static void clear_pending_failure(struct pending_failure *pending_failure)
{
    hone_bytes_free(&pending_failure->message);
    hone_bytes_free(&pending_failure->log);
    *pending_failure = (struct pending_failure){0};
}

void hone_supervisor_destroy(struct hone_supervisor *supervisor)
{
    if (!supervisor)
        return;
    for (uint32_t i = 0; i < supervisor->queued; i++)
        hone_task_queue_withdraw(supervisor->requests[i]);
    clear_pending_failure(&supervisor->pending_failure);
    free(supervisor->has_reference);
    free(supervisor);
}

static struct hone_runner_request *dequeue(struct hone_supervisor *supervisor)
{
    struct hone_runner_request *request = supervisor->requests[0];
    memmove(supervisor->requests, supervisor->requests + 1,
            --supervisor->queued * sizeof(struct hone_runner_request *));
    return request;
}

static void end_child(struct hone_supervisor *supervisor)
{
    hone_child_kill(supervisor->child);
    supervisor->phase = PHASE_ENDING;
}

static void retire(struct hone_supervisor *supervisor, const char *reason)
{
    const struct pending_failure *pending_failure = &supervisor->pending_failure;
    const struct hone_device_info *device = &supervisor->queue->device;
    struct hone_error error;
    hone_fail(&error, HONE_FAULT_DEVICE, "device %u (%s) does not work: %s", device->index, device->model, reason);
    bool suspected = pending_failure->pending && !pending_failure->in_preparation;
    hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_RETIRE, &error,
                            suspected ? supervisor->requests[0]->tasks[pending_failure->entry]->id : 0);
}

static void fail_start(struct hone_supervisor *supervisor, const char *reason)
{
    end_child(supervisor);
    supervisor->next_start_s = hone_now_s() + start_pause_s * supervisor->failed_starts;
    if (++supervisor->failed_starts == START_TRIES)
        retire(supervisor, reason);
}

/* A kernel that runs in the runner's own memory can leave damage there that a later one trips over. */
static bool may_be_corrupt(const struct hone_supervisor *supervisor)
{
    return supervisor->queue->device.is_cpu && supervisor->served > 0;
}

static bool has_company(const struct hone_supervisor *supervisor)
{
    return supervisor->queue->device.is_cpu && supervisor->requests[0]->count > 1;
}

static void confirm_failure(struct hone_supervisor *supervisor)
{
    const struct pending_failure *pending_failure = &supervisor->pending_failure;
    const struct hone_reference *reference = supervisor->requests[0]->tasks[pending_failure->entry]->reference;
    if (pending_failure->in_preparation && reference) {
        hone_task_queue_blame_reference(supervisor->queue, reference, pending_failure->status,
                                        pending_failure->message.data);
    } else if (pending_failure->in_preparation) {
        struct hone_error error;
        hone_fail(&error, HONE_FAULT_SYSTEM, "cannot set up the arguments on the device: %s",
                  pending_failure->message.data);
        hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_FAULT, &error, 0);
    } else if (pending_failure->status == HONE_STATUS_CRASH && has_company(supervisor)) {
        hone_task_queue_set_apart(supervisor->requests[0], pending_failure->entry);
        hone_task_queue_withdraw(dequeue(supervisor));
    } else {
        struct hone_result result = hone_result_blank(pending_failure->status);
        result.message = pending_failure->message.data;
        result.log = hone_bytes_text(&pending_failure->log);
        result.wait_ms = pending_failure->wait_ms;
        result.check_ms = pending_failure->check_ms;
        hone_task_queue_blame(supervisor->queue, dequeue(supervisor), pending_failure->entry, &result);
    }
}

static bool is_in_request(const struct hone_supervisor *supervisor, struct hone_activity activity)
{
    return supervisor->sent && activity.stage >= HONE_STAGE_PREPARING &&
           activity.slot == supervisor->served % HONE_SLOT_COUNT;
}

/* Ends the child, which failed with that status, and works out what that will mean if the device proves healthy. */
static void record_failure(struct hone_supervisor *supervisor, enum hone_status status, const char *message,
                           bool from_outside)
{
    const struct hone_runner_status *runner_status = runner_status_of(supervisor->child);
    struct hone_activity activity = status == HONE_STATUS_TIMEOUT ? supervisor->activity : runner_status->activity;
    /* A request can also run to its end and have spoiled the channel for its reply. */
    if (!is_in_request(supervisor, activity) && status == HONE_STATUS_CRASH &&
        runner_status->begun > supervisor->served)
        activity =
            (struct hone_activity){.stage = HONE_STAGE_WORKING, .slot = supervisor->served % HONE_SLOT_COUNT & 1};
    end_child(supervisor);
    if (from_outside && supervisor->was_suspended)
        return;
    if (!is_in_request(supervisor, activity)) {
        if (++supervisor->idle_deaths == IDLE_DEATHS)
            retire(supervisor, message);
        return;
    }
    struct hone_runner_request *request = supervisor->requests[0];
    bool doubtful =
        from_outside ? !request->unexplained_failures++ : status == HONE_STATUS_CRASH && may_be_corrupt(supervisor);
    double now_s = hone_now_s();
    supervisor->pending_failure = (struct pending_failure){
        .pending = true,
        .doubtful = doubtful,
        .in_preparation = activity.stage == HONE_STAGE_PREPARING,
        .entry = HONE_MIN((uint32_t)activity.entry, request->count - 1),
        .status = status,
        .wait_ms = 1e3 * fmax(runner_status->turn_began_s - supervisor->idle_since_s, 0),
        .check_ms = 1e3 * fmax(now_s - runner_status->turn_began_s, 0),
    };
    hone_bytes_puts(&supervisor->pending_failure.message, message);
    hone_bytes_puts(&supervisor->pending_failure.log, hone_child_printed(supervisor->child));
    if (!doubtful)
        supervisor->idle_since_s = now_s;
}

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
        if (supervisor->pending_failure.pending && !supervisor->pending_failure.doubtful)
            confirm_failure(supervisor);
        clear_pending_failure(&supervisor->pending_failure);
    }
}

static void take_fault(struct hone_supervisor *supervisor, const struct hone_error *error)
{
    if (error->fault == HONE_FAULT_DEVICE)
        record_failure(supervisor, HONE_STATUS_CRASH, error->message, false);
    else if (may_be_corrupt(supervisor))
        end_child(supervisor);
    else
        hone_task_queue_give_up(supervisor->queue,
                                error->fault == HONE_FAULT_UNAVAILABLE ? HONE_MESSAGE_RETIRE : HONE_MESSAGE_FAULT,
                                error, 0);
}

static struct hone_runner_request *finish_request(struct hone_supervisor *supervisor, double ended_s)
{
    supervisor->idle_since_s = ended_s;
    supervisor->idle_deaths = 0;
    supervisor->was_suspended = false;
    supervisor->served++;
    supervisor->sent--;
    return dequeue(supervisor);
}

/* Has the request run again in a new runner, with each wrong entry by itself. */
static void confirm_wrong(struct hone_supervisor *supervisor, const struct hone_outcome *outcomes)
{
    end_child(supervisor);
    if (!has_company(supervisor))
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
    struct hone_outcome *outcomes = hone_arena_alloc(&arena, count, sizeof *outcomes);
    bool any_wrong = false;
    for (uint32_t i = 0; i < count; i++) {
        hone_get_outcome(reply, &arena, &outcomes[i]);
        outcomes[i].result.wait_ms = i ? 0 : 1e3 * fmax(began_s - supervisor->idle_since_s, 0);
        any_wrong |= outcomes[i].result.status == HONE_STATUS_WRONG_OUTPUT;
    }
    if (reply->broken)
        record_failure(supervisor, HONE_STATUS_CRASH, "the runner's reply makes no sense", false);
    else if (any_wrong && (may_be_corrupt(supervisor) || has_company(supervisor)))
        confirm_wrong(supervisor, outcomes);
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
    hone_child_describe_end(supervisor->child, &message);
    if (supervisor->phase == PHASE_SERVING)
        record_failure(supervisor, HONE_STATUS_CRASH, message.data, hone_child_was_killed(supervisor->child));
    else
        fail_start(supervisor, message.data);
    hone_bytes_free(&message);
}

/* Of one run. What has been `ok` before may have been so under the first limit, which therefore still holds for it. */
static double limit_s(const struct hone_supervisor *supervisor)
{
    const struct hone_device_evaluator_setup *setup = supervisor->queue->setup;
    const struct hone_runner_request *request = supervisor->requests[0];
    bool preparing = supervisor->activity.stage == HONE_STAGE_PREPARING;
    double best_ms = supervisor->queue->bounds[request->tasks[0]->workload].best_ms;
    double limit = isfinite(best_ms) ? fmax(least_limit_s, 1e-3 * limit_over_best * best_ms) : first_limit_s;
    if (preparing || request->kind == HONE_REQUEST_PLAYOFF || request->kind == HONE_REQUEST_VOTE)
        limit = fmax(limit, first_limit_s);
    if (setup->timeout_s > 0)
        limit = setup->timeout_s;
    return preparing && setup->problem->reference_kind == HONE_REFERENCE_KERNEL ? reference_factor * limit : limit;
}

static bool is_launching(const struct hone_supervisor *supervisor)
{
    return supervisor->phase == PHASE_SERVING && is_in_request(supervisor, supervisor->activity) &&
           supervisor->activity.runs;
}

/* How long the present activity may take. */
static double allowance_s(const struct hone_supervisor *supervisor)
{
    if (supervisor->activity.stage == HONE_STAGE_WAITING || supervisor->phase == PHASE_OPEN ||
        (supervisor->phase == PHASE_SERVING && !supervisor->sent))
        return INFINITY;
    if (supervisor->phase != PHASE_SERVING)
        return start_patience_s;
    if (!is_launching(supervisor))
        return own_work_patience_s;
    double limit = limit_s(supervisor), others = supervisor->activity.runs - 1;
    return limit + others * fmin(limit, usual_factor * runner_status_of(supervisor->child)->usual_s);
}

/* Before a workload's first `ok` the limit is long, and a point that never ends would keep all others from the device
 * and so from shortening it. Returns whether it has sent the present point to the back. */
static bool postpone(struct hone_supervisor *supervisor)
{
    if (!is_launching(supervisor) || supervisor->activity.stage != HONE_STAGE_WORKING ||
        supervisor->activity.runs > 1 || supervisor->watch.elapsed_s <= least_limit_s ||
        supervisor->queue->setup->timeout_s > 0 ||
        !hone_task_queue_postpone(supervisor->queue, supervisor->requests[0]))
        return false;
    supervisor->postponed_s = hone_now_s();
    end_child(supervisor);
    hone_task_queue_withdraw(dequeue(supervisor));
    return true;
}

static void time_out(struct hone_supervisor *supervisor)
{
    char *message = is_launching(supervisor)
                        ? hone_format("a run took more than %.3g s (--timeout)", limit_s(supervisor))
                        : hone_format("the runner did not answer for %.0f s", allowance_s(supervisor));
    if (supervisor->phase == PHASE_SERVING)
        record_failure(supervisor, HONE_STATUS_TIMEOUT, message, hone_child_is_stopped(supervisor->child));
    else
        fail_start(supervisor, message);
    free(message);
}

static void look_at_runner_status(struct hone_supervisor *supervisor)
{
    struct hone_runner_status *runner_status = runner_status_of(supervisor->child);
    struct hone_activity activity = runner_status->activity;
    double changed_s = runner_status->changed_s, now_s = hone_now_s();
    supervisor->was_suspended |= now_s - runner_status->rank_seen_s > HONE_STOPPED_PATIENCE_S / 2;
    runner_status->rank_seen_s = now_s;
    if (activity.serial != supervisor->activity.serial)
        supervisor->watch = (struct hone_stopwatch){.last_s = changed_s};
    supervisor->activity = activity;
    hone_stopwatch_read(&supervisor->watch, now_s);
}

/* Returns whether anything happened. */
static bool watch_child(struct hone_supervisor *supervisor)
{
    look_at_runner_status(supervisor);
    bool any = false;
    struct hone_reader reply;
    while (supervisor->phase != PHASE_ENDING && !supervisor->queue->over &&
           hone_child_receive(supervisor->child, &reply)) {
        any = true;
        if (supervisor->phase != PHASE_SERVING)
            take_start_reply(supervisor, &reply);
        else if (supervisor->sent)
            take_request_reply(supervisor, &reply);
    }
    if (supervisor->phase == PHASE_ENDING || supervisor->queue->over)
        return any;
    if (supervisor->child->gone)
        take_death(supervisor);
    else if (supervisor->child->ending || any)
        return any;
    else if (supervisor->watch.elapsed_s > allowance_s(supervisor))
        time_out(supervisor);
    else if (is_launching(supervisor) && supervisor->requests[0]->tasks[0]->dropped &&
             supervisor->watch.elapsed_s > abandon_after_s)
        end_child(supervisor);
    else
        return postpone(supervisor);
    return true;
}

static struct hone_child *start_child(struct hone_supervisor *supervisor)
{
    struct hone_error error;
    struct hone_child *child = hone_child_start(supervisor->setup.children, &error);
    if (child)
        open_measurer(supervisor, child);
    else
        hone_task_queue_give_up(supervisor->queue, HONE_MESSAGE_FAULT, &error, 0);
    return child;
}

/* One that hangs while it opens the device holds the turn. */
static void look_after_spare(struct hone_supervisor *supervisor)
{
    struct hone_runner_status *runner_status = runner_status_of(supervisor->spare);
    struct hone_activity activity = runner_status->activity;
    runner_status->rank_seen_s = hone_now_s();
    if (supervisor->spare->gone || (activity.stage == HONE_STAGE_WORKING &&
                                    runner_status->rank_seen_s > runner_status->changed_s + start_patience_s))
        hone_child_release(&supervisor->spare);
}

void hone_supervisor_collect(struct hone_supervisor *supervisor, bool *changed)
{
    if (supervisor->queue->awaits_neighbours && hone_now_s() > supervisor->postponed_s + neighbours_patience_s) {
        supervisor->queue->awaits_neighbours = false;
        *changed = true;
    }
    if (supervisor->spare)
        look_after_spare(supervisor);
    if (supervisor->child)
        *changed |= watch_child(supervisor);
    if (supervisor->child && supervisor->phase == PHASE_ENDING && supervisor->child->gone)
        hone_child_release(&supervisor->child);
    if (supervisor->child || supervisor->queue->over || hone_now_s() < supervisor->next_start_s)
        return;
    struct hone_child *child = supervisor->spare ? supervisor->spare : start_child(supervisor);
    supervisor->spare = NULL;
    if (child) {
        adopt(supervisor, child);
        watch_child(supervisor); /* a spare has answered already */
    }
    *changed = true;
}

double hone_supervisor_slack_s(const struct hone_supervisor *supervisor)
{
    if (!supervisor->child || supervisor->child->ending || !supervisor->sent)
        return HONE_TICK_S;
    return fmin(HONE_TICK_S, fmin(limit_s(supervisor), allowance_s(supervisor) - supervisor->watch.elapsed_s));
}

static void send_reference(struct hone_supervisor *supervisor, const struct hone_reference *reference)
{
    supervisor->has_reference =
        hone_reserve(supervisor->has_reference, &supervisor->reference_capacity, reference->number + 1, sizeof(bool));
    if (supervisor->has_reference[reference->number])
        return;
    supervisor->has_reference[reference->number] = true;
    struct hone_bytes frame = hone_request_begin(HONE_REQUEST_REFERENCE);
    hone_put_u32(&frame, reference->number);
    hone_bytes_append(&frame, reference->point, supervisor->queue->setup->problem->layout.count * sizeof(hone_choice));
    hone_put_binary(&frame, &reference->build->binary);
    hone_put_blob(&frame, reference->sample.data, reference->sample.size);
    hone_child_send(supervisor->child, &frame);
}

static void post_bounds(struct hone_supervisor *supervisor, uint32_t position)
{
    runner_status_of(supervisor->child)->loser_ms[(supervisor->served + position) % HONE_SLOT_COUNT] =
        supervisor->queue->bounds[supervisor->requests[position]->tasks[0]->workload].loser_ms;
}

static void send_request(struct hone_supervisor *supervisor)
{
    const struct hone_runner_request *request = supervisor->requests[supervisor->sent];
    struct hone_bytes frame = hone_request_begin(request->kind);
    hone_put_u8(&frame, (uint8_t)((supervisor->served + supervisor->sent) % HONE_SLOT_COUNT));
    hone_put_u8(&frame, request->defaults_vote);
    hone_put_u32(&frame, request->count);
    for (uint32_t i = 0; i < request->count; i++) {
        const struct hone_queued_task *task = request->tasks[i];
        if (task->reference)
            send_reference(supervisor, task->reference);
        hone_bytes_append(&frame, task->point, supervisor->queue->setup->problem->layout.count * sizeof(hone_choice));
        hone_put_binary(&frame, &task->build->binary);
        hone_put_u32(&frame, task->reference ? task->reference->number : HONE_NO_REFERENCE);
    }
    post_bounds(supervisor, supervisor->sent);
    if (!supervisor->sent++)
        restart_watch(supervisor);
    hone_child_send(supervisor->child, &frame);
}

static void fill_requests(struct hone_supervisor *supervisor)
{
    while (!supervisor->sent && supervisor->queued && supervisor->requests[0]->tasks[0]->dropped)
        hone_task_queue_withdraw(dequeue(supervisor));
    for (uint32_t i = 0; i < supervisor->sent; i++)
        post_bounds(supervisor, i);
    while (supervisor->queued < HONE_SLOT_COUNT &&
           (supervisor->requests[supervisor->queued] = hone_task_queue_next(supervisor->queue)))
        supervisor->queued++;
    while (supervisor->sent < supervisor->queued)
        send_request(supervisor);
}

void hone_supervisor_feed(struct hone_supervisor *supervisor)
{
    if (!supervisor->child)
        return;
    if (supervisor->phase == PHASE_OPEN && supervisor->setup.builtins->state == HONE_BUILD_DONE) {
        struct hone_bytes frame = hone_request_begin(HONE_REQUEST_START);
        hone_put_binary(&frame, &supervisor->setup.builtins->binary);
        hone_child_send(supervisor->child, &frame);
        supervisor->phase = PHASE_STARTING;
        restart_watch(supervisor);
    }
    if (supervisor->phase != PHASE_SERVING)
        return;
    fill_requests(supervisor);
    if (!supervisor->spare_tried)
        supervisor->spare = start_child(supervisor);
    supervisor->spare_tried = true;
}
