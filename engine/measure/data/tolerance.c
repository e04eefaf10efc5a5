#include "engine/measure/data/tolerance.h"

#include <float.h>
#include <math.h>

#include "core/problem/precision.h"
#include "core/problem/step.h"
#include "engine/measure/data/inputs.h"

/* A float's bound lies well between the errors of reordered or fast float arithmetic and those of TF32. The 16-bit
 * types have little room between their rounding and a real error, and a double has much. No kernel
 * computes in 8 bits: as an input such a float counts as a wider one, and an output may only round the other way. */
const struct hone_precision hone_precisions[HONE_TYPE_KIND_COUNT] = {
    [HONE_TYPE_E4M3] = {0x1p-3, 1, 4, 0, 0x1p-7, 1.5, 0x1p-3, 1e-2, 0},
    [HONE_TYPE_E5M2] = {0x1p-2, 1, 4, 0, 0x1p-8, 1.5, 0x1p-4, 1e-2, 0},
    [HONE_TYPE_HALF] = {0x1p-10, 2, 4, 16, 1, 1.5, 24, 1e-2, 0x1p-23},
    [HONE_TYPE_BFLOAT16] = {0x1p-7, 2, 1.5, 2, 0.25, 1.5, 3, 2e-2, FLT_MIN},
    [HONE_TYPE_FLOAT32] = {FLT_EPSILON, 16, 24, 128, 16, 8, 128, 1e-4, FLT_MIN},
    [HONE_TYPE_FLOAT64] = {DBL_EPSILON, 16, 256, 4096, 512, 8, 4096, 1e-9, DBL_MIN},
};

/* A serial sum of n terms is off by up to chain_rounding * sqrt(n) roundings; nobody should add more terms in a row. */
static const double chain_rounding = 8, most_terms = 0x1p20;

/* A sum of more than the square of this many terms of both signs rounds by more than their nudges move it. */
static const double covered_chain = 128;

/* The same two where a type parameter may have the sums made in 16 bits, whose bounds have no room to spare. The nudges
 * cover so many terms for each unit of gain, and no length allows more than that share of a value. */
static const double short_chain_rounding = 0.5, short_covered_chain = 4, most_short_chain_error = 0.125;

/* The roundings of 16-bit arithmetic apart from that. A short sum that the sizes do not show has as many. */
static const double short_rounding = 8;

/* Other inputs than the timed ones may give so many times the error. */
static const double error_margin = 2;

/* Where types are tuned, a larger bound is there for the rounding of the data, which the expected values share. It must
 * not let an output of zeros pass in every type. */
static const double most_typed_allowance = 0.25;

/* Tensor cores keep only 14 bits of a sum of 8-bit floats, and truncate. */
static const double fp8_sum_error = 0x1p-7;

/* Functions such as tanh, exp and log round against 1, so their small values are off by some roundings of that. */
static const double function_rounding = 2, function_size = 4;

/* An output that a kernel changes by less than `small_change` may be off by only `change_share` of that change, and a
 * swamped one by `small_change`. */
static const double small_change = 0.125, change_share = 0.25;

/* An integer may be off by this many times the furthest that one has moved. */
static const double integer_gain = 2;

/* On wider inputs a problem's own bound is met relative to the terms of a value, which are so many responses. */
static const double widened_gain = 4, widened_outlier_factor = 8;

/* Sums on the device are whole numbers, in units this much smaller than their bound. */
static const double total_steps = 0x1p32;

static const struct hone_check *check_of(const struct hone_expected *expected, uint32_t a)
{
    return &expected->buffers->problem->arguments[a].check;
}

static bool is_by_element(const struct hone_check *check)
{
    return !isnan(check->relative) || !isnan(check->absolute);
}

bool hone_has_own_bound(const struct hone_check *check)
{
    return is_by_element(check) || !isnan(check->total_absolute);
}

double hone_chain_length(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_buffers *buffers = expected->buffers;
    const struct hone_expected_values *values = &expected->values[a];
    uint64_t terms = 1, sums = values->sums ? values->series.type.lanes : values->series.count;
    for (uint32_t input = 0; input < buffers->problem->argument_count; input++)
        terms = HONE_MAX(terms, buffers->arrays[input].capacity * buffers->arrays[input].type.lanes);
    return sqrt(fmin(fmax((double)terms / (double)HONE_MAX(sums, 1), 1), most_terms));
}

