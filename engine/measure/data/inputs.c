#include "engine/measure/data/inputs.h"

#include <math.h>
#include <string.h>

#include "core/base/random.h"
#include "core/problem/precision.h"
#include "engine/measure/data/copies.h"
#include "engine/measure/data/fill.h"
#include "engine/measure/data/sort.h"

enum {
    LEAST_EXPONENT = -6,    /* of the range of a wide float that has been halved most often */
    EDGE_END = 100,         /* of integers at an edge, as of the timed ones */
    KEPT_DRAW_DIVISOR = 16, /* a CPU copies faster than it draws, so it keeps a draw up to this part of its memory */
};

static bool is_drawn(const struct hone_fill *fill)
{
    return fill->kind == HONE_FILL_RANDOM || fill->kind == HONE_FILL_SORTED;
}

/* Partial sums only add up to the same total if those that a configuration leaves alone are zero. */
bool hone_range_is_chosen(const struct hone_argument *argument)
{
    const struct hone_fill *fill = &argument->fill;
    return (is_drawn(fill) && !fill->low && !fill->high) ||
           (fill->is_unstated && argument->access == HONE_ACCESS_READ_WRITE &&
            argument->check.reduce != HONE_REDUCE_SUM);
}

/* ReferenceArguments hold only for the timed inputs, apart from those that their generators read. */
static bool is_tied_to_expected(const struct hone_problem *problem, uint32_t a)
{
    bool any_given = false, is_read = false;
    for (const struct hone_argument *output = problem->arguments; output < problem->arguments + problem->argument_count;
         output++) {
        if (!output->check.enabled || !output->check.reference_fill)
            continue;
        if (!hone_fill_reads_any(problem, output->check.reference_fill))
            return true;
        any_given = true;
        is_read |= hone_fill_reads(output->check.reference_fill, a);
    }
    return any_given && !is_read;
}

enum hone_range hone_widest_range(const struct hone_buffers *buffers, uint32_t a)
{
    const struct hone_argument *argument = &buffers->problem->arguments[a];
    enum hone_type_kind kind = buffers->arrays[a].type.kind;
    bool is_chosen = hone_range_is_chosen(argument);
    if (!buffers->arrays[a].live || !(is_chosen || is_drawn(&argument->fill)) ||
        is_tied_to_expected(buffers->problem, a))
        return HONE_RANGE_TIMED;
    return is_chosen && kind != HONE_TYPE_BOOL && kind != HONE_TYPE_OTHER ? HONE_RANGE_WIDE : HONE_RANGE_USUAL;
}

/* Wide floats reach past 88, where expf overflows, unless they have 8 or 16 bits, or a type parameter can have. */
static struct hone_draw float_draw(const struct hone_problem *problem, enum hone_type_kind kind, enum hone_range range,
                                   uint64_t seed)
{
    if (range == HONE_RANGE_NEGATIVE)
        return hone_draw_of(kind, seed, hone_float(-1), hone_float(-ldexp(1, LEAST_EXPONENT)), 1);
    bool is_short = hone_type_traits[kind].bytes <= 2 || hone_tunes_short_types(&problem->layout);
    int top = range == HONE_RANGE_SMALL ? 0 : range == HONE_RANGE_MEDIUM ? (is_short ? 1 : 3) : (is_short ? 3 : 7);
    return hone_draw_of(kind, seed, hone_float(range == HONE_RANGE_POSITIVE ? 0 : -ldexp(1, top)),
                        hone_float(ldexp(1, top)), top ? (uint32_t)(top - LEAST_EXPONENT + 1) : 1);
}

/* Wide integers of 8 or 16 bits have their whole range. Longer ones leave room for sums, and medium ones for products.
 */
static struct hone_draw integer_draw(enum hone_type_kind kind, enum hone_range range, uint64_t seed)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (range == HONE_RANGE_NEGATIVE)
        return hone_draw_of(kind, seed, hone_int(-EDGE_END), hone_int(0), 1);
    if (range == HONE_RANGE_NONZERO)
        return hone_draw_of(kind, seed, hone_int(1), hone_int(EDGE_END), 1);
    uint32_t bits = HONE_MIN(8 * traits->bytes, 64), octaves = 1,
             top = range == HONE_RANGE_SMALL ? 6 : HONE_MAX(bits / 3, 7);
    if (range == HONE_RANGE_WIDE) {
        top = bits < 32 ? bits - traits->is_signed : bits - 6;
        octaves = bits < 32 ? 1 : top - 4;
    }
    int64_t end = INT64_C(1) << top;
    return hone_draw_of(kind, seed,
                        hone_int(range == HONE_RANGE_POSITIVE ? 1
                                 : traits->is_signed          ? -end
                                                              : 0),
                        hone_int(end), octaves);
}

