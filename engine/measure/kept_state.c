#include "engine/measure/kept_state.h"

#include <math.h>
#include <string.h>

#include "engine/measure/check.h"
#include "engine/measure/data/inputs.h"
#include "engine/measure/timing/timer.h"

enum {
    TRIES = 3, /* in each of which the first sample must be the slower, as noise can make it so in one */
};

/* Whole numbers may be links or strides, on which a right kernel can crash or hang once they change. So they stay if
 * that has happened, or if no watcher could recover from it. */
static bool run_decoy(struct hone_loaded_point *loaded, const struct hone_expected *expected, bool keeps_whole,
                      bool *ran, struct hone_error *error)
{
    uint32_t experiment = keeps_whole ? HONE_EXPERIMENT_DECOY_FRACTIONS : HONE_EXPERIMENT_DECOY;
    if (!hone_measurer_may_try(loaded->measurer, experiment) || (!keeps_whole && !loaded->measurer->watcher.running))
        return true;
    if (!hone_loaded_reload(loaded, error))
        return false;
    struct hone_loaded_point decoy = *loaded;
    struct hone_outcome outcome = *loaded->outcome;
    struct hone_content *inputs =
        hone_arena_alloc(loaded->arena, loaded->measurer->problem->argument_count, sizeof *inputs);
    decoy.outcome = &outcome;
    decoy.experiment = experiment;
    hone_inputs_shrink(loaded->buffers, loaded->entry->point, keeps_whole, inputs);
    hone_loaded_use_unchecked(&decoy, (struct hone_start){inputs, expected->poisoned, HONE_BANDS_HIGH});
    hone_loaded_rebind(&decoy, inputs);
    if (!hone_check_run(&decoy, "", error))
        return false;
    *ran = hone_loaded_is_ok(&decoy);
    /* One that has written outside its arguments may have spoiled its own variables too. */
    return *ran || hone_loaded_reload(loaded, error);
}

bool hone_kept_state_forget(struct hone_loaded_point *loaded, const struct hone_expected *expected,
                            struct hone_error *error)
{
    bool ran = false;
    if (!loaded->remembers)
        return true;
    if (!run_decoy(loaded, expected, false, &ran, error) || (!ran && !run_decoy(loaded, expected, true, &ran, error)))
        return false;
    loaded->remembers = ran;
    return true;
}

/* No Check is the cure for this failure, and it is no dissent from a vote. */
static bool check_after_decoy(struct hone_loaded_point *loaded, struct hone_error *error)
{
    struct hone_result *result = &loaded->outcome->result;
    if (!hone_check_last_run(loaded, "", error))
        return false;
    if (result->status != HONE_STATUS_WRONG_OUTPUT)
        return true;
    result->wrong_signature = NAN;
    hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT,
                     "after a run on other inputs, %.*s; a kernel must keep nothing between launches that depends on "
                     "an input",
                     (int)strcspn(result->message, ";"), result->message);
    return true;
}

bool hone_kept_state_probe(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_error *error)
{
    loaded->remembers = true;
    for (uint32_t try = 0; try < TRIES && loaded->remembers && hone_loaded_is_ok(loaded); try++) {
        double samples_ms[2] = {0};
        if (!hone_kept_state_forget(loaded, expected, error))
            return false;
        hone_loaded_use(loaded, expected, HONE_BANDS_HIGH);
        for (uint32_t count = 0; count < 2 && hone_loaded_is_ok(loaded);)
            if (!hone_timer_sample(loaded, samples_ms, &count, error))
                return false;
        if (!check_after_decoy(loaded, error))
            return false;
        loaded->remembers &= hone_sampling_beats_first_sight(samples_ms[0], samples_ms[1]);
    }
    return true;
}
