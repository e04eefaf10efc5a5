/* Finds and describes OpenCL's devices. */
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/amd.h"
#include "backends/common/mps.h"
#include "backends/common/node.h"
#include "backends/common/nvml.h"
#include "backends/common/uuid.h"
#include "backends/opencl/opencl.h"

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,
    /* Properties that older headers lack. */
    DEVICE_UUID = 0x106A,
    DEVICE_WORK_GROUP_MULTIPLE = 0x1067,
    DEVICE_MAX_WORK_GROUP_SIZE_AMD = 0x4031,
    DEVICE_TOPOLOGY_AMD = 0x4037,
    DEVICE_BOARD_NAME_AMD = 0x4038,
    DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043,
    CUDA_ATTRIBUTE_L2_BYTES = 38,
};

#define STATUS(name) \
    {                \
        name, #name  \
    }

static const struct {
    cl_int status;
    const char *name;
} status_names[] = {
    STATUS(CL_DEVICE_NOT_AVAILABLE),
    STATUS(CL_COMPILER_NOT_AVAILABLE),
    STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    STATUS(CL_OUT_OF_RESOURCES),
    STATUS(CL_OUT_OF_HOST_MEMORY),
    STATUS(CL_BUILD_PROGRAM_FAILURE),
    STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    STATUS(CL_INVALID_VALUE),
    STATUS(CL_INVALID_COMMAND_QUEUE),
    STATUS(CL_INVALID_MEM_OBJECT),
    STATUS(CL_INVALID_BINARY),
    STATUS(CL_INVALID_BUILD_OPTIONS),
    STATUS(CL_INVALID_KERNEL_NAME),
    STATUS(CL_INVALID_ARG_VALUE),
    STATUS(CL_INVALID_ARG_SIZE),
    STATUS(CL_INVALID_KERNEL_ARGS),
    STATUS(CL_INVALID_WORK_GROUP_SIZE),
    STATUS(CL_INVALID_WORK_ITEM_SIZE),
    STATUS(CL_INVALID_BUFFER_SIZE),
    STATUS(CL_INVALID_GLOBAL_WORK_SIZE),
};

bool hone_opencl_check(cl_int status, enum hone_fault fault, const char *doing, struct hone_error *error)
{
    if (status == CL_SUCCESS)
        return true;
    for (size_t i = 0; i < HONE_COUNT_OF(status_names); i++)
        if (status_names[i].status == status)
            return hone_fail(error, fault, "cannot %s: %s", doing, status_names[i].name);
    return hone_fail(error, fault, "cannot %s: OpenCL error %d", doing, status);
}

/* Finds the device that is named "PLATFORM:DEVICE", among those of all types. */
static bool find_named(const char *wanted, const cl_platform_id *platforms, cl_uint platform_count,
                       cl_device_id *device, struct hone_error *error)
{
    struct hone_bytes others = {0};
    *device = NULL;
    for (cl_uint p = 0, count; p < platform_count; p++) {
        cl_device_id devices[MAX_DEVICES];
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < HONE_MIN(count, MAX_DEVICES); d++) {
            char name[32], model[128] = "";
            snprintf(name, sizeof name, "%u:%u", p, d);
            hone_opencl_text(devices[d], CL_DEVICE_NAME, model, sizeof model);
            hone_bytes_printf(&others, "%s%s (%s)", others.size ? ", " : "", name, model);
            *device = strcmp(name, wanted) == 0 ? devices[d] : *device;
        }
    }
    if (!*device)
        hone_fail(error, HONE_FAULT_UNAVAILABLE,
                  "HONE_OPENCL_DEVICE=%.100s names no device; as PLATFORM:DEVICE there is %s", wanted,
                  others.size ? others.data : "none");
    hone_bytes_free(&others);
    return *device != NULL;
}

static uint32_t list_devices(cl_device_id devices[MAX_DEVICES], struct hone_error *error)
{
    /* Every configuration is new, so a cache would only fill the user's home. */
    setenv("POCL_KERNEL_CACHE", "0", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    hone_amd_set_environment();
    /* PoCL's temporary files outlive a crash, so they go where the engine removes them. */
    const char *temporary = getenv("TMPDIR");
    char whole[PATH_MAX]; /* a build may change the working folder */
    if (temporary && realpath(temporary, whole))
        setenv("POCL_CACHE_DIR", whole, 1);
    if (!hone_mps_avoid(error))
        return 0;

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS || !platform_count) {
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no OpenCL platform; install a vendor's driver, or PoCL");
        return 0;
    }
    platform_count = HONE_MIN(platform_count, MAX_PLATFORMS);
    const char *wanted = getenv("HONE_OPENCL_DEVICE");
    if (wanted && *wanted)
        return find_named(wanted, platforms, platform_count, devices, error);
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU};
    for (size_t type = 0; !count && type < HONE_COUNT_OF(types); type++)
        for (cl_uint i = 0, found; i < platform_count && count < MAX_DEVICES; i++)
            if (clGetDeviceIDs(platforms[i], types[type], MAX_DEVICES - count, devices + count, &found) == CL_SUCCESS)
                count = HONE_MIN(count + found, MAX_DEVICES);
    if (!count)
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "no OpenCL platform has a device");
    return count;
}

