/* Problem files carry options for any of the GPU compilers, and may run on either vendor. */
#ifndef HONE_CORE_PROBLEM_GPU_OPTIONS_H
#define HONE_CORE_PROBLEM_GPU_OPTIONS_H

#include "core/base/memory.h"

enum hone_gpu_compiler {
    HONE_NVRTC,
    HONE_HIPRTC,
    HONE_NVCC,
    HONE_HIPCC,
    HONE_GPU_COMPILER_COUNT,
};

/* Each list ends in NULL. */
struct hone_gpu_options {
    const char **words;         /* as the compiler spells them, without those that mean nothing to it */
    const char **architectures; /* the values of the options that name one */
};

/* The result lives in `arena`, and points into `given`. */
struct hone_gpu_options hone_gpu_options_translate(const char *const *given, size_t count,
                                                   enum hone_gpu_compiler compiler, struct hone_arena *arena);

/* nvcc splits a -D at commas, takes away one level of backslashes, and gives the rest to a shell in double quotes. A
 * comma or a quote may be escaped already, as in a makefile. */
const char *hone_nvcc_escape_define(const char *word, struct hone_arena *arena);

/* Whether the next word is this option's value. False for an option that hone does not know. */
bool hone_gpu_option_takes_value(const char *word);

#endif
