/* The fake's devices: one that the suite runs on, and one whose last cache is larger than the L2 that it reports. */
#include <stdio.h>

#include "tests/conformance/hip_fake/fake.h"

static const struct {
    const char *name, *arch;
    int compute_units, l2_bytes;
} devices[] = {
    {"Fake MI210", "gfx90a:sramecc+:xnack-", 104, 8 << 20},
    {"Fake MI300X", "gfx942:sramecc+:xnack-", 304, 4 << 20},
};

static bool exists(int device)
{
    return device >= 0 && device < (int)HONE_COUNT_OF(devices);
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = HIP_VERSION;
    return hipSuccess;
}

const char *hipGetErrorString(hipError_t hipError)
{
    return hipError == hipErrorIllegalAddress ? "an illegal memory access" : "refused by the fake";
}

const char *hipGetErrorName(hipError_t hip_error)
{
    return hip_error == hipErrorInvalidValue ? "hipErrorInvalidValue" : "hipErrorUnknown";
}

hipError_t hipGetDeviceCount(int *count)
{
    *count = HONE_COUNT_OF(devices);
    return hipSuccess;
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
    *device = ordinal;
    return exists(ordinal) ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device)
{
    if (!exists(device))
        return hipErrorInvalidDevice;
    return snprintf(name, (size_t)len, "%s", devices[device].name) < len ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    if (!exists(device))
        return hipErrorInvalidDevice;
    return snprintf(pciBusId, (size_t)len, "0000:%02x:00.0", device + 1) < len ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    *bytes = (size_t)64 << 30;
    return exists(device) ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
    if (!exists(deviceId))
        return hipErrorInvalidDevice;
    *prop = (hipDeviceProp_t){0};
    hone_copy_text(prop->gcnArchName, sizeof prop->gcnArchName, devices[deviceId].arch);
    return hipSuccess;
}

/* Attributes that the header marks "Cuda only" are refused. */
hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    if (!exists(deviceId))
        return hipErrorInvalidDevice;
    const struct {
        hipDeviceAttribute_t attribute;
        int value;
    } answers[] = {
        {hipDeviceAttributeMultiprocessorCount, devices[deviceId].compute_units},
        {hipDeviceAttributeL2CacheSize, devices[deviceId].l2_bytes},
        {hipDeviceAttributeWarpSize, FAKE_WARP_SIZE},
        {hipDeviceAttributeMaxThreadsPerBlock, 1024},
        {hipDeviceAttributeMaxBlockDimX, 1024},
        {hipDeviceAttributeMaxBlockDimY, 1024},
        {hipDeviceAttributeMaxBlockDimZ, 1024},
        {hipDeviceAttributeMaxGridDimX, INT32_MAX},
        {hipDeviceAttributeMaxGridDimY, INT32_MAX},
        {hipDeviceAttributeMaxGridDimZ, INT32_MAX},
        {hipDeviceAttributeMaxThreadsPerMultiProcessor, 2048},
        {hipDeviceAttributeMaxRegistersPerBlock, 65536},
        {hipDeviceAttributeMaxSharedMemoryPerBlock, 65536},
        {hipDeviceAttributeTotalConstantMemory, INT32_MAX},
        {hipDeviceAttributeCooperativeLaunch, 1},
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 505
        {hipDeviceAttributeVirtualMemoryManagementSupported, 1},
#endif
    };
    for (size_t i = 0; i < HONE_COUNT_OF(answers); i++)
        if (answers[i].attribute == attr) {
            *pi = answers[i].value;
            return hipSuccess;
        }
    return hipErrorInvalidValue;
}
