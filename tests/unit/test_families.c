/* The searches of a Select axis, in simulated jobs. A point is (x, y, the axis's value). */
#include "core/sweep/cover.h"
#include "tests/support/simulated_jobs.h"

enum {
    SIDE = 12,
    SIBLINGS = 5,
};

static struct hone_sweep *family(uint32_t sibling_count)
{
    return simulated_select_sweep((uint32_t[]){SIDE, SIDE, 0}, 1, sibling_count, 1);
}

static size_t policy_count(struct hone_sweep *sweep)
{
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, HONE_COVER_DEPTH, &sweep->arena, &count);
    struct hone_cover cover = hone_cover_begin((uint32_t)count, sweep->layout.parameter_count);
    for (uint32_t v = 0; v < count; v++) {
        assert_false(rankings[v].provisional);
        hone_cover_offer_ranking(&cover, v, sweep, &rankings[v]);
    }
    count = hone_cover_solve(&cover);
    hone_cover_free(&cover);
    return count;
}

TEST(one_rank_compiles_a_configuration_for_all_values)
{
    struct scenario job = {family(20), bowl, .rank_count = 7};
    struct history history = complete(&job);
    assert_int_equal(history.measured, 20 * SIDE * SIDE);
    assert_int_equal(history.compiles, SIDE * SIDE);
    assert_winner(job.sweep, 19, 7, 3);
    hone_sweep_destroy(job.sweep);
}

/* At each value a whole line of configurations beats (11, 11), which alone is close at all of them. */
static struct fate with_all_rounder(const struct simulated_task *task)
{
    const hone_choice *point = task->point;
    double time_ms = point[0] == point[2] ? 1 + 0.001 * point[1] : is_at(point, 11, 11) ? 1.015 : 2;
    return (struct fate){.time_ms = time_ms, .work_s = 0.01};
}

TEST(a_policy_that_serves_all_values_plays_behind_their_leaders)
{
    struct scenario job = {family(SIBLINGS), with_all_rounder, .rank_count = 3};
    complete(&job);
    assert_winner(job.sweep, 2, 2, 0);
    assert_int_equal(policy_count(job.sweep), 1);

    /* One playoff is lost, and in another the policy had no seat. */
    job.sweep->playoff_count--;
    job.sweep->playoffs[0].entrant_count = 1;
    assert_int_equal(complete(&job).playoffs, 2);
    assert_int_equal(policy_count(job.sweep), 1);
    hone_sweep_destroy(job.sweep);
}

/* Nothing leads a search to a good configuration, but each is as good at every value. */
static struct fate scattered(const struct simulated_task *task)
{
    uint64_t number = (uint64_t)task->point[0] * SIDE + task->point[1];
    return (struct fate){.time_ms = pow(1.03, (double)(hone_mix(number + 1) % 200)), .work_s = 0.05};
}

TEST(values_try_each_others_winners_within_a_budget_or_a_time_limit)
{
    size_t policies = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct scenario job = {family(SIBLINGS), scattered, .rank_count = 2, .strategy = "annealing", .seed = seed};
        job.budget = seed % 2 ? 24 : 0;
        job.time_limit_s = seed % 2 ? 0 : 8;
        struct history history = complete(&job);
        assert_true(job.budget ? history.rows_put == SIBLINGS * job.budget : history.seconds < 9);
        policies += policy_count(job.sweep);
        hone_sweep_destroy(job.sweep);
    }
    assert_in_range(policies, 10, 13); /* a search's very last find is not passed on */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rank_compiles_a_configuration_for_all_values),
        cmocka_unit_test(a_policy_that_serves_all_values_plays_behind_their_leaders),
        cmocka_unit_test(values_try_each_others_winners_within_a_budget_or_a_time_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
