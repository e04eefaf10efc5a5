#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/summary/label.h"
#include "io/summary/summary.h"
#include "io/summary/terminal.h"
#include "tests/support/unit.h"

#define INTS(...) ints((const int64_t[]){__VA_ARGS__}, HONE_COUNT_OF(((const int64_t[]){__VA_ARGS__})))
#define POINT(...) ((const hone_choice[]){__VA_ARGS__})

/* What one test makes; the teardown frees it. */
static struct {
    struct hone_arena arena;
    struct hone_sweep *sweep;
    struct hone_bytes text;
    json_t *json;
} made;

static int tear_down(void **state)
{
    (void)state;
    hone_arena_clear(&made.arena);
    hone_sweep_destroy(made.sweep);
    hone_bytes_free(&made.text);
    json_decref(made.json);
    memset(&made, 0, sizeof made);
    return 0;
}

static struct hone_value ints(const int64_t *integers, size_t count)
{
    struct hone_value *items = hone_arena_alloc(&made.arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = hone_int(integers[i]);
    return (struct hone_value){.kind = HONE_VALUE_LIST, .count = (uint32_t)count, .items = items};
}

static struct hone_dimension dimension(const char *name, enum hone_dimension_kind kind, struct hone_value list)
{
    return (struct hone_dimension){
        .name = name, .kind = kind, .type = list.items[0].kind, .values = list.items, .count = list.count};
}

static struct hone_dimension parameter(const char *name, struct hone_value list)
{
    return dimension(name, HONE_DIMENSION_PARAMETER, list);
}

/* A checked, complete sweep on one GPU, whose defaults are the first values. */
static void start(const struct hone_dimension *dimensions, uint32_t count, uint32_t parameter_count)
{
    struct hone_layout layout = {dimensions, count, parameter_count};
    uint32_t variant_count = hone_layout_variant_count(&layout);
    made.sweep = hone_sweep_create("toy", &layout);
    made.sweep->problem_path = "toy.json";
    made.sweep->state = HONE_STATE_COMPLETE;
    made.sweep->settings.verify = true;
    made.sweep->defaults = hone_arena_alloc(&made.arena, (size_t)variant_count * parameter_count, sizeof(hone_choice));
    struct hone_device_info device = {.backend = "cuda", .model = "GPU"};
    device.limits[HONE_LIMIT_MAX_BLOCK_THREADS] = 1024;
    hone_sweep_add_model(made.sweep, &device);
}

static struct hone_row timed(const hone_choice *point, double time_ms)
{
    struct hone_row row = {.in_space = true, .point = point, .result = hone_result_blank(HONE_STATUS_OK)};
    row.result.time_ms = time_ms;
    row.result.input_sets = 2;
    return row;
}

static void put_time(const hone_choice *point, double time_ms)
{
    struct hone_row row = timed(point, time_ms);
    hone_sweep_put_row(made.sweep, &row);
}

static void put_failure(const hone_choice *point, enum hone_status status, const char *message)
{
    struct hone_row row = {.in_space = true, .point = point, .result = hone_result_blank(status)};
    row.result.message = message;
    hone_sweep_put_row(made.sweep, &row);
}

/* As if the sweep's problem file were unchanged. */
static const struct hone_present_problem *present(void)
{
    const struct hone_layout *layout = &made.sweep->layout;
    struct hone_present_problem same = {made.sweep->problem_path, NULL, made.sweep,
                                        hone_translation_create(layout, layout, &made.arena)};
    return hone_arena_duplicate(&made.arena, &same, 1, sizeof same);
}

static const char *text(void)
{
    hone_bytes_truncate(&made.text, 0);
    hone_summary_text(made.sweep, "toy.h5", present(), &made.text);
    return made.text.data;
}

/* A part of the JSON summary, by a path such as "best/0/time_ms". */
static json_t *at(const char *path)
{
    json_decref(made.json);
    json_t *part = made.json = hone_summary_json(made.sweep, present());
    char *rest = hone_arena_strdup(&made.arena, path);
    for (const char *step; (step = strsep(&rest, "/"));)
        part = json_is_array(part) ? json_array_get(part, strtoul(step, NULL, 10)) : json_object_get(part, step);
    return part;
}

static void assert_json(const char *path, const char *expected)
{
    char actual[1024] = "";
    json_dumpb(at(path), actual, sizeof actual - 1, JSON_ENCODE_ANY);
    assert_string_equal(actual, expected);
}

TEST(times_read_well_from_nanoseconds_to_hours)
{
    static const struct {
        double ms;
        const char *text;
    } cases[] = {{0.0004, "400 ns"},    {0.0009996, "1.00 µs"},   {0.03421, "34.2 µs"},
                 {9.996, "10.0 ms"},    {999.7, "1.00 s"},        {59990, "1 min 00 s"},
                 {125e3, "2 min 05 s"}, {3599.7e3, "1 h 00 min"}, {NAN, "-"}};
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++)
        assert_string_equal(hone_label_time(cases[i].ms).text, cases[i].text);
    assert_string_equal(hone_label_count(28066500000000).text, "28,066,500,000,000");
    assert_string_equal(hone_label_share(0.9999).text, "99%");
}

