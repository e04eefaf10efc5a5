/* What the system's compiler is, and where it looks for headers and libraries, from what it says of itself. */
#ifndef HONE_BACKENDS_COMMON_TOOLCHAIN_H
#define HONE_BACKENDS_COMMON_TOOLCHAIN_H

#include "backends/common/compiling.h"

/* As `describe` in backends/compiler.h, for the command `compiler`. */
bool hone_describe_toolchain(const struct hone_words *compiler, const struct hone_source *source,
                             const struct hone_target *target, struct hone_toolchain *toolchain);

#endif
