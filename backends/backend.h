/* The registry of backends. A backend is a compiler module and a device module, which only the process that needs one
 * loads: a rank never calls a vendor's library. */
#ifndef HONE_BACKENDS_BACKEND_H
#define HONE_BACKENDS_BACKEND_H

#include "backends/compiler.h"
#include "backends/device.h"

struct hone_backend {
    const char *name; /* "cuda", "hip", "opencl", "host" */
    const char *compiler_module, *device_module;
    const char *offline_module; /* a second compiler, for whole programs; NULL if the first takes those */
    enum hone_language native;  /* the language of hone's own kernels on it */
    uint32_t languages;         /* bit 1 << language for each that it takes */
    const char *arch_prefix;    /* "sm_", "gfx"; NULL if it cannot compile without its device */
    bool takes_batches;         /* several sources may be compiled as one, each in a namespace */
};

enum {
    HONE_BACKEND_COUNT = 4,
};

extern const struct hone_backend hone_backends[HONE_BACKEND_COUNT];

/* These fail with HONE_FAULT_INPUT, listing what there is. */
const struct hone_backend *hone_backend_named(const char *name, struct hone_error *error);
const struct hone_backend *hone_backend_for_arch(const char *arch, struct hone_error *error);

/* Writes the backends that take `language`, its own first, and returns how many. */
uint32_t hone_backends_for(enum hone_language language, const struct hone_backend *found[HONE_BACKEND_COUNT]);

/* The backend for a program in `language` during a sweep on `backend`. That is `backend` itself, except that a
 * ReferenceKernel in C or C++ runs on the host. */
const struct hone_backend *hone_backend_for_program(const struct hone_backend *backend, enum hone_language language);

/* Load a module for the rest of the process's life, from the folder $HONE_MODULE_PATH if it is there and else from
 * hone's private folder. They fail with HONE_FAULT_UNAVAILABLE and the reason: not built, or a library is missing. */
const struct hone_compiler_ops *hone_backend_compiler(const struct hone_backend *backend, struct hone_error *error);
const struct hone_compiler_ops *hone_backend_offline_compiler(const struct hone_backend *backend,
                                                              struct hone_error *error);
const struct hone_device_ops *hone_backend_device(const struct hone_backend *backend, struct hone_error *error);

/* Lets a device run several streams side by side, which makes it slower to open. Call it before any device module. */
void hone_backends_expect_launchers(void);

/* The path of a file in hone's private folder: `../lib/hone` from the running program, or `../libexec/hone` if pip has
 * built it. The caller frees it. */
char *hone_private_path(const char *name);

/* Where those functions find a module, for the caller to free. */
char *hone_module_path(const char *module, struct hone_error *error);

/* A module exports one of these, named `hone_plugin`. */
struct hone_plugin {
    uint32_t abi;
    const struct hone_compiler_ops *compiler;
    const struct hone_device_ops *device;
};

enum {
    HONE_PLUGIN_ABI = 2,
};

#define HONE_PLUGIN __attribute__((visibility("default"))) const struct hone_plugin hone_plugin

#endif
