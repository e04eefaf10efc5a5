#include "backends/gpu/offline.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/common/dependencies.h"
#include "backends/common/formals_table.h"
#include "backends/common/program.h"
#include "backends/common/toolchain.h"
#include "backends/gpu/launcher_call.h"
#include "core/problem/dependency.h"

extern const char hone_launcher_templates[];

/* A sweep's compilers must not differ, so a process looks for its own only once. */
static struct {
    char *path;
    char version[HONE_COMPILER_NAME_BYTES];
} found;

static char *look_for_compiler(void)
{
    const char *named = getenv(hone_offline_variable);
    if (named && *named)
        return hone_program_find(named);
    char *path = hone_program_find(hone_offline_name);
    if (path)
        return path;
    char *folder = hone_offline_default_folder(), *beside = hone_format("%s/%s", folder, hone_offline_name);
    path = hone_program_find(beside);
    free(beside);
    free(folder);
    return path;
}

/* A compiler finds its parts beside its real path, but ccache learns from the link's name what to run. Takes `link`. */
static char *follow_link(char *link)
{
    char *path = link ? realpath(link, NULL) : NULL;
    bool is_cache = path && strstr(basename(path), "ccache");
    free(is_cache ? path : link);
    return is_cache ? link : path;
}

static bool find_compiler(const struct hone_target *target, struct hone_error *error)
{
    if (*found.version)
        return true;
    free(found.path);
    found.path = follow_link(look_for_compiler());
    struct hone_program_run run = {0};
    const char *release = found.path ? hone_offline_ask_release(found.path, target, &run) : NULL;
    if (release)
        snprintf(found.version, sizeof found.version, "%s %.*s", hone_offline_name, (int)strcspn(release, " \n"),
                 release);
    hone_program_run_free(&run);
    return release || hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s %s; put its folder in $PATH, or name it in $%s",
                                found.path ? found.path : hone_offline_name,
                                found.path ? "does not tell its version" : "is not found", hone_offline_variable);
}

static bool offline_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                            struct hone_error *error)
{
    (void)language;
    if (!find_compiler(target, error))
        return false;
    hone_bytes_puts(text, found.version);
    return true;
}

bool hone_offline_describe_host(struct hone_words *command, const struct hone_source *source,
                                const struct hone_target *target, struct hone_toolchain *toolchain)
{
    struct hone_source as_host = *source;
    as_host.language = HONE_LANGUAGE_CXX;
    bool is_tracked = hone_describe_toolchain(command, &as_host, target, toolchain);
    hone_words_free(command);
    return is_tracked;
}

void hone_offline_offer_libraries(const char *folder, const char *const *names, struct hone_words *command)
{
    for (; *names; names++)
        if (access(hone_arena_format(&command->arena, "%s/lib%s.so", folder, *names), F_OK) == 0)
            hone_words_add(command, hone_arena_format(&command->arena, "-l%s", *names));
}

bool hone_offline_is_file(const char *word)
{
    return *word != '-' && strchr(word, '.') && access(word, F_OK) == 0;
}

bool hone_offline_run(struct hone_offline_build *build, struct hone_words *command, struct hone_error *error)
{
    struct hone_binary *binary = build->binary;
    struct hone_program_run run = {0};
    bool ran = hone_program_run(command->items, build->target, &run) ||
               hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot run %s", command->items[0]);
    bool was_tracked = binary->dependencies.size && !binary->is_untracked; /* by the step before */
    binary->compiled = run.succeeded;
    hone_bytes_append(&binary->log, run.log.data, run.log.size);
    hone_depend_on_inputs(binary, command, hone_bytes_text(&run.output), build->target);
    binary->is_untracked &= !was_tracked;
    hone_program_run_free(&run);
    hone_words_free(command);
    return ran;
}

void hone_offline_read_image(struct hone_offline_build *build)
{
    if (build->binary->compiled && !hone_read_path(build->output, &build->binary->image))
        hone_binary_reject(build->binary, build->source, "the compiler made no machine code; see CompilerOptions");
}

static void write_exports(const struct hone_source *source, struct hone_arena *arena, struct hone_bytes *text)
{
    hone_bytes_puts(text, HONE_NAMES_LINE);
    for (uint32_t k = 0; k < source->kernel_count; k++) {
        const char *launcher = hone_names_address(source, source->kernels[k], arena);
        if (!source->is_batch) /* Only a call by name makes the compiler refuse a kernel or a device function. */
            hone_bytes_printf(text,
                              "template <class hone_R, class... hone_T> void hone_name_%u(hone_R (*)(hone_T...)) "
                              "{ (void)[](hone_T... hone_it) { (void)(%s)(static_cast<hone_T &&>(hone_it)...); }; }"
                              "inline void hone_name_%u() { hone_name_%u(%s); }\n",
                              k, source->kernels[k], k, k, launcher);
        hone_bytes_printf(text,
                          "HONE_EXPORTED const auto " HONE_PROBE_FORMALS HONE_LAUNCHER_NAME
                          " = hone_launcher::hone_describe(%s);\n"
                          "HONE_EXPORTED hone_launcher_verdict " HONE_LAUNCHER_NAME
                          "(hone_launcher_call *hone_it) { return hone_launcher::hone_call(%s, hone_it); }\n",
                          k, launcher, k, launcher);
    }
    for (uint32_t s = 0; s < source->symbol_count; s++)
        hone_bytes_printf(text,
                          "HONE_EXPORTED size_t " HONE_SYMBOL_NAME
                          "(void **hone_it) { return hone_launcher::hone_locate((const void *)%s, hone_it); }\n",
                          s, hone_names_address(source, source->symbols[s], arena));
}

