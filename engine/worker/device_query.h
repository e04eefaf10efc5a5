/* Asking a child which devices a backend has, since a vendor's library may crash or hang. */
#ifndef HONE_ENGINE_WORKER_DEVICE_QUERY_H
#define HONE_ENGINE_WORKER_DEVICE_QUERY_H

#include "engine/process/child.h"
#include "engine/process/stopwatch.h"
#include "engine/worker/device_evaluator.h"

struct hone_device_query {
    struct hone_child *child; /* the caller releases it, or gives it other work */
    struct hone_stopwatch watch;
    uint32_t visible;                 /* 0 after a failure */
    struct hone_device_info *devices; /* the caller frees them */
    struct hone_error failure;
};

/* Describes the device that `placement` takes, or with no placement all of them and their compilers. */
bool hone_device_query_start(struct hone_device_query *device_query, struct hone_children *children,
                             const struct hone_backend *backend, const struct hone_placement *placement,
                             struct hone_error *error);

/* Whether it has come to an end. It is called at every tick until it has. */
bool hone_device_query_is_done(struct hone_device_query *device_query);

#endif
