#include "io/recording/dimension.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/base/quantile.h"
#include "io/json.h"
#include "io/values.h"

hone_choice hone_recorded_dimension_add(struct hone_recorded_dimension *recorded, const json_t *json,
                                        struct hone_arena *arena)
{
    bool is_plain = json_is_boolean(json) || json_is_number(json) || json_is_string(json), added;
    char *text = is_plain ? NULL : json_dumps(json, JSON_ENCODE_ANY);
    struct hone_value value = text ? hone_string(text) : hone_value_of_json(json);
    /* Unlike in a hone_value_set, 1 and 1.0 differ here, as both bear on the type. */
    uint64_t key[] = {value.kind, value.kind == HONE_VALUE_STRING ? XXH3_64bits(value.string, strlen(value.string))
                                                                  : (uint64_t)value.integer};
    recorded->keys.key_bytes = sizeof key;
    size_t number = hone_keyset_add(&recorded->keys, key, &added);
    recorded->values = hone_reserve(recorded->values, &recorded->capacity, number + 1, sizeof value);
    if (added)
        recorded->values[number] = hone_value_copy(value, arena);
    free(text);
    return (hone_choice)number;
}

/* Both values have the same kind. */
static int compare_values(const void *first, const void *second)
{
    const struct hone_value *a = first, *b = second;
    if (a->kind == HONE_VALUE_STRING)
        return strverscmp(a->string, b->string);
    if (a->kind == HONE_VALUE_FLOAT)
        return hone_compare_doubles(&a->real, &b->real);
    return (a->integer > b->integer) - (a->integer < b->integer);
}

struct hone_dimension hone_recorded_dimension_finish(struct hone_recorded_dimension *recorded, hone_choice **choices,
                                                     struct hone_arena *arena)
{
    size_t total = recorded->keys.count, ordered = 0;
    struct hone_value *all = recorded->values, *distinct = hone_arena_alloc(arena, total, sizeof *distinct);
    struct hone_dimension dimension = {recorded->name, .type = hone_values_type(all, total, HONE_VALUE_BOOL)};
    struct hone_keyset set = hone_value_set();
    for (size_t i = 0; i < total; i++) {
        all[i] = hone_value_as(all[i], dimension.type, arena);
        distinct[hone_value_set_add(&set, all[i], NULL)] = all[i];
        ordered = i < recorded->declared_count ? set.count : ordered;
    }
    dimension.count = (uint32_t)set.count;
    qsort(distinct + ordered, dimension.count - ordered, sizeof *distinct, compare_values);
    dimension.values = distinct;

    hone_keyset_clear(&set);
    for (hone_choice c = 0; c < dimension.count; c++)
        hone_value_set_add(&set, distinct[c], NULL);
    *choices = hone_arena_alloc(arena, total, sizeof **choices);
    for (size_t i = 0; i < total; i++)
        (*choices)[i] = (hone_choice)hone_value_set_find(&set, all[i]);
    hone_keyset_clear(&set);
    return dimension;
}

void hone_recorded_dimension_free(struct hone_recorded_dimension *recorded)
{
    free(recorded->values);
    hone_keyset_clear(&recorded->keys);
}
