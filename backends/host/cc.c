/* The compiler for host kernels: the system's own, run as a program. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/common/compiling.h"
#include "backends/common/elf.h"
#include "backends/host/probe.h"
#include "core/base/spelling.h"

extern const char hone_exports_map[];

struct build {
    const struct hone_source *source;
    const struct hone_target *target;
    struct hone_scratch scratch;
    const char *input, *output;
};

/* Appends all that is left to read. */
static bool read_descriptor(int descriptor, struct hone_bytes *bytes)
{
    char block[16384];
    for (ssize_t got; (got = read(descriptor, block, sizeof block)) != 0;)
        if (got > 0)
            hone_bytes_append(bytes, block, (size_t)got);
        else if (errno != EINTR)
            return false;
    return true;
}

static bool read_path(const char *path, struct hone_bytes *bytes)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool whole = read_descriptor(descriptor, bytes);
    close(descriptor);
    return whole;
}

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

/* Messages are read below, so they are in English; temporary files go where the engine removes them. */
static void make_environment(const struct hone_target *target, struct hone_words *environment)
{
    for (char **entry = environ; *entry; entry++)
        if (!hone_starts_with(*entry, "TMPDIR=") && !hone_starts_with(*entry, "LC_ALL="))
            hone_words_add(environment, *entry);
    hone_words_add(environment, "LC_ALL=C");
    hone_words_add(environment, "CCACHE_DISABLE=1");
    if (target && target->scratch)
        hone_words_add(environment, hone_arena_format(&environment->arena, "TMPDIR=%s", target->scratch));
}

static int spawn(const struct hone_words *command, const struct hone_target *target, int output, pid_t *child)
{
    struct hone_words environment = {0};
    make_environment(target, &environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure = posix_spawnp(child, command->items[0], &actions, NULL, (char *const *)command->items,
                               (char *const *)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    hone_words_free(&environment);
    return failure;
}

/* Runs the compiler and frees its command. What it prints replaces `output`. */
static bool run(struct hone_words *command, enum hone_language language, const struct hone_target *target,
                struct hone_bytes *output, bool *succeeded, struct hone_error *error)
{
    int ends[2], status = -1, failure;
    pid_t child = 0;
    hone_bytes_truncate(output, 0);
    if (pipe2(ends, O_CLOEXEC) == 0) {
        failure = spawn(command, target, ends[1], &child);
        close(ends[1]);
        read_descriptor(ends[0], output);
        close(ends[0]);
    } else {
        failure = errno;
    }
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }

    if (failure)
        hone_fail(error, HONE_FAULT_SYSTEM, "cannot run the %s compiler %s: %s; install it, or name another in $%s",
                  hone_language_names[language], command->items[0], strerror(failure), compiler_variable(language));
    else if (WIFSIGNALED(status))
        hone_bytes_printf(output, "%s: error: %s\n", command->items[0], strsignal(WTERMSIG(status)));
    *succeeded = status == 0;
    hone_words_free(command);
    return !failure;
}

static bool cc_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                       struct hone_error *error)
{
    struct hone_words command = {0};
    struct hone_bytes output = {0};
    add_compiler(&command, language);
    hone_words_add(&command, "--version");
    bool answered, done = run(&command, language, target, &output, &answered, error);
    const char *line = hone_bytes_text(&output);
    int length = (int)strcspn(line, "\n");
    if (done && !answered)
        done =
            hone_fail(error, HONE_FAULT_SYSTEM, "the %s compiler does not tell its version: %.*s; name another in $%s",
                      hone_language_names[language], length, line, compiler_variable(language));
    if (done)
        hone_bytes_append(text, line, (size_t)length);
    hone_bytes_free(&output);
    return done;
}

