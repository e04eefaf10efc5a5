#include <math.h>
#include <string.h>

#include "core/problem/plan.h"
#include "core/sweep/sweep.h"
#include "tests/support/problem_files.h"

#define BLOCKS "{'Name': 'B', 'Values': [64, 2048]}"
#define CUDA "'Language': 'CUDA', 'KernelName': 'k', "
#define SIMPLE CUDA "'LocalSize': 'B', 'GlobalSize': 8"
#define POINT(...) ((const hone_choice[8]){__VA_ARGS__})

static const struct hone_device_info gpu = {
    .limits = {[HONE_LIMIT_COMPUTE_UNITS] = 10,
               [HONE_LIMIT_WARP_SIZE] = 64,
               [HONE_LIMIT_MAX_BLOCK_THREADS] = 1024,
               [HONE_LIMIT_MAX_BLOCK_X] = 1024,
               [HONE_LIMIT_MAX_BLOCK_Y] = 1024,
               [HONE_LIMIT_MAX_BLOCK_Z] = 64,
               [HONE_LIMIT_MAX_GRID_X] = INT32_MAX,
               [HONE_LIMIT_MAX_GRID_Y] = 65535,
               [HONE_LIMIT_MAX_GRID_Z] = 65535,
               [HONE_LIMIT_SHARED_BYTES] = 49152,
               [HONE_LIMIT_SHARED_OPT_IN_BYTES] = 100000,
               [HONE_LIMIT_MAX_CLUSTER_BLOCKS] = 8},
};

static struct hone_arena arena;
static struct hone_error error;

static struct hone_plan plan_program(const struct hone_problem *problem, const struct hone_program *program,
                                     const hone_choice *point)
{
    struct hone_plan plan;
    if (!hone_plan_create(problem, program, point, &gpu, &arena, &plan, &error))
        fail_msg("%s", error.message);
    return plan;
}

static struct hone_plan plan_of(const struct hone_problem *problem, const hone_choice *point)
{
    return plan_program(problem, &problem->program, point);
}

static struct hone_source source_of(const struct hone_problem *problem, const hone_choice *point)
{
    struct hone_source source;
    assert_true(hone_plan_source(problem, &problem->program, point, &gpu, &arena, &source, &error));
    return source;
}

static struct hone_shape shape_of(const char *specification)
{
    return plan_of(read_test_problem(BLOCKS, specification, ""), POINT(0)).launches->shape;
}

static const char *failure_of(const struct hone_problem *problem, const hone_choice *point, enum hone_fault fault)
{
    struct hone_plan plan;
    assert_false(hone_plan_create(problem, &problem->program, point, &gpu, &arena, &plan, &error));
    assert_int_equal(error.fault, fault);
    return error.message;
}

static const char *refusal_of(const char *specification)
{
    return failure_of(read_test_problem(BLOCKS, specification, ""), POINT(0), HONE_FAULT_REFUSED);
}

TEST(the_grid_follows_the_rules_of_t1)
{
    assert_int_equal(shape_of(CUDA "'LocalSize': {'X': 'B'}, 'GlobalSize': {'X': 1000}").grid[0], 1000);
    assert_int_equal(shape_of(CUDA "'LocalSize': 'B', 'GlobalSize': 1000, 'GlobalSizeType': 'opencl'").grid[0], 16);
    assert_int_equal(shape_of("'Language': 'OpenCL', 'KernelName': 'k', 'LocalSize': 'B', 'GlobalSize': 1000").grid[0],
                     16);
    assert_int_equal(shape_of(CUDA "'LocalSize': 'B', 'GlobalSize': '4 * device.compute_units'").grid[0], 40);
    struct hone_shape shape = shape_of(CUDA "'LocalSize': ['B', 4], 'GlobalSize': 1, 'ProblemSize': [1000, 9, 3], "
                                            "'GridDivX': ['B', '1 + 1'], 'GridDivY': []");
    assert_memory_equal(shape.grid, ((uint64_t[]){8, 3, 3}), sizeof shape.grid);
    assert_memory_equal(shape.block, ((uint64_t[]){64, 4, 1}), sizeof shape.block);

    const struct hone_problem *problem =
        read_test_problem("{'Name': 'block_size_x', 'Values': [32]}, {'Name': 'block_size_y', 'Values': [2]}",
                          CUDA "'ProblemSize': [64, 64]", "");
    assert_memory_equal(plan_of(problem, POINT(0)).launches->shape.grid, ((uint64_t[]){2, 32, 1}), sizeof shape.grid);
}

