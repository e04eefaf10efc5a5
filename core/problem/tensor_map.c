#include "core/problem/tensor_map.h"

#include <inttypes.h>

#include "core/problem/problem.h"

enum {
    GRAIN_BYTES = 16, /* of addresses, strides and the rows of a box */
    MOST_BOX_ELEMENTS = 256,
    MOST_ELEMENT_STRIDE = 8,
    LEAST_INTERLEAVED_AXES = 3,
};

static const uint64_t most_size = UINT64_C(1) << 32, most_stride = UINT64_C(1) << 40;

struct evaluation {
    const struct hone_argument *view;
    const struct hone_value *slots;
    struct hone_tensor_map *map;
    struct hone_error *error;
};

static bool blame(const struct evaluation *evaluation, enum hone_view_key key)
{
    return hone_fail_at(evaluation->error, "%s.TensorMap.%s", evaluation->view->place, hone_view_keys[key]);
}

static bool take_number(const struct evaluation *evaluation, enum hone_view_key key, struct hone_value value,
                        uint64_t most, uint64_t *number)
{
    int64_t whole;
    if (!hone_value_is_number(value) || !hone_scalar_store(HONE_TYPE_INT64, value, &whole))
        return hone_fail(evaluation->error, HONE_FAULT_INPUT, "write whole numbers; to divide, use //") ||
               blame(evaluation, key);
    *number = (uint64_t)whole;
    return (whole > 0 && *number <= most) ||
           hone_fail(evaluation->error, HONE_FAULT_REFUSED, "%s has %" PRId64 ", and the range is 1 to %" PRIu64,
                     hone_view_keys[key], whole, most);
}

/* Takes a number for each axis from `first` on. Sizes comes first, and says how many there are. */
static bool take_list(const struct evaluation *evaluation, enum hone_view_key key, uint32_t first, uint64_t most,
                      uint64_t *numbers)
{
    const struct hone_expr *expr = evaluation->view->view[key];
    if (!expr)
        return true;
    struct hone_arena arena = {0};
    struct hone_value list;
    bool taken = hone_expr_evaluate(expr, &(struct hone_environment){.slots = evaluation->slots}, &arena, &list,
                                    evaluation->error) ||
                 blame(evaluation, key);
    if (taken && key == HONE_VIEW_SIZES)
        evaluation->map->axis_count = list.count;
    for (uint32_t i = 0; taken && i < list.count; i++)
        taken = take_number(evaluation, key, list.items[i], most, &numbers[first + i]);
    hone_arena_clear(&arena);
    return taken;
}

/* Takes 0, or a power of two in a range. */
static bool take_mode(const struct evaluation *evaluation, enum hone_view_key key, int64_t least, int64_t most,
                      uint64_t *bytes)
{
    const struct hone_expr *expr = evaluation->view->view[key];
    int64_t mode = 0;
    if (expr && !hone_expr_integer(expr, evaluation->slots, &mode, evaluation->error))
        return blame(evaluation, key);
    *bytes = (uint64_t)mode;
    return mode == 0 || (mode >= least && mode <= most && (mode & (mode - 1)) == 0) ||
           hone_fail(evaluation->error, HONE_FAULT_REFUSED,
                     "%s is %" PRId64 " bytes, and must be 0 or a power of two from %" PRId64 " to %" PRId64,
                     hone_view_keys[key], mode, least, most);
}

