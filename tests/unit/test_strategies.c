/* The registry, the parts that strategies share, and what is particular to one of them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "strategies/bayes/model.h"
#include "strategies/common/moves.h"
#include "tests/support/landscape.h"
#include "tests/support/unit.h"

#define TEN "range(1, 11)"

static const struct hone_shard whole = {0};

static const char *found(const char *name, bool has_budget)
{
    return hone_strategy_name(hone_strategy_find(name, has_budget, NULL));
}

TEST(names_of_other_tuners_lead_to_the_nearest_strategy)
{
    assert_string_equal(found("auto", false), "exhaustive");
    assert_string_equal(found("AUTO", true), "bayes");
    assert_string_equal(found("deterministic", true), "exhaustive");
    assert_string_equal(found("Random", false), "random");
    assert_string_equal(found("MCMC", true), "annealing");
    assert_string_equal(found("genetic_algorithm", true), "genetic");
    assert_string_equal(found("greedy_ils", true), "local");
    assert_string_equal(found("bayes_opt", false), "bayes");

    struct hone_error error;
    assert_null(hone_strategy_find("anealing", true, &error));
    assert_int_equal(error.fault, HONE_FAULT_INPUT);
    assert_contains(error.message, "the nearest is 'annealing'");
    assert_contains(error.message, "auto, exhaustive, random, bayes");
}

TEST(a_shuffle_is_a_permutation_with_each_number_equally_likely_first)
{
    enum {
        COUNT = 70,
        KEYS = 7000
    };
    size_t first[COUNT] = {0};
    for (uint64_t key = 0; key < KEYS; key++) {
        struct hone_shuffle shuffle = hone_shuffle_start(COUNT, key);
        bool seen[COUNT] = {false};
        size_t drawn = 0;
        for (uint64_t number; hone_shuffle_next(&shuffle, &number); drawn++) {
            assert_true(number < COUNT && !seen[number]);
            seen[number] = true;
            first[number] += drawn == 0;
        }
        assert_int_equal(drawn, COUNT);
    }
    for (size_t number = 0; number < COUNT; number++)
        assert_in_range(first[number], 60, 140);
}

TEST(a_sweep_of_tens_of_millions_that_is_cut_short_is_a_fair_sample)
{
    struct landscape *landscape = landscape_create(STRINGS("range(4)", TEN, TEN, TEN, TEN, TEN, TEN, TEN), NULL, whole);
    struct run run = {.strategy = hone_strategy_find("exhaustive", false, NULL), .landscape = landscape};
    size_t quarters[4] = {0};
    run_start(&run);
    for (hone_choice configuration[8]; run.trials.count < 4000 && run_ask(&run, configuration);)
        quarters[configuration[0]]++;
    for (size_t i = 0; i < 4; i++)
        assert_in_range(quarters[i], 890, 1110);
    run_end(&run);
    landscape_destroy(landscape);
}

static double merit_among(double cost, double best, double worst)
{
    struct hone_cost_range range = {0};
    hone_cost_range_add(&range, worst);
    hone_cost_range_add(&range, NAN);
    hone_cost_range_add(&range, best);
    return hone_merit(&range, cost);
}

TEST(merit_is_the_share_of_the_best_performance)
{
    assert_near(merit_among(8, 2, 100), 0.25, 1e-12);
    assert_near(merit_among(-50, -200, -1), 0.25, 1e-12);
    assert_near(merit_among(-50, -200, 0), 0.25, 1e-12);
    assert_near(merit_among(2, -1, 3), 0.25, 1e-12);
    assert_near(merit_among(0, 0, 0), 1, 0);
    assert_near(merit_among(NAN, 2, 100), 0, 0);
}

TEST(a_move_takes_along_what_is_tied_to_it_and_nothing_else)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN), STRINGS("p0 <= p1"), whole);
    struct hone_history history;
    hone_history_init(&history, &(struct hone_strategy_setup){.space = landscape->space});
    size_t made = 0;
    for (int i = 0; i < 100; i++) {
        hone_choice configuration[] = {0, 0, 1, 2, 3};
        hone_move_apply(&history, (struct hone_move){0, 3}, configuration);
        assert_true(hone_space_contains(landscape->space, configuration));
        assert_memory_equal(configuration + 2, ((hone_choice[]){1, 2, 3}), 3 * sizeof(hone_choice));
        made += configuration[0] == 3;
    }
    assert_in_range(made, 80, 100);
    hone_history_free(&history);
    landscape_destroy(landscape);
}

static double first_three_matter(const struct hone_layout *layout, const hone_choice *configuration)
{
    return landscape_bowl(&(struct hone_layout){layout->dimensions, 3, 3}, configuration);
}

TEST(a_fitted_model_weighs_what_matters_and_predicts_new_points)
{
    enum {
        COUNT = 80,
        TESTED = 100
    };
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN), NULL, whole);
    struct hone_arena *arena = &landscape->arena;
    struct hone_history history;
    struct hone_features features;
    hone_history_init(&history, &(struct hone_strategy_setup){.space = landscape->space});
    hone_features_init(&features, &history, arena);
    struct hone_sample sample = hone_sample_create(&features, COUNT + TESTED, arena);
    const double trends[HONE_TREND_COUNT] = {[HONE_TREND_CONSTANT] = 1};
    for (hone_choice drawn[4]; sample.count < COUNT + TESTED && hone_history_draw(&history, drawn);) {
        sample.values[sample.count] = 1 / first_three_matter(&landscape->layout, drawn);
        hone_sample_add(&sample, &features, drawn, trends);
    }
    assert_true(hone_standardise(sample.values, sample.count));
    sample.count = sample.told_count = COUNT;

    double *hyper = hone_hyper_create(&features, arena), weights[4] = {0};
    hone_hyper_fit(hyper, &features, &sample, HONE_FIRST_FIT_STEPS);
    for (size_t f = 0; f < features.count; f++)
        weights[features.items[f].parameter] += exp(hyper[HONE_HYPER_WEIGHTS + f]);
    assert_true(5 * weights[3] < fmin(weights[0], fmin(weights[1], weights[2])));

    struct hone_model *model = hone_model_create(&features, hyper, &sample, arena);
    double squares = 0, row[COUNT];
    for (size_t i = COUNT; i < COUNT + TESTED; i++)
        squares += pow(hone_model_mean(model, sample.configurations + 4 * i, trends, row) - sample.values[i], 2);
    assert_true(squares / TESTED < 0.05);
    hone_history_free(&history);
    landscape_destroy(landscape);
}

/* A copy differs only in what does not matter. A strategy that ignored pending trials would propose nothing else, and
 * one that only believed their means about half. */
