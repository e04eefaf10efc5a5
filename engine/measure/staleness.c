#include "engine/measure/staleness.h"

#include "engine/measure/calibration.h"
#include "engine/measure/check.h"
#include "engine/measure/reference_run.h"

static bool checksum_outputs(const struct hone_loaded_point *loaded, uint64_t *sum, struct hone_error *error)
{
    *sum = 0;
    for (uint32_t a = 0; a < loaded->measurer->problem->argument_count; a++) {
        uint64_t checksum = 0;
        if (loaded->measurer->problem->arguments[a].check.enabled &&
            !hone_builtins_checksum(&loaded->measurer->builtins,
                                    hone_output_of(loaded->buffers, a, loaded->plan.extents), &checksum, error))
            return false;
        *sum += checksum;
    }
    return true;
}

/* Takes an eighth of a power of two from each float in a vector, which keeps their order and their signs. */
static bool shrink_inputs(const struct hone_expected *expected, struct hone_content *inputs)
{
    bool any = false;
    for (enum hone_type_kind kind = HONE_TYPE_HALF; kind <= HONE_TYPE_FLOAT64; kind++)
        hone_nudge_inputs(expected, kind,
                          (struct hone_nudge){.least = -(INT64_C(1) << (hone_mantissa_bits(kind) - 3)), .span = 1},
                          inputs);
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++) {
        if (!expected->buffers->arrays[a].live)
            inputs[a].nudge = (struct hone_nudge){0};
        any |= inputs[a].nudge.span > 0;
    }
    return any;
}

static bool reference_changes(struct hone_loaded_point *loaded, const struct hone_content *inputs, bool *changes,
                              struct hone_error *error)
{
    uint32_t count = loaded->measurer->problem->argument_count;
    struct hone_grade *grades = hone_arena_alloc(loaded->arena, count, sizeof *grades);
    struct hone_reference_run run;
    struct hone_bytes reason = {0};
    bool done =
        hone_reference_open(&run, loaded->measurer, loaded->expected, loaded->index, HONE_EXPERIMENT_SHRINK, error) &&
        hone_reference_evaluate(&run, inputs, error) &&
        (!hone_loaded_is_ok(&run.loaded) ||
         hone_check_outputs(loaded->measurer, loaded->expected, run.extents, grades, &reason, error));
    *changes = false;
    for (uint32_t a = 0; reason.size && a < count; a++)
        *changes |= !grades[a].passed && hone_reference_computes(loaded->expected, a);
    hone_bytes_free(&reason);
    hone_reference_close(&run, done);
    return done;
}

bool hone_refuse_stale_output(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_expected *expected = loaded->expected;
    struct hone_content *inputs = hone_arena_duplicate(loaded->arena, expected->inputs,
                                                       loaded->measurer->problem->argument_count, sizeof *inputs);
    if (!hone_loaded_is_ok(loaded) || !hone_measurer_may_try(loaded->measurer, HONE_EXPERIMENT_SHRINK) ||
        !shrink_inputs(expected, inputs))
        return true;
    struct hone_loaded_point shrunk = *loaded;
    shrunk.experiment = HONE_EXPERIMENT_SHRINK;
    shrunk.start.inputs = inputs;
    uint64_t before, after;
    bool changes = false;
    if (!checksum_outputs(loaded, &before, error) || !hone_loaded_run(&shrunk, error) ||
        !hone_loaded_fetch(&shrunk, error) || !checksum_outputs(loaded, &after, error))
        return false;
    hone_loaded_rest(loaded);
    hone_buffers_distrust(loaded->buffers);
    if (before == after && hone_loaded_is_ok(loaded) && !reference_changes(loaded, inputs, &changes, error))
        return false;
    if (changes)
        hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT,
                         "it gives the same output when its inputs change, and the reference does not; a kernel must "
                         "not keep its answer between launches");
    return true;
}
