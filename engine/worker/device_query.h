/* Finding a device. A child is asked which devices a backend has, since a vendor's library may crash or hang. */
#ifndef HONE_ENGINE_WORKER_DEVICE_QUERY_H
#define HONE_ENGINE_WORKER_DEVICE_QUERY_H

#include "backends/backend.h"
#include "core/problem/problem.h"
#include "engine/messages/placement.h"
#include "engine/process/child.h"
#include "engine/process/stopwatch.h"

struct hone_device_query {
    struct hone_child *child; /* the caller releases it, or gives it other work */
    struct hone_stopwatch watch;
    uint32_t visible;                 /* 0 after a failure */
    struct hone_device_info *devices; /* the caller frees them */
    struct hone_error failure;
};

/* Describes the device that `placement` takes, or with no placement all of them and their compilers. The child
 * starts the driver, so it must know whether it is to run launchers later. */
bool hone_device_query_start(struct hone_device_query *query, struct hone_children *children,
                             const struct hone_backend *backend, const struct hone_placement *placement,
                             bool for_launchers, struct hone_error *error);

/* Whether it has an answer or has failed. Call it at every tick until then. */
bool hone_device_query_is_done(struct hone_device_query *query);

/* Starts a child, and waits for it to describe all devices, with `compiler` filled in. The caller frees `*devices`.
 * Fails with HONE_FAULT_UNAVAILABLE and the reason if there are none, also if the vendor's library crashes or hangs. */
bool hone_describe_devices(const struct hone_backend *backend, struct hone_device_info **devices, uint32_t *count,
                           struct hone_error *error);

/* The order in which backends are asked, and the message if none has a device. How to ask is up to the caller. */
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
