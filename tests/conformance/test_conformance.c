/* What every backend must do. A test of a capability that the device does not claim checks the refusal, or is skipped.
 *
 * usage: test_conformance BACKEND [gpu] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/conformance/bench.h"
#include "tests/conformance/types.h"

extern const char conformance_kernels[], conformance_types[];

/* Those that every backend has come first, and those of CUDA and HIP alone last. */
static const char *const gpu_kernels[] = {"scale",   "mixed", "churn", "stray",    "sizes",       "reverse",
                                          "look_up", "gate",  "meet",  "sum_warp", "cluster_size"};
static const char *const host_kernels[] = {"scale", "mixed", "churn", "stray", "look_up"};

enum {
    OPENCL_KERNEL_COUNT = 6,
};

static struct bench the_bench, *const bench = &the_bench;
static struct hone_source source;
static struct hone_binary binary;
static struct hone_module *module;

static bool is_host(void)
{
    return hone_language_is_host(bench->backend->native);
}

static bool is_opencl(void)
{
    return bench->backend->native == HONE_LANGUAGE_OPENCL;
}

static int64_t limit(enum hone_limit which)
{
    return bench->info.limits[which];
}

/* Skips the test if the backend's language cannot express the kernel. */
static struct hone_kernel *kernel_in(struct hone_module *home, const char *name, struct hone_kernel_info *info)
{
    for (uint32_t i = 0; i < source.kernel_count; i++)
        if (strcmp(source.kernels[i], name) == 0)
            return find_kernel(bench, home, hone_binary_name(&binary, i), info);
    skip();
    return NULL;
}

static struct hone_kernel *kernel_named(const char *name)
{
    return kernel_in(module, name, NULL);
}

static struct hone_residency prepare(struct hone_kernel *kernel, const struct hone_shape *shape)
{
    struct hone_residency residency;
    expect_done(bench, bench->ops->prepare(bench->device, kernel, shape, &residency, &bench->error));
    return residency;
}

static void finish(void)
{
    expect_done(bench, bench->ops->finish(bench->device, &bench->error));
}

static void expect_refused(bool done, const char *part)
{
    expect_fault(bench, done, HONE_FAULT_REFUSED, part);
    finish();
}

TEST(compiles_and_loads)
{
    static const struct hone_header types = {"types.h", conformance_types};
    static const char *const symbols[] = {"table"};
    source = source_of(bench->backend->native, conformance_kernels, is_host() ? host_kernels : gpu_kernels);
    source.kernel_count = is_host()     ? HONE_COUNT_OF(host_kernels)
                          : is_opencl() ? OPENCL_KERNEL_COUNT
                                        : HONE_COUNT_OF(gpu_kernels);
    source.headers = &types;
    source.header_count = 1;
    source.symbols = symbols;
    source.symbol_count = !is_opencl();
    binary = expect_compiled(bench, source);
    module = load_binary(bench, &binary);

    struct hone_bytes version = {0};
    expect_done(bench, bench->compiler->version(source.language, &bench->target, &version, &bench->error));
    assert_non_null(strpbrk(hone_bytes_text(&version), "0123456789"));
    printf("compiler: %s\n", version.data);
    hone_bytes_free(&version);
}

TEST(rejects_a_source_with_its_place_and_reason)
{
    const char *text = "#include <hone/portable.h>\nHONE_KERNEL void k(void)\n{ undeclared = 1; }\n";
    struct hone_source wrong = source_of(source.language, text, LIST("k"));
    expect_rejected(bench, wrong, source.language == HONE_LANGUAGE_CUDA ? "user.src(3)" : "user.src:3");

    wrong.text = "#include <hone/portable.h>\nHONE_KERNEL void k(void) {}\n";
    wrong.kernels = LIST("absent");
    expect_rejected(bench, wrong, "\"absent\"");

    wrong.kernels = LIST("k");
    wrong.options = LIST("--no-such-option");
    wrong.option_count = 1;
    expect_rejected(bench, wrong, "-no-such-option");
}

