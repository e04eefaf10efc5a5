#include "backends/cuda/architecture.h"

#include <stdlib.h>
#include <string.h>

/* A family is a major version, and its later members have the features of the earlier. Only sm_101, which CUDA 13 calls
 * sm_110, stands apart. */
static bool has_family_features(long device, long wanted)
{
    return device / 10 == wanted / 10 && device >= wanted && (device == 101) == (wanted == 101);
}

static const char *wanted_suffix(const char *arch, const struct hone_words *architectures)
{
    char *end;
    long device = strtol(arch + strlen("sm_"), &end, 10);
    const char *suffix = "";
    if (*end)
        return suffix;
    for (size_t i = 0; i < architectures->count; i++)
        for (const char *at = strchr(architectures->items[i], '_'); at; at = strchr(end, '_')) {
            long wanted = strtol(at + 1, &end, 10);
            if (*end == 'a' && wanted == device)
                return "a";
            if (*end == 'f' && has_family_features(device, wanted))
                suffix = "f";
        }
    return suffix;
}

const char *hone_cuda_architecture(const char *arch, const struct hone_words *architectures, struct hone_arena *arena)
{
    return hone_arena_format(arena, "%s%s", arch, wanted_suffix(arch, architectures));
}
