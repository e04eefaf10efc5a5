/* hone tune: every rank starts here. Rank 0 reads the problem, gives it to the others, and runs the sweep. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "engine/cli/commands.h"
#include "engine/cli/tune/console.h"
#include "engine/cli/tune/signals.h"
#include "engine/worker/device_query.h"

static struct hone_sweep_request make_request(const struct hone_options *options)
{
    return (struct hone_sweep_request){
        .command = hone_bytes_text(&options->command_line),
        .recording_path = options->replay,
        .store_path = options->output,
        .fresh = options->fresh,
        .retry = options->retry,
        .strategy = options->strategy,
        .max_evals = options->max_evals,
        .time_limit_s = options->time_limit_s,
        .seed = options->seed,
        .shard = options->shard,
        .warm_start_paths = options->warm_starts.items,
        .warm_start_count = options->warm_starts.count,
        .worker.replays = options->replay != NULL,
        .worker.replay_pace = options->replay_pace,
        .worker.evaluator.backend = options->backend,
        .worker.evaluator.settings = {.verify = !options->no_verify,
                                      .warm_cache = options->warm_cache,
                                      .min_samples = (uint32_t)options->min_samples},
        .worker.evaluator.jobs = (uint32_t)options->jobs,
        .worker.evaluator.timeout_s = options->timeout_s,
        .worker.evaluator.compile_timeout_s = options->compile_timeout_s,
    };
}

/* A replay needs no problem file, and then `*problem` stays NULL. */
static bool read_problem(const struct hone_options *options, struct hone_problem **problem, struct hone_error *error)
{
    if (!options->operands.count)
        return options->replay || hone_fail(error, HONE_FAULT_INPUT,
                                            "a file is missing; write hone tune PROBLEM, or give --replay RECORD");
    if (options->replay_pace > 0 && !options->replay)
        return hone_fail(error, HONE_FAULT_INPUT, "--replay-pace: there is nothing to replay; add --replay RECORD");
    *problem = hone_open_problem(options->operands.items[0], options->replay ? HONE_READ_PLAN : HONE_READ_ALL, error);
    if (!*problem || options->replay)
        return *problem != NULL;
    return hone_device_search_begin(&(struct hone_device_search){0}, *problem, options->backend, error) &&
           (options->no_verify || hone_require_checks(*problem, error));
}

static bool run_sweep(const struct hone_job *job, const struct hone_options *options, struct hone_sweep_setup *setup,
                      double started_s, struct hone_error *error)
{
    struct hone_transport *transport = hone_transport_create(job, setup->layout->count);
    struct hone_worker worker;
    hone_worker_start(&worker, job, transport, &setup->request->worker, setup->problem);
    struct hone_console console = {.options = options, .job = job, .setup = setup};
    struct hone_sweep_observer observer = hone_console_observer(&console);
    uint32_t silent_rank = hone_root_run(job, setup, &worker, &observer, started_s, error);
    hone_progress_clear(&console.progress);
    if (silent_rank) {
        hone_store_close(setup->store);
        hone_note("rank %u does not answer, so the job is ended by force", silent_rank);
        if (error->fault)
            hone_note("%s", error->message);
        hone_job_abort(hone_exit_code(error->fault));
    }
    hone_transport_destroy(transport);
    return error->fault == HONE_FAULT_NONE;
}

/* The broadcast is empty if rank 0 has found a fault, which it alone reports. */
static bool run_root(const struct hone_job *job, const struct hone_options *options,
                     const struct hone_sweep_request *request, double started_s, struct hone_error *error)
{
    struct hone_sweep_setup setup = {.request = request};
    struct hone_bytes broadcast = {0};
    bool done = read_problem(options, &setup.problem, error) && hone_sweep_setup_begin(&setup, error);
    if (done) {
        hone_put_u32(&broadcast, setup.layout->count);
        if (setup.problem && !request->worker.replays)
            hone_snapshot_encode(&setup.problem->snapshot, &broadcast);
    }
    hone_job_broadcast(job, &broadcast);
    hone_bytes_free(&broadcast);
    done = done && run_sweep(job, options, &setup, started_s, error);
    hone_sweep_setup_free(&setup);
    return done;
}

static void run_worker(const struct hone_job *job, const struct hone_worker_request *request)
{
    struct hone_bytes broadcast = {0};
    hone_job_broadcast(job, &broadcast);
    if (!broadcast.size) {
        hone_bytes_free(&broadcast);
        return;
    }
    struct hone_reader reader = {.data = broadcast.data, .left = broadcast.size};
    struct hone_worker worker = {.transport = hone_transport_create(job, hone_get_u32(&reader))};
    struct hone_problem *problem = NULL;
    struct hone_error error;
    if (!request->replays)
        problem = hone_problem_decode(&reader, &error);
    hone_bytes_free(&broadcast);

    if (problem || request->replays)
        hone_worker_start(&worker, job, worker.transport, request, problem);
    else
        hone_worker_fail(&worker, &error);
    if (!hone_worker_serve(&worker, hone_signal_caught)) {
        hone_note("rank 0 has gone silent; the same command resumes the sweep");
        hone_job_abort(hone_exit_code(HONE_FAULT_INTERRUPTED));
    }
    hone_transport_destroy(worker.transport);
    hone_problem_destroy(problem);
}

/* As in "out3.h5" or "gemm_03.json". */
static bool stem_ends_in(const char *path, uint32_t number)
{
    const char *dot = strrchr(path, '.'), *end = dot && !strchr(dot, '/') ? dot : path + strlen(path), *digits = end;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && strtoul(digits, NULL, 10) == number;
}

/* Tasks that all have the same command were meant to be one job, and would fight over one store. */
static bool admit_lone_task(const struct hone_lone_task *task, const struct hone_options *options,
                            struct hone_error *error)
{
    const char *file = options->output ? options->output : options->operands.count ? options->operands.items[0] : "";
    if (!task->is_in_script && options->shard.count < 2 && !stem_ends_in(file, task->number))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s. For a sweep in each task, end each store's name in the task's number: -o NAME%u.h5",
                         task->explanation, task->number);
    hone_note("this task runs a sweep of its own: %s", task->explanation);
    return true;
}

static bool tune(const struct hone_options *options, struct hone_error *error)
{
    double started_s = hone_now_s();
    struct hone_job job;
    hone_signals_catch();
    hone_job_start(&job);
    hone_signals_catch(); /* a library that MPI loads may have installed handlers of its own, as LLVM does */
    if (job.is_lone_task && !admit_lone_task(&job.lone_task, options, error))
        return false;
    struct hone_sweep_request request = make_request(options);
    if (job.rank == 0)
        return run_root(&job, options, &request, started_s, error);
    run_worker(&job, &request.worker);
    return true;
}

const struct hone_command hone_tune_command = {
    .name = "tune",
    .operands = "PROBLEM",
    .summary = "search for the fastest correct configuration, or resume that search",
    .most_operands = 1,
    .options = (const char *const[]){"output",     "strategy", "max-evals",  "time-limit",      "seed",
                                     "warm-start", "jobs",     "timeout",    "compile-timeout", "backend",
                                     "no-verify",  "no-cache", "warm-cache", "min-samples",     "retry",
                                     "shard",      "fresh",    "replay",     "replay-pace",     "json",
                                     NULL},
    .starts_mpi = true,
    .run = tune,
};
