#include "engine/sweep/root.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "engine/measure/measurer.h"
#include "engine/measure/timing/sampling.h"
#include "engine/measure/timing/sensors.h"
#include "engine/sweep/strategy_thread.h"

/* Bad input that only shows on the device must leave no file. So results are held in memory until one configuration has
 * been checked, or until the first of them is this old. */
static const double longest_hold_s = 10;

/* How long ranks get to answer STOP, and how long if all that are missing had gone silent before. */
static const double stop_deadline_s = 10, silent_stop_deadline_s = 1;

/* A rank may go without a result for two compiles and ten runs, each run taking --timeout or at least this. */
static const double usual_timeout_s = 60;

struct root {
    const struct hone_job *job;
    const struct hone_sweep_observer *observer;
    struct hone_sweep_setup *setup;
    struct hone_worker *worker;
    struct hone_strategy_thread *strategy_thread;
    struct hone_coordinator *coordinator;

    struct hone_run run;
    double started_s, earlier_s; /* this process's start; the summed time of the runs before */
    double first_row_s;          /* infinite before it */
    bool has_results;            /* a row or a suspect has come in this run */
    bool storing, interrupted;
    bool *stopped; /* for each rank */
};

static double sweep_time_s(const struct root *root)
{
    return root->earlier_s + hone_now_s() - root->started_s;
}

static void port_send(void *context, uint32_t rank, const struct hone_message *message)
{
    struct root *root = context;
    struct hone_message copy = *message;
    if (root->setup->playback.recording && (copy.type == HONE_MESSAGE_MEASURE || copy.type == HONE_MESSAGE_PLAYOFF))
        copy.tasks = hone_playback_attach(&root->setup->playback, rank, copy.tasks);
    hone_transport_send(root->worker->transport, HONE_TO_WORKER, rank, &copy);
}

static void port_note(void *context, const char *text)
{
    const struct hone_sweep_observer *observer = ((struct root *)context)->observer;
    observer->note(observer->context, text);
}

static struct hone_store *store_of(void *context)
{
    return ((struct root *)context)->setup->store;
}

static void port_add_model(void *context, const struct hone_device_info *device)
{
    hone_store_add_model(store_of(context), device);
}

static void port_put_row(void *context, const struct hone_row *row)
{
    struct root *root = context;
    root->first_row_s = fmin(root->first_row_s, row->result.finished_s);
    root->has_results = true;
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
    ((struct root *)context)->has_results = true;
    hone_store_add_suspect(store_of(context), suspect);
}

static void port_add_dependency(void *context, const struct hone_dependency *dependency)
{
    hone_store_add_dependency(store_of(context), dependency);
}

static void port_call_strategy(void *context, const struct hone_strategy_call *call)
{
    hone_strategy_thread_call(((struct root *)context)->strategy_thread, call);
}

static void deliver(void *context, enum hone_addressee addressee, uint32_t sender, const struct hone_message *message)
{
    struct root *root = context;
    struct hone_message copy = *message;
    if (addressee == HONE_TO_WORKER) {
        hone_worker_receive(root->worker, message);
    } else if (message->type == HONE_MESSAGE_STOPPED) {
        root->stopped[sender] = true;
    } else if (root->strategy_thread) { /* the sweep is running */
        if (copy.type == HONE_MESSAGE_READY && root->setup->playback.recording)
            copy.ready.device = hone_playback_device(&root->setup->playback, sender);
        if (copy.type == HONE_MESSAGE_READY && sender == 0)
            root->observer->found_device(root->observer->context, &copy.ready);
        hone_coordinator_receive(root->coordinator, sender, &copy, sweep_time_s(root));
    }
}

