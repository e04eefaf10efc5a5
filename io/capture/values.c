#include "io/capture/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/scalar.h"

bool hone_is_zero(const unsigned char *bytes, uint64_t count)
{
    return !count || (!*bytes && memcmp(bytes, bytes + 1, count - 1) == 0);
}

/* The fewest digits that give the same bits; NULL if no number does. A file's numbers have 15, so more are text. */
static json_t *scalar_value(enum hone_type_kind kind, const unsigned char *bytes)
{
    struct hone_value value = hone_scalar_load(kind, bytes);
    if (!hone_type_traits[kind].is_float)
        return value.kind == HONE_VALUE_FLOAT ? NULL : json_integer(value.integer);
    for (int digits = 1; isfinite(value.real) && digits <= 17; digits++) {
        char text[32], stored[sizeof(double)];
        snprintf(text, sizeof text, "%.*g", digits, value.real);
        double real = strtod(text, NULL);
        if (hone_scalar_store(kind, hone_float(real), stored) &&
            memcmp(stored, bytes, hone_type_traits[kind].bytes) == 0)
            return digits > 15 ? json_string(text) : json_real(real);
    }
    return NULL;
}

/* One number, or a list; NULL if some scalar has no number. */
static json_t *scalar_values(enum hone_type_kind kind, const unsigned char *bytes, uint64_t count)
{
    if (count == 1 || hone_is_zero(bytes, count * hone_type_traits[kind].bytes))
        return scalar_value(kind, bytes);
    json_t *list = json_array();
    for (uint64_t i = 0; i < count; i++)
        if (json_array_append_new(list, scalar_value(kind, bytes + i * hone_type_traits[kind].bytes)) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

json_t *hone_describe_bytes(const char *name, const unsigned char *data, uint64_t bytes)
{
    return json_pack("{ss ss sI so}", "Name", name, "Type", "custom", "TypeSize", (json_int_t)bytes, "FillValue",
                     scalar_values(HONE_TYPE_UINT8, data, bytes));
}

json_t *hone_describe_numbers(const struct hone_data_form *form, const unsigned char *data)
{
    uint64_t count = HONE_MAX(form->length, 1);
    json_t *value = scalar_values(form->type.kind, data, count * form->type.lanes);
    if (!value)
        return hone_describe_bytes(form->name, data, count * form->bytes);
    return json_pack("{ss ss ss* so* so}", "Name", form->name, "Type", form->type_name, "MemoryType",
                     form->length ? "Scalar" : NULL, "Size", form->length ? json_integer((json_int_t)count) : NULL,
                     "FillValue", value);
}

json_t *hone_describe_gap(const char *name, const unsigned char *data, uint64_t bytes)
{
    struct hone_data_form words = hone_number_form(name, HONE_TYPE_INT32);
    words.length = bytes > words.bytes ? bytes / words.bytes : 0;
    return bytes % words.bytes || (uintptr_t)data % words.bytes ? hone_describe_bytes(name, data, bytes)
                                                                : hone_describe_numbers(&words, data);
}

json_t *hone_describe_map(const struct hone_record_map *map, uint64_t element_bytes)
{
    json_t *sizes = json_array(), *strides = json_array(), *box = json_array(), *steps = json_array();
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        json_array_append_new(sizes, json_integer((json_int_t)map->sizes[axis]));
        json_array_append_new(box, json_integer(map->box[axis]));
        json_array_append_new(steps, json_integer(map->element_strides[axis]));
        if (axis)
            json_array_append_new(strides, json_integer((json_int_t)(map->stride_bytes[axis - 1] / element_bytes)));
    }
    json_t *keys =
        json_pack("{so so so so si si si sb}", "Sizes", sizes, "Strides", strides, "Box", box, "ElementStrides", steps,
                  "Swizzle", map->swizzle ? 16 << map->swizzle : 0, "Interleave", 16 * (int)map->interleave,
                  "L2Promotion", map->l2_promotion ? 32 << map->l2_promotion : 0, "NanFill", map->fill != 0);
    if (map->rank == 1)
        json_object_del(keys, "Strides");
    return keys;
}
