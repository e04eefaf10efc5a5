/* A vote outside a sweep, for `hone run`. */
#ifndef HONE_ENGINE_WORKER_HOLD_VOTE_H
#define HONE_ENGINE_WORKER_HOLD_VOTE_H

#include "engine/worker/device_evaluator.h"

/* Holds a VOTE among at least one candidate, waits for it, and gives the id of the winner. `setup.outbox` is unused. */
bool hone_hold_vote(struct hone_device_evaluator_setup setup, const struct hone_tasks *candidates, uint64_t *winner,
                    struct hone_error *error);

#endif
