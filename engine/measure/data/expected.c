#include "engine/measure/data/expected.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/precision.h"
#include "engine/measure/data/copies.h"
#include "engine/measure/data/fill.h"
#include "engine/measure/data/sample.h"
#include "engine/measure/data/sort.h"

struct hone_expected *hone_expected_create(struct hone_buffers *buffers, const hone_choice *point,
                                           const hone_choice *reference_point, const struct hone_binary *reference)
{
    uint32_t count = buffers->problem->argument_count;
    size_t point_bytes = buffers->problem->layout.count * sizeof *point;
    struct hone_expected *expected = hone_alloc(1, sizeof *expected);
    expected->buffers = buffers;
    memcpy(expected->point, point, point_bytes);
    expected->working_kind = hone_working_kind(buffers->problem, point);
    expected->inputs = hone_duplicate(buffers->timed, count, sizeof *expected->inputs);
    expected->values = hone_alloc(count, sizeof *expected->values);
    expected->poisoned = hone_alloc(count, sizeof *expected->poisoned);
    if (reference) {
        expected->reference = hone_alloc(1, sizeof *expected->reference);
        memcpy(expected->reference->point, reference_point, point_bytes);
        hone_binary_copy(reference, &expected->reference->binary);
    }
    return expected;
}

struct hone_expected *hone_expected_create_second(const struct hone_expected *timed)
{
    struct hone_expected *second = hone_expected_create(timed->buffers, timed->point, NULL, NULL);
    second->timed = timed;
    second->reference = timed->reference;
    second->reference_s = timed->reference_s;
    return second;
}

void hone_expected_destroy(struct hone_expected *expected)
{
    if (!expected)
        return;
    hone_expected_destroy(expected->second);
    hone_expected_destroy(expected->blind);
    hone_expected_destroy(expected->unrounded);
    hone_copies_release(expected->buffers, expected);
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++)
        free(expected->values[a].sums);
    if (expected->reference && !expected->timed) {
        hone_binary_free(&expected->reference->binary);
        free(expected->reference);
    }
    free(expected->inputs);
    free(expected->values);
    free(expected->poisoned);
    free(expected);
}

static enum hone_type_kind rounding_of(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_problem *problem = expected->buffers->problem;
    return hone_argument_rounding(problem, &problem->arguments[a], expected->point);
}

bool hone_expected_rounds(const struct hone_expected *expected)
{
    bool rounds = false;
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++)
        rounds |= rounding_of(expected, a) != HONE_UNROUNDED;
    return rounds;
}

void hone_expected_round_inputs(struct hone_expected *expected)
{
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++)
        expected->inputs[a].rounding = rounding_of(expected, a);
}

enum hone_type_kind hone_expected_kind(const struct hone_expected *expected, uint32_t argument)
{
    const struct hone_problem *problem = expected->buffers->problem;
    return hone_coarser_kind(hone_argument_type(problem, &problem->arguments[argument], expected->point).kind,
                             expected->working_kind);
}

struct hone_series hone_output_of(const struct hone_buffers *buffers, uint32_t argument,
                                  const struct hone_extent *extents)
{
    return hone_buffers_output(buffers, extents[argument].holder, extents[argument].checked_elements,
                               extents[argument].rounding);
}

static void add_scalar(struct hone_sum *sum, enum hone_type_kind kind, const char *scalar)
{
    long double real = hone_value_real(hone_scalar_load(kind, scalar));
    hone_wide whole = 0;
    memcpy(&whole, scalar, hone_type_traits[kind].bytes);
    sum->real += real;
    sum->wrapped += whole;
    sum->norm += real * real;
}

