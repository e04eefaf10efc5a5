#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/expr/evaluation.h"

const char *hone_value_noun(struct hone_value value)
{
    static const char *const nouns[] = {
        [HONE_VALUE_BOOL] = "a bool",     [HONE_VALUE_INT] = "an integer", [HONE_VALUE_FLOAT] = "a float",
        [HONE_VALUE_STRING] = "a string", [HONE_VALUE_LIST] = "a list",
    };
    return nouns[value.kind];
}

struct hone_value hone_evaluation_fail(struct hone_evaluation *run, const struct hone_expr_node *node,
                                       const char *format, ...)
{
    if (run->error && !run->failed) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(run->error->message, sizeof run->error->message, format, arguments);
        va_end(arguments);
        run->error->fault = HONE_FAULT_INPUT;
        hone_expr_fail_at(run->error, run->text, node->offset);
    }
    run->failed = true;
    return hone_int(0);
}

bool hone_evaluation_spend(struct hone_evaluation *run, const struct hone_expr_node *node, uint64_t steps)
{
    run->steps += HONE_MIN(steps, HONE_EXPR_MAX_STEPS + 1U);
    if (run->steps > HONE_EXPR_MAX_STEPS)
        hone_evaluation_fail(run, node, "this takes more than %d steps to work out", HONE_EXPR_MAX_STEPS);
    return !run->failed;
}

bool hone_evaluation_spend_on(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value value)
{
    if (value.kind == HONE_VALUE_STRING)
        return hone_evaluation_spend(run, node, strlen(value.string));
    if (value.kind == HONE_VALUE_LIST && hone_evaluation_spend(run, node, value.count))
        for (uint32_t i = 0; i < value.count && !run->failed; i++)
            hone_evaluation_spend_on(run, node, value.items[i]);
    return !run->failed;
}

static inline bool is_true(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value *value)
{
    *value = hone_evaluate(run, node);
    return value->kind <= HONE_VALUE_INT ? value->integer != 0 : hone_value_truth(*value);
}

static struct hone_value evaluate_alias(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value locals[HONE_EXPR_MAX_LOOPS], *outer_locals = run->locals;
    const char *outer_text = run->text;
    run->locals = locals;
    run->text = node->alias->text;
    struct hone_value value = hone_evaluate(run, node->alias->root);
    run->locals = outer_locals;
    run->text = outer_text;
    return value;
}

static struct hone_value evaluate_element(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    const struct hone_environment *environment = run->environment;
    struct hone_value index = hone_evaluate(run, node->operands[0]), element;
    if (index.kind > HONE_VALUE_INT)
        return hone_evaluation_fail(run, node, "an index must be an integer, not %s", hone_value_noun(index));
    if (!environment->element)
        return hone_evaluation_fail(run, node, "the elements of %s cannot be read here", node->name);
    if (!environment->element(environment->arrays, node->slot, index.integer, &element))
        return hone_evaluation_fail(run, node, "%s has no element %lld", node->name, (long long)index.integer);
    return element;
}

static struct hone_value evaluate_binary(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value a = hone_evaluate(run, node->operands[0]), b = hone_evaluate(run, node->operands[1]);
    int64_t result;
    if (a.kind == HONE_VALUE_INT && b.kind == HONE_VALUE_INT) {
        /* Most conditions are integer sums and products, so these are done here without a function call. */
        if (node->operation == HONE_OP_MULTIPLY && !__builtin_mul_overflow(a.integer, b.integer, &result))
            return hone_int(result);
        if (node->operation == HONE_OP_ADD && !__builtin_add_overflow(a.integer, b.integer, &result))
            return hone_int(result);
    }
    return hone_apply_binary(run, node, node->operation, a, b);
}

static bool evaluate_comparison(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value a = hone_evaluate(run, node->operands[0]);
    if (node->operation >= HONE_OP_IN)
        return hone_sequence_yields(run, node->operands[1], a) == (node->operation == HONE_OP_IN);
    return hone_apply_comparison(run, node, node->operation, a, hone_evaluate(run, node->operands[1]));
}

static bool evaluate_chain(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value a = hone_evaluate(run, node->operands[0]->operands[0]);
    for (uint32_t i = 0; i < node->count; i++) {
        const struct hone_expr_node *link = node->operands[i];
        struct hone_value b = hone_evaluate(run, link->operands[1]);
        if (!hone_apply_comparison(run, link, link->operation, a, b))
            return false;
        a = b;
    }
    return true;
}

/* All nodes but arithmetic and comparison. Inlined, it would enlarge the stack frame of those common cases. */
__attribute__((noinline)) static struct hone_value evaluate_other(struct hone_evaluation *run,
                                                                  const struct hone_expr_node *node)
{
    struct hone_expr_node *const *operands = node->operands;
    struct hone_value a;
    switch (node->kind) {
    case HONE_NODE_LOCAL:
        return run->locals[node->slot];
    case HONE_NODE_ALIAS:
        return evaluate_alias(run, node);
    case HONE_NODE_ELEMENT:
        return evaluate_element(run, node);
    case HONE_NODE_INDEX:
        a = hone_evaluate(run, operands[0]);
        return hone_sequence_item(run, node, a, hone_evaluate(run, operands[1]));
    case HONE_NODE_UNARY:
        return hone_apply_unary(run, node, node->operation, hone_evaluate(run, operands[0]));
    case HONE_NODE_CHAIN:
        return hone_bool(evaluate_chain(run, node));
    case HONE_NODE_NOT:
        return hone_bool(!is_true(run, operands[0], &a));
    case HONE_NODE_AND:
        return is_true(run, operands[0], &a) ? hone_evaluate(run, operands[1]) : a;
    case HONE_NODE_OR:
        return is_true(run, operands[0], &a) ? a : hone_evaluate(run, operands[1]);
    case HONE_NODE_CHOICE:
        return hone_evaluate(run, operands[is_true(run, operands[0], &a) ? 1 : 2]);
    case HONE_NODE_LIST:
        return hone_make_list(run, node);
    case HONE_NODE_CALL:
        return node->function->call(run, node);
    case HONE_NODE_COLLECT:
        return hone_collect(run, operands[0]);
    default:
        return hone_collect(run, node);
    }
}

struct hone_value hone_evaluate_node(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    if (node->kind == HONE_NODE_BINARY)
        return evaluate_binary(run, node);
    return node->kind == HONE_NODE_COMPARE ? hone_bool(evaluate_comparison(run, node)) : evaluate_other(run, node);
}
