#include "engine/measure/reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An output is worth poisoning if its fill is right in this share of its values. */
static const double idle_share = 0.01;

static struct hone_series checked_part(const struct hone_trial *trial, uint32_t a)
{
    const struct hone_extent *extent = &trial->plan.extents[a];
    return hone_stock_series(trial->stock, extent->holder, extent->checked_elements);
}

static bool find_change(struct hone_trial *trial, bool *changed, struct hone_error *error)
{
    const struct hone_problem *problem = trial->rig->problem;
    struct hone_tools *tools = &trial->rig->tools;
    bool done = hone_tools_clear(tools, HONE_SPARE_SLOT, 1, error);
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        uint32_t holder = trial->plan.extents[a].holder;
        const struct hone_array *array = &trial->stock->arrays[holder];
        done = !problem->arguments[a].check.enabled ||
               hone_tools_differ(tools, HONE_SPARE_SLOT, checked_part(trial, a), 0,
                                 trial->poisoned && trial->poisoned[holder] ? array->band : array->start, error);
    }
    done = done && hone_tools_read(tools, error);
    *changed = done && hone_tools_found(tools, HONE_SPARE_SLOT).count > 0;
    return done;
}

/* The right output may be the same as the fill. Then writing it shows only on another start. */
static bool find_change_of_poison(struct hone_trial *trial, bool *changed, struct hone_error *error)
{
    const struct hone_problem *problem = trial->rig->problem;
    bool *poisoned = hone_arena_alloc(trial->arena, problem->argument_count, sizeof *poisoned);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        poisoned[a] = problem->arguments[a].access == HONE_ACCESS_WRITE_ONLY && problem->arguments[a].check.enabled;
    trial->poisoned = poisoned;
    bool done = hone_trial_check(trial, error) && find_change(trial, changed, error);
    trial->poisoned = NULL;
    return done && (!*changed || hone_trial_check(trial, error));
}

/* The NaNs of an argument whose right values the trial gives; none if its fill has as many. */
static bool find_new_nan(struct hone_trial *trial, uint32_t a, struct hone_found *now, struct hone_error *error)
{
    struct hone_tools *tools = &trial->rig->tools;
    const struct hone_content *start = &trial->stock->arrays[trial->plan.extents[a].holder].start;
    struct hone_series output = checked_part(trial, a), filled = {{start->buffer, 0}, output.type, output.count};
    struct hone_found before = {0};
    if (!hone_tools_survey(tools, output, 0, 0, now, error) ||
        (now->count && start->buffer && !hone_tools_survey(tools, filled, 0, 0, &before, error)))
        return false;
    if (!start->buffer && isnan(hone_scalar_load(output.type.kind, &start->pattern).real))
        before.count = output.count;
    now->count = now->count > before.count ? now->count : 0;
    return true;
}

/* NaN that comes from a stray read goes away when the bands hold zeros. */
static bool find_nan_without_bands(struct hone_trial *trial, uint32_t a, struct hone_found *found,
                                   struct hone_error *error)
{
    hone_stock_blank_bands(trial->stock, true);
    bool done = hone_trial_check(trial, error) && find_new_nan(trial, a, found, error);
    hone_stock_blank_bands(trial->stock, false);
    return done && hone_trial_check(trial, error);
}

/* What the problem names may rightly give some NaN. A voter may not. */
static bool judge_nan(struct hone_trial *trial, uint32_t a, struct hone_error *error)
{
    const struct hone_problem *problem = trial->rig->problem;
    struct hone_series output = checked_part(trial, a);
    struct hone_found found, own = {0};
    if (!find_new_nan(trial, a, &found, error))
        return false;
    bool is_named = problem->oracle == HONE_ORACLE_KERNEL || problem->oracle == HONE_ORACLE_BASELINE;
    if (is_named && found.count && found.count < output.count && !find_nan_without_bands(trial, a, &own, error))
        return false;
    if (hone_trial_is_ok(trial) && found.count > own.count)
        hone_trial_fail(trial, HONE_STATUS_WRONG_OUTPUT,
                        "%s[%" PRIu64 "] is nan, as %" PRIu64 " of its %" PRIu64
                        " values are; a read outside an argument gives that too",
                        problem->arguments[a].name, found.first / output.type.lanes, found.count, output.count);
    return true;
}

