#include <string.h>

#include "core/base/random.h"
#include "core/expr/bounds.h"
#include "tests/support/unit.h"

enum {
    SLOTS = 3,
};

/* Numbers on both sides of what a double holds exactly, and of what 64 bits hold. */
static const char *const value_lists[] = {
    "[1, 2, 4]",
    "[3, 6, 9]",
    "[0, 1, 6]",
    "[-6, -4, -2]",
    "[-3, 2, 12]",
    "[5, 7]",
    "[False, True]",
    "[2.0, 4.0, 24.0]",
    "[0.5, -1.5, 3.0]",
    "[0.0, 1e-200, 1.0]",
    "[2**26 + 1, 3 << 26]",
    "[2**53 + 1, 2**53 + 3]",
    "[2**62 + 1, -2**62 * 2]",
    "[2.0**52 + 1, 1e18]",
    "['a', 'b']",
};

static const char *const leaves[] = {"a", "b", "c",  "a",  "b",    "c",    "0",          "1",
                                     "2", "3", "-4", "12", "12.0", "0.25", "(2**53 + 1)"};

/* Each # stands for an operand. */
static const char *const operations[] = {
    "(# * #)",
    "(# * #)",
    "(# % #)",
    "(# % (# * #))",
    "(# + #)",
    "(# - #)",
    "(# / #)",
    "(# // #)",
    "(# ** #)",
    "(-#)",
    "(# & #)",
    "min(#, #)",
    "max(#, #, #)",
    "(# and #)",
    "(# or #)",
    "(not #)",
    "(# if # else #)",
    "(# == #)",
    "(# == 0)",
    "(# != #)",
    "(# < #)",
    "(# <= #)",
    "(# > #)",
    "(# >= # > #)",
    "(# in [0, 6])",
    "(# not in [2, 12.0])",
    "(# in range(0, 13, 6))",
    "(# not in range(300, -2, -1))",
    "(# in [2**i for i in range(4)])",
    "(# in range(# % 999))",
    "int(#)",
    "floor(#)",
    "ceil(#)",
    "round(#)",
    "abs(#)",
    "log2(#)",
    "sqrt(#)",
    "exp(#)",
    "tanh(#)",
    "all(n % # == 0 for n in (12, 24))",
    "any([# < n for n in range(3) if #])",
    "all(# for n in (#, 1) if n)",
};

#define PICK(random, list) (list)[hone_random_below(random, HONE_COUNT_OF(list))]

static void append_expression(struct hone_random *random, int depth, struct hone_bytes *text)
{
    bool is_leaf = depth == 0 || hone_random_below(random, 4) == 0;
    for (const char *c = is_leaf ? PICK(random, leaves) : PICK(random, operations); *c; c++) {
        if (*c == '#')
            append_expression(random, depth - 1, text);
        else
            hone_bytes_append(text, c, 1);
    }
}

/* Tries every value of each open slot from `slot` on. */
static void assert_always_false(const struct hone_expr *expr, const struct hone_value *lists, struct hone_value *slots,
                                const struct hone_value_bounds *const *open, uint32_t slot)
{
    bool truth;
    struct hone_error error;
    if (slot == SLOTS) {
        if (hone_expr_truth(expr, slots, &truth, &error) ? truth : !strstr(error.message, "does not fit in 64 bits"))
            fail_msg("%s is not false for %g, %g, %g", hone_expr_text(expr), hone_value_real(slots[0]),
                     hone_value_real(slots[1]), hone_value_real(slots[2]));
        return;
    }
    for (uint32_t i = 0; i < (open[slot] ? lists[slot].count : 1); i++) {
        if (open[slot])
            slots[slot] = lists[slot].items[i];
        assert_always_false(expr, lists, slots, open, slot + 1);
    }
}

TEST(what_bounds_call_false_is_false_for_every_value_or_overflows)
{
    static const struct hone_name names[SLOTS] = {{"a", .slot = 0}, {"b", .slot = 1}, {"c", .slot = 2}};
    struct hone_random random = {11};
    int proved = 0;
    for (int round = 0; round < 60000; round++) {
        struct hone_arena arena = {0};
        struct hone_value lists[SLOTS], slots[SLOTS];
        struct hone_value_bounds bounds[SLOTS];
        const struct hone_value_bounds *open[SLOTS];
        for (uint32_t s = 0; s < SLOTS; s++) {
            assert_true(hone_expr_evaluate(hone_expr_compile(PICK(&random, value_lists), NULL, &arena, NULL), NULL,
                                           &arena, &lists[s], NULL));
            slots[s] = lists[s].items[hone_random_below(&random, lists[s].count)];
            bounds[s] = hone_bounds_of_values(lists[s].items, lists[s].count);
            open[s] = s == 0 || hone_random_below(&random, 2) ? &bounds[s] : NULL;
        }
        struct hone_bytes text = {0};
        append_expression(&random, 3, &text);
        const struct hone_expr *expr = hone_expr_compile(
            hone_bytes_text(&text), &(struct hone_scope){.names = names, .name_count = SLOTS}, &arena, NULL);
        assert_non_null(expr);
        if (hone_expr_is_always_false(expr, slots, open)) {
            assert_always_false(expr, lists, slots, open, 0);
            proved += hone_expr_uses(expr, 0, 1);
        }
        hone_bytes_free(&text);
        hone_arena_clear(&arena);
    }
    assert_true(proved > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_bounds_call_false_is_false_for_every_value_or_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
