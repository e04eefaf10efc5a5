#include "engine/measure/captured.h"

#include <string.h>

#include "engine/measure/check.h"
#include "engine/measure/data/fill.h"

/* The capture is of one workload and one expected output: the first, and that of the defaults. */
static bool is_captured_point(const struct hone_layout *layout, const hone_choice *point)
{
    for (uint32_t d = 0; d < layout->count; d++) {
        const struct hone_dimension *dimension = &layout->dimensions[d];
        if ((d >= layout->parameter_count || dimension->changes_output) && point[d] != dimension->preferred)
            return false;
    }
    return true;
}

static bool lay_out_start(struct hone_reference_run *run, struct hone_error *error)
{
    return hone_buffers_reset(run->expected->buffers, run->extents,
                              &(struct hone_start){run->expected->inputs, NULL, HONE_BANDS_NAN}, error);
}

/* Puts the outputs where a run would leave them. */
static bool lay_out_captured(struct hone_reference_run *run, struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    struct hone_buffers *buffers = expected->buffers;
    bool done = true;
    for (uint32_t a = 0; done && a < buffers->problem->argument_count; a++) {
        const struct hone_argument *argument = &buffers->problem->arguments[a];
        struct hone_filling filling = {buffers, expected->inputs, expected->point, argument->check.captured_fill,
                                       argument->place};
        if (filling.fill)
            done = hone_fill_series(
                &filling, hone_buffers_series(buffers, run->extents[a].holder, buffers->arrays[a].capacity), error);
    }
    return done;
}

/* The reference runs first, for any output that was not captured. */
static bool compare(struct hone_reference_run *run, struct hone_grade *grades, struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    struct hone_bytes reason = {0};
    hone_loaded_use_unchecked(&run->loaded, (struct hone_start){expected->inputs, expected->poisoned, HONE_BANDS_NAN});
    bool done = hone_check_run(&run->loaded, "", error) && lay_out_captured(run, error) &&
                hone_check_outputs(run->loaded.measurer, expected, run->extents, grades, &reason, error);
    if (done && reason.size)
        done = hone_fail(error, HONE_FAULT_INPUT,
                         "%s: KernelSpecification.CapturedOutputs: the %s does not reproduce the captured launch. In "
                         "the capture, %.*s. Give the problem the source, macros, compiler options and arguments that "
                         "the program had, or give that output a Check if they may differ so much",
                         problem->path, problem->reference_kernel ? "ReferenceKernel" : "baseline",
                         (int)strcspn(reason.data, ";"), reason.data);
    hone_bytes_free(&reason);
    return done;
}

/* Whether the reference, with that output poisoned, writes some of it, and gives every value that it writes again. */
static bool is_overwritten(struct hone_reference_run *run, uint32_t a, bool *overwritten, struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    uint32_t count = expected->buffers->problem->argument_count;
    bool *poisoned = hone_arena_alloc(&run->arena, count, sizeof *poisoned);
    uint64_t *unwritten = hone_arena_alloc(&run->arena, count, sizeof *unwritten);
    poisoned[a] = true;
    if (!hone_check_poisoned(&run->loaded, (struct hone_start){expected->inputs, poisoned, HONE_BANDS_NAN},
                             hone_numbered_experiment(a), unwritten, overwritten, error))
        return false;
    *overwritten = *overwritten && unwritten[a] < expected->values[a].series.count;
    if (!*overwritten)
        return true;
    struct hone_grade *grades = hone_arena_alloc(&run->arena, count, sizeof *grades);
    struct hone_bytes reason = {0};
    bool done = hone_check_outputs(run->loaded.measurer, expected, run->extents, grades, &reason, error);
    hone_bytes_free(&reason);
    for (uint32_t other = 0; other < count; other++)
        *overwritten &= grades[other].passed || (other == a && grades[a].mismatches <= unwritten[a]);
    return done;
}

bool hone_captured_confirm(struct hone_reference_run *run, struct hone_content *inputs, struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    struct hone_grade *grades = hone_arena_alloc(&run->arena, problem->argument_count, sizeof *grades);
    struct hone_bytes reason = {0};
    bool done = (!is_captured_point(&problem->layout, expected->point) || compare(run, grades, error)) &&
                lay_out_start(run, error) && hone_grade_outputs(expected, run->extents, grades, &reason, error);
    hone_bytes_free(&reason);
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        bool overwritten = false;
        if (argument->check.captured_fill && argument->access == HONE_ACCESS_READ_WRITE && grades[a].passed)
            done = is_overwritten(run, a, &overwritten, error);
        if (overwritten)
            inputs[a] = hone_poison(expected->buffers, a);
    }
    return done;
}
