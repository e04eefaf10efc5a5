/* How the program itself calls its kernel: the sizes, the scalars and the shape of the launch. A compiler cannot tell
 * these, so names are followed back through assignments, callers and macros. What that cannot settle stays unknown. */
#ifndef HONE_IO_PROBLEM_INIT_FOLLOW_H
#define HONE_IO_PROBLEM_INIT_FOLLOW_H

#include <jansson.h>

#include "io/problem/init/call.h"

enum hone_aspect {
    HONE_ASPECT_X, /* a number's value, too */
    HONE_ASPECT_Y,
    HONE_ASPECT_Z,
    HONE_ASPECT_BYTES, /* that were allocated for a pointer; 0 for a null one */
};

/* A part of a value: a member of a struct or an element of an array, and then perhaps a part of that. The parts of a
 * tensor map are the arguments of cuTensorMapEncodeTiled. */
struct hone_selection {
    const char *member; /* NULL for an element */
    size_t number;      /* its place in a list of values; HONE_ABSENT if that is not known */
    const struct hone_selection *inner;
    bool is_zeroed; /* by a list that leaves it out */
};

struct hone_selection hone_select_member(const struct hone_declaration *member, const struct hone_selection *inner);

/* The JSON members are objects, keyed by source text. Those that are only read may be NULL. */
struct hone_follower {
    struct hone_kernel_file *file;
    const struct hone_call *call;
    const struct hone_selection *selection; /* of the expression; NULL for all of it */
    const json_t *locals;                   /* the expressions that stand for names and numbers of the caller */
    const json_t *macros;                   /* the same for macros, anywhere */
    const json_t *sizes;                    /* the names for values of variables, keyed by the value */
    const json_t *size_sources;             /* the macros and variables that the sizes come from */
    const char *input;                      /* stands for a number that the program reads when it runs; may be NULL */
    const char *unknown;                    /* likewise, for any operand that cannot be followed */
    json_t *constants; /* the compiler's values of constant expressions; one that is missing is added as null */
    json_t *sources;   /* gets the macros and the caller's variables that the result came from, with their values */
};

/* The key in `locals` for a number on one side of a dim3, which there counts before the number's own. */
const char *hone_side_key(struct hone_arena *arena, const char *digits, enum hone_aspect side);

/* An aspect of an expression in the call, as an expression of hone's; NULL if it is not known. */
const char *hone_follow(const struct hone_follower *follower, struct hone_tokens expression, enum hone_aspect aspect);

#endif
