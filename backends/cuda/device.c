/* What is particular to CUDA's driver: contexts, limits, opt-ins and clusters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/mps.h"
#include "backends/common/nvml.h"
#include "backends/common/uuid.h"
#include "backends/gpu/driver.h"

extern const char hone_empty_ptx[];

/* Drivers before 12.5 lack these. */
#if CUDA_VERSION < 12050
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
CUresult cuCtxWaitEvent(CUcontext context, CUevent event);
#endif
#pragma weak cuCtxRecordEvent
#pragma weak cuCtxWaitEvent

#define LIMIT(limit, attribute)                             \
    {                                                       \
        HONE_LIMIT_##limit, CU_DEVICE_ATTRIBUTE_##attribute \
    }

static const struct hone_gpu_limit limits[] = {
    LIMIT(COMPUTE_UNITS, MULTIPROCESSOR_COUNT),
    LIMIT(WARP_SIZE, WARP_SIZE),
    LIMIT(MAX_BLOCK_THREADS, MAX_THREADS_PER_BLOCK),
    LIMIT(MAX_BLOCK_X, MAX_BLOCK_DIM_X),
    LIMIT(MAX_BLOCK_Y, MAX_BLOCK_DIM_Y),
    LIMIT(MAX_BLOCK_Z, MAX_BLOCK_DIM_Z),
    LIMIT(MAX_GRID_X, MAX_GRID_DIM_X),
    LIMIT(MAX_GRID_Y, MAX_GRID_DIM_Y),
    LIMIT(MAX_GRID_Z, MAX_GRID_DIM_Z),
    LIMIT(MAX_UNIT_THREADS, MAX_THREADS_PER_MULTIPROCESSOR),
    LIMIT(MAX_BLOCK_REGISTERS, MAX_REGISTERS_PER_BLOCK),
    LIMIT(SHARED_BYTES, MAX_SHARED_MEMORY_PER_BLOCK),
    LIMIT(SHARED_OPT_IN_BYTES, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    LIMIT(CONSTANT_BYTES, TOTAL_CONSTANT_MEMORY),
    LIMIT(L2_BYTES, L2_CACHE_SIZE),
    LIMIT(LAST_CACHE_BYTES, L2_CACHE_SIZE),
    LIMIT(COOPERATIVE, COOPERATIVE_LAUNCH),
};

const char *hone_vendor_error_text(gpu_result result)
{
    const char *text = NULL;
    return cuGetErrorString(result, &text) == CUDA_SUCCESS && text ? text : "an error that the driver cannot name";
}

bool hone_vendor_start(struct hone_error *error)
{
    /* A blocking launch would deadlock against a shut gate. Lazy loading does not, as asking for a kernel loads it, and
     * a launcher's first run has no gate; and without it a launcher would wait for all of cuBLAS to load. */
    setenv("CUDA_MODULE_LOADING", "LAZY", 1);
    unsetenv("CUDA_LAUNCH_BLOCKING");
    /* One stream needs one connection, and each of the usual eight takes time to set up. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    int version = 0;
    if (!hone_mps_avoid(error) ||
        !hone_gpu_check(NULL, cuInit(0), HONE_FAULT_UNAVAILABLE, "start the CUDA driver", error))
        return false;
    cuDriverGetVersion(&version);
    return version / 1000 >= CUDA_VERSION / 1000 ||
           hone_fail(error, HONE_FAULT_UNAVAILABLE,
                     "the driver is for CUDA %d and hone was built with CUDA %d; build it with the older toolkit",
                     version / 1000, CUDA_VERSION / 1000);
}

/* For calls that make a context, of which a GPU in exclusive-process mode has only one. */
static bool check_context(CUresult result, const char *doing, struct hone_error *error)
{
    return hone_gpu_check(NULL, result, HONE_FAULT_UNAVAILABLE, doing, error) || hone_mps_explain_refusal(error);
}

bool hone_vendor_open(struct hone_device *device, struct hone_error *error)
{
    CUresult result = cuDevicePrimaryCtxRetain(&device->context, device->handle);
    if (result == CUDA_SUCCESS && (result = cuCtxSetCurrent(device->context)) != CUDA_SUCCESS)
        cuDevicePrimaryCtxRelease(device->handle);
    return check_context(result, "open the GPU", error);
}

void hone_vendor_close(struct hone_device *device)
{
    hone_nvml_close(device->sensors);
    cuDevicePrimaryCtxRelease(device->handle);
}

static int attribute_of(CUdevice handle, CUdevice_attribute attribute)
{
    int value = 0;
    return cuDeviceGetAttribute(&value, attribute, handle) == CUDA_SUCCESS ? value : 0;
}

static CUlaunchConfig configure(const struct hone_shape *shape)
{
    return (CUlaunchConfig){
        .gridDimX = (unsigned)shape->grid[0],
        .gridDimY = (unsigned)shape->grid[1],
        .gridDimZ = (unsigned)shape->grid[2],
        .blockDimX = (unsigned)shape->block[0],
        .blockDimY = (unsigned)shape->block[1],
        .blockDimZ = (unsigned)shape->block[2],
        .sharedMemBytes = (unsigned)shape->shared_bytes,
    };
}

/* Opts in to clusters beyond the portable size. */
static CUresult largest_cluster(CUfunction function, const struct hone_shape *shape, int *blocks)
{
    CUlaunchConfig configuration = configure(shape);
    CUresult result = cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return result == CUDA_SUCCESS ? cuOccupancyMaxPotentialClusterSize(blocks, function, &configuration) : result;
}

static CUresult ask_in_context(int *blocks)
{
    static const struct hone_shape smallest = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    CUmodule module;
    CUfunction function;
    CUresult result = cuModuleLoadData(&module, hone_empty_ptx);
    if (result != CUDA_SUCCESS)
        return result;
    result = cuModuleGetFunction(&function, module, "empty");
    if (result == CUDA_SUCCESS)
        result = largest_cluster(function, &smallest, blocks);
    cuModuleUnload(module);
    return result;
}

static CUresult ask_largest_cluster(CUdevice handle, int *blocks)
{
    CUcontext context;
    CUresult result = cuDevicePrimaryCtxRetain(&context, handle);
    if (result != CUDA_SUCCESS)
        return result;
    result = cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS) {
        result = ask_in_context(blocks);
        cuCtxPopCurrent(&context);
    }
    cuDevicePrimaryCtxRelease(handle);
    return result;
}

bool hone_vendor_describe(gpu_device handle, struct hone_device_info *info, struct hone_error *error)
{
    /* The second version tells the MIG instances of one GPU apart. */
    CUuuid uuid;
    int version = 0, cluster_blocks = 0;
    CUresult result = cuDeviceGetUuid_v2(&uuid, handle);
    if (result == CUDA_SUCCESS)
        result = cuDriverGetVersion(&version);
    if (result == CUDA_SUCCESS && attribute_of(handle, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        result = ask_largest_cluster(handle, &cluster_blocks);
    if (!check_context(result, "query the GPU", error))
        return false;

    int major = attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    hone_copy_text(info->backend, sizeof info->backend, "cuda");
    hone_uuid_format(uuid.bytes, info->uuid);
    snprintf(info->arch, sizeof info->arch, "sm_%d%d", major, minor);
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    info->limits[HONE_LIMIT_MAX_CLUSTER_BLOCKS] = cluster_blocks;
    /* It has no attribute: the programming guide ties it to the compute capability. */
    info->limits[HONE_LIMIT_DEPENDENT_LAUNCH] = major >= 9;
    return hone_gpu_read_limits(handle, limits, HONE_COUNT_OF(limits), info, error);
}

bool hone_vendor_opt_in(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        uint64_t *cluster_blocks, struct hone_error *error)
{
    /* The allowance only grows, as another launch of this kernel may need more. */
    int allowed = 0, blocks = 0;
    CUresult result = cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->handle);
    if (result == CUDA_SUCCESS && (int)shape->shared_bytes > allowed)
        result = cuFuncSetAttribute(kernel->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    (int)shape->shared_bytes);
    if (!hone_gpu_check(device, result, HONE_FAULT_REFUSED, "give the kernel its shared memory", error))
        return false;
    if (shape->cluster[0] && attribute_of(device->handle, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        result = largest_cluster(kernel->handle, shape, &blocks);
    *cluster_blocks = (uint64_t)blocks;
    return hone_gpu_check(device, result, HONE_FAULT_REFUSED, "find the kernel's largest cluster", error);
}

bool hone_vendor_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        void **values, struct hone_error *error)
{
    CUlaunchAttribute attributes[3];
    CUlaunchConfig configuration = configure(shape);
    configuration.hStream = device->stream;
    configuration.attrs = attributes;
    /* A cluster of one block is what every launch has, also on a GPU that would refuse the attribute. */
    if (shape->cluster[0] * shape->cluster[1] * shape->cluster[2] > 1)
        attributes[configuration.numAttrs++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {(unsigned)shape->cluster[0], (unsigned)shape->cluster[1], (unsigned)shape->cluster[2]},
        };
    if (shape->cooperative)
        attributes[configuration.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (shape->dependent)
        attributes[configuration.numAttrs++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            .value.programmaticStreamSerializationAllowed = 1,
        };
    return hone_gpu_check(device, cuLaunchKernelEx(&configuration, kernel->handle, values, NULL), HONE_FAULT_REFUSED,
                          "launch the kernel", error);
}

gpu_result hone_vendor_hold_streams(struct hone_device *device)
{
    if (!cuCtxWaitEvent)
        return cuStreamSynchronize(device->stream);
    CUresult result = device->tie ? CUDA_SUCCESS : cuEventCreate(&device->tie, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        result = cuEventRecord(device->tie, device->stream);
    return result == CUDA_SUCCESS ? cuCtxWaitEvent(device->context, device->tie) : result;
}

gpu_result hone_vendor_join_streams(struct hone_device *device)
{
    CUcontext current = NULL;
    if (cuCtxGetCurrent(&current) != CUDA_SUCCESS || current != device->context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!cuCtxRecordEvent)
        return cuCtxSynchronize();
    CUresult result = cuCtxRecordEvent(device->context, device->tie);
    return result == CUDA_SUCCESS ? cuStreamWaitEvent(device->stream, device->tie, 0) : result;
}

uint64_t hone_vendor_settings(void)
{
    size_t persisting_bytes = 0, fetch_bytes = 0;
    CUfunc_cache preference = CU_FUNC_CACHE_PREFER_NONE;
    cuCtxGetLimit(&persisting_bytes, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
    cuCtxGetLimit(&fetch_bytes, CU_LIMIT_MAX_L2_FETCH_GRANULARITY);
    cuCtxGetCacheConfig(&preference);
    return (uint64_t)persisting_bytes << 16 | fetch_bytes << 4 | preference;
}
