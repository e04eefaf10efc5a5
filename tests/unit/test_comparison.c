#include "io/compare/comparison.h"
#include "tests/support/unit.h"

enum {
    VALUE_COUNT = 3,
};

/* Two empty sweeps of the parameter A. */
static struct {
    struct hone_sweep *sweeps[HONE_SIDE_COUNT];
    struct hone_comparison comparison;
    struct hone_bytes notes;
} made;

static int set_up(void **state)
{
    (void)state;
    const struct hone_value values[VALUE_COUNT] = {hone_int(0), hone_int(1), hone_int(2)};
    struct hone_dimension parameter = {.name = "A", .type = HONE_VALUE_INT, .values = values, .count = VALUE_COUNT};
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
        made.sweeps[side] = hone_sweep_create("toy", &(struct hone_layout){&parameter, 1, 1});
        made.sweeps[side]->state = HONE_STATE_COMPLETE;
        made.sweeps[side]->settings.verify = true;
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    hone_comparison_free(&made.comparison);
    hone_sweep_destroy(made.sweeps[HONE_OLD]);
    hone_sweep_destroy(made.sweeps[HONE_NEW]);
    hone_bytes_free(&made.notes);
    memset(&made, 0, sizeof made);
    return 0;
}

static struct hone_row measured(enum hone_side side, const char *model, hone_choice a, double time_ms, double spread_ms,
                                uint64_t sample_count)
{
    static const hone_choice points[VALUE_COUNT] = {0, 1, 2};
    static const double samples_ms[16];
    struct hone_device_info device = {.backend = "cuda"};
    hone_copy_text(device.model, sizeof device.model, model);
    struct hone_row row = {hone_sweep_add_model(made.sweeps[side], &device), true, &points[a],
                           .result = hone_result_blank(HONE_STATUS_OK)};
    row.result.time_ms = time_ms;
    row.result.spread_ms = spread_ms;
    row.result.sample_count = sample_count;
    row.result.samples_ms = samples_ms;
    row.result.input_sets = 2;
    return row;
}

static void put(enum hone_side side, const char *model, hone_choice a, double time_ms, double spread_ms,
                uint64_t sample_count)
{
    struct hone_row row = measured(side, model, a, time_ms, spread_ms, sample_count);
    hone_sweep_put_row(made.sweeps[side], &row);
}

static const struct hone_compared_workload *compared(void)
{
    hone_comparison_free(&made.comparison);
    made.comparison = hone_compare(made.sweeps, (const char *const[]){"old.h5", "new.h5"});
    return made.comparison.workloads;
}

static enum hone_fault gate(double share)
{
    struct hone_error error = {0};
    hone_bytes_truncate(&made.notes, 0);
    hone_comparison_passes(&made.comparison, share, &made.notes, &error);
    return error.fault;
}

TEST(noise_is_two_standard_errors_within_bounds)
{
    put(HONE_OLD, "GPU", 0, 1, 0.4, 16);
    put(HONE_NEW, "GPU", 0, 1.1, 0, 16);
    assert_near(compared()->winners.noise, 2 * 0.93 * 0.4 / 4, 1e-6);
    assert_int_equal(gate(0.05), HONE_FAULT_NONE);
    assert_contains(made.notes.data, "warning: the winner is 10% slower, but within a noise of 19%");

    put(HONE_NEW, "GPU", 0, 1.3, 5, 16);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_WORSE);
    assert_int_equal(gate(0.29), HONE_FAULT_SYSTEM);
    assert_int_equal(gate(0.3), HONE_FAULT_NONE);

    put(HONE_OLD, "GPU", 0, 2e-3, 0, 16);
    put(HONE_NEW, "GPU", 0, 2.032e-3, 0, 16);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_SAME);
}

TEST(what_a_playoff_shows_of_drift_counts_as_noise)
{
    const double again_ms[VALUE_COUNT] = {1.02, 2.08, 30};
    struct hone_entrant entrants[VALUE_COUNT];
    for (hone_choice a = 0; a < VALUE_COUNT; a++) {
        put(HONE_OLD, "GPU", a, 1 + a, 0, 16);
        entrants[a] = (struct hone_entrant){.row = measured(HONE_OLD, "GPU", a, again_ms[a], 0, 16)};
    }
    put(HONE_NEW, "GPU", 0, 1.07, 0, 16);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_WORSE);

    hone_sweep_put_playoff(made.sweeps[HONE_OLD], &(struct hone_playoff){0, 0, entrants, VALUE_COUNT});
    const struct hone_compared_workload *workload = compared();
    assert_int_equal(workload->winners.verdict, HONE_VERDICT_SAME);
    assert_near(workload->winners.noise, 2 * 0.04, 1e-6);
    assert_near(workload->winners.speedup, 1.02 / 1.07, 1e-6);
    assert_near(workload->old_winner->speedup, 1 / 1.07, 1e-6);
}

TEST(a_disturbed_playoff_alone_is_no_regression)
{
    put(HONE_NEW, "GPU", 0, 1, 0, 16);
    struct hone_entrant entrant = {.row = measured(HONE_NEW, "GPU", 0, 1.6, 0, 16)};
    hone_sweep_put_playoff(made.sweeps[HONE_NEW], &(struct hone_playoff){0, 0, &entrant, 1});
    put(HONE_OLD, "GPU", 0, 1.01, 0, 16);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_SAME);
    put(HONE_OLD, "GPU", 0, 0.9, 0, 16);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_WORSE);
}

TEST(a_loser_with_few_samples_must_move_far)
{
    const double new_ms[VALUE_COUNT] = {1.2, 2.4, 3.9};
    for (hone_choice a = 0; a < VALUE_COUNT; a++) {
        put(HONE_OLD, "GPU", a, 1 + a, 0, 3);
        put(HONE_NEW, "GPU", a, new_ms[a], 0, a ? 2 : 3);
    }
    const struct hone_change *pairs = compared()->pairs;
    assert_int_equal(pairs[0].verdict, HONE_VERDICT_WORSE);
    assert_int_equal(pairs[1].verdict, HONE_VERDICT_SAME);
    assert_int_equal(pairs[2].verdict, HONE_VERDICT_WORSE);
}

TEST(several_models_pair_by_name)
{
    put(HONE_OLD, "A", 0, 1, 0, 3);
    put(HONE_OLD, "B", 0, 4, 0, 3);
    put(HONE_NEW, "C", 0, 9, 0, 3);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_ADDED);
    assert_int_equal(gate(1), HONE_FAULT_INPUT);

    put(HONE_NEW, "B", 0, 2, 0, 3);
    const struct hone_compared_workload *workloads = compared();
    assert_near(workloads[1].winners.speedup, 2, 0);
    assert_near(workloads[1].quartiles[1], 2, 0);
    assert_int_equal(workloads[2].winners.verdict, HONE_VERDICT_REMOVED);
    assert_int_equal(gate(0), HONE_FAULT_NONE);
}

TEST(a_sweep_without_results_passes_no_gate)
{
    put(HONE_OLD, "GPU", 0, 1, 0, 3);
    assert_int_equal(compared()->winners.verdict, HONE_VERDICT_REMOVED);
    assert_int_equal(gate(1), HONE_FAULT_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(noise_is_two_standard_errors_within_bounds, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_a_playoff_shows_of_drift_counts_as_noise, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_disturbed_playoff_alone_is_no_regression, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_loser_with_few_samples_must_move_far, set_up, tear_down),
        cmocka_unit_test_setup_teardown(several_models_pair_by_name, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_sweep_without_results_passes_no_gate, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
