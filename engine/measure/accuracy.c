#include "engine/measure/accuracy.h"

#include <math.h>
#include <stdlib.h>

#include "engine/measure/data/tolerance.h"

/* No kernel is at fault where the data overflow or vanish in its types, but its output is of no use. An output of zeros
 * has a relative error of at least 0.5, and the rounding of e5m2 gives up to about 0.3. */
static const double useless_error = 0.4;

static void explain_excess(const struct hone_argument *argument, const struct hone_grade *grade, bool is_rounded,
                           struct hone_bytes *message)
{
    const struct hone_check *check = &argument->check;
    if (grade->relative_error > check->max_relative_error)
        hone_bytes_printf(message, "%s has a relative error of %.3g, and its MaxRelativeError is %g", argument->name,
                          grade->relative_error, check->max_relative_error);
    else if (is_rounded && hone_has_own_bound(check) && !grade->passed)
        hone_bytes_printf(message,
                          "%s is off by up to %.3g with the rounding of the data, which its Check does not allow",
                          argument->name, grade->max_error);
    else if (is_rounded && !hone_has_own_bound(check) && isnan(check->max_relative_error) &&
             grade->relative_error > useless_error)
        hone_bytes_printf(
            message,
            "%s has a relative error of %.3g, as in these types the data overflow, lose their digits or "
            "cross a threshold; scale the data, or allow it with \"Check\": {\"MaxRelativeError\": BOUND}",
            argument->name, grade->relative_error);
}

static void record(const struct hone_expected *expected, const struct hone_grade *grades, struct hone_result *result,
                   struct hone_bytes *message)
{
    const struct hone_problem *problem = expected->buffers->problem;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        if (!expected->values[a].series.address.buffer)
            continue;
        /* Errors on other inputs have another scale. */
        if (!expected->timed || message->size)
            result->max_error = fmax(result->max_error, grades[a].max_error);
        if (!expected->timed)
            result->relative_error = fmax(result->relative_error, grades[a].relative_error);
        if (!expected->timed && !message->size)
            explain_excess(&problem->arguments[a], &grades[a], expected->unrounded != NULL, message);
    }
}

bool hone_accuracy_record(const struct hone_expected *expected, const struct hone_extent *extents,
                          const struct hone_grade *grades, struct hone_result *result, struct hone_bytes *message,
                          struct hone_error *error)
{
    if (!expected->unrounded) {
        record(expected, grades, result, message);
        return true;
    }
    struct hone_grade *unrounded = hone_alloc(expected->buffers->problem->argument_count, sizeof *unrounded);
    struct hone_bytes ignored = {0};
    bool done = hone_grade_outputs(expected->unrounded, extents, unrounded, &ignored, error);
    if (done)
        record(expected, unrounded, result, message);
    hone_bytes_free(&ignored);
    free(unrounded);
    return done;
}
