/* Python's grammar of expressions, by precedence climbing. After a failure the parser sees only the end of the text, so
 * every rule unwinds by itself. */
#include <stdlib.h>
#include <string.h>

#include "core/expr/tree.h"

enum precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_CHOICE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARE,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_BIT_XOR,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_UNARY,
    PRECEDENCE_POWER,
};

static const struct {
    const char *symbol;
    enum precedence precedence; /* between two operands */
} operators[] = {
    [HONE_OP_ADD] = {"+", PRECEDENCE_SUM},
    [HONE_OP_SUBTRACT] = {"-", PRECEDENCE_SUM},
    [HONE_OP_MULTIPLY] = {"*", PRECEDENCE_PRODUCT},
    [HONE_OP_DIVIDE] = {"/", PRECEDENCE_PRODUCT},
    [HONE_OP_FLOOR_DIVIDE] = {"//", PRECEDENCE_PRODUCT},
    [HONE_OP_MODULO] = {"%", PRECEDENCE_PRODUCT},
    [HONE_OP_POWER] = {"**", PRECEDENCE_POWER},
    [HONE_OP_SHIFT_LEFT] = {"<<", PRECEDENCE_SHIFT},
    [HONE_OP_SHIFT_RIGHT] = {">>", PRECEDENCE_SHIFT},
    [HONE_OP_BIT_AND] = {"&", PRECEDENCE_BIT_AND},
    [HONE_OP_BIT_OR] = {"|", PRECEDENCE_BIT_OR},
    [HONE_OP_BIT_XOR] = {"^", PRECEDENCE_BIT_XOR},
    [HONE_OP_INVERT] = {"~", PRECEDENCE_NONE},
    [HONE_OP_EQUAL] = {"==", PRECEDENCE_COMPARE},
    [HONE_OP_NOT_EQUAL] = {"!=", PRECEDENCE_COMPARE},
    [HONE_OP_LESS] = {"<", PRECEDENCE_COMPARE},
    [HONE_OP_LESS_EQUAL] = {"<=", PRECEDENCE_COMPARE},
    [HONE_OP_GREATER] = {">", PRECEDENCE_COMPARE},
    [HONE_OP_GREATER_EQUAL] = {">=", PRECEDENCE_COMPARE},
    [HONE_OP_IN] = {"in", PRECEDENCE_COMPARE},
    [HONE_OP_NOT_IN] = {"not", PRECEDENCE_COMPARE},
};

/* Symbols that a user may type and that the grammar lacks. */
static const struct {
    const char *symbol, *advice;
} foreign_symbols[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"=", "write '==' to compare"},
    {"?", "write 'a if condition else b'"},
    {":", "slices, lambdas and dictionaries are not supported"},
    {"{", "write a list, as in [1, 2]"},
};

struct parser {
    const char *text;
    struct hone_token token;
    struct hone_arena *arena;
    struct hone_error *error;
    uint32_t depth;
    bool failed;
};

/* Operands whose number is not known in advance. */
struct operand_list {
    struct hone_expr_node **nodes;
    size_t count, capacity;
};

const char *hone_operator_symbol(enum hone_operator operation)
{
    return operators[operation].symbol;
}

static uint32_t here(const struct parser *parser)
{
    return (uint32_t)(parser->token.start - parser->text);
}

/* Ends the parse, once the error has its message. */
static void stop(struct parser *parser)
{
    hone_expr_fail_at(parser->error, parser->text, here(parser));
    parser->failed = true;
    parser->token.kind = HONE_TOKEN_END;
    parser->token.length = 0;
}

static void fail_expecting(struct parser *parser, const char *expected)
{
    const struct hone_token *token = &parser->token;
    if (parser->failed)
        return;
    const char *advice = NULL;
    for (size_t i = 0; i < HONE_COUNT_OF(foreign_symbols); i++)
        if (hone_token_is(token, foreign_symbols[i].symbol))
            advice = foreign_symbols[i].advice;
    char found[48];
    hone_copy_text(found, HONE_MIN(sizeof found, token->length + 1), token->start);
    if (token->kind == HONE_TOKEN_END)
        hone_fail(parser->error, HONE_FAULT_INPUT, "expected %s, but the expression ends", expected);
    else
        hone_fail(parser->error, HONE_FAULT_INPUT, "expected %s, not '%s'%s%s", expected, found, advice ? "; " : "",
                  advice ? advice : "");
    stop(parser);
}

