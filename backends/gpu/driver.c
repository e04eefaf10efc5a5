#include "backends/gpu/driver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "backends/common/elf.h"
#include "backends/common/pages.h"
#include "core/base/clock.h"

/* A fault stays with the device, so a query, which never waits, tells it from a call that was merely refused. */
bool hone_gpu_check(struct hone_device *device, gpu_result result, enum hone_fault fault, const char *doing,
                    struct hone_error *error)
{
    if (result == GPU_SUCCESS)
        return true;
    gpu_result state = device ? GPU(StreamQuery)(device->stream) : GPU_SUCCESS;
    if (state != GPU_SUCCESS && state != GPU_NOT_READY)
        return hone_fail(error, HONE_FAULT_DEVICE, "%s", hone_vendor_error_text(state));
    return hone_fail(error, fault, "cannot %s: %s", doing, hone_vendor_error_text(result));
}

static bool answered(gpu_result result, struct hone_error *error)
{
    return hone_gpu_check(NULL, result, HONE_FAULT_UNAVAILABLE, "query the GPU", error);
}

bool hone_gpu_read_limits(gpu_device handle, const struct hone_gpu_limit *limits, size_t count,
                          struct hone_device_info *info, struct hone_error *error)
{
    for (size_t i = 0; i < count; i++) {
        int value;
        if (!answered(GPU(DeviceGetAttribute)(&value, limits[i].attribute, handle), error))
            return false;
        /* HIP gives some limits of 2^32 - 1 as -1. */
        info->limits[limits[i].limit] = (uint32_t)value;
    }
    return true;
}

static bool gpu_count(uint32_t *count, struct hone_error *error)
{
    int found = 0;
    if (!hone_vendor_start(error) ||
        !hone_gpu_check(NULL, GPU_DEVICE_COUNT(&found), HONE_FAULT_UNAVAILABLE, "find a GPU", error))
        return false;
    *count = (uint32_t)found;
    return found > 0 || hone_fail(error, HONE_FAULT_UNAVAILABLE, "the driver shows no GPU");
}

static bool find_device(uint32_t index, gpu_device *handle, struct hone_error *error)
{
    uint32_t count;
    if (!gpu_count(&count, error))
        return false;
    if (index >= count)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no GPU %" PRIu32 ": the driver shows %" PRIu32, index,
                         count);
    return answered(GPU(DeviceGet)(handle, (int)index), error);
}

static bool gpu_describe(uint32_t index, struct hone_device_info *info, struct hone_error *error)
{
    *info = (struct hone_device_info){.index = index};
    gpu_device handle = 0;
    size_t memory_bytes;
    if (!find_device(index, &handle, error) ||
        !answered(GPU(DeviceGetName)(info->model, sizeof info->model - 1, handle), error) ||
        !answered(GPU(DeviceTotalMem)(&memory_bytes, handle), error))
        return false;
    info->limits[HONE_LIMIT_MEMORY_BYTES] = (int64_t)memory_bytes;
    return hone_vendor_describe(handle, info, error);
}

static void destroy_module(struct hone_module *module)
{
    if (!module)
        return;
    if (module->handle)
        (void)GPU(ModuleUnload)(module->handle);
    hone_launchers_unload(module);
    hone_bytes_free(&module->image);
    free(module);
}

static void gpu_close(struct hone_device *device)
{
    if (!device)
        return;
    for (size_t i = 0; i < HONE_IDLE_MODULES; i++)
        destroy_module(device->idle_modules[i]);
    for (size_t i = 0; i < HONE_EVENT_COUNT; i++)
        if (device->events[i])
            (void)GPU(EventDestroy)(device->events[i]);
    if (device->tie)
        (void)GPU(EventDestroy)(device->tie);
    if (device->stream)
        (void)GPU(StreamDestroy)(device->stream);
    hone_vendor_close(device);
    free(device);
}

