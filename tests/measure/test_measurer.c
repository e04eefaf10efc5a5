/* The measurer on a fake GPU: what it queues, when it waits, and what it makes of gates, limits and sensors. */
#include <math.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/problem/plan.h"
#include "engine/measure/measurer.h"
#include "engine/process/folder.h"
#include "io/problem/read.h"
#include "tests/measure/fake_gpu.h"
#include "tests/support/unit.h"

/* The dimensions of steps.json, and their values. */
enum {
    LIE,
    MORE,
    SHAPE,
    N,
    DIMENSIONS
};
enum {
    HONEST,
    LIES_AT_ONCE,
    LIES_LATE,
    LIE_COUNT
};
enum {
    NO_MORE,
    TWO_MORE,
    MANY_MORE
};
enum {
    PLAIN,
    SHARED,
    CLUSTER,
    COOPERATIVE
};

static const hone_choice plain[DIMENSIONS];
static struct hone_problem *problem;
static struct hone_binary builtins, binaries[LIE_COUNT];
static struct hone_device_info info;
static struct hone_measurer_setup setup;
static struct hone_measurer *measurer;
static struct hone_arena arena;
static struct hone_error error;

static void compile(struct hone_source source, struct hone_binary *binary)
{
    char scratch[] = "/tmp/hone-test-XXXXXX";
    source.language = HONE_LANGUAGE_C;
    assert_true(hone_backend_compiler(setup.backend, &error)
                    ->compile(&source, &(struct hone_target){"", .scratch = mkdtemp(scratch)}, binary, &error));
    hone_remove_tree(scratch);
    assert_true(binary->compiled);
}

static int compile_all(void **state)
{
    (void)state;
    struct hone_source source;
    problem = hone_problem_read(HONE_SOURCE_DIR "/tests/measure/steps.json", HONE_READ_ALL, &error);
    assert_string_equal(error.message, "");
    setup.backend = hone_backend_named("host", &error);
    hone_measurer_builtins_source(problem, setup.backend, &arena, &source);
    compile(source, &builtins);
    for (hone_choice lie = 0; lie < LIE_COUNT; lie++) {
        const hone_choice point[DIMENSIONS] = {[LIE] = lie, [MORE] = TWO_MORE};
        assert_true(hone_plan_source(problem, &problem->program, point, NULL, &arena, &source, &error));
        compile(source, &binaries[lie]);
    }
    return 0;
}

static int free_all(void **state)
{
    (void)state;
    for (int lie = 0; lie < LIE_COUNT; lie++)
        hone_binary_free(&binaries[lie]);
    hone_binary_free(&builtins);
    hone_arena_clear(&arena);
    hone_problem_destroy(problem);
    return 0;
}

static int plug_in(void **state)
{
    (void)state;
    problem->needs_energy = false;
    setup = (struct hone_measurer_setup){problem, setup.backend, &info, {.verify = true}, .ops = fake_gpu_ops(&info)};
    return 0;
}

static int unplug(void **state)
{
    (void)state;
    hone_measurer_destroy(measurer);
    measurer = NULL;
    return fake_gpu.waited_at_shut_gate || fake_gpu.bytes != 0 || fake_gpu.mapped_bytes != 0;
}

static bool try_start(void)
{
    measurer = hone_measurer_create(&setup, &error);
    return hone_measurer_start(measurer, &builtins, 0, &error);
}

static void get_ready(const hone_choice *point)
{
    assert_true(measurer || try_start());
    assert_true(hone_measurer_is_ready(measurer, point) ||
                hone_measurer_get_ready(measurer, point, NULL, NULL, 0, &error));
    fake_gpu.launches = fake_gpu.gated_launches = fake_gpu.flushes = fake_gpu.waits = fake_gpu.allocations = 0;
}

static struct hone_result measure(const hone_choice *point, double loser_ms)
{
    struct hone_outcome outcome;
    get_ready(point);
    assert_true(hone_measurer_measure(measurer, &(struct hone_entry){point, &binaries[point[LIE]]}, loser_ms, &arena,
                                      &outcome, &error));
    return outcome.result;
}

static void assert_fails(struct hone_result result, enum hone_status status, const char *message)
{
    assert_string_equal(hone_status_names[result.status], hone_status_names[status]);
    assert_contains(result.message, message);
    assert_true(isnan(result.time_ms));
}

