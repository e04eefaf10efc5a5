/* What follow.c and follow_name.c share, as they call each other. A value that is not known is NULL. */
#ifndef HONE_IO_PROBLEM_INIT_WALK_H
#define HONE_IO_PROBLEM_INIT_WALK_H

#include "io/problem/init/follow.h"

/* A place in a function or a macro. Its parameters come from `call` in `outer`, or else from any caller. */
struct frame {
    const struct hone_definition *function;
    size_t at;
    const struct hone_call *call;
    const struct frame *outer;
};

struct walk {
    const struct hone_follower *follower;
    struct hone_kernel_file *file;
    const struct hone_selection *selection; /* what is wanted of the expression in hand */
    enum hone_aspect side;                  /* of the dim3 that the expression in hand is for */
    int depth, steps;
    size_t variables_met; /* and the sides of a dim3: a name that leads to either is no source */
    bool may_change;      /* the name in hand, in a way that cannot be followed */
    bool is_in_size;      /* where a number is itself, even if the block has the same */
};

static inline const char *look_up(const json_t *object, const char *key)
{
    return key ? json_string_value(json_object_get(object, key)) : NULL;
}

static inline bool is_in_caller(const struct walk *walk, struct frame frame)
{
    return frame.function == walk->follower->call->caller && !frame.outer;
}

extern const char hone_cast_words[];

/* Writes a number in place of an expression that has no names. NULL if it has no value, as 1 // 0 has none. */
const char *hone_fold(struct hone_arena *arena, const char *text);
const char *hone_ask_compiler(struct walk *walk, const char *text);

const char *hone_walk(struct walk *walk, struct frame frame, struct hone_tokens range, enum hone_aspect aspect);
const char *hone_walk_name(struct walk *walk, struct frame frame, const char *name, enum hone_aspect aspect);

/* One size of a dim3 with these arguments; and the selected part of a list such as `{a, b}` or `{.n = b}`. */
const char *hone_walk_dim3(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect);
const char *hone_walk_item(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect);

#endif
