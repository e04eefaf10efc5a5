/* hone run: one configuration in one process. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/problem/compiler_log.h"
#include "engine/cli/commands.h"
#include "engine/cli/run/parts.h"
#include "engine/measure/dump.h"
#include "engine/worker/builds.h"
#include "engine/worker/device_query.h"
#include "io/json.h"
#include "io/output.h"

enum {
    VOTE_COMPILERS = 3,
};

struct run {
    const struct hone_options *options;
    const struct hone_problem *problem;
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_space *space;
    struct hone_device_info device;
    struct hone_in_process in_process;
    struct hone_binary binary;
    struct hone_outcome outcome;
    int result_fd;                  /* standard output as it was at the start */
    struct hone_bytes crash_report; /* if the code that runs now crashes */
    struct hone_arena arena;
};

static bool compares(const struct hone_options *options)
{
    return !options->no_verify && !options->once;
}

static json_t *result_json(const struct run *run, const struct hone_result *result, const double *metrics)
{
    const struct hone_problem *problem = run->problem;
    const struct hone_layout *layout = &problem->layout;
    json_t *samples = json_array(), *named = json_object();
    for (uint64_t i = 0; i < result->sample_count; i++)
        json_array_append_new(samples, hone_json_real(result->samples_ms[i]));
    for (uint32_t m = 0; m < problem->metric_count; m++)
        json_object_set_new(named, problem->metrics[m].name, hone_json_real(metrics[m]));
    json_t *document =
        json_pack("{so so so ss so}", "device", hone_json_text(run->device.model), "workload",
                  hone_json_point(layout, run->point, layout->parameter_count, layout->count), "configuration",
                  hone_json_point(layout, run->point, 0, layout->parameter_count), "status",
                  hone_status_names[result->status], "message", hone_json_text(result->message));
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        double value = hone_column_value(column, result);
        json_object_set_new(document, column->name,
                            column->type == HONE_COLUMN_REAL ? hone_json_real(value) : json_integer((json_int_t)value));
    }
    json_object_set_new(document, "samples_ms", samples);
    json_object_set_new(document, "metrics", named);
    return document;
}

static void format_result(const struct run *run, const struct hone_result *result, struct hone_bytes *text)
{
    const struct hone_problem *problem = run->problem;
    double *metrics = hone_alloc(problem->metric_count, sizeof *metrics);
    hone_problem_metrics(problem, &problem->layout, run->point, &run->device, result, metrics);
    if (run->options->json) {
        hone_json_append(result_json(run, result, metrics), text);
        free(metrics);
        return;
    }
    hone_layout_format(&problem->layout, run->point, 0, problem->layout.count, text);
    hone_bytes_printf(text, " on %s\n%s%s%s\n", run->device.model, hone_status_names[result->status],
                      *result->message         ? ": "
                      : compares(run->options) ? ""
                                               : " (not checked)",
                      result->message);
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        double value = hone_column_value(column, result);
        if (column->type == HONE_COLUMN_REAL ? !isnan(value) : value > 0)
            hone_bytes_printf(text, "  %-17s %.6g\n", column->name, value);
    }
    for (uint32_t m = 0; m < problem->metric_count; m++)
        if (!isnan(metrics[m]))
            hone_bytes_printf(text, "  %-17s %.6g\n", problem->metrics[m].name, metrics[m]);
    free(metrics);
}

static void expect_crash_of_reference(struct run *run, const hone_choice *point)
{
    const char *role = run->problem->reference_kind == HONE_REFERENCE_KERNEL ? "the reference kernel" : "the baseline";
    hone_bytes_truncate(&run->crash_report, 0);
    hone_bytes_printf(&run->crash_report, "hone: %s (", role);
    hone_layout_format(&run->problem->layout, point, 0, run->problem->layout.count, &run->crash_report);
    hone_bytes_puts(&run->crash_report, ") crashed while the expected output was made; name a Baseline or a "
                                        "ReferenceKernel that works, or add --no-verify\n");
    hone_crash_report(STDERR_FILENO, &run->crash_report);
}

static void expect_crash(struct run *run)
{
    struct hone_result crash = hone_result_blank(HONE_STATUS_CRASH);
    crash.message = "it ended the process; run this command under gdb to see where";
    hone_bytes_truncate(&run->crash_report, 0);
    format_result(run, &crash, &run->crash_report);
    hone_crash_report(run->result_fd, &run->crash_report);
}

/* Unlike the other commands this asks in its own process, which is about to load the driver anyway. */
static bool find_device(struct run *run, struct hone_error *error)
{
    struct hone_device_search search;
    if (run->problem->program.has_launchers)
        hone_backends_expect_launchers();
    for (bool more = hone_device_search_begin(&search, run->problem, run->options->backend, error); more;
         more = hone_device_search_next(&search, error->message, error)) {
        const struct hone_device_ops *ops = hone_backend_device(search.backends[0], error);
        run->in_process.setup.backend = search.backends[0];
        if (ops && ops->count(&(uint32_t){0}, error) && ops->describe(0, &run->device, error))
            return true;
    }
    return false;
}

static bool end_as(struct run *run, enum hone_status status, const char *message)
{
    run->outcome.result = hone_result_blank(status);
    run->outcome.result.message = hone_arena_strdup(&run->arena, message);
    return true;
}