TEST(samples_are_reset_flushed_and_gated_after_one_ungated_launch)
{
    struct hone_result result = measure(plain, INFINITY);
    assert_string_equal(result.message, "");
    assert_near(result.time_ms, fake_gpu.run_ms, 0);
    assert_true(result.sample_count >= 3);
    assert_int_equal(fake_gpu.gated_launches, result.sample_count);
    assert_int_equal(fake_gpu.launches, result.sample_count + 1);
    assert_int_equal(fake_gpu.flushes, fake_gpu.launches);
    assert_true(fake_gpu.flushed_bytes >= FAKE_LAST_CACHE_BYTES);
    assert_int_equal(fake_gpu.allocations, 0);
    assert_int_equal(fake_gpu.waits, 3);
    assert_int_equal(result.registers, 96);
}

TEST(a_warm_cache_is_not_flushed_and_unverified_output_is_not_compared)
{
    setup.settings = (struct hone_settings){.warm_cache = true};
    assert_int_equal(measure((hone_choice[DIMENSIONS]){LIES_AT_ONCE}, INFINITY).status, HONE_STATUS_OK);
    assert_int_equal(fake_gpu.flushes, 0);
    assert_int_equal(fake_gpu.waits, 0);
}

TEST(losers_cost_little)
{
    fake_gpu.run_ms = 2;
    assert_int_equal(measure(plain, 0.1).sample_count, 1);
    assert_int_equal(fake_gpu.launches, 2);
    assert_int_equal(fake_gpu.waits, 2);
}

TEST(a_sample_whose_gate_opened_itself_is_dropped)
{
    get_ready(plain);
    fake_gpu.gates_to_expire = 2;
    struct hone_result result = measure(plain, INFINITY);
    for (uint64_t i = 0; i < result.sample_count; i++)
        assert_near(result.samples_ms[i], fake_gpu.run_ms, 0);
    assert_int_equal(fake_gpu.gated_launches, result.sample_count + 2);
}

TEST(a_gate_that_keeps_failing_is_given_up)
{
    get_ready(plain);
    fake_gpu.gates_to_expire = 1000;
    assert_near(measure(plain, INFINITY).time_ms, fake_gpu.run_ms, 0);
    assert_int_equal(fake_gpu.gated_launches, 3);
    measure(plain, INFINITY);
    assert_int_equal(fake_gpu.gated_launches, 0);
}

TEST(blocking_launches_are_found_at_the_start)
{
    fake_gpu.launches_block = true;
    struct hone_result result = measure(plain, INFINITY);
    assert_int_equal(fake_gpu.launches, result.sample_count + 1);
}

TEST(a_long_sequence_opens_the_gate_early)
{
    assert_near(measure((hone_choice[DIMENSIONS]){[MORE] = MANY_MORE}, INFINITY).time_ms, 5001 * fake_gpu.run_ms, 0);
    assert_in_range(fake_gpu.longest_gated, 100, 512);
}

TEST(limits_of_the_compiled_kernel_are_named_with_both_numbers)
{
    fake_gpu.static_shared_bytes = 25;
    fake_gpu.residency.blocks = 63;
    assert_fails(measure((hone_choice[DIMENSIONS]){[SHAPE] = SHARED}, INFINITY), HONE_STATUS_UNSUPPORTED,
                 "1025 bytes of shared memory (25 static, 1000 dynamic), and the limit is 1024");
    assert_fails(measure((hone_choice[DIMENSIONS]){[SHAPE] = CLUSTER}, INFINITY), HONE_STATUS_UNSUPPORTED,
                 "cluster has 16 blocks, and the limit for this kernel is 8");
    assert_fails(measure((hone_choice[DIMENSIONS]){[SHAPE] = COOPERATIVE}, INFINITY), HONE_STATUS_UNSUPPORTED,
                 "64 blocks, and the limit of co-resident blocks is 63");
    fake_gpu.block_threads = 64;
    assert_fails(measure(plain, INFINITY), HONE_STATUS_UNSUPPORTED,
                 "128 threads, and the limit for this kernel is 64, by its 96 registers");
    assert_int_equal(fake_gpu.launches, 0);

    fake_gpu.block_threads = 128;
    fake_gpu.static_shared_bytes = 24;
    fake_gpu.residency = (struct hone_residency){64, 16};
    for (hone_choice shape = PLAIN; shape <= COOPERATIVE; shape++)
        assert_string_equal(measure((hone_choice[DIMENSIONS]){[SHAPE] = shape}, INFINITY).message, "");
}

