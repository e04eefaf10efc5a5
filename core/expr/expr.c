#include "core/expr/expr.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/expr/evaluation.h"

/* Puts the start of the expression, on one line, and `detail` in front of the message. */
static bool quote(struct hone_error *error, const char *text, const char *detail)
{
    char start[200];
    hone_copy_text(start, sizeof start, text);
    for (char *c = start; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return hone_fail_at(error, "in \"%s%s\"%s", start, text[strlen(start)] ? "..." : "", detail);
}

bool hone_expr_fail_at(struct hone_error *error, const char *text, size_t offset)
{
    size_t column = 1;
    for (size_t i = 0; i < offset; i++)
        column += ((unsigned char)text[i] & 0xC0) != 0x80;
    char detail[32];
    snprintf(detail, sizeof detail, ", column %zu", column);
    return quote(error, text, detail);
}

const struct hone_expr *hone_expr_compile(const char *text, const struct hone_scope *scope, struct hone_arena *arena,
                                          struct hone_error *error)
{
    if (strlen(text) > HONE_EXPR_MAX_LENGTH) {
        hone_fail(error, HONE_FAULT_INPUT, "an expression may have at most %d characters", HONE_EXPR_MAX_LENGTH);
        quote(error, text, "");
        return NULL;
    }
    struct hone_expr *expr = hone_arena_alloc(arena, 1, sizeof *expr);
    expr->text = hone_arena_strdup(arena, text);
    struct hone_expr_node *root = hone_expr_parse(expr->text, arena, error);
    expr->root = root;
    return root && hone_expr_bind(expr, root, scope, arena, error) ? expr : NULL;
}

const struct hone_expr *hone_expr_constant(struct hone_value value, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    hone_value_format(value, &text);
    struct hone_expr_node node = {
        .kind = HONE_NODE_CONSTANT, .value = hone_value_copy(value, arena), .depth = 1, .size = 1};
    struct hone_expr expr = {.text = hone_arena_strdup(arena, hone_bytes_text(&text)),
                             .root = hone_arena_duplicate(arena, &node, 1, sizeof node)};
    hone_bytes_free(&text);
    return hone_arena_duplicate(arena, &expr, 1, sizeof expr);
}

const char *hone_expr_text(const struct hone_expr *expr)
{
    return expr->text;
}

const char *hone_expr_warning(const struct hone_expr *expr)
{
    return expr->warning;
}

bool hone_expr_is_sequence(const struct hone_expr *expr)
{
    const struct hone_expr_node *root = expr->root;
    if (root->kind == HONE_NODE_CONSTANT)
        return !hone_value_is_number(root->value);
    return root->kind == HONE_NODE_LIST || root->kind == HONE_NODE_RANGE || root->kind == HONE_NODE_COLLECT ||
           root->kind == HONE_NODE_GENERATOR;
}

static bool reads(const struct hone_expr_node *node, enum hone_node_kind kind, uint32_t first, uint32_t count)
{
    if (node->kind == kind && node->slot >= first && node->slot - first < count)
        return true;
    for (uint32_t i = 0; i < node->count; i++)
        if (reads(node->operands[i], kind, first, count))
            return true;
    return node->alias && reads(node->alias->root, kind, first, count);
}

bool hone_expr_uses(const struct hone_expr *expr, uint32_t first, uint32_t count)
{
    return reads(expr->root, HONE_NODE_SLOT, first, count);
}

bool hone_expr_uses_array(const struct hone_expr *expr, uint32_t array)
{
    return reads(expr->root, HONE_NODE_ELEMENT, array, 1);
}

/* Writes the parts from parts[count] on, or only counts them if `parts` is NULL. Returns the new count. */
static uint32_t split(const struct hone_expr *whole, const struct hone_expr **parts, uint32_t count,
                      struct hone_arena *arena)
{
    const struct hone_expr_node *node = whole->root;
    if (node->kind != HONE_NODE_AND && node->kind != HONE_NODE_CHAIN) {
        if (parts)
            parts[count] = hone_arena_duplicate(arena, whole, 1, sizeof *whole);
        return count + 1;
    }
    for (uint32_t i = 0; i < node->count; i++)
        count = split(&(struct hone_expr){.text = whole->text, .root = node->operands[i]}, parts, count, arena);
    return count;
}

const struct hone_expr **hone_expr_split(const struct hone_expr *expr, struct hone_arena *arena, uint32_t *count)
{
    const struct hone_expr **parts = hone_arena_alloc(arena, split(expr, NULL, 0, arena), sizeof(struct hone_expr *));
    *count = split(expr, parts, 0, arena);
    return parts;
}

static struct hone_expr_node *copy_node(const struct hone_expr_node *node, struct hone_arena *arena)
{
    return hone_arena_duplicate(arena, node, 1, sizeof *node);
}

const struct hone_expr *hone_expr_substitute(const struct hone_expr *expr, const struct hone_value *slots,
                                             uint32_t first, uint32_t count, struct hone_arena *arena)
{
    struct hone_expr_node *node = copy_node(expr->root, arena);
    if (node->kind == HONE_NODE_SLOT && reads(node, HONE_NODE_SLOT, first, count)) {
        node->kind = HONE_NODE_CONSTANT;
        node->value = slots[node->slot];
    }
    if (node->alias)
        node->alias = hone_expr_substitute(node->alias, slots, first, count, arena);
    node->operands = hone_arena_alloc(arena, node->count, sizeof(struct hone_expr_node *));
    for (uint32_t i = 0; i < node->count; i++) {
        struct hone_expr operand = {.root = expr->root->operands[i]};
        node->operands[i] = (struct hone_expr_node *)hone_expr_substitute(&operand, slots, first, count, arena)->root;
    }
    hone_node_measure(node);
    return hone_arena_duplicate(arena, &(struct hone_expr){.text = expr->text, .root = node}, 1, sizeof *expr);
}

const struct hone_expr *hone_expr_join(const struct hone_expr *const *parts, size_t count, struct hone_arena *arena)
{
    if (count == 1)
        return parts[0];
    struct hone_expr_node *halves[] = {
        copy_node(hone_expr_join(parts, count / 2, arena)->root, arena),
        copy_node(hone_expr_join(parts + count / 2, count - count / 2, arena)->root, arena),
    };
    struct hone_expr_node both = {.kind = HONE_NODE_AND, .count = 2};
    both.operands = hone_arena_duplicate(arena, halves, 1, sizeof halves);
    hone_node_measure(&both);
    struct hone_expr whole = {.text = parts[0]->text, .root = copy_node(&both, arena)};
    return hone_arena_duplicate(arena, &whole, 1, sizeof whole);
}

bool hone_expr_evaluate(const struct hone_expr *expr, const struct hone_environment *environment,
                        struct hone_arena *arena, struct hone_value *value, struct hone_error *error)
{
    static const struct hone_environment empty;
    struct hone_value locals[HONE_EXPR_MAX_LOOPS];
    environment = environment ? environment : &empty;
    struct hone_evaluation run = {
        .text = expr->text,
        .slots = environment->slots,
        .environment = environment,
        .locals = locals,
        .arena = arena,
        .error = error,
    };
    *value = hone_evaluate(&run, expr->root);
    return !run.failed;
}

bool hone_expr_truth(const struct hone_expr *expr, const struct hone_value *slots, bool *truth,
                     struct hone_error *error)
{
    struct hone_arena scratch = {0};
    struct hone_value value;
    bool evaluated = hone_expr_evaluate(expr, &(struct hone_environment){.slots = slots}, &scratch, &value, error);
    *truth = evaluated && (value.kind == HONE_VALUE_BOOL ? value.integer != 0 : hone_value_truth(value));
    if (scratch.blocks)
        hone_arena_clear(&scratch);
    return evaluated;
}

bool hone_expr_number(const struct hone_expr *expr, const struct hone_environment *environment,
                      struct hone_value *number, struct hone_error *error)
{
    struct hone_arena scratch = {0};
    bool evaluated = hone_expr_evaluate(expr, environment, &scratch, number, error);
    if (scratch.blocks)
        hone_arena_clear(&scratch);
    if (!evaluated || hone_value_is_number(*number))
        return evaluated;
    hone_fail(error, HONE_FAULT_INPUT, "the value must be a number, not %s", hone_value_noun(*number));
    return quote(error, expr->text, "");
}

bool hone_expr_integer(const struct hone_expr *expr, const struct hone_value *slots, int64_t *integer,
                       struct hone_error *error)
{
    struct hone_value number;
    if (!hone_expr_number(expr, &(struct hone_environment){.slots = slots}, &number, error))
        return false;
    if (number.kind != HONE_VALUE_FLOAT) {
        *integer = number.integer;
        return true;
    }
    if (!(number.real >= -0x1p63 && number.real < 0x1p63)) {
        hone_fail(error, HONE_FAULT_INPUT, "the value %g does not fit in a 64-bit integer", number.real);
    } else if (number.real != trunc(number.real)) {
        hone_fail(error, HONE_FAULT_INPUT, "the value %.17g is not a whole number; use '//' or ceil()", number.real);
    } else {
        *integer = (int64_t)number.real;
        return true;
    }
    return quote(error, expr->text, "");
}
