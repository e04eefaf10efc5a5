/* What a kernel uses of its module, by the cubin. Where that does not tell, the kernel is taken to use a variable. */
#ifndef HONE_BACKENDS_CUDA_CAPTURE_USAGE_H
#define HONE_BACKENDS_CUDA_CAPTURE_USAGE_H

#include "core/base/bytes.h"

struct hone_module_variable {
    const char *mangled; /* points into the cubin */
    bool is_constant, is_used, holds_function;
};

struct hone_kernel_usage {
    struct hone_module_variable
        *variables; /* the user's, without the compiler's strings and tables; the caller frees it */
    size_t variable_count, capacity;
    bool has_textures, launches_kernels; /* surfaces count as textures */
};

/* False if the cubin has no such kernel. */
bool hone_kernel_usage_read(const struct hone_bytes *cubin, const char *mangled, struct hone_kernel_usage *usage);

#endif
