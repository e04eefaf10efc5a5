/* A device's sensors. Their library is slow to start and to ask, so a thread of their own keeps a recent reading. */
#ifndef HONE_ENGINE_MEASURE_TIMING_SENSORS_H
#define HONE_ENGINE_MEASURE_TIMING_SENSORS_H

#include "engine/measure/builtins.h"

struct hone_sensor_thread;

/* NULL for a backend without sensors; the calls below take that, and then know nothing. */
struct hone_sensor_thread *hone_sensor_thread_create(const struct hone_device_handle *handle);
void hone_sensor_thread_destroy(struct hone_sensor_thread *sensor_thread);

/* The last reading, at once. It is all NaN before the first. */
struct hone_sensors hone_sensor_thread_recent(struct hone_sensor_thread *sensor_thread);

/* Waits for a new reading. Fails with the reason why there is none. */
bool hone_sensor_thread_read(struct hone_sensor_thread *sensor_thread, struct hone_sensors *sensors,
                             struct hone_error *error);

/* Whether what was just measured should be measured again: the device was throttled, and has recovered within a short
 * wait. A device that stays throttled is not waited for again until it has been seen to recover. */
bool hone_sensor_thread_wants_repeat(struct hone_sensor_thread *sensor_thread);

/* Mean power from readings taken under load. An energy counter moves in steps, so only the time between steps counts.
 * Zeroed is empty. */
struct hone_meter {
    uint32_t readings, steps, powers;
    double began_s, counter_j;
    double from_s, from_j, until_s, until_j;
    double power_sum_w;
};

#define HONE_METERING_S 1.4 /* about how long a meter needs readings for */

/* Adds a reading, and says whether more are needed. */
bool hone_meter_add(struct hone_meter *meter, double now_s, const struct hone_sensors *sensors);
double hone_meter_power_w(const struct hone_meter *meter);

#endif
