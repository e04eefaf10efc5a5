#include <errno.h>
#include <signal.h>

#include "backends/cuda/capture/recorder.h"

bool hone_cuda_succeeds(CUresult result, const char *what_failed, struct hone_error *error)
{
    const char *reason = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    cuGetErrorString(result, &reason);
    return hone_fail(error, HONE_FAULT_INPUT, "%s: %s", what_failed, reason ? reason : "an unknown error");
}

bool hone_cupti_succeeds(CUptiResult result, struct hone_error *error)
{
    const char *reason = NULL;
    if (result == CUPTI_SUCCESS)
        return true;
    cuptiGetResultString(result, &reason);
    return hone_fail(
        error, HONE_FAULT_UNAVAILABLE,
        "CUPTI cannot watch the program: %s; run it with no profiler or debugger, and with a driver as new as "
        "hone's toolkit",
        reason ? reason : "an unknown error");
}

bool hone_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument, struct hone_error *error)
{
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    errno = pthread_create(thread, NULL, run, argument);
    bool started = !errno || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    return started;
}
