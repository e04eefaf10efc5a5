/* Checks the finalists of one workload again and times them side by side. Each must do its work every time: after its
 * first runs the buffers move and the second set is drawn anew, and every sample has new random inputs. No reference
 * has seen those, so each sample comes with a checked run. For the inputs that are not random, see kept_state.h. */
#include <math.h>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/problem/step.h"
#include "engine/measure/check.h"
#include "engine/measure/data/inputs.h"
#include "engine/measure/edges.h"
#include "engine/measure/kept_state.h"
#include "engine/measure/second_set.h"
#include "engine/measure/timing/timer.h"

struct entrant {
    struct hone_loaded_point loaded;
    struct hone_expected *expected; /* NULL if nothing is verified */
    double *samples_ms;
    uint32_t count, sorted_count;
    double median_ms; /* of the first `sorted_count` */
    bool plays;
};

struct playoff {
    struct hone_measurer *measurer;
    struct entrant *entrants;
    uint32_t count;
    uint32_t round;
    double began_s; /* the first round */
    double due_s;
    uint64_t draw; /* of this round's inputs */
};

static double spent_ms(const struct playoff *playoff)
{
    return 1e3 * (hone_now_s() - playoff->began_s);
}

/* Sorting takes longer than a short kernel, so a median lasts until the samples have grown by an eighth. */
static double median_ms(struct entrant *entrant)
{
    if (entrant->count > entrant->sorted_count + entrant->sorted_count / 8) {
        entrant->median_ms = hone_spread_of(entrant->samples_ms, entrant->count).median_ms;
        entrant->sorted_count = entrant->count;
    }
    return entrant->median_ms;
}

/* Decides who plays the next round, and says whether anybody does. */
static bool choose_players(struct playoff *playoff)
{
    struct entrant *end = playoff->entrants + playoff->count;
    double leader_ms = INFINITY;
    /* The slow members of a front matter too, so nobody is outclassed for the first half of the time. */
    bool all_matter = playoff->measurer->problem->objectives.count > 1 && hone_playoff_has_time(2 * spent_ms(playoff));
    for (struct entrant *entrant = playoff->entrants; playoff->round && !all_matter && entrant < end; entrant++)
        if (hone_loaded_is_ok(&entrant->loaded))
            leader_ms = fmin(leader_ms, median_ms(entrant));
    bool any = false;
    double used_ms = spent_ms(playoff), left_ms = 1e3 * (playoff->due_s - hone_now_s());
    for (struct entrant *entrant = playoff->entrants; entrant < end; entrant++) {
        if (!playoff->round)
            entrant->count = entrant->sorted_count = 0;
        entrant->plays = hone_loaded_is_ok(&entrant->loaded) &&
                         (playoff->round < HONE_MAX(playoff->measurer->settings.min_samples, 1) ||
                          hone_playoff_goes_on(playoff->round, used_ms, left_ms, median_ms(entrant), leader_ms));
        any |= entrant->plays;
    }
    return any;
}

/* If no input can be new, the sample has the timed ones and is checked itself. */
static bool take_sample(struct playoff *playoff, struct entrant *entrant, enum hone_bands bands,
                        struct hone_error *error)
{
    struct hone_loaded_point *loaded = &entrant->loaded;
    if (!hone_kept_state_forget(loaded, entrant->expected, error))
        return false;
    if (!hone_loaded_use_new_inputs(loaded, entrant->expected, playoff->draw, bands))
        hone_loaded_use(loaded, entrant->expected, bands);
    for (uint32_t before = entrant->count; hone_loaded_is_ok(loaded) && entrant->count == before;)
        if (!hone_timer_sample(loaded, entrant->samples_ms, &entrant->count, error) ||
            !hone_check_last_run(loaded, HONE_LATER, error))
            return false;
    return true;
}

/* The checked run comes before or after the sample at random, so that no rhythm of a kernel keeps clear of it. */
static bool play(struct playoff *playoff, struct entrant *entrant, struct hone_error *error)
{
    double began_s = hone_now_s();
    enum hone_bands bands = playoff->round % HONE_BANDS_COUNT;
    bool checks = hone_playoff_has_time(spent_ms(playoff)) &&
                  hone_loaded_use_new_inputs(&entrant->loaded, entrant->expected, playoff->draw, bands);
    bool checks_first = hone_mix(playoff->draw) & 1;
    bool done = (!checks || !checks_first ||
                 hone_check_second_set(&entrant->loaded, entrant->expected, bands, HONE_LATER, error)) &&
                take_sample(playoff, entrant, bands, error) &&
                (!checks || checks_first ||
                 hone_check_second_set(&entrant->loaded, entrant->expected, bands, HONE_LATER, error));
    entrant->loaded.outcome->result.timing_ms += 1e3 * (hone_now_s() - began_s);
    return done;
}

static bool play_rounds(struct playoff *playoff, struct hone_error *error)
{
    struct hone_measurer *measurer = playoff->measurer;
    playoff->began_s = hone_now_s();
    for (uint32_t repeats = 0; choose_players(playoff);) {
        playoff->draw = ++measurer->draws;
        for (uint32_t turn = 0; turn < playoff->count; turn++) {
            struct entrant *entrant = &playoff->entrants[(playoff->round + turn) % playoff->count];
            if (entrant->plays && !play(playoff, entrant, error))
                return false;
        }
        playoff->round++;
        if (repeats < HONE_MOST_REPEATS && hone_sensor_thread_wants_repeat(measurer->sensor_thread)) {
            repeats++;
            playoff->round = 0;
            playoff->began_s = hone_now_s();
        }
    }
    return true;
}

