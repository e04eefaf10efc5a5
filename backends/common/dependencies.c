#include "backends/common/dependencies.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "backends/common/program.h"
#include "core/base/affinity.h"
#include "core/problem/dependency.h"

/* The C library and a GPU's driver belong to the node: a security update must not cost a sweep. */
static const char node_library[] =
    "@(ld-*|@(libc|libc_nonshared|libm|libmvec|libdl|librt|libpthread|libcuda)?(-[0-9]*)|crt?).@(so*|a|o)";

static const char threaded_library[] = "lib@(gomp|omp|iomp5|nvomp|!(cu*|hip*|roc*)blas*|blis*|mkl*)[-.]*";

/* The linker is offered these for every launcher, and they take a gigabyte. The loader lists those that are used. */
static const char offered_library[] = "lib@(cu|hip|roc)@(blas*|fft|rand|solver|sparse).so";

/* Not those that name cores, which rightly differ between the ranks of a node. */
static const char *const thread_variables[] = {
    "OMP_DYNAMIC",   "OMP_MAX_ACTIVE_LEVELS", "OMP_NESTED",      "OMP_PROC_BIND",
    "OMP_SCHEDULE",  "OMP_THREAD_LIMIT",      "OMP_WAIT_POLICY", "GOMP_SPINCOUNT",
    "KMP_BLOCKTIME", "BLIS_NUM_THREADS",      "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS",
};

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, basename(path), FNM_EXTMATCH) == 0;
}

/* The engine passes over a name that is no file's. */
static void add_file(struct hone_binary *binary, const char *path, bool is_source, const struct hone_target *target)
{
    if (*path && !hone_starts_with(path, target->scratch) && !is_named(path, node_library))
        hone_dependency_encode(&(struct hone_dependency){.name = path, .is_file = true, .is_source = is_source},
                               &binary->dependencies);
}

void hone_depend_on_setting(struct hone_bytes *dependencies, const char *name, const char *value, const char *meaning)
{
    hone_dependency_encode(
        &(struct hone_dependency){.name = name, .value = value, .digest = XXH3_64bits(meaning, strlen(meaning))},
        dependencies);
}

/* In a makefile's rule a name has "\ " for a space, "\#" for # and "$$" for $. */
static void add_prerequisites(struct hone_binary *binary, char *line, const struct hone_target *target)
{
    for (char *from = line; *(from += strspn(from, " "));) {
        char *name = from, *to = from;
        for (; *from && *from != ' '; from++) {
            from += (*from == '\\' && (from[1] == ' ' || from[1] == '#')) || (*from == '$' && from[1] == '$');
            *to++ = *from;
        }
        from += *from != '\0';
        *to = '\0';
        add_file(binary, name, true, target);
    }
}

/* Linkers write "PATH", "trace: PATH", "-lNAME (PATH)", "(PATH)MEMBER" or "PATH(MEMBER)". */
static void add_linked(struct hone_binary *binary, char *line, const struct hone_target *target)
{
    line += hone_starts_with(line, "trace: ") ? strlen("trace: ") : 0;
    if (is_named(line, offered_library))
        return;
    add_file(binary, line, false, target);
    char *open = strrchr(line, '('), *close = open ? strchr(open, ')') : NULL;
    if (close) {
        *open = *close = '\0';
        add_file(binary, !*line || *line == '-' ? open + 1 : line, false, target);
    }
}

void hone_depend_on_inputs(struct hone_binary *binary, const struct hone_words *command, const char *listing,
                           const struct hone_target *target)
{
    char *lines = hone_strdup(listing), *rest = lines;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, "hone: ") || *line == ' ')
            add_prerequisites(binary, strchr(line, ' '), target);
        else
            add_linked(binary, line, target);
    free(lines);
    binary->is_untracked = !strstr(listing, "hone: "); /* a compiler that gives up early lists nothing */
    /* A file of options, and one for the assembler, never reach the preprocessor or the linker. */
    for (const char *const *word = command->items; *word; word++)
        if (**word == '@' || is_named(*word, "*.s"))
            add_file(binary, *word + (**word == '@'), false, target);
}

void hone_list_thread_settings(struct hone_bytes *dependencies)
{
    struct hone_arena arena = {0};
    uint32_t cores = hone_allowed_cores(0);
    const char *count = getenv("OMP_NUM_THREADS");
    if ((!count || !*count) && cores)
        count = hone_arena_format(&arena, "%u", cores);
    hone_depend_on_setting(dependencies, "the number of threads ($OMP_NUM_THREADS, or else the rank's cores)", count,
                           count ? count : "");
    for (size_t v = 0; v < HONE_COUNT_OF(thread_variables); v++) {
        const char *value = getenv(thread_variables[v]);
        hone_depend_on_setting(dependencies, hone_arena_format(&arena, "$%s", thread_variables[v]), value,
                               value ? value : "");
    }
    hone_arena_clear(&arena);
}

