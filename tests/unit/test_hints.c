/* Which values the summary hints at. In each sweep the winner has the last value of every parameter. */
#include "core/problem/architecture.h"
#include "io/summary/analysis.h"
#include "tests/support/problem_files.h"

#define KERNEL "'Language': 'CUDA', 'KernelName': 'k', 'ProblemSize': [4096], "
#define BLOCK_OF_32 KERNEL "'LocalSize': {'X': 32}"
#define BLOCK_OF_B KERNEL "'LocalSize': {'X': 'B'}"
#define B(values) "{'Name': 'B', 'Values': [" values "]}"

/* Changes a row, whose first parameter has the value `b`. False leaves it out. */
typedef bool row_maker(int64_t b, struct hone_row *row);

static void put_rows(struct hone_sweep *sweep, row_maker *make)
{
    const struct hone_layout *layout = &sweep->layout;
    struct hone_layout all = {layout->dimensions, layout->count, 0};
    uint32_t count = hone_layout_workload_count(&all);
    for (uint32_t i = 0; i < count; i++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_layout_set_workload(&all, i, point);
        struct hone_row row = {.in_space = true, .point = point, .result = hone_result_blank(HONE_STATUS_OK)};
        row.result.time_ms = count - i;
        if (!make || make(layout->dimensions[0].values[point[0]].integer, &row))
            hone_sweep_put_row(sweep, &row);
    }
}

/* The hinted values on an H100, as "B=512". Without a specification (NULL) the sweep is a recording. */
static const char *hints(const char *parameters, const char *specification, const char *rest, row_maker *make)
{
    const struct hone_problem *problem =
        read_test_problem(parameters, specification ? specification : BLOCK_OF_32, rest);
    struct hone_sweep *sweep = specification
                                   ? hone_sweep_of_problem(problem, (struct hone_settings){0}, NULL, &(double){0})
                                   : hone_sweep_create("recording", &problem->layout);
    struct hone_device_info device = hone_device_of_architecture("sm_90");
    hone_sweep_add_model(sweep, specification ? &device : &(struct hone_device_info){.backend = "replay"});
    put_rows(sweep, make);
    struct hone_analysis analysis = hone_analyse(sweep, NULL);
    struct hone_bytes text = {0};
    for (uint32_t e = 0; e < analysis.searches[0].edge_count; e++) {
        const struct hone_edge *edge = &analysis.searches[0].edges[e];
        hone_bytes_printf(&text, "%s%s=", e ? " " : "", sweep->layout.dimensions[edge->parameter].name);
        hone_value_format(edge->next, &text);
    }
    static char kept[200];
    hone_copy_text(kept, sizeof kept, hone_bytes_text(&text));
    hone_bytes_free(&text);
    hone_analysis_free(&analysis);
    hone_sweep_destroy(sweep);
    return kept;
}

TEST(the_next_value_must_have_a_plan_whatever_its_name)
{
    assert_string_equal(hints(B("128, 256, 512"), BLOCK_OF_B, "", NULL), "B=1024");
    assert_string_equal(hints(B("256, 512, 768"), BLOCK_OF_B, "", NULL), "B=1024");
    assert_string_equal(hints(B("256, 512, 1024"), BLOCK_OF_B, "", NULL), "");
    assert_string_equal(hints(B("8, 16, 32"), KERNEL "'LocalSize': {'X': 'B', 'Y': 'B'}", "", NULL), "");
    assert_string_equal(hints(B("16, 32, 64"), BLOCK_OF_32 ", 'SharedMemory': '1024 * B'", "", NULL), "B=128");
    assert_string_equal(hints(B("32, 64, 128"), BLOCK_OF_32 ", 'SharedMemory': '1024 * B'", "", NULL), "");
    assert_string_equal(hints("{'Name': 'BLOCK_K', 'Values': [256, 512, 1024]}", BLOCK_OF_32, "", NULL),
                        "BLOCK_K=2048");
}

TEST(local_memory_counts_with_the_size_of_a_type_axis)
{
    const char *tile =
        BLOCK_OF_32 ", 'Arguments': [{'Name': 't', 'Type': 'T', 'MemoryType': 'Local', 'Size': '1024 * B'}]";
    const char *type = "'Workloads': [{'Name': 'T', 'Kind': 'Type', 'Values': ['double']}]";
    assert_string_equal(hints(B("2, 4, 8"), tile, type, NULL), "B=16");
    assert_string_equal(hints(B("4, 8, 16"), tile, type, NULL), "");
}

