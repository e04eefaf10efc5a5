/* What every registered strategy must do. Each test runs once for each of them, which it finds in `state`. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/landscape.h"
#include "tests/support/unit.h"

#define TEN "range(1, 11)"

static const struct hone_shard whole = {0};

static struct landscape *mixed(struct hone_shard shard)
{
    return landscape_create(STRINGS("[16, 32, 48, 64]", "[3, 1, 2]", "['row', 'column', 'tiled']", "[False, True]",
                                    "[-0.5, 0.0, 2.5]", "[7]"),
                            STRINGS("p0 * p1 <= 128", "p3 or p2 != 'tiled'"), shard);
}

static struct landscape *roomy(void)
{
    return landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN, TEN), STRINGS("p0 + p1 < 16"), whole);
}

static struct run run_of(void **state, const struct landscape *landscape, landscape_cost *cost, uint64_t budget)
{
    return (struct run){.strategy = *state, .landscape = landscape, .cost = cost, .setup.budget = budget};
}

static void assert_uses_up(struct run run)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    run_start(&run);
    assert_int_equal(run_search(&run, SIZE_MAX), hone_space_count(run.landscape->space));
    assert_false(run_ask(&run, configuration));
    run_end(&run);
}

static bool same_trials(struct run a, struct run b)
{
    run_start(&a);
    run_start(&b);
    run_search(&a, a.setup.budget);
    run_search(&b, b.setup.budget);
    bool same = memcmp(a.trials.keys, b.trials.keys, a.setup.budget * a.trials.key_bytes) == 0;
    run_end(&a);
    run_end(&b);
    return same;
}

/* The geometric mean of the best costs. */
static double typical_best(struct run run)
{
    enum {
        SEEDS = 5
    };
    double sum = 0;
    for (run.setup.seed = 0; run.setup.seed < SEEDS; run.setup.seed++)
        sum += log(run_whole(run));
    return exp(sum / SEEDS);
}

static double typical_random_best(struct run run)
{
    run.strategy = hone_strategy_find("random", true, NULL);
    return typical_best(run);
}

static double always_failing(const struct hone_layout *layout, const hone_choice *configuration)
{
    return landscape_bowl(layout, configuration) * NAN;
}

static double flat(const struct hone_layout *layout, const hone_choice *configuration)
{
    return landscape_bowl(layout, configuration) * 0;
}

static double odd(const struct hone_layout *layout, const hone_choice *configuration)
{
    static const double costs[] = {0, -1, 1, DBL_MAX, -DBL_MAX, DBL_MIN, INFINITY, -INFINITY, NAN};
    return costs[hone_mix((uint64_t)(1e6 * landscape_bowl(layout, configuration))) % HONE_COUNT_OF(costs)];
}

static double half_failing(const struct hone_layout *layout, const hone_choice *configuration)
{
    return configuration[2] >= 5 ? NAN : landscape_bowl(layout, configuration);
}

/* Powers of two, so that a time and its rate give exactly the same ratios. */
static double exact_time(const struct hone_layout *layout, const hone_choice *configuration)
{
    return exp2(round(3 * landscape_bowl(layout, configuration)));
}

static double negative_rate(const struct hone_layout *layout, const hone_choice *configuration)
{
    return -1024 / exact_time(layout, configuration);
}

/* Only two parameters matter. It falls beyond the bottom of the bowl, and reaches 0 far from there. */
static double error(const struct hone_layout *layout, const hone_choice *configuration)
{
    uint32_t level = configuration[3] + configuration[4];
    return level + 4 < layout->dimensions[3].count + layout->dimensions[4].count ? exp2(-(double)level) : 0;
}

