/* What is particular to HIP's runtime: limits, identity and launches. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/amd.h"
#include "backends/common/node.h"
#include "backends/gpu/driver.h"

/* A module's kernel can be launched cooperatively from ROCm 5.5 on. */
#define HAS_COOPERATIVE_LAUNCH (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 505)

#define LIMIT(limit, attribute)                           \
    {                                                     \
        HONE_LIMIT_##limit, hipDeviceAttribute##attribute \
    }

/* AMD GPUs need no opt-in for shared memory, and have no clusters or dependent launch. */
static const struct hone_gpu_limit limits[] = {
    LIMIT(COMPUTE_UNITS, MultiprocessorCount),
    LIMIT(WARP_SIZE, WarpSize),
    LIMIT(MAX_BLOCK_THREADS, MaxThreadsPerBlock),
    LIMIT(MAX_BLOCK_X, MaxBlockDimX),
    LIMIT(MAX_BLOCK_Y, MaxBlockDimY),
    LIMIT(MAX_BLOCK_Z, MaxBlockDimZ),
    LIMIT(MAX_GRID_X, MaxGridDimX),
    LIMIT(MAX_GRID_Y, MaxGridDimY),
    LIMIT(MAX_GRID_Z, MaxGridDimZ),
    LIMIT(MAX_UNIT_THREADS, MaxThreadsPerMultiProcessor),
    LIMIT(MAX_BLOCK_REGISTERS, MaxRegistersPerBlock),
    LIMIT(SHARED_BYTES, MaxSharedMemoryPerBlock),
    LIMIT(SHARED_OPT_IN_BYTES, MaxSharedMemoryPerBlock),
    LIMIT(CONSTANT_BYTES, TotalConstantMemory),
    LIMIT(L2_BYTES, L2CacheSize),
#if HAS_COOPERATIVE_LAUNCH
    LIMIT(COOPERATIVE, CooperativeLaunch),
#endif
};

const char *hone_vendor_error_text(gpu_result result)
{
    return hipGetErrorString(result);
}

bool hone_vendor_start(struct hone_error *error)
{
    hone_amd_set_environment();
    hipError_t result = hipInit(0);
    if (result == hipErrorNoDevice || result == hipErrorInvalidDevice)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "the HIP runtime finds no AMD GPU");
    return hone_gpu_check(NULL, result, HONE_FAULT_UNAVAILABLE, "start the HIP runtime", error);
}

bool hone_vendor_open(struct hone_device *device, struct hone_error *error)
{
    return hone_gpu_check(NULL, hipSetDevice(device->handle), HONE_FAULT_UNAVAILABLE, "open the GPU", error);
}

void hone_vendor_close(struct hone_device *device)
{
    (void)device;
}

/* Many AMD GPUs have no serial number, and so no UUID of their own; a place on a node's bus is always unique. */
static bool identify(gpu_device handle, struct hone_device_info *info, struct hone_error *error)
{
    struct hone_device_info node = {0};
    char bus[24] = "";
    if (!hone_gpu_check(NULL, hipDeviceGetPCIBusId(bus, sizeof bus, handle), HONE_FAULT_UNAVAILABLE, "identify the GPU",
                        error) ||
        !hone_node_describe(&node, error))
        return false;
    snprintf(info->uuid, sizeof info->uuid, "%.36s-%s", node.uuid, bus);
    return true;
}

bool hone_vendor_describe(gpu_device handle, struct hone_device_info *info, struct hone_error *error)
{
    hipDeviceProp_t properties;
    int version = 0;
    hipError_t result = hipGetDeviceProperties(&properties, handle);
    if (result == hipSuccess)
        result = hipRuntimeGetVersion(&version);
    if (!hone_gpu_check(NULL, result, HONE_FAULT_UNAVAILABLE, "query the GPU", error) ||
        !hone_gpu_read_limits(handle, limits, HONE_COUNT_OF(limits), info, error) || !identify(handle, info, error))
        return false;

    hone_copy_text(info->backend, sizeof info->backend, "hip");
    hone_copy_text(info->arch, sizeof info->arch, properties.gcnArchName);
    snprintf(info->driver, sizeof info->driver, "HIP %d.%d", version / 10000000, version / 100000 % 100);
    /* A GPU that is newer than the node's list of names has none, or the same as every other. */
    if (!*info->model || strcmp(info->model, "AMD Radeon Graphics") == 0)
        snprintf(info->model, sizeof info->model, "AMD %.*s with %" PRId64 " compute units",
                 (int)strcspn(info->arch, ":"), properties.gcnArchName, info->limits[HONE_LIMIT_COMPUTE_UNITS]);

    hone_amd_describe_caches(info);
    return true;
}

bool hone_vendor_opt_in(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        uint64_t *cluster_blocks, struct hone_error *error)
{
    (void)device, (void)kernel, (void)shape, (void)error;
    *cluster_blocks = 0;
    return true;
}

/* The arguments go in one packed list, the only way that every release documents. */
static hipError_t launch_packed(struct hone_device *device, struct hone_kernel *kernel, const unsigned grid[3],
                                const unsigned block[3], unsigned shared_bytes, void **values)
{
    const struct hone_formal *formals = kernel->signature->formals;
    uint32_t count = kernel->signature->count;
    size_t size = count ? formals[count - 1].offset + formals[count - 1].bytes : 0;
    char *packed = hone_alloc(size, 1);
    for (uint32_t i = 0; i < count; i++)
        memcpy(packed + formals[i].offset, values[i], formals[i].bytes);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): HIP's markers are small numbers as pointers. */
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    hipError_t result = hipModuleLaunchKernel(kernel->handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                              shared_bytes, device->stream, NULL, extra);
    free(packed);
    return result;
}

bool hone_vendor_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        void **values, struct hone_error *error)
{
    if (shape->cluster[0] * shape->cluster[1] * shape->cluster[2] > 1)
        return hone_fail(error, HONE_FAULT_REFUSED, "an AMD GPU has no clusters");
    if (!kernel->signature)
        return hone_fail(error, HONE_FAULT_REFUSED, "the code object does not describe the kernel's arguments");
    unsigned grid[3], block[3], shared_bytes = (unsigned)shape->shared_bytes;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t threads = shape->grid[axis] * shape->block[axis];
        if (threads > UINT32_MAX)
            return hone_fail(error, HONE_FAULT_REFUSED,
                             "%" PRIu64 " threads along %c of the grid are over HIP's limit of %" PRIu32, threads,
                             "xyz"[axis], UINT32_MAX);
        grid[axis] = (unsigned)shape->grid[axis];
        block[axis] = (unsigned)shape->block[axis];
    }

    hipError_t result = hipErrorNotSupported;
    if (!shape->cooperative)
        result = launch_packed(device, kernel, grid, block, shared_bytes, values);
#if HAS_COOPERATIVE_LAUNCH
    else
        result = hipModuleLaunchCooperativeKernel(kernel->handle, grid[0], grid[1], grid[2], block[0], block[1],
                                                  block[2], shared_bytes, device->stream, values);
#endif
    return hone_gpu_check(device, result, HONE_FAULT_REFUSED, "launch the kernel", error);
}

gpu_result hone_vendor_hold_streams(struct hone_device *device)
{
    return hipStreamSynchronize(device->stream);
}

gpu_result hone_vendor_join_streams(struct hone_device *device)
{
    (void)device;
    return hipDeviceSynchronize();
}

/* AMD GPUs have none. */
uint64_t hone_vendor_settings(void)
{
    return 0;
}
