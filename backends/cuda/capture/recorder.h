/* The recorder: a library that CUDA's driver loads into the user's program, as CUDA_INJECTION64_PATH names it.
 *
 * CUPTI calls it before and after the driver's functions, on the program's threads. It counts the launches of each
 * kernel, and at the one that was asked for it waits until the GPU is idle, saves what the kernel can reach, lets the
 * launch go ahead, waits again, and saves what has changed. Every call that gives the GPU work or takes memory away
 * holds the gate for reading, and that launch holds it for writing, so no other work comes between the two copies. */
#ifndef HONE_BACKENDS_CUDA_CAPTURE_RECORDER_H
#define HONE_BACKENDS_CUDA_CAPTURE_RECORDER_H

#include <cupti.h>
#include <pthread.h>

#include "core/capture/census.h"
#include "core/capture/folder.h"
#include "core/capture/recording.h"

struct hone_seen_kernel {
    struct hone_kernel_count count; /* what is not yet in the log */
    enum hone_fit fit;
    uint64_t launches;
};

struct hone_seen_graph {
    struct hone_seen_kernel **kernels; /* one for each node whose kernel fits the name */
    size_t count, capacity;
};

struct hone_seen_module {
    uint32_t id;
    struct hone_bytes cubin;
};

/* One for each process, which is never freed. */
struct hone_recorder {
    const char *folder, *log, *stem; /* the stem of the request's kernel */
    struct hone_capture_request request;
    pthread_rwlock_t gate;
    _Atomic int stream_captures; /* streams whose work is going into a graph */
    _Atomic bool has_textures;   /* or surfaces */

    pthread_mutex_t lock; /* of all below */
    enum hone_fit best_fit;
    bool has_lost_entries; /* of the log */
    struct hone_keyset kernel_keys, graph_keys;
    struct hone_seen_kernel **kernels;
    struct hone_seen_graph *graphs;
    struct hone_seen_module *modules; /* those that mention the stem */
    size_t kernel_capacity, graph_capacity, module_count, module_capacity;
    struct hone_tensor_maps maps; /* changed only with the gate held too */
};

/* A call of one of the driver's functions that launch a kernel. */
struct hone_launch_call {
    CUfunction function; /* or a CUkernel */
    CUstream stream;
    struct hone_shape shape;
    void **parameters, **extra;
};

/* kernels.c. Call the first two with the lock held. */
struct hone_seen_kernel *hone_recorder_kernel(struct hone_recorder *recorder, const char *mangled);
void hone_recorder_log(struct hone_recorder *recorder, struct hone_seen_kernel *kernel);

/* Counts a launch. If it is the one to capture and no other process has it, returns its folder for the caller to free.
 */
char *hone_recorder_count_launch(struct hone_recorder *recorder, const char *mangled, CUstream stream,
                                 const struct hone_seen_kernel **kernel);
void hone_recorder_add_graph(struct hone_recorder *recorder, CUgraphExec executable, CUgraph graph);
void hone_recorder_count_graph(struct hone_recorder *recorder, CUgraphExec executable);

/* Whether the stream's work goes into a graph. */
bool hone_cuda_is_capturing(CUstream stream);

/* "" if the driver does not know the handle. */
const char *hone_cuda_kernel_name(CUfunction function);

/* The caller frees it. */
char *hone_cuda_demangle(const char *mangled);

/* timing.c: has the time of every kernel logged from now on. */
bool hone_recorder_start_timing(struct hone_recorder *recorder, struct hone_error *error);

/* snapshot.c. `begin` returns with the gate held for writing, or NULL without it. It keeps `folder`, or frees it.
 * Either leaves a failure in that folder. */
struct hone_launch_snapshot *hone_launch_snapshot_begin(struct hone_recorder *recorder, char *folder,
                                                        const struct hone_seen_kernel *kernel,
                                                        const struct hone_launch_call *call);
void hone_launch_snapshot_end(struct hone_launch_snapshot *snapshot, CUresult launched);

/* memory.c: the memory of the current context, with the variables of one module. */
struct hone_cuda_memory {
    struct hone_device_memory access;
    CUdevice device;
    struct hone_region *variables;
    size_t variable_count, variable_capacity;
};

bool hone_cuda_memory_open(struct hone_cuda_memory *memory, const struct hone_tensor_maps *maps,
                           struct hone_error *error);

/* calls.c. These fail with the library's reason. */
bool hone_cuda_succeeds(CUresult result, const char *what_failed, struct hone_error *error);
bool hone_cupti_succeeds(CUptiResult result, struct hone_error *error);

/* Starts a thread that takes none of the program's signals. */
bool hone_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument, struct hone_error *error);

#endif
