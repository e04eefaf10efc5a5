/* A tuning problem as plain data. io/problem/read.h makes one; nothing changes it afterwards. */
#ifndef HONE_CORE_PROBLEM_PROBLEM_H
#define HONE_CORE_PROBLEM_PROBLEM_H

#include "core/problem/objective.h"
#include "core/problem/snapshot.h"
#include "core/problem/source.h"
#include "core/problem/types.h"
#include "core/space/space.h"

enum hone_fill_kind {
    HONE_FILL_CONSTANT,  /* every scalar is `value` */
    HONE_FILL_RANDOM,    /* uniform in [low, high) */
    HONE_FILL_SORTED,    /* the same, in ascending order */
    HONE_FILL_GENERATOR, /* scalar number i is `value`; array number a is argument a, which comes earlier */
    HONE_FILL_RAW,       /* the bytes of `file` */
    HONE_FILL_HDF,       /* `dataset` in `file`, converted to the argument's type */
};

/* The fill of a vector or symbol uses no parameter. A scalar's `value` may use parameters and indices. */
struct hone_fill {
    enum hone_fill_kind kind;
    const struct hone_expr *value;
    const struct hone_expr *low, *high; /* NULL for 0, and for the type's usual upper end */
    uint64_t seed;                      /* of RandomSeed and the argument's place */
    const struct hone_file *file;
    const char *dataset;
    bool is_unstated; /* the problem gives no fill, and this is the zero that an output then starts as */
};

enum hone_reduce {
    HONE_REDUCE_NONE,
    HONE_REDUCE_SUM,
    HONE_REDUCE_SORTED,
};

/* How an output is compared. A tolerance that the problem does not give is NaN. */
struct hone_check {
    bool enabled; /* false for inputs, scalars and scratch space */
    double relative, absolute;
    double total_absolute;     /* T1's AbsoluteDifference: a bound on the sum of all differences */
    double max_relative_error; /* a bound on the column relative_error */
    uint64_t max_mismatches;
    const struct hone_expr *count; /* NULL for all elements */
    enum hone_reduce reduce;
    const struct hone_fill *reference_fill; /* from ReferenceArguments; may be NULL */
    const struct hone_fill *captured_fill;  /* from CapturedOutputs; may be NULL */
};

enum hone_memory {
    HONE_MEMORY_SCALAR,
    HONE_MEMORY_VECTOR,
    HONE_MEMORY_LOCAL,
    HONE_MEMORY_SYMBOL, /* fills the device symbol of its name, and is not passed */
    HONE_MEMORY_VIEW,   /* a pointer into a vector, or a tensor map of it */
};

/* The expressions of a view. From SIZES on they are those of its TensorMap, and the first four of those are lists. */
enum hone_view_key {
    HONE_VIEW_OFFSET,
    HONE_VIEW_SIZES,
    HONE_VIEW_STRIDES,
    HONE_VIEW_BOX,
    HONE_VIEW_ELEMENT_STRIDES,
    HONE_VIEW_SWIZZLE,
    HONE_VIEW_INTERLEAVE,
    HONE_VIEW_L2_PROMOTION,
    HONE_VIEW_NAN_FILL,
    HONE_VIEW_KEY_COUNT,
};

extern const char *const hone_view_keys[HONE_VIEW_KEY_COUNT];

enum hone_access {
    HONE_ACCESS_READ_WRITE,
    HONE_ACCESS_READ_ONLY,
    HONE_ACCESS_WRITE_ONLY,
};

/* The fields of a struct are arguments too, and follow it in the problem's list. */
struct hone_argument {
    const char *name;                       /* "argument 3" if the file gives none */
    const char *place;                      /* for messages: "gemm.json: KernelSpecification.Arguments[2]" */
    struct hone_type type;                  /* no lanes for a struct, and for a view that has its vector's type */
    const struct hone_dimension *type_axis; /* may be NULL; else it gives the type: see hone_argument_type */
    enum hone_memory memory;
    bool fills_symbol; /* a vector that also fills the symbol of its name, if there is one */
    enum hone_access access;
    const struct hone_expr *size; /* elements; NULL for a scalar, and for a symbol of one element */
    struct hone_fill fill;
    struct hone_check check;
    bool is_passed; /* to a launch that names no Arguments */

    const uint32_t *fields; /* of a struct, whatever its memory */
    uint32_t field_count;
    const struct hone_argument *whole; /* of a field, its struct */
    uint32_t stated_bytes;             /* a struct's TypeSize, or 0 */
    int64_t field_offset;              /* a field's FieldOffset, or -1 */
    uint32_t array_length;             /* of a scalar or struct that is an array inside a struct; else 0 */
    /* A field that the kernel writes in device memory. It is filled and compared as a vector, whose elements are copied
     * to their places in the structs before a run, and back after it. */
    bool is_in_place;

