/* Sweeps in which many configurations, or only a few, disagree with the vote. */
#include <math.h>

#include "core/sweep/ranking.h"
#include "tests/support/simulation.h"
#include "tests/support/unit.h"

enum {
    SEEDS = 20,
};

static const uint32_t small[] = {2, 3, 0}, large[] = {2, 2, 6, 8, 10, 10, 0};
static const char *const strategies[] = {"exhaustive", "bayes", "annealing", "genetic", "local"};

/* The fastest has every choice at 1. A wrong output is found at once, and equal ones differ by rounding. */
static struct fate outcome(const struct simulated_task *task, double wrong_output)
{
    const hone_choice *point = task->point;
    if (wrong_output != 0)
        return (struct fate){HONE_STATUS_WRONG_OUTPUT, .work_s = 0.01,
                             .wrong_signature = wrong_output + 0.001 * point[1]};
    return (struct fate){.time_ms = 1 + fabs(point[0] - 1.0) + fabs(point[1] - 1.0), .work_s = 0.5};
}

static struct fate half(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1);
}

static struct history vote(struct scenario scenario)
{
    scenario.reference_kind = HONE_REFERENCE_VOTE;
    scenario.rank_count = HONE_MAX(scenario.rank_count, 1);
    return simulate(&scenario);
}

static bool has_stopped(const struct history *history)
{
    if (history->outcome.fault) {
        assert_int_equal(hone_exit_code(history->outcome.fault), 1);
        assert_contains(history->outcome.message, "the vote cannot decide");
    }
    return history->outcome.fault != HONE_FAULT_NONE;
}

/* Runs the scenario twice, and destroys its sweep. The second run must end as the first did, with no work. */
static struct history run_and_repeat(struct scenario scenario)
{
    struct history first = vote(scenario), second = vote(scenario);
    assert_int_equal(has_stopped(&second), has_stopped(&first));
    assert_int_equal(second.rows_put + second.playoffs + second.votes, 0);
    size_t count, provisional = 0;
    const struct hone_ranking *rankings = hone_rankings(scenario.sweep, 1, &scenario.sweep->arena, &count);
    for (size_t i = 0; i < count; i++)
        provisional += rankings[i].provisional;
    assert_int_equal(provisional > 0, has_stopped(&first));
    hone_sweep_destroy(scenario.sweep);
    return first;
}

static bool stops(struct scenario scenario)
{
    struct history history = run_and_repeat(scenario);
    return has_stopped(&history);
}

TEST(an_even_split_stops_the_sweep_and_names_the_parameter)
{
    struct history history = run_and_repeat((struct scenario){simulated_sweep(small, 1, 1), .fate = half});
    assert_contains(history.outcome.message, "D0 separates them. If D0 is meant to change the output");
    assert_int_equal(history.playoffs, 0);
}

static struct fate third(const struct simulated_task *task)
{
    return outcome(task, task->point[1] == 2);
}

static struct fate lone(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1 && task->point[1] == 0);
}

static struct fate each_its_own(const struct simulated_task *task)
{
    return outcome(task, task->point[0] * (1 + task->point[1]));
}

TEST(it_takes_a_third_and_two_that_agree)
{
    assert_true(stops((struct scenario){simulated_sweep(small, 1, 1), .fate = third}));
    assert_false(stops((struct scenario){simulated_sweep((uint32_t[]){2, 4, 0}, 1, 1), .fate = third}));
    assert_false(stops((struct scenario){simulated_sweep((uint32_t[]){2, 1, 0}, 1, 1), .fate = lone}));
    assert_false(stops((struct scenario){simulated_sweep(small, 1, 1), .fate = each_its_own}));
}

TEST(a_reference_settles_it)
{
    struct hone_sweep *sweep = simulated_sweep(small, 1, 1);
    sweep->named_baseline = (hone_choice[]){0, 0};
    struct scenario scenario = {sweep, half, .rank_count = 1, .reference_kind = HONE_REFERENCE_BASELINE};
    assert_int_equal(simulate(&scenario).outcome.fault, HONE_FAULT_NONE);
    hone_sweep_destroy(sweep);
}

static struct fate half_of_those_that_compile(const struct simulated_task *task)
{
    return task->point[1] > 1 ? (struct fate){.status = HONE_STATUS_COMPILE_ERROR} : half(task);
}

