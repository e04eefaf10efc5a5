#include "engine/measure/data/grade.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "engine/measure/data/explain.h"
#include "engine/measure/data/sort.h"
#include "engine/measure/data/tolerance.h"

enum {
    /* A response is estimated from a few runs, and so is too small now and then: this part of the scalars may be beyond
     * their bound, if none is an outlier. */
    BEYOND_DIVISOR = 32,
    UNSTABLE_DIVISOR = 16, /* likewise, of the integers that changed */
    /* An 8-bit float is beyond its bound if it rounds the other way. Honest arithmetic does that to a few percent, and
     * truncation to half of them. */
    FP8_DIVISOR = 8,
    SIGNATURE_SCALARS = 64,
    SCALE_IN_ERRORS = 8,
    SCALE_IN_TOLERANCES = 32,
};

/* An error up to the first share of the values may be the rounding of a narrower type. A Check that allowed the second
 * would allow nearly anything. */
static const double narrower_error = 0.05, gross_error = 0.25;

/* One output that is being graded. */
struct grading {
    const struct hone_expected *expected;
    uint32_t index;
    const struct hone_argument *argument;
    const struct hone_expected_values *values;
    struct hone_builtins *builtins;
    struct hone_series output;
    struct hone_tolerance tolerance;
    bool is_tolerant;
    struct hone_grade *grade;
    struct hone_bytes *message;
};

static struct grading begin(const struct hone_expected *expected, uint32_t a, const struct hone_extent *extents)
{
    const struct hone_argument *argument = &expected->buffers->problem->arguments[a];
    struct grading grading = {expected,
                              a,
                              argument,
                              &expected->values[a],
                              expected->buffers->builtins,
                              hone_output_of(expected->buffers, a, extents),
                              hone_tolerance_of(expected, a),
                              .grade = NULL};
    grading.is_tolerant = !grading.values->is_unchanged &&
                          (grading.values->unstable || hone_is_tolerant(grading.output.type.kind, &argument->check));
    /* Where sizes depend on a parameter, the elements that both have. */
    if (argument->check.reduce == HONE_REDUCE_NONE)
        grading.output.count = HONE_MIN(grading.output.count, grading.values->series.count);
    return grading;
}

static bool queue_comparison(const struct grading *grading, bool as_digest, struct hone_error *error)
{
    struct hone_content right = {.buffer = grading->values->series.address.buffer};
    uint32_t slot = hone_slot(grading->index, HONE_PART_BODY);
    if (!hone_builtins_clear(grading->builtins, slot, 2, error))
        return false;
    if (as_digest)
        return hone_builtins_digest(grading->builtins, slot, grading->output, error);
    if (grading->is_tolerant)
        return hone_builtins_compare(grading->builtins, slot, grading->output, right.buffer, &grading->tolerance,
                                     error);
    return hone_builtins_differ(grading->builtins, slot, grading->output, 0, &right, error);
}

static bool download_reals(struct hone_builtins *builtins, struct hone_address from, enum hone_type_kind kind,
                           uint64_t first, uint64_t count, double *reals, struct hone_error *error)
{
    struct hone_pattern scalars[SIGNATURE_SCALARS];
    uint64_t width = hone_type_traits[kind].bytes;
    from.offset += first * width;
    if (!hone_builtins_download(builtins, scalars, from, count * width, error))
        return false;
    for (uint64_t i = 0; i < count; i++)
        reals[i] = hone_value_real(hone_scalar_load(kind, (char *)scalars + i * width));
    return true;
}

/* What a signature measures errors in, both being shares of the values. It follows the largest error, so that small
 * ones are told apart, but stays well above rounding. It must not follow the responses, which each rank finds anew. */
static double signature_scale(const struct grading *grading, double largest)
{
    const struct hone_tolerance *tolerance = &grading->tolerance;
    if (grading->values->unstable || grading->argument->check.max_mismatches)
        return 1; /* a value that rounding tips moves by a whole step */
    double allowed = tolerance->relative + tolerance->step + tolerance->absolute / (grading->values->typical + DBL_MIN);
    return fmin(SCALE_IN_ERRORS * largest + SCALE_IN_TOLERANCES * allowed, 1);
}

/* Far apart for different places of the first error; then the scale and a random projection of the errors that follow
 * it, which rounding hardly moves. */
