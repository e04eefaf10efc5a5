#include "backends/common/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/common/elf.h"

/* The loader answers a path that it knows with the library that it has, and one with thread-local objects stays for
 * good. So a path that is taken is spelled another way, with the digits of the file's inode as "/" and "./". */
static char *unused_path(int file)
{
    char process[32] = "self";
    ssize_t length = readlink("/proc/self", process, sizeof process - 1);
    struct hone_bytes path = {0};
    hone_bytes_printf(&path, "/proc/%.*s/fd/", length > 0 ? (int)length : 4, process);
    size_t folder_length = path.size;
    hone_bytes_printf(&path, "%d", file);

    void *earlier = dlopen(path.data, RTLD_LAZY | RTLD_NOLOAD);
    struct stat status;
    if (earlier && fstat(file, &status) == 0) {
        hone_bytes_truncate(&path, folder_length);
        for (ino_t digits = status.st_ino; digits; digits >>= 1)
            hone_bytes_puts(&path, digits & 1 ? "./" : "/");
        hone_bytes_printf(&path, "%d", file);
    }
    if (earlier)
        dlclose(earlier);
    return path.data;
}

/* OpenMP and BLAS libraries keep threads running, so unloading them with the kernel would crash. A GPU's libraries
 * take long to load. */
static void pin_dependencies(const struct hone_bytes *image)
{
    size_t cursor = 0;
    for (const char *name; (name = hone_elf_next_needed(image, &cursor));) {
        void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        if (library)
            dlclose(library);
    }
}

struct hone_caller hone_library_enter(const struct hone_library *library)
{
    struct hone_caller caller = {.process = getpid()};
    fegetenv(&caller.floating_point);
    fesetenv(&library->floating_point);
    return caller;
}

void hone_library_leave(const struct hone_caller *caller)
{
    if (getpid() != caller->process)
        _exit(EXIT_SUCCESS);
    fesetenv(&caller->floating_point);
}

static bool load(struct hone_library *library, struct hone_error *error)
{
    char *path = unused_path(library->file);
    fegetenv(&library->floating_point);
    struct hone_caller caller = hone_library_enter(library);
    library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fegetenv(&library->floating_point);
    hone_library_leave(&caller);
    free(path);
    return library->handle || hone_fail(error, HONE_FAULT_REFUSED, "cannot load the kernel: %s", dlerror());
}

bool hone_library_open(struct hone_library *library, const struct hone_bytes *image, struct hone_error *error)
{
    library->file = memfd_create("hone-kernel", MFD_CLOEXEC);
    bool loaded = library->file >= 0 && write(library->file, image->data, image->size) == (ssize_t)image->size
                      ? load(library, error)
                      : hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot hold a compiled kernel in memory");
    if (loaded)
        pin_dependencies(image);
    else if (library->file >= 0)
        close(library->file);
    return loaded;
}

void hone_library_close(struct hone_library *library)
{
    if (!library->handle)
        return;
    dlclose(library->handle);
    close(library->file);
    library->handle = NULL;
}

hone_function hone_library_function(const struct hone_library *library, const char *name)
{
    union {
        void *object;
        hone_function code;
    } address = {dlsym(library->handle, name)};
    return address.code;
}
