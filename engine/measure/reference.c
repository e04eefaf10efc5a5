#include "engine/measure/reference.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/problem/bindings.h"
#include "core/problem/precision.h"
#include "engine/measure/captured.h"
#include "engine/measure/check.h"
#include "engine/measure/data/sample.h"
#include "engine/measure/data/tolerance.h"
#include "engine/measure/second_set.h"

/* An output is worth poisoning if its fill is right in this share of its values. */
static const double idle_share = 0.01;

static bool any_poisoned(const struct hone_expected *expected)
{
    return memchr(expected->poisoned, true, expected->buffers->problem->argument_count) != NULL;
}

/* Grades a kernel that does nothing, which also shows how much a right one changes. Poisons the WriteOnly outputs whose
 * fill would serve it. */
static bool grade_idleness(struct hone_reference_run *run, struct hone_grade *grades, bool *passes,
                           struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    struct hone_bytes reason = {0};
    bool done = hone_buffers_reset(expected->buffers, run->extents,
                                   &(struct hone_start){expected->inputs, NULL, HONE_BANDS_NAN}, error) &&
                hone_grade_outputs(expected, run->extents, grades, &reason, error);
    bool has_ceiling = false;
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        expected->values[a].change = grades[a].max_relative_error;
        has_ceiling |= expected->values[a].series.count && hone_tolerance_of(expected, a).ceiling > 0;
    }
    done = done && (!has_ceiling || hone_grade_outputs(expected, run->extents, grades, &reason, error));
    *passes = !reason.size;
    hone_bytes_free(&reason);
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        /* Given values do not say which of them a right kernel leaves alone, so there poison is the last resort. */
        expected->poisoned[a] = argument->access == HONE_ACCESS_WRITE_ONLY && expected->values[a].series.count &&
                                grades[a].right_share >= idle_share && (*passes || hone_needs_reference(argument));
    }
    return done;
}

/* An output stays poisoned if the reference shows that a right kernel writes all of it and reads none. Sets `*repeats`
 * if it has given all its outputs again. */
static bool try_poison(struct hone_reference_run *run, enum hone_bands bands, struct hone_grade *grades, bool *repeats,
                       struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    uint64_t *unwritten = hone_arena_alloc(&run->arena, problem->argument_count, sizeof *unwritten);
    struct hone_bytes reason = {0};
    bool ran, done = hone_check_unwritten(&run->loaded, expected->inputs, bands, unwritten, &ran, error) &&
                     (!ran || hone_grade_outputs(expected, run->extents, grades, &reason, error));
    hone_bytes_free(&reason);
    bool holds = *repeats = done && ran;
    for (uint32_t a = 0; holds && a < problem->argument_count; a++)
        if (hone_needs_reference(&problem->arguments[a])) {
            *repeats &= grades[a].passed;
            holds = grades[a].passed || problem->arguments[a].access == HONE_ACCESS_WRITE_ONLY;
        }
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (hone_needs_reference(&problem->arguments[a])) {
            expected->poisoned[a] &= holds && grades[a].passed;
            expected->values[a].unwritten = unwritten[a];
        }
    return done;
}

/* A kernel that only clears its outputs is a fair one to tune if it has nothing to read. */
static bool has_only_trivial_outputs(const struct hone_expected *expected)
{
    const struct hone_problem *problem = expected->buffers->problem;
    bool has_input = false, has_value = false;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        has_input |= expected->buffers->arrays[a].live && problem->arguments[a].access == HONE_ACCESS_READ_ONLY;
        has_value |= expected->values[a].nonzero > 0;
    }
    return has_input && !has_value;
}

static bool capture(struct hone_reference_run *run, struct hone_error *error)
{
    double began_s = hone_now_s();
    hone_loaded_use_unchecked(&run->loaded, (struct hone_start){run->expected->inputs, NULL, HONE_REFERENCE_BANDS});
    if (!hone_check_run(&run->loaded, "", error))
        return false;
    run->loaded.usual_s = run->expected->reference_s = hone_now_s() - began_s;
    return !hone_loaded_is_ok(&run->loaded) || hone_expected_capture(run->expected, run->extents, error);
}

/* The outputs that ReferenceArguments give are none of the reference's business. */
static bool repeat(struct hone_reference_run *run, enum hone_bands bands, struct hone_grade *grades,
                   struct hone_error *error)
{
    const struct hone_problem *problem = run->expected->buffers->problem;
    struct hone_bytes reason = {0};
    hone_loaded_use_unchecked(&run->loaded, (struct hone_start){run->expected->inputs, run->expected->poisoned, bands});
    run->expected->is_in_doubt = true;
    bool done = hone_check_run(&run->loaded, "", error) &&
                (!hone_loaded_is_ok(&run->loaded) ||
                 hone_check_outputs(run->loaded.measurer, run->expected, run->extents, grades, &reason, error));
    for (uint32_t a = 0; done && hone_loaded_is_ok(&run->loaded) && a < problem->argument_count; a++)
        if (hone_needs_reference(&problem->arguments[a]) && !grades[a].passed)
            hone_loaded_fail(&run->loaded, HONE_STATUS_WRONG_OUTPUT, HONE_UNSTEADY "%.*s",
                             (int)strcspn(reason.data, ";"), reason.data);
    run->expected->is_in_doubt = run->expected->is_calibrated = false;
    hone_bytes_free(&reason);
    return done;
}

