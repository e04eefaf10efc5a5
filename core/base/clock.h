#ifndef HONE_CORE_BASE_CLOCK_H
#define HONE_CORE_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never goes back and that all processes of a node share. */
static inline double hone_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double hone_unix_time_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Sleeps that long, if it is above 0, or until a signal comes or `wake_fd` (which may be -1) is readable. */
void hone_sleep(double seconds, int wake_fd);

#endif
