/* What holds for both hiprtc and hipcc, which are one clang. */
#ifndef HONE_BACKENDS_HIP_CLANG_H
#define HONE_BACKENDS_HIP_CLANG_H

#include "backends/gpu/options.h"

/* Fails with HONE_FAULT_INPUT unless ROCm's code generator knows `arch`. hiprtc may abort on such an architecture, and
 * hipcc would blame the source. */
bool hone_hip_check_architecture(const char *arch, struct hone_error *error);

/* Adds hone's options and the source's, but for the architecture. */
void hone_hip_add_options(const struct hone_source *source, const struct hone_target *target,
                          enum hone_gpu_compiler compiler, struct hone_words *options);

#endif