TEST(configurations_without_an_output_do_not_count)
{
    assert_true(
        stops((struct scenario){simulated_sweep((uint32_t[]){2, 20, 0}, 1, 1), .fate = half_of_those_that_compile}));
}

static struct fate half_in_one_group(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1 && task->point[2] == 3);
}

static struct fate half_on_one_model(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1 && task->rank == 3);
}

static struct fate one_in_each_case(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1 && task->point[1] == task->point[2]);
}

TEST(each_expected_output_and_each_model_is_judged_alone)
{
    assert_true(stops((struct scenario){simulated_sweep(small, 1, 4), .fate = half_in_one_group}));
    assert_true(stops((struct scenario){simulated_sweep(small, 4, 1), .fate = half_in_one_group}));
    assert_false(stops((struct scenario){simulated_sweep(small, 1, 3), .fate = one_in_each_case}));
    for (int changes_output = 0; changes_output < 2; changes_output++) {
        struct hone_sweep *sweep = simulated_sweep((uint32_t[]){2, 3, 4, 0}, 1, 1);
        ((struct hone_dimension *)sweep->layout.dimensions)[2].changes_output = changes_output;
        assert_int_equal(stops((struct scenario){sweep, .fate = half_in_one_group}), changes_output);
    }
    struct history history = run_and_repeat(
        (struct scenario){simulated_sweep(small, 1, 1), half_on_one_model, .rank_count = 4, .model_count = 4});
    assert_contains(history.outcome.message, "on model 3");
}

static struct fate checkered(const struct simulated_task *task)
{
    return outcome(task, (task->point[0] + task->point[2]) % 2);
}

TEST(a_long_sweep_stops_early)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct history history = run_and_repeat((struct scenario){simulated_sweep(large, 1, 1), half, .seed = seed});
        assert_contains(history.outcome.message, "D0 separates them");
        assert_in_range(history.rows_put, 5, 200);
        history = run_and_repeat((struct scenario){simulated_sweep(large, 1, 1), checkered, .seed = seed});
        assert_contains(history.outcome.message, "no single parameter separates them");
        assert_in_range(history.rows_put, 5, 500);
    }
}

TEST(a_budget_does_not_hide_an_even_split)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_true(stops((struct scenario){simulated_sweep(large, 1, 1), half, .budget = 50, .seed = seed}));
}

static struct fate one_value_of_six(const struct simulated_task *task)
{
    return outcome(task, task->point[2] == 1);
}

/* The times of the others lead a strategy into it. */
static struct fate fastest_quarter(const struct simulated_task *task)
{
    return outcome(task, task->point[0] == 1 && task->point[1] == 1);
}

static struct fate scattered_tenth(const struct simulated_task *task)
{
    return outcome(task, (task->point[3] + task->point[4] + 3 * task->point[5]) % 10 == 9);
}

TEST(a_few_dissenters_stop_no_strategy_under_any_budget)
{
    struct fate (*const fates[])(const struct simulated_task *) = {one_value_of_six, fastest_quarter, scattered_tenth};
    static const uint64_t budgets[] = {3, 6, 12, 40};
    for (size_t f = 0; f < HONE_COUNT_OF(fates); f++)
        for (size_t s = 0; s < HONE_COUNT_OF(strategies); s++)
            for (uint64_t seed = 0; seed < SEEDS; seed++)
                assert_false(stops((struct scenario){simulated_sweep(large, 1, 1), fates[f], .strategy = strategies[s],
                                                     .budget = budgets[seed % HONE_COUNT_OF(budgets)], .seed = seed}));
}

TEST(a_few_dissenters_that_arrive_first_do_not_stop_the_sweep)
{
    assert_false(stops((struct scenario){simulated_sweep(large, 1, 1), scattered_tenth, .rank_count = 2000}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_even_split_stops_the_sweep_and_names_the_parameter),
        cmocka_unit_test(it_takes_a_third_and_two_that_agree),
        cmocka_unit_test(a_reference_settles_it),
        cmocka_unit_test(configurations_without_an_output_do_not_count),
        cmocka_unit_test(each_expected_output_and_each_model_is_judged_alone),
        cmocka_unit_test(a_long_sweep_stops_early),
        cmocka_unit_test(a_budget_does_not_hide_an_even_split),
        cmocka_unit_test(a_few_dissenters_stop_no_strategy_under_any_budget),
        cmocka_unit_test(a_few_dissenters_that_arrive_first_do_not_stop_the_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
