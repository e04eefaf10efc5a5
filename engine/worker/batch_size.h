/* How many sources a rank gives a compiler at once. It learns that from the calls so far, and has no process or clock.
 *
 * A batch pays the compiler's overhead once: its start, and the libraries' headers. So a batch is made large enough for
 * the overhead to be a small part of it, and there is none where it is small already. A batch that fails at a greater
 * cost than it could have saved lowers the largest size, which then grows back slowly. Below 1 it ends them. */
#ifndef HONE_ENGINE_WORKER_BATCH_SIZE_H
#define HONE_ENGINE_WORKER_BATCH_SIZE_H

#include "engine/process/protocol.h"

struct hone_mean {
    double sum, count;
};

struct hone_batch_size {
    double most;
    double timeout_s;                      /* of one source */
    double overhead_ms;                    /* of a call, as the probe has shown it; 0 before that */
    struct hone_mean alone_ms, batched_ms; /* of a source */
};

struct hone_batch_size hone_batch_size_start(double timeout_s);

/* Takes note of a call in which `count` sources were compiled, or were offered if it failed. */
void hone_batch_size_learn(struct hone_batch_size *size, enum hone_compile_report report, uint32_t count,
                           double call_ms);

bool hone_batch_size_needs_probe(const struct hone_batch_size *size);

/* For binaries that are of use for `left_s` more. 0 if sources are to be compiled alone; a batch of 1 gains from a
 * precompiled header. */
uint32_t hone_batch_size_next(const struct hone_batch_size *size, double left_s);

/* The time after which a batch of `count` is given up, so that a slow member does not hold up the others. */
double hone_batch_size_limit_s(const struct hone_batch_size *size, uint32_t count);

/* What compiling a finalist again, alone, takes; 0 until there has been a batch. */
double hone_batch_size_finalist_ms(const struct hone_batch_size *size);

#endif