static struct hone_device *gpu_open(uint32_t index, struct hone_error *error)
{
    struct hone_device *device = hone_alloc(1, sizeof *device);
    if (!find_device(index, &device->handle, error) || !hone_vendor_open(device, error)) {
        free(device);
        return NULL;
    }
    if (!answered(GPU(DeviceGetAttribute)(&device->compute_units, GPU_COMPUTE_UNITS, device->handle), error) ||
        !hone_gpu_check(NULL, GPU_STREAM_CREATE(&device->stream), HONE_FAULT_UNAVAILABLE, "make a stream", error)) {
        gpu_close(device);
        return NULL;
    }
    return device;
}

/* The driver's own wait spins, which takes a core from the compilers. A sleep ends late, so only a long wait has any.
 */
static void sleep_while_busy(const struct hone_device *device)
{
    static const double spin_s = 1e-3, longest_sleep_s = 1e-3, sleep_per_wait = 1.0 / 16;
    for (double began_s = hone_now_s(); GPU(StreamQuery)(device->stream) == GPU_NOT_READY;) {
        double waited_s = hone_now_s() - began_s;
        hone_sleep(waited_s > spin_s ? HONE_MIN(sleep_per_wait * waited_s, longest_sleep_s) : 0, -1);
    }
}

static bool gpu_finish(struct hone_device *device, struct hone_error *error)
{
    sleep_while_busy(device);
    gpu_result result = GPU(StreamSynchronize)(device->stream);
    return result == GPU_SUCCESS || hone_fail(error, HONE_FAULT_DEVICE, "%s", hone_vendor_error_text(result));
}

static struct hone_buffer *adopt(struct hone_device *device, gpu_result result, const struct hone_buffer *buffer,
                                 uint64_t bytes, struct hone_error *error)
{
    char *doing = hone_format("allocate %" PRIu64 " bytes", bytes);
    bool allocated = hone_gpu_check(device, result, HONE_FAULT_REFUSED, doing, error);
    free(doing);
    return allocated ? hone_duplicate(buffer, 1, sizeof *buffer) : NULL;
}

/* Maps the buffer's memory in the middle of its range, and lets the device use it. */
static bool map_memory(struct hone_buffer *buffer, gpu_location location)
{
    buffer->pointer = GPU_POINTER_ADD(buffer->range, buffer->margin_bytes);
    if (GPU(MemMap)(buffer->pointer, buffer->bytes, 0, buffer->memory, 0) != GPU_SUCCESS)
        return false;
    gpu_access access = {.location = location, .flags = GPU_READ_WRITE};
    if (GPU(MemSetAccess)(buffer->pointer, buffer->bytes, &access, 1) == GPU_SUCCESS)
        return true;
    (void)GPU(MemUnmap)(buffer->pointer, buffer->bytes);
    return false;
}

static void release_memory_and_range(const struct hone_buffer *buffer)
{
    (void)GPU(MemRelease)(buffer->memory);
    if (buffer->range)
        (void)GPU(MemAddressFree)(buffer->range, buffer->bytes + 2 * buffer->margin_bytes);
}

/* NULL if the driver cannot, for whatever reason. */
static struct hone_buffer *allocate_with_margins(struct hone_device *device, uint64_t bytes)
{
    int supported = 0;
    gpu_memory_properties properties = {.type = GPU_MEMORY_PINNED,
                                        .location = {.type = GPU_ON_DEVICE, .id = device->handle}};
    struct hone_buffer buffer = {
        .bytes = (bytes + HONE_GPU_PAGE_BYTES - 1) / HONE_GPU_PAGE_BYTES * HONE_GPU_PAGE_BYTES,
        .margin_bytes = hone_margin_bytes(device->buffer_count, HONE_GPU_PAGE_BYTES),
    };
    if (GPU_HAS_VIRTUAL_MEMORY(&supported, device->handle) != GPU_SUCCESS || !supported ||
        GPU(MemCreate)(&buffer.memory, buffer.bytes, &properties, 0) != GPU_SUCCESS)
        return NULL;
    if (GPU(MemAddressReserve)(&buffer.range, buffer.bytes + 2 * buffer.margin_bytes, HONE_GPU_PAGE_BYTES, 0, 0) !=
            GPU_SUCCESS ||
        !map_memory(&buffer, properties.location)) {
        release_memory_and_range(&buffer);
        return NULL;
    }
    device->buffer_count++;
    device->buffer_bytes += buffer.bytes;
    return hone_duplicate(&buffer, 1, sizeof buffer);
}

