/* How the coordinator shares out searches, budgets and best times. */
#include <math.h>

#include "tests/support/simulated_jobs.h"

TEST(thousands_of_ranks_measure_each_configuration_once)
{
    struct hone_sweep *sweep = simulated_sweep((uint32_t[]){200, 200, 0}, 1, 1);
    struct history history = complete(&(struct scenario){sweep, bowl, .rank_count = 4096, .delay_s = 1e-5});
    assert_int_equal(history.measured, 40000);
    assert_int_equal(history.rows_put, 40000);
    assert_int_equal(sweep->row_count, 40000);
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

TEST(a_resumed_sweep_repeats_nothing_and_a_complete_one_does_nothing)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    struct history first = simulate(&(struct scenario){sweep, bowl, .rank_count = 2, .interrupt_s = 1});
    assert_int_equal(first.outcome.fault, HONE_FAULT_INTERRUPTED);
    assert_in_range(first.rows_put, 1, 99);
    assert_int_equal(complete(&(struct scenario){sweep, bowl, .rank_count = 5}).measured, 100 - first.rows_put);
    struct history third = complete(&(struct scenario){sweep, bowl, .rank_count = 1});
    assert_int_equal(third.measured + third.playoffs, 0);
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

TEST(a_budget_counts_the_store_and_starts_with_the_defaults)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    assert_int_equal(complete(&(struct scenario){sweep, bowl, .rank_count = 64, .budget = 1}).measured, 1);
    assert_true(is_at(sweep->rows[0].point, 0, 0));
    struct history more = complete(&(struct scenario){sweep, bowl, .rank_count = 64, .budget = 30});
    assert_int_equal(more.measured, 29);
    assert_int_equal(more.playoffs, 1);
    hone_sweep_destroy(sweep);
}

TEST(a_strategy_that_learns_keeps_a_sixth_of_its_budget_pending)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    struct history history =
        complete(&(struct scenario){sweep, bowl, .rank_count = 64, .strategy = "annealing", .budget = 60});
    assert_int_equal(history.measured, 60);
    assert_int_equal(history.most_pending, 10);
    hone_sweep_destroy(sweep);
}

/* One rank votes slowly, so that baselines go out while the others improve their cases one by one. */
static struct fate ever_faster(const struct simulated_task *task)
{
    return (struct fate){.time_ms = 10 - task->point[0],
                         .work_s = task->lease == HONE_MESSAGE_VOTE && task->rank == 1 ? 1 : 0.05};
}

TEST(bounds_are_sent_in_proportion_to_the_rows)
{
    for (enum hone_reference_kind reference = HONE_REFERENCE_NONE; reference <= HONE_REFERENCE_VOTE;
         reference += HONE_REFERENCE_VOTE) {
        struct hone_sweep *sweep = simulated_sweep((uint32_t[]){8, 0}, 1, 200);
        struct history history =
            complete(&(struct scenario){sweep, ever_faster, .rank_count = 3, .reference_kind = reference});
        assert_in_range(history.bounds, 200, 3 * (history.rows_put + 200));
        hone_sweep_destroy(sweep);
    }
}

TEST(a_rank_that_needs_no_lease_still_learns_of_each_best_time)
{
    struct hone_sweep *sweep = simulated_sweep((uint32_t[]){8, 0}, 1, 1);
    struct history history =
        complete(&(struct scenario){sweep, ever_faster, .rank_count = 1, .parallel = 8, .depth = 8});
    size_t improvements = 0;
    double best_ms = INFINITY;
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        improvements += row->result.time_ms < best_ms;
        best_ms = fmin(best_ms, row->result.time_ms);
    }
    assert_true(improvements > 2);
    assert_true(history.bounds >= improvements);
    hone_sweep_destroy(sweep);
}

static struct fate by_model(const struct simulated_task *task)
{
    hone_choice mirrored[] = {task->point[1], task->point[0]};
    return bowl(&(struct simulated_task){.point = task->rank % 2 ? mirrored : task->point});
}

