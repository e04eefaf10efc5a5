/* Evaluates a tree on bounds in place of values: interval arithmetic, and a factor and a multiple for divisibility.
 *
 * In `K % (A * B * C) == 0` with C open, A * B is a factor of the divisor and K is a multiple of the dividend. Unless
 * the first divides the second, the remainder has a magnitude of at least 1, and the comparison is false. A truth is
 * a number like any other, so `not`, `and` and `or` need no rules of their own about remainders.
 *
 * Whatever might fault is unknown, and so is all that depends on it. An integer beyond 64 bits is no fault here, but
 * has the bounds of its value in Python. Rounding is monotonic and integers below 2**53 are exact in a double, so
 * doubles bound what evaluation gives; larger bounds are moved outwards. */
#include "core/expr/bounds.h"

#include <math.h>

#include "core/expr/evaluation.h"

enum {
    MOST_ITEMS = 256, /* of a loop or a range that is bounded item by item */
};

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
    if (!(a.low > -0x1p53 && a.high < 0x1p53)) {
        a.low = past_rounding(a.low, -1);
        a.high = past_rounding(a.high, 1);
        a.least_magnitude = past_rounding(a.least_magnitude, -1);
        if (!(a.low > -0x1p1000 && a.high < 0x1p1000))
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

struct partial {
    struct hone_evaluation run; /* of the parts that read no open slot */
    const struct hone_value_bounds *const *open;
    uint64_t open_bits; /* as in `slots_read`. The last is always set */
};

static struct hone_value_bounds bound(const struct hone_expr_node *node, struct partial *partial);

/* False if the sequence reads an open slot or cannot be evaluated. */
static bool find_sequence(const struct hone_expr_node *node, struct partial *partial, struct hone_sequence *sequence)
{
    if (node->slots_read & partial->open_bits)
        return false;
    partial->run.failed = false;
    *sequence = hone_sequence_of(&partial->run, node);
    return !partial->run.failed;
}

static struct hone_value_bounds bound_item(const struct hone_sequence *sequence, uint64_t index)
{
    return hone_bounds_of_value(hone_sequence_at(sequence, index));
}

/* A long range is bounded by its ends. What has no items and is no range may be a string, in which no number is sought.
 */
static struct hone_value_bounds bound_membership(struct hone_value_bounds a, const struct hone_expr_node *node,
                                                 struct partial *partial)
{
    struct hone_sequence sequence;
    if (is_unknown(a) || !find_sequence(node, partial, &sequence) || (!sequence.count && node->kind != HONE_NODE_RANGE))
        return unknown;
    if (!sequence.items && sequence.count > MOST_ITEMS) {
        struct hone_value_bounds ends =
            hone_bounds_join(bound_item(&sequence, 0), bound_item(&sequence, sequence.count - 1));
        return bound_comparison(HONE_OP_EQUAL, a, (struct hone_value_bounds){.low = ends.low, .high = ends.high});
    }
    struct hone_value_bounds found = zero;
    for (uint64_t i = 0; i < sequence.count; i++)
        found = bound_or(found, bound_comparison(HONE_OP_EQUAL, a, bound_item(&sequence, i)));
    return found;
}

/* Whether any item of a loop's body has the truth that is sought. A list comprehension goes on after it has found one,
 * so an item that might fault makes the answer unknown wherever it stands. */
static struct hone_value_bounds bound_search(const struct hone_expr_node *node, bool sought, struct partial *partial)
{
    if (node->kind == HONE_NODE_FILTER) {
        struct hone_value_bounds passes = bound(node->operands[0], partial);
        return is_zero(passes) ? zero : bound_and(passes, bound_search(node->operands[1], sought, partial));
    }
    if (node->kind != HONE_NODE_FOR)
        return sought ? bound(node, partial) : bound_not(bound(node, partial));
    struct hone_sequence sequence;
    if (!find_sequence(node->operands[0], partial, &sequence) || sequence.count > MOST_ITEMS ||
        !hone_evaluation_spend(&partial->run, node, sequence.count * node->size))
        return unknown;
    struct hone_value_bounds found = zero;
    for (uint64_t i = 0; i < sequence.count; i++) {
        partial->run.locals[node->slot] = hone_sequence_at(&sequence, i);
        struct hone_value_bounds its = bound_search(node->operands[1], sought, partial);
        if (is_unknown(its))
            return unknown;
        found = bound_or(found, its);
    }
    return found;
}

/* `all` seeks a false item, and `any` a true one. */
static struct hone_value_bounds bound_all_or_any(const struct hone_expr_node *items, bool sought,
                                                 struct partial *partial)
{
    if (items->kind != HONE_NODE_GENERATOR && items->kind != HONE_NODE_COLLECT)
        return unknown;
    struct hone_value_bounds none = bound_not(bound_search(items->operands[0], sought, partial));
    return sought ? bound_not(none) : none;
}

static struct hone_value_bounds bound_alias(const struct hone_expr_node *node, struct partial *partial)
{
    struct hone_value locals[HONE_EXPR_MAX_LOOPS], *outer_locals = partial->run.locals;
    partial->run.locals = locals;
    struct hone_value_bounds a = bound(node->alias->root, partial);
    partial->run.locals = outer_locals;
    return a;
}

/* The C library's rising functions may be off in the last place, so their bounds are moved outwards. */
static struct hone_value_bounds bound_monotonic(const struct hone_function *function, struct hone_value_bounds a)
{
    bool rounds = function->slope == HONE_SLOPE_ROUNDING;
    if (rounds && a.factor) {
        a.has_float = false;
        return a;
    }
    double low = function->real(a.low), high = function->real(a.high), slack = rounds ? 0 : 0x1p-48;
    return settle((struct hone_value_bounds){low - slack * fabs(low), high + slack * fabs(high), .factor = rounds,
                                             .has_float = !rounds});
}

static struct hone_value_bounds bound_abs(struct hone_value_bounds a)
{
    if (is_unknown(a))
        return unknown;
    a.high = greatest_magnitude(a);
    a.low = a.least_magnitude;
    return a;
}

static struct hone_value_bounds bound_choice(const struct hone_expr_node *node, struct partial *partial)
{
    struct hone_value_bounds condition = bound(node->operands[0], partial);
    if (is_zero(condition) || is_nonzero(condition))
        return bound(node->operands[is_zero(condition) ? 2 : 1], partial);
    return is_unknown(condition)
               ? unknown
               : hone_bounds_join(bound(node->operands[1], partial), bound(node->operands[2], partial));
}

static struct hone_value_bounds bound_extreme(const struct hone_expr_node *node, double (*pick)(double, double),
                                              struct partial *partial)
{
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

static struct hone_value_bounds bound_call(const struct hone_expr_node *node, struct partial *partial)
{
    if (node->count == 1 && node->function->slope != HONE_SLOPE_ANY)
        return bound_monotonic(node->function, bound(node->operands[0], partial));
    if (node->count > 1 && (hone_node_calls(node, "min") || hone_node_calls(node, "max")))
        return bound_extreme(node, hone_node_calls(node, "max") ? fmax : fmin, partial);
    if (hone_node_calls(node, "all") || hone_node_calls(node, "any"))
        return bound_all_or_any(node->operands[0], hone_node_calls(node, "any"), partial);
    return hone_node_calls(node, "abs") ? bound_abs(bound(node->operands[0], partial)) : unknown;
}

static struct hone_value_bounds bound_open(const struct hone_expr_node *node, struct partial *partial)
{
    struct hone_expr_node *const *operands = node->operands;
    struct hone_value_bounds a;
    switch (node->kind) {
    case HONE_NODE_ALIAS:
        return bound_alias(node, partial);
    case HONE_NODE_UNARY:
        return bound_operation(node->operation, zero, bound(operands[0], partial));
    case HONE_NODE_BINARY:
        return bound_operation(node->operation, bound(operands[0], partial), bound(operands[1], partial));
    case HONE_NODE_COMPARE:
        a = bound(operands[0], partial);
        if (node->operation < HONE_OP_IN)
            return bound_comparison(node->operation, a, bound(operands[1], partial));
        a = bound_membership(a, operands[1], partial);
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

/* A part that reads no open slot is evaluated, so it may be anything: `sizeof(T)`, `2 ** A`, `K // A`. If that
 * fails it may only have overflowed, and then it still has bounds. */
static struct hone_value_bounds bound(const struct hone_expr_node *node, struct partial *partial)
{
    if (node->kind == HONE_NODE_CONSTANT)
        return hone_bounds_of_value(node->value);
    if (node->kind == HONE_NODE_SLOT)
        return partial->open[node->slot] ? *partial->open[node->slot]
                                         : hone_bounds_of_value(partial->run.slots[node->slot]);
    if (node->slots_read & partial->open_bits)
        return bound_open(node, partial);
    partial->run.failed = false;
    struct hone_value value = hone_evaluate_node(&partial->run, node);
    return partial->run.failed ? bound_open(node, partial) : hone_bounds_of_value(value);
}

bool hone_expr_is_always_false(const struct hone_expr *expr, const struct hone_value *slots,
                               const struct hone_value_bounds *const *open)
{
    static const struct hone_environment no_arrays;
    struct hone_value locals[HONE_EXPR_MAX_LOOPS];
    struct hone_arena scratch = {0};
    struct partial partial = {{.slots = slots, .environment = &no_arrays, .locals = locals, .arena = &scratch},
                              open,
                              UINT64_C(1) << HONE_LAST_SLOT_BIT};
    for (uint64_t bits = expr->root->slots_read & ~partial.open_bits; bits; bits &= bits - 1)
        if (open[__builtin_ctzll(bits)])
            partial.open_bits |= bits & -bits;
    bool is_false = is_zero(bound(expr->root, &partial));
    if (scratch.blocks)
        hone_arena_clear(&scratch);
    return is_false;
}
