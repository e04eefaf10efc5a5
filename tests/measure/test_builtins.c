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
static struct hone_buffer *left, *right, *response;
static char *scalars;
static struct hone_error error;

static struct hone_series series(enum hone_type_kind kind)
{
    return (struct hone_series){{left, 0}, {kind, .lanes = 1}, COUNT};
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
    struct hone_pattern pattern = hone_pattern_of(&scalar, hone_type_traits[kind].bytes);
    assert_true(hone_builtins_fill(&builtins, (struct hone_address){left, 0}, 0, BYTES, pattern, &error) &&
                hone_builtins_fill(&builtins, (struct hone_address){right, 0}, 0, BYTES, pattern, &error));
}

/* What was found since the last call. */
static struct hone_found found(bool queued)
{
    assert_true(queued && hone_builtins_read(&builtins, &error) && hone_builtins_clear(&builtins, 1, 2, &error));
    return hone_builtins_found(&builtins, 1);
}

static double scalar_at(enum hone_type_kind kind, uint64_t index)
{
    return hone_value_real(hone_scalar_load(kind, scalars + index * hone_type_traits[kind].bytes));
}

static void write_and_fetch(enum hone_type_kind kind, const struct hone_content *content)
{
    assert_true(hone_builtins_write(&builtins, series(kind), content, &error) &&
                hone_builtins_download(&builtins, scalars, (struct hone_address){left, 0}, BYTES, &error));
}

static void draw(enum hone_type_kind kind, struct hone_value low, struct hone_value high)
{
    write_and_fetch(kind, &(struct hone_content){.draw = hone_draw_of(kind, 7, low, high, 1)});
}

TEST(a_fill_and_a_search_keep_to_any_range_of_bytes)
{
    struct hone_content marks = {.pattern = {{0x0807060504030201, 0x100F0E0D0C0B0A09}}}, zeros = {0};
    const uint64_t ranges[][2] = {{0, 1}, {3, 9}, {15, 17}, {16, 32}, {5, COUNT - 1}};
    for (size_t r = 0; r < HONE_COUNT_OF(ranges); r++) {
        uint64_t begin = ranges[r][0], end = ranges[r][1];
        struct hone_series all = series(HONE_TYPE_UINT8), part = {all.address, all.type, end};
        fill_both(HONE_TYPE_UINT8, 0);
        assert_true(hone_builtins_fill(&builtins, all.address, begin, end, marks.pattern, &error));
        struct hone_found changed = found(hone_builtins_differ(&builtins, 1, all, 0, &zeros, &error));
        assert_int_equal(changed.count, end - begin);
        assert_int_equal(changed.first, begin);
        assert_int_equal(found(hone_builtins_differ(&builtins, 1, part, begin, &marks, &error)).count, 0);
    }
}

TEST(scalars_of_every_width_are_counted_once)
{
    for (enum hone_type_kind kind = HONE_TYPE_INT8; kind <= HONE_TYPE_INT128; kind++) {
        fill_both(kind, 0);
        put(left, kind, COUNT - 1, -1);
        put(left, kind, 77, -1);
        struct hone_found changed =
            found(hone_builtins_differ(&builtins, 1, series(kind), 0, &(struct hone_content){.buffer = right}, &error));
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
        if (hone_is_fp8(kind))
            continue;
        bool is_float = hone_type_traits[kind].is_float;
        int64_t low = is_float || hone_type_traits[kind].is_signed ? -20 : 3;
        draw(kind, hone_int(low), hone_int(low + 50));
        hone_sort(scalars, COUNT, (struct hone_type){kind, .lanes = 1});
        for (uint64_t i = 1; i < COUNT; i++)
            assert_true(scalar_at(kind, i - 1) <= scalar_at(kind, i));
        assert_near(scalar_at(kind, 0), (double)low + 0.1, 0.1001);
        assert_near(scalar_at(kind, COUNT / 2), (double)low + 24.5, 1);
        assert_near(scalar_at(kind, COUNT - 1), (double)low + 49.499, 0.501);
        assert_true(scalar_at(kind, COUNT - 1) < (double)low + 50);
    }
}

