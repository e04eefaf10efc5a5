/* Partial evaluation. A part that reads no unknown is evaluated. Lists of unknowns exist only on the way: whatever
 * takes one is spelled out over its items. A failure sticks, as in evaluation.h. */
#include "core/expr/residue.h"

#include <stdlib.h>
#include <string.h>

#include "core/expr/evaluation.h"

enum {
    MOST_NODES = 20000,
    MOST_STEPS = 200000, /* nodes made on the way */
    MOST_DEPTH = 100,    /* compilers limit the nesting of brackets */
};

typedef struct hone_expr_node node_t;

struct reducer {
    const struct hone_value *slots;
    const struct hone_expr_unknown *unknowns;
    size_t unknown_count, node_count;
    node_t *locals[HONE_EXPR_MAX_LOOPS];
    uint32_t local_count;
    const char *obstacle;
    struct hone_arena *arena;
};

struct items {
    node_t **nodes;
    size_t count, capacity;
};

static node_t *reduce(struct reducer *r, const node_t *node);

static node_t *keep(struct reducer *r, node_t node)
{
    if (node.count)
        node.operands = hone_arena_duplicate(r->arena, node.operands, node.count, sizeof(node_t *));
    hone_node_measure(&node);
    if (!r->obstacle && (node.depth > MOST_DEPTH || node.size > MOST_NODES || ++r->node_count > MOST_STEPS))
        r->obstacle = "so many operations";
    return hone_arena_duplicate(r->arena, &node, 1, sizeof node);
}

static node_t *constant(struct reducer *r, struct hone_value value)
{
    return keep(r, (node_t){HONE_NODE_CONSTANT, .value = value});
}

static node_t *integer(struct reducer *r, int64_t value)
{
    return constant(r, hone_int(value));
}

static node_t *refuse(struct reducer *r, const char *obstacle)
{
    r->obstacle = r->obstacle ? r->obstacle : obstacle;
    return integer(r, 0);
}

/* A fault counts only where it is reached, so it stays in the residue, as 1 // 0. */
static node_t *fault(struct reducer *r)
{
    node_t *operands[] = {integer(r, 1), integer(r, 0)};
    return keep(r, (node_t){HONE_NODE_BINARY, HONE_OP_FLOOR_DIVIDE, .count = 2, .operands = operands});
}

static node_t *evaluate(struct reducer *r, const node_t *node)
{
    struct hone_value locals[HONE_EXPR_MAX_LOOPS];
    for (uint32_t i = 0; i < r->local_count; i++)
        locals[i] = r->locals[i]->value;
    struct hone_evaluation run = {.slots = r->slots, .locals = locals, .arena = r->arena};
    struct hone_value value = hone_evaluate(&run, node);
    return run.failed ? fault(r) : constant(r, value);
}

static bool is_constant(const node_t *node)
{
    return node->kind == HONE_NODE_CONSTANT;
}

static bool is_list(const node_t *node)
{
    return node->kind == HONE_NODE_LIST || (is_constant(node) && node->value.kind == HONE_VALUE_LIST);
}

static bool is_number(const node_t *node)
{
    return is_constant(node) ? hone_value_is_number(node->value) : node->kind != HONE_NODE_LIST;
}

/* An operation on reduced operands. */
static node_t *apply(struct reducer *r, node_t node)
{
    bool is_lazy = node.kind == HONE_NODE_AND || node.kind == HONE_NODE_OR || node.kind == HONE_NODE_CHOICE;
    if (is_lazy && is_constant(node.operands[0])) {
        bool truth = hone_value_truth(node.operands[0]->value);
        return node.operands[node.kind == HONE_NODE_CHOICE ? 2 - truth : truth == (node.kind == HONE_NODE_AND)];
    }
    bool are_constants = true, are_numbers = true;
    for (uint32_t i = 0; i < node.count; i++) {
        are_constants &= is_constant(node.operands[i]);
        are_numbers &= is_number(node.operands[i]);
    }
    return are_constants ? evaluate(r, &node) : are_numbers ? keep(r, node) : refuse(r, "a list or string");
}

static node_t *pair(struct reducer *r, enum hone_node_kind kind, enum hone_operator operation, node_t *a, node_t *b)
{
    return apply(r, (node_t){kind, operation, .count = 2, .operands = (node_t *[]){a, b}});
}

static node_t *binary(struct reducer *r, enum hone_operator operation, node_t *a, node_t *b)
{
    return pair(r, operation >= HONE_OP_EQUAL ? HONE_NODE_COMPARE : HONE_NODE_BINARY, operation, a, b);
}

