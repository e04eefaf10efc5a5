#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/problem/read.h"
#include "tests/support/problem_files.h"

static const char *const original[] = {
    "{'Name': 'A', 'Values': [1, 2]}, {'Name': 'B', 'Values': [4, 8]}, {'Name': 'W', 'Values': [3]}], 'Conditions': "
    "['A < B'",
    "'Language': 'CUDA', 'KernelName': 'k<A>', 'CompilerOptions': ['-O2', '-Iinc', '-Llib'], 'ProblemSize': ['N', 2], "
    "'LocalSize': 'B',"
    "'Defines': {'D': 'A * 2'}, 'Baseline': {'A': 1}, 'Arguments': ["
    "{'Name': 'x', 'Type': 'T', 'Size': '2 * N', 'FillType': 'Random', 'RandomSeed': 1, 'Check': {'Relative': 0.1}},"
    "{'Name': 'y', 'Type': 'float', 'Size': '64 // B + max(W)'}, {'Name': 'n', 'Type': 'int', 'FillValue': 16},"
    "{'Name': 'm', 'Type': 'int', 'FillValue': 'ProblemSize[1] * A'},"
    "{'Name': 'z', 'Type': 'float', 'Size': 1, 'FillType': 'BinaryRaw', 'DataSource': 'z.bin'}]",
    "'Workloads': [{'Name': 'T', 'Kind': 'Type', 'Values': ['float']}, {'Name': 'N', 'Kind': 'Runtime', 'Values': [16, "
    "32]}]",
};

static const struct hone_fingerprint *find(const struct hone_problem *problem, const char *name)
{
    for (uint32_t f = 0; f < problem->fingerprint_count; f++)
        if (strcmp(problem->fingerprints[f].name, name) == 0)
            return &problem->fingerprints[f];
    return NULL;
}

static const char *first_lost(const struct hone_problem *from, const struct hone_problem *to)
{
    for (const struct hone_fingerprint *fingerprint = from->fingerprints;
         fingerprint < from->fingerprints + from->fingerprint_count; fingerprint++) {
        const struct hone_fingerprint *other = find(to, fingerprint->name);
        assert_ptr_equal(find(from, fingerprint->name), fingerprint);
        if (other ? other->digest != fingerprint->digest : !fingerprint->optional)
            return fingerprint->name;
    }
    return "";
}

/* The name of a fingerprint that has changed, or "". */
static const char *change(const struct hone_problem *before, const struct hone_problem *after)
{
    return *first_lost(before, after) ? first_lost(before, after) : first_lost(after, before);
}

static const struct hone_problem *read_original(void)
{
    put_file("k.src", "#include <h.h>\nint k;\n");
    put_file("inc/h.h", "int h;\n");
    put_file("z.bin", "1234");
    return read_test_problem(original[0], original[1], original[2]);
}

static const struct hone_problem *read_edited(const char *old, const char *new)
{
    char *parts[3];
    int found = 0;
    for (int p = 0; p < 3; p++) {
        const char *at = strstr(original[p], old);
        found += at != NULL;
        parts[p] = at ? hone_format("%.*s%s%s", (int)(at - original[p]), original[p], new, at + strlen(old))
                      : hone_strdup(original[p]);
    }
    const struct hone_problem *problem = read_test_problem(parts[0], parts[1], parts[2]);
    for (int p = 0; p < 3; p++)
        free(parts[p]);
    assert_int_equal(found, 1);
    return problem;
}

static const struct {
    const char *old, *new, *fingerprint;
} edits[] = {
    {"[4, 8]", "[2, 8, 16], 'Default': 8", ""},
    {"A < B", "A <= B', 'B > 1", ""},
    {"{'Name': 'A', 'Values': [1, 2]}, {'Name': 'B', 'Values': [4, 8]}",
     "{'Values': [4, 8], 'Name': 'B'}, {'Name': 'A', 'Values': [1, 2]}", ""},
    {"[16, 32]", "[32, 64], 'Weights': [1, 2]", ""},
    {"['float']", "['int32', 'float']", ""},
    {"'Workloads'",
     "'Metrics': {'g': 1}, 'Objective': {'Name': 'g'}, 'Budget': {'Type': 'TuningDuration', 'BudgetValue': 1}, "
     "'Workloads'",
     ""},
    {"'2 * N'", "'N + N'", ""},
    {"'FillValue': 16", "'FillValue': '2**4', 'MemoryType': 'scalar'", ""},
    {"'A * 2'", "'A*2'", ""},
    {"'LocalSize': 'B'", "'LocalSize': {'X': 'B', 'Y': 1}, 'SharedMemory': 0", ""},
    {"'2 * N'", "'3 * N'", "the size of argument x at N=16"},
    {"'2 * N'", "32", "the size of argument x"},
    {"[3]", "[3, 5]", "the size of argument y"},
    {"['N', 2]", "['N', 3]", "the value of argument m"},
    {"'FillValue': 16", "'FillValue': 17", "the value of argument n"},
    {"'RandomSeed': 1", "'RandomSeed': 2", "the value of argument x"},
    {"'Type': 'T'", "'Type': 'float'", "the type of argument x"},
    {"0.1", "0.2", "the check of argument x"},
    {"'-O2'", "'-O3'", "the list of compiler options"},
    {"k<A>", "other<A>", "the KernelName"},
    {"'LocalSize': 'B'", "'LocalSize': '2 * B'", "the launch size"},
    {"[4, 8]", "[4, 8], 'Macro': false", "the choice of parameters that are macros"},
    {"[4, 8]", "[4, 8], 'ChangesOutput': true", "the choice of parameters with ChangesOutput"},
    {"'A * 2'", "'A * 3'", "the macro in Defines named D"},
    {"{'A': 1}", "{'A': 2}", "the source of the expected output"},
    {"['float']", "['float'], 'Spelling': {'float': 'real'}", "the Spelling or TypeSize of T=float"},
};

TEST(only_an_edit_that_changes_results_changes_a_fingerprint)
{
    const struct hone_problem *before = read_original();
    for (size_t e = 0; e < HONE_COUNT_OF(edits); e++) {
        const char *fingerprint = change(before, read_edited(edits[e].old, edits[e].new));
        if (*edits[e].fingerprint)
            assert_contains(fingerprint, edits[e].fingerprint);
        else
            assert_string_equal(fingerprint, "");
    }
}

static const char *change_of_file(const char *path, const char *text)
{
    const struct hone_problem *before = read_original();
    put_file(path, text);
    return change(before, read_test_problem(original[0], original[1], original[2]));
}

TEST(a_changed_data_file_is_named_and_a_source_is_left_to_the_compiler)
{
    assert_string_equal(change_of_file("z.bin", "1235"), "the data file z.bin");
    assert_string_equal(change_of_file("k.src", "#include <h.h>\nlong k;\n"), "");
}

TEST(moving_the_problem_changes_nothing)
{
    const struct hone_problem *before = read_original();
    put_file("new place/.keep", "");
    assert_false(rename("p.json", "new place/q.json") || rename("k.src", "new place/k.src") ||
                 rename("inc", "new place/inc") || rename("z.bin", "new place/z.bin"));
    struct hone_problem *after = hone_problem_read("./new place/q.json", HONE_READ_ALL, NULL);
    assert_non_null(after);
    assert_string_equal(change(before, after), "");
    hone_problem_destroy(after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(only_an_edit_that_changes_results_changes_a_fingerprint),
        IN_FOLDER(a_changed_data_file_is_named_and_a_source_is_left_to_the_compiler),
        IN_FOLDER(moving_the_problem_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
