#include "core/base/thread.h"

#include <errno.h>
#include <signal.h>

#include "core/base/clock.h"

void hone_condvar_init(struct hone_condvar *condvar)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&condvar->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&condvar->mutex, NULL);
}

bool hone_condvar_wait(struct hone_condvar *condvar, double deadline_s)
{
    struct timespec deadline = {.tv_sec = (time_t)deadline_s};
    deadline.tv_nsec = (long)((deadline_s - (double)deadline.tv_sec) * 1e9);
    return pthread_cond_timedwait(&condvar->changed, &condvar->mutex, &deadline) == 0;
}

void hone_condvar_raise(struct hone_condvar *condvar, bool *flag)
{
    pthread_mutex_lock(&condvar->mutex);
    *flag = true;
    pthread_cond_broadcast(&condvar->changed);
    pthread_mutex_unlock(&condvar->mutex);
}

bool hone_thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct hone_error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return !failure || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start a thread");
}