TEST(a_refusal_names_the_limit_and_both_numbers)
{
    assert_contains(failure_of(read_test_problem(BLOCKS, SIMPLE, ""), POINT(1), HONE_FAULT_REFUSED),
                    "2048 threads in a block, and device.max_block_threads is 1024");
    assert_contains(refusal_of(CUDA "'LocalSize': {'Z': 128}, 'GlobalSize': 1"), "max_block_z is 64");
    assert_contains(refusal_of(CUDA "'LocalSize': 1, 'GlobalSize': [1, 65536]"), "max_grid_y is 65535");
    assert_contains(refusal_of(CUDA "'LocalSize': ['2**32', '2**32'], 'GlobalSize': 1"), "max_block_threads");
    assert_contains(refusal_of(SIMPLE ", 'SharedMemory': 100001"), "100001 bytes of shared memory");
    assert_contains(refusal_of(SIMPLE ", 'ClusterSize': {'X': 3}"), "8 blocks along X, which is no multiple");
    assert_contains(refusal_of(CUDA "'LocalSize': 1, 'GlobalSize': 16, 'ClusterSize': 16"), "max_cluster_blocks is 8");
    assert_contains(refusal_of(SIMPLE ", 'Cooperative': 'B > 1'"), "device.cooperative is 0");
    assert_contains(refusal_of(CUDA "'LocalSize': 1, 'GlobalSize': '32 // B'"), "GlobalSize is 0");
    assert_int_equal(shape_of(SIMPLE ", 'SharedMemory': 100000").shared_bytes, 100000);
    assert_int_equal(shape_of(SIMPLE ", 'ClusterSize': {'X': 4}").cluster[1], 1);
    assert_int_equal(shape_of(SIMPLE ", 'ClusterSize': {'X': 1}").cluster[0], 0);
    assert_int_equal(shape_of("'Language': 'C', 'KernelName': 'k', 'LocalSize': 5000").block[0], 5000);
}

TEST(a_device_without_doubles_refuses_only_their_variant)
{
    const struct hone_problem *problem =
        read_test_problem(BLOCKS, SIMPLE ", 'Arguments': [{'Name': 'x', 'Type': 'T', 'Size': 4, 'FillValue': 0}]",
                          "'Workloads': [{'Name': 'T', 'Kind': 'Type', 'Values': ['float32', 'float64']}]");
    struct hone_device_info small = gpu;
    small.lacks_doubles = true;
    struct hone_plan plan;
    assert_true(hone_plan_create(problem, &problem->program, POINT(0, 0), &small, &arena, &plan, &error));
    assert_false(hone_plan_create(problem, &problem->program, POINT(0, 1), &small, &arena, &plan, &error));
    assert_int_equal(error.fault, HONE_FAULT_REFUSED);
    assert_contains(error.message, "x is float64");
}

TEST(a_late_condition_needs_a_device_or_a_case)
{
    const struct hone_problem *problem = read_test_problem(
        "{'Name': 'B', 'Values': [32, 64]}], 'Conditions': ['B % device.warp_size == 0', 'B <= N', 'B > 0'",
        SIMPLE ", 'ReferenceKernel': {'KernelName': 'r'}",
        "'Workloads': [{'Name': 'N', 'Kind': 'Runtime', 'Values': [100, 50]}]");
    assert_int_equal(problem->condition_count, 1);
    assert_contains(failure_of(problem, POINT(0, 0), HONE_FAULT_REFUSED), "false for B=32 device.warp_size=64");
    assert_contains(failure_of(problem, POINT(1, 1), HONE_FAULT_REFUSED), "`B <= N` is false for B=64 N=50");
    assert_int_equal(plan_of(problem, POINT(1, 0)).launch_count, 1);
    assert_int_equal(plan_program(problem, problem->reference_kernel, POINT(0, 1)).launch_count, 1);
    struct hone_plan plan;
    assert_true(hone_plan_create(problem, &problem->program, POINT(0, 0), NULL, &arena, &plan, &error));
}

