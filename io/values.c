#include "io/values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct hone_value as_number(const char *text, struct hone_arena *arena)
{
    struct hone_value readings[] = {hone_bool(*text == 't'), hone_int(strtoll(text, NULL, 10)),
                                    hone_float(strtod(text, NULL))};
    for (size_t i = 0; i < HONE_COUNT_OF(readings); i++)
        if (strcmp(hone_value_text(readings[i], arena), text) == 0)
            return readings[i];
    return hone_string(text);
}

bool hone_shape_parse(const char *text, struct hone_value parts[HONE_MAX_PARTS], struct hone_value *shape)
{
    const char *ending = *text == '[' ? "]" : *text == '(' ? ")" : "";
    *shape = (struct hone_value){HONE_VALUE_LIST, .items = parts};
    for (text += *ending != '\0'; shape->count < HONE_MAX_PARTS; text++) {
        char *end;
        errno = 0;
        parts[shape->count++] = hone_int(strtoll(text, &end, 10));
        if (end == text || errno)
            return false;
        text = end + strspn(end, " ");
        if (*text != ',' && *text != 'x')
            return strcmp(text, ending) == 0;
    }
    return false;
}

static struct hone_value as_shape(struct hone_value value, struct hone_arena *arena)
{
    struct hone_value parts[HONE_MAX_PARTS], shape;
    bool is_shape =
        value.kind == HONE_VALUE_STRING && *value.string == '[' && hone_shape_parse(value.string, parts, &shape);
    return is_shape ? hone_value_copy(shape, arena) : value;
}

struct hone_value hone_value_as(struct hone_value value, enum hone_value_kind type, struct hone_arena *arena)
{
    if (value.kind == type)
        return value;
    if (type == HONE_VALUE_STRING)
        return hone_string(hone_value_text(value, arena));
    if (type == HONE_VALUE_LIST)
        return as_shape(value, arena);
    struct hone_value number = value.kind == HONE_VALUE_STRING ? as_number(value.string, arena) : value;
    struct hone_value converted = number;
    if (!hone_value_is_number(number))
        return value;
    if (type == HONE_VALUE_BOOL)
        converted = hone_bool(hone_value_truth(number));
    else if (type == HONE_VALUE_FLOAT)
        converted = hone_float(hone_value_real(number));
    else if (number.kind == HONE_VALUE_BOOL)
        converted = hone_int(number.integer);
    else if (number.kind == HONE_VALUE_FLOAT && hone_real_is_whole(number.real))
        converted = hone_int((int64_t)number.real);
    return converted.kind == type && hone_value_equal(converted, number) ? converted : value;
}

enum hone_value_kind hone_values_type(const struct hone_value *values, size_t count, enum hone_value_kind least)
{
    bool fit_a_float = true;
    for (size_t i = 0; i < count; i++) {
        least = HONE_MAX(least, values[i].kind);
        if (values[i].kind == HONE_VALUE_INT)
            fit_a_float &= hone_value_equal(values[i], hone_float((double)values[i].integer));
    }
    return least == HONE_VALUE_LIST || (least == HONE_VALUE_FLOAT && !fit_a_float) ? HONE_VALUE_STRING : least;
}
