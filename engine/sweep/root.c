#include "engine/sweep/root.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "engine/cli/commands.h"
#include "engine/cli/tune/progress.h"
#include "engine/cli/tune/signals.h"
#include "engine/cli/tune/summary.h"
#include "engine/sweep/strategy_thread.h"

/* Bad input that only shows on the device must leave no file, so the store is begun when a configuration has been
 * checked. If there are only failures, they wait no longer than this. */
static const double longest_hold_s = 10;

/* How long ranks get to answer STOP, and how long if all that are missing had gone silent before. */
static const double stop_deadline_s = 10, silent_stop_deadline_s = 1;

/* The least time-out of a launch that the patience with a rank allows for. */
static const double usual_timeout_s = 60;

struct leader {
    const struct hone_job *job;
    const struct hone_options *options;
    struct hone_campaign *campaign;
    struct hone_worker *worker;
    struct hone_proposer *proposer;
    struct hone_coordinator *coordinator;
    struct hone_progress progress;

    struct hone_run run;
    double started_s, earlier_s; /* this process's start; the summed time of the runs before */
    double first_row_s;          /* infinite before it */
    bool has_news, storing;
    bool *stopped; /* for each rank */
};

static double sweep_time_s(const struct leader *leader)
{
    return leader->earlier_s + hone_now_s() - leader->started_s;
}

static void port_send(void *context, uint32_t rank, const struct hone_message *message)
{
    struct leader *leader = context;
    struct hone_message copy = *message;
    if (leader->options->replay && (copy.type == HONE_MESSAGE_MEASURE || copy.type == HONE_MESSAGE_PLAYOFF))
        copy.tasks = hone_playback_attach(&leader->campaign->playback, rank, copy.tasks);
    hone_post_to_worker(leader->worker->post, rank, &copy);
}

static void port_note(void *context, const char *text)
{
    hone_progress_clear(&((struct leader *)context)->progress);
    hone_note("%s", text);
}

static struct hone_store *store_of(void *context)
{
    return ((struct leader *)context)->campaign->store;
}

static void port_add_model(void *context, const struct hone_device_info *device)
{
    hone_store_add_model(store_of(context), device);
}

static void port_put_row(void *context, const struct hone_row *row)
{
    struct leader *leader = context;
    leader->first_row_s = fmin(leader->first_row_s, row->result.finished_s);
    leader->has_news = true;
    hone_store_put_row(store_of(context), row);
}

static void port_put_playoff(void *context, const struct hone_playoff *playoff)
{
    hone_store_put_playoff(store_of(context), playoff);
}

static void port_put_baseline(void *context, const struct hone_baseline *baseline)
{
    hone_store_put_baseline(store_of(context), baseline);
}

static void port_add_suspect(void *context, const struct hone_suspect *suspect)
{
    ((struct leader *)context)->has_news = true;
    hone_store_add_suspect(store_of(context), suspect);
}

static void port_ask(void *context, uint32_t search, uint32_t count)
{
    hone_proposer_ask(((struct leader *)context)->proposer, search, count);
}

static void port_claim(void *context, uint32_t search, const hone_choice *configuration)
{
    hone_proposer_claim(((struct leader *)context)->proposer, search, configuration);
}

static void port_tell(void *context, uint32_t search, const hone_choice *configuration, double cost)
{
    hone_proposer_tell(((struct leader *)context)->proposer, search, configuration, cost);
}

static void take_proposal(void *context, uint32_t search, const hone_choice *configuration)
{
    hone_coordinator_propose(context, search, configuration);
}

static void greet(struct leader *leader, uint32_t sender, struct hone_ready *ready)
{
    if (leader->options->replay)
        ready->device = hone_playback_device(&leader->campaign->playback, sender);
    if (sender != 0)
        return;
    hone_progress_clear(&leader->progress);
    hone_note("%s on %s: %s search, %u %s, into %s", hone_store_sweep(leader->campaign->store)->name,
              ready->device.model, leader->run.strategy, leader->job->size, leader->job->size > 1 ? "ranks" : "rank",
              leader->campaign->store_path);
    if (!leader->job->launched && ready->visible_devices > 1)
        hone_note("this uses 1 of %u GPUs; to use them all: mpirun -np %u %s", ready->visible_devices,
                  ready->visible_devices, hone_bytes_text(&leader->options->resume_line));
}

