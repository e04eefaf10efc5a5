/* A job can be suspended (Ctrl-Z, scontrol suspend) while its runner has the turn on a device that other jobs share. A
 * stopped rank enforces no time-out, and a stopped runner never gives up its turn. So each runner has a timer that
 * sends it SIGKILL, which works on a stopped process, and a thread keeps resetting that timer unless the rank is asleep
 * and others are waiting. The supervisor blames no kernel for such a death. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/thread.h"
#include "engine/process/main/serve.h"

enum {
    INTERVAL_US = 500000,
};

static void set_timer(timer_t timer, double seconds)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = (time_t)seconds}, NULL);
}

static void *reset_timer_forever(void *context)
{
    struct hone_server *server = context;
    for (;; usleep(INTERVAL_US)) {
        bool rank_is_awake = hone_now_s() - server->status->rank_seen_s < HONE_STOPPED_PATIENCE_S / 2;
        struct hone_activity activity = server->status->activity;
        if (rank_is_awake || activity.stage == HONE_STAGE_IDLE || !hone_turns_are_wanted(&server->turns))
            set_timer(server->death_timer, HONE_STOPPED_PATIENCE_S);
    }
    return NULL;
}

bool hone_watchdog_start(struct hone_server *server, struct hone_error *error)
{
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    pthread_t thread;
    if (timer_create(CLOCK_MONOTONIC, &death, &server->death_timer) != 0)
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start the runner's watchdog");
    return hone_thread_start(&thread, reset_timer_forever, server, error);
}
