/* The one classification of element types and operations, shared by the problem file, the store and the header. */
#ifndef HONE_CORE_PROBLEM_TYPES_H
#define HONE_CORE_PROBLEM_TYPES_H

#include "core/expr/value.h"

enum hone_type_kind {
    HONE_TYPE_BOOL,
    HONE_TYPE_INT8,
    HONE_TYPE_INT16,
    HONE_TYPE_INT32,
    HONE_TYPE_INT64,
    HONE_TYPE_INT128,
    HONE_TYPE_UINT8,
    HONE_TYPE_UINT16,
    HONE_TYPE_UINT32,
    HONE_TYPE_UINT64,
    HONE_TYPE_UINT128,
    HONE_TYPE_E4M3,
    HONE_TYPE_E5M2,
    HONE_TYPE_HALF,
    HONE_TYPE_BFLOAT16,
    HONE_TYPE_FLOAT32,
    HONE_TYPE_FLOAT64,
    HONE_TYPE_OTHER, /* raw bytes: T1's `custom` */
    HONE_TYPE_KIND_COUNT,
};

/* Where a float kind says what values are rounded to, this says that they are not. */
#define HONE_UNROUNDED ((enum hone_type_kind)0)

struct hone_type_traits {
    const char *name;  /* "int32", "float32" */
    const char *alias; /* another name that problem files use, such as "float"; may be NULL */
    uint32_t bytes;    /* 1 for HONE_TYPE_OTHER */
    bool is_float, is_signed;
    uint32_t mantissa_bits; /* those that are stored; 0 for an integer */
};

extern const struct hone_type_traits hone_type_traits[HONE_TYPE_KIND_COUNT];

static inline bool hone_is_fp8(enum hone_type_kind kind)
{
    return kind == HONE_TYPE_E4M3 || kind == HONE_TYPE_E5M2;
}

enum hone_lane_roles {
    HONE_LANES_ALIKE,
    HONE_LANES_COMPLEX, /* a real and an imaginary part */
    HONE_LANES_PADDED,  /* the last of four holds no value, as in OpenCL's `float3` */
};

/* An element: `lanes` scalars of one kind. `float4` has 4 lanes, and a struct of 24 bytes is 24 lanes of OTHER. */
struct hone_type {
    enum hone_type_kind kind;
    uint32_t lanes;
    enum hone_lane_roles roles;
};

static inline uint32_t hone_type_bytes(struct hone_type type)
{
    return hone_type_traits[type.kind].bytes * type.lanes;
}

static inline bool hone_type_equal(struct hone_type a, struct hone_type b)
{
    return a.kind == b.kind && a.lanes == b.lanes && a.roles == b.roles;
}

/* The number of the scalar that holds value number `value` of an array. */
static inline uint64_t hone_scalar_of_value(struct hone_type type, uint64_t value)
{
    return type.roles == HONE_LANES_PADDED ? value + value / 3 : value;
}

/* The values among the first `scalars` scalars of an array. */
static inline uint64_t hone_value_count(struct hone_type type, uint64_t scalars)
{
    return type.roles == HONE_LANES_PADDED ? scalars - scalars / 4 : scalars;
}

/* The lanes that hold values. */
static inline uint32_t hone_value_lanes(struct hone_type type)
{
    return (uint32_t)hone_value_count(type, type.lanes);
}

/* Reads a type's name in any letter case: a kind, its alias, a complex type, or a vector such as `float4`. A vector of
 * three lanes has no padding, which only OpenCL adds. */
bool hone_type_parse(const char *name, struct hone_type *type);

/* "complex64" or "complex128"; for any other type the name of its kind. */
const char *hone_type_name(struct hone_type type);

/* The bits of a float kind's largest finite number. Those of infinity, or else of NaN, follow. */
uint64_t hone_largest_float_bits(enum hone_type_kind kind);

/* The least and the greatest number of an 8-bit float kind in [low, high); false if it has none there. */
bool hone_fp8_range(enum hone_type_kind kind, double low, double high, double *least, double *most);

/* Stores a number as one scalar: floats round to nearest even, those of 8 bits saturate as a GPU's conversions do,
 * and integers drop the fraction and wrap.
 * Returns whether the number was within the kind's range and, for an integer kind, whole. */
bool hone_scalar_store(enum hone_type_kind kind, struct hone_value number, void *scalar);

/* Reads one scalar. An integer that int64_t cannot hold comes back as a float. */
struct hone_value hone_scalar_load(enum hone_type_kind kind, const void *scalar);

/* Rounds `count` floats of a kind, in place, to numbers of the kind `rounding`, unless that is HONE_UNROUNDED. */
void hone_scalars_round(enum hone_type_kind kind, enum hone_type_kind rounding, void *scalars, uint64_t count);

enum hone_operation_kind {
    HONE_OPERATION_PLUS,
    HONE_OPERATION_MIN,
    HONE_OPERATION_MAX,
    HONE_OPERATION_OTHER,
    HONE_OPERATION_KIND_COUNT,
};

extern const char *const hone_operation_names[HONE_OPERATION_KIND_COUNT];

/* In any letter case; a name that is not known is HONE_OPERATION_OTHER. */
enum hone_operation_kind hone_operation_parse(const char *name);

#endif