TEST(describes_the_device)
{
    const struct hone_device_info *info = &bench->info;
    printf("device: %s, %s, %s, %s\n", info->model, info->arch, info->driver, info->uuid);
    for (int i = 0; i < HONE_LIMIT_COUNT; i++)
        printf("  %s %lld\n", hone_limit_traits[i].name, (long long)limit(i));
    assert_string_equal(info->backend, bench->backend->name);
    assert_true(*info->model && *info->arch && *info->driver && *info->uuid);
    assert_true(limit(HONE_LIMIT_COMPUTE_UNITS) > 0 && limit(HONE_LIMIT_WARP_SIZE) > 0);
    assert_true(limit(HONE_LIMIT_MEMORY_BYTES) > limit(HONE_LIMIT_LAST_CACHE_BYTES));
    assert_true(limit(HONE_LIMIT_LAST_CACHE_BYTES) >= limit(HONE_LIMIT_L2_BYTES));
    assert_true(limit(HONE_LIMIT_SHARED_OPT_IN_BYTES) >= limit(HONE_LIMIT_SHARED_BYTES));
    for (int i = HONE_LIMIT_MAX_BLOCK_THREADS; !is_host() && i <= HONE_LIMIT_MAX_GRID_Z; i++)
        assert_true(limit(i) > 0);

    struct hone_device_info again;
    expect_done(bench, bench->ops->describe(0, &again, &bench->error));
    assert_string_equal(again.uuid, info->uuid);
    uint32_t count;
    expect_done(bench, bench->ops->count(&count, &bench->error));
    expect_fault(bench, bench->ops->describe(count, &again, &bench->error), HONE_FAULT_UNAVAILABLE, "there is no");
    expect_fault(bench, bench->ops->open(count, &bench->error), HONE_FAULT_UNAVAILABLE, "there is no");
}

TEST(tells_its_devices_apart_and_knows_their_last_cache)
{
    uint32_t count;
    expect_done(bench, bench->ops->count(&count, &bench->error));
    if (count < 2)
        skip();
    for (uint32_t index = 1; index < count; index++) {
        struct hone_device_info other;
        expect_done(bench, bench->ops->describe(index, &other, &bench->error));
        assert_int_equal(other.index, index);
        assert_string_not_equal(other.uuid, bench->info.uuid);
        if (strstr(other.model, "MI300X"))
            assert_int_equal(other.limits[HONE_LIMIT_LAST_CACHE_BYTES], 256 << 20);
    }
}

TEST(copies_at_any_offset)
{
    char text[] = "0123456789";
    struct hone_buffer *from = buffer_of(bench, "abcdefghij", sizeof text), *to = buffer_of(bench, text, sizeof text);
    expect_done(bench, bench->ops->upload(bench->device, (struct hone_address){from, 2}, "XY", 2, &bench->error));
    expect_done(bench, bench->ops->copy(bench->device, (struct hone_address){to, 5}, (struct hone_address){from, 1}, 4,
                                        &bench->error));
    expect_done(bench, bench->ops->copy(bench->device, (struct hone_address){to, 0}, (struct hone_address){from, 0}, 0,
                                        &bench->error));
    expect_done(bench, bench->ops->download(bench->device, text, (struct hone_address){to, 6}, 2, &bench->error));
    assert_memory_equal(text, "XY", 2);
    take_back(bench, to, text, sizeof text);
    assert_string_equal(text, "01234bXYe9");
    bench->ops->release(bench->device, from);
}

TEST(refuses_too_much_memory)
{
    expect_refused(bench->ops->allocate(bench->device, 1ULL << 50, &bench->error), "1125899906842624 bytes");
}

