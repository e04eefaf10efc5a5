#include "engine/worker/supervisor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "engine/process/stopwatch.h"

enum {
    START_TRIES = 3,
    IDLE_DEATHS = 8, /* in a row, between trials */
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
struct charge {
    bool pending;
    bool doubtful; /* the trial is then run again */
    bool in_preparation;
    uint32_t entry;
    enum hone_status status;
    struct hone_bytes message, log;
    double wait_ms, check_ms;
};

struct hone_runner {
    struct hone_runner_setup setup;
    struct hone_agenda *agenda;
    struct hone_child *child, *spare;
    bool spare_tried; /* for this child; a device in exclusive mode has room for no spare */
    enum phase phase;
    uint32_t failed_starts, idle_deaths;
    double next_start_s, postponed_s;

    /* The queue outlives the child, and is sent again to the next. */
    struct hone_trial *queue[HONE_SLOT_COUNT];
    uint32_t queued, sent;
    uint32_t served; /* by this child; trial number n has slot n % HONE_SLOT_COUNT */
    bool *has_authority;
    size_t authority_capacity;

    struct hone_activity activity; /* as last seen */
    struct hone_stopwatch watch;   /* of that activity */
    bool was_suspended;            /* the rank, since the last reply */
    double idle_since_s;
    struct charge charge;
};

static struct hone_board *board_of(const struct hone_child *child)
{
    return child->shared;
}

static void open_rig(const struct hone_runner *runner, struct hone_child *child)
{
    const struct hone_agenda *agenda = runner->agenda;
    board_of(child)->rank_seen_s = hone_now_s();
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_OPEN);
    hone_put_backend(&request, agenda->backend);
    hone_bytes_append(&request, &agenda->device, sizeof agenda->device);
    hone_bytes_append(&request, &agenda->setup->settings, sizeof agenda->setup->settings);
    hone_put_text(&request, runner->setup.turns_folder);
    hone_snapshot_encode(&agenda->setup->problem->snapshot, &request);
    hone_child_send(child, &request);
}

static void restart_watch(struct hone_runner *runner)
{
    runner->watch = (struct hone_stopwatch){.last_s = hone_now_s()};
}

static void adopt(struct hone_runner *runner, struct hone_child *child)
{
    runner->child = child;
    runner->phase = PHASE_OPENING;
    runner->sent = runner->served = 0;
    runner->spare_tried = runner->was_suspended = false;
    for (size_t i = 0; i < runner->authority_capacity; i++)
        runner->has_authority[i] = false;
    board_of(child)->rank_seen_s = hone_now_s();
    restart_watch(runner);
}

struct hone_runner *hone_runner_create(const struct hone_runner_setup *setup)
{
    struct hone_runner *runner = hone_alloc(1, sizeof *runner);
    runner->setup = *setup;
    runner->agenda = setup->agenda;
    runner->idle_since_s = setup->began_s;
    open_rig(runner, setup->scout);
    adopt(runner, setup->scout);
    return runner;
}

static void clear_charge(struct charge *charge)
{
    hone_bytes_free(&charge->message);
    hone_bytes_free(&charge->log);
    *charge = (struct charge){0};
}

void hone_runner_destroy(struct hone_runner *runner)
{
    if (!runner)
        return;
    for (uint32_t i = 0; i < runner->queued; i++)
        hone_agenda_withdraw(runner->queue[i]);
    clear_charge(&runner->charge);
    free(runner->has_authority);
    free(runner);
}

static struct hone_trial *dequeue(struct hone_runner *runner)
{
    struct hone_trial *trial = runner->queue[0];
    memmove(runner->queue, runner->queue + 1, --runner->queued * sizeof(struct hone_trial *));
    return trial;
}

static void end_child(struct hone_runner *runner)
{
    hone_child_kill(runner->child);
    runner->phase = PHASE_ENDING;
}

static void retire(struct hone_runner *runner, const char *reason)
{
    const struct charge *charge = &runner->charge;
    const struct hone_device_info *device = &runner->agenda->device;
    struct hone_error error;
    hone_fail(&error, HONE_FAULT_DEVICE, "device %u (%s) does not work: %s", device->index, device->model, reason);
    bool suspected = charge->pending && !charge->in_preparation;
    hone_agenda_give_up(runner->agenda, HONE_MESSAGE_RETIRE, &error,
                        suspected ? runner->queue[0]->chores[charge->entry]->id : 0);
}

