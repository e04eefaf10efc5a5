#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/nvml.h"
#include "backends/common/pages.h"
#include "backends/opencl/opencl.h"

/* A launch, or else a mark, that has been queued. */
struct step {
    cl_event launch;
    uint32_t event;
};

/* An event notes how long kernels have run so far, by their own profiling times. The host's delays stay out of that,
 * so no gate is needed. */
struct hone_device {
    cl_device_id handle;
    cl_context context;
    cl_command_queue queue;
    struct step *steps;
    size_t step_count, step_capacity;
    uint64_t busy_ns, events_ns[HONE_EVENT_COUNT];
    uint64_t buffer_count;
    struct hone_nvml *sensors; /* opened at their first use */
};

/* A kernel takes no offset, only a sub-buffer that starts there. */
struct window {
    uint64_t offset;
    cl_mem memory;
};

struct hone_buffer {
    cl_mem memory;
    uint64_t bytes;
    struct hone_pages pages; /* the memory, on a CPU device */
    struct window *windows;
    size_t window_count, window_capacity;
};

struct hone_kernel {
    cl_kernel handle;
    uint64_t shared_bytes;
    uint64_t proven_threads; /* of the largest block that it has been launched with */
    struct hone_kernel *next;
};

struct hone_module {
    cl_program program;
    struct hone_kernel *kernels;
    struct hone_arena arena;
};