static node_t *choice(struct reducer *r, node_t *condition, node_t *then, node_t *otherwise)
{
    return apply(r, (node_t){HONE_NODE_CHOICE, .count = 3, .operands = (node_t *[]){condition, then, otherwise}});
}

static node_t *truth(struct reducer *r, node_t *node, bool sought)
{
    if (is_constant(node))
        return integer(r, hone_value_truth(node->value) == sought);
    return binary(r, sought ? HONE_OP_NOT_EQUAL : HONE_OP_EQUAL, node, integer(r, 0));
}

/* The `and` or `or` of the nodes, as a shallow tree. */
static node_t *join(struct reducer *r, enum hone_node_kind kind, node_t *const *nodes, size_t count)
{
    if (count <= 1)
        return count ? nodes[0] : integer(r, kind == HONE_NODE_AND);
    return pair(r, kind, 0, join(r, kind, nodes, count / 2), join(r, kind, nodes + count / 2, count - count / 2));
}

/* `result`, unless `earlier` or an item of it faults. */
static node_t *after(struct reducer *r, node_t *earlier, node_t *result)
{
    if (is_constant(earlier) || earlier->kind == HONE_NODE_SLOT)
        return result;
    node_t **checks = hone_arena_alloc(r->arena, earlier->count, sizeof(node_t *));
    for (uint32_t i = 0; earlier->kind == HONE_NODE_LIST && i < earlier->count; i++)
        checks[i] = after(r, earlier->operands[i], integer(r, 1));
    node_t *check = earlier->kind == HONE_NODE_LIST ? join(r, HONE_NODE_AND, checks, earlier->count)
                                                    : pair(r, HONE_NODE_OR, 0, earlier, integer(r, 1));
    return pair(r, HONE_NODE_AND, 0, check, result);
}

static bool may_be_real(const node_t *node)
{
    if (is_constant(node) || node->kind == HONE_NODE_SLOT)
        return node->value.kind == HONE_VALUE_FLOAT;
    if (node->kind == HONE_NODE_COMPARE || (node->kind == HONE_NODE_CALL && node->count == 1))
        return false;
    bool may = node->kind == HONE_NODE_BINARY && node->operation == HONE_OP_DIVIDE;
    for (uint32_t i = node->kind == HONE_NODE_CHOICE; i < node->count; i++)
        may |= may_be_real(node->operands[i]);
    return may;
}

static node_t *power(struct reducer *r, node_t *base, node_t *exponent)
{
    node_t *node = binary(r, HONE_OP_POWER, base, exponent);
    bool is_negative = is_constant(exponent) && is_number(exponent) && hone_value_real(exponent->value) < 0;
    return !is_constant(node) && (may_be_real(node) || is_negative) ? refuse(r, "a power that is no integer") : node;
}

/* Lists */

/* A copy of the items, which the caller may overwrite. */
static struct items items_of(struct reducer *r, const node_t *list)
{
    if (!is_list(list))
        refuse(r, "a sequence that is no list of known length");
    struct items items = {.count = r->obstacle ? 0 : is_constant(list) ? list->value.count : list->count};
    items.nodes = hone_arena_alloc(r->arena, items.count, sizeof(node_t *));
    for (size_t i = 0; i < items.count; i++)
        items.nodes[i] = is_constant(list) ? constant(r, list->value.items[i]) : list->operands[i];
    return items;
}

/* `neutral`, which may be NULL, can stand for an item that a filter drops. */
static void unroll(struct reducer *r, const node_t *node, node_t *neutral, struct items *items)
{
    if (node->kind == HONE_NODE_FOR) {
        node_t *list = reduce(r, node->operands[0]);
        if (!is_constant(after(r, list, integer(r, 1))))
            refuse(r, "a loop over items that are worked out");
        struct items values = items_of(r, list);
        for (size_t i = 0; i < values.count && !r->obstacle; i++) {
            r->locals[r->local_count++] = values.nodes[i];
            unroll(r, node->operands[1], neutral, items);
            r->local_count--;
        }
    } else if (node->kind == HONE_NODE_FILTER) {
        node_t *condition = reduce(r, node->operands[0]);
        size_t first = items->count;
        if (!is_constant(condition) || hone_value_truth(condition->value))
            unroll(r, node->operands[1], neutral, items);
        if (!is_constant(condition) && (!neutral || first == items->count))
            refuse(r, "a list of unknown length");
        for (size_t i = first; neutral && i < items->count && !r->obstacle; i++)
            items->nodes[i] = choice(r, condition, items->nodes[i], neutral);
    } else {
        node_t *item = reduce(r, node);
        *HONE_APPEND(items->nodes, items->count, items->capacity) = item;
    }
}

