/* Python's operators, on 64-bit integers that never wrap. */
#include <math.h>
#include <string.h>

#include "core/expr/evaluation.h"

/* An operation yields NULL, or one of these. */
static const char overflow[] = "the result does not fit in 64 bits";
static const char by_zero[] = "division by zero";
static const char wrong_kinds[] = "";

static const char *integer_power(int64_t base, int64_t exponent, int64_t *power)
{
    for (*power = 1; exponent; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*power, base, power))
            return overflow;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return overflow;
    }
    return NULL;
}

static const char *integer_floor_divide(int64_t a, int64_t b, bool wants_remainder, int64_t *result)
{
    if (b == 0)
        return by_zero;
    if (b == -1) /* the processor traps on INT64_MIN / -1 */
        return __builtin_mul_overflow(a, wants_remainder ? 0 : -1, result) ? overflow : NULL;
    bool is_small = ((a | b) >> 32) == 0; /* many processors divide 32 bits several times as fast */
    int64_t quotient = is_small ? (uint32_t)a / (uint32_t)b : a / b, remainder = a - quotient * b;
    bool was_rounded_up = remainder != 0 && (remainder < 0) != (b < 0);
    *result = wants_remainder ? remainder + (was_rounded_up ? b : 0) : quotient - was_rounded_up;
    return NULL;
}

static const char *integer_shift(int64_t a, int64_t bits, bool left, int64_t *result)
{
    if (bits < 0)
        return "a shift count is negative";
    *result = a >> HONE_MIN(bits, 63);
    if (!left || a == 0)
        return NULL;
    return bits > 63 || __builtin_mul_overflow(a, UINT64_C(1) << bits, result) ? overflow : NULL;
}

static const char *on_integers(enum hone_operator operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case HONE_OP_ADD:
        return __builtin_add_overflow(a, b, result) ? overflow : NULL;
    case HONE_OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, result) ? overflow : NULL;
    case HONE_OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, result) ? overflow : NULL;
    case HONE_OP_FLOOR_DIVIDE:
    case HONE_OP_MODULO:
        return integer_floor_divide(a, b, operation == HONE_OP_MODULO, result);
    case HONE_OP_POWER:
        return integer_power(a, b, result);
    case HONE_OP_SHIFT_LEFT:
    case HONE_OP_SHIFT_RIGHT:
        return integer_shift(a, b, operation == HONE_OP_SHIFT_LEFT, result);
    default:
        *result = operation == HONE_OP_BIT_AND ? a & b : operation == HONE_OP_BIT_OR ? a | b : a ^ b;
        return NULL;
    }
}

static uint64_t magnitude(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}

/* Rounds once, where dividing doubles would first round operands above 2**53. */
static double integer_ratio(int64_t a, int64_t b)
{
    if (a == 0 || (magnitude(a) | magnitude(b)) >> 53 == 0)
        return (double)a / (double)b;
    int shift = 64 + __builtin_clzll(magnitude(a));
    unsigned __int128 scaled = (unsigned __int128)magnitude(a) << shift;
    double ratio = ldexp((double)(scaled / magnitude(b) | (scaled % magnitude(b) != 0)), -shift);
    return (a < 0) != (b < 0) ? -ratio : ratio;
}

static double real_floor_divide(double a, double b, bool wants_remainder)
{
    double remainder = fmod(a, b);
    bool was_rounded_up = remainder != 0 && (remainder < 0) != (b < 0);
    if (wants_remainder)
        return was_rounded_up ? remainder + b : copysign(remainder, b);
    double nearly_whole = (a - remainder) / b - was_rounded_up, below = floor(nearly_whole);
    return nearly_whole == 0 ? copysign(0, a / b) : below + (nearly_whole - below > 0.5);
}

static const char *real_power(double base, double exponent, double *power)
{
    *power = pow(base, exponent);
    if (isfinite(*power) || !isfinite(base) || !isfinite(exponent))
        return NULL;
    return base == 0 ? by_zero : isnan(*power) ? "the power is not a real number" : "the power is too large";
}

static const char *on_reals(enum hone_operator operation, double a, double b, double *result)
{
    switch (operation) {
    case HONE_OP_ADD:
    case HONE_OP_SUBTRACT:
    case HONE_OP_MULTIPLY:
        *result = operation == HONE_OP_ADD ? a + b : operation == HONE_OP_SUBTRACT ? a - b : a * b;
        return NULL;
    case HONE_OP_DIVIDE:
    case HONE_OP_FLOOR_DIVIDE:
    case HONE_OP_MODULO:
        if (b == 0)
            return by_zero;
        *result = operation == HONE_OP_DIVIDE ? a / b : real_floor_divide(a, b, operation == HONE_OP_MODULO);
        return NULL;
    case HONE_OP_POWER:
        return real_power(a, b, result);
    default:
        return wrong_kinds;
    }
}

static struct hone_value refuse_kinds(struct hone_evaluation *run, const struct hone_expr_node *node,
                                      enum hone_operator operation, struct hone_value a, struct hone_value b)
{
    return hone_evaluation_fail(run, node, "'%s' does not apply to %s and %s", hone_operator_symbol(operation),
                                hone_value_noun(a), hone_value_noun(b));
}