static struct hone_draw draw_of(const struct hone_buffers *buffers, uint32_t a, enum hone_range range, uint64_t seed)
{
    enum hone_type_kind kind = buffers->arrays[a].type.kind;
    return hone_type_traits[kind].is_float ? float_draw(buffers->problem, kind, range, seed)
                                           : integer_draw(kind, range, seed);
}

static bool has_range(const struct hone_content *content, struct hone_draw draw)
{
    return content->draw.least == draw.least && content->draw.span == draw.span;
}

bool hone_may_reach_edge(const struct hone_buffers *buffers, uint32_t a, const struct hone_content *second,
                         enum hone_range edge)
{
    enum hone_type_kind kind = buffers->arrays[a].type.kind;
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (hone_widest_range(buffers, a) != HONE_RANGE_WIDE)
        return false;
    bool is_wide = false;
    for (enum hone_range range = HONE_RANGE_WIDE; range < HONE_RANGE_POSITIVE; range++)
        is_wide |= has_range(second, draw_of(buffers, a, range, 0));
    return is_wide && (edge == HONE_RANGE_NEGATIVE ? traits->is_float || traits->is_signed : !traits->is_float);
}

static uint64_t seed_of(const struct hone_fill *fill, uint64_t draw)
{
    return fill->seed + hone_mix(draw); /* the fill's own for draw 0 */
}

struct making {
    struct hone_buffers *buffers;
    const hone_choice *point;
    uint64_t draw;
    const void *owner;
    struct hone_content *inputs;
    bool for_one_run;
};

static bool is_read_by_a_fill(const struct hone_problem *problem, uint32_t a)
{
    bool is_read = false;
    for (uint32_t later = a + 1; later < problem->argument_count; later++)
        is_read |= hone_fill_reads(&problem->arguments[later].fill, a);
    return is_read;
}

static bool make_drawn(const struct making *making, uint32_t a, enum hone_range range, struct hone_error *error)
{
    const struct hone_argument *argument = &making->buffers->problem->arguments[a];
    const struct hone_array *array = &making->buffers->arrays[a];
    struct hone_builtins *builtins = making->buffers->builtins;
    struct hone_fill fill = argument->fill;
    struct hone_filling filling = {making->buffers, making->inputs, making->point, &fill, argument->place};
    struct hone_content drawn = {0};
    fill.seed = seed_of(&fill, making->draw);
    if (range != HONE_RANGE_USUAL)
        drawn.draw = draw_of(making->buffers, a, range, fill.seed);
    else if (!hone_fill_draw(&filling, array->type.kind, &drawn.draw, error))
        return false;
    making->inputs[a] = drawn;
    const struct hone_device_info *device = &builtins->handle.info;
    bool is_sorted = fill.kind == HONE_FILL_SORTED;
    bool is_kept = device->is_cpu &&
                   making->buffers->bytes < (uint64_t)device->limits[HONE_LIMIT_MEMORY_BYTES] / KEPT_DRAW_DIVISOR;
    if (!is_sorted && !is_kept)
        return true;
    struct hone_series copy = hone_buffers_series(making->buffers, a, array->capacity);
    making->inputs[a].buffer = hone_copies_allocate(making->buffers, making->owner, hone_series_bytes(copy), error);
    copy.address = (struct hone_address){making->inputs[a].buffer, 0};
    copy.type = (struct hone_type){copy.type.kind, .lanes = 1};
    return copy.address.buffer && hone_builtins_write(builtins, copy, &drawn, error) &&
           (!is_sorted || hone_sort_series(builtins, copy, error));
}

