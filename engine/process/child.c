#include "engine/process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/backend.h"
#include "core/base/clock.h"
#include "core/base/random.h"
#include "engine/process/folder.h"

enum {
    READ_BYTES = 1 << 16,
    TAIL_BYTES = 1 << 12,
    SOCKET_BYTES = 1 << 22,
    EVENT_BATCH = 64,
};

static const double reap_interval_s = 0.001;
static const double reap_patience_s = 10;     /* a process can be stuck in a broken device's driver for good */
static const double last_reap_patience_s = 2; /* when the rank itself is ending */

struct hone_children {
    char *program;
    struct hone_folder scratch;
    int events;
    uint64_t started;
    struct hone_child **children;
    size_t count, capacity;
};

/* The child's ends of what connects it to the rank. */
struct ends {
    int channel, output, lifeline, shared;
};

void hone_launcher_signals(sigset_t *signals)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(signals);
    for (size_t i = 0; i < HONE_COUNT_OF(numbers); i++)
        sigaddset(signals, numbers[i]);
}

static void watch(struct hone_child *child, int operation, int fd, uint32_t events)
{
    epoll_ctl(child->children->events, operation, fd, &(struct epoll_event){.events = events, .data.ptr = child});
}

static void close_watched(struct hone_child *child, int *fd)
{
    if (*fd < 0)
        return;
    watch(child, EPOLL_CTL_DEL, *fd, 0);
    close(*fd);
    *fd = -1;
}

static void free_child(struct hone_child *child)
{
    close_watched(child, &child->channel);
    close_watched(child, &child->output);
    close_watched(child, &child->lifeline);
    if (child->shared)
        munmap(child->shared, HONE_CHILD_SHARED_BYTES);
    hone_remove_tree(child->scratch);
    free(child->scratch);
    hone_bytes_free(&child->inbox);
    hone_bytes_free(&child->outbox);
    hone_bytes_free(&child->printed);
    free(child);
}

/* Moves a descriptor out of the range that the child's are put in, so that no dup2 overwrites another's source. */
static bool move_up(int fd, int *lifted)
{
    if (fd < 0)
        return false;
    *lifted = fcntl(fd, F_DUPFD_CLOEXEC, HONE_CHILD_FD_END);
    close(fd);
    return *lifted >= 0;
}

