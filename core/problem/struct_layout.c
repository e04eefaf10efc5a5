#include "core/problem/struct_layout.h"

#include "core/problem/tensor_map.h"

enum {
    MOST_VECTOR_ALIGNMENT = 16, /* but OpenCL and HIP have no such limit */
};

uint64_t hone_round_up(uint64_t bytes, uint64_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

/* A float4 is aligned as a whole, and a float3 as its scalars. C and C++ align a complex number as its parts, and the
 * GPU libraries as a whole. */
struct hone_footprint hone_type_footprint(struct hone_type type, enum hone_language language)
{
    uint32_t bytes = hone_type_bytes(type);
    bool is_whole = type.kind != HONE_TYPE_OTHER && (bytes & (bytes - 1)) == 0 &&
                    !(type.roles == HONE_LANES_COMPLEX && hone_language_is_host(language));
    uint32_t most = language == HONE_LANGUAGE_OPENCL || language == HONE_LANGUAGE_HIP ? bytes : MOST_VECTOR_ALIGNMENT;
    return (struct hone_footprint){bytes, is_whole ? HONE_MIN(bytes, most) : hone_type_traits[type.kind].bytes};
}

struct hone_footprint hone_passed_footprint(const struct hone_problem *problem, const struct hone_argument *argument,
                                            const hone_choice *point)
{
    if (hone_argument_is_tensor_map(argument))
        return (struct hone_footprint){HONE_TENSOR_MAP_BYTES, HONE_TENSOR_MAP_BYTES};
    if (hone_argument_is_address(argument))
        return (struct hone_footprint){sizeof(void *), sizeof(void *)};
    struct hone_footprint footprint =
        argument->field_count
            ? hone_struct_footprint(problem, argument, point)
            : hone_type_footprint(hone_argument_type(problem, argument, point), problem->program.language);
    footprint.bytes *= HONE_MAX(argument->array_length, 1);
    return footprint;
}

struct hone_footprint hone_struct_footprint(const struct hone_problem *problem, const struct hone_argument *argument,
                                            const hone_choice *point)
{
    uint64_t end = 0, alignment = 1;
    for (uint32_t f = 0; f < argument->field_count; f++) {
        const struct hone_argument *field = &problem->arguments[argument->fields[f]];
        struct hone_footprint footprint = hone_passed_footprint(problem, field, point);
        end = hone_field_start(field, footprint, end) + footprint.bytes;
        alignment = HONE_MAX(alignment, footprint.alignment);
    }
    return (struct hone_footprint){argument->stated_bytes ? argument->stated_bytes
                                                          : HONE_MIN(hone_round_up(end, alignment), UINT32_MAX),
                                   alignment};
}

uint64_t hone_field_start(const struct hone_argument *field, struct hone_footprint footprint, uint64_t end)
{
    return field->field_offset >= 0 ? (uint64_t)field->field_offset : hone_round_up(end, footprint.alignment);
}
