/* What is particular to NVRTC: architectures, options and the toolkit's headers. */
#include <ctype.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/common/wheels.h"
#include "backends/cuda/architecture.h"
#include "backends/cuda/hip_stand_ins.h"
#include "backends/gpu/rtc.h"
#include "core/problem/spell.h"

/* NULL before NVRTC 12.8, which brought precompiled headers. */
nvrtcResult nvrtcSetPCHHeapSize(size_t size) __attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

extern const char hone_stand_in_prelude[], hone_stand_in_traits[], hone_stand_in_algorithm[],
    hone_stand_in_declarations[], hone_stand_in_cccl_config[], hone_stand_in_cub[], hone_stand_in_thrust_complex[],
    hone_stand_in_limits[], hone_stand_in_math_basics[];

const struct hone_header hone_rtc_stand_ins[] = {
    {"hone/prelude.h", hone_stand_in_prelude},
    HONE_HIP_STAND_INS,
    {"type_traits", hone_stand_in_traits},
    {"limits", hone_stand_in_traits},
    {"utility", hone_stand_in_traits},
    {"algorithm", hone_stand_in_algorithm},
    {"iostream", "#include <hone/stddef.h>\n"},
    {"sstream", hone_stand_in_declarations},
    {"complex", hone_stand_in_declarations},
    {"cuda/std/detail/__config", hone_stand_in_cccl_config},
    {"cub/cub.cuh", hone_stand_in_cub},
    {"thrust/complex.h", hone_stand_in_thrust_complex},
    {NULL, NULL},
};

const char *hone_rtc_prelude(enum hone_language language)
{
    return language == HONE_LANGUAGE_HIP ? "#include <hone/prelude.h>\n#include <hip/hip_runtime.h>\n"
                                         : "#include <hone/prelude.h>\n";
}

/* NVRTC cannot read the C library's headers. */
bool hone_rtc_may_need_system_headers(const char *log)
{
    (void)log;
    return false;
}

bool hone_rtc_use_system_headers(const struct hone_source *source, struct hone_scratch *scratch,
                                 struct hone_words *options, struct hone_error *error)
{
    (void)source, (void)scratch, (void)options, (void)error;
    return true;
}

/* Whether the word `name` follows "define", or comes before one of `signs`. */
static bool text_declares(const char *text, const char *name, const char *signs)
{
    for (const char *at = text; (at = strstr(at, name)); at++) {
        if (hone_identifier_length(at) != strlen(name) || (at > text && hone_identifier_length(at - 1)))
            continue;
        const char *before = at, *after = at + strlen(name) + strspn(at + strlen(name), " \t");
        while (before > text && isblank((unsigned char)before[-1]))
            before--;
        if ((strspn(after, signs) && !hone_starts_with(after, "==")) ||
            ((size_t)(before - text) >= strlen("define") && hone_starts_with(before - strlen("define"), "define")))
            return true;
    }
    return false;
}

static bool source_declares(const struct hone_source *source, const char *name, const char *signs)
{
    const char *text;
    for (size_t i = 0; (text = hone_source_text(source, i)); i++)
        if (text_declares(hone_starts_with(text, "-D") ? text + strlen("-D") : text, name, signs))
            return true;
    return false;
}

/* The compiler cannot tell, as `#ifndef M_PI` would silently skip the source's own value. A wrong yes costs only time:
 * a source that then lacks a name goes on to nvcc. */
static bool clashes_with_prelude(const struct hone_source *source, struct hone_arena *arena)
{
    static const char *const types[] = {"int8_t", "int16_t", "int32_t", "int64_t"};
    const char *const headers[] = {hone_stand_in_limits, hone_stand_in_math_basics};
    bool clashes = false;
    for (size_t i = 0; i < HONE_COUNT_OF(types); i++)
        clashes |= source_declares(source, types[i], "=;");
    for (size_t i = 0; i < HONE_COUNT_OF(headers); i++)
        for (const char *at = headers[i]; (at = strstr(at, "#define "));) {
            at += strlen("#define ");
            clashes |= source_declares(source, hone_arena_strndup(arena, at, strcspn(at, " (\n")), "={(");
        }
    return clashes;
}

static bool get_version(int *major, int *minor, struct hone_error *error)
{
    return nvrtcVersion(major, minor) == NVRTC_SUCCESS ||
           hone_fail(error, HONE_FAULT_SYSTEM, "NVRTC does not tell its version");
}

bool hone_rtc_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                      struct hone_error *error)
{
    (void)language, (void)target;
    int major, minor;
    if (!get_version(&major, &minor, error))
        return false;
    hone_bytes_printf(text, "NVRTC %d.%d", major, minor);
    return true;
}

/* Whether `suffix` may follow the number: "a" is for one architecture's own features, and "f" for a family's. */
static bool takes_suffix(long number, const char *suffix)
{
    return !*suffix || (strcmp(suffix, "a") == 0 && number >= 90) || (strcmp(suffix, "f") == 0 && number >= 100);
}

