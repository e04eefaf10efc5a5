#ifndef HONE_CORE_BASE_CLOCK_H
#define HONE_CORE_BASE_CLOCK_H

#include <time.h>

static inline double hone_seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Seconds on a clock that never goes back and that all processes of a node share. */
static inline double hone_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return hone_seconds(now);
}

static inline double hone_unix_time_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return hone_seconds(now);
}

/* Sleeps that long, if it is above 0, or until a signal comes or `wake_fd` (which may be -1) is readable. */
void hone_sleep(double seconds, int wake_fd);

#endif
