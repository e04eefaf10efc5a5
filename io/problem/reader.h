/* What the parts of the problem reader share. A function that returns false has put a fault in `reader->error`. */
#ifndef HONE_IO_PROBLEM_READER_H
#define HONE_IO_PROBLEM_READER_H

#include <jansson.h>

#include "core/problem/step.h"
#include "core/sweep/result.h"
#include "io/problem/read.h"

enum {
    HONE_MAX_TEXT_BYTES = 64 << 20, /* of the problem file, a kernel or a header */
    HONE_MAX_VALUES = 100000,       /* of a parameter or axis */
    HONE_MAX_TYPES = 64,            /* of a Type axis */
    HONE_MAX_WORKLOADS = 16384,
    HONE_MAX_ARGUMENTS = 1024,
    HONE_MAX_KERNEL_FILES = 64, /* of one program */
    HONE_MAX_METRICS = 256,
    HONE_MAX_NAME_BYTES = 200,
    HONE_MAX_TYPE_BYTES = 1 << 20,
};

/* How the warning of an unknown key starts, after the place in the file. */
#define HONE_UNKNOWN_KEY "the unknown key"

/* A value in the problem file. `json` is NULL if the key is absent or null. */
struct hone_node {
    json_t *json;
    const char *path; /* "KernelSpecification.Arguments[2]"; "" for the whole file */
};

struct hone_t1 {
    struct hone_problem *problem;
    struct hone_arena *arena; /* the problem's */
    struct hone_arena scratch;
    struct hone_error *error;
    bool offline;                        /* every file is in the snapshot already */
    const struct hone_snapshot *earlier; /* may know the digests of data files; or NULL */

    struct hone_node root, specification;
    struct hone_dimension *dimensions;
    struct hone_node *dimension_nodes;
    bool replaces[HONE_MAX_DIMENSIONS]; /* its Replace is true */
    struct hone_argument *arguments;
    struct hone_node *argument_nodes;
    struct hone_scope scope;              /* dimensions, limits, sizeof and ProblemSize */
    struct hone_name *names;              /* those of `scope`, with room for ProblemSize */
    const struct hone_expr *problem_size; /* as a list; may be NULL */

    const char **warnings;
    size_t warning_count, warning_capacity;
};

/* ---- node.c. If a node is absent, these succeed and leave the caller's default in place. ---- */

struct hone_node hone_t1_member(struct hone_t1 *reader, struct hone_node object, const char *key);
struct hone_node hone_t1_item(struct hone_t1 *reader, struct hone_node list, size_t index);

/* "gemm.json: KernelSpecification.Arguments[2]", in the problem's arena. */
const char *hone_t1_place(struct hone_t1 *reader, struct hone_node node);

bool hone_t1_fail(struct hone_t1 *reader, struct hone_node node, const char *format, ...) HONE_PRINTF(3);
void hone_t1_warn(struct hone_t1 *reader, struct hone_node node, const char *format, ...) HONE_PRINTF(3);

/* Puts the node's place in front of a failure that has happened. */
bool hone_t1_blame(struct hone_t1 *reader, struct hone_node node);

/* Fails unless `object` has the key. The message names a likely misspelling, or else shows the value `example`. */
bool hone_t1_need(struct hone_t1 *reader, struct hone_node object, const char *key, const char *example);

/* Checks that the node is an object, and warns of each key that is not in `keys`, unless that is NULL. */
bool hone_t1_object(struct hone_t1 *reader, struct hone_node node, const char *const *keys);
bool hone_t1_list(struct hone_t1 *reader, struct hone_node node, size_t most, uint32_t *count);

bool hone_t1_text(struct hone_t1 *reader, struct hone_node node, const char **text); /* in the problem's arena */
bool hone_t1_flag(struct hone_t1 *reader, struct hone_node node, bool *flag);
bool hone_t1_amount(struct hone_t1 *reader, struct hone_node node, double *amount); /* finite and not negative */
bool hone_t1_whole(struct hone_t1 *reader, struct hone_node node, int64_t least, int64_t most, int64_t *whole);
bool hone_t1_identifier(struct hone_t1 *reader, struct hone_node node, const char **name);

/* The index of the node's text in `names`, in any letter case. */
bool hone_t1_choice(struct hone_t1 *reader, struct hone_node node, const char *const *names, size_t count, int *choice);

/* A number, bool or string as it stands. */
bool hone_t1_value(struct hone_t1 *reader, struct hone_node node, struct hone_value *value);

/* A number, or what a constant expression gives. The node must not be absent. */
bool hone_t1_number(struct hone_t1 *reader, struct hone_node node, struct hone_value *number);

/* A string is compiled; a number or bool is a constant. */
bool hone_t1_expr(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                  const struct hone_expr **expr);

/* Read a JSON list of expressions as one expression: the list, or its product. A lone expression is a list of one. */
bool hone_t1_expr_list(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                       const struct hone_expr **expr);
bool hone_t1_expr_product(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                          const struct hone_expr **expr);

