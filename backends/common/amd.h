#ifndef HONE_BACKENDS_COMMON_AMD_H
#define HONE_BACKENDS_COMMON_AMD_H

#include <stdint.h>

/* The size of an architecture's Infinity Cache, which AMD's drivers do not report, or else the reported L2's. */
int64_t hone_amd_last_cache_bytes(const char *arch, int64_t reported_bytes);

#endif