static void limit_depth(struct parser *parser, uint32_t depth)
{
    if (depth <= HONE_EXPR_MAX_DEPTH || parser->failed)
        return;
    hone_fail(parser->error, HONE_FAULT_INPUT, "operations are nested more than %d deep", HONE_EXPR_MAX_DEPTH);
    stop(parser);
}

static void advance(struct parser *parser)
{
    struct hone_token *token = &parser->token;
    if (!parser->failed && !hone_token_read(token->start + token->length, parser->arena, token, parser->error))
        stop(parser);
}

static bool sees(const struct parser *parser, const char *symbol)
{
    return parser->token.kind == HONE_TOKEN_SYMBOL && hone_token_is(&parser->token, symbol);
}

static bool take(struct parser *parser, const char *symbol)
{
    bool seen = sees(parser, symbol);
    if (seen)
        advance(parser);
    return seen;
}

static void expect(struct parser *parser, const char *symbol)
{
    if (!take(parser, symbol))
        fail_expecting(parser, hone_arena_format(parser->arena, "'%s'", symbol));
}

static const char *take_name(struct parser *parser)
{
    if (parser->token.kind != HONE_TOKEN_NAME)
        fail_expecting(parser, "a name");
    const char *name = hone_arena_strndup(parser->arena, parser->token.start, parser->token.length);
    advance(parser);
    return name;
}

static struct hone_expr_node *make(struct parser *parser, enum hone_node_kind kind, uint32_t offset, size_t count,
                                   struct hone_expr_node *const *operands)
{
    struct hone_expr_node *node = hone_arena_alloc(parser->arena, 1, sizeof *node);
    *node = (struct hone_expr_node){.kind = kind, .offset = offset, .count = (uint32_t)count, .depth = 1};
    node->operands = hone_arena_duplicate(parser->arena, operands, count, sizeof(struct hone_expr_node *));
    for (size_t i = 0; i < count; i++)
        node->depth = HONE_MAX(node->depth, operands[i]->depth + 1);
    limit_depth(parser, node->depth);
    return node;
}

static struct hone_expr_node *make_pair(struct parser *parser, enum hone_node_kind kind, uint32_t offset,
                                        struct hone_expr_node *a, struct hone_expr_node *b)
{
    return make(parser, kind, offset, 2, (struct hone_expr_node *[]){a, b});
}

static struct hone_expr_node *parse(struct parser *parser, enum precedence least);

/* The `for` and `if` clauses of a comprehension, as loops around its item. */
static struct hone_expr_node *parse_clauses(struct parser *parser, struct hone_expr_node *item)
{
    uint32_t offset = here(parser);
    const char *variable = NULL;
    if (take(parser, "for")) {
        variable = take_name(parser);
        expect(parser, "in");
    } else if (!take(parser, "if")) {
        return item;
    }
    parser->depth++;
    struct hone_expr_node *head = parse(parser, PRECEDENCE_OR), *body = parse_clauses(parser, item);
    parser->depth--;
    struct hone_expr_node *node = make_pair(parser, variable ? HONE_NODE_FOR : HONE_NODE_FILTER, offset, head, body);
    node->name = variable;
    return node;
}

enum brackets {
    BRACKETS_LIST,
    BRACKETS_GROUP,
    BRACKETS_CALL,
};