TEST(random_8_bit_floats_are_those_of_the_hosts_draw_rounded_toward_zero)
{
    const double ranges[][2] = {{-448, 448}, {0.001, 0.03}, {0.3, 0.9}, {-0.9, -0.3}, {-1, 0}};
    for (enum hone_type_kind kind = HONE_TYPE_E4M3; kind <= HONE_TYPE_E5M2; kind++)
        for (size_t r = 0; r < HONE_COUNT_OF(ranges); r++) {
            double low = ranges[r][0], high = ranges[r][1], least, most;
            struct hone_random random = {hone_mix(7)};
            assert_true(hone_fp8_range(kind, low, high, &least, &most));
            draw(kind, hone_float(low), hone_float(high));
            for (uint64_t i = 0; i < 10000; i++) {
                double drawn = scalar_at(kind, i), next = hone_scalar_load(kind, &(char){(char)(scalars[i] + 1)}).real;
                float unit = (float)(hone_random_bits(&random) >> 40) * 0x1p-24F;
                double wanted = fabs(fmin(fmaf(unit, (float)(high - least), (float)least), most));
                assert_true(low <= drawn && drawn < high && fabs(drawn) <= wanted && !(wanted >= fabs(next)));
            }
        }
}

TEST(the_device_reads_every_8_bit_float_as_the_host_does)
{
    for (enum hone_type_kind kind = HONE_TYPE_E4M3; kind <= HONE_TYPE_E5M2; kind++) {
        uint8_t all[UINT8_MAX + 1];
        float sizes[HONE_COUNT_OF(all)];
        struct hone_series data = {{left, 0}, {kind, .lanes = 1}, sizeof all};
        struct hone_found classes;
        for (size_t bits = 0; bits < sizeof all; bits++)
            all[bits] = (uint8_t)bits;
        fill_both(kind, 0);
        assert_true(hone_builtins_upload(&builtins, data.address, all, sizeof all, &error) &&
                    hone_builtins_fill(&builtins, (struct hone_address){response, 0}, 0, sizeof sizes,
                                       (struct hone_pattern){0}, &error));
        found(hone_builtins_respond(&builtins, 1, data, right, response, 1, 0, 0, &error));
        assert_true(
            hone_builtins_download(&builtins, sizes, (struct hone_address){response, 0}, sizeof sizes, &error) &&
            hone_builtins_classify(&builtins, data, &classes, &error));
        for (size_t bits = 0; bits < sizeof all; bits++) {
            double real = hone_scalar_load(kind, &all[bits]).real;
            assert_near(sizes[bits], isfinite(real) ? fabs(real) : 0, 0);
        }
        assert_int_equal(classes.count, kind == HONE_TYPE_E4M3 ? 2 : 8);
    }
}

TEST(a_part_of_a_complex_number_is_held_to_the_numbers_magnitude)
{
    for (enum hone_type_kind kind = HONE_TYPE_FLOAT32; kind <= HONE_TYPE_FLOAT64; kind++) {
        const double pairs[][2] = {{3e30, 3e30}, {4.49e30, 4e30},      {-0.9, 0}, {10, 10}, {3, 3},
                                   {4.51, 4},    {INFINITY, INFINITY}, {2, 1}};
        for (size_t p = 0; p < HONE_COUNT_OF(pairs); p++) {
            put(left, kind, p, pairs[p][0]);
            put(right, kind, p, pairs[p][1]);
        }
        struct hone_series data = {{left, 0}, {kind, 2, HONE_LANES_COMPLEX}, HONE_COUNT_OF(pairs)};
        struct hone_tolerance tolerance = {.relative = 0.1, .outlier_factor = 1};
        struct hone_found wrong = found(hone_builtins_compare(&builtins, 1, data, right, &tolerance, &error));
        assert_int_equal(wrong.count, 2);
        assert_int_equal(wrong.first, 5);
    }
}

TEST(padding_is_written_and_nothing_else)
{
    struct hone_series data = {{left, 0}, {HONE_TYPE_INT16, 4, HONE_LANES_PADDED}, 4000};
    fill_both(HONE_TYPE_INT16, 5);
    assert_true(hone_builtins_pad(&builtins, data, 0, &error));
    struct hone_found changed = found(hone_builtins_differ(&builtins, 1, series(HONE_TYPE_INT16), 0,
                                                           &(struct hone_content){.buffer = right}, &error));
    assert_int_equal(changed.count, 1000);
    assert_int_equal(changed.first, 3);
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
        struct hone_tolerance tolerance = {
            .absolute = 0.25, .relative = 0.0625, .outlier_factor = 1, .typical = 4, .unit = 0.125};
        struct hone_found wrong = found(hone_builtins_compare(&builtins, 1, series(kind), right, &tolerance, &error));
        assert_int_equal(wrong.count, 4);
        assert_int_equal(wrong.first, COUNT - 4);
        assert_near(wrong.largest, 1.5, 0);
        assert_near(wrong.largest_relative, 0.125, 0);
        assert_int_equal(wrong.total, 16);

        tolerance.outlier_factor = 2;
        assert_int_equal(found(hone_builtins_compare(&builtins, 1, series(kind), right, &tolerance, &error)).count, 3);
        assert_int_equal(hone_builtins_found(&builtins, 2).count, 4);

        struct hone_found classes;
        assert_true(hone_builtins_classify(&builtins, series(kind), &classes, &error));
        assert_int_equal(classes.count, 4);
        assert_int_equal(classes.total, COUNT - 5);
    }
}

