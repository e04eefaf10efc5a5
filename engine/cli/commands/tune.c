/* hone tune: every rank starts here. Rank 0 reads the problem and gives it to the others, who then serve it. */
#include "core/base/clock.h"
#include "engine/cli/commands.h"
#include "engine/cli/tune/signals.h"
#include "engine/sweep/root.h"
#include "io/problem/read.h"

/* The broadcast is empty if rank 0 has found a fault, which it alone reports. */
static bool run_root(const struct hone_job *job, const struct hone_options *options, double started_s,
                     struct hone_error *error)
{
    struct hone_sweep_setup setup = {0};
    struct hone_bytes broadcast = {0};
    bool done = hone_sweep_setup_read(&setup, options, error);
    if (done) {
        hone_put_u32(&broadcast, setup.layout->count);
        if (!options->replay)
            hone_snapshot_encode(&setup.problem->snapshot, &broadcast);
    }
    hone_job_broadcast(job, &broadcast);
    hone_bytes_free(&broadcast);
    if (done) {
        struct hone_transport *transport = hone_transport_create(job, setup.layout->count);
        struct hone_worker worker;
        hone_worker_start(&worker, job, transport, options, setup.problem);
        done = hone_root_run(job, options, &setup, &worker, started_s, error);
        hone_transport_destroy(transport);
    }
    hone_sweep_setup_free(&setup);
    return done;
}

static void run_worker(const struct hone_job *job, const struct hone_options *options)
{
    struct hone_bytes broadcast = {0};
    hone_job_broadcast(job, &broadcast);
    if (!broadcast.size) {
        hone_bytes_free(&broadcast);
        return;
    }
    struct hone_reader reader = {.data = broadcast.data, .left = broadcast.size};
    struct hone_transport *transport = hone_transport_create(job, hone_get_u32(&reader));
    struct hone_problem *problem = NULL;
    struct hone_error error;
    if (!options->replay) {
        struct hone_snapshot snapshot = {0};
        hone_snapshot_decode(&reader, &snapshot);
        problem = hone_problem_from_snapshot(&snapshot, &error);
        hone_snapshot_free(&snapshot);
    }
    hone_bytes_free(&broadcast);

    struct hone_worker worker = {.transport = transport, .active_s = hone_now_s()};
    if (problem || options->replay)
        hone_worker_start(&worker, job, transport, options, problem);
    else
        hone_transport_to_coordinator(
            transport,
            &(struct hone_message){HONE_MESSAGE_FAULT, .failure = {.fault = error.fault, .message = error.message}});
    hone_worker_serve(&worker);
    hone_transport_destroy(transport);
    hone_problem_destroy(problem);
}

static bool tune(const struct hone_options *options, struct hone_error *error)
{
    double started_s = hone_now_s();
    struct hone_job job;
    hone_signals_catch();
    hone_job_start(&job);
    hone_signals_catch(); /* a library that MPI loads may have installed handlers of its own, as LLVM does */
    bool done = true;
    if (job.rank == 0)
        done = run_root(&job, options, started_s, error);
    else
        run_worker(&job, options);
    return done;
}

const struct hone_command hone_tune_command = {
    .name = "tune",
    .operands = "PROBLEM",
    .summary = "search for the fastest correct configuration, or resume that search",
    .most_operands = 1,
    .options = (const char *const[]){"output", "strategy", "max-evals", "time-limit", "seed", "warm-start", "jobs",
                                     "timeout", "compile-timeout", "backend", "no-verify", "warm-cache", "retry",
                                     "shard", "fresh", "replay", "replay-pace", "json", NULL},
    .starts_mpi = true,
    .run = tune,
};
