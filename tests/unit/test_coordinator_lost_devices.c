/* Sweeps in which a rank falls silent or a device breaks. */
#include "tests/support/simulated_jobs.h"

TEST(the_leases_of_a_silent_rank_go_to_others_and_the_first_answer_counts)
{
    for (int thaw_s = 0; thaw_s <= 12; thaw_s += 12) {
        struct hone_sweep *sweep = simulated_sweep((uint32_t[]){30, 30, 0}, 1, 1);
        struct history history = complete(
            &(struct scenario){sweep, bowl, .rank_count = 3, .frozen_rank = 2, .freeze_s = 0.5, .thaw_s = thaw_s});
        assert_true(history.measured > 900);
        assert_int_equal(history.rows_put, 900);
        assert_winner(sweep, 0, 7, 3);
        hone_sweep_destroy(sweep);
    }
}

static struct fate breaker(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    fate.breaks_device = is_at(task->point, 0, 0);
    return fate;
}

TEST(a_configuration_is_blamed_for_the_second_device_that_it_breaks)
{
    for (enum hone_reference_kind reference = HONE_REFERENCE_NONE; reference <= HONE_REFERENCE_VOTE;
         reference += HONE_REFERENCE_VOTE) {
        struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
        assert_int_equal(
            complete(&(struct scenario){sweep, breaker, .rank_count = 4, .reference_kind = reference}).retired, 2);
        assert_int_equal(row_at(sweep, 0, 0)->result.status, HONE_STATUS_CRASH);
        assert_winner(sweep, 0, 7, 3);
        hone_sweep_destroy(sweep);
    }
}

TEST(a_configuration_breaks_two_devices_however_many_workloads_it_has)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 3, 4);
    sweep->defaults = (hone_choice[]){1, 1, 1, 1, 1, 1};
    assert_int_equal(complete(&(struct scenario){sweep, breaker, .rank_count = 3}).retired, 2);
    assert_int_equal(sweep->row_count, 1200);
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++)
        assert_int_equal(row->result.status, is_at(row->point, 0, 0) ? HONE_STATUS_CRASH : HONE_STATUS_OK);
    hone_sweep_destroy(sweep);
}

TEST(a_named_baseline_that_breaks_devices_is_refused_at_the_second)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    sweep->named_baseline = (hone_choice[]){0, 0};
    struct history history =
        simulate(&(struct scenario){sweep, breaker, .rank_count = 8, .reference_kind = HONE_REFERENCE_BASELINE});
    assert_int_equal(history.retired, 2);
    assert_contains(history.outcome.message, "Baseline");
    hone_sweep_destroy(sweep);
}

TEST(with_one_device_the_suspect_goes_last_and_is_remembered)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    struct scenario scenario = {sweep, breaker, .rank_count = 1};
    assert_int_equal(simulate(&scenario).outcome.fault, HONE_FAULT_INTERRUPTED);
    assert_int_equal(sweep->row_count, 0);
    assert_int_equal(simulate(&scenario).outcome.fault, HONE_FAULT_INTERRUPTED);
    assert_int_equal(sweep->row_count, 100);
    complete(&scenario);
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

static struct fate bad_card(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    fate.breaks_device = task->rank == 1;
    return fate;
}

TEST(a_broken_device_blames_nobody)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, bad_card, .rank_count = 2});
    assert_int_equal(sweep->row_count, 100);
    for (size_t i = 0; i < sweep->row_count; i++)
        assert_int_equal(sweep->rows[i].result.status, HONE_STATUS_OK);
    hone_sweep_destroy(sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_leases_of_a_silent_rank_go_to_others_and_the_first_answer_counts),
        cmocka_unit_test(a_configuration_is_blamed_for_the_second_device_that_it_breaks),
        cmocka_unit_test(a_configuration_breaks_two_devices_however_many_workloads_it_has),
        cmocka_unit_test(a_named_baseline_that_breaks_devices_is_refused_at_the_second),
        cmocka_unit_test(with_one_device_the_suspect_goes_last_and_is_remembered),
        cmocka_unit_test(a_broken_device_blames_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
