#include "engine/measure/kept_state.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "engine/measure/check.h"
#include "engine/measure/data/inputs.h"
#include "engine/measure/timing/timer.h"

enum {
    TRIES = 3, /* in each of which the first sample must be the slower, as noise can make it so in one */
};

/* At most. New inputs lead a kernel to new pages of its static scratch space, which is no kept work. */
static const double page_fault_ms = 0.01;

static double page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_minflt;
}

static bool run_decoy(const struct hone_loaded_point *loaded, const struct hone_expected *expected,
                      struct hone_error *error)
{
    struct hone_loaded_point copy = *loaded;
    struct hone_content *inputs =
        hone_arena_alloc(loaded->arena, loaded->measurer->problem->argument_count, sizeof *inputs);
    copy.experiment = loaded->decoy;
    hone_inputs_shrink(loaded->buffers, loaded->entry->point, loaded->decoy == HONE_EXPERIMENT_DECOY_FRACTIONS, inputs);
    hone_loaded_use_unchecked(&copy, (struct hone_start){inputs, expected->poisoned, HONE_BANDS_HIGH});
    return hone_loaded_rebind(&copy, inputs, error) && hone_check_run(&copy, "", error);
}

bool hone_kept_state_forget(struct hone_loaded_point *loaded, const struct hone_expected *expected,
                            struct hone_error *error)
{
    return !loaded->decoy || (hone_loaded_reload(loaded, error) && run_decoy(loaded, expected, error));
}

/* Takes two checked samples after the decoy, and says whether the first was much the slower. */
static bool try_first_sight(struct hone_loaded_point *loaded, struct hone_expected *expected, bool *is_slow,
                            struct hone_error *error)
{
    double samples_ms[2] = {0};
    if (!hone_kept_state_forget(loaded, expected, error))
        return false;
    double faults_before = page_faults();
    for (uint32_t count = 0; count < 2 && hone_loaded_is_ok(loaded);)
        if (!hone_timer_sample(loaded, samples_ms, &count, error))
            return false;
    double faults_ms =
        loaded->measurer->builtins.handle.info.is_cpu ? page_fault_ms * (page_faults() - faults_before) : 0;
    *is_slow = hone_sampling_beats_first_sight(samples_ms[0] - faults_ms, samples_ms[1]);
    return hone_check_last_run(loaded, "", error);
}

/* For a point that has failed after the decoy. If it keeps its first answer, it passes when the decoy comes second, and
 * then fails for good. If the decoy is no valid input for it, it fails either way, and that counts for nothing. */
static bool judge_failure(struct hone_loaded_point *loaded, struct hone_expected *expected,
                          const struct hone_outcome *passed, struct hone_error *error)
{
    const char *reason = loaded->outcome->result.message;
    *loaded->outcome = *passed;
    if (!hone_loaded_reload(loaded, error) || !hone_check_run(loaded, "", error) ||
        !run_decoy(loaded, expected, error) || !hone_check_run(loaded, "", error))
        return false;
    bool keeps = hone_loaded_is_ok(loaded);
    *loaded->outcome = *passed;
    if (keeps) /* No Check is the cure, so the advice is cut off. */
        hone_loaded_fail(loaded, HONE_STATUS_WRONG_OUTPUT,
                         "after a run on other inputs, %.*s; a kernel must keep nothing between launches that depends "
                         "on an input",
                         (int)strcspn(reason, ";"), reason);
    return true;
}

/* Whole numbers may be links or counts, on which a right kernel can crash or hang once they change. So they stay if the
 * point fails on them, or if no watcher could recover from that. */
bool hone_kept_state_probe(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_error *error)
{
    const struct hone_outcome passed = *loaded->outcome;
    bool has_passed = false, is_slow = false;
    hone_loaded_use(loaded, expected, HONE_BANDS_HIGH);
    for (uint32_t decoy = loaded->measurer->watcher.running ? HONE_EXPERIMENT_DECOY : HONE_EXPERIMENT_DECOY_FRACTIONS;
         decoy <= HONE_EXPERIMENT_DECOY_FRACTIONS && !has_passed && hone_loaded_is_ok(loaded); decoy++) {
        if (!hone_measurer_may_try(loaded->measurer, decoy))
            continue;
        loaded->experiment = loaded->decoy = decoy;
        is_slow = true;
        for (uint32_t try = 0; try < TRIES && is_slow && hone_loaded_is_ok(loaded); try++)
            if (!try_first_sight(loaded, expected, &is_slow, error))
                return false;
        has_passed = hone_loaded_is_ok(loaded);
        if (!has_passed && !judge_failure(loaded, expected, &passed, error))
            return false;
    }
    loaded->experiment = 0;
    loaded->decoy = has_passed && is_slow ? loaded->decoy : 0;
    return hone_loaded_reload(loaded, error); /* the decoy may have left counters that show only later */
}
