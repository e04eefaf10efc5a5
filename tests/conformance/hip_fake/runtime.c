/* The fake's memory, modules and stream. */
#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "backends/common/elf.h"
#include "core/base/clock.h"
#include "tests/conformance/hip_fake/fake.h"

/* ROCm 7 made the source of a copy const. */
#if HIP_VERSION_MAJOR >= 7
typedef const void *copy_source;
#else
typedef void *copy_source;
#endif

enum {
    MACHINE_GFX90A = 0x3F, /* in an ELF header's flags */
    LARGEST_ALLOCATION = 1 << 30,
    SHOWN_MEMORY_BYTES = 64 << 20,
    GRANULE_BYTES = 2 << 20,
};

enum kind {
    DEVICE_MEMORY,
    HOST_MEMORY,
    VARIABLE,
    VIRTUAL_MEMORY,
    RANGE,
    STREAM,
    EVENT,
    MODULE,
    FUNCTION
};

/* Every handle and allocation is one of these, so that a stale or foreign one is caught. */
struct object {
    enum kind kind;
    char *address;
    size_t bytes;
    const void *owner; /* the module of a function or variable */
    struct object *next;
};

/* Reserved addresses, with at most one mapping. */
struct range {
    char *start, *mapping;
    size_t bytes, mapped_bytes;
    bool accessible;
};

struct module {
    struct hone_bytes image; /* the caller's own, which must outlive the module */
    int *table;
};

struct function {
    const struct fake_twin *twin;
    const struct module *module;
};

struct event {
    bool recorded, done;
    double time_s;
};

struct work {
    struct fake_launch launch;
    struct event *event;
    void *to;
    const void *from;
    size_t bytes;
};

static struct {
    struct object *objects;
    struct work *queue;
    size_t queued, capacity, queries;
    hipStream_t stream; /* of the queued work */
    int device;
    hipError_t fault; /* stays */
} fake = {.device = -1};

__attribute__((destructor)) static void check_for_leaks(void)
{
    require(!fake.objects, "everything is released before the end");
    free(fake.queue);
}

static void *create(enum kind kind, size_t bytes, const void *owner)
{
    require(fake.device >= 0, "a device is chosen first");
    struct object object = {kind, hone_alloc(bytes, 1), bytes, owner, fake.objects};
    fake.objects = hone_duplicate(&object, 1, sizeof object);
    return object.address;
}

static bool is(enum kind kind, const void *address)
{
    for (const struct object *object = fake.objects; object; object = object->next)
        if (object->address == address && object->kind == kind)
            return true;
    return false;
}

static hipError_t destroy(enum kind kind, void *address)
{
    require(is(kind, address), "only what is alive is released, by the call for its kind");
    require(!fake.queued, "nothing is released while queued work may use it");
    for (struct object **link = &fake.objects, *object; (object = *link);)
        if (object->address == address || object->owner == address) {
            *link = object->next;
            free(object->address);
            free(object);
        } else {
            link = &object->next;
        }
    return fake.fault;
}

static struct range *range_at(const void *address)
{
    for (const struct object *object = fake.objects; object; object = object->next) {
        struct range *range = (void *)object->address;
        if (object->kind == RANGE && (uintptr_t)address - (uintptr_t)range->start < range->bytes)
            return range;
    }
    return NULL;
}

static bool lies_within(const void *address, size_t bytes, const void *start, size_t length)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)start;
    return offset < length && bytes <= length - offset;
}

bool fake_reaches(const void *address, size_t bytes)
{
    const struct range *range = range_at(address);
    if (range)
        return range->accessible && lies_within(address, bytes, range->mapping, range->mapped_bytes);
    for (const struct object *object = fake.objects; object; object = object->next)
        if (object->kind <= VARIABLE && lies_within(address, bytes, object->address, object->bytes))
            return true;
    return false;
}

static hipError_t enqueue(hipStream_t stream, struct work work)
{
    if (fake.fault || !is(STREAM, stream))
        return fake.fault ? fake.fault : hipErrorInvalidHandle;
    require(!fake.queued || stream == fake.stream, "work on another stream has been waited for");
    fake.stream = stream;
    *HONE_APPEND(fake.queue, fake.queued, fake.capacity) = work;
    return hipSuccess;
}

