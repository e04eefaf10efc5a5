#include "engine/measure/calibration.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/precision.h"
#include "engine/measure/data/copies.h"
#include "engine/measure/data/sort.h"
#include "engine/measure/data/tolerance.h"
#include "engine/measure/reference_run.h"

enum {
    PROBES = 8,          /* runs for each float type among the inputs */
    INTEGER_PROBES = 16, /* as each has only an even chance to tip an integer that is on the edge */
    /* If more than this part of an output's floats or integers jumps, that is no rounding: the nudge has upset floats
     * that serve as indices, flags or bits. */
    JUMP_DIVISOR = 256,
    SWAMP_DIVISOR = 4,
    /* If nudging one input in 2 to the RARITY moves more than this part of an output, its values have many terms. */
    RARITY = 5,
    TERMS_DIVISOR = 4,
};

/* A reference in doubt gets nudges this much larger, and their effect is scaled back. So what differs from run to run
 * adds next to nothing to the bounds, and a race cannot excuse itself. The 16-bit types have no room for that. */
static double coarseness(const struct hone_expected *expected, enum hone_type_kind kind)
{
    return expected->is_in_doubt && hone_precisions[kind].epsilon <= FLT_EPSILON ? 256 : 1;
}

/* An output that cancels responds as much as a chaotic one. But only it moves `growth` times as far when the nudge is
 * `larger_nudge` times as large, or as large as a 16-bit type has room for. */
static const double larger_nudge = 256, growth = 4, largest_nudge = 0.25;

/* Magnitudes so far above the typical one are markers, and no neighbours. */
static const double marker_factor = 100;

struct calibration {
    struct hone_measurer *measurer;
    struct hone_expected *expected;
    const struct hone_problem *problem;
    struct hone_builtins *builtins;
    struct hone_reference_run run;
    bool is_upset;
    bool seeks_chaos; /* with larger nudges, which give no responses */
};

/* In a copy of a set's inputs, puts a nudge on each argument that has values and rounds as that float kind does.
 * Returns whether there is any. */
static bool nudge_inputs(const struct hone_expected *expected, enum hone_type_kind kind, struct hone_nudge nudge,
                         struct hone_content *inputs)
{
    const struct hone_problem *problem = expected->buffers->problem;
    bool any = false;
    nudge.unit_bits = hone_type_traits[kind].mantissa_bits;
    for (uint32_t a = 0; a < problem->argument_count; a++, nudge.seed++) {
        const struct hone_argument *argument = &problem->arguments[a];
        bool is_zero =
            argument->memory != HONE_MEMORY_SCALAR &&
            memcmp(&expected->inputs[a], &(struct hone_content){.rounding = inputs[a].rounding}, sizeof *inputs) == 0;
        if (hone_expected_kind(expected, a) == kind && !is_zero && !expected->poisoned[a]) {
            inputs[a].nudge = nudge;
            any = true;
        }
    }
    return any;
}

static bool is_float(const struct hone_expected_values *values)
{
    return hone_type_traits[values->series.type.kind].is_float;
}

static struct hone_series response_of(const struct hone_expected_values *values)
{
    return (struct hone_series){
        {values->response, 0}, {hone_response_kind(values->series.type.kind), .lanes = 1}, values->series.count};
}

static bool clear_responses(struct calibration *calibration, struct hone_error *error)
{
    struct hone_expected *expected = calibration->expected;
    for (uint32_t a = 0; a < calibration->problem->argument_count; a++) {
        struct hone_expected_values *values = &expected->values[a];
        values->unstable = 0;
        values->reach = values->furthest = 0;
        values->is_by_neighbours = values->is_swamped = false;
        for (uint32_t lane = 0; values->sums && lane < values->series.type.lanes; lane++)
            values->sums[lane].response = 0;
        if (values->sums || !hone_tolerance_uses_calibration(expected, a))
            continue;
        values->keeps_total = !is_float(values);
        if (values->keeps_total && !hone_total_of(calibration->builtins, values->series, &values->total, error))
            return false;
        struct hone_buffer *response =
            values->response
                ? values->response
                : hone_copies_allocate(expected->buffers, expected, hone_series_bytes(response_of(values)), error);
        values->response = response;
        hone_copies_unseal(expected->buffers, response);
        if (!response ||
            !hone_builtins_write(calibration->builtins, response_of(values), &(struct hone_content){0}, error))
            return false;
    }
    return true;
}