bool hone_oracle_prove(struct hone_trial *trial, struct hone_error *error)
{
    const struct hone_problem *problem = trial->rig->problem;
    bool changed = false;
    if (!hone_trial_check(trial, error) || (hone_trial_is_ok(trial) && !find_change(trial, &changed, error)) ||
        (hone_trial_is_ok(trial) && !changed && !find_change_of_poison(trial, &changed, error)))
        return false;
    if (hone_trial_is_ok(trial) && !changed)
        hone_trial_fail(trial, HONE_STATUS_WRONG_OUTPUT, "it changed no output");
    for (uint32_t a = 0; hone_trial_is_ok(trial) && a < problem->argument_count; a++)
        if (hone_needs_oracle(&problem->arguments[a]) && hone_type_traits[trial->stock->arrays[a].type.kind].is_float &&
            !judge_nan(trial, a, error))
            return false;
    return true;
}

/* The sizes at a point, whether or not it can be launched. */
static bool plain_extents(const struct hone_expected *expected, struct hone_extent *extents, struct hone_error *error)
{
    const struct hone_stock *stock = expected->stock;
    const struct hone_problem *problem = stock->problem;
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, expected->point, &stock->tools->bench.info, slots);
    bool known = true;
    for (uint32_t a = 0; known && a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        uint64_t elements = 0;
        int64_t count = INT64_MAX;
        known = hone_argument_elements(argument, slots, &elements, error) &&
                (!argument->check.count || hone_expr_integer(argument->check.count, slots, &count, error) ||
                 hone_fail_at(error, "%s.Check.Count", argument->place));
        elements = HONE_MIN(elements, stock->arrays[a].capacity);
        extents[a] = (struct hone_extent){elements, HONE_MIN((uint64_t)count, elements), a};
    }
    free(slots);
    return known;
}

/* Grades a kernel that does nothing. Marks the WriteOnly outputs whose fill would serve it. */
static bool grade_idleness(struct hone_expected *expected, const struct hone_extent *extents, bool *passes,
                           struct hone_error *error)
{
    struct hone_stock *stock = expected->stock;
    struct hone_bytes reasons = {0};
    bool done = hone_stock_reset(stock, extents, NULL, error) &&
                hone_tools_clear(stock->tools, 0, stock->tools->slot_count, error) &&
                hone_expected_compare(expected, extents, error) && hone_tools_read(stock->tools, error);
    *passes = true;
    for (uint32_t a = 0; done && a < stock->problem->argument_count; a++) {
        const struct hone_argument *argument = &stock->problem->arguments[a];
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
    return memchr(expected->poisoned, true, expected->stock->problem->argument_count) != NULL;
}

/* An output stays poisoned if the oracle shows that a right kernel writes all of it and reads none. */
static bool try_poison(struct hone_expected *expected, struct hone_trial *oracle, struct hone_error *error)
{
    struct hone_bytes reasons = {0};
    struct hone_tools *tools = expected->stock->tools;
    oracle->poisoned = expected->poisoned;
    bool done = hone_trial_check(oracle, error) && hone_tools_clear(tools, 0, tools->slot_count, error) &&
                hone_expected_compare(expected, oracle->plan.extents, error) && hone_tools_read(tools, error);
    bool holds = hone_trial_is_ok(oracle);
    oracle->poisoned = NULL;
    for (uint32_t a = 0; done && a < expected->stock->problem->argument_count; a++) {
        struct hone_grade grade = {0};
        if (!hone_needs_oracle(&expected->stock->problem->arguments[a]))
            continue;
        done = hone_expected_grade(expected, a, oracle->plan.extents, &grade, &reasons, error);
        holds &= grade.passed || expected->poisoned[a];
        expected->poisoned[a] &= grade.passed;
    }
    if (!holds)
        memset(expected->poisoned, 0, expected->stock->problem->argument_count);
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
                              struct hone_trial *oracle, struct hone_error *error)
{
    const struct hone_problem *problem = expected->stock->problem;
    bool passes;
    if (!grade_idleness(expected, extents, &passes, error))
        return false;
    /* Given values do not say which of them a right kernel leaves alone, so there poison is the last resort. */
    for (uint32_t a = 0; !passes && a < problem->argument_count; a++)
        expected->poisoned[a] &= hone_needs_oracle(&problem->arguments[a]);
    if (oracle && any_poisoned(expected) && !try_poison(expected, oracle, error))
        return false;
    return !passes || any_poisoned(expected) || !hone_problem_has_checks(problem) || refuse_idleness(problem, error);
}

bool hone_oracle_adopt(struct hone_rig *rig, struct hone_expected *expected, struct hone_trial *oracle,
                       struct hone_error *error)
{
    struct hone_extent *plain = hone_alloc(rig->problem->argument_count, sizeof *plain);
    const struct hone_extent *extents = oracle ? oracle->plan.extents : plain;
    bool done = (oracle || plain_extents(expected, plain, error)) &&
                hone_rig_make_sheets(rig, expected, extents, false, error) &&
                rule_out_idleness(expected, extents, oracle, error);
    free(plain);
    if (done)
        hone_rig_keep_expected(rig, expected);
    else
        hone_expected_destroy(expected);
    return done;
}

static bool refuse_oracle(const struct hone_trial *trial, const char *reason, struct hone_error *error)
{
    const struct hone_problem *problem = trial->rig->problem;
    struct hone_bytes name = {0};
    hone_layout_format(&problem->layout, trial->entry->point, 0, problem->layout.count, &name);
    if (trial->program != problem->reference)
        hone_fail(error, HONE_FAULT_UNAVAILABLE,
                  "the baseline %s does not give its stored output on this device: %s; if its output differs from run "
                  "to run, give the problem a Check that allows for that",
                  hone_bytes_text(&name), reason);
    else if (trial->outcome->misfit)
        hone_fail(error, HONE_FAULT_INPUT, "%s (in the ReferenceKernel)", reason);
    else
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.ReferenceKernel: it gives no expected output at %s: %s; correct the kernel "
                  "or its sizes",
                  problem->path, hone_bytes_text(&name), reason);
    hone_bytes_free(&name);
    return false;
}