static bool admit(struct entrant *entrant, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &entrant->loaded;
    if (!hone_check_admit(loaded, &entrant->expected, error))
        return false;
    if (!entrant->expected || !hone_loaded_is_ok(loaded))
        return true;
    if (hone_inputs_has_fixed(loaded->buffers, loaded->entry->point) &&
        !hone_kept_state_probe(loaded, entrant->expected, error))
        return false;
    /* The probe leaves it newly loaded, and it must have met these addresses before they move. A single sample in the
     * sweep has not had these bands. */
    hone_loaded_use(loaded, entrant->expected, HONE_BANDS_LOW);
    return hone_check_run(loaded, entrant->expected->second ? "" : HONE_LATER, error);
}

/* For all entrants with the same expected output as that one, if it is the first of them. */
static bool renew_inputs(struct playoff *playoff, const struct entrant *first, struct hone_error *error)
{
    struct hone_measurer *measurer = playoff->measurer;
    struct hone_loaded_point **points =
        hone_arena_alloc(first->loaded.arena, playoff->count, sizeof(struct hone_loaded_point *));
    uint32_t count = 0;
    for (struct entrant *entrant = playoff->entrants; entrant < playoff->entrants + playoff->count; entrant++)
        if (entrant->expected == first->expected)
            points[count++] = &entrant->loaded;
    return points[0] != &first->loaded || !first->expected->second ||
           (hone_second_set_make(measurer, first->expected, 1 + ++measurer->draws, error) &&
            hone_check_edges(measurer, first->expected, points, count, error));
}

static bool renew_addresses_and_inputs(struct playoff *playoff, struct hone_error *error)
{
    struct hone_measurer *measurer = playoff->measurer;
    if (!hone_buffers_move(playoff->entrants->loaded.buffers, error))
        return hone_measurer_explain_memory(measurer, error);
    for (struct entrant *entrant = playoff->entrants; entrant < playoff->entrants + playoff->count; entrant++)
        if (!hone_loaded_rebind(&entrant->loaded, NULL, error))
            return false;
    for (struct entrant *entrant = playoff->entrants; entrant < playoff->entrants + playoff->count; entrant++)
        if (!renew_inputs(playoff, entrant, error))
            return false;
    return true;
}

static bool conclude(struct entrant *entrant, struct hone_sensors sensors, struct hone_error *error)
{
    struct hone_loaded_point *loaded = &entrant->loaded;
    if (!hone_loaded_is_ok(loaded))
        return true;
    hone_timer_record(loaded, entrant->samples_ms, entrant->count, sensors);
    hone_loaded_use(loaded, entrant->expected, HONE_BANDS_LOW);
    bool runs_more = loaded->plan.launch_count > 1 || loaded->measurer->problem->needs_energy;
    return (!runs_more || (hone_timer_split(loaded, error) && hone_timer_meter(loaded, error) &&
                           hone_check_last_run(loaded, HONE_LATER, error))) &&
           (!entrant->expected || hone_check_second_set(loaded, entrant->expected, HONE_BANDS_LOW, HONE_LATER, error));
}

bool hone_measurer_playoff(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                           double due_s, struct hone_arena *arena, struct hone_outcome *outcomes,
                           struct hone_error *error)
{
    struct playoff playoff = {measurer, hone_arena_alloc(arena, count, sizeof *playoff.entrants), .due_s = due_s};
    bool done = true;
    for (; done && playoff.count < count; playoff.count++) {
        struct entrant *entrant = &playoff.entrants[playoff.count];
        entrant->loaded = (struct hone_loaded_point){
            measurer, &measurer->problem->program,        &entries[playoff.count], playoff.count,
            arena,    .outcome = &outcomes[playoff.count]};
        entrant->samples_ms =
            hone_arena_alloc(arena, HONE_MAX(measurer->settings.min_samples, HONE_MOST_ROUNDS), sizeof(double));
        done = admit(entrant, error);
    }
    done = done && (!measurer->settings.verify || renew_addresses_and_inputs(&playoff, error)) &&
           play_rounds(&playoff, error);
    struct hone_sensors sensors;
    struct hone_error no_sensors;
    hone_sensor_thread_read(measurer->sensor_thread, &sensors, &no_sensors);
    for (uint32_t i = 0; done && i < count; i++)
        done = conclude(&playoff.entrants[i], sensors, error);
    for (uint32_t i = 0; i < playoff.count; i++)
        hone_loaded_close(&playoff.entrants[i].loaded, done);
    return done;
}

struct hone_playoff_runs hone_playoff_runs(const struct hone_problem *problem, bool verify)
{
    enum {
        CHECKS = 3, /* two to admit it, and one to conclude */
        PROBE_RUNS = 3,
        EDGES = HONE_RANGE_WIDE,
        RUNS_FOR_A_SET = 2,
    };
    bool has_edges = false, is_probed = false;
    for (const struct hone_argument *argument = problem->arguments;
         verify && argument < problem->arguments + problem->argument_count; argument++) {
        bool is_input = argument->memory == HONE_MEMORY_VECTOR && argument->access != HONE_ACCESS_WRITE_ONLY;
        has_edges |= is_input && hone_range_is_chosen(argument);
        is_probed |= is_input && argument->fill.kind != HONE_FILL_RANDOM && !argument->fill.is_unstated;
    }
    const struct hone_step *first = problem->program.steps;
    bool is_split = problem->program.step_count > 1 || first->repeat || first->step_count > 1;
    return (struct hone_playoff_runs){(verify ? CHECKS : 1) + has_edges * EDGES + is_probed * PROBE_RUNS +
                                          is_split * HONE_SPLIT_RUNS,
                                      (1 + has_edges * EDGES) * RUNS_FOR_A_SET};
}
