#include "io/json.h"

#include <math.h>
#include <stdlib.h>

json_t *hone_json_real(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

json_t *hone_json_count(double count)
{
    return count < 0x1p53 ? json_integer((json_int_t)count) : hone_json_real(count);
}

json_t *hone_json_text(const char *text)
{
    char *mended = hone_mend_text(hone_strdup(text));
    json_t *string = json_string_nocheck(mended);
    free(mended);
    return string;
}

json_t *hone_json_take_text(struct hone_bytes *text)
{
    json_t *string = hone_json_text(hone_bytes_text(text));
    hone_bytes_free(text);
    return string;
}

json_t *hone_json_value(struct hone_value value)
{
    switch (value.kind) {
    case HONE_VALUE_BOOL:
        return json_boolean(value.integer);
    case HONE_VALUE_INT:
        return json_integer(value.integer);
    case HONE_VALUE_FLOAT:
        return hone_json_real(value.real);
    case HONE_VALUE_STRING:
        return hone_json_text(value.string);
    case HONE_VALUE_LIST:
        break;
    }
    json_t *list = json_array();
    for (uint32_t i = 0; i < value.count; i++)
        json_array_append_new(list, hone_json_value(value.items[i]));
    return list;
}

struct hone_value hone_value_of_json(const json_t *json)
{
    if (json_is_number(json))
        return json_is_integer(json) ? hone_int(json_integer_value(json)) : hone_float(json_real_value(json));
    return json_is_string(json) ? hone_string(json_string_value(json)) : hone_bool(json_is_true(json));
}

json_t *hone_json_point(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end)
{
    json_t *object = json_object();
    for (uint32_t d = first; d < end; d++)
        json_object_set_new(object, layout->dimensions[d].name,
                            hone_json_value(layout->dimensions[d].values[point[d]]));
    return object;
}

static int append_piece(const char *piece, size_t size, void *text)
{
    hone_bytes_append(text, piece, size);
    return 0;
}

void hone_json_dump(json_t *json, size_t flags, struct hone_bytes *text)
{
    json_dump_callback(json, append_piece, text, flags | JSON_ENCODE_ANY);
    json_decref(json);
}

void hone_json_append(json_t *document, struct hone_bytes *text)
{
    hone_json_dump(document, JSON_INDENT(2), text);
    hone_bytes_puts(text, "\n");
}
