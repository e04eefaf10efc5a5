/* Where the driver starts the recorder, and where CUPTI calls it. */
#include <errno.h>
#include <stdlib.h>

#include "backends/cuda/capture/recorder.h"
#include "core/base/digest.h"

/* Drivers before 12.4 lack it. */
#pragma weak cuFuncGetParamInfo

/* One call of the program's to the driver, from its entry to its exit. */
struct call {
    struct hone_recorder *recorder;
    const CUpti_CallbackData *data;
    bool has_own_stream; /* stream 0 means the thread's own */
    bool was_capturing;
    struct hone_launch_snapshot *snapshot;
    struct hone_made_map old_map;
};

/* What to do about the driver's functions whose names start with `prefix`. */
struct watch {
    const char *prefix;
    void (*enter)(struct call *call);
    void (*leave)(struct call *call);
};

struct subscriber {
    struct hone_recorder recorder;
    const struct watch *watches[CUPTI_DRIVER_TRACE_CBID_SIZE];
    bool has_own_stream[CUPTI_DRIVER_TRACE_CBID_SIZE];
};

static CUresult result_of(const struct call *call)
{
    return *(const CUresult *)call->data->functionReturnValue;
}

static CUstream real_stream(const struct call *call, CUstream stream)
{
    return !stream && call->has_own_stream ? CU_STREAM_PER_THREAD : stream;
}

static void enter_launch(struct call *call, const struct hone_launch_call *launch)
{
    const char *mangled = call->data->symbolName ? call->data->symbolName : hone_cuda_kernel_name(launch->function);
    const struct hone_seen_kernel *kernel;
    char *folder = *mangled ? hone_recorder_count_launch(call->recorder, mangled, launch->stream, &kernel) : NULL;
    if (folder)
        call->snapshot = hone_launch_snapshot_begin(call->recorder, folder, kernel, launch);
}

#define SHAPE_OF(given)                                                \
    .grid = {(given)->gridDimX, (given)->gridDimY, (given)->gridDimZ}, \
    .block = {(given)->blockDimX, (given)->blockDimY, (given)->blockDimZ}, .shared_bytes = (given)->sharedMemBytes

static void enter_plain_launch(struct call *call)
{
    const cuLaunchKernel_params *given = call->data->functionParams;
    enter_launch(
        call, &(struct hone_launch_call){
                  given->f, real_stream(call, given->hStream), {SHAPE_OF(given)}, given->kernelParams, given->extra});
}

static void enter_cooperative_launch(struct call *call)
{
    const cuLaunchCooperativeKernel_params *given = call->data->functionParams;
    enter_launch(call, &(struct hone_launch_call){given->f,
                                                  real_stream(call, given->hStream),
                                                  {SHAPE_OF(given), .cooperative = true},
                                                  given->kernelParams,
                                                  NULL});
}

static void enter_extended_launch(struct call *call)
{
    const cuLaunchKernelEx_params *given = call->data->functionParams;
    const CUlaunchConfig *config = given->config;
    if (!config)
        return;
    struct hone_launch_call launch = {
        given->f, real_stream(call, config->hStream), {SHAPE_OF(config)}, given->kernelParams, given->extra};
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.shape.cooperative = value->cooperative;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(launch.shape.cluster, (uint64_t[]){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z},
                   sizeof launch.shape.cluster);
    }
    enter_launch(call, &launch);
}

static void leave_launch(struct call *call)
{
    if (call->snapshot)
        hone_launch_snapshot_end(call->snapshot, result_of(call));
}

/* All versions of these functions start with the same parameters. */
static void leave_instantiation(struct call *call)
{
    const cuGraphInstantiateWithFlags_params *given = call->data->functionParams;
    if (result_of(call) == CUDA_SUCCESS)
        hone_recorder_add_graph(call->recorder, *given->phGraphExec, given->hGraph);
}

static void leave_graph_update(struct call *call)
{
    const cuGraphExecUpdate_v2_params *given = call->data->functionParams;
    if (result_of(call) == CUDA_SUCCESS)
        hone_recorder_add_graph(call->recorder, given->hGraphExec, given->hGraph);
}

static void leave_graph_launch(struct call *call)
{
    const cuGraphLaunch_params *given = call->data->functionParams;
    if (result_of(call) == CUDA_SUCCESS)
        hone_recorder_count_graph(call->recorder, given->hGraph);
}

/* A stream's capture can end with an error, or fail to end, so the stream is asked. */
static bool is_capturing(const struct call *call)
{
    const cuStreamEndCapture_params *given = call->data->functionParams;
    return hone_cuda_is_capturing(real_stream(call, given->hStream));
}