TEST(scalars_become_bytes)
{
    put_file("pair.bin", "hone");
    const struct hone_problem *problem =
        read_test_problem(BLOCKS,
                          "'Language': 'C', 'KernelName': 'k', 'Arguments': [{'Type': 'int8', 'FillValue': '-B'},"
                          "{'Type': 'float2', 'FillValue': [0.5, 'B']}, {'Type': 'double2', 'FillValue': 3}, {'Type': "
                          "'half', 'FillValue': 1},"
                          "{'Type': 'custom', 'TypeSize': 4, 'FillType': 'BinaryRaw', 'DataSource': 'pair.bin'},"
                          "{'Type': 'int32', 'FillRange': [7, 8]}]",
                          "");
    const struct hone_binding *bindings = plan_of(problem, POINT(0)).launches->bindings;
    assert_int_equal(*(const int8_t *)bindings[0].packed.value, -64);
    assert_memory_equal(bindings[1].packed.value, ((float[]){0.5F, 64}), 8);
    assert_memory_equal(bindings[2].packed.value, ((double[]){3, 3}), 16);
    assert_int_equal(bindings[2].packed.bytes, 16);
    assert_int_equal(*(const uint16_t *)bindings[3].packed.value, 0x3C00);
    assert_memory_equal(bindings[4].packed.value, "hone", 4);
    assert_int_equal(*(const int32_t *)bindings[5].packed.value, 7);
    assert_contains(failure_of(problem, POINT(1), HONE_FAULT_INPUT),
                    "Arguments[0] (argument 1): -2048 does not fit in int8");
    assert_contains(error.message, "(at B=2048)");
}

TEST(local_memory_is_bound_in_opencl_and_shared_in_cuda)
{
#define LOCAL ", 'Arguments': [{'Type': 'double', 'MemoryType': 'Local', 'Size': 'B'}]"
    const struct hone_launch *launch =
        plan_of(read_test_problem(BLOCKS, SIMPLE ", 'SharedMemory': 8" LOCAL, ""), POINT(0)).launches;
    assert_int_equal(launch->binding_count, 0);
    assert_int_equal(launch->shape.shared_bytes, 520);
    const struct hone_problem *problem =
        read_test_problem("{'Name': 'B', 'Values': [64, 20000]}",
                          "'Language': 'OpenCL', 'KernelName': 'k', 'LocalSize': 1, 'GlobalSize': 1" LOCAL, "");
    assert_int_equal(plan_of(problem, POINT(0)).launches->bindings->packed.bytes, 512);
    assert_contains(failure_of(problem, POINT(1), HONE_FAULT_REFUSED), "160000 bytes");
}

TEST(groups_unroll_and_swap)
{
    const struct hone_problem *problem =
        read_test_problem("{'Name': 'STEPS', 'Values': [3, 2, 0, 100001]}",
                          "'Language': 'CUDA', 'LocalSize': 32, 'ProblemSize': [640], 'Arguments': ["
                          "{'Name': 'a', 'Type': 'float', 'Size': 8}, {'Name': 'b', 'Type': 'float', 'Size': 8},"
                          "{'Name': 'when', 'Type': 'int32', 'FillValue': '10 * t'}], 'Launches': ["
                          "{'Repeat': 'STEPS', 'Index': 't', 'Swap': [['a', 'b']], 'Launches': ["
                          "  {'KernelName': 'step<STEPS>', 'Arguments': ['b', 'a', 'when'], 'GlobalSize': 't + 1'}]},"
                          "{'KernelName': 'finish', 'Arguments': ['a'], 'When': 'STEPS == 3'}]",
                          "");
    struct hone_plan plan = plan_of(problem, POINT(0));
    assert_int_equal(plan.launch_count, 4);
    assert_string_equal(plan.kernels[0], "step<3>");
    for (uint32_t t = 0; t < 3; t++) {
        assert_int_equal(plan.launches[t].bindings[1].packed.parts->target, t % 2);
        assert_int_equal(*(const int32_t *)plan.launches[t].bindings[2].packed.value, 10 * t);
        assert_int_equal(plan.launches[t].shape.grid[0], t + 1);
    }
    assert_int_equal(plan.launches[3].kernel, 1);
    assert_int_equal(plan.launches[3].shape.grid[0], 20);
    assert_int_equal(plan.launches[3].bindings->packed.parts->target, 1);
    assert_int_equal(plan.extents[0].holder, 1);

    plan = plan_of(problem, POINT(1));
    assert_int_equal(plan.kernel_count, 1);
    assert_int_equal(plan.extents[0].holder, 0);
    assert_contains(failure_of(problem, POINT(2), HONE_FAULT_REFUSED), "launches nothing");
    assert_contains(failure_of(problem, POINT(3), HONE_FAULT_REFUSED), "more than 100000 launches");
}

TEST(only_a_later_launch_of_the_tuned_kernel_is_dependent)
{
    const struct hone_problem *problem =
        read_test_problem(BLOCKS,
                          "'Language': 'CUDA', 'LocalSize': 'B', 'GlobalSize': 8, 'Dependent': true, "
                          "'Launches': [{'Repeat': 2, 'Launches': [{'KernelName': 'k'}]}], "
                          "'ReferenceKernel': {'Launches': [{'KernelName': 'r'}, {'KernelName': 'r'}]}",
                          "");
    assert_contains(failure_of(problem, POINT(0), HONE_FAULT_REFUSED), "device.dependent_launch is 0");
    assert_false(plan_program(problem, problem->reference_kernel, POINT(0)).launches[1].shape.dependent);
    struct hone_plan plan;
    assert_true(hone_plan_create(problem, &problem->program, POINT(0), NULL, &arena, &plan, &error));
    assert_true(!plan.launches[0].shape.dependent && plan.launches[1].shape.dependent);
}

