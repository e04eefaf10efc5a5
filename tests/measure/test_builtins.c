/* hone's own kernels on the backend that the argument names. Without its device they are only compiled. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "engine/measure/data/sort.h"
#include "engine/process/folder.h"
#include "io/problem/read.h"
#include "tests/support/unit.h"

enum {
    SKIP = 77,
    COUNT = 300007, /* more than a GPU has threads, and no multiple of a packet */
    BYTES = 16 * COUNT,
};

static const enum hone_type_kind floats[] = {HONE_TYPE_HALF, HONE_TYPE_BFLOAT16, HONE_TYPE_FLOAT32, HONE_TYPE_FLOAT64};
static struct hone_builtins builtins;
static struct hone_buffer *left, *right;
static char *scalars;
static struct hone_error error;

static struct hone_series series(enum hone_type_kind kind)
{
    return (struct hone_series){{left, 0}, {kind, 1}, COUNT};
}

static void put(struct hone_buffer *buffer, enum hone_type_kind kind, uint64_t index, double value)
{
    struct hone_pattern scalar;
    uint64_t width = hone_type_traits[kind].bytes;
    hone_scalar_store(kind, hone_float(value), &scalar);
    assert_true(hone_builtins_upload(&builtins, (struct hone_address){buffer, index * width}, &scalar, width, &error));
}

static void fill_both(enum hone_type_kind kind, double value)
{
    struct hone_pattern scalar;
    hone_scalar_store(kind, hone_float(value), &scalar);
    struct hone_content content = {.pattern = hone_pattern_of(&scalar, hone_type_traits[kind].bytes)};
    assert_true(hone_builtins_write(&builtins, (struct hone_address){left, 0}, 0, BYTES, content, &error) &&
                hone_builtins_write(&builtins, (struct hone_address){right, 0}, 0, BYTES, content, &error));
}

/* What was found since the last call. */
static struct hone_found found(bool queued)
{
    assert_true(queued && hone_builtins_read(&builtins, &error) && hone_builtins_clear(&builtins, 1, 1, &error));
    return hone_builtins_found(&builtins, 1);
}

static double scalar_at(enum hone_type_kind kind, uint64_t index)
{
    return hone_value_real(hone_scalar_load(kind, scalars + index * hone_type_traits[kind].bytes));
}

static void draw(enum hone_type_kind kind, struct hone_value low, struct hone_value high)
{
    assert_true(hone_builtins_randomize(&builtins, series(kind), 7, low, high, &error) &&
                hone_builtins_download(&builtins, scalars, (struct hone_address){left, 0}, BYTES, &error));
}

TEST(a_fill_and_a_search_keep_to_any_range_of_bytes)
{
    struct hone_content marks = {.pattern = {{0x0807060504030201, 0x100F0E0D0C0B0A09}}}, zeros = {0};
    const uint64_t ranges[][2] = {{0, 1}, {3, 9}, {15, 17}, {16, 32}, {5, COUNT - 1}};
    for (size_t r = 0; r < HONE_COUNT_OF(ranges); r++) {
        uint64_t begin = ranges[r][0], end = ranges[r][1];
        struct hone_series all = series(HONE_TYPE_UINT8), part = {all.address, all.type, end};
        fill_both(HONE_TYPE_UINT8, 0);
        assert_true(hone_builtins_write(&builtins, all.address, begin, end, marks, &error));
        struct hone_found changed = found(hone_builtins_differ(&builtins, 1, all, 0, zeros, &error));
        assert_int_equal(changed.count, end - begin);
        assert_int_equal(changed.first, begin);
        assert_int_equal(found(hone_builtins_differ(&builtins, 1, part, begin, marks, &error)).count, 0);
    }
}

TEST(scalars_of_every_width_are_counted_once)
{
    for (enum hone_type_kind kind = HONE_TYPE_INT8; kind <= HONE_TYPE_INT128; kind++) {
        fill_both(kind, 0);
        put(left, kind, COUNT - 1, -1);
        put(left, kind, 77, -1);
        struct hone_found changed =
            found(hone_builtins_differ(&builtins, 1, series(kind), 0, (struct hone_content){.buffer = right}, &error));
        assert_int_equal(changed.count, 2);
        assert_int_equal(changed.first, 77);
    }
}

