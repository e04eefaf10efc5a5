/* Settings for the libraries in the self-contained wheel's program. They read them before `main` could set any, so this
 * takes the place of the C library's getenv. Children do not inherit them. */
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

static struct {
    const char *name;
    char value[8];
} defaults[] = {
    /* OpenBLAS would start a spinning thread for each core. */
    {"OPENBLAS_NUM_THREADS", "1"},
    /* Open MPI's wheel loads UCX, which would spend 40 ms on patching mmap, and catch SIGHUP even under nohup. */
    {"UCX_MEM_MMAP_HOOK_MODE", "none"},
    {"UCX_MEM_EVENTS", "n"},
    {"UCX_DEBUG_SIGNO", "0"},
};

__attribute__((visibility("default"))) char *getenv(const char *name)
{
    char *value = secure_getenv(name);
    for (size_t i = 0; !value && i < HONE_COUNT_OF(defaults); i++)
        if (strcmp(name, defaults[i].name) == 0)
            value = defaults[i].value;
    return value;
}
