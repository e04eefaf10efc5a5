#include "engine/process/turns.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/memory.h"

static const off_t first_compiler_byte = (off_t)1 << 62, end_of_compiler_bytes = ((off_t)1 << 62) + INT32_MAX;

static int64_t now_ns(void)
{
    return (int64_t)(hone_now_s() * 1e9);
}

static bool lock(const struct hone_turns *turns, int command, short type, off_t start, off_t end)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start};
    return TEMP_FAILURE_RETRY(fcntl(turns->fd, command, &range)) == 0;
}

static bool find_lock(const struct hone_turns *turns, off_t start, off_t end, struct flock *found)
{
    *found = (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start};
    return start < end && fcntl(turns->fd, F_GETLK, found) == 0 && found->l_type != F_UNLCK;
}

/* The kernel reports the locks of a range one at a time, in no order. */
static void signal_compilers(const struct hone_turns *turns, int number, off_t start, off_t end)
{
    for (struct flock found; find_lock(turns, start, end, &found); start = found.l_start + 1) {
        if (found.l_pid > 1)
            kill(-found.l_pid, number);
        signal_compilers(turns, number, start, found.l_start);
    }
}

static void begin_pause(const struct hone_turns *turns)
{
    int64_t paused = *turns->pause_ns;
    if (paused >= 0)
        *turns->pause_ns = paused - now_ns();
    signal_compilers(turns, SIGSTOP, first_compiler_byte, end_of_compiler_bytes);
}

static void end_pause(const struct hone_turns *turns)
{
    int64_t paused = *turns->pause_ns;
    if (paused >= 0)
        return;
    signal_compilers(turns, SIGCONT, first_compiler_byte, end_of_compiler_bytes);
    *turns->pause_ns = now_ns() + paused;
}

bool hone_turns_open(struct hone_turns *turns, const char *folder, struct hone_error *error)
{
    char *path = hone_format("%s/turns", folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(path);
    void *shared = MAP_FAILED;
    if (fd >= 0 && posix_fallocate(fd, 0, sizeof *turns->pause_ns) == 0)
        shared = mmap(NULL, sizeof *turns->pause_ns, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED) {
        hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot make the device's lock in %s", folder);
        if (fd >= 0)
            close(fd);
        return false;
    }
    turns->fd = fd;
    turns->pause_ns = shared;
    return true;
}

void hone_turns_close(struct hone_turns *turns)
{
    if (!turns->pause_ns)
        return;
    munmap((void *)turns->pause_ns, sizeof *turns->pause_ns);
    close(turns->fd);
    turns->pause_ns = NULL;
}

bool hone_turns_take(struct hone_turns *turns, bool pause, struct hone_error *error)
{
    off_t ticket = now_ns();
    turns->ticket = ticket;
    if (!lock(turns, F_SETLKW, F_WRLCK, ticket, ticket + 1) || !lock(turns, F_SETLKW, F_WRLCK, 0, ticket))
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot take a turn on the device");
    if (pause)
        begin_pause(turns);
    return true;
}

void hone_turns_give(struct hone_turns *turns)
{
    end_pause(turns);
    lock(turns, F_SETLK, F_UNLCK, 0, first_compiler_byte);
}

bool hone_turns_are_wanted(const struct hone_turns *turns)
{
    struct flock found;
    return find_lock(turns, turns->ticket + 1, first_compiler_byte, &found);
}

bool hone_turns_enlist(const struct hone_turns *turns, struct hone_error *error)
{
    off_t own = first_compiler_byte + getpid();
    return (lock(turns, F_SETLK, F_RDLCK, own, own + 1) && lock(turns, F_SETLKW, F_RDLCK, 0, 1) &&
            lock(turns, F_SETLK, F_UNLCK, 0, 1)) ||
           hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot lock the device's file");
}

double hone_turns_clock_s(const struct hone_turns *turns)
{
    int64_t paused = turns->pause_ns ? *turns->pause_ns : 0;
    return 1e-9 * (double)(paused < 0 ? -paused : now_ns() - paused);
}

void hone_turns_recover(struct hone_turns *turns)
{
    int64_t paused = turns->pause_ns ? *turns->pause_ns : 0;
    if (!paused || (paused > 0 && hone_now_s() < turns->recovered_s + 1) || !lock(turns, F_SETLK, F_RDLCK, 0, 1))
        return;
    turns->recovered_s = hone_now_s();
    signal_compilers(turns, SIGCONT, first_compiler_byte, end_of_compiler_bytes);
    end_pause(turns);
    lock(turns, F_SETLK, F_UNLCK, 0, 1);
}
