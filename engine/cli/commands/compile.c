/* hone compile: fills the cache of binaries ahead of a sweep, on every rank, and reports what does not compile. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/problem/architecture.h"
#include "core/problem/plan.h"
#include "engine/cli/commands.h"
#include "engine/cli/target.h"
#include "engine/cli/tune/progress.h"
#include "engine/cli/tune/signals.h"
#include "engine/mpi/job.h"
#include "engine/process/cache_folder.h"
#include "engine/process/known_devices.h"
#include "engine/worker/precompiler.h"
#include "io/assignments.h"
#include "io/json.h"
#include "io/output.h"

/* What rank 0 decides for all. The problem's snapshot follows it. */
struct choices {
    uint32_t backend;
    struct hone_device_info device;
    hone_choice values[HONE_MAX_DIMENSIONS];
    bool is_fixed[HONE_MAX_DIMENSIONS];
};

struct rank_report {
    struct hone_compile_tally tally;
    struct hone_error error;
};

static bool depends_on_size_of_gpu(const struct hone_problem *problem, const struct choices *choices)
{
    struct hone_device_info larger = choices->device;
    const enum hone_limit sizes[] = {HONE_LIMIT_COMPUTE_UNITS, HONE_LIMIT_MEMORY_BYTES, HONE_LIMIT_L2_BYTES,
                                     HONE_LIMIT_LAST_CACHE_BYTES};
    for (size_t i = 0; i < HONE_COUNT_OF(sizes); i++)
        larger.limits[sizes[i]] *= 2;
    struct hone_arena arena = {0};
    struct hone_source one, other;
    bool depends = hone_plan_source(problem, &problem->program, choices->values, &choices->device, &arena, &one,
                                    &(struct hone_error){0}) &&
                   hone_plan_source(problem, &problem->program, choices->values, &larger, &arena, &other,
                                    &(struct hone_error){0}) &&
                   strcmp(one.macros, other.macros) != 0;
    hone_arena_clear(&arena);
    return depends;
}

/* A sweep compiles for its device's own name, so that is what must be in the cache. */
static void imagine_device(const struct hone_problem *problem, const char *arch, struct choices *choices)
{
    struct hone_device_info *device = &choices->device, usual = hone_device_of_architecture(arch);
    *device = usual;
    bool is_known = hone_known_device_find(usual.arch, device);
    if (strchr(arch, ':'))
        memcpy(device->arch, usual.arch, sizeof device->arch);
    if (!hone_starts_with(device->arch, arch))
        hone_note("a sweep compiles for %s, and for %s only if CompilerOptions has -arch=%s; so does this",
                  device->arch, arch, arch);
    if (!is_known && depends_on_size_of_gpu(problem, choices))
        hone_note("warning: the source depends on the size of the GPU, which is guessed, so a sweep may compile again; "
                  "first run `hone devices` once on such a GPU");
}

static bool choose(const struct hone_problem *problem, const struct hone_options *options, struct choices *choices,
                   struct hone_error *error)
{
    struct hone_device_info *devices = NULL;
    const struct hone_backend *backend =
        hone_assign_values(&problem->layout, problem->path, options->assignments.items, options->assignments.count,
                           choices->values, choices->is_fixed, error)
            ? hone_choose_target(problem, options, &devices, error)
            : NULL;
    if (!backend)
        return false;
    choices->backend = (uint32_t)(backend - hone_backends);
    if (devices)
        choices->device = *devices;
    else
        imagine_device(problem, options->arch, choices);
    free(devices);
    return true;
}

