#include "backends/choice.h"
#include "tests/support/unit.h"

static const char missing_header[] = "k.cu(1): catastrophic error: cannot open source file \"fstream\"";
static const char failed_assertion[] = "k.cu(2): error: static assertion failed";

/* What the two compilers make of one configuration. NULL is no error. */
struct verdicts {
    const char *run_time_error, *offline_error;
};

struct trial {
    struct verdicts verdicts;
    struct hone_bytes calls;
};

static bool compile(void *context, const struct hone_compiler_ops *compiler, const struct hone_source *source,
                    struct hone_binary *binary, struct hone_error *error)
{
    (void)compiler, (void)error;
    struct trial *trial = context;
    bool is_offline = source->compiler == HONE_COMPILER_OFFLINE;
    const char *message = is_offline ? trial->verdicts.offline_error : trial->verdicts.run_time_error;
    hone_bytes_puts(&trial->calls, is_offline ? "O" : "R");
    binary->compiled = !message;
    hone_bytes_puts(&binary->log, message ? message : "");
    return true;
}

/* `expected` has an R or an O for each call of the run-time or the offline compiler, and a + if the source compiles. */
static void expect(struct hone_compiler_choice *choice, struct verdicts verdicts, const char *expected)
{
    const struct hone_backend backend = {.compiler_module = "cc", .offline_module = "cc"}; /* it is only loaded */
    struct hone_source source = {.path = "k.cu", .text = "the file"};
    source.compiler = choice->taker == HONE_COMPILER_OFFLINE ? HONE_COMPILER_OFFLINE : HONE_COMPILER_ANY;
    struct trial trial = {verdicts, {0}};
    struct hone_binary binary = {0};
    compile(&trial, NULL, &source, &binary, NULL);
    if (hone_choice_hands_on(choice, &backend, &source, &binary))
        assert_true(hone_choice_hand_on(choice, &backend, compile, &trial, &source, &binary, NULL));
    hone_bytes_puts(&trial.calls, binary.compiled ? "+" : "");
    assert_string_equal(trial.calls.data, expected);
    hone_bytes_free(&trial.calls);
    hone_binary_free(&binary);
}

TEST(a_run_time_taker_hands_on_only_what_it_misses)
{
    struct hone_compiler_choice choice = {.taker = HONE_COMPILER_RUN_TIME};
    expect(&choice, (struct verdicts){failed_assertion, failed_assertion}, "R");
    expect(&choice, (struct verdicts){missing_header, failed_assertion}, "RO");
    expect(&choice, (struct verdicts){missing_header, NULL}, "RO+");
}

TEST(an_offline_taker_hands_on_too)
{
    struct hone_compiler_choice choice = {.taker = HONE_COMPILER_OFFLINE};
    expect(&choice, (struct verdicts){missing_header, failed_assertion}, "OR");
    expect(&choice, (struct verdicts){missing_header, failed_assertion}, "O");
    expect(&choice, (struct verdicts){NULL, "k.cu(4): error: calling a __host__ function"}, "OR+");
}

TEST(an_error_that_both_have_given_is_not_handed_on_again)
{
    struct hone_compiler_choice choice = {0};
    expect(&choice, (struct verdicts){failed_assertion, failed_assertion}, "RO");
    expect(&choice, (struct verdicts){failed_assertion, failed_assertion}, "R");
    const char *undefined = "k.cu(3): error: identifier \"tile\" is undefined";
    expect(&choice, (struct verdicts){undefined, undefined}, "RO");
    expect(&choice, (struct verdicts){undefined, undefined}, "R");
    expect(&choice, (struct verdicts){"k.cu(9): error: a launch requires separate compilation", NULL}, "RO+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_time_taker_hands_on_only_what_it_misses),
        cmocka_unit_test(an_offline_taker_hands_on_too),
        cmocka_unit_test(an_error_that_both_have_given_is_not_handed_on_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