bool hone_reference_complete(struct hone_reference_run *run, struct hone_error *error)
{
    struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    struct hone_grade *grades = hone_arena_alloc(&run->arena, problem->argument_count, sizeof *grades);
    enum hone_bands bands = expected->timed ? HONE_BANDS_HIGH : HONE_BANDS_NAN;
    bool idleness_passes, repeats = !expected->reference;
    if (expected->reference && !capture(run, error))
        return false;
    if (!hone_loaded_is_ok(&run->loaded))
        return true;
    if (!hone_expected_fill(expected, run->extents, error) || !grade_idleness(run, grades, &idleness_passes, error) ||
        (expected->reference && !try_poison(run, bands, grades, &repeats, error)) ||
        (!repeats && !expected->unrounded && !repeat(run, bands, grades, error)))
        return false;
    expected->is_blind = (idleness_passes && !any_poisoned(expected)) || has_only_trivial_outputs(expected);
    return true;
}

static bool refuse_reference(const struct hone_reference_run *run, bool was_stored, const char *reason,
                             struct hone_error *error)
{
    const struct hone_problem *problem = run->expected->buffers->problem;
    struct hone_bytes name = {0};
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_layout_format(
        &problem->layout,
        hone_widen_point(&problem->layout, run->expected->reference ? run->entry.point : run->expected->point, point),
        0, problem->layout.count, &name);
    if (was_stored)
        hone_fail(error, HONE_FAULT_UNAVAILABLE,
                  "the baseline %s does not give its stored output on this device: %s; if its output differs from run "
                  "to run, give the problem a Check that allows for that",
                  hone_bytes_text(&name), reason);
    else if (run->outcome.bad_input)
        hone_fail(error, HONE_FAULT_INPUT, "%s" HONE_IN_REFERENCE, reason);
    else
        hone_fail(
            error, HONE_FAULT_INPUT,
            "%s: KernelSpecification%s gives no expected output at %s: %s; correct the kernel or its sizes%s",
            problem->path,
            problem->is_own_reference   ? ": the kernel, which is its own reference,"
            : problem->reference_kernel ? ".ReferenceKernel: it"
                                        : ": the baseline",
            hone_bytes_text(&name), reason,
            hone_starts_with(reason, HONE_UNSTEADY)
                ? ". If the order of atomics decides that output, give it \"Check\": {\"Reduce\": \"sorted\"}, or "
                  "a Type of floats if it is their raw bytes"
                : "");
    hone_bytes_free(&name);
    return false;
}

static bool make_timed_set(struct hone_measurer *measurer, struct hone_expected *expected, uint32_t index,
                           struct hone_reader sample, struct hone_error *error)
{
    struct hone_reference_run run;
    struct hone_bytes reason = {0};
    bool done = hone_reference_open(&run, measurer, expected, index, 0, error) && hone_reference_complete(&run, error);
    if (done && !hone_loaded_is_ok(&run.loaded))
        done = refuse_reference(&run, sample.left, run.outcome.result.message, error);
    else if (done && sample.left && !hone_sample_agrees(expected, sample, &reason))
        done = refuse_reference(&run, true, reason.data, error);
    hone_bytes_free(&reason);
    hone_reference_close(&run, done || error->fault != HONE_FAULT_DEVICE);
    return done;
}

/* A set like `expected` as it starts, at the reference's types. */
static struct hone_expected *create_unrounded(const struct hone_expected *expected)
{
    const struct hone_reference_binary *reference = expected->reference;
    hone_choice point[HONE_MAX_DIMENSIONS];
    return hone_expected_create(expected->buffers,
                                hone_widen_point(&expected->buffers->problem->layout, expected->point, point),
                                reference ? reference->point : NULL, reference ? &reference->binary : NULL);
}

/* It is on the unrounded inputs that the reference must prove itself. */
static bool make_timed_sets(struct hone_measurer *measurer, struct hone_expected *expected, uint32_t index,
                            struct hone_reader sample, struct hone_error *error)
{
    if (!hone_expected_rounds(expected))
        return make_timed_set(measurer, expected, index, sample, error);
    expected->unrounded = create_unrounded(expected);
    hone_expected_round_inputs(expected);
    return make_timed_set(measurer, expected->unrounded, index, sample, error) &&
           make_timed_set(measurer, expected, index, (struct hone_reader){0}, error);
}

