#include "engine/measure/timing/timer.h"

#include <math.h>

#include "core/base/clock.h"

enum {
    /* A driver's queue holds about a thousand entries, and a launch into a full one would wait for the gate. */
    MOST_GATED_LAUNCHES = 256,
    MOST_METERED_RUNS = 1000,
};

static const double metered_batch_ms = 10, meter_pause_s = 0.002;

static bool launch_gated(struct hone_loaded_point *loaded, uint32_t launch, uint32_t queued, struct hone_error *error)
{
    if (queued == MOST_GATED_LAUNCHES)
        hone_gate_open(&loaded->measurer->gate);
    return hone_launches_queue(&loaded->launches, launch, error);
}

static bool queue_sample(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launches.handle;
    struct hone_gate *gate = &loaded->measurer->gate;
    bool queued = hone_loaded_prepare(loaded, true, error) &&
                  hone_gate_shut(gate, loaded->program->has_launchers, error) &&
                  handle->ops->mark(handle->device, 0, error);
    for (uint32_t launch = 0; queued && launch < loaded->plan.launch_count; launch++)
        queued = launch_gated(loaded, launch, launch, error);
    queued = queued && handle->ops->mark(handle->device, 1, error);
    hone_gate_open(gate);
    return queued;
}

/* Of the launches between an event and the next. */
static bool read_time(const struct hone_loaded_point *loaded, uint32_t event, double *time_ms, struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launches.handle;
    return loaded->program->returns_time ? handle->ops->returned(handle->device, event + 1, time_ms, error)
                                         : handle->ops->elapsed(handle->device, event, event + 1, time_ms, error);
}

bool hone_timer_sample(struct hone_loaded_point *loaded, double *samples_ms, uint32_t *count, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded))
        return true;
    const struct hone_device_handle *handle = loaded->launches.handle;
    hone_loaded_announce(loaded, 1);
    if (!queue_sample(loaded, error))
        return hone_loaded_absorb(loaded, error);
    if (!handle->ops->finish(handle->device, error))
        return false;
    hone_loaded_rest(loaded);
    return !hone_gate_held(&loaded->measurer->gate) || read_time(loaded, 0, &samples_ms[(*count)++], error);
}

void hone_timer_record(struct hone_loaded_point *loaded, const double *samples_ms, uint32_t count,
                       struct hone_sensors sensors)
{
    if (!hone_loaded_is_ok(loaded))
        return;
    struct hone_result *result = &loaded->outcome->result;
    struct hone_spread spread = hone_spread_of(samples_ms, count);
    result->time_ms = spread.median_ms;
    result->spread_ms = spread.interquartile_ms;
    result->sample_count = count;
    result->samples_ms = hone_arena_duplicate(loaded->arena, samples_ms, count, sizeof *samples_ms);
    result->clock_mhz = sensors.clock_mhz;
    result->memory_clock_mhz = sensors.memory_clock_mhz;
    result->temperature_c = sensors.temperature_c;
}

/* Runs launches from `*next` on, with an event wherever the kernel changes, until they or the events run out. Adds to
 * each kernel's time of that run. */
static bool split_stretch(struct hone_loaded_point *loaded, uint32_t *next, double (*times_ms)[HONE_SPLIT_RUNS],
                          uint32_t run, struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launches.handle;
    const struct hone_plan *plan = &loaded->plan;
    uint32_t kernels[HONE_EVENT_COUNT], spans = 0, first = *next;
    bool done = hone_gate_shut(&loaded->measurer->gate, loaded->program->has_launchers, error) &&
                handle->ops->mark(handle->device, 0, error);
    while (done && *next < plan->launch_count && spans < HONE_EVENT_COUNT - 1) {
        kernels[spans] = plan->launches[*next].kernel;
        for (; done && *next < plan->launch_count && plan->launches[*next].kernel == kernels[spans]; ++*next)
            done = launch_gated(loaded, *next, *next - first, error);
        done = done && handle->ops->mark(handle->device, ++spans, error);
    }
    hone_gate_open(&loaded->measurer->gate);
    done = done && handle->ops->finish(handle->device, error);
    for (uint32_t span = 0; done && span < spans; span++) {
        double time_ms = 0;
        done = read_time(loaded, span, &time_ms, error);
        times_ms[kernels[span]][run] += time_ms;
    }
    return done;
}

bool hone_timer_split(struct hone_loaded_point *loaded, struct hone_error *error)
{
    const struct hone_plan *plan = &loaded->plan;
    if (!hone_loaded_is_ok(loaded) || plan->launch_count < 2)
        return true;
    double(*times_ms)[HONE_SPLIT_RUNS] = hone_arena_alloc(loaded->arena, plan->kernel_count, sizeof *times_ms);
    for (uint32_t run = 0; run < HONE_SPLIT_RUNS; run++) {
        hone_loaded_announce(loaded, 1);
        bool done = hone_loaded_prepare(loaded, true, error);
        for (uint32_t next = 0; done && next < plan->launch_count;)
            done = split_stretch(loaded, &next, times_ms, run, error);
        if (!done)
            return hone_loaded_absorb(loaded, error);
    }
    struct hone_kernel_time *times = hone_arena_alloc(loaded->arena, plan->kernel_count, sizeof *times);
    for (uint32_t launch = 0; launch < plan->launch_count; launch++)
        times[plan->launches[launch].kernel].launch_count++;
    for (uint32_t k = 0; k < plan->kernel_count; k++)
        if (times[k].launch_count)
            times[loaded->outcome->kernel_count++] = (struct hone_kernel_time){
                plan->kernels[k], times[k].launch_count, hone_spread_of(times_ms[k], HONE_SPLIT_RUNS).median_ms};
    loaded->outcome->kernel_times = times;
    return true;
}

/* Queues runs back to back, and reads the sensors for as long as they should take. */
static bool meter_batch(struct hone_loaded_point *loaded, struct hone_meter *meter, bool *more,
                        struct hone_error *error)
{
    const struct hone_device_handle *handle = loaded->launches.handle;
    double time_ms = loaded->outcome->result.time_ms;
    uint32_t runs = (uint32_t)fmin(ceil(metered_batch_ms / time_ms), MOST_METERED_RUNS);
    double end_s = hone_now_s() + 1e-3 * runs * time_ms;
    hone_loaded_announce(loaded, runs);
    for (uint32_t run = 0; run < runs; run++)
        if (!hone_loaded_prepare(loaded, false, error) || !hone_loaded_launch_all(loaded, error))
            return false;
    for (bool has_time = true; *more && has_time;) {
        struct hone_sensors sensors;
        if (!hone_sensor_thread_read(loaded->measurer->sensor_thread, &sensors, error))
            return false;
        *more = hone_meter_add(meter, hone_now_s(), &sensors);
        has_time = hone_now_s() + 2 * meter_pause_s < end_s;
        if (has_time)
            hone_sleep(meter_pause_s, -1);
    }
    return handle->ops->finish(handle->device, error);
}

bool hone_timer_meter(struct hone_loaded_point *loaded, struct hone_error *error)
{
    if (!hone_loaded_is_ok(loaded) || !loaded->measurer->problem->needs_energy)
        return true;
    struct hone_meter meter = {0};
    for (bool more = true; more;)
        if (!meter_batch(loaded, &meter, &more, error))
            return hone_loaded_absorb(loaded, error);
    struct hone_result *result = &loaded->outcome->result;
    result->power_w = hone_meter_power_w(&meter);
    result->energy_j = 1e-3 * result->power_w * result->time_ms;
    return true;
}
