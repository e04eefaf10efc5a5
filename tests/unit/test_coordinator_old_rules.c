/* Resuming a sweep whose rows hone 0.1.0 has checked. */
#include "core/sweep/ranking.h"
#include "tests/support/simulated_jobs.h"

TEST(the_leaders_of_an_older_hone_are_checked_again_before_one_wins)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    sweep->settings.verify = true;
    complete(&(struct scenario){sweep, bowl, .rank_count = 2});
    for (uint32_t i = 0; i < sweep->playoffs[0].entrant_count; i++)
        ((struct hone_entrant *)sweep->playoffs[0].entrants)[i].row.result.input_sets = 0;

    struct history history = complete(&(struct scenario){sweep, flaky, .rank_count = 2});
    assert_int_equal(history.measured, 0);
    assert_int_equal(row_at(sweep, 7, 3)->result.status, HONE_STATUS_WRONG_OUTPUT);
    size_t count;
    assert_false(hone_rankings(sweep, 1, &sweep->arena, &count)->provisional);
    assert_int_equal(complete(&(struct scenario){sweep, flaky, .rank_count = 2}).playoffs, 0);
    hone_sweep_destroy(sweep);
}

static struct fate too_strict(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    if (task->point[1] % 2)
        fate.status = HONE_STATUS_WRONG_OUTPUT;
    return fate;
}

/* Runs the scenario as hone 0.1.0 would have, and returns how many rows it rejected. */
static uint64_t complete_by_old_rules(struct scenario scenario)
{
    struct hone_sweep *sweep = scenario.sweep;
    uint64_t rejected = 0;
    scenario.fate = too_strict;
    complete(&scenario);
    for (struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        row->result.input_sets = 0;
        rejected += row->result.status == HONE_STATUS_WRONG_OUTPUT;
    }
    for (size_t p = 0; p < sweep->playoff_count; p++)
        for (uint32_t i = 0; i < sweep->playoffs[p].entrant_count; i++)
            ((struct hone_entrant *)sweep->playoffs[p].entrants)[i].row.result.input_sets = 0;
    assert_true(rejected > 0);
    return rejected;
}

TEST(what_an_older_hone_rejected_may_win_and_an_interruption_loses_none_of_it)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    sweep->settings.verify = true;
    struct scenario scenario = {sweep, bowl, .rank_count = 2};
    uint64_t rejected = complete_by_old_rules(scenario);
    scenario.interrupt_s = hone_sweep_seconds(sweep) + 0.5;
    uint64_t first = simulate(&scenario).rows_put;
    assert_in_range(first, 1, rejected - 1);
    assert_int_equal(sweep->row_count, 100);
    assert_int_equal(complete(&scenario).measured, rejected - first);
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

TEST(what_an_older_hone_rejected_is_judged_once_more_though_the_budget_is_spent)
{
    const struct scenario scenarios[] = {{.budget = 40},
                                         {.budget = 40, .strategy = "annealing"},
                                         {.time_limit_s = 10},
                                         {.time_limit_s = 10, .strategy = "annealing"}};
    for (size_t i = 0; i < 2 * HONE_COUNT_OF(scenarios); i++) {
        struct scenario scenario = scenarios[i / 2];
        struct hone_sweep *sweep = scenario.sweep = simulated_sweep((uint32_t[]){100, 100, 0}, 1 + i % 2, 1 + i % 2);
        sweep->settings.verify = true;
        scenario.rank_count = 3;
        scenario.reference_kind = HONE_REFERENCE_KERNEL;
        scenario.fate = too_strict;
        uint64_t rejected = complete_by_old_rules(scenario);
        size_t row_count = sweep->row_count;
        struct history resumed = complete(&scenario);
        assert_int_equal(resumed.measured, rejected);
        assert_int_equal(resumed.rows_put, rejected);
        assert_int_equal(sweep->row_count, row_count);
        struct history again = complete(&scenario);
        assert_int_equal(again.measured + again.playoffs, 0);
        hone_sweep_destroy(sweep);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_leaders_of_an_older_hone_are_checked_again_before_one_wins),
        cmocka_unit_test(what_an_older_hone_rejected_may_win_and_an_interruption_loses_none_of_it),
        cmocka_unit_test(what_an_older_hone_rejected_is_judged_once_more_though_the_budget_is_spent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