TEST(a_refused_launch_is_unsupported_also_behind_the_gate)
{
    for (uint32_t launch = 1; launch <= 3; launch++) {
        get_ready(plain);
        fake_gpu.refused_launch = launch;
        assert_fails(measure(plain, INFINITY), HONE_STATUS_UNSUPPORTED, "too many resources");
    }
    assert_int_equal(measure(plain, INFINITY).status, HONE_STATUS_OK);
}

TEST(a_kernel_that_goes_wrong_later_fails_and_a_playoff_splits_the_time)
{
    assert_fails(measure((hone_choice[DIMENSIONS]){LIES_AT_ONCE}, INFINITY), HONE_STATUS_WRONG_OUTPUT,
                 "on a later run, x[0] is 2, expected 1; 1000 of 1000 values differ");
    const hone_choice liar[DIMENSIONS] = {LIES_LATE}, longer[DIMENSIONS] = {[MORE] = TWO_MORE};
    assert_int_equal(measure(liar, INFINITY).status, HONE_STATUS_OK);

    struct hone_entry entries[] = {{liar, &binaries[LIES_LATE]}, {plain, binaries}, {longer, binaries}};
    struct hone_outcome outcomes[HONE_COUNT_OF(entries)];
    assert_true(hone_measurer_playoff(measurer, entries, HONE_COUNT_OF(entries), INFINITY, &arena, outcomes, &error));
    assert_fails(outcomes[0].result, HONE_STATUS_WRONG_OUTPUT, "on a later run");
    assert_true(outcomes[1].result.sample_count >= 5);
    assert_int_equal(outcomes[1].kernel_count, 0);
    assert_int_equal(outcomes[2].result.sample_count, 5);
    assert_near(outcomes[2].result.time_ms, 3 * fake_gpu.run_ms, 0);
    assert_int_equal(outcomes[2].kernel_count, 2);
    assert_string_equal(outcomes[2].kernel_times[1].kernel, "rest");
    assert_int_equal(outcomes[2].kernel_times[1].launch_count, 2);
    assert_near(outcomes[2].kernel_times[1].time_ms, 2 * fake_gpu.run_ms, 0);
}

TEST(a_write_into_the_expected_output_ends_the_measurer)
{
    struct hone_outcome outcome;
    get_ready(plain);
    fake_gpu.writes_wildly = true;
    assert_false(
        hone_measurer_measure(measurer, &(struct hone_entry){plain, binaries}, INFINITY, &arena, &outcome, &error));
    assert_int_equal(error.fault, HONE_FAULT_DEVICE);
    assert_contains(error.message, "far outside");
}

TEST(a_playoff_that_is_overdue_has_five_rounds_and_its_checks)
{
    const hone_choice liar[DIMENSIONS] = {LIES_AT_ONCE};
    get_ready(plain);
    struct hone_entry entries[] = {{liar, &binaries[LIES_AT_ONCE]}, {plain, binaries}};
    struct hone_outcome outcomes[HONE_COUNT_OF(entries)];
    assert_true(hone_measurer_playoff(measurer, entries, HONE_COUNT_OF(entries), 0, &arena, outcomes, &error));
    assert_fails(outcomes[0].result, HONE_STATUS_WRONG_OUTPUT, "on a later run");
    assert_int_equal(outcomes[1].result.sample_count, 5);
}

TEST(workloads_stay_until_memory_runs_out)
{
    const hone_choice large[DIMENSIONS] = {[N] = 1}, other[DIMENSIONS] = {[N] = 2};
    get_ready(large);
    get_ready(plain);
    assert_true(hone_measurer_is_ready(measurer, large));
    fake_gpu.most_bytes = fake_gpu.bytes + 1000;
    assert_int_equal(measure(other, INFINITY).status, HONE_STATUS_OK);
    assert_false(hone_measurer_is_ready(measurer, large));
    assert_true(hone_measurer_is_ready(measurer, plain));
}

TEST(a_workload_that_does_not_fit_is_bad_input)
{
    const hone_choice large[DIMENSIONS] = {[N] = 1};
    assert_true(try_start());
    fake_gpu.most_bytes = HONE_GPU_PAGE_BYTES;
    assert_false(hone_measurer_get_ready(measurer, large, NULL, NULL, 0, &error));
    assert_contains(error.message, "make them smaller");
}

