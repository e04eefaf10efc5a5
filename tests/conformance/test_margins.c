/* The unmapped addresses round a buffer. A fault costs the device or the process, so each trial runs in a child, and
 * the parent never opens the device.
 *
 * usage: test_margins BACKEND */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/conformance/bench.h"

enum {
    EXIT_FAULTED = 70,
    ELEMENTS = HONE_GPU_PAGE_BYTES / sizeof(int),
};

static struct bench the_bench, *const bench = &the_bench;

static void exit_faulted(int number)
{
    (void)number;
    _exit(EXIT_FAULTED);
}

/* Stores at `index` of a buffer that is allocated after `earlier` others and before three more, which are where plain
 * memory would have its neighbours. */
static int store(int64_t index, int earlier)
{
    if (!bench_open(bench) || (bench->backend->native == HONE_LANGUAGE_OPENCL && !bench->info.is_cpu))
        return EXIT_SKIPPED;
    const char *text = "#include <hone/portable.h>\n"
                       "#ifndef __OPENCL_VERSION__\n#define __global\n#endif\n"
                       "HONE_KERNEL void stray(__global int *out, long index) { out[index] = 1; }\n";
    struct hone_binary binary = expect_compiled(bench, source_of(bench->backend->native, text, LIST("stray")));
    struct hone_kernel *stray = find_kernel(bench, load_binary(bench, &binary), hone_binary_name(&binary, 0), NULL);
    struct hone_buffer *target = NULL;
    for (int i = 0; i <= earlier + 3; i++) {
        struct hone_buffer *buffer = bench->ops->allocate(bench->device, HONE_GPU_PAGE_BYTES, &bench->error);
        expect_done(bench, buffer);
        target = i == earlier ? buffer : target;
    }
    signal(SIGSEGV, exit_faulted);
    expect_done(bench, LAUNCH(bench, stray, SHAPE(1, 1), BUFFER(target), VALUE(INTEGER, int64_t, index)));
    return bench->ops->finish(bench->device, &bench->error) ? EXIT_SUCCESS : EXIT_FAULTED;
}

static int store_in_child(int64_t index, int earlier, rlim_t address_bytes)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        if (address_bytes)
            setrlimit(RLIMIT_AS, &(struct rlimit){address_bytes, address_bytes});
        _exit(store(index, earlier));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

TEST(faults_just_outside_a_buffer_and_far_from_it)
{
    const int64_t indices[] = {-1, ELEMENTS, INT64_C(5) * ELEMENTS / 2, INT64_C(-3) * ELEMENTS / 2, UINT32_MAX};
    for (size_t i = 0; i < HONE_COUNT_OF(indices); i++)
        assert_int_equal(store_in_child(indices[i], 3, 0), EXIT_FAULTED);
}

/* With margins that never shrank, 1,024 buffers would take every address. */
TEST(has_far_margins_for_over_a_thousand_buffers)
{
    assert_int_equal(store_in_child(INT64_C(3) * ELEMENTS / 2, 1200, 0), EXIT_FAULTED);
}

/* The first 32 margins of 64 GiB would leave no room for a later buffer's. A sanitizer needs terabytes of its own. */
TEST(shares_the_addresses_that_ulimit_allows)
{
    const char *sanitized = getenv("HONE_SANITIZED");
    if (!hone_language_is_host(bench->backend->native) || (sanitized && *sanitized == '1'))
        skip();
    assert_int_equal(store_in_child(INT64_C(3) * ELEMENTS / 2, 40, 1ULL << 40), EXIT_FAULTED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_just_outside_a_buffer_and_far_from_it),
        cmocka_unit_test(has_far_margins_for_over_a_thousand_buffers),
        cmocka_unit_test(shares_the_addresses_that_ulimit_allows),
    };
    int status = EXIT_SKIPPED;
    /* A store to the last element must not fault. It also tells whether there is a device. */
    if (argc > 1 && bench_start(bench, argv[1]))
        status = store_in_child(ELEMENTS - 1, 3, 0);
    if (status == EXIT_SUCCESS)
        status = cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
    bench_stop(bench);
    return status;
}
