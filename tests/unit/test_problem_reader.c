#include <math.h>

#include "core/problem/step.h"
#include "io/problem/read.h"
#include "tests/support/problem_files.h"

#define ONE "{'Name': 'B', 'Values': [1, 2]}"
#define HOST "'Language': 'C', 'KernelName': 'k'"
#define WITH(arguments) HOST ", 'Arguments': [" arguments "]"
#define OUT "{'Name': 'out', 'Type': 'float', 'Size': 4}"
#define PAIR OUT ", {'Name': 'b', 'Type': 'float', 'Size': 4}"
#define AXES(axes) "'Workloads': [" axes "]"
#define N_AXIS AXES("{'Name': 'N', 'Kind': 'Runtime', 'Values': [4, 5]}")
#define LAUNCHES(arguments, list) "'Language': 'C', 'Arguments': [" arguments "], 'Launches': [" list "]"

TEST(values_take_their_type_and_default)
{
    put_file("k.src", "int k[] = {a, b, c, d, e};");
    const struct hone_problem *problem =
        read_test_problem("{'Name': 'a', 'Values': '[1024 / 4, True]', 'Type': 'UInt', 'Default': [1]}, {'Name': 'b', "
                          "'Values': [1, 2.5]},"
                          "{'Name': 'c', 'Values': '[false, True]', 'Default': 'true'}, {'Name': 'd', 'Values': [4, "
                          "'x'], 'Type': 'string'},"
                          "{'Name': 'e', 'Values': 'range(0, 50, 10)', 'Default': 27}",
                          HOST, "");
    const struct hone_dimension *dimensions = problem->layout.dimensions;
    assert_int_equal(dimensions[0].values[0].kind, HONE_VALUE_INT);
    assert_int_equal(dimensions[0].values[0].integer, 256);
    assert_int_equal(dimensions[0].preferred, 1);
    assert_int_equal(dimensions[1].values[0].kind, HONE_VALUE_FLOAT);
    assert_int_equal(dimensions[2].type, HONE_VALUE_BOOL);
    assert_int_equal(dimensions[2].preferred, 1);
    assert_string_equal(dimensions[3].values[0].string, "4");
    assert_int_equal(dimensions[4].preferred, 3);
    assert_int_equal(problem->warning_count, 1);
    assert_contains(problem->warnings[0], "27 is not among the values of e, so 30 stands in");
    assert_string_equal(problem->name, "p");

    problem =
        read_test_problem("{'Name': 'a', 'Values': ['16'], 'Type': 'int'}, {'Name': 'b', 'Values': ['16']}", HOST, "");
    assert_int_equal(problem->layout.dimensions[0].values->integer, 16);
    assert_contains(problem->warnings[0], "[1].Values: numbers in quotes are strings");
}

TEST(an_unknown_key_is_a_warning)
{
    const struct hone_problem *problem = read_test_problem(
        ONE, WITH("{'Type': 'float', 'Size': 1, 'AcessType': 'ReadOnly', '$comment': ''}") ", 'Stream': null",
        "'$schema': 'x'");
    assert_int_equal(problem->warning_count, 1);
    assert_string_equal(problem->warnings[0], "p.json: KernelSpecification.Arguments[0]: the unknown key \"AcessType\" "
                                              "is ignored; the nearest known one is \"AccessType\"");
}

TEST(a_fault_names_the_unknown_key_that_may_have_caused_it)
{
    assert_contains(problem_fault(ONE, WITH("{'Type': 'float', 'size': 4}"), ""),
                    "\"FillValue\": 1 (the unknown key \"size\" is ignored; the nearest known one is \"Size\")");
}

