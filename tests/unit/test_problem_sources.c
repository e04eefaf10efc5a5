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

TEST(headers_are_served_under_flat_names)
{
    put_file("a.h", "#pragma once\n#include \"sub/a.h\"\n#include \"a.h\"");
    put_file("sub/a.h", "#include \"../a.h\"\n  #  include <lib/b.h> // found through -I\n");
    put_file("my include/lib/b.h", "int b;\n");
    put_file("first.h", "int first;\n");
    const struct hone_program *program =
        program_of("#include \"./a.h\"\n#include <a.h>\n#include \"cuda_fp16.h\"\n// #include \"a.h\"\n#if "
                   "__has_include(<lib/b.h>)\n#endif\n",
                   KERNEL ", 'CompilerOptions': ['-I', 'my include', '-O2', '-include first.h']");
    assert_string_equal(program->text,
                        "#include \"hone_0_first.h\"\n#line 1 \"k.src\"\n#include \"hone_1_a.h\"\n#include <a.h>\n"
                        "#include \"cuda_fp16.h\"\n// #include \"a.h\"\n#if __has_include(\"hone_3_b.h\")\n#endif\n");
    assert_int_equal(program->header_count, 4);
    assert_string_equal(program->headers[1].text,
                        "#line 1 \"a.h\"\n#pragma once\n#include \"hone_2_a.h\"\n#include \"hone_1_a.h\"\n");
    assert_string_equal(
        program->headers[2].text,
        "#line 1 \"sub/a.h\"\n#include \"hone_1_a.h\"\n  #  include \"hone_3_b.h\" // found through -I\n");
    assert_int_equal(program->option_count, 1);
}

TEST(a_system_folder_is_left_to_the_compiler)
{
    put_file("lib/b.h", "#include BY_MACRO\n");
    const struct hone_program *program = program_of("#include <b.h>\n#include <stdio.h>\n",
                                                    KERNEL ", 'CompilerOptions': ['-isystem lib', '-I/usr/include']");
    assert_int_equal(program->header_count, 0);
    assert_memory_equal(program->options[0], "-I/", 3);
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
        "#line 1 \"k.src\"\n// caf?\nhone_unroll_by_B \\\n\n#pragma unroll B + 1\nchar *s = \"\xC3\xA9\";\n");
    assert_true(program->is_unrolled[0]);
}

TEST(a_default_is_no_redefinition)
{
    static const char *const sources[] = {
        "#ifndef B\n#define B 4\n#endif\n",
        "#if !defined(B)\n#  define B 4\n#endif\n",
        "#if ! defined B && 1\n#define B 4\n#endif\n",
        "#ifndef kernel_tuner\n#define X\n#define B 4\n#endif\n",
        "#if kernel_tuner\n#else\n#define B 4\n#endif\n",
        "#ifdef B\n#elif 1\n#define B 4\n#endif\n",
        "#if 0\n#if 1\n#define B 4\n#endif\n#if U\n#endif\n#include NAME\n#endif\n",
        "#ifdef STANDALONE\n#define B 4\n#endif\n",
        "/*\n#define B 4\n*/ // #define B \\\n#define B\n",
        "auto s = R\"x(\n#define B 4\n)x\";\n#define BB 4\n",
        "#ifndef U\n#define U 4\n#endif\n",
        "#define LIB 3\n#if LIB > 2\n#endif\n",
        "#define TWICE (2 * U)\n#define F(U) U\n#if defined(TWICE) && F(1)\n#endif\n#ifdef TWICE\n#endif\n",
        "#define X U\n#undef X\n#define X X\n#if X\n#endif\n#include A_LIBRARYS_MACRO\n",
        "#if B > 1 // U\n#endif\n#undef B\n",
    };
    for (size_t s = 0; s < HONE_COUNT_OF(sources); s++)
        assert_non_null(program_of(sources[s], KERNEL)->text);
}

TEST(a_doubtful_redefinition_is_left_to_the_compiler)
{
    assert_contains(program_of("#ifndef __CUDACC_RTC__\n#define B 4\n#endif\n", KERNEL)->text,
                    "#ifndef __CUDACC_RTC__\n#error this redefines B");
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

TEST(a_source_that_would_tune_nothing_is_refused)
{
    static const struct {
        const char *source, *message;
    } cases[] = {
        {"int x = 1'000; char c = '\"';\n#define B 4\n", "k.src:2: this redefines B"},
        {"#undef B\n#ifndef B\n#define B 4\n#endif\n", "k.src:3: this redefines B"},
        {"#if B > 1\n#undef B\n#define B 1\n#endif\n", "k.src:3: this redefines B"},
        {"#if 0\n#else\n#define B 1\n#endif\n", "k.src:3: this redefines B"},
        {"#if 0\n#include \"h.h\"\n#endif\n#include \"h.h\"\n", "h.h:3: this redefines B"},
        {"#if \\\n U > 1\n#endif\n", "k.src:1: this tests U, which is no macro because KernelName"},
        {"#if 0\n#elif N\n#endif\n", "k.src:2: this tests N, which is no macro because it is a Runtime"},
        {"#ifdef LIB\n#endif\n", "this tests LIB"},
        {"#define TWICE (2 * U)\n#define F(x) (x * TWICE)\n#if F(3) > 6\n#endif\n", "k.src:3: this tests U"},
        {"#define H \"h.h\"\n#include H\n", "h.h:3: this redefines B"},
        {"#define S(x) #x\n#include S(h.h)\n", "k.src:2: hone cannot keep a copy of the header that the macro S"},
        {"#define H \"a/../e.h\"\n#include H\n", "k.src:2: hone cannot keep a copy"},
        {" \n", "k.src is empty"},
        {"\xFF\xFEv", "k.src: it is UTF-16"},
    };
    put_file("e.h", "");
    put_file("a/e.h", "");
    put_file("h.h", "#ifndef _H_H\n#define _H_H\n#define B 4\n#endif\n");
    for (size_t c = 0; c < HONE_COUNT_OF(cases); c++) {
        put_file("k.src", cases[c].source);
        assert_contains(problem_fault(PARAMETERS, KERNEL, AXIS), cases[c].message);
    }
    put_file("k.src", "#include H\n");
    assert_contains(problem_fault(PARAMETERS, KERNEL ", 'CompilerOptions': '-DH=<h{B}.h>'", ""), "cannot keep a copy");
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
        IN_FOLDER(headers_are_served_under_flat_names),
        IN_FOLDER(a_system_folder_is_left_to_the_compiler),
        IN_FOLDER(a_snapshot_needs_no_file),
        IN_FOLDER(a_saved_file_is_cleaned_and_keeps_its_lines),
        IN_FOLDER(a_default_is_no_redefinition),
        IN_FOLDER(a_doubtful_redefinition_is_left_to_the_compiler),
        IN_FOLDER(a_parameter_that_nothing_mentions_gets_a_warning),
        IN_FOLDER(a_source_that_would_tune_nothing_is_refused),
        IN_FOLDER(a_reference_in_its_own_file_has_its_own_macros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
