/* Expressions with Python's meaning, compiled once and evaluated often. Every fault here is HONE_FAULT_INPUT. */
#ifndef HONE_CORE_EXPR_EXPR_H
#define HONE_CORE_EXPR_EXPR_H

#include "core/expr/value.h"

struct hone_expr;

/* Far above real use. They bound the time and memory that any text can cost. */
enum {
    HONE_EXPR_MAX_LENGTH = 100000,  /* bytes of text */
    HONE_EXPR_MAX_DEPTH = 1000,     /* operations within operations */
    HONE_EXPR_MAX_LOOPS = 32,       /* `for` clauses within each other */
    HONE_EXPR_MAX_ITEMS = 1 << 20,  /* of a list; bytes of a string */
    HONE_EXPR_MAX_STEPS = 50000000, /* of one evaluation */
};

enum hone_name_kind {
    HONE_NAME_SLOT,     /* its value is slots[slot] at evaluation */
    HONE_NAME_CONSTANT, /* its value is `value`; a list serves `ProblemSize[0]` */
    HONE_NAME_ALIAS,    /* it stands for `alias`, evaluated with the same slots */
    HONE_NAME_ARRAY,    /* `name[index]` asks the environment for an element of array number `slot` */
};

/* A name that an expression may use. It may contain dots, as in `device.warp_size`. */
struct hone_name {
    const char *name;
    enum hone_name_kind kind;
    uint32_t slot;
    struct hone_value value; /* for a slot or alias, optionally all its values, for min(name) and max(name) */
    const struct hone_expr *alias;
};

struct hone_scope {
    const struct hone_name *names;
    uint32_t name_count;
    const struct hone_scope *outer; /* searched next; may be NULL */
    bool has_random;                /* random() may be called */
};

/* What one evaluation reads. Only `slots` is needed unless the scope has arrays or random(). */
struct hone_environment {
    const struct hone_value *slots;
    uint64_t random_seed; /* an evaluation's calls of random() depend on this and on their order alone */
    /* Returns false if the index is outside the array. */
    bool (*element)(const void *arrays, uint32_t array, int64_t index, struct hone_value *value);
    const void *arrays;
};

/* Compiles `text` into `arena`, keeping only the aliases of `scope`, which may be NULL. The message quotes the
 * expression and gives the column. An expression never changes, so threads may share it. `sizeof(T)` is the name
 * "sizeof(T)". */
const struct hone_expr *hone_expr_compile(const char *text, const struct hone_scope *scope, struct hone_arena *arena,
                                          struct hone_error *error);

/* An expression that is just `value`, for a number written where an expression may stand. */
const struct hone_expr *hone_expr_constant(struct hone_value value, struct hone_arena *arena);

const char *hone_expr_text(const struct hone_expr *expr);

/* A warning about a part that is valid but probably a mistake, such as `2^10`. NULL if there is none. */
const char *hone_expr_warning(const struct hone_expr *expr);

/* Whether the value is known to be a list or a string without evaluating it. */
bool hone_expr_is_sequence(const struct hone_expr *expr);

/* Whether the expression reads any of `count` slots from `first` on, also through an alias. */
bool hone_expr_uses(const struct hone_expr *expr, uint32_t first, uint32_t count);

/* Whether it reads that array. */
bool hone_expr_uses_array(const struct hone_expr *expr, uint32_t array);

/* Splits `a and b` and `a < b < c` into parts that are all true exactly when the whole is. Anything else is one part.
 */
const struct hone_expr **hone_expr_split(const struct hone_expr *expr, struct hone_arena *arena, uint32_t *count);

/* A copy that has slots[s] in place of each of the `count` slots s from `first` on. */
const struct hone_expr *hone_expr_substitute(const struct hone_expr *expr, const struct hone_value *slots,
                                             uint32_t first, uint32_t count, struct hone_arena *arena);

/* The `and` of `count` parts, at least one, of one expression. It has the text of that expression. */
const struct hone_expr *hone_expr_join(const struct hone_expr *const *parts, size_t count, struct hone_arena *arena);

/* Evaluates to any value. New lists and strings are made in `arena`. */
bool hone_expr_evaluate(const struct hone_expr *expr, const struct hone_environment *environment,
                        struct hone_arena *arena, struct hone_value *value, struct hone_error *error);

/* Evaluate to one kind. hone_expr_integer takes a float only if it is whole, as in `1024 / 4`. */
bool hone_expr_truth(const struct hone_expr *expr, const struct hone_value *slots, bool *truth,
                     struct hone_error *error);
bool hone_expr_integer(const struct hone_expr *expr, const struct hone_value *slots, int64_t *integer,
                       struct hone_error *error);
bool hone_expr_number(const struct hone_expr *expr, const struct hone_environment *environment,
                      struct hone_value *number, struct hone_error *error);

#endif