static void enter_stream_capture(struct call *call)
{
    call->was_capturing = is_capturing(call);
}

static void leave_stream_capture(struct call *call)
{
    call->recorder->stream_captures += is_capturing(call) - call->was_capturing;
}

static void leave_texture(struct call *call)
{
    call->recorder->has_textures = true;
}

static void add_map(const struct call *call, const CUtensorMap *bytes, const struct hone_made_map *made)
{
    pthread_mutex_lock(&call->recorder->lock);
    hone_tensor_maps_add(&call->recorder->maps, bytes, made);
    pthread_mutex_unlock(&call->recorder->lock);
}

static void leave_tiled_map(struct call *call)
{
    const cuTensorMapEncodeTiled_params *given = call->data->functionParams;
    if (result_of(call) != CUDA_SUCCESS)
        return;
    struct hone_made_map made = {
        (uintptr_t)given->globalAddress,
        {.data_type = given->tensorDataType,
         .rank = HONE_MIN(given->tensorRank, (uint32_t)HONE_MAX_TENSOR_AXES),
         .interleave = given->interleave,
         .swizzle = given->swizzle,
         .l2_promotion = given->l2Promotion,
         .fill = given->oobFill},
    };
    for (uint32_t axis = 0; axis < made.map.rank; axis++) {
        made.map.sizes[axis] = given->globalDim[axis];
        made.map.box[axis] = given->boxDim[axis];
        made.map.element_strides[axis] = given->elementStrides[axis];
        if (axis)
            made.map.stride_bytes[axis - 1] = given->globalStrides[axis - 1];
    }
    add_map(call, given->tensorMap, &made);
}

static void leave_other_map(struct call *call)
{
    const cuTensorMapEncodeIm2col_params *given = call->data->functionParams;
    if (result_of(call) == CUDA_SUCCESS)
        add_map(call, given->tensorMap, &(struct hone_made_map){.address = (uintptr_t)given->globalAddress});
}

static void enter_map_address(struct call *call)
{
    const cuTensorMapReplaceAddress_params *given = call->data->functionParams;
    pthread_mutex_lock(&call->recorder->lock);
    const struct hone_made_map *old =
        given->tensorMap ? hone_tensor_maps_find(&call->recorder->maps, given->tensorMap) : NULL;
    if (old)
        call->old_map = *old;
    pthread_mutex_unlock(&call->recorder->lock);
}

static void leave_map_address(struct call *call)
{
    const cuTensorMapReplaceAddress_params *given = call->data->functionParams;
    if (result_of(call) == CUDA_SUCCESS && call->old_map.address)
        add_map(call, given->tensorMap, &(struct hone_made_map){(uintptr_t)given->globalAddress, call->old_map.map});
}

/* The first that fits counts. Each of them passes the gate. */
static const struct watch watches[] = {
    {"cuLaunchKernelEx", enter_extended_launch, leave_launch},
    {"cuLaunchKernel", enter_plain_launch, leave_launch},
    {"cuLaunchCooperativeKernelMultiDevice", NULL, NULL},
    {"cuLaunchCooperativeKernel", enter_cooperative_launch, leave_launch},
    {"cuGraphInstantiate", NULL, leave_instantiation},
    {"cuGraphExecUpdate", NULL, leave_graph_update},
    {"cuGraphLaunch", NULL, leave_graph_launch},
    {"cuStreamBeginCapture", enter_stream_capture, leave_stream_capture},
    {"cuStreamEndCapture", enter_stream_capture, leave_stream_capture},
    {"cuTexObjectCreate", NULL, leave_texture},
    {"cuSurfObjectCreate", NULL, leave_texture},
    {"cuTensorMapEncodeTiled", NULL, leave_tiled_map},
    {"cuTensorMapEncode", NULL, leave_other_map},
    {"cuTensorMapReplaceAddress", enter_map_address, leave_map_address},
    {"cuLaunch", NULL, NULL},
    {"cuMemcpy", NULL, NULL},
    {"cuMemset", NULL, NULL},
    {"cuMemFree", NULL, NULL},
    {"cuMemUnmap", NULL, NULL},
    {"cuMemHostUnregister", NULL, NULL},
    {"cuMemDiscard", NULL, NULL},
    {"cuMemBatchDecompress", NULL, NULL},
    {"cuStreamAddCallback", NULL, NULL},
    {"cuStreamWriteValue", NULL, NULL},
    {"cuStreamBatchMemOp", NULL, NULL},
};

