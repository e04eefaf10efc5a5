/* Launchers on the HIP backend, from hipcc to the device. */
#include <fenv.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/conformance/bench.h"

extern const char launchers_program[];

static struct bench the_bench, *const bench = &the_bench;
static struct hone_binary binary;
static struct hone_module *module;

enum launcher {
    READ_NEXT,
    READ_IN_A_THREAD,
    KEEP_A_THREAD,
    ROUND_UP_AND_FORK,
    CHOOSE_DEVICE,
    RETURN_CODE,
    LAUNCH_UNCHECKED,
    THROW_UP,
    HOLD_MEMORY,
    LAUNCHER_COUNT,
};

static struct hone_kernel *launcher(enum launcher which)
{
    return find_kernel(bench, module, hone_binary_name(&binary, which), NULL);
}

#define CALL(which, ...) LAUNCH(bench, launcher(which), SHAPE(1, 1), __VA_ARGS__)

static bool call_without_arguments(enum launcher which)
{
    return bench->ops->launch(bench->device, launcher(which), &SHAPE(1, 1), NULL, 0, &bench->error);
}

TEST(compiles_and_loads)
{
    struct hone_source source =
        source_of(HONE_LANGUAGE_HIP, launchers_program,
                  LIST("read_next", "read_in_a_thread", "keep_a_thread", "round_up_and_fork", "choose_device",
                       "return_code", "launch_unchecked", "throw_up", "hold_memory"));
    source.has_launchers = true;
    source.kernel_count = LAUNCHER_COUNT;
    source.symbols = LIST("table");
    source.symbol_count = 1;
    bench->compiler = hone_backend_offline_compiler(bench->backend, &bench->error);
    expect_done(bench, bench->compiler);
    binary = expect_compiled(bench, source);
    assert_string_equal(hone_bytes_text(&binary.log), "");
    assert_int_equal(count_entries(bench->target.scratch), 0);
    module = load_binary(bench, &binary);
}

/* A copy that is still queued fills the symbol, and another takes the result. */
static int read_table(enum launcher which)
{
    int values[] = {10, 11, 12, 13};
    uint64_t bytes = 0;
    struct hone_buffer *table =
        bench->ops->symbol(bench->device, module, hone_binary_name(&binary, LAUNCHER_COUNT), &bytes);
    assert_int_equal(bytes, sizeof values);
    struct hone_buffer *buffer = buffer_of(bench, values, sizeof values);
    expect_done(bench, bench->ops->copy(bench->device, (struct hone_address){table, 0},
                                        (struct hone_address){buffer, 0}, bytes, &bench->error));
    expect_done(bench, CALL(which, BUFFER(buffer)));
    take_back(bench, buffer, values, sizeof *values);
    return *values;
}

TEST(orders_a_launcher_in_the_queue_and_keeps_its_state_until_it_is_loaded_anew)
{
    assert_int_equal(read_table(READ_NEXT), 10);
    assert_int_equal(read_table(READ_NEXT), 11);
    bench->ops->unload(bench->device, module);
    module = load_binary(bench, &binary);
    assert_int_equal(read_table(READ_NEXT), 10);
}

TEST(waits_for_a_thread_that_the_call_starts_unless_it_stays)
{
    assert_int_equal(read_table(READ_IN_A_THREAD), 13);
    expect_done(bench, call_without_arguments(KEEP_A_THREAD));
}

TEST(keeps_its_rounding_and_its_forks_from_the_caller)
{
    pid_t caller = getpid();
    expect_done(bench, call_without_arguments(ROUND_UP_AND_FORK));
    if (getpid() != caller)
        _exit(EXIT_FAILURE);
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
    assert_int_equal(fegetround(), FE_TONEAREST);
}

TEST(stays_on_the_ranks_device)
{
    expect_done(bench, CALL(CHOOSE_DEVICE, VALUE(INTEGER, int, 99)));
}

TEST(gives_each_verdict)
{
    expect_done(bench, CALL(RETURN_CODE, VALUE(INTEGER, int, 0)));
    expect_fault(bench, CALL(RETURN_CODE, VALUE(INTEGER, int, 7)), HONE_FAULT_REFUSED, "returned the error code 7");
    expect_fault(bench, CALL(LAUNCH_UNCHECKED, VALUE(INTEGER, int, 4096)), HONE_FAULT_REFUSED,
                 "did not check for hipErrorInvalid");
    expect_fault(bench, call_without_arguments(THROW_UP), HONE_FAULT_DEVICE, "threw an exception: no plan");
}

TEST(is_spoilt_by_a_large_leak)
{
    assert_false(bench->ops->is_spoilt(bench->device));
    expect_done(bench, CALL(HOLD_MEMORY, VALUE(FLOAT, float, 0.25F)));
    assert_true(bench->ops->is_spoilt(bench->device));
    expect_done(bench, CALL(HOLD_MEMORY, VALUE(FLOAT, float, 0)));
    assert_false(bench->ops->is_spoilt(bench->device));
}

/* It comes last, as the device is lost. */
TEST(reports_a_fault_of_the_launchers_work)
{
    expect_fault(bench, CALL(LAUNCH_UNCHECKED, VALUE(INTEGER, int, 1)), HONE_FAULT_DEVICE, "");
}

static int run_suite(void)
{
    const struct CMUnitTest compiling[] = {cmocka_unit_test(compiles_and_loads)};
    const struct CMUnitTest running[] = {
        cmocka_unit_test(orders_a_launcher_in_the_queue_and_keeps_its_state_until_it_is_loaded_anew),
        cmocka_unit_test(waits_for_a_thread_that_the_call_starts_unless_it_stays),
        cmocka_unit_test(keeps_its_rounding_and_its_forks_from_the_caller),
        cmocka_unit_test(stays_on_the_ranks_device),
        cmocka_unit_test(gives_each_verdict),
        cmocka_unit_test(is_spoilt_by_a_large_leak),
        cmocka_unit_test(reports_a_fault_of_the_launchers_work),
    };
    int failures = cmocka_run_group_tests(compiling, NULL, NULL);
    if (module) {
        failures += cmocka_run_group_tests(running, NULL, NULL);
        bench->ops->unload(bench->device, module);
    }
    hone_binary_free(&binary);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(void)
{
    int status = bench_start(bench, "hip") && bench_open(bench) ? run_suite() : EXIT_SKIPPED;
    bench_stop(bench);
    return status;
}
