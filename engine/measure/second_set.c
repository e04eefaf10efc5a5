#include "engine/measure/second_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/measure/data/copies.h"
#include "engine/measure/reference.h"

/* Inputs on which the reference takes so much longer would slow down every configuration. */
static const double slow_factor = 10, slow_margin_s = 0.5;

/* A set takes up to ten runs of the reference, and an edge is not worth a longer wait than this for each. */
static const double longest_for_edge_s = 0.5;

struct widening {
    struct hone_measurer *measurer;
    struct hone_expected *timed;
    uint64_t draw;
    enum hone_range *ranges;       /* for each argument */
    bool may_be_blind;             /* the set need not show work, as the second one must */
    bool was_blind;                /* the reference worked on the last set that was made, but it was blind */
    enum hone_range *blind_ranges; /* for each argument: the widest at which that was so, or HONE_RANGE_TIMED */
};

/* Above this an integer has probably wrapped, and a float leaves an honest kernel no room for its partial results.
 * Short integers wrap or saturate by design. So do 8-bit floats, and the limit is for their typical magnitude. */
static double overflow_limit(enum hone_type_kind kind)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (hone_is_fp8(kind))
        return kind == HONE_TYPE_E4M3 ? 0x1p8 : 0x1p15;
    if (traits->is_float)
        return kind == HONE_TYPE_HALF ? 0x1p13 : 0x1p100;
    return traits->bytes < 4 ? INFINITY : ldexp(1, (int)(8 * traits->bytes - 2));
}

static bool overflows(const struct hone_expected *expected, uint32_t a)
{
    const struct hone_expected_values *values = &expected->values[a];
    return (hone_is_fp8(values->kind) ? values->typical : values->largest) >= overflow_limit(values->kind) ||
           (hone_type_traits[values->kind].is_float && values->largest >= overflow_limit(expected->working_kind));
}

static bool is_usable(const struct hone_expected *second)
{
    const struct hone_expected *timed = second->timed;
    bool usable = second->reference_s <= slow_factor * timed->reference_s + slow_margin_s;
    for (uint32_t a = 0; a < second->buffers->problem->argument_count; a++) {
        const struct hone_expected_values *values = &second->values[a], *usual = &timed->values[a];
        usable &= values->not_finite <= (timed->is_blind ? 0 : 2 * usual->not_finite) &&
                  (!overflows(second, a) || overflows(timed, a));
    }
    return usable;
}

static bool is_widened(const struct widening *widening)
{
    const struct hone_problem *problem = widening->measurer->problem;
    bool widened = false;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        widened |= widening->ranges[a] < HONE_RANGE_USUAL ||
                   (widening->ranges[a] == HONE_RANGE_USUAL && problem->arguments[a].fill.is_unstated);
    return widened;
}

/* Makes the set of the present ranges. It is NULL unless the reference works on it. */
static bool make_set(struct widening *widening, uint32_t experiment, struct hone_expected **set,
                     struct hone_error *error)
{
    *set = NULL;
    widening->was_blind = false;
    if (!hone_measurer_may_try(widening->measurer, experiment))
        return true;
    struct hone_expected *second = hone_expected_create_second(widening->timed);
    second->is_widened = is_widened(widening);
    bool done = hone_inputs_make(second->buffers, second->point, widening->ranges, widening->draw, second,
                                 second->inputs, error) &&
                hone_copies_seal(second->buffers, second, error);
    hone_expected_round_inputs(second);
    if (done) {
        struct hone_reference_run run;
        done = hone_reference_open(&run, widening->measurer, second, 0, experiment, error) &&
               hone_reference_complete(&run, error);
        bool works = done && hone_loaded_is_ok(&run.loaded) && is_usable(second);
        widening->was_blind = works && second->is_blind;
        if (works && (widening->may_be_blind || !second->is_blind))
            *set = second;
        hone_reference_close(&run, done || error->fault != HONE_FAULT_DEVICE);
    }
    if (!*set)
        hone_expected_destroy(second);
    return done || error->fault == HONE_FAULT_INPUT || error->fault == HONE_FAULT_REFUSED;
}

/* Keeps that set as the second one if there is one. `attempt` numbers the ranges. */
static bool try_ranges(struct widening *widening, uint32_t attempt, bool *works, struct hone_error *error)
{
    struct hone_expected *second;
    bool done = make_set(widening, hone_numbered_experiment(attempt), &second, error);
    *works = second != NULL;
    if (second) {
        hone_expected_destroy(widening->timed->second);
        widening->timed->second = second;
    }
    return done;
}