/* Gives every rank the problem and the choices. NULL on all ranks if rank 0 fails. */
static struct hone_problem *share_problem(const struct hone_job *job, const struct hone_options *options,
                                          struct choices *choices, struct hone_error *error)
{
    struct hone_bytes broadcast = {0};
    struct hone_problem *problem =
        job->rank ? NULL : hone_open_problem(options->operands.items[0], HONE_READ_ALL, error);
    if (problem && choose(problem, options, choices, error)) {
        hone_bytes_append(&broadcast, choices, sizeof *choices);
        hone_snapshot_encode(&problem->snapshot, &broadcast);
    }
    hone_job_broadcast(job, &broadcast);
    if (!broadcast.size) {
        hone_problem_destroy(problem);
        problem = NULL;
    } else if (job->rank) {
        struct hone_reader reader = {.data = broadcast.data, .left = broadcast.size};
        hone_get_raw(&reader, choices, sizeof *choices);
        problem = hone_problem_decode(&reader, error);
    }
    hone_bytes_free(&broadcast);
    return problem;
}

static void show_progress(void *progress, uint64_t done, double planned, uint64_t failed)
{
    if (progress)
        hone_progress_show(
            progress,
            (struct hone_coordinator_counts){.done = done, .planned = planned, .failed = failed, .best_ms = NAN},
            hone_now_s());
}

static bool compile_share(const struct hone_job *job, const struct hone_options *options,
                          const struct hone_problem *problem, const struct choices *choices, struct rank_report *report)
{
    struct hone_progress progress = hone_progress_start(hone_now_s(), 0);
    struct hone_precompile_request request = {
        .problem = problem,
        .backend = &hone_backends[choices->backend],
        .device = &choices->device,
        .shard = options->shard,
        .values = choices->values,
        .is_fixed = choices->is_fixed,
        .rank = job->rank,
        .rank_count = job->size,
        .jobs = options->jobs ? (uint32_t)options->jobs : job->placement.cores,
        .timeout_s = options->compile_timeout_s,
        .is_interrupted = hone_signal_caught,
        .show_progress = show_progress,
        .context = job->rank ? NULL : &progress,
    };
    bool done = hone_precompile(&request, &report->tally, &report->error);
    hone_progress_clear(&progress);
    return done;
}

static void warn_of_cache(const struct hone_compile_tally *tally)
{
    struct hone_cache_folder folder;
    struct hone_error reason;
    if (!hone_cache_folder_open(&folder, &reason) && folder.most_bytes)
        hone_note("warning: %s; name another folder in $HONE_CACHE_DIR", reason.message);
    else if (folder.most_bytes && tally->unkept)
        hone_note("warning: %" PRIu64 " of the configurations could not be kept: the cache is full or read-only, or "
                  "the compiler read something that hone cannot track",
                  tally->unkept);
    else if (folder.most_bytes && tally->kept_bytes > folder.most_bytes / 2)
        hone_note("warning: the cache may be too small to hold all binaries; set $HONE_CACHE_SIZE to %" PRIu64 "M",
                  2 * (tally->kept_bytes >> 20) + 2);
    hone_cache_folder_close(&folder);
}

static const char *const outcome_names[HONE_COMPILE_OUTCOME_COUNT] = {
    [HONE_COMPILE_UNSUPPORTED] = "unsupported",
    [HONE_COMPILE_CACHED] = "cached",
    [HONE_COMPILE_COMPILED] = "compiled",
    [HONE_COMPILE_FAILED] = "failed",
};

static uint64_t total_of(const struct hone_compile_tally *tally)
{
    uint64_t total = 0;
    for (int outcome = 0; outcome < HONE_COMPILE_OUTCOME_COUNT; outcome++)
        total += tally->outcomes[outcome];
    return total;
}

static void write_json(const struct hone_compile_tally *tally, const char *arch, struct hone_bytes *text)
{
    json_t *document =
        json_pack("{s:o,s:I}", "arch", hone_json_text(arch), "configurations", (json_int_t)total_of(tally));
    for (int outcome = 0; outcome < HONE_COMPILE_OUTCOME_COUNT; outcome++)
        json_object_set_new(document, outcome_names[outcome], json_integer((json_int_t)tally->outcomes[outcome]));
    json_t *failures = json_array();
    for (const struct hone_compile_cause *cause = tally->causes;
         cause < tally->causes + HONE_MOST_COMPILE_CAUSES && cause->count; cause++)
        json_array_append_new(failures,
                              json_pack("{s:I,s:o,s:o}", "count", (json_int_t)cause->count, "example",
                                        hone_json_text(cause->example), "error", hone_json_text(cause->error)));
    json_object_set_new(document, "failures", failures);
    hone_json_append(document, text);
}

