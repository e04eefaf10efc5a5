#include "backends/common/compiling.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "backends/common/elf.h"

enum {
    LEAST_ROOM_BYTES = 64 << 10,  /* with less, no compile can be expected to work */
    AMPLE_ROOM_BYTES = 256 << 20, /* more than the files of one compile take */
};

void hone_words_add(struct hone_words *words, const char *word)
{
    words->items = hone_reserve(words->items, &words->capacity, words->count + 2, sizeof *words->items);
    words->items[words->count++] = hone_arena_strdup(&words->arena, word);
    words->items[words->count] = NULL;
}

void hone_words_add_all(struct hone_words *words, const char *const *list)
{
    for (; *list; list++)
        hone_words_add(words, *list);
}

void hone_words_free(struct hone_words *words)
{
    free(words->items);
    hone_arena_clear(&words->arena);
    *words = (struct hone_words){0};
}

void hone_words_add_options(struct hone_words *words, const struct hone_source *source,
                            const struct hone_target *target)
{
    for (uint32_t i = 0; i < source->option_count; i++) {
        const char *word = source->options[i], *copies = strstr(word, HONE_COPIES "/");
        hone_words_add(words, copies ? hone_arena_format(&words->arena, "%.*s%s/%s", (int)(copies - word), word,
                                                         target->scratch, copies)
                                     : word);
    }
}

/* A library's kernel stands in a header, and compilers warn of a #pragma once in the main file; GCC has no option
 * against that. One that follows the start of a raw string may be data, and stays. */
static void blank_pragma_once(char *text)
{
    static const char line[] = "\n#pragma once";
    char *at = strstr(text, line);
    if (at && !memmem(text, (size_t)(at - text), "R\"", 2))
        memset(at + 1, ' ', strlen(line) - 1);
}

void hone_source_join(const struct hone_source *source, const char *prelude, struct hone_bytes *text)
{
    const char *parts[] = {prelude, source->prologue, source->macros, source->text};
    for (size_t i = 0; i < HONE_COUNT_OF(parts); i++)
        hone_bytes_puts(text, parts[i] ? parts[i] : "");
    blank_pragma_once(text->data);
}

void hone_binary_reject(struct hone_binary *binary, const struct hone_source *source, const char *format, ...)
{
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    struct hone_bytes log = {0};
    hone_bytes_printf(&log, "%s: error: %s\n%s", source->path, reason, hone_bytes_text(&binary->log));
    hone_bytes_free(&binary->image);
    hone_bytes_free(&binary->names);
    hone_bytes_free(&binary->log);
    binary->log = log;
    binary->compiled = false;
}

/* The linker's own lines name temporary files, and its last says only that it failed. */
void hone_binary_explain_undefined(struct hone_binary *binary, const struct hone_source *source)
{
    const char *found = strstr(hone_bytes_text(&binary->log), "undefined reference to ");
    if (found)
        hone_binary_reject(binary, source, "%.*s; define it, or add its library to CompilerOptions",
                           (int)strcspn(found, "\n"), found);
}

void hone_binary_digest_linked(struct hone_binary *binary)
{
    struct hone_digest loaded = hone_elf_digest_loaded(&binary->image);
    if (hone_digest_is_empty(loaded))
        return;
    hone_digest_add(&loaded, binary->names.data, binary->names.size);
    binary->code = loaded;
}

void hone_binary_add_name(struct hone_binary *binary, const char *lowered_name)
{
    hone_bytes_append(&binary->names, lowered_name, strlen(lowered_name) + 1);
}

