#include <math.h>
#include <stdlib.h>

#include "engine/measure/state.h"

enum {
    /* No cache drops exactly its oldest line, and some keep two copies, so a flush reads more than one's size. */
    FLUSH_FACTOR = 2,
};

void hone_measurer_builtins_source(const struct hone_problem *problem, const struct hone_backend *backend,
                                   struct hone_arena *arena, struct hone_source *source)
{
    hone_builtins_source(problem, backend->native, arena, source);
}

struct hone_measurer *hone_measurer_create(const struct hone_measurer_setup *setup, struct hone_error *error)
{
    const struct hone_device_ops *ops = setup->ops ? setup->ops : hone_backend_device(setup->backend, error);
    struct hone_device *device = ops ? ops->open(setup->device->index, error) : NULL;
    if (!device)
        return NULL;
    struct hone_measurer *measurer = hone_alloc(1, sizeof *measurer);
    *measurer = (struct hone_measurer){setup->problem, setup->backend, setup->settings, setup->watcher,
                                       .builtins.handle = {ops, device, *setup->device}};
    measurer->sensor_thread = hone_sensor_thread_create(&measurer->builtins.handle);
    return measurer;
}

void hone_measurer_destroy(struct hone_measurer *measurer)
{
    if (!measurer)
        return;
    hone_sensor_thread_destroy(measurer->sensor_thread);
    hone_measurer_drop_workloads(measurer);
    hone_builtins_release(&measurer->builtins, measurer->zeros);
    hone_gate_stop(&measurer->gate);
    hone_builtins_stop(&measurer->builtins);
    measurer->builtins.handle.ops->close(measurer->builtins.handle.device);
    free(measurer);
}

static bool start_flush(struct hone_measurer *measurer, struct hone_error *error)
{
    struct hone_builtins *builtins = &measurer->builtins;
    const int64_t *limits = builtins->handle.info.limits;
    measurer->zero_bytes =
        FLUSH_FACTOR * (uint64_t)HONE_MAX(limits[HONE_LIMIT_LAST_CACHE_BYTES], limits[HONE_LIMIT_L2_BYTES]);
    if (measurer->settings.warm_cache || (builtins->can_evict && builtins->handle.info.is_cpu) || !measurer->zero_bytes)
        return true;
    measurer->zeros = hone_builtins_allocate(builtins, measurer->zero_bytes, error);
    return measurer->zeros &&
           hone_builtins_fill(builtins, (struct hone_address){measurer->zeros, 0}, 0, measurer->zero_bytes,
                              (struct hone_pattern){0}, error) &&
           hone_builtins_displace(builtins, measurer->zeros, measurer->zero_bytes, error) &&
           builtins->handle.ops->finish(builtins->handle.device, error);
}

static bool require_energy(struct hone_measurer *measurer, struct hone_error *error)
{
    struct hone_sensors sensors;
    struct hone_error reason = {.message = "it reports neither"};
    if (hone_sensor_thread_read(measurer->sensor_thread, &sensors, &reason) &&
        !(isnan(sensors.energy_j) && isnan(sensors.power_w)))
        return true;
    return hone_fail(
        error, HONE_FAULT_INPUT,
        "%s: Metrics or Objective: they use energy_j or power_w, which %s cannot measure: %s; remove that, "
        "or tune on an NVIDIA GPU",
        measurer->problem->path, measurer->builtins.handle.info.model, reason.message);
}

bool hone_measurer_start(struct hone_measurer *measurer, const struct hone_binary *builtins, uint64_t fatal_experiments,
                         struct hone_error *error)
{
    measurer->fatal_experiments = fatal_experiments;
    if (!hone_builtins_load(&measurer->builtins, measurer->problem, builtins, error) ||
        !hone_builtins_start(&measurer->builtins, measurer->problem->argument_count, error) ||
        !start_flush(measurer, error) || !hone_gate_start(&measurer->gate, &measurer->builtins, error)) {
        if (error->fault == HONE_FAULT_REFUSED)
            error->fault = HONE_FAULT_UNAVAILABLE;
        return hone_fail_at(error, "hone's own kernels on %s", measurer->builtins.handle.info.model);
    }
    return !measurer->problem->needs_energy || require_energy(measurer, error);
}

bool hone_measurer_is_spoilt(const struct hone_measurer *measurer)
{
    const struct hone_device_handle *handle = &measurer->builtins.handle;
    return handle->ops->is_spoilt && handle->ops->is_spoilt(handle->device);
}
