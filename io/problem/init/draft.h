/* A draft of a problem. It is made from the tokens of the source and from what the compiler has said so far, so it is
 * made anew whenever the compiler says more. */
#ifndef HONE_IO_PROBLEM_INIT_DRAFT_H
#define HONE_IO_PROBLEM_INIT_DRAFT_H

#include <stdarg.h>

#include "io/problem/init/follow.h"

enum {
    HONE_GUESSED_SIDE = 1024, /* of a square, where the source tells no size */
};

/* What the compiler has said. Each member is an object, keyed by source text. */
struct hone_findings {
    json_t *missing;   /* the names that it has found undefined */
    json_t *idle;      /* the macros that do not change the kernel's code */
    json_t *rejected;  /* for a macro, a list of the values that do not compile */
    json_t *constants; /* see hone_follower */
    bool is_guessing;  /* it cannot tell which names are missing, so their spelling decides */
};

/* Start with the first five members. */
struct hone_problem_draft {
    struct hone_kernel_file *file;
    const struct hone_findings *findings;
    const bool *reached;        /* for each token */
    const json_t *given_macros; /* the text of each that the program is built with */
    const json_t *captured;     /* the template arguments of a captured launch (init.h); or NULL */

    struct hone_call call; /* the program's first; `caller` is NULL if it has none */
    json_t *parameters, *conditions, *workloads, *defines, *specification;
    json_t *locals, *macros, *sizes; /* see hone_follower */
    json_t *size_sources;            /* the macros and variables that the arguments depend on */
    const char *block[3];            /* expressions; NULL for 1 */
    int grid_axes, block_axes;       /* how many the kernel reads */
    const char *guessed_input;       /* for each number that the program reads when it runs */
    bool rests_on_input;
    const char *unknown_operand; /* see hone_follower */
    struct hone_bytes notes;     /* lines for the user */
};

/* Gives the problem, and fills `notes`, which the caller frees. `files` has the KernelFile and its CompilerOptions. */
json_t *hone_draft_problem(struct hone_problem_draft *draft, const json_t *files);

/* ---- draft.c ---- */

/* Says what cannot be known, in the notes and in the object's $comment. */
void hone_draft_mark(struct hone_problem_draft *draft, json_t *object, const char *format, ...) HONE_PRINTF(3);

/* The same for any notes. */
void hone_comment(json_t *object, struct hone_bytes *notes, const char *format, va_list values)
    __attribute__((format(printf, 3, 0)));

/* Follows an expression of the call: with the parameters and the sizes by their names, or else as it is today. */
const char *hone_draft_follow(struct hone_problem_draft *draft, struct hone_tokens expression, enum hone_aspect aspect,
                              bool is_symbolic, json_t *sources);

/* The same for what the program gives an argument or a member, or a selected part of that. */
const char *hone_draft_follow_argument(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                                       const struct hone_selection *selection, enum hone_aspect aspect,
                                       bool is_symbolic, json_t *sources);

/* The expression in the call for a parameter, and the name of a symbol. Empty for a member. */
struct hone_tokens hone_draft_given(const struct hone_problem_draft *draft, const struct hone_declaration *declaration);

/* Makes the parameter stand for a name or a number of the caller. */
void hone_draft_bind(struct hone_problem_draft *draft, const char *token, const char *parameter);

/* Whether reached code has the token, or with `axis` ("x") its member of that name. */
bool hone_draft_reads(const struct hone_problem_draft *draft, const char *name, const char *axis);

const char *hone_draft_product(struct hone_problem_draft *draft, const char *a, const char *b);
json_t *hone_draft_named(const json_t *list, const char *name); /* NULL if no item has that Name */
json_t *hone_draft_expression(const char *text);                /* a JSON number if it is one */
int64_t hone_draft_integer(const char *text);                   /* 0 unless it is a whole number */

/* ---- parameters.c ---- */

bool hone_is_block_name(const char *name);

/* Keeps the list sorted, with no value twice. */
void hone_draft_add_value(json_t *values, int64_t value);

/* For the threads of a block, or for one side of it. `usual` may be 0. */
json_t *hone_draft_block_values(bool is_side, int64_t usual);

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

/* ---- elements.c ---- */

/* A declaration, as the compiler has corrected it. */
struct hone_element {
    const struct hone_declaration *declaration;
    const char *name;      /* its Type */
    struct hone_type type; /* that of the first value for a Type axis */
    int64_t scalars;       /* of `type` in one of the source's elements */
    int indirections;
    const struct hone_declaration *members; /* the first, if it is a struct that they describe */
};

struct hone_element hone_draft_element(const struct hone_problem_draft *draft,
                                       const struct hone_declaration *declaration);

/* A struct of numbers of one type, with no padding, as so many scalars. Any other element stays as it is. */
struct hone_element hone_draft_flatten(const struct hone_problem_draft *draft, struct hone_element element);

bool hone_is_count(struct hone_element element);

/* Whether what the element points to is stated by its fields: pointers, tensor maps or structs. */
bool hone_is_table(const struct hone_problem_draft *draft, struct hone_element element);

/* Whether random bytes in it could be taken for an address. */
bool hone_may_hold_pointers(const struct hone_problem_draft *draft, struct hone_element element);

/* Whether the kernel seems to write to a member of a struct that is in device memory. */
bool hone_draft_writes_member(const struct hone_problem_draft *draft, const struct hone_declaration *member);

/* One more than the greatest subscript that the kernel gives the name; 0 unless all are numbers. With none, a table of
 * pointers has 0 and any other 1. */
int64_t hone_draft_used_length(const struct hone_problem_draft *draft, struct hone_element element);

/* The length of an array along an axis, where axis 0 is that of its last subscript. NULL if it is not known. */
const char *hone_draft_side(const struct hone_problem_draft *draft, const struct hone_declaration *array, int axis,
                            bool is_symbolic);

/* The elements of an array, over all its axes; 0 if that is not known. */
int64_t hone_draft_length(const struct hone_problem_draft *draft, const struct hone_declaration *array);

/* ---- sizes.c ---- */

/* Adds a Runtime axis for each size that the program passes. */
void hone_draft_sizes(struct hone_problem_draft *draft);

/* The count as a product of the sizes or as a padded size, if it is one. */
const char *hone_draft_count(struct hone_problem_draft *draft, int64_t count);

/* Side `axis` of the guessed problem. A new Runtime axis for it gets its name from `name`. */
const char *hone_draft_guessed_size(struct hone_problem_draft *draft, const char *name, int axis);

/* What the program gives the selected part of the element: the Size of a vector, or a scalar's value. NULL if unknown.
 */
const char *hone_draft_vector_size(struct hone_problem_draft *draft, struct hone_element element,
                                   const struct hone_selection *selection);
const char *hone_draft_scalar_value(struct hone_problem_draft *draft, struct hone_element element,
                                    const struct hone_selection *selection);

/* With `is_row` it is one side of a matrix. */
const char *hone_draft_guessed_elements(struct hone_problem_draft *draft, bool is_row);

/* ---- tensor_maps.c ---- */

/* Gives a TensorMap for the declaration, and adds to `vector` the Type, Size and AccessType of its
 * tensor. `is_guessed` is set if the program does not tell all. */
json_t *hone_draft_tensor_map(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                              json_t *vector, bool *is_guessed);

/* ---- arguments.c ---- */

void hone_draft_arguments(struct hone_problem_draft *draft);

/* Fields and a comment read best at the end of their line. */
void hone_draft_order_keys(json_t *list);

#endif
