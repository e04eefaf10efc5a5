/* The functions that an expression may call. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "core/base/spelling.h"
#include "core/expr/evaluation.h"

static struct hone_value as_number(struct hone_evaluation *run, const struct hone_expr_node *node,
                                   struct hone_value value)
{
    if (hone_value_is_number(value))
        return value;
    return hone_evaluation_fail(run, node, "%s takes a number, not %s", node->name, hone_value_noun(value));
}

static struct hone_value number_argument(struct hone_evaluation *run, const struct hone_expr_node *node, uint32_t index)
{
    return as_number(run, node, hone_evaluate(run, node->operands[index]));
}

static struct hone_value call_real(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    double x = hone_value_real(number_argument(run, node, 0)), y = node->function->real(x);
    if ((isnan(y) && !isnan(x)) || (isinf(y) && isfinite(x)))
        return hone_evaluation_fail(run, node, "%s(%g) is not a finite number", node->name, x);
    return hone_float(y);
}

static struct hone_value to_integer(struct hone_evaluation *run, const struct hone_expr_node *node,
                                    struct hone_value number)
{
    if (number.kind != HONE_VALUE_FLOAT)
        return hone_int(number.integer);
    double whole = node->function->real(number.real);
    if (whole >= -0x1p63 && whole < 0x1p63)
        return hone_int((int64_t)whole);
    return hone_evaluation_fail(run, node, "%s(%g) does not fit in 64 bits", node->name, number.real);
}

static struct hone_value call_whole(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return to_integer(run, node, number_argument(run, node, 0));
}

/* The argument of int or float, which may be a number written in a string. */
static struct hone_value converted_argument(struct hone_evaluation *run, const struct hone_expr_node *node,
                                            bool is_integer)
{
    struct hone_value value = hone_evaluate(run, node->operands[0]);
    if (value.kind != HONE_VALUE_STRING || !hone_evaluation_spend_on(run, node, value))
        return as_number(run, node, value);
    char *end;
    errno = 0;
    struct hone_value number =
        is_integer ? hone_int(strtoll(value.string, &end, 10)) : hone_float(strtod(value.string, &end));
    if (end == value.string || end[strspn(end, " \t\r\n")] || (is_integer && errno) || strpbrk(value.string, "xX("))
        return hone_evaluation_fail(run, node, "%s cannot read this string as a number", node->name);
    return number;
}

static struct hone_value call_int(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return to_integer(run, node, converted_argument(run, node, true));
}

static struct hone_value call_float(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return hone_float(hone_value_real(converted_argument(run, node, false)));
}

static struct hone_value call_bool(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return hone_bool(hone_value_truth(hone_evaluate(run, node->operands[0])));
}

static struct hone_value call_round(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    enum {
        MOST_PLACES = 324,
        MOST_WHOLE_DIGITS = 309
    }; /* of any double */
    if (node->count == 1)
        return call_whole(run, node);
    struct hone_value number = number_argument(run, node, 0), places = number_argument(run, node, 1);
    if (places.kind == HONE_VALUE_FLOAT || places.integer < 0)
        return hone_evaluation_fail(run, node, "round takes a whole number of places, from 0 up");
    if (number.kind != HONE_VALUE_FLOAT)
        return hone_int(number.integer);
    char digits[MOST_WHOLE_DIGITS + MOST_PLACES + 8];
    int length = snprintf(digits, sizeof digits, "%.*f", (int)HONE_MIN(places.integer, MOST_PLACES), number.real);
    hone_evaluation_spend(run, node, 8 * (uint64_t)length);
    return hone_float(strtod(digits, NULL));
}

static struct hone_value call_abs(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value number = number_argument(run, node, 0);
    if (number.kind == HONE_VALUE_FLOAT)
        return hone_float(fabs(number.real));
    return hone_apply_unary(run, node, number.integer < 0 ? HONE_OP_SUBTRACT : HONE_OP_ADD, number);
}

static struct hone_value call_pow(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value base = number_argument(run, node, 0);
    return hone_apply_binary(run, node, HONE_OP_POWER, base, number_argument(run, node, 1));
}

static struct hone_value call_real_pow(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value base = hone_float(hone_value_real(number_argument(run, node, 0)));
    return hone_apply_binary(run, node, HONE_OP_POWER, base, number_argument(run, node, 1));
}

static struct hone_value call_random(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    (void)node;
    struct hone_random random = {hone_mix(run->environment->random_seed) + hone_mix(run->random_calls++)};
    return hone_float(hone_random_unit(&random));
}

static struct hone_value call_list(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return hone_collect(run, node->operands[0]);
}

static void ignore_item(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    (void)run, (void)fold, (void)item;
}

static struct hone_value call_len(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_fold fold = {.take = ignore_item, .node = node};
    hone_fold_over(run, node->operands[0], &fold);
    return hone_int((int64_t)fold.count);
}

static void add_item(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    fold->result = hone_apply_binary(run, fold->node, HONE_OP_ADD, fold->result, item);
}

