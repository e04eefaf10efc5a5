#include "engine/measure/reference_run.h"

#include <stdlib.h>

#include "engine/measure/data/fill.h"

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
        extents[a] = (struct hone_extent){elements, HONE_MIN((uint64_t)count, elements), .holder = a};
    }
    free(slots);
    return known;
}

bool hone_reference_open(struct hone_reference_run *run, struct hone_measurer *measurer, struct hone_expected *expected,
                         uint32_t index, uint32_t experiment, struct hone_error *error)
{
    *run = (struct hone_reference_run){
        .expected = expected,
        .loaded = {measurer, hone_problem_reference_program(measurer->problem), &run->entry, index, &run->arena,
                   &run->outcome, .experiment = experiment, .usual_s = expected->reference_s},
        .outcome.result = hone_result_blank(HONE_STATUS_OK),
    };
    if (!expected->reference) {
        struct hone_extent *extents = hone_arena_alloc(&run->arena, measurer->problem->argument_count, sizeof *extents);
        run->extents = extents;
        return plain_extents(expected, extents, error);
    }
    run->entry = (struct hone_entry){expected->reference->point, &expected->reference->binary};
    bool done = hone_loaded_open(&run->loaded, error);
    run->extents = run->loaded.plan.extents;
    return done && (!hone_expected_rounds(expected) || hone_loaded_rebind(&run->loaded, expected->inputs, error));
}

void hone_reference_close(struct hone_reference_run *run, bool healthy)
{
    hone_loaded_close(&run->loaded, healthy);
    hone_arena_clear(&run->arena);
}

bool hone_reference_computes(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_problem *problem = expected->buffers->problem;
    const struct hone_argument *argument = &problem->arguments[a];
    return hone_needs_reference(argument) ||
           (argument->check.enabled && hone_fill_reads_any(problem, argument->check.reference_fill));
}

static bool generate(struct hone_reference_run *run, uint32_t a, const struct hone_content *inputs,
                     struct hone_error *error)
{
    const struct hone_expected *expected = run->expected;
    struct hone_series output = hone_output_of(expected->buffers, a, run->extents);
    output.count = expected->values[a].series.count;
    hone_buffers_distrust(expected->buffers);
    if (hone_expected_generate(expected, a, inputs, output, error))
        return true;
    if (error->fault == HONE_FAULT_INPUT)
        hone_loaded_fail(&run->loaded, HONE_STATUS_WRONG_OUTPUT, "%s", error->message);
    return error->fault == HONE_FAULT_INPUT;
}

bool hone_reference_evaluate(struct hone_reference_run *run, const struct hone_content *inputs,
                             struct hone_error *error)
{
    const struct hone_expected *expected = run->expected;
    const struct hone_problem *problem = expected->buffers->problem;
    const struct hone_device_handle *handle = &expected->buffers->builtins->handle;
    bool done = true;
    if (expected->reference && hone_loaded_is_ok(&run->loaded)) {
        hone_loaded_use_unchecked(&run->loaded, (struct hone_start){inputs, expected->poisoned, HONE_REFERENCE_BANDS});
        done = hone_loaded_rebind(&run->loaded, inputs, error) && hone_loaded_run(&run->loaded, error) &&
               hone_loaded_fetch(&run->loaded, error) && handle->ops->finish(handle->device, error);
        hone_buffers_distrust(expected->buffers);
        if (done)
            hone_loaded_rest(&run->loaded);
    }
    for (uint32_t a = 0; done && hone_loaded_is_ok(&run->loaded) && a < problem->argument_count; a++)
        if (problem->arguments[a].check.reference_fill && hone_reference_computes(expected, a))
            done = generate(run, a, inputs, error);
    return done;
}