static node_t *reduce_sequence(struct reducer *r, const node_t *node, node_t *neutral)
{
    bool is_loop = node->kind == HONE_NODE_COLLECT || node->kind == HONE_NODE_GENERATOR;
    if (!is_loop && node->kind != HONE_NODE_LIST)
        return reduce(r, node);
    struct items items = {0};
    for (uint32_t i = 0; i < node->count; i++)
        unroll(r, node->operands[i], neutral, &items);
    node_t *list = keep(r, (node_t){HONE_NODE_LIST, .count = (uint32_t)items.count, .operands = items.nodes});
    free(items.nodes);
    return list;
}

/* A generator stops early, while a list is made whole. */
static node_t *after_sequence(struct reducer *r, const node_t *sequence, node_t *list, node_t *result)
{
    return sequence->kind == HONE_NODE_GENERATOR ? result : after(r, list, result);
}

static node_t *equal(struct reducer *r, node_t *a, node_t *b)
{
    if ((is_number(a) && is_number(b)) || (is_constant(a) && is_constant(b)))
        return binary(r, HONE_OP_EQUAL, a, b);
    node_t *result = integer(r, 0);
    if (is_list(a) && is_list(b)) {
        struct items ours = items_of(r, a), theirs = items_of(r, b);
        for (size_t i = 0; i < ours.count && i < theirs.count; i++)
            ours.nodes[i] = equal(r, ours.nodes[i], theirs.nodes[i]);
        result = ours.count == theirs.count ? join(r, HONE_NODE_AND, ours.nodes, ours.count) : result;
    }
    return after(r, a, after(r, b, result));
}

static node_t *in_range(struct reducer *r, node_t *item, const node_t *node)
{
    node_t bounds = *node, *operands[3];
    bounds.operands = operands;
    for (uint32_t i = 0; i < node->count; i++)
        if (!is_constant(operands[i] = reduce(r, node->operands[i])))
            return refuse(r, "a range of unknown length");
    struct hone_evaluation run = {.arena = r->arena};
    struct hone_sequence range = hone_sequence_of(&run, &bounds);
    if (run.failed || !range.count)
        return run.failed ? fault(r) : after(r, item, integer(r, 0));
    node_t *first = integer(r, range.start), *last = constant(r, hone_sequence_at(&range, range.count - 1));
    node_t *step = integer(r, range.step);
    node_t *tests[] = {binary(r, HONE_OP_GREATER_EQUAL, item, range.step > 0 ? first : last),
                       binary(r, HONE_OP_LESS_EQUAL, item, range.step > 0 ? last : first),
                       equal(r, binary(r, HONE_OP_MODULO, item, step), binary(r, HONE_OP_MODULO, first, step))};
    return join(r, HONE_NODE_AND, tests, HONE_COUNT_OF(tests));
}

static node_t *in_sequence(struct reducer *r, node_t *item, const node_t *sequence)
{
    if (sequence->kind == HONE_NODE_RANGE)
        return in_range(r, item, sequence);
    node_t *list = reduce(r, sequence);
    if (is_constant(item) && is_constant(list))
        return binary(r, HONE_OP_IN, item, list);
    struct items items = items_of(r, list);
    for (size_t i = 0; i < items.count; i++)
        items.nodes[i] = equal(r, item, items.nodes[i]);
    return after(r, item, after_sequence(r, sequence, list, join(r, HONE_NODE_OR, items.nodes, items.count)));
}

static node_t *reduce_comparison(struct reducer *r, const node_t *node)
{
    node_t *a = reduce(r, node->operands[0]);
    if (node->operation >= HONE_OP_IN) {
        node_t *found = in_sequence(r, a, node->operands[1]);
        return node->operation == HONE_OP_IN ? found : truth(r, found, false);
    }
    node_t *b = reduce(r, node->operands[1]);
    if (node->operation > HONE_OP_NOT_EQUAL || (is_number(a) && is_number(b)))
        return binary(r, node->operation, a, b);
    return truth(r, equal(r, a, b), node->operation == HONE_OP_EQUAL);
}

