/* The replay evaluator gives back the recorded result that comes with each task. It has no children. */
#ifndef HONE_ENGINE_REPLAY_EVALUATOR_H
#define HONE_ENGINE_REPLAY_EVALUATOR_H

#include "engine/messages/evaluator.h"

/* It works on `jobs` tasks at once, each for `pace` times its recorded compile and run time. Its READY names no
 * device: rank 0, which has the recording, fills that in. */
struct hone_evaluator *hone_replay_create(uint32_t jobs, double pace, struct hone_outbox outbox);

#endif
