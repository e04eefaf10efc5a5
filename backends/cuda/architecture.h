#ifndef HONE_BACKENDS_CUDA_ARCHITECTURE_H
#define HONE_BACKENDS_CUDA_ARCHITECTURE_H

#include "backends/common/compiling.h"

/* What to compile for. The device decides on `arch`, but one of the options' `architectures` may ask for its own
 * features, as sm_90a does on sm_90, or for its family's, as sm_100f does on sm_103. Its own include those. */
const char *hone_cuda_architecture(const char *arch, const struct hone_words *architectures, struct hone_arena *arena);

#endif