TEST(passes_buffers_at_offsets)
{
    enum {
        N = 1000,
        PAGE = HONE_BUFFER_ALIGNMENT / sizeof(float)
    };
    float data[3 * PAGE];
    for (size_t i = 0; i < HONE_COUNT_OF(data); i++)
        data[i] = (float)i;
    struct hone_buffer *in = buffer_of(bench, data, sizeof data), *out = buffer_of(bench, data, sizeof data);
    struct hone_operand out_middle = BUFFER(out), in_last = BUFFER(in);
    out_middle.address.offset = HONE_BUFFER_ALIGNMENT;
    in_last.address.offset = 2ULL * HONE_BUFFER_ALIGNMENT;
    for (int factor = 1; factor <= 2; factor++)
        expect_done(bench, LAUNCH(bench, kernel_named("scale"), SHAPE(4, 64), out_middle, in_last,
                                  VALUE(INTEGER, int, N), VALUE(FLOAT, float, (float)factor)));
    take_back(bench, out, data, sizeof data);
    bench->ops->release(bench->device, in);
    for (size_t i = 0; i < HONE_COUNT_OF(data); i++)
        assert_near(data[i], (double)(i >= PAGE && i < PAGE + N ? 2 * (i + PAGE) + 3 : i), 0);
}

TEST(passes_scalars_and_structs_by_value)
{
    const double expected[] = {-1, -300, 70000, -5e9, 0.5, 1e100, 1.25, -2.5, 3.5, 8, 9e9};
    double out[HONE_COUNT_OF(expected)] = {0};
    struct hone_buffer *buffer = buffer_of(bench, out, sizeof out);
    expect_done(bench,
                LAUNCH(bench, kernel_named("mixed"), SHAPE(1, 1), BUFFER(buffer), VALUE(INTEGER, int8_t, -1),
                       VALUE(INTEGER, int16_t, -300), VALUE(INTEGER, int32_t, 70000),
                       VALUE(INTEGER, int64_t, -5000000000), VALUE(FLOAT, float, 0.5F), VALUE(FLOAT, double, 1e100),
                       VALUE(BYTES, struct pair, 1.25F, -2.5F), VALUE(BYTES, struct wide, 3.5, 8, 9000000000)));
    take_back(bench, buffer, out, sizeof out);
    assert_memory_equal(out, expected, sizeof out);
}

TEST(tells_the_formals_of_mixed)
{
    const enum hone_operand_kind kinds[] = {
        HONE_OPERAND_BUFFER, HONE_OPERAND_INTEGER, HONE_OPERAND_INTEGER, HONE_OPERAND_INTEGER, HONE_OPERAND_INTEGER,
        HONE_OPERAND_FLOAT,  HONE_OPERAND_FLOAT,   HONE_OPERAND_BYTES,   HONE_OPERAND_BYTES,
    };
    const uint32_t bytes[] = {8, 1, 2, 4, 8, 4, 8, 8, 24};
    struct hone_arena arena = {0};
    const struct hone_signature *signature =
        hone_signatures_find(&binary.signatures, hone_binary_name(&binary, 1), &arena);
    assert_non_null(signature);
    assert_int_equal(signature->count, HONE_COUNT_OF(kinds));
    for (uint32_t i = 0; i < signature->count; i++) {
        struct hone_formal formal = signature->formals[i];
        assert_true(formal.kind == kinds[i] || (!is_host() && formal.kind == HONE_OPERAND_BYTES));
        assert_true(formal.bytes == bytes[i] || (is_opencl() && !formal.bytes));
    }
    assert_int_equal(signature->formals[5].bytes, sizeof(float));
    hone_arena_clear(&arena);
}

TEST(refuses_an_unknown_name_and_a_foreign_image)
{
    struct hone_kernel_info info;
    uint64_t bytes;
    expect_refused(bench->ops->kernel(bench->device, module, "printf", &info, &bench->error), "printf");
    assert_null(bench->ops->symbol(bench->device, module, "environ", &bytes));

    struct hone_binary foreign = {.compiled = true};
    for (int i = 0; i < 64; i++)
        hone_bytes_puts(&foreign.image, "no image ");
    expect_refused(bench->ops->load(bench->device, &foreign, &bench->error), "cannot load");
    hone_binary_free(&foreign);
}