static node_t *reduce_index(struct reducer *r, const node_t *node)
{
    node_t *list = reduce(r, node->operands[0]), *index = reduce(r, node->operands[1]), *item = fault(r);
    if (may_be_real(index))
        return refuse(r, "an index that is no integer");
    struct items items = items_of(r, list);
    for (size_t i = 0; i < items.count; i++) {
        node_t *ways[] = {equal(r, index, integer(r, (int64_t)i)),
                          equal(r, index, integer(r, (int64_t)i - (int64_t)items.count))};
        item = choice(r, join(r, HONE_NODE_OR, ways, 2), items.nodes[i], item);
    }
    return after(r, list, item);
}

/* Calls */

static bool calls(const node_t *node, const char *name)
{
    return strcmp(node->function->name, name) == 0;
}

static node_t *call(struct reducer *r, const char *name, node_t **operands, uint32_t count)
{
    const char *nearest;
    return apply(r, (node_t){HONE_NODE_CALL, .count = count, .operands = operands, .name = name,
                             .function = hone_function_find(name, &nearest)});
}

static node_t *reduce_extreme(struct reducer *r, const node_t *node)
{
    node_t arguments = {HONE_NODE_LIST, .count = node->count, .operands = node->operands};
    struct items items = items_of(r, reduce_sequence(r, node->count > 1 ? &arguments : node->operands[0], NULL));
    node_t *extreme = items.count ? items.nodes[0] : fault(r);
    for (size_t i = 1; i < items.count; i++)
        extreme = call(r, node->function->name, (node_t *[]){extreme, items.nodes[i]}, 2);
    return extreme;
}

static node_t *reduce_sum(struct reducer *r, const node_t *node)
{
    struct items items = items_of(r, reduce_sequence(r, node->operands[0], integer(r, 0)));
    node_t *sum = node->count == 2 ? reduce(r, node->operands[1]) : integer(r, 0);
    for (size_t i = 0; i < items.count; i++)
        sum = binary(r, HONE_OP_ADD, sum, items.nodes[i]);
    return sum;
}

static node_t *reduce_any_or_all(struct reducer *r, const node_t *sequence, bool is_all)
{
    node_t *list = reduce_sequence(r, sequence, integer(r, is_all));
    struct items items = items_of(r, list);
    node_t *joined = join(r, is_all ? HONE_NODE_AND : HONE_NODE_OR, items.nodes, items.count);
    return after_sequence(r, sequence, list, truth(r, joined, true));
}

static node_t *reduce_call(struct reducer *r, const node_t *node)
{
    if (calls(node, "min") || calls(node, "max"))
        return reduce_extreme(r, node);
    if (calls(node, "sum"))
        return reduce_sum(r, node);
    if (calls(node, "any") || calls(node, "all"))
        return reduce_any_or_all(r, node->operands[0], calls(node, "all"));
    node_t *a = reduce(r, node->operands[0]);
    if (calls(node, "pow"))
        return power(r, a, reduce(r, node->operands[1]));
    if (node->count == 1 && (is_constant(a) || node->function->slope == HONE_SLOPE_ROUNDING))
        return call(r, node->function->name, &a, 1);
    if (calls(node, "len"))
        return after(r, a, integer(r, (int64_t)items_of(r, a).count));
    if (calls(node, "bool"))
        return truth(r, a, true);
    if (calls(node, "float"))
        return binary(r, HONE_OP_MULTIPLY, a, constant(r, hone_float(1)));
    if (calls(node, "abs"))
        return call(r, "max", (node_t *[]){a, binary(r, HONE_OP_SUBTRACT, integer(r, 0), a)}, 2);
    return calls(node, "list") && is_list(a) ? a : refuse(r, hone_arena_format(r->arena, "%s()", node->name));
}

/* Names */

static const struct hone_expr_unknown *find_unknown(const struct reducer *r, const node_t *node)
{
    bool is_name = node->name && (node->kind == HONE_NODE_SLOT || node->kind == HONE_NODE_ALIAS);
    for (size_t i = 0; is_name && i < r->unknown_count; i++)
        if (strcmp(r->unknowns[i].name, node->name) == 0)
            return &r->unknowns[i];
    return NULL;
}

/* The variables of loops within the node are those from `local_count` on. */
static bool is_known(const struct reducer *r, const node_t *node, uint32_t local_count)
{
    if (node->kind == HONE_NODE_LOCAL)
        return node->slot >= local_count || is_constant(r->locals[node->slot]);
    bool known = !find_unknown(r, node) && (!node->alias || is_known(r, node->alias->root, 0));
    for (uint32_t i = 0; known && i < node->count; i++)
        known = is_known(r, node->operands[i], local_count);
    return known;
}

