#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/problem/read.h"
#include "tests/support/problem_files.h"

#define PARAMETERS \
    "{'Name': 'B', 'Values': [1, 2]}, {'Name': 'U', 'Values': [1]}, {'Name': 'LIB', 'Values': [1], 'Macro': false}"
#define KERNEL "'Language': 'C++', 'KernelName': 'k<U>'"
#define AXIS "'Workloads': [{'Name': 'N', 'Kind': 'Runtime', 'Values': [1]}]"

static const struct hone_program *program_of(const char *source, const char *specification)
{
    put_file("k.src", source);
    return &read_test_problem(PARAMETERS, specification, AXIS)->program;
}

TEST(each_header_is_copied_once)
{
    put_file("a.h", "#pragma once\n#include \"sub/a.h\"\n#include \"a.h\"");
    put_file("sub/a.h", "#include \"../a.h\"\n  #  include <lib/b.h> // found through -I\n");
    put_file("my include/lib/b.h", "int b;\n");
    put_file("first.h", "int first;\n");
    put_file("unused.h", "");
    const struct hone_program *program =
        program_of("#include \"./a.h\"\n#include <a.h>\n#include \"cuda_fp16.h\"\n// #include \"unused.h\"\n",
                   KERNEL ", 'CompilerOptions': ['-I', 'my include', '-O2', '-include first.h']");
    static const char *const names[] = {"/first.h", "/a.h", "/sub/a.h", "/my include/lib/b.h"};
    assert_int_equal(program->header_count, HONE_COUNT_OF(names));
    for (size_t h = 0; h < HONE_COUNT_OF(names); h++)
        assert_contains(program->headers[h].name, names[h]);
    assert_contains(program->text, "#include <a.h>\n#include \"cuda_fp16.h\"\n");
    assert_int_equal(program->option_count, 1);
}

TEST(options_become_words)
{
    const struct hone_program *program = program_of(
        "int k;\n", KERNEL ", 'CompilerOptions': ['', '-O3 -Xcompiler -fopenmp', '-D', 'T=long long -D M=a - b',"
                           "'-isystem /a folder -I/usr/include', '-gencode arch=x,code=y ', '-L /lib']");
    static const char *const words[] = {
        "-O3",      "-Xcompiler",    "-fopenmp", "-DT=long long", "-DM=a - b", "-isystem/a folder", "-I/usr/include",
        "-gencode", "arch=x,code=y", "-L/lib"};
    assert_int_equal(program->option_count, HONE_COUNT_OF(words));
    for (size_t w = 0; w < HONE_COUNT_OF(words); w++)
        assert_string_equal(program->options[w], words[w]);
}

TEST(a_library_is_left_to_the_compiler)
{
    put_file("lib/b.h", "#include BY_MACRO\n");
    const struct hone_program *program = program_of("#include <b.h>\n#include <stdio.h>\n",
                                                    KERNEL ", 'CompilerOptions': ['-isystem lib', '-I/usr/include']");
    assert_int_equal(program->header_count, 0);
    assert_memory_equal(program->options[0], "-isystem/", 9);
    assert_string_equal(program->options[1], "-I/usr/include");
}

TEST(a_snapshot_needs_no_file)
{
    put_file("inc/b.h", "int b;\n");
    put_file("x.bin", "1234");
    put_file("k.src", "#include <b.h>\n#include <stdio.h>\n");
    const struct hone_problem *problem =
        read_test_problem(PARAMETERS,
                          KERNEL ", 'CompilerOptions': ['-Iinc', '-I/usr/include'], 'Arguments': ["
                                 "{'Type': 'float', 'Size': 1, 'FillType': 'BinaryRaw', 'DataSource': 'x.bin'},"
                                 "{'Type': 'custom', 'TypeSize': 4, 'FillType': 'BinaryRaw', 'DataSource': 'x.bin'}]",
                          "");
    assert_false(remove("inc/b.h") || remove("x.bin") || remove("k.src") || remove("p.json"));
    put_file("inc/stdio.h", "a file that comes later is not seen");
    struct hone_problem *again = hone_problem_from_snapshot(&problem->snapshot, NULL);
    assert_non_null(again);
    assert_string_equal(again->program.text, problem->program.text);
    assert_string_equal(again->program.headers->text, problem->program.headers->text);
    assert_int_equal(again->program.option_count, 1);
    assert_int_equal(again->arguments->fill.file->size, 4);
    assert_int_equal(again->fingerprint_count, problem->fingerprint_count);
    for (uint32_t f = 0; f < again->fingerprint_count; f++)
        assert_int_equal(again->fingerprints[f].digest, problem->fingerprints[f].digest);
    hone_problem_destroy(again);
}