/* Over the error bounds 2**-6, 2**-7 and so on to 0: the geometric mean of the best time within the bound. */
static double typical_bounded_best(struct run run)
{
    enum {
        SEEDS = 3,
        BOUNDS = 11
    };
    const struct hone_layout *layout = &run.landscape->layout;
    double sum = 0;
    for (run.setup.seed = 0; run.setup.seed < SEEDS; run.setup.seed++) {
        run_start(&run);
        run_search(&run, run.setup.budget);
        for (int bound = 0; bound < BOUNDS; bound++) {
            double best = 100;
            for (size_t trial = 0; trial < run.trials.count; trial++)
                if (error(layout, hone_keyset_key(&run.trials, trial)) <= exp2(-6 - bound))
                    best = fmin(best, landscape_bowl(layout, hone_keyset_key(&run.trials, trial)));
            sum += log(best);
        }
        run_end(&run);
    }
    return exp(sum / (SEEDS * BOUNDS));
}

TEST(proposes_each_configuration_once_and_ends)
{
    struct landscape *landscape = mixed(whole);
    struct run run = run_of(state, landscape, landscape_bowl, 0);
    for (run.width = 1; run.width < 1000; run.width *= 16)
        assert_uses_up(run);
    landscape_destroy(landscape);
}

TEST(ends_when_the_budget_is_larger_than_the_space)
{
    const char *const *spaces[] = {STRINGS("[1, 2, 3]", "[1, 2, 4, 8]"), STRINGS("[1]", "['a']"),
                                   (const char *const[]){NULL}};
    for (size_t i = 0; i < HONE_COUNT_OF(spaces); i++) {
        struct landscape *landscape = landscape_create(spaces[i], NULL, whole);
        assert_uses_up(run_of(state, landscape, landscape_bowl, 1000));
        landscape_destroy(landscape);
    }
}

TEST(keeps_to_its_shard_even_if_that_is_empty)
{
    for (uint32_t count = 3; count < 1000000; count *= 100000) {
        struct landscape *landscape = mixed((struct hone_shard){1, count});
        assert_true((hone_space_count(landscape->space) == 0) == (count > 3));
        assert_uses_up(run_of(state, landscape, landscape_bowl, 100));
        landscape_destroy(landscape);
    }
}

TEST(copes_with_any_costs)
{
    struct landscape *landscape = mixed(whole);
    landscape_cost *costs[] = {always_failing, flat, odd};
    for (size_t i = 0; i < HONE_COUNT_OF(costs); i++)
        assert_uses_up(run_of(state, landscape, costs[i], 50));
    landscape_destroy(landscape);
}

TEST(copes_with_any_second_costs)
{
    struct landscape *landscape = mixed(whole);
    landscape_cost *costs[] = {always_failing, flat, odd};
    struct run run = run_of(state, landscape, landscape_bowl, 50);
    for (size_t i = 0; i < HONE_COUNT_OF(costs); i++) {
        run.cost = i % 2 ? odd : landscape_bowl;
        run.second_cost = costs[i];
        run.width = 1 + 8 * i;
        assert_uses_up(run);
    }
    landscape_destroy(landscape);
}

TEST(repeats_itself_for_a_seed_and_only_then)
{
    struct landscape *landscape = roomy();
    struct run run = run_of(state, landscape, half_failing, 40), other = run;
    other.setup.seed = 1;
    assert_true(same_trials(run, run));
    assert_false(same_trials(run, other));
    run.width = 8;
    assert_true(same_trials(run, run));
    run.second_cost = error;
    assert_true(same_trials(run, run));
    landscape_destroy(landscape);
}

TEST(treats_a_time_and_the_negative_of_a_rate_alike)
{
    struct landscape *landscape = roomy();
    assert_true(same_trials(run_of(state, landscape, exact_time, 60), run_of(state, landscape, negative_rate, 60)));
    landscape_destroy(landscape);
}

TEST(passes_over_what_was_claimed_or_told)
{
    struct landscape *landscape = mixed(whole);
    struct run run = run_of(state, landscape, landscape_bowl, 0);
    struct hone_random random = {1};
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    run_start(&run);
    for (int i = 0; i < 40; i++) {
        assert_true(hone_space_sample(landscape->space, &random, configuration));
        (i % 3 ? run_tell : run_claim)(&run, configuration);
        if (i >= 20)
            assert_int_equal(run_search(&run, 1), 1);
    }
    run_search(&run, SIZE_MAX);
    assert_int_equal(run.trials.count, hone_space_count(landscape->space));
    run_end(&run);
    landscape_destroy(landscape);
}

