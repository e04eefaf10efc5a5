/* How the coordinator fits searches, votes and playoffs into a time limit. */
#include "tests/support/simulated_jobs.h"

TEST(a_time_limit_leaves_room_for_the_playoff_and_counts_earlier_runs)
{
    struct hone_sweep *sweep = simulated_sweep((uint32_t[]){100, 100, 0}, 1, 1);
    struct scenario scenario = {sweep, bowl, .rank_count = 2, .time_limit_s = 20};
    struct history history = complete(&scenario);
    assert_true(history.seconds > 15 && history.seconds <= 20);
    assert_int_equal(history.playoffs, 1);
    assert_int_equal(complete(&scenario).rows_put, 0);
    hone_sweep_destroy(sweep);
}

static struct fate brief(const struct simulated_task *task)
{
    return (struct fate){.time_ms = 1e-3 * (1 + task->point[0] + task->point[1]), .work_s = 0.1};
}

/* Messages take a third of each task's round trip, in which a rank with one task would idle. */
TEST(a_strategy_that_learns_keeps_every_rank_busy_and_fills_no_deep_lease)
{
    struct scenario job = {simulated_sweep((uint32_t[]){300, 300, 0}, 1, 1),
                           brief,
                           .rank_count = 40,
                           .depth = 500,
                           .strategy = "annealing",
                           .time_limit_s = 10,
                           .delay_s = 0.025};
    struct history history = complete(&job);
    assert_true(history.work_s > 0.9 * job.rank_count * job.time_limit_s);
    assert_in_range(history.most_pending, job.rank_count, 2 * job.rank_count);
    hone_sweep_destroy(job.sweep);
}

TEST(a_strategy_that_learns_piles_up_no_work_before_a_device_that_is_the_limit)
{
    struct scenario job = {simulated_sweep((uint32_t[]){300, 300, 0}, 1, 1),
                           brief,
                           .rank_count = 2,
                           .parallel = 64,
                           .strategy = "annealing",
                           .time_limit_s = 10,
                           .delay_s = 0.025};
    struct history history = complete(&job);
    assert_true(history.work_s > 0.9 * job.rank_count * job.time_limit_s);
    assert_in_range(history.most_pending, job.rank_count, 4 * job.rank_count);
    hone_sweep_destroy(job.sweep);
}

/* A run takes as many milliseconds as the seed says, and the defaults thrice that. */
static struct fate slow(const struct simulated_task *task)
{
    double time_ms = (double)task->seed * (is_at(task->point, 0, 0) ? 3 : 1);
    return (struct fate){.time_ms = time_ms, .work_s = 1e-3 * time_ms * (task->lease == HONE_MESSAGE_PLAYOFF ? 8 : 4)};
}

static struct scenario slow_job(uint64_t time_ms, uint32_t variants, uint32_t cases, uint32_t ranks, double limit_s)
{
    return (struct scenario){simulated_sweep((uint32_t[]){300, 300, 0}, variants, cases),
                             slow,
                             .rank_count = ranks,
                             .depth = 1,
                             .time_limit_s = limit_s,
                             .seed = time_ms};
}

TEST(slow_kernels_have_fewer_entrants_and_end_at_the_time_limit)
{
    const struct scenario jobs[] = {slow_job(250, 1, 1, 1, 20), slow_job(100, 4, 1, 1, 30), slow_job(100, 1, 4, 1, 30),
                                    slow_job(100, 6, 2, 4, 30), slow_job(10, 20, 3, 3, 20)};
    for (const struct scenario *job = jobs; job < jobs + HONE_COUNT_OF(jobs); job++) {
        assert_in_range(100 * complete(job).seconds / job->time_limit_s, 85, 110);
        assert_int_equal(job->sweep->playoff_count, hone_layout_variant_count(&job->sweep->layout));
        assert_true(job->sweep->playoffs[0].entrant_count < 8 * hone_layout_case_count(&job->sweep->layout));
        hone_sweep_destroy(job->sweep);
    }
}

static struct fate metered(const struct simulated_task *task)
{
    return (struct fate){.time_ms = 1e-3 * (1 + task->point[0] + task->point[1]), .work_s = 1.4};
}