TEST(an_empty_running_sweep_has_every_count_and_no_winner)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2))}, 1, 1);
    made.sweep->state = HONE_STATE_RUNNING;
    made.sweep->valid_counts = (const double[]){2};
    assert_json("counts", "{\"ok\": 0, \"compile_error\": 0, \"unsupported\": 0, \"crash\": 0, \"timeout\": 0, "
                          "\"wrong_output\": 0}");
    assert_json("best", "[]");
    assert_contains(text(), "toy: running, 0 of 2 configurations");
}

TEST(the_winner_has_its_speedup_ties_and_command)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2, 3, 4)), parameter("FIXED", INTS(7))}, 2, 2);
    const double times_ms[] = {8, 2, 2.002, 3};
    for (hone_choice a = 0; a < 4; a++)
        put_time(POINT(a, 0), times_ms[a]);
    assert_json("best/0/configuration", "{\"A\": 2, \"FIXED\": 7}");
    assert_json("best/0/speedup/mean", "4.0");
    assert_json("best/0/runners_up/0/tie", "true");
    assert_json("best/0/runners_up/1/tie", "false");
    assert_contains(text(), "Provisional best on GPU: 2.00 ms, 4.00× as fast as the defaults (8.00 ms)\n"
                            "  A=2\n"
                            "  hone run toy.json --set A=2\n\n"
                            "  place     time  behind       differs in\n"
                            "      2  2.00 ms    0.1%  tie  A=3\n"
                            "      3  3.00 ms     50%       A=4\n");
    assert_null(strstr(text(), "not checked"));
    made.sweep->settings.verify = false;
    assert_contains(text(), "Outputs were not checked");
}

TEST(noise_makes_a_tie_only_of_a_small_gap)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2, 3))}, 1, 1);
    const double times_ms[] = {1, 1.02, 1.2};
    for (hone_choice a = 0; a < 3; a++) {
        struct hone_row row = timed(POINT(a), times_ms[a]);
        row.result.sample_count = 3;
        row.result.samples_ms = (const double[]){0.5, 1, 1.5};
        row.result.spread_ms = 0.5;
        hone_sweep_put_row(made.sweep, &row);
    }
    assert_json("best/0/runners_up/0/tie", "true");
    assert_json("best/0/runners_up/1/tie", "false");
}

TEST(a_playoff_of_an_older_hone_gives_the_order_but_confirms_only_what_needs_no_check)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2))}, 1, 1);
    put_time(POINT(0), 1);
    put_time(POINT(1), 2);
    struct hone_entrant entrants[] = {{.row = timed(POINT(0), 4)}, {.row = timed(POINT(1), 3)}};
    entrants[0].row.result.input_sets = entrants[1].row.result.input_sets = 0;
    hone_sweep_put_playoff(made.sweep, &(struct hone_playoff){.entrants = entrants, .entrant_count = 2});
    assert_contains(text(), "Provisional best on GPU: 3.00 ms");
    assert_contains(text(), "by weaker rules");

    made.sweep->settings.verify = false;
    assert_json("best/0/provisional", "false");
    made.sweep->settings.verify = true;
    hone_copy_text(made.sweep->models[0].backend, sizeof made.sweep->models[0].backend, "replay");
    assert_json("best/0/provisional", "false");
    assert_null(strstr(text(), "by weaker rules"));
}

TEST(a_playoff_gives_the_time_and_that_of_each_kernel)
{
    start((struct hone_dimension[]){parameter("A", INTS(1))}, 1, 1);
    put_time(POINT(0), 3);
    struct hone_entrant entrant = {timed(POINT(0), 4), (struct hone_kernel_time[]){{"up", 8, 3}, {"down", 1, 1}}, 2};
    hone_sweep_put_playoff(made.sweep, &(struct hone_playoff){.entrants = &entrant, .entrant_count = 1});
    assert_json("best/0/time_ms", "4.0");
    assert_json("best/0/kernels/0", "{\"kernel\": \"up\", \"launches\": 8, \"time_ms\": 3.0}");
    assert_contains(text(), "Best on GPU: 4.00 ms, with the defaults");
    assert_contains(text(), "3.00 ms    75%         8  up\n");
}

