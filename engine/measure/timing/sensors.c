#include "engine/measure/timing/sensors.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/thread.h"

enum {
    RECOVERY_PAUSES = 20,
};

static const double period_s = 0.25, recovery_pause_s = 0.05;

/* Power takes a while to follow the load, and the counter steps about ten times a second. */
static const double settling_s = 0.2, window_s = 1, longest_s = 2.5;

static const struct hone_sensors unknown = {NAN, NAN, NAN, NAN, NAN, false};

struct hone_sensor_thread {
    const struct hone_device_handle *handle;
    pthread_mutex_t asking;      /* held around the device's `sense` */
    struct hone_condvar keeping; /* of `recent` and `stops` */
    struct hone_sensors recent;
    bool stops;
    pthread_t thread;
    bool has_thread;
    bool stays_throttled;
};

bool hone_sensor_thread_read(struct hone_sensor_thread *sensor_thread, struct hone_sensors *sensors,
                             struct hone_error *error)
{
    *sensors = unknown;
    if (!sensor_thread)
        return hone_fail(error, HONE_FAULT_UNAVAILABLE, "its backend reads no sensors");
    pthread_mutex_lock(&sensor_thread->asking);
    bool known = sensor_thread->handle->ops->sense(sensor_thread->handle->device, sensors, error);
    if (!known)
        *sensors = unknown;
    pthread_mutex_lock(&sensor_thread->keeping.mutex);
    sensor_thread->recent = *sensors;
    pthread_mutex_unlock(&sensor_thread->keeping.mutex);
    pthread_mutex_unlock(&sensor_thread->asking);
    return known;
}

static bool rests_undisturbed(struct hone_sensor_thread *sensor_thread)
{
    struct hone_condvar *keeping = &sensor_thread->keeping;
    pthread_mutex_lock(&keeping->mutex);
    if (!sensor_thread->stops)
        hone_condvar_wait(keeping, hone_now_s() + period_s);
    bool stops = sensor_thread->stops;
    pthread_mutex_unlock(&keeping->mutex);
    return !stops;
}

static void *keep_reading(void *context)
{
    struct hone_sensors sensors;
    struct hone_error error;
    while (hone_sensor_thread_read(context, &sensors, &error) && rests_undisturbed(context))
        continue;
    return NULL;
}

struct hone_sensor_thread *hone_sensor_thread_create(const struct hone_device_handle *handle)
{
    if (!handle->ops->sense)
        return NULL;
    struct hone_sensor_thread *sensor_thread = hone_alloc(1, sizeof *sensor_thread);
    sensor_thread->handle = handle;
    sensor_thread->recent = unknown;
    pthread_mutex_init(&sensor_thread->asking, NULL);
    hone_condvar_init(&sensor_thread->keeping);
    sensor_thread->has_thread = hone_thread_start(&sensor_thread->thread, keep_reading, sensor_thread, NULL);
    return sensor_thread;
}

void hone_sensor_thread_destroy(struct hone_sensor_thread *sensor_thread)
{
    if (!sensor_thread)
        return;
    hone_condvar_raise(&sensor_thread->keeping, &sensor_thread->stops);
    if (sensor_thread->has_thread)
        pthread_join(sensor_thread->thread, NULL);
    pthread_mutex_destroy(&sensor_thread->asking);
    free(sensor_thread);
}

struct hone_sensors hone_sensor_thread_recent(struct hone_sensor_thread *sensor_thread)
{
    if (!sensor_thread)
        return unknown;
    pthread_mutex_lock(&sensor_thread->keeping.mutex);
    struct hone_sensors sensors = sensor_thread->recent;
    pthread_mutex_unlock(&sensor_thread->keeping.mutex);
    return sensors;
}

bool hone_sensor_thread_wants_repeat(struct hone_sensor_thread *sensor_thread)
{
    struct hone_sensors sensors = hone_sensor_thread_recent(sensor_thread);
    if (!sensor_thread)
        return false;
    sensor_thread->stays_throttled &= sensors.throttled;
    if (!sensors.throttled || sensor_thread->stays_throttled)
        return false;
    struct hone_error error;
    for (int pause = 0; pause < RECOVERY_PAUSES; pause++) {
        if (!hone_sensor_thread_read(sensor_thread, &sensors, &error) || !sensors.throttled)
            return true;
        hone_sleep(recovery_pause_s, -1);
    }
    sensor_thread->stays_throttled = true;
    return false;
}

bool hone_meter_add(struct hone_meter *meter, double now_s, const struct hone_sensors *sensors)
{
    if (!meter->readings++)
        meter->began_s = now_s;
    bool settled = now_s - meter->began_s >= settling_s;
    if (settled && sensors->energy_j > meter->counter_j) {
        if (!meter->steps++)
            meter->from_s = now_s, meter->from_j = sensors->energy_j;
        meter->until_s = now_s, meter->until_j = sensors->energy_j;
    }
    meter->counter_j = sensors->energy_j;
    if (settled && !isnan(sensors->power_w)) {
        meter->power_sum_w += sensors->power_w;
        meter->powers++;
    }
    bool has_counter = !isnan(sensors->energy_j);
    return meter->until_s - meter->from_s < window_s &&
           now_s - meter->began_s < (has_counter ? longest_s : settling_s + window_s);
}

double hone_meter_power_w(const struct hone_meter *meter)
{
    if (meter->steps > 1)
        return (meter->until_j - meter->from_j) / (meter->until_s - meter->from_s);
    return meter->powers ? meter->power_sum_w / meter->powers : NAN;
}
