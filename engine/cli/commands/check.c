/* hone check: reads a problem, builds its spaces, compiles its defaults and compares their arguments. It runs
 * nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/bindings.h"
#include "engine/cli/commands.h"
#include "engine/cli/target.h"
#include "engine/worker/compiler_pool.h"
#include "io/output.h"
#include "strategies/strategy.h"

/* What a compilation is for. */
struct subject {
    const char *title; /* "the defaults (BLOCK=64)" */
    const struct hone_program *program;
    hone_choice *point;
    const struct hone_device_info *device; /* that it was planned for; may be NULL */
};

struct check {
    const struct hone_problem *problem;
    const struct hone_backend *backend;
    struct hone_device_info *devices; /* the first is used; NULL with --arch */
    struct hone_target target;
    double valid;          /* configurations, over all variants */
    const char *qualifier; /* of `valid` */

    struct hone_compilation *compilations;
    struct subject *subjects; /* for each compilation */
    size_t count, compilation_capacity, subject_capacity;
    struct hone_arena arena;
};

static bool choose_target(struct check *check, const struct hone_options *options, struct hone_error *error)
{
    check->backend = hone_choose_target(check->problem, options, &check->devices, error);
    check->target.arch = check->devices ? check->devices->arch : options->arch;
    check->target.device_index = check->devices ? check->devices->index : 0;
    return check->backend != NULL;
}

/* A point that cannot be launched is an error if it is `needed`, as a reference is; for the defaults it is a warning.
 */
static bool add_source(struct check *check, const char *role, bool needed, const struct hone_program *program,
                       const hone_choice *point, struct hone_error *error)
{
    const struct hone_problem *problem = check->problem;
    bool is_reference = program == problem->reference_kernel;
    struct hone_bytes values = {0};
    hone_layout_format(&problem->layout, point, is_reference ? problem->layout.parameter_count : 0,
                       problem->layout.count, &values);
    const char *title = values.size ? hone_arena_format(&check->arena, "%s (%s)", role, values.data) : role;
    hone_bytes_free(&values);

    struct subject subject = {title, program,
                              hone_arena_duplicate(&check->arena, point, problem->layout.count, sizeof *point),
                              check->devices};
    struct hone_source source;
    if (!hone_plan_source(problem, program, point, subject.device, &check->arena, &source, error)) {
        if (error->fault != HONE_FAULT_REFUSED)
            return false;
        if (needed)
            return hone_fail(error, HONE_FAULT_INPUT, "%s: %s cannot be launched: %s; change it so that it can",
                             problem->path, title, error->message);
        hone_note("warning: %s: %s cannot be launched: %s", problem->path, title, error->message);
        subject.device = NULL;
        if (!hone_plan_source(problem, program, point, subject.device, &check->arena, &source, error))
            return error->fault == HONE_FAULT_REFUSED;
    }
    check->subjects = hone_reserve(check->subjects, &check->subject_capacity, check->count + 1, sizeof subject);
    check->subjects[check->count] = subject;
    *HONE_APPEND(check->compilations, check->count, check->compilation_capacity) = (struct hone_compilation){
        .backend = hone_backend_for_program(check->backend, program->language),
        .source = source,
    };
    return true;
}

/* Counts the valid configurations, and writes the defaults of each variant. */
static bool build_spaces(struct check *check, hone_choice *defaults, struct hone_error *error)
{
    const struct hone_layout *layout = &check->problem->layout;
    check->qualifier = "";
    for (uint32_t variant = 0; variant < hone_layout_variant_count(layout); variant++) {
        struct hone_space *space = hone_problem_space(check->problem, variant, (struct hone_shard){0}, error);
        if (!space)
            return false;
        check->valid += hone_space_size(space).valid;
        if (!hone_space_size(space).exact)
            check->qualifier = hone_space_size_qualifier(hone_space_size(space));
        hone_problem_defaults(check->problem, space, variant, defaults + (size_t)variant * layout->count);
        hone_space_destroy(space);
    }
    return true;
}

static bool add_sources(struct check *check, hone_choice *defaults, struct hone_error *error)
{
    const struct hone_problem *problem = check->problem;
    for (uint32_t variant = 0; variant < hone_layout_variant_count(&problem->layout); variant++) {
        hone_choice *point = defaults + (size_t)variant * problem->layout.count;
        if (!add_source(check, "the defaults", false, &problem->program, point, error) ||
            (problem->reference_kernel &&
             !add_source(check, "the reference kernel", true, problem->reference_kernel, point, error)))
            return false;
        if (!problem->baseline)
            continue;
        memcpy(point, problem->baseline, problem->layout.parameter_count * sizeof *point);
        if (!add_source(check, "the baseline", true, &problem->program, point, error))
            return false;
    }
    return true;
}