TEST(takes_hints_as_no_results_and_ignores_invalid_ones)
{
    struct landscape *landscape = mixed(whole);
    const hone_choice valid[6] = {1, 1, 0, 0, 0, 0}, failed[6] = {0}, forbidden[6] = {3, 0}, beyond[6] = {9};
    const struct hone_hint hints[] = {{forbidden, 1}, {beyond, 1}, {valid, 2}, {valid, 3}, {failed, NAN}};
    struct run run = run_of(state, landscape, landscape_bowl, 0);
    run.setup.hints = hints;
    for (run.setup.hint_count = 3; run.setup.hint_count <= HONE_COUNT_OF(hints); run.setup.hint_count += 2)
        assert_uses_up(run);
    landscape_destroy(landscape);
}

/* The same seed draws the stored configurations again, in the same order. */
TEST(resumes_a_vast_space_or_refuses_it_at_once)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, "range(5000)"),
                                                   STRINGS("p0 * p1 <= 32", "p2 % p3 == 0"), whole);
    struct run run = run_of(state, landscape, landscape_bowl, 200000), earlier = run;
    struct hone_error error;
    assert_false(hone_space_is_listed(landscape->space));
    if (strcmp(hone_strategy_name(*state), "exhaustive") == 0) {
        assert_null(hone_strategy_create(*state, &(struct hone_strategy_setup){.space = landscape->space}, &error));
        assert_int_equal(error.fault, HONE_FAULT_INPUT);
        assert_contains(error.message, "--max-evals");
    } else {
        earlier.strategy = hone_strategy_find("random", true, NULL);
        run_start(&earlier);
        run_start(&run);
        for (hone_choice stored[HONE_MAX_DIMENSIONS]; run.trials.count < 110000 && run_ask(&earlier, stored);)
            run_tell(&run, stored);
        run.width = 16;
        assert_int_equal(run_search(&run, 100), 100);
        run_end(&earlier);
        run_end(&run);
    }
    landscape_destroy(landscape);
}

TEST(beats_random_search_also_in_parallel)
{
    struct landscape *landscape = roomy();
    struct run run = run_of(state, landscape, landscape_bowl, 120);
    for (run.width = 1; run.width <= 16; run.width *= 16)
        assert_true(typical_best(run) < 0.85 * typical_random_best(run));
    landscape_destroy(landscape);
}

TEST(beats_random_search_on_a_vast_space_with_tied_parameters)
{
    struct landscape *landscape = landscape_create(STRINGS(TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN, TEN),
                                                   STRINGS("p0 == p1", "p2 + p3 == 8"), whole);
    struct run run = run_of(state, landscape, landscape_bowl, 120);
    assert_false(hone_space_is_listed(landscape->space));
    assert_true(typical_best(run) < 0.7 * typical_random_best(run));
    landscape_destroy(landscape);
}

TEST(finds_a_better_front_than_random_search_or_one_for_time_alone)
{
    struct landscape *landscape = roomy();
    struct run for_time = run_of(state, landscape, landscape_bowl, 150), run = for_time, random = for_time;
    random.strategy = hone_strategy_find("random", true, NULL);
    run.second_cost = error;
    double rival = fmin(typical_bounded_best(random), typical_bounded_best(for_time));
    for (run.width = 1; run.width <= 8; run.width *= 8)
        assert_true(typical_bounded_best(run) < 0.85 * rival);
    landscape_destroy(landscape);
}

TEST(shuns_a_region_that_fails)
{
    struct landscape *landscape = roomy();
    struct run run = run_of(state, landscape, half_failing, 120);
    run_start(&run);
    run_search(&run, 120);
    assert_in_range(run.failures, 1, 30);
    run_end(&run);
    landscape_destroy(landscape);
}

