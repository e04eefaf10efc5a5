/* Names and counts the kernels that a process launches, directly and in graphs. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "backends/cuda/capture/recorder.h"
#include "core/base/digest.h"

char *demangle(const char *mangled, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

/* With separate compilation, nvcc puts "__nv_static_N_", N characters and "_" before a name that is local to its file.
 */
static const char *skip_file_prefix(const char *mangled)
{
    static const char prefix[] = "__nv_static_";
    if (!hone_starts_with(mangled, prefix))
        return mangled;
    char *rest;
    size_t length = strtoul(mangled + strlen(prefix), &rest, 10) + 2;
    return length < strlen(rest) ? rest + length : mangled;
}

char *hone_cuda_demangle(const char *mangled)
{
    mangled = skip_file_prefix(mangled);
    char *name = hone_starts_with(mangled, "_Z") ? demangle(mangled, NULL, NULL, &(int){0}) : NULL;
    /* nvcc also puts a namespace of its own round static names. */
    const char *inner = name && hone_starts_with(name, "_INTERNAL_") ? strstr(name, "::") : NULL;
    if (inner)
        memmove(name, inner + 2, strlen(inner + 2) + 1);
    return name ? name : hone_strdup(mangled);
}

const char *hone_cuda_kernel_name(CUfunction function)
{
    const char *name = NULL;
    bool is_known = function && (cuFuncGetName(&name, function) == CUDA_SUCCESS ||
                                 cuKernelGetName(&name, (CUkernel)function) == CUDA_SUCCESS);
    return is_known && name ? name : "";
}

void hone_recorder_log(struct hone_recorder *recorder, struct hone_seen_kernel *kernel)
{
    struct hone_error error;
    if (!recorder->has_lost_entries && !hone_census_log(recorder->log, &kernel->count, &error)) {
        hone_capture_put_failure(recorder->folder, &error);
        recorder->has_lost_entries = true;
    }
    kernel->count.launches = kernel->count.time_ns = 0;
}

/* Kernels go by name, as a handle may be used again after its module is unloaded. */
struct hone_seen_kernel *hone_recorder_kernel(struct hone_recorder *recorder, const char *mangled)
{
    struct hone_digest key = {0};
    bool is_new;
    hone_digest_add_text(&key, mangled);
    size_t number = hone_keyset_add(&recorder->kernel_keys, &key, &is_new);
    if (!is_new)
        return recorder->kernels[number];
    struct hone_seen_kernel *kernel = hone_alloc(1, sizeof *kernel);
    kernel->count = (struct hone_kernel_count){.mangled = hone_strdup(mangled), .name = hone_cuda_demangle(mangled)};
    kernel->fit = hone_name_fit(recorder->request.kernel, mangled, kernel->count.name);
    recorder->best_fit = HONE_MAX(recorder->best_fit, kernel->fit);
    recorder->kernels = hone_reserve(recorder->kernels, &recorder->kernel_capacity, number + 1, sizeof(void *));
    hone_recorder_log(recorder, kernel);
    return recorder->kernels[number] = kernel;
}

static void mark_in_graph(struct hone_recorder *recorder, struct hone_seen_kernel *kernel)
{
    if (!kernel->count.in_graph) {
        kernel->count.in_graph = true;
        hone_recorder_log(recorder, kernel);
    }
}

static char *claim(const struct hone_recorder *recorder, enum hone_fit fit)
{
    char *folder = hone_capture_record_folder(recorder->folder, fit);
    if (mkdir(folder, S_IRWXU) == 0)
        return folder;
    if (errno != EEXIST) {
        struct hone_error error;
        hone_fail_errno(&error, HONE_FAULT_SYSTEM, "%s: cannot create", folder);
        hone_capture_put_failure(recorder->folder, &error);
    }
    free(folder);
    return NULL;
}

/* Counts a launch of a kernel that fits the name, and returns whether it is the one to capture. */
static bool count(struct hone_recorder *recorder, struct hone_seen_kernel *kernel)
{
    if (++kernel->launches <= recorder->request.launch) {
        kernel->count.launches++;
        hone_recorder_log(recorder, kernel);
    }
    return kernel->launches == recorder->request.launch && kernel->fit == recorder->best_fit;
}