static bool observe_sums(struct calibration *calibration, struct hone_expected_values *values, struct hone_series moved,
                         double gain, struct hone_error *error)
{
    struct hone_sum *sums = hone_sum_lanes(calibration->builtins, moved, error);
    for (uint32_t lane = 0; sums && lane < moved.type.lanes; lane++) {
        struct hone_sum *right = &values->sums[lane];
        double move = (double)fabsl(sums[lane].real - right->real);
        if (isfinite(move))
            right->response = fmax(right->response, gain * move);
        calibration->is_upset |= 4 * move > fmax((double)fabsl(right->real), (double)right->norm);
    }
    free(sums);
    return sums != NULL;
}

static bool observe_integers(struct hone_builtins *builtins, struct hone_expected_values *values,
                             struct hone_series moved, struct hone_found found, double scale, struct hone_error *error)
{
    values->is_swamped |= found.count > moved.count / SWAMP_DIVISOR;
    values->unstable = values->is_swamped ? 0 : HONE_MAX(values->unstable, (uint64_t)ceil((double)found.total / scale));
    hone_wide total = values->total;
    bool done = !values->keeps_total || !found.total || hone_total_of(builtins, moved, &total, error);
    values->keeps_total &= total == values->total;
    return done;
}

/* Whether an output has more bits than tensor cores keep, and the problem two 8-bit inputs for them to multiply. A view
 * counts as another input. */
static bool may_sum_fp8_products(const struct hone_expected *expected, const struct hone_expected_values *values)
{
    const struct hone_problem *problem = expected->buffers->problem;
    uint32_t factors = 0;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        uint32_t holder = argument->memory == HONE_MEMORY_VIEW ? argument->viewed : a;
        factors += expected->buffers->arrays[holder].span_bytes && hone_is_fp8(hone_expected_kind(expected, holder)) &&
                   !problem->arguments[holder].fill.is_unstated;
    }
    return factors > 1 && is_float(values) && hone_type_traits[values->kind].bytes >= sizeof(float);
}

/* The type in which a kernel may compute an output from inputs of that kind. */
static enum hone_type_kind computed_as(const struct hone_expected *expected, enum hone_type_kind kind,
                                       const struct hone_expected_values *values)
{
    if (!hone_is_fp8(kind))
        return kind;
    bool is_short = values->sums_fp8_products || hone_type_traits[values->kind].bytes < sizeof(float);
    return hone_coarser_kind(is_short ? HONE_TYPE_HALF : HONE_TYPE_FLOAT32, expected->working_kind);
}

static struct hone_series moved_output(const struct calibration *calibration, uint32_t a)
{
    struct hone_series moved = hone_output_of(calibration->expected->buffers, a, calibration->run.extents);
    moved.count = calibration->expected->values[a].series.count;
    return moved;
}

/* Learns from what a probe with nudged inputs of that kind has made of an output. */
static bool observe(struct calibration *calibration, uint32_t a, enum hone_type_kind kind, struct hone_error *error)
{
    struct hone_builtins *builtins = calibration->builtins;
    struct hone_expected_values *values = &calibration->expected->values[a];
    enum hone_type_kind computed = computed_as(calibration->expected, kind, values);
    const struct hone_precision *input = &hone_precisions[kind], *precision = &hone_precisions[computed];
    struct hone_series moved = moved_output(calibration, a);
    if (!hone_builtins_pad(builtins, moved, 0, error))
        return false;
    double gain = precision->gain * hone_chain_gain(calibration->expected, a, computed);
    values->reach = fmax(values->reach, gain * precision->nudge * precision->epsilon);
    double scale = coarseness(calibration->expected, kind) * input->nudge * input->epsilon /
                   (precision->nudge * precision->epsilon);
    gain = calibration->seeks_chaos ? 0 : gain / scale;
    if (values->sums)
        return observe_sums(calibration, values, moved, gain, error);
    if ((calibration->problem->arguments[a].check.reduce == HONE_REDUCE_SORTED &&
         !hone_sort_series(builtins, moved, error)) ||
        !hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
        !hone_builtins_respond(builtins, HONE_SPARE_SLOT, moved, values->series.address.buffer, values->response,
                               is_float(values) ? gain : 1, values->typical, is_float(values) ? 1.0 / SWAMP_DIVISOR : 0,
                               error) ||
        !hone_builtins_read(builtins, error))
        return false;
    struct hone_found found = hone_builtins_found(builtins, HONE_SPARE_SLOT);
    if (calibration->seeks_chaos) {
        values->is_swamped &= found.largest < growth * values->furthest;
        return true;
    }
    calibration->is_upset |= found.count > moved.count / (is_float(values) ? JUMP_DIVISOR : SWAMP_DIVISOR);
    values->furthest = fmax(values->furthest, found.largest);
    if (!is_float(values))
        return observe_integers(builtins, values, moved, found, scale, error);
    /* One value cannot show whether it cancels. */
    values->is_swamped |= found.total > 1 + moved.count / SWAMP_DIVISOR;
    return true;
}