static void fail_start(struct hone_runner *runner, const char *reason)
{
    end_child(runner);
    runner->next_start_s = hone_now_s() + start_pause_s * runner->failed_starts;
    if (++runner->failed_starts == START_TRIES)
        retire(runner, reason);
}

/* A kernel that runs in the runner's own memory can leave damage there that a later one trips over. */
static bool may_be_corrupt(const struct hone_runner *runner)
{
    return runner->agenda->device.is_cpu && runner->served > 0;
}

static bool has_company(const struct hone_runner *runner)
{
    return runner->agenda->device.is_cpu && runner->queue[0]->count > 1;
}

static void convict(struct hone_runner *runner)
{
    const struct charge *charge = &runner->charge;
    const struct hone_authority *authority = runner->queue[0]->chores[charge->entry]->authority;
    if (charge->in_preparation && authority) {
        hone_agenda_blame_authority(runner->agenda, authority, charge->status, charge->message.data);
    } else if (charge->in_preparation) {
        struct hone_error error;
        hone_fail(&error, HONE_FAULT_SYSTEM, "cannot set up the arguments on the device: %s", charge->message.data);
        hone_agenda_give_up(runner->agenda, HONE_MESSAGE_FAULT, &error, 0);
    } else if (charge->status == HONE_STATUS_CRASH && has_company(runner)) {
        hone_agenda_set_apart(runner->queue[0], charge->entry);
        hone_agenda_withdraw(dequeue(runner));
    } else {
        struct hone_result result = hone_result_blank(charge->status);
        result.message = charge->message.data;
        result.log = hone_bytes_text(&charge->log);
        result.wait_ms = charge->wait_ms;
        result.check_ms = charge->check_ms;
        hone_agenda_blame(runner->agenda, dequeue(runner), charge->entry, &result);
    }
}

static bool is_in_trial(const struct hone_runner *runner, struct hone_activity activity)
{
    return runner->sent && activity.stage >= HONE_STAGE_PREPARING && activity.slot == runner->served % HONE_SLOT_COUNT;
}

/* Ends the child, which failed with that status, and works out what that will mean if the device proves healthy. */
static void accuse(struct hone_runner *runner, enum hone_status status, const char *message, bool from_outside)
{
    const struct hone_board *board = board_of(runner->child);
    struct hone_activity activity = status == HONE_STATUS_TIMEOUT ? runner->activity : board->activity;
    /* A trial can also run to its end and have spoiled the channel for its reply. */
    if (!is_in_trial(runner, activity) && status == HONE_STATUS_CRASH && board->begun > runner->served)
        activity = (struct hone_activity){.stage = HONE_STAGE_WORKING, .slot = runner->served % HONE_SLOT_COUNT & 1};
    end_child(runner);
    if (from_outside && runner->was_suspended)
        return;
    if (!is_in_trial(runner, activity)) {
        if (++runner->idle_deaths == IDLE_DEATHS)
            retire(runner, message);
        return;
    }
    struct hone_trial *trial = runner->queue[0];
    bool doubtful = from_outside ? !trial->mishaps++ : status == HONE_STATUS_CRASH && may_be_corrupt(runner);
    double now_s = hone_now_s();
    runner->charge = (struct charge){
        .pending = true,
        .doubtful = doubtful,
        .in_preparation = activity.stage == HONE_STAGE_PREPARING,
        .entry = HONE_MIN((uint32_t)activity.entry, trial->count - 1),
        .status = status,
        .wait_ms = 1e3 * fmax(board->turn_began_s - runner->idle_since_s, 0),
        .check_ms = 1e3 * fmax(now_s - board->turn_began_s, 0),
    };
    hone_bytes_puts(&runner->charge.message, message);
    hone_bytes_puts(&runner->charge.log, hone_child_printed(runner->child));
    if (!doubtful)
        runner->idle_since_s = now_s;
}

static void take_start_reply(struct hone_runner *runner, struct hone_reader *reply)
{
    struct hone_error error;
    if (!hone_reply_open(reply, &error)) {
        if (error.fault == HONE_FAULT_INPUT)
            hone_agenda_give_up(runner->agenda, HONE_MESSAGE_FAULT, &error, 0);
        else
            fail_start(runner, error.message);
    } else if (runner->phase == PHASE_OPENING) {
        runner->phase = PHASE_OPEN;
    } else {
        runner->phase = PHASE_SERVING;
        runner->failed_starts = 0;
        if (runner->charge.pending && !runner->charge.doubtful)
            convict(runner);
        clear_charge(&runner->charge);
    }
}

