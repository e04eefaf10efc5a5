/* The sample of a baseline's output that the store keeps: for each output a count and that many doubles. */
#include <math.h>

#include "engine/measure/data/expected.h"

enum {
    RUN_COUNT = 16,
    RUN_SCALARS = 16,
};

static void sample_sums(const struct hone_expected_values *values, struct hone_bytes *sample)
{
    struct hone_type type = values->series.type;
    hone_put_u32(sample, type.lanes);
    for (const struct hone_sum *sum = values->sums; sum < values->sums + type.lanes; sum++)
        hone_put_f64(sample, hone_type_traits[type.kind].is_float
                                 ? (double)sum->real
                                 : hone_value_real(hone_scalar_load(type.kind, &sum->wrapped)));
}

static bool sample_runs(struct hone_builtins *builtins, struct hone_series series, struct hone_bytes *sample,
                        struct hone_error *error)
{
    uint64_t width = hone_scalar_bytes(series.type), length = HONE_MIN(series.count, RUN_SCALARS);
    uint64_t runs = HONE_MIN((series.count + RUN_SCALARS - 1) / RUN_SCALARS, RUN_COUNT);
    hone_put_u32(sample, (uint32_t)(runs * length));
    for (uint64_t run = 0; run < runs; run++) {
        struct hone_pattern scalars[RUN_SCALARS];
        uint64_t first = run ? (series.count - length) * run / (runs - 1) : 0;
        if (!hone_builtins_download(builtins, scalars, (struct hone_address){series.address.buffer, first * width},
                                    length * width, error))
            return false;
        for (uint64_t i = 0; i < length; i++)
            hone_put_f64(sample, hone_value_real(hone_scalar_load(series.type.kind, (char *)scalars + i * width)));
    }
    return true;
}

bool hone_expected_sample(const struct hone_expected *expected, struct hone_bytes *sample, struct hone_error *error)
{
    const struct hone_buffers *buffers = expected->buffers;
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        const struct hone_expected_values *values = &expected->values[a];
        if (!hone_needs_reference(&buffers->problem->arguments[a]))
            continue;
        if (values->sums)
            sample_sums(values, sample);
        else if (!sample_runs(buffers->builtins, values->series, sample, error))
            return false;
    }
    return true;
}

/* A value's neighbours are not at hand here, so the largest value that counts stands in for them and for the floor. */
static struct hone_tolerance tolerance_for(const struct hone_expected_values *values, struct hone_reader fresh,
                                           struct hone_reader stored, uint32_t count)
{
    struct hone_tolerance tolerance = values->tolerance;
    double inexact = 0;
    while (count--) {
        double value = hone_get_f64(&fresh), before = hone_get_f64(&stored);
        inexact = value == before ? inexact : fmax(inexact, fabs(before));
    }
    if (tolerance.nearby > 0)
        tolerance.absolute =
            tolerance.nearby *
            (values->sums ? (double)values->sums->norm : fmin(tolerance.largest, hone_rounding_ceiling(inexact)));
    return tolerance;
}

static bool is_near(struct hone_tolerance tolerance, double value, double stored)
{
    return value == stored || (isnan(value) && isnan(stored)) ||
           (isfinite(stored) && fabs(value - stored) <= tolerance.absolute + tolerance.relative * fabs(stored));
}

bool hone_expected_agrees(const struct hone_expected *expected, const struct hone_bytes *own, struct hone_reader stored,
                          struct hone_bytes *message)
{
    const struct hone_problem *problem = expected->buffers->problem;
    struct hone_reader fresh = {own->data, own->size, false};
    if (fresh.left != stored.left) {
        hone_bytes_puts(message, "its outputs have other sizes");
        return false;
    }
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        if (!hone_needs_reference(argument))
            continue;
        uint64_t mismatches = 0;
        hone_get_u32(&stored);
        uint32_t count = hone_get_u32(&fresh);
        struct hone_tolerance tolerance = tolerance_for(&expected->values[a], fresh, stored, count);
        while (count--) {
            double value = hone_get_f64(&fresh), before = hone_get_f64(&stored);
            if (!is_near(tolerance, value, before) && ++mismatches > argument->check.max_mismatches) {
                hone_bytes_printf(message, "%s has %.9g where it had %.9g", argument->name, value, before);
                return false;
            }
        }
    }
    return true;
}