static void on_driver_call(struct subscriber *subscriber, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    /* Calls that the recorder or the driver makes inside the program's call are not the program's. */
    static _Thread_local struct {
        unsigned depth;
        struct call call;
    } thread;
    const struct watch *watch = subscriber->watches[id];
    struct call *call = &thread.call;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (thread.depth++)
            return;
        *call = (struct call){&subscriber->recorder, data, .has_own_stream = subscriber->has_own_stream[id]};
        if (watch->enter)
            watch->enter(call);
        if (!call->snapshot)
            pthread_rwlock_rdlock(&call->recorder->gate);
    } else if (thread.depth) {
        if (thread.depth == 1) {
            call->data = data;
            if (watch->leave)
                watch->leave(call);
            pthread_rwlock_unlock(&call->recorder->gate);
        }
        thread.depth--;
    }
}

static void on_module(struct hone_recorder *recorder, CUpti_CallbackId id, const CUpti_ModuleResourceData *module)
{
    bool is_wanted = id == CUPTI_CBID_RESOURCE_MODULE_LOADED && module->pCubin &&
                     memmem(module->pCubin, module->cubinSize, recorder->stem, strlen(recorder->stem));
    pthread_mutex_lock(&recorder->lock);
    for (size_t i = 0; i < recorder->module_count; i++)
        if (recorder->modules[i].id == module->moduleId)
            hone_bytes_free(&recorder->modules[i].cubin);
    if (is_wanted) {
        struct hone_seen_module *seen =
            HONE_APPEND(recorder->modules, recorder->module_count, recorder->module_capacity);
        seen->id = module->moduleId;
        hone_bytes_append(&seen->cubin, module->pCubin, module->cubinSize);
    }
    pthread_mutex_unlock(&recorder->lock);
}

static void on_event(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    struct subscriber *subscriber = context;
    int programs_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(subscriber, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_module(&subscriber->recorder, id, ((const CUpti_ResourceData *)data)->resourceDescriptor);
    errno = programs_errno;
}

static const struct watch *find_watch(const char *function)
{
    for (size_t i = 0; i < HONE_COUNT_OF(watches); i++)
        if (hone_starts_with(function, watches[i].prefix))
            return &watches[i];
    return NULL;
}

/* To list the kernels, the activity records would do. But a process that is killed loses its last ones. */
static bool subscribe(struct subscriber *subscriber, struct hone_error *error)
{
    CUpti_SubscriberHandle handle;
    bool is_listing = !*subscriber->recorder.request.kernel;
    CUptiResult result = cuptiSubscribe(&handle, on_event, subscriber);
    for (CUpti_CallbackId id = 1; result == CUPTI_SUCCESS && id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) {
        const char *function = "";
        cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &function);
        const struct watch *watch = subscriber->watches[id] = function ? find_watch(function) : NULL;
        if (!watch || (is_listing && watch->leave != leave_launch))
            continue;
        subscriber->has_own_stream[id] = strstr(function, "_ptsz") != NULL;
        result = cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    if (result == CUPTI_SUCCESS && !is_listing)
        result = cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    if (result == CUPTI_SUCCESS && !is_listing)
        result = cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    return hone_cupti_succeeds(result, error) &&
           (!is_listing || hone_recorder_start_timing(&subscriber->recorder, error));
}

static bool start(struct subscriber *subscriber, struct hone_error *error)
{
    struct hone_recorder *recorder = &subscriber->recorder;
    if (!hone_capture_get_request(recorder->folder, &recorder->request, error))
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s; this process is not watched, as it does not see that folder",
                         error->message);
    if (!cuFuncGetParamInfo)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "capturing needs a driver for CUDA 12.4 or later");
    recorder->stem = hone_name_stem(recorder->request.kernel);
    recorder->log = hone_census_start(recorder->folder, error);
    return recorder->log && subscribe(subscriber, error);
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* The program goes on whatever happens here. */
int InitializeInjection(void)
{
    static struct subscriber subscriber = {.recorder = {
                                               .gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                                               .lock = PTHREAD_MUTEX_INITIALIZER,
                                               .kernel_keys = {.key_bytes = sizeof(struct hone_digest)},
                                               .graph_keys = {.key_bytes = sizeof(CUgraphExec)},
                                           }};
    const char *folder = getenv(HONE_CAPTURE_VARIABLE);
    struct hone_error error;
    if (folder && !subscriber.recorder.folder) {
        subscriber.recorder.folder = hone_strdup(folder);
        if (!start(&subscriber, &error))
            hone_capture_put_failure(folder, &error);
    }
    return 1;
}
