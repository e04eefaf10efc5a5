#include "engine/measure/data/expected.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/measure/data/fill.h"
#include "engine/measure/data/sort.h"

/* The default bound is relative * (|expected| + rms of its neighbours) + floor * (rms of all). */
static const struct {
    double relative, floor;
} defaults[HONE_TYPE_KIND_COUNT] = {
    [HONE_TYPE_HALF] = {1e-2, 1e-4},
    [HONE_TYPE_BFLOAT16] = {2e-2, 1e-4},
    [HONE_TYPE_FLOAT32] = {1e-4, 1e-6},
    [HONE_TYPE_FLOAT64] = {1e-9, 1e-14},
};

/* Sums on the device are whole numbers, in units this much smaller than the quantity that matters. */
static const double square_steps = 0x1p12, total_steps = 0x1p32;

struct hone_expected *hone_expected_create(struct hone_buffers *buffers, const hone_choice *point)
{
    struct hone_expected *expected = hone_alloc(1, sizeof *expected);
    expected->buffers = buffers;
    memcpy(expected->point, point, buffers->problem->layout.count * sizeof *point);
    expected->values = hone_alloc(buffers->problem->argument_count, sizeof *expected->values);
    expected->poisoned = hone_alloc(buffers->problem->argument_count, sizeof *expected->poisoned);
    return expected;
}

static uint64_t bytes_of(struct hone_series series)
{
    return series.count * hone_scalar_bytes(series.type);
}

void hone_expected_destroy(struct hone_expected *expected)
{
    if (!expected)
        return;
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++) {
        expected->buffers->bytes -= bytes_of(expected->values[a].series);
        hone_builtins_release(expected->buffers->builtins, expected->values[a].series.address.buffer);
        free(expected->values[a].sums);
    }
    free(expected->values);
    free(expected->poisoned);
    free(expected);
}

static const struct hone_check *check_of(const struct hone_expected *expected, uint32_t a)
{
    return &expected->buffers->problem->arguments[a].check;
}