/* The user's options come last, so that they win and their libraries follow the source. */
static bool run_on_input(struct build *build, const char *const *flags, struct hone_bytes *output, bool *succeeded,
                         struct hone_error *error)
{
    struct hone_words command = {0};
    add_compiler(&command, build->source->language);
    const char *common[] = {"-O2", "-fPIC", "-I", build->target->scratch, build->input};
    for (size_t i = 0; i < HONE_COUNT_OF(common); i++)
        hone_words_add(&command, common[i]);
    if (build->target->debug)
        hone_words_add(&command, "-g");
    hone_words_add_options(&command, build->source, build->target);
    for (; *flags; flags++)
        hone_words_add(&command, *flags);
    return run(&command, build->source->language, build->target, output, succeeded, error);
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
    struct hone_bytes probe = {0}, preprocessed = {0};
    hone_bytes_puts(&probe, "#pragma GCC system_header\n");
    bool done, readable = false;
    if (source->language == HONE_LANGUAGE_CXX) {
        done = hone_scratch_write(&build->scratch, "hone_probe.hpp", hone_probe_templates, error);
        for (uint32_t i = 0; i < source->kernel_count; i++)
            hone_probe_cxx(source->kernels[i], &probe);
    } else {
        done = write_input(build, false, error) &&
               run_on_input(build, (const char *[]){"-E", "-P", "-w", NULL}, &preprocessed, &readable, error);
        for (uint32_t i = 0; done && readable && i < source->kernel_count; i++)
            hone_probe_c(hone_bytes_text(&preprocessed), source->kernels[i], &probe);
    }
    done = done && hone_scratch_write(&build->scratch, "hone_probe.h", probe.data, error);
    hone_bytes_free(&probe);
    hone_bytes_free(&preprocessed);
    return done;
}

/* The kernel's calls go to its own functions, even where the C library has one of the same name. */
static bool make_library(struct build *build, bool with_probe, struct hone_binary *binary, struct hone_error *error)
{
    const char *map = hone_scratch_path(&build->scratch, "hone_exports.map");
    const char *flags[] = {"-shared",  "-fno-semantic-interposition",
                           "-lm",      "-Wl,-Bsymbolic,--no-undefined",
                           "-Xlinker", "--version-script",
                           "-Xlinker", map,
                           "-o",       build->output,
                           NULL};
    return hone_scratch_write(&build->scratch, "hone_exports.map", hone_exports_map, error) &&
           write_input(build, with_probe, error) && run_on_input(build, flags, &binary->log, &binary->compiled, error);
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

/* The linker's own lines name temporary files, and its last says only that it failed. */
static void explain_undefined(const struct hone_source *source, struct hone_binary *binary)
{
    const char *found = strstr(hone_bytes_text(&binary->log), "undefined reference to ");
    if (found)
        hone_binary_reject(binary, source, "%.*s; define it, or add its library to CompilerOptions",
                           (int)strcspn(found, "\n"), found);
}

static void reject_missing_kernel(const struct hone_source *source, const char *name, struct hone_binary *binary)
{
    struct hone_spelling spelling = {.typed = name};
    struct hone_elf_symbol found;
    for (size_t cursor = 0; hone_elf_next_export(&binary->image, &cursor, &found);)
        if (found.is_function && !hone_starts_with(found.name, HONE_PROBE_CALL))
            hone_spelling_offer(&spelling, found.name);
    hone_binary_reject(binary, source, "there is no function \"%s\"; a kernel is %s%s%s", name,
                       source->language == HONE_LANGUAGE_CXX ? "extern \"C\" and not static" : "not static or inline",
                       spelling.nearest ? ", and the nearest is " : "", spelling.nearest ? spelling.nearest : "");
}

static void find_names(const struct hone_source *source, struct hone_binary *binary)
{
    struct hone_elf_symbol found;
    for (uint32_t i = 0; binary->compiled && i < source->kernel_count; i++)
        if (hone_elf_find_export(&binary->image, source->kernels[i], &found) && found.is_function)
            hone_binary_add_name(binary, found.name);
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
        !make_library(build, false, binary, error))
        return false;
    if (!binary->compiled) {
        explain_undefined(build->source, binary);
        return check_compiler(build, hone_bytes_text(&binary->log), error);
    }
    if (!read_path(build->output, &binary->image))
        hone_binary_reject(binary, build->source, "the compiler made no library; see CompilerOptions");
    find_names(build->source, binary);
    return true;
}

static bool cc_compile(const struct hone_source *source, const struct hone_target *target, struct hone_binary *binary,
                       struct hone_error *error)
{
    struct build build = {.source = source, .target = target, .scratch = {.folder = target->scratch}};
    build.input = hone_scratch_path(&build.scratch, input_name(source->language));
    build.output = hone_scratch_path(&build.scratch, "hone_kernel.so");
    bool done = build_binary(&build, binary, error);
    hone_scratch_clear(&build.scratch);
    return done;
}

static const struct hone_compiler_ops cc_ops = {.version = cc_version, .compile = cc_compile};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .compiler = &cc_ops};
