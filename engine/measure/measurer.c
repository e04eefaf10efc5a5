#include <math.h>
#include <stdlib.h>

#include "engine/measure/state.h"

enum {
    /* No cache drops exactly its oldest line, and some keep two copies, so a flush reads more than one's size. */
    FLUSH_FACTOR = 2,
};

void hone_rig_tools_source(const struct hone_problem *problem, const struct hone_backend *backend,
                           struct hone_arena *arena, struct hone_source *source)
{
    hone_tools_source(problem, backend->native, arena, source);
}

const struct hone_backend *hone_rig_reference_backend(const struct hone_problem *problem,
                                                      const struct hone_backend *backend)
{
    const struct hone_backend *found[HONE_BACKEND_COUNT] = {backend};
    if (problem->reference && hone_language_is_host(problem->reference->language) &&
        !hone_language_is_host(backend->native))
        hone_backends_for(problem->reference->language, found);
    return found[0];
}

struct hone_rig *hone_rig_create(const struct hone_rig_setup *setup, struct hone_error *error)
{
    const struct hone_device_ops *ops = setup->ops ? setup->ops : hone_backend_device(setup->backend, error);
    struct hone_device *device = ops ? ops->open(setup->device->index, error) : NULL;
    if (!device)
        return NULL;
    struct hone_rig *rig = hone_alloc(1, sizeof *rig);
    *rig = (struct hone_rig){setup->problem, setup->backend, setup->settings, setup->watcher,
                             .tools.bench = {ops, device, *setup->device}};
    rig->monitor = hone_monitor_create(&rig->tools.bench);
    return rig;
}

void hone_rig_destroy(struct hone_rig *rig)
{
    if (!rig)
        return;
    hone_monitor_destroy(rig->monitor);
    hone_rig_drop_stocks(rig);
    hone_tools_release(&rig->tools, rig->zeros);
    hone_gate_stop(&rig->gate);
    hone_tools_stop(&rig->tools);
    rig->tools.bench.ops->close(rig->tools.bench.device);
    free(rig);
}

static bool start_flush(struct hone_rig *rig, struct hone_error *error)
{
    struct hone_tools *tools = &rig->tools;
    const int64_t *limits = tools->bench.info.limits;
    rig->zero_bytes =
        FLUSH_FACTOR * (uint64_t)HONE_MAX(limits[HONE_LIMIT_LAST_CACHE_BYTES], limits[HONE_LIMIT_L2_BYTES]);
    if (rig->settings.warm_cache || tools->can_evict || !rig->zero_bytes)
        return true;
    rig->zeros = hone_tools_allocate(tools, rig->zero_bytes, error);
    return rig->zeros &&
           hone_tools_write(tools, (struct hone_address){rig->zeros, 0}, 0, rig->zero_bytes, (struct hone_content){0},
                            error) &&
           hone_tools_displace(tools, rig->zeros, rig->zero_bytes, error) &&
           tools->bench.ops->finish(tools->bench.device, error);
}

static bool require_energy(struct hone_rig *rig, struct hone_error *error)
{
    struct hone_sensors sensors;
    struct hone_error reason = {.message = "it reports neither"};
    if (hone_monitor_read(rig->monitor, &sensors, &reason) && !(isnan(sensors.energy_j) && isnan(sensors.power_w)))
        return true;
    return hone_fail(
        error, HONE_FAULT_INPUT,
        "%s: Metrics or Objective: they use energy_j or power_w, which %s cannot measure: %s; remove that, "
        "or tune on an NVIDIA GPU",
        rig->problem->path, rig->tools.bench.info.model, reason.message);
}

bool hone_rig_start(struct hone_rig *rig, const struct hone_binary *tools, struct hone_error *error)
{
    if (!hone_tools_load(&rig->tools, rig->problem, tools, error) ||
        !hone_tools_start(&rig->tools, rig->problem->argument_count, error) || !start_flush(rig, error) ||
        !hone_gate_start(&rig->gate, &rig->tools, error)) {
        if (error->fault == HONE_FAULT_REFUSED)
            error->fault = HONE_FAULT_UNAVAILABLE;
        return hone_fail_at(error, "hone's own kernels on %s", rig->tools.bench.info.model);
    }
    return !rig->problem->needs_energy || require_energy(rig, error);
}
