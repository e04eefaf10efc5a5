/* The order in which backends are asked for a device, and the message if none has one. How a backend is asked is up to
 * the caller. */
#ifndef HONE_ENGINE_WORKER_DEVICE_SEARCH_H
#define HONE_ENGINE_WORKER_DEVICE_SEARCH_H

#include "backends/backend.h"
#include "core/problem/problem.h"

struct hone_device_search {
    enum hone_language language;
    const struct hone_backend *backends[HONE_BACKEND_COUNT]; /* those that are left; ask the first */
    uint32_t count;
    struct hone_error reasons; /* "NAME: REASON; " for each that had no device */
};

/* `chosen` is the only backend to ask, or NULL for all that take the problem's language. Fails with HONE_FAULT_INPUT if
 * it does not take that language. */
bool hone_device_search_begin(struct hone_device_search *search, const struct hone_problem *problem,
                              const struct hone_backend *chosen, struct hone_error *error);

/* Goes on to the next backend, as the first had no device for `reason`. If none is left it fails with
 * HONE_FAULT_UNAVAILABLE, giving all reasons. */
bool hone_device_search_next(struct hone_device_search *search, const char *reason, struct hone_error *error);

#endif
