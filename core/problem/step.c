#include "core/problem/step.h"

#include <inttypes.h>
#include <string.h>

static const char axis_letters[] = "XYZ";

/* `key` and `axis` together name the expression in the problem file. */
static bool evaluate_size(const struct hone_step *step, const struct hone_expr *expr, const struct hone_value *slots,
                          const char *key, int axis, int64_t least, uint64_t *size, struct hone_error *error)
{
    if (!expr)
        return true;
    int64_t integer;
    const char suffix[] = {(char)(axis < 0 ? '\0' : axis_letters[axis]), '\0'};
    if (!hone_expr_integer(expr, slots, &integer, error))
        return hone_fail_at(error, "%s: %s%s", step->place, key, suffix);
    if (integer < least)
        return hone_fail(error, HONE_FAULT_REFUSED, "%s%s is %" PRId64 ", and the least is %" PRId64, key, suffix,
                         integer, least);
    *size = (uint64_t)integer;
    return true;
}

static bool evaluate_axis(const struct hone_step *step, const struct hone_value *slots, int axis,
                          struct hone_shape *shape, struct hone_error *error)
{
    const struct hone_geometry *geometry = &step->geometry;
    shape->block[axis] = shape->cluster[axis] = 1;
    if (!evaluate_size(step, geometry->block[axis], slots, "LocalSize.", axis, 1, &shape->block[axis], error))
        return false;
    uint64_t extent = 1, divisor = geometry->counts_threads ? shape->block[axis] : 1;
    if (!evaluate_size(step, geometry->extent[axis], slots, geometry->extent_key, -1, 1, &extent, error) ||
        !evaluate_size(step, geometry->divisor[axis], slots, "GridDiv", axis, 1, &divisor, error) ||
        !evaluate_size(step, geometry->cluster[axis], slots, "ClusterSize.", axis, 0, &shape->cluster[axis], error))
        return false;
    shape->grid[axis] = (extent + divisor - 1) / divisor;
    return true;
}

bool hone_step_shape(const struct hone_step *step, const struct hone_value *slots, struct hone_shape *shape,
                     struct hone_error *error)
{
    const struct hone_geometry *geometry = &step->geometry;
    *shape = (struct hone_shape){0};
    for (int axis = 0; axis < 3; axis++)
        if (!evaluate_axis(step, slots, axis, shape, error))
            return false;
    if (!evaluate_size(step, geometry->shared_bytes, slots, "SharedMemory", -1, 0, &shape->shared_bytes, error))
        return false;
    if (geometry->cooperative && !hone_expr_truth(geometry->cooperative, slots, &shape->cooperative, error))
        return hone_fail_at(error, "%s: Cooperative", step->place);
    if (geometry->dependent && !hone_expr_truth(geometry->dependent, slots, &shape->dependent, error))
        return hone_fail_at(error, "%s: Dependent", step->place);

    /* A cluster of one block is a plain launch, which every device can make. */
    if (hone_volume(shape->cluster) <= 1)
        memset(shape->cluster, 0, sizeof shape->cluster);
    for (int axis = 0; axis < 3; axis++)
        if (shape->cluster[axis] && shape->grid[axis] % shape->cluster[axis] != 0)
            return hone_fail(error, HONE_FAULT_REFUSED,
                             "the grid has %" PRIu64 " blocks along %c, which is no multiple of the cluster's %" PRIu64,
                             shape->grid[axis], axis_letters[axis], shape->cluster[axis]);
    return true;
}

static bool within(uint64_t needed, const char *unit, enum hone_limit limit, const struct hone_device_info *device,
                   struct hone_error *error)
{
    return needed <= (uint64_t)device->limits[limit] ||
           hone_fail(error, HONE_FAULT_REFUSED, "it needs %" PRIu64 " %s, and device.%s is %" PRId64, needed,
                     unit ? unit : hone_limit_traits[limit].meaning, hone_limit_traits[limit].name,
                     device->limits[limit]);
}

bool hone_shape_fits(const struct hone_shape *shape, uint64_t local_bytes, const struct hone_device_info *device,
                     struct hone_error *error)
{
    if (!within(hone_volume(shape->block), NULL, HONE_LIMIT_MAX_BLOCK_THREADS, device, error))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (!within(shape->block[axis], NULL, HONE_LIMIT_MAX_BLOCK_X + axis, device, error) ||
            !within(shape->grid[axis], NULL, HONE_LIMIT_MAX_GRID_X + axis, device, error))
            return false;
    bool has_opt_in = device->limits[HONE_LIMIT_SHARED_OPT_IN_BYTES] > device->limits[HONE_LIMIT_SHARED_BYTES];
    return within(shape->shared_bytes + local_bytes, "bytes of shared memory",
                  has_opt_in ? HONE_LIMIT_SHARED_OPT_IN_BYTES : HONE_LIMIT_SHARED_BYTES, device, error) &&
           within(hone_volume(shape->cluster), "blocks in a cluster", HONE_LIMIT_MAX_CLUSTER_BLOCKS, device, error) &&
           within(shape->cooperative, NULL, HONE_LIMIT_COOPERATIVE, device, error) &&
           within(shape->dependent, NULL, HONE_LIMIT_DEPENDENT_LAUNCH, device, error);
}