/* The errno that keeps a file of this size from being written in the folder, or 0. */
static int obstacle_to_file(const char *folder, off_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        return EFBIG;
    char *path = hone_format("%s/hone_room_XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC), obstacle = file < 0 ? errno : posix_fallocate(file, 0, bytes);
    if (file >= 0) {
        if (close(file) != 0 && !obstacle) /* a network file system reports only now */
            obstacle = errno;
        unlink(path);
    }
    free(path);
    return obstacle;
}

/* A compiler that fails removes its files, so the disk that stopped it may have some room again. Its log alone proves
 * nothing, as a source can put any words there: it only says which obstacle to look for with a larger file. */
bool hone_check_room(const struct hone_target *target, const char *log, struct hone_error *error)
{
    const int causes[] = {ENOSPC, EDQUOT, EFBIG};
    int present = obstacle_to_file(target->scratch, LEAST_ROOM_BYTES);
    for (const int *cause = causes; cause < causes + HONE_COUNT_OF(causes); cause++) {
        bool is_named = strstr(log, strerror(*cause)) || (*cause == EFBIG && strstr(log, strsignal(SIGXFSZ)));
        if (present == *cause || (is_named && obstacle_to_file(target->scratch, AMPLE_ROOM_BYTES) == *cause))
            return hone_fail(error, HONE_FAULT_SYSTEM,
                             "the compiler cannot write in %s: %s; make room, or name another folder in $TMPDIR",
                             target->scratch, strerror(*cause));
    }
    return true;
}

char *hone_library_folder(const void *address)
{
    Dl_info library;
    char *path = dladdr(address, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (path)
        *strrchr(path, '/') = '\0';
    return path;
}

void hone_toolchain_add_path(struct hone_toolchain *toolchain, const char *path)
{
    hone_bytes_append(&toolchain->paths, path, strlen(path) + 1);
}

void hone_toolchain_add_folders(struct hone_toolchain *toolchain, const char *variable)
{
    const char *list = getenv(variable);
    char *copy = hone_strdup(list ? list : "");
    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));)
        hone_toolchain_add_path(toolchain, folder);
    free(copy);
}

void hone_toolchain_add_library(struct hone_toolchain *toolchain, const void *address)
{
    Dl_info library;
    if (dladdr(address, &library))
        hone_toolchain_add_path(toolchain, library.dli_fname);
}

/* A sum, as launchers pass the environment on in any order. */
void hone_toolchain_add_variables(struct hone_toolchain *toolchain, const char *pattern)
{
    uint64_t sum = 0;
    char *assignment = hone_format("%s=*", pattern);
    for (char **entry = environ; *entry; entry++)
        if (fnmatch(assignment, *entry, FNM_EXTMATCH) == 0)
            sum += XXH3_64bits(*entry, strlen(*entry));
    hone_put_u64(&toolchain->identity, sum);
    free(assignment);
}

const char *hone_scratch_path(struct hone_scratch *scratch, const char *name)
{
    hone_words_add(&scratch->paths, hone_arena_format(&scratch->paths.arena, "%s/%s", scratch->folder, name));
    return scratch->paths.items[scratch->paths.count - 1];
}

bool hone_scratch_write(struct hone_scratch *scratch, const char *name, const char *text, struct hone_error *error)
{
    const char *path = hone_arena_format(&scratch->paths.arena, "%s/%s", scratch->folder, name);
    FILE *file = fopen(path, "we");
    for (const char *slash = strchr(name, '/'); !file && slash; slash = strchr(slash + 1, '/')) {
        const char *folder =
            hone_scratch_path(scratch, hone_arena_strndup(&scratch->paths.arena, name, (size_t)(slash - name)));
        if (mkdir(folder, 0700) != 0 && errno != EEXIST)
            return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot make the compiler's folder %s", folder);
    }
    hone_words_add(&scratch->paths, path);
    file = file ? file : fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0)
        written = false;
    return written || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot write the compiler's input %s", path);
}

bool hone_scratch_write_headers(struct hone_scratch *scratch, const struct hone_source *source,
                                struct hone_error *error)
{
    for (uint32_t i = 0; i < source->header_count; i++)
        if (!hone_scratch_write(scratch, source->headers[i].name, source->headers[i].text, error))
            return false;
    return hone_scratch_write(scratch, HONE_PORTABLE_NAME, hone_portable_text, error);
}

void hone_scratch_clear(struct hone_scratch *scratch)
{
    for (size_t i = scratch->paths.count; i--;)
        remove(scratch->paths.items[i]);
    hone_words_free(&scratch->paths);
}