static bool consult(struct hone_trial *trial, struct hone_expected *expected, struct hone_reader stored,
                    struct hone_error *error)
{
    if (!hone_trial_open(trial, error) || !hone_oracle_prove(trial, error))
        return false;
    if (!hone_trial_is_ok(trial))
        return refuse_oracle(trial, trial->outcome->result.message, error);
    struct hone_bytes sample = {0}, reason = {0};
    bool done = hone_rig_make_sheets(trial->rig, expected, trial->plan.extents, true, error);
    if (done && stored.left)
        done = hone_expected_sample(expected, &sample, error) &&
               (hone_expected_agrees(expected, &sample, stored, &reason) ||
                refuse_oracle(trial, hone_bytes_text(&reason), error));
    hone_bytes_free(&reason);
    hone_bytes_free(&sample);
    return done;
}

bool hone_rig_is_ready(const struct hone_rig *rig, const hone_choice *point)
{
    const struct hone_stock *stock = hone_rig_find_stock(rig, point);
    return stock && (!rig->settings.verify || hone_rig_find_expected(stock, point));
}

bool hone_rig_get_ready(struct hone_rig *rig, const hone_choice *point, const struct hone_entry *oracle,
                        const void *sample, size_t sample_bytes, struct hone_error *error)
{
    const struct hone_problem *problem = rig->problem;
    struct hone_stock *stock = hone_rig_use_stock(rig, point, error);
    if (!stock || !rig->settings.verify)
        return stock != NULL;
    if (!oracle && problem->oracle != HONE_ORACLE_NONE)
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: no baseline has come to compare with", problem->path);
    struct hone_expected *expected = hone_expected_create(stock, point);
    if (!oracle)
        return hone_oracle_adopt(rig, expected, NULL, error);

    struct hone_arena arena = {0};
    struct hone_outcome outcome;
    const struct hone_program *program = problem->oracle == HONE_ORACLE_KERNEL ? problem->reference : &problem->program;
    struct hone_trial trial = {rig, program, oracle, 0, &arena, .outcome = &outcome};
    bool done = consult(&trial, expected, (struct hone_reader){sample, sample_bytes, false}, error);
    if (done)
        done = hone_oracle_adopt(rig, expected, &trial, error);
    else
        hone_expected_destroy(expected);
    hone_trial_close(&trial, done);
    hone_arena_clear(&arena);
    return done;
}

bool hone_rig_audition(struct hone_rig *rig, const struct hone_entry *entry, struct hone_arena *arena,
                       struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_trial trial = {rig, &rig->problem->program, entry, 0, arena, .outcome = outcome};
    bool done = hone_trial_open(&trial, error) && hone_oracle_prove(&trial, error);
    if (done && hone_trial_is_ok(&trial))
        outcome->result.time_ms = trial.checked_ms;
    hone_trial_close(&trial, done);
    return done;
}
