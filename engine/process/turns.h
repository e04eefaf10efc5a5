/* Turns on a device that several ranks share: first come, first served, and given up by a process that dies.
 *
 * All of it rests on record locks in one file. A process in the queue locks the byte whose offset is its time of
 * arrival, and has the turn once it can lock all the bytes before that. On a CPU device each compiler locks a byte of
 * its own beyond those, by which the holder of a turn finds it and pauses it. */
#ifndef HONE_ENGINE_PROCESS_TURNS_H
#define HONE_ENGINE_PROCESS_TURNS_H

#include <stdatomic.h>
#include <stdint.h>

#include "core/base/error.h"

/* Zeroed is closed, which serves a process that shares nothing. A process may open a file only once, as closing any
 * descriptor of it drops all the locks. */
struct hone_turns {
    int fd;
    _Atomic int64_t *pause_ns; /* shared: the sum of all pauses; during one, hone_turns_clock_s in ns, negated */
    _Atomic int64_t ticket;
    double recovered_s;
};

bool hone_turns_open(struct hone_turns *turns, const char *folder, struct hone_error *error);
void hone_turns_close(struct hone_turns *turns);

/* For a runner. `take` waits. With `pause`, no enlisted compiler runs until `give`. */
bool hone_turns_take(struct hone_turns *turns, bool pause, struct hone_error *error);
void hone_turns_give(struct hone_turns *turns);

/* Whether another process waits behind this one. Any thread may ask. */
bool hone_turns_are_wanted(const struct hone_turns *turns);

/* For a compiler, which leads its process group: lets runners pause it, and waits for the present turn to end. */
bool hone_turns_enlist(const struct hone_turns *turns, struct hone_error *error);

/* Seconds on a clock that stands still while compilers are paused. */
double hone_turns_clock_s(const struct hone_turns *turns);

/* For a rank, now and then: ends a pause whose runner has died, and wakes a compiler's child that missed the end of a
 * pause because it was being forked. It never waits. */
void hone_turns_recover(struct hone_turns *turns);

#endif