static void take_fault(struct hone_runner *runner, const struct hone_error *error)
{
    if (error->fault == HONE_FAULT_DEVICE)
        accuse(runner, HONE_STATUS_CRASH, error->message, false);
    else if (may_be_corrupt(runner))
        end_child(runner);
    else
        hone_agenda_give_up(runner->agenda,
                            error->fault == HONE_FAULT_UNAVAILABLE ? HONE_MESSAGE_RETIRE : HONE_MESSAGE_FAULT, error,
                            0);
}

static struct hone_trial *finish_trial(struct hone_runner *runner, double ended_s)
{
    runner->idle_since_s = ended_s;
    runner->idle_deaths = 0;
    runner->was_suspended = false;
    runner->served++;
    runner->sent--;
    return dequeue(runner);
}

/* Has the trial run again in a new runner, with each wrong entry by itself. */
static void confirm_wrong(struct hone_runner *runner, const struct hone_outcome *outcomes)
{
    end_child(runner);
    if (!has_company(runner))
        return;
    struct hone_trial *trial = dequeue(runner);
    for (uint32_t i = 0; i < trial->count; i++)
        if (outcomes[i].result.status == HONE_STATUS_WRONG_OUTPUT)
            hone_agenda_set_apart(trial, i);
    hone_agenda_withdraw(trial);
}

static void take_outcomes(struct hone_runner *runner, struct hone_reader *reply, double began_s, double ended_s)
{
    uint32_t count = runner->queue[0]->count;
    struct hone_arena arena = {0};
    struct hone_outcome *outcomes = hone_arena_alloc(&arena, count, sizeof *outcomes);
    bool any_wrong = false;
    for (uint32_t i = 0; i < count; i++) {
        hone_get_outcome(reply, &arena, &outcomes[i]);
        outcomes[i].result.wait_ms = i ? 0 : 1e3 * fmax(began_s - runner->idle_since_s, 0);
        any_wrong |= outcomes[i].result.status == HONE_STATUS_WRONG_OUTPUT;
    }
    if (reply->broken)
        accuse(runner, HONE_STATUS_CRASH, "the runner's reply makes no sense", false);
    else if (any_wrong && (may_be_corrupt(runner) || has_company(runner)))
        confirm_wrong(runner, outcomes);
    else
        hone_agenda_conclude(runner->agenda, finish_trial(runner, ended_s), outcomes);
    hone_arena_clear(&arena);
}

static void take_trial_reply(struct hone_runner *runner, struct hone_reader *reply)
{
    struct hone_error error;
    if (!hone_reply_open(reply, &error)) {
        take_fault(runner, &error);
        return;
    }
    double began_s = hone_get_f64(reply), ended_s = hone_get_f64(reply);
    if (runner->queue[0]->kind != HONE_REQUEST_VOTE) {
        take_outcomes(runner, reply, began_s, ended_s);
        return;
    }
    uint32_t winner = hone_get_u32(reply) % runner->queue[0]->count;
    size_t sample_bytes;
    const void *sample = hone_get_blob(reply, &sample_bytes);
    hone_agenda_elect(runner->agenda, finish_trial(runner, ended_s), winner, sample, sample_bytes);
}

static void take_death(struct hone_runner *runner)
{
    struct hone_bytes message = {0};
    hone_bytes_puts(&message, "the runner ");
    hone_child_describe_end(runner->child, &message);
    if (runner->phase == PHASE_SERVING)
        accuse(runner, HONE_STATUS_CRASH, message.data, hone_child_was_killed(runner->child));
    else
        fail_start(runner, message.data);
    hone_bytes_free(&message);
}

/* Of one run. What has been `ok` before may have been so under the first limit, which therefore still holds for it. */
static double limit_s(const struct hone_runner *runner)
{
    const struct hone_live_setup *setup = runner->agenda->setup;
    const struct hone_trial *trial = runner->queue[0];
    bool preparing = runner->activity.stage == HONE_STAGE_PREPARING;
    double best_ms = runner->agenda->bounds[trial->chores[0]->workload].best_ms;
    double limit = isfinite(best_ms) ? fmax(least_limit_s, 1e-3 * limit_over_best * best_ms) : first_limit_s;
    if (preparing || trial->kind == HONE_REQUEST_PLAYOFF || trial->kind == HONE_REQUEST_VOTE)
        limit = fmax(limit, first_limit_s);
    if (setup->timeout_s > 0)
        limit = setup->timeout_s;
    return preparing && setup->problem->oracle == HONE_ORACLE_KERNEL ? reference_factor * limit : limit;
}