/* The plain allocation also reports a lack of memory, or an earlier fault. */
static struct hone_buffer *gpu_allocate(struct hone_device *device, uint64_t bytes, struct hone_error *error)
{
    struct hone_buffer plain = {0}, *buffer = allocate_with_margins(device, HONE_MAX(bytes, 1));
    return buffer ? buffer : adopt(device, GPU_ALLOCATE(&plain.pointer, HONE_MAX(bytes, 1)), &plain, bytes, error);
}

static struct hone_buffer *gpu_allocate_mapped(struct hone_device *device, uint64_t bytes, void **host,
                                               struct hone_error *error)
{
    struct hone_buffer buffer = {0};
    gpu_result result = GPU_MAPPED_ALLOCATE(&buffer.mapped, HONE_MAX(bytes, 1));
    if (result == GPU_SUCCESS) {
        result = GPU_MAPPED_POINTER(&buffer.pointer, buffer.mapped, 0);
        if (result != GPU_SUCCESS)
            (void)GPU_MAPPED_FREE(buffer.mapped);
    }
    *host = buffer.mapped;
    return adopt(device, result, &buffer, bytes, error);
}

static void gpu_release(struct hone_device *device, struct hone_buffer *buffer)
{
    if (!buffer)
        return;
    gpu_finish(device, NULL);
    if (buffer->margin_bytes) {
        (void)GPU(MemUnmap)(buffer->pointer, buffer->bytes);
        release_memory_and_range(buffer);
        device->buffer_count--;
        device->buffer_bytes -= buffer->bytes;
    } else {
        (void)(buffer->mapped ? GPU_MAPPED_FREE(buffer->mapped) : GPU_FREE(buffer->pointer));
    }
    free(buffer);
}

static gpu_pointer pointer_to(struct hone_address address)
{
    return GPU_POINTER_ADD(address.buffer->pointer, address.offset);
}

static uint64_t gpu_pointer_bits(struct hone_address address)
{
    return (uint64_t)pointer_to(address);
}

static bool copied(struct hone_device *device, gpu_result result, struct hone_error *error)
{
    return hone_gpu_check(device, result, HONE_FAULT_SYSTEM, "copy on the GPU", error);
}

static bool gpu_upload(struct hone_device *device, struct hone_address to, const void *from, uint64_t bytes,
                       struct hone_error *error)
{
    /* Before ROCm 7 the source is not declared const. */
    return (!bytes ||
            copied(device, GPU(MemcpyHtoDAsync)(pointer_to(to), (void *)from, bytes, device->stream), error)) &&
           gpu_finish(device, error);
}

static bool gpu_download(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                         struct hone_error *error)
{
    return (!bytes || copied(device, GPU(MemcpyDtoHAsync)(to, pointer_to(from), bytes, device->stream), error)) &&
           gpu_finish(device, error);
}

static bool gpu_copy(struct hone_device *device, struct hone_address to, struct hone_address from, uint64_t bytes,
                     struct hone_error *error)
{
    return !bytes ||
           copied(device, GPU(MemcpyDtoDAsync)(pointer_to(to), pointer_to(from), bytes, device->stream), error);
}

static void gpu_unload(struct hone_device *device, struct hone_module *module)
{
    if (!module)
        return;
    gpu_finish(device, NULL);
    hone_arena_clear(&module->arena);
    hone_bytes_free(&module->signatures);
    if (!module->may_stay) {
        destroy_module(module);
        return;
    }
    uint32_t slot = 0;
    while (slot < HONE_IDLE_MODULES && device->idle_modules[slot])
        slot++;
    slot = slot < HONE_IDLE_MODULES ? slot : device->next_idle++ % HONE_IDLE_MODULES;
    destroy_module(device->idle_modules[slot]);
    device->idle_modules[slot] = module;
}