TEST(a_maximised_metric_leads_the_headline)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2))}, 1, 1);
    made.sweep->metric_names = (const char *const[]){"gflops"};
    made.sweep->metric_count = 1;
    made.sweep->objectives.items[0] = (struct hone_objective){"gflops", true, true};
    for (hone_choice a = 0; a < 2; a++) {
        struct hone_row row = timed(&a, 1 + a);
        row.metrics = &(double){a ? 3000 : 1000};
        hone_sweep_put_row(made.sweep, &row);
    }
    assert_contains(text(), "gflops 3,000 in 2.00 ms, 3.00× as good as the defaults (1,000)");
    assert_json("best/0/metrics", "{\"gflops\": 3000.0}");
}

TEST(many_variants_make_a_table_with_least_mean_and_greatest)
{
    struct hone_dimension size = dimension("N", HONE_DIMENSION_RUNTIME, INTS(10, 20));
    size.weights = (const double[]){1, 3};
    start((struct hone_dimension[]){parameter("A", INTS(1, 2)), dimension("K", HONE_DIMENSION_CONSTANT, INTS(5, 6, 7)),
                                    size},
          3, 1);
    for (hone_choice k = 0; k < 2; k++)
        for (hone_choice n = 0; n < 2; n++) {
            put_time(POINT(0, k, n), 12);
            put_time(POINT(1, k, n), n ? 3 : 24);
        }
    assert_json("best/1/workload", "{\"K\": 6}");
    assert_json("best/1/time_ms", "3.0");
    assert_json("best/1/cases/0/speedup", "0.5");
    assert_null(at("best/2"));
    assert_contains(text(), "Provisional best on GPU, time at N=20, speedup over the defaults\n"
                            "  K     time  least   mean  greatest  A\n"
                            "  5  3.00 ms  0.50×  3.12×     4.00×  2\n");
    assert_contains(text(), "  7  no winner\n");
}

TEST(an_edge_is_named_only_where_the_range_could_go_on)
{
    start((struct hone_dimension[]){parameter("UP", INTS(8, 2, 4)), parameter("DOWN", INTS(2, 4, 8)),
                                    parameter("ONE", INTS(1, 2, 4)), parameter("PAIR", INTS(4, 2)),
                                    parameter("MODE", INTS(2, 1, 0)), parameter("BLOCK", INTS(1024, 512, 256)),
                                    parameter("FLAT", INTS(64, 32, 16)), parameter("MIDDLE", INTS(4, 2, 8)),
                                    parameter("SWIZZLE", INTS(128, 64, 0))},
          9, 9);
    put_time(POINT(0, 0, 0, 0, 0, 0, 0, 0, 0), 1);
    put_time(POINT(0, 0, 0, 0, 0, 0, 1, 0, 0), 1.001);
    put_time(POINT(1, 1, 1, 1, 1, 1, 1, 1, 1), 2);
    assert_json("best/0/edges", "{\"UP\": \"upper\", \"DOWN\": \"lower\"}");
    assert_contains(text(), "with UP=8; try larger values");
}

TEST(failures_group_by_message_and_name_what_separates_them)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2, 3, 4, 5, 6)), parameter("B", INTS(0, 1, 2)),
                                    parameter("C", INTS(1, 2, 3, 4))},
          3, 3);
    static const char *const values[] = {"-1.5e+03", "nan", "0x1F", "-inf"};
    for (hone_choice i = 0; i < 6 * 3 * 4; i++) {
        hone_choice a = i / 12, b = i / 4 % 3, c = i % 4;
        if (a >= 4)
            put_failure(POINT(a, b, c), HONE_STATUS_UNSUPPORTED, c ? "2 limits fail" : "1 limit fails");
        else if (a == 2)
            put_failure(POINT(a, b, c), HONE_STATUS_WRONG_OUTPUT,
                        hone_arena_format(&made.arena, "y[%u] is %s", i, values[c]));
        else if (a == 1 && b == 1)
            put_failure(POINT(a, b, c), HONE_STATUS_WRONG_OUTPUT, "an input was changed");
        else if (i == 1)
            put_failure(POINT(a, b, c), HONE_STATUS_CRASH, "once");
        else
            put_time(POINT(a, b, c), 1 + i);
    }
    assert_json("failures/0/condition", "\"A >= 5\"");
    assert_json("failures/3/condition", "null");
    assert_json("failures/2/condition", "\"A == 2 and B == 1\"");
    assert_null(at("failures/4"));
    assert_contains(text(), "  12 wrong_output with A == 3, which is never ok\n"
                            "    y[24] is -1.5e+03\n"
                            "    hone run toy.json --set A=3 --set B=0 --set C=1\n");
}