bool hone_depend_on_libraries(struct hone_binary *binary, const char *path, const struct hone_target *target,
                              struct hone_error *error)
{
    Dl_info loader;
    struct hone_program_run run = {0};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the loader's address as a number */
    if (dladdr((void *)getauxval(AT_BASE), &loader) &&
        !hone_program_run((const char *[]){loader.dli_fname, "--list", path, NULL}, target, &run))
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot run %s", loader.dli_fname);
    /* A library that is linked statically leaves the name of its variable in the image. */
    bool has_threads = memmem(binary->image.data, binary->image.size, "_NUM_THREADS", strlen("_NUM_THREADS"));
    for (char *rest = run.output.data, *line; (line = strsep(&rest, "\n"));) { /* "\t[NAME => ]PATH (ADDRESS)" */
        char *library = strstr(line, " => "), *address = strrchr(line, '(');
        if (!address || address == line)
            continue;
        address[-1] = '\0';
        library = library ? library + strlen(" => ") : line + 1;
        add_file(binary, library, false, target);
        has_threads |= is_named(library, threaded_library);
    }
    if (has_threads)
        hone_list_thread_settings(&binary->dependencies);
    hone_program_run_free(&run);
    return true;
}

/* Paths are left out: they change with the working folder and with $CPATH, and what they lead to is a dependency.
 * Options for the look of messages are left out too. */
static void add_option(void *options, const char *word, bool is_first)
{
    (void)is_first;
    if (fnmatch("@(/*|*=/*|-[IL]*|-*isystem|-f*diagnostics*)", word, FNM_EXTMATCH) != 0)
        hone_bytes_printf(options, "%s\n", word);
}

/* -### prints each command on a line that starts with a space, and puts some words in quotes. */
void hone_for_each_passed_word(char *log, void (*take)(void *context, const char *word, bool is_first), void *context)
{
    for (char *line; (line = strsep(&log, "\n"));) {
        line = *line == ' ' ? line : NULL;
        for (bool is_first = true; line && *(line += strspn(line, " ")); is_first = false) {
            bool is_quoted = *line == '"';
            line += is_quoted;
            take(context, strsep(&line, is_quoted ? "\"" : " "), is_first);
        }
    }
}

static bool ask_for_options(const struct hone_words *compiler, const struct hone_target *target,
                            struct hone_bytes *options, struct hone_error *error)
{
    struct hone_words command = {0};
    for (size_t w = 0; w < compiler->count; w++) {
        hone_words_add(&command, compiler->items[w]);
        if (*compiler->items[w] == '-') /* as those for the linker are not passed on here */
            add_option(options, compiler->items[w], false);
    }
    hone_words_add_all(&command, (const char *[]){"-###", "-E", "-xc", "/dev/null", NULL});
    struct hone_program_run run = {0};
    bool ran = hone_program_run(command.items, target, &run) ||
               hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot run %s", command.items[0]);
    hone_for_each_passed_word(run.log.data, add_option, options);
    hone_program_run_free(&run);
    hone_words_free(&command);
    return ran;
}

uint64_t hone_stamp_command(const struct hone_words *compiler)
{
    struct hone_arena arena = {0};
    const char *search_path = getenv("PATH");
    uint64_t stamp = 0;
    for (const char *const *word = compiler->items; *word; word++) {
        stamp = XXH3_64bits_withSeed(*word, strlen(*word), stamp);
        char *folders = hone_arena_strdup(&arena, strchr(*word, '/') || !search_path ? "" : search_path);
        struct stat status;
        for (const char *folder; (folder = strsep(&folders, ":"));)
            if (stat(hone_arena_format(&arena, "%s%s%s", folder, *folder ? "/" : "", *word), &status) == 0)
                stamp = XXH3_64bits_withSeed(&status.st_ctim, sizeof status.st_ctim, stamp);
    }
    hone_arena_clear(&arena);
    return stamp;
}

/* Starting Clang takes a fifth of a small compile, so the answer lasts until the compiler or its wrapper changes. */
bool hone_depend_on_compiler(struct hone_binary *binary, const struct hone_words *compiler, const char *variable,
                             const struct hone_target *target, struct hone_error *error)
{
    static struct hone_bytes options;
    static uint64_t answered_stamp;
    uint64_t stamp = hone_stamp_command(compiler);
    if (stamp != answered_stamp) {
        hone_bytes_truncate(&options, 0);
        if (!ask_for_options(compiler, target, &options, error))
            return false;
        answered_stamp = stamp;
    }
    struct hone_bytes shown = {0};
    for (size_t w = 0; w < compiler->count; w++)
        hone_bytes_printf(&shown, "%s%s", w ? " " : "", compiler->items[w]);
    char *name = hone_format("$%s", variable);
    hone_depend_on_setting(&binary->dependencies, name, shown.data, hone_bytes_text(&options));
    free(name);
    hone_bytes_free(&shown);
    return true;
}