TEST(a_likely_slip_in_an_expression_is_pointed_out)
{
#define WHERE(condition) ONE ", {'Name': 'S', 'Values': ['rows']}], 'Conditions': ['" condition "'"
    static const char *const cases[][2] = {
        {WHERE("B < 2^10"), "Conditions[0]: in \"B < 2^10\", ^ is exclusive or"},
        {WHERE("B > 0 & B < 9"), "write 'and' or 'or'"},
        {WHERE("S != `row`"), "S is never the string 'row'"},
        {WHERE("B not in [1, `2`]"), "B is never the string '2'"},
        {WHERE("S in [`rows`] and S in `arrows` and B ^ 1 < 4 and B & 1 == 1 and B != 7"), NULL},
    };
    for (size_t c = 0; c < HONE_COUNT_OF(cases); c++) {
        const struct hone_problem *problem = read_test_problem(cases[c][0], HOST, "");
        assert_int_equal(problem->warning_count, cases[c][1] != NULL);
        if (cases[c][1])
            assert_contains(problem->warnings[0], cases[c][1]);
    }
    assert_contains(problem_fault(WHERE("B > 1, B < 0"), HOST, ""), "tests nothing");
    assert_contains(problem_fault(WHERE("(B % k for k in [2, 3])"), HOST, ""), "tests nothing");
}

TEST(an_entry_of_the_problem_size_is_free_of_the_others)
{
    const struct hone_problem *problem = read_test_problem(
        ONE,
        WITH("{'Type': 'int', 'Size': 4, 'FillValue': 'ProblemSize[-1]'}") ", 'ProblemSize': ['B', 'N', 7], "
                                                                           "'Defines': {'DEPTH': 'ProblemSize[2]'}",
        N_AXIS);
    int64_t depth;
    assert_true(hone_expr_integer(problem->defines->value, NULL, &depth, NULL));
    assert_int_equal(depth, 7);
    assert_contains(problem_fault(ONE, HOST ", 'ProblemSize': [7, 'N'], 'Defines': {'W': 'ProblemSize[1]'}", N_AXIS),
                    "it uses a Runtime axis");
}

TEST(type_names_become_template_arguments)
{
    const struct hone_problem *problem = read_test_problem(ONE, HOST ", 'KernelTypeNames': ['float', 'B']", "");
    assert_string_equal(problem->program.steps->kernel, "k<float, B>");
}

TEST(runtime_axes_come_last_and_sizeof_makes_a_space)
{
    const struct hone_problem *problem = read_test_problem(
        "{'Name': 'V', 'Values': [1, 2, 4, 8]}], 'Conditions': ['V * sizeof(T) <= 2 * sizeof(double)'", HOST,
        AXES("{'Name': 'N', 'Kind': 'runtime', 'Values': '[2**4, 2**8]', 'Weights': [1, 3]},"
             "{'Name': 'T', 'Kind': 'Type', 'Values': ['int16', 'double']}"));
    assert_string_equal(problem->layout.dimensions[2].name, "N");
    double weights[2];
    assert_int_equal(hone_layout_case_count(&problem->layout), 2);
    hone_layout_case_weights(&problem->layout, weights);
    assert_near(weights[1], 0.75, 0);
    for (uint32_t variant = 0; variant < 2; variant++) {
        struct hone_space *space = hone_problem_space(problem, variant, (struct hone_shard){0}, NULL);
        assert_int_equal(hone_space_count(space), variant ? 2 : 4);
        hone_space_destroy(space);
    }
}