/* Starting from the timed inputs, gives each argument in turn the widest range that works with those before it. */
static bool widen_one_by_one(struct widening *widening, const enum hone_range *widest, struct hone_error *error)
{
    uint32_t count = widening->measurer->problem->argument_count, attempt = 1;
    bool widest_is_blind = widening->was_blind;
    for (uint32_t a = 0; a < count; a++)
        widening->ranges[a] = widening->blind_ranges[a] = HONE_RANGE_TIMED;
    for (uint32_t a = 0; a < count; attempt += HONE_RANGE_TIMED - widest[a], a++) {
        bool works = false;
        for (widening->ranges[a] = widest[a]; widening->ranges[a] < HONE_RANGE_TIMED; widening->ranges[a]++) {
            bool was_tried = memcmp(widening->ranges, widest, count * sizeof *widest) == 0;
            if (!was_tried && !try_ranges(widening, attempt + widening->ranges[a] - widest[a], &works, error))
                return false;
            if (works)
                break;
            if (was_tried ? widest_is_blind : widening->was_blind)
                widening->blind_ranges[a] = HONE_MIN(widening->blind_ranges[a], widening->ranges[a]);
        }
    }
    return true;
}

/* Makes blind sets again as widen_one_by_one met them. They come last, so that they take no memory from the second set.
 * If the timed set is blind too, the second one already differs from it. */
static bool keep_blind_sets(struct widening *widening, struct hone_error *error)
{
    struct hone_expected *timed = widening->timed, *set;
    uint32_t count = widening->measurer->problem->argument_count;
    widening->may_be_blind = true;
    for (uint32_t a = count; !timed->is_blind && a--; widening->ranges[a] = HONE_RANGE_TIMED) {
        widening->ranges[a] = widening->blind_ranges[a];
        if (widening->ranges[a] == HONE_RANGE_TIMED)
            continue;
        if (!make_set(widening, HONE_EXPERIMENT_BLIND, &set, error))
            return false;
        if (!set)
            continue;
        /* Zeros have no magnitude of their own, and a right kernel may give a tiny value for one. */
        for (uint32_t output = 0; output < count; output++)
            if (!set->values[output].nonzero)
                set->values[output].typical = timed->values[output].typical;
        set->blind = timed->blind;
        timed->blind = set;
    }
    return true;
}

bool hone_second_set_make(struct hone_measurer *measurer, struct hone_expected *timed, uint64_t draw,
                          struct hone_error *error)
{
    uint32_t count = measurer->problem->argument_count;
    enum hone_range *widest = hone_alloc(count, sizeof *widest);
    bool any = false, works = false;
    for (uint32_t a = 0; a < count; a++)
        any |= (widest[a] = hone_widest_range(timed->buffers, a)) != HONE_RANGE_TIMED;
    hone_expected_destroy(timed->second);
    hone_expected_destroy(timed->blind);
    timed->second = timed->blind = NULL;
    struct widening widening = {measurer, timed, draw, .ranges = hone_duplicate(widest, count, sizeof *widest),
                                .blind_ranges = hone_alloc(count, sizeof *widest)};
    bool done = !any || (try_ranges(&widening, 0, &works, error) &&
                         (works || (widen_one_by_one(&widening, widest, error) && keep_blind_sets(&widening, error))));
    free(widening.blind_ranges);
    free(widening.ranges);
    free(widest);
    return done;
}

bool hone_second_set_make_edge(struct hone_measurer *measurer, struct hone_expected *timed, enum hone_range edge,
                               struct hone_expected **set, struct hone_error *error)
{
    uint32_t count = measurer->problem->argument_count;
    struct widening widening = {measurer, timed, 1, hone_alloc(count, sizeof *widening.ranges), .may_be_blind = true};
    bool any = false;
    for (uint32_t a = 0; timed->second && a < count; a++) {
        bool reaches = hone_may_reach_edge(timed->buffers, a, &timed->second->inputs[a], edge);
        widening.ranges[a] = reaches ? edge : HONE_RANGE_TIMED;
        any |= reaches;
    }
    *set = NULL;
    /* The first run of all may have loaded a library. */
    bool done = !any || fmin(timed->reference_s, timed->second->reference_s) > longest_for_edge_s ||
                make_set(&widening, edge == HONE_RANGE_NONZERO ? HONE_EXPERIMENT_NONZERO : HONE_EXPERIMENT_NEGATIVE,
                         set, error);
    free(widening.ranges);
    return done;
}