static bool take_all(const struct evaluation *evaluation)
{
    struct hone_tensor_map *map = evaluation->map;
    const struct hone_expr *nan_fill = evaluation->view->view[HONE_VIEW_NAN_FILL];
    uint64_t strides[HONE_MAX_TENSOR_AXES] = {1};
    bool fills_with_nan = false;
    if (!take_list(evaluation, HONE_VIEW_SIZES, 0, most_size, map->sizes) ||
        !take_list(evaluation, HONE_VIEW_STRIDES, 1, most_stride / map->element_bytes - 1, strides) ||
        !take_list(evaluation, HONE_VIEW_BOX, 0, MOST_BOX_ELEMENTS, map->box) ||
        !take_list(evaluation, HONE_VIEW_ELEMENT_STRIDES, 0, MOST_ELEMENT_STRIDE, map->element_strides) ||
        !take_mode(evaluation, HONE_VIEW_SWIZZLE, 32, 128, &map->swizzle_bytes) ||
        !take_mode(evaluation, HONE_VIEW_INTERLEAVE, 16, 32, &map->interleave_bytes) ||
        !take_mode(evaluation, HONE_VIEW_L2_PROMOTION, 64, 256, &map->l2_promotion_bytes))
        return false;
    if (nan_fill && !hone_expr_truth(nan_fill, evaluation->slots, &fills_with_nan, evaluation->error))
        return blame(evaluation, HONE_VIEW_NAN_FILL);
    map->fills_with_nan = fills_with_nan;
    for (uint32_t axis = 0; axis < map->axis_count; axis++) {
        map->element_strides[axis] = HONE_MAX(map->element_strides[axis], 1);
        map->stride_bytes[axis] =
            strides[axis]
                ? strides[axis] * map->element_bytes
                : (uint64_t)HONE_MIN((__uint128_t)map->stride_bytes[axis - 1] * map->sizes[axis - 1], most_stride);
    }
    return true;
}

static bool is_multiple(const char *what, uint64_t bytes, uint64_t grain, struct hone_error *error)
{
    return bytes % grain == 0 ||
           hone_fail(error, HONE_FAULT_REFUSED, "%s is %" PRIu64 " bytes, which is no multiple of %" PRIu64, what,
                     bytes, grain);
}

static bool keeps_rules(const struct hone_tensor_map *map, uint64_t offset, struct hone_error *error)
{
    uint64_t grain = HONE_MAX(map->interleave_bytes, GRAIN_BYTES), row_bytes = map->box[0] * map->element_bytes;
    for (uint32_t axis = 1; axis < map->axis_count; axis++)
        if (!is_multiple("a stride", map->stride_bytes[axis], grain, error))
            return false;
    if (!is_multiple("Offset", offset, grain, error))
        return false;
    if (map->interleave_bytes)
        return map->axis_count >= LEAST_INTERLEAVED_AXES ||
               hone_fail(error, HONE_FAULT_REFUSED, "Interleave needs %d axes or more", LEAST_INTERLEAVED_AXES);
    return is_multiple("a row of the Box", row_bytes, grain, error) &&
           (!map->swizzle_bytes || row_bytes <= map->swizzle_bytes ||
            hone_fail(error, HONE_FAULT_REFUSED,
                      "a row of the Box is %" PRIu64 " bytes, and may be no longer than the Swizzle of %" PRIu64,
                      row_bytes, map->swizzle_bytes));
}

bool hone_tensor_map_evaluate(const struct hone_argument *view, struct hone_type type, uint64_t offset,
                              uint64_t vector_bytes, const struct hone_value *slots, struct hone_tensor_map *map,
                              struct hone_error *error)
{
    uint32_t bytes = hone_type_bytes(type);
    if (bytes > sizeof(uint64_t) || (bytes & (bytes - 1)))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: a tensor's elements have 1, 2, 4 or 8 bytes, and these have %" PRIu32
                         "; give the view a Type",
                         view->place, bytes);
    *map = (struct hone_tensor_map){.kind = type.lanes == 1 ? type.kind : HONE_TYPE_OTHER, .element_bytes = bytes};
    if (!take_all(&(struct evaluation){view, slots, map, error}) || !keeps_rules(map, offset, error))
        return error->fault == HONE_FAULT_REFUSED && hone_fail_at(error, "the tensor map %s", view->name);
    __uint128_t end = offset + bytes;
    for (uint32_t axis = 0; axis < map->axis_count; axis++)
        end += (__uint128_t)(map->sizes[axis] - 1) * map->stride_bytes[axis];
    return end <= vector_bytes ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s.TensorMap: the tensor ends at element %.0f of a vector that has %" PRIu64
                     "; correct Sizes or Strides, which count elements",
                     view->place, (double)end / bytes, vector_bytes / bytes);
}
