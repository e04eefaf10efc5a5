/* What is particular to hiprtc: architectures, options and ROCm's headers. */
#include <amd_comgr.h>
#include <hip/hip_version.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/amd.h"
#include "backends/gpu/rtc.h"
#include "backends/hip/clang.h"
#include "backends/hip/stand_ins.h"

extern const char hone_stand_in_hipcc[], hone_stand_in_hip_runtime[];

#define BUILT_IN(name) HONE_STAND_IN(name, "hone/hip_runtime.h")

const struct hone_header hone_rtc_stand_ins[] = {
    {"hone/hip_runtime.h", hone_stand_in_hip_runtime},
    BUILT_IN("hip/hip_runtime.h"),
    BUILT_IN("hip/hip_vector_types.h"),
    BUILT_IN("hip/hip_fp16.h"),
#if HIP_VERSION_MAJOR < 6
    /* ROCm 5's headers do not expect hiprtc, and would declare again what it has built in. */
    BUILT_IN("hip/amd_detail/amd_device_functions.h"),
    BUILT_IN("bitset"),
    BUILT_IN("type_traits"),
#endif
    HONE_AMD_STAND_INS,
    {NULL, NULL},
};

const char *hone_rtc_prelude(enum hone_language language)
{
    return hone_amd_prelude(language);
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
    if (!hone_hip_check_architecture(target->arch, error))
        return false;

    hone_words_add(options, hone_arena_format(&options->arena, "--gpu-architecture=%s", target->arch));
    hone_hip_add_options(source, target, HONE_HIPRTC, options);
    return true;
}

/* Many configurations may fail in these ways, which no header mends. Only the first error counts, as it may cause the
 * others. Its second line is the source's. If it or its notes name a member of a batch, the other members may need no
 * second compile, and would get other code from one. */
bool hone_rtc_may_need_system_headers(const char *log)
{
    static const char *const verdicts[] = {"static assertion failed", "static_assert failed", "#error",
                                           "exceeds limit"};
    const char *first = strstr(log, "error: ");
    if (!first)
        return false;
    const char *end = strchrnul(first, '\n');
    end = strchrnul(end + (*end != '\0'), '\n');
    for (size_t i = 0; i < HONE_COUNT_OF(verdicts); i++)
        if (memmem(first, (size_t)(end - first), verdicts[i], strlen(verdicts[i])))
            return false;
    const char *second = strstr(end, "error: "), *member = strstr(log, HONE_MEMBER_TAG);
    return !member || (second && second < strchrnul(member, '\n'));
}

/* hiprtc includes its built-in header by name, so a file of that name in a folder for quoted names replaces it. */
bool hone_rtc_use_system_headers(const struct hone_source *source, struct hone_scratch *scratch,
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