static bool check_architecture(const char *arch, struct hone_error *error)
{
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    int *numbers = hone_alloc((size_t)count, sizeof *numbers);
    nvrtcGetSupportedArchs(numbers);

    char *suffix = NULL;
    long wanted = hone_starts_with(arch, "sm_") && isdigit((unsigned char)arch[3]) ? strtol(arch + 3, &suffix, 10) : 0;
    bool known = false;
    struct hone_bytes list = {0};
    for (int i = 0; i < count; i++) {
        known = known || (suffix && numbers[i] == wanted && takes_suffix(wanted, suffix));
        hone_bytes_printf(&list, "%ssm_%d", i ? ", " : "", numbers[i]);
    }
    if (!known)
        hone_fail(error, HONE_FAULT_INPUT,
                  "this NVRTC does not know the architecture %s; use a CUDA toolkit that does, or one of %s", arch,
                  hone_bytes_text(&list));
    hone_bytes_free(&list);
    free(numbers);
    return known;
}

/* Adds the first of the folders that holds `file`. */
static void add_include(const struct hone_words *folders, const char *file, struct hone_words *options)
{
    for (size_t i = 0; i < folders->count; i++)
        if (access(hone_arena_format(&options->arena, "%s/%s", folders->items[i], file), R_OK) == 0) {
            hone_words_add(options, hone_arena_format(&options->arena, "-I%s", folders->items[i]));
            return;
        }
}

/* Headers must match the compiler, so those beside the loaded library come first. The layouts are those of NVIDIA's
 * toolkit, of a distribution's lib/TRIPLE, and of the CUDA 12 wheels. CUDA 13 keeps CCCL in a folder of its own. */
static void add_toolkit_includes(struct hone_words *options)
{
    static const char *const layouts[] = {
        "include", "include/cccl", "../include", "../include/cccl", "../cuda_runtime/include", "../cuda_cccl/include"};
    struct hone_words folders = {0};
    char *library = hone_library_folder(nvrtcGetErrorString(NVRTC_SUCCESS));
    char *module = hone_library_folder(layouts), *wheels = module ? hone_wheel_file(module, "") : NULL;
    const char *roots[] = {library ? hone_arena_format(&folders.arena, "%s/..", library) : NULL, wheels,
                           getenv("CUDA_HOME"), getenv("CUDA_PATH"), HONE_CUDA_ROOT};
    for (size_t i = 0; i < HONE_COUNT_OF(roots); i++)
        for (size_t j = 0; roots[i] && *roots[i] && j < HONE_COUNT_OF(layouts); j++)
            hone_words_add(&folders, hone_arena_format(&folders.arena, "%s/%s", roots[i], layouts[j]));
    add_include(&folders, "cuda_fp16.h", options);
    if (wheels) /* the wheel of these headers may be in another environment */
        add_include(&folders, "crt/mma.h", options);
    struct hone_words for_cccl = {0}; /* under nvcc too, a CCCL in $CPATH comes before that folder */
    const char *cpath = getenv("CPATH");
    for (char *rest = hone_arena_strdup(&for_cccl.arena, cpath ? cpath : ""), *folder; (folder = strsep(&rest, ":"));)
        hone_words_add(&for_cccl, folder);
    hone_words_add_all(&for_cccl, folders.items);
    add_include(&for_cccl, "cuda/std/type_traits", options);
    free(wheels);
    free(module);
    free(library);
    hone_words_free(&for_cccl);
    hone_words_free(&folders);
}

void hone_rtc_describe(struct hone_toolchain *toolchain)
{
    struct hone_words options = {0};
    add_toolkit_includes(&options);
    for (size_t i = 0; i < options.count; i++)
        hone_toolchain_add_path(toolchain, options.items[i] + strlen("-I"));
    hone_words_free(&options);
    hone_toolchain_add_variables(toolchain, "@(NVRTC|NVVM|PTXAS)_*");
}

/* CuTe's headers need more than NVRTC's usual heap. If they need more than this one, warning 639 would say so. */
static void add_precompiled(const char *path, struct hone_words *options)
{
    bool exists = access(path, F_OK) == 0;
    if (!exists)
        nvrtcSetPCHHeapSize(HONE_MOST_PRECOMPILED_BYTES);
    hone_words_add(options, hone_arena_format(&options->arena, "--%s-pch=%s", exists ? "use" : "create", path));
    hone_words_add(options, "--pch-messages=false");
    hone_words_add(options, "--diag-suppress=639");
}

bool hone_rtc_prepare(const struct hone_source *source, const struct hone_target *target, struct hone_words *options,
                      struct hone_error *error)
{
    int major, minor;
    if (!get_version(&major, &minor, error) || !check_architecture(target->arch, error))
        return false;

    struct hone_words architectures = {0};
    hone_translate_options(source, target, HONE_NVRTC, options, &architectures);
    hone_words_add(options, hone_arena_format(&options->arena, "--gpu-architecture=%s",
                                              hone_cuda_architecture(target->arch, &architectures, &options->arena)));
    hone_words_free(&architectures);

    /* A file written for nvcc often has helpers with no __device__, which NVRTC would reject. */
    hone_words_add(options, "--device-as-default-execution-space");
    hone_words_add(options, "--device-int128");
    if (clashes_with_prelude(source, &options->arena))
        hone_words_add(options, "-DHONE_PLAIN_NVRTC");
    /* The cache came with 12.9, and with it a call of cuInit. */
    if (major * 100 + minor >= 1209)
        hone_words_add(options, "--no-cache");
    if (target->precompiled && nvrtcSetPCHHeapSize)
        add_precompiled(target->precompiled, options);
    if (target->debug)
        hone_words_add(options, "-lineinfo");
    add_toolkit_includes(options);
    return true;
}
