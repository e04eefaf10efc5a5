/* HIP's names for gpu/driver.c. */
#ifndef HONE_BACKENDS_HIP_DRIVER_NAMES_H
#define HONE_BACKENDS_HIP_DRIVER_NAMES_H

#include <hip/hip_runtime_api.h>

typedef hipError_t gpu_result;
typedef hipDevice_t gpu_device;
typedef hipDeviceAttribute_t gpu_attribute;
typedef hipDeviceptr_t gpu_pointer;
typedef hipCtx_t gpu_context;
typedef hipStream_t gpu_stream;
typedef hipEvent_t gpu_event;
typedef hipModule_t gpu_module;
typedef hipFunction_t gpu_function;
typedef hipFunction_attribute gpu_function_attribute;
typedef hipMemGenericAllocationHandle_t gpu_memory;
typedef hipMemAllocationProp gpu_memory_properties;
typedef hipMemLocation gpu_location;
typedef hipMemAccessDesc gpu_access;

#define GPU(name) hip##name
#define GPU_FUNCTION(name) HIP_FUNC_ATTRIBUTE_##name
#define GPU_SUCCESS hipSuccess
#define GPU_NOT_READY hipErrorNotReady
#define GPU_COMPUTE_UNITS hipDeviceAttributeMultiprocessorCount
#define GPU_DEVICE_COUNT hipGetDeviceCount
#define GPU_STREAM_CREATE(stream) hipStreamCreateWithFlags(stream, hipStreamNonBlocking)
/* By default an event writes back and invalidates the caches, which would be timed. ROCm 5.2 lacks the better flag. */
#ifdef hipEventDisableSystemFence
#define GPU_EVENT_CREATE(event) hipEventCreateWithFlags(event, hipEventDisableSystemFence)
#else
#define GPU_EVENT_CREATE(event) hipEventCreateWithFlags(event, hipEventReleaseToDevice)
#endif
#define GPU_ALLOCATE hipMalloc
#define GPU_FREE hipFree
/* Early ROCm 5 declares the calls for virtual memory, but cannot say whether they work. */
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 505
#define GPU_HAS_VIRTUAL_MEMORY(answer, device) \
    hipDeviceGetAttribute(answer, hipDeviceAttributeVirtualMemoryManagementSupported, device)
#else
#define GPU_HAS_VIRTUAL_MEMORY(answer, device) hipErrorNotSupported
#endif
#define GPU_MEMORY_PINNED hipMemAllocationTypePinned
#define GPU_ON_DEVICE hipMemLocationTypeDevice
#define GPU_READ_WRITE hipMemAccessFlagsProtReadWrite
/* Only coherent memory shows the host's writes to a kernel that is running. */
#define GPU_MAPPED_ALLOCATE(host, bytes) hipHostMalloc(host, bytes, hipHostMallocMapped | hipHostMallocCoherent)
#define GPU_MAPPED_POINTER hipHostGetDevicePointer
#define GPU_MAPPED_FREE hipHostFree
#define GPU_POINTER_ADD(pointer, bytes) ((char *)(pointer) + (bytes))
#define GPU_OCCUPANCY hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
#define GPU_EXPORTS_VARIABLES true
#define GPU_SENSE NULL
#define GPU_ENCODE_TENSOR_MAP NULL

#endif
