/* CUDA's names for gpu/driver.c. */
#ifndef HONE_BACKENDS_CUDA_DRIVER_NAMES_H
#define HONE_BACKENDS_CUDA_DRIVER_NAMES_H

#include <cuda.h>

#include "backends/device.h"

typedef CUresult gpu_result;
typedef CUdevice gpu_device;
typedef CUdevice_attribute gpu_attribute;
typedef CUdeviceptr gpu_pointer;
typedef CUcontext gpu_context;
typedef CUstream gpu_stream;
typedef CUevent gpu_event;
typedef CUmodule gpu_module;
typedef CUfunction gpu_function;
typedef CUfunction_attribute gpu_function_attribute;
typedef CUmemGenericAllocationHandle gpu_memory;
typedef CUmemAllocationProp gpu_memory_properties;
typedef CUmemLocation gpu_location;
typedef CUmemAccessDesc gpu_access;

#define GPU(name) cu##name
#define GPU_FUNCTION(name) CU_FUNC_ATTRIBUTE_##name
#define GPU_SUCCESS CUDA_SUCCESS
#define GPU_NOT_READY CUDA_ERROR_NOT_READY
#define GPU_COMPUTE_UNITS CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
#define GPU_DEVICE_COUNT cuDeviceGetCount
#define GPU_STREAM_CREATE(stream) cuStreamCreate(stream, CU_STREAM_NON_BLOCKING)
#define GPU_EVENT_CREATE(event) cuEventCreate(event, CU_EVENT_DEFAULT)
#define GPU_ALLOCATE cuMemAlloc
#define GPU_FREE cuMemFree
#define GPU_HAS_VIRTUAL_MEMORY(answer, device) \
    cuDeviceGetAttribute(answer, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device)
#define GPU_MEMORY_PINNED CU_MEM_ALLOCATION_TYPE_PINNED
#define GPU_ON_DEVICE CU_MEM_LOCATION_TYPE_DEVICE
#define GPU_READ_WRITE CU_MEM_ACCESS_FLAGS_PROT_READWRITE
#define GPU_MAPPED_ALLOCATE(host, bytes) cuMemHostAlloc(host, bytes, CU_MEMHOSTALLOC_DEVICEMAP)
#define GPU_MAPPED_POINTER cuMemHostGetDevicePointer
#define GPU_MAPPED_FREE cuMemFreeHost
#define GPU_POINTER_ADD(pointer, bytes) ((pointer) + (bytes))
#define GPU_OCCUPANCY cuOccupancyMaxActiveBlocksPerMultiprocessor
#define GPU_EXPORTS_VARIABLES false /* a CUBIN has no dynamic symbols */
#define GPU_SENSE hone_cuda_sense
#define GPU_ENCODE_TENSOR_MAP hone_cuda_encode_tensor_map

bool hone_cuda_encode_tensor_map(struct hone_device *device, const struct hone_tensor_map *map,
                                 struct hone_address address, void *encoded, struct hone_error *error);

/* sensors.c. The first call on a device loads NVML, which is slow. */
bool hone_cuda_sense(struct hone_device *device, struct hone_sensors *sensors, struct hone_error *error);

#endif
