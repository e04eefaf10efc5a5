/* The record of one kernel launch, which the recorder writes inside the user's program and `hone capture` reads.
 *
 * It is a folder. The bytes of region N are in the file `N.before`, and if the launch changed them, in `N.after`. The
 * file `launch` has all the rest. It is written last and in one step, so a folder that has it is whole. */
#ifndef HONE_CORE_CAPTURE_RECORD_H
#define HONE_CORE_CAPTURE_RECORD_H

#include "core/base/bytes.h"
#include "core/problem/shape.h"
#include "core/problem/tensor_map.h"

#define HONE_NO_REGION UINT32_MAX

/* Eight bytes whose value is an address in a region, or its end. They may be an integer that only looks like one. An
 * address of anything else, such as the host's ordinary memory, is not listed. */
struct hone_record_pointer {
    uint64_t position; /* of its first byte */
    uint64_t offset;   /* bytes, from 0 to the target's size */
    uint32_t target;   /* the number of an allocation or a variable among the regions */
    uint32_t ends; /* a region that ends where the target starts, if `offset` is 0; or HONE_NO_REGION. The pointer may
                      be the end of that one instead: nothing in the launch tells which */
};

/* A CUtensorMap, with the arguments of the cuTensorMapEncodeTiled that made it. The enumerations have CUDA's values. */
struct hone_record_map {
    struct hone_record_pointer
        pointer; /* where the map lies, and its globalAddress; not among the region's `pointers` */
    uint64_t sizes[HONE_MAX_TENSOR_AXES];
    uint64_t stride_bytes[HONE_MAX_TENSOR_AXES - 1];
    uint32_t box[HONE_MAX_TENSOR_AXES], element_strides[HONE_MAX_TENSOR_AXES];
    uint32_t data_type, rank, interleave, swizzle, l2_promotion, fill;
};

enum hone_region_kind {
    HONE_REGION_PARAMETER,
    HONE_REGION_DEVICE, /* an allocation, as are the next two */
    HONE_REGION_MANAGED,
    HONE_REGION_HOST,     /* mapped */
    HONE_REGION_VARIABLE, /* __device__ or __managed__ */
    HONE_REGION_CONSTANT, /* __constant__ */
    HONE_REGION_KIND_COUNT,
};

/* Bytes that the kernel can reach. */
struct hone_region {
    enum hone_region_kind kind;
    const char *mangled, *name; /* of a variable: "_ZN2ns5tableE" and "ns::table"; otherwise "" */
    uint64_t size, address;     /* a parameter's address is 0 */

    /* "", or why its bytes were not recorded: it is over the size limit, say. That is the message to fail with, unless
     * what leads here is known to be no pointer. */
    const char *refusal;

    struct hone_record_pointer *pointers; /* in `before`, by rising position; likewise the maps */
    struct hone_record_map *maps;
    size_t pointer_count, map_count;

    /* Only hone_record_read sets these. Both are NULL after a refusal, and `after` is if the launch changed nothing. */
    const unsigned char *before, *after;
};

struct hone_record {
    const char *mangled,
        *name; /* "_Z3addIfEvPT_i" and "void add<float>(float*, int)"; an extern "C" kernel has one name */
    const char *model, *arch; /* "NVIDIA H100 80GB HBM3", "sm_90" */
    struct hone_shape shape;
    struct hone_region *regions; /* the parameters in their order, and then the rest */
    uint32_t region_count, parameter_count;
    struct hone_arena arena; /* of a record that was read */
};

static inline bool hone_region_is_variable(const struct hone_region *region)
{
    return region->kind == HONE_REGION_VARIABLE || region->kind == HONE_REGION_CONSTANT;
}

/* Writes the `size` bytes that region `number` has before or after the launch. */
bool hone_record_write_bytes(const char *folder, uint32_t number, bool after, const void *data, uint64_t size,
                             struct hone_error *error);

/* Completes the folder. A NULL text is written as "". */
bool hone_record_write(const char *folder, const struct hone_record *record, struct hone_error *error);

/* Maps the regions' files into memory. All numbers and positions in the result are in range. */
struct hone_record *hone_record_read(const char *folder, struct hone_error *error);
void hone_record_destroy(struct hone_record *record);

#endif
