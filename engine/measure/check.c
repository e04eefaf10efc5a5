#include "engine/measure/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "engine/measure/accuracy.h"
#include "engine/measure/calibration.h"
#include "engine/measure/data/inputs.h"
#include "engine/measure/data/tolerance.h"

static bool calibration_may_save(const struct hone_expected *expected, const struct hone_grade *grades)
{
    bool may = false;
    for (uint32_t a = 0; !expected->is_calibrated && a < expected->buffers->problem->argument_count; a++)
        may |= !grades[a].passed && hone_tolerance_uses_calibration(expected, a);
    return may;
}

/* What seemed an input and has been changed is an output like any other. Returns whether there is any. */
static bool admit_changes(struct hone_expected *expected, const struct hone_grade *grades)
{
    bool any = false;
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++) {
        any |= expected->values[a].is_unchanged && !grades[a].passed;
        expected->values[a].is_unchanged &= grades[a].passed;
    }
    expected->is_calibrated &= !any;
    return any;
}

static bool regrade(struct hone_measurer *measurer, struct hone_expected *expected, const struct hone_extent *extents,
                    struct hone_grade *grades, struct hone_bytes *message, struct hone_error *error)
{
    if (admit_changes(expected, grades) && !hone_grade_outputs(expected, extents, grades, message, error))
        return false;
    return !calibration_may_save(expected, grades) || (hone_calibrate(measurer, expected, extents, error) &&
                                                       hone_grade_outputs(expected, extents, grades, message, error));
}

bool hone_check_outputs(struct hone_measurer *measurer, struct hone_expected *expected,
                        const struct hone_extent *extents, struct hone_grade *grades, struct hone_bytes *message,
                        struct hone_error *error)
{
    return hone_grade_outputs(expected, extents, grades, message, error) &&
           regrade(measurer, expected, extents, grades, message, error);
}

/* A kernel that has gone wrong may have written anywhere, and the next one must not be judged by spoiled values. */
static bool reject(struct hone_loaded_point *loaded, bool did_damage, const char *when, const char *message,
                   struct hone_error *error)
{
    bool intact;
    hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT, "%s%s", when, message);
    return hone_measurer_audit(loaded->measurer, did_damage ? NULL : loaded->buffers, &intact, error) &&
           (intact || hone_fail(error, HONE_FAULT_DEVICE, "it wrote far outside its arguments: %s", message));
}

/* How many unwritten values would explain a failed output. Sorting moves the others too. */
static uint64_t misplaced(const struct hone_argument *argument, const struct hone_grade *grade)
{
    return argument->check.reduce == HONE_REDUCE_SORTED ? HONE_MIN(grade->mismatches, 1) : grade->mismatches;
}

/* A baseline that won a vote is no more likely to be right than a point that differs from it only by writing more. */
static bool refuse_if_it_writes_more(struct hone_loaded_point *loaded, const struct hone_grade *grades,
                                     struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    struct hone_expected *expected = loaded->expected;
    bool may_write_more = problem->reference_kind == HONE_REFERENCE_VOTE && !expected->timed;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        may_write_more &= grades[a].passed || (grades[a].mismatches && misplaced(&problem->arguments[a], &grades[a]) <=
                                                                           expected->values[a].unwritten);
    if (!may_write_more)
        return true;
    uint64_t *unwritten = hone_arena_alloc(loaded->arena, problem->argument_count, sizeof *unwritten);
    bool ran;
    if (!hone_check_unwritten(loaded, expected->inputs, HONE_BANDS_NAN, unwritten, &ran, error))
        return false;
    for (uint32_t a = 0; ran && a < problem->argument_count; a++) {
        if (grades[a].passed ||
            unwritten[a] + misplaced(&problem->arguments[a], &grades[a]) > expected->values[a].unwritten)
            continue;
        struct hone_bytes writer = {0}, baseline = {0};
        hone_layout_format(&problem->layout, loaded->entry->point, 0, problem->layout.parameter_count, &writer);
        hone_layout_format(&problem->layout, expected->reference->point, 0, problem->layout.parameter_count, &baseline);
        hone_fail(error, loaded->is_voter ? HONE_FAULT_INPUT : HONE_FAULT_SYSTEM,
                  "%s: the vote cannot decide: %s writes %" PRIu64
                  " values of the WriteOnly output %s that %s and most "
                  "others leave unwritten; name a Baseline that is right, or add a ReferenceKernel",
                  problem->path, hone_bytes_text(&writer), expected->values[a].unwritten - unwritten[a],
                  problem->arguments[a].name, hone_bytes_text(&baseline));
        hone_bytes_free(&writer);
        hone_bytes_free(&baseline);
        return false;
    }
    return true;
}

