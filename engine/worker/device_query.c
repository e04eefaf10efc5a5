#include "engine/worker/device_query.h"

#include "core/base/clock.h"
#include "engine/process/protocol.h"

static const double limit_s = 120; /* a driver that is not loaded yet takes seconds for each GPU */

bool hone_device_query_start(struct hone_device_query *query, struct hone_children *children,
                             const struct hone_backend *backend, const struct hone_placement *placement,
                             bool for_launchers, struct hone_error *error)
{
    *query = (struct hone_device_query){.child = hone_child_start(children, error), .watch.last_s = hone_now_s()};
    if (!query->child)
        return false;
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_DEVICE_QUERY);
    hone_put_backend(&request, backend);
    hone_put_u8(&request, for_launchers);
    hone_put_u8(&request, !placement);
    hone_bytes_append(&request, placement ? placement : &(struct hone_placement){0}, sizeof *placement);
    hone_child_send(query->child, &request);
    return true;
}

bool hone_device_query_is_done(struct hone_device_query *query)
{
    struct hone_reader reply;
    if (hone_child_receive(query->child, &reply)) {
        if (hone_reply_open(&reply, &query->failure)) {
            query->visible = hone_get_u32(&reply);
            query->devices = hone_duplicate(reply.data, reply.left, 1);
        }
    } else if (query->child->gone) {
        struct hone_bytes end = {0};
        hone_child_describe_end(query->child, &end);
        hone_fail(&query->failure, HONE_FAULT_UNAVAILABLE, "the process that looked for devices %s", end.data);
        hone_bytes_free(&end);
    } else if (hone_stopwatch_read(&query->watch, hone_now_s()) > limit_s) {
        hone_fail(&query->failure, HONE_FAULT_UNAVAILABLE, "its driver did not answer for %.0f s", limit_s);
    } else {
        return false;
    }
    return true;
}

bool hone_describe_devices(const struct hone_backend *backend, struct hone_device_info **devices, uint32_t *count,
                           struct hone_error *error)
{
    struct hone_children *children = hone_children_create(error);
    struct hone_device_query query = {0};
    if (children && hone_device_query_start(&query, children, backend, NULL, false, error)) {
        while (!hone_device_query_is_done(&query))
            hone_children_wait(children, HONE_TICK_S, -1);
        if (!query.visible)
            hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s", query.failure.message);
    }
    hone_children_destroy(children);
    *devices = query.devices;
    *count = query.visible;
    return query.visible > 0;
}

bool hone_device_search_begin(struct hone_device_search *search, const struct hone_problem *problem,
                              const struct hone_backend *chosen, struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    *search = (struct hone_device_search){language, {chosen}, .count = 1};
    if (chosen && chosen->languages & 1U << language)
        return true;
    search->count = hone_backends_for(language, search->backends);
    return !chosen || hone_fail(error, HONE_FAULT_INPUT, "%s: the %s backend does not take %s; use --backend %s",
                                problem->path, chosen->name, hone_language_names[language], search->backends[0]->name);
}

bool hone_device_search_next(struct hone_device_search *search, const char *reason, struct hone_error *error)
{
    hone_fail(&search->reasons, HONE_FAULT_UNAVAILABLE, "%s%s: %s; ", search->reasons.message,
              search->backends[0]->name, reason);
    search->count--;
    for (uint32_t i = 0; i < search->count; i++)
        search->backends[i] = search->backends[i + 1];
    bool needs_no_device = search->language == HONE_LANGUAGE_CUDA || search->language == HONE_LANGUAGE_HIP;
    return search->count ||
           hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no device for %s: %srun where `hone devices` shows one%s",
                     hone_language_names[search->language], search->reasons.message,
                     needs_no_device
                         ? ", or compile without one: `hone check --arch sm_90`, `hone compile --arch gfx90a`"
                         : "");
}