static bool learns_from_probes(const struct hone_expected *expected, uint32_t a)
{
    return hone_tolerance_uses_calibration(expected, a) && hone_reference_computes(expected, a);
}

static bool may_be_chaotic(const struct hone_expected_values *values)
{
    return values->is_swamped && is_float(values);
}

static bool probe(struct calibration *calibration, enum hone_type_kind kind, uint64_t number, bool keeps_whole,
                  struct hone_error *error)
{
    const struct hone_expected *expected = calibration->expected;
    uint32_t count = calibration->problem->argument_count;
    const struct hone_precision *precision = &hone_precisions[kind];
    int64_t ulps =
        (int64_t)fmin(precision->nudge * coarseness(expected, kind) * (calibration->seeks_chaos ? larger_nudge : 1),
                      largest_nudge / precision->epsilon);
    /* Such a nudge makes any output jump, and tips integers that no rounding would. And large values are all whole. */
    bool is_coarse = hone_is_fp8(kind);
    struct hone_content *inputs =
        hone_arena_duplicate(&calibration->run.arena, expected->inputs, count, sizeof *inputs);
    if (!nudge_inputs(expected, kind,
                      (struct hone_nudge){-ulps, (uint64_t)(2 * ulps + 1), number * count,
                                          .keeps_whole = keeps_whole && !is_coarse},
                      inputs))
        return true;
    bool was_upset = calibration->is_upset, done = hone_reference_evaluate(&calibration->run, inputs, error);
    for (uint32_t a = 0; done && hone_loaded_is_ok(&calibration->run.loaded) && a < count; a++)
        if ((calibration->seeks_chaos ? may_be_chaotic(&expected->values[a]) : learns_from_probes(expected, a)) &&
            (is_float(&expected->values[a]) || !is_coarse))
            done = observe(calibration, a, kind, error);
    calibration->is_upset =
        (is_coarse ? was_upset : calibration->is_upset) || !hone_loaded_is_ok(&calibration->run.loaded);
    return done;
}

/* Tells sums of 8-bit products from outputs such as a dequantised vector, which need none of their room. */
static bool find_fp8_sums(struct calibration *calibration, struct hone_error *error)
{
    const struct hone_expected *expected = calibration->expected;
    struct hone_builtins *builtins = calibration->builtins;
    uint32_t count = calibration->problem->argument_count;
    bool any = false;
    for (uint32_t a = 0; a < count; a++)
        any |= may_sum_fp8_products(expected, &expected->values[a]);
    if (!any)
        return true;
    struct hone_content *inputs =
        hone_arena_duplicate(&calibration->run.arena, expected->inputs, count, sizeof *inputs);
    for (enum hone_type_kind kind = HONE_TYPE_E4M3; kind <= HONE_TYPE_E5M2; kind++)
        nudge_inputs(expected, kind, (struct hone_nudge){-1, .span = 1, .rarity = RARITY}, inputs);
    if (!hone_reference_evaluate(&calibration->run, inputs, error))
        return false;
    for (uint32_t a = 0; hone_loaded_is_ok(&calibration->run.loaded) && a < count; a++) {
        struct hone_expected_values *values = &expected->values[a];
        if (!learns_from_probes(expected, a) || !may_sum_fp8_products(expected, values))
            continue;
        if (!hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
            !hone_builtins_differ(builtins, HONE_SPARE_SLOT, moved_output(calibration, a), 0,
                                  &(struct hone_content){.buffer = values->series.address.buffer}, error) ||
            !hone_builtins_read(builtins, error))
            return false;
        values->sums_fp8_products =
            hone_builtins_found(builtins, HONE_SPARE_SLOT).count > values->nonzero / TERMS_DIVISOR;
    }
    return true;
}

static bool probe_all(struct calibration *calibration, enum hone_experiment experiment, struct hone_error *error)
{
    bool keeps_whole = experiment == HONE_EXPERIMENT_NUDGE_FRACTIONS;
    uint64_t probes = 0;
    for (uint32_t a = 0; a < calibration->problem->argument_count; a++)
        if (learns_from_probes(calibration->expected, a))
            probes = HONE_MAX(probes, is_float(&calibration->expected->values[a]) ? PROBES : INTEGER_PROBES);
    calibration->is_upset = !hone_measurer_may_try(calibration->measurer, experiment);
    if (!clear_responses(calibration, error))
        return false;
    if (!probes || calibration->is_upset)
        return true;
    bool done =
        hone_reference_open(&calibration->run, calibration->measurer, calibration->expected, 0, experiment, error) &&
        find_fp8_sums(calibration, error);
    for (enum hone_type_kind kind = HONE_TYPE_E4M3; kind <= HONE_TYPE_FLOAT64; kind++)
        for (uint64_t number = 0; done && number < probes && (keeps_whole || !calibration->is_upset); number++)
            done = probe(calibration, kind, number, keeps_whole, error);
    for (uint32_t a = 0; (keeps_whole || !calibration->is_upset) && a < calibration->problem->argument_count; a++)
        calibration->seeks_chaos |= may_be_chaotic(&calibration->expected->values[a]);
    for (enum hone_type_kind kind = HONE_TYPE_E4M3; done && calibration->seeks_chaos && kind <= HONE_TYPE_FLOAT64;
         kind++)
        done = probe(calibration, kind, probes, keeps_whole, error);
    calibration->seeks_chaos = false;
    hone_reference_close(&calibration->run, done);
    return done;
}