static bool judge_outputs(struct hone_loaded_point *loaded, struct hone_grade *grades, struct hone_bytes *message,
                          const char *when, struct hone_error *error)
{
    struct hone_result *result = &loaded->outcome->result;
    if (!regrade(loaded->measurer, loaded->expected, loaded->plan.extents, grades, message, error))
        return false;
    loaded->measurer->last_used = loaded->expected;
    bool is_disputable = true;

    for (uint32_t a = loaded->measurer->problem->argument_count; a--;) {
        /* A value that the problem gives is beyond dispute, so missing it is no dissent from a vote. */
        is_disputable &= grades[a].passed || hone_needs_reference(&loaded->measurer->problem->arguments[a]);
        if (!grades[a].passed)
            result->wrong_signature = is_disputable ? grades[a].signature : NAN;
    }
    bool differs = message->size > 0;
    if (!hone_accuracy_record(loaded->expected, loaded->plan.extents, grades, result, message, error))
        return false;
    return !message->size || ((!differs || refuse_if_it_writes_more(loaded, grades, error)) &&
                              reject(loaded, false, when, message->data, error));
}

bool hone_check_last_run(struct hone_loaded_point *loaded, const char *when, struct hone_error *error)
{
    struct hone_builtins *builtins = &loaded->measurer->builtins;
    if (!hone_loaded_is_ok(loaded))
        return true;
    if (!hone_loaded_fetch(loaded, error))
        return false;
    if (!loaded->measurer->settings.verify)
        return builtins->handle.ops->finish(builtins->handle.device, error);
    struct hone_grade *grades = hone_alloc(loaded->measurer->problem->argument_count, sizeof *grades);
    struct hone_bytes damage = {0}, mismatch = {0};
    bool done = hone_builtins_clear(builtins, 0, builtins->slot_count, error) &&
                hone_buffers_watch(loaded->buffers, error) &&
                (loaded->expected ? hone_grade_outputs(loaded->expected, loaded->plan.extents, grades, &mismatch, error)
                                  : hone_builtins_read(builtins, error));
    if (done)
        hone_loaded_rest(loaded);
    done = done && hone_buffers_explain_damage(loaded->buffers, &damage, error) &&
           hone_operands_explain_damage(&loaded->launches.operands, &damage, error);
    if (done && damage.size)
        done = reject(loaded, true, when, damage.data, error);
    else if (done && loaded->expected)
        done = judge_outputs(loaded, grades, &mismatch, when, error);
    hone_bytes_free(&damage);
    hone_bytes_free(&mismatch);
    free(grades);
    return done;
}

/* The time is read first, as a calibration sets the events again. */
bool hone_check_run(struct hone_loaded_point *loaded, const char *when, struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launches.handle;
    return hone_loaded_run(loaded, error) &&
           (!hone_loaded_is_ok(loaded) || (handle->ops->finish(handle->device, error) &&
                                           handle->ops->elapsed(handle->device, 0, 1, &loaded->checked_ms, error))) &&
           hone_check_last_run(loaded, when, error);
}

/* Names what differs from the timed inputs by hone's choice, and the key that would keep it. */
static void explain_second_set(struct hone_loaded_point *loaded, const struct hone_expected *second, const char *reason)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    struct hone_bytes cures = {0};
    for (uint32_t a = 0; second->is_widened && a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        if (hone_range_is_chosen(argument) &&
            memcmp(&second->inputs[a], &second->timed->inputs[a], sizeof *second->inputs) != 0)
            hone_bytes_printf(&cures, "%s%s %s", cures.size ? ", " : " (to narrow them, give ", argument->name,
                              argument->fill.is_unstated ? "FillValue 0" : "a FillRange");
    }
    hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT, "on the second set of inputs%s%s, %s", hone_bytes_text(&cures),
                     cures.size ? ")" : "", reason);
    hone_bytes_free(&cures);
}

bool hone_check_set(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_expected *second,
                    enum hone_bands bands, const char *when, struct hone_error *error)
{
    struct hone_result *result = &loaded->outcome->result;
    if (!hone_loaded_is_ok(loaded))
        return true;
    struct hone_result before = *result;
    hone_loaded_use(loaded, second ? second : expected, bands);
    if (!hone_check_run(loaded, when, error))
        return false;
    if (!second || result->status != HONE_STATUS_WRONG_OUTPUT)
        return true;

