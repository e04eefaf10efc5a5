/* A rank's child processes, all of the program hone-child. Each leads a process group that dies with the rank. Nothing
 * here waits for a child, apart from hone_children_wait and hone_children_destroy. */
#ifndef HONE_ENGINE_PROCESS_CHILD_H
#define HONE_ENGINE_PROCESS_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "core/base/bytes.h"

/* What a child finds open. Its standard output and error are a pipe to the rank, where a NUL starts a new request. */
enum {
    HONE_CHILD_CHANNEL = 3, /* frames both ways, each a blob of core/base/bytes.h; a child's follows HONE_CHILD_MARK */
    HONE_CHILD_LIFELINE,    /* a pipe whose other end only the rank holds */
    HONE_CHILD_SHARED,      /* HONE_CHILD_SHARED_BYTES of memory */
    HONE_CHILD_FD_END,
};

enum {
    HONE_CHILD_SHARED_BYTES = 4096,
};

/* Tells a child's frames from what a kernel writes to the same descriptor. */
#define HONE_CHILD_MARK "\x89hone\xff\n"

/* What launchers send to every process of a job. Only the rank acts on them: a child starts with them blocked. */
void hone_launcher_signals(sigset_t *signals);

struct hone_children;

struct hone_child {
    void *shared;
    bool gone;    /* it has ended; frames that it sent before can still be received */
    int status;   /* from waitpid, once it is gone */
    bool garbled; /* it has sent something that is no frame, and was killed for that */

    struct hone_children *children;
    pid_t pid; /* 0 once it is reaped */
    int channel, output, lifeline;
    char *scratch;
    struct hone_bytes inbox, outbox, printed;
    size_t received, sent; /* of the inbox and the outbox */
    bool wants_to_write, ending, released;
    double ending_since_s;
};

/* Makes a scratch folder in $TMPDIR, in which each child gets its own. */
struct hone_children *hone_children_create(struct hone_error *error);

/* Ends every child, released or not, and removes the scratch folder. */
void hone_children_destroy(struct hone_children *children);

/* Moves bytes to and from the children and notices those that have ended, after sleeping until one of them or
 * `wake_fd` (which may be -1) has something to read, a signal comes, or `wait_s` has passed. */
void hone_children_wait(struct hone_children *children, double wait_s, int wake_fd);

struct hone_child *hone_child_start(struct hone_children *children, struct hone_error *error);

/* Kills its process group. It is `gone` after a later wait. */
void hone_child_kill(struct hone_child *child);

/* Kills it; a later wait reaps and frees it. `*child`, which may be NULL, becomes NULL. */
void hone_child_release(struct hone_child **child);

/* Queues `frame`, and frees it. */
void hone_child_send(struct hone_child *child, struct hone_bytes *frame);

/* The next whole frame, valid until the next wait. */
bool hone_child_receive(struct hone_child *child, struct hone_reader *frame);

/* Whether a signal has suspended it. */
bool hone_child_is_stopped(const struct hone_child *child);

/* For one that is gone: whether SIGKILL ended it, which comes from outside and not from the code that it ran. */
bool hone_child_was_killed(const struct hone_child *child);

/* Appends "was ended by signal 11 (Segmentation fault)" or "exited with code 3", and the last line that it printed. */
void hone_child_describe_end(const struct hone_child *child, struct hone_bytes *text);

/* The end of what it printed during its last request. */
const char *hone_child_printed(const struct hone_child *child);

#endif
