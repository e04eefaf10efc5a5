/* Inside core/expr: text is cut into Python's tokens and parsed into a tree, and then the tree's names are bound. */
#ifndef HONE_CORE_EXPR_TREE_H
#define HONE_CORE_EXPR_TREE_H

#include "core/expr/expr.h"
#include "core/expr/value.h"

enum hone_token_kind {
    HONE_TOKEN_END,
    HONE_TOKEN_LITERAL,
    HONE_TOKEN_NAME,   /* with any dots in it */
    HONE_TOKEN_SYMBOL, /* punctuation or a keyword */
};

struct hone_token {
    enum hone_token_kind kind;
    const char *start;
    size_t length;
    struct hone_value value; /* of a literal */
};

/* Reads the first token at or after `text`. On failure too, `start` is where it begins. */
bool hone_token_read(const char *text, struct hone_arena *arena, struct hone_token *token, struct hone_error *error);

bool hone_token_is(const struct hone_token *token, const char *text);

/* The operands of each kind are in brackets. */
enum hone_node_kind {
    HONE_NODE_CONSTANT,
    HONE_NODE_SLOT,
    HONE_NODE_LOCAL,
    HONE_NODE_ALIAS,
    HONE_NODE_NAME,      /* until it is bound */
    HONE_NODE_ELEMENT,   /* [index] into an array */
    HONE_NODE_INDEX,     /* [sequence, index] */
    HONE_NODE_UNARY,     /* [a] */
    HONE_NODE_BINARY,    /* [a, b] */
    HONE_NODE_COMPARE,   /* [a, b] */
    HONE_NODE_CHAIN,     /* [comparison...], where each one's b is the same node as the next one's a */
    HONE_NODE_NOT,       /* [a] */
    HONE_NODE_AND,       /* [a, b] */
    HONE_NODE_OR,        /* [a, b] */
    HONE_NODE_CHOICE,    /* [condition, then, else] */
    HONE_NODE_LIST,      /* [item...] */
    HONE_NODE_CALL,      /* [argument...] */
    HONE_NODE_RANGE,     /* [argument...]: a call of range, which a loop runs through without making the list */
    HONE_NODE_COLLECT,   /* [loop]: a list comprehension */
    HONE_NODE_GENERATOR, /* [loop]: a generator expression, which stops once the result is known */
    HONE_NODE_FOR,       /* [sequence, body], where a body is a FOR, a FILTER or the item */
    HONE_NODE_FILTER,    /* [condition, body] */
};

enum hone_operator {
    HONE_OP_ADD,
    HONE_OP_SUBTRACT,
    HONE_OP_MULTIPLY,
    HONE_OP_DIVIDE,
    HONE_OP_FLOOR_DIVIDE,
    HONE_OP_MODULO,
    HONE_OP_POWER,
    HONE_OP_SHIFT_LEFT,
    HONE_OP_SHIFT_RIGHT,
    HONE_OP_BIT_AND,
    HONE_OP_BIT_OR,
    HONE_OP_BIT_XOR,
    HONE_OP_INVERT,
    HONE_OP_EQUAL,
    HONE_OP_NOT_EQUAL,
    HONE_OP_LESS,
    HONE_OP_LESS_EQUAL,
    HONE_OP_GREATER,
    HONE_OP_GREATER_EQUAL,
    HONE_OP_IN,
    HONE_OP_NOT_IN,
};

const char *hone_operator_symbol(enum hone_operator operation);

enum {
    HONE_LAST_SLOT_BIT = 63,
};

struct hone_expr_node {
    enum hone_node_kind kind;
    enum hone_operator operation;
    uint32_t slot; /* the number of a slot, a local or an array */
    uint32_t count;
    struct hone_expr_node **operands;
    struct hone_value value;
    const char *name; /* of a NAME, a CALL or a FOR's variable */
    const struct hone_function *function;
    const struct hone_expr *alias;
    uint32_t offset;      /* in the text */
    uint32_t depth, size; /* of the tree from here down, through aliases too */
    uint64_t slots_read;  /* likewise: bit s for slot s, and HONE_LAST_SLOT_BIT for all from there on */
};

bool hone_node_calls(const struct hone_expr_node *node, const char *name);

/* Sets `depth`, `size` and `slots_read` from the operands. A size beyond 32 bits becomes UINT32_MAX. */
void hone_node_measure(struct hone_expr_node *node);

struct hone_expr {
    const char *text;
    const struct hone_expr_node *root;
    const char *warning;
};

struct hone_expr_node *hone_expr_parse(const char *text, struct hone_arena *arena, struct hone_error *error);

/* Resolves names and calls in place, and works out the parts that are constant. */
bool hone_expr_bind(struct hone_expr *expr, struct hone_expr_node *root, const struct hone_scope *scope,
                    struct hone_arena *arena, struct hone_error *error);

/* Puts the expression and the column of `offset` in front of a failure's message, and returns false. */
bool hone_expr_fail_at(struct hone_error *error, const char *text, size_t offset);

#endif