static struct hone_module *take_idle_module(struct hone_device *device, const struct hone_bytes *image)
{
    for (struct hone_module **idle = device->idle_modules; idle < device->idle_modules + HONE_IDLE_MODULES; idle++) {
        struct hone_module *module = *idle;
        if (module && hone_bytes_equal(&module->image, image)) {
            *idle = NULL;
            return module;
        }
    }
    return NULL;
}

static struct hone_module *gpu_load(struct hone_device *device, const struct hone_binary *binary,
                                    struct hone_error *error)
{
    struct hone_module *module = take_idle_module(device, &binary->image);
    if (!module) {
        module = hone_alloc(1, sizeof *module);
        hone_bytes_append(&module->image, hone_bytes_text(&binary->image), binary->image.size);
        gpu_module handle = NULL;
        if (!(binary->has_launchers ? hone_launchers_load(device, module, error)
                                    : hone_gpu_check(device, GPU(ModuleLoadData)(&handle, module->image.data),
                                                     HONE_FAULT_REFUSED, "load the compiled kernel", error))) {
            destroy_module(module);
            return NULL;
        }
        module->handle = handle;
    }
    hone_bytes_append(&module->signatures, binary->signatures.data, binary->signatures.size);
    module->may_stay = binary->is_batched && binary->is_stateless;
    return module;
}

static gpu_result read_attributes(struct hone_kernel *kernel, struct hone_kernel_info *info)
{
    static const gpu_function_attribute attributes[] = {
        GPU_FUNCTION(NUM_REGS),
        GPU_FUNCTION(SHARED_SIZE_BYTES),
        GPU_FUNCTION(LOCAL_SIZE_BYTES),
        GPU_FUNCTION(MAX_THREADS_PER_BLOCK),
    };
    int values[HONE_COUNT_OF(attributes)] = {0};
    gpu_result result = GPU_SUCCESS;
    for (size_t i = 0; result == GPU_SUCCESS && i < HONE_COUNT_OF(attributes); i++)
        result = GPU(FuncGetAttribute)(&values[i], attributes[i], kernel->handle);
    *info = (struct hone_kernel_info){
        .registers = values[0], .shared_bytes = values[1], .local_bytes = values[2], .block_threads = values[3]};
    return result;
}

static struct hone_kernel *gpu_kernel(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                      struct hone_kernel_info *info, struct hone_error *error)
{
    struct hone_kernel *kernel = hone_arena_alloc(&module->arena, 1, sizeof *kernel);
    if (module->library.handle) {
        kernel->launcher = (hone_launcher_function *)hone_library_function(&module->library, lowered_name);
        kernel->module = module;
        *info = (struct hone_kernel_info){0};
        return kernel;
    }
    gpu_result result = GPU(ModuleGetFunction)(&kernel->handle, module->handle, lowered_name);
    if (result == GPU_SUCCESS)
        result = read_attributes(kernel, info);
    if (!hone_gpu_check(device, result, HONE_FAULT_REFUSED,
                        hone_arena_format(&module->arena, "load the kernel %s", lowered_name), error))
        return NULL;
    kernel->signature = hone_signatures_find(&module->signatures, lowered_name, &module->arena);
    return kernel;
}

static struct hone_buffer *gpu_symbol(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                      uint64_t *bytes)
{
    (void)device;
    struct hone_buffer buffer = {0};
    size_t size;
    /* Some releases of HIP abort when asked for a variable that is not there. */
    struct hone_elf_symbol found;
    bool exists = module->library.handle
                      ? hone_launchers_find_symbol(module, lowered_name, &buffer.pointer, &size)
                      : (!GPU_EXPORTS_VARIABLES || hone_elf_find_export(&module->image, lowered_name, &found)) &&
                            GPU(ModuleGetGlobal)(&buffer.pointer, &size, module->handle, lowered_name) == GPU_SUCCESS;
    if (!exists)
        return NULL;
    *bytes = size;
    return hone_arena_duplicate(&module->arena, &buffer, 1, sizeof buffer);
}