static struct hone_playoff_effort playoff_effort(const struct hone_sweep_setup *setup)
{
    if (setup->request->worker.replays)
        return (struct hone_playoff_effort){0};
    struct hone_settings settings = setup->request->worker.evaluator.settings;
    struct hone_playoff_runs runs = hone_playoff_runs(setup->problem, settings.verify);
    return (struct hone_playoff_effort){
        .check_runs = runs.entrant,
        .reference_runs = runs.reference,
        .least_rounds = HONE_MAX(settings.min_samples, HONE_LEAST_ROUNDS),
        .rounds_s = 1e-3 * HONE_PLAYOFF_MS,
        .most_round_runs = 2 * HONE_MOST_ROUNDS, /* a sample and a check */
        .metering_s = setup->problem->needs_energy ? HONE_METERING_S : 0,
        .returns_time = setup->problem->program.returns_time,
    };
}

static bool start(struct root *root, struct hone_error *error)
{
    const struct hone_sweep_request *request = root->setup->request;
    struct hone_sweep_setup *setup = root->setup;
    if (!hone_sweep_setup_finish(setup, root->observer->is_interrupted, error))
        return false;
    root->strategy_thread =
        hone_strategy_thread_create(setup->strategy, setup->strategy_setups, setup->variant_count, error);
    if (!root->strategy_thread)
        return false;

    const struct hone_sweep *sweep = hone_store_sweep(setup->store);
    root->earlier_s = hone_sweep_seconds(sweep);
    root->run = (struct hone_run){
        .command = request->command,
        .version = HONE_VERSION,
        .host = root->job->host,
        .strategy = hone_strategy_name(setup->strategy),
        .seed = request->seed,
        .started = hone_unix_time_s() - (hone_now_s() - root->started_s),
        .ranks = root->job->size,
    };

    struct hone_coordinator_setup coordinator_setup = {
        .sweep = sweep,
        .problem = setup->problem,
        .recorded_metrics = hone_playback_metrics(&setup->playback),
        .assignments = setup->assignments,
        .reference_kind = request->worker.replays || !request->worker.evaluator.settings.verify
                              ? HONE_REFERENCE_NONE
                              : setup->problem->reference_kind,
        .playoff = playoff_effort(setup),
        .strategy_learns = hone_strategy_learns(setup->strategy),
        .rank_count = root->job->size,
        .retry = request->retry,
        .time_limit_s = setup->time_limit_s,
        .patience_s = 2 * request->worker.evaluator.compile_timeout_s +
                      10 * fmax(request->worker.evaluator.timeout_s, usual_timeout_s),
    };
    struct hone_port port = {root,
                             port_send,
                             port_note,
                             port_add_model,
                             port_put_row,
                             port_put_playoff,
                             port_put_baseline,
                             port_add_suspect,
                             port_add_dependency,
                             port_call_strategy};
    root->coordinator = hone_coordinator_create(&coordinator_setup, &port, sweep_time_s(root));
    root->observer->started(root->observer->context, sweep_time_s(root));
    return true;
}

static void update_run(struct root *root)
{
    struct hone_coordinator_counts counts = hone_coordinator_counts(root->coordinator);
    root->run.seconds = hone_now_s() - root->started_s;
    root->run.devices = counts.devices;
    root->run.compilers = counts.compilers;
    root->run.evaluated = counts.evaluated;
    root->run.abandoned_s = counts.abandoned_s;
}

static void begin_storing(struct root *root)
{
    update_run(root);
    hone_store_begin(root->setup->store, &root->run);
    root->storing = true;
}

static void watch_store_and_interruption(struct root *root, double now_s)
{
    struct hone_error error;
    if (!root->storing && root->has_results &&
        (hone_coordinator_counts(root->coordinator).any_ran || now_s - root->first_row_s > longest_hold_s))
        begin_storing(root);
    if (root->storing && !hone_store_healthy(root->setup->store, &error))
        hone_coordinator_fail(root->coordinator, error.fault, "%s", error.message);
    root->interrupted = root->observer->is_interrupted(&error);
    if (root->interrupted)
        hone_coordinator_fail(root->coordinator, error.fault, "%s", error.message);
}