static bool make_stated(const struct making *making, uint32_t a, struct hone_error *error)
{
    const struct hone_argument *argument = &making->buffers->problem->arguments[a];
    struct hone_filling filling = {making->buffers, making->inputs, making->point, &argument->fill, argument->place};
    if (is_drawn(&argument->fill))
        return make_drawn(making, a, HONE_RANGE_USUAL, error);
    struct hone_array *array = &making->buffers->arrays[a];
    if (argument->fill.kind == HONE_FILL_CONSTANT)
        return hone_fill_pattern(&filling, array->type, &making->inputs[a].pattern, error);
    struct hone_series copy = hone_buffers_series(making->buffers, a, array->capacity);
    array->has_no_copy = making->for_one_run && !array->staging && !is_read_by_a_fill(making->buffers->problem, a);
    if (array->has_no_copy)
        return hone_fill_series(&filling, copy, error);
    bool done = hone_copies_fill(making->buffers, making->owner, &filling, false, &copy, error);
    making->inputs[a].buffer = copy.address.buffer;
    return done;
}

bool hone_inputs_make_timed(struct hone_buffers *buffers, const hone_choice *point, bool for_one_run,
                            struct hone_error *error)
{
    struct making making = {buffers, point, 0, buffers, buffers->timed, for_one_run};
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        if (buffers->arrays[a].live && !make_stated(&making, a, error))
            return false;
    return hone_copies_seal(buffers, buffers, error);
}

static bool reads_other_values(const struct making *making, uint32_t a)
{
    bool reads = false;
    for (uint32_t earlier = 0; earlier < a; earlier++)
        reads |= hone_fill_reads(&making->buffers->problem->arguments[a].fill, earlier) &&
                 memcmp(&making->inputs[earlier], &making->buffers->timed[earlier], sizeof *making->inputs) != 0;
    return reads;
}

bool hone_inputs_make(struct hone_buffers *buffers, const hone_choice *point, const enum hone_range *ranges,
                      uint64_t draw, const void *owner, struct hone_content *inputs, struct hone_error *error)
{
    struct making making = {buffers, point, draw, owner, inputs, false};
    bool done = true;
    for (uint32_t a = 0; done && a < buffers->problem->argument_count; a++) {
        inputs[a] = buffers->timed[a];
        if (ranges[a] != HONE_RANGE_TIMED)
            done = make_drawn(&making, a, ranges[a], error);
        else if (reads_other_values(&making, a))
            done = make_stated(&making, a, error);
    }
    return done;
}

bool hone_inputs_redraw(const struct hone_buffers *buffers, uint64_t draw, struct hone_content *inputs)
{
    const struct hone_problem *problem = buffers->problem;
    bool any = false;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        bool is_free = buffers->arrays[a].live && problem->arguments[a].fill.kind == HONE_FILL_RANDOM &&
                       !is_read_by_a_fill(problem, a);
        inputs[a] = buffers->timed[a];
        if (is_free) {
            inputs[a].buffer = NULL;
            inputs[a].draw.seed = hone_mix(inputs[a].draw.seed + draw);
        }
        any |= is_free;
    }
    return any;
}

/* A float loses an eighth of a power of two, or one step if that is more. */
static struct hone_nudge shrinking(const struct hone_buffers *buffers, uint32_t a, const hone_choice *point,
                                   bool keeps_whole)
{
    const struct hone_argument *argument = &buffers->problem->arguments[a];
    uint32_t mantissa_bits = hone_type_traits[hone_argument_type(buffers->problem, argument, point).kind].mantissa_bits;
    bool is_input = argument->access != HONE_ACCESS_WRITE_ONLY && !argument->fill.is_unstated &&
                    (buffers->arrays[a].live || mantissa_bits);
    return (struct hone_nudge){-HONE_MAX((INT64_C(1) << mantissa_bits) / 8, 1), .span = is_input,
                               .keeps_whole = keeps_whole, .unit_bits = mantissa_bits};
}

bool hone_inputs_has_fixed(const struct hone_buffers *buffers, const hone_choice *point)
{
    bool any = false;
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        any |= buffers->problem->arguments[a].fill.kind != HONE_FILL_RANDOM && shrinking(buffers, a, point, false).span;
    return any;
}

void hone_inputs_shrink(const struct hone_buffers *buffers, const hone_choice *point, bool keeps_whole,
                        struct hone_content *inputs)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        inputs[a] = buffers->timed[a];
        inputs[a].nudge = shrinking(buffers, a, point, keeps_whole);
    }
}