/* The APIs take 32-bit sizes, and a size that was cut down would launch something else. */
static bool check_shape(const struct hone_shape *shape, struct hone_error *error)
{
    uint64_t largest = shape->shared_bytes, threads = 1;
    for (int axis = 0; axis < 3 && largest <= INT_MAX; axis++) {
        threads *= HONE_MIN(shape->block[axis], 1ULL << 31);
        largest = HONE_MAX(HONE_MAX(largest, threads), HONE_MAX(shape->grid[axis], shape->cluster[axis]));
    }
    return largest <= INT_MAX || hone_fail(error, HONE_FAULT_REFUSED,
                                           "a launch size of %" PRIu64 " is over the limit of %d", largest, INT_MAX);
}

static bool gpu_prepare(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        struct hone_residency *residency, struct hone_error *error)
{
    *residency = (struct hone_residency){0};
    if (!check_shape(shape, error) || !hone_vendor_opt_in(device, kernel, shape, &residency->cluster_blocks, error))
        return false;
    int threads = (int)(shape->block[0] * shape->block[1] * shape->block[2]), unit_blocks = 0;
    gpu_result result = GPU_OCCUPANCY(&unit_blocks, kernel->handle, threads, shape->shared_bytes);
    residency->blocks = (uint64_t)unit_blocks * (uint64_t)device->compute_units;
    return hone_gpu_check(device, result, HONE_FAULT_REFUSED, "find the kernel's occupancy", error);
}

static bool gpu_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                       const struct hone_operand *operands, uint32_t operand_count, struct hone_error *error)
{
    if (!check_shape(shape, error))
        return false;
    void **values = hone_alloc(operand_count, sizeof *values);
    gpu_pointer *pointers = hone_alloc(operand_count, sizeof *pointers);
    for (uint32_t i = 0; i < operand_count; i++) {
        values[i] = (void *)operands[i].value;
        if (operands[i].kind == HONE_OPERAND_BUFFER) {
            pointers[i] = pointer_to(operands[i].address);
            values[i] = &pointers[i];
        }
    }
    bool launched = kernel->launcher ? hone_launchers_call(device, kernel, values, error)
                                     : hone_vendor_launch(device, kernel, shape, values, error);
    free(values);
    free(pointers);
    return launched;
}

static bool gpu_mark(struct hone_device *device, uint32_t event, struct hone_error *error)
{
    gpu_result result = device->events[event] ? GPU_SUCCESS : GPU_EVENT_CREATE(&device->events[event]);
    if (result == GPU_SUCCESS)
        result = GPU(EventRecord)(device->events[event], device->stream);
    return hone_gpu_check(device, result, HONE_FAULT_SYSTEM, "record an event", error);
}

static bool gpu_elapsed(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms,
                        struct hone_error *error)
{
    float elapsed_ms = 0;
    gpu_result result = GPU(EventElapsedTime)(&elapsed_ms, device->events[from], device->events[to]);
    *time_ms = elapsed_ms;
    return hone_gpu_check(device, result, HONE_FAULT_SYSTEM, "read an event", error);
}

static const struct hone_device_ops gpu_ops = {
    .count = gpu_count,
    .describe = gpu_describe,
    .open = gpu_open,
    .close = gpu_close,
    .allocate = gpu_allocate,
    .allocate_mapped = gpu_allocate_mapped,
    .release = gpu_release,
    .upload = gpu_upload,
    .download = gpu_download,
    .copy = gpu_copy,
    .pointer = gpu_pointer_bits,
    .encode_tensor_map = GPU_ENCODE_TENSOR_MAP,
    .load = gpu_load,
    .unload = gpu_unload,
    .kernel = gpu_kernel,
    .symbol = gpu_symbol,
    .prepare = gpu_prepare,
    .launch = gpu_launch,
    .mark = gpu_mark,
    .elapsed = gpu_elapsed,
    .finish = gpu_finish,
    .sense = GPU_SENSE,
    .is_spoilt = hone_launchers_have_spoilt,
};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .device = &gpu_ops};
