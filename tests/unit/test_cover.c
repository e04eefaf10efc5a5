#include <math.h>

#include "core/sweep/cover.h"
#include "tests/support/unit.h"

enum {
    VALUES = 10,
    POLICIES = 9,
};

static size_t fewest_by_trying_all(double losses[POLICIES][VALUES])
{
    size_t fewest = POLICIES;
    for (unsigned subset = 0; subset < 1U << POLICIES; subset++) {
        unsigned served = 0;
        for (unsigned p = 0; p < POLICIES; p++)
            for (unsigned v = 0; subset >> p & 1 && v < VALUES; v++)
                served |= (unsigned)(losses[p][v] <= HONE_COVER_MARGIN) << v;
        if (served == (1U << VALUES) - 1)
            fewest = HONE_MIN(fewest, (size_t)__builtin_popcount(subset));
    }
    return fewest;
}

TEST(a_cover_is_the_smallest_and_within_its_margin)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct hone_random random = {seed};
        struct hone_cover cover = hone_cover_begin(VALUES, 1);
        double losses[POLICIES][VALUES];
        for (uint32_t v = 0; v < VALUES; v++) {
            uint64_t winner = hone_random_below(&random, POLICIES);
            for (hone_choice p = 0; p < POLICIES; p++) {
                losses[p][v] = p == winner ? 0 : 0.0003 * (double)hone_random_below(&random, 200);
                hone_cover_offer(&cover, v, &p, losses[p][v]);
            }
        }
        assert_int_equal(hone_cover_solve(&cover), fewest_by_trying_all(losses));
        for (uint32_t v = 0; v < VALUES; v++)
            assert_true(losses[*hone_cover_policy(&cover, v)][v] <= HONE_COVER_MARGIN);
        hone_cover_free(&cover);
    }
}

TEST(a_value_without_a_good_offer_takes_its_best_or_none)
{
    struct hone_cover cover = hone_cover_begin(3, 1);
    hone_cover_offer(&cover, 0, &(hone_choice){7}, 0);
    hone_cover_offer(&cover, 1, &(hone_choice){7}, 0.3);
    hone_cover_offer(&cover, 1, &(hone_choice){8}, 0.2);
    hone_cover_offer(&cover, 2, &(hone_choice){7}, NAN);
    assert_int_equal(hone_cover_solve(&cover), 2);
    assert_int_equal(*hone_cover_policy(&cover, 1), 8);
    assert_null(hone_cover_policy(&cover, 2));
    hone_cover_free(&cover);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cover_is_the_smallest_and_within_its_margin),
        cmocka_unit_test(a_value_without_a_good_offer_takes_its_best_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