TEST(launches_in_three_dimensions)
{
    struct hone_kernel *sizes = kernel_named("sizes");
    struct hone_shape shape = {.grid = {2, 3, 5}, .block = {8, 4, 2}};
    unsigned out[6] = {0};
    struct hone_buffer *buffer = buffer_of(bench, out, sizeof out);
    expect_done(bench, LAUNCH(bench, sizes, shape, BUFFER(buffer)));

    expect_refused(LAUNCH(bench, sizes, SHAPE(1, limit(HONE_LIMIT_MAX_BLOCK_THREADS) + 1), BUFFER(buffer)), "launch");
    /* Cut to 32 bits, this would be a block of one thread. */
    expect_refused(LAUNCH(bench, sizes, SHAPE(1, (1ULL << 32) + 1), BUFFER(buffer)), "launch");
    if (bench->backend->native == HONE_LANGUAGE_HIP)
        expect_refused(LAUNCH(bench, sizes, SHAPE(1 << 22, 1024), BUFFER(buffer)), "4294967296 threads along x");
    take_back(bench, buffer, out, sizeof out);
    assert_memory_equal(out, ((unsigned[]){2, 3, 5, 8, 4, 2}), sizeof out);
}

static bool launch_reverse(struct hone_kernel *reverse, struct hone_buffer *data, int n)
{
    struct hone_shape shape = SHAPE(1, 64);
    struct hone_operand local = {.kind = HONE_OPERAND_LOCAL, .bytes = n * sizeof(int)};
    if (is_opencl())
        return LAUNCH(bench, reverse, shape, BUFFER(data), VALUE(INTEGER, int, n), local);
    shape.shared_bytes = local.bytes;
    struct hone_residency residency;
    return bench->ops->prepare(bench->device, reverse, &shape, &residency, &bench->error) &&
           LAUNCH(bench, reverse, shape, BUFFER(data), VALUE(INTEGER, int, n));
}

TEST(gives_all_the_shared_memory_that_it_reports)
{
    struct hone_kernel_info info;
    struct hone_kernel *reverse = kernel_in(module, "reverse", &info);
    int n = (int)((limit(HONE_LIMIT_SHARED_OPT_IN_BYTES) - info.shared_bytes) / 256 * 256 / sizeof(int));
    int *data = hone_alloc(n, sizeof *data);
    for (int i = 0; i < n; i++)
        data[i] = i;
    struct hone_buffer *buffer = buffer_of(bench, data, n * sizeof *data);
    expect_done(bench, launch_reverse(reverse, buffer, n));
    expect_refused(launch_reverse(reverse, buffer, n + 65), "");
    take_back(bench, buffer, data, n * sizeof *data);
    for (int i = 0; i < n; i++)
        assert_int_equal(data[i], n - 1 - i);
    free(data);
}

static void fill_table(struct hone_module *home, int first)
{
    uint64_t bytes = 0;
    struct hone_buffer *table =
        bench->ops->symbol(bench->device, home, hone_binary_name(&binary, source.kernel_count), &bytes);
    assert_non_null(table);
    assert_int_equal(bytes, 4 * sizeof(int));
    struct hone_buffer *values = buffer_of(bench, (int[]){first, first + 1, first + 2, first + 3}, bytes);
    expect_done(bench, bench->ops->copy(bench->device, (struct hone_address){table, 0},
                                        (struct hone_address){values, 0}, bytes, &bench->error));
    bench->ops->release(bench->device, values);
}

static int look_up(struct hone_kernel *kernel, int index)
{
    int value = 0;
    struct hone_buffer *out = buffer_of(bench, &value, sizeof value);
    expect_done(bench, LAUNCH(bench, kernel, SHAPE(1, 1), BUFFER(out), VALUE(INTEGER, int, index)));
    take_back(bench, out, &value, sizeof value);
    return value;
}

