/* The host as a device. It loads libraries from memory, and calls their kernels. */
#include <dlfcn.h>
#include <fenv.h>
#include <ffi.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "backends/common/elf.h"
#include "backends/common/library.h"
#include "backends/common/node.h"
#include "backends/host/host.h"
#include "backends/host/probe.h"

enum {
    VALUE_ALIGNMENT = 64, /* of the widest vector register */
};

/* A score needs a time above zero. */
static const double least_returned_ms = 1e-9;

/* Work is done before a call returns, so an event only notes how long kernels have run so far. */
struct hone_device {
    double busy_s;
    double events_s[HONE_EVENT_COUNT];
    double returned_ms; /* since the last event */
    double events_returned_ms[HONE_EVENT_COUNT];
    uint64_t buffer_count;
};

struct hone_module {
    struct hone_library library;
    struct hone_bytes image;
    void (*set_threads)(int); /* OpenMP's, if the library uses it */
    int threads;
    struct hone_arena arena;
};

struct hone_kernel {
    struct hone_module *module;
    hone_function entry;
    hone_function probed_call; /* NULL if the formals are not known */
};

/* OpenMP counts the cores only once, and a thread count that one kernel sets would pass to the next. */
static void count_threads(struct hone_module *module)
{
    module->set_threads = (void (*)(int))hone_library_function(&module->library, "omp_set_num_threads");
    const char *wanted = getenv("OMP_NUM_THREADS");
    module->threads = wanted ? (int)strtol(wanted, NULL, 10) : 0;
    if (!module->set_threads || module->threads > 0)
        return;
    /* With OMP_PROC_BIND this thread is bound to one core, and only OpenMP still knows the others. */
    int (*count_processors)(void) = (int (*)(void))hone_library_function(&module->library, "omp_get_num_procs");
    module->threads = count_processors ? count_processors() : 1;
}

static void host_unload(struct hone_device *device, struct hone_module *module)
{
    (void)device;
    if (!module)
        return;
    hone_library_close(&module->library);
    hone_bytes_free(&module->image);
    hone_arena_clear(&module->arena);
    free(module);
}

static struct hone_module *host_load(struct hone_device *device, const struct hone_binary *binary,
                                     struct hone_error *error)
{
    struct hone_module *module = hone_alloc(1, sizeof *module);
    hone_bytes_append(&module->image, hone_bytes_text(&binary->image), binary->image.size);
    if (!hone_library_open(&module->library, &module->image, error)) {
        host_unload(device, module);
        return NULL;
    }
    count_threads(module);
    return module;
}

static struct hone_kernel *host_kernel(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                       struct hone_kernel_info *info, struct hone_error *error)
{
    (void)device;
    if (!hone_probe_can_call(&module->image, lowered_name)) {
        hone_fail(error, HONE_FAULT_REFUSED, "the compiled library has no function \"%s\"", lowered_name);
        return NULL;
    }
    struct hone_kernel *kernel = hone_arena_alloc(&module->arena, 1, sizeof *kernel);
    kernel->module = module;
    kernel->entry = hone_library_function(&module->library, lowered_name);
    kernel->probed_call =
        hone_library_function(&module->library, hone_arena_format(&module->arena, HONE_PROBE_CALL "%s", lowered_name));
    *info = (struct hone_kernel_info){0};
    return kernel;
}

static struct hone_buffer *host_symbol(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                       uint64_t *bytes)
{
    (void)device;
    struct hone_elf_symbol found;
    if (!hone_elf_find_export(&module->image, lowered_name, &found) || !found.is_writable)
        return NULL;
    *bytes = found.bytes;
    struct hone_buffer buffer = {{.data = dlsym(module->library.handle, lowered_name), .bytes = found.bytes}};
    return hone_arena_duplicate(&module->arena, &buffer, 1, sizeof buffer);
}

static uint64_t passed_bytes(const struct hone_operand *operand)
{
    return operand->kind == HONE_OPERAND_BUFFER ? sizeof(void *) : operand->bytes;
}

