#include "engine/worker/dependency_watch.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/problem/files.h"
#include "io/problem/source/edits.h"

void hone_dependency_watch_start(struct hone_dependency_watch *watch, const char *problem_path, const char *model)
{
    size_t length = (size_t)(strrchr(problem_path, '/') + 1 - problem_path);
    *watch = (struct hone_dependency_watch){.model = model};
    watch->home = hone_arena_strndup(&watch->known.arena, problem_path, length);
    clock_gettime(CLOCK_REALTIME, &watch->began);
}

void hone_dependency_watch_free(struct hone_dependency_watch *watch)
{
    hone_dependencies_free(&watch->known);
    free(watch->changed);
}

static void locate(const struct hone_dependency_watch *watch, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s%s", *name == '/' ? "" : watch->home, name);
}

static bool digest_file(const char *path, bool is_source, uint64_t *digest)
{
    struct hone_bytes text = {0};
    struct hone_file file = {.path = path};
    struct hone_error ignored;
    bool is_text = is_source && hone_read_text(path, &text, &ignored);
    bool read = is_text || hone_digest_data(&file, path, &ignored);
    *digest = is_text ? hone_digest_source(hone_bytes_text(&text)) : file.digest;
    hone_bytes_free(&text);
    return read;
}

bool hone_dependency_watch_finds_same(const struct hone_dependency_watch *watch, const struct hone_dependency *file)
{
    char path[PATH_MAX];
    uint64_t digest;
    locate(watch, file->name, path);
    return digest_file(path, file->is_source, &digest) && digest == file->digest;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

static bool fail_changed(const char *name, struct hone_error *error)
{
    return hone_fail(error, HONE_FAULT_SYSTEM,
                     "the file %s has changed during the sweep, and no result is from its new version; undo that to "
                     "resume, or add --fresh to start again",
                     name);
}

static bool check_known(struct hone_dependency_watch *watch, const struct hone_dependency *file,
                        struct hone_error *error)
{
    char path[PATH_MAX];
    struct stat status;
    struct timespec *changed = &watch->changed[file - watch->known.items];
    locate(watch, file->name, path);
    if (stat(path, &status) != 0 ||
        (memcmp(&status.st_ctim, changed, sizeof *changed) != 0 && !hone_dependency_watch_finds_same(watch, file)))
        return fail_changed(file->name, error);
    *changed = status.st_ctim;
    return true;
}

/* A change time in the future comes from a file server's clock, and says nothing. */
static bool add(struct hone_dependency_watch *watch, struct hone_dependency dependency, struct hone_error *error)
{
    char path[PATH_MAX];
    struct stat status = {0};
    struct timespec now;
    locate(watch, dependency.name, path);
    if (dependency.is_file &&
        (!digest_file(path, dependency.is_source, &dependency.digest) || stat(path, &status) != 0))
        return true;
    clock_gettime(CLOCK_REALTIME, &now);
    if (is_before(watch->began, status.st_ctim) && is_before(status.st_ctim, now))
        return fail_changed(dependency.name, error);
    size_t number = hone_dependencies_add(&watch->known, &dependency);
    watch->changed = hone_reserve(watch->changed, &watch->capacity, number + 1, sizeof *watch->changed);
    watch->changed[number] = status.st_ctim;
    return true;
}

/* A compiler's relative path starts in the working folder. */
static const char *name_of(const struct hone_dependency_watch *watch, const char *path, char real[PATH_MAX])
{
    path = *path == '/' || !realpath(path, real) ? path : real;
    size_t length = strlen(watch->home);
    return strncmp(path, watch->home, length) == 0 ? path + length + strspn(path + length, "/") : path;
}

bool hone_dependency_watch_take(struct hone_dependency_watch *watch, struct hone_binary *binary,
                                struct hone_error *error)
{
    bool holds = true;
    for (struct hone_reader reader = {binary->dependencies.data, binary->dependencies.size, false};
         holds && reader.left && !reader.broken;) {
        char real[PATH_MAX];
        struct hone_dependency dependency = hone_dependency_decode(&reader);
        dependency.model = watch->model;
        dependency.name = dependency.is_file ? name_of(watch, dependency.name, real) : dependency.name;
        const struct hone_dependency *known = hone_dependencies_find(&watch->known, watch->model, dependency.name);
        if (!known)
            holds = add(watch, dependency, error);
        else if (known->is_file)
            holds = check_known(watch, known, error);
        else
            holds = known->digest == dependency.digest || fail_changed(dependency.value, error);
    }
    hone_bytes_free(&binary->dependencies);
    return holds;
}

bool hone_dependency_watch_check_libraries(struct hone_dependency_watch *watch, struct hone_error *error)
{
    for (size_t i = 0; i < watch->known.count; i++) {
        const struct hone_dependency *known = &watch->known.items[i];
        if (known->is_file && !known->is_source && !check_known(watch, known, error))
            return false;
    }
    return true;
}
