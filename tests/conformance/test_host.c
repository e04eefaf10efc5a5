/* The registry, what the modules share, and what is particular to the host backend. */
#include <float.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "backends/common/compiling.h"
#include "tests/conformance/bench.h"

static struct bench the_bench, *const bench = &the_bench;

static struct hone_source in(enum hone_language language, const char *text)
{
    static const char *const kernel[] = {"k"};
    return source_of(language, text, kernel);
}

static struct hone_source with_option(struct hone_source source, const char *const *option)
{
    source.options = option;
    while (option[source.option_count])
        source.option_count++;
    return source;
}

static struct hone_module *build(struct hone_source source)
{
    struct hone_binary binary = expect_compiled(bench, source);
    assert_string_equal(hone_bytes_text(&binary.log), "");
    struct hone_module *module = load_binary(bench, &binary);
    hone_binary_free(&binary);
    return module;
}

/* Runs `void k(int *out)` in a module of its own. */
static int result_of(struct hone_source source)
{
    int result = 0;
    struct hone_module *module = build(source);
    struct hone_buffer *out = buffer_of(bench, &result, sizeof result);
    expect_done(bench, LAUNCH(bench, find_kernel(bench, module, "k", NULL), SHAPE(1, 1), BUFFER(out)));
    take_back(bench, out, &result, sizeof result);
    bench->ops->unload(bench->device, module);
    return result;
}

TEST(finds_backends_by_name_architecture_and_language)
{
    assert_string_equal(hone_backend_named("OpenCL", NULL)->name, "opencl");
    expect_fault(bench, hone_backend_named("vulkan", &bench->error), HONE_FAULT_INPUT, "cuda, hip, opencl, host");
    assert_string_equal(hone_backend_for_arch("gfx90a", NULL)->name, "hip");
    expect_fault(bench, hone_backend_for_arch("compute_90", &bench->error), HONE_FAULT_INPUT, "sm_90");

    const struct hone_backend *found[HONE_BACKEND_COUNT];
    assert_int_equal(hone_backends_for(HONE_LANGUAGE_HIP, found), 2);
    assert_string_equal(found[0]->name, "hip");
    assert_string_equal(found[1]->name, "cuda");
    assert_int_equal(hone_backends_for(HONE_LANGUAGE_CXX, found), 1);
}

TEST(says_why_a_module_is_unavailable)
{
    struct hone_backend odd = {.name = "odd", .compiler_module = "host", .device_module = "absent"};
    expect_fault(bench, hone_backend_device(&odd, &bench->error), HONE_FAULT_UNAVAILABLE, "not built");
    expect_fault(bench, hone_backend_compiler(&odd, &bench->error), HONE_FAULT_UNAVAILABLE, "holds no compiler");
}

/* The first message is as NVIDIA's OpenCL compiler writes it. */
TEST(relocates_the_log_of_a_compiler_that_ignores_line_directives)
{
    struct hone_bytes log = {0};
    hone_bytes_puts(&log, "<kernel>:7:3: error: no\n<kernel>:2:9: note: here, <kernel>:9: and <kernel>");
    hone_log_relocate(&log, "<kernel>",
                      "\n#define T 3\n#define U 2\n#line 1 \"a \\\"b\\\".cl\"\none\ntwo\nthree\n#line 40\nforty\n");
    assert_string_equal(log.data, "a \"b\".cl:3:3: error: no\n<kernel>:2:9: note: here, a \"b\".cl:40: and <kernel>");
    hone_bytes_free(&log);
}

TEST(reads_c_signatures_however_they_are_written)
{
    expect_formals(bench, in(HONE_LANGUAGE_C, "void k(void) {}\n"), "");
    expect_formals(
        bench,
        with_option(in(HONE_LANGUAGE_C,
                       "#include <stdint.h>\n#include <stdbool.h>\n"
                       "#define REAL double\n#define NAME k\n"
                       "typedef float *floats, row[T];\nenum mode { fast };\n"
                       "const char *decoy = \"k(int a) { \\\" (\";\n"
                       "int NAME();\n"
                       "int NAME(register const int64_t n, REAL m[restrict n][n], /* ) */ floats p, row r,\n"
                       "         int (*f)(int a, int b), REAL x __attribute__((unused)), enum mode e, int b)\n"
                       "{ return m && p && r && f && e && b; }\n"),
                    LIST("-Wall", "-Wextra", "-Werror")),
        "i8 p8 p8 p8 p8 f8 i4 i4");
}

TEST(reads_cxx_signatures)
{
    expect_formals(bench,
                   in(HONE_LANGUAGE_CXX,
                      "#include <cstddef>\nstruct three { float v[3]; };\nenum class mode : char { a };\n"
                      "extern \"C\" int k(const float *, double &, std::size_t, bool, mode, float, three)"
                      " noexcept { return 0; }\n"),
                   "p8 p8 i8 i1 i1 f4 b12");
}

TEST(calls_a_kernel_whose_signature_cannot_be_read)
{
    struct hone_source variadic = in(HONE_LANGUAGE_C, "void k(int *out, ...) { *out = 7; }\n");
    expect_formals(bench, variadic, "unknown");
    assert_int_equal(result_of(variadic), 7);
    expect_formals(bench, with_option(in(HONE_LANGUAGE_C, "void k(const double) {}\n"), LIST("-std=c2x")), "unknown");

    struct hone_module *module = build(variadic);
    expect_fault(bench, LAUNCH(bench, find_kernel(bench, module, "k", NULL), SHAPE(1, 1), VALUE(BYTES, double, 1)),
                 HONE_FAULT_REFUSED, "cannot be passed by value");
    bench->ops->unload(bench->device, module);
}