TEST(bayes_proposes_few_copies_of_pending_trials)
{
    enum {
        PENDING = 16,
        SEEDS = 8,
    };
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN), NULL, whole);
    struct run run = {
        .strategy = hone_strategy_find("bayes", true, NULL), .landscape = landscape, .cost = first_three_matter};
    size_t originals = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct hone_random random = {seed};
        hone_choice configuration[5];
        run_start(&run);
        while (run.trials.count < 30 && hone_space_sample(landscape->space, &random, configuration))
            run_tell(&run, configuration);
        struct hone_keyset essences = {.key_bytes = 3 * sizeof(hone_choice)};
        for (int i = 0; i < PENDING && run_ask(&run, configuration); i++)
            hone_keyset_add(&essences, configuration, NULL);
        originals += essences.count;
        hone_keyset_clear(&essences);
        run_end(&run);
    }
    assert_in_range(originals, SEEDS * PENDING * 2 / 3, SEEDS * PENDING);
    landscape_destroy(landscape);
}

/* The only size is best at 96. */
TEST(bayes_finds_a_best_size_that_is_no_power_of_two)
{
    struct landscape *landscape = landscape_create(STRINGS("range(16, 257, 16)", TEN, TEN, TEN), NULL, whole);
    struct run run = {hone_strategy_find("bayes", true, NULL), landscape, landscape_bowl, .setup.budget = 50};
    for (; run.setup.seed < 8; run.setup.seed++)
        assert_near(run_whole(run), 1, 0);
    landscape_destroy(landscape);
}

TEST(bayes_keeps_learning_with_hundreds_pending)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN), NULL, whole);
    struct run run = {.strategy = hone_strategy_find("bayes", true, NULL),
                      .landscape = landscape,
                      .cost = landscape_bowl,
                      .setup.budget = 1000,
                      .width = 160};
    assert_near(run_whole(run), 1, 0);
    landscape_destroy(landscape);
}

static double last_is_slow_to_try(const struct hone_layout *layout, const hone_choice *configuration)
{
    return exp2(configuration[layout->parameter_count - 1]);
}