/* A managed variable has no constant address to name it by. No host code runs beside kernels, so it can be a plain one.
 */
static const char unmanaged[] = "#undef __managed__\n#define __managed__ __device__\n";

static bool write_inputs(struct hone_offline_build *build, struct hone_error *error)
{
    const struct hone_source *source = build->source;
    struct hone_bytes text = {0};
    hone_bytes_puts(&text, source->has_launchers ? "#include \"hone_launcher.hpp\"\n" : "");
    if (source->language == HONE_LANGUAGE_CUDA && source->symbol_count && !source->has_launchers)
        hone_bytes_puts(&text, unmanaged);
    hone_source_join(source, hone_offline_prelude(source->language), &text);
    if (source->has_launchers)
        write_exports(source, &build->arena, &text);
    else
        hone_names_write_pointers(build->source, &build->expressions, &text);
    const char *name = hone_arena_format(&build->arena, "hone_kernel%s", hone_offline_extension);
    build->input = hone_scratch_path(&build->scratch, name);
    build->output = hone_scratch_path(&build->scratch, "hone_kernel.out");
    build->stand_ins = hone_scratch_path(&build->scratch, "hone_stand_ins");
    bool written = hone_scratch_write(&build->scratch, name, text.data, error) &&
                   hone_scratch_write_headers(&build->scratch, source, error) &&
                   hone_scratch_write(&build->scratch, "hone_launcher.hpp", hone_launcher_templates, error);
    for (const struct hone_header *header = hone_offline_stand_ins; written && header->name; header++)
        written = hone_scratch_write(
            &build->scratch, hone_arena_format(&build->arena, "hone_stand_ins/%s", header->name), header->text, error);
    hone_bytes_free(&text);
    return written;
}

static bool asks_for_link(const struct hone_source *source)
{
    for (uint32_t o = 0; o < source->option_count; o++)
        if (fnmatch("@(-rdc!(*false)|--relocatable-device-code!(*false)|-dc|--device-c|-fgpu-rdc)", source->options[o],
                    FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* A batch gets no link unasked, as some of its members may need none. */
static bool make(bool (*attempt)(struct hone_offline_build *, struct hone_error *), struct hone_offline_build *build,
                 struct hone_error *error)
{
    build->compiler = found.path;
    build->links = asks_for_link(build->source);
    if (!attempt(build, error))
        return false;
    if (build->binary->compiled || build->links || build->source->is_batch ||
        fnmatch(hone_offline_needs_link, hone_bytes_text(&build->binary->log), FNM_EXTMATCH) != 0)
        return true;
    hone_binary_free(build->binary);
    build->links = true;
    return attempt(build, error);
}

static bool make_launchers(struct hone_offline_build *build, struct hone_error *error)
{
    const struct hone_source *source = build->source;
    struct hone_binary *binary = build->binary;
    if (!make(hone_offline_make_library, build, error))
        return false;
    hone_offline_read_image(build);
    if (!binary->compiled)
        return true;
    binary->has_launchers = true;
    for (uint32_t k = 0; k < source->kernel_count; k++)
        hone_binary_add_name(binary, hone_arena_format(&build->arena, HONE_LAUNCHER_NAME, k));
    for (uint32_t s = 0; s < source->symbol_count; s++)
        hone_binary_add_name(binary, hone_arena_format(&build->arena, HONE_SYMBOL_NAME, s));
    hone_binary_read_formals_tables(binary);
    return hone_depend_on_libraries(binary, build->output, build->target, error);
}

static bool offline_compile(const struct hone_source *source, const struct hone_target *target,
                            struct hone_binary *binary, struct hone_error *error)
{
    struct hone_offline_build build = {source, target, binary, .scratch.folder = target->scratch};
    hone_names_list(source, &build.expressions);
    bool done =
        find_compiler(target, error) && write_inputs(&build, error) &&
        (source->has_launchers ? make_launchers(&build, error) : make(hone_offline_make_kernels, &build, error));
    if (done && binary->compiled) {
        hone_copy_text(binary->compiler, sizeof binary->compiler, found.version);
        hone_depend_on_setting(&binary->dependencies, HONE_OFFLINE_COMPILER, found.version, found.version);
    } else if (done) {
        done = hone_check_room(target, hone_bytes_text(&binary->log), error);
        hone_names_explain(source, &build.expressions, binary);
        hone_binary_explain_undefined(binary, source);
    }
    hone_words_free(&build.expressions);
    hone_scratch_clear(&build.scratch);
    hone_arena_clear(&build.arena);
    return done;
}

static bool offline_describe(const struct hone_source *source, const struct hone_target *target,
                             struct hone_toolchain *toolchain)
{
    if (!offline_version(source->language, target, &toolchain->identity, NULL))
        return false;
    hone_toolchain_add_path(toolchain, found.path);
    return hone_offline_describe(found.path, source, target, toolchain);
}

/* A library does not tell which kernels a launcher starts, so none has any instructions to compare. */
static void offline_digest(struct hone_binary *binary)
{
    if (binary->has_launchers)
        binary->instructions = (struct hone_digest){0};
    (binary->has_launchers ? hone_binary_digest_linked : hone_gpu_digest)(binary);
}

static const struct hone_compiler_ops offline_ops = {
    .describe = offline_describe, .version = offline_version, .compile = offline_compile, .digest = offline_digest};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .compiler = &offline_ops};
