/* For each line of the input, an expression in the unknowns a, b, x and the shape `shape`, and the string s: prints its
 * residue as C, a tab, and its value at each of the arguments `[a, b, x]`. The shape is [b, a]. */
#include <stdio.h>
#include <stdlib.h>

#include "core/expr/residue.h"

static void print_values(const struct hone_expr *expr, struct hone_value *slots, char **arguments,
                         struct hone_arena *arena)
{
    struct hone_error error;
    for (struct hone_value value; *arguments; arguments++) {
        hone_expr_evaluate(hone_expr_compile(*arguments, NULL, arena, &error), NULL, arena, &value, &error);
        memcpy(slots, value.items, 3 * sizeof *slots);
        slots[3] = (struct hone_value){HONE_VALUE_LIST, 2, .items = (struct hone_value[]){slots[1], slots[0]}};
        if (!hone_expr_evaluate(expr, &(struct hone_environment){.slots = slots}, arena, &value, &error))
            printf("\tfault");
        else
            printf("\t%s", hone_value_text(value.kind == HONE_VALUE_BOOL ? hone_int(value.integer) : value, arena));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct hone_name names[] = {
        {"a", .slot = 0}, {"b", .slot = 1}, {"x", .slot = 2}, {"shape", .slot = 3}, {"s", .slot = 4}};
    const struct hone_expr_unknown unknowns[] = {
        {"a", .slot = 0}, {"b", .slot = 1}, {"x", 2, .is_real = true}, {"shape", 3, .part_count = 2}};
    for (char line[HONE_EXPR_MAX_LENGTH]; fgets(line, sizeof line, stdin); puts("")) {
        struct hone_arena arena = {0};
        struct hone_error error;
        struct hone_bytes text = {0};
        struct hone_value slots[] = {[4] = hone_string("rows")};
        const struct hone_expr *expr =
            hone_expr_compile(line, &(struct hone_scope){names, .name_count = 5}, &arena, &error);
        const struct hone_expr *residue = expr ? hone_expr_residue(expr, slots, unknowns, 4, &arena, &error) : NULL;
        if (residue) {
            hone_residue_write_c(residue, (const char *[]){"a", "b", "x", "b", "a"}, &text);
            printf("%s", text.data);
            print_values(expr, slots, argv + 1, &arena);
        }
        hone_bytes_free(&text);
        hone_arena_clear(&arena);
    }
    return 0;
}