static struct hone_value call_sum(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_fold fold = {.take = add_item, .node = node, .result = hone_int(0)};
    if (node->count == 2)
        fold.result = hone_evaluate(run, node->operands[1]);
    hone_fold_over(run, node->operands[0], &fold);
    return fold.result;
}

static void seek_truth(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    (void)run;
    fold->done = hone_value_truth(item) == (fold->sought.integer != 0);
}

static bool has_truth(struct hone_evaluation *run, const struct hone_expr_node *node, bool truth)
{
    struct hone_fold fold = {.take = seek_truth, .node = node, .sought = hone_bool(truth)};
    hone_fold_over(run, node->operands[0], &fold);
    return fold.done;
}

static struct hone_value call_any(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return hone_bool(has_truth(run, node, true));
}

static struct hone_value call_all(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return hone_bool(!has_truth(run, node, false));
}

static void keep_extreme(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    if (fold->count == 0 || hone_apply_comparison(run, fold->node, fold->beats, item, fold->result))
        fold->result = item;
}

static struct hone_value find_extreme(struct hone_evaluation *run, const struct hone_expr_node *node,
                                      enum hone_operator beats)
{
    struct hone_fold fold = {.take = keep_extreme, .node = node, .beats = beats};
    if (node->count == 1)
        hone_fold_over(run, node->operands[0], &fold);
    else
        for (; fold.count < node->count; fold.count++)
            fold.take(run, &fold, hone_evaluate(run, node->operands[fold.count]));
    return fold.count ? fold.result : hone_evaluation_fail(run, node, "an empty list has no %s", node->name);
}

static struct hone_value call_min(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return find_extreme(run, node, HONE_OP_LESS);
}

static struct hone_value call_max(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return find_extreme(run, node, HONE_OP_GREATER);
}

/* "math." may be left out. The first match counts, so plain `pow` is the built-in one. */
static const struct hone_function functions[] = {
    {"abs", 1, 1, call_abs, NULL, HONE_SLOPE_ANY},
    {"all", 1, 1, call_all, NULL, HONE_SLOPE_ANY},
    {"any", 1, 1, call_any, NULL, HONE_SLOPE_ANY},
    {"bool", 1, 1, call_bool, NULL, HONE_SLOPE_ANY},
    {"float", 1, 1, call_float, NULL, HONE_SLOPE_ANY},
    {"int", 1, 1, call_int, trunc, HONE_SLOPE_ROUNDING},
    {"len", 1, 1, call_len, NULL, HONE_SLOPE_ANY},
    {"list", 1, 1, call_list, NULL, HONE_SLOPE_ANY},
    {"max", 1, UINT32_MAX, call_max, NULL, HONE_SLOPE_ANY},
    {"min", 1, UINT32_MAX, call_min, NULL, HONE_SLOPE_ANY},
    {"pow", 2, 2, call_pow, NULL, HONE_SLOPE_ANY},
    {"random", 0, 0, call_random, NULL, HONE_SLOPE_ANY},
    {"range", 1, 3, NULL, NULL, HONE_SLOPE_ANY},
    {"round", 1, 2, call_round, nearbyint, HONE_SLOPE_ROUNDING},
    {"sum", 1, 2, call_sum, NULL, HONE_SLOPE_ANY},
    {"math.ceil", 1, 1, call_whole, ceil, HONE_SLOPE_ROUNDING},
    {"math.cos", 1, 1, call_real, cos, HONE_SLOPE_ANY},
    {"math.exp", 1, 1, call_real, exp, HONE_SLOPE_RISING},
    {"math.floor", 1, 1, call_whole, floor, HONE_SLOPE_ROUNDING},
    {"math.log", 1, 1, call_real, log, HONE_SLOPE_RISING},
    {"math.log2", 1, 1, call_real, log2, HONE_SLOPE_RISING},
    {"math.log10", 1, 1, call_real, log10, HONE_SLOPE_RISING},
    {"math.pow", 2, 2, call_real_pow, NULL, HONE_SLOPE_ANY},
    {"math.sin", 1, 1, call_real, sin, HONE_SLOPE_ANY},
    {"math.sqrt", 1, 1, call_real, sqrt, HONE_SLOPE_RISING},
    {"math.tan", 1, 1, call_real, tan, HONE_SLOPE_ANY},
    {"math.tanh", 1, 1, call_real, tanh, HONE_SLOPE_RISING},
};

const struct hone_function *hone_function_find(const char *name, const char **nearest)
{
    struct hone_spelling spelling = {.typed = name};
    for (size_t i = 0; i < HONE_COUNT_OF(functions); i++) {
        const char *known = functions[i].name, *dot = strchr(known, '.');
        if (dot && !strchr(name, '.'))
            known = dot + 1;
        if (strcmp(known, name) == 0)
            return &functions[i];
        hone_spelling_offer(&spelling, known);
    }
    *nearest = spelling.nearest;
    return NULL;
}