TEST(carries_on_from_the_best_of_a_resumed_store)
{
    struct landscape *landscape = roomy();
    struct run run = run_of(state, landscape, landscape_bowl, 1050);
    struct hone_random random = {1};
    double stored_best = INFINITY;
    run_start(&run);
    for (hone_choice stored[HONE_MAX_DIMENSIONS]; run.trials.count < 1000;) {
        assert_true(hone_space_sample(landscape->space, &random, stored));
        run_tell(&run, stored);
        stored_best = fmin(stored_best, landscape_bowl(&landscape->layout, stored));
    }
    run_search(&run, 50);
    assert_true(run.best < stored_best);
    run_end(&run);
    landscape_destroy(landscape);
}

TEST(gains_from_good_hints_and_outgrows_bad_ones)
{
    enum {
        COUNT = 2000
    };
    struct landscape *landscape = roomy();
    struct hone_hint *hints = hone_arena_alloc(&landscape->arena, COUNT, sizeof *hints);
    struct hone_random random = {1};
    for (size_t i = 0; i < COUNT; i++) {
        hone_choice *configuration = hone_arena_alloc(&landscape->arena, landscape->layout.count, sizeof(hone_choice));
        assert_true(hone_space_sample(landscape->space, &random, configuration));
        hints[i] = (struct hone_hint){configuration, 1000 * landscape_bowl(&landscape->layout, configuration)};
    }
    struct run cold = run_of(state, landscape, landscape_bowl, 10), warm = cold;
    warm.setup.hints = hints;
    warm.setup.hint_count = COUNT;
    assert_true(typical_best(warm) < 0.7 * typical_best(cold));

    for (size_t i = 0; i < COUNT; i++)
        hints[i].cost = 1 / hints[i].cost;
    cold.setup.budget = warm.setup.budget = 100;
    assert_true(typical_best(warm) < 0.85 * typical_random_best(cold));
    landscape_destroy(landscape);
}

int main(void)
{
    int failures = 0;
    for (size_t i = 0; hone_strategy_at(i); i++) {
        const struct hone_strategy_ops *strategy = hone_strategy_at(i);
#define FOR_STRATEGY(test) cmocka_unit_test_prestate(test, (void *)strategy)
        const struct CMUnitTest all[] = {
            FOR_STRATEGY(proposes_each_configuration_once_and_ends),
            FOR_STRATEGY(ends_when_the_budget_is_larger_than_the_space),
            FOR_STRATEGY(keeps_to_its_shard_even_if_that_is_empty),
            FOR_STRATEGY(copes_with_any_costs),
            FOR_STRATEGY(copes_with_any_second_costs),
            FOR_STRATEGY(repeats_itself_for_a_seed_and_only_then),
            FOR_STRATEGY(treats_a_time_and_the_negative_of_a_rate_alike),
            FOR_STRATEGY(passes_over_what_was_claimed_or_told),
            FOR_STRATEGY(takes_hints_as_no_results_and_ignores_invalid_ones),
            FOR_STRATEGY(resumes_a_vast_space_or_refuses_it_at_once),
        };
        const struct CMUnitTest learners[] = {
            FOR_STRATEGY(beats_random_search_also_in_parallel),
            FOR_STRATEGY(beats_random_search_on_a_vast_space_with_tied_parameters),
            FOR_STRATEGY(finds_a_better_front_than_random_search_or_one_for_time_alone),
            FOR_STRATEGY(shuns_a_region_that_fails),
            FOR_STRATEGY(carries_on_from_the_best_of_a_resumed_store),
            FOR_STRATEGY(gains_from_good_hints_and_outgrows_bad_ones),
        };
        print_message("%s\n", hone_strategy_name(strategy));
        failures += cmocka_run_group_tests(all, NULL, NULL);
        if (hone_strategy_learns(strategy))
            failures += cmocka_run_group_tests(learners, NULL, NULL);
    }
    return failures != 0;
}
