/* When the coordinator holds a playoff, and what comes of it. */
#include "core/sweep/ranking.h"
#include "tests/support/simulated_jobs.h"

static struct fate with_luck(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    if (is_at(task->point, 6, 3) && task->lease == HONE_MESSAGE_MEASURE)
        fate.time_ms = 0.5;
    return fate;
}

TEST(the_playoff_removes_luck)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, with_luck, .rank_count = 3});
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

TEST(a_leader_that_fails_in_the_playoff_loses_its_row)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    assert_int_equal(complete(&(struct scenario){sweep, flaky, .rank_count = 3}).playoffs, 2);
    assert_int_equal(row_at(sweep, 7, 3)->result.status, HONE_STATUS_WRONG_OUTPUT);
    assert_int_equal(sweep->row_count, 100);

    struct history retried =
        complete(&(struct scenario){sweep, bowl, .rank_count = 3, .retry = 1U << HONE_STATUS_WRONG_OUTPUT});
    assert_int_equal(retried.measured, 1);
    assert_int_equal(sweep->row_count, 100);
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

/* One task takes 10 s, and a playoff about 5 s. With seed 1 that task is the fastest; with 2 the fastest is flaky. */
static struct fate straggling(const struct simulated_task *task)
{
    struct fate fate = task->seed == 2 ? flaky(task) : bowl(task);
    bool straggles = task->seed == 1 ? is_at(task->point, 7, 3) : is_at(task->point, 0, 9);
    fate.work_s = task->lease == HONE_MESSAGE_PLAYOFF ? 0.5 : straggles ? 10 : 0.001;
    return fate;
}

static struct history complete_with_straggler(uint64_t seed, hone_choice x, hone_choice y)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    struct history history = complete(&(struct scenario){sweep, straggling, .rank_count = 3, .depth = 1, .seed = seed});
    assert_winner(sweep, 0, x, y);
    hone_sweep_destroy(sweep);
    return history;
}

TEST(an_idle_rank_holds_the_playoff_while_the_last_result_is_awaited)
{
    struct history history = complete_with_straggler(0, 7, 3);
    assert_int_equal(history.playoffs, 1);
    assert_true(history.seconds < 11);
}

TEST(an_early_playoff_is_held_again_if_a_late_result_leads_or_an_entrant_fails)
{
    assert_int_equal(complete_with_straggler(1, 7, 3).playoffs, 2);
    assert_int_equal(complete_with_straggler(2, 6, 3).playoffs, 2);
}

/* The straggler has the code of the flaky leader, and would have the luck to pass a playoff. */
static struct fate straggling_twin(const struct simulated_task *task)
{
    struct fate fate = straggling(task);
    if (is_at(task->point, 7, 3) || is_at(task->point, 0, 9))
        fate.time_ms = 1, fate.identity = 1;
    return fate;
}

TEST(a_late_result_shares_the_failure_of_an_early_entrant_with_its_code)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, straggling_twin, .rank_count = 3, .depth = 1, .seed = 2});
    assert_winner(sweep, 0, 6, 3);
    assert_string_equal(row_at(sweep, 0, 9)->result.message, "in the playoff: as planned");
    hone_sweep_destroy(sweep);
}

static struct fate slow_playoff(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    fate.work_s = task->lease == HONE_MESSAGE_PLAYOFF && is_at(task->point, 7, 3) ? 1500 : fate.work_s;
    return fate;
}

TEST(a_playoff_that_outlasts_the_patience_still_ends)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, slow_playoff, .rank_count = 2});
    assert_winner(sweep, 0, 7, 3);
    hone_sweep_destroy(sweep);
}

/* The defaults, which are taken up first, are the last to arrive. */
static struct fate plateau(const struct simulated_task *task)
{
    return (struct fate){.time_ms = 1, .work_s = task->rank == 19 ? 0.01 : 1};
}

TEST(a_playoff_holds_when_more_are_tied_than_take_part)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, plateau, .rank_count = 20});
    size_t count;
    assert_false(hone_rankings(sweep, 1, &sweep->arena, &count)->provisional);
    hone_sweep_destroy(sweep);
}

/* The defaults fail. Those with x = 1 are fast in the first case, the others in the second, so the base decides.
 */
static struct fate lopsided(const struct simulated_task *task)
{
    const hone_choice *point = task->point;
    bool is_fast = (point[0] == 1) == (point[2] == 0);
    return (struct fate){.status = is_at(point, 0, 0) ? HONE_STATUS_CRASH : HONE_STATUS_OK,
                         .time_ms = (is_fast ? 1 : 10) + point[1] / 100.0,
                         .work_s = point[2] ? 0.1 + 0.3 * (point[1] % 3) : 0.5 - 0.1 * (point[1] % 3)};
}

TEST(the_playoff_and_the_ranking_agree_on_a_base_when_the_defaults_fail)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct hone_sweep *sweep = simulated_sweep((uint32_t[]){2, 20, 0}, 1, 2);
        complete(&(struct scenario){sweep, lopsided, .rank_count = 8, .depth = 1, .seed = seed});
        size_t count;
        const struct hone_ranking *ranking = hone_rankings(sweep, 1, &sweep->arena, &count);
        assert_false(ranking->provisional);
        assert_non_null(ranking->base->main->entrant);
        hone_sweep_destroy(sweep);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_playoff_removes_luck),
        cmocka_unit_test(a_leader_that_fails_in_the_playoff_loses_its_row),
        cmocka_unit_test(an_idle_rank_holds_the_playoff_while_the_last_result_is_awaited),
        cmocka_unit_test(an_early_playoff_is_held_again_if_a_late_result_leads_or_an_entrant_fails),
        cmocka_unit_test(a_late_result_shares_the_failure_of_an_early_entrant_with_its_code),
        cmocka_unit_test(a_playoff_that_outlasts_the_patience_still_ends),
        cmocka_unit_test(a_playoff_holds_when_more_are_tied_than_take_part),
        cmocka_unit_test(the_playoff_and_the_ranking_agree_on_a_base_when_the_defaults_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