hipError_t hipDeviceSynchronize(void)
{
    for (struct work *work = fake.queue; work < fake.queue + fake.queued && !fake.fault; work++)
        if (work->event)
            *work->event = (struct event){true, true, hone_now_s()};
        else if (work->bytes)
            memcpy(work->to, work->from, work->bytes);
        else if (!work->launch.twin->run(&work->launch))
            fake.fault = hipErrorIllegalAddress;
    fake.queued = fake.queries = 0;
    return fake.fault;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    require(is(STREAM, stream), "the stream is alive");
    return stream == fake.stream ? hipDeviceSynchronize() : fake.fault;
}

/* The device is slow, but it gets there for one who keeps asking. */
hipError_t hipStreamQuery(hipStream_t stream)
{
    require(is(STREAM, stream), "the stream is alive");
    return fake.queued && ++fake.queries < 4 ? hipErrorNotReady : hipStreamSynchronize(stream);
}

/* ROCr's amd_core_dump.cpp: at a fault, any RLIMIT_CORE but 0 starts a dump, and one to a pipe has no limit. */
hipError_t hipInit(unsigned flags)
{
    const char *no_dump = getenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION");
    require(no_dump && strcmp(no_dump, "1") == 0, "dumps of the GPU's memory are switched off before it starts");
    require(!getenv("HIP_LAUNCH_BLOCKING") && !getenv("AMD_SERIALIZE_KERNEL") && !getenv("AMD_SERIALIZE_COPY"),
            "no launch or copy is made to wait for the queue");
    /* A launcher's library needs the real runtime, but looks in the global scope first. */
    Dl_info self;
    require(dladdr(&fake, &self) && dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL), "it is a library");
    return flags ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipSetDevice(int deviceId)
{
    return hipDeviceGet(&fake.device, deviceId);
}

hipError_t hipGetDevice(int *deviceId)
{
    *deviceId = fake.device;
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    if (flags != hipStreamDefault && flags != hipStreamNonBlocking)
        return hipErrorInvalidValue;
    *stream = create(STREAM, 1, NULL);
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return destroy(STREAM, stream);
}

/* clr's hip_event.cpp: only one flag for the release is taken, and any but the weakest costs a flush of the caches. */
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
#ifdef hipEventDisableSystemFence
    require(flags == hipEventDisableSystemFence, "an event for timing has no fence");
#else
    require(flags == hipEventReleaseToDevice, "an event for timing has no fence beyond the device");
#endif
    *event = create(EVENT, sizeof(struct event), NULL);
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event)
{
    return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    return destroy(EVENT, event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    if (!is(EVENT, event))
        return hipErrorInvalidHandle;
    *(struct event *)event = (struct event){.recorded = true};
    return enqueue(stream, (struct work){.event = (struct event *)event});
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop)
{
    const struct event *from = (struct event *)start, *to = (struct event *)stop;
    if (!is(EVENT, from) || !is(EVENT, to) || !from->recorded || !to->recorded)
        return hipErrorInvalidHandle;
    *ms = (float)(1e3 * (to->time_s - from->time_s));
    return from->done && to->done ? hipSuccess : hipErrorNotReady;
}

hipError_t hipMalloc(void **ptr, size_t size)
{
    *ptr = size && size <= LARGEST_ALLOCATION ? memset(create(DEVICE_MEMORY, size, NULL), 0xCD, size) : NULL;
    return size > LARGEST_ALLOCATION ? hipErrorOutOfMemory : fake.fault;
}

hipError_t hipFree(void *ptr)
{
    return destroy(DEVICE_MEMORY, ptr);
}

/* It shows little memory, so that a leak is quickly made. */
hipError_t hipMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = SHOWN_MEMORY_BYTES;
    for (const struct object *object = fake.objects; object; object = object->next)
        *free -= object->kind == DEVICE_MEMORY ? HONE_MIN(object->bytes, *free) : 0;
    return fake.fault;
}

static bool is_this_device(hipMemLocation location)
{
    return location.type == hipMemLocationTypeDevice && location.id == fake.device;
}

/* The handle holds only the size: the bytes are those of the range in which it is mapped. */
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size, const hipMemAllocationProp *prop,
                        unsigned long long flags)
{
    require(size && size % GRANULE_BYTES == 0 && !flags, "virtual memory comes in whole granules");
    require(prop->type == hipMemAllocationTypePinned && is_this_device(prop->location), "it is the device's own");
    if (size > LARGEST_ALLOCATION)
        return hipErrorOutOfMemory;
    *handle = memcpy(create(VIRTUAL_MEMORY, sizeof size, NULL), &size, sizeof size);
    return hipSuccess;
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    return destroy(VIRTUAL_MEMORY, handle);
}

