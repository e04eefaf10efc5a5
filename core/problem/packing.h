/* The bytes of an argument at one point. A struct's are those of its fields, so this is recursive. An address is known
 * only on the device, so its bytes stay zero here, and a `hone_packed_part` says what belongs there. */
#ifndef HONE_CORE_PROBLEM_PACKING_H
#define HONE_CORE_PROBLEM_PACKING_H

#include "core/problem/problem.h"
#include "core/problem/tensor_map.h"

/* What the point makes of an argument. */
struct hone_extent {
    uint64_t elements;
    uint64_t checked_elements; /* Check's Count, or else all */
    uint32_t holder; /* the argument whose buffer goes by this name at the end: a Swap follows every repetition */
    enum hone_type_kind rounding; /* as hone_argument_rounding */
};

/* A scalar, a pointer or a tensor map among packed bytes. */
struct hone_packed_part {
    uint32_t argument;
    uint64_t at, bytes;
    bool is_address;
    uint32_t target;                          /* the argument whose buffer the address is in, after swaps */
    uint64_t offset;                          /* bytes from its first element; likewise for a field that is in place */
    const struct hone_tensor_map *tensor_map; /* NULL for a plain pointer */
};

struct hone_packed {
    const void *value;
    uint64_t bytes;
    const struct hone_packed_part *parts;
    size_t part_count;
};

struct hone_packer {
    const struct hone_problem *problem;
    const hone_choice *point;
    struct hone_value *slots;
    const struct hone_extent *extents; /* of all arguments */
    struct hone_arena *arena;
    struct hone_error *error;
};

/* The first packs an argument as a kernel or a struct gets it, so a vector is a pointer. The second packs the structs
 * that an argument has in device memory. They fail as hone_plan_create does. */
bool hone_pack_passed(const struct hone_packer *packer, uint32_t argument, struct hone_packed *packed);
bool hone_pack_stored(const struct hone_packer *packer, uint32_t argument, struct hone_packed *packed);

#endif