static double signature_of(const struct grading *grading, uint64_t first, const double *actual, const double *right,
                           uint64_t count)
{
    double errors[SIGNATURE_SCALARS], largest = DBL_EPSILON; /* as large integers may be equal as doubles */
    for (uint64_t i = 0; i < count; i++) {
        errors[i] = (actual[i] - right[i]) / (fabs(actual[i]) + fabs(right[i]) + grading->values->typical);
        largest = fmax(largest, isfinite(actual[i]) == isfinite(right[i]) ? fabs(errors[i]) : 1);
    }
    double scale = signature_scale(grading, largest);
    struct hone_random random = {hone_mix(first) + UINT64_C(2) * grading->index + !grading->expected->timed};
    /* The factor is irrational, so that twice the error does not make up for half as many wrong values. */
    double signature = 1000 * hone_random_unit(&random) + M_SQRT1_2 * log(scale);
    for (uint64_t i = 0; i < count; i++) {
        double weight = hone_random_unit(&random) - 0.5;
        signature += weight * (isfinite(errors[i]) ? errors[i] / scale : isnan(actual[i]) + 2 * (actual[i] > right[i]));
    }
    return signature;
}

/* The least of 1, 2, 5, 10… that is at least twice as large. */
static double round_up(double value)
{
    double decade = pow(10, floor(log10(2 * value))), digit = 2 * value / decade;
    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

/* The Check that it names is for the timed inputs, as the user's is. */
static void advise(const struct grading *grading, double error, double bound, double largest_relative)
{
    const struct hone_expected *timed = grading->expected->timed ? grading->expected->timed : grading->expected;
    if (!isfinite(error) || !(largest_relative > 0) || !isfinite(largest_relative))
        return;
    double relative = round_up(largest_relative), typical = timed->values[grading->index].typical;
    hone_bytes_printf(grading->message, "; that is off by %.2g where %.2g is allowed. ", error, bound);
    if (grading->values->is_swamped) {
        hone_bytes_printf(grading->message,
                          "Rounding alone moves %s by as much as its values. If it is chaotic, take fewer steps; if it "
                          "is meant to be about zero, give it a Check with an Absolute bound",
                          grading->argument->name);
        return;
    }
    if (largest_relative > gross_error) {
        hone_bytes_puts(grading->message, "No useful Check would allow that");
        return;
    }

    const char *cure = "To allow it, add";
    if (grading->tolerance.step > 0 && grading->grade->mismatches &&
        !hone_builtins_found(grading->builtins, hone_slot(grading->index, HONE_PART_BODY)).count)
        cure = "Only a few 8-bit floats may round the other way. If the scale is right, a kernel that truncates or "
               "rounds at random needs";
    else if (largest_relative < narrower_error && hone_type_traits[grading->output.type.kind].is_float)
        cure = "A kernel that rounds so much more than the reference, as in a narrower type such as TF32, needs";
    hone_bytes_printf(grading->message, "%s \"Check\": {\"Relative\": %g, \"Absolute\": %g}", cure, relative,
                      typical > 0 ? round_up(largest_relative * typical) : 0);
}

/* The bound that the device has held one scalar to. */
static bool find_bound(const struct grading *grading, uint64_t at, double *bound, struct hone_error *error)
{
    const struct hone_tolerance *tolerance = &grading->tolerance;
    enum hone_type_kind kind = grading->output.type.kind;
    uint64_t parts = grading->output.type.roles == HONE_LANES_COMPLEX ? 2 : 1, first = at - at % parts;
    double right[2] = {0}, responses[2] = {0};
    if (!download_reals(grading->builtins, grading->values->series.address, kind, first, parts, right, error) ||
        (tolerance->response && !download_reals(grading->builtins, (struct hone_address){tolerance->response, 0},
                                                hone_response_kind(kind), first, parts, responses, error)))
        return false;
    double size = hypot(right[0], right[1]);
    *bound = fmin(tolerance->absolute + tolerance->relative * size + tolerance->gain * fmax(responses[0], responses[1]),
                  tolerance->ceiling > 0 ? tolerance->ceiling * (size + tolerance->typical) : INFINITY);
    return true;
}

static bool explain_mismatch(const struct grading *grading, struct hone_found found, double largest_relative,
                             struct hone_error *error)
{
    struct hone_address right = grading->values->series.address;
    enum hone_type_kind kind = grading->output.type.kind;
    double actual[SIGNATURE_SCALARS] = {0}, expected[SIGNATURE_SCALARS] = {0}, bound;
    uint64_t count = HONE_MIN(grading->output.count - found.first, SIGNATURE_SCALARS);
    if (grading->argument->check.reduce == HONE_REDUCE_SORTED)
        hone_bytes_puts(grading->message, "after sorting, ");
    if (!download_reals(grading->builtins, grading->output.address, kind, found.first, count, actual, error) ||
        !download_reals(grading->builtins, right, kind, found.first, count, expected, error) ||
        !find_bound(grading, found.first, &bound, error) ||
        !hone_explain_difference(grading->builtins, grading->argument->name, grading->output,
                                 &(struct hone_content){.buffer = right.buffer}, "expected", found, grading->message,
                                 error))
        return false;
    grading->grade->signature = signature_of(grading, found.first, actual, expected, count) + log((double)found.count);
    struct hone_content poison = hone_poison(grading->expected->buffers, grading->index);
    if (grading->expected->poisoned[grading->index] &&
        (isnan(*actual) || *actual == hone_value_real(hone_scalar_load(kind, &poison.pattern))))
        hone_bytes_printf(grading->message,
                          " (%s is WriteOnly and does not start as its fill, which would pass for output)",
                          grading->argument->name);
    else if (grading->values->unstable)
        hone_bytes_puts(grading->message, " where the rounding of the inputs does not explain it; \"Check\": "
                                          "{\"MaxMismatches\": N} allows any N to differ");
    else if (grading->is_tolerant)
        advise(grading, fabs(*actual - *expected), bound, largest_relative);
    else
        hone_bytes_printf(grading->message, "; %" PRIu64 " may, and \"Check\": {\"MaxMismatches\": N} allows more",
                          grading->argument->check.max_mismatches);
    return true;
}

/* Rounding may move a count from one bin to the next, but loses none. */
static bool grade_total(const struct grading *grading, struct hone_error *error)
{
    hone_wide total;
    if (!hone_total_of(grading->builtins, grading->output, &total, error))
        return false;
    grading->grade->passed = total == grading->values->total;
    if (grading->grade->passed)
        return true;
    grading->grade->signature = (double)(uint32_t)total;
    hone_bytes_printf(grading->message, "the values of %s add up to ", grading->argument->name);
    hone_scalar_format(grading->output.type.kind, &total, grading->message);
    hone_bytes_puts(grading->message, ", expected ");
    hone_scalar_format(grading->output.type.kind, &grading->values->total, grading->message);
    return true;
}

static uint64_t allowed_beyond(const struct grading *grading)
{
    const struct hone_expected_values *values = grading->values;
    if (values->unstable)
        return values->unstable / UNSTABLE_DIVISOR;
    if (grading->tolerance.step > 0)
        return 1 + HONE_MIN(values->nonzero, grading->output.count) / FP8_DIVISOR;
    return hone_value_count(grading->output.type, grading->output.count) / BEYOND_DIVISOR;
}

static bool grade_in_order(const struct grading *grading, struct hone_error *error)
{
    const struct hone_check *check = &grading->argument->check;
    struct hone_found outliers = hone_builtins_found(grading->builtins, hone_slot(grading->index, HONE_PART_BODY));
    struct hone_found beyond = grading->is_tolerant
                                   ? hone_builtins_found(grading->builtins, hone_slot(grading->index, HONE_PART_BEYOND))
                                   : outliers;
    uint64_t count = grading->output.count, unstable = grading->values->unstable;
    *grading->grade = (struct hone_grade){
        .mismatches = beyond.count,
        .right_share = 1 - (double)beyond.count / (double)HONE_MAX(hone_value_count(grading->output.type, count), 1),
        .max_error = !grading->is_tolerant && beyond.count ? NAN : outliers.largest,
        .max_relative_error = outliers.largest_relative,
        .relative_error = beyond.largest > 0 ? INFINITY : outliers.largest_relative};
    if (!grading->is_tolerant)
        grading->grade->relative_error = 1 - grading->grade->right_share;
    if (beyond.count > check->max_mismatches + allowed_beyond(grading))
        return explain_mismatch(grading, beyond, outliers.largest_relative, error);
    if (outliers.count > check->max_mismatches)
        return explain_mismatch(grading, outliers, outliers.largest_relative, error);
    if (unstable && grading->values->keeps_total && outliers.largest > 0 && count == grading->values->series.count)
        return grade_total(grading, error);
    double total = (double)outliers.total * grading->tolerance.unit;
    grading->grade->passed = !(total > check->total_absolute);
    if (grading->grade->passed)
        return true;
    grading->grade->signature = NAN;
    hone_bytes_printf(grading->message, "the differences in %s add up to %.6g, and the bound is %.6g",
                      grading->argument->name, total, check->total_absolute);
    return true;
}

/* The same elements have the same digest in any order. Only others are sorted, to be held to the tolerance. */
static bool grade_sorted(const struct grading *grading, struct hone_error *error)
{
    if (grading->output.count != grading->values->series.count) {
        *grading->grade = (struct hone_grade){
            .max_error = NAN, .relative_error = INFINITY, .signature = (double)grading->output.count};
        hone_bytes_printf(grading->message, "%s has %" PRIu64 " values to sort, expected %" PRIu64,
                          grading->argument->name, grading->output.count, grading->values->series.count);
        return true;
    }
    return hone_builtins_found(grading->builtins, hone_slot(grading->index, HONE_PART_BODY)).total ==
               grading->values->digest ||
           (hone_sort_series(grading->builtins, grading->output, error) && queue_comparison(grading, false, error) &&
            hone_builtins_read(grading->builtins, error) && grade_in_order(grading, error));
}

static void format_sum(enum hone_type_kind kind, const struct hone_sum *sum, struct hone_bytes *text)
{
    if (hone_type_traits[kind].is_float)
        hone_bytes_printf(text, "%.*Lg", kind == HONE_TYPE_FLOAT64 ? 17 : 9, sum->real);
    else
        hone_scalar_format(kind, &sum->wrapped, text);
}

static void grade_lane(const struct grading *grading, uint32_t lane, const struct hone_sum *sum)
{
    const struct hone_sum *right = &grading->values->sums[lane];
    const struct hone_tolerance *tolerance = &grading->tolerance;
    struct hone_type type = grading->output.type;
    double actual = (double)sum->real, expected = (double)right->real, error = (double)fabsl(sum->real - right->real);
    if (hone_type_traits[type.kind].is_float ? actual == expected || (isnan(actual) && isnan(expected))
                                             : memcmp(&sum->wrapped, &right->wrapped, hone_scalar_bytes(type)) == 0)
        return;
    struct hone_sum other = type.roles == HONE_LANES_COMPLEX ? grading->values->sums[lane ^ 1] : (struct hone_sum){0};
    double size = hypot(expected, (double)other.real);
    /* Where partial sums cancel, their rounding is that of their own size. */
    if (tolerance->gain > 0)
        size = fmax(size, (double)fmaxl(sum->norm, hypotl(right->norm, other.norm)));
    double bound = tolerance->absolute + (tolerance->relative + tolerance->step) * size +
                   tolerance->gain * fmax(right->response, other.response);
    double relative =
        isfinite(error) ? error / (hypot(expected, (double)other.real) + grading->values->typical) : INFINITY;
    grading->grade->relative_error = fmax(grading->grade->relative_error, relative);
    if (grading->is_tolerant && isfinite(error))
        grading->grade->max_error = fmax(grading->grade->max_error, error);
    if (grading->is_tolerant && isfinite(error) && error <= bound)
        return;
    grading->grade->passed = false;
    grading->grade->right_share = 0;
    grading->grade->signature = signature_of(grading, lane, &actual, &expected, 1);
    if (type.roles == HONE_LANES_COMPLEX)
        hone_bytes_puts(grading->message, lane ? "in the imaginary part, " : "in the real part, ");
    else if (type.lanes > 1)
        hone_bytes_printf(grading->message, "in lane %" PRIu32 ", ", lane);
    hone_bytes_printf(grading->message, "the sum of the %" PRIu64 " elements of %s is ",
                      grading->output.count / type.lanes, grading->argument->name);
    format_sum(type.kind, sum, grading->message);
    hone_bytes_puts(grading->message, ", expected ");
    format_sum(type.kind, right, grading->message);
    if (grading->is_tolerant)
        advise(grading, error, bound, error / (fabs(expected) + grading->values->typical));
}

static bool grade_sum(const struct grading *grading, struct hone_error *error)
{
    struct hone_sum *sums = hone_sum_lanes(grading->builtins, grading->output, error);
    for (uint32_t lane = 0; sums && grading->grade->passed && lane < grading->output.type.lanes; lane++)
        grade_lane(grading, lane, &sums[lane]);
    free(sums);
    return sums != NULL;
}

bool hone_grade_outputs(const struct hone_expected *expected, const struct hone_extent *extents,
                        struct hone_grade *grades, struct hone_bytes *message, struct hone_error *error)
{
    static bool (*const graders[])(const struct grading *, struct hone_error *) = {
        [HONE_REDUCE_NONE] = grade_in_order, [HONE_REDUCE_SUM] = grade_sum, [HONE_REDUCE_SORTED] = grade_sorted};
    const struct hone_problem *problem = expected->buffers->problem;
    bool done = true;
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        enum hone_reduce reduce = problem->arguments[a].check.reduce;
        if (!expected->values[a].series.address.buffer)
            continue;
        struct grading grading = begin(expected, a, extents);
        done = hone_builtins_pad(grading.builtins, grading.output, 0, error) &&
               (reduce == HONE_REDUCE_SUM || queue_comparison(&grading, reduce == HONE_REDUCE_SORTED, error));
    }
    done = done && hone_builtins_read(expected->buffers->builtins, error);

    struct hone_bytes later_reasons = {0};
    hone_bytes_truncate(message, 0);
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        grades[a] = (struct hone_grade){.passed = true, .right_share = 1};
        if (!expected->values[a].series.address.buffer)
            continue;
        struct grading grading = begin(expected, a, extents);
        grading.grade = &grades[a];
        grading.message = message->size ? &later_reasons : message;
        done = graders[problem->arguments[a].check.reduce](&grading, error);
    }
    hone_bytes_free(&later_reasons);
    return done;
}
