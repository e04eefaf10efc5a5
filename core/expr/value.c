#include "core/expr/value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool hone_value_equal(struct hone_value a, struct hone_value b)
{
    if (a.kind <= HONE_VALUE_INT && b.kind <= HONE_VALUE_INT)
        return a.integer == b.integer;
    if (hone_value_is_number(a) && hone_value_is_number(b))
        return a.kind == b.kind ? a.real == b.real : hone_value_exact(a) == hone_value_exact(b);
    if (a.kind != b.kind)
        return false;
    if (a.kind == HONE_VALUE_STRING)
        return strcmp(a.string, b.string) == 0;
    bool equal = a.count == b.count;
    for (uint32_t i = 0; equal && i < a.count; i++)
        equal = hone_value_equal(a.items[i], b.items[i]);
    return equal;
}

bool hone_value_truth(struct hone_value value)
{
    if (hone_value_is_number(value))
        return hone_value_real(value) != 0;
    return value.kind == HONE_VALUE_STRING ? value.string[0] != '\0' : value.count != 0;
}

struct hone_value hone_value_copy(struct hone_value value, struct hone_arena *arena)
{
    if (value.kind == HONE_VALUE_STRING) {
        value.string = hone_arena_strdup(arena, value.string);
    } else if (value.kind == HONE_VALUE_LIST) {
        struct hone_value *items = hone_arena_alloc(arena, value.count, sizeof *items);
        for (uint32_t i = 0; i < value.count; i++)
            items[i] = hone_value_copy(value.items[i], arena);
        value.items = items;
    }
    return value;
}

static void format_real(double real, struct hone_bytes *text)
{
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    hone_bytes_puts(text, digits);
    if (isfinite(real) && !strpbrk(digits, ".e"))
        hone_bytes_puts(text, ".0");
}

void hone_value_format(struct hone_value value, struct hone_bytes *text)
{
    switch (value.kind) {
    case HONE_VALUE_BOOL:
        hone_bytes_puts(text, value.integer ? "true" : "false");
        break;
    case HONE_VALUE_INT:
        hone_bytes_printf(text, "%lld", (long long)value.integer);
        break;
    case HONE_VALUE_FLOAT:
        format_real(value.real, text);
        break;
    case HONE_VALUE_STRING:
        hone_bytes_puts(text, value.string);
        break;
    case HONE_VALUE_LIST:
        hone_bytes_puts(text, "[");
        for (uint32_t i = 0; i < value.count; i++) {
            hone_bytes_puts(text, i ? ", " : "");
            hone_value_format(value.items[i], text);
        }
        hone_bytes_puts(text, "]");
        break;
    }
}

const char *hone_value_text(struct hone_value value, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    hone_value_format(value, &text);
    const char *kept = hone_arena_strdup(arena, hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}