TEST(a_reference_with_its_own_block_takes_only_the_extent)
{
    const struct hone_problem *problem =
        read_test_problem(BLOCKS,
                          CUDA "'LocalSize': 'B', 'ProblemSize': 1024, 'GridDivX': ['B', 4], 'ClusterSize': 2, "
                               "'ReferenceKernel': {'KernelName': 'r', 'LocalSize': 32}",
                          "");
    struct hone_shape shape = plan_program(problem, problem->reference_kernel, POINT(0)).launches->shape;
    assert_int_equal(shape.grid[0], 32);
    assert_int_equal(shape.cluster[0], 0);
}

TEST(parameters_reach_the_source)
{
    const struct hone_problem *problem = read_test_problem(
        BLOCKS ", {'Name': 'U', 'Values': [4]}, {'Name': 'ON', 'Values': [true]}, {'Name': 'S', 'Values': ['a b']},"
               "{'Name': 'F', 'Values': [0.5, 1]}, {'Name': 'OFF', 'Values': [1], 'Macro': false},"
               "{'Name': 'BOTH', 'Values': [2], 'Macro': true}, {'Name': 'FLAG', 'Values': ['', '-G']}",
        "'Language': 'CUDA', 'KernelName': 'lib::k_{B}<U, BOTH, U2>', 'LocalSize': 'B', 'GlobalSize': 8,"
        "'CompilerOptions': ['', '-O2 -maxrregcount={B}', '{FLAG}'], 'Defines': {'W': 'B // device.warp_size', 'T': "
        "'`x`'}",
        "");
    struct hone_source source = source_of(problem, POINT(0, 0, 0, 0, 1));
    assert_string_equal(source.macros,
                        "#define kernel_tuner 1\n#define B 64\n#define ON 1\n#define S a b\n#define F 1.0\n"
                        "#define BOTH 2\n#define FLAG \n#define W 1\n#define T x\n");
    assert_string_equal(source.kernels[0], "lib::k_64<4, 2, U2>");
    assert_string_equal(source.prologue, "");
    assert_int_equal(source.option_count, 2);
    assert_string_equal(source.options[1], "-maxrregcount=64");
}

TEST(runtime_values_share_a_source_unless_it_reads_the_grid)
{
    const char *axes = "'Workloads': [{'Name': 'N', 'Kind': 'Runtime', 'Values': [64, 640]}]";
    const char *launches = "'Language': 'CUDA', 'LocalSize': 'B', 'ProblemSize': 'N', 'Launches': ["
                           "{'KernelName': 'large', 'When': 'N > 100'}, {'KernelName': 'small', 'When': 'N <= 100'}]";
    put_file("k.src", "int x = block_size_x; // grid_size_x\n");
    const struct hone_problem *problem = read_test_problem(BLOCKS, launches, axes);
    for (hone_choice n = 0; n < 2; n++) {
        struct hone_source source = source_of(problem, POINT(0, n));
        assert_string_equal(source.macros, "#define kernel_tuner 1\n#define block_size_x 64\n#define B 64\n");
        assert_int_equal(source.kernel_count, 2);
        assert_string_equal(source.kernels[0], "large");
    }
    put_file("k.src", "int x = grid_size_x;\n");
    assert_string_equal(source_of(read_test_problem(BLOCKS, launches, axes), POINT(0, 1)).macros,
                        "#define kernel_tuner 1\n#define grid_size_x 10\n#define B 64\n");
}

