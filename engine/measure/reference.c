#include "engine/measure/reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An output is worth poisoning if its fill is right in this share of its values. */
static const double idle_share = 0.01;

static struct hone_series checked_part(const struct hone_loaded_point *loaded, uint32_t a)
{
    const struct hone_extent *extent = &loaded->plan.extents[a];
    return hone_buffers_series(loaded->buffers, extent->holder, extent->checked_elements);
}

static bool find_change(struct hone_loaded_point *loaded, bool *changed, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    struct hone_builtins *builtins = &loaded->measurer->builtins;
    bool done = hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error);
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        uint32_t holder = loaded->plan.extents[a].holder;
        const struct hone_array *array = &loaded->buffers->arrays[holder];
        done = !problem->arguments[a].check.enabled ||
               hone_builtins_differ(builtins, HONE_SPARE_SLOT, checked_part(loaded, a), 0,
                                    loaded->poisoned && loaded->poisoned[holder] ? array->band : array->start, error);
    }
    done = done && hone_builtins_read(builtins, error);
    *changed = done && hone_builtins_found(builtins, HONE_SPARE_SLOT).count > 0;
    return done;
}

/* The right output may be the same as the fill. Then writing it shows only on another start. */
static bool find_change_of_poison(struct hone_loaded_point *loaded, bool *changed, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    bool *poisoned = hone_arena_alloc(loaded->arena, problem->argument_count, sizeof *poisoned);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        poisoned[a] = problem->arguments[a].access == HONE_ACCESS_WRITE_ONLY && problem->arguments[a].check.enabled;
    loaded->poisoned = poisoned;
    bool done = hone_loaded_check(loaded, error) && find_change(loaded, changed, error);
    loaded->poisoned = NULL;
    return done && (!*changed || hone_loaded_check(loaded, error));
}

/* The NaNs of an argument whose right values the loaded point gives; none if its fill has as many. */
static bool find_new_nan(struct hone_loaded_point *loaded, uint32_t a, struct hone_found *now, struct hone_error *error)
{
    struct hone_builtins *builtins = &loaded->measurer->builtins;
    const struct hone_content *start = &loaded->buffers->arrays[loaded->plan.extents[a].holder].start;
    struct hone_series output = checked_part(loaded, a), filled = {{start->buffer, 0}, output.type, output.count};
    struct hone_found before = {0};
    if (!hone_builtins_statistics(builtins, output, 0, 0, now, error) ||
        (now->count && start->buffer && !hone_builtins_statistics(builtins, filled, 0, 0, &before, error)))
        return false;
    if (!start->buffer && isnan(hone_scalar_load(output.type.kind, &start->pattern).real))
        before.count = output.count;
    now->count = now->count > before.count ? now->count : 0;
    return true;
}

/* NaN that comes from a stray read goes away when the bands hold zeros. */
static bool find_nan_without_bands(struct hone_loaded_point *loaded, uint32_t a, struct hone_found *found,
                                   struct hone_error *error)
{
    hone_buffers_blank_bands(loaded->buffers, true);
    bool done = hone_loaded_check(loaded, error) && find_new_nan(loaded, a, found, error);
    hone_buffers_blank_bands(loaded->buffers, false);
    return done && hone_loaded_check(loaded, error);
}

/* What the problem names may rightly give some NaN. A voter may not. */
static bool judge_nan(struct hone_loaded_point *loaded, uint32_t a, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    struct hone_series output = checked_part(loaded, a);
    struct hone_found found, own = {0};
    if (!find_new_nan(loaded, a, &found, error))
        return false;
    bool is_named =
        problem->reference_kind == HONE_REFERENCE_KERNEL || problem->reference_kind == HONE_REFERENCE_BASELINE;
    if (is_named && found.count && found.count < output.count && !find_nan_without_bands(loaded, a, &own, error))
        return false;
    if (hone_loaded_is_ok(loaded) && found.count > own.count)
        hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT,
                         "%s[%" PRIu64 "] is nan, as %" PRIu64 " of its %" PRIu64
                         " values are; a read outside an argument gives that too",
                         problem->arguments[a].name, found.first / output.type.lanes, found.count, output.count);
    return true;
}