    uint32_t viewed;
    const struct hone_expr *view[HONE_VIEW_KEY_COUNT]; /* NULL where it is left out */
};

static inline bool hone_argument_is_tensor_map(const struct hone_argument *argument)
{
    return argument->view[HONE_VIEW_SIZES] != NULL;
}

static inline bool hone_argument_has_buffer(const struct hone_argument *argument)
{
    return argument->memory == HONE_MEMORY_VECTOR || argument->memory == HONE_MEMORY_SYMBOL;
}

/* Whether a kernel or a struct gets it as an address. */
static inline bool hone_argument_is_address(const struct hone_argument *argument)
{
    return argument->memory != HONE_MEMORY_SCALAR && !argument->is_in_place;
}

/* Whether it is a field, at any depth, of structs in device memory. */
static inline bool hone_argument_is_stored(const struct hone_argument *argument)
{
    return argument->whole && (hone_argument_has_buffer(argument->whole) || hone_argument_is_stored(argument->whole));
}

struct hone_step; /* a launch, or a repeated group of steps: core/problem/step.h */

#define HONE_UNROLL_PREFIX "hone_unroll_by_"
#define HONE_VALUE_PREFIX "hone_value_of_"
#define HONE_TUNER_MACRO "kernel_tuner"

enum {
    HONE_SIZE_MACRO_COUNT = 6,
    HONE_MAX_NESTING = 16,                /* of groups of launches */
    HONE_MAX_SIZE_COMBINATIONS = 1 << 22, /* of the parameters that one argument's Size uses */
};

/* Kernel Tuner's macros for the block along x, y and z, then for the grid. */
extern const char *const hone_size_macros[HONE_SIZE_MACRO_COUNT];

/* The kernels of one file, and the order in which kernels are launched. Where launches have files of their own, the
 * program is a chain with a link for each, and all links have the same steps. */
struct hone_program {
    enum hone_language language;
    enum hone_compiler_kind compiler;
    bool has_launchers; /* as in hone_source */
    bool returns_time;  /* likewise */
    bool is_reference;  /* it is the ReferenceKernel */
    const char *path;
    const char *text; /* after a #line, with its #include lines rewritten to the names in `headers` */
    const struct hone_header *headers;
    uint32_t header_count;
    const char *const *options; /* as in hone_source, before {NAME} is replaced */
    uint32_t option_count;
    uint64_t options_digest; /* of CompilerOptions; it stays the same when the problem's folder moves */
    const char *tested;      /* names each macro that can decide which lines the compiler reads; NULL if any can */
    const struct hone_step *steps;
    uint32_t step_count;
    bool has_unseen_tests;   /* a macro may ask whether a header exists, which the compiler then need not read */
    bool has_further_source; /* which reads its headers from the disk, and not their copies */
    const bool *declares;    /* for each argument: it is a Symbol that this file must have */
    const bool *is_macro;    /* for each dimension */
    const bool *is_replaced; /* for each dimension: the source's own #define now gives its HONE_VALUE_PREFIX macro */
    const bool *is_unrolled; /* for each dimension: a pragma that named it has become its HONE_UNROLL_PREFIX macro */
    /* For each replaced dimension, how the number in its #define ends: "U", ".f", "." for a double, or "" for an int
     * and for what is no number. NULL if that line is a switch. */
    const char *const *replaced_types;
    bool wants_size[HONE_SIZE_MACRO_COUNT]; /* the source mentions that macro, and nothing else defines it */
    const struct hone_program *next;
};

/* Whether hone calls it as a host function, which takes no launch sizes and shares the memory of its caller. */
static inline bool hone_program_is_called(const struct hone_program *program)
{
    return program->has_launchers || hone_language_is_host(program->language);
}

struct hone_define {
    const char *name;
    const struct hone_expr *value;
};

struct hone_metric {
    const char *name;
    const struct hone_expr *value;
    bool is_timed; /* as in struct hone_objective */
};

/* Where the expected values come from, for outputs that have no `check.reference_fill`. */
enum hone_reference_kind {
    HONE_REFERENCE_NONE, /* there is no such output */
    HONE_REFERENCE_KERNEL,
    HONE_REFERENCE_BASELINE,
    HONE_REFERENCE_VOTE,
};

/* The file's Search and Budget. 0 or NULL is "not given". */
struct hone_search_request {
    const char *strategy;
    uint64_t evaluations;
    double fraction; /* of the valid configurations */
    double seconds;
};

/* Something that stored rows depend on. If its digest changes, they are meaningless. */
struct hone_fingerprint {
    const char *name; /* completes "… has changed": "the header in_place.h", "the size of argument x at N=1024" */
    uint64_t digest;
    bool optional; /* it may come or go, as with a workload that is added */
};

