#include "engine/process/main/cache_inputs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/problem/dependency.h"
#include "io/problem/source/lexer.h"
#include "io/store/disk.h"

enum {
    MOST_READ_BYTES = 1 << 20, /* a larger program or library is known by its path, size and time */
};

struct survey {
    struct hone_inputs inputs;
    struct hone_keyset names, read, listed;
    struct hone_bytes folders;
    struct hone_arena arena;
};

/* Steps through texts that each end in NUL, from a `*text` of NULL. */
static bool next_text(const struct hone_bytes *list, const char **text)
{
    *text = *text ? *text + strlen(*text) + 1 : list->data;
    return *text && *text < list->data + list->size;
}

bool hone_text_is_tracked(const char *text)
{
    static const char *const words[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin", ".include ", ".include\\"};
    for (size_t i = 0; i < HONE_COUNT_OF(words); i++)
        if (strstr(text, words[i]))
            return false;
    return true;
}

void hone_list_header_names(const char *text, struct hone_bytes *names)
{
    for (const char *at = text; (at = strpbrk(at, "<\""));) {
        char closing = *at++ == '<' ? '>' : '"';
        size_t length = strcspn(at, "<>\"\n(),;");
        if (length && at[length] == closing)
            hone_bytes_printf(names, "%.*s%c", (int)length, at, '\0');
    }
}

/* libwork.so can take the place of libwork.a. */
static struct hone_span name_at(const char *path)
{
    return (struct hone_span){path, strcspn(path, hone_starts_with(path, "lib") ? "/." : "/")};
}

static void add_names(struct survey *survey, const char *path)
{
    for (; *(path += strspn(path, "/")); path += strcspn(path, "/"))
        hone_names_add(&survey->names, name_at(path), NULL);
}

/* The mode is 0 if there is no such file. */
static struct stat add_stamp(const char *path, struct hone_digest *stamp)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    hone_digest_add_u64(stamp, status.st_ino);
    hone_digest_add(stamp, &status.st_ctim, sizeof status.st_ctim);
    return status;
}

static struct stat watch(struct survey *survey, const char *path)
{
    hone_bytes_append(&survey->inputs.watched, path, strlen(path) + 1);
    return add_stamp(path, &survey->inputs.stamp);
}

/* A time in the future comes from a file server's clock, and says nothing. Some servers keep only whole seconds. */
static void note_change(struct survey *survey, const struct stat *status)
{
    double changed_s = hone_seconds(status->st_ctim);
    if (changed_s < hone_unix_time_s())
        survey->inputs.changed_s = fmax(survey->inputs.changed_s, changed_s + !status->st_ctim.tv_nsec);
}

static void add_content(struct survey *survey, const char *path)
{
    struct hone_bytes content = {0}, names = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    survey->inputs.is_tracked &= file >= 0 && hone_disk_read(file, &content);
    if (file >= 0)
        close(file);
    hone_digest_add(&survey->inputs.digest, content.data, content.size);
    const char *text = hone_bytes_text(&content);
    if (strlen(text) == content.size) {
        survey->inputs.is_tracked &= hone_text_is_tracked(text);
        hone_list_header_names(text, &names);
    }
    for (const char *name = NULL; next_text(&names, &name);)
        add_names(survey, name);
    hone_bytes_free(&content);
    hone_bytes_free(&names);
}

/* Reads a file, or adds a folder to those that are searched. Returns whether it is either. */
static bool add_path(struct survey *survey, const char *path, bool is_source)
{
    bool is_new;
    hone_names_add(&survey->read, (struct hone_span){path, strlen(path)}, &is_new);
    if (!is_new)
        return true;
    struct stat status = watch(survey, path);
    if (S_ISDIR(status.st_mode))
        hone_bytes_append(&survey->folders, path, strlen(path) + 1);
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode);
    note_change(survey, &status);
    char real[PATH_MAX];
    if (is_source || status.st_size <= MOST_READ_BYTES) {
        add_content(survey, path);
    } else {
        hone_digest_add_text(&survey->inputs.digest, realpath(path, real) ? real : path);
        hone_digest_add_u64(&survey->inputs.digest, (uint64_t)status.st_size);
        hone_digest_add(&survey->inputs.digest, &status.st_mtim, sizeof status.st_mtim);
    }
    return true;
}

/* A compiler's listing has words that are no files. A header is also looked for beside the one that includes it. */
static void add_file(struct survey *survey, const struct hone_dependency *file)
{
    const char *path = file->name, *name = basename(path);
    if (!add_path(survey, path, file->is_source)) {
        survey->inputs.is_tracked &= !file->is_source || *path != '/';
        hone_digest_add_text(&survey->inputs.digest, path);
        return;
    }
    add_names(survey, path);
    if (file->is_source && name > path)
        add_path(survey, hone_arena_strndup(&survey->arena, path, (size_t)(name - path)), false);
}

/* Adds the paths of the files with a known name, in the folder and in its subfolders with one. Other files, such as a
 * store, may come and go. */
static void search(struct survey *survey, const char *folder)
{
    struct stat status = watch(survey, folder);
    bool is_new;
    hone_keyset_add(&survey->listed, (uint64_t[]){status.st_dev, status.st_ino}, &is_new);
    struct dirent **entries = NULL;
    int count = is_new ? scandir(folder, &entries, NULL, NULL) : 0, wanted = 0;
    for (int e = 0; e < count; e++) {
        const char *name = entries[e]->d_name;
        if (name[strspn(name, ".")] && hone_names_have(&survey->names, name_at(name)))
            entries[wanted++] = entries[e];
        else
            free(entries[e]);
    }
    if (wanted)
        qsort(entries, (size_t)wanted, sizeof(struct dirent *), (int (*)(const void *, const void *))alphasort);
    for (int e = 0; e < wanted; free(entries[e++])) {
        const char *path = hone_arena_format(&survey->arena, "%s/%s", folder, entries[e]->d_name);
        if (stat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode)) {
            search(survey, path);
        } else {
            hone_digest_add_text(&survey->inputs.digest, path);
            note_change(survey, &status);
        }
    }
    free(entries);
}

struct hone_inputs hone_inputs_read(const struct hone_toolchain *toolchain, const struct hone_bytes *dependencies,
                                    const struct hone_bytes *names)
{
    struct survey survey = {.inputs.is_tracked = true, .listed.key_bytes = 2 * sizeof(uint64_t)};
    for (const char *path = NULL; next_text(&toolchain->paths, &path);)
        add_path(&survey, path, false);
    for (struct hone_reader reader = {dependencies->data, dependencies->size, false}; reader.left && !reader.broken;) {
        struct hone_dependency dependency = hone_dependency_decode(&reader);
        if (dependency.is_file)
            add_file(&survey, &dependency);
    }
    for (const char *name = NULL; next_text(names, &name);)
        add_names(&survey, name);
    for (const char *folder = NULL; next_text(&survey.folders, &folder);)
        search(&survey, folder);
    hone_keyset_clear(&survey.names);
    hone_keyset_clear(&survey.read);
    hone_keyset_clear(&survey.listed);
    hone_bytes_free(&survey.folders);
    hone_arena_clear(&survey.arena);
    return survey.inputs;
}

bool hone_inputs_are_untouched(const struct hone_inputs *inputs)
{
    struct hone_digest stamp = {0};
    for (const char *path = NULL; next_text(&inputs->watched, &path);)
        add_stamp(path, &stamp);
    return hone_digest_equal(stamp, inputs->stamp);
}
