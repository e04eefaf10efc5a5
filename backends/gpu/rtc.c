#include "backends/gpu/rtc.h"

#include <fnmatch.h>
#include <string.h>

#include "backends/common/elf.h"
#include "core/problem/compiler_log.h"

#include HONE_VENDOR_HEADER

extern const char hone_stand_in_stdint[], hone_stand_in_stddef[], hone_stand_in_limits[], hone_stand_in_float[],
    hone_stand_in_math[], hone_stand_in_math_basics[], hone_stand_in_hip_macros[];

/* Neither compiler has a C library. Both declare printf, malloc, memcpy and the math functions themselves. */
static const struct hone_header shared_stand_ins[] = {
    {HONE_PORTABLE_NAME, hone_portable_text},
    {"hone/hip_macros.h", hone_stand_in_hip_macros},
    {"hone/stdint.h", hone_stand_in_stdint},
    HONE_STAND_IN("stdint.h", "hone/stdint.h"),
    HONE_STAND_IN("cstdint", "hone/stdint.h"),
    HONE_STAND_IN("inttypes.h", "hone/stdint.h"),
    {"hone/limits.h", hone_stand_in_limits},
    HONE_STAND_IN("limits.h", "hone/limits.h"),
    HONE_STAND_IN("climits", "hone/limits.h"),
    {"hone/float.h", hone_stand_in_float},
    HONE_STAND_IN("float.h", "hone/float.h"),
    HONE_STAND_IN("cfloat", "hone/float.h"),
    {"hone/math.h", hone_stand_in_math},
    HONE_STAND_IN("math.h", "hone/math.h"),
    HONE_STAND_IN("cmath", "hone/math.h"),
    {"hone/stddef.h", hone_stand_in_stddef},
    HONE_STAND_IN("stddef.h", "hone/stddef.h"),
    HONE_STAND_IN("cstddef", "hone/stddef.h"),
    HONE_STAND_IN("stdio.h", "hone/stddef.h"),
    HONE_STAND_IN("cstdio", "hone/stddef.h"),
    HONE_STAND_IN("stdlib.h", "hone/stddef.h"),
    HONE_STAND_IN("cstdlib", "hone/stddef.h"),
    HONE_STAND_IN("string.h", "hone/stddef.h"),
    HONE_STAND_IN("cstring", "hone/stddef.h"),
    HONE_STAND_IN("assert.h", "hone/stddef.h"),
    HONE_STAND_IN("cassert", "hone/stddef.h"),
    HONE_STAND_IN("stdbool.h", "hone/stddef.h"),
    {"hone/math_basics.h", hone_stand_in_math_basics},
    {NULL, NULL},
};

struct header_list {
    const char **names, **texts;
    int count;
};

/* The first header of a name wins: both compilers refuse a second. */
static void add_header(struct header_list *list, const struct hone_header *header)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->names[i], header->name) == 0)
            return;
    list->names[list->count] = header->name;
    list->texts[list->count++] = header->text;
}

static struct header_list list_headers(const struct hone_source *source, struct hone_arena *arena)
{
    size_t most = source->header_count + HONE_COUNT_OF(shared_stand_ins);
    for (const struct hone_header *header = hone_rtc_stand_ins; header->name; header++)
        most++;
    struct header_list list = {hone_arena_alloc(arena, most, sizeof(char *)),
                               hone_arena_alloc(arena, most, sizeof(char *)), 0};
    for (uint32_t i = 0; i < source->header_count; i++)
        add_header(&list, &source->headers[i]);
    for (const struct hone_header *header = hone_rtc_stand_ins; header->name; header++)
        add_header(&list, header);
    for (const struct hone_header *header = shared_stand_ins; header->name; header++)
        add_header(&list, header);
    return list;
}

/* Headers are quickest from memory, but a compiler that has to search the copies of folders needs them on disk. */
static bool needs_disk(const struct hone_source *source)
{
    return source->option_count && strstr(source->options[0], HONE_COPIES "/");
}

