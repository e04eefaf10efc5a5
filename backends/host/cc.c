/* The compiler for host kernels: the system's own, run as a program. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/compiling.h"
#include "backends/common/dependencies.h"
#include "backends/common/elf.h"
#include "backends/common/program.h"
#include "backends/common/toolchain.h"
#include "backends/host/probe.h"
#include "core/base/spelling.h"

extern const char hone_exports_map[];

struct build {
    const struct hone_source *source;
    const struct hone_target *target;
    struct hone_scratch scratch;
    const char *input, *output;
};

static const char *compiler_variable(enum hone_language language)
{
    return language == HONE_LANGUAGE_CXX ? "CXX" : "CC";
}

/* As in a makefile, the variable may hold options or a launcher too. */
static void add_compiler(struct hone_words *command, enum hone_language language)
{
    const char *named = getenv(compiler_variable(language));
    char *line = hone_arena_strdup(&command->arena, named ? named : ""), *rest;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        hone_words_add(command, word);
    if (!command->count)
        hone_words_add(command, language == HONE_LANGUAGE_CXX ? "c++" : "cc");
}

static bool run_compiler(const struct hone_words *command, enum hone_language language,
                         const struct hone_target *target, struct hone_program_run *run, struct hone_error *error)
{
    return hone_program_run(command->items, target, run) ||
           hone_fail(error, HONE_FAULT_SYSTEM, "cannot run the %s compiler %s: %s; install it, or name another in $%s",
                     hone_language_names[language], command->items[0], strerror(errno), compiler_variable(language));
}

static bool cc_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                       struct hone_error *error)
{
    struct hone_words command = {0};
    struct hone_program_run run = {0};
    add_compiler(&command, language);
    hone_words_add(&command, "--version");
    bool done = run_compiler(&command, language, target, &run, error);
    const char *line = hone_bytes_text(run.output.size ? &run.output : &run.log);
    int length = (int)strcspn(line, "\n");
    if (done && !run.succeeded)
        done =
            hone_fail(error, HONE_FAULT_SYSTEM, "the %s compiler does not tell its version: %.*s; name another in $%s",
                      hone_language_names[language], length, line, compiler_variable(language));
    if (done)
        hone_bytes_append(text, line, (size_t)length);
    hone_program_run_free(&run);
    hone_words_free(&command);
    return done;
}

/* The user's options come last, so that they win and their libraries follow the source. */
static struct hone_words command_for_input(const struct build *build, const char *const *flags)
{
    struct hone_words command = {0};
    add_compiler(&command, build->source->language);
    hone_words_add_all(&command, (const char *[]){"-O2", "-fPIC", "-I", build->target->scratch, build->input, NULL});
    if (build->target->debug)
        hone_words_add(&command, "-g");
    hone_words_add_options(&command, build->source, build->target);
    hone_words_add_all(&command, flags);
    /* A makefile's -MMD would keep the headers of -isystem folders out of the listing. */
    for (const char **word = command.items; *word; word++)
        *word = strcmp(*word, "-MMD") == 0 ? "-MD" : *word;
    return command;
}

static const char *input_name(enum hone_language language)
{
    return language == HONE_LANGUAGE_CXX ? "hone_kernel.cpp" : "hone_kernel.c";
}

static bool write_input(struct build *build, bool with_probe, struct hone_error *error)
{
    struct hone_bytes text = {0};
    bool with_templates = with_probe && build->source->language == HONE_LANGUAGE_CXX;
    hone_source_join(build->source, with_templates ? "#include \"hone_probe.hpp\"\n" : "", &text);
    hone_bytes_puts(&text, with_probe ? "\n#include \"hone_probe.h\"\n" : "\n");
    bool written = hone_scratch_write(&build->scratch, input_name(build->source->language), text.data, error);
    hone_bytes_free(&text);
    return written;
}

/* As a system header, the probe raises none of the warnings that the user asks for. */
static bool write_probe(struct build *build, struct hone_error *error)
{
    const struct hone_source *source = build->source;
    struct hone_bytes probe = {0};
    hone_bytes_puts(&probe, "#pragma GCC system_header\n");
    bool done;
    if (source->language == HONE_LANGUAGE_CXX) {
        done = hone_scratch_write(&build->scratch, "hone_probe.hpp", hone_probe_templates, error);
        for (uint32_t i = 0; i < source->kernel_count; i++)
            hone_probe_cxx(source->kernels[i], source->returns_time, &probe);
    } else {
        struct hone_words command = command_for_input(build, (const char *[]){"-E", "-P", "-w", NULL});
        struct hone_program_run run = {0};
        done = write_input(build, false, error) && run_compiler(&command, source->language, build->target, &run, error);
        for (uint32_t i = 0; done && run.succeeded && i < source->kernel_count; i++)
            hone_probe_c(hone_bytes_text(&run.output), source->kernels[i], source->returns_time, &probe);
        hone_program_run_free(&run);
        hone_words_free(&command);
    }
    done = done && hone_scratch_write(&build->scratch, "hone_probe.h", probe.data, error);
    hone_bytes_free(&probe);
    return done;
}

