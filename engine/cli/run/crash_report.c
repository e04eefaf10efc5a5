#include "engine/cli/run/parts.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 16,
};

static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

static const struct hone_bytes *volatile report;
static volatile sig_atomic_t report_fd;

static void report_and_exit(void)
{
    const struct hone_bytes *text = report;
    if (text) {
        ssize_t written = write(report_fd, text->data, text->size);
        (void)written;
        _exit(1);
    }
}

static void on_fault(int number)
{
    report_and_exit();
    raise(number);
}

static void on_exit_call(void)
{
    fflush(stdout);
    report_and_exit();
}

void hone_crash_report(int fd, const struct hone_bytes *text)
{
    static char stack[STACK_BYTES]; /* a kernel may have used up the usual one */
    static bool installed;
    report_fd = fd;
    report = text;
    if (installed)
        return;
    installed = true;
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < HONE_COUNT_OF(faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK | (int)SA_RESETHAND},
                  NULL);
    atexit(on_exit_call);
}