static uint64_t count_beyond_response(enum hone_type_kind kind)
{
    struct hone_tolerance tolerance = {.gain = 1, .response = response, .outlier_factor = 1};
    return found(hone_builtins_compare(&builtins, 1, series(kind), right, &tolerance, &error)).count;
}

TEST(a_response_widens_the_bound_of_its_own_scalar_only)
{
    for (size_t k = 0; k < HONE_COUNT_OF(floats); k++) {
        enum hone_type_kind kind = floats[k];
        fill_both(kind, 8);
        assert_true(hone_builtins_fill(&builtins, (struct hone_address){response, 0}, 0, BYTES,
                                       (struct hone_pattern){0}, &error));
        put(left, kind, 100, 8.25);
        put(left, kind, 200, 12);
        put(left, kind, 300, NAN);
        struct hone_found moves =
            found(hone_builtins_respond(&builtins, 1, series(kind), right, response, 2, 1, 0.05, &error));
        assert_int_equal(moves.first, 200);
        assert_int_equal(moves.total, 2);
        assert_near(moves.largest, 4, 0);
        put(left, kind, 100, 7.5);
        put(left, kind, 300, 8);
        assert_int_equal(count_beyond_response(kind), 0);
        put(left, kind, 101, 8.25);
        put(left, kind, 300, 8.25);
        assert_int_equal(count_beyond_response(kind), 2);

        /* Of the four that are off, only number 200 has a response that frees it from the ceiling. */
        struct hone_tolerance capped = {
            .absolute = 10, .gain = 1, .response = response, .outlier_factor = 1, .ceiling = 0.01, .jump = 0.5};
        assert_int_equal(found(hone_builtins_compare(&builtins, 1, series(kind), right, &capped, &error)).count, 3);
    }
}

TEST(neighbours_give_a_response_but_markers_do_not)
{
    fill_both(HONE_TYPE_FLOAT32, 100);
    const uint64_t places[] = {0, 1000, COUNT - 1, 2000};
    for (size_t p = 0; p < HONE_COUNT_OF(places); p++) {
        put(right, HONE_TYPE_FLOAT32, places[p], 0);
        put(left, HONE_TYPE_FLOAT32, places[p], places[p] == 2000 ? 1.1 : 0.9);
    }
    put(left, HONE_TYPE_FLOAT32, 2001, 1e10);
    put(right, HONE_TYPE_FLOAT32, 2001, 1e10);
    struct hone_series expected = {{right, 0}, {HONE_TYPE_FLOAT32, .lanes = 1}, COUNT};
    assert_true(hone_builtins_neighbours(&builtins, expected, response, 0.01, 1000, &error));
    assert_int_equal(count_beyond_response(HONE_TYPE_FLOAT32), 1);
}

TEST(a_wide_draw_has_both_signs_and_many_magnitudes_and_is_recognised)
{
    for (enum hone_type_kind kind = HONE_TYPE_INT16; kind < HONE_TYPE_OTHER; kind++) {
        bool has_sign = hone_type_traits[kind].is_float || hone_type_traits[kind].is_signed;
        if (hone_type_traits[kind].bytes == 1)
            continue;
        struct hone_content wide = {.draw = hone_draw_of(kind, 7, hone_int(has_sign ? -4096 : 0), hone_int(4096), 8)};
        write_and_fetch(kind, &wide);
        double negative = 0, small = 0, large = 0;
        for (uint64_t i = 0; i < COUNT; i++) {
            negative += scalar_at(kind, i) < 0;
            small += fabs(scalar_at(kind, i)) < 32;
            large += fabs(scalar_at(kind, i)) >= 2048;
        }
        assert_near(negative / COUNT, has_sign ? 0.5 : 0, 0.01);
        assert_near(small / COUNT, 0.25, 0.01);
        assert_near(large / COUNT, 1.0 / 16, 0.01);
        put(left, kind, 12345, 5000);
        struct hone_found changed = found(hone_builtins_differ(&builtins, 1, series(kind), 0, &wide, &error));
        assert_int_equal(changed.count, 1);
        assert_int_equal(changed.first, 12345);
    }
}

