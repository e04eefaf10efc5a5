#include "backends/choice.h"
#include "core/problem/dependency.h"
#include "tests/support/unit.h"

static const char missing_header[] = "k.cu(1): catastrophic error: cannot open source file \"fstream\"";
static const char failed_assertion[] = "k.cu(2): error: static assertion failed";

/* What the two compilers make of one configuration. NULL is no error. */
struct verdicts {
    const char *run_time_error, *offline_error;
    const char *header; /* that the offline compiler reads */
};

struct trial {
    struct verdicts verdicts;
    struct hone_bytes calls;
};

static void give(const char *error, struct hone_binary *binary)
{
    binary->compiled = !error;
    hone_bytes_puts(&binary->log, error ? error : "");
}

static bool compile_offline(void *context, const struct hone_compiler_ops *compiler, const struct hone_source *source,
                            struct hone_binary *binary, struct hone_error *error)
{
    (void)compiler, (void)source, (void)error;
    struct trial *trial = context;
    hone_bytes_puts(&trial->calls, "O");
    give(trial->verdicts.offline_error, binary);
    hone_dependency_encode(
        &(struct hone_dependency){.name = trial->verdicts.header, .is_file = true, .is_source = true},
        &binary->dependencies);
    return true;
}

/* `expected` has an R or an O for each call of the run-time or the offline compiler, and a + if the source compiles. */
static void expect(struct hone_compiler_choice *choice, struct verdicts verdicts, const char *expected)
{
    const struct hone_backend backend = {.offline_module = "cc"}; /* it is only loaded */
    const struct hone_source source = {.path = "k.cu", .text = "the file"};
    struct trial trial = {verdicts, {0}};
    struct hone_binary binary = {0};
    if (!hone_choice_skip_ahead(choice, &backend, compile_offline, &trial, &source, &binary)) {
        hone_bytes_puts(&trial.calls, "R");
        give(verdicts.run_time_error, &binary);
        if (hone_choice_hands_on(choice, &backend, &source, &binary))
            assert_true(hone_choice_compile_offline(choice, &backend, compile_offline, &trial, &source, &binary, NULL));
    }
    hone_bytes_puts(&trial.calls, binary.compiled ? "+" : "");
    assert_string_equal(trial.calls.data, expected);
    hone_bytes_free(&trial.calls);
    hone_binary_free(&binary);
}

TEST(a_whole_program_tries_the_run_time_compiler_once)
{
    struct hone_compiler_choice choice = {0};
    expect(&choice, (struct verdicts){missing_header, NULL, "fstream"}, "RO+");
    expect(&choice, (struct verdicts){missing_header, NULL, "fstream"}, "O+");
    expect(&choice, (struct verdicts){missing_header, failed_assertion, "fstream"}, "O");
}

TEST(a_configuration_that_reads_other_headers_gets_the_run_time_compiler)
{
    struct hone_compiler_choice choice = {0};
    expect(&choice, (struct verdicts){missing_header, NULL, "fstream"}, "RO+");
    expect(&choice, (struct verdicts){NULL, NULL, "cmath"}, "OR+");
    expect(&choice, (struct verdicts){NULL, NULL, "cmath"}, "R+");
    expect(&choice, (struct verdicts){missing_header, NULL, "fstream"}, "RO+");
}

TEST(a_device_link_says_nothing_of_other_configurations)
{
    struct hone_compiler_choice choice = {0};
    expect(&choice, (struct verdicts){"k.cu: error: cudaLaunchDevice is undefined", NULL, "cmath"}, "RO+");
    expect(&choice, (struct verdicts){NULL, NULL, "cmath"}, "R+");
}

TEST(an_error_that_both_have_given_is_not_handed_on_again)
{
    struct hone_compiler_choice choice = {0};
    expect(&choice, (struct verdicts){failed_assertion, failed_assertion, "cmath"}, "RO");
    expect(&choice, (struct verdicts){failed_assertion, failed_assertion, "cmath"}, "R");
    const char *undefined = "k.cu(3): error: identifier \"tile\" is undefined";
    expect(&choice, (struct verdicts){undefined, undefined, "cmath"}, "RO");
    expect(&choice, (struct verdicts){undefined, undefined, "cmath"}, "R");
    expect(&choice, (struct verdicts){"k.cu(9): error: a launch requires separate compilation", NULL, "cmath"}, "RO+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_program_tries_the_run_time_compiler_once),
        cmocka_unit_test(a_configuration_that_reads_other_headers_gets_the_run_time_compiler),
        cmocka_unit_test(a_device_link_says_nothing_of_other_configurations),
        cmocka_unit_test(an_error_that_both_have_given_is_not_handed_on_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
