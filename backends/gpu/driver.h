/* CUDA's driver API and HIP's module API differ mostly in their names. driver.c is compiled once for each, with a
 * header that gives the types below and
 *
 *     GPU(Name)               a call that differs only in its prefix
 *     GPU_NAME                a call or constant that differs in more
 *
 * and is linked with the vendor's definitions of the hone_vendor_ functions. */
#ifndef HONE_BACKENDS_GPU_DRIVER_H
#define HONE_BACKENDS_GPU_DRIVER_H

#include <dirent.h>

#include "backends/backend.h"
#include "backends/common/library.h"
#include "backends/gpu/launcher_call.h"

#include HONE_VENDOR_HEADER

enum {
    HONE_IDLE_MODULES = 64,
};

struct hone_device {
    gpu_device handle;
    gpu_context context; /* only CUDA has one */
    gpu_stream stream;
    gpu_event events[HONE_EVENT_COUNT]; /* each is made at its first use */
    struct hone_nvml *sensors;          /* likewise; only CUDA has them */
    int compute_units;
    uint64_t buffer_count, buffer_bytes; /* of those with margins */

    /* Launchers can leave things behind, which shows against the state before the first. */
    bool has_had_launchers;
    int64_t first_foreign_bytes;
    uint64_t first_settings;
    gpu_event tie; /* between the queue and a launcher's streams; made at its first use */

    /* A batch's module takes up to tens of milliseconds to load, so it stays for the other members. That is only done
     * while it is as it was loaded. The oldest gives way. */
    struct hone_module *idle_modules[HONE_IDLE_MODULES];
    uint32_t next_idle;
};

struct hone_buffer {
    gpu_pointer pointer;
    void *mapped; /* the host's address of mapped memory */

    /* A buffer with margins is `memory`, mapped in the middle of a reserved range. In any other, `margin_bytes` is 0.
     */
    gpu_memory memory;
    gpu_pointer range;
    uint64_t bytes, margin_bytes;
};

struct hone_module {
    gpu_module handle;
    struct hone_bytes image; /* HIP may read it for as long as the module is loaded */
    struct hone_arena arena;
    struct hone_bytes signatures;
    bool may_stay;

    /* In place of `handle`, if the binary has launchers. They may change their stream, so it goes with them. */
    struct hone_library library;
    gpu_stream stream;
    DIR *threads; /* the process's, in /proc */
};

struct hone_kernel {
    gpu_function handle;
    const struct hone_signature *signature; /* NULL if it is not known */
    hone_launcher_function *launcher;       /* in place of `handle` */
    const struct hone_module *module;       /* of a launcher */
};

/* A limit that is one attribute of the device. */
struct hone_gpu_limit {
    enum hone_limit limit;
    gpu_attribute attribute;
};

/* Turns a vendor's result into an error: HONE_FAULT_DEVICE if `device` (which may be NULL) no longer works, and `fault`
 * otherwise. */
bool hone_gpu_check(struct hone_device *device, gpu_result result, enum hone_fault fault, const char *doing,
                    struct hone_error *error);

bool hone_gpu_read_limits(gpu_device handle, const struct hone_gpu_limit *limits, size_t count,
                          struct hone_device_info *info, struct hone_error *error);

/* launcher.c: the device's operations for a binary that has launchers. */
bool hone_launchers_load(struct hone_device *device, struct hone_module *module, struct hone_error *error);
void hone_launchers_unload(struct hone_module *module);
bool hone_launchers_have_spoilt(struct hone_device *device);
bool hone_launchers_find_symbol(const struct hone_module *module, const char *name, gpu_pointer *pointer,
                                size_t *bytes);
bool hone_launchers_call(struct hone_device *device, const struct hone_kernel *kernel, void **values,
                         struct hone_error *error);

const char *hone_vendor_error_text(gpu_result result);

/* Starts the driver. It may be called again. */
bool hone_vendor_start(struct hone_error *error);

/* Fills in all but the model, the memory and the index. */
bool hone_vendor_describe(gpu_device handle, struct hone_device_info *info, struct hone_error *error);

/* Makes the device the calling thread's, and undoes that. */
bool hone_vendor_open(struct hone_device *device, struct hone_error *error);
void hone_vendor_close(struct hone_device *device);

/* Enables what `shape` needs (more shared memory, large clusters) and gives the largest cluster. Sizes fit an int. */
bool hone_vendor_opt_in(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        uint64_t *cluster_blocks, struct hone_error *error);

/* `values` points to each argument. They fit the signature, if that is known. */
bool hone_vendor_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                        void **values, struct hone_error *error);

/* The first makes later work on any stream wait for the queue. The second makes the queue wait for all streams. Where
 * the vendor has no call for that, the host waits. */
gpu_result hone_vendor_hold_streams(struct hone_device *device);
gpu_result hone_vendor_join_streams(struct hone_device *device);

/* A digest of what a program can set for the whole device, and that changes the speed of other kernels. */
uint64_t hone_vendor_settings(void);

#endif
