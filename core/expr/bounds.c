/* Evaluates a tree on bounds in place of values: interval arithmetic, and a factor and a multiple for divisibility.
 *
 * In `K % (A * B * C) == 0` with C open, A * B is a factor of the divisor and K is a multiple of the dividend. Unless
 * the first divides the second, the remainder has a magnitude of at least 1, and the comparison is false. A truth is
 * a number like any other, so `not`, `and` and `or` need no rules of their own about remainders.
 *
 * Whatever might fault is unknown, and so is all that depends on it. Rounding is monotonic and integers below 2**53
 * are exact in a double, so doubles bound what evaluation gives; larger bounds are moved outwards. */
#include "core/expr/bounds.h"

#include <math.h>

#include "core/expr/tree.h"

static const struct hone_value_bounds unknown = {.low = NAN, .high = NAN};
static const struct hone_value_bounds zero = {.factor = 1}, zero_or_one = {.high = 1, .factor = 1};

static bool is_unknown(struct hone_value_bounds a)
{
    return isnan(a.low);
}

static double greatest_magnitude(struct hone_value_bounds a)
{
    return HONE_MAX(-a.low, a.high);
}

static bool is_zero(struct hone_value_bounds a)
{
    return a.low == 0 && a.high == 0;
}

static bool is_nonzero(struct hone_value_bounds a)
{
    return a.least_magnitude > 0;
}

static uint64_t common_factor(uint64_t a, uint64_t b)
{
    return b ? common_factor(b, a % b) : a;
}

static uint64_t product_or_zero(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? 0 : product;
}

/* Moves a number that may have been rounded by a few units in the last place, in the direction of `sign`. */
static double past_rounding(double x, double sign)
{
    return fabs(x) < 0x1p53 ? x : x + sign * fabs(x) * 0x1p-50;
}

/* Allows for rounding and overflow in a result, and takes from its interval what that says of its magnitude. */
static inline struct hone_value_bounds settle(struct hone_value_bounds a)
{
    if (!(greatest_magnitude(a) < 0x1p53)) {
        a.low = past_rounding(a.low, -1);
        a.high = past_rounding(a.high, 1);
        a.least_magnitude = past_rounding(a.least_magnitude, -1);
        if (!(a.low > -0x1p63 && a.high < 0x1p63))
            return unknown;
        if (a.has_float)
            a.factor = a.multiple = 0;
    }
    double distance_from_zero = HONE_MAX(a.low, -a.high);
    a.least_magnitude = HONE_MAX(a.least_magnitude, distance_from_zero);
    return a;
}

struct hone_value_bounds hone_bounds_of_value(struct hone_value value)
{
    double real = hone_value_is_number(value) ? hone_value_real(value) : NAN;
    if (!(fabs(real) < 0x1p63))
        return unknown;
    struct hone_value_bounds a = {real, real, .has_float = value.kind == HONE_VALUE_FLOAT};
    int64_t whole = a.has_float ? (int64_t)real : value.integer;
    if ((double)whole == real) {
        a.multiple = (uint64_t)(whole < 0 ? -whole : whole);
        a.factor = HONE_MAX(a.multiple, 1);
    }
    return settle(a);
}

struct hone_value_bounds hone_bounds_join(struct hone_value_bounds a, struct hone_value_bounds b)
{
    if (is_unknown(a) || is_unknown(b))
        return unknown;
    return (struct hone_value_bounds){
        .low = HONE_MIN(a.low, b.low),
        .high = HONE_MAX(a.high, b.high),
        .least_magnitude = HONE_MIN(a.least_magnitude, b.least_magnitude),
        .factor = a.factor && b.factor ? common_factor(a.factor, b.factor) : 0,
        .multiple = a.multiple ? product_or_zero(a.multiple / common_factor(a.multiple, b.multiple), b.multiple) : 0,
        .has_float = a.has_float || b.has_float,
    };
}

struct hone_value_bounds hone_bounds_of_values(const struct hone_value *values, uint32_t count)
{
    struct hone_value_bounds all = hone_bounds_of_value(values[0]);
    for (uint32_t i = 1; i < count; i++)
        all = hone_bounds_join(all, hone_bounds_of_value(values[i]));
    return all;
}

static void set_hull(struct hone_value_bounds *result, double a, double b, double c, double d)
{
    double low_ab = HONE_MIN(a, b), low_cd = HONE_MIN(c, d), high_ab = HONE_MAX(a, b), high_cd = HONE_MAX(c, d);
    result->low = HONE_MIN(low_ab, low_cd);
    result->high = HONE_MAX(high_ab, high_cd);
}

