/* Captures one launch, from inside the driver's call. */
#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda/capture/recorder.h"
#include "backends/cuda/capture/usage.h"
#include "core/base/clock.h"
#include "core/problem/device_info.h"

struct hone_launch_snapshot {
    struct hone_recorder *recorder;
    char *folder;
    CUcontext context;
    CUfunction function;
    struct hone_device_info device;
    struct hone_record launch;
    struct hone_cuda_memory memory;
    struct hone_recording *recording;
    struct hone_arena arena;
};

static struct timespec deadline(const struct hone_recorder *recorder)
{
    double time_s = hone_unix_time_s() + HONE_MIN(recorder->request.wait_s, 1e9);
    return (struct timespec){(time_t)time_s, (long)((time_s - (double)(time_t)time_s) * 1e9)};
}

static bool refuse_waiting(const struct hone_recorder *recorder, const char *work, struct hone_error *error)
{
    return hone_fail(
        error, HONE_FAULT_INPUT,
        "%s did not end within %g s; if it is only slow, raise --wait. Kernels that wait for each other or for "
        "the host cannot be captured",
        work, recorder->request.wait_s);
}

static void *synchronize(void *context)
{
    CUresult result = cuCtxSetCurrent(context);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a thread that may be left behind has no other place for its result
    return (void *)(intptr_t)(result == CUDA_SUCCESS ? cuCtxSynchronize() : result);
}

/* The GPU may be waiting for something that this thread does later. So another thread waits, and can be left behind. */
static bool wait_until_idle(const struct hone_launch_snapshot *snapshot, const char *work, struct hone_error *error)
{
    pthread_t thread;
    void *result;
    struct timespec end = deadline(snapshot->recorder);
    if (!hone_start_quiet_thread(&thread, synchronize, snapshot->context, error))
        return false;
    if (pthread_timedjoin_np(thread, &result, &end) == 0)
        return hone_cuda_succeeds((CUresult)(intptr_t)result, "failed", error) ||
               hone_fail(error, HONE_FAULT_INPUT, "%s %s", work, error->message);
    pthread_detach(thread);
    return refuse_waiting(snapshot->recorder, work, error);
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;
    return cuFuncGetAttribute(&value, attribute, function) == CUDA_SUCCESS ? value : 0;
}

