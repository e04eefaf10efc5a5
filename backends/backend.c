#include "backends/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "backends/common/wheels.h"

#define GPU_LANGUAGES (1U << HONE_LANGUAGE_CUDA | 1U << HONE_LANGUAGE_HIP)
#define HOST_LANGUAGES (1U << HONE_LANGUAGE_C | 1U << HONE_LANGUAGE_CXX)

const struct hone_backend hone_backends[HONE_BACKEND_COUNT] = {
    {"cuda", "nvrtc", "cuda", "nvcc", HONE_LANGUAGE_CUDA, GPU_LANGUAGES, "sm_", true},
    {"hip", "hiprtc", "hip", "hipcc", HONE_LANGUAGE_HIP, GPU_LANGUAGES, "gfx", true},
    {"opencl", "opencl", "opencl", NULL, HONE_LANGUAGE_OPENCL, 1U << HONE_LANGUAGE_OPENCL, NULL, false},
    {"host", "cc", "host", NULL, HONE_LANGUAGE_C, HOST_LANGUAGES, NULL, false},
};

const struct hone_backend *hone_backend_named(const char *name, struct hone_error *error)
{
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++)
        if (strcasecmp(name, hone_backends[i].name) == 0)
            return &hone_backends[i];

    struct hone_bytes known = {0};
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++)
        hone_bytes_printf(&known, "%s%s", i ? ", " : "", hone_backends[i].name);
    hone_fail(error, HONE_FAULT_INPUT, "there is no backend \"%s\"; use one of %s", name, known.data);
    hone_bytes_free(&known);
    return NULL;
}

const struct hone_backend *hone_backend_for_arch(const char *arch, struct hone_error *error)
{
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++) {
        const char *prefix = hone_backends[i].arch_prefix;
        if (prefix && hone_starts_with(arch, prefix))
            return &hone_backends[i];
    }
    hone_fail(error, HONE_FAULT_INPUT,
              "\"%s\" is no GPU architecture; name one of NVIDIA's, such as sm_90, or of AMD's, such as gfx90a", arch);
    return NULL;
}

uint32_t hone_backends_for(enum hone_language language, const struct hone_backend *found[HONE_BACKEND_COUNT])
{
    uint32_t count = 0;
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++)
        if (hone_backends[i].native == language)
            found[count++] = &hone_backends[i];
    for (size_t i = 0; i < HONE_BACKEND_COUNT; i++)
        if (hone_backends[i].native != language && hone_backends[i].languages >> language & 1U)
            found[count++] = &hone_backends[i];
    return count;
}

const struct hone_backend *hone_backend_for_program(const struct hone_backend *backend, enum hone_language language)
{
    return hone_language_is_host(language) ? hone_backend_named("host", NULL) : backend;
}

/* CUDA's own default, which backends/cuda/device.c would lower. */
void hone_backends_expect_launchers(void)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8", 0);
}

char *hone_private_path(const char *name)
{
    char program[4096] = "";
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    for (int level = 0; level < 2; level++) {
        while (length > 0 && program[--length] != '/') {
        }
        /* The children's program stands in the private folder itself. */
        ssize_t start = length - (ssize_t)strlen("/" HONE_PRIVATE_DIR);
        if (!level && start >= 0 && memcmp(program + start, "/" HONE_PRIVATE_DIR, (size_t)(length - start)) == 0)
            return hone_format("%.*s/%s", (int)length, program, name);
    }
    return hone_format("%.*s/" HONE_PRIVATE_DIR "/%s", length > 0 ? (int)length : 0, program, name);
}

char *hone_module_path(const char *module, struct hone_error *error)
{
    const char *folder = getenv("HONE_MODULE_PATH");
    char path[PATH_MAX] = "", *own_folder = hone_private_path("");
    if (folder && *folder)
        snprintf(path, sizeof path, "%s/%s.so", folder, module);
    if (access(path, F_OK) != 0)
        snprintf(path, sizeof path, "%s%s.so", own_folder, module);
    free(own_folder);

    if (access(path, F_OK) == 0)
        return hone_strdup(path);
    hone_fail(error, HONE_FAULT_UNAVAILABLE, "not built: there is no %s; build hone where its toolkit is installed",
              path);
    return NULL;
}

static const struct hone_plugin *open_plugin(const char *path, struct hone_error *error)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s; install that library, or add its folder to LD_LIBRARY_PATH",
                  dlerror());
        return NULL;
    }
    const struct hone_plugin *plugin = dlsym(library, "hone_plugin");
    if (!plugin || plugin->abi != HONE_PLUGIN_ABI) {
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s is not a module of this version of hone; install hone again",
                  path);
        return NULL;
    }
    return plugin;
}

/* A wheel's folder has Python's version in its name, so no RPATH leads there. NVRTC asks the loader for its built-ins.
 */
static void load_nvrtc_from_wheel(void)
{
    static const char *const names[] = {"lib/libnvrtc-builtins.so.*", "lib/libnvrtc.so.*"};
    char *folder = hone_private_path("");
    for (size_t i = 0; i < HONE_COUNT_OF(names); i++) {
        char *path = hone_wheel_file(folder, names[i]);
        if (path)
            dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        free(path);
    }
    free(folder);
}

static const struct hone_plugin *load(const char *module, struct hone_error *error)
{
    if (strcmp(module, "nvrtc") == 0)
        load_nvrtc_from_wheel();
    char *path = hone_module_path(module, error);
    const struct hone_plugin *plugin = path ? open_plugin(path, error) : NULL;
    free(path);
    return plugin;
}

static const struct hone_compiler_ops *load_compiler(const char *module, struct hone_error *error)
{
    const struct hone_plugin *plugin = load(module, error);
    if (plugin && !plugin->compiler)
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "the module %s.so holds no compiler", module);
    return plugin ? plugin->compiler : NULL;
}

const struct hone_compiler_ops *hone_backend_compiler(const struct hone_backend *backend, struct hone_error *error)
{
    return load_compiler(backend->compiler_module, error);
}

const struct hone_compiler_ops *hone_backend_offline_compiler(const struct hone_backend *backend,
                                                              struct hone_error *error)
{
    return load_compiler(backend->offline_module, error);
}

const struct hone_device_ops *hone_backend_device(const struct hone_backend *backend, struct hone_error *error)
{
    const struct hone_plugin *plugin = load(backend->device_module, error);
    if (plugin && !plugin->device)
        hone_fail(error, HONE_FAULT_UNAVAILABLE, "the module %s.so holds no device", backend->device_module);
    return plugin ? plugin->device : NULL;
}

void hone_compiler_digest(const struct hone_compiler_ops *compiler, struct hone_binary *binary)
{
    binary->code = (struct hone_digest){0};
    hone_digest_add(&binary->code, binary->image.data, binary->image.size);
    hone_digest_add(&binary->code, binary->names.data, binary->names.size);
    binary->instructions = binary->code;
    if (binary->compiled && compiler->digest)
        compiler->digest(binary);
}