TEST(gives_each_module_its_own_symbols)
{
    struct hone_kernel *first = kernel_named("look_up");
    struct hone_module *twin = load_binary(bench, &binary);
    fill_table(module, 10);
    fill_table(twin, 20);
    assert_int_equal(look_up(first, 3), 13);
    assert_int_equal(look_up(kernel_in(twin, "look_up", NULL), 1), 21);
    bench->ops->unload(bench->device, twin);
}

TEST(times_the_launches_between_two_events)
{
    struct hone_kernel *churn = kernel_named("churn");
    unsigned word = 1;
    struct hone_buffer *buffer = buffer_of(bench, &word, sizeof word);
    const uint32_t events[] = {0, 7, HONE_EVENT_COUNT - 1};
    for (size_t i = 0; i < 2 * HONE_COUNT_OF(events); i++) {
        expect_done(bench, LAUNCH(bench, churn, SHAPE(1, 1), BUFFER(buffer), VALUE(INTEGER, int, 200000)));
        expect_done(bench, bench->ops->mark(bench->device, events[i % HONE_COUNT_OF(events)], &bench->error));
    }
    finish();
    double first_ms = 0, second_ms = 0, both_ms = 0;
    expect_done(bench, bench->ops->elapsed(bench->device, events[0], events[1], &first_ms, &bench->error) &&
                           bench->ops->elapsed(bench->device, events[1], events[2], &second_ms, &bench->error) &&
                           bench->ops->elapsed(bench->device, events[0], events[2], &both_ms, &bench->error));
    /* No processor takes 200,000 dependent multiplications in 20 microseconds. */
    assert_true(first_ms > 0.02 && second_ms > 0.02);
    assert_near(both_ms, first_ms + second_ms, 0.002 + 1e-4 * both_ms);
    bench->ops->release(bench->device, buffer);
}

/* A call that waited would let the gate give up before it is opened. */
TEST(queues_behind_a_shut_gate)
{
    struct hone_kernel *gate = kernel_named("gate"), *churn = kernel_named("churn");
    void *host;
    struct hone_buffer *flag = bench->ops->allocate_mapped(bench->device, sizeof(int), &host, &bench->error);
    expect_done(bench, flag);
    volatile int *opener = host;
    *opener = 0;
    int value = 0;
    struct hone_buffer *seen = buffer_of(bench, &value, sizeof value), *copy = buffer_of(bench, &value, sizeof value);

    expect_done(bench, LAUNCH(bench, gate, SHAPE(1, 1), BUFFER(flag), BUFFER(seen)));
    expect_done(bench, bench->ops->mark(bench->device, 100, &bench->error));
    expect_done(bench, bench->ops->copy(bench->device, (struct hone_address){copy, 0}, (struct hone_address){seen, 0},
                                        sizeof value, &bench->error));
    expect_done(bench, LAUNCH(bench, churn, SHAPE(1, 1), BUFFER(seen), VALUE(INTEGER, int, 1)));
    expect_done(bench, bench->ops->mark(bench->device, 101, &bench->error));
    *opener = 42;
    take_back(bench, copy, &value, sizeof value);
    assert_int_equal(value, 42);
    bench->ops->release(bench->device, seen);
    bench->ops->release(bench->device, flag);
}