/* The length of a list, where a value that is no list counts as a list of itself; and an item of it. */
size_t hone_t1_length(struct hone_node node);
struct hone_node hone_t1_each(struct hone_t1 *reader, struct hone_node node, size_t index);

/* ---- keys.c. The keys of each object, ending in NULL. docs/problem.schema.json defines each list too. ---- */

extern const char *const hone_keys_problem[], *const hone_keys_space[], *const hone_keys_parameter[];
extern const char *const hone_keys_condition[], *const hone_keys_workload[], *const hone_keys_search[];
extern const char *const hone_keys_attribute[], *const hone_keys_budget[], *const hone_keys_objective[];
extern const char *const hone_keys_specification[], *const hone_keys_reference[], *const hone_keys_launch[];
extern const char *const hone_launch_size_keys[], *const hone_fill_keys[];
extern const char *const hone_keys_group[], *const hone_keys_sizes[], *const hone_keys_argument[];
extern const char *const hone_keys_check[], *const hone_keys_expected[], *const hone_keys_tensor_map[];

/* ---- scope.c ---- */

/* JSON's `true` and `false`, and sizeof of each scalar type. */
const struct hone_scope *hone_t1_constants(struct hone_t1 *reader);

/* Lays out the slots and makes `reader->scope`, once the dimensions are known. */
bool hone_t1_open_scope(struct hone_t1 *reader);
bool hone_t1_read_problem_size(struct hone_t1 *reader);

/* The value of an expression that depends on nothing. False, with no fault, for any other. */
bool hone_t1_constant(struct hone_t1 *reader, const struct hone_expr *expr, struct hone_value *value);

/* ---- sections/ ---- */

bool hone_t1_read_dimensions(struct hone_t1 *reader);
/* The types of a Type axis or a type parameter, with their Spelling. */
bool hone_t1_read_types(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *dimension);
/* As hone_type_parse, with the padding of the kernel's language. */
bool hone_t1_parse_type(struct hone_t1 *reader, const char *name, struct hone_type *type);
/* Whether a TypeSize on an axis makes this type's name that of raw bytes, as it did in hone 0.1.0 and its stores. */
bool hone_t1_yields_to_type_size(struct hone_type type);
bool hone_t1_read_values(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *dimension);
bool hone_t1_read_conditions(struct hone_t1 *reader);
bool hone_t1_read_goal(struct hone_t1 *reader); /* Search, Budget, Metrics and Objective */
bool hone_t1_read_baseline(struct hone_t1 *reader);
bool hone_t1_read_arguments(struct hone_t1 *reader);
bool hone_t1_read_checks(struct hone_t1 *reader);
bool hone_t1_read_programs(struct hone_t1 *reader);

/* Type parameters. The first finds them among the parameters. The second gives a Baseline their reference types. The
 * third, once the checks are known, refuses what they cannot be, and gives a problem with no reference one. */
bool hone_t1_read_type_parameters(struct hone_t1 *reader);
bool hone_t1_widen_baseline(struct hone_t1 *reader, struct hone_node map, hone_choice *baseline);
bool hone_t1_settle_precisions(struct hone_t1 *reader);

/* Fails for a name that is no argument, naming the nearest. */
bool hone_t1_find_argument(struct hone_t1 *reader, struct hone_node node, uint32_t *index);

/* The names in the expressions of a scalar or view, which are evaluated for each launch. */
struct hone_scope hone_t1_passed_scope(struct hone_t1 *reader, uint32_t index);

bool hone_t1_read_view(struct hone_t1 *reader, uint32_t index);

/* The fill of argument `index`, or with `expected` that of its expected output. */
bool hone_t1_read_fill(struct hone_t1 *reader, struct hone_node node, uint32_t index, bool expected,
                       struct hone_fill *fill);

/* Whether the JSON of a program or group names a Launcher, at any depth. */
bool hone_t1_has_launcher(json_t *program);

/* The KernelFile of a program, or else the first that one of its launches has. It may be absent. */
struct hone_node hone_t1_first_file(struct hone_t1 *reader, struct hone_node program);

/* The files that a program's launches use, in the order of their first use. */
struct hone_kernel_files {
    struct hone_node usual; /* the KernelFile of a launch that has none; may be absent */
    struct hone_file files[HONE_MAX_KERNEL_FILES];
    uint32_t count;
};

/* Gives the number of the file that a KernelFile names, and adds it if it is new. */
bool hone_t1_number_file(struct hone_t1 *reader, struct hone_node node, struct hone_kernel_files *files,
                         uint32_t *number);

/* The steps of a program whose language is known. `node` is the KernelSpecification or its ReferenceKernel. */
bool hone_t1_read_steps(struct hone_t1 *reader, struct hone_node node, struct hone_program *program,
                        struct hone_kernel_files *files);

/* ---- validate.c, fingerprints.c ---- */

/* Evaluates each workload's sizes, fills and launches, to report the faults that need no device. */
bool hone_t1_validate(struct hone_t1 *reader);
void hone_t1_gather_fingerprints(struct hone_t1 *reader);

#endif