bool hone_reference_prove(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    bool changed = false;
    if (!hone_loaded_check(loaded, error) || (hone_loaded_is_ok(loaded) && !find_change(loaded, &changed, error)) ||
        (hone_loaded_is_ok(loaded) && !changed && !find_change_of_poison(loaded, &changed, error)))
        return false;
    if (hone_loaded_is_ok(loaded) && !changed)
        hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT, "it changed no output");
    for (uint32_t a = 0; hone_loaded_is_ok(loaded) && a < problem->argument_count; a++)
        if (hone_needs_reference(&problem->arguments[a]) &&
            hone_type_traits[loaded->buffers->arrays[a].type.kind].is_float && !judge_nan(loaded, a, error))
            return false;
    return true;
}

/* The sizes at a point, whether or not it can be launched. */
static bool plain_extents(const struct hone_expected *expected, struct hone_extent *extents, struct hone_error *error)
{
    const struct hone_buffers *buffers = expected->buffers;
    const struct hone_problem *problem = buffers->problem;
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, expected->point, &buffers->builtins->handle.info, slots);
    bool known = true;
    for (uint32_t a = 0; known && a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        uint64_t elements = 0;
        int64_t count = INT64_MAX;
        known = hone_argument_elements(argument, slots, &elements, error) &&
                (!argument->check.count || hone_expr_integer(argument->check.count, slots, &count, error) ||
                 hone_fail_at(error, "%s.Check.Count", argument->place));
        elements = HONE_MIN(elements, buffers->arrays[a].capacity);
        extents[a] = (struct hone_extent){elements, HONE_MIN((uint64_t)count, elements), a};
    }
    free(slots);
    return known;
}

/* Grades a kernel that does nothing. Marks the WriteOnly outputs whose fill would serve it. */
static bool grade_idleness(struct hone_expected *expected, const struct hone_extent *extents, bool *passes,
                           struct hone_error *error)
{
    struct hone_buffers *buffers = expected->buffers;
    struct hone_bytes reasons = {0};
    bool done = hone_buffers_reset(buffers, extents, NULL, error) &&
                hone_builtins_clear(buffers->builtins, 0, buffers->builtins->slot_count, error) &&
                hone_expected_compare(expected, extents, error) && hone_builtins_read(buffers->builtins, error);
    *passes = true;
    for (uint32_t a = 0; done && a < buffers->problem->argument_count; a++) {
        const struct hone_argument *argument = &buffers->problem->arguments[a];
        struct hone_grade grade = {0};
        if (!argument->check.enabled)
            continue;
        done = hone_expected_grade(expected, a, extents, &grade, &reasons, error);
        *passes &= grade.passed;
        expected->poisoned[a] = argument->access == HONE_ACCESS_WRITE_ONLY && extents[a].checked_elements &&
                                grade.right_share >= idle_share;
    }
    hone_bytes_free(&reasons);
    return done;
}

static bool any_poisoned(const struct hone_expected *expected)
{
    return memchr(expected->poisoned, true, expected->buffers->problem->argument_count) != NULL;
}

/* An output stays poisoned if the reference shows that a right kernel writes all of it and reads none. */
static bool try_poison(struct hone_expected *expected, struct hone_loaded_point *reference, struct hone_error *error)
{
    struct hone_bytes reasons = {0};
    struct hone_builtins *builtins = expected->buffers->builtins;
    reference->poisoned = expected->poisoned;
    bool done = hone_loaded_check(reference, error) && hone_builtins_clear(builtins, 0, builtins->slot_count, error) &&
                hone_expected_compare(expected, reference->plan.extents, error) && hone_builtins_read(builtins, error);
    bool holds = hone_loaded_is_ok(reference);
    reference->poisoned = NULL;
    for (uint32_t a = 0; done && a < expected->buffers->problem->argument_count; a++) {
        struct hone_grade grade = {0};
        if (!hone_needs_reference(&expected->buffers->problem->arguments[a]))
            continue;
        done = hone_expected_grade(expected, a, reference->plan.extents, &grade, &reasons, error);
        holds &= grade.passed || expected->poisoned[a];
        expected->poisoned[a] &= grade.passed;
    }
    if (!holds)
        memset(expected->poisoned, 0, expected->buffers->problem->argument_count);
    hone_bytes_free(&reasons);
    return done;
}

static bool refuse_idleness(const struct hone_problem *problem, struct hone_error *error)
{
    const struct hone_argument *output = problem->arguments;
    while (!output->check.enabled)
        output++;
    return hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s passes its check as it is filled, and so would a kernel that does nothing; give it or the "
                     "inputs another fill, or tighten its Check",
                     output->place, output->name);
}

