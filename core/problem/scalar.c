#include "core/problem/scalar.h"

#include <math.h>

bool hone_scalar_store_exactly(enum hone_type_kind kind, struct hone_value value, void *scalar,
                               struct hone_error *error)
{
    if (hone_value_is_number(value) && hone_scalar_store(kind, value, scalar))
        return true;
    struct hone_bytes text = {0};
    hone_value_format(value, &text);
    hone_fail(error, HONE_FAULT_INPUT, "%.200s does not fit in %s; change the value or the Type",
              hone_bytes_text(&text), kind == HONE_TYPE_OTHER ? "a byte" : hone_type_traits[kind].name);
    hone_bytes_free(&text);
    return false;
}

static bool draw_lanes(const struct hone_fill *fill, struct hone_type type, const struct hone_environment *environment,
                       char *bytes, struct hone_error *error)
{
    const struct hone_type_traits *traits = &hone_type_traits[type.kind];
    struct hone_value low = hone_int(0), high = hone_int(traits->is_float ? 1 : type.kind == HONE_TYPE_BOOL ? 2 : 100);
    if ((fill->low && !hone_expr_number(fill->low, environment, &low, error)) ||
        (fill->high && !hone_expr_number(fill->high, environment, &high, error)))
        return false;
    struct hone_random random = {environment->random_seed};
    for (size_t lane = 0; lane < hone_value_lanes(type); lane++) {
        double real = hone_value_real(low) + hone_random_unit(&random) * (hone_value_real(high) - hone_value_real(low));
        if (!hone_scalar_store_exactly(type.kind, hone_float(traits->is_float ? real : floor(real)),
                                       bytes + hone_scalar_of_value(type, lane) * traits->bytes, error))
            return false;
    }
    return true;
}

static bool store_lanes(struct hone_type type, struct hone_value value, char *bytes, struct hone_error *error)
{
    bool is_list = value.kind == HONE_VALUE_LIST;
    if (is_list && value.count != hone_value_lanes(type))
        return hone_fail(error, HONE_FAULT_INPUT, "the value has %u %s and the type has %u; give as many", value.count,
                         type.kind == HONE_TYPE_OTHER ? "bytes" : "numbers", hone_value_lanes(type));
    for (size_t lane = 0; lane < hone_value_lanes(type); lane++) {
        bool is_imaginary = lane % 2 && type.roles == HONE_LANES_COMPLEX;
        if (!hone_scalar_store_exactly(type.kind,
                                       is_list        ? value.items[lane]
                                       : is_imaginary ? hone_int(0)
                                                      : value,
                                       bytes + hone_scalar_of_value(type, lane) * hone_type_traits[type.kind].bytes,
                                       error))
            return false;
    }
    return true;
}

bool hone_element_evaluate(const struct hone_expr *expr, struct hone_type type,
                           const struct hone_environment *environment, void *element, struct hone_error *error)
{
    struct hone_arena arena = {0};
    struct hone_value value;
    bool done =
        hone_expr_evaluate(expr, environment, &arena, &value, error) && store_lanes(type, value, element, error);
    hone_arena_clear(&arena);
    return done;
}

struct hone_type hone_scalar_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                  const hone_choice *point)
{
    struct hone_type type = hone_argument_type(problem, argument, point);
    type.lanes *= HONE_MAX(argument->array_length, 1);
    return type;
}

bool hone_scalar_argument(const struct hone_argument *argument, struct hone_type type, const struct hone_value *slots,
                          uint64_t row, void *bytes, struct hone_error *error)
{
    const struct hone_fill *fill = &argument->fill;
    struct hone_environment environment = {.slots = slots, .random_seed = fill->seed + hone_mix(row)};
    bool written = fill->kind == HONE_FILL_RANDOM
                       ? draw_lanes(fill, type, &environment, bytes, error)
                       : hone_element_evaluate(fill->value, type, &environment, bytes, error);
    return written || hone_fail_at(error, "%s (%s)", argument->place, argument->name);
}