TEST(a_nudge_leaves_zeros_infinities_and_if_asked_whole_numbers)
{
    const double values[] = {1.5, -3, 0, INFINITY};
    for (size_t k = 0; k < HONE_COUNT_OF(floats); k++)
        for (uint64_t keeps_whole = 0; keeps_whole < 2; keeps_whole++) {
            enum hone_type_kind kind = floats[k];
            double ulp = ldexp(1, -(int)hone_type_traits[kind].mantissa_bits);
            fill_both(kind, 1.5);
            for (size_t v = 0; v < HONE_COUNT_OF(values); v++)
                put(right, kind, v, values[v]);
            write_and_fetch(
                kind, &(struct hone_content){right, .nudge = {.least = -2, .span = 1, .keeps_whole = keeps_whole}});
            assert_near(scalar_at(kind, 0), 1.5 - 2 * ulp, 0);
            assert_near(scalar_at(kind, 1), keeps_whole ? -3 : -3 + 4 * ulp, 0);
            assert_true(scalar_at(kind, 2) == 0 && isinf(scalar_at(kind, 3)));
        }
}

TEST(a_nudge_reaches_nearly_all_8_bit_floats)
{
    const double values[] = {384, -0x3p-9, 448, 0x1p-9}, nudged[] = {448, -0x5p-9, 448, 0x1p-9};
    for (size_t v = 0; v < HONE_COUNT_OF(values); v++)
        put(right, HONE_TYPE_E4M3, v, values[v]);
    write_and_fetch(HONE_TYPE_E4M3, &(struct hone_content){right, .nudge = {.least = 2, .span = 1}});
    for (size_t v = 0; v < HONE_COUNT_OF(values); v++)
        assert_near(scalar_at(HONE_TYPE_E4M3, v), nudged[v], 0);
}

TEST(a_nudge_shrinks_positive_integers_unless_whole_numbers_stay)
{
    const double values[] = {100, 1, 0, -3}, shrunk[] = {93, 0, 0, -3};
    for (uint64_t keeps_whole = 0; keeps_whole < 2; keeps_whole++) {
        fill_both(HONE_TYPE_INT32, 1);
        for (size_t v = 0; v < HONE_COUNT_OF(values); v++)
            put(right, HONE_TYPE_INT32, v, values[v]);
        write_and_fetch(HONE_TYPE_INT32,
                        &(struct hone_content){right, .nudge = {.span = 1, .keeps_whole = keeps_whole}});
        for (size_t v = 0; v < HONE_COUNT_OF(values); v++)
            assert_near(scalar_at(HONE_TYPE_INT32, v), (keeps_whole ? values : shrunk)[v], 0);
        assert_near(scalar_at(HONE_TYPE_INT32, COUNT - 1), 1, 0);
    }
}

TEST(a_digest_ignores_the_order_of_elements_only)
{
    for (uint32_t lanes = 1; lanes <= 8; lanes++) {
        struct hone_series data = {{left, 0}, {HONE_TYPE_UINT16, .lanes = lanes}, UINT64_C(1000) * lanes};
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
        cmocka_unit_test(random_8_bit_floats_are_those_of_the_hosts_draw_rounded_toward_zero),
        cmocka_unit_test(the_device_reads_every_8_bit_float_as_the_host_does),
        cmocka_unit_test(a_part_of_a_complex_number_is_held_to_the_numbers_magnitude),
        cmocka_unit_test(padding_is_written_and_nothing_else),
        cmocka_unit_test(floats_are_held_to_their_tolerance),
        cmocka_unit_test(a_response_widens_the_bound_of_its_own_scalar_only),
        cmocka_unit_test(neighbours_give_a_response_but_markers_do_not),
        cmocka_unit_test(a_wide_draw_has_both_signs_and_many_magnitudes_and_is_recognised),
        cmocka_unit_test(a_nudge_leaves_zeros_infinities_and_if_asked_whole_numbers),
        cmocka_unit_test(a_nudge_reaches_nearly_all_8_bit_floats),
        cmocka_unit_test(a_nudge_shrinks_positive_integers_unless_whole_numbers_stay),
        cmocka_unit_test(a_digest_ignores_the_order_of_elements_only),
    };
    builtins.handle.device = builtins.handle.ops->open(0, &error);
    if (!builtins.handle.device || !hone_builtins_load(&builtins, problem, binary, &error) ||
        !hone_builtins_start(&builtins, 1, &error))
        return 1;
    left = hone_builtins_allocate(&builtins, BYTES, &error);
    right = hone_builtins_allocate(&builtins, BYTES, &error);
    response = hone_builtins_allocate(&builtins, BYTES, &error);
    scalars = hone_alloc(BYTES, 1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(scalars);
    hone_builtins_release(&builtins, left);
    hone_builtins_release(&builtins, right);
    hone_builtins_release(&builtins, response);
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
