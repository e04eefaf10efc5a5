/* What is particular to hiprtc: architectures, options and ROCm's headers. */
#include <amd_comgr.h>
#include <hip/hip_version.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/amd.h"
#include "backends/gpu/rtc.h"

#define TRIPLE "amdgcn-amd-amdhsa--"

extern const char hone_stand_in_prelude[], hone_stand_in_hipcc[], hone_stand_in_hip_runtime[], hone_stand_in_hip_bf16[],
    hone_stand_in_cuda_language[], hone_stand_in_cuda_bf16[], hone_stand_in_leave_cuda[], hone_stand_in_resume_cuda[];

/* A header of ROCm that must not be read as CUDA. */
#define NATIVE(name)                                                                                    \
    {                                                                                                   \
        name, "#include <hone/leave_cuda.h>\n#include_next <" name ">\n#include <hone/resume_cuda.h>\n" \
    }

#define BUILT_IN(name) HONE_STAND_IN(name, "hone/hip_runtime.h")

/* CUDA's headers of this kind add nothing to that one. */
static const char runtime[] = "#include <hip/hip_runtime.h>\n";

const struct hone_header hone_rtc_stand_ins[] = {
    {"hone/prelude.h", hone_stand_in_prelude},
    {"hone/hip_runtime.h", hone_stand_in_hip_runtime},
    {"hone/cuda_language.h", hone_stand_in_cuda_language},
    {"hone/leave_cuda.h", hone_stand_in_leave_cuda},
    {"hone/resume_cuda.h", hone_stand_in_resume_cuda},
    BUILT_IN("hip/hip_runtime.h"),
    BUILT_IN("hip/hip_vector_types.h"),
    BUILT_IN("hip/hip_fp16.h"),
#if HIP_VERSION_MAJOR < 6
    /* ROCm 5's headers do not expect hiprtc, and would declare again what it has built in. */
    BUILT_IN("hip/amd_detail/amd_device_functions.h"),
    BUILT_IN("bitset"),
    BUILT_IN("type_traits"),
#endif
    NATIVE("hip/hip_cooperative_groups.h"),
    NATIVE("hip/hip_fp8.h"),
    NATIVE("hip/hip_fp6.h"),
    NATIVE("hip/hip_fp4.h"),
    NATIVE("hip/hip_ext_ocp.h"),
    {"hip/hip_bf16.h", hone_stand_in_hip_bf16},
    {"cuda.h", runtime},
    {"cuda_runtime.h", runtime},
    {"device_launch_parameters.h", runtime},
    {"vector_types.h", runtime},
    {"cuda_fp16.h", runtime},
    {"cuda_bf16.h", hone_stand_in_cuda_bf16},
    {"cooperative_groups.h", "#include <assert.h>\n#include <hip/hip_cooperative_groups.h>\n"},
    {NULL, NULL},
};

const char *hone_rtc_prelude(enum hone_language language)
{
    return language == HONE_LANGUAGE_CUDA ? "#include <hone/prelude.h>\n#include <hone/cuda_language.h>\n"
                                          : "#include <hone/prelude.h>\n";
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

/* hone_rtc_prepare sets AMD_COMGR_CACHE, which changes no code. */
void hone_rtc_describe(struct hone_toolchain *toolchain)
{
    const char *text = NULL;
    amd_comgr_status_string(AMD_COMGR_STATUS_SUCCESS, &text);
    hone_toolchain_add_library(toolchain, text);
    hone_toolchain_add_folders(toolchain, "CPATH");
    hone_toolchain_add_folders(toolchain, "CPLUS_INCLUDE_PATH");
    hone_toolchain_add_path(toolchain, HONE_ROCM_INCLUDE);
    hone_toolchain_add_path(toolchain, HONE_CLANG_INCLUDE);
    hone_toolchain_add_variables(toolchain, "@(HIPRTC_*|AMD_COMGR_@(DRIVER|USE)_*|HIP_?(DEVICE_LIB_)PATH|ROCM_PATH|"
                                            "LLVM_PATH|CPATH|CPLUS_INCLUDE_PATH)");
}

bool hone_rtc_prepare(const struct hone_source *source, const struct hone_target *target, struct hone_words *options,
                      struct hone_error *error)
{
    hone_amd_set_environment();
    /* The code generator reads this from the environment only. */
    if (target->scratch)
        setenv("TMPDIR", target->scratch, 1);
    if (!check_architecture(target->arch, error))
        return false;

    hone_words_add(options, hone_arena_format(&options->arena, "--gpu-architecture=%s", target->arch));
    hone_words_add(options, "-std=c++17");
    hone_words_add(options, "-Wno-pragma-once-outside-header"); /* a library's kernel stands in a header */
    /* Else each binary has a symbol with a name of its own, and no two have equal code. */
    hone_words_add(options, "-cuid=hone");
    if (target->debug)
        hone_words_add(options, "-gline-tables-only");
    struct hone_words architectures = {0};
    hone_translate_options(source, target, HONE_HIPRTC, options, &architectures);
    hone_words_free(&architectures);
    /* This ROCm's headers go before those of another in /usr/include, which must itself stay behind C++'s. */
    if (strcmp(HONE_ROCM_INCLUDE, "/usr/include") != 0)
        hone_words_add(options, "-isystem" HONE_ROCM_INCLUDE);
    return true;
}

/* hiprtc includes its built-in header by name, so a file of that name in a folder for quoted names replaces it. */
bool hone_rtc_use_other_headers(const struct hone_source *source, struct hone_scratch *scratch,
                                struct hone_words *options, struct hone_error *error)
{
    hone_words_add(options, hone_arena_format(&options->arena, "-iquote%s/hone_hipcc", scratch->folder));
    if (*HONE_CLANG_INCLUDE) {
        hone_words_add(options, "-isystem" HONE_CLANG_INCLUDE "/cuda_wrappers");
        hone_words_add(options, "-isystem" HONE_CLANG_INCLUDE);
    }
    if (hone_source_mentions(source, "__HIPCC_RTC__"))
        hone_words_add(options, "-DHONE_HIDE_HOST_CODE");
    return hone_scratch_write(scratch, "hone_hipcc/hiprtc_runtime.h", hone_stand_in_hipcc, error);
}
