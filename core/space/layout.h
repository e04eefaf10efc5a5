/* The dimensions of a problem: its parameters and workload axes, each with a list of values. */
#ifndef HONE_CORE_SPACE_LAYOUT_H
#define HONE_CORE_SPACE_LAYOUT_H

#include "core/expr/value.h"

/* An index into a dimension's values. A *configuration* is an array of one choice for each parameter. A *point* is a
 * configuration followed by one choice for each workload axis, so a point serves wherever a configuration does. */
typedef uint32_t hone_choice;

enum {
    HONE_MAX_DIMENSIONS = 256, /* every reader refuses more, so a point fits on the stack */
    HONE_MAX_PARTS = 16,       /* of a shape */
};

enum hone_dimension_kind {
    HONE_DIMENSION_PARAMETER,
    HONE_DIMENSION_TYPE,
    HONE_DIMENSION_OPERATION,
    HONE_DIMENSION_CONSTANT,
    HONE_DIMENSION_RUNTIME,
};

struct hone_dimension {
    const char *name;
    enum hone_dimension_kind kind;
    enum hone_value_kind type; /* of every value. Lists are the *shapes* of a Runtime axis: integers, as many in each */
    const struct hone_value *values;
    uint32_t count;
    uint32_t retired_count;        /* in a store: values after the first `count`, which only older rows have */
    hone_choice preferred;         /* the problem's Default, or else the first value */
    const double *weights;         /* Runtime: one for each current value; NULL if all are equal */
    const char *const *spellings;  /* the user's source text for each value; the array or an entry may be NULL */
    const uint32_t *type_bytes;    /* of a Type axis or a type parameter: the size of each value */
    const struct hone_type *types; /* likewise, in a problem only: what each value is (core/problem/types.h) */
    /* A type parameter, in a problem only: the reference's choice. If it is `count`, then `values`, `types` and
     * `spellings` have one more entry. */
    hone_choice reference;
    bool changes_output;           /* each value has its own expected output */
    bool selects;                  /* Runtime: each value has its own search and winner */
    const char *const *part_names; /* in a problem only: one for each integer of a shape, then NULL; may be NULL */
};

/* Whether one winner serves all the values of the dimension. */
static inline bool hone_is_case_axis(const struct hone_dimension *dimension)
{
    return dimension->kind == HONE_DIMENSION_RUNTIME && !dimension->selects;
}

/* The order of a layout's dimensions. */
enum hone_dimension_group {
    HONE_GROUP_PARAMETER,
    HONE_GROUP_COMPILE_TIME,
    HONE_GROUP_SELECT,
    HONE_GROUP_CASE,
};

static inline enum hone_dimension_group hone_dimension_group_of(enum hone_dimension_kind kind, bool selects)
{
    if (kind == HONE_DIMENSION_RUNTIME)
        return selects ? HONE_GROUP_SELECT : HONE_GROUP_CASE;
    return kind == HONE_DIMENSION_PARAMETER ? HONE_GROUP_PARAMETER : HONE_GROUP_COMPILE_TIME;
}

struct hone_layout {
    const struct hone_dimension *dimensions;
    uint32_t count, parameter_count;
};

/* Whether it is a parameter whose values are float types: core/problem/precision.h. */
static inline bool hone_is_type_parameter(const struct hone_dimension *dimension)
{
    return dimension->kind == HONE_DIMENSION_PARAMETER && dimension->type_bytes && dimension->type_bytes[0];
}

/* Workloads are numbered with the last axis changing fastest. A *variant* is one combination of the compile-time
 * and Select axes, which has its own search and winner; a *case* is one combination of the other Runtime axes. So
 * workload = variant * case count + case, and a plain problem has one of each. Retired values have no number. */
uint32_t hone_layout_variant_count(const struct hone_layout *layout);
uint32_t hone_layout_case_count(const struct hone_layout *layout);
uint32_t hone_layout_workload_count(const struct hone_layout *layout);
uint32_t hone_layout_workload(const struct hone_layout *layout, const hone_choice *point);
uint32_t hone_layout_variant(const struct hone_layout *layout, const hone_choice *point);

/* *Siblings* are variants that differ only in Select axes, and so share binaries. Their numbers follow each other, so
 * variant / sibling count numbers a *family* of them. Without a Select axis the count is 1. */
uint32_t hone_layout_sibling_count(const struct hone_layout *layout);

/* The dimension after the compile-time axes, and that after the Select axes. Either may be `count`. */
uint32_t hone_first_runtime_axis(const struct hone_layout *layout);
uint32_t hone_first_case_axis(const struct hone_layout *layout);

/* Sets the axes of `point` to those of a workload. */
void hone_layout_set_workload(const struct hone_layout *layout, uint32_t workload, hone_choice *point);

/* Writes the share of each case in the weighted mean. They add up to 1. */
void hone_layout_case_weights(const struct hone_layout *layout, double *weights);

/* Whether the point has no retired value: in dimensions [first, end), or at all. */
bool hone_layout_are_current(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end);
bool hone_layout_is_current(const struct hone_layout *layout, const hone_choice *point);

/* Writes the key that points share exactly when their expected output is the same: `point` with 0 for every parameter
 * that does not change the output. */
void hone_layout_output_key(const struct hone_layout *layout, const hone_choice *point, hone_choice *key);
bool hone_layout_same_output(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b);

/* The index of the dimension with that name, or of the value (retired ones too) in a dimension. False if none. */
bool hone_layout_find(const struct hone_layout *layout, const char *name, uint32_t *index);
bool hone_dimension_find(const struct hone_dimension *dimension, struct hone_value value, hone_choice *choice);

/* The dimension that has that name, or whose shapes have a part with it. False if none. */
bool hone_layout_find_owner(const struct hone_layout *layout, const char *name, uint32_t *index);

/* Appends "NAME=VALUE NAME=VALUE" for dimensions [first, end) of a point. */
void hone_layout_format(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end,
                        struct hone_bytes *text);

#endif
