#include <math.h>
#include <string.h>

#include "core/base/spelling.h"
#include "core/expr/evaluation.h"

struct binder {
    const struct hone_scope *scope;
    const char *locals[HONE_EXPR_MAX_LOOPS];
    uint32_t local_count;
    struct hone_evaluation run; /* records the first failure */
    uint64_t folding_steps;     /* total of all folds, held to HONE_EXPR_MAX_STEPS */
    const char *warning;
};

static const struct hone_name mathematical_constants[] = {
    {.name = "math.pi", .kind = HONE_NAME_CONSTANT, .value = {.kind = HONE_VALUE_FLOAT, .real = M_PI}},
    {.name = "math.e", .kind = HONE_NAME_CONSTANT, .value = {.kind = HONE_VALUE_FLOAT, .real = M_E}},
};

static bool find_local(const struct binder *binder, const char *name, uint32_t *slot)
{
    for (*slot = binder->local_count; (*slot)-- > 0;)
        if (strcmp(binder->locals[*slot], name) == 0)
            return true;
    return false;
}

/* What a node names in the scope. NULL if it is no name, an unknown one or a comprehension's variable. */
static const struct hone_name *find_name(const struct binder *binder, const struct hone_expr_node *node)
{
    uint32_t slot;
    if (node->kind != HONE_NODE_NAME || find_local(binder, node->name, &slot))
        return NULL;
    for (const struct hone_scope *scope = binder->scope; scope; scope = scope->outer)
        for (uint32_t i = 0; i < scope->name_count; i++)
            if (strcmp(scope->names[i].name, node->name) == 0)
                return &scope->names[i];
    for (size_t i = 0; i < HONE_COUNT_OF(mathematical_constants); i++)
        if (strcmp(mathematical_constants[i].name, node->name) == 0)
            return &mathematical_constants[i];
    return NULL;
}

static void refuse_name(struct binder *binder, const struct hone_expr_node *node)
{
    struct hone_spelling spelling = {.typed = node->name};
    for (uint32_t i = 0; i < binder->local_count; i++)
        hone_spelling_offer(&spelling, binder->locals[i]);
    for (const struct hone_scope *scope = binder->scope; scope; scope = scope->outer)
        for (uint32_t i = 0; i < scope->name_count; i++)
            hone_spelling_offer(&spelling, scope->names[i].name);
    if (spelling.nearest && spelling.distance <= strlen(node->name) / 2)
        hone_evaluation_fail(&binder->run, node, "unknown name '%s'; did you mean '%s'?", node->name, spelling.nearest);
    else
        hone_evaluation_fail(&binder->run, node, "'%s' has no value here; write its value, or quotes if it is a string",
                             node->name);
}

static void become_constant(struct hone_expr_node *node, struct hone_value value)
{
    node->kind = HONE_NODE_CONSTANT;
    node->value = value;
    node->count = 0;
}

static void bind_name(struct binder *binder, struct hone_expr_node *node)
{
    const struct hone_name *name = find_name(binder, node);
    if (find_local(binder, node->name, &node->slot)) {
        node->kind = HONE_NODE_LOCAL;
    } else if (!name) {
        refuse_name(binder, node);
    } else if (name->kind == HONE_NAME_SLOT) {
        node->kind = HONE_NODE_SLOT;
        node->slot = name->slot;
    } else if (name->kind == HONE_NAME_CONSTANT) {
        become_constant(node, hone_value_copy(name->value, binder->run.arena));
    } else if (name->kind == HONE_NAME_ALIAS) {
        node->kind = HONE_NODE_ALIAS;
        node->alias = name->alias;
    } else {
        hone_evaluation_fail(&binder->run, node, "%s is an array; pick an element, as in %s[i]", node->name,
                             node->name);
    }
}

static bool has_random(const struct hone_scope *scope)
{
    return scope && (scope->has_random || has_random(scope->outer));
}

bool hone_node_calls(const struct hone_expr_node *node, const char *name)
{
    return node->kind == HONE_NODE_CALL && strcmp(node->name, name) == 0;
}

static void bind_call(struct binder *binder, struct hone_expr_node *node)
{
    const char *nearest;
    const struct hone_function *function = node->function = hone_function_find(node->name, &nearest);
    if (!function) {
        hone_evaluation_fail(&binder->run, node, "unknown function '%s'; did you mean '%s'?", node->name, nearest);
    } else if (node->count < function->least || node->count > function->most) {
        bool too_few = node->count < function->least;
        uint32_t bound = too_few ? function->least : function->most;
        const char *how = function->least == function->most ? "" : too_few ? "at least " : "at most ";
        hone_evaluation_fail(&binder->run, node, "%s takes %s%u argument%s, not %u", node->name, how, bound,
                             bound == 1 ? "" : "s", node->count);
    } else if (hone_node_calls(node, "random") && !has_random(binder->scope)) {
        hone_evaluation_fail(&binder->run, node, "random() can be used only to generate an argument's data");
    } else if (hone_node_calls(node, "range")) {
        node->kind = HONE_NODE_RANGE;
    } else if (node->count == 1 && (hone_node_calls(node, "min") || hone_node_calls(node, "max"))) {
        const struct hone_name *name = find_name(binder, node->operands[0]);
        if (name && name->value.kind == HONE_VALUE_LIST)
            become_constant(node->operands[0], hone_value_copy(name->value, binder->run.arena));
    }
}