static bool write_headers(const struct hone_source *source, struct hone_scratch *scratch, struct hone_error *error)
{
    struct header_list list = list_headers(source, &scratch->paths.arena);
    while (list.count--)
        if (!hone_scratch_write(scratch, list.names[list.count], list.texts[list.count], error))
            return false;
    return true;
}

/* hiprtc 5 cannot lower `k<a_typedef>`, nor later ones a call that gives an address. So there the source gets pointers.
 */
static RTC(Result) create(const struct hone_source *source, struct hone_words *expressions, RTC(Program) * program)
{
    struct hone_bytes text = {0};
    hone_source_join(source, hone_rtc_prelude(source->language), &text);
    if (RTC_LOWERS_NAMES)
        hone_bytes_puts(&text, "\n");
    else
        hone_names_write_pointers(source, expressions, &text);
    struct header_list headers =
        needs_disk(source) ? (struct header_list){0} : list_headers(source, &expressions->arena);
    RTC(Result)
    result = RTC(CreateProgram)(program, text.data, RTC_PROGRAM_NAME, headers.count, headers.texts, headers.names);
    hone_bytes_free(&text);
    for (size_t i = 0; RTC_LOWERS_NAMES && result == RTC_RESULT(SUCCESS) && i < expressions->count; i++)
        result = RTC(AddNameExpression)(*program, expressions->items[i]);
    return result;
}

static void read_log(RTC(Program) program, struct hone_bytes *log)
{
    size_t size = 0;
    if (RTC(GetProgramLogSize)(program, &size) != RTC_RESULT(SUCCESS) || !size)
        return;
    char *text = hone_bytes_extend(log, size);
    hone_bytes_truncate(log, RTC(GetProgramLog)(program, text) == RTC_RESULT(SUCCESS) ? strnlen(text, size) : 0);
}

static void read_binary(RTC(Program) program, const struct hone_source *source, struct hone_words *expressions,
                        struct hone_binary *binary)
{
    size_t size = 0;
    binary->compiled = RTC_IMAGE_SIZE(program, &size) == RTC_RESULT(SUCCESS) && size &&
                       RTC_IMAGE(program, hone_bytes_extend(&binary->image, size)) == RTC_RESULT(SUCCESS);
    if (!binary->compiled)
        hone_binary_reject(binary, source, "the compiler made no machine code; see CompilerOptions");
    if (!RTC_LOWERS_NAMES)
        hone_names_follow_pointers(source, expressions, binary);
    for (size_t i = 0; RTC_LOWERS_NAMES && binary->compiled && i < expressions->count; i++) {
        const char *lowered = NULL;
        (void)RTC(GetLoweredName)(program, expressions->items[i], &lowered);
        hone_names_take(source, expressions->items[i], lowered, binary);
    }
    struct hone_elf_definition needed;
    for (size_t i = 0; binary->compiled && hone_elf_definition_at(&binary->image, i, &needed); i++)
        if (needed.entry.st_shndx == SHN_UNDEF && fnmatch(RTC_NEEDS_LINK, needed.name, FNM_EXTMATCH) == 0)
            hone_binary_reject(binary, source, "%s is undefined, and a run-time compiler links no device code",
                               needed.name);
    struct hone_bytes ptx = {0};
#ifdef RTC_HAS_PTX
    if (RTC(GetPTXSize)(program, &size) == RTC_RESULT(SUCCESS))
        RTC(GetPTX)(program, memset(hone_bytes_extend(&ptx, size), 0, size));
#endif
    hone_gpu_read_signatures(binary, hone_bytes_text(&ptx));
    hone_bytes_free(&ptx);
}