static bool describe(struct hone_launch_snapshot *snapshot, CUfunction handle, struct hone_error *error)
{
    struct hone_device_info *device = &snapshot->device;
    int major = 0, minor = 0;
    cuDeviceGetName(device->model, sizeof device->model, snapshot->memory.device);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, snapshot->memory.device);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, snapshot->memory.device);
    snprintf(device->arch, sizeof device->arch, "sm_%d%d", major, minor);
    snapshot->launch.model = device->model;
    snapshot->launch.arch = device->arch;

    snapshot->function = handle;
    if (cuFuncGetName(&(const char *){0}, handle) != CUDA_SUCCESS &&
        !hone_cuda_succeeds(cuKernelGetFunction(&snapshot->function, (CUkernel)handle), "it cannot be loaded", error))
        return false;
    uint64_t *cluster = snapshot->launch.shape.cluster;
    if (!cluster[0]) {
        cluster[0] = attribute_of(snapshot->function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
        cluster[1] = attribute_of(snapshot->function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
        cluster[2] = attribute_of(snapshot->function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    }
    return true;
}

static void *find_extra(void **extra, const void *key)
{
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == key)
            return extra[1];
    return NULL;
}

static bool add_parameters(struct hone_launch_snapshot *snapshot, const struct hone_launch_call *call,
                           struct hone_error *error)
{
    const char *buffer = find_extra(call->extra, CU_LAUNCH_PARAM_BUFFER_POINTER);
    const size_t *buffer_bytes = find_extra(call->extra, CU_LAUNCH_PARAM_BUFFER_SIZE);
    CUresult result;
    size_t offset, size;
    for (size_t i = 0; (result = cuFuncGetParamInfo(snapshot->function, i, &offset, &size)) == CUDA_SUCCESS; i++) {
        const void *bytes = call->parameters                                           ? call->parameters[i]
                            : buffer && buffer_bytes && offset + size <= *buffer_bytes ? buffer + offset
                                                                                       : NULL;
        if (!bytes)
            return hone_fail(error, HONE_FAULT_INPUT, "the program gives no value for its parameter %zu", i + 1);
        hone_recording_add_parameter(snapshot->recording, bytes, size);
    }
    return result == CUDA_ERROR_INVALID_VALUE || hone_cuda_succeeds(result, "its parameters are unknown", error);
}

/* Finds the variables in the module, and returns one that the kernel uses and that is not there, or NULL. */
static const char *add_variables(struct hone_launch_snapshot *snapshot, CUmodule module,
                                 const struct hone_kernel_usage *usage)
{
    struct hone_cuda_memory *memory = &snapshot->memory;
    for (size_t i = 0; i < usage->variable_count; i++) {
        const struct hone_module_variable *variable = &usage->variables[i];
        CUdeviceptr address;
        size_t size;
        if (cuModuleGetGlobal(&address, &size, module, variable->mangled) != CUDA_SUCCESS) {
            if (variable->is_used)
                return variable->mangled;
            continue;
        }
        /* The source itself gives it its value. */
        if (variable->holds_function)
            continue;
        char *name = hone_cuda_demangle(variable->mangled);
        struct hone_region *region = HONE_APPEND(memory->variables, memory->variable_count, memory->variable_capacity);
        *region = (struct hone_region){
            .kind = variable->is_constant ? HONE_REGION_CONSTANT : HONE_REGION_VARIABLE,
            .mangled = hone_arena_strdup(&snapshot->arena, variable->mangled),
            .name = hone_arena_strdup(&snapshot->arena, name),
            .size = size,
            .address = address,
        };
        free(name);
        if (variable->is_used)
            hone_recording_add_variable(snapshot->recording, region);
    }
    return NULL;
}

static bool check_usage(const struct hone_recorder *recorder, const struct hone_kernel_usage *usage,
                        struct hone_error *error)
{
    if (usage->has_textures && recorder->has_textures)
        return hone_fail(error, HONE_FAULT_INPUT, "it uses a texture or a surface, which a problem cannot describe");
    return !usage->launches_kernels ||
           hone_fail(error, HONE_FAULT_INPUT, "it launches other kernels (dynamic parallelism)");
}

/* Copies the cubin with that number, as the driver may load a module, and so call the recorder, while it is read. */
static bool copy_cubin(struct hone_recorder *recorder, size_t number, struct hone_bytes *cubin)
{
    pthread_mutex_lock(&recorder->lock);
    bool exists = number < recorder->module_count;
    hone_bytes_truncate(cubin, 0);
    if (exists)
        hone_bytes_append(cubin, recorder->modules[number].cubin.data, recorder->modules[number].cubin.size);
    pthread_mutex_unlock(&recorder->lock);
    return exists;
}

/* CUPTI does not say which module a cubin became, so each that has a kernel of this name is asked. */
static bool add_module(struct hone_launch_snapshot *snapshot, struct hone_error *error)
{
    CUmodule module;
    if (!hone_cuda_succeeds(cuFuncGetModule(&module, snapshot->function), "its module is unknown", error))
        return false;
    struct hone_bytes cubin = {0};
    struct hone_kernel_usage usage;
    bool found = false, allowed = true;
    hone_fail(error, HONE_FAULT_INPUT, "CUPTI did not show its code, so the variables that it uses are unknown");
    for (size_t i = 0; allowed && copy_cubin(snapshot->recorder, i, &cubin); i++) {
        if (!hone_kernel_usage_read(&cubin, snapshot->launch.mangled, &usage))
            continue;
        const char *missing = add_variables(snapshot, module, &usage);
        if (missing)
            hone_fail(error, HONE_FAULT_INPUT, "the driver does not give the address of its variable %s", missing);
        found |= !missing;
        allowed = check_usage(snapshot->recorder, &usage, error);
        free(usage.variables);
    }
    hone_bytes_free(&cubin);
    return found && allowed;
}

static bool save_before(struct hone_launch_snapshot *snapshot, const struct hone_launch_call *call,
                        struct hone_error *error)
{
    struct hone_recorder *recorder = snapshot->recorder;
    /* Waiting for the GPU would spoil that graph. */
    if (recorder->stream_captures)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "the program is building a CUDA graph on another stream at that time");
    if (!hone_cuda_succeeds(cuStreamGetCtx(call->stream, &snapshot->context), "its stream is unknown", error))
        return false;
    snapshot->recording =
        hone_recording_create(snapshot->folder, &snapshot->memory.access, recorder->request.most_bytes);
    cuCtxPushCurrent(snapshot->context);
    bool saved = wait_until_idle(snapshot, "the GPU's earlier work", error) &&
                 hone_cuda_memory_open(&snapshot->memory, &recorder->maps, error) &&
                 describe(snapshot, call->function, error) && add_parameters(snapshot, call, error) &&
                 add_module(snapshot, error) && hone_recording_save_before(snapshot->recording, error);
    cuCtxPopCurrent(&(CUcontext){0});
    return saved;
}

static void destroy(struct hone_launch_snapshot *snapshot)
{
    hone_recording_destroy(snapshot->recording);
    hone_arena_clear(&snapshot->arena);
    free(snapshot->memory.variables);
    free(snapshot->folder);
    free(snapshot);
}

struct hone_launch_snapshot *hone_launch_snapshot_begin(struct hone_recorder *recorder, char *folder,
                                                        const struct hone_seen_kernel *kernel,
                                                        const struct hone_launch_call *call)
{
    struct hone_launch_snapshot *snapshot = hone_alloc(1, sizeof *snapshot);
    snapshot->recorder = recorder;
    snapshot->folder = folder;
    snapshot->launch =
        (struct hone_record){.mangled = kernel->count.mangled, .name = kernel->count.name, .shape = call->shape};
    struct hone_error error;
    struct timespec end = deadline(recorder);
    if (pthread_rwlock_timedwrlock(&recorder->gate, &end) != 0)
        refuse_waiting(recorder, "another thread's call to CUDA", &error);
    else if (save_before(snapshot, call, &error))
        return snapshot;
    else
        pthread_rwlock_unlock(&recorder->gate);
    hone_capture_put_failure(folder, &error);
    destroy(snapshot);
    return NULL;
}

void hone_launch_snapshot_end(struct hone_launch_snapshot *snapshot, CUresult launched)
{
    struct hone_error error;
    cuCtxPushCurrent(snapshot->context);
    if (!hone_cuda_succeeds(launched, "the driver refused it", &error) || !wait_until_idle(snapshot, "it", &error) ||
        !hone_recording_save_after(snapshot->recording, &snapshot->launch, &error))
        hone_capture_put_failure(snapshot->folder, &error);
    cuCtxPopCurrent(&(CUcontext){0});
    destroy(snapshot);
}