/* The kernel's calls go to its own functions, even where the C library has one of the same name. */
static bool make_library(struct build *build, bool with_probe, struct hone_binary *binary, struct hone_error *error)
{
    const char *map = hone_scratch_path(&build->scratch, "hone_exports.map");
    const char *flags[] = {HONE_LIST_INPUTS,
                           "-shared",
                           "-fno-semantic-interposition",
                           "-lm",
                           "-Wl,-Bsymbolic,--no-undefined",
                           "-Xlinker",
                           "--version-script",
                           "-Xlinker",
                           map,
                           "-o",
                           build->output,
                           NULL};
    struct hone_words command = command_for_input(build, flags);
    struct hone_program_run run = {0};
    bool done = hone_scratch_write(&build->scratch, "hone_exports.map", hone_exports_map, error) &&
                write_input(build, with_probe, error) &&
                run_compiler(&command, build->source->language, build->target, &run, error);
    hone_binary_free(binary);
    binary->compiled = run.succeeded;
    hone_bytes_append(&binary->log, run.log.data, run.log.size);
    hone_depend_on_inputs(binary, &command, hone_bytes_text(&run.output), build->target);
    hone_program_run_free(&run);
    hone_words_free(&command);
    return done;
}

/* A failure that points nowhere in the user's code is the compiler's own if it also fails on a trivial source. */
static bool check_compiler(struct build *build, const char *log, struct hone_error *error)
{
    if (!hone_check_room(build->target, log, error))
        return false;
    if (strstr(log, build->source->path))
        return true;

    const struct hone_source *source = build->source;
    struct hone_source trivial = {.language = source->language, .text = "int hone_trivial;\n"};
    struct hone_binary binary = {0};
    build->source = &trivial;
    bool works = make_library(build, false, &binary, error);
    build->source = source;
    const char *line = hone_bytes_text(&binary.log);
    if (works && !binary.compiled)
        works = hone_fail(error, HONE_FAULT_SYSTEM, "the %s compiler does not work: %.*s; name another in $%s",
                          hone_language_names[source->language], (int)strcspn(line, "\n"), line,
                          compiler_variable(source->language));
    hone_binary_free(&binary);
    return works;
}

static void reject_missing_kernel(const struct hone_source *source, const char *name, struct hone_binary *binary)
{
    struct hone_spelling spelling = {.typed = name};
    struct hone_elf_symbol found;
    for (size_t cursor = 0; hone_elf_next_export(&binary->image, &cursor, &found);)
        if (found.is_function && !hone_starts_with(found.name, HONE_PROBE_CALL))
            hone_spelling_offer(&spelling, found.name);
    hone_binary_reject(binary, source, "there is no function \"%s\"; a kernel is %s%s%s", name,
                       source->language == HONE_LANGUAGE_CXX
                           ? "global, no template or overload, and extern \"C\" if it is variadic"
                           : "not static or inline",
                       spelling.nearest ? ", and the nearest is " : "", spelling.nearest ? spelling.nearest : "");
}

static void find_names(const struct hone_source *source, struct hone_binary *binary)
{
    struct hone_elf_symbol found;
    for (uint32_t i = 0; binary->compiled && i < source->kernel_count; i++)
        if (hone_probe_can_call(&binary->image, source->kernels[i]))
            hone_binary_add_name(binary, source->kernels[i]);
        else
            reject_missing_kernel(source, source->kernels[i], binary);
    for (uint32_t i = 0; binary->compiled && i < source->symbol_count; i++)
        if (hone_elf_find_export(&binary->image, source->symbols[i], &found) && found.is_writable)
            hone_binary_add_name(binary, found.name);
        else
            hone_binary_reject(binary, source,
                               "there is no variable \"%s\"; a symbol is global, and not static or const",
                               source->symbols[i]);
}

static bool build_binary(struct build *build, struct hone_binary *binary, struct hone_error *error)
{
    if (!hone_scratch_write_headers(&build->scratch, build->source, error) || !write_probe(build, error) ||
        !make_library(build, true, binary, error))
        return false;
    /* A probe that does not compile costs the kernel its formals, and nothing else. */
    if (!binary->compiled && strstr(hone_bytes_text(&binary->log), "hone_probe") &&
        hone_binary_check_refusal(binary, NULL) && !make_library(build, false, binary, error))
        return false;
    if (!binary->compiled) {
        hone_binary_explain_undefined(binary, build->source);
        return check_compiler(build, hone_bytes_text(&binary->log), error);
    }
    if (!hone_read_path(build->output, &binary->image))
        hone_binary_reject(binary, build->source, "the compiler made no library; see CompilerOptions");
    find_names(build->source, binary);
    hone_binary_read_formals_tables(binary);
    return !binary->compiled || hone_depend_on_libraries(binary, build->output, build->target, error);
}

static bool cc_compile(const struct hone_source *source, const struct hone_target *target, struct hone_binary *binary,
                       struct hone_error *error)
{
    struct build build = {.source = source, .target = target, .scratch = {.folder = target->scratch}};
    build.input = hone_scratch_path(&build.scratch, input_name(source->language));
    build.output = hone_scratch_path(&build.scratch, "hone_kernel.so");
    struct hone_words compiler = {0};
    add_compiler(&compiler, source->language);
    bool done = build_binary(&build, binary, error) &&
                hone_depend_on_compiler(binary, &compiler, compiler_variable(source->language), target, error);
    hone_words_free(&compiler);
    hone_scratch_clear(&build.scratch);
    return done;
}

static bool cc_describe(const struct hone_source *source, const struct hone_target *target,
                        struct hone_toolchain *toolchain)
{
    struct hone_words compiler = {0};
    add_compiler(&compiler, source->language);
    bool is_tracked = hone_describe_toolchain(&compiler, source, target, toolchain);
    hone_words_free(&compiler);
    return is_tracked;
}

static const struct hone_compiler_ops cc_ops = {
    .describe = cc_describe, .version = cc_version, .compile = cc_compile, .digest = hone_binary_digest_linked};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .compiler = &cc_ops};