/* A slot's `value` has only its kind. */
static node_t *open_slots(struct reducer *r, const struct hone_expr_unknown *unknown)
{
    node_t **parts = hone_arena_alloc(r->arena, unknown->part_count + 1, sizeof(node_t *));
    for (uint32_t i = 0; i == 0 || i < unknown->part_count; i++)
        parts[i] = keep(r, (node_t){HONE_NODE_SLOT, .slot = unknown->slot + i,
                                    .value = unknown->is_real ? hone_float(0) : hone_int(0)});
    return unknown->part_count ? keep(r, (node_t){HONE_NODE_LIST, .count = unknown->part_count, .operands = parts})
                               : parts[0];
}

static node_t *reduce_alias(struct reducer *r, const node_t *node)
{
    struct reducer inner = *r;
    inner.local_count = 0;
    node_t *reduced = reduce(&inner, node->alias->root);
    r->obstacle = inner.obstacle;
    r->node_count = inner.node_count;
    return reduced;
}

/* The operand that a constant condition passes over may be of any sort. */
static node_t *reduce_lazily(struct reducer *r, const node_t *node)
{
    node_t copy = *node, *first = reduce(r, node->operands[0]), *operands[] = {first, first, first};
    copy.operands = operands;
    for (uint32_t i = 1; i < node->count; i++) {
        bool needs_truth = i == 1 && node->kind != HONE_NODE_OR;
        if (!is_constant(first) || hone_value_truth(first->value) == needs_truth)
            operands[i] = reduce(r, node->operands[i]);
    }
    return apply(r, copy);
}

static node_t *reduce(struct reducer *r, const node_t *node)
{
    if (r->obstacle || is_known(r, node, r->local_count))
        return r->obstacle ? integer(r, 0) : evaluate(r, node);
    if (find_unknown(r, node))
        return open_slots(r, find_unknown(r, node));
    node_t *const *operands = node->operands;
    switch (node->kind) {
    case HONE_NODE_LOCAL:
        return r->locals[node->slot];
    case HONE_NODE_ALIAS:
        return reduce_alias(r, node);
    case HONE_NODE_INDEX:
        return reduce_index(r, node);
    case HONE_NODE_UNARY:
        return node->operation == HONE_OP_INVERT ? binary(r, HONE_OP_BIT_XOR, integer(r, -1), reduce(r, operands[0]))
                                                 : binary(r, node->operation, integer(r, 0), reduce(r, operands[0]));
    case HONE_NODE_BINARY:
        return node->operation == HONE_OP_POWER
                   ? power(r, reduce(r, operands[0]), reduce(r, operands[1]))
                   : binary(r, node->operation, reduce(r, operands[0]), reduce(r, operands[1]));
    case HONE_NODE_COMPARE:
        return reduce_comparison(r, node);
    case HONE_NODE_CHAIN: {
        struct items links = items_of(
            r, reduce_sequence(r, &(node_t){HONE_NODE_LIST, .count = node->count, .operands = node->operands}, NULL));
        return join(r, HONE_NODE_AND, links.nodes, links.count);
    }
    case HONE_NODE_NOT:
        return truth(r, reduce(r, operands[0]), false);
    case HONE_NODE_AND:
    case HONE_NODE_OR:
    case HONE_NODE_CHOICE:
        return reduce_lazily(r, node);
    case HONE_NODE_CALL:
        return reduce_call(r, node);
    case HONE_NODE_LIST:
    case HONE_NODE_COLLECT:
    case HONE_NODE_GENERATOR:
        return reduce_sequence(r, node, NULL);
    default:
        return refuse(r, "a range of unknown length");
    }
}

const struct hone_expr *hone_expr_residue(const struct hone_expr *expr, const struct hone_value *slots,
                                          const struct hone_expr_unknown *unknowns, size_t unknown_count,
                                          struct hone_arena *arena, struct hone_error *error)
{
    struct reducer r = {slots, unknowns, unknown_count, .arena = arena};
    node_t *root = reduce(&r, expr->root);
    if (!is_number(root))
        root = truth(&r, root, true);
    if (!r.obstacle)
        return hone_arena_duplicate(arena, &(struct hone_expr){.text = expr->text, .root = root}, 1, sizeof *expr);
    hone_fail(error, HONE_FAULT_INPUT, "`%.200s` cannot be written as C, as that would take %s", expr->text,
              r.obstacle);
    return NULL;
}