TEST(types_and_operations_are_spelled_for_the_language)
{
    const char *axes =
        "'Workloads': [{'Name': 'T', 'Kind': 'Type', 'Values': ['uint64', 'half', 'pair'], 'TypeSize': {'pair': 12},"
        "'Spelling': {'pair': 'my::pair'}}, {'Name': 'OP', 'Kind': 'Operation', 'Values': ['max', 'Xor']}]";
    const struct hone_problem *problem = read_test_problem(
        BLOCKS,
        "'Language': 'HIP', 'KernelName': 'k<T>', 'LocalSize': 1, 'GlobalSize': 1, 'SharedMemory': 'sizeof(T)',"
        "'Arguments': [{'Type': 'T', 'Size': 4}]",
        axes);
    assert_string_equal(source_of(problem, POINT(0, 0)).kernels[0], "k<hone_uint64>");
    assert_contains(source_of(problem, POINT(0, 0)).macros, "#define OP hone_max\n");
    assert_contains(source_of(problem, POINT(0, 1)).prologue, "#define HONE_NEEDS_half\n");
    assert_string_equal(source_of(problem, POINT(0, 2, 1)).kernels[0], "k<my::pair>");
    assert_contains(source_of(problem, POINT(0, 2, 1)).macros, "#define OP Xor\n");
    assert_int_equal(plan_of(problem, POINT(0, 2)).launches->shape.shared_bytes, 12);
    assert_int_equal(hone_argument_type(problem, problem->arguments, POINT(0, 1)).kind, HONE_TYPE_HALF);
    assert_int_equal(hone_argument_type(problem, problem->arguments, POINT(0, 2)).lanes, 12);
    problem =
        read_test_problem(BLOCKS, "'Language': 'OpenCL', 'KernelName': 'k', 'LocalSize': 1, 'GlobalSize': 1", axes);
    assert_contains(source_of(problem, POINT(0)).macros, "#define T ulong\n");
}

TEST(a_capacity_is_the_largest_valid_size)
{
    const struct hone_problem *problem = read_test_problem(
        "{'Name': 'A', 'Values': [1, 2, 8]}, {'Name': 'B', 'Values': [1, 0, 4]}], 'Conditions': ['0 < A * B <= 8'",
        "'Language': 'C', 'KernelName': 'k', 'Arguments': [{'Type': 'float', 'Size': 'A * B * N', 'Check': {'Count': "
        "'A'}},"
        "{'Type': 'float', 'Size': '100 // B'}]",
        "'Workloads': [{'Name': 'N', 'Kind': 'Runtime', 'Values': [1, 10]}]");
    uint64_t elements;
    assert_true(hone_argument_capacity(problem, &problem->arguments[0], POINT(0, 0, 1), &gpu, &elements, &error));
    assert_int_equal(elements, 80);
    assert_true(hone_argument_capacity(problem, &problem->arguments[1], POINT(0, 2, 0), &gpu, &elements, &error));
    assert_int_equal(elements, 100);
    struct hone_extent extent = *plan_of(problem, POINT(1, 2, 1)).extents;
    assert_int_equal(extent.elements, 80);
    assert_int_equal(extent.checked_elements, 2);
}

TEST(metrics_use_results_and_each_other)
{
    const struct hone_problem *problem =
        read_test_problem(BLOCKS, SIMPLE ", 'ProblemSize': [1000]",
                          "'Metrics': {'rate': 'ProblemSize[0] * B / time_ms', 'GB/s': 'rate / 2', 'broken': '1 / "
                          "registers', 'w': 'power_w'},"
                          "'Objective': {'Name': 'GB/s', 'Direction': 'Maximize'}");
    assert_true(problem->needs_energy && problem->objectives.items[0].maximize);
    struct hone_result result = hone_result_blank(HONE_STATUS_OK);
    result.time_ms = 4;
    double metrics[4];
    hone_problem_metrics(problem, &problem->layout, POINT(0), &gpu, &result, metrics);
    assert_near(metrics[1], 8000, 0);
    assert_true(isnan(metrics[2]) && isnan(metrics[3]));
    result.status = HONE_STATUS_CRASH;
    hone_problem_metrics(problem, &problem->layout, POINT(0), &gpu, &result, metrics);
    assert_true(isnan(metrics[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_grid_follows_the_rules_of_t1),
        IN_FOLDER(a_refusal_names_the_limit_and_both_numbers),
        IN_FOLDER(a_device_without_doubles_refuses_only_their_variant),
        IN_FOLDER(a_late_condition_needs_a_device_or_a_case),
        IN_FOLDER(scalars_become_bytes),
        IN_FOLDER(local_memory_is_bound_in_opencl_and_shared_in_cuda),
        IN_FOLDER(groups_unroll_and_swap),
        IN_FOLDER(only_a_later_launch_of_the_tuned_kernel_is_dependent),
        IN_FOLDER(a_reference_with_its_own_block_takes_only_the_extent),
        IN_FOLDER(parameters_reach_the_source),
        IN_FOLDER(runtime_values_share_a_source_unless_it_reads_the_grid),
        IN_FOLDER(types_and_operations_are_spelled_for_the_language),
        IN_FOLDER(a_capacity_is_the_largest_valid_size),
        IN_FOLDER(metrics_use_results_and_each_other),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hone_arena_clear(&arena);
    return failures;
}