TEST(a_compile_error_is_one_cause_from_any_working_directory)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2, 3))}, 1, 1);
    put_failure(POINT(0), HONE_STATUS_COMPILE_ERROR, "../my work/k.c:4:2: error: a/b");
    put_failure(POINT(1), HONE_STATUS_COMPILE_ERROR, "k.c:4:2: error: a/b");
    put_failure(POINT(2), HONE_STATUS_COMPILE_ERROR, "k.c:4:2: error: c/b");
    assert_json("failures/0/count", "2");
}

TEST(rows_outside_the_space_are_counted_and_nothing_more)
{
    start((struct hone_dimension[]){parameter("A", INTS(1, 2))}, 1, 1);
    put_time(POINT(0), 1);
    put_failure(POINT(1), HONE_STATUS_CRASH, "old");
    made.sweep->rows[1].in_space = false;
    assert_json("failures", "[]");
    assert_contains(text(), "1 ok, 1 crash; 1 of these is outside the present space");
}

TEST(control_characters_never_reach_the_terminal)
{
    const struct hone_value names[] = {hone_string("it's\033[2J\n"),
                                       hone_string("$(b) \xc2\x9b\xe2\x80\xae\xe2\x80\xac")};
    start((struct hone_dimension[]){parameter("S", (struct hone_value){.count = 2, .items = names})}, 1, 1);
    made.sweep->name = "\a\xff";
    made.sweep->problem_path = "-my toy.json";
    put_time(POINT(0), 1);
    put_failure(POINT(1), HONE_STATUS_CRASH, "\x7f\xc2\x9b");
    assert_contains(text(), "  hone run ./'-my toy.json' --set $'S=it\\047s\\033[2J\\012'\n");
    assert_null(strpbrk(text(), "\a\033\x7f\x9b\xae\xff"));
}

TEST(long_lines_are_broken_at_spaces)
{
    hone_terminal_line(&made.text, 2, "%096d µ and %d", 0, 1);
    assert_string_equal(made.text.data + 2 + 96, " µ\n    and 1\n");
}

TEST(the_busier_side_is_the_one_to_add_to)
{
    start((struct hone_dimension[]){parameter("A", INTS(1))}, 1, 1);
    hone_sweep_add_run(made.sweep, &(struct hone_run){"", "", "", "", .seconds = 10, .devices = 2, .compilers = 8});
    put_time(POINT(0), 1);
    struct hone_result *result = &made.sweep->rows[0].result;
    result->compile_ms = 72e3, result->check_ms = 1e3, result->timing_ms = 3e3;
    assert_contains(text(), "  compiling  1 min 12 s   90%  of the compilers' time\n");
    assert_json("time/waiting_s", "16.0");
    assert_json("time/bottleneck", "\"cores\"");
    result->timing_ms = 17e3;
    assert_json("time/bottleneck", "\"both\"");
    result->compile_ms = 8e3;
    made.sweep->runs[0].abandoned_s = 64;
    assert_json("time/bottleneck", "\"both\"");
    made.sweep->runs[0].abandoned_s = 0;
    assert_contains(text(), "more GPUs would help");
    result->compile_ms *= 10, result->timing_ms *= 10;
    assert_json("time/bottleneck", "\"devices\"");
    hone_copy_text(made.sweep->models[0].backend, sizeof made.sweep->models[0].backend, "replay");
    assert_json("time", "null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(times_read_well_from_nanoseconds_to_hours, tear_down),
        cmocka_unit_test_teardown(an_empty_running_sweep_has_every_count_and_no_winner, tear_down),
        cmocka_unit_test_teardown(the_winner_has_its_speedup_ties_and_command, tear_down),
        cmocka_unit_test_teardown(noise_makes_a_tie_only_of_a_small_gap, tear_down),
        cmocka_unit_test_teardown(a_playoff_of_an_older_hone_gives_the_order_but_confirms_only_what_needs_no_check,
                                  tear_down),
        cmocka_unit_test_teardown(a_playoff_gives_the_time_and_that_of_each_kernel, tear_down),
        cmocka_unit_test_teardown(a_maximised_metric_leads_the_headline, tear_down),
        cmocka_unit_test_teardown(many_variants_make_a_table_with_least_mean_and_greatest, tear_down),
        cmocka_unit_test_teardown(an_edge_is_named_only_where_the_range_could_go_on, tear_down),
        cmocka_unit_test_teardown(failures_group_by_message_and_name_what_separates_them, tear_down),
        cmocka_unit_test_teardown(a_compile_error_is_one_cause_from_any_working_directory, tear_down),
        cmocka_unit_test_teardown(rows_outside_the_space_are_counted_and_nothing_more, tear_down),
        cmocka_unit_test_teardown(control_characters_never_reach_the_terminal, tear_down),
        cmocka_unit_test_teardown(long_lines_are_broken_at_spaces, tear_down),
        cmocka_unit_test_teardown(the_busier_side_is_the_one_to_add_to, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
