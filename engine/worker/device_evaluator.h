/* The live evaluator: compiler processes feed a runner process, which owns the device. */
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
};

/* Returns at once. What becomes of its start arrives as READY, RETIRE or FAULT. */
struct hone_evaluator *hone_device_evaluator_create(const struct hone_device_evaluator_setup *setup);

/* Writes the backends on which to look for a device, in order, and returns how many. `chosen` may be NULL. Gives 0 and
 * HONE_FAULT_INPUT if it does not take the problem's language. */
uint32_t hone_backends_to_try(const struct hone_problem *problem, const struct hone_backend *chosen,
                              const struct hone_backend *found[HONE_BACKEND_COUNT], struct hone_error *error);

/* Fails with HONE_FAULT_UNAVAILABLE and the cure. `reasons` has "NAME: REASON; " for each backend that was tried. */
bool hone_fail_without_device(const struct hone_problem *problem, const char *reasons, struct hone_error *error);

/* The calls below serve commands that are no sweep. They wait for child processes of their own. */

/* Describes the devices of a backend, with `compiler` filled in for its native language. The caller frees `*devices`.
 * Fails with HONE_FAULT_UNAVAILABLE and the reason if there are none, also if the vendor's library crashes or hangs. */
bool hone_describe_devices(const struct hone_backend *backend, struct hone_device_info **devices, uint32_t *count,
                           struct hone_error *error);

/* Holds a VOTE among at least one candidate, and gives the id of the baseline. `setup.outbox` is not used. */
bool hone_hold_vote(struct hone_device_evaluator_setup setup, const struct hone_tasks *candidates, uint64_t *winner,
                    struct hone_error *error);

struct hone_compilation {
    const struct hone_backend *backend;
    struct hone_source source;
    struct hone_binary binary; /* the result, which the caller frees also after a failure */
};

/* As the compiler's own `compile`, for several sources on all cores; but a compiler that crashes or passes `timeout_s`
 * is a rejection. `target->scratch` is not used. */
bool hone_compile_all(struct hone_compilation *compilations, size_t count, const struct hone_target *target,
                      double timeout_s, struct hone_error *error);

#endif
