#include "engine/measure/captured.h"

#include <stdlib.h>
#include <string.h>

#include "engine/measure/check.h"
#include "engine/measure/data/copies.h"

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

/* Some scalars of an output, from one pointer into it to the next. */
struct stretch {
    uint32_t output;
    uint64_t offset, bytes;
    uint32_t experiment;
};

/* Runs the reference from `start`, with the stretch holding `values`. */
static bool run_with(struct hone_reference_run *run, struct hone_start start, struct stretch stretch,
                     const char *values, bool *ran, struct hone_error *error)
{
    return hone_builtins_upload(run->expected->buffers->builtins,
                                (struct hone_address){start.inputs[stretch.output].buffer, stretch.offset}, values,
                                stretch.bytes, error) &&
           hone_check_experiment(&run->loaded, start, stretch.experiment, ran, error);
}

/* One run on a stretch of poison shows which scalars the reference writes. They stay poison in `start` if a second run,
 * with only those poisoned, gives all outputs again. */
static bool poison_stretch(struct hone_reference_run *run, struct hone_start start, struct stretch stretch,
                           struct hone_grade *grades, struct hone_error *error)
{
    struct hone_buffers *buffers = run->expected->buffers;
    struct hone_series output = hone_output_of(buffers, stretch.output, run->extents);
    struct hone_address from = {start.inputs[stretch.output].buffer, stretch.offset};
    struct hone_pattern poison = hone_poison(buffers, stretch.output).pattern;
    uint64_t width = hone_scalar_bytes(output.type);
    char *original = hone_alloc(stretch.bytes, 1), *values = hone_alloc(stretch.bytes, 1);
    for (uint64_t at = 0; at < stretch.bytes; at += sizeof poison)
        memcpy(values + at, &poison, HONE_MIN(sizeof poison, stretch.bytes - at));
    output.address.offset += stretch.offset;
    bool ran = false, holds = false;
    bool done = hone_builtins_download(buffers->builtins, original, from, stretch.bytes, error) &&
                run_with(run, start, stretch, values, &ran, error) &&
                hone_builtins_download(buffers->builtins, values, output.address, stretch.bytes, error);
    for (uint64_t at = 0; done && ran && at < stretch.bytes; at += width) {
        bool is_written = memcmp(values + at, &poison, width) != 0;
        memcpy(values + at, is_written ? (const char *)&poison : original + at, width);
        holds |= is_written;
    }
    struct hone_bytes reason = {0};
    done = done && (!holds || run_with(run, start, stretch, values, &holds, error)) &&
           (!holds || hone_check_outputs(run->loaded.measurer, run->expected, run->extents, grades, &reason, error)) &&
           ((holds && !reason.size) || hone_builtins_upload(buffers->builtins, from, original, stretch.bytes, error));
    hone_bytes_free(&reason);
    free(original);
    free(values);
    return done;
}

/* Lowers each pointer's entry to where it leads in its vector, so that a table has that of its lowest. */
static void note_offsets(const struct hone_packed *packed, uint32_t output, uint64_t *offsets)
{
    for (const struct hone_packed_part *part = packed->parts; part < packed->parts + packed->part_count; part++)
        if (part->is_address && part->target == output)
            offsets[part->argument] = HONE_MIN(offsets[part->argument], part->offset);
}

/* A vector from a pool holds several arrays, of which the kernel may read one, add to another and overwrite a third. */
static bool poison_output(struct hone_reference_run *run, struct hone_expected *set, uint32_t a,
                          struct hone_grade *grades, uint32_t *stretch_count, struct hone_error *error)
{
    struct hone_buffers *buffers = set->buffers;
    const struct hone_plan *plan = &run->loaded.plan;
    uint32_t count = buffers->problem->argument_count;
    struct hone_series copy = hone_buffers_series(buffers, a, buffers->arrays[a].capacity);
    copy.address = (struct hone_address){hone_copies_allocate(buffers, set, hone_series_bytes(copy), error), 0};
    if (!copy.address.buffer || !hone_builtins_write(buffers->builtins, copy, &set->inputs[a], error))
        return false;
    set->inputs[a] = (struct hone_content){.buffer = copy.address.buffer};

    uint64_t *offsets = memset(hone_arena_alloc(&run->arena, count, sizeof *offsets), ~0, count * sizeof *offsets);
    for (uint32_t other = 0; other < count; other++)
        note_offsets(&plan->stored[other], a, offsets);
    for (const struct hone_launch *launch = plan->launches; launch < plan->launches + plan->launch_count; launch++)
        for (uint32_t b = 0; b < launch->binding_count; b++)
            note_offsets(&launch->bindings[b].packed, a, offsets);

    struct hone_start start = {set->inputs, run->expected->poisoned, HONE_BANDS_NAN};
    uint64_t width = hone_scalar_bytes(copy.type), size = hone_series_bytes(hone_output_of(buffers, a, run->extents));
    bool done = true;
    for (uint64_t offset = 0, end; done && offset < size; offset = end) {
        end = size;
        for (uint32_t other = 0; other < count; other++)
            if (offsets[other] / width > offset / width)
                end = HONE_MIN(end, offsets[other] / width * width);
        struct stretch stretch = {a, offset, end - offset, hone_numbered_experiment((*stretch_count)++)};
        done = poison_stretch(run, start, stretch, grades, error);
    }
    return done;
}

bool hone_captured_confirm(struct hone_reference_run *run, struct hone_expected *set, struct hone_error *error)
{
    const struct hone_problem *problem = set->buffers->problem;
    struct hone_grade *grades = hone_arena_alloc(&run->arena, problem->argument_count, sizeof *grades);
    bool done = !is_captured_point(&problem->layout, set->point) || compare(run, grades, error);
    for (uint32_t a = 0, stretch_count = 0; done && a < problem->argument_count; a++)
        if (problem->arguments[a].check.captured_fill && problem->arguments[a].access == HONE_ACCESS_READ_WRITE)
            done = poison_output(run, set, a, grades, &stretch_count, error);
    return done;
}
