/* Inside core/expr: one evaluation of a tree.
 *
 * A failure sticks: the first one is recorded, the operation yields 0, and loops end. So operations pass plain values
 * in registers, and one test at the end is enough. */
#ifndef HONE_CORE_EXPR_EVALUATION_H
#define HONE_CORE_EXPR_EVALUATION_H

#include "core/expr/tree.h"

struct hone_evaluation {
    const char *text;
    const struct hone_value *slots;
    const struct hone_environment *environment;
    struct hone_value *locals; /* HONE_EXPR_MAX_LOOPS of them */
    struct hone_arena *arena;
    struct hone_error *error;
    uint64_t steps, random_calls;
    bool failed;
};

/* evaluate.c */

struct hone_value hone_evaluate_node(struct hone_evaluation *run, const struct hone_expr_node *node);

/* hone_evaluate_node, with an inline shortcut for constants and slots. */
static inline struct hone_value hone_evaluate(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    if (node->kind == HONE_NODE_CONSTANT)
        return node->value;
    return node->kind == HONE_NODE_SLOT ? run->slots[node->slot] : hone_evaluate_node(run, node);
}

__attribute__((cold)) struct hone_value hone_evaluation_fail(struct hone_evaluation *run,
                                                             const struct hone_expr_node *node, const char *format, ...)
    HONE_PRINTF(3);

/* Count work toward HONE_EXPR_MAX_STEPS; false once the evaluation has failed. A value costs steps by its size. */
bool hone_evaluation_spend(struct hone_evaluation *run, const struct hone_expr_node *node, uint64_t steps);
bool hone_evaluation_spend_on(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value value);

/* "an integer", "a list". */
const char *hone_value_noun(struct hone_value value);

/* operators.c */

struct hone_value hone_apply_unary(struct hone_evaluation *run, const struct hone_expr_node *node,
                                   enum hone_operator operation, struct hone_value a);
struct hone_value hone_apply_binary(struct hone_evaluation *run, const struct hone_expr_node *node,
                                    enum hone_operator operation, struct hone_value a, struct hone_value b);
bool hone_apply_comparison(struct hone_evaluation *run, const struct hone_expr_node *node, enum hone_operator operation,
                           struct hone_value a, struct hone_value b);

/* sequences.c */

/* The items of a list, or the numbers of a range. */
struct hone_sequence {
    const struct hone_value *items; /* NULL for a range */
    int64_t start, step;
    uint64_t count;
};

struct hone_sequence hone_sequence_of(struct hone_evaluation *run, const struct hone_expr_node *node);
struct hone_value hone_sequence_at(const struct hone_sequence *sequence, uint64_t index);

/* Reads the items of a sequence one by one. */
struct hone_fold {
    void (*take)(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item);
    const struct hone_expr_node *node; /* where a failure is reported */
    struct hone_value result, sought;
    enum hone_operator beats; /* min and max: how a better item compares with `result` */
    uint64_t count;           /* of the items before this one */
    bool done;                /* set by `take` when the rest cannot matter */
};

void hone_fold_over(struct hone_evaluation *run, const struct hone_expr_node *sequence, struct hone_fold *fold);
struct hone_value hone_collect(struct hone_evaluation *run, const struct hone_expr_node *sequence);
struct hone_value hone_make_list(struct hone_evaluation *run, const struct hone_expr_node *node);
struct hone_value hone_sequence_item(struct hone_evaluation *run, const struct hone_expr_node *node,
                                     struct hone_value sequence, struct hone_value index);

/* Python's `a * times + b`, for two strings or two lists. */
struct hone_value hone_sequence_join(struct hone_evaluation *run, const struct hone_expr_node *node,
                                     struct hone_value a, int64_t times, struct hone_value b);

/* Python's `in`. A range or comprehension is searched without building its list. */
bool hone_sequence_has(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value sequence,
                       struct hone_value item);
bool hone_sequence_yields(struct hone_evaluation *run, const struct hone_expr_node *sequence, struct hone_value item);

/* functions.c */

/* How the result of a call with one number follows that number. */
enum hone_slope {
    HONE_SLOPE_ANY,
    HONE_SLOPE_RISING,   /* a float that never falls as the number rises */
    HONE_SLOPE_ROUNDING, /* likewise an integer, which is the number itself if that is whole */
};

struct hone_function {
    const char *name;
    uint32_t least, most; /* arguments */
    struct hone_value (*call)(struct hone_evaluation *run, const struct hone_expr_node *node);
    double (*real)(double); /* what `call` applies, where several functions share it */
    enum hone_slope slope;
};

/* NULL if there is none; then `nearest` is the name most like it. */
const struct hone_function *hone_function_find(const char *name, const char **nearest);

#endif
