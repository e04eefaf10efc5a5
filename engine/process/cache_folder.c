#include "engine/process/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/size.h"
#include "io/store/disk.h"

#define SIZE_VARIABLE "HONE_CACHE_SIZE"

enum {
    SUBFOLDERS = 16,
    LOOKS_PER_SHARE = 16, /* a subfolder is looked through so often, on average, while its share is written once */
    BLOCK_BYTES = 4096,   /* that a file takes at least */
    FRESH_S = 600,        /* a file that is read gets a new time, unless its time is this recent */
};

static const double usual_bytes = 4.0 * (1 << 30), filled_after_trim = 0.75;

bool hone_cache_size(uint64_t *bytes, struct hone_error *error)
{
    const char *text = getenv(SIZE_VARIABLE);
    *bytes = (uint64_t)usual_bytes;
    return !text || !*text || hone_size_parse(text, bytes) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "$" SIZE_VARIABLE ": '%s' is no size; write one such as 500M or 20G, or 0 for no cache", text);
}

void hone_cache_turn_off(void)
{
    setenv(SIZE_VARIABLE, "0", 1);
}

/* Each user has a folder of their own, so several may name the same one, and nothing else in that is ever removed. */
static char *find_path(void)
{
    const char *named = getenv("HONE_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (named && *named)
        return hone_format("%s/binaries-%u", named, geteuid());
    if (caches && *caches == '/')
        return hone_format("%s/hone/binaries-%u", caches, geteuid());
    return home && *home ? hone_format("%s/.cache/hone/binaries-%u", home, geteuid()) : NULL;
}

static int make_and_open(char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int descriptor = open(path, flags);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? open(path, flags) : -1;
}

bool hone_cache_folder_open(struct hone_cache_folder *folder, struct hone_error *error)
{
    *folder = (struct hone_cache_folder){.descriptor = -1};
    if (!hone_cache_size(&folder->most_bytes, error))
        return false;
    if (!folder->most_bytes)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "the cache is off");
    char *path = find_path();
    if (!path)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no $HOME for the cache");
    struct stat status;
    folder->descriptor = make_and_open(path);
    if (folder->descriptor < 0 || fstat(folder->descriptor, &status) != 0) {
        hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot open the cache %s", path);
        hone_cache_folder_close(folder);
    } else if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH)) {
        hone_fail(error, HONE_FAULT_SYSTEM, "the cache %s is not used, as other users can write in it", path);
        hone_cache_folder_close(folder);
    }
    free(path);
    return folder->descriptor >= 0;
}

void hone_cache_folder_close(struct hone_cache_folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    folder->descriptor = -1;
}

struct place {
    char subfolder[2], file[40];
};

static struct place place_of(struct hone_digest name)
{
    struct place place;
    snprintf(place.subfolder, sizeof place.subfolder, "%x", (unsigned)(name.low % SUBFOLDERS));
    snprintf(place.file, sizeof place.file, "%s/%016" PRIx64 "%016" PRIx64, place.subfolder, name.high, name.low);
    return place;
}

/* It follows the content. It covers the name too, so that no file can pass for another. */
static uint64_t checksum(struct hone_digest name, const char *content, size_t size)
{
    return XXH3_64bits_withSeed(content, size, name.high);
}

bool hone_cache_folder_read(const struct hone_cache_folder *folder, struct hone_digest name, struct hone_bytes *content)
{
    struct place place = place_of(name);
    int file = openat(folder->descriptor, place.file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    bool is_whole = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                    (uint64_t)status.st_size <= folder->most_bytes && hone_disk_read(file, content) &&
                    content->size >= sizeof(uint64_t);
    if (is_whole) {
        size_t size = content->size - sizeof(uint64_t);
        is_whole = hone_get_u64(&(struct hone_reader){content->data + size, sizeof(uint64_t), false}) ==
                   checksum(name, content->data, size);
        hone_bytes_truncate(content, size);
    }
    if (!is_whole)
        unlinkat(folder->descriptor, place.file, 0);
    else if (status.st_mtime + FRESH_S < time(NULL))
        futimens(file, NULL);
    close(file);
    return is_whole;
}

struct listed_file {
    const char *name;
    double used_s;
    uint64_t bytes;
};

static uint64_t space_of(uint64_t size)
{
    return (size / BLOCK_BYTES + 1) * BLOCK_BYTES;
}

static int by_last_use(const void *a, const void *b)
{
    double first = ((const struct listed_file *)a)->used_s, second = ((const struct listed_file *)b)->used_s;
    return (first > second) - (first < second);
}

/* The drafts of writers that were killed grow old like any other file. */
static void trim(int subfolder, uint64_t share)
{
    DIR *listing = fdopendir(subfolder);
    if (!listing) {
        close(subfolder);
        return;
    }
    struct hone_arena arena = {0};
    struct listed_file *files = NULL;
    size_t count = 0, capacity = 0;
    uint64_t total = 0;
    struct stat status;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (fstatat(subfolder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode))
            continue;
        *HONE_APPEND(files, count, capacity) = (struct listed_file){
            hone_arena_strdup(&arena, entry->d_name), hone_seconds(status.st_mtim), space_of((uint64_t)status.st_size)};
        total += files[count - 1].bytes;
    }
    if (count)
        qsort(files, count, sizeof *files, by_last_use);
    for (size_t i = 0; i < count && (double)total > filled_after_trim * (double)share; total -= files[i++].bytes)
        unlinkat(subfolder, files[i].name, 0);
    free(files);
    hone_arena_clear(&arena);
    closedir(listing);
}

static bool write_whole(int file, const void *data, size_t size)
{
    return TEMP_FAILURE_RETRY(write(file, data, size)) == (ssize_t)size;
}

bool hone_cache_folder_write(const struct hone_cache_folder *folder, struct hone_digest name,
                             const struct hone_bytes *content)
{
    uint64_t space = space_of(content->size + sizeof(uint64_t)), share = folder->most_bytes / SUBFOLDERS;
    struct rlimit limit; /* a write beyond it would end the process */
    if (space > share || (getrlimit(RLIMIT_FSIZE, &limit) == 0 && space > limit.rlim_cur))
        return false;
    struct place place = place_of(name);
    uint64_t chance = hone_unique_number();
    char draft[64];
    snprintf(draft, sizeof draft, "%s.%016" PRIx64, place.file, chance);
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = openat(folder->descriptor, draft, flags, S_IRUSR | S_IWUSR);
    if (file < 0) {
        mkdirat(folder->descriptor, place.subfolder, S_IRWXU);
        file = openat(folder->descriptor, draft, flags, S_IRUSR | S_IWUSR);
    }
    if (file < 0)
        return false;
    struct hone_bytes sum = {0};
    hone_put_u64(&sum, checksum(name, content->data, content->size));
    bool written = write_whole(file, content->data, content->size) && write_whole(file, sum.data, sum.size);
    hone_bytes_free(&sum);
    written &= close(file) == 0;
    written = written && renameat(folder->descriptor, draft, folder->descriptor, place.file) == 0;
    if (!written)
        unlinkat(folder->descriptor, draft, 0);
    else if (chance % (share / LOOKS_PER_SHARE) < space)
        trim(openat(folder->descriptor, place.subfolder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), share);
    return written;
}