TEST(arguments_have_their_defaults)
{
    const struct hone_problem *problem = read_test_problem(
        ONE,
        WITH(OUT ", {'Type': 'float', 'Size': 4, 'AccessType': 'readonly'}, {'Type': 'int', 'FillValue': 1},"
                 "{'Name': 'f', 'Type': 'float', 'Size': 4, 'MemType': 'Constant'},"
                 "{'Name': 's', 'Type': 'float', 'MemoryType': 'Symbol', 'FillValue': 2},"
                 "{'Type': 'float', 'Size': 4, 'AccessType': 'ReadOnly', 'Output': 1, 'Check': {'Reduce': 'SUM'}}"),
        "");
    const struct hone_argument *arguments = problem->arguments;
    assert_true(arguments[0].check.enabled && isnan(arguments[0].check.relative));
    assert_int_equal(arguments[0].fill.kind, HONE_FILL_CONSTANT);
    assert_string_equal(arguments[1].name, "argument 2");
    assert_int_equal(arguments[1].fill.kind, HONE_FILL_RANDOM);
    assert_int_not_equal(arguments[1].fill.seed, arguments[3].fill.seed);
    assert_int_equal(arguments[2].memory, HONE_MEMORY_SCALAR);
    assert_true(arguments[3].fills_symbol);
    for (int a = 1; a <= 4; a++)
        assert_false(arguments[a].check.enabled);
    assert_int_equal(arguments[5].check.reduce, HONE_REDUCE_SUM);
    assert_false(
        hone_problem_has_checks(read_test_problem(ONE, WITH("{'Type': 'float', 'Size': 4, 'Check': false}"), "")));
}

TEST(validation_methods_become_tolerances)
{
#define EXPECTED(method) \
    WITH(OUT) ", 'ReferenceArguments': [{'TargetName': 'out', 'FillValue': 1, 'ValidationThreshold': 0.5" method "}]"
    struct hone_check check = read_test_problem(ONE, EXPECTED(""), "")->arguments->check;
    assert_true(check.absolute == 0.5 && check.relative == 0 && isnan(check.total_absolute));
    check =
        read_test_problem(ONE, EXPECTED(", 'ValidationMethod': 'SideBySideRelativeComparison'"), "")->arguments->check;
    assert_true(check.absolute == 0 && check.relative == 0.5);
    check = read_test_problem(ONE, EXPECTED(", 'ValidationMethod': 'AbsoluteDifference'"), "")->arguments->check;
    assert_true(check.total_absolute == 0.5 && isnan(check.absolute));
}

TEST(the_reference_is_the_best_source_there_is)
{
#define BASELINE ", 'Baseline': {'B': 2}"
#define KERNEL ", 'ReferenceKernel': {'KernelName': 'r'}"
    assert_int_equal(read_test_problem(ONE, WITH(OUT), "")->reference_kind, HONE_REFERENCE_VOTE);
    assert_int_equal(read_test_problem(ONE, WITH(OUT) BASELINE KERNEL, "")->reference_kind, HONE_REFERENCE_KERNEL);
    assert_int_equal(read_test_problem(ONE, EXPECTED("") KERNEL, "")->reference_kind, HONE_REFERENCE_NONE);
    const struct hone_problem *problem = read_test_problem(
        ONE ", {'Name': 'C', 'Values': [1, 2, 3], 'Default': 3}], 'Conditions': ['B < 2'", WITH(OUT) BASELINE, "");
    assert_int_equal(problem->reference_kind, HONE_REFERENCE_BASELINE);
    assert_memory_equal(problem->baseline, ((hone_choice[]){1, 2}), 2 * sizeof(hone_choice));
}

TEST(a_generator_reads_earlier_arguments)
{
    const struct hone_problem *problem =
        read_test_problem("{'Name': 'B', 'Values': [1, 2], 'ChangesOutput': true}",
                          WITH("{'Name': 'n', 'Type': 'int', 'FillValue': 7}," OUT
                               ", {'Type': 'float', 'Size': 4, 'DataSource': 'out[i] + random()'},"
                               "{'Type': 'float', 'Size': 4, 'FillType': 'Generator', 'DataSource': 'n * "
                               "i'}") ", 'ReferenceArguments': [{'TargetName': 'out', 'DataSource': 'B * "
                                      "out[i]'}]",
                          "");
    assert_true(hone_expr_uses_array(problem->arguments[2].fill.value, 1));
    struct hone_value slots[128];
    int64_t element;
    hone_problem_bind(problem, (hone_choice[]){0}, NULL, slots);
    slots[problem->element_slot] = hone_int(3);
    assert_true(hone_expr_integer(problem->arguments[3].fill.value, slots, &element, NULL));
    assert_int_equal(element, 21);
}