TEST(a_block_does_not_shrink_below_a_warp)
{
    assert_string_equal(hints(B("256, 128, 64"), BLOCK_OF_B, "", NULL), "B=32");
    assert_string_equal(hints(B("128, 64, 32"), BLOCK_OF_B, "", NULL), "");
}

TEST(the_next_value_must_meet_the_conditions_in_every_case)
{
    const char *sizes = "'Workloads': [{'Name': 'N', 'Kind': 'Runtime', 'Values': [8, 64]}]";
    assert_string_equal(hints(B("2, 4, 8") "], 'Conditions': ['B <= 8'", BLOCK_OF_32, "", NULL), "");
    assert_string_equal(hints(B("2, 4, 8") "], 'Conditions': ['B <= N'", BLOCK_OF_32, sizes, NULL), "");
    assert_string_equal(hints(B("1, 2, 4") "], 'Conditions': ['B <= N'", BLOCK_OF_32, sizes, NULL), "B=8");
}

static bool with_a_square_tile(int64_t b, struct hone_row *row)
{
    row->result.shared_bytes = (uint64_t)(4 * b * b);
    return true;
}

static bool with_a_fixed_tile(int64_t b, struct hone_row *row)
{
    row->result.shared_bytes = 40000;
    return b != 4;
}

static bool with_100_registers(int64_t b, struct hone_row *row)
{
    row->result.registers = 100;
    return b > 0;
}

TEST(the_rows_tell_of_static_shared_memory_and_registers)
{
    assert_string_equal(hints(B("8, 16, 32"), BLOCK_OF_32, "", with_a_square_tile), "B=64");
    assert_string_equal(hints(B("16, 32, 64"), BLOCK_OF_32, "", with_a_square_tile), "");
    assert_string_equal(hints(B("2, 4, 8"), BLOCK_OF_32, "", with_a_fixed_tile), "B=16");
    assert_string_equal(hints(B("64, 128, 256"), BLOCK_OF_B, "", with_100_registers), "B=512");
    assert_string_equal(hints(B("128, 256, 512"), BLOCK_OF_B, "", with_100_registers), "");
}

static bool without_the_last_corner(int64_t b, struct hone_row *row)
{
    return b < 32 || row->point[1] == 0;
}

TEST(without_a_plan_the_names_and_the_missing_rows_tell)
{
    const char *sides =
        "{'Name': 'block_size_x', 'Values': [32, 64, 128]}, {'Name': 'block_size_y', 'Values': [2, 4, 8]},"
        "{'Name': 'items_per_thread', 'Values': [2, 4, 8]}";
    assert_string_equal(hints(sides, NULL, "", NULL), "items_per_thread=16");
    assert_string_equal(hints(sides, "'Language': 'CUDA', 'Launcher': 'k'", "", NULL), "items_per_thread=16");
    assert_string_equal(hints("{'Name': 'num_warps', 'Values': [8, 16, 32]}", NULL, "", NULL), "");
    assert_string_equal(hints("{'Name': 'TX', 'Values': [8, 16, 32]}, {'Name': 'TY', 'Values': [32]}", NULL, "", NULL),
                        "");
    assert_string_equal(hints(B("256, 512, 1024"), NULL, "", NULL), "");

    const char *pair = B("8, 16, 32") ", {'Name': 'C', 'Values': [32, 64]}";
    assert_string_equal(hints(pair, NULL, "", NULL), "B=64");
    assert_string_equal(hints(pair, NULL, "", without_the_last_corner), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_next_value_must_have_a_plan_whatever_its_name),
        IN_FOLDER(local_memory_counts_with_the_size_of_a_type_axis),
        IN_FOLDER(a_block_does_not_shrink_below_a_warp),
        IN_FOLDER(the_next_value_must_meet_the_conditions_in_every_case),
        IN_FOLDER(the_rows_tell_of_static_shared_memory_and_registers),
        IN_FOLDER(without_a_plan_the_names_and_the_missing_rows_tell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
