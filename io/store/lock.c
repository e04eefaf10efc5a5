#include "io/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/thread.h"

enum {
    BEAT_S = 1,
    PATIENCE_S = 5,      /* a lock file that stays the same for so long has no holder */
    LONG_SILENT_S = 120, /* from this age on, a kernel's lock of another node is doubted */
    WATCH_STEP_MS = 100,
    MOST_ATTEMPTS = 8,
};

/* The lock file is one line: "hone lock TOKEN BEAT PID HOST". */
static const char magic[] = "hone lock ";

struct holder {
    uint64_t token, beat;
    long pid;
    char host[HOST_NAME_MAX + 1];
};

struct hone_lock {
    const struct hone_store_paths *paths;
    int file;
    struct holder self;
    char *drafts[HONE_DRAFT_COUNT];
    struct hone_condvar condvar;
    pthread_t heart;
    bool beating, released;
};

enum lock_state {
    LOCK_GONE, /* there is no lock file */
    LOCK_FOREIGN,
    LOCK_ALIVE,
    LOCK_DEAD,
    LOCK_UNSURE, /* only the heartbeat can tell */
};

struct lock_status {
    enum lock_state state;
    struct holder holder; /* zeroed if the file is empty, as it is for a moment */
    double age_s;
};

static char *draft_name(const struct hone_store_paths *paths, uint64_t token, enum hone_draft draft)
{
    return hone_format("%s.%016" PRIx64 "%d.tmp", paths->file, token, draft);
}

static void remove_drafts(const struct hone_store_paths *paths, uint64_t token)
{
    for (enum hone_draft draft = 0; draft < HONE_DRAFT_COUNT; draft++) {
        char *name = draft_name(paths, token, draft);
        unlink(name);
        free(name);
    }
}

static bool read_holder(int file, struct holder *holder)
{
    char line[256] = "", *at = line + strlen(magic);
    ssize_t size = pread(file, line, sizeof line - 1, 0);
    if (size < 0 || strncmp(line, magic, HONE_MIN((size_t)size, strlen(magic))) != 0)
        return false;
    holder->token = strtoull(at, &at, 16);
    holder->beat = strtoull(at, &at, 16);
    holder->pid = strtol(at, &at, 10);
    at[strcspn(at, "\n")] = '\0';
    hone_copy_text(holder->host, sizeof holder->host, at + strspn(at, " "));
    return true;
}

/* A file server may keep the kernel's lock of a node that has crashed. Age alone proves nothing, as clocks differ. */
static enum lock_state judge(int file, const struct lock_status *seen)
{
    char host[sizeof seen->holder.host] = "";
    gethostname(host, sizeof host - 1);
    struct flock probe = {.l_type = F_RDLCK};
    if (fcntl(file, F_OFD_GETLK, &probe) != 0)
        return LOCK_UNSURE;
    bool is_locked = probe.l_type != F_UNLCK;
    if (strcmp(host, seen->holder.host) == 0)
        return is_locked ? LOCK_ALIVE : LOCK_DEAD;
    return is_locked && seen->age_s < LONG_SILENT_S ? LOCK_ALIVE : LOCK_UNSURE;
}

/* It opens the file anew each time, which is what makes NFS show another node's writes. */
static struct lock_status look(const char *path)
{
    struct lock_status seen = {.state = LOCK_FOREIGN};
    struct stat status;
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return (struct lock_status){.state = errno == ENOENT ? LOCK_GONE : LOCK_FOREIGN};
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && read_holder(file, &seen.holder)) {
        seen.age_s = difftime(time(NULL), status.st_mtime);
        seen.state = judge(file, &seen);
    }
    close(file);
    return seen;
}

bool hone_lock_is_held(const struct hone_store_paths *paths)
{
    struct lock_status seen = look(paths->lock);
    return seen.state == LOCK_ALIVE || (seen.state == LOCK_UNSURE && seen.age_s <= PATIENCE_S);
}

/* Where the kernel's lock cannot tell whether the holder lives, this waits for a heartbeat. */
static struct lock_status watch(const char *path)
{
    struct lock_status first = look(path), last = first;
    double deadline_s = hone_now_s() + PATIENCE_S;
    while (last.state == LOCK_UNSURE) {
        if (last.holder.token != first.holder.token || last.holder.beat != first.holder.beat) {
            last.state = LOCK_ALIVE;
        } else if (hone_now_s() >= deadline_s) {
            last.state = LOCK_DEAD;
        } else {
            nanosleep(&(struct timespec){.tv_nsec = WATCH_STEP_MS * 1000000L}, NULL);
            last = look(path);
        }
    }
    return last;
}

