#include "engine/measure/data/sample.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/quantile.h"
#include "engine/measure/data/tolerance.h"

enum {
    RUN_SCALARS = 16,
    RUN_COUNT = HONE_SAMPLE_SCALARS / RUN_SCALARS,
};

/* The typical magnitude is the upper quartile. One that occurs twice may be a marker, such as 1e10 for "unreached",
 * and must widen no tolerance. 8-bit floats are so few that most occur twice, and each counts once. */
static void find_magnitudes(struct hone_expected_values *values)
{
    double sizes[HONE_SAMPLE_SCALARS], single[HONE_SAMPLE_SCALARS];
    size_t count = 0, single_count = 0;
    for (uint32_t i = 0; i < values->sample_count; i++)
        if (isfinite(values->sample[i]) && values->sample[i] != 0)
            sizes[count++] = fabs(values->sample[i]);
    if (!count)
        return;
    qsort(sizes, count, sizeof *sizes, hone_compare_doubles);
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || sizes[i - 1] != sizes[i]) &&
            (i + 1 == count || sizes[i + 1] != sizes[i] || hone_is_fp8(values->kind)))
            single[single_count++] = sizes[i];
    values->largest = sizes[count - 1];
    values->typical = single_count ? single[(single_count - 1) * 3 / 4] : fmin(sizes[0], 1);
}

bool hone_sample_take(struct hone_builtins *builtins, struct hone_expected_values *values, struct hone_error *error)
{
    struct hone_series series = values->series;
    uint64_t width = hone_scalar_bytes(series.type), length = HONE_MIN(series.count, RUN_SCALARS);
    uint64_t runs = HONE_MIN((series.count + RUN_SCALARS - 1) / RUN_SCALARS, RUN_COUNT);
    for (uint64_t run = 0; run < runs; run++) {
        struct hone_pattern scalars[RUN_SCALARS];
        uint64_t first = run ? (series.count - length) * run / (runs - 1) : 0;
        if (!hone_builtins_download(builtins, scalars, (struct hone_address){series.address.buffer, first * width},
                                    length * width, error))
            return false;
        for (uint64_t i = 0; i < length; i++)
            values->sample[values->sample_count++] =
                hone_value_real(hone_scalar_load(series.type.kind, (char *)scalars + i * width));
    }
    find_magnitudes(values);
    return true;
}

static uint32_t stored_count(const struct hone_expected_values *values)
{
    return values->sums ? values->series.type.lanes : values->sample_count;
}

static double stored_value(const struct hone_expected_values *values, uint32_t i)
{
    enum hone_type_kind kind = values->series.type.kind;
    if (!values->sums)
        return values->sample[i];
    return hone_type_traits[kind].is_float ? (double)values->sums[i].real
                                           : hone_value_real(hone_scalar_load(kind, &values->sums[i].wrapped));
}

void hone_sample_encode(const struct hone_expected *expected, struct hone_bytes *sample)
{
    const struct hone_problem *problem = expected->buffers->problem;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        if (!hone_needs_reference(&problem->arguments[a]))
            continue;
        hone_put_u32(sample, stored_count(&expected->values[a]));
        for (uint32_t i = 0; i < stored_count(&expected->values[a]); i++)
            hone_put_f64(sample, stored_value(&expected->values[a], i));
    }
}

/* It is the same code on the same model, so only the order of atomic operations may differ. */
static bool output_agrees(const struct hone_expected *expected, uint32_t a, struct hone_reader *stored,
                          struct hone_bytes *message)
{
    const struct hone_argument *argument = &expected->buffers->problem->arguments[a];
    const struct hone_expected_values *values = &expected->values[a];
    struct hone_tolerance tolerance = hone_tolerance_of(expected, a);
    if (hone_get_u32(stored) != stored_count(values)) {
        hone_bytes_printf(message, "%s has another size", argument->name);
        return false;
    }
    double scale = values->sums ? (double)values->sums->norm : values->typical;
    uint64_t mismatches = 0;
    for (uint32_t i = 0; i < stored_count(values); i++) {
        double value = stored_value(values, i), before = hone_get_f64(stored);
        double bound = tolerance.outlier_factor *
                       (tolerance.absolute + (tolerance.relative + tolerance.step) * (fabs(before) + scale));
        bool is_near =
            value == before || (isnan(value) && isnan(before)) || (isfinite(before) && fabs(value - before) <= bound);
        if (!is_near && ++mismatches > argument->check.max_mismatches) {
            hone_bytes_printf(message, "%s has %.9g where it had %.9g", argument->name, value, before);
            return false;
        }
    }
    return true;
}

bool hone_sample_agrees(const struct hone_expected *expected, struct hone_reader stored, struct hone_bytes *message)
{
    const struct hone_problem *problem = expected->buffers->problem;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (hone_needs_reference(&problem->arguments[a]) && !output_agrees(expected, a, &stored, message))
            return false;
    return true;
}