static void write_text(const struct hone_compile_tally *tally, const char *arch, struct hone_bytes *text)
{
    uint64_t total = total_of(tally), others = tally->outcomes[HONE_COMPILE_FAILED];
    hone_bytes_printf(text, "%" PRIu64 " configuration%s for %s", total, total == 1 ? "" : "s", arch);
    for (int outcome = 0; outcome < HONE_COMPILE_OUTCOME_COUNT; outcome++)
        if (tally->outcomes[outcome])
            hone_bytes_printf(text, ", %" PRIu64 " %s", tally->outcomes[outcome], outcome_names[outcome]);
    hone_bytes_puts(text, "\n");
    for (const struct hone_compile_cause *cause = tally->causes;
         cause < tally->causes + HONE_MOST_COMPILE_CAUSES && cause->count; others -= cause++->count)
        hone_bytes_printf(text, "%" PRIu64 " failed, such as %s\n    %s\n", cause->count, cause->example, cause->error);
    if (others)
        hone_bytes_printf(text, "%" PRIu64 " failed with other errors\n", others);
}

static bool report(const struct hone_options *options, const struct rank_report *reports, uint32_t count,
                   const char *arch, struct hone_error *error)
{
    struct hone_compile_tally tally = {0};
    for (const struct rank_report *rank = reports; rank < reports + count; rank++) {
        if (rank->error.fault == HONE_FAULT_INTERRUPTED)
            return hone_fail(error, HONE_FAULT_INTERRUPTED, "%s; the same command goes on from what is in the cache",
                             rank->error.message);
        if (rank->error.fault)
            return hone_fail(error, rank->error.fault, "%s", rank->error.message);
        hone_compile_tally_add(&tally, &rank->tally);
    }
    warn_of_cache(&tally);
    struct hone_bytes text = {0};
    (options->json ? write_json : write_text)(&tally, arch, &text);
    bool printed = hone_output_print(&text, error);
    hone_bytes_free(&text);
    const uint64_t *outcomes = tally.outcomes;
    return printed &&
           (outcomes[HONE_COMPILE_COMPILED] || outcomes[HONE_COMPILE_CACHED] || !outcomes[HONE_COMPILE_FAILED] ||
            hone_fail(error, HONE_FAULT_SYSTEM, "%s: no configuration compiles; `hone check` shows a whole log",
                      options->operands.items[0]));
}

static bool run_compile(const struct hone_options *options, struct hone_error *error)
{
    struct hone_job job;
    hone_signals_catch();
    hone_job_start(&job);
    hone_signals_catch(); /* a library that MPI loads may have installed handlers of its own */
    if (job.is_lone_task && options->shard.count < 2)
        hone_note("warning: this task compiles the whole space by itself: %s", job.lone_task.explanation);
    struct choices choices = {0};
    struct rank_report own = {0};
    struct hone_problem *problem = share_problem(&job, options, &choices, &own.error);
    if (problem && compile_share(&job, options, problem, &choices, &own))
        own.error.fault = HONE_FAULT_NONE;
    hone_problem_destroy(problem);
    struct rank_report *reports = hone_alloc(job.rank ? 1 : job.size, sizeof *reports);
    hone_job_gather(&own, sizeof own, reports);
    bool done = job.rank || report(options, reports, job.size, choices.device.arch, error);
    free(reports);
    return done;
}

const struct hone_command hone_compile_command = {
    .name = "compile",
    .operands = "PROBLEM",
    .summary = "compile a whole space into the cache, with no GPU, and report what fails",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const char *const[]){"arch", "jobs", "set", "shard", "backend", "compile-timeout", "no-cache", "json", NULL},
    .starts_mpi = true,
    .run = run_compile,
};