/* NULL for what only a probe can pass: the registers that a struct goes in depend on its members. */
static ffi_type *ffi_type_of(const struct hone_operand *operand)
{
    static const struct {
        enum hone_operand_kind kind;
        ffi_type *type;
    } scalars[] = {
        {HONE_OPERAND_BUFFER, &ffi_type_pointer}, {HONE_OPERAND_FLOAT, &ffi_type_float},
        {HONE_OPERAND_FLOAT, &ffi_type_double},   {HONE_OPERAND_INTEGER, &ffi_type_sint8},
        {HONE_OPERAND_INTEGER, &ffi_type_sint16}, {HONE_OPERAND_INTEGER, &ffi_type_sint32},
        {HONE_OPERAND_INTEGER, &ffi_type_sint64},
    };
    for (size_t i = 0; i < HONE_COUNT_OF(scalars); i++)
        if (scalars[i].kind == operand->kind && scalars[i].type->size == passed_bytes(operand))
            return scalars[i].type;
    return NULL;
}

static bool check_operands(const struct hone_kernel *kernel, const struct hone_operand *operands, uint32_t count,
                           struct hone_error *error)
{
    for (uint32_t i = 0; !kernel->probed_call && i < count; i++)
        if (!ffi_type_of(&operands[i]))
            return hone_fail(error, HONE_FAULT_REFUSED,
                             "argument %" PRIu32 " cannot be passed by value, as the kernel's signature could not be "
                             "read; pass it as a vector",
                             i + 1);
    return true;
}

static uint64_t host_pointer(struct hone_address address)
{
    return (uintptr_t)(address.buffer->pages.data + address.offset);
}

static void *aligned_value(const struct hone_operand *operand, struct hone_arena *arena)
{
    char *value = hone_arena_alloc(arena, passed_bytes(operand) + VALUE_ALIGNMENT, 1);
    value += -(uintptr_t)value % VALUE_ALIGNMENT;
    if (operand->kind != HONE_OPERAND_BUFFER)
        return memcpy(value, operand->value, operand->bytes);
    uint64_t pointer = host_pointer(operand->address);
    return memcpy(value, &pointer, sizeof pointer);
}

/* Returns the seconds that the kernel took. `result` is NULL unless it returns its time. */
static double call(const struct hone_kernel *kernel, ffi_cif *interface, void **values, float *result)
{
    const struct hone_module *module = kernel->module;
    if (module->set_threads)
        module->set_threads(module->threads);
    struct hone_caller caller = hone_library_enter(&module->library);

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (!kernel->probed_call)
        ffi_call(interface, kernel->entry, result, values);
    else if (result)
        *result = ((float (*)(void **))kernel->probed_call)(values);
    else
        ((void (*)(void **))kernel->probed_call)(values);
    clock_gettime(CLOCK_MONOTONIC, &end);

    hone_library_leave(&caller);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static bool add_returned(struct hone_device *device, float time_ms, struct hone_error *error)
{
    if (time_ms < 0 || !isfinite(time_ms))
        return hone_fail(error, HONE_FAULT_REFUSED, "it returned %g, which is no time (ReturnsTime)", (double)time_ms);
    device->returned_ms += fmax(time_ms, least_returned_ms);
    return true;
}

static bool host_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        const struct hone_operand *operands, uint32_t operand_count, struct hone_error *error)
{
    if (!check_operands(kernel, operands, operand_count, error))
        return false;

    struct hone_arena arena = {0};
    void **values = hone_arena_alloc(&arena, operand_count, sizeof(void *));
    ffi_type **types = hone_arena_alloc(&arena, operand_count, sizeof(ffi_type *));
    for (uint32_t i = 0; i < operand_count; i++) {
        values[i] = aligned_value(&operands[i], &arena);
        types[i] = ffi_type_of(&operands[i]);
    }
    ffi_cif interface;
    ffi_type *result_type = shape->returns_time ? &ffi_type_float : &ffi_type_void;
    _Alignas(ffi_arg) float result[sizeof(ffi_arg) / sizeof(float)] = {0}; /* libffi may write a whole register */
    bool callable =
        kernel->probed_call || ffi_prep_cif(&interface, FFI_DEFAULT_ABI, operand_count, result_type, types) == FFI_OK;
    if (callable)
        device->busy_s += call(kernel, &interface, values, shape->returns_time ? result : NULL);
    hone_arena_clear(&arena);
    if (!callable)
        return hone_fail(error, HONE_FAULT_REFUSED, "libffi cannot pass the kernel's arguments");
    return !shape->returns_time || add_returned(device, *result, error);
}

