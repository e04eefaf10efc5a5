/* The evaluator that compiles and runs. It finds a device, and then joins three parts: the task queue says what is
 * needed, the compiler pool builds it, and the supervisor has a runner process measure it. */
#ifndef HONE_ENGINE_WORKER_DEVICE_EVALUATOR_H
#define HONE_ENGINE_WORKER_DEVICE_EVALUATOR_H

#include "backends/backend.h"
#include "engine/messages/evaluator.h"
#include "engine/messages/placement.h"

struct hone_device_evaluator_setup {
    const struct hone_problem *problem; /* outlives the evaluator */
    const struct hone_backend *backend; /* NULL: the first for the problem's language that has a device */
    struct hone_settings settings;
    struct hone_placement placement;
    uint32_t jobs;            /* compiler processes; 0 for one on each free core */
    double timeout_s;         /* of one run of a point; 0 for the default, which follows the best time */
    double compile_timeout_s; /* above 0 */
    struct hone_outbox outbox;
    uint64_t *fatal_experiments; /* if not NULL, it is kept as hone_measurer_start wants it */
};

/* Returns at once. What becomes of its start arrives as READY, RETIRE or FAULT. */
struct hone_evaluator *hone_device_evaluator_create(const struct hone_device_evaluator_setup *setup);

#endif