static void bind_index(const struct binder *binder, struct hone_expr_node *node)
{
    const struct hone_name *name = find_name(binder, node->operands[0]);
    if (!name || name->kind != HONE_NAME_ARRAY)
        return;
    node->kind = HONE_NODE_ELEMENT;
    node->name = node->operands[0]->name;
    node->slot = name->slot;
    node->operands++;
    node->count = 1;
}

/* Replaces `name[1]`, where the name is an alias of a list, by that item, so it depends on no other item's slots. */
static void pick_item(const struct binder *binder, struct hone_expr_node *node)
{
    const struct hone_expr *list = node->operands[0]->alias;
    const struct hone_expr_node *index = node->operands[1];
    if (!list || list->root->kind != HONE_NODE_LIST || index->kind != HONE_NODE_CONSTANT ||
        index->value.kind != HONE_VALUE_INT)
        return;
    int64_t place = index->value.integer + (index->value.integer < 0 ? list->root->count : 0);
    if (place < 0 || place >= list->root->count)
        return;
    struct hone_expr item = {.text = list->text, .root = list->root->operands[place]};
    node->kind = HONE_NODE_ALIAS;
    node->alias = hone_arena_duplicate(binder->run.arena, &item, 1, sizeof item);
    node->count = 0;
}

/* The first string in `wanted`, which may be a list, that is not among `values`. */
static const char *find_unknown_string(struct hone_value wanted, struct hone_value values)
{
    for (uint32_t i = 0; wanted.kind == HONE_VALUE_LIST && i < wanted.count; i++)
        if (wanted.items[i].kind == HONE_VALUE_STRING && find_unknown_string(wanted.items[i], values))
            return wanted.items[i].string;
    for (uint32_t i = 0; i < values.count; i++)
        if (hone_value_equal(wanted, values.items[i]))
            return NULL;
    return wanted.kind == HONE_VALUE_STRING ? wanted.string : NULL;
}

static void warn_of_comparison(struct binder *binder, const struct hone_expr_node *node)
{
    const struct hone_expr_node *left = node->operands[0], *right = node->operands[1];
    bool is_equality = node->operation == HONE_OP_EQUAL || node->operation == HONE_OP_NOT_EQUAL;
    if (left->kind != HONE_NODE_SLOT || right->kind != HONE_NODE_CONSTANT ||
        !(is_equality || right->value.kind == HONE_VALUE_LIST))
        return;
    const struct hone_name *name = find_name(binder, &(struct hone_expr_node){HONE_NODE_NAME, .name = left->name});
    const char *unknown = name->value.kind == HONE_VALUE_LIST ? find_unknown_string(right->value, name->value) : NULL;
    if (unknown)
        binder->warning = hone_arena_format(
            binder->run.arena, "%s is never the string '%.200s'; write one of its Values", left->name, unknown);
}

/* Records a warning for what is valid Python but probably a mistake. */
static void warn_of_mistakes(struct binder *binder, const struct hone_expr_node *node)
{
    if (node->kind == HONE_NODE_COMPARE)
        warn_of_comparison(binder, node);
    if (node->kind == HONE_NODE_BINARY && node->operation == HONE_OP_BIT_XOR &&
        node->operands[0]->kind == HONE_NODE_CONSTANT)
        binder->warning = "^ is exclusive or; for a power, write **";
    for (uint32_t i = 1; node->kind == HONE_NODE_CHAIN && i < node->count; i++) {
        const struct hone_expr_node *between = node->operands[i]->operands[0];
        if (between->kind == HONE_NODE_BINARY &&
            (between->operation == HONE_OP_BIT_AND || between->operation == HONE_OP_BIT_OR))
            binder->warning = "& and | work on bits, before any comparison; to join comparisons, write 'and' or 'or'";
    }
}

/* Whether the value depends on nothing but the variables of loops within the node, which are those from `first_local`
 * on. */
static bool is_closed(const struct hone_expr_node *node, uint32_t first_local)
{
    if (node->kind == HONE_NODE_LOCAL)
        return node->slot >= first_local;
    if ((node->kind != HONE_NODE_CONSTANT && node->kind <= HONE_NODE_ELEMENT) || hone_node_calls(node, "random"))
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (!is_closed(node->operands[i], first_local))
            return false;
    return true;
}

