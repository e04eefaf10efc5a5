#include <math.h>

#include "core/expr/evaluation.h"
#include "core/expr/residue.h"

static const char *function_of(const struct hone_expr_node *node)
{
    static const char *const of_operator[] = {
        [HONE_OP_ADD] = "add",
        [HONE_OP_SUBTRACT] = "subtract",
        [HONE_OP_MULTIPLY] = "multiply",
        [HONE_OP_DIVIDE] = "divide",
        [HONE_OP_FLOOR_DIVIDE] = "floor_divide",
        [HONE_OP_MODULO] = "modulo",
        [HONE_OP_POWER] = "power",
        [HONE_OP_SHIFT_LEFT] = "shift_left",
        [HONE_OP_SHIFT_RIGHT] = "shift_right",
        [HONE_OP_BIT_AND] = "bit_and",
        [HONE_OP_BIT_OR] = "bit_or",
        [HONE_OP_BIT_XOR] = "bit_xor",
        [HONE_OP_EQUAL] = "equal",
        [HONE_OP_NOT_EQUAL] = "not_equal",
        [HONE_OP_LESS] = "less",
        [HONE_OP_LESS_EQUAL] = "less_equal",
        [HONE_OP_GREATER] = "greater",
        [HONE_OP_GREATER_EQUAL] = "greater_equal",
    };
    if (node->kind == HONE_NODE_CALL)
        return node->name + (hone_starts_with(node->name, "math.") ? strlen("math.") : 0);
    if (node->kind == HONE_NODE_BINARY || node->kind == HONE_NODE_COMPARE)
        return of_operator[node->operation];
    return node->kind == HONE_NODE_AND ? "and" : node->kind == HONE_NODE_OR ? "or" : "choice";
}

void hone_number_write_c(struct hone_value number, struct hone_bytes *text)
{
    if (number.kind == HONE_VALUE_INT && number.integer == INT64_MIN)
        hone_bytes_puts(text, "(-9223372036854775807 - 1)");
    else if (number.kind != HONE_VALUE_FLOAT || isfinite(number.real))
        hone_value_format(number, text);
    else
        hone_bytes_puts(text, isnan(number.real) ? "__builtin_nan(\"\")"
                              : number.real > 0  ? "__builtin_inf()"
                                                 : "-__builtin_inf()");
}

static void write_node(const struct hone_expr_node *node, const char *const *slots, struct hone_bytes *text)
{
    const char *of_leaf = node->value.kind == HONE_VALUE_FLOAT ? "real" : "integer";
    hone_bytes_printf(text, "hone_number_%s(", node->count ? function_of(node) : of_leaf);
    if (node->kind == HONE_NODE_CONSTANT)
        hone_number_write_c(node->value, text);
    else if (node->kind == HONE_NODE_SLOT)
        hone_bytes_puts(text, slots[node->slot]);
    for (uint32_t i = 0; i < node->count; i++) {
        hone_bytes_puts(text, i ? ", " : "");
        write_node(node->operands[i], slots, text);
    }
    hone_bytes_puts(text, ")");
}

void hone_residue_write_c(const struct hone_expr *residue, const char *const *slots, struct hone_bytes *text)
{
    write_node(residue->root, slots, text);
}