TEST(each_model_has_its_own_search_and_compiler)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, by_model, .rank_count = 4, .model_count = 2});
    assert_int_equal(sweep->row_count, 200);
    assert_winner(sweep, 0, 7, 3);
    assert_winner(sweep, 1, 3, 7);

    struct history changed = simulate(&(struct scenario){sweep, by_model, .rank_count = 1, .compiler = "cc 2"});
    assert_int_equal(changed.outcome.fault, HONE_FAULT_INPUT);
    assert_contains(changed.outcome.message, "the compiler has changed");
    hone_sweep_destroy(sweep);
}

/* Against the defaults' 10 ms: (1, 1) has speedups 4 and 0.5, (2, 2) has 2 and 2, and (3, 3) fails in one case. In the
 * second variant (1, 1) is no longer so fast. */
static struct fate by_workload(const struct simulated_task *task)
{
    const hone_choice *point = task->point, variant = point[2], size = point[3];
    struct fate fate = {.time_ms = 10, .work_s = 0.05};
    if (is_at(point, 1, 1))
        fate.time_ms = size ? 20 : 2.5 + variant;
    if (is_at(point, 2, 2))
        fate.time_ms = 5;
    if (is_at(point, 3, 3))
        fate = (struct fate){.status = size ? HONE_STATUS_CRASH : HONE_STATUS_OK, .time_ms = 0.1};
    return fate;
}

TEST(each_variant_is_won_by_the_best_mean_speedup_over_its_cases)
{
    struct hone_sweep *sweep = simulated_sweep((uint32_t[]){4, 4, 0}, 2, 2);
    simulate(&(struct scenario){sweep, by_workload, .rank_count = 1, .reference_kind = HONE_REFERENCE_VOTE,
                                .interrupt_s = 0.38});
    struct history history =
        complete(&(struct scenario){sweep, by_workload, .rank_count = 3, .reference_kind = HONE_REFERENCE_VOTE});
    assert_int_equal(history.playoffs, 2);
    assert_int_equal(sweep->row_count, 64);
    assert_int_equal(sweep->baseline_count, 4);
    assert_winner(sweep, 0, 1, 1);
    assert_winner(sweep, 1, 2, 2);
    hone_sweep_destroy(sweep);
}

static struct fate bad_input_at_origin(const struct simulated_task *task)
{
    return is_at(task->point, 0, 0) ? (struct fate){.status = HONE_STATUS_COMPILE_ERROR, .bad_input = true}
                                    : bowl(task);
}

TEST(only_a_bad_input_of_the_defaults_ends_the_sweep)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    assert_int_equal(simulate(&(struct scenario){sweep, bad_input_at_origin, .rank_count = 1}).outcome.fault,
                     HONE_FAULT_INPUT);
    sweep->defaults = (hone_choice[]){1, 1};
    complete(&(struct scenario){sweep, bad_input_at_origin, .rank_count = 1});
    assert_int_equal(row_at(sweep, 0, 0)->result.status, HONE_STATUS_COMPILE_ERROR);
    hone_sweep_destroy(sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_ranks_measure_each_configuration_once),
        cmocka_unit_test(a_resumed_sweep_repeats_nothing_and_a_complete_one_does_nothing),
        cmocka_unit_test(a_budget_counts_the_store_and_starts_with_the_defaults),
        cmocka_unit_test(a_strategy_that_learns_keeps_a_sixth_of_its_budget_pending),
        cmocka_unit_test(bounds_are_sent_in_proportion_to_the_rows),
        cmocka_unit_test(a_rank_that_needs_no_lease_still_learns_of_each_best_time),
        cmocka_unit_test(each_model_has_its_own_search_and_compiler),
        cmocka_unit_test(each_variant_is_won_by_the_best_mean_speedup_over_its_cases),
        cmocka_unit_test(only_a_bad_input_of_the_defaults_ends_the_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