TEST(the_tightest_budget_counts)
{
    struct hone_search_request search =
        read_test_problem(
            ONE, HOST,
            "'Search': {'Name': 'genetic_algorithm', 'Attributes': [{'Name': 'max_fevals', 'Value': '40'}]},"
            "'Budget': [{'Type': 'ConfigurationCount', 'BudgetValue': 50}, {'Type': 'TuningDuration', 'BudgetValue': "
            "1.5},"
            "{'Type': 'ConfigurationFraction', 'BudgetValue': 0.25}]")
            ->search;
    assert_string_equal(search.strategy, "genetic_algorithm");
    assert_true(search.evaluations == 40 && search.seconds == 1.5 && search.fraction == 0.25);
}

TEST(a_shallow_read_needs_no_kernel)
{
    put_problem(ONE, "'Language': 'Vulkan', 'ProblemSize': [8]", "'Metrics': {'m': 'ProblemSize[0]'}");
    for (enum hone_read_depth depth = HONE_READ_SPACE; depth < HONE_READ_ALL; depth++) {
        struct hone_problem *problem = hone_problem_read("p.json", depth, NULL);
        assert_non_null(problem);
        assert_int_equal(problem->metric_count, depth == HONE_READ_PLAN);
        hone_problem_destroy(problem);
    }
}