double hone_chain_gain(const struct hone_expected *expected, uint32_t a, enum hone_type_kind kind)
{
    const struct hone_precision *precision = &hone_precisions[kind];
    if (precision->epsilon <= FLT_EPSILON)
        return fmax(hone_chain_length(expected, a) / covered_chain, 1);
    if (kind != expected->working_kind)
        return 1;
    double most = most_short_chain_error / (precision->gain * precision->nudge * precision->epsilon);
    return fmin(fmax(hone_chain_length(expected, a) / (short_covered_chain * precision->gain), 1), most);
}

static double short_chain_error(const struct hone_expected *expected, double chain_length)
{
    double epsilon = hone_precisions[expected->working_kind].epsilon;
    double roundings = short_rounding + short_chain_rounding * (chain_length - 1);
    return epsilon > FLT_EPSILON ? fmin(roundings * epsilon, most_short_chain_error) : 0;
}

double hone_fp8_sum_error(const struct hone_expected_values *values)
{
    return values->sums_fp8_products ? fp8_sum_error : 0;
}

static bool has_random_input(const struct hone_expected *expected, bool only_chosen)
{
    const struct hone_problem *problem = expected->buffers->problem;
    bool found = false;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        found |= expected->inputs[a].draw.octaves && (!only_chosen || hone_range_is_chosen(&problem->arguments[a]));
    return found;
}

static double chain_error(const struct hone_precision *precision, double chain_length)
{
    return chain_rounding * chain_length * fmin(precision->epsilon, FLT_EPSILON);
}

/* Keeps a kernel that leaves out the work, or half of it, from passing as rounding. */
static void add_ceiling(const struct hone_expected_values *values, double chain_length,
                        struct hone_tolerance *tolerance)
{
    const struct hone_precision *precision = &hone_precisions[values->kind];
    double rounding = fmax(precision->floor / 2, 1) * precision->epsilon + chain_error(precision, chain_length - 1);
    if (change_share * values->change > rounding && values->change < small_change)
        tolerance->ceiling = change_share * values->change;
    else if (values->is_swamped)
        tolerance->ceiling = fmax(small_change, tolerance->step);
    tolerance->jump = values->is_swamped ? INFINITY : 2 * precision->gain * tolerance->ceiling;
}

/* The step of any 8-bit float that the kernel rounds and the reference of an output cannot: a vector that one launch
 * leaves for the next, or a scalar that a Generator reads. The nudges cover wider types. */
static double unshared_rounding(const struct hone_expected *expected, uint32_t output)
{
    const struct hone_problem *problem = expected->buffers->problem;
    bool has_stages = problem->program.step_count > 1 || !problem->program.steps->kernel;
    double step = 0;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        bool is_final = argument->access == HONE_ACCESS_WRITE_ONLY && argument->check.enabled;
        bool is_unshared = argument->memory == HONE_MEMORY_SCALAR
                               ? check_of(expected, output)->reference_fill != NULL
                               : has_stages && expected->buffers->arrays[a].is_writable && !is_final;
        if (is_unshared && hone_is_fp8(expected->inputs[a].rounding))
            step = fmax(step, hone_precisions[expected->inputs[a].rounding].epsilon);
    }
    return step;
}

/* MaxRelativeError also says that the kernel may be less exact than its types. */
static void allow_error(const struct hone_expected *expected, uint32_t a, struct hone_tolerance *tolerance)
{
    const struct hone_expected_values *values = &expected->values[a];
    double allowed = fmax(error_margin * check_of(expected, a)->max_relative_error, unshared_rounding(expected, a));
    if (hone_tunes_types(&expected->buffers->problem->layout))
        allowed = fmin(allowed, most_typed_allowance);
    tolerance->relative += allowed;
    tolerance->absolute += allowed * values->typical;
    tolerance->gain += expected->is_widened && values->reach > 0 ? allowed / values->reach : 0;
}

