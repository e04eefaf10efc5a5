/* What clang's host code calls, on top of the fake's modules. It registers one library at a time. */
#include <elf.h>
#include <string.h>

#include "tests/conformance/hip_fake/fake.h"

enum {
    MOST_NAMES = 8,
    BUNDLE_HEADER_BYTES = 8192, /* at most */
};

struct fat_binary {
    unsigned magic, version;
    const char *bundle;
};

static struct {
    hipModule_t module;
    struct {
        const void *host;
        const char *name;
    } names[MOST_NAMES];
    size_t name_count;
    struct {
        dim3 grid, block;
        size_t shared_bytes;
        hipStream_t stream;
    } call;
    hipError_t last_error;
} registered;

static void add_name(const void *host, const char *name)
{
    require(registered.name_count < MOST_NAMES, "a library has few kernels and variables");
    registered.names[registered.name_count].host = host;
    registered.names[registered.name_count++].name = name;
}

static const char *name_of(const void *host)
{
    size_t i = 0;
    while (i < registered.name_count && registered.names[i].host != host)
        i++;
    require(i < registered.name_count, "a kernel or variable is of a library that is loaded");
    return registered.names[i].name;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the runtime's names, and no header has the first four. */
#pragma GCC visibility push(default)
void *__hipRegisterFatBinary(const struct fat_binary *binary);
void __hipUnregisterFatBinary(void *module);
void __hipRegisterFunction(void *module, const void *host, const char *device, const char *name);
void __hipRegisterVar(void *module, const void *host, const char *device, const char *name);
#pragma GCC visibility pop

void *__hipRegisterFatBinary(const struct fat_binary *binary)
{
    require(!registered.module, "the library before is unloaded");
    const void *image = memmem(binary->bundle, BUNDLE_HEADER_BYTES, ELFMAG, SELFMAG);
    require(image && hipModuleLoadData(&registered.module, image) == hipSuccess, "a library has the GPU's code");
    return registered.module;
}

void __hipUnregisterFatBinary(void *module)
{
    (void)hipModuleUnload(module);
    memset(&registered, 0, sizeof registered);
}

void __hipRegisterFunction(void *module, const void *host, const char *device, const char *name)
{
    (void)module, (void)device;
    add_name(host, name);
}

void __hipRegisterVar(void *module, const void *host, const char *device, const char *name)
{
    (void)module, (void)device;
    add_name(host, name);
}

hipError_t __hipPushCallConfiguration(dim3 gridDim, dim3 blockDim, size_t sharedMem, hipStream_t stream)
{
    registered.call = (__typeof__(registered.call)){gridDim, blockDim, sharedMem, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *gridDim, dim3 *blockDim, size_t *sharedMem, hipStream_t *stream)
{
    *gridDim = registered.call.grid;
    *blockDim = registered.call.block;
    *sharedMem = registered.call.shared_bytes;
    *stream = registered.call.stream;
    return hipSuccess;
}
/* NOLINTEND(bugprone-reserved-identifier) */

hipError_t hipLaunchKernel(const void *function_address, dim3 numBlocks, dim3 dimBlocks, void **args,
                           size_t sharedMemBytes, hipStream_t stream)
{
    struct fake_launch launch = {.grid = {numBlocks.x, numBlocks.y, numBlocks.z},
                                 .block = {dimBlocks.x, dimBlocks.y, dimBlocks.z},
                                 .shared_bytes = (unsigned)sharedMemBytes};
    hipFunction_t function;
    hipError_t result = hipModuleGetFunction(&function, registered.module, name_of(function_address));
    return registered.last_error = result ? result : fake_start(function, launch, args, NULL, 0, stream);
}

hipError_t hipGetLastError(void)
{
    hipError_t last = registered.last_error;
    registered.last_error = hipSuccess;
    return last;
}

hipError_t hipGetSymbolAddress(void **devPtr, const void *symbol)
{
    return hipModuleGetGlobal(devPtr, &(size_t){0}, registered.module, name_of(symbol));
}

hipError_t hipGetSymbolSize(size_t *size, const void *symbol)
{
    return hipModuleGetGlobal(&(void *){NULL}, size, registered.module, name_of(symbol));
}
