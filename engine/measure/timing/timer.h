/* Measurements of a loaded point that has passed its check. They fail as those in loaded_point.h do. */
#ifndef HONE_ENGINE_MEASURE_TIMING_TIMER_H
#define HONE_ENGINE_MEASURE_TIMING_TIMER_H

#include "engine/measure/loaded_point.h"
#include "engine/measure/timing/sampling.h"

enum {
    HONE_MOST_REPEATS = 2, /* of a measurement on a device that was throttled */
};

/* Takes one sample, and appends it if it counts. Samples are never queued ahead: a host that queues the next while
 * a GPU runs one lengthens that by up to a microsecond. */
bool hone_timer_sample(struct hone_loaded_point *loaded, double *samples_ms, uint32_t *count, struct hone_error *error);

/* Puts samples, their summary and the sensors' reading into the outcome. */
void hone_timer_record(struct hone_loaded_point *loaded, const double *samples_ms, uint32_t count,
                       struct hone_sensors sensors);

/* Puts the time of each kernel of a sequence into the outcome. */
bool hone_timer_split(struct hone_loaded_point *loaded, struct hone_error *error);

/* Puts power and energy into an outcome that has its time, if the problem needs them. */
bool hone_timer_meter(struct hone_loaded_point *loaded, struct hone_error *error);

#endif
