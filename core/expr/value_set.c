#include "core/expr/value_set.h"

#include <string.h>
#include <xxhash.h>

struct key {
    uint64_t kind, bits;
};

static struct key key_of_list(struct hone_value shape)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < shape.count; i++)
        hash = XXH3_64bits_withSeed(&shape.items[i].integer, sizeof(int64_t), hash);
    return (struct key){HONE_VALUE_LIST, hash};
}

static struct key key_of(struct hone_value value)
{
    if (value.kind == HONE_VALUE_STRING)
        return (struct key){HONE_VALUE_STRING, XXH3_64bits(value.string, strlen(value.string))};
    if (value.kind == HONE_VALUE_LIST)
        return key_of_list(value);
    if (value.kind != HONE_VALUE_FLOAT)
        return (struct key){HONE_VALUE_INT, value.integer};
    if (hone_real_is_whole(value.real))
        return (struct key){HONE_VALUE_INT, (int64_t)value.real};
    struct key key = {HONE_VALUE_FLOAT, 0};
    memcpy(&key.bits, &value.real, sizeof key.bits);
    return key;
}

struct hone_keyset hone_value_set(void)
{
    return (struct hone_keyset){.key_bytes = sizeof(struct key)};
}

size_t hone_value_set_add(struct hone_keyset *set, struct hone_value value, bool *added)
{
    struct key key = key_of(value);
    return hone_keyset_add(set, &key, added);
}

size_t hone_value_set_find(const struct hone_keyset *set, struct hone_value value)
{
    struct key key = key_of(value);
    return hone_keyset_find(set, &key);
}