/* This may change the set's inputs, so it works on a set of its own. A reference that fails is left to the real one. */
static bool confirm_capture(struct hone_measurer *measurer, struct hone_expected *expected, uint32_t index,
                            struct hone_error *error)
{
    if (!measurer->problem->is_captured)
        return true;
    struct hone_expected *trial = create_unrounded(expected);
    struct hone_reference_run run;
    bool done = hone_reference_open(&run, measurer, trial, index, 0, error) && hone_reference_complete(&run, error) &&
                (!hone_loaded_is_ok(&run.loaded) || hone_captured_confirm(&run, expected, error));
    hone_reference_close(&run, done || error->fault != HONE_FAULT_DEVICE);
    hone_expected_destroy(trial);
    return done;
}

static bool is_never_written(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_expected_values *values = &expected->values[a];
    return values->series.count && values->unwritten == values->series.count &&
           (!expected->second || is_never_written(expected->second, a));
}

/* Refuses a problem whose checks could not fail. */
static bool require_evidence(const struct hone_expected *expected, struct hone_error *error)
{
    const struct hone_problem *problem = expected->buffers->problem;
    const char *source = problem->is_own_reference   ? "the kernel"
                         : problem->reference_kernel ? "the ReferenceKernel"
                                                     : "the baseline";
    const struct hone_argument *output = NULL, *changed = NULL;
    for (uint32_t a = problem->argument_count; a--;) {
        const struct hone_argument *argument = &problem->arguments[a];
        if (is_never_written(expected, a))
            return hone_fail(
                error, HONE_FAULT_INPUT,
                "%s: %s is WriteOnly, and %s never writes it; mend the kernel, or make it ReadWrite with a "
                "FillValue if it is written only now and then, or give it \"Check\": false",
                argument->place, argument->name, source);
        output = argument->check.enabled ? argument : output;
        changed = argument->check.enabled && !expected->values[a].is_unchanged ? argument : changed;
    }
    output = changed ? changed : output;
    /* In a narrow type, doing nothing may well be the nearest that a kernel can come. */
    if (!output || !(expected->unrounded ? expected->unrounded : expected)->is_blind || expected->second)
        return true;
    if (problem->is_captured)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: the captured launch leaves every output as it was, or zero, and so would a kernel that "
                         "does nothing; capture a launch that does more, with --launch",
                         problem->path);
    if (has_only_trivial_outputs(expected))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: every expected value of %s is zero, infinite or nan, which a kernel can write without "
                         "reading its inputs; give them another fill",
                         output->place, output->name);
    return hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s passes its check as it is filled, and so would a kernel that does nothing; give it or the "
                     "inputs another fill, or tighten its Check%s%s%s",
                     output->place, output->name, expected->reference ? ", or mend " : "",
                     expected->reference ? source : "", expected->reference ? " if it changed no output" : "");
}

bool hone_reference_adopt(struct hone_measurer *measurer, const hone_choice *point, const struct hone_entry *reference,
                          uint32_t index, struct hone_reader sample, struct hone_error *error)
{
    struct hone_buffers *buffers = hone_measurer_use_buffers(measurer, point, error);
    if (!buffers)
        return false;
    do {
        struct hone_expected *expected = hone_expected_create(buffers, point, reference ? reference->point : NULL,
                                                              reference ? reference->binary : NULL);
        if (confirm_capture(measurer, expected, index, error) &&
            make_timed_sets(measurer, expected, index, sample, error) &&
            hone_second_set_make(measurer, expected, 1, error) && require_evidence(expected, error)) {
            hone_measurer_keep_expected(measurer, expected);
            return true;
        }
        hone_expected_destroy(expected);
    } while (error->fault == HONE_FAULT_REFUSED && hone_measurer_drop_expected(buffers));
    return hone_measurer_explain_memory(measurer, error);
}

bool hone_measurer_is_ready(const struct hone_measurer *measurer, const hone_choice *point)
{
    const struct hone_buffers *buffers = hone_measurer_find_buffers(measurer, point);
    return buffers && (!measurer->settings.verify || hone_measurer_find_expected(buffers, point));
}

bool hone_measurer_get_ready(struct hone_measurer *measurer, const hone_choice *point,
                             const struct hone_entry *reference, const void *sample, size_t sample_bytes,
                             struct hone_error *error)
{
    if (!measurer->settings.verify)
        return hone_measurer_use_buffers(measurer, point, error) != NULL;
    if (!reference && measurer->problem->reference_kind != HONE_REFERENCE_NONE)
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: no baseline has come to compare with", measurer->problem->path);
    return hone_reference_adopt(measurer, point, reference, 0, (struct hone_reader){sample, sample_bytes, false},
                                error);
}