TEST(copies_to_and_from_mapped_memory)
{
    if (!bench->ops->allocate_mapped)
        skip();
    uint64_t bytes = strstr(bench->info.model, "Fake") ? 1 << 20 : 5ULL << 30;
    void *host;
    struct hone_address last = {bench->ops->allocate_mapped(bench->device, bytes, &host, &bench->error), bytes - 4};
    expect_done(bench, last.buffer);
    char text[] = "abcdefgh";
    struct hone_buffer *buffer = buffer_of(bench, text, sizeof text);
    expect_done(bench, bench->ops->copy(bench->device, last, (struct hone_address){buffer, 0}, 4, &bench->error) &&
                           bench->ops->copy(bench->device, (struct hone_address){buffer, 4}, last, 4, &bench->error));
    take_back(bench, buffer, text, sizeof text);
    assert_string_equal(text, "abcdabcd");
    assert_memory_equal((char *)host + last.offset, "abcd", 4);
    bench->ops->release(bench->device, last.buffer);
}

TEST(shuffles_across_the_warp_that_it_reports)
{
    struct hone_kernel_info info;
    struct hone_kernel *sum_warp = kernel_in(module, "sum_warp", &info);
    assert_int_equal(info.block_threads, 128);
    assert_true(info.registers > 0);
    int sums[128] = {0}, warp = (int)limit(HONE_LIMIT_WARP_SIZE);
    struct hone_buffer *out = buffer_of(bench, sums, sizeof sums);
    expect_done(bench, LAUNCH(bench, sum_warp, SHAPE(1, 128), BUFFER(out)));
    take_back(bench, out, sums, sizeof sums);
    for (int i = 0; i < 128; i++)
        assert_int_equal(sums[i], i / warp * warp * warp + warp * (warp - 1) / 2);
}

TEST(launches_as_many_cooperative_blocks_as_are_resident)
{
    struct hone_kernel *meet = kernel_named("meet");
    struct hone_shape shape = SHAPE(1, 256);
    shape.cooperative = true;
    shape.grid[0] = prepare(meet, &shape).blocks;
    assert_true(shape.grid[0] >= (uint64_t)limit(HONE_LIMIT_COMPUTE_UNITS));
    unsigned arrived = 0, expected = limit(HONE_LIMIT_COOPERATIVE) ? (unsigned)shape.grid[0] : 0;
    struct hone_buffer *buffer = buffer_of(bench, &arrived, sizeof arrived);
    if (expected) {
        expect_done(bench, LAUNCH(bench, meet, shape, BUFFER(buffer)));
        shape.grid[0]++;
    }
    expect_refused(LAUNCH(bench, meet, shape, BUFFER(buffer)), "launch");
    take_back(bench, buffer, &arrived, sizeof arrived);
    assert_int_equal(arrived, expected);
}

TEST(launches_the_largest_cluster_that_it_reports)
{
    struct hone_kernel *cluster_size = kernel_named("cluster_size");
    uint64_t largest = (uint64_t)limit(HONE_LIMIT_MAX_CLUSTER_BLOCKS);
    struct hone_shape shape = {.grid = {64, 1, 1}, .block = {32, 1, 1}, .cluster = {HONE_MAX(largest, 2), 1, 1}};
    unsigned blocks = 0;
    struct hone_buffer *buffer = buffer_of(bench, &blocks, sizeof blocks);
    assert_int_equal(prepare(cluster_size, &shape).cluster_blocks, largest);
    if (largest)
        expect_done(bench, LAUNCH(bench, cluster_size, shape, BUFFER(buffer)));
    shape.cluster[0] *= 2;
    expect_refused(LAUNCH(bench, cluster_size, shape, BUFFER(buffer)), "cluster");
    take_back(bench, buffer, &blocks, sizeof blocks);
    assert_int_equal(blocks, largest);
}

TEST(reads_its_sensors)
{
    struct hone_sensors before = {0}, after = {0};
    if (!bench->ops->sense || !hone_starts_with(bench->info.arch, "sm_")) {
        skip();
        return;
    }
    expect_done(bench, bench->ops->sense(bench->device, &before, &bench->error) &&
                           bench->ops->sense(bench->device, &after, &bench->error));
    printf("%.3f J, %.1f W, %.0f and %.0f MHz, %.0f C\n", after.energy_j, after.power_w, after.clock_mhz,
           after.memory_clock_mhz, after.temperature_c);
    assert_true(isnan(after.energy_j) || after.energy_j >= before.energy_j);
    assert_true(isnan(after.power_w) || (after.power_w > 0 && after.power_w < 3000));
    assert_true(after.clock_mhz > 50 && after.clock_mhz < 10000);
}