/* The user's own data may hold small values that matter among large ones, so the wide floors are for random inputs. */
static struct hone_tolerance default_tolerance(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_expected_values *values = &expected->values[a];
    const struct hone_precision *precision = &hone_precisions[values->kind];
    double unit = precision->epsilon * values->typical;
    double chain_length = hone_chain_length(expected, a);
    struct hone_tolerance tolerance = {
        .absolute = precision->least,
        .relative = precision->rounding * precision->epsilon + chain_error(precision, chain_length) +
                    short_chain_error(expected, chain_length) + hone_fp8_sum_error(values),
        .gain = 1,
        .outlier_factor = values->is_by_neighbours ? 1 : precision->outlier_factor,
    };
    if (values->is_by_neighbours || has_random_input(expected, true))
        tolerance.absolute += precision->floor * unit;
    else
        tolerance.absolute +=
            fmin(precision->floor, function_rounding) * fmin(unit, precision->epsilon * function_size);
    if (values->is_by_neighbours)
        tolerance.relative = fmax(tolerance.relative, precision->neighbourly);
    if (has_random_input(expected, false) || precision->epsilon > FLT_EPSILON)
        tolerance.outlier_floor = precision->outlier_floor * unit;
    if (hone_is_fp8(values->kind)) {
        double least_step = hone_scalar_load(values->kind, &(uint8_t){1}).real;
        tolerance.outlier_floor = fmax(tolerance.outlier_floor, least_step);
        tolerance.step = precision->epsilon;
    }
    allow_error(expected, a, &tolerance);
    add_ceiling(values, chain_length, &tolerance);
    return tolerance;
}

/* Integers that race move as far with no nudge as with one, so a reference must repeat them far more closely. */
static const double doubt_divisor = 256;

/* An integer that has moved may be off by as much as any; one that has not is beyond its bound if it differs at all. */
static struct hone_tolerance integer_tolerance(const struct hone_expected *expected, uint32_t a)
{
    double most = integer_gain * ceil(expected->values[a].furthest / (expected->is_in_doubt ? doubt_divisor : 1));
    return (struct hone_tolerance){.gain = most, .outlier_floor = most};
}

static struct hone_tolerance own_tolerance(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_check *check = check_of(expected, a);
    const struct hone_expected_values *values = &expected->values[a];
    struct hone_tolerance tolerance = {
        .absolute = is_by_element(check) ? fmax(check->absolute, 0) : check->total_absolute,
        .relative = fmax(check->relative, 0),
        .outlier_factor = 1,
    };
    /* The bound is held against the unrounded set. Here the expected value has a rounding of its own. */
    tolerance.relative += hone_precisions[expected->inputs[a].rounding].epsilon;
    if (!expected->is_widened) {
        tolerance.unit = isnan(check->total_absolute) ? 0 : check->total_absolute / total_steps;
        return tolerance;
    }
    double timed_typical = expected->timed->values[a].typical;
    tolerance.relative += timed_typical > 0 ? tolerance.absolute / timed_typical : 0;
    tolerance.gain = values->reach > 0 ? widened_gain * tolerance.relative / values->reach : 0;
    tolerance.outlier_factor = widened_outlier_factor;
    tolerance.outlier_floor = widened_outlier_factor * tolerance.relative * values->typical;
    return tolerance;
}

struct hone_tolerance hone_tolerance_of(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_expected_values *values = &expected->values[a];
    if (!values->unstable && !hone_is_tolerant(values->series.type.kind, check_of(expected, a)))
        return (struct hone_tolerance){0};
    struct hone_tolerance tolerance = values->unstable                            ? integer_tolerance(expected, a)
                                      : hone_has_own_bound(check_of(expected, a)) ? own_tolerance(expected, a)
                                                                                  : default_tolerance(expected, a);
    tolerance.response = values->response;
    tolerance.typical = values->typical;
    return tolerance;
}

bool hone_tolerance_uses_calibration(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_check *check = check_of(expected, a);
    enum hone_type_kind kind = expected->values[a].series.type.kind;
    if (!check->enabled || expected->values[a].is_unchanged)
        return false;
    if (hone_type_traits[kind].is_float)
        return !hone_has_own_bound(check) || expected->is_widened;
    const struct hone_problem *problem = expected->buffers->problem;
    bool has_floats = false;
    for (uint32_t other = 0; other < problem->argument_count; other++)
        has_floats |=
            hone_type_traits[hone_argument_type(problem, &problem->arguments[other], expected->point).kind].is_float;
    return has_floats && hone_is_number(kind) && check->reduce == HONE_REDUCE_NONE && !hone_has_own_bound(check) &&
           !check->max_mismatches;
}
