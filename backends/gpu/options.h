/* A source's options, for one of the GPU compilers. */
#ifndef HONE_BACKENDS_GPU_OPTIONS_H
#define HONE_BACKENDS_GPU_OPTIONS_H

#include "backends/common/compiling.h"
#include "core/problem/gpu_options.h"

/* Adds the source's options as the compiler spells them, without those that mean nothing to it. Those that name an
 * architecture go to `architectures`, as values only. */
void hone_translate_options(const struct hone_source *source, const struct hone_target *target,
                            enum hone_gpu_compiler compiler, struct hone_words *options,
                            struct hone_words *architectures);

#endif