TEST(a_saved_file_is_cleaned_and_keeps_its_lines)
{
    const struct hone_program *program = program_of(
        "\xEF\xBB\xBF// caf\xE9\r\n#pragma unroll /* a\r\nb */ B\r\n#pragma unroll B + 1\r\nchar *s = \"\xC3\xA9\";",
        KERNEL);
    assert_string_equal(
        program->text,
        "#line 1 \"k.src\"\n// caf?\nhone_unroll_by_B\n#line 4\n#pragma unroll B + 1\nchar *s = \"\xC3\xA9\";\n");
    assert_true(program->is_unrolled[0]);
}

TEST(a_definition_in_a_comment_or_a_string_is_none)
{
    const char *text =
        "/*\n#define B 4\n*/ // #define B \\\n#define B\nauto s = R\"x(\n#define B 4\n)x\";\n#define BB 4\n";
    assert_null(strstr(program_of(text, KERNEL)->text, HONE_REFUSAL));
    assert_contains(program_of("int x = 1'000; char c = '\"';\n#define B 4\n", KERNEL)->text,
                    HONE_REFUSAL "k.src:2: this redefines B");
}

TEST(a_test_of_no_macro_says_why_it_is_none)
{
    assert_contains(program_of("#if U > 1\n#endif\n", KERNEL)->text,
                    "this tests U, which is no macro because KernelName");
    assert_contains(program_of("#ifdef LIB\n#endif\n", KERNEL)->text, "because its Macro is false");
}

TEST(a_parameter_that_nothing_mentions_gets_a_warning)
{
    put_file("k.src", "#ifndef BLOCK\n#define BLOCK 4\n#endif\n#pragma unroll R\n#include \"h.h\"\n");
    put_file("h.h", "int h = H;\n");
    const struct hone_problem *problem = read_test_problem(
        "{'Name': 'R', 'Values': [1, 2]}, {'Name': 'H', 'Values': [1, 2]}, {'Name': 'O', 'Values': [1, 2]},"
        "{'Name': 'LOCK', 'Values': [1, 2]}, {'Name': 'LIB', 'Values': [1, 2], 'Macro': true}",
        KERNEL ", 'CompilerOptions': '-O{O}'", "");
    assert_int_equal(problem->warning_count, 1);
    assert_contains(problem->warnings[0], "TuningParameters[3]: neither the source nor KernelSpecification has LOCK");
}

TEST(a_file_that_is_no_source_is_refused)
{
    put_file("k.src", " \n");
    assert_contains(problem_fault(PARAMETERS, KERNEL, AXIS), "k.src is empty");
    put_file("k.src", "\xFF\xFEv");
    assert_contains(problem_fault(PARAMETERS, KERNEL, AXIS), "k.src: it is UTF-16");
}

TEST(a_reference_in_its_own_file_has_its_own_macros)
{
    put_file("r.c", "#if U\n#endif\n");
    const struct hone_problem *problem = read_test_problem(
        PARAMETERS,
        KERNEL ", 'CompilerOptions': ['-std=c++20'], 'ReferenceKernel': {'KernelFile': 'r.c', 'KernelName': 'r'}", "");
    assert_int_equal(problem->reference_kernel->language, HONE_LANGUAGE_C);
    assert_int_equal(problem->reference_kernel->option_count, 0);
    assert_true(problem->reference_kernel->is_macro[1] && !problem->is_macro[1]);
    problem = read_test_problem(PARAMETERS, KERNEL ", 'ReferenceKernel': {'KernelName': 'r'}", "");
    assert_false(problem->reference_kernel->is_macro[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(each_header_is_copied_once),
        IN_FOLDER(options_become_words),
        IN_FOLDER(a_library_is_left_to_the_compiler),
        IN_FOLDER(a_snapshot_needs_no_file),
        IN_FOLDER(a_saved_file_is_cleaned_and_keeps_its_lines),
        IN_FOLDER(a_definition_in_a_comment_or_a_string_is_none),
        IN_FOLDER(a_test_of_no_macro_says_why_it_is_none),
        IN_FOLDER(a_parameter_that_nothing_mentions_gets_a_warning),
        IN_FOLDER(a_file_that_is_no_source_is_refused),
        IN_FOLDER(a_reference_in_its_own_file_has_its_own_macros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