static struct hone_series output_of(const struct hone_expected *expected, uint32_t a, const struct hone_extent *extents)
{
    return hone_buffers_series(expected->buffers, extents[a].holder, extents[a].checked_elements);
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
static struct hone_sum *sum_lanes(struct hone_builtins *builtins, struct hone_series series, struct hone_error *error)
{
    uint64_t width = hone_scalar_bytes(series.type);
    char *scalars = hone_alloc(series.count, width);
    struct hone_sum *sums = NULL;
    if (hone_builtins_download(builtins, scalars, series.address, bytes_of(series), error)) {
        sums = hone_alloc(series.type.lanes, sizeof *sums);
        for (uint64_t i = 0; i < series.count; i++)
            add_scalar(&sums[i % series.type.lanes], series.type.kind, scalars + i * width);
        for (uint32_t lane = 0; lane < series.type.lanes; lane++)
            sums[lane].norm = sqrtl(sums[lane].norm);
    }
    free(scalars);
    return sums;
}

static bool default_tolerance(struct hone_builtins *builtins, struct hone_series right, double ceiling,
                              struct hone_tolerance *tolerance, struct hone_error *error)
{
    struct hone_found sizes, squares = {0};
    if (!hone_builtins_statistics(builtins, right, ceiling, 0, &sizes, error))
        return false;
    double unit = sizes.largest / square_steps, relative = defaults[right.type.kind].relative;
    if (unit > 0 && !hone_builtins_statistics(builtins, right, ceiling, unit, &squares, error))
        return false;
    double rms = unit * sqrt((double)squares.total / (double)HONE_MAX(right.count, 1));
    *tolerance = (struct hone_tolerance){defaults[right.type.kind].floor * rms, relative, relative, sizes.largest, 0};
    return true;
}

static bool set_tolerance(struct hone_builtins *builtins, struct hone_expected_values *values,
                          const struct hone_check *check, struct hone_error *error)
{
    if (!hone_is_tolerant(values->series.type.kind, check))
        return true;
    bool by_element = !isnan(check->relative) || !isnan(check->absolute), in_total = !isnan(check->total_absolute);
    if (!by_element && !in_total)
        return default_tolerance(builtins, values->series, FLT_MAX, &values->tolerance, error);
    values->tolerance = (struct hone_tolerance){
        .absolute = by_element ? fmax(check->absolute, 0) : check->total_absolute,
        .relative = fmax(check->relative, 0),
        .unit = in_total ? check->total_absolute / total_steps : 0,
    };
    return true;
}

static bool allocate_values(struct hone_expected *expected, uint32_t a, uint64_t elements, struct hone_error *error)
{
    struct hone_series series = hone_buffers_series(expected->buffers, a, elements);
    series.address =
        (struct hone_address){hone_builtins_allocate(expected->buffers->builtins, bytes_of(series), error), 0};
    if (!series.address.buffer)
        return false;
    expected->values[a].series = series;
    expected->buffers->bytes += bytes_of(series);
    return true;
}

static bool finish_values(struct hone_expected *expected, uint32_t a, struct hone_error *error)
{
    struct hone_builtins *builtins = expected->buffers->builtins;
    struct hone_expected_values *values = &expected->values[a];
    const struct hone_check *check = check_of(expected, a);
    if (check->reduce == HONE_REDUCE_SUM && !(values->sums = sum_lanes(builtins, values->series, error)))
        return false;
    if (check->reduce == HONE_REDUCE_SORTED) {
        if (!hone_sort_series(builtins, values->series, error) ||
            !hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
            !hone_builtins_digest(builtins, HONE_SPARE_SLOT, values->series, error) ||
            !hone_builtins_read(builtins, error))
            return false;
        values->digest = hone_builtins_found(builtins, HONE_SPARE_SLOT).total;
    }
    return set_tolerance(builtins, values, check, error) &&
           hone_builtins_checksum(builtins, values->series.address.buffer, bytes_of(values->series), &values->checksum,
                                  error);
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

bool hone_expected_fill(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                        struct hone_error *error)
{
    struct hone_buffers *buffers = expected->buffers;
    const struct hone_check *check = check_of(expected, argument);
    struct hone_expected_values *values = &expected->values[argument];
    const struct hone_array *array = &buffers->arrays[argument];
    uint64_t elements;
    if (!hone_fill_elements(check->reference_fill, array->type, reference_elements(buffers, argument, extents),
                            &elements, error) ||
        !allocate_values(expected, argument, elements, error))
        return false;
    char *place = hone_format("%s, in its ReferenceArguments", buffers->problem->arguments[argument].place);
    struct hone_filling filling = {buffers, expected->point, check->reference_fill, place};
    bool filled = hone_fill_series(&filling, values->series, error);
    free(place);
    if (check->reduce != HONE_REDUCE_NONE) {
        buffers->bytes -= bytes_of(values->series);
        values->series.count = HONE_MIN(elements, extents[argument].checked_elements) * values->series.type.lanes;
        buffers->bytes += bytes_of(values->series);
    }
    return filled && finish_values(expected, argument, error);
}

bool hone_expected_capture(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                           struct hone_error *error)
{
    const struct hone_device_handle *handle = &expected->buffers->builtins->handle;
    struct hone_series output = output_of(expected, argument, extents);
    return allocate_values(expected, argument, extents[argument].checked_elements, error) &&
           (!output.count || handle->ops->copy(handle->device, expected->values[argument].series.address,
                                               output.address, bytes_of(output), error)) &&
           finish_values(expected, argument, error);
}

/* Where sizes depend on a parameter, the elements that both have. */
static struct hone_series common_part(struct hone_series output, const struct hone_expected_values *values)
{
    output.count = HONE_MIN(output.count, values->series.count);
    return output;
}

static bool compare_in_order(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                             struct hone_error *error)
{
    const struct hone_expected_values *values = &expected->values[a];
    struct hone_buffer *right = values->series.address.buffer;
    uint32_t slot = hone_slot(a, HONE_PART_BODY);
    output = common_part(output, values);
    if (hone_is_tolerant(output.type.kind, check_of(expected, a)))
        return hone_builtins_compare(expected->buffers->builtins, slot, output, right, values->tolerance, error);
    return hone_builtins_differ(expected->buffers->builtins, slot, output, 0, (struct hone_content){.buffer = right},
                                error);
}

bool hone_expected_compare(const struct hone_expected *expected, const struct hone_extent *extents,
                           struct hone_error *error)
{
    struct hone_buffers *buffers = expected->buffers;
    bool queued = true;
    for (uint32_t a = 0; queued && a < buffers->problem->argument_count; a++) {
        enum hone_reduce reduce = check_of(expected, a)->reduce;
        if (!expected->values[a].series.address.buffer || reduce == HONE_REDUCE_SUM)
            continue;
        struct hone_series output = output_of(expected, a, extents);
        queued = reduce == HONE_REDUCE_SORTED
                     ? hone_builtins_digest(buffers->builtins, hone_slot(a, HONE_PART_BODY), output, error)
                     : compare_in_order(expected, a, output, error);
    }
    return queued;
}

/* An output that has passed only with the help of values above its rounding ceiling is compared again without them. */
static bool compare_below_ceiling(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                                  struct hone_found *found, struct hone_error *error)
{
    struct hone_builtins *builtins = expected->buffers->builtins;
    const struct hone_expected_values *values = &expected->values[a];
    double ceiling = hone_rounding_ceiling(found->largest_inexact);
    if (found->largest == 0 || found->count > check_of(expected, a)->max_mismatches ||
        values->tolerance.largest <= ceiling)
        return true;
    struct hone_tolerance tolerance;
    if (!default_tolerance(builtins, values->series, ceiling, &tolerance, error) ||
        !hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
        !hone_builtins_compare(builtins, HONE_SPARE_SLOT, output, values->series.address.buffer, tolerance, error) ||
        !hone_builtins_read(builtins, error))
        return false;
    *found = hone_builtins_found(builtins, HONE_SPARE_SLOT);
    return true;
}

static bool grade_in_order(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                           struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    const struct hone_argument *argument = &expected->buffers->problem->arguments[a];
    const struct hone_expected_values *values = &expected->values[a];
    struct hone_found found = hone_builtins_found(expected->buffers->builtins, hone_slot(a, HONE_PART_BODY));
    output = common_part(output, values);
    if (!compare_below_ceiling(expected, a, output, &found, error))
        return false;
    bool exact = !hone_is_tolerant(output.type.kind, &argument->check);
    *grade = (struct hone_grade){.right_share = 1 - (double)found.count / (double)HONE_MAX(output.count, 1),
                                 .max_error = exact && found.count ? NAN : found.largest};
    if (found.count > argument->check.max_mismatches) {
        if (argument->check.reduce == HONE_REDUCE_SORTED)
            hone_bytes_puts(message, "after sorting, ");
        return hone_explain_difference(expected->buffers->builtins, argument->name, output,
                                       (struct hone_content){.buffer = values->series.address.buffer}, "expected",
                                       found, message, error);
    }
    grade->passed = (double)found.total <= total_steps;
    if (!grade->passed)
        hone_bytes_printf(message, "the differences in %s add up to %.6g, and the bound is %.6g", argument->name,
                          (double)found.total * values->tolerance.unit, argument->check.total_absolute);
    return true;
}

/* The same elements have the same digest in any order. Only others are sorted, to be held to the tolerance. */
static bool grade_sorted(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                         struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    struct hone_builtins *builtins = expected->buffers->builtins;
    const struct hone_expected_values *values = &expected->values[a];
    uint32_t slot = hone_slot(a, HONE_PART_BODY);
    if (output.count != values->series.count) {
        *grade = (struct hone_grade){.max_error = NAN};
        hone_bytes_printf(message, "%s has %" PRIu64 " values to sort, expected %" PRIu64,
                          expected->buffers->problem->arguments[a].name, output.count, values->series.count);
        return true;
    }
    *grade = (struct hone_grade){.passed = true, .right_share = 1};
    return hone_builtins_found(builtins, slot).total == values->digest ||
           (hone_sort_series(builtins, output, error) && hone_builtins_clear(builtins, slot, 1, error) &&
            compare_in_order(expected, a, output, error) && hone_builtins_read(builtins, error) &&
            grade_in_order(expected, a, output, grade, message, error));
}

static bool sums_agree(const struct hone_sum *actual, const struct hone_sum *right,
                       const struct hone_expected_values *values, const struct hone_check *check, double *difference)
{
    enum hone_type_kind kind = values->series.type.kind;
    if (!hone_type_traits[kind].is_float &&
        memcmp(&actual->wrapped, &right->wrapped, hone_type_traits[kind].bytes) == 0)
        return true;
    if (!hone_is_tolerant(kind, check))
        return false;
    if (!isfinite(actual->real) || !isfinite(right->real))
        return actual->real == right->real || (isnan(actual->real) && isnan(right->real));
    struct hone_tolerance tolerance = values->tolerance;
    *difference = (double)fabsl(actual->real - right->real);
    return *difference <= tolerance.absolute + tolerance.relative * fabsl(right->real) +
                              tolerance.nearby * fmaxl(actual->norm, right->norm);
}

static void format_sum(enum hone_type_kind kind, const struct hone_sum *sum, struct hone_bytes *text)
{
    if (hone_type_traits[kind].is_float)
        hone_bytes_printf(text, "%.*Lg", kind == HONE_TYPE_FLOAT64 ? 17 : 9, sum->real);
    else
        hone_scalar_format(kind, &sum->wrapped, text);
}

static bool grade_sum(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                      struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    const struct hone_argument *argument = &expected->buffers->problem->arguments[a];
    const struct hone_expected_values *values = &expected->values[a];
    struct hone_sum *sums = sum_lanes(expected->buffers->builtins, output, error);
    if (!sums)
        return false;
    *grade = (struct hone_grade){.passed = true, .right_share = 1};
    for (uint32_t lane = 0; grade->passed && lane < output.type.lanes; lane++) {
        double difference = 0;
        if (!sums_agree(&sums[lane], &values->sums[lane], values, &argument->check, &difference)) {
            *grade = (struct hone_grade){0};
            if (output.type.lanes > 1)
                hone_bytes_printf(message, "in lane %" PRIu32 ", ", lane);
            hone_bytes_printf(message, "the sum of the %" PRIu64 " elements of %s is ",
                              output.count / output.type.lanes, argument->name);
            format_sum(output.type.kind, &sums[lane], message);
            hone_bytes_puts(message, ", expected ");
            format_sum(output.type.kind, &values->sums[lane], message);
        }
        grade->max_error = fmax(grade->max_error, difference);
    }
    free(sums);
    return true;
}

bool hone_expected_grade(const struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                         struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    struct hone_series output = output_of(expected, argument, extents);
    switch (check_of(expected, argument)->reduce) {
    case HONE_REDUCE_SUM:
        return grade_sum(expected, argument, output, grade, message, error);
    case HONE_REDUCE_SORTED:
        return grade_sorted(expected, argument, output, grade, message, error);
    default:
        return grade_in_order(expected, argument, output, grade, message, error);
    }
}

bool hone_expected_audit(const struct hone_expected *expected, bool *intact, struct hone_error *error)
{
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++) {
        const struct hone_expected_values *values = &expected->values[a];
        uint64_t checksum = values->checksum;
        if (values->series.address.buffer &&
            !hone_builtins_checksum(expected->buffers->builtins, values->series.address.buffer,
                                    bytes_of(values->series), &checksum, error))
            return false;
        *intact &= checksum == values->checksum;
    }
    return true;
}