/* Partial sums are few, and on the host their sum adds no error of its own. */
struct hone_sum *hone_sum_lanes(struct hone_builtins *builtins, struct hone_series series, struct hone_error *error)
{
    uint64_t width = hone_scalar_bytes(series.type);
    char *scalars = hone_alloc(series.count, width);
    struct hone_sum *sums = NULL;
    if (hone_builtins_download(builtins, scalars, series.address, hone_series_bytes(series), error)) {
        sums = hone_alloc(series.type.lanes, sizeof *sums);
        for (uint64_t i = 0; i < series.count; i++)
            add_scalar(&sums[i % series.type.lanes], series.type.kind, scalars + i * width);
        for (uint32_t lane = 0; lane < series.type.lanes; lane++)
            sums[lane].norm = sqrtl(sums[lane].norm);
    }
    free(scalars);
    return sums;
}

bool hone_total_of(struct hone_builtins *builtins, struct hone_series series, hone_wide *total,
                   struct hone_error *error)
{
    series.type = (struct hone_type){series.type.kind, .lanes = 1};
    struct hone_sum *sum = hone_sum_lanes(builtins, series, error);
    *total = 0;
    if (sum)
        memcpy(total, &sum->wrapped, hone_scalar_bytes(series.type));
    free(sum);
    return sum != NULL;
}

/* Works out all that follows from the series. */
static bool describe_values(struct hone_expected *expected, uint32_t a, struct hone_error *error)
{
    struct hone_builtins *builtins = expected->buffers->builtins;
    struct hone_expected_values *values = &expected->values[a];
    enum hone_reduce reduce = expected->buffers->problem->arguments[a].check.reduce;
    values->kind = hone_expected_kind(expected, a);
    if (!hone_builtins_pad(builtins, values->series, 0, error))
        return false;
    if (reduce == HONE_REDUCE_SUM && !(values->sums = hone_sum_lanes(builtins, values->series, error)))
        return false;
    if (reduce == HONE_REDUCE_SORTED) {
        if (!hone_sort_series(builtins, values->series, error) ||
            !hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
            !hone_builtins_digest(builtins, HONE_SPARE_SLOT, values->series, error) ||
            !hone_builtins_read(builtins, error))
            return false;
        values->digest = hone_builtins_found(builtins, HONE_SPARE_SLOT).total;
    }
    struct hone_found found;
    if (!hone_builtins_classify(builtins, values->series, &found, error))
        return false;
    values->not_finite = found.count;
    values->nonzero = found.total;
    return hone_sample_take(builtins, values, error) && hone_copies_seal(expected->buffers, expected, error);
}

/* Only for an argument whose check means the same if equal bits are asked for first. */
static bool find_unchanged(struct hone_expected *expected, uint32_t a, struct hone_series output,
                           struct hone_error *error)
{
    const struct hone_problem *problem = expected->buffers->problem;
    const struct hone_argument *argument = &problem->arguments[a];
    struct hone_builtins *builtins = expected->buffers->builtins;
    uint32_t slot = hone_slot(a, HONE_PART_BODY);
    if (argument->access != HONE_ACCESS_READ_WRITE || argument->check.reduce != HONE_REDUCE_NONE ||
        argument->check.max_mismatches || output.type.roles == HONE_LANES_PADDED || problem->is_captured ||
        hone_tunes_types(&problem->layout))
        return true;
    bool done = hone_builtins_clear(builtins, slot, 1, error) &&
                hone_builtins_differ(builtins, slot, output, 0, &expected->inputs[a], error) &&
                hone_builtins_read(builtins, error);
    expected->values[a].is_unchanged = done && !hone_builtins_found(builtins, slot).count;
    return done;
}

static bool capture_values(struct hone_expected *expected, uint32_t a, struct hone_series output,
                           struct hone_error *error)
{
    struct hone_series *series = &expected->values[a].series;
    if (!find_unchanged(expected, a, output, error))
        return false;
    *series = output;
    series->address = (struct hone_address){expected->values[a].is_unchanged ? expected->inputs[a].buffer : NULL, 0};
    if (series->address.buffer)
        return true;
    series->address.buffer = hone_copies_allocate(expected->buffers, expected, hone_series_bytes(output), error);
    return series->address.buffer &&
           hone_builtins_save(expected->buffers->builtins, series->address.buffer, output, error);
}