TEST(time_is_kept_for_measuring_the_energy_of_each_entrant)
{
    struct scenario job = slow_job(0, 1, 1, 1, 30);
    job.fate = metered;
    job.metering_s = 1.4;
    assert_in_range(100 * complete(&job).seconds / job.time_limit_s, 85, 102);
    assert_in_range(job.sweep->playoffs[0].entrant_count, 3, 6);
    hone_sweep_destroy(job.sweep);
}

TEST(fast_kernels_keep_all_entrants_and_most_of_the_limit_for_the_search)
{
    struct scenario job = slow_job(1, 2, 4, 1, 20);
    complete(&job);
    assert_true(job.sweep->rows[job.sweep->row_count - 1].result.finished_s > 0.85 * 20);
    assert_int_equal(job.sweep->playoffs[1].entrant_count, 9 * 4);
    hone_sweep_destroy(job.sweep);
}

TEST(a_playoff_that_cannot_fit_the_time_limit_is_left_to_the_next_run)
{
    struct scenario job = slow_job(1000, 1, 1, 1, 15);
    struct history first = complete(&job), second = complete(&job);
    assert_true(first.seconds < 15.2 && first.rows_put > 0);
    assert_int_equal(first.playoffs + second.rows_put, 0);
    assert_winner(job.sweep, 0, 0, 0);
    hone_sweep_destroy(job.sweep);
}

TEST(every_variant_gets_a_result_before_time_is_kept_for_playoffs)
{
    struct scenario job = slow_job(100, 8, 1, 1, 10);
    assert_true(complete(&job).seconds < 12);
    assert_int_equal(job.sweep->row_count, 8);
    hone_sweep_destroy(job.sweep);
}

TEST(a_vote_that_the_time_limit_has_no_room_for_is_held_before_a_winner_is_confirmed)
{
    struct scenario job = slow_job(100, 1, 1, 1, 10);
    job.reference_kind = HONE_REFERENCE_VOTE;
    struct history first = complete(&job);
    assert_true(first.seconds < 10.2 && first.rows_put > 1);
    assert_int_equal(first.playoffs + job.sweep->baseline_count, 0);
    struct history second = complete(&job);
    assert_true(second.votes == 1 && second.playoffs == 1 && job.sweep->baseline_count == 1);
    hone_sweep_destroy(job.sweep);
}

TEST(a_search_that_ends_early_holds_its_postponed_vote)
{
    struct scenario job = slow_job(100, 1, 1, 1, 23);
    job.reference_kind = HONE_REFERENCE_VOTE;
    job.budget = 2;
    struct history history = complete(&job);
    assert_true(history.votes == 2 && history.playoffs == 1 && job.sweep->baseline_count == 1);
    hone_sweep_destroy(job.sweep);
}

static uint32_t defaults_votes;

static struct fate defaults_vote_once(const struct simulated_task *task)
{
    struct fate fate = slow(task);
    /* The simulation asks twice in a vote. */
    if (task->lease == HONE_MESSAGE_VOTE && is_at(task->point, 0, 0) && ++defaults_votes > 2)
        fate.status = HONE_STATUS_WRONG_OUTPUT;
    return fate;
}

TEST(no_playoff_is_checked_against_defaults_that_failed_in_their_vote)
{
    struct scenario job = slow_job(100, 1, 1, 1, 23);
    job.fate = defaults_vote_once;
    job.reference_kind = HONE_REFERENCE_VOTE;
    job.budget = 2;
    struct history first = complete(&job);
    assert_true(first.votes == 2 && first.playoffs == 0);
    assert_false(is_at(job.sweep->baselines[0].point, 0, 0));
    assert_int_equal(complete(&job).playoffs, 1);
    hone_sweep_destroy(job.sweep);
}

/* The second parameter changes the output, and its second group has no finalist. */
static struct fate slow_and_rejected(const struct simulated_task *task)
{
    struct fate fate = {.time_ms = 1000, .work_s = 1};
    if (task->point[1] && task->lease == HONE_MESSAGE_MEASURE)
        fate.status = HONE_STATUS_WRONG_OUTPUT;
    return fate;
}

