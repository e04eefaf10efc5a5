/* How the coordinator gets a baseline, by a vote or for a playoff. */
#include "core/sweep/ranking.h"
#include "tests/support/simulated_jobs.h"

static struct fate needle(const struct simulated_task *task)
{
    return is_at(task->point, 13, 21) ? bowl(task) : (struct fate){.status = HONE_STATUS_COMPILE_ERROR, .work_s = 0.01};
}

static struct fate idler(const struct simulated_task *task)
{
    (void)task;
    return (struct fate){.status = HONE_STATUS_WRONG_OUTPUT, .work_s = 0.01};
}

TEST(a_vote_is_held_once_and_refused_if_nothing_may_vote)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    assert_int_equal(
        complete(&(struct scenario){sweep, bowl, .rank_count = 4, .budget = 10, .reference_kind = HONE_REFERENCE_VOTE})
            .votes,
        1);
    assert_int_equal(
        complete(&(struct scenario){sweep, bowl, .rank_count = 4, .reference_kind = HONE_REFERENCE_VOTE}).votes, 0);
    hone_sweep_destroy(sweep);

    sweep = simulated_sweep((uint32_t[]){30, 30, 0}, 1, 1);
    assert_true(
        complete(&(struct scenario){sweep, needle, .rank_count = 4, .reference_kind = HONE_REFERENCE_VOTE}).votes > 1);
    assert_winner(sweep, 0, 13, 21);
    hone_sweep_destroy(sweep);

    sweep = simulated_sweep(ten_by_ten, 1, 1);
    struct history history =
        simulate(&(struct scenario){sweep, idler, .rank_count = 1, .reference_kind = HONE_REFERENCE_VOTE});
    assert_int_equal(history.outcome.fault, HONE_FAULT_INPUT);
    assert_contains(history.outcome.message, "nothing to compare");
    hone_sweep_destroy(sweep);
}

TEST(a_playoff_finds_the_baseline_that_the_store_lacks)
{
    for (enum hone_reference_kind reference = HONE_REFERENCE_KERNEL; reference <= HONE_REFERENCE_VOTE; reference++) {
        struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
        sweep->named_baseline = (hone_choice[]){1, 1};
        complete(&(struct scenario){sweep, bowl, .rank_count = 2});
        sweep->playoff_count = 0;
        assert_int_equal(
            complete(&(struct scenario){sweep, bowl, .rank_count = 1, .reference_kind = reference}).measured, 0);
        assert_winner(sweep, 0, 7, 3);
        hone_sweep_destroy(sweep);
    }
}

TEST(a_leader_that_cannot_give_the_baseline_loses_its_row)
{
    struct hone_sweep *sweep = simulated_sweep((uint32_t[]){30, 30, 0}, 1, 1);
    complete(&(struct scenario){sweep, bowl, .rank_count = 2});
    sweep->playoff_count = 0;
    complete(&(struct scenario){sweep, needle, .rank_count = 1, .reference_kind = HONE_REFERENCE_VOTE});
    assert_winner(sweep, 0, 13, 21);
    hone_sweep_destroy(sweep);
}

static struct fate hung_first_rank(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    fate.work_s = task->rank == 0 ? 1e9 : fate.work_s;
    return fate;
}

TEST(ranks_that_wait_for_a_stalled_vote_are_not_given_up)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 1);
    complete(&(struct scenario){sweep, hung_first_rank, .rank_count = 4, .reference_kind = HONE_REFERENCE_VOTE});
    bool worked[4] = {0};
    for (size_t i = 0; i < sweep->row_count; i++)
        worked[sweep->rows[i].result.rank] = true;
    assert_true(worked[1] && worked[2] && worked[3]);
    hone_sweep_destroy(sweep);
}

static struct fate failing_defaults(const struct simulated_task *task)
{
    return is_at(task->point, 0, 0) ? (struct fate){.status = HONE_STATUS_UNSUPPORTED} : bowl(task);
}

TEST(when_the_defaults_fail_speedups_are_over_the_voted_baseline)
{
    struct hone_sweep *sweep = simulated_sweep(ten_by_ten, 1, 2);
    complete(&(struct scenario){sweep, failing_defaults, .rank_count = 1, .budget = 20,
                                .reference_kind = HONE_REFERENCE_VOTE});
    size_t count;
    const struct hone_ranking *ranking = hone_rankings(sweep, 1, &sweep->arena, &count);
    assert_int_equal(ranking->base_kind, HONE_SPEEDUP_BASE_BASELINE);
    assert_true(
        is_at(ranking->base->main->measured->point, sweep->baselines[0].point[0], sweep->baselines[0].point[1]));
    assert_non_null(ranking->base->main->entrant);
    hone_sweep_destroy(sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vote_is_held_once_and_refused_if_nothing_may_vote),
        cmocka_unit_test(a_playoff_finds_the_baseline_that_the_store_lacks),
        cmocka_unit_test(a_leader_that_cannot_give_the_baseline_loses_its_row),
        cmocka_unit_test(ranks_that_wait_for_a_stalled_vote_are_not_given_up),
        cmocka_unit_test(when_the_defaults_fail_speedups_are_over_the_voted_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
