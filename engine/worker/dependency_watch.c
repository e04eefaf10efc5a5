#include "engine/worker/dependency_watch.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "io/problem/files.h"

static uint64_t inode_of_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}

void hone_dependency_watch_start(struct hone_dependency_watch *watch, const struct hone_problem *problem,
                                 const char *model)
{
    *watch = (struct hone_dependency_watch){.model = model, .began_s = hone_unix_time_s()};
    struct hone_arena *arena = &watch->known.arena;
    watch->problem_path = problem->snapshot.files[0].path;
    watch->home = hone_path_from_problem(watch->problem_path, "");
    watch->folders = hone_arena_alloc(arena, problem->program.option_count, sizeof *watch->folders);
    for (uint32_t o = 0; o < problem->program.option_count; o++) {
        const char *option = problem->program.options[o], *folder = strchr(option, '/');
        uint64_t inode =
            folder && !strstr(option, HONE_COPIES) && !hone_starts_with(option, "-D") ? inode_of_folder(folder) : 0;
        if (inode)
            watch->folders[watch->folder_count++] = (struct hone_watched_folder){folder, inode};
    }
}

void hone_dependency_watch_free(struct hone_dependency_watch *watch)
{
    hone_dependencies_free(&watch->known);
    free(watch->written_s);
    free(watch->home);
}

/* NaN if there is no such file. */
static double change_time_s(const struct hone_dependency_watch *watch, const char *name)
{
    struct stat status;
    char *path = hone_path_from_problem(watch->problem_path, name);
    bool exists = stat(path, &status) == 0;
    free(path);
    return exists ? hone_seconds(status.st_ctim) : NAN;
}

static bool fail_changed(const char *name, struct hone_error *error)
{
    return hone_fail(error, HONE_FAULT_SYSTEM,
                     "%s has changed during the sweep, and no result is from its new version; run the same "
                     "command again, which goes on if the stored results still hold",
                     name);
}

static bool check_known(struct hone_dependency_watch *watch, const struct hone_dependency *file,
                        struct hone_error *error)
{
    double *written_s = &watch->written_s[file - watch->known.items], before_s = *written_s;
    *written_s = change_time_s(watch, file->name);
    if (*written_s == before_s || hone_dependency_is_unchanged(watch->problem_path, file))
        return true;
    *written_s = NAN;
    return fail_changed(file->name, error);
}

/* A change time in the future comes from a file server's clock, and says nothing. */
static bool add(struct hone_dependency_watch *watch, struct hone_dependency dependency, struct hone_error *error)
{
    char *path = hone_path_from_problem(watch->problem_path, dependency.name);
    bool exists = !dependency.is_file || hone_digest_dependency(path, dependency.is_source, &dependency.digest);
    free(path);
    if (!exists)
        return true;
    double written_s = dependency.is_file ? change_time_s(watch, dependency.name) : 0;
    if (watch->began_s < written_s && written_s < hone_unix_time_s())
        return fail_changed(dependency.name, error);
    size_t number = hone_dependencies_add(&watch->known, &dependency);
    watch->written_s = hone_reserve(watch->written_s, &watch->capacity, number + 1, sizeof *watch->written_s);
    watch->written_s[number] = written_s;
    return true;
}

/* A compiler's relative path starts in the working folder. */
static const char *name_of(const struct hone_dependency_watch *watch, const char *path, char real[PATH_MAX])
{
    path = *path == '/' || !realpath(path, real) ? path : real;
    size_t length = strlen(watch->home);
    return hone_starts_with(path, watch->home) ? path + length + strspn(path + length, "/") : path;
}

/* Gives the known one in `*known`, or NULL if the name is no file's. */
static bool take_one(struct hone_dependency_watch *watch, struct hone_dependency dependency,
                     const struct hone_dependency **known, struct hone_error *error)
{
    char real[PATH_MAX];
    dependency.model = watch->model;
    dependency.name = dependency.is_file ? name_of(watch, dependency.name, real) : dependency.name;
    *known = hone_dependencies_find(&watch->known, watch->model, dependency.name);
    if (*known)
        return dependency.is_file ? check_known(watch, *known, error)
                                  : (*known)->digest == dependency.digest || fail_changed(dependency.value, error);
    bool added = add(watch, dependency, error);
    *known = hone_dependencies_find(&watch->known, watch->model, dependency.name);
    return added;
}

bool hone_dependency_watch_take(struct hone_dependency_watch *watch, struct hone_binary *binary, bool is_timed,
                                struct hone_dependency_set *set, struct hone_error *error)
{
    struct hone_keyset identities = {.key_bytes = sizeof(uint64_t)};
    bool holds = true;
    *set = (struct hone_dependency_set){0};
    for (const struct hone_watched_folder *folder = watch->folders;
         holds && folder < watch->folders + watch->folder_count; folder++)
        holds = inode_of_folder(folder->path) == folder->inode || fail_changed(folder->path, error);
    for (struct hone_reader reader = {binary->dependencies.data, binary->dependencies.size, false};
         holds && reader.left && !reader.broken;) {
        struct hone_dependency dependency = hone_dependency_decode(&reader);
        const struct hone_dependency *known = NULL;
        if (dependency.is_file || is_timed)
            holds = take_one(watch, dependency, &known, error);
        if (dependency.is_file && !known)
            continue;
        bool is_new;
        uint64_t identity = hone_dependency_identity(dependency.is_file ? known : &dependency);
        hone_keyset_add(&identities, &identity, &is_new);
        set->digest ^= is_new ? identity >> (64 - DBL_MANT_DIG) : 0;
        if (known)
            set->last_written_s = fmax(set->last_written_s, watch->written_s[known - watch->known.items]);
    }
    hone_keyset_clear(&identities);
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
