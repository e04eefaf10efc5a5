/* A draft of a problem. It is made from the tokens of the source and from what the compiler has said so far, so it is
 * made anew whenever the compiler says more. */
#ifndef HONE_IO_PROBLEM_INIT_DRAFT_H
#define HONE_IO_PROBLEM_INIT_DRAFT_H

#include "io/problem/init/call.h"

enum {
    HONE_GUESSED_SIDE = 1024, /* of a square, where the source tells no size */
};

/* What the compiler has said. Each member is an object, keyed by source text. */
struct hone_findings {
    json_t *missing;   /* the names that it has found undefined */
    json_t *idle;      /* the macros that do not change the kernel's code */
    json_t *rejected;  /* for a macro, a list of the values that do not compile */
    json_t *constants; /* see hone_follower */
    json_t *types;     /* for each argument, by its number: Type (if it is a number), bytes, indirections, is_const */
    bool is_guessing;  /* it cannot tell which names are missing, so their spelling decides */
};

/* Start with the first four members. */
struct hone_problem_draft {
    struct hone_kernel_file *file;
    const struct hone_findings *findings;
    const bool *reached;  /* for each token */
    bool is_for_compiler; /* it must be readable, even if that takes a wrong value */

    struct hone_call call; /* the program's first; `caller` is NULL if it has none */
    json_t *parameters, *conditions, *workloads, *defines, *specification;
    json_t *locals, *macros, *sizes; /* see hone_follower */
    json_t *size_sources;            /* the macros and variables that the arguments depend on */
    const char *block[3];            /* expressions; NULL for 1 */
    int grid_axes, block_axes;       /* how many the kernel reads */
    const char *guessed_input;       /* for each number that the program reads when it runs */
    bool rests_on_input;
    struct hone_bytes notes; /* lines for the user */
};

/* Gives the problem, and fills `notes`, which the caller frees. `files` has the KernelFile and its CompilerOptions. */
json_t *hone_draft_problem(struct hone_problem_draft *draft, const json_t *files);

/* ---- draft.c ---- */

/* Says what cannot be known, in the notes and in the object's $comment. */
void hone_draft_mark(struct hone_problem_draft *draft, json_t *object, const char *format, ...) HONE_PRINTF(3);

/* Follows an expression of the call: with the parameters and the sizes by their names, or else as it is today. */
const char *hone_draft_follow(struct hone_problem_draft *draft, struct hone_tokens expression, enum hone_aspect aspect,
                              bool is_symbolic, json_t *sources);

/* Makes the parameter stand for a name or a number of the caller. */
void hone_draft_bind(struct hone_problem_draft *draft, const char *token, const char *parameter);

/* Whether reached code has the token, or with `axis` ("x") its member of that name. */
bool hone_draft_reads(const struct hone_problem_draft *draft, const char *name, const char *axis);

json_t *hone_draft_named(const json_t *list, const char *name); /* NULL if no item has that Name */
json_t *hone_draft_expression(const char *text);                /* a JSON number if it is one */
int64_t hone_draft_integer(const char *text);                   /* 0 unless it is a whole number */

/* ---- parameters.c ---- */

bool hone_is_block_name(const char *name);

/* Adds the parameters and axes of the template, and sets the kernel's name. */
void hone_draft_template(struct hone_problem_draft *draft);
void hone_draft_macros(struct hone_problem_draft *draft);

/* Adds a parameter that no macro stands for, for an axis of the block. `usual` may be 0. With `is_total` it counts all
 * threads, whatever axes the kernel reads. Returns its name. */
const char *hone_draft_block_parameter(struct hone_problem_draft *draft, int axis, int64_t usual, bool is_total);

/* ---- launch.c ---- */

/* The first sets `block`, and the second writes the keys for sizes. */
void hone_draft_block(struct hone_problem_draft *draft);
void hone_draft_launch(struct hone_problem_draft *draft);

/* ---- arguments.c ---- */

/* Adds a Runtime axis for each size that the program passes. */
void hone_draft_sizes(struct hone_problem_draft *draft);
void hone_draft_arguments(struct hone_problem_draft *draft);

/* The count as a product of the sizes or as a padded size, if it is one. */
const char *hone_draft_count(struct hone_problem_draft *draft, int64_t count);

#endif
