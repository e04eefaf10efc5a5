/* An array of structs becomes one struct with expressions in `i` if its elements differ only in numbers. Otherwise it
 * becomes a single struct with all their fields. */
#include "io/capture/parts.h"
#include "io/json.h"

/* The values of a key in each of the objects. */
static json_t *column(const json_t *objects, const char *key)
{
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(objects); i++)
        json_array_append(values, json_object_get(json_array_get(objects, i), key));
    return values;
}

static json_t *progression(const json_t *numbers)
{
    json_int_t first = json_integer_value(json_array_get(numbers, 0)), step, next = first;
    if (__builtin_sub_overflow(json_integer_value(json_array_get(numbers, 1)), first, &step))
        return NULL;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const json_t *number = json_array_get(numbers, i);
        if (!json_is_integer(number) || json_integer_value(number) != next || __builtin_add_overflow(next, step, &next))
            return NULL;
    }
    return first ? json_sprintf("%lld + i * %lld", first, step) : json_sprintf("i * %lld", step);
}

/* An expression in `i` for values that differ; NULL if it would be too long. */
static json_t *series(const json_t *values)
{
    json_t *expression = progression(values);
    if (expression)
        return expression;
    struct hone_bytes text = {0};
    hone_json_dump(json_deep_copy(values), JSON_REAL_PRECISION(15), &text);
    hone_bytes_puts(&text, "[i]");
    size_t length = 0;
    for (size_t at = 0; at < text.size; at++) /* a number with many digits is in quotes */
        if (text.data[at] != '"')
            text.data[length++] = text.data[at];
    expression = length <= HONE_EXPR_MAX_LENGTH ? json_stringn(text.data, length) : NULL;
    hone_bytes_free(&text);
    return expression;
}

static json_t *merge(const json_t *objects);

static json_t *merge_fields(const json_t *lists)
{
    json_t *merged = json_array();
    size_t count = json_array_size(json_array_get(lists, 0));
    bool is_alike = true;
    for (size_t f = 0; is_alike && f < count; f++) {
        json_t *fields = json_array();
        for (size_t i = 0; i < json_array_size(lists); i++) {
            is_alike &= json_array_size(json_array_get(lists, i)) == count;
            json_array_append(fields, json_array_get(json_array_get(lists, i), f));
        }
        is_alike = is_alike && json_array_append_new(merged, merge(fields)) == 0;
        json_decref(fields);
    }
    if (!is_alike)
        json_decref(merged);
    return is_alike ? merged : NULL;
}

/* Within an inner array, `i` is that one's. */
static json_t *merge_values(const char *key, const json_t *values, bool is_array)
{
    if (strcmp(key, HONE_PLACES_KEY) == 0) {
        json_t *all = json_array();
        for (size_t i = 0; i < json_array_size(values); i++)
            json_array_extend(all, json_array_get(values, i));
        return all;
    }
    bool is_same = true;
    for (size_t i = 1; i < json_array_size(values); i++)
        is_same &= json_equal(json_array_get(values, i), json_array_get(values, 0));
    if (is_same)
        return json_incref(json_array_get(values, 0));
    if (strcmp(key, "Fields") == 0)
        return is_array ? NULL : merge_fields(values);
    return strcmp(key, "Offset") == 0 || strcmp(key, "FillValue") == 0 ? series(values) : NULL;
}

/* NULL unless they are alike. */
static json_t *merge(const json_t *objects)
{
    json_t *first = json_array_get(objects, 0), *merged = json_object(), *value;
    bool is_alike = true;
    for (size_t i = 0; i < json_array_size(objects); i++)
        is_alike &= json_object_size(json_array_get(objects, i)) == json_object_size(first);
    const char *key;
    json_object_foreach (first, key, value) {
        json_t *values = column(objects, key);
        is_alike = is_alike && json_array_size(values) == json_array_size(objects) &&
                   json_object_set_new(merged, key, merge_values(key, values, json_object_get(first, "Size"))) == 0;
        json_decref(values);
    }
    if (!is_alike)
        json_decref(merged);
    return is_alike ? merged : NULL;
}

/* What no field covers is zero, so a null pointer needs none. */
static json_t *all_fields(const json_t *elements, json_int_t stride)
{
    json_t *fields = json_array(), *zero = json_integer(0), *element;
    json_int_t end = 0;
    size_t i;
    json_array_foreach (elements, i, element) {
        json_t *own = json_object_get(element, "Fields");
        json_t *field = json_array_size(own) == 1 && !json_object_get(json_array_get(own, 0), "FieldOffset")
                            ? json_array_get(own, 0)
                            : element;
        if (i && json_equal(json_object_get(field, "FillValue"), zero) && !json_object_get(field, HONE_PLACES_KEY))
            continue;
        json_object_set_new(field, "Name",
                            json_sprintf("%s_%zu", json_string_value(json_object_get(field, "Name")), i));
        if (end != (json_int_t)i * stride || stride != sizeof(void *))
            json_object_set_new(field, "FieldOffset", json_integer((json_int_t)i * stride));
        end = ((json_int_t)i + 1) * stride;
        json_array_append(fields, field);
    }
    json_decref(zero);
    return fields;
}

static void fold(json_t *array, json_t *elements)
{
    json_int_t count = (json_int_t)json_array_size(elements);
    json_int_t stride = json_integer_value(json_object_get(array, "TypeSize"));
    json_t *merged = merge(elements);
    json_t *fields = merged ? json_incref(json_object_get(merged, "Fields")) : all_fields(elements, stride);
    json_object_update_new(array, json_pack("{sI sI so}", "TypeSize", merged ? stride : count * stride, "Size",
                                            merged ? count : 1, "Fields", fields));
    json_object_del(array, HONE_ELEMENTS_KEY);
    json_decref(merged);
}

void hone_capture_fold(json_t *arguments)
{
    json_t *argument;
    size_t a;
    json_array_foreach (arguments, a, argument) {
        json_t *elements = json_object_get(argument, HONE_ELEMENTS_KEY);
        hone_capture_fold(elements ? elements : json_object_get(argument, "Fields"));
        if (elements)
            fold(argument, elements);
    }
}
