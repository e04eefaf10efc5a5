#include <string.h>

#include "backends/gpu/driver.h"

/* The type matters only to reductions and to the filling with NaN, so any other is moved as an unsigned integer. */
static CUtensorMapDataType data_type(const struct hone_tensor_map *map)
{
    switch (map->kind) {
    case HONE_TYPE_INT32:
        return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case HONE_TYPE_INT64:
        return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case HONE_TYPE_HALF:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case HONE_TYPE_BFLOAT16:
        return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case HONE_TYPE_FLOAT32:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case HONE_TYPE_FLOAT64:
        return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default:
        return map->element_bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
               : map->element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
               : map->element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                         : CU_TENSOR_MAP_DATA_TYPE_UINT64;
    }
}

/* Each of the driver's enumerations has 0 for none, and then the powers of two in order. */
static int mode_of(uint64_t bytes, uint64_t least)
{
    return __builtin_ffsll((long long)(bytes / least));
}

bool hone_cuda_encode_tensor_map(struct hone_device *device, const struct hone_tensor_map *map,
                                 struct hone_address address, void *encoded, struct hone_error *error)
{
    cuuint32_t box[HONE_MAX_TENSOR_AXES], element_strides[HONE_MAX_TENSOR_AXES];
    for (int axis = 0; axis < HONE_MAX_TENSOR_AXES; axis++) {
        box[axis] = (cuuint32_t)map->box[axis];
        element_strides[axis] = (cuuint32_t)map->element_strides[axis];
    }
    CUtensorMap aligned = {0};
    void *start = (void *)(address.buffer->pointer + address.offset); /* NOLINT(performance-no-int-to-ptr) */
    CUresult result = cuTensorMapEncodeTiled(
        &aligned, data_type(map), (cuuint32_t)map->axis_count, start, map->sizes, map->stride_bytes + 1, box,
        element_strides, mode_of(map->interleave_bytes, 16), mode_of(map->swizzle_bytes, 32),
        mode_of(map->l2_promotion_bytes, 64),
        map->fills_with_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    memcpy(encoded, &aligned, HONE_TENSOR_MAP_BYTES);
    return hone_gpu_check(device, result, HONE_FAULT_REFUSED, "make the tensor map", error);
}
