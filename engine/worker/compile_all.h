/* Compiling outside a sweep, for `hone check`. */
#ifndef HONE_ENGINE_WORKER_COMPILE_ALL_H
#define HONE_ENGINE_WORKER_COMPILE_ALL_H

#include "backends/backend.h"

struct hone_compilation {
    const struct hone_backend *backend;
    struct hone_source source;
    struct hone_binary binary; /* the result, which the caller frees also after a failure */
};

/* Compiles in child processes on all cores, and waits for them. A source whose compiler crashes or passes `timeout_s`
 * counts as not compiled. `target->scratch` is unused. */
bool hone_compile_all(struct hone_compilation *compilations, size_t count, const struct hone_target *target,
                      double timeout_s, struct hone_error *error);

#endif
