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

struct hone_expected *hone_expected_create(struct hone_stock *stock, const hone_choice *point)
{
    struct hone_expected *expected = hone_alloc(1, sizeof *expected);
    expected->stock = stock;
    memcpy(expected->point, point, stock->problem->layout.count * sizeof *point);
    expected->sheets = hone_alloc(stock->problem->argument_count, sizeof *expected->sheets);
    expected->poisoned = hone_alloc(stock->problem->argument_count, sizeof *expected->poisoned);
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
    for (uint32_t a = 0; a < expected->stock->problem->argument_count; a++) {
        expected->stock->bytes -= bytes_of(expected->sheets[a].series);
        hone_tools_release(expected->stock->tools, expected->sheets[a].series.address.buffer);
        free(expected->sheets[a].sums);
    }
    free(expected->sheets);
    free(expected->poisoned);
    free(expected);
}

static const struct hone_check *check_of(const struct hone_expected *expected, uint32_t a)
{
    return &expected->stock->problem->arguments[a].check;
}

static struct hone_series output_of(const struct hone_expected *expected, uint32_t a, const struct hone_extent *extents)
{
    return hone_stock_series(expected->stock, extents[a].holder, extents[a].checked_elements);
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
static struct hone_sum *sum_lanes(struct hone_tools *tools, struct hone_series series, struct hone_error *error)
{
    uint64_t width = hone_scalar_bytes(series.type);
    char *scalars = hone_alloc(series.count, width);
    struct hone_sum *sums = NULL;
    if (hone_tools_download(tools, scalars, series.address, bytes_of(series), error)) {
        sums = hone_alloc(series.type.lanes, sizeof *sums);
        for (uint64_t i = 0; i < series.count; i++)
            add_scalar(&sums[i % series.type.lanes], series.type.kind, scalars + i * width);
        for (uint32_t lane = 0; lane < series.type.lanes; lane++)
            sums[lane].norm = sqrtl(sums[lane].norm);
    }
    free(scalars);
    return sums;
}

static bool default_tolerance(struct hone_tools *tools, struct hone_series right, double ceiling,
                              struct hone_tolerance *tolerance, struct hone_error *error)
{
    struct hone_found sizes, squares = {0};
    if (!hone_tools_survey(tools, right, ceiling, 0, &sizes, error))
        return false;
    double unit = sizes.largest / square_steps, relative = defaults[right.type.kind].relative;
    if (unit > 0 && !hone_tools_survey(tools, right, ceiling, unit, &squares, error))
        return false;
    double rms = unit * sqrt((double)squares.total / (double)HONE_MAX(right.count, 1));
    *tolerance = (struct hone_tolerance){defaults[right.type.kind].floor * rms, relative, relative, sizes.largest, 0};
    return true;
}

static bool set_tolerance(struct hone_tools *tools, struct hone_sheet *sheet, const struct hone_check *check,
                          struct hone_error *error)
{
    if (!hone_is_tolerant(sheet->series.type.kind, check))
        return true;
    bool by_element = !isnan(check->relative) || !isnan(check->absolute), in_total = !isnan(check->total_absolute);
    if (!by_element && !in_total)
        return default_tolerance(tools, sheet->series, FLT_MAX, &sheet->tolerance, error);
    sheet->tolerance = (struct hone_tolerance){
        .absolute = by_element ? fmax(check->absolute, 0) : check->total_absolute,
        .relative = fmax(check->relative, 0),
        .unit = in_total ? check->total_absolute / total_steps : 0,
    };
    return true;
}

static bool allocate_sheet(struct hone_expected *expected, uint32_t a, uint64_t elements, struct hone_error *error)
{
    struct hone_series series = hone_stock_series(expected->stock, a, elements);
    series.address = (struct hone_address){hone_tools_allocate(expected->stock->tools, bytes_of(series), error), 0};
    if (!series.address.buffer)
        return false;
    expected->sheets[a].series = series;
    expected->stock->bytes += bytes_of(series);
    return true;
}

static bool finish_sheet(struct hone_expected *expected, uint32_t a, struct hone_error *error)
{
    struct hone_tools *tools = expected->stock->tools;
    struct hone_sheet *sheet = &expected->sheets[a];
    const struct hone_check *check = check_of(expected, a);
    if (check->reduce == HONE_REDUCE_SUM && !(sheet->sums = sum_lanes(tools, sheet->series, error)))
        return false;
    if (check->reduce == HONE_REDUCE_SORTED) {
        if (!hone_sort_series(tools, sheet->series, error) || !hone_tools_clear(tools, HONE_SPARE_SLOT, 1, error) ||
            !hone_tools_digest(tools, HONE_SPARE_SLOT, sheet->series, error) || !hone_tools_read(tools, error))
            return false;
        sheet->digest = hone_tools_found(tools, HONE_SPARE_SLOT).total;
    }
    return set_tolerance(tools, sheet, check, error) &&
           hone_tools_fingerprint(tools, sheet->series.address.buffer, bytes_of(sheet->series), &sheet->fingerprint,
                                  error);
}

/* How many partial sums there are is the configuration's business, so a reference of one value is their total. */
static bool is_total(const struct hone_problem *problem, const struct hone_check *check)
{
    const struct hone_fill *fill = check->reference;
    return check->reduce == HONE_REDUCE_SUM &&
           (fill->kind == HONE_FILL_CONSTANT ||
            (fill->kind == HONE_FILL_GENERATOR && !hone_expr_uses(fill->value, problem->element_slot, 1)));
}

/* As many as any configuration compares. A generator need not have a value beyond a fixed Count. */
static uint64_t reference_elements(const struct hone_stock *stock, uint32_t a, const struct hone_extent *extents)
{
    const struct hone_check *check = &stock->problem->arguments[a].check;
    if (is_total(stock->problem, check))
        return 1;
    bool is_fixed = check->count && !hone_expr_uses(check->count, 0, stock->problem->layout.parameter_count);
    return is_fixed ? extents[a].checked_elements : stock->arrays[a].capacity;
}

bool hone_expected_fill(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                        struct hone_error *error)
{
    struct hone_stock *stock = expected->stock;
    const struct hone_check *check = check_of(expected, argument);
    struct hone_sheet *sheet = &expected->sheets[argument];
    const struct hone_array *array = &stock->arrays[argument];
    uint64_t elements;
    if (!hone_fill_elements(check->reference, array->type, reference_elements(stock, argument, extents), &elements,
                            error) ||
        !allocate_sheet(expected, argument, elements, error))
        return false;
    char *place = hone_format("%s, in its ReferenceArguments", stock->problem->arguments[argument].place);
    struct hone_filling filling = {stock, expected->point, check->reference, place};
    bool filled = hone_fill_series(&filling, sheet->series, error);
    free(place);
    if (check->reduce != HONE_REDUCE_NONE) {
        stock->bytes -= bytes_of(sheet->series);
        sheet->series.count = HONE_MIN(elements, extents[argument].checked_elements) * sheet->series.type.lanes;
        stock->bytes += bytes_of(sheet->series);
    }
    return filled && finish_sheet(expected, argument, error);
}

bool hone_expected_capture(struct hone_expected *expected, uint32_t argument, const struct hone_extent *extents,
                           struct hone_error *error)
{
    const struct hone_bench *bench = &expected->stock->tools->bench;
    struct hone_series output = output_of(expected, argument, extents);
    return allocate_sheet(expected, argument, extents[argument].checked_elements, error) &&
           (!output.count || bench->ops->copy(bench->device, expected->sheets[argument].series.address, output.address,
                                              bytes_of(output), error)) &&
           finish_sheet(expected, argument, error);
}

/* Where sizes depend on a parameter, the elements that both have. */
static struct hone_series common_part(struct hone_series output, const struct hone_sheet *sheet)
{
    output.count = HONE_MIN(output.count, sheet->series.count);
    return output;
}

static bool compare_in_order(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                             struct hone_error *error)
{
    const struct hone_sheet *sheet = &expected->sheets[a];
    struct hone_buffer *right = sheet->series.address.buffer;
    uint32_t slot = hone_slot(a, HONE_PART_BODY);
    output = common_part(output, sheet);
    if (hone_is_tolerant(output.type.kind, check_of(expected, a)))
        return hone_tools_compare(expected->stock->tools, slot, output, right, sheet->tolerance, error);
    return hone_tools_differ(expected->stock->tools, slot, output, 0, (struct hone_content){.buffer = right}, error);
}

bool hone_expected_compare(const struct hone_expected *expected, const struct hone_extent *extents,
                           struct hone_error *error)
{
    struct hone_stock *stock = expected->stock;
    bool queued = true;
    for (uint32_t a = 0; queued && a < stock->problem->argument_count; a++) {
        enum hone_reduce reduce = check_of(expected, a)->reduce;
        if (!expected->sheets[a].series.address.buffer || reduce == HONE_REDUCE_SUM)
            continue;
        struct hone_series output = output_of(expected, a, extents);
        queued = reduce == HONE_REDUCE_SORTED
                     ? hone_tools_digest(stock->tools, hone_slot(a, HONE_PART_BODY), output, error)
                     : compare_in_order(expected, a, output, error);
    }
    return queued;
}

/* An output that has passed only with the help of values above its rounding ceiling is compared again without them. */
static bool compare_below_ceiling(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                                  struct hone_found *found, struct hone_error *error)
{
    struct hone_tools *tools = expected->stock->tools;
    const struct hone_sheet *sheet = &expected->sheets[a];
    double ceiling = hone_rounding_ceiling(found->largest_inexact);
    if (found->largest == 0 || found->count > check_of(expected, a)->max_mismatches ||
        sheet->tolerance.largest <= ceiling)
        return true;
    struct hone_tolerance tolerance;
    if (!default_tolerance(tools, sheet->series, ceiling, &tolerance, error) ||
        !hone_tools_clear(tools, HONE_SPARE_SLOT, 1, error) ||
        !hone_tools_compare(tools, HONE_SPARE_SLOT, output, sheet->series.address.buffer, tolerance, error) ||
        !hone_tools_read(tools, error))
        return false;
    *found = hone_tools_found(tools, HONE_SPARE_SLOT);
    return true;
}

static bool grade_in_order(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                           struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    const struct hone_argument *argument = &expected->stock->problem->arguments[a];
    const struct hone_sheet *sheet = &expected->sheets[a];
    struct hone_found found = hone_tools_found(expected->stock->tools, hone_slot(a, HONE_PART_BODY));
    output = common_part(output, sheet);
    if (!compare_below_ceiling(expected, a, output, &found, error))
        return false;
    bool exact = !hone_is_tolerant(output.type.kind, &argument->check);
    *grade = (struct hone_grade){.right_share = 1 - (double)found.count / (double)HONE_MAX(output.count, 1),
                                 .max_error = exact && found.count ? NAN : found.largest};
    if (found.count > argument->check.max_mismatches) {
        if (argument->check.reduce == HONE_REDUCE_SORTED)
            hone_bytes_puts(message, "after sorting, ");
        return hone_explain_difference(expected->stock->tools, argument->name, output,
                                       (struct hone_content){.buffer = sheet->series.address.buffer}, "expected", found,
                                       message, error);
    }
    grade->passed = (double)found.total <= total_steps;
    if (!grade->passed)
        hone_bytes_printf(message, "the differences in %s add up to %.6g, and the bound is %.6g", argument->name,
                          (double)found.total * sheet->tolerance.unit, argument->check.total_absolute);
    return true;
}

/* The same elements have the same digest in any order. Only others are sorted, to be held to the tolerance. */
static bool grade_sorted(const struct hone_expected *expected, uint32_t a, struct hone_series output,
                         struct hone_grade *grade, struct hone_bytes *message, struct hone_error *error)
{
    struct hone_tools *tools = expected->stock->tools;
    const struct hone_sheet *sheet = &expected->sheets[a];
    uint32_t slot = hone_slot(a, HONE_PART_BODY);
    if (output.count != sheet->series.count) {
        *grade = (struct hone_grade){.max_error = NAN};
        hone_bytes_printf(message, "%s has %" PRIu64 " values to sort, expected %" PRIu64,
                          expected->stock->problem->arguments[a].name, output.count, sheet->series.count);
        return true;
    }
    *grade = (struct hone_grade){.passed = true, .right_share = 1};
    return hone_tools_found(tools, slot).total == sheet->digest ||
           (hone_sort_series(tools, output, error) && hone_tools_clear(tools, slot, 1, error) &&
            compare_in_order(expected, a, output, error) && hone_tools_read(tools, error) &&
            grade_in_order(expected, a, output, grade, message, error));
}

static bool sums_agree(const struct hone_sum *actual, const struct hone_sum *right, const struct hone_sheet *sheet,
                       const struct hone_check *check, double *difference)
{
    enum hone_type_kind kind = sheet->series.type.kind;
    if (!hone_type_traits[kind].is_float &&
        memcmp(&actual->wrapped, &right->wrapped, hone_type_traits[kind].bytes) == 0)
        return true;
    if (!hone_is_tolerant(kind, check))
        return false;
    if (!isfinite(actual->real) || !isfinite(right->real))
        return actual->real == right->real || (isnan(actual->real) && isnan(right->real));
    struct hone_tolerance tolerance = sheet->tolerance;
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
    const struct hone_argument *argument = &expected->stock->problem->arguments[a];
    const struct hone_sheet *sheet = &expected->sheets[a];
    struct hone_sum *sums = sum_lanes(expected->stock->tools, output, error);
    if (!sums)
        return false;
    *grade = (struct hone_grade){.passed = true, .right_share = 1};
    for (uint32_t lane = 0; grade->passed && lane < output.type.lanes; lane++) {
        double difference = 0;
        if (!sums_agree(&sums[lane], &sheet->sums[lane], sheet, &argument->check, &difference)) {
            *grade = (struct hone_grade){0};
            if (output.type.lanes > 1)
                hone_bytes_printf(message, "in lane %" PRIu32 ", ", lane);
            hone_bytes_printf(message, "the sum of the %" PRIu64 " elements of %s is ",
                              output.count / output.type.lanes, argument->name);
            format_sum(output.type.kind, &sums[lane], message);
            hone_bytes_puts(message, ", expected ");
            format_sum(output.type.kind, &sheet->sums[lane], message);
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
    for (uint32_t a = 0; a < expected->stock->problem->argument_count; a++) {
        const struct hone_sheet *sheet = &expected->sheets[a];
        uint64_t fingerprint = sheet->fingerprint;
        if (sheet->series.address.buffer &&
            !hone_tools_fingerprint(expected->stock->tools, sheet->series.address.buffer, bytes_of(sheet->series),
                                    &fingerprint, error))
            return false;
        *intact &= fingerprint == sheet->fingerprint;
    }
    return true;
}