static bool connect_ends(struct hone_child *child, struct ends *ends)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    child->channel = pair[0];
    for (int i = 0; i < 2; i++)
        setsockopt(pair[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    if (!move_up(pair[1], &ends->channel) || pipe2(pair, O_CLOEXEC) != 0)
        return false;
    child->output = pair[0];
    if (!move_up(pair[1], &ends->output) || pipe2(pair, O_CLOEXEC) != 0)
        return false;
    child->lifeline = pair[1];
    if (!move_up(pair[0], &ends->lifeline) || !move_up(memfd_create("hone", MFD_CLOEXEC), &ends->shared) ||
        ftruncate(ends->shared, HONE_CHILD_SHARED_BYTES) != 0)
        return false;
    void *shared = mmap(NULL, HONE_CHILD_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, ends->shared, 0);
    child->shared = shared == MAP_FAILED ? NULL : shared;
    return child->shared && fcntl(child->channel, F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(child->output, F_SETFL, O_NONBLOCK) == 0;
}

static bool spawn(struct hone_child *child, const struct ends *ends)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends->output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends->channel, HONE_CHILD_CHANNEL);
    posix_spawn_file_actions_adddup2(&actions, ends->lifeline, HONE_CHILD_LIFELINE);
    posix_spawn_file_actions_adddup2(&actions, ends->shared, HONE_CHILD_SHARED);

    sigset_t all, blocked;
    sigfillset(&all);
    hone_launcher_signals(&blocked);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    char *arguments[] = {child->children->program, child->scratch, NULL};
    int failure = posix_spawn(&child->pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure;
}

struct hone_child *hone_child_start(struct hone_children *children, struct hone_error *error)
{
    struct hone_child *child = hone_alloc(1, sizeof *child);
    *child = (struct hone_child){.children = children, .channel = -1, .output = -1, .lifeline = -1};
    child->scratch = hone_format("%s/%llu", children->scratch.path, (unsigned long long)children->started++);
    struct ends ends = {-1, -1, -1, -1};
    bool started = mkdir(child->scratch, S_IRWXU) == 0 ||
                   hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot make the temporary folder %s", child->scratch);
    started = started && ((connect_ends(child, &ends) && spawn(child, &ends)) ||
                          hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start %s", children->program));
    const int given[] = {ends.channel, ends.output, ends.lifeline, ends.shared};
    for (size_t i = 0; i < HONE_COUNT_OF(given); i++)
        if (given[i] >= 0)
            close(given[i]);
    if (!started) {
        free_child(child);
        return NULL;
    }
    watch(child, EPOLL_CTL_ADD, child->channel, EPOLLIN);
    watch(child, EPOLL_CTL_ADD, child->output, EPOLLIN);
    *HONE_APPEND(children->children, children->count, children->capacity) = child;
    return child;
}

void hone_child_kill(struct hone_child *child)
{
    if (child->ending)
        return;
    kill(-child->pid, SIGKILL);
    child->ending = true;
    child->ending_since_s = hone_now_s();
}

void hone_child_release(struct hone_child **child)
{
    if (!*child)
        return;
    hone_child_kill(*child);
    (*child)->released = true;
    *child = NULL;
}

static void drop_front(struct hone_bytes *bytes, size_t size)
{
    if (!size)
        return;
    memmove(bytes->data, bytes->data + size, bytes->size - size);
    hone_bytes_truncate(bytes, bytes->size - size);
}

static void write_frames(struct hone_child *child)
{
    struct hone_bytes *outbox = &child->outbox;
    if (child->channel < 0 || !outbox->size)
        return;
    ssize_t size = send(child->channel, outbox->data + child->sent, outbox->size - child->sent, MSG_NOSIGNAL);
    child->sent += size > 0 ? (size_t)size : 0;
    if (child->sent == outbox->size) {
        hone_bytes_truncate(outbox, 0);
        child->sent = 0;
    }
    if (child->wants_to_write != (outbox->size > 0)) {
        child->wants_to_write = outbox->size > 0;
        watch(child, EPOLL_CTL_MOD, child->channel, child->wants_to_write ? EPOLLIN | EPOLLOUT : EPOLLIN);
    }
}

void hone_child_send(struct hone_child *child, struct hone_bytes *frame)
{
    hone_put_blob(&child->outbox, frame->data, frame->size);
    hone_bytes_free(frame);
    write_frames(child);
}

/* Returns whether there may be more, and closes `*fd` at its end. */
static bool read_some(struct hone_child *child, int *fd, struct hone_bytes *bytes)
{
    if (*fd < 0)
        return false;
    char buffer[READ_BYTES];
    ssize_t size = TEMP_FAILURE_RETRY(read(*fd, buffer, sizeof buffer));
    if (size > 0)
        hone_bytes_append(bytes, buffer, (size_t)size);
    else if (size == 0 || errno != EAGAIN)
        close_watched(child, fd);
    return size > 0;
}

static void read_printed(struct hone_child *child)
{
    read_some(child, &child->output, &child->printed);
    if (child->printed.size > TAIL_BYTES)
        drop_front(&child->printed, child->printed.size - TAIL_BYTES);
}

static void exchange(struct hone_child *child)
{
    drop_front(&child->inbox, child->received);
    child->received = 0;
    for (size_t most = child->inbox.size + 2 * (size_t)SOCKET_BYTES;
         child->inbox.size <= most && read_some(child, &child->channel, &child->inbox);) {
    }
    read_printed(child);
    write_frames(child);
    if (child->channel < 0)
        hone_child_kill(child);
}

bool hone_child_receive(struct hone_child *child, struct hone_reader *frame)
{
    struct hone_reader unread = {hone_bytes_text(&child->inbox) + child->received, child->inbox.size - child->received,
                                 false};
    char mark[sizeof HONE_CHILD_MARK];
    hone_get_raw(&unread, mark, sizeof mark);
    if (!unread.broken && memcmp(mark, HONE_CHILD_MARK, sizeof mark) != 0) {
        child->garbled = true;
        hone_child_kill(child);
        return false;
    }
    *frame = (struct hone_reader){0};
    frame->data = hone_get_blob(&unread, &frame->left);
    if (!unread.broken)
        child->received = child->inbox.size - unread.left;
    return !unread.broken;
}

bool hone_child_is_stopped(const struct hone_child *child)
{
    siginfo_t change = {0};
    return child->pid && waitid(P_PID, (id_t)child->pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid;
}

bool hone_child_was_killed(const struct hone_child *child)
{
    return !child->garbled && WIFSIGNALED(child->status) && WTERMSIG(child->status) == SIGKILL;
}

const char *hone_child_printed(const struct hone_child *child)
{
    const char *text = hone_bytes_text(&child->printed);
    const char *mark = memrchr(text, '\0', child->printed.size);
    return mark ? mark + 1 : text;
}

void hone_child_describe_end(const struct hone_child *child, struct hone_bytes *text)
{
    if (child->garbled)
        hone_bytes_printf(text, "was ended for writing to descriptor %d", HONE_CHILD_CHANNEL);
    else if (WIFSIGNALED(child->status))
        hone_bytes_printf(text, "was ended by signal %d (%s)", WTERMSIG(child->status),
                          strsignal(WTERMSIG(child->status)));
    else
        hone_bytes_printf(text, "exited with code %d", WEXITSTATUS(child->status));

    const char *printed = hone_child_printed(child);
    size_t end = strlen(printed);
    while (end && (unsigned char)printed[end - 1] <= ' ')
        end--;
    const char *newline = memrchr(printed, '\n', end);
    const char *line = newline ? newline + 1 : printed;
    if (end)
        hone_bytes_printf(text, " after printing: %.*s", (int)(printed + end - line), line);
}

static void reap(struct hone_child *child)
{
    if (!child->ending || !child->pid)
        return;
    int status = W_EXITCODE(0, SIGKILL);
    if (waitpid(child->pid, &status, WNOHANG) != 0)
        child->pid = 0;
    if (child->gone || (child->pid && hone_now_s() < child->ending_since_s + reap_patience_s))
        return;
    exchange(child);
    close_watched(child, &child->channel);
    close_watched(child, &child->output);
    child->status = status;
    child->gone = true;
}

static void reap_all(struct hone_children *children)
{
    for (size_t i = children->count; i-- > 0;) {
        struct hone_child *child = children->children[i];
        reap(child);
        if (child->released && !child->pid) {
            free_child(child);
            children->children[i] = children->children[--children->count];
        }
    }
}

void hone_children_wait(struct hone_children *children, double wait_s, int wake_fd)
{
    for (size_t i = 0; i < children->count; i++)
        if (children->children[i]->ending && !children->children[i]->gone)
            wait_s = fmin(wait_s, reap_interval_s);
    wait_s = fmax(wait_s, 0);
    struct pollfd sources[] = {{.fd = children->events, .events = POLLIN}, {.fd = wake_fd, .events = POLLIN}};
    ppoll(sources, HONE_COUNT_OF(sources), &(struct timespec){(time_t)wait_s, (long)(fmod(wait_s, 1) * 1e9)}, NULL);

    struct epoll_event events[EVENT_BATCH];
    int count = sources[0].revents ? epoll_wait(children->events, events, EVENT_BATCH, 0) : 0;
    for (int i = 0; i < count; i++)
        exchange(events[i].data.ptr);
    reap_all(children);
}

struct hone_children *hone_children_create(struct hone_error *error)
{
    struct hone_children *children = hone_alloc(1, sizeof *children);
    children->program = hone_private_path("hone-child");
    children->events = epoll_create1(EPOLL_CLOEXEC);
    uint64_t key = hone_mix((uint64_t)(hone_now_s() * 1e9)) ^ (uint64_t)getpid();
    if (children->events < 0)
        hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot watch child processes");
    else if (hone_folder_join(&children->scratch, NULL, key, error))
        return children;
    else
        hone_fail(error, error->fault, "%s; set TMPDIR to a folder with room", error->message);
    hone_children_destroy(children);
    return NULL;
}

void hone_children_destroy(struct hone_children *children)
{
    if (!children)
        return;
    for (size_t i = 0; i < children->count; i++)
        hone_child_release(&(struct hone_child *){children->children[i]});
    for (double deadline_s = hone_now_s() + last_reap_patience_s; children->count && hone_now_s() < deadline_s;)
        hone_children_wait(children, reap_interval_s, -1);
    for (size_t i = 0; i < children->count; i++)
        free_child(children->children[i]);
    hone_folder_leave(&children->scratch);
    if (children->events >= 0)
        close(children->events);
    free(children->children);
    free(children->program);
    free(children);
}