static void deliver(void *context, enum hone_addressee addressee, uint32_t sender, const struct hone_message *message)
{
    struct leader *leader = context;
    struct hone_message copy = *message;
    if (addressee == HONE_TO_WORKER) {
        hone_worker_receive(leader->worker, message);
    } else if (message->type == HONE_MESSAGE_STOPPED) {
        leader->stopped[sender] = true;
    } else if (leader->proposer) {
        if (copy.type == HONE_MESSAGE_READY)
            greet(leader, sender, &copy.ready);
        hone_coordinator_receive(leader->coordinator, sender, &copy, sweep_time_s(leader));
    }
}

static bool start(struct leader *leader, struct hone_error *error)
{
    const struct hone_options *options = leader->options;
    struct hone_campaign *campaign = leader->campaign;
    if (!hone_campaign_prepare(campaign, options, error))
        return false;
    leader->proposer = hone_proposer_create(campaign->strategy, campaign->setups, campaign->variant_count, error);
    if (!leader->proposer)
        return false;

    const struct hone_sweep *sweep = hone_store_sweep(campaign->store);
    leader->earlier_s = hone_sweep_seconds(sweep);
    leader->run = (struct hone_run){
        .command = hone_bytes_text(&options->command_line),
        .version = HONE_VERSION,
        .host = leader->job->host,
        .strategy = hone_strategy_name(campaign->strategy),
        .seed = options->seed,
        .started = (double)time(NULL) - (hone_now_s() - leader->started_s),
        .ranks = leader->job->size,
    };
    if (sweep->row_count)
        hone_note("resuming %s, which has %zu results", campaign->store_path, sweep->row_count);

    struct hone_rules rules = {
        .sweep = sweep,
        .problem = campaign->problem,
        .assignments = campaign->assignments,
        .oracle = options->replay || options->no_verify ? HONE_ORACLE_NONE : campaign->problem->oracle,
        .strategy_learns = hone_strategy_learns(campaign->strategy),
        .rank_count = leader->job->size,
        .retry = options->retry,
        .time_limit_s = campaign->time_limit_s,
        .patience_s = 2 * options->compile_timeout_s + 10 * fmax(options->timeout_s, usual_timeout_s),
    };
    struct hone_port port = {leader,       port_send,        port_note,         port_add_model,
                             port_put_row, port_put_playoff, port_put_baseline, port_add_suspect,
                             port_ask,     port_claim,       port_tell};
    leader->coordinator = hone_coordinator_create(&rules, &port, sweep_time_s(leader));
    leader->progress = hone_progress_start(sweep_time_s(leader), campaign->time_limit_s);
    return true;
}

static void update_run(struct leader *leader)
{
    struct hone_tally tally = hone_coordinator_tally(leader->coordinator);
    leader->run.seconds = hone_now_s() - leader->started_s;
    leader->run.devices = tally.devices;
    leader->run.compilers = tally.compilers;
    leader->run.evaluated = tally.evaluated;
    leader->run.abandoned_s = tally.abandoned_s;
}

static void begin_storing(struct leader *leader)
{
    update_run(leader);
    hone_store_begin(leader->campaign->store, &leader->run);
    leader->storing = true;
}

static void watch_store_and_signals(struct leader *leader, double now_s)
{
    struct hone_error error;
    if (!leader->storing && leader->has_news &&
        (hone_coordinator_tally(leader->coordinator).proven || now_s - leader->first_row_s > longest_hold_s))
        begin_storing(leader);
    if (leader->storing && !hone_store_healthy(leader->campaign->store, &error))
        hone_coordinator_halt(leader->coordinator, &error);
    if (hone_signal_caught()) {
        hone_fail(&error, HONE_FAULT_INTERRUPTED, "stopped by %s", hone_signal_caught());
        hone_coordinator_halt(leader->coordinator, &error);
    }
}