/* How the names of two kinds of fingerprint start. */
#define HONE_DATA_FINGERPRINT "the data file "
#define HONE_OPTIONS_FINGERPRINT "the list of compiler options and headers"

struct hone_problem {
    const char *name; /* the file's name without folder and extension */
    const char *path; /* as the user gave it */
    struct hone_snapshot snapshot;

    struct hone_layout layout;
    const struct hone_condition *conditions; /* those that make the space */
    uint32_t condition_count;
    const struct hone_condition *late_conditions; /* see condition_sorting.h; a false one is `unsupported` */
    uint32_t late_condition_count;

    struct hone_program program;
    const struct hone_program *reference_kernel; /* NULL without a ReferenceKernel */
    const hone_choice *baseline;                 /* a configuration; NULL without a Baseline */
    enum hone_reference_kind reference_kind;
    bool is_own_reference;    /* it tunes types and names no reference, so a copy of `program` is the ReferenceKernel */
    bool is_captured;         /* it has CapturedOutputs, which its reference kernel or baseline must give */
    const bool *is_macro;     /* for each dimension */
    const bool *seems_unused; /* for each parameter: it is a macro that neither the kernel nor its headers name */
    const struct hone_define *defines;
    uint32_t define_count;
    const struct hone_argument *arguments;
    uint32_t argument_count;

    const struct hone_metric *metrics;
    uint32_t metric_count;
    struct hone_objectives objectives;
    bool has_objective; /* the file gives one */
    bool needs_energy;  /* a metric or an objective uses energy or power */
    struct hone_search_request search;

    const struct hone_fingerprint *fingerprints;
    uint32_t fingerprint_count;
    const char *const *warnings; /* for rank 0 to print once */
    uint32_t warning_count;

    uint32_t slot_count;   /* of the environment of its expressions; slot d is dimension d */
    uint32_t element_slot; /* `i`, of a generator or of an array of structs */
    uint32_t runtime_slot; /* the first Runtime axis, or layout.count if there is none */
    uint32_t limit_slot;   /* the first of HONE_LIMIT_COUNT */
    uint32_t index_slot;   /* the first of HONE_MAX_NESTING: the Index of a group at each depth */
    uint32_t column_slot;  /* the first result column; the metrics follow the columns */
    struct hone_arena arena;
};

void hone_problem_destroy(struct hone_problem *problem);

/* Fills `problem->slot_count` slots for a point on a device. Without a device (NULL) the limits are those of a typical
 * GPU, which serves `hone check --arch`. */
void hone_problem_bind(const struct hone_problem *problem, const hone_choice *point,
                       const struct hone_device_info *device, struct hone_value *slots);

/* The space of one variant, and what it is made from. */
struct hone_space_spec hone_problem_space_spec(const struct hone_problem *problem, uint32_t variant,
                                               struct hone_shard shard);
struct hone_space *hone_problem_space(const struct hone_problem *problem, uint32_t variant, struct hone_shard shard,
                                      struct hone_error *error);

/* Whether the variant has the space of the one before it: they are siblings, and no condition tells siblings apart. */
bool hone_problem_repeats_space(const struct hone_problem *problem, uint32_t variant);

/* Writes the defaults as a point of the variant's first case. `space` is that variant's whole space. */
void hone_problem_defaults(const struct hone_problem *problem, const struct hone_space *space, uint32_t variant,
                           hone_choice *point);

/* Whether an expression, which may be NULL, reads a Runtime axis; and whether it reads a device's limit. */
bool hone_problem_uses_runtime(const struct hone_problem *problem, const struct hone_expr *expr);
bool hone_problem_uses_limits(const struct hone_problem *problem, const struct hone_expr *expr);

/* The program that computes the expected output: the ReferenceKernel, or else the problem's own, at the baseline. */
static inline const struct hone_program *hone_problem_reference_program(const struct hone_problem *problem)
{
    return problem->reference_kind == HONE_REFERENCE_KERNEL ? problem->reference_kernel : &problem->program;
}

/* Whether any output is compared. */
bool hone_problem_has_checks(const struct hone_problem *problem);

/* The type of one element. A struct is so many raw bytes. */
struct hone_type hone_argument_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                    const hone_choice *point);

/* The elements of a vector, symbol or local argument, with the slots of a point. */
bool hone_argument_elements(const struct hone_argument *argument, const struct hone_value *slots, uint64_t *elements,
                            struct hone_error *error);

/* The most elements that a vector or symbol has in any configuration, at the workload of `point`. */
bool hone_argument_capacity(const struct hone_problem *problem, const struct hone_argument *argument,
                            const hone_choice *point, const struct hone_device_info *device, uint64_t *elements,
                            struct hone_error *error);

#endif
