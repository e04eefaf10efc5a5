#include "backends/hip/clang.h"

#include <amd_comgr.h>
#include <string.h>

#define TRIPLE "amdgcn-amd-amdhsa--"

bool hone_hip_check_architecture(const char *arch, struct hone_error *error)
{
    struct hone_bytes text = {0};
    hone_bytes_printf(&text, TRIPLE "%s", arch);
    amd_comgr_metadata_node_t description;
    bool known = amd_comgr_get_isa_metadata(text.data, &description) == AMD_COMGR_STATUS_SUCCESS;
    if (known) {
        amd_comgr_destroy_metadata(description);
    } else {
        hone_bytes_truncate(&text, 0);
        const char *name;
        for (size_t i = 0; amd_comgr_get_isa_name(i, &name) == AMD_COMGR_STATUS_SUCCESS; i++)
            hone_bytes_printf(&text, "%s%s", i ? ", " : "",
                              hone_starts_with(name, TRIPLE) ? name + strlen(TRIPLE) : name);
        hone_fail(error, HONE_FAULT_INPUT,
                  "this ROCm does not know the architecture %s; use a release that does, or one of %s", arch,
                  hone_bytes_text(&text));
    }
    hone_bytes_free(&text);
    return known;
}

void hone_hip_add_options(const struct hone_source *source, const struct hone_target *target,
                          enum hone_gpu_compiler compiler, struct hone_words *options)
{
    hone_words_add(options, "-std=c++17");
    hone_words_add(options, "-Wno-pragma-once-outside-header"); /* a library's kernel stands in a header */
    /* Else each binary has a symbol with a name of its own, and no two have equal code. */
    hone_words_add(options, "-cuid=hone");
    if (target->debug)
        hone_words_add(options, "-gline-tables-only");
    struct hone_words architectures = {0};
    hone_translate_options(source, target, compiler, options, &architectures);
    hone_words_free(&architectures);
    /* This ROCm's headers go before those of another in /usr/include, which must itself stay behind C++'s. */
    if (strcmp(HONE_ROCM_INCLUDE, "/usr/include") != 0)
        hone_words_add(options, "-isystem" HONE_ROCM_INCLUDE);
}