static bool is_launching(const struct hone_runner *runner)
{
    return runner->phase == PHASE_SERVING && is_in_trial(runner, runner->activity) && runner->activity.runs;
}

/* How long the present activity may take. */
static double allowance_s(const struct hone_runner *runner)
{
    if (runner->activity.stage == HONE_STAGE_WAITING || runner->phase == PHASE_OPEN ||
        (runner->phase == PHASE_SERVING && !runner->sent))
        return INFINITY;
    if (runner->phase != PHASE_SERVING)
        return start_patience_s;
    if (!is_launching(runner))
        return own_work_patience_s;
    double limit = limit_s(runner), others = runner->activity.runs - 1;
    return limit + others * fmin(limit, usual_factor * board_of(runner->child)->usual_s);
}

/* Before a workload's first `ok` the limit is long, and a point that never ends would keep all others from the device
 * and so from shortening it. Returns whether it has sent the present point to the back. */
static bool postpone(struct hone_runner *runner)
{
    if (!is_launching(runner) || runner->activity.stage != HONE_STAGE_WORKING || runner->activity.runs > 1 ||
        runner->watch.elapsed_s <= least_limit_s || runner->agenda->setup->timeout_s > 0 ||
        !hone_agenda_postpone(runner->agenda, runner->queue[0]))
        return false;
    runner->postponed_s = hone_now_s();
    end_child(runner);
    hone_agenda_withdraw(dequeue(runner));
    return true;
}

static void time_out(struct hone_runner *runner)
{
    char *message = is_launching(runner) ? hone_format("a run took more than %.3g s (--timeout)", limit_s(runner))
                                         : hone_format("the runner did not answer for %.0f s", allowance_s(runner));
    if (runner->phase == PHASE_SERVING)
        accuse(runner, HONE_STATUS_TIMEOUT, message, hone_child_is_stopped(runner->child));
    else
        fail_start(runner, message);
    free(message);
}

static void look_at_board(struct hone_runner *runner)
{
    struct hone_board *board = board_of(runner->child);
    struct hone_activity activity = board->activity;
    double changed_s = board->changed_s, now_s = hone_now_s();
    runner->was_suspended |= now_s - board->rank_seen_s > HONE_STOPPED_PATIENCE_S / 2;
    board->rank_seen_s = now_s;
    if (activity.serial != runner->activity.serial)
        runner->watch = (struct hone_stopwatch){.last_s = changed_s};
    runner->activity = activity;
    hone_stopwatch_read(&runner->watch, now_s);
}

/* Returns whether anything happened. */
static bool attend(struct hone_runner *runner)
{
    look_at_board(runner);
    bool any = false;
    struct hone_reader reply;
    while (runner->phase != PHASE_ENDING && !runner->agenda->over && hone_child_receive(runner->child, &reply)) {
        any = true;
        if (runner->phase != PHASE_SERVING)
            take_start_reply(runner, &reply);
        else if (runner->sent)
            take_trial_reply(runner, &reply);
    }
    if (runner->phase == PHASE_ENDING || runner->agenda->over)
        return any;
    if (runner->child->gone)
        take_death(runner);
    else if (runner->child->ending || any)
        return any;
    else if (runner->watch.elapsed_s > allowance_s(runner))
        time_out(runner);
    else if (is_launching(runner) && runner->queue[0]->chores[0]->dropped && runner->watch.elapsed_s > abandon_after_s)
        end_child(runner);
    else
        return postpone(runner);
    return true;
}

static struct hone_child *start_child(struct hone_runner *runner)
{
    struct hone_error error;
    struct hone_child *child = hone_child_start(runner->setup.brood, &error);
    if (child)
        open_rig(runner, child);
    else
        hone_agenda_give_up(runner->agenda, HONE_MESSAGE_FAULT, &error, 0);
    return child;
}

/* One that hangs while it opens the device holds the turn. */
static void look_after_spare(struct hone_runner *runner)
{
    struct hone_board *board = board_of(runner->spare);
    struct hone_activity activity = board->activity;
    board->rank_seen_s = hone_now_s();
    if (runner->spare->gone ||
        (activity.stage == HONE_STAGE_WORKING && board->rank_seen_s > board->changed_s + start_patience_s))
        hone_child_release(&runner->spare);
}