static cl_int account(struct hone_device *device, cl_event launch)
{
    cl_ulong start_ns = 0, end_ns = 0;
    cl_int status = clGetEventProfilingInfo(launch, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
    if (status == CL_SUCCESS)
        status = clGetEventProfilingInfo(launch, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL);
    device->busy_ns += end_ns - start_ns;
    clReleaseEvent(launch);
    return status;
}

/* A launch that failed has no profiling times. */
static bool opencl_finish(struct hone_device *device, struct hone_error *error)
{
    cl_int status = clFinish(device->queue);
    for (const struct step *step = device->steps; step < device->steps + device->step_count; step++) {
        cl_int own = step->launch ? account(device, step->launch) : CL_SUCCESS;
        status = status == CL_SUCCESS ? own : status;
        if (!step->launch)
            device->events_ns[step->event] = device->busy_ns;
    }
    device->step_count = 0;
    return hone_opencl_check(status, HONE_FAULT_DEVICE, "finish the kernel", error);
}

/* A call fails in the same way for its own reasons and for an earlier fault; only the fault stops the queue too. */
static bool check(struct hone_device *device, cl_int status, enum hone_fault fault, const char *doing,
                  struct hone_error *error)
{
    return status == CL_SUCCESS || (opencl_finish(device, error) && hone_opencl_check(status, fault, doing, error));
}

static void opencl_close(struct hone_device *device)
{
    if (!device)
        return;
    if (device->queue) {
        opencl_finish(device, NULL);
        clReleaseCommandQueue(device->queue);
    }
    if (device->context)
        clReleaseContext(device->context);
    hone_nvml_close(device->sensors);
    free(device->steps);
    free(device);
}

static struct hone_device *opencl_open(uint32_t index, struct hone_error *error)
{
    struct hone_device *device = hone_alloc(1, sizeof *device);
    if (hone_opencl_find(index, &device->handle, error))
        device->context = hone_opencl_context(device->handle, error);
    if (device->context) {
        cl_int status;
        device->queue = clCreateCommandQueue(device->context, device->handle, CL_QUEUE_PROFILING_ENABLE, &status);
        if (hone_opencl_check(status, HONE_FAULT_UNAVAILABLE, "make a command queue", error))
            return device;
    }
    opencl_close(device);
    return NULL;
}

static void opencl_release(struct hone_device *device, struct hone_buffer *buffer)
{
    if (!buffer)
        return;
    clFinish(device->queue);
    for (size_t i = 0; i < buffer->window_count; i++)
        clReleaseMemObject(buffer->windows[i].memory);
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    hone_pages_unmap(&buffer->pages);
    device->buffer_count--;
    free(buffer->windows);
    free(buffer);
}

/* OpenCL cannot leave addresses unmapped, but a CPU device can work in host memory that has such margins. Drivers find
 * the memory only at its first use, so it is used here. */
static struct hone_buffer *opencl_allocate(struct hone_device *device, uint64_t bytes, struct hone_error *error)
{
    struct hone_pages pages = {0};
    bool is_cpu = hone_opencl_number(device->handle, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    if (is_cpu && !hone_pages_map(&pages, HONE_MAX(bytes, 1), device->buffer_count, error))
        return NULL;
    struct hone_buffer *buffer = hone_alloc(1, sizeof *buffer);
    *buffer = (struct hone_buffer){.bytes = HONE_MAX(bytes, 1), .pages = pages};
    device->buffer_count++;
    cl_int status;
    buffer->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | (is_cpu ? CL_MEM_USE_HOST_PTR : 0),
                                    buffer->bytes, pages.data, &status);
    if (status == CL_SUCCESS)
        status = clEnqueueWriteBuffer(device->queue, buffer->memory, CL_TRUE, 0, 1, "", 0, NULL, NULL);
    char *doing = hone_format("allocate %" PRIu64 " bytes", bytes);
    if (!check(device, status, HONE_FAULT_REFUSED, doing, error)) {
        opencl_release(device, buffer);
        buffer = NULL;
    }
    free(doing);
    return buffer;
}

static bool copied(struct hone_device *device, cl_int status, struct hone_error *error)
{
    return check(device, status, HONE_FAULT_SYSTEM, "copy on the OpenCL device", error);
}

static bool opencl_upload(struct hone_device *device, struct hone_address to, const void *from, uint64_t bytes,
                          struct hone_error *error)
{
    cl_int status = CL_SUCCESS;
    if (bytes)
        status = clEnqueueWriteBuffer(device->queue, to.buffer->memory, CL_TRUE, to.offset, bytes, from, 0, NULL, NULL);
    return copied(device, status, error) && opencl_finish(device, error);
}

static bool opencl_download(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                            struct hone_error *error)
{
    cl_int status = CL_SUCCESS;
    if (bytes)
        status =
            clEnqueueReadBuffer(device->queue, from.buffer->memory, CL_TRUE, from.offset, bytes, to, 0, NULL, NULL);
    return copied(device, status, error) && opencl_finish(device, error);
}

static bool opencl_copy(struct hone_device *device, struct hone_address to, struct hone_address from, uint64_t bytes,
                        struct hone_error *error)
{
    return !bytes || copied(device,
                            clEnqueueCopyBuffer(device->queue, from.buffer->memory, to.buffer->memory, from.offset,
                                                to.offset, bytes, 0, NULL, NULL),
                            error);
}

static void opencl_unload(struct hone_device *device, struct hone_module *module)
{
    if (!module)
        return;
    clFinish(device->queue);
    for (struct hone_kernel *kernel = module->kernels; kernel; kernel = kernel->next)
        clReleaseKernel(kernel->handle);
    if (module->program)
        clReleaseProgram(module->program);
    hone_arena_clear(&module->arena);
    free(module);
}

static struct hone_module *opencl_load(struct hone_device *device, const struct hone_binary *binary,
                                       struct hone_error *error)
{
    struct hone_module *module = hone_alloc(1, sizeof *module);
    const char *options = hone_bytes_text(&binary->image);
    size_t start = HONE_MIN(strlen(options) + 1, binary->image.size), size = binary->image.size - start;
    const unsigned char *bytes = (const unsigned char *)options + start;
    cl_int status;
    module->program = clCreateProgramWithBinary(device->context, 1, &device->handle, &size, &bytes, NULL, &status);
    if (status == CL_SUCCESS)
        status = clBuildProgram(module->program, 1, &device->handle, options, NULL, NULL);
    if (check(device, status, HONE_FAULT_REFUSED, "load the compiled kernel", error))
        return module;
    opencl_unload(device, module);
    return NULL;
}

static struct hone_kernel *opencl_kernel(struct hone_device *device, struct hone_module *module,
                                         const char *lowered_name, struct hone_kernel_info *info,
                                         struct hone_error *error)
{
    cl_int status;
    cl_kernel handle = clCreateKernel(module->program, lowered_name, &status);
    if (!check(device, status, HONE_FAULT_REFUSED,
               hone_arena_format(&module->arena, "load the kernel %s", lowered_name), error))
        return NULL;
    struct hone_kernel *kernel = hone_arena_alloc(&module->arena, 1, sizeof *kernel);
    *kernel = (struct hone_kernel){.handle = handle, .next = module->kernels};
    module->kernels = kernel;

    cl_ulong shared_bytes = 0, private_bytes = 0;
    size_t threads = 0;
    clGetKernelWorkGroupInfo(handle, device->handle, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared_bytes, &shared_bytes,
                             NULL);
    clGetKernelWorkGroupInfo(handle, device->handle, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof private_bytes, &private_bytes,
                             NULL);
    /* NVIDIA answers 256 for kernels that run with 1024 threads; there the launch decides. */
    if (hone_opencl_number(device->handle, CL_DEVICE_VENDOR_ID) != HONE_PCI_NVIDIA)
        clGetKernelWorkGroupInfo(handle, device->handle, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL);
    kernel->shared_bytes = shared_bytes;
    *info =
        (struct hone_kernel_info){.shared_bytes = shared_bytes, .local_bytes = private_bytes, .block_threads = threads};
    return kernel;
}

static struct hone_buffer *opencl_symbol(struct hone_device *device, struct hone_module *module,
                                         const char *lowered_name, uint64_t *bytes)
{
    (void)device, (void)module, (void)lowered_name, (void)bytes;
    return NULL;
}

static bool opencl_prepare(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                           struct hone_residency *residency, struct hone_error *error)
{
    (void)device, (void)kernel, (void)shape, (void)error;
    *residency = (struct hone_residency){0};
    return true;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, struct hone_address address)
{
    struct hone_buffer *buffer = address.buffer;
    cl_mem memory = address.offset ? NULL : buffer->memory;
    for (size_t i = 0; !memory && i < buffer->window_count; i++)
        if (buffer->windows[i].offset == address.offset)
            memory = buffer->windows[i].memory;
    if (!memory) {
        cl_int status;
        cl_buffer_region region = {address.offset, buffer->bytes - address.offset};
        memory = clCreateSubBuffer(buffer->memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        if (status != CL_SUCCESS)
            return status;
        *HONE_APPEND(buffer->windows, buffer->window_count, buffer->window_capacity) =
            (struct window){address.offset, memory};
    }
    return clSetKernelArg(kernel, index, sizeof(cl_mem), &memory);
}

static bool set_operands(struct hone_device *device, const struct hone_kernel *kernel,
                         const struct hone_operand *operands, uint32_t count, struct hone_error *error)
{
    uint64_t shared_bytes = kernel->shared_bytes;
    for (uint32_t i = 0; i < count; i++) {
        const struct hone_operand *operand = &operands[i];
        bool is_local = operand->kind == HONE_OPERAND_LOCAL;
        shared_bytes += is_local ? operand->bytes : 0;
        cl_int status =
            operand->kind == HONE_OPERAND_BUFFER
                ? set_buffer(kernel->handle, i, operand->address)
                : clSetKernelArg(kernel->handle, i, HONE_MAX(operand->bytes, 1), is_local ? NULL : operand->value);
        if (!check(device, status, HONE_FAULT_REFUSED, "pass it", error))
            return hone_fail_at(error, "argument %" PRIu32, i + 1);
    }
    /* PoCL does not check this, and aborts. */
    uint64_t limit = hone_opencl_number(device->handle, CL_DEVICE_LOCAL_MEM_SIZE);
    return shared_bytes <= limit ||
           hone_fail(error, HONE_FAULT_REFUSED,
                     "%" PRIu64 " bytes of local memory are over the limit shared_bytes of %" PRIu64, shared_bytes,
                     limit);
}

static bool opencl_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                          const struct hone_operand *operands, uint32_t operand_count, struct hone_error *error)
{
    if (shape->cooperative || shape->cluster[0] * shape->cluster[1] * shape->cluster[2] > 1)
        return hone_fail(error, HONE_FAULT_REFUSED, "OpenCL has no clusters or cooperative launch");
    if (!set_operands(device, kernel, operands, operand_count, error))
        return false;
    size_t global[3], local[3];
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        local[axis] = shape->block[axis];
        if (__builtin_mul_overflow(shape->grid[axis], shape->block[axis], &global[axis]))
            return hone_opencl_check(CL_INVALID_GLOBAL_WORK_SIZE, HONE_FAULT_REFUSED, "launch the kernel", error);
        axes = global[axis] > 1 ? axis + 1 : axes;
    }
    /* NVIDIA tells only at the launch that a block has too few registers. If work is queued then, the refusal can come
     * out of clFinish, where it looks like a crash. */
    uint64_t threads = hone_volume(shape->block);
    if (threads > kernel->proven_threads && !opencl_finish(device, error))
        return false;
    cl_event launch;
    cl_int status = clEnqueueNDRangeKernel(device->queue, kernel->handle, axes, NULL, global, local, 0, NULL, &launch);
    if (!check(device, status, HONE_FAULT_REFUSED, "launch the kernel", error))
        return false;
    kernel->proven_threads = HONE_MAX(kernel->proven_threads, threads);
    *HONE_APPEND(device->steps, device->step_count, device->step_capacity) = (struct step){.launch = launch};
    return true;
}

