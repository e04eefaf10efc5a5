#include "backends/common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/common/compiling.h"

/* As read(2). */
static ssize_t read_some(int descriptor, struct hone_bytes *bytes)
{
    char block[16384];
    ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block));
    if (got > 0)
        hone_bytes_append(bytes, block, (size_t)got);
    return got;
}

bool hone_read_path(const char *path, struct hone_bytes *bytes)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t got;
    while ((got = read_some(descriptor, bytes)) > 0) {
    }
    close(descriptor);
    return got == 0;
}

char *hone_program_find(const char *name)
{
    const char *search_path = getenv("PATH");
    char *folders = hone_strdup(strchr(name, '/') || !search_path ? "" : search_path), *path = NULL;
    for (char *rest = folders, *folder; !path && (folder = strsep(&rest, ":"));) {
        path = hone_format("%s%s%s", folder, *folder ? "/" : "", name);
        if (access(path, X_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path;
}

static void make_environment(const struct hone_target *target, struct hone_words *environment)
{
    for (char **entry = environ; *entry; entry++)
        if (!hone_starts_with(*entry, "TMPDIR=") && !hone_starts_with(*entry, "LC_ALL="))
            hone_words_add(environment, *entry);
    hone_words_add(environment, "LC_ALL=C");
    hone_words_add(environment, "CCACHE_DISABLE=1");
    if (target && target->scratch)
        hone_words_add(environment, hone_arena_format(&environment->arena, "TMPDIR=%s", target->scratch));
}

static int spawn(const char *const *command, const struct hone_target *target, int output, int log, pid_t *child)
{
    struct hone_words environment = {0};
    make_environment(target, &environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure =
        posix_spawnp(child, command[0], &actions, NULL, (char *const *)command, (char *const *)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    hone_words_free(&environment);
    return failure;
}

/* Reads both pipes to their ends, in turns, as the program waits when either is full. */
static void drain(int output, int log, struct hone_program_run *run)
{
    struct pollfd pipes[] = {{.fd = output, .events = POLLIN}, {.fd = log, .events = POLLIN}};
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && TEMP_FAILURE_RETRY(poll(pipes, 2, -1)) > 0)
        for (size_t p = 0; p < 2; p++)
            if (pipes[p].revents && read_some(pipes[p].fd, p ? &run->log : &run->output) <= 0)
                pipes[p].fd = -1;
}

bool hone_program_run(const char *const *command, const struct hone_target *target, struct hone_program_run *run)
{
    int output[2] = {-1, -1}, log[2] = {-1, -1}, status = -1;
    pid_t child = 0;
    int failure = pipe2(output, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0
                      ? spawn(command, target, output[1], log[1], &child)
                      : errno;
    close(output[1]);
    close(log[1]);
    drain(output[0], log[0], run);
    close(output[0]);
    close(log[0]);
    if (!failure && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status))
        hone_bytes_printf(&run->log, "%s: error: %s\n", command[0], strsignal(WTERMSIG(status)));
    run->succeeded = status == 0;
    errno = failure;
    return !failure;
}

void hone_program_run_free(struct hone_program_run *run)
{
    hone_bytes_free(&run->output);
    hone_bytes_free(&run->log);
}
