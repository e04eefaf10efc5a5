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

static bool admit(struct hone_trial *trial, struct hone_error *error)
{
    double began_s = hone_now_s();
    bool done = hone_trial_open(trial, error) && hone_trial_expect(trial, error) && hone_trial_check(trial, error);
    trial->outcome->result.check_ms = ms_since(began_s);
    trial->outcome->result.timing_ms = 0;
    return done;
}

static bool sample_enough(struct hone_trial *trial, double loser_ms, double *samples_ms, uint32_t *count,
                          struct hone_error *error)
{
    struct hone_sampling sampling = {trial->checked_ms, loser_ms, 0, trial->rig->tools.bench.info.is_cpu,
                                     samples_ms,        0};
    for (uint32_t wanted; hone_trial_is_ok(trial) && (wanted = hone_sampling_next(&sampling));) {
        double began_s = hone_now_s();
        uint32_t before = sampling.count;
        for (uint32_t i = 0; i < wanted; i++)
            if (!hone_timer_sample(trial, samples_ms, &sampling.count, error))
                return false;
        sampling.spent_ms += sampling.count > before ? ms_since(began_s) : 0;
    }
    *count = sampling.count;
    return true;
}

static bool time_point(struct hone_trial *trial, double loser_ms, struct hone_error *error)
{
    struct hone_rig *rig = trial->rig;
    double samples_ms[HONE_MOST_SAMPLES] = {trial->checked_ms};
    uint32_t count = 1, repeats = 0;
    bool is_settled = !rig->tools.bench.info.is_cpu && !rig->settings.warm_cache &&
                      !hone_monitor_recent(rig->monitor).throttled &&
                      hone_sampling_is_settled(trial->checked_ms, trial->queued_ms, loser_ms);
    for (bool again = !is_settled; again; again = repeats++ < MOST_REPEATS && hone_monitor_wants_repeat(rig->monitor))
        if (!sample_enough(trial, loser_ms, samples_ms, &count, error))
            return false;
    hone_timer_record(trial, samples_ms, count, hone_monitor_recent(rig->monitor));
    /* This also keeps damage that the samples did from being laid to the next point. */
    return hone_timer_meter(trial, error) &&
           ((is_settled && !rig->problem->needs_energy) || hone_trial_inspect(trial, later, error));
}

bool hone_rig_measure(struct hone_rig *rig, const struct hone_entry *entry, double loser_ms, struct hone_arena *arena,
                      struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_trial trial = {rig, &rig->problem->program, entry, 0, arena, .outcome = outcome};
    bool done = admit(&trial, error);
    if (done && hone_trial_is_ok(&trial)) {
        double began_s = hone_now_s();
        done = time_point(&trial, loser_ms, error);
        outcome->result.timing_ms = ms_since(began_s);
    }
    double began_s = hone_now_s();
    hone_trial_close(&trial, done);
    outcome->result.check_ms += ms_since(began_s);
    return done;
}

struct entrant {
    struct hone_trial trial;
    double samples_ms[HONE_MOST_ROUNDS];
    uint32_t count;
    bool plays;
};

/* Decides who plays the next round, and says whether anybody does. */
static bool draw_round(struct entrant *entrants, uint32_t count, uint32_t round, double spent_ms)
{
    double leader_ms = INFINITY;
    for (const struct entrant *entrant = entrants; round && entrant < entrants + count; entrant++)
        if (hone_trial_is_ok(&entrant->trial))
            leader_ms = fmin(leader_ms, hone_spread_of(entrant->samples_ms, entrant->count).median_ms);
    bool any = false;
    for (struct entrant *entrant = entrants; entrant < entrants + count; entrant++) {
        entrant->count = round ? entrant->count : 0;
        entrant->plays = hone_trial_is_ok(&entrant->trial);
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
    for (uint32_t before = entrant->count; hone_trial_is_ok(&entrant->trial) && entrant->count == before;)
        if (!hone_timer_sample(&entrant->trial, entrant->samples_ms, &entrant->count, error) ||
            !hone_trial_inspect(&entrant->trial, later, error))
            return false;
    entrant->trial.outcome->result.timing_ms += ms_since(began_s);
    return true;
}

static bool play_rounds(struct hone_rig *rig, struct entrant *entrants, uint32_t count, struct hone_error *error)
{
    double began_s = hone_now_s();
    for (uint32_t round = 0, repeats = 0; draw_round(entrants, count, round, ms_since(began_s));) {
        for (uint32_t turn = 0; turn < count; turn++) {
            struct entrant *entrant = &entrants[(round + turn) % count];
            if (entrant->plays && !play(entrant, error))
                return false;
        }
        round++;
        if (repeats < MOST_REPEATS && hone_monitor_wants_repeat(rig->monitor)) {
            repeats++;
            round = 0;
            began_s = hone_now_s();
        }
    }
    return true;
}

static bool conclude(struct entrant *entrant, struct hone_sensors sensors, struct hone_error *error)
{
    struct hone_trial *trial = &entrant->trial;
    hone_timer_record(trial, entrant->samples_ms, entrant->count, sensors);
    if (trial->plan.launch_count < 2 && !trial->rig->problem->needs_energy)
        return true;
    return hone_timer_split(trial, error) && hone_timer_meter(trial, error) && hone_trial_inspect(trial, later, error);
}

bool hone_rig_playoff(struct hone_rig *rig, const struct hone_entry *entries, uint32_t count, struct hone_arena *arena,
                      struct hone_outcome *outcomes, struct hone_error *error)
{
    struct entrant *entrants = hone_arena_alloc(arena, count, sizeof *entrants);
    uint32_t admitted = 0;
    bool done = true;
    for (; done && admitted < count; admitted++) {
        struct hone_trial *trial = &entrants[admitted].trial;
        *trial = (struct hone_trial){rig,   &rig->problem->program,        &entries[admitted], admitted,
                                     arena, .outcome = &outcomes[admitted]};
        done = admit(trial, error);
    }
    done = done && play_rounds(rig, entrants, count, error);
    struct hone_sensors sensors;
    struct hone_error no_sensors;
    hone_monitor_read(rig->monitor, &sensors, &no_sensors);
    for (uint32_t i = 0; done && i < count; i++)
        done = conclude(&entrants[i], sensors, error);
    for (uint32_t i = 0; i < admitted; i++)
        hone_trial_close(&entrants[i].trial, done);
    return done;
}