/* Given values know nothing of the rounding of the inputs. */
static double rounding_share(const struct hone_expected *expected)
{
    double share = 0;
    for (uint32_t a = 0; a < expected->buffers->problem->argument_count; a++) {
        const struct hone_precision *precision = &hone_precisions[expected->inputs[a].rounding];
        share = fmax(share, fmax(precision->neighbourly, precision->epsilon));
    }
    return share;
}

/* For an output that is given, or that no float input moves, the size of its neighbours must stand in. */
static bool fall_back(struct calibration *calibration, uint32_t a, struct hone_error *error)
{
    struct hone_expected_values *values = &calibration->expected->values[a];
    struct hone_found responses = {0};
    if (values->response && !hone_builtins_classify(calibration->builtins, response_of(values), &responses, error))
        return false;
    for (uint32_t lane = 0; values->sums && lane < values->series.type.lanes; lane++)
        responses.total += values->sums[lane].response > 0;
    if (responses.total)
        return true;
    values->is_by_neighbours = true;
    values->sums_fp8_products = may_sum_fp8_products(calibration->expected, values);
    values->reach = fmax(hone_precisions[values->kind].neighbourly, hone_fp8_sum_error(values));
    if (!hone_reference_computes(calibration->expected, a))
        values->reach = fmax(values->reach, rounding_share(calibration->expected));
    for (uint32_t lane = 0; values->sums && lane < values->series.type.lanes; lane++)
        values->sums[lane].response = values->reach * (double)values->sums[lane].norm;
    return values->sums || hone_builtins_neighbours(calibration->builtins, values->series, values->response,
                                                    values->reach, fmax(marker_factor * values->typical, 1), error);
}

/* Whole numbers are nudged too, unless that upsets the reference. */
static bool calibrate(struct calibration *calibration, struct hone_error *error)
{
    struct hone_expected *expected = calibration->expected;
    bool done = probe_all(calibration, HONE_EXPERIMENT_NUDGE, error) &&
                (!calibration->is_upset || probe_all(calibration, HONE_EXPERIMENT_NUDGE_FRACTIONS, error));
    for (uint32_t a = 0; done && a < calibration->problem->argument_count; a++)
        if (is_float(&expected->values[a]) && hone_tolerance_uses_calibration(expected, a))
            done = fall_back(calibration, a, error);
    return done && hone_copies_seal(expected->buffers, expected, error);
}

bool hone_calibrate(struct hone_measurer *measurer, struct hone_expected *expected, const struct hone_extent *extents,
                    struct hone_error *error)
{
    struct calibration calibration = {measurer, expected, measurer->problem, &measurer->builtins, .is_upset = false};
    struct hone_buffers *buffers = expected->buffers;
    uint32_t count = measurer->problem->argument_count;
    struct hone_content *saved = hone_alloc(count, sizeof *saved);
    bool done = true;
    for (uint32_t a = 0; done && a < count; a++) {
        struct hone_series output = hone_output_of(buffers, a, extents);
        if (expected->values[a].series.address.buffer)
            done = (saved[a].buffer = hone_copies_allocate(buffers, saved, hone_series_bytes(output), error)) &&
                   hone_builtins_save(&measurer->builtins, saved[a].buffer, output, error);
    }
    bool has_saved = done;
    /* Without the memory for it, the bounds stay those of rounding alone. */
    done = (done && calibrate(&calibration, error)) || error->fault == HONE_FAULT_REFUSED;
    for (uint32_t a = 0; done && has_saved && a < count; a++)
        done = !saved[a].buffer ||
               hone_builtins_write(&measurer->builtins, hone_output_of(buffers, a, extents), &saved[a], error);
    done = done && measurer->builtins.handle.ops->finish(measurer->builtins.handle.device, error);
    hone_copies_release(buffers, saved);
    free(saved);
    expected->is_calibrated = true;
    return done;
}