static const struct {
    const char *parameters, *specification, *rest, *place, *cure;
} faults[] = {
    {"", HOST, "", "TuningParameters: there is nothing to tune", "list a parameter"},
    {ONE ", " ONE, HOST, "", "TuningParameters[1].Name: B is also", "rename"},
    {"{'Name': 'a b', 'Values': [1]}", HOST, "", "[0].Name: \"a b\" is no identifier", "use ASCII"},
    {"{'Name': 'in', 'Values': [1]}", HOST, "", "[0].Name: in is a reserved", "another name"},
    {"{'Name': 'B', 'values': [1]}", HOST, "", "[0]: Values is missing", "rename \"values\""},
    {"{'Name': 'B', 'Values': []}", HOST, "", "[0].Values: B has no values", "at least one"},
    {"{'Name': 'B', 'Values': '[2 * device.compute_units]'}", HOST, "", "[0].Values: all devices share", "multiplier"},
    {"{'Name': 'B', 'Values': 4}", HOST, "", "[0].Values: this is no list", "[1, 2, 4]"},
    {"{'Name': 'B', 'Values': [1, 2, 1.0]}", HOST, "", "[0].Values: B has the value 1.0 twice", "remove one"},
    {"{'Name': 'B', 'Values': [0.0, -0.0]}", HOST, "", "twice", "remove one"},
    {"{'Name': 'B', 'Values': [1, 'a']}", HOST, "", "[0].Values: it mixes", "quotes"},
    {"{'Name': 'B', 'Values': [1, null]}", HOST, "", "[0].Values[1]: this is null", "a number"},
    {"{'Name': 'B', 'Values': '[[1]]'}", HOST, "", "is a list", "make a parameter"},
    {"{'Name': 'B', 'Values': [-1], 'Type': 'uint'}", HOST, "", "-1 is no uint", "Type"},
    {"{'Name': 'B', 'Values': ['a\\nb']}", HOST, "", "control character", "remove"},
    {"{'Name': 'B', 'Values': ['a\\\\']}", HOST, "", "backslash", "remove"},
    {"{'Name': 'B', 'Values': 'range(100001)'}", HOST, "", "[0].Values", "100000"},
    {ONE "], 'Conditions': ['C > 1'", HOST, "", "Conditions[0]", "C"},
    {ONE "], 'Conditions': ['B > 2'", HOST, "", "Conditions[0]", "B > 2"},
    {ONE "], 'Conditions': [null", HOST, "", "Conditions[0]: this is null", "expression"},
    {ONE, HOST, AXES("{'Name': 'B', 'Kind': 'Constant', 'Values': [1]}"), "Workloads[0].Name: B is also", "rename"},
    {ONE, HOST, AXES("{'Name': 'N', 'Values': [1]}"), "Workloads[0]: Kind is missing", "Runtime"},
    {ONE, HOST, AXES("{'Name': 'T', 'Kind': 'Type', 'Values': ['pair']}"), "type pair", "TypeSize"},
    {ONE, HOST, AXES("{'Name': 'T', 'Kind': 'Type', 'Values': ['float', 'float32']}"), "the same", "remove one"},
    {ONE, HOST, AXES("{'Name': 'O', 'Kind': 'Operation', 'Values': [1]}"), "no names", "plus"},
    {ONE, HOST, AXES("{'Name': 'N', 'Kind': 'Runtime', 'Values': [1, 2], 'Weights': [1]}"), "Weights", "one for each"},
    {ONE, HOST, AXES("{'Name': 'N', 'Kind': 'Runtime', 'Values': [1], 'Weights': [0]}"), "Weights", "add up to 0"},
    {ONE, HOST, AXES("{'Name': 'N', 'Kind': 'Runtime', 'Values': [1], 'Macro': true}"), "[0].Macro", "Constant"},
    {ONE, HOST, AXES("{'Name': 'N', 'Kind': 'Runtime', 'Values': 'range(20000)'}"), "Workloads", "limit is 16384"},
    {ONE, HOST, "'Metrics': {'time_ms': 1}", "Metrics: time_ms is the name of a result column", "another"},
    {ONE, HOST, "'Metrics': {'B': 1}", "Metrics: B is the name of a parameter", "another"},
    {ONE, HOST, "'Metrics': {'a': 'later', 'later': 1}", "Metrics.a", "later"},
    {ONE, HOST, "'Objective': {'Name': 'time'}", "Objective.Name", "the nearest is time_ms"},
    {ONE, HOST, "'Objective': ['time_ms', 'energy']", "Objective[1]", "the nearest is energy_j"},
    {ONE, HOST, "'Objective': ['time_ms', {'Name': 'time_ms'}]", "Objective[1]", "listed twice"},
    {ONE, HOST, "'Objective': ['time_ms', null]", "Objective[1]", "write a name"},
    {ONE, HOST, "'Objective': []", "Objective", "list 1 to 8"},
    {ONE, HOST, "'Budget': [{'Type': 'ConfigurationFraction', 'BudgetValue': 5}]", "Budget[0].BudgetValue", "up to 1"},
    {ONE, HOST, "'Search': {'Attributes': [{'Name': 'custom_search_method_path', 'Value': 'a.py'}]}", "scripts",
     "strategy"},
    {ONE, "'Language': 'Vulkan'", "", "Language: hone does not support \"Vulkan\"", "CUDA, HIP, OpenCL, C or C++"},
    {ONE, "'KernelName': 'k'", "", "Language is missing", "CUDA"},
    {ONE, HOST ", 'Textures': []", "", "KernelSpecification.Textures", "vector"},
    {ONE, "'Language': 'CUDA', 'KernelName': 'k'", "", "LocalSize is missing", "add it"},
    {ONE, "'Language': 'CUDA', 'KernelName': 'k', 'LocalSize': 1", "", "the grid is missing", "ProblemSize"},
    {ONE, HOST ", 'GlobalSize': 1, 'GridDivX': ['B']", "", "GridDivX", "ProblemSize"},
    {ONE, HOST ", 'LocalSize': {'X': 'B / 2'}", "", "KernelSpecification: LocalSize.X", "(at B=1)"},
    {ONE, HOST ", 'CompilerOptions': ['-O{C}']", "", "CompilerOptions[0]: {C} names no parameter", "correct"},
    {ONE, HOST ", 'CompilerOptions': ['-Iv{B}']", "", "CompilerOptions", "#if"},
    {ONE, HOST ", 'CompilerOptions': ['-DX={N}']", N_AXIS, "N is a Runtime axis", "Constant"},
    {ONE, "'Language': 'C', 'KernelName': 'k<N>'", N_AXIS, "KernelName: N is a Runtime axis", "Constant"},
    {ONE, HOST ", 'Defines': {'M': 'N'}", N_AXIS, "Defines.M: it uses a Runtime axis", "Constant"},
    {ONE, HOST ", 'Defines': {'B': 1}", "", "Defines.B", "another name"},
    {ONE, HOST ", 'Baseline': {'b': 1}", "", "Baseline: there is no parameter b", "nearest is B"},
    {ONE, HOST ", 'Baseline': {'B': 3}", "", "Baseline.B", "choose one"},
    {ONE ", {'Name': 'C', 'Values': [1, 2]}], 'Conditions': ['B <= C'", HOST BASELINE, "", "Baseline", "`B <= C`"},
    {ONE, HOST ", 'ReferenceKernel': {'KernelName': 'r', 'Language': 'CUDA'}", "", "ReferenceKernel.Language",
     "C or C++"},
    {ONE, WITH(OUT ", " OUT), "", "Arguments[1].Name: out is also", "rename"},
    {ONE, WITH("{'Type': 'flaot', 'Size': 1}"), "", "Arguments[0].Type", "nearest is float"},
    {ONE, WITH("{'Type': 'B', 'Size': 1}"), "", "B is no Type axis", "Workloads"},
    {ONE, WITH("{'Type': 'custom', 'Size': 1}"), "", "TypeSize is missing", "add it"},
    {ONE, WITH("{'Type': 'float16', 'Size': 1, 'TypeSize': 2}"), "", "has 64 bytes", "\"half\""},
    {ONE, WITH("{'Type': 'float'}"), "", "Arguments[0]: FillValue is missing", "add it"},
    {ONE, WITH("{'Type': 'float', 'MemoryType': 'Vector'}"), "", "Size is missing", "add it"},
    {ONE, WITH("{'Type': 'float', 'Size': 0}"), "", "Arguments[0].Size: it is 0", "at least one"},
    {ONE, WITH("{'Type': 'float', 'Size': '4 - N'}"), N_AXIS, "Arguments[0].Size", "(at N=4)"},
    {ONE, WITH("{'Type': 'float', 'Size': 1, 'MemType': 'Texture'}"), "", "does not support \"Texture\"", "Constant"},
    {ONE, WITH("{'Type': 'float', 'Size': 1, 'FillType': 'Script'}"), "", "does not support \"Script\"", "Generator"},
    {ONE, WITH("{'Type': 'float', 'Size': 1, 'FillValue': 'B'}"), "", "FillValue: it uses the parameter B", "max("},
    {ONE, WITH("{'Type': 'int32', 'FillValue': 0.5}"), "", "0.5 does not fit in int32", "Type"},
    {ONE, WITH("{'Type': 'uint8', 'Size': 1, 'FillValue': 256}"), "", "256 does not fit in uint8", "Type"},
    {ONE, WITH("{'Type': 'uint8', 'Size': 1, 'FillRange': [0, 257]}"), "", "256 does not fit in uint8", "Type"},
    {ONE, WITH("{'Type': 'float', 'Size': 1, 'FillRange': [2, 1]}"), "", "Arguments[0]", "FillRange"},
    {ONE, WITH("{'Type': 'float4', 'FillValue': [1, 2]}"), "", "2 numbers and the type has 4", "as many"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'DataSource': '1 / i'}"), "", "Arguments[0]", "at i=0"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'DataSource': 'out[i]'}, " OUT), "", "Arguments[0].DataSource", "out"},
    {ONE, WITH("{'Type': 'float', 'Size': 'N', 'FillType': 'BinaryRaw', 'DataSource': 'four.bin'}"), N_AXIS,
     "four.bin holds 16 bytes, and 5 elements take 20", "(at N=5)"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'FillType': 'BinaryRaw', 'DataSource': 'no.bin'}"), "",
     "DataSource: no.bin", "path"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'FillType': 'BinaryHDF', 'DataSource': 'four.bin'}"), "", "no HDF5",
     "BinaryRaw"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'Check': {'Count': 5}}"), "", "Check.Count: it is 5", "within the Size"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'Check': {'Relative': -1}}"), "", "Check.Relative", "not negative"},
    {ONE, WITH("{'Type': 'float', 'FillValue': 1, 'Check': {}}"), "", "Check: argument 1 is no output", "remove"},
    {ONE, WITH("{'Type': 'float', 'Size': 4, 'MemoryType': 'Local'}"), "", "is Local", "Vector"},
    {ONE, WITH(OUT) ", 'ReferenceArguments': [{'TargetName': 'ou'}]", "", "[0].TargetName", "nearest is out"},
    {ONE, WITH(OUT) ", 'ReferenceArguments': [{'TargetName': 'out', 'FillValue': 'B'}]", "", "parameter B",
     "ChangesOutput"},
    {ONE, HOST ", 'Launches': [{'KernelName': 'k'}]", "", "both KernelName and Launches", "keep one"},
    {ONE, LAUNCHES(OUT, ""), "", "Launches: it is empty", "list a launch"},
    {ONE, LAUNCHES(OUT, "{'KernelName': 'k', 'Arguments': ['in']}"), "", "Launches[0].Arguments[0]", "nearest is out"},
    {ONE, LAUNCHES(OUT, "{'KernelName': 'k', 'Repeat': 2}"), "", "Launches[0]: it is both", "group's Launches"},
    {ONE, LAUNCHES(PAIR, "{'Swap': ['out', 'b'], 'Launches': [{'KernelName': 'k'}]}"), "", "Swap[0]",
     "[[\"a\", \"b\"]]"},
    {ONE,
     LAUNCHES(OUT ", {'Name': 'b', 'Type': 'float', 'Size': 5}",
              "{'Swap': [['out', 'b']], 'Launches': [{'KernelName': 'k'}]}"),
     "", "Launches[0].Swap: out and b differ in Size", "the same"},
    {ONE,
     LAUNCHES("{'Name': 's', 'Type': 'int', 'FillValue': 't'}",
              "{'Index': 't', 'Launches': [{'KernelName': 'k'}]}, {'KernelName': 'k'}"),
     "", "Launches[1]: s uses the Index", "another argument"},
    {ONE, LAUNCHES(OUT, "{'Index': 't', 'Launches': [{'Index': 't', 'Launches': [{'KernelName': 'k'}]}]}"), "", "Index",
     "rename"},
};

