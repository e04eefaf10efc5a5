/* The time that counts against a time-out. A rank reads its stopwatches at every tick, so a longer gap means that it
 * was suspended, and most likely its children with it. */
#ifndef HONE_ENGINE_PROCESS_STOPWATCH_H
#define HONE_ENGINE_PROCESS_STOPWATCH_H

#include <math.h>

#define HONE_TICK_S 0.1

/* `(struct hone_stopwatch){.last_s = now}` has just started. */
struct hone_stopwatch {
    double last_s, elapsed_s;
};

static inline double hone_stopwatch_read(struct hone_stopwatch *watch, double now_s)
{
    watch->elapsed_s += fmin(fmax(now_s - watch->last_s, 0), 2 * HONE_TICK_S);
    watch->last_s = now_s;
    return watch->elapsed_s;
}

#endif