void hone_runner_collect(struct hone_runner *runner, bool *changed)
{
    if (runner->agenda->awaits_neighbours && hone_now_s() > runner->postponed_s + neighbours_patience_s) {
        runner->agenda->awaits_neighbours = false;
        *changed = true;
    }
    if (runner->spare)
        look_after_spare(runner);
    if (runner->child)
        *changed |= attend(runner);
    if (runner->child && runner->phase == PHASE_ENDING && runner->child->gone)
        hone_child_release(&runner->child);
    if (runner->child || runner->agenda->over || hone_now_s() < runner->next_start_s)
        return;
    struct hone_child *child = runner->spare ? runner->spare : start_child(runner);
    runner->spare = NULL;
    if (child) {
        adopt(runner, child);
        attend(runner); /* a spare has answered already */
    }
    *changed = true;
}

double hone_runner_slack_s(const struct hone_runner *runner)
{
    if (!runner->child || runner->child->ending || !runner->sent)
        return HONE_TICK_S;
    return fmin(HONE_TICK_S, fmin(limit_s(runner), allowance_s(runner) - runner->watch.elapsed_s));
}

static void send_authority(struct hone_runner *runner, const struct hone_authority *authority)
{
    runner->has_authority =
        hone_reserve(runner->has_authority, &runner->authority_capacity, authority->number + 1, sizeof(bool));
    if (runner->has_authority[authority->number])
        return;
    runner->has_authority[authority->number] = true;
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_ORACLE);
    hone_put_u32(&request, authority->number);
    hone_bytes_append(&request, authority->point, runner->agenda->setup->problem->layout.count * sizeof(hone_choice));
    hone_put_binary(&request, &authority->build->binary);
    hone_put_blob(&request, authority->sample.data, authority->sample.size);
    hone_child_send(runner->child, &request);
}

static void post_bounds(struct hone_runner *runner, uint32_t position)
{
    board_of(runner->child)->loser_ms[(runner->served + position) % HONE_SLOT_COUNT] =
        runner->agenda->bounds[runner->queue[position]->chores[0]->workload].loser_ms;
}

static void send_trial(struct hone_runner *runner)
{
    const struct hone_trial *trial = runner->queue[runner->sent];
    struct hone_bytes request = hone_request_begin(trial->kind);
    hone_put_u8(&request, (uint8_t)((runner->served + runner->sent) % HONE_SLOT_COUNT));
    hone_put_u8(&request, trial->defaults_vote);
    hone_put_u32(&request, trial->count);
    for (uint32_t i = 0; i < trial->count; i++) {
        const struct hone_chore *chore = trial->chores[i];
        if (chore->authority)
            send_authority(runner, chore->authority);
        hone_bytes_append(&request, chore->point, runner->agenda->setup->problem->layout.count * sizeof(hone_choice));
        hone_put_binary(&request, &chore->build->binary);
        hone_put_u32(&request, chore->authority ? chore->authority->number : HONE_NO_ORACLE);
    }
    post_bounds(runner, runner->sent);
    if (!runner->sent++)
        restart_watch(runner);
    hone_child_send(runner->child, &request);
}

static void fill_queue(struct hone_runner *runner)
{
    while (!runner->sent && runner->queued && runner->queue[0]->chores[0]->dropped)
        hone_agenda_withdraw(dequeue(runner));
    for (uint32_t i = 0; i < runner->sent; i++)
        post_bounds(runner, i);
    while (runner->queued < HONE_SLOT_COUNT && (runner->queue[runner->queued] = hone_agenda_next(runner->agenda)))
        runner->queued++;
    while (runner->sent < runner->queued)
        send_trial(runner);
}

void hone_runner_feed(struct hone_runner *runner)
{
    if (!runner->child)
        return;
    if (runner->phase == PHASE_OPEN && runner->setup.tools->state == HONE_BUILD_DONE) {
        struct hone_bytes request = hone_request_begin(HONE_REQUEST_START);
        hone_put_binary(&request, &runner->setup.tools->binary);
        hone_child_send(runner->child, &request);
        runner->phase = PHASE_STARTING;
        restart_watch(runner);
    }
    if (runner->phase != PHASE_SERVING)
        return;
    fill_queue(runner);
    if (!runner->spare_tried)
        runner->spare = start_child(runner);
    runner->spare_tried = true;
}
