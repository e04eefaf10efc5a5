/* What is particular to hiprtc: architectures, options and ROCm's headers. */
#include <amd_comgr.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/rtc.h"

#define TRIPLE "amdgcn-amd-amdhsa--"
#define HIP_PRELUDE "#include <hone/hip_macros.h>\n#include <hone/half_shuffles.h>\n"

extern const char hone_stand_in_cuda_runtime[], hone_stand_in_cuda_bf16[], hone_stand_in_cuda_warp[],
    hone_stand_in_hip_warp[], hone_stand_in_cooperative_groups[], hone_stand_in_half_shuffles[];

/* hiprtc refuses a header with no text. */
static const char built_in[] = "/* hiprtc declares this itself. */\n";

const struct hone_header hone_rtc_stand_ins[] = {
    {"hone/cuda.h", hone_stand_in_cuda_runtime},
    {"hone/cuda_warp.h", hone_stand_in_cuda_warp},
    {"hone/hip_warp.h", hone_stand_in_hip_warp},
    {"hone/half_shuffles.h", HIP_VERSION_MAJOR < 6 ? hone_stand_in_half_shuffles : built_in},
    {"hip/hip_runtime.h", built_in},
    {"hip/hip_vector_types.h", built_in},
    {"hip/hip_fp16.h", built_in},
    {"cuda.h", built_in},
    {"cuda_runtime.h", built_in},
    {"device_launch_parameters.h", built_in},
    {"vector_types.h", built_in},
    {"cuda_fp16.h", built_in},
    {"cuda_bf16.h", hone_stand_in_cuda_bf16},
    {"hip/hip_bfloat16.h", hone_stand_in_cuda_bf16},
#if HIP_VERSION_MAJOR < 6
    /* ROCm 5's headers do not expect hiprtc, and would declare again what it has built in. */
    {"hip/amd_detail/amd_device_functions.h", built_in},
    {"bitset", built_in},
    {"type_traits", built_in},
#endif
    {"cooperative_groups.h", hone_stand_in_cooperative_groups},
    {NULL, NULL},
};

const char *hone_rtc_prelude(enum hone_language language)
{
    return language == HONE_LANGUAGE_CUDA ? HIP_PRELUDE "#include <hone/cuda.h>\n" : HIP_PRELUDE;
}

/* hiprtcVersion gives 9.0 in every ROCm, so the release is that of the headers, and the code generator's is asked. */
bool hone_rtc_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                      struct hone_error *error)
{
    (void)language, (void)target, (void)error;
    size_t major, minor;
    amd_comgr_get_version(&major, &minor);
    hone_bytes_printf(text, "hiprtc %d.%d, comgr %zu.%zu", HIP_VERSION_MAJOR, HIP_VERSION_MINOR, major, minor);
    return true;
}

/* hiprtc may abort on an architecture that it does not know, so its code generator is asked first. */
static bool check_architecture(const char *arch, struct hone_error *error)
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
                  "this hiprtc does not know the architecture %s; use a ROCm that does, or one of %s", arch,
                  hone_bytes_text(&text));
    }
    hone_bytes_free(&text);
    return known;
}

bool hone_rtc_prepare(const struct hone_source *source, const struct hone_target *target, struct hone_words *options,
                      struct hone_error *error)
{
    /* The code generator reads these from the environment only. */
    setenv("AMD_COMGR_CACHE", "0", 1);
    if (target->scratch)
        setenv("TMPDIR", target->scratch, 1);
    if (!check_architecture(target->arch, error))
        return false;

    hone_words_add(options, hone_arena_format(&options->arena, "--gpu-architecture=%s", target->arch));
    hone_words_add(options, "-std=c++17");
    hone_words_add(options, "-Wno-pragma-once-outside-header"); /* a library's kernel stands in a header */
    if (target->debug)
        hone_words_add(options, "-gline-tables-only");
    struct hone_words architectures = {0};
    hone_rtc_translate_options(source, target, HONE_VENDOR_AMD, options, &architectures);
    hone_words_free(&architectures);
    hone_words_add(options, "-idirafter" HONE_ROCM_INCLUDE);
    return true;
}