hipError_t hipMemAddressReserve(void **ptr, size_t size, size_t alignment, void *addr, unsigned long long flags)
{
    require(size % GRANULE_BYTES == 0 && alignment == GRANULE_BYTES && !addr && !flags, "a range is whole granules");
    struct range range = {.start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), .bytes = size};
    if (range.start == MAP_FAILED)
        return hipErrorOutOfMemory;
    memcpy(create(RANGE, sizeof range, NULL), &range, sizeof range);
    *ptr = range.start;
    return hipSuccess;
}

hipError_t hipMemAddressFree(void *devPtr, size_t size)
{
    struct range *range = range_at(devPtr);
    require(range && range->start == devPtr && range->bytes == size && !range->mapping,
            "a range is freed whole, with nothing mapped in it");
    munmap(devPtr, size);
    return destroy(RANGE, range);
}

hipError_t hipMemMap(void *ptr, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long flags)
{
    struct range *range = range_at(ptr);
    require(is(VIRTUAL_MEMORY, handle) && size == *(size_t *)handle && !offset && !flags, "memory is mapped whole");
    require(range && !range->mapping && lies_within(ptr, size, range->start, range->bytes) &&
                ((char *)ptr - range->start) % GRANULE_BYTES == 0,
            "a mapping takes free granules of a range");
    range->mapping = ptr;
    range->mapped_bytes = size;
    return hipSuccess;
}

static struct range *range_of_mapping(const void *start, size_t bytes)
{
    struct range *range = range_at(start);
    require(range && range->mapping == start && range->mapped_bytes == bytes, "a call names a whole mapping");
    return range;
}