bool hone_opencl_count(uint32_t *count, struct hone_error *error)
{
    cl_device_id devices[MAX_DEVICES];
    *count = list_devices(devices, error);
    return *count > 0;
}

bool hone_opencl_find(uint32_t index, cl_device_id *device, struct hone_error *error)
{
    cl_device_id devices[MAX_DEVICES] = {0};
    uint32_t count = list_devices(devices, error);
    if (count && index >= count)
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no OpenCL device %" PRIu32 ": there are %" PRIu32, index,
                  count);
    *device = index < count ? devices[index] : NULL;
    return index < count;
}

uint64_t hone_opencl_number(cl_device_id device, cl_device_info property)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    if (clGetDeviceInfo(device, property, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

void hone_opencl_text(cl_device_id device, cl_device_info property, char *text, size_t size)
{
    char value[1024];
    if (clGetDeviceInfo(device, property, sizeof value, value, NULL) == CL_SUCCESS && *value)
        hone_copy_text(text, size, value);
}

cl_context hone_opencl_context(cl_device_id device, struct hone_error *error)
{
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int status;
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, &status);
    if (!hone_opencl_check(status, HONE_FAULT_UNAVAILABLE, "open the OpenCL device", error))
        hone_mps_explain_refusal(error);
    return context;
}

/* NVIDIA's OpenCL reports the sum of the L1 caches as its cache. The CUDA driver, on which it stands, knows the L2. */
static int64_t nvidia_l2_bytes(const unsigned char uuid[HONE_UUID_BYTES])
{
    int (*start)(unsigned flags), (*get_device)(int *device, int index), (*get_uuid)(void *uuid, int device);
    int (*get_attribute)(int *value, int attribute, int device);
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!cuda || !(*(void **)&start = dlsym(cuda, "cuInit")) || !(*(void **)&get_device = dlsym(cuda, "cuDeviceGet")) ||
        !(*(void **)&get_uuid = dlsym(cuda, "cuDeviceGetUuid_v2")) ||
        !(*(void **)&get_attribute = dlsym(cuda, "cuDeviceGetAttribute")) || start(0) != 0)
        return 0;
    unsigned char other[HONE_UUID_BYTES];
    for (int index = 0, device, bytes; get_device(&device, index) == 0; index++)
        if (get_uuid(other, device) == 0 && memcmp(other, uuid, sizeof other) == 0 &&
            get_attribute(&bytes, CUDA_ATTRIBUTE_L2_BYTES, device) == 0)
            return bytes;
    return 0;
}

/* What a driver tells of which GPU a device is; zeros for what it does not. */
struct identity {
    unsigned char uuid[HONE_UUID_BYTES];
    struct {
        unsigned char unused[21], bus, device, function;
    } topology;
};

static struct identity identity_of(cl_device_id device)
{
    struct identity identity = {0};
    clGetDeviceInfo(device, DEVICE_UUID, sizeof identity.uuid, identity.uuid, NULL);
    clGetDeviceInfo(device, DEVICE_TOPOLOGY_AMD, sizeof identity.topology, &identity.topology, NULL);
    memset(identity.topology.unused, 0, sizeof identity.topology.unused);
    return identity;
}

struct hone_nvml *hone_opencl_open_sensors(cl_device_id device, struct hone_error *error)
{
    struct identity identity = identity_of(device);
    if (hone_opencl_number(device, CL_DEVICE_VENDOR_ID) == HONE_PCI_NVIDIA)
        return hone_nvml_open(identity.uuid, error);
    hone_fail(error, HONE_FAULT_UNAVAILABLE, "hone reads only the sensors of NVIDIA's GPUs");
    return NULL;
}

/* Only NVIDIA's UUID is unique beyond a node, and ROCm 6.3 has none. The topology lacks the PCI domain, so devices that
 * still look alike are counted. */
static void identify_on_node(const struct identity *identity, struct hone_device_info *info)
{
    cl_device_id devices[MAX_DEVICES];
    uint32_t count = list_devices(devices, NULL), alike = 0;
    for (uint32_t i = 0; i < HONE_MIN(count, info->index); i++) {
        struct identity other = identity_of(devices[i]);
        alike += memcmp(&other, identity, sizeof other) == 0;
    }
    char uuid[HONE_UUID_SIZE];
    hone_uuid_format(identity->uuid, uuid);
    snprintf(info->uuid + 8, sizeof info->uuid - 8, "-%s-%02x:%02x.%x-%" PRIu8, uuid, identity->topology.bus,
             identity->topology.device, identity->topology.function, (uint8_t)alike);
}