bool hone_expected_capture(struct hone_expected *expected, const struct hone_extent *extents, struct hone_error *error)
{
    struct hone_buffers *buffers = expected->buffers;
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        if (hone_needs_reference(&buffers->problem->arguments[a]) &&
            !(capture_values(expected, a, hone_output_of(buffers, a, extents), error) &&
              describe_values(expected, a, error)))
            return false;
    return true;
}

/* How many partial sums there are is the configuration's business, so a reference of one value is their total. */
static bool is_total(const struct hone_problem *problem, const struct hone_check *check)
{
    const struct hone_fill *fill = check->reference_fill;
    return check->reduce == HONE_REDUCE_SUM &&
           (fill->kind == HONE_FILL_CONSTANT ||
            (fill->kind == HONE_FILL_GENERATOR && !hone_expr_uses(fill->value, problem->element_slot, 1)));
}

/* As many as any configuration compares. A generator need not have a value beyond a fixed Count. */
static uint64_t reference_elements(const struct hone_buffers *buffers, uint32_t a, const struct hone_extent *extents)
{
    const struct hone_check *check = &buffers->problem->arguments[a].check;
    if (is_total(buffers->problem, check))
        return 1;
    bool is_fixed = check->count && !hone_expr_uses(check->count, 0, buffers->problem->layout.parameter_count);
    return is_fixed ? extents[a].checked_elements : buffers->arrays[a].capacity;
}

/* The caller frees its `place`. */
static struct hone_filling reference_filling(const struct hone_expected *expected, uint32_t a,
                                             const struct hone_content *inputs)
{
    const struct hone_argument *argument = &expected->buffers->problem->arguments[a];
    return (struct hone_filling){expected->buffers, inputs, expected->point, argument->check.reference_fill,
                                 hone_format("%s, in its ReferenceArguments", argument->place)};
}

bool hone_expected_generate(const struct hone_expected *expected, uint32_t a, const struct hone_content *inputs,
                            struct hone_series to, struct hone_error *error)
{
    struct hone_filling filling = reference_filling(expected, a, inputs);
    bool filled = hone_fill_series(&filling, to, error);
    free((char *)filling.place);
    return filled && hone_buffers_round_output(expected->buffers, a, inputs, to, error);
}

static bool fill_values(struct hone_expected *expected, uint32_t a, const struct hone_extent *extents,
                        struct hone_error *error)
{
    struct hone_buffers *buffers = expected->buffers;
    const struct hone_check *check = &buffers->problem->arguments[a].check;
    struct hone_series *series = &expected->values[a].series;
    uint64_t elements;
    if (!hone_fill_elements(check->reference_fill, buffers->arrays[a].type, reference_elements(buffers, a, extents),
                            &elements, error))
        return false;
    struct hone_filling filling = reference_filling(expected, a, expected->inputs);
    *series = hone_buffers_series(buffers, a, elements);
    bool will_change = check->reduce == HONE_REDUCE_SORTED || expected->inputs[a].rounding != HONE_UNROUNDED;
    bool filled = hone_copies_fill(buffers, expected, &filling, will_change, series, error);
    free((char *)filling.place);
    if (!filled || !hone_buffers_round_output(buffers, a, expected->inputs, *series, error))
        return false;
    if (check->reduce != HONE_REDUCE_NONE)
        series->count = HONE_MIN(elements, extents[a].checked_elements) * series->type.lanes;
    return describe_values(expected, a, error);
}

bool hone_expected_fill(struct hone_expected *expected, const struct hone_extent *extents, struct hone_error *error)
{
    const struct hone_problem *problem = expected->buffers->problem;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (problem->arguments[a].check.enabled && problem->arguments[a].check.reference_fill &&
            !fill_values(expected, a, extents, error))
            return false;
    return true;
}