hipError_t hipMemSetAccess(void *ptr, size_t size, const hipMemAccessDesc *desc, size_t count)
{
    require(count == 1 && is_this_device(desc->location) && desc->flags == hipMemAccessFlagsProtReadWrite,
            "the device may read and write a mapping");
    range_of_mapping(ptr, size)->accessible = true;
    return mprotect(ptr, size, PROT_READ | PROT_WRITE) == 0 ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipMemUnmap(void *ptr, size_t size)
{
    require(!fake.queued, "nothing is unmapped while queued work may use it");
    struct range *range = range_of_mapping(ptr, size);
    *range = (struct range){.start = range->start, .bytes = range->bytes};
    return fake.fault;
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags)
{
    require(flags == (hipHostMallocMapped | hipHostMallocCoherent),
            "memory that a kernel polls is mapped and coherent");
    *ptr = create(HOST_MEMORY, size, NULL);
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **devPtr, void *hstPtr, unsigned flags)
{
    *devPtr = hstPtr;
    return is(HOST_MEMORY, hstPtr) && !flags ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipHostFree(void *ptr)
{
    return destroy(HOST_MEMORY, ptr);
}

static hipError_t copy(void *to, bool to_device, const void *from, bool from_device, size_t bytes, hipStream_t stream)
{
    if (!bytes || fake_reaches(to, bytes) != to_device || fake_reaches(from, bytes) != from_device)
        return hipErrorInvalidValue;
    return enqueue(stream, (struct work){.to = to, .from = from, .bytes = bytes});
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, copy_source src, size_t sizeBytes, hipStream_t stream)
{
    return copy(dst, true, src, false, sizeBytes, stream);
}

hipError_t hipMemcpyDtoHAsync(void *dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream)
{
    return copy(dst, false, src, true, sizeBytes, stream);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream)
{
    return copy(dst, true, src, true, sizeBytes, stream);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    const Elf64_Ehdr *header = image;
    if (memcmp(image, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_AMDGPU)
        return hipErrorInvalidImage;
    if (fake.device != 0 || (header->e_flags & 0xFF) != MACHINE_GFX90A)
        return hipErrorNoBinaryForGpu;
    struct module *loaded = create(MODULE, sizeof *loaded, NULL);
    loaded->image.data = (char *)image;
    loaded->image.size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    loaded->table = create(VARIABLE, 4 * sizeof(int), loaded);
    *module = (hipModule_t)loaded;
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return destroy(MODULE, module);
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname)
{
    require(is(MODULE, module), "the module is loaded");
    struct function found = {fake_twin_named(kname), (struct module *)module};
    struct hone_elf_symbol code;
    if (!hone_elf_find_export(&found.module->image, kname, &code) || !code.is_function)
        return hipErrorNotFound;
    require(found.twin, "each kernel has a twin");
    *function = memcpy(create(FUNCTION, sizeof found, module), &found, sizeof found);
    return hipSuccess;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod, const char *name)
{
    require(is(MODULE, hmod), "the module is loaded");
    struct hone_elf_symbol variable = {0};
    require(hone_elf_find_export(&((struct module *)hmod)->image, name, &variable), "the variable is in the module");
    *dptr = ((struct module *)hmod)->table;
    *bytes = variable.bytes;
    return hipSuccess;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc)
{
    if (!is(FUNCTION, hfunc))
        return hipErrorInvalidDeviceFunction;
    *value = attrib == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? (int)((struct function *)hfunc)->twin->block_threads
             : attrib == HIP_FUNC_ATTRIBUTE_NUM_REGS            ? 16
                                                                : 0;
    return attrib < HIP_FUNC_ATTRIBUTE_MAX ? hipSuccess : hipErrorInvalidValue;
}

static unsigned attribute(hipDeviceAttribute_t which)
{
    int value = 0;
    require(hipDeviceGetAttribute(&value, which, fake.device) == hipSuccess, "a device is chosen first");
    return (unsigned)value;
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, hipFunction_t f, int blockSize,
                                                              size_t dynSharedMemPerBlk)
{
    if (!is(FUNCTION, f) || blockSize <= 0)
        return hipErrorInvalidValue;
    size_t by_threads = attribute(hipDeviceAttributeMaxThreadsPerMultiProcessor) / (unsigned)blockSize;
    size_t by_memory = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock) / HONE_MAX(dynSharedMemPerBlk, 1);
    *numBlocks = (int)HONE_MIN(by_threads, by_memory);
    return hipSuccess;
}

hipError_t fake_start(hipFunction_t f, struct fake_launch launch, void **pointers, const char *packed,
                      size_t packed_bytes, hipStream_t stream)
{
    if (!is(FUNCTION, f))
        return hipErrorInvalidHandle;
    launch.twin = ((struct function *)f)->twin;
    launch.table = ((struct function *)f)->module->table;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t items = (uint64_t)launch.grid[axis] * launch.block[axis];
        require(items <= UINT32_MAX, "gridDim x blockDim is below 2^32");
        threads *= items ? launch.block[axis] : 0;
    }
    if (!threads || threads > launch.twin->block_threads ||
        launch.shared_bytes > attribute(hipDeviceAttributeMaxSharedMemoryPerBlock))
        return hipErrorInvalidValue;

    for (size_t i = 0, offset = 0; i < FAKE_MAX_ARGUMENTS && launch.twin->arguments[i].bytes; i++) {
        size_t bytes = launch.twin->arguments[i].bytes;
        offset += -offset % launch.twin->arguments[i].alignment;
        require(pointers || offset + bytes <= packed_bytes, "the packed list holds every argument");
        memcpy(launch.arguments[i], pointers ? pointers[i] : packed + offset, bytes);
        offset += bytes;
    }
    return enqueue(stream, (struct work){.launch = launch});
}

/* ROCm 5's header says that kernelParams is not implemented. */
hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                 unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t stream, void **kernelParams, void **extra)
{
    if (kernelParams || !extra || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
        extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END)
        return hipErrorInvalidValue;
    struct fake_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                 .block = {blockDimX, blockDimY, blockDimZ},
                                 .shared_bytes = sharedMemBytes};
    return fake_start(f, launch, NULL, extra[1], *(size_t *)extra[3], stream);
}

#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 505
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                            unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                                            unsigned sharedMemBytes, hipStream_t stream, void **kernelParams)
{
    int unit_blocks = 0;
    if (!kernelParams || hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                             &unit_blocks, f, (int)(blockDimX * blockDimY * blockDimZ), sharedMemBytes) != hipSuccess)
        return hipErrorInvalidValue;
    if ((uint64_t)gridDimX * gridDimY * gridDimZ >
        (uint64_t)unit_blocks * attribute(hipDeviceAttributeMultiprocessorCount))
        return hipErrorCooperativeLaunchTooLarge;
    struct fake_launch launch = {.grid = {gridDimX, gridDimY, gridDimZ},
                                 .block = {blockDimX, blockDimY, blockDimZ},
                                 .shared_bytes = sharedMemBytes,
                                 .cooperative = true};
    return fake_start(f, launch, kernelParams, NULL, 0, stream);
}
#endif
