/* Problem files carry options for any of the GPU compilers, and may run on either vendor. */
#ifndef HONE_BACKENDS_GPU_OPTIONS_H
#define HONE_BACKENDS_GPU_OPTIONS_H

#include "backends/common/compiling.h"

enum hone_gpu_compiler {
    HONE_NVRTC,
    HONE_HIPRTC,
    HONE_NVCC,
    HONE_HIPCC,
    HONE_GPU_COMPILER_COUNT,
};

/* Adds the source's options as the compiler spells them, without those that mean nothing to it. Those that name an
 * architecture go to `architectures`, as values only. */
void hone_translate_options(const struct hone_source *source, const struct hone_target *target,
                            enum hone_gpu_compiler compiler, struct hone_words *options,
                            struct hone_words *architectures);

#endif
