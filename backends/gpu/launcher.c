/* A launcher is a host function of the user's, in a library that shares the device's context. It can put work on any
 * stream, so all of those are tied to the device's queue before and after each call. */
#include <sched.h>
#include <sys/stat.h>

#include "backends/common/elf.h"
#include "backends/gpu/driver.h"
#include "core/base/clock.h"

enum {
    LEAST_FREE_PER_LEAKED = 4,
};

/* A thread that lasts longer is taken for one that stays, as those of OpenMP and of the driver do. */
static const double thread_patience_s = 0.05;

/* Of the device's memory, what is neither free nor in a buffer. */
static int64_t foreign_bytes(const struct hone_device *device, size_t *free_bytes)
{
    size_t total_bytes = 0;
    *free_bytes = 0;
    (void)GPU(MemGetInfo)(free_bytes, &total_bytes);
    return (int64_t)(total_bytes - *free_bytes - device->buffer_bytes);
}

bool hone_launchers_load(struct hone_device *device, struct hone_module *module, struct hone_error *error)
{
    if (!device->has_had_launchers) {
        device->has_had_launchers = true;
        device->first_foreign_bytes = foreign_bytes(device, &(size_t){0});
        device->first_settings = hone_vendor_settings();
    }
    module->threads = opendir("/proc/self/task");
    return (module->threads || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot open /proc/self/task")) &&
           hone_gpu_check(device, GPU_STREAM_CREATE(&module->stream), HONE_FAULT_REFUSED, "make a stream", error) &&
           hone_library_open(&module->library, &module->image, error);
}

void hone_launchers_unload(struct hone_module *module)
{
    hone_library_close(&module->library);
    if (module->stream)
        (void)GPU(StreamDestroy)(module->stream);
    if (module->threads)
        closedir(module->threads);
}

bool hone_launchers_have_spoilt(struct hone_device *device)
{
    if (!device->has_had_launchers)
        return false;
    size_t free_bytes;
    int64_t leaked_bytes = foreign_bytes(device, &free_bytes) - device->first_foreign_bytes;
    return leaked_bytes > (int64_t)free_bytes / LEAST_FREE_PER_LEAKED ||
           hone_vendor_settings() != device->first_settings;
}

bool hone_launchers_find_symbol(const struct hone_module *module, const char *name, gpu_pointer *pointer, size_t *bytes)
{
    struct hone_elf_symbol found;
    void *address = NULL;
    *bytes = hone_elf_find_export(&module->image, name, &found) && found.is_function
                 ? ((hone_symbol_function *)hone_library_function(&module->library, name))(&address)
                 : 0;
    *pointer = (gpu_pointer)address;
    return *bytes > 0;
}

/* The folder has a link for each thread, and two more. */
static nlink_t thread_links(const struct hone_module *module)
{
    struct stat status;
    return fstat(dirfd(module->threads), &status) == 0 ? status.st_nlink : 0;
}

/* A thread that the launcher has started can queue work after the return, so the call lasts until that has ended. */
static enum hone_launcher_verdict call_with_threads(const struct hone_kernel *kernel, struct hone_launcher_call *call)
{
    nlink_t links_before = thread_links(kernel->module);
    struct hone_caller caller = hone_library_enter(&kernel->module->library);
    enum hone_launcher_verdict verdict = kernel->launcher(call);
    hone_library_leave(&caller);
    double until_s = hone_now_s() + thread_patience_s;
    while (thread_links(kernel->module) > links_before && hone_now_s() < until_s)
        sched_yield();
    return verdict;
}

bool hone_launchers_call(struct hone_device *device, const struct hone_kernel *kernel, void **values,
                         struct hone_error *error)
{
    struct hone_launcher_call call = {values, kernel->module->stream, ""};
    if (!hone_gpu_check(device, hone_vendor_hold_streams(device), HONE_FAULT_DEVICE, "prepare for the launcher", error))
        return false;
    enum hone_launcher_verdict verdict = call_with_threads(kernel, &call);
    gpu_result joined = hone_vendor_join_streams(device);
    if (verdict == HONE_LAUNCHER_THREW)
        return hone_fail(error, HONE_FAULT_DEVICE, "the launcher %s", call.message);
    return hone_gpu_check(device, joined, HONE_FAULT_DEVICE, "use the GPU as the launcher has left it", error) &&
           (verdict == HONE_LAUNCHER_RETURNED || hone_fail(error, HONE_FAULT_REFUSED, "the launcher %s", call.message));
}