/* Leaves the reason for the end in `error`: HONE_FAULT_NONE if the sweep is complete. */
static void sweep(struct leader *leader, struct hone_error *error)
{
    for (;;) {
        bool busy = hone_post_exchange(leader->worker->post, deliver, leader);
        hone_proposer_collect(leader->proposer, take_proposal, leader->coordinator);
        double now_s = sweep_time_s(leader);
        watch_store_and_signals(leader, now_s);
        if (!hone_coordinator_step(leader->coordinator, now_s, error))
            break;
        hone_proposer_flush(leader->proposer);
        hone_progress_update(&leader->progress, leader->coordinator, now_s);
        hone_worker_step(leader->worker, busy, hone_proposer_fd(leader->proposer));
    }
    hone_progress_clear(&leader->progress);
}

/* Returns whether the store was written. */
static bool save(struct leader *leader, struct hone_error *error)
{
    enum hone_state state = error->fault == HONE_FAULT_NONE          ? HONE_STATE_COMPLETE
                            : error->fault == HONE_FAULT_INTERRUPTED ? HONE_STATE_INTERRUPTED
                                                                     : HONE_STATE_FAILED;
    /* A store that a signal has caught early is still made, so that a job script finds a sweep to requeue. */
    bool worth_keeping =
        state == HONE_STATE_COMPLETE || hone_signal_caught() || (leader->has_news && error->fault != HONE_FAULT_INPUT);
    if (!leader->storing && !worth_keeping)
        return false;
    if (!leader->storing)
        begin_storing(leader);
    update_run(leader);
    struct hone_error failure;
    if (!hone_store_end(leader->campaign->store, state, &leader->run, &failure)) {
        if (state != HONE_STATE_FAILED)
            *error = failure;
        return false;
    }
    const char *aside = hone_store_set_aside(leader->campaign->store);
    if (aside)
        hone_note("the old store is now %s", aside);
    return true;
}

static void tell_others(const struct leader *leader, enum hone_message_type type)
{
    for (uint32_t rank = 1; rank < leader->job->size; rank++)
        hone_post_to_worker(leader->worker->post, rank, &(struct hone_message){.type = type});
    hone_post_flush(leader->worker->post);
}

/* Returns the first rank that has not answered STOP in time, or 0. */
static uint32_t await_stops(struct leader *leader)
{
    for (double since_s = hone_now_s();; hone_worker_step(leader->worker, false, -1)) {
        hone_post_exchange(leader->worker->post, deliver, leader);
        uint32_t missing = 0;
        double deadline_s = silent_stop_deadline_s;
        for (uint32_t rank = leader->job->size - 1; rank > 0; rank--) {
            if (leader->stopped[rank])
                continue;
            missing = rank;
            if (!leader->coordinator || !hone_coordinator_is_silent(leader->coordinator, rank))
                deadline_s = stop_deadline_s;
        }
        if (!missing || hone_now_s() - since_s > deadline_s)
            return missing;
    }
}

bool hone_lead(const struct hone_job *job, const struct hone_options *options, struct hone_campaign *campaign,
               struct hone_worker *worker, double started_s, struct hone_error *error)
{
    struct leader leader = {.job = job,
                            .options = options,
                            .campaign = campaign,
                            .worker = worker,
                            .started_s = started_s,
                            .first_row_s = INFINITY,
                            .stopped = hone_alloc(job->size, sizeof(bool))};
    bool started = start(&leader, error);
    if (started)
        sweep(&leader, error);
    tell_others(&leader, HONE_MESSAGE_STOP);
    bool saved = started && save(&leader, error);
    hone_worker_stop(worker);
    if (saved)
        hone_outcome_report(campaign, options, job, leader.run.evaluated, error);
    hone_proposer_destroy(leader.proposer);
    leader.proposer = NULL;

    uint32_t missing = await_stops(&leader);
    if (missing) {
        /* MPI_Finalize would wait for it for ever, so `main` cannot be returned to. */
        hone_store_close(campaign->store);
        hone_note("rank %u does not answer, so the job is ended by force", missing);
        if (error->fault)
            hone_note("%s", error->message);
        hone_job_abort(hone_exit_code(error->fault));
    }
    tell_others(&leader, HONE_MESSAGE_RELEASE);
    hone_coordinator_destroy(leader.coordinator);
    free(leader.stopped);
    return error->fault == HONE_FAULT_NONE;
}