/* Whether the node is an operation on constants whose value is worth keeping. A range or a generator is run through
 * without a list, so it is folded only with what uses it. */
static bool is_foldable(const struct binder *binder, const struct hone_expr_node *node)
{
    if (node->kind <= HONE_NODE_ELEMENT || (node->kind >= HONE_NODE_RANGE && node->kind != HONE_NODE_COLLECT))
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (node->operands[i]->kind != HONE_NODE_CONSTANT && node->operands[i]->kind < HONE_NODE_RANGE)
            return false;
    return is_closed(node, binder->local_count);
}

/* Replaces a constant part by its value. One that fails is kept, as it may never run: `1 if x else 1 / 0`. */
static void fold(struct binder *binder, struct hone_expr_node *node)
{
    struct hone_value locals[HONE_EXPR_MAX_LOOPS];
    struct hone_evaluation run = {.locals = locals, .arena = binder->run.arena, .steps = binder->folding_steps};
    struct hone_value value = hone_evaluate_node(&run, node);
    binder->folding_steps = run.steps;
    if (!run.failed)
        become_constant(node, value);
}

void hone_node_measure(struct hone_expr_node *node)
{
    uint64_t size = 1 + (node->alias ? node->alias->root->size : 0);
    node->depth = 1 + (node->alias ? node->alias->root->depth : 0);
    node->slots_read = node->alias ? node->alias->root->slots_read : 0;
    if (node->kind == HONE_NODE_SLOT)
        node->slots_read = UINT64_C(1) << HONE_MIN(node->slot, HONE_LAST_SLOT_BIT);
    for (uint32_t i = 0; i < node->count; i++) {
        node->slots_read |= node->operands[i]->slots_read;
        size += node->operands[i]->size;
        node->depth = HONE_MAX(node->depth, node->operands[i]->depth + 1);
    }
    node->size = (uint32_t)HONE_MIN(size, UINT32_MAX);
}

static void measure(struct binder *binder, struct hone_expr_node *node)
{
    hone_node_measure(node);
    if (node->size > HONE_EXPR_MAX_STEPS || node->depth > HONE_EXPR_MAX_DEPTH)
        hone_evaluation_fail(&binder->run, node, "this is too large, with all that its names stand for");
}

static void bind_node(struct binder *binder, struct hone_expr_node *node);

static void bind_loop(struct binder *binder, struct hone_expr_node *node)
{
    bind_node(binder, node->operands[0]);
    if (binder->local_count == HONE_EXPR_MAX_LOOPS) {
        hone_evaluation_fail(&binder->run, node, "loops are nested more than %d deep", HONE_EXPR_MAX_LOOPS);
        return;
    }
    node->slot = binder->local_count++;
    binder->locals[node->slot] = node->name;
    bind_node(binder, node->operands[1]);
    binder->local_count--;
}

/* In `a < b < c` both comparisons share b, so it is bound once. Neither comparison is folded into a constant. */
static void bind_chain(struct binder *binder, struct hone_expr_node *node)
{
    bind_node(binder, node->operands[0]->operands[0]);
    for (uint32_t i = 0; i < node->count; i++) {
        struct hone_expr_node *link = node->operands[i];
        bind_node(binder, link->operands[1]);
        measure(binder, link);
    }
}

static void bind_node(struct binder *binder, struct hone_expr_node *node)
{
    if (binder->run.failed)
        return;
    if (node->kind == HONE_NODE_NAME)
        bind_name(binder, node);
    else if (node->kind == HONE_NODE_CALL)
        bind_call(binder, node);
    else if (node->kind == HONE_NODE_INDEX)
        bind_index(binder, node);

    if (node->kind == HONE_NODE_FOR)
        bind_loop(binder, node);
    else if (node->kind == HONE_NODE_CHAIN)
        bind_chain(binder, node);
    else
        for (uint32_t i = 0; i < node->count; i++)
            bind_node(binder, node->operands[i]);

    if (!binder->run.failed && node->kind == HONE_NODE_INDEX)
        pick_item(binder, node);
    if (!binder->run.failed)
        warn_of_mistakes(binder, node);
    if (!binder->run.failed && is_foldable(binder, node))
        fold(binder, node);
    measure(binder, node);
}

bool hone_expr_bind(struct hone_expr *expr, struct hone_expr_node *root, const struct hone_scope *scope,
                    struct hone_arena *arena, struct hone_error *error)
{
    struct binder binder = {.scope = scope, .run = {.text = expr->text, .arena = arena, .error = error}};
    bind_node(&binder, root);
    expr->warning = binder.warning;
    return !binder.run.failed;
}