TEST(a_fault_has_file_place_and_cure)
{
    put_file("four.bin", "0123456789abcdef");
    for (size_t f = 0; f < HONE_COUNT_OF(faults); f++) {
        const char *message = problem_fault(faults[f].parameters, faults[f].specification, faults[f].rest);
        assert_memory_equal(message, "p.json: ", 8);
        assert_contains(message, faults[f].place);
        assert_contains(message, faults[f].cure);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(values_take_their_type_and_default),
        IN_FOLDER(an_unknown_key_is_a_warning),
        IN_FOLDER(a_fault_names_the_unknown_key_that_may_have_caused_it),
        IN_FOLDER(a_likely_slip_in_an_expression_is_pointed_out),
        IN_FOLDER(an_entry_of_the_problem_size_is_free_of_the_others),
        IN_FOLDER(type_names_become_template_arguments),
        IN_FOLDER(runtime_axes_come_last_and_sizeof_makes_a_space),
        IN_FOLDER(arguments_have_their_defaults),
        IN_FOLDER(validation_methods_become_tolerances),
        IN_FOLDER(the_reference_is_the_best_source_there_is),
        IN_FOLDER(a_generator_reads_earlier_arguments),
        IN_FOLDER(the_tightest_budget_counts),
        IN_FOLDER(a_shallow_read_needs_no_kernel),
        IN_FOLDER(a_fault_has_file_place_and_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