static bool opencl_mark(struct hone_device *device, uint32_t event, struct hone_error *error)
{
    (void)error;
    *HONE_APPEND(device->steps, device->step_count, device->step_capacity) = (struct step){.event = event};
    return true;
}

static bool opencl_elapsed(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms,
                           struct hone_error *error)
{
    (void)error;
    *time_ms = 1e-6 * (double)(int64_t)(device->events_ns[to] - device->events_ns[from]);
    return true;
}

/* A driver may hold launches back until a flush, and power is read while they should run. */
static bool opencl_sense(struct hone_device *device, struct hone_sensors *sensors, struct hone_error *error)
{
    if (!device->sensors && !(device->sensors = hone_opencl_open_sensors(device->handle, error)))
        return false;
    clFlush(device->queue);
    return hone_nvml_read(device->sensors, sensors);
}

static const struct hone_device_ops opencl_ops = {
    .count = hone_opencl_count,
    .describe = hone_opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .upload = opencl_upload,
    .download = opencl_download,
    .copy = opencl_copy,
    .load = opencl_load,
    .unload = opencl_unload,
    .kernel = opencl_kernel,
    .symbol = opencl_symbol,
    .prepare = opencl_prepare,
    .launch = opencl_launch,
    .mark = opencl_mark,
    .elapsed = opencl_elapsed,
    .finish = opencl_finish,
    .sense = opencl_sense,
};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .compiler = &hone_opencl_compiler, .device = &opencl_ops};