TEST(copies_that_the_device_has_no_room_for_lie_on_the_host)
{
    const hone_choice large[DIMENSIONS] = {[N] = 1}, liar[DIMENSIONS] = {LIES_AT_ONCE, [N] = 1};
    assert_true(try_start());
    fake_gpu.most_bytes = fake_gpu.bytes + HONE_GPU_PAGE_BYTES;
    assert_int_equal(measure(large, INFINITY).status, HONE_STATUS_OK);
    assert_true(fake_gpu.mapped_bytes >= 2 * sizeof(float) * 100000);
    assert_fails(measure(liar, INFINITY), HONE_STATUS_WRONG_OUTPUT, "x[0] is 2, expected 1");
}

static void await_reading(void)
{
    for (int before = fake_gpu.readings; fake_gpu.readings < before + 2;)
        hone_sleep(0.01, -1);
}

TEST(a_device_that_stays_throttled_is_waited_for_once)
{
    fake_gpu.has_sensors = true;
    fake_gpu.throttled_readings = 1000000;
    get_ready(plain);
    await_reading();
    struct hone_result result = measure(plain, INFINITY);
    assert_near(result.clock_mhz, FAKE_CLOCK_MHZ, 0);
    assert_true(isnan(result.energy_j));
    assert_int_equal(fake_gpu.launches, result.sample_count + 1);
    assert_true(fake_gpu.readings > 20);
}

TEST(a_device_that_recovers_is_measured_again)
{
    fake_gpu.has_sensors = true;
    fake_gpu.throttled_readings = 1000000;
    get_ready(plain);
    await_reading();
    fake_gpu.throttled_readings = 10;
    struct hone_result result = measure(plain, INFINITY);
    assert_int_equal(fake_gpu.launches, 2 * result.sample_count + 1);
}

TEST(energy_is_power_times_time_and_needs_sensors)
{
    problem->needs_energy = true;
    assert_false(try_start());
    assert_int_equal(error.fault, HONE_FAULT_INPUT);
    assert_contains(error.message, "Fake GPU cannot measure: there is no sensor library");
    unplug(NULL);

    setup.ops = fake_gpu_ops(&info);
    fake_gpu.has_sensors = true;
    struct hone_result result = measure(plain, INFINITY);
    assert_near(result.power_w, FAKE_POWER_W, 1e-9);
    assert_near(result.energy_j, FAKE_POWER_W * fake_gpu.run_ms / 1000, 1e-12);
}

#define ON_FAKE_GPU(test) cmocka_unit_test_setup_teardown(test, plug_in, unplug)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FAKE_GPU(samples_are_reset_flushed_and_gated_after_one_ungated_launch),
        ON_FAKE_GPU(a_warm_cache_is_not_flushed_and_unverified_output_is_not_compared),
        ON_FAKE_GPU(losers_cost_little),
        ON_FAKE_GPU(a_sample_whose_gate_opened_itself_is_dropped),
        ON_FAKE_GPU(a_gate_that_keeps_failing_is_given_up),
        ON_FAKE_GPU(blocking_launches_are_found_at_the_start),
        ON_FAKE_GPU(a_long_sequence_opens_the_gate_early),
        ON_FAKE_GPU(limits_of_the_compiled_kernel_are_named_with_both_numbers),
        ON_FAKE_GPU(a_refused_launch_is_unsupported_also_behind_the_gate),
        ON_FAKE_GPU(a_kernel_that_goes_wrong_later_fails_and_a_playoff_splits_the_time),
        ON_FAKE_GPU(a_write_into_the_expected_output_ends_the_measurer),
        ON_FAKE_GPU(workloads_stay_until_memory_runs_out),
        ON_FAKE_GPU(a_workload_that_does_not_fit_is_bad_input),
        ON_FAKE_GPU(a_playoff_that_is_overdue_has_five_rounds_and_its_checks),
        ON_FAKE_GPU(copies_that_the_device_has_no_room_for_lie_on_the_host),
        ON_FAKE_GPU(a_device_that_stays_throttled_is_waited_for_once),
        ON_FAKE_GPU(a_device_that_recovers_is_measured_again),
        ON_FAKE_GPU(energy_is_power_times_time_and_needs_sensors),
    };
    return cmocka_run_group_tests(tests, compile_all, free_all);
}