static void load_and_unload(void)
{
    struct hone_module *loaded = load_binary(bench, &binary);
    kernel_in(loaded, "scale", NULL);
    bench->ops->unload(bench->device, loaded);
}

TEST(keeps_no_file_open_for_a_module_that_is_gone)
{
    load_and_unload();
    size_t before = count_entries("/proc/self/fd");
    for (int i = 0; i < 10; i++)
        load_and_unload();
    assert_int_equal(count_entries("/proc/self/fd"), before);
}

/* It comes last, as the device is lost. On a CPU the process would be. */
TEST(reports_a_fault_from_every_later_call)
{
    if (bench->info.is_cpu)
        skip();
    struct hone_buffer *buffer = buffer_of(bench, &(int){0}, sizeof(int));
    expect_done(bench,
                LAUNCH(bench, kernel_named("stray"), SHAPE(1, 1), BUFFER(buffer), VALUE(INTEGER, int64_t, 1LL << 44)));
    expect_fault(bench, bench->ops->finish(bench->device, &bench->error), HONE_FAULT_DEVICE, "");
    printf("the fault: %s\n", bench->error.message);
    int value;
    expect_fault(
        bench,
        bench->ops->download(bench->device, &value, (struct hone_address){buffer, 0}, sizeof value, &bench->error),
        HONE_FAULT_DEVICE, "");
    bench->ops->release(bench->device, buffer);
}

static int run_suite(void)
{
    const struct CMUnitTest compiling[] = {
        cmocka_unit_test(describes_the_device),
        cmocka_unit_test(compiles_and_loads),
    };
    const struct CMUnitTest running[] = {
        cmocka_unit_test(rejects_a_source_with_its_place_and_reason),
        cmocka_unit_test(tells_its_devices_apart_and_knows_their_last_cache),
        cmocka_unit_test(copies_at_any_offset),
        cmocka_unit_test(refuses_too_much_memory),
        cmocka_unit_test(passes_buffers_at_offsets),
        cmocka_unit_test(passes_scalars_and_structs_by_value),
        cmocka_unit_test(tells_the_formals_of_mixed),
        cmocka_unit_test(refuses_an_unknown_name_and_a_foreign_image),
        cmocka_unit_test(launches_in_three_dimensions),
        cmocka_unit_test(gives_all_the_shared_memory_that_it_reports),
        cmocka_unit_test(gives_each_module_its_own_symbols),
        cmocka_unit_test(times_the_launches_between_two_events),
        cmocka_unit_test(queues_behind_a_shut_gate),
        cmocka_unit_test(copies_to_and_from_mapped_memory),
        cmocka_unit_test(shuffles_across_the_warp_that_it_reports),
        cmocka_unit_test(launches_as_many_cooperative_blocks_as_are_resident),
        cmocka_unit_test(launches_the_largest_cluster_that_it_reports),
        cmocka_unit_test(reads_its_sensors),
        cmocka_unit_test(keeps_no_file_open_for_a_module_that_is_gone),
        cmocka_unit_test(reports_a_fault_from_every_later_call),
    };
    int failures = cmocka_run_group_tests(compiling, NULL, NULL);
    if (module) {
        failures += cmocka_run_group_tests(running, NULL, NULL);
        bench->ops->unload(bench->device, module);
    }
    hone_binary_free(&binary);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    int status = EXIT_SKIPPED;
    if (argc > 1 && bench_start(bench, argv[1]) && bench_open(bench)) {
        if (argc > 2 && bench->info.is_cpu)
            puts("skipped: the device is no GPU");
        else
            status = run_suite();
    }
    bench_stop(bench);
    return status;
}
