/* Background threads, and how they wait. */
#ifndef HONE_CORE_BASE_THREAD_H
#define HONE_CORE_BASE_THREAD_H

#include <pthread.h>

#include "core/base/error.h"

/* A mutex, and the condition that whatever it guards has changed. */
struct hone_condvar {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

void hone_condvar_init(struct hone_condvar *condvar);

/* With the mutex held, waits for a change or until hone_now_s() reaches `deadline_s`. False once it has. */
bool hone_condvar_wait(struct hone_condvar *condvar, double deadline_s);

/* Sets a flag under the mutex, and wakes all who wait. */
void hone_condvar_raise(struct hone_condvar *condvar, bool *flag);

/* Starts a thread that takes no signal. So signals end the main thread's sleep, and in the new thread a write beyond
 * `ulimit -f` fails, where it would end the process. */
bool hone_thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct hone_error *error);

#endif
