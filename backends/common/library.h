/* A shared library of the user's code, loaded from memory. Each loading has variables of its own. */
#ifndef HONE_BACKENDS_COMMON_LIBRARY_H
#define HONE_BACKENDS_COMMON_LIBRARY_H

#include <fenv.h>
#include <sys/types.h>

#include "core/base/bytes.h"
#include "core/base/error.h"

/* Zeroed is closed. */
struct hone_library {
    void *handle;
    int file;              /* stays open so that a debugger can read the library */
    fenv_t floating_point; /* as loading left it: -ffast-math makes a library flush denormals */
};

typedef void (*hone_function)(void);

/* Runs its constructors. Fails with HONE_FAULT_REFUSED if the loader does. */
bool hone_library_open(struct hone_library *library, const struct hone_bytes *image, struct hone_error *error);
void hone_library_close(struct hone_library *library);

/* NULL if neither it nor a library that it needs exports the name. */
hone_function hone_library_function(const struct hone_library *library, const char *name);

/* These stand around a call of the library's code. It has its own floating-point environment, and a copy of the process
 * that it forks ends when it returns. */
struct hone_caller {
    fenv_t floating_point;
    pid_t process;
};

struct hone_caller hone_library_enter(const struct hone_library *library);
void hone_library_leave(const struct hone_caller *caller);

#endif
