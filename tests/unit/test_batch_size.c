#include <math.h>

#include "engine/worker/batch_size.h"
#include "tests/support/unit.h"

static struct hone_batch_size measured(double overhead_ms, double alone_ms)
{
    struct hone_batch_size size = hone_batch_size_start(300);
    hone_batch_size_learn(&size, HONE_REPORT_PROBE, 1, overhead_ms);
    hone_batch_size_learn(&size, HONE_REPORT_ALONE, 1, alone_ms);
    return size;
}

static uint32_t next(struct hone_batch_size size)
{
    return hone_batch_size_next(&size, INFINITY);
}

static void there_is_no_batch_until_both_times_are_known(void **state)
{
    (void)state;
    struct hone_batch_size size = hone_batch_size_start(300);
    hone_batch_size_learn(&size, HONE_REPORT_ALONE, 1, 30);
    assert_true(hone_batch_size_needs_probe(&size));
    assert_int_equal(next(size), 0);
    hone_batch_size_learn(&size, HONE_REPORT_PROBE, 1, 20);
    assert_false(hone_batch_size_needs_probe(&size));
    assert_int_equal(next(size), HONE_MOST_BATCHED);
}

static void the_size_follows_the_share_of_the_overhead(void **state)
{
    (void)state;
    assert_int_equal(next(measured(20, 300)), 0);
    assert_in_range(next(measured(30, 200)), 4, 8);
    struct hone_batch_size library = measured(800, 850);
    hone_batch_size_learn(&library, HONE_REPORT_BATCH, 32, 32 * 50);
    assert_int_equal(next(library), HONE_MOST_BATCHED);
    assert_in_range(hone_batch_size_next(&library, 0.85 + 0.5), 2, 9);
    assert_int_equal(hone_batch_size_next(&library, -1), 1);
}

static void batches_begin_only_with_time_to_compile_the_finalists_again(void **state)
{
    (void)state;
    struct hone_batch_size size = measured(13000, 14000);
    assert_int_equal(hone_batch_size_next(&size, 26), 0);
    assert_true(hone_batch_size_next(&size, 80) > 8);
    assert_true(hone_batch_size_finalist_ms(&size) == 0);
    hone_batch_size_learn(&size, HONE_REPORT_BATCH, 10, 16000);
    assert_true(hone_batch_size_finalist_ms(&size) == 14000);
}

/* A probe that reads the headers first can take longer than the whole of a later compile. */
static void the_first_batch_has_time_even_if_the_overhead_is_only_half_of_what_it_seemed(void **state)
{
    (void)state;
    struct hone_batch_size size = measured(2000, 1900);
    uint32_t count = next(size);
    assert_true(count > 8 && hone_batch_size_limit_s(&size, count) > 2 * 1 + count * 0.9);
}

static void only_a_costly_failure_makes_batches_smaller(void **state)
{
    (void)state;
    struct hone_batch_size size = measured(20, 30);
    hone_batch_size_learn(&size, HONE_REPORT_REJECTED_MEMBERS, 32, 100);
    assert_int_equal(next(size), 32);
    hone_batch_size_learn(&size, HONE_REPORT_REJECTED_MEMBERS, 32, 1000);
    assert_int_equal(next(size), 16);
    for (int i = 0; i < 200; i++)
        hone_batch_size_learn(&size, HONE_REPORT_BATCH, 16, 160);
    assert_int_equal(next(size), 32);
}

static void batches_end_for_good_when_they_keep_failing_or_change_the_code(void **state)
{
    (void)state;
    struct hone_batch_size failing = measured(20, 30), unfit = failing;
    for (int i = 0; i < 3; i++)
        hone_batch_size_learn(&failing, HONE_REPORT_REJECTED_BATCH, next(failing), 100);
    hone_batch_size_learn(&unfit, HONE_REPORT_UNFIT, 32, 100);
    for (int i = 0; i < 100; i++) { /* those that were under way */
        hone_batch_size_learn(&failing, HONE_REPORT_BATCH, 32, 320);
        hone_batch_size_learn(&unfit, HONE_REPORT_BATCH, 32, 320);
    }
    assert_int_equal(next(failing), 0);
    assert_int_equal(next(unfit), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_no_batch_until_both_times_are_known),
        cmocka_unit_test(batches_begin_only_with_time_to_compile_the_finalists_again),
        cmocka_unit_test(the_size_follows_the_share_of_the_overhead),
        cmocka_unit_test(the_first_batch_has_time_even_if_the_overhead_is_only_half_of_what_it_seemed),
        cmocka_unit_test(only_a_costly_failure_makes_batches_smaller),
        cmocka_unit_test(batches_end_for_good_when_they_keep_failing_or_change_the_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