/* Leaves the reason for the end in `error`: HONE_FAULT_NONE if the sweep is complete. */
static void run_sweep(struct root *root, struct hone_error *error)
{
    for (;;) {
        bool busy = hone_transport_exchange(root->worker->transport, deliver, root);
        hone_strategy_thread_collect(root->strategy_thread, root->coordinator);
        double now_s = sweep_time_s(root);
        watch_store_and_interruption(root, now_s);
        if (!hone_coordinator_step(root->coordinator, now_s, error))
            break;
        hone_strategy_thread_flush(root->strategy_thread);
        root->observer->stepped(root->observer->context, root->coordinator, now_s);
        hone_worker_step(root->worker, busy, hone_strategy_thread_fd(root->strategy_thread));
    }
}

/* Returns whether the store was written. */
static bool save(struct root *root, struct hone_error *error)
{
    enum hone_state finished =
        hone_coordinator_counts(root->coordinator).is_partial ? HONE_STATE_PARTIAL : HONE_STATE_COMPLETE;
    enum hone_state state = error->fault == HONE_FAULT_NONE          ? finished
                            : error->fault == HONE_FAULT_INTERRUPTED ? HONE_STATE_INTERRUPTED
                                                                     : HONE_STATE_FAILED;
    /* A sweep that is interrupted before its first result still gets a store, so that a job script can requeue it. */
    bool worth_keeping =
        state == finished || root->interrupted || (root->has_results && error->fault != HONE_FAULT_INPUT);
    if (!root->storing && !worth_keeping)
        return false;
    if (!root->storing)
        begin_storing(root);
    update_run(root);
    struct hone_error failure;
    if (!hone_store_end(root->setup->store, state, &root->run, &failure)) {
        if (state != HONE_STATE_FAILED)
            *error = failure;
        return false;
    }
    return true;
}

static void send_to_others(const struct root *root, enum hone_message_type type)
{
    for (uint32_t rank = 1; rank < root->job->size; rank++)
        hone_transport_send(root->worker->transport, HONE_TO_WORKER, rank, &(struct hone_message){.type = type});
    hone_transport_flush(root->worker->transport);
}

/* Returns the first rank that has not answered STOP in time, or 0. */
static uint32_t await_stops(struct root *root)
{
    for (double since_s = hone_now_s();; hone_worker_step(root->worker, false, -1)) {
        hone_transport_exchange(root->worker->transport, deliver, root);
        uint32_t missing = 0;
        double deadline_s = silent_stop_deadline_s;
        for (uint32_t rank = root->job->size - 1; rank > 0; rank--) {
            if (root->stopped[rank])
                continue;
            missing = rank;
            if (!root->coordinator || !hone_coordinator_is_silent(root->coordinator, rank))
                deadline_s = stop_deadline_s;
        }
        if (!missing || hone_now_s() - since_s > deadline_s)
            return missing;
    }
}

uint32_t hone_root_run(const struct hone_job *job, struct hone_sweep_setup *setup, struct hone_worker *worker,
                       const struct hone_sweep_observer *observer, double started_s, struct hone_error *error)
{
    struct root root = {.job = job,
                        .observer = observer,
                        .setup = setup,
                        .worker = worker,
                        .started_s = started_s,
                        .first_row_s = INFINITY,
                        .stopped = hone_alloc(job->size, sizeof(bool))};
    bool started = start(&root, error);
    if (started)
        run_sweep(&root, error);
    send_to_others(&root, HONE_MESSAGE_STOP);
    bool saved = started && save(&root, error);
    hone_worker_stop(worker);
    if (saved)
        observer->saved(observer->context, root.run.evaluated, error);
    hone_strategy_thread_destroy(root.strategy_thread);
    root.strategy_thread = NULL;

    uint32_t missing = await_stops(&root);
    if (!missing)
        send_to_others(&root, HONE_MESSAGE_RELEASE);
    hone_coordinator_destroy(root.coordinator);
    free(root.stopped);
    return missing;
}