static double fails_in_a_third(const struct hone_layout *layout, const hone_choice *configuration)
{
    return configuration[0] >= 7 ? NAN : landscape_bowl(layout, configuration);
}

static double failures_take_no_time(const struct hone_layout *layout, const hone_choice *configuration)
{
    return isnan(fails_in_a_third(layout, configuration)) ? 0 : 1;
}

/* Searches of 60 evaluations on four parameters. Returns the sums of their `best`, `failures` and `spent_s`. */
static struct run eight_searches(landscape_cost *cost, landscape_cost *effort_s, bool has_time_limit)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN), NULL, whole);
    struct run sums = {0},
               run = {hone_strategy_find("bayes", true, NULL), landscape, cost, .effort_s = effort_s, .width = 4};
    for (run.setup.has_time_limit = has_time_limit; run.setup.seed < 8; run.setup.seed++) {
        run_start(&run);
        run_search(&run, 60);
        run_end(&run);
        sums.best += run.best;
        sums.failures += run.failures;
        sums.spent_s += run.spent_s;
    }
    landscape_destroy(landscape);
    return sums;
}

TEST(under_a_time_limit_bayes_prefers_what_is_quick_to_try)
{
    struct run timed = eight_searches(first_three_matter, last_is_slow_to_try, true);
    assert_true(timed.spent_s < eight_searches(first_three_matter, last_is_slow_to_try, false).spent_s / 2);
    assert_true(timed.best < 8 * 1.02);
}

TEST(effort_does_not_count_without_a_time_limit_or_for_failures_that_take_no_time)
{
    struct run plain = eight_searches(fails_in_a_third, NULL, false);
    assert_int_equal(eight_searches(fails_in_a_third, last_is_slow_to_try, false).failures, plain.failures);
    assert_in_range(eight_searches(fails_in_a_third, failures_take_no_time, true).failures, 0, plain.failures * 5 / 4);
}

/* The hints know only the shallower of two valleys. */
static double shallow_valley(const struct hone_layout *layout, const hone_choice *configuration)
{
    hone_choice mirrored[HONE_MAX_DIMENSIONS];
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        mirrored[p] = (hone_choice)(layout->dimensions[p].count - 1 - configuration[p]);
    return 1.1 * landscape_bowl(layout, mirrored);
}

static double two_valleys(const struct hone_layout *layout, const hone_choice *configuration)
{
    return fmin(landscape_bowl(layout, configuration), shallow_valley(layout, configuration));
}

TEST(bayes_leaves_the_winner_of_its_hints_for_a_better_one)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN), NULL, whole);
    struct hone_hint hints[1000];
    hone_choice configurations[HONE_COUNT_OF(hints)][3];
    for (size_t i = 0; i < HONE_COUNT_OF(hints); i++) {
        hone_space_at(landscape->space, i, configurations[i]);
        hints[i] = (struct hone_hint){configurations[i], shallow_valley(&landscape->layout, configurations[i])};
    }
    struct run run = {hone_strategy_find("bayes", true, NULL), landscape, two_valleys,
                      .setup = {.budget = 80, .hints = hints, .hint_count = HONE_COUNT_OF(hints)}};
    for (; run.setup.seed < 5; run.setup.seed++)
        assert_near(run_whole(run), 1, 0);
    landscape_destroy(landscape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_other_tuners_lead_to_the_nearest_strategy),
        cmocka_unit_test(a_shuffle_is_a_permutation_with_each_number_equally_likely_first),
        cmocka_unit_test(a_sweep_of_tens_of_millions_that_is_cut_short_is_a_fair_sample),
        cmocka_unit_test(merit_is_the_share_of_the_best_performance),
        cmocka_unit_test(a_move_takes_along_what_is_tied_to_it_and_nothing_else),
        cmocka_unit_test(a_fitted_model_weighs_what_matters_and_predicts_new_points),
        cmocka_unit_test(bayes_proposes_few_copies_of_pending_trials),
        cmocka_unit_test(bayes_finds_a_best_size_that_is_no_power_of_two),
        cmocka_unit_test(bayes_keeps_learning_with_hundreds_pending),
        cmocka_unit_test(under_a_time_limit_bayes_prefers_what_is_quick_to_try),
        cmocka_unit_test(effort_does_not_count_without_a_time_limit_or_for_failures_that_take_no_time),
        cmocka_unit_test(bayes_leaves_the_winner_of_its_hints_for_a_better_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
