/* A tensor, and the tile of it that NVIDIA's tensor memory accelerator moves in one copy. */
#ifndef HONE_CORE_PROBLEM_TENSOR_MAP_H
#define HONE_CORE_PROBLEM_TENSOR_MAP_H

#include "core/problem/types.h"

enum {
    HONE_TENSOR_MAP_BYTES = 128, /* of a CUtensorMap, and its alignment */
    HONE_MAX_TENSOR_AXES = 5,
};

/* Axis 0 is the contiguous one. It has no padding, so its bytes can be compared. */
struct hone_tensor_map {
    uint64_t kind; /* an enum hone_type_kind */
    uint64_t element_bytes;
    uint64_t axis_count;
    uint64_t sizes[HONE_MAX_TENSOR_AXES], box[HONE_MAX_TENSOR_AXES], element_strides[HONE_MAX_TENSOR_AXES];
    uint64_t stride_bytes[HONE_MAX_TENSOR_AXES];
    uint64_t swizzle_bytes, interleave_bytes, l2_promotion_bytes;
    uint64_t fills_with_nan;
};

struct hone_argument;

/* Evaluates the TensorMap of a view that starts `offset` bytes into a vector of `vector_bytes`. A map that the hardware
 * has no form for is HONE_FAULT_REFUSED, and the message names the rule, which the driver would not. */
bool hone_tensor_map_evaluate(const struct hone_argument *view, struct hone_type type, uint64_t offset,
                              uint64_t vector_bytes, const struct hone_value *slots, struct hone_tensor_map *map,
                              struct hone_error *error);

#endif