static void describe_gpu(cl_device_id device, struct hone_device_info *info)
{
    struct identity identity = identity_of(device);
    uint64_t vendor = hone_opencl_number(device, CL_DEVICE_VENDOR_ID);
    if (vendor == HONE_PCI_NVIDIA && memcmp(identity.uuid, (char[HONE_UUID_BYTES]){0}, HONE_UUID_BYTES) != 0)
        hone_uuid_format(identity.uuid, info->uuid);
    else
        identify_on_node(&identity, info);

    hone_copy_text(info->arch, sizeof info->arch, info->model);
    if (vendor == HONE_PCI_AMD) {
        /* AMD names a device by its architecture, and reports an L1 as its cache. */
        hone_opencl_text(device, DEVICE_BOARD_NAME_AMD, info->model, sizeof info->model);
        info->limits[HONE_LIMIT_L2_BYTES] = 0;
        hone_amd_describe_caches(info);
        return;
    }
    int64_t cache_bytes = (int64_t)hone_opencl_number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    if (vendor == HONE_PCI_NVIDIA) {
        int64_t l2_bytes = nvidia_l2_bytes(identity.uuid);
        cache_bytes = l2_bytes ? l2_bytes : cache_bytes;
        snprintf(info->arch, sizeof info->arch, "sm_%" PRIu64 "%" PRIu64,
                 hone_opencl_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
                 hone_opencl_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    }
    info->limits[HONE_LIMIT_L2_BYTES] = info->limits[HONE_LIMIT_LAST_CACHE_BYTES] = cache_bytes;
}

static void read_limits(cl_device_id device, int64_t *limits)
{
    /* Of the properties for one limit, the first that the device has counts. */
    static const struct {
        enum hone_limit limit;
        cl_device_info properties[3];
    } sources[] = {
        {HONE_LIMIT_COMPUTE_UNITS, {CL_DEVICE_MAX_COMPUTE_UNITS}},
        {HONE_LIMIT_WARP_SIZE, {CL_DEVICE_WARP_SIZE_NV, DEVICE_WAVEFRONT_WIDTH_AMD, DEVICE_WORK_GROUP_MULTIPLE}},
        {HONE_LIMIT_MAX_BLOCK_THREADS, {DEVICE_MAX_WORK_GROUP_SIZE_AMD, CL_DEVICE_MAX_WORK_GROUP_SIZE}},
        {HONE_LIMIT_MAX_BLOCK_REGISTERS, {CL_DEVICE_REGISTERS_PER_BLOCK_NV}},
        {HONE_LIMIT_SHARED_BYTES, {CL_DEVICE_LOCAL_MEM_SIZE}},
        {HONE_LIMIT_SHARED_OPT_IN_BYTES, {CL_DEVICE_LOCAL_MEM_SIZE}},
        {HONE_LIMIT_CONSTANT_BYTES, {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE}},
        {HONE_LIMIT_MEMORY_BYTES, {CL_DEVICE_GLOBAL_MEM_SIZE}},
    };
    for (size_t i = 0; i < HONE_COUNT_OF(sources); i++) {
        uint64_t value = 0;
        for (size_t j = 0; !value && j < HONE_COUNT_OF(sources[i].properties) && sources[i].properties[j]; j++)
            value = hone_opencl_number(device, sources[i].properties[j]);
        limits[sources[i].limit] = (int64_t)value;
    }
    limits[HONE_LIMIT_WARP_SIZE] = HONE_MAX(limits[HONE_LIMIT_WARP_SIZE], 1);

    /* Only the width of the device's size_t bounds a grid. */
    size_t sizes[16] = {0};
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    for (int axis = 0; axis < 3; axis++) {
        limits[HONE_LIMIT_MAX_BLOCK_X + axis] = (int64_t)sizes[axis];
        limits[HONE_LIMIT_MAX_GRID_X + axis] =
            hone_opencl_number(device, CL_DEVICE_ADDRESS_BITS) < 64 ? UINT32_MAX : INT64_MAX;
    }
}

bool hone_opencl_describe(uint32_t index, struct hone_device_info *info, struct hone_error *error)
{
    *info = (struct hone_device_info){.backend = "opencl", .index = index};
    cl_device_id device;
    /* A CPU device is the node's own cores, and so takes turns with the host backend. */
    if (!hone_opencl_find(index, &device, error) || !hone_node_describe(info, error))
        return false;
    hone_opencl_text(device, CL_DEVICE_NAME, info->model, sizeof info->model);
    hone_opencl_text(device, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    info->is_cpu = (hone_opencl_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    info->lacks_doubles = !hone_opencl_number(device, CL_DEVICE_DOUBLE_FP_CONFIG);
    if (!info->is_cpu)
        describe_gpu(device, info);
    read_limits(device, info->limits);
    return true;
}