bool hone_cuda_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status;
    return cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

char *hone_recorder_count_launch(struct hone_recorder *recorder, const char *mangled, CUstream stream,
                                 const struct hone_seen_kernel **kernel)
{
    bool is_deferred = recorder->stream_captures && hone_cuda_is_capturing(stream);
    char *folder = NULL;
    pthread_mutex_lock(&recorder->lock);
    struct hone_seen_kernel *seen = hone_recorder_kernel(recorder, mangled);
    if (is_deferred) {
        mark_in_graph(recorder, seen);
    } else if (seen->fit && count(recorder, seen)) {
        folder = claim(recorder, seen->fit);
    } else if (seen->launches > recorder->request.launch && !seen->count.later_launch) {
        seen->count.later_launch = seen->launches;
        hone_recorder_log(recorder, seen);
    }
    pthread_mutex_unlock(&recorder->lock);
    *kernel = seen;
    return folder;
}

static void add_nodes(struct hone_recorder *recorder, CUgraph graph, struct hone_seen_graph *seen);

static void add_node(struct hone_recorder *recorder, CUgraphNode node, struct hone_seen_graph *seen)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child;
    CUDA_KERNEL_NODE_PARAMS launch;
    cuGraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS)
        add_nodes(recorder, child, seen);
    if (type != CU_GRAPH_NODE_TYPE_KERNEL || cuGraphKernelNodeGetParams(node, &launch) != CUDA_SUCCESS)
        return;
    const char *mangled = hone_cuda_kernel_name(launch.func ? launch.func : (CUfunction)launch.kern);
    if (!*mangled)
        return;
    pthread_mutex_lock(&recorder->lock);
    struct hone_seen_kernel *kernel = hone_recorder_kernel(recorder, mangled);
    mark_in_graph(recorder, kernel);
    pthread_mutex_unlock(&recorder->lock);
    if (kernel->fit)
        *HONE_APPEND(seen->kernels, seen->count, seen->capacity) = kernel;
}

static void add_nodes(struct hone_recorder *recorder, CUgraph graph, struct hone_seen_graph *seen)
{
    size_t node_count = 0;
    cuGraphGetNodes(graph, NULL, &node_count);
    CUgraphNode *nodes = hone_alloc(node_count, sizeof(CUgraphNode));
    if (node_count && cuGraphGetNodes(graph, nodes, &node_count) == CUDA_SUCCESS)
        for (size_t i = 0; i < node_count; i++)
            add_node(recorder, nodes[i], seen);
    free(nodes);
}

void hone_recorder_add_graph(struct hone_recorder *recorder, CUgraphExec executable, CUgraph graph)
{
    struct hone_seen_graph seen = {0};
    add_nodes(recorder, graph, &seen);
    pthread_mutex_lock(&recorder->lock);
    size_t number = hone_keyset_add(&recorder->graph_keys, &executable, NULL);
    recorder->graphs = hone_reserve(recorder->graphs, &recorder->graph_capacity, number + 1, sizeof seen);
    free(recorder->graphs[number].kernels);
    recorder->graphs[number] = seen;
    pthread_mutex_unlock(&recorder->lock);
}

void hone_recorder_count_graph(struct hone_recorder *recorder, CUgraphExec executable)
{
    pthread_mutex_lock(&recorder->lock);
    size_t number = hone_keyset_find(&recorder->graph_keys, &executable);
    for (size_t i = 0; number != HONE_ABSENT && i < recorder->graphs[number].count; i++) {
        struct hone_seen_kernel *kernel = recorder->graphs[number].kernels[i];
        char *folder = count(recorder, kernel) ? claim(recorder, kernel->fit) : NULL;
        if (folder)
            hone_capture_put_failure(folder, &(struct hone_error){HONE_FAULT_INPUT, "it is inside a CUDA graph"});
        free(folder);
    }
    pthread_mutex_unlock(&recorder->lock);
}
