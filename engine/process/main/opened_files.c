#include "engine/process/main/opened_files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/dependency.h"

/* Global, as open() has no context. A compiler may call it from any thread. */
static struct {
    pthread_mutex_t mutex;
    const char *scratch;
    const char **folders; /* each as it is written, and with its links resolved */
    size_t folder_count;
    struct hone_bytes files;
    struct hone_arena arena;

    bool is_compiling;
    uint64_t compiles;
    struct hone_dependencies others; /* of all compiles so far */
} notes = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void begin_notes(const struct hone_source *source, const char *scratch)
{
    pthread_mutex_lock(&notes.mutex);
    notes.scratch = scratch;
    notes.is_compiling = true;
    notes.compiles++;
    notes.folders = hone_arena_alloc(&notes.arena, 2 * (size_t)source->option_count, sizeof *notes.folders);
    for (uint32_t o = 0; o < source->option_count; o++) {
        char real[PATH_MAX];
        const char *option = source->options[o];
        if (hone_starts_with(option, "-I/") && realpath(option + strlen("-I"), real)) {
            notes.folders[notes.folder_count++] = option + strlen("-I");
            notes.folders[notes.folder_count++] = hone_arena_strdup(&notes.arena, real);
        }
    }
    pthread_mutex_unlock(&notes.mutex);
}

static void end_notes(struct hone_binary *binary)
{
    pthread_mutex_lock(&notes.mutex);
    hone_bytes_append(&binary->dependencies, notes.files.data, notes.files.size);
    hone_bytes_truncate(&notes.files, 0);
    hone_arena_clear(&notes.arena);
    notes.folder_count = 0;
    notes.is_compiling = false;
    pthread_mutex_unlock(&notes.mutex);
}

bool hone_compile_noting_files(const struct hone_compiler_ops *compiler, const struct hone_source *source,
                               const struct hone_target *target, struct hone_binary *binary, struct hone_error *error)
{
    begin_notes(source, target->scratch);
    bool done = compiler->compile(source, target, binary, error);
    end_notes(binary);
    return done;
}

uint64_t hone_opened_files_of_compilers(struct hone_bytes *dependencies)
{
    for (size_t i = 0; i < notes.others.count; i++)
        hone_dependency_encode(&notes.others.items[i], dependencies);
    return notes.compiles;
}

static bool is_in(const char *path, const char *folder)
{
    size_t length = strlen(folder) - (folder[strlen(folder) - 1] == '/');
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* What describes the node is no input, and neither are hone's temporary files. */
static void note_other(const char *path)
{
    if (*path && fnmatch("@(/@(proc|sys|etc)/*|/dev/!(shm/*)|*/hone-+([0-9])@*+*)", path, FNM_EXTMATCH) != 0)
        hone_dependencies_add(&notes.others,
                              &(struct hone_dependency){.model = "",
                                                        .name = path,
                                                        .value = "",
                                                        .is_file = true,
                                                        .is_source = fnmatch("*.@(bc|so*|a)", path, FNM_EXTMATCH)});
}

/* A relative path, or one in the scratch folder, may lead to such a folder by a link. */
static void take_note(const char *path)
{
    char real[PATH_MAX];
    pthread_mutex_lock(&notes.mutex);
    const char *written = path;
    if (notes.is_compiling && (*path != '/' || is_in(path, notes.scratch)))
        path = realpath(path, real) && !is_in(real, notes.scratch) ? real : "";
    size_t f = 0;
    while (f < notes.folder_count && !is_in(path, notes.folders[f]))
        f++;
    if (f < notes.folder_count)
        hone_dependency_encode(&(struct hone_dependency){.name = path, .is_file = true, .is_source = true},
                               &notes.files);
    else if (notes.is_compiling)
        note_other(*path && *written != '/' ? written : path);
    pthread_mutex_unlock(&notes.mutex);
}

/* The C library's function of that name. */
static void (*original(const char *name))(void)
{
    void *address = dlsym(RTLD_NEXT, name);
    void (*function)(void);
    memcpy(&function, &address, sizeof function);
    return function;
}

#define EXPORTED_AS(name) __asm__(name) __attribute__((visibility("default")))

int hone_noting_open(const char *path, int flags, ...) EXPORTED_AS("open");
int hone_noting_open64(const char *path, int flags, ...) EXPORTED_AS("open64") __attribute__((alias("open")));
FILE *hone_noting_fopen(const char *path, const char *mode) EXPORTED_AS("fopen");
FILE *hone_noting_fopen64(const char *path, const char *mode) EXPORTED_AS("fopen64") __attribute__((alias("fopen")));

int hone_noting_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    int descriptor = openat(AT_FDCWD, path, flags, mode);
    if (descriptor >= 0 && (flags & O_ACCMODE) == O_RDONLY)
        take_note(path);
    return descriptor;
}

FILE *hone_noting_fopen(const char *path, const char *mode)
{
    FILE *file = ((FILE * (*)(const char *, const char *)) original("fopen"))(path, mode);
    if (file && *mode == 'r')
        take_note(path);
    return file;
}
