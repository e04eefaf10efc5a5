/* Checks and times one point of a sweep, or the entrants of a playoff. */
#include <math.h>

#include "core/base/clock.h"
#include "engine/measure/timing/timer.h"

enum {
    MOST_REPEATS = 2, /* of a measurement on a device that was throttled */
};

static const char later[] = "on a later run, ";

static double ms_since(double began_s)
{
    return 1e3 * (hone_now_s() - began_s);
}

static bool admit(struct hone_loaded_point *loaded, struct hone_error *error)
{
    double began_s = hone_now_s();
    bool done =
        hone_loaded_open(loaded, error) && hone_loaded_expect(loaded, error) && hone_loaded_check(loaded, error);
    loaded->outcome->result.check_ms = ms_since(began_s);
    loaded->outcome->result.timing_ms = 0;
    loaded->outcome->result.input_sets = loaded->measurer->settings.verify;
    return done;
}

static bool sample_enough(struct hone_loaded_point *loaded, double loser_ms, double *samples_ms, uint32_t *count,
                          struct hone_error *error)
{
    struct hone_sampling sampling = {loaded->checked_ms, loser_ms, 0, loaded->measurer->builtins.handle.info.is_cpu,
                                     samples_ms,         0};
    for (uint32_t wanted; hone_loaded_is_ok(loaded) && (wanted = hone_sampling_next(&sampling));) {
        double began_s = hone_now_s();
        uint32_t before = sampling.count;
        for (uint32_t i = 0; i < wanted; i++)
            if (!hone_timer_sample(loaded, samples_ms, &sampling.count, error))
                return false;
        sampling.spent_ms += sampling.count > before ? ms_since(began_s) : 0;
    }
    *count = sampling.count;
    return true;
}

static bool time_point(struct hone_loaded_point *loaded, double loser_ms, struct hone_error *error)
{
    struct hone_measurer *measurer = loaded->measurer;
    double samples_ms[HONE_MOST_SAMPLES] = {loaded->checked_ms};
    uint32_t count = 1, repeats = 0;
    bool is_settled = !measurer->builtins.handle.info.is_cpu && !measurer->settings.warm_cache &&
                      !hone_sensor_thread_recent(measurer->sensor_thread).throttled &&
                      hone_sampling_is_settled(loaded->checked_ms, loaded->queued_ms, loser_ms);
    for (bool again = !is_settled; again;
         again = repeats++ < MOST_REPEATS && hone_sensor_thread_wants_repeat(measurer->sensor_thread))
        if (!sample_enough(loaded, loser_ms, samples_ms, &count, error))
            return false;
    hone_timer_record(loaded, samples_ms, count, hone_sensor_thread_recent(measurer->sensor_thread));
    /* This also keeps damage that the samples did from being laid to the next point. */
    return hone_timer_meter(loaded, error) &&
           ((is_settled && !measurer->problem->needs_energy) || hone_loaded_inspect(loaded, later, error));
}

bool hone_measurer_measure(struct hone_measurer *measurer, const struct hone_entry *entry, double loser_ms,
                           struct hone_arena *arena, struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_loaded_point loaded = {measurer, &measurer->problem->program, entry, 0, arena, .outcome = outcome};
    bool done = admit(&loaded, error);
    if (done && hone_loaded_is_ok(&loaded)) {
        double began_s = hone_now_s();
        done = time_point(&loaded, loser_ms, error);
        outcome->result.timing_ms = ms_since(began_s);
    }
    double began_s = hone_now_s();
    hone_loaded_close(&loaded, done);
    outcome->result.check_ms += ms_since(began_s);
    return done;
}

struct entrant {
    struct hone_loaded_point loaded;
    double samples_ms[HONE_MOST_ROUNDS];
    uint32_t count;
    bool plays;
};

/* Decides who plays the next round, and says whether anybody does. */
static bool draw_round(struct entrant *entrants, uint32_t count, uint32_t round, double spent_ms)
{
    double leader_ms = INFINITY;
    for (const struct entrant *entrant = entrants; round && entrant < entrants + count; entrant++)
        if (hone_loaded_is_ok(&entrant->loaded))
            leader_ms = fmin(leader_ms, hone_spread_of(entrant->samples_ms, entrant->count).median_ms);
    bool any = false;
    for (struct entrant *entrant = entrants; entrant < entrants + count; entrant++) {
        entrant->count = round ? entrant->count : 0;
        entrant->plays = hone_loaded_is_ok(&entrant->loaded);
        if (entrant->plays && round)
            entrant->plays = hone_playoff_goes_on(
                round, spent_ms, hone_spread_of(entrant->samples_ms, entrant->count).median_ms, leader_ms);
        any |= entrant->plays;
    }
    return any;
}

/* Every sample is inspected, so a kernel that is wrong now and then has many chances to show it. */
static bool play(struct entrant *entrant, struct hone_error *error)
{
    double began_s = hone_now_s();
    for (uint32_t before = entrant->count; hone_loaded_is_ok(&entrant->loaded) && entrant->count == before;)
        if (!hone_timer_sample(&entrant->loaded, entrant->samples_ms, &entrant->count, error) ||
            !hone_loaded_inspect(&entrant->loaded, later, error))
            return false;
    entrant->loaded.outcome->result.timing_ms += ms_since(began_s);
    return true;
}

static bool play_rounds(struct hone_measurer *measurer, struct entrant *entrants, uint32_t count,
                        struct hone_error *error)
{
    double began_s = hone_now_s();
    for (uint32_t round = 0, repeats = 0; draw_round(entrants, count, round, ms_since(began_s));) {
        for (uint32_t turn = 0; turn < count; turn++) {
            struct entrant *entrant = &entrants[(round + turn) % count];
            if (entrant->plays && !play(entrant, error))
                return false;
        }
        round++;
        if (repeats < MOST_REPEATS && hone_sensor_thread_wants_repeat(measurer->sensor_thread)) {
            repeats++;
            round = 0;
            began_s = hone_now_s();
        }
    }
    return true;
}

static bool conclude(struct entrant *entrant, struct hone_sensors sensors, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &entrant->loaded;
    hone_timer_record(loaded, entrant->samples_ms, entrant->count, sensors);
    if (loaded->plan.launch_count < 2 && !loaded->measurer->problem->needs_energy)
        return true;
    return hone_timer_split(loaded, error) && hone_timer_meter(loaded, error) &&
           hone_loaded_inspect(loaded, later, error);
}

bool hone_measurer_playoff(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                           struct hone_arena *arena, struct hone_outcome *outcomes, struct hone_error *error)
{
    struct entrant *entrants = hone_arena_alloc(arena, count, sizeof *entrants);
    uint32_t admitted = 0;
    bool done = true;
    for (; done && admitted < count; admitted++) {
        struct hone_loaded_point *loaded = &entrants[admitted].loaded;
        *loaded = (struct hone_loaded_point){measurer, &measurer->problem->program,   &entries[admitted], admitted,
                                             arena,    .outcome = &outcomes[admitted]};
        done = admit(loaded, error);
    }
    done = done && play_rounds(measurer, entrants, count, error);
    struct hone_sensors sensors;
    struct hone_error no_sensors;
    hone_sensor_thread_read(measurer->sensor_thread, &sensors, &no_sensors);
    for (uint32_t i = 0; done && i < count; i++)
        done = conclude(&entrants[i], sensors, error);
    for (uint32_t i = 0; i < admitted; i++)
        hone_loaded_close(&entrants[i].loaded, done);
    return done;
}