static void set_ratio(struct hone_value_bounds *result, struct hone_value_bounds a, struct hone_value_bounds b)
{
    double most = greatest_magnitude(a) / b.least_magnitude;
    if (b.low > 0 || b.high < 0)
        set_hull(result, a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    else
        set_hull(result, -most, most, -most, most);
}

/* Whether no number of `a` is a whole multiple of one of `b`. */
static bool is_never_multiple(struct hone_value_bounds a, struct hone_value_bounds b)
{
    return b.factor && a.multiple % b.factor != 0;
}

/* A remainder has the divisor's sign. Of a smaller dividend it is that dividend, or the sum of the two. */
static void set_remainder(struct hone_value_bounds *result, struct hone_value_bounds a, struct hone_value_bounds b)
{
    double gap = b.least_magnitude - greatest_magnitude(a);
    result->least_magnitude = result->factor && is_never_multiple(a, b) ? 1 : fmax(fmin(a.least_magnitude, gap), 0);
    result->low = b.low > 0 ? result->least_magnitude : b.low;
    result->high = b.high < 0 ? -result->least_magnitude : b.high;
}

static struct hone_value_bounds bound_operation(enum hone_operator operation, struct hone_value_bounds a,
                                                struct hone_value_bounds b)
{
    if (is_unknown(a) || is_unknown(b))
        return unknown;
    struct hone_value_bounds result = {.has_float = a.has_float || b.has_float};
    bool may_round = result.has_float && HONE_MAX(greatest_magnitude(a), greatest_magnitude(b)) >= 0x1p53;
    result.factor = a.factor && b.factor && !may_round;
    if (operation == HONE_OP_ADD) {
        result.low = a.low + b.low;
        result.high = a.high + b.high;
    } else if (operation == HONE_OP_SUBTRACT) {
        result.low = a.low - b.high;
        result.high = a.high - b.low;
    } else if (operation == HONE_OP_MULTIPLY) {
        set_hull(&result, a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
        result.least_magnitude = a.least_magnitude * b.least_magnitude;
        result.factor = product_or_zero(a.factor, b.factor);
        result.multiple = product_or_zero(a.multiple, b.multiple);
    } else if (operation == HONE_OP_DIVIDE && is_nonzero(b)) {
        result = (struct hone_value_bounds){.has_float = true};
        set_ratio(&result, a, b);
    } else if (operation == HONE_OP_FLOOR_DIVIDE && is_nonzero(b) && result.factor) {
        set_ratio(&result, a, b);
        result.low = floor(result.low);
        result.high = floor(result.high);
    } else if (operation == HONE_OP_POWER && !result.has_float && b.low == b.high && b.low >= 1 && b.low < 64) {
        result = a;
        for (int power = 1; power < (int)b.low; power++)
            result = bound_operation(HONE_OP_MULTIPLY, result, a);
    } else if (operation == HONE_OP_MODULO && is_nonzero(b)) {
        set_remainder(&result, a, b);
    } else {
        return unknown;
    }
    return settle(result);
}

static struct hone_value_bounds bound_truth(bool is_true, bool is_false)
{
    return is_true || is_false ? hone_bounds_of_value(hone_bool(is_true)) : zero_or_one;
}

static struct hone_value_bounds bound_not(struct hone_value_bounds a)
{
    return is_unknown(a) ? unknown : bound_truth(is_zero(a), is_nonzero(a));
}

/* Half of the reasons why two sets have no number in common. The other half has them the other way round. */
static bool stays_apart(struct hone_value_bounds a, struct hone_value_bounds b)
{
    return a.high < b.low || greatest_magnitude(a) < b.least_magnitude || is_never_multiple(a, b);
}

static struct hone_value_bounds bound_comparison(enum hone_operator operation, struct hone_value_bounds a,
                                                 struct hone_value_bounds b)
{
    if (is_unknown(a) || is_unknown(b))
        return unknown;
    switch (operation) {
    case HONE_OP_EQUAL:
        return bound_truth(a.low == b.high && a.high == b.low, stays_apart(a, b) || stays_apart(b, a));
    case HONE_OP_NOT_EQUAL:
        return bound_not(bound_comparison(HONE_OP_EQUAL, a, b));
    case HONE_OP_LESS:
        return bound_truth(a.high < b.low, a.low >= b.high);
    case HONE_OP_LESS_EQUAL:
        return bound_truth(a.high <= b.low, a.low > b.high);
    default:
        return bound_comparison(operation == HONE_OP_GREATER ? HONE_OP_LESS : HONE_OP_LESS_EQUAL, b, a);
    }
}

static struct hone_value_bounds bound_and(struct hone_value_bounds a, struct hone_value_bounds b)
{
    if (is_unknown(a) || is_zero(a))
        return a;
    return is_nonzero(a) ? b : hone_bounds_join(b, (struct hone_value_bounds){.factor = 1, .has_float = a.has_float});
}

static struct hone_value_bounds bound_or(struct hone_value_bounds a, struct hone_value_bounds b)
{
    if (is_zero(a) || is_nonzero(a))
        return is_zero(a) ? b : a;
    a.least_magnitude = a.factor ? 1 : 0;
    return hone_bounds_join(a, b);
}

static struct hone_value_bounds bound_membership(struct hone_value_bounds a, const struct hone_expr_node *list)
{
    if (list->kind != HONE_NODE_CONSTANT || list->value.kind != HONE_VALUE_LIST || is_unknown(a))
        return unknown;
    struct hone_value_bounds found = zero;
    for (uint32_t i = 0; i < list->value.count; i++)
        found = bound_or(found, bound_comparison(HONE_OP_EQUAL, a, hone_bounds_of_value(list->value.items[i])));
    return found;
}

struct partial {
    struct hone_environment environment;
    const struct hone_value_bounds *const *open;
    uint64_t open_bits; /* as in `slots_read`. The last is always set */
};

static struct hone_value_bounds bound(const struct hone_expr_node *node, const struct partial *partial);

static struct hone_value_bounds bound_choice(const struct hone_expr_node *node, const struct partial *partial)
{
    struct hone_value_bounds condition = bound(node->operands[0], partial);
    if (is_zero(condition) || is_nonzero(condition))
        return bound(node->operands[is_zero(condition) ? 2 : 1], partial);
    return is_unknown(condition)
               ? unknown
               : hone_bounds_join(bound(node->operands[1], partial), bound(node->operands[2], partial));
}

static struct hone_value_bounds bound_call(const struct hone_expr_node *node, const struct partial *partial)
{
    bool is_max = hone_node_calls(node, "max");
    if (node->count < 2 || !(is_max || hone_node_calls(node, "min")))
        return unknown;
    double (*pick)(double, double) = is_max ? fmax : fmin;
    struct hone_value_bounds a = bound(node->operands[0], partial);
    for (uint32_t i = 1; i < node->count; i++) {
        struct hone_value_bounds b = bound(node->operands[i], partial), either = hone_bounds_join(a, b);
        if (is_unknown(either))
            return unknown;
        either.low = pick(a.low, b.low);
        either.high = pick(a.high, b.high);
        a = settle(either);
    }
    return a;
}

static struct hone_value_bounds bound_open(const struct hone_expr_node *node, const struct partial *partial)
{
    struct hone_expr_node *const *operands = node->operands;
    struct hone_value_bounds a;
    switch (node->kind) {
    case HONE_NODE_ALIAS:
        return bound(node->alias->root, partial);
    case HONE_NODE_UNARY:
        return bound_operation(node->operation, zero, bound(operands[0], partial));
    case HONE_NODE_BINARY:
        return bound_operation(node->operation, bound(operands[0], partial), bound(operands[1], partial));
    case HONE_NODE_COMPARE:
        a = bound(operands[0], partial);
        if (node->operation < HONE_OP_IN)
            return bound_comparison(node->operation, a, bound(operands[1], partial));
        a = bound_membership(a, operands[1]);
        return node->operation == HONE_OP_IN ? a : bound_not(a);
    case HONE_NODE_CHAIN:
    case HONE_NODE_AND:
        a = bound(operands[0], partial);
        for (uint32_t i = 1; i < node->count; i++)
            a = bound_and(a, bound(operands[i], partial));
        return a;
    case HONE_NODE_OR:
        return bound_or(bound(operands[0], partial), bound(operands[1], partial));
    case HONE_NODE_NOT:
        return bound_not(bound(operands[0], partial));
    case HONE_NODE_CHOICE:
        return bound_choice(node, partial);
    case HONE_NODE_CALL:
        return bound_call(node, partial);
    default:
        return unknown;
    }
}

/* A part that reads no open slot is evaluated, so it may be anything: `sizeof(T)`, `2 ** A`, `K // A`. */
static struct hone_value_bounds bound(const struct hone_expr_node *node, const struct partial *partial)
{
    struct hone_value value;
    if (node->kind == HONE_NODE_CONSTANT)
        return hone_bounds_of_value(node->value);
    if (node->kind == HONE_NODE_SLOT)
        return partial->open[node->slot] ? *partial->open[node->slot]
                                         : hone_bounds_of_value(partial->environment.slots[node->slot]);
    if (node->slots_read & partial->open_bits)
        return bound_open(node, partial);
    return hone_expr_number(&(struct hone_expr){.text = "", .root = node}, &partial->environment, &value, NULL)
               ? hone_bounds_of_value(value)
               : unknown;
}

bool hone_expr_is_always_false(const struct hone_expr *expr, const struct hone_value *slots,
                               const struct hone_value_bounds *const *open)
{
    struct partial partial = {{.slots = slots}, open, UINT64_C(1) << HONE_LAST_SLOT_BIT};
    for (uint64_t bits = expr->root->slots_read & ~partial.open_bits; bits; bits &= bits - 1)
        if (open[__builtin_ctzll(bits)])
            partial.open_bits |= bits & -bits;
    return is_zero(bound(expr->root, &partial));
}
