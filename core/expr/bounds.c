/* Interval arithmetic. Rounding is monotonic and integers below 2**53 are exact in a double, so doubles bound what
 * evaluation gives. */
#include <math.h>

#include "core/expr/tree.h"

static const struct hone_interval unbounded = {NAN, NAN};

static struct hone_interval interval_of(struct hone_value value)
{
    return hone_value_is_number(value) ? (struct hone_interval){hone_value_real(value), hone_value_real(value)}
                                       : unbounded;
}

static struct hone_interval hull(double a, double b, double c, double d)
{
    double low_ab = HONE_MIN(a, b), low_cd = HONE_MIN(c, d), high_ab = HONE_MAX(a, b), high_cd = HONE_MAX(c, d);
    return (struct hone_interval){HONE_MIN(low_ab, low_cd), HONE_MAX(high_ab, high_cd)};
}

static struct hone_interval combine(enum hone_operator operation, struct hone_interval a, struct hone_interval b)
{
    if (isnan(a.low) || isnan(b.low))
        return unbounded;
    if (operation == HONE_OP_ADD)
        return (struct hone_interval){a.low + b.low, a.high + b.high};
    if (operation == HONE_OP_SUBTRACT)
        return (struct hone_interval){a.low - b.high, a.high - b.low};
    if (operation == HONE_OP_MULTIPLY)
        return hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    if (operation == HONE_OP_DIVIDE && b.low > 0)
        return hull(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    return unbounded;
}

static struct hone_interval bound(const struct hone_expr_node *node, const struct hone_value *slots,
                                  const struct hone_interval *const *open)
{
    struct hone_interval result = unbounded;
    if (node->kind == HONE_NODE_CONSTANT)
        result = interval_of(node->value);
    else if (node->kind == HONE_NODE_SLOT)
        result = open[node->slot] ? *open[node->slot] : interval_of(slots[node->slot]);
    else if (node->kind == HONE_NODE_BINARY)
        result = combine(node->operation, bound(node->operands[0], slots, open), bound(node->operands[1], slots, open));
    return result.low > -0x1p53 && result.high < 0x1p53 ? result : unbounded;
}

enum hone_interval_verdict hone_expr_test_intervals(const struct hone_expr *expr, const struct hone_value *slots,
                                                    const struct hone_interval *const *open)
{
    const struct hone_expr_node *node = expr->root;
    if (node->kind != HONE_NODE_COMPARE || node->operation == HONE_OP_NOT_EQUAL || node->operation >= HONE_OP_IN)
        return HONE_INTERVAL_UNKNOWN;
    struct hone_interval a = bound(node->operands[0], slots, open), b = bound(node->operands[1], slots, open);
    if (isnan(a.low) || isnan(b.low))
        return HONE_INTERVAL_UNKNOWN;
    bool may_be_at_most = a.low <= b.high, may_be_at_least = a.high >= b.low;
    bool may_hold = node->operation == HONE_OP_LESS            ? a.low < b.high
                    : node->operation == HONE_OP_GREATER       ? a.high > b.low
                    : node->operation == HONE_OP_LESS_EQUAL    ? may_be_at_most
                    : node->operation == HONE_OP_GREATER_EQUAL ? may_be_at_least
                                                               : may_be_at_most && may_be_at_least;
    return may_hold ? HONE_INTERVAL_MAYBE_TRUE : HONE_INTERVAL_FALSE;
}
