#include "engine/process/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"

enum {
    OPEN_FOLDERS = 8,
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void hone_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Refuses a link, or a folder that another user has made under our name. */
static int open_own(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == geteuid()))
        return fd;
    close(fd);
    errno = EACCES;
    return -1;
}

static bool still_names(const char *path, int fd)
{
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_ino == opened.st_ino;
}

static void remove_if_abandoned(const char *path)
{
    int fd = open_own(path);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && still_names(path, fd))
        hone_remove_tree(path);
    close(fd);
}

static void remove_abandoned(const char *parent, const char *prefix)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (!hone_starts_with(entry->d_name, prefix))
            continue;
        char *path = hone_format("%s/%s", parent, entry->d_name);
        remove_if_abandoned(path);
        free(path);
    }
    closedir(listing);
}

/* Until it is locked the folder looks abandoned, and another process may remove it; then this starts again. */
static int make_and_lock(const char *path)
{
    for (;;) {
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return -1;
        int fd = open_own(path);
        if (fd < 0 && errno != ENOENT)
            return -1;
        if (fd < 0)
            continue;
        (void)TEMP_FAILURE_RETRY(flock(fd, LOCK_SH));
        if (still_names(path, fd))
            return fd;
        close(fd);
    }
}

bool hone_folder_join(struct hone_folder *folder, const char *parent, uint64_t key, struct hone_error *error)
{
    const char *temporary = getenv("TMPDIR");
    if (!parent)
        parent = temporary && *temporary ? temporary : "/tmp";
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *prefix = hone_format("hone-%u@%s+", geteuid(), host);
    remove_abandoned(parent, prefix);
    char *path = hone_format("%s/%s%016" PRIx64, parent, prefix, key);
    free(prefix);

    int lock = make_and_lock(path);
    if (lock >= 0) {
        *folder = (struct hone_folder){path, lock};
        return true;
    }
    hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot make the temporary folder %s", path);
    free(path);
    return false;
}

void hone_folder_leave(struct hone_folder *folder)
{
    if (!folder->path)
        return;
    /* Shared folders are in /dev/shm, which has locks. So one on a disk without them is this process's alone. */
    bool has_locks = flock(folder->lock, LOCK_UN) == 0;
    close(folder->lock);
    if (has_locks)
        remove_if_abandoned(folder->path);
    else
        hone_remove_tree(folder->path);
    free(folder->path);
    *folder = (struct hone_folder){0};
}
