#include "engine/worker/device_query.h"

#include "core/base/clock.h"
#include "engine/process/protocol.h"

static const double patience_s = 120; /* a driver that is not loaded yet takes seconds for each GPU */

uint32_t hone_backends_to_try(const struct hone_problem *problem, const struct hone_backend *chosen,
                              const struct hone_backend *found[HONE_BACKEND_COUNT], struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    uint32_t count = hone_backends_for(language, found);
    if (!chosen)
        return count;
    if (!(chosen->languages & 1U << language))
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the %s backend does not take %s; use --backend %s",
                         problem->path, chosen->name, hone_language_names[language], found[0]->name);
    found[0] = chosen;
    return 1;
}

bool hone_fail_without_device(const struct hone_problem *problem, const char *reasons, struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    bool needs_no_device = language == HONE_LANGUAGE_CUDA || language == HONE_LANGUAGE_HIP;
    return hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no device for %s: %srun where `hone devices` shows one%s",
                     hone_language_names[language], reasons,
                     needs_no_device ? ", or compile without one: `hone check --arch sm_90`, `--arch gfx90a`" : "");
}

bool hone_device_query_start(struct hone_device_query *device_query, struct hone_children *children,
                             const struct hone_backend *backend, const struct hone_placement *placement,
                             struct hone_error *error)
{
    *device_query =
        (struct hone_device_query){.child = hone_child_start(children, error), .watch.last_s = hone_now_s()};
    if (!device_query->child)
        return false;
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_DEVICE_QUERY);
    hone_put_backend(&request, backend);
    hone_put_u8(&request, !placement);
    hone_bytes_append(&request, placement ? placement : &(struct hone_placement){0}, sizeof *placement);
    hone_child_send(device_query->child, &request);
    return true;
}

bool hone_device_query_is_done(struct hone_device_query *device_query)
{
    struct hone_reader reply;
    if (hone_child_receive(device_query->child, &reply)) {
        if (hone_reply_open(&reply, &device_query->failure)) {
            device_query->visible = hone_get_u32(&reply);
            device_query->devices = hone_duplicate(reply.data, reply.left, 1);
        }
    } else if (device_query->child->gone) {
        struct hone_bytes end = {0};
        hone_child_describe_end(device_query->child, &end);
        hone_fail(&device_query->failure, HONE_FAULT_UNAVAILABLE, "the process that looked for devices %s", end.data);
        hone_bytes_free(&end);
    } else if (hone_stopwatch_read(&device_query->watch, hone_now_s()) > patience_s) {
        hone_fail(&device_query->failure, HONE_FAULT_UNAVAILABLE, "its driver did not answer for %.0f s", patience_s);
    } else {
        return false;
    }
    return true;
}

bool hone_describe_devices(const struct hone_backend *backend, struct hone_device_info **devices, uint32_t *count,
                           struct hone_error *error)
{
    struct hone_children *children = hone_children_create(error);
    struct hone_device_query device_query = {0};
    if (children && hone_device_query_start(&device_query, children, backend, NULL, error)) {
        while (!hone_device_query_is_done(&device_query))
            hone_children_wait(children, HONE_TICK_S, -1);
        if (!device_query.visible)
            hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s", device_query.failure.message);
    }
    hone_children_destroy(children);
    *devices = device_query.devices;
    *count = device_query.visible;
    return device_query.visible > 0;
}