TEST(random_data_is_the_same_as_the_host_would_draw)
{
    struct hone_random random = {hone_mix(7)};
    draw(HONE_TYPE_FLOAT32, hone_float(-0.3), hone_float(0.9));
    for (uint64_t i = 0; i < COUNT; i++) {
        float unit = (float)(hone_random_bits(&random) >> 40) * 0x1p-24F;
        assert_near(scalar_at(HONE_TYPE_FLOAT32, i), fmaf(unit, 1.2F, -0.3F), 0);
    }
    random.state = hone_mix(7);
    draw(HONE_TYPE_FLOAT64, hone_float(-0.3), hone_float(0.9));
    for (uint64_t i = 0; i < COUNT; i++)
        assert_near(scalar_at(HONE_TYPE_FLOAT64, i), fma(hone_random_unit(&random), 0.9 - -0.3, -0.3), 0);
}

TEST(random_data_of_every_kind_covers_its_range_and_sorts)
{
    for (enum hone_type_kind kind = HONE_TYPE_INT8; kind < HONE_TYPE_OTHER; kind++) {
        bool is_float = hone_type_traits[kind].is_float;
        int64_t low = is_float || hone_type_traits[kind].is_signed ? -20 : 3;
        draw(kind, hone_int(low), hone_int(low + 50));
        hone_sort(scalars, COUNT, (struct hone_type){kind, 1});
        for (uint64_t i = 1; i < COUNT; i++)
            assert_true(scalar_at(kind, i - 1) <= scalar_at(kind, i));
        assert_near(scalar_at(kind, 0), (double)low + 0.1, 0.1001);
        assert_near(scalar_at(kind, COUNT / 2), (double)low + 24.5, 1);
        assert_near(scalar_at(kind, COUNT - 1), (double)low + 49.499, 0.501);
        assert_true(scalar_at(kind, COUNT - 1) < (double)low + 50);
    }
}

TEST(floats_are_held_to_their_tolerance)
{
    for (size_t k = 0; k < HONE_COUNT_OF(floats); k++) {
        enum hone_type_kind kind = floats[k];
        const double pairs[][2] = {{NAN, -NAN}, {INFINITY, INFINITY}, {0.0, -0.0}, {8.5, 8}, {NAN, 8}, {8, NAN},
                                   {9.5, 8},    {-INFINITY, INFINITY}};
        fill_both(kind, 8);
        for (size_t p = 0; p < HONE_COUNT_OF(pairs); p++) {
            put(left, kind, COUNT - 8 + p, pairs[p][0]);
            put(right, kind, COUNT - 8 + p, pairs[p][1]);
        }
        struct hone_tolerance tolerance = {.absolute = 0.25, .relative = 0.0625, .unit = 0.125};
        struct hone_found wrong = found(hone_builtins_compare(&builtins, 1, series(kind), right, tolerance, &error));
        assert_int_equal(wrong.count, 4);
        assert_int_equal(wrong.first, COUNT - 4);
        assert_near(wrong.largest, 1.5, 0);
        assert_near(wrong.largest_inexact, 8, 0);
        assert_int_equal(wrong.total, 16);

        struct hone_found sizes;
        assert_true(hone_builtins_statistics(&builtins, series(kind), 100, 0.5, &sizes, &error));
        assert_int_equal(sizes.count, 2);
        assert_near(sizes.largest, 9.5, 0);
        assert_int_equal(sizes.total, 16 * 16 * (COUNT - 7) + 17 * 17 + 19 * 19);
    }
}

TEST(an_error_may_be_as_large_as_a_share_of_the_neighbours)
{
    fill_both(HONE_TYPE_FLOAT32, 100);
    const uint64_t places[] = {0, 1000, COUNT - 1, 2000};
    for (size_t p = 0; p < HONE_COUNT_OF(places); p++) {
        put(right, HONE_TYPE_FLOAT32, places[p], 0);
        put(left, HONE_TYPE_FLOAT32, places[p], places[p] == 2000 ? 1.1 : 0.9);
    }
    struct hone_tolerance tolerance = {.nearby = 0.01, .largest = 1000};
    struct hone_found wrong =
        found(hone_builtins_compare(&builtins, 1, series(HONE_TYPE_FLOAT32), right, tolerance, &error));
    assert_int_equal(wrong.count, 1);
    assert_int_equal(wrong.first, 2000);
}

