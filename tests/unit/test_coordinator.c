#include <math.h>

#include "core/sweep/ranking.h"
#include "tests/support/simulated_jobs.h"

static const uint32_t ten_by_ten[] = {10, 10, 0};

static const struct hone_row *row_at(const struct hone_sweep *sweep, hone_choice x, hone_choice y)
{
    size_t row = hone_sweep_find_row(sweep, 0, (hone_choice[]){x, y});
    assert_int_not_equal(row, HONE_ABSENT);
    return &sweep->rows[row];
}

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

static struct fate flaky(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    if (is_at(task->point, 7, 3) && task->lease == HONE_MESSAGE_PLAYOFF)
        fate.status = HONE_STATUS_WRONG_OUTPUT;
    return fate;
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
        cmocka_unit_test(thousands_of_ranks_measure_each_configuration_once),
        cmocka_unit_test(a_resumed_sweep_repeats_nothing_and_a_complete_one_does_nothing),
        cmocka_unit_test(a_budget_counts_the_store_and_starts_with_the_defaults),
        cmocka_unit_test(a_strategy_that_learns_keeps_a_sixth_of_its_budget_pending),
        cmocka_unit_test(bounds_are_sent_in_proportion_to_the_rows),
        cmocka_unit_test(a_rank_that_needs_no_lease_still_learns_of_each_best_time),
        cmocka_unit_test(the_playoff_removes_luck),
        cmocka_unit_test(when_the_defaults_fail_speedups_are_over_the_voted_baseline),
        cmocka_unit_test(a_leader_that_fails_in_the_playoff_loses_its_row),
        cmocka_unit_test(an_idle_rank_holds_the_playoff_while_the_last_result_is_awaited),
        cmocka_unit_test(an_early_playoff_is_held_again_if_a_late_result_leads_or_an_entrant_fails),
        cmocka_unit_test(a_late_result_shares_the_failure_of_an_early_entrant_with_its_code),
        cmocka_unit_test(the_leaders_of_an_older_hone_are_checked_again_before_one_wins),
        cmocka_unit_test(what_an_older_hone_rejected_may_win_and_an_interruption_loses_none_of_it),
        cmocka_unit_test(what_an_older_hone_rejected_is_judged_once_more_though_the_budget_is_spent),
        cmocka_unit_test(the_leases_of_a_silent_rank_go_to_others_and_the_first_answer_counts),
        cmocka_unit_test(a_configuration_is_blamed_for_the_second_device_that_it_breaks),
        cmocka_unit_test(with_one_device_the_suspect_goes_last_and_is_remembered),
        cmocka_unit_test(a_broken_device_blames_nobody),
        cmocka_unit_test(each_model_has_its_own_search_and_compiler),
        cmocka_unit_test(each_variant_is_won_by_the_best_mean_speedup_over_its_cases),
        cmocka_unit_test(a_vote_is_held_once_and_refused_if_nothing_may_vote),
        cmocka_unit_test(a_configuration_breaks_two_devices_however_many_workloads_it_has),
        cmocka_unit_test(a_named_baseline_that_breaks_devices_is_refused_at_the_second),
        cmocka_unit_test(a_playoff_finds_the_baseline_that_the_store_lacks),
        cmocka_unit_test(a_leader_that_cannot_give_the_baseline_loses_its_row),
        cmocka_unit_test(ranks_that_wait_for_a_stalled_vote_are_not_given_up),
        cmocka_unit_test(a_playoff_that_outlasts_the_patience_still_ends),
        cmocka_unit_test(a_playoff_holds_when_more_are_tied_than_take_part),
        cmocka_unit_test(the_playoff_and_the_ranking_agree_on_a_base_when_the_defaults_fail),
        cmocka_unit_test(only_a_bad_input_of_the_defaults_ends_the_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