static bool write_beat(struct hone_lock *lock)
{
    char line[256];
    const struct holder *self = &lock->self;
    int size = snprintf(line, sizeof line, "%s%016" PRIx64 " %016" PRIx64 " %ld %s\n", magic, self->token, self->beat,
                        self->pid, self->host);
    errno = ENOSPC;
    return pwrite(lock->file, line, size, 0) == size && fdatasync(lock->file) == 0;
}

static void *keep_beating(void *argument)
{
    struct hone_lock *lock = argument;
    pthread_mutex_lock(&lock->condvar.mutex);
    while (!lock->released)
        if (!hone_condvar_wait(&lock->condvar, hone_now_s() + BEAT_S)) {
            lock->self.beat++;
            write_beat(lock);
        }
    pthread_mutex_unlock(&lock->condvar.mutex);
    return NULL;
}

/* Clears away the lock file of a holder that has died. */
static bool clear_way(const struct hone_store_paths *paths, struct hone_error *error)
{
    struct lock_status seen = watch(paths->lock);
    if (seen.state == LOCK_FOREIGN)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: hone needs this name for the store's lock, but did not make the file; move it away, or "
                         "name another store with -o",
                         paths->lock);
    if (seen.state == LOCK_ALIVE)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: the store is in use by process %ld on %s; wait for that sweep to end, or name another "
                         "store with -o",
                         paths->file, seen.holder.pid, seen.holder.host);
    if (seen.state == LOCK_GONE || look(paths->lock).holder.token != seen.holder.token)
        return true;
    remove_drafts(paths, seen.holder.token);
    return unlink(paths->lock) == 0 || errno == ENOENT ||
           hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot remove the lock of a sweep that has died", paths->lock);
}

static bool create_file(struct hone_lock *lock, struct hone_error *error)
{
    const struct hone_store_paths *paths = lock->paths;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        lock->file = open(paths->lock, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (lock->file >= 0)
            return true;
        if (errno != EEXIST)
            break;
        if (!clear_way(paths, error))
            return false;
    }
    return hone_disk_cannot_create(paths->file, error);
}

struct hone_lock *hone_lock_take(const struct hone_store_paths *paths, struct hone_error *error)
{
    struct hone_lock *lock = hone_alloc(1, sizeof *lock);
    *lock = (struct hone_lock){paths, .file = -1, .self = {.token = hone_unique_number(), .pid = getpid()}};
    hone_condvar_init(&lock->condvar);
    gethostname(lock->self.host, sizeof lock->self.host - 1);
    for (enum hone_draft draft = 0; draft < HONE_DRAFT_COUNT; draft++)
        lock->drafts[draft] = draft_name(paths, lock->self.token, draft);
    if (create_file(lock, error)) {
        /* Where the file system has no locks this fails, as every probe does, and the heartbeat serves alone. */
        fcntl(lock->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
        if (write_beat(lock)) {
            lock->beating = hone_thread_start(&lock->heart, keep_beating, lock, error);
        } else {
            hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", paths->lock);
            unlink(paths->lock);
        }
    }
    if (lock->beating)
        return lock;
    hone_lock_release(lock);
    return NULL;
}

/* A lock file that cannot be opened, as when the process has no descriptor left, is no sign of another holder. */
bool hone_lock_still_held(const struct hone_lock *lock, struct hone_error *error)
{
    struct lock_status seen = look(lock->paths->lock);
    return seen.state == LOCK_FOREIGN || seen.holder.token == lock->self.token ||
           hone_fail(error, HONE_FAULT_SYSTEM,
                     "%s: the store's lock was removed or taken over, so this sweep writes no more", lock->paths->file);
}

const char *hone_lock_draft(const struct hone_lock *lock, enum hone_draft draft)
{
    return lock->drafts[draft];
}

void hone_lock_release(struct hone_lock *lock)
{
    if (!lock)
        return;
    if (lock->beating) {
        hone_condvar_raise(&lock->condvar, &lock->released);
        pthread_join(lock->heart, NULL);
    }
    if (lock->file >= 0) {
        remove_drafts(lock->paths, lock->self.token);
        if (look(lock->paths->lock).holder.token == lock->self.token)
            unlink(lock->paths->lock);
        close(lock->file);
    }
    for (enum hone_draft draft = 0; draft < HONE_DRAFT_COUNT; draft++)
        free(lock->drafts[draft]);
    free(lock);
}