TEST(a_digest_ignores_the_order_of_elements_only)
{
    for (uint32_t lanes = 1; lanes <= 8; lanes++) {
        struct hone_series data = {{left, 0}, {HONE_TYPE_UINT16, lanes}, UINT64_C(1000) * lanes};
        draw(HONE_TYPE_UINT16, hone_int(0), hone_int(1000));
        uint64_t digest = found(hone_builtins_digest(&builtins, 1, data, &error)).total;
        assert_true(hone_sort_series(&builtins, data, &error));
        assert_int_equal(found(hone_builtins_digest(&builtins, 1, data, &error)).total, digest);
        put(left, HONE_TYPE_UINT16, data.count - 1, 1000);
        assert_int_not_equal(found(hone_builtins_digest(&builtins, 1, data, &error)).total, digest);
    }
}

static int test_device(const struct hone_problem *problem, const struct hone_binary *binary)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_and_a_search_keep_to_any_range_of_bytes),
        cmocka_unit_test(scalars_of_every_width_are_counted_once),
        cmocka_unit_test(random_data_is_the_same_as_the_host_would_draw),
        cmocka_unit_test(random_data_of_every_kind_covers_its_range_and_sorts),
        cmocka_unit_test(floats_are_held_to_their_tolerance),
        cmocka_unit_test(an_error_may_be_as_large_as_a_share_of_the_neighbours),
        cmocka_unit_test(a_digest_ignores_the_order_of_elements_only),
    };
    builtins.handle.device = builtins.handle.ops->open(0, &error);
    if (!builtins.handle.device || !hone_builtins_load(&builtins, problem, binary, &error) ||
        !hone_builtins_start(&builtins, 1, &error))
        return 1;
    left = hone_builtins_allocate(&builtins, BYTES, &error);
    right = hone_builtins_allocate(&builtins, BYTES, &error);
    scalars = hone_alloc(BYTES, 1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(scalars);
    hone_builtins_release(&builtins, left);
    hone_builtins_release(&builtins, right);
    hone_builtins_stop(&builtins);
    builtins.handle.ops->close(builtins.handle.device);
    return failures;
}

static int test_backend(const struct hone_backend *backend, const struct hone_problem *problem, const char *scratch)
{
    const struct hone_compiler_ops *compiler = hone_backend_compiler(backend, &error);
    const struct hone_device_ops *ops = builtins.handle.ops = hone_backend_device(backend, &error);
    bool has_device = ops && ops->describe(0, &builtins.handle.info, &error);
    if (!compiler || (!has_device && !backend->arch_prefix))
        return SKIP;
    const char *arch = has_device                              ? builtins.handle.info.arch
                       : backend->native == HONE_LANGUAGE_CUDA ? "sm_90"
                                                               : "gfx90a";
    struct hone_arena arena = {0};
    struct hone_source source;
    struct hone_binary binary = {0};
    hone_builtins_source(problem, backend->native, &arena, &source);
    bool compiled =
        compiler->compile(&source, &(struct hone_target){arch, .scratch = scratch}, &binary, &error) && binary.compiled;
    printf("%s for %s\n%s", compiled ? "compiled" : "not compiled", arch, hone_bytes_text(&binary.log));
    int code = !compiled ? 1 : has_device ? test_device(problem, &binary) : 0;
    hone_binary_free(&binary);
    hone_arena_clear(&arena);
    return code;
}

int main(int argc, char **argv)
{
    char scratch[] = "/tmp/hone-test-XXXXXX";
    const struct hone_backend *backend = hone_backend_named(argc > 1 ? argv[1] : "host", &error);
    struct hone_problem *problem =
        hone_problem_read(HONE_SOURCE_DIR "/tests/measure/kinds.json", HONE_READ_ALL, &error);
    int code = 1;
    if (backend && problem && mkdtemp(scratch)) {
        setenv("POCL_CACHE_DIR", scratch, 1);
        code = test_backend(backend, problem, scratch);
        hone_remove_tree(scratch);
    }
    if (code)
        puts(error.message);
    hone_problem_destroy(problem);
    return code;
}