static bool host_count(uint32_t *count, struct hone_error *error)
{
    (void)error;
    *count = 1;
    return true;
}

static bool check_index(uint32_t index, struct hone_error *error)
{
    return index == 0 || hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no host device %" PRIu32, index);
}

static bool host_describe(uint32_t index, struct hone_device_info *info, struct hone_error *error)
{
    *info = (struct hone_device_info){.backend = "host", .limits[HONE_LIMIT_WARP_SIZE] = 1};
    return check_index(index, error) && hone_node_describe(info, error);
}

static struct hone_device *host_open(uint32_t index, struct hone_error *error)
{
    return check_index(index, error) ? hone_alloc(1, sizeof(struct hone_device)) : NULL;
}

static void host_close(struct hone_device *device)
{
    free(device);
}

static struct hone_buffer *host_allocate(struct hone_device *device, uint64_t bytes, struct hone_error *error)
{
    struct hone_buffer buffer;
    if (!hone_pages_map(&buffer.pages, bytes, device->buffer_count, error))
        return NULL;
    device->buffer_count++;
    return hone_duplicate(&buffer, 1, sizeof buffer);
}

static void host_release(struct hone_device *device, struct hone_buffer *buffer)
{
    if (!buffer)
        return;
    device->buffer_count--;
    hone_pages_unmap(&buffer->pages);
    free(buffer);
}

static bool host_upload(struct hone_device *device, struct hone_address to, const void *from, uint64_t bytes,
                        struct hone_error *error)
{
    (void)device, (void)error;
    if (bytes)
        memmove(to.buffer->pages.data + to.offset, from, bytes);
    return true;
}

static bool host_download(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                          struct hone_error *error)
{
    (void)device, (void)error;
    if (bytes)
        memcpy(to, from.buffer->pages.data + from.offset, bytes);
    return true;
}

static bool host_copy(struct hone_device *device, struct hone_address to, struct hone_address from, uint64_t bytes,
                      struct hone_error *error)
{
    return host_upload(device, to, from.buffer->pages.data + from.offset, bytes, error);
}

static bool host_prepare(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                         struct hone_residency *residency, struct hone_error *error)
{
    (void)device, (void)kernel, (void)shape, (void)error;
    *residency = (struct hone_residency){.blocks = UINT64_MAX};
    return true;
}

static bool host_mark(struct hone_device *device, uint32_t event, struct hone_error *error)
{
    (void)error;
    device->events_s[event] = device->busy_s;
    device->events_returned_ms[event] = device->returned_ms;
    device->returned_ms = 0;
    return true;
}

static bool host_elapsed(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms,
                         struct hone_error *error)
{
    (void)error;
    *time_ms = 1e3 * (device->events_s[to] - device->events_s[from]);
    return true;
}

static bool host_returned(struct hone_device *device, uint32_t event, double *time_ms, struct hone_error *error)
{
    (void)error;
    *time_ms = device->events_returned_ms[event];
    return true;
}

static bool host_finish(struct hone_device *device, struct hone_error *error)
{
    (void)device, (void)error;
    return true;
}

static const struct hone_device_ops host_ops = {
    .count = host_count,
    .describe = host_describe,
    .open = host_open,
    .close = host_close,
    .allocate = host_allocate,
    .release = host_release,
    .upload = host_upload,
    .download = host_download,
    .copy = host_copy,
    .pointer = host_pointer,
    .load = host_load,
    .unload = host_unload,
    .kernel = host_kernel,
    .symbol = host_symbol,
    .prepare = host_prepare,
    .launch = host_launch,
    .mark = host_mark,
    .elapsed = host_elapsed,
    .returned = host_returned,
    .finish = host_finish,
};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .device = &host_ops};
