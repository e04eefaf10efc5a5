#include <math.h>

#include "core/base/random.h"
#include "engine/measure/timing/sampling.h"
#include "engine/measure/timing/sensors.h"
#include "tests/support/unit.h"

struct kernel {
    double time_ms, noise; /* a sample is up to this share slower */
    double overhead_ms;
};

static struct hone_sampling sample(struct kernel kernel, double loser_ms, double *samples_ms)
{
    struct hone_random random = {1};
    struct hone_sampling sampling = {kernel.time_ms, loser_ms, .samples_ms = samples_ms};
    for (uint32_t batch; (batch = hone_sampling_next(&sampling));) {
        assert_true(sampling.count + batch <= HONE_MOST_SAMPLES);
        while (batch--) {
            samples_ms[sampling.count] = kernel.time_ms * (1 + kernel.noise * hone_random_unit(&random));
            sampling.spent_ms += samples_ms[sampling.count++] + kernel.overhead_ms;
        }
    }
    return sampling;
}

static uint32_t count_for(struct kernel kernel, double loser_ms)
{
    double samples_ms[HONE_MOST_SAMPLES];
    return sample(kernel, loser_ms, samples_ms).count;
}

TEST(the_summary_is_median_and_interquartile_range)
{
    struct hone_spread spread = hone_spread_of((double[]){9, 1, 100, 3, 5}, 5);
    assert_near(spread.least_ms, 1, 0);
    assert_near(spread.median_ms, 5, 0);
    assert_near(spread.interquartile_ms, 6, 0);
    assert_near(hone_spread_of((double[]){2, 1}, 2).median_ms, 1.5, 0);
    assert_near(hone_spread_of((double[]){4e-4}, 1).median_ms, 4e-4, 0);
}

TEST(a_clear_loser_gets_one_sample_and_a_steady_contender_few)
{
    assert_int_equal(count_for((struct kernel){20, 0.01, 0.1}, 10), 1);
    assert_int_equal(count_for((struct kernel){0.5, 0.01, 0.1}, 0.1), 2);
    assert_int_equal(count_for((struct kernel){5, 0.001, 0.1}, 10), 3);
    assert_int_equal(count_for((struct kernel){0.07, 0.01, 0.1}, INFINITY), 5);
    assert_int_equal(count_for((struct kernel){60000, 0.01, 0.1}, INFINITY), 1);
}

TEST(one_slow_run_does_not_make_a_loser)
{
    assert_int_not_equal(hone_sampling_next(&(struct hone_sampling){9, 10, 30, .samples_ms = (double[]){30}, 1}), 0);
    assert_int_not_equal(hone_sampling_next(&(struct hone_sampling){30, 10, 9, .samples_ms = (double[]){9}, 1}), 0);
    assert_int_equal(hone_sampling_next(&(struct hone_sampling){9, 10, 60, .samples_ms = (double[]){11, 30, 19}, 3}),
                     0);
}

TEST(noise_brings_more_samples_within_a_budget)
{
    assert_true(count_for((struct kernel){0.004, 0.3, 0.04}, INFINITY) >
                count_for((struct kernel){0.004, 0, 0.04}, INFINITY));
    assert_int_equal(count_for((struct kernel){0.004, 1, 0}, INFINITY), HONE_MOST_SAMPLES);
    for (int power = -3; power <= 2; power++) {
        double samples_ms[HONE_MOST_SAMPLES], time_ms = pow(10, power);
        assert_true(sample((struct kernel){time_ms, 0.5, 0.05}, INFINITY, samples_ms).spent_ms < 2 + 10 * time_ms);
    }
}

TEST(a_kernel_is_suspected_of_remembering_only_if_it_gets_much_faster)
{
    assert_true(hone_sampling_beats_first_sample((double[]){10, 1, 1}, 3));
    assert_false(hone_sampling_beats_first_sample((double[]){1.5, 1, 1}, 3));
    assert_false(hone_sampling_beats_first_sample((double[]){10, 1}, 2));
    assert_true(hone_sampling_beats_first_run(10, 1));
    assert_false(hone_sampling_beats_first_run(3, 1));
    assert_false(hone_sampling_beats_first_run(0.1, 0.004));
    assert_true(hone_sampling_beats_first_sight(0.03, 0.01));
    assert_false(hone_sampling_beats_first_sight(1.9, 1));
    assert_false(hone_sampling_beats_first_sight(0.003, 0.001));
}

TEST(a_playoff_has_five_rounds_and_then_a_second_for_those_who_can_win)
{
    assert_true(hone_playoff_goes_on(4, 1e6, -1, 100, 1));
    assert_true(hone_playoff_goes_on(5, 900, 400, 1.5, 1));
    assert_false(hone_playoff_goes_on(5, 900, 300, 1.5, 1));
    assert_false(hone_playoff_goes_on(5, 900, INFINITY, 3, 1));
    assert_false(hone_playoff_goes_on(5, 1100, INFINITY, 1, 1));
    assert_false(hone_playoff_goes_on(HONE_MOST_ROUNDS, 10, INFINITY, 1, 1));
}

TEST(power_comes_from_whole_steps_of_the_energy_counter)
{
    struct hone_meter meter = {0};
    double now_s = 50.033;
    while (hone_meter_add(&meter, now_s, &(struct hone_sensors){.energy_j = 30 * floor(now_s * 10), .power_w = 111}))
        now_s += 0.003;
    assert_near(hone_meter_power_w(&meter), 300, 1);
    assert_near(now_s, 51.35, 0.1);
}

TEST(without_a_counter_power_is_the_mean_after_settling)
{
    struct hone_meter meter = {0};
    double now_s = 0;
    while (hone_meter_add(&meter, now_s, &(struct hone_sensors){.energy_j = NAN, .power_w = now_s < 0.1 ? 50 : 250}))
        now_s += 0.01;
    assert_near(hone_meter_power_w(&meter), 250, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_is_median_and_interquartile_range),
        cmocka_unit_test(a_clear_loser_gets_one_sample_and_a_steady_contender_few),
        cmocka_unit_test(one_slow_run_does_not_make_a_loser),
        cmocka_unit_test(noise_brings_more_samples_within_a_budget),
        cmocka_unit_test(a_kernel_is_suspected_of_remembering_only_if_it_gets_much_faster),
        cmocka_unit_test(a_playoff_has_five_rounds_and_then_a_second_for_those_who_can_win),
        cmocka_unit_test(power_comes_from_whole_steps_of_the_energy_counter),
        cmocka_unit_test(without_a_counter_power_is_the_mean_after_settling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
