/* hone tune: every rank starts here. Rank 0 reads the problem and gives it to the others, who then serve it. */
#include "core/base/clock.h"
#include "engine/cli/commands.h"
#include "engine/cli/tune/signals.h"
#include "engine/sweep/root.h"
#include "io/problem/read.h"

/* The broadcast is empty if rank 0 has found a fault, which it alone reports. */
static bool lead(const struct hone_job *job, const struct hone_options *options, double started_s,
                 struct hone_error *error)
{
    struct hone_campaign campaign = {0};
    struct hone_bytes briefing = {0};
    bool done = hone_campaign_read(&campaign, options, error);
    if (done) {
        hone_put_u32(&briefing, campaign.layout->count);
        if (!options->replay)
            hone_snapshot_encode(&campaign.problem->snapshot, &briefing);
    }
    hone_job_broadcast(job, &briefing);
    hone_bytes_free(&briefing);
    if (done) {
        struct hone_post *post = hone_post_create(job, campaign.layout->count);
        struct hone_worker worker;
        hone_worker_start(&worker, job, post, options, campaign.problem);
        done = hone_lead(job, options, &campaign, &worker, started_s, error);
        hone_post_destroy(post);
    }
    hone_campaign_free(&campaign);
    return done;
}

static void follow(const struct hone_job *job, const struct hone_options *options)
{
    struct hone_bytes briefing = {0};
    hone_job_broadcast(job, &briefing);
    if (!briefing.size) {
        hone_bytes_free(&briefing);
        return;
    }
    struct hone_reader reader = {.data = briefing.data, .left = briefing.size};
    struct hone_post *post = hone_post_create(job, hone_get_u32(&reader));
    struct hone_problem *problem = NULL;
    struct hone_error error;
    if (!options->replay) {
        struct hone_snapshot snapshot = {0};
        hone_snapshot_decode(&reader, &snapshot);
        problem = hone_problem_from_snapshot(&snapshot, &error);
        hone_snapshot_free(&snapshot);
    }
    hone_bytes_free(&briefing);

    struct hone_worker worker = {.post = post, .active_s = hone_now_s()};
    if (problem || options->replay)
        hone_worker_start(&worker, job, post, options, problem);
    else
        hone_post_to_coordinator(
            post,
            &(struct hone_message){HONE_MESSAGE_FAULT, .trouble = {.fault = error.fault, .message = error.message}});
    hone_worker_serve(&worker);
    hone_post_destroy(post);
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
        done = lead(&job, options, started_s, error);
    else
        follow(&job, options);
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