static bool rule_out_idleness(struct hone_expected *expected, const struct hone_extent *extents,
                              struct hone_loaded_point *reference, struct hone_error *error)
{
    const struct hone_problem *problem = expected->buffers->problem;
    bool passes;
    if (!grade_idleness(expected, extents, &passes, error))
        return false;
    /* Given values do not say which of them a right kernel leaves alone, so there poison is the last resort. */
    for (uint32_t a = 0; !passes && a < problem->argument_count; a++)
        expected->poisoned[a] &= hone_needs_reference(&problem->arguments[a]);
    if (reference && any_poisoned(expected) && !try_poison(expected, reference, error))
        return false;
    return !passes || any_poisoned(expected) || !hone_problem_has_checks(problem) || refuse_idleness(problem, error);
}

bool hone_reference_adopt(struct hone_measurer *measurer, struct hone_expected *expected,
                          struct hone_loaded_point *reference, struct hone_error *error)
{
    struct hone_extent *plain = hone_alloc(measurer->problem->argument_count, sizeof *plain);
    const struct hone_extent *extents = reference ? reference->plan.extents : plain;
    bool done = (reference || plain_extents(expected, plain, error)) &&
                hone_measurer_make_values(measurer, expected, extents, false, error) &&
                rule_out_idleness(expected, extents, reference, error);
    free(plain);
    if (done)
        hone_measurer_keep_expected(measurer, expected);
    else
        hone_expected_destroy(expected);
    return done;
}

static bool refuse_reference(const struct hone_loaded_point *loaded, const char *reason, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    struct hone_bytes name = {0};
    hone_layout_format(&problem->layout, loaded->entry->point, 0, problem->layout.count, &name);
    if (loaded->program != problem->reference_kernel)
        hone_fail(error, HONE_FAULT_UNAVAILABLE,
                  "the baseline %s does not give its stored output on this device: %s; if its output differs from run "
                  "to run, give the problem a Check that allows for that",
                  hone_bytes_text(&name), reason);
    else if (loaded->outcome->bad_input)
        hone_fail(error, HONE_FAULT_INPUT, "%s (in the ReferenceKernel)", reason);
    else
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.ReferenceKernel: it gives no expected output at %s: %s; correct the kernel "
                  "or its sizes",
                  problem->path, hone_bytes_text(&name), reason);
    hone_bytes_free(&name);
    return false;
}

static bool consult(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_reader stored,
                    struct hone_error *error)
{
    if (!hone_loaded_open(loaded, error) || !hone_reference_prove(loaded, error))
        return false;
    if (!hone_loaded_is_ok(loaded))
        return refuse_reference(loaded, loaded->outcome->result.message, error);
    struct hone_bytes sample = {0}, reason = {0};
    bool done = hone_measurer_make_values(loaded->measurer, expected, loaded->plan.extents, true, error);
    if (done && stored.left)
        done = hone_expected_sample(expected, &sample, error) &&
               (hone_expected_agrees(expected, &sample, stored, &reason) ||
                refuse_reference(loaded, hone_bytes_text(&reason), error));
    hone_bytes_free(&reason);
    hone_bytes_free(&sample);
    return done;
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
    const struct hone_problem *problem = measurer->problem;
    struct hone_buffers *buffers = hone_measurer_use_buffers(measurer, point, error);
    if (!buffers || !measurer->settings.verify)
        return buffers != NULL;
    if (!reference && problem->reference_kind != HONE_REFERENCE_NONE)
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: no baseline has come to compare with", problem->path);
    struct hone_expected *expected = hone_expected_create(buffers, point);
    if (!reference)
        return hone_reference_adopt(measurer, expected, NULL, error);

    struct hone_arena arena = {0};
    struct hone_outcome outcome;
    const struct hone_program *program = hone_problem_reference_program(problem);
    struct hone_loaded_point loaded = {measurer, program, reference, 0, &arena, .outcome = &outcome};
    bool done = consult(&loaded, expected, (struct hone_reader){sample, sample_bytes, false}, error);
    if (done)
        done = hone_reference_adopt(measurer, expected, &loaded, error);
    else
        hone_expected_destroy(expected);
    hone_loaded_close(&loaded, done);
    hone_arena_clear(&arena);
    return done;
}

bool hone_measurer_voter_check(struct hone_measurer *measurer, const struct hone_entry *entry, struct hone_arena *arena,
                               struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_loaded_point loaded = {measurer, &measurer->problem->program, entry, 0, arena, .outcome = outcome};
    bool done = hone_loaded_open(&loaded, error) && hone_reference_prove(&loaded, error);
    if (done && hone_loaded_is_ok(&loaded))
        outcome->result.time_ms = loaded.checked_ms;
    hone_loaded_close(&loaded, done);
    return done;
}