/* What follows an opening bracket. A tuple is a list. */
static struct hone_expr_node *parse_bracketed(struct parser *parser, enum brackets brackets, uint32_t offset)
{
    const char *closing = brackets == BRACKETS_LIST ? "]" : ")";
    struct operand_list items = {0};
    bool more = true, is_comprehension = false;
    while (more && !sees(parser, closing)) {
        struct hone_expr_node *item = parse(parser, PRECEDENCE_CHOICE);
        is_comprehension = items.count == 0 && sees(parser, "for");
        if (is_comprehension) {
            item = parse_clauses(parser, item);
            item = make(parser, brackets == BRACKETS_LIST ? HONE_NODE_COLLECT : HONE_NODE_GENERATOR, offset, 1, &item);
        }
        *HONE_APPEND(items.nodes, items.count, items.capacity) = item;
        more = !is_comprehension && take(parser, ",");
    }
    expect(parser, closing);

    struct hone_expr_node *node;
    if (brackets == BRACKETS_CALL)
        node = make(parser, HONE_NODE_CALL, offset, items.count, items.nodes);
    else if (is_comprehension || (brackets == BRACKETS_GROUP && items.count == 1 && !more))
        node = items.nodes[0];
    else
        node = make(parser, HONE_NODE_LIST, offset, items.count, items.nodes);
    free(items.nodes);
    return node;
}

/* The rest of `sizeof(unsigned int)`, as one name. */
static const char *parse_sizeof(struct parser *parser)
{
    struct hone_bytes text = {0};
    hone_bytes_printf(&text, "sizeof(%s", take_name(parser));
    while (parser->token.kind == HONE_TOKEN_NAME)
        hone_bytes_printf(&text, " %s", take_name(parser));
    expect(parser, ")");
    const char *name = hone_arena_format(parser->arena, "%s)", hone_bytes_text(&text));
    hone_bytes_free(&text);
    return name;
}

static struct hone_expr_node *parse_name(struct parser *parser)
{
    uint32_t offset = here(parser);
    const char *name = take_name(parser);
    bool is_call = take(parser, "(");
    if (is_call && strcmp(name, "sizeof") == 0) {
        name = parse_sizeof(parser);
        is_call = false;
    }
    struct hone_expr_node *node =
        is_call ? parse_bracketed(parser, BRACKETS_CALL, offset) : make(parser, HONE_NODE_NAME, offset, 0, NULL);
    node->name = name;
    return node;
}

static struct hone_expr_node *parse_atom(struct parser *parser)
{
    uint32_t offset = here(parser);
    if (parser->token.kind == HONE_TOKEN_NAME)
        return parse_name(parser);
    if (take(parser, "("))
        return parse_bracketed(parser, BRACKETS_GROUP, offset);
    if (take(parser, "["))
        return parse_bracketed(parser, BRACKETS_LIST, offset);
    if (parser->token.kind != HONE_TOKEN_LITERAL)
        fail_expecting(parser, "a value");
    struct hone_expr_node *node = make(parser, HONE_NODE_CONSTANT, offset, 0, NULL);
    node->value = parser->token.value;
    advance(parser);
    return node;
}

static struct hone_expr_node *parse_operand(struct parser *parser, enum precedence least)
{
    static const enum hone_operator signs[] = {HONE_OP_ADD, HONE_OP_SUBTRACT, HONE_OP_INVERT};
    uint32_t offset = here(parser);
    struct hone_expr_node *node;
    if (least <= PRECEDENCE_NOT && take(parser, "not")) {
        node = parse(parser, PRECEDENCE_NOT);
        return make(parser, HONE_NODE_NOT, offset, 1, &node);
    }
    for (size_t i = 0; i < HONE_COUNT_OF(signs); i++) {
        if (take(parser, operators[signs[i]].symbol)) {
            struct hone_expr_node *operand = parse(parser, PRECEDENCE_UNARY);
            node = make(parser, HONE_NODE_UNARY, offset, 1, &operand);
            node->operation = signs[i];
            return node;
        }
    }
    node = parse_atom(parser);
    while (take(parser, "[")) {
        node = make_pair(parser, HONE_NODE_INDEX, offset, node, parse(parser, PRECEDENCE_CHOICE));
        expect(parser, "]");
    }
    return node;
}