static struct hone_value on_sequences(struct hone_evaluation *run, const struct hone_expr_node *node,
                                      enum hone_operator operation, struct hone_value a, struct hone_value b)
{
    if (operation == HONE_OP_ADD && a.kind == b.kind)
        return hone_sequence_join(run, node, a, 1, b);
    struct hone_value sequence = hone_value_is_number(a) ? b : a, times = hone_value_is_number(a) ? a : b;
    if (operation != HONE_OP_MULTIPLY || times.kind > HONE_VALUE_INT)
        return refuse_kinds(run, node, operation, a, b);
    struct hone_value nothing = {.kind = HONE_VALUE_LIST};
    return hone_sequence_join(run, node, sequence, times.integer,
                              sequence.kind == HONE_VALUE_LIST ? nothing : hone_string(""));
}

struct hone_value hone_apply_binary(struct hone_evaluation *run, const struct hone_expr_node *node,
                                    enum hone_operator operation, struct hone_value a, struct hone_value b)
{
    bool are_integers = a.kind <= HONE_VALUE_INT && b.kind <= HONE_VALUE_INT;
    struct hone_value result = hone_float(0);
    const char *fault;
    if (are_integers && operation != HONE_OP_DIVIDE && (operation != HONE_OP_POWER || b.integer >= 0)) {
        bool stays_bool = a.kind == HONE_VALUE_BOOL && b.kind == HONE_VALUE_BOOL && operation >= HONE_OP_BIT_AND;
        result.kind = stays_bool ? HONE_VALUE_BOOL : HONE_VALUE_INT;
        fault = on_integers(operation, a.integer, b.integer, &result.integer);
    } else if (are_integers && operation == HONE_OP_DIVIDE && b.integer != 0) {
        return hone_float(integer_ratio(a.integer, b.integer));
    } else if (hone_value_is_number(a) && hone_value_is_number(b)) {
        fault = on_reals(operation, hone_value_real(a), hone_value_real(b), &result.real);
    } else {
        return on_sequences(run, node, operation, a, b);
    }
    if (!fault)
        return result;
    return fault == wrong_kinds ? refuse_kinds(run, node, operation, a, b)
                                : hone_evaluation_fail(run, node, "%s", fault);
}

struct hone_value hone_apply_unary(struct hone_evaluation *run, const struct hone_expr_node *node,
                                   enum hone_operator operation, struct hone_value a)
{
    if (a.kind <= HONE_VALUE_INT)
        return operation == HONE_OP_INVERT ? hone_int(~a.integer)
                                           : hone_apply_binary(run, node, operation, hone_int(0), a);
    if (a.kind == HONE_VALUE_FLOAT && operation != HONE_OP_INVERT)
        return hone_float(operation == HONE_OP_SUBTRACT ? -a.real : a.real);
    return hone_evaluation_fail(run, node, "'%s' does not apply to %s", hone_operator_symbol(operation),
                                hone_value_noun(a));
}

enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_NONE = 8, /* NaN */
};

#define ORDER_OF(a, b) ((a) < (b) ? ORDER_LESS : (a) > (b) ? ORDER_GREATER : (a) == (b) ? ORDER_EQUAL : ORDER_NONE)

static enum order order_values(struct hone_evaluation *run, const struct hone_expr_node *node,
                               enum hone_operator operation, struct hone_value a, struct hone_value b)
{
    if (hone_value_is_number(a) && hone_value_is_number(b))
        return ORDER_OF(hone_value_exact(a), hone_value_exact(b));
    if (!hone_evaluation_spend_on(run, node, a))
        return ORDER_NONE;
    if (operation == HONE_OP_EQUAL || operation == HONE_OP_NOT_EQUAL)
        return hone_value_equal(a, b) ? ORDER_EQUAL : ORDER_NONE;
    if (a.kind != b.kind) {
        refuse_kinds(run, node, operation, a, b);
        return ORDER_NONE;
    }
    if (a.kind == HONE_VALUE_STRING) {
        int difference = strcmp(a.string, b.string);
        return ORDER_OF(difference, 0);
    }
    for (uint32_t i = 0; i < a.count && i < b.count; i++)
        if (!hone_value_equal(a.items[i], b.items[i]))
            return order_values(run, node, operation, a.items[i], b.items[i]);
    return ORDER_OF(a.count, b.count);
}

bool hone_apply_comparison(struct hone_evaluation *run, const struct hone_expr_node *node, enum hone_operator operation,
                           struct hone_value a, struct hone_value b)
{
    static const uint8_t accepted[] = {
        [HONE_OP_EQUAL] = ORDER_EQUAL,     [HONE_OP_NOT_EQUAL] = ORDER_LESS | ORDER_GREATER | ORDER_NONE,
        [HONE_OP_LESS] = ORDER_LESS,       [HONE_OP_LESS_EQUAL] = ORDER_LESS | ORDER_EQUAL,
        [HONE_OP_GREATER] = ORDER_GREATER, [HONE_OP_GREATER_EQUAL] = ORDER_GREATER | ORDER_EQUAL,
    };
    if (operation >= HONE_OP_IN)
        return hone_sequence_has(run, node, b, a) == (operation == HONE_OP_IN);
    if (a.kind <= HONE_VALUE_INT && b.kind <= HONE_VALUE_INT)
        return accepted[operation] & ORDER_OF(a.integer, b.integer);
    return accepted[operation] & order_values(run, node, operation, a, b);
}