/* The cases of a variant have the same kernels, but each may launch others of them. */
static bool fit_arguments(const struct hone_problem *problem, struct subject *subject, const struct hone_binary *binary,
                          struct hone_error *error)
{
    uint32_t cases = hone_layout_case_count(&problem->layout);
    uint32_t first = hone_layout_variant(&problem->layout, subject->point) * cases;
    bool fit = true;
    for (uint32_t workload = first; fit && workload < first + cases; workload++) {
        struct hone_arena arena = {0};
        struct hone_plan plan;
        hone_layout_set_workload(&problem->layout, workload, subject->point);
        if (hone_plan_create(problem, subject->program, subject->point, subject->device, &arena, &plan,
                             &(struct hone_error){0}))
            fit = hone_bindings_fit(problem, &plan, binary, error);
        hone_arena_clear(&arena);
    }
    if (!fit && subject->program == problem->reference_kernel)
        hone_fail(error, HONE_FAULT_INPUT, "%s" HONE_IN_REFERENCE, error->message);
    return fit;
}

/* A link of a binary has compiled if it and all after it have. */
static const char *failed_path(const struct hone_source *source, const struct hone_binary *binary)
{
    return binary->next && !binary->next->compiled ? failed_path(source->next, binary->next) : source->path;
}

/* Whether it is the binary of an earlier subject, at another value of the Select axes. */
static bool repeats_sibling(const struct check *check, size_t index)
{
    const struct hone_layout *layout = &check->problem->layout;
    const struct subject *subject = &check->subjects[index];
    size_t bytes = hone_first_runtime_axis(layout) * sizeof(hone_choice);
    for (const struct subject *other = check->subjects; other < subject; other++)
        if (other->program == subject->program && memcmp(other->point, subject->point, bytes) == 0 &&
            hone_layout_variant(layout, other->point) != hone_layout_variant(layout, subject->point))
            return true;
    return false;
}

static bool report(const struct check *check, struct hone_error *error)
{
    const char *path = check->problem->path;
    for (size_t i = 0; i < check->count; i++) {
        const struct hone_binary *binary = &check->compilations[i].binary;
        /* Variants mostly repeat each other's warnings. */
        size_t same = 0;
        const char *log = hone_bytes_text(&binary->log);
        while (same < i && strcmp(hone_bytes_text(&check->compilations[same].binary.log), log) != 0)
            same++;
        if (*log && same == i)
            fprintf(stderr, "%s%s", log, log[strlen(log) - 1] == '\n' ? "" : "\n");
        if (!binary->compiled)
            return hone_fail(error, HONE_FAULT_INPUT, "%s: cannot compile %s for %s; mend what the log above shows",
                             failed_path(&check->compilations[i].source, binary), check->subjects[i].title,
                             check->target.arch);
        if (!fit_arguments(check->problem, &check->subjects[i], binary, error))
            return false;
    }
    struct hone_bytes text = {0};
    hone_bytes_printf(&text, "%s: %s%.0f valid configuration%s\n", path, check->qualifier, check->valid,
                      check->valid == 1 ? "" : "s");
    for (size_t i = 0; i < check->count; i++)
        if (!repeats_sibling(check, i))
            hone_bytes_printf(&text, "compiled %s for %s\n", check->subjects[i].title,
                              check->compilations[i].backend == check->backend ? check->target.arch : "the host");
    for (size_t i = 0; i < check->count; i++) {
        const char *compiler = check->compilations[i].binary.compiler;
        if (*compiler && !strstr(text.data, compiler))
            hone_bytes_printf(&text, "compiler: %s\n", compiler);
    }
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    return done;
}

static bool check_problem(struct check *check, const struct hone_options *options, struct hone_error *error)
{
    const struct hone_problem *problem = check->problem;
    if (problem->search.strategy && !hone_strategy_find(problem->search.strategy, false, error))
        return hone_fail_at(error, "%s: Search.Name", problem->path);
    hone_choice *defaults = hone_arena_alloc(&check->arena, hone_layout_variant_count(&problem->layout),
                                             problem->layout.count * sizeof *defaults);
    return build_spaces(check, defaults, error) && (options->no_verify || hone_require_checks(problem, error)) &&
           choose_target(check, options, error) && add_sources(check, defaults, error) &&
           hone_compile_all(check->compilations, check->count, &check->target, options->compile_timeout_s, error) &&
           report(check, error);
}

static bool run_check(const struct hone_options *options, struct hone_error *error)
{
    struct hone_problem *problem = hone_open_problem(options->operands.items[0], HONE_READ_ALL, error);
    if (!problem)
        return false;
    struct check check = {.problem = problem};
    bool done = check_problem(&check, options, error);
    for (size_t i = 0; i < check.count; i++)
        hone_binary_free(&check.compilations[i].binary);
    free(check.compilations);
    free(check.subjects);
    free(check.devices);
    hone_arena_clear(&check.arena);
    hone_problem_destroy(problem);
    return done;
}

const struct hone_command hone_check_command = {
    .name = "check",
    .operands = "PROBLEM",
    .summary = "validate a problem and compile its defaults",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const char *const[]){"arch", "backend", "compile-timeout", "no-verify", "no-cache", NULL},
    .run = run_check,
};