/* The precedence of the operator that comes next, if one does. */
static enum precedence peek_operator(const struct parser *parser, enum hone_operator *operation)
{
    *operation = HONE_OP_ADD;
    for (size_t i = 0; i < HONE_COUNT_OF(operators); i++) {
        if (sees(parser, operators[i].symbol)) {
            *operation = (enum hone_operator)i;
            return operators[i].precedence;
        }
    }
    if (sees(parser, "if"))
        return PRECEDENCE_CHOICE;
    return sees(parser, "or") ? PRECEDENCE_OR : sees(parser, "and") ? PRECEDENCE_AND : PRECEDENCE_NONE;
}

static struct hone_expr_node *parse_comparisons(struct parser *parser, struct hone_expr_node *left)
{
    struct operand_list links = {0};
    enum hone_operator operation;
    while (peek_operator(parser, &operation) == PRECEDENCE_COMPARE) {
        uint32_t offset = here(parser);
        advance(parser);
        if (operation == HONE_OP_NOT_IN)
            expect(parser, "in");
        struct hone_expr_node *right = parse(parser, PRECEDENCE_BIT_OR);
        struct hone_expr_node *link = make_pair(parser, HONE_NODE_COMPARE, offset, left, right);
        link->operation = operation;
        *HONE_APPEND(links.nodes, links.count, links.capacity) = link;
        left = right;
    }
    struct hone_expr_node *node =
        links.count == 1 ? links.nodes[0] : make(parser, HONE_NODE_CHAIN, left->offset, links.count, links.nodes);
    free(links.nodes);
    return node;
}

static struct hone_expr_node *parse_infix(struct parser *parser, struct hone_expr_node *left,
                                          enum precedence precedence, enum hone_operator operation)
{
    if (precedence == PRECEDENCE_COMPARE)
        return parse_comparisons(parser, left);
    uint32_t offset = here(parser);
    advance(parser);
    struct hone_expr_node *right = parse(parser, precedence == PRECEDENCE_POWER ? PRECEDENCE_UNARY : precedence + 1);
    if (precedence == PRECEDENCE_CHOICE) {
        expect(parser, "else");
        struct hone_expr_node *otherwise = parse(parser, PRECEDENCE_CHOICE);
        return make(parser, HONE_NODE_CHOICE, offset, 3, (struct hone_expr_node *[]){right, left, otherwise});
    }
    if (precedence == PRECEDENCE_OR || precedence == PRECEDENCE_AND)
        return make_pair(parser, precedence == PRECEDENCE_OR ? HONE_NODE_OR : HONE_NODE_AND, offset, left, right);
    struct hone_expr_node *node = make_pair(parser, HONE_NODE_BINARY, offset, left, right);
    node->operation = operation;
    return node;
}

/* An expression whose operators all bind at least as tightly as `least`. */
static struct hone_expr_node *parse(struct parser *parser, enum precedence least)
{
    limit_depth(parser, ++parser->depth);
    struct hone_expr_node *node = parse_operand(parser, least);
    enum hone_operator operation;
    for (enum precedence precedence; (precedence = peek_operator(parser, &operation)) >= least;)
        node = parse_infix(parser, node, precedence, operation);
    parser->depth--;
    return node;
}

struct hone_expr_node *hone_expr_parse(const char *text, struct hone_arena *arena, struct hone_error *error)
{
    struct parser parser = {.text = text, .token.start = text, .arena = arena, .error = error};
    advance(&parser);
    struct hone_expr_node *root = parse(&parser, PRECEDENCE_CHOICE);
    if (sees(&parser, ",")) {
        struct operand_list items = {0};
        *HONE_APPEND(items.nodes, items.count, items.capacity) = root;
        while (take(&parser, ",") && parser.token.kind != HONE_TOKEN_END)
            *HONE_APPEND(items.nodes, items.count, items.capacity) = parse(&parser, PRECEDENCE_CHOICE);
        root = make(&parser, HONE_NODE_LIST, 0, items.count, items.nodes);
        free(items.nodes);
    }
    if (parser.token.kind != HONE_TOKEN_END)
        fail_expecting(&parser, "an operator");
    return parser.failed ? NULL : root;
}
