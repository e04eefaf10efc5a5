#include "engine/measure/data/fill.h"

#include <math.h>
#include <stdlib.h>

#include "core/problem/scalar.h"
#include "engine/measure/data/sort.h"

enum {
    USUAL_INTEGER_END = 100, /* small enough for sums of millions to fit 32 bits */
};

static struct hone_value *bind(const struct hone_filling *filling)
{
    const struct hone_buffers *buffers = filling->buffers;
    struct hone_value *slots = hone_alloc(buffers->problem->slot_count, sizeof *slots);
    hone_problem_bind(buffers->problem, filling->point, &buffers->builtins->handle.info, slots);
    return slots;
}

/* Leaves `*number` as it is for no expression. */
static bool evaluate(const struct hone_filling *filling, const struct hone_expr *expr, struct hone_value *number,
                     struct hone_error *error)
{
    struct hone_value *slots = bind(filling);
    struct hone_environment environment = {.slots = slots, .random_seed = filling->fill->seed};
    bool known = !expr || hone_expr_number(expr, &environment, number, error);
    free(slots);
    return known || hone_fail_at(error, "%s", filling->place);
}

bool hone_fill_pattern(const struct hone_filling *filling, struct hone_type type, struct hone_pattern *pattern,
                       struct hone_error *error)
{
    struct hone_value *slots = bind(filling);
    struct hone_environment environment = {.slots = slots, .random_seed = filling->fill->seed};
    struct hone_type unit = hone_constant_unit(type);
    struct hone_pattern bytes = {0};
    bool known = hone_element_evaluate(filling->fill->value, unit, &environment, &bytes, error);
    free(slots);
    *pattern = hone_pattern_of(&bytes, hone_type_bytes(unit));
    return known || hone_fail_at(error, "%s", filling->place);
}

static struct hone_value usual_end(enum hone_type_kind kind)
{
    if (hone_type_traits[kind].is_float)
        return hone_int(1);
    return hone_int(kind == HONE_TYPE_BOOL ? 2 : kind == HONE_TYPE_OTHER ? UINT8_MAX + 1 : USUAL_INTEGER_END);
}

static bool is_empty(enum hone_type_kind kind, struct hone_value low, struct hone_value high)
{
    if (low.kind != HONE_VALUE_FLOAT && high.kind != HONE_VALUE_FLOAT)
        return low.integer >= high.integer;
    double least = hone_type_traits[kind].is_float ? hone_value_real(low) : ceil(hone_value_real(low));
    return !(least < hone_value_real(high)) || !isfinite(hone_value_real(high) - least);
}

bool hone_fill_draw(const struct hone_filling *filling, enum hone_type_kind kind, struct hone_draw *draw,
                    struct hone_error *error)
{
    struct hone_value low = hone_int(0), high = usual_end(kind);
    if (!evaluate(filling, filling->fill->low, &low, error) || !evaluate(filling, filling->fill->high, &high, error))
        return false;
    if (is_empty(kind, low, high))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: there is no %s to draw from %g up to %g; give a FillRange whose end is above its start",
                         filling->place, hone_type_traits[kind].name, hone_value_real(low), hone_value_real(high));
    *draw = hone_draw_of(kind, filling->fill->seed, low, high, 1);
    return true;
}

static bool generate(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    struct hone_value *slots = bind(filling);
    bool done = hone_fill_generate(filling, slots, to, error);
    free(slots);
    return done;
}

bool hone_fill_series(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    struct hone_builtins *builtins = filling->buffers->builtins;
    struct hone_content content = {0};
    switch (filling->fill->kind) {
    case HONE_FILL_CONSTANT:
        return hone_fill_pattern(filling, to.type, &content.pattern, error) &&
               hone_builtins_write(builtins, to, &content, error);
    case HONE_FILL_RANDOM:
    case HONE_FILL_SORTED:
        to.type = (struct hone_type){to.type.kind, .lanes = 1};
        return hone_fill_draw(filling, to.type.kind, &content.draw, error) &&
               hone_builtins_write(builtins, to, &content, error) &&
               (filling->fill->kind != HONE_FILL_SORTED || hone_sort_series(builtins, to, error));
    case HONE_FILL_GENERATOR:
        return generate(filling, to, error);
    default:
        return hone_fill_from_file(filling, to, error);
    }
}

bool hone_fill_reads(const struct hone_fill *fill, uint32_t argument)
{
    return fill && fill->kind == HONE_FILL_GENERATOR && hone_expr_uses_array(fill->value, argument);
}

bool hone_fill_reads_any(const struct hone_problem *problem, const struct hone_fill *fill)
{
    bool reads = false;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        reads |= hone_fill_reads(fill, a);
    return reads;
}