static bool blames_source(RTC(Result) result)
{
    return result == RTC_RESULT(ERROR_COMPILATION) || result == RTC_RESULT(ERROR_INVALID_OPTION) ||
           result == RTC_RESULT(ERROR_NAME_EXPRESSION_NOT_VALID) || result == RTC_RESULT(ERROR_INTERNAL_ERROR) ||
           result == RTC_RESULT(ERROR_OUT_OF_MEMORY);
}

static bool compile_with(const struct hone_source *source, const struct hone_target *target,
                         const struct hone_words *options, struct hone_binary *binary, struct hone_error *error)
{
    struct hone_words expressions = {0};
    hone_names_list(source, &expressions);
    RTC(Program) program = NULL;
    RTC(Result) result = create(source, &expressions, &program);
    if (result == RTC_RESULT(SUCCESS)) {
        result = RTC(CompileProgram)(program, (int)options->count, options->items);
        read_log(program, &binary->log);
    }

    bool done = true;
    if (result == RTC_RESULT(SUCCESS))
        read_binary(program, source, &expressions, binary);
    else if (!blames_source(result))
        done = hone_fail(error, HONE_FAULT_SYSTEM, "the compiler does not work: %s %s", RTC(GetErrorString)(result),
                         hone_bytes_text(&binary->log));
    else if (binary->log.size)
        hone_names_explain(source, &expressions, binary);
    else
        hone_binary_reject(binary, source, "%s", RTC(GetErrorString)(result));
    if (done && !binary->compiled)
        done = hone_check_room(target, hone_bytes_text(&binary->log), error);
    if (program)
        RTC(DestroyProgram)(&program);
    hone_words_free(&expressions);
    return done;
}

/* The node's headers can add errors of their own. So if they do not mend the first error, the first log stays. */
static bool compile_again(const struct hone_source *source, const struct hone_target *target,
                          struct hone_words *options, struct hone_binary *binary, struct hone_error *error)
{
    struct hone_binary second = {0};
    bool done = compile_with(source, target, options, &second, error);
    const char *first_error = hone_first_error(hone_bytes_text(&binary->log), &options->arena);
    if (!second.compiled && strstr(hone_bytes_text(&second.log), first_error)) {
        hone_binary_free(&second);
    } else {
        hone_binary_free(binary);
        *binary = second;
    }
    return done;
}

static bool rtc_compile(const struct hone_source *source, const struct hone_target *target, struct hone_binary *binary,
                        struct hone_error *error)
{
    struct hone_words options = {0};
    struct hone_scratch scratch = {.folder = target->scratch};
    bool done = hone_rtc_prepare(source, target, &options, error) &&
                (!needs_disk(source) || write_headers(source, &scratch, error)) &&
                compile_with(source, target, &options, binary, error);
    if (done && !binary->compiled && hone_rtc_may_need_system_headers(hone_bytes_text(&binary->log)))
        done = hone_rtc_use_system_headers(source, &scratch, &options, error) &&
               compile_again(source, target, &options, binary, error);
    struct hone_bytes version = {0};
    if (binary->compiled && hone_rtc_version(source->language, target, &version, NULL))
        hone_copy_text(binary->compiler, sizeof binary->compiler, version.data);
    hone_bytes_free(&version);
    hone_scratch_clear(&scratch);
    hone_words_free(&options);
    return done;
}

/* The prelude and the stand-ins are part of this module. */
static bool rtc_describe(const struct hone_source *source, const struct hone_target *target,
                         struct hone_toolchain *toolchain)
{
    hone_toolchain_add_library(toolchain, shared_stand_ins);
    hone_toolchain_add_library(toolchain, RTC(GetErrorString)(RTC_RESULT(SUCCESS)));
    hone_rtc_describe(toolchain);
    return hone_rtc_version(source->language, target, &toolchain->identity, &(struct hone_error){0});
}

static const struct hone_compiler_ops rtc_ops = {
    .describe = rtc_describe, .version = hone_rtc_version, .compile = rtc_compile, .digest = hone_gpu_digest};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .compiler = &rtc_ops};
