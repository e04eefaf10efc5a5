/* Checks and times one point of a sweep. Its first run, which also warms up its code, is on the second set of inputs.
 * Its samples are on the timed ones, and the first and the last of them are checked. */
#include <math.h>

#include "core/base/clock.h"
#include "engine/measure/check.h"
#include "engine/measure/kept_state.h"
#include "engine/measure/timing/timer.h"

struct measurement {
    struct hone_loaded_point loaded;
    struct hone_expected *expected; /* NULL if nothing is verified */
    double loser_ms;
    double *samples_ms;
    uint32_t count;
    uint32_t runs; /* on the timed inputs */
};

static bool take_sample(struct measurement *measurement, uint32_t *count, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &measurement->loaded;
    struct hone_expected *expected = measurement->expected;
    if (!hone_kept_state_forget(loaded, expected, error))
        return false;
    hone_loaded_use(loaded, expected, measurement->runs ? HONE_BANDS_LOW : HONE_BANDS_HIGH);
    return hone_timer_sample(loaded, measurement->samples_ms, count, error) &&
           (measurement->runs++ || hone_check_last_run(loaded, expected && expected->second ? "" : HONE_LATER, error));
}

static bool sample_enough(struct measurement *measurement, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &measurement->loaded;
    struct hone_sampling sampling = {
        .checked_ms = loaded->checked_ms,
        .loser_ms = measurement->loser_ms,
        .is_cpu = loaded->measurer->builtins.handle.info.is_cpu,
        .samples_ms = measurement->samples_ms,
        .min_samples = loaded->measurer->settings.min_samples,
        .returns_time = loaded->program->returns_time,
    };
    for (uint32_t wanted; hone_loaded_is_ok(loaded) && (wanted = hone_sampling_next(&sampling));) {
        double began_s = hone_now_s();
        uint32_t before = sampling.count;
        for (uint32_t i = 0; i < wanted; i++)
            if (!take_sample(measurement, &sampling.count, error))
                return false;
        sampling.spent_ms += sampling.count > before ? 1e3 * (hone_now_s() - began_s) : 0;
    }
    measurement->count = sampling.count;
    return true;
}

/* Kernels that keep their answers must not take the places in the playoff. Only a contender that has got much faster is
 * worth the probe. */
static bool sample_again_if_it_remembers(struct measurement *measurement, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &measurement->loaded;
    if (!measurement->expected || !hone_loaded_is_ok(loaded))
        return true;
    struct hone_spread spread = hone_spread_of(measurement->samples_ms, measurement->count);
    bool beats_first_run =
        !loaded->program->returns_time && hone_sampling_beats_first_run(loaded->checked_ms, spread.median_ms);
    if (spread.least_ms > measurement->loser_ms ||
        (!beats_first_run && !hone_sampling_beats_first_sample(measurement->samples_ms, measurement->count)))
        return true;
    return hone_check_last_run(loaded, HONE_LATER, error) &&
           hone_kept_state_probe(loaded, measurement->expected, error) &&
           (loaded->decoy ? sample_enough(measurement, error) : hone_check_run(loaded, HONE_LATER, error));
}

static bool time_point(struct measurement *measurement, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &measurement->loaded;
    struct hone_sensor_thread *sensors = loaded->measurer->sensor_thread;
    uint32_t repeats = 0;
    do {
        if (!sample_enough(measurement, error) || (!repeats && !sample_again_if_it_remembers(measurement, error)))
            return false;
    } while (repeats++ < HONE_MOST_REPEATS && hone_sensor_thread_wants_repeat(sensors));
    hone_timer_record(loaded, measurement->samples_ms, measurement->count, hone_sensor_thread_recent(sensors));
    /* This also keeps damage that the samples did from being laid to the next point. */
    bool has_run_since = measurement->runs > 1 || loaded->measurer->problem->needs_energy;
    return hone_timer_meter(loaded, error) && (!has_run_since || hone_check_last_run(loaded, HONE_LATER, error));
}

bool hone_measurer_measure(struct hone_measurer *measurer, const struct hone_entry *entry, double loser_ms,
                           struct hone_arena *arena, struct hone_outcome *outcome, struct hone_error *error)
{
    struct measurement measurement = {{measurer, &measurer->problem->program, entry, 0, arena, .outcome = outcome},
                                      .loser_ms = loser_ms};
    measurement.samples_ms =
        hone_arena_alloc(arena, HONE_MAX(measurer->settings.min_samples, HONE_MOST_SAMPLES), sizeof(double));
    measurer->last_used = NULL;
    bool done = hone_check_admit(&measurement.loaded, &measurement.expected, error);
    double began_s = hone_now_s();
    if (done && hone_loaded_is_ok(&measurement.loaded)) {
        done = time_point(&measurement, error);
        outcome->result.timing_ms = 1e3 * (hone_now_s() - began_s);
    }
    began_s = hone_now_s();
    hone_loaded_close(&measurement.loaded, done);
    outcome->result.check_ms += 1e3 * (hone_now_s() - began_s);
    return done;
}

bool hone_measurer_run_once(struct hone_measurer *measurer, const struct hone_entry *entry, struct hone_arena *arena,
                            struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_loaded_point loaded = {measurer, &measurer->problem->program, entry, 0, arena, .outcome = outcome};
    measurer->runs_once = true;
    bool done = hone_loaded_open(&loaded, error) && hone_check_run(&loaded, "", error);
    hone_loaded_close(&loaded, done);
    return done;
}