TEST(a_postponed_vote_must_uphold_rejections_too)
{
    struct scenario job = {simulated_sweep((uint32_t[]){2, 2, 0}, 1, 1), slow_and_rejected, .rank_count = 1,
                           .time_limit_s = 20, .reference_kind = HONE_REFERENCE_VOTE};
    ((struct hone_dimension *)job.sweep->layout.dimensions)[1].changes_output = true;
    job.sweep->settings.verify = true;
    assert_int_equal(complete(&job).rows_put, 4);
    assert_int_equal(job.sweep->baseline_count, 0);
    struct history second = complete(&job);
    assert_int_equal(second.playoffs, 1);
    assert_int_equal(second.rows_put, 2); /* the rejections are judged again, once */
    assert_int_equal(job.sweep->baseline_count, 2);
    assert_int_equal(complete(&job).rows_put, 0);
    hone_sweep_destroy(job.sweep);
}

TEST(a_time_limit_that_gives_no_result_leaves_that_to_the_next_run)
{
    for (enum hone_reference_kind reference = HONE_REFERENCE_NONE; reference <= HONE_REFERENCE_VOTE; reference++) {
        if (reference == HONE_REFERENCE_BASELINE)
            continue;
        struct scenario job = slow_job(1000, 1, 1, 1, 5);
        job.reference_kind = reference;
        struct history first = complete(&job);
        assert_true(first.seconds < 6.2 && first.rows_put == 0);
        assert_int_equal(complete(&job).rows_put, 1);
        complete(&job);
        assert_winner(job.sweep, 0, 0, 0);
        hone_sweep_destroy(job.sweep);
    }
}

TEST(the_first_result_is_awaited_once_the_vote_is_over)
{
    struct scenario job = slow_job(1000, 1, 1, 1, 13);
    job.reference_kind = HONE_REFERENCE_VOTE;
    assert_int_equal(complete(&job).rows_put, 1);
    hone_sweep_destroy(job.sweep);
}

static struct fate hangs(const struct simulated_task *task)
{
    (void)task;
    return (struct fate){.status = HONE_STATUS_TIMEOUT, .work_s = 10};
}

TEST(the_wait_for_a_first_result_ends_after_a_few_failures)
{
    struct scenario job = {simulated_sweep((uint32_t[]){300, 0}, 1, 1), hangs, .rank_count = 1, .depth = 32,
                           .time_limit_s = 1};
    assert_int_equal(complete(&job).rows_put, 0);
    assert_int_equal(complete(&job).rows_put, 3);
    hone_sweep_destroy(job.sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_limit_leaves_room_for_the_playoff_and_counts_earlier_runs),
        cmocka_unit_test(a_strategy_that_learns_keeps_every_rank_busy_and_fills_no_deep_lease),
        cmocka_unit_test(a_strategy_that_learns_piles_up_no_work_before_a_device_that_is_the_limit),
        cmocka_unit_test(slow_kernels_have_fewer_entrants_and_end_at_the_time_limit),
        cmocka_unit_test(time_is_kept_for_measuring_the_energy_of_each_entrant),
        cmocka_unit_test(fast_kernels_keep_all_entrants_and_most_of_the_limit_for_the_search),
        cmocka_unit_test(a_playoff_that_cannot_fit_the_time_limit_is_left_to_the_next_run),
        cmocka_unit_test(every_variant_gets_a_result_before_time_is_kept_for_playoffs),
        cmocka_unit_test(a_vote_that_the_time_limit_has_no_room_for_is_held_before_a_winner_is_confirmed),
        cmocka_unit_test(a_search_that_ends_early_holds_its_postponed_vote),
        cmocka_unit_test(no_playoff_is_checked_against_defaults_that_failed_in_their_vote),
        cmocka_unit_test(a_postponed_vote_must_uphold_rejections_too),
        cmocka_unit_test(a_time_limit_that_gives_no_result_leaves_that_to_the_next_run),
        cmocka_unit_test(the_first_result_is_awaited_once_the_vote_is_over),
        cmocka_unit_test(the_wait_for_a_first_result_ends_after_a_few_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