    /* The timed inputs are the ones that the user knows, so a failure is told on them if it shows there too. */
    struct hone_result on_second = *result;
    *result = before;
    hone_loaded_use(loaded, expected, bands);
    if (!hone_check_run(loaded, when, error))
        return false;
    if (!hone_loaded_is_ok(loaded))
        return true;
    /* A dump shows what the last run has left. */
    hone_loaded_use(loaded, second, bands);
    if (!hone_check_run(loaded, when, error))
        return false;
    *result = on_second;
    explain_second_set(loaded, second, on_second.message);
    return true;
}

bool hone_check_second_set(struct hone_loaded_point *loaded, struct hone_expected *expected, enum hone_bands bands,
                           const char *when, struct hone_error *error)
{
    bool done = hone_check_set(loaded, expected, expected ? expected->second : NULL, bands, when, error);
    double checked_ms = loaded->checked_ms; /* a run on a blind set may end early */
    for (struct hone_expected *set = expected ? expected->blind : NULL; done && set; set = set->blind)
        done = hone_check_set(loaded, expected, set, bands, when, error);
    loaded->checked_ms = checked_ms;
    return done;
}

bool hone_check_admit(struct hone_loaded_point *loaded, struct hone_expected **expected, struct hone_error *error)
{
    const struct hone_measurer *measurer = loaded->measurer;
    struct hone_result *result = &loaded->outcome->result;
    double began_s = hone_now_s();
    if (!hone_loaded_open(loaded, error))
        return false;
    *expected = measurer->settings.verify ? hone_measurer_find_expected(loaded->buffers, loaded->entry->point) : NULL;
    if (measurer->settings.verify && !*expected)
        return hone_fail(error, HONE_FAULT_SYSTEM,
                         "%s: the device has no room to keep the expected outputs that are needed together; make the "
                         "arguments smaller",
                         measurer->problem->path);
    bool done = hone_check_second_set(loaded, *expected, HONE_BANDS_NAN, "", error);
    loaded->usual_s = hone_now_s() - began_s;
    result->check_ms = 1e3 * loaded->usual_s;
    result->timing_ms = 0;
    result->input_sets = *expected && (*expected)->second;
    for (const struct hone_expected *set = *expected; set; set = set->blind)
        result->input_sets++;
    return done;
}

static bool count_poison(struct hone_loaded_point *loaded, const bool *poisoned, uint64_t *unwritten,
                         struct hone_error *error)
{
    struct hone_builtins *builtins = &loaded->measurer->builtins;
    for (uint32_t a = 0; a < loaded->measurer->problem->argument_count; a++) {
        if (!poisoned[a])
            continue;
        struct hone_series output = hone_output_of(loaded->buffers, a, loaded->plan.extents);
        struct hone_content poison = hone_poison(loaded->buffers, loaded->plan.extents[a].holder);
        /* Padding counts as unwritten, whatever a kernel does with it. */
        if (!hone_builtins_pad(builtins, output, poison.pattern.words[0], error) ||
            !hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
            !hone_builtins_differ(builtins, HONE_SPARE_SLOT, output, 0, &poison, error) ||
            !hone_builtins_read(builtins, error))
            return false;
        unwritten[a] = output.count - hone_builtins_found(builtins, HONE_SPARE_SLOT).count;
    }
    return true;
}

bool hone_check_experiment(struct hone_loaded_point *loaded, struct hone_start start, uint32_t experiment, bool *ran,
                           struct hone_error *error)
{
    *ran = hone_measurer_may_try(loaded->measurer, experiment);
    if (!*ran)
        return true;
    struct hone_loaded_point copy = *loaded;
    struct hone_outcome outcome = *loaded->outcome;
    copy.outcome = &outcome;
    copy.experiment = experiment;
    hone_loaded_use_unchecked(&copy, start);
    if (!hone_check_run(&copy, "", error))
        return false;
    *ran = hone_loaded_is_ok(&copy);
    return true;
}

bool hone_check_unwritten(struct hone_loaded_point *loaded, const struct hone_content *inputs, enum hone_bands bands,
                          uint64_t *unwritten, bool *ran, struct hone_error *error)
{
    const struct hone_problem *problem = loaded->measurer->problem;
    bool *poisoned = hone_arena_alloc(loaded->arena, problem->argument_count, sizeof *poisoned);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        poisoned[a] =
            problem->arguments[a].access == HONE_ACCESS_WRITE_ONLY && hone_needs_reference(&problem->arguments[a]);
    *ran = memchr(poisoned, true, problem->argument_count) != NULL;
    return (!*ran || hone_check_experiment(loaded, (struct hone_start){inputs, poisoned, bands}, HONE_EXPERIMENT_POISON,
                                           ran, error)) &&
           (!*ran || count_poison(loaded, poisoned, unwritten, error));
}