TEST(rejects_what_could_not_be_loaded)
{
    expect_rejected(bench, in(HONE_LANGUAGE_C, "void missing(void);\nvoid k(void) { missing(); }\n"), "missing");
    expect_rejected(bench, in(HONE_LANGUAGE_C, "void kk(void) {}\n"), "the nearest is kk");
    expect_rejected(bench, in(HONE_LANGUAGE_CXX, "void k(int, ...) {}\n"), "extern \"C\"");
    assert_int_equal(result_of(in(HONE_LANGUAGE_CXX, "void k(int *out) { *out = 7; }\n")), 7);

    struct hone_source constant = in(HONE_LANGUAGE_C, "const int table[2] = {1, 2};\nvoid k(void) {}\n");
    constant.symbols = LIST("table");
    constant.symbol_count = 1;
    expect_rejected(bench, constant, "not static or const");
}

TEST(optimizes_unless_the_options_say_otherwise)
{
    struct hone_source source = in(HONE_LANGUAGE_C, "void k(int *out) {\n#ifdef __OPTIMIZE__\n*out = 1;\n#endif\n}\n");
    assert_int_equal(result_of(source), 1);
    assert_int_equal(result_of(with_option(source, LIST("-O0"))), 0);
}

TEST(calls_the_kernels_own_functions)
{
    assert_int_equal(
        result_of(in(HONE_LANGUAGE_C, "__attribute__((noinline)) int getpid(void) { return -5; }\n"
                                      "void k(int *out) { int (*volatile f)(void) = getpid; *out = f(); }\n")),
        -5);
}

TEST(tells_a_library_that_stays_loaded_from_the_next)
{
    assert_int_equal(
        result_of(with_option(in(HONE_LANGUAGE_C, "void k(int *out) { *out = 1; }\n"), LIST("-Wl,-z,nodelete"))), 1);
    assert_int_equal(result_of(in(HONE_LANGUAGE_C, "void k(int *out) { *out = 2; }\n")), 2);
}

TEST(shares_no_template_data_between_libraries)
{
    struct hone_source source =
        in(HONE_LANGUAGE_CXX, "template <class V> struct counter { static inline V calls; };\n"
                              "extern \"C\" void k(int *out) { *out = ++counter<int>::calls; }\n");
    source = with_option(source, LIST("-std=c++17"));
    assert_int_equal(result_of(source), 1);
    assert_int_equal(result_of(source), 1);
}

TEST(keeps_a_kernels_floating_point_mode_from_the_process)
{
    result_of(with_option(in(HONE_LANGUAGE_C, "void k(int *out) { *out = 1; }\n"), LIST("-ffast-math")));
    volatile float smallest = FLT_MIN;
    assert_true(smallest / 4 > 0);
}

TEST(gives_openmp_all_cores_whatever_the_last_kernel_set)
{
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    unsetenv("OMP_NUM_THREADS");
    struct hone_source source = in(HONE_LANGUAGE_C, "#include <omp.h>\nvoid k(int *out) {\n"
                                                    "#pragma omp parallel\n#pragma omp atomic\n++*out;\n"
                                                    "omp_set_num_threads(*out + 1);\n}\n");
    for (int round = 0; round < 2; round++)
        assert_int_equal(result_of(with_option(source, LIST("-fopenmp"))), CPU_COUNT(&cores));
}

static void expect_system_fault(const char *part)
{
    struct hone_source source = in(HONE_LANGUAGE_C, "char large[1 << 20] = {1};\nvoid k(void) {}\n");
    struct hone_binary binary = {0};
    expect_fault(bench, bench->compiler->compile(&source, &bench->target, &binary, &bench->error), HONE_FAULT_SYSTEM,
                 part);
    hone_binary_free(&binary);
}

TEST(blames_no_source_for_a_missing_or_broken_compiler)
{
    setenv("CC", "hone-no-such-compiler", 1);
    expect_system_fault("cannot run the C compiler hone-no-such-compiler");
    setenv("CC", "false", 1);
    expect_system_fault("does not work");
    unsetenv("CC");
}

TEST(blames_no_source_for_a_full_disk)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    /* The first limit stops hone's own writes, and the second the compiler's. */
    for (rlim_t bytes = 100; bytes <= 100000; bytes *= 1000) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max}), 0);
        expect_system_fault("cannot write");
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    }
}

TEST(leaves_no_files)
{
    assert_int_equal(count_entries(bench->target.scratch), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_backends_by_name_architecture_and_language),
        cmocka_unit_test(says_why_a_module_is_unavailable),
        cmocka_unit_test(relocates_the_log_of_a_compiler_that_ignores_line_directives),
        cmocka_unit_test(reads_c_signatures_however_they_are_written),
        cmocka_unit_test(reads_cxx_signatures),
        cmocka_unit_test(calls_a_kernel_whose_signature_cannot_be_read),
        cmocka_unit_test(rejects_what_could_not_be_loaded),
        cmocka_unit_test(optimizes_unless_the_options_say_otherwise),
        cmocka_unit_test(calls_the_kernels_own_functions),
        cmocka_unit_test(tells_a_library_that_stays_loaded_from_the_next),
        cmocka_unit_test(shares_no_template_data_between_libraries),
        cmocka_unit_test(keeps_a_kernels_floating_point_mode_from_the_process),
        cmocka_unit_test(gives_openmp_all_cores_whatever_the_last_kernel_set),
        cmocka_unit_test(blames_no_source_for_a_missing_or_broken_compiler),
        cmocka_unit_test(blames_no_source_for_a_full_disk),
        cmocka_unit_test(leaves_no_files),
    };
    int status = EXIT_SKIPPED;
    if (bench_start(bench, "host") && bench_open(bench))
        status = cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
    bench_stop(bench);
    return status;
}
