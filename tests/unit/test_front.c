#include <math.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/sweep/front.h"
#include "tests/support/unit.h"

enum {
    MOST_POINTS = 120,
};

static const struct hone_objectives time_and_error = {{{"time_ms", .is_timed = true}, {.name = "max_error"}}, 2};

/* By the definition. Of equal points the first stays. */
static bool is_on_front(const struct hone_scored *points, size_t count, size_t point)
{
    const struct hone_costs *costs = &points[point].costs;
    bool is_on = hone_costs_cover(costs, costs);
    for (size_t other = 0; other < count; other++)
        is_on &= !hone_costs_cover(&points[other].costs, costs) ||
                 (other >= point && hone_costs_cover(costs, &points[other].costs));
    return is_on;
}

TEST(the_front_is_what_no_point_dominates)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct hone_random random = {seed};
        struct hone_scored given[MOST_POINTS] = {0}, points[MOST_POINTS];
        uint32_t objective_count = 1 + (uint32_t)seed % 5;
        size_t count = hone_random_below(&random, MOST_POINTS), levels = 2 + hone_random_below(&random, 30),
               expected = 0;
        for (size_t i = 0; i < count; i++) {
            given[i].item = i;
            for (uint32_t o = 0; o < objective_count; o++)
                given[i].costs.of[o] =
                    hone_random_below(&random, 50) ? (double)hone_random_below(&random, levels) - 1 : NAN;
            points[i] = given[i];
        }
        for (size_t i = 0; i < count; i++)
            expected += is_on_front(given, count, i);
        size_t left = count;
        assert_int_equal(hone_pareto_front(points, &left, objective_count), expected);
        for (size_t i = 0; i < left; i++) {
            assert_int_equal(is_on_front(given, count, points[i].item), i < expected);
            assert_true(!i || i == expected || hone_costs_compare(&points[i - 1].costs, &points[i].costs) < 0);
        }
    }
}

TEST(a_scale_is_logarithmic_and_has_a_place_for_zero)
{
    const struct hone_scored points[] = {{0, {{1}}}, {1, {{1e-16}}}, {2, {{0}}}};
    struct hone_cost_scale scale = hone_cost_scale_of(points, 2, 0);
    assert_near(hone_cost_scale_at(&scale, 1e-8), 0.5, 0.01);
    scale = hone_cost_scale_of(points, 3, 0);
    assert_near(hone_cost_scale_at(&scale, 0), 0, 0);
    assert_near(hone_cost_scale_at(&scale, 1e-16), 0.11, 0.01);
    assert_near(hone_cost_scale_at(&scale, 1), 1, 1e-12);
}

/* A playoff time of 0 is for one that did not play. */
struct runner {
    double stored_ms, played_ms, error;
};

/* The members as letters, from 'a' for the first runner, where noise is 2%. */
static void assert_front(const char *expected, const struct runner *runners, size_t count)
{
    struct hone_scored points[MOST_POINTS];
    struct hone_front_entrant entrants[MOST_POINTS];
    size_t entrant_count = 0;
    for (size_t i = 0; i < count; i++) {
        points[i] = (struct hone_scored){i, {{runners[i].stored_ms, runners[i].error}}};
        if (runners[i].played_ms > 0)
            entrants[entrant_count++] =
                (struct hone_front_entrant){{i, {{runners[i].played_ms, runners[i].error}}}, points[i].costs, 0.02};
    }
    char letters[MOST_POINTS + 1] = "";
    for (size_t i = hone_front_choose(&time_and_error, entrants, entrant_count, points, count); i-- > 0;)
        letters[i] = (char)('a' + points[i].item);
    assert_string_equal(letters, expected);
}

#define ASSERT_FRONT(expected, ...) \
    assert_front(expected, (const struct runner[]){__VA_ARGS__}, HONE_COUNT_OF(((const struct runner[]){__VA_ARGS__})))

TEST(the_playoff_overrules_a_lucky_time)
{
    ASSERT_FRONT("ac", {1, 0, 9}, {2.5, 0, 5}, {2, 0, 5});
    ASSERT_FRONT("ab", {1, 1, 9}, {2.5, 2.5, 5}, {2, 3, 5});
}

TEST(what_only_noise_puts_ahead_leaves_unless_it_has_won)
{
    ASSERT_FRONT("ac", {1, 1, 9}, {2, 2, 5}, {2, 2.03, 0});
    ASSERT_FRONT("abc", {1, 1, 9}, {2, 2, 5}, {2, 2.05, 0});
    ASSERT_FRONT("ab", {1, 1, 9}, {1, 1.01, 5});
    ASSERT_FRONT("ac", {1, 1, 9}, {2, 0, 5}, {2.03, 2.03, 0});
}

TEST(a_dense_front_is_thinned_and_does_not_collapse)
{
    ASSERT_FRONT("aceg", {1, 1, 9}, {2, 2, 8}, {2, 2.03, 7}, {2, 2.06, 6}, {2, 2.09, 5}, {2, 2.12, 4}, {2, 2.15, 3});
}

TEST(one_that_did_not_play_stays_only_between_those_that_did)
{
    ASSERT_FRONT("abc", {1, 1, 9}, {2, 0, 5}, {3, 3, 0});
    ASSERT_FRONT("ac", {1, 2.5, 9}, {2, 0, 5}, {3, 3, 0});
    ASSERT_FRONT("bc", {0.5, 0, 10}, {1, 1, 9}, {3, 3, 0});
    ASSERT_FRONT("ad", {1, 1, 9}, {2, 0, 5}, {2, 4, 5}, {3, 3, 0}); /* b is a copy of c */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_front_is_what_no_point_dominates),
        cmocka_unit_test(a_scale_is_logarithmic_and_has_a_place_for_zero),
        cmocka_unit_test(the_playoff_overrules_a_lucky_time),
        cmocka_unit_test(what_only_noise_puts_ahead_leaves_unless_it_has_won),
        cmocka_unit_test(a_dense_front_is_thinned_and_does_not_collapse),
        cmocka_unit_test(one_that_did_not_play_stays_only_between_those_that_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
