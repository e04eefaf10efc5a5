#include "engine/cli/capture/application.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/memory.h"

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static bool cannot_run(const char *program, struct hone_error *error)
{
    return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot run", program);
}

bool hone_application_become(char *const *words, struct hone_error *error)
{
    execvp(words[0], words);
    return cannot_run(words[0], error);
}

/* In the child. If the program cannot be run, errno goes into `report`. */
static _Noreturn void start(char *const *words, char *const *settings, const sigset_t *mask, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    for (; *settings; settings++)
        putenv(*settings);
    execvp(words[0], words);
    _exit(write(report, &errno, sizeof errno) < 0 ? 126 : 127);
}

/* The terminal sends its signals to the program too, and so does a program that signals its own group. */
static int wait_and_forward(pid_t program, const sigset_t *awaited)
{
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
            (signal.si_code == SI_KERNEL ? signal.si_signo == SIGHUP && getsid(0) == getpid()
                                         : signal.si_pid != program))
            kill(program, signal.si_signo);
    }
    return status;
}

bool hone_application_run(char *const *words, char *const *settings, int *status, struct hone_error *error)
{
    int report[2], failure = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot make a pipe");
    sigset_t awaited, mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < HONE_COUNT_OF(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &mask);

    pid_t program = fork();
    if (!program)
        start(words, settings, &mask, report[1]);
    failure = program < 0 ? errno : 0;
    close(report[1]);
    /* A reader that has gone, as `head` does, must not keep hone from cleaning up. */
    signal(SIGPIPE, SIG_IGN);
    if (program > 0 && read(report[0], &failure, sizeof failure) <= 0)
        failure = 0;
    close(report[0]);
    if (program > 0)
        *status = wait_and_forward(program, &awaited);
    errno = failure;
    return !failure || cannot_run(words[0], error);
}

void hone_application_pass_on(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        /* A core of hone's would replace the program's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        raise(WTERMSIG(status));
    }
    if (status)
        exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