/* A vote comes before the device is opened here, as a device may take only one process at a time. */
static bool get_ready(struct run *run, struct hone_error *error)
{
    const struct hone_measurer_setup *measurer = &run->in_process.setup;
    struct hone_device_evaluator_setup evaluator = {
        .problem = run->problem,
        .backend = measurer->backend,
        .settings = measurer->settings,
        .placement = {.local_count = 1, .job = (uint64_t)getpid()},
        .jobs = VOTE_COMPILERS,
        .compile_timeout_s = run->options->compile_timeout_s,
        .fatal_experiments = &run->in_process.fatal_experiments,
    };
    if (run->options->once)
        return hone_in_process_open(&run->in_process, error);
    hone_choice reference[HONE_MAX_DIMENSIONS];
    bool has_reference = measurer->settings.verify && run->problem->reference_kind != HONE_REFERENCE_NONE;
    if ((has_reference && !hone_choose_reference(&evaluator, run->space, run->point, reference, error)) ||
        !hone_in_process_open(&run->in_process, error))
        return false;
    if (has_reference)
        expect_crash_of_reference(run, reference);
    return hone_in_process_get_ready(&run->in_process, run->point, has_reference ? reference : NULL, error) ||
           (error->fault == HONE_FAULT_DEVICE &&
            hone_fail(error, error->fault,
                      "the device faulted while the expected output was made: %s; name a "
                      "Baseline or a ReferenceKernel that works, or add --no-verify",
                      error->message));
}

static bool measure(struct run *run, struct hone_error *error)
{
    struct hone_entry entry = {run->point, &run->binary};
    if (!get_ready(run, error))
        return false;
    expect_crash(run);
    struct hone_measurer *measurer = run->in_process.measurer;
    if (!(run->options->once ? hone_measurer_run_once(measurer, &entry, &run->arena, &run->outcome, error)
                             : hone_measurer_measure(measurer, &entry, INFINITY, &run->arena, &run->outcome, error)))
        return error->fault == HONE_FAULT_DEVICE && end_as(run, HONE_STATUS_CRASH, error->message);
    hone_crash_report(STDERR_FILENO, NULL);
    if (run->outcome.bad_input)
        return hone_fail(error, HONE_FAULT_INPUT, "%s", run->outcome.result.message);
    return !run->options->dump ||
           hone_dump_write(measurer, run->point, &run->outcome.result, run->options->dump, error);
}

static bool evaluate(struct run *run, struct hone_error *error)
{
    double began_s = hone_now_s();
    if (!hone_in_process_compile(&run->in_process, &run->problem->program, run->point, &run->binary, error))
        return error->fault == HONE_FAULT_REFUSED && end_as(run, HONE_STATUS_UNSUPPORTED, error->message);
    double compile_ms = run->binary.is_cached ? 0 : 1e3 * (hone_now_s() - began_s);
    const struct hone_bytes *log = &run->binary.log;
    if (log->size)
        fprintf(stderr, "%s%s", log->data, log->data[log->size - 1] == '\n' ? "" : "\n");
    bool done = run->binary.compiled
                    ? measure(run, error)
                    : end_as(run, HONE_STATUS_COMPILE_ERROR, hone_first_error(hone_bytes_text(log), &run->arena));
    run->outcome.result.compile_ms = compile_ms;
    return done;
}

/* With --json what a kernel prints goes to standard error, so that standard output is one document. */
static bool evaluate_and_print(struct run *run, struct hone_error *error)
{
    run->result_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (run->result_fd < 0)
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot write to standard output");
    if (run->options->json)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool done = evaluate(run, error);
    hone_crash_report(STDERR_FILENO, NULL);
    hone_measurer_destroy(run->in_process.measurer);
    fflush(stdout);
    dup2(run->result_fd, STDOUT_FILENO);
    close(run->result_fd);
    if (!done)
        return false;
    struct hone_bytes text = {0};
    format_result(run, &run->outcome.result, &text);
    done = hone_output_print(&text, error) &&
           (run->outcome.result.status == HONE_STATUS_OK || hone_fail(error, HONE_FAULT_SYSTEM, "%s", ""));
    hone_bytes_free(&text);
    return done;
}

static bool choose_point(struct run *run, struct hone_error *error)
{
    const struct hone_texts *set = &run->options->assignments, *operands = &run->options->operands;
    size_t count = set->count + operands->count - 1;
    const char **words = hone_arena_alloc(&run->arena, count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i < set->count ? set->items[i] : operands->items[i - set->count + 1];
    run->space = hone_assign_point(run->problem, words, count, run->point, error);
    return run->space != NULL;
}

static bool run_one(const struct hone_options *options, struct hone_error *error)
{
    struct hone_problem *problem = hone_open_problem(options->operands.items[0], HONE_READ_ALL, error);
    if (!problem)
        return false;
    struct run run = {.options = options, .problem = problem};
    run.in_process = (struct hone_in_process){
        .setup = {problem, .device = &run.device,
                  .settings = {.verify = !options->no_verify, .warm_cache = options->warm_cache || options->once}},
    };
    bool done = choose_point(&run, error) && (!compares(options) || hone_require_checks(problem, error)) &&
                (!options->dump || hone_dump_may_write(options->dump, error)) && find_device(&run, error) &&
                evaluate_and_print(&run, error);
    hone_binary_free(&run.binary);
    hone_bytes_free(&run.crash_report);
    hone_arena_clear(&run.arena);
    hone_space_destroy(run.space);
    hone_problem_destroy(problem);
    return done;
}

const struct hone_command hone_run_command = {
    .name = "run",
    .operands = "PROBLEM [--set NAME=VALUE...]",
    .summary = "check and time one configuration in one process, for a debugger or profiler",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const char *const[]){"set", "dump", "once", "backend", "no-verify", "no-cache", "warm-cache", "json", NULL},
    .run = run_one,
};
