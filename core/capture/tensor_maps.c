#include "core/capture/tensor_maps.h"

#include <stdlib.h>

struct key {
    uint64_t words[HONE_TENSOR_MAP_BYTES / sizeof(uint64_t)];
};

/* CUTLASS and Triton clear this bit in the map of a small tensor, to avoid a fault of some drivers. */
static struct key key_of(const void *bytes)
{
    struct key key;
    memcpy(&key, bytes, sizeof key);
    key.words[1] &= ~(UINT64_C(1) << 21);
    return key;
}

void hone_tensor_maps_add(struct hone_tensor_maps *maps, const void *bytes, const struct hone_made_map *made)
{
    struct key key = key_of(bytes);
    maps->keys.key_bytes = sizeof key;
    size_t number = hone_keyset_add(&maps->keys, &key, NULL);
    maps->made = hone_reserve(maps->made, &maps->capacity, number + 1, sizeof *maps->made);
    maps->made[number] = *made;
}

const struct hone_made_map *hone_tensor_maps_find(const struct hone_tensor_maps *maps, const void *bytes)
{
    if (!maps->made)
        return NULL;
    struct key key = key_of(bytes);
    size_t number = hone_keyset_find(&maps->keys, &key);
    return number == HONE_ABSENT ? NULL : &maps->made[number];
}

void hone_tensor_maps_free(struct hone_tensor_maps *maps)
{
    hone_keyset_clear(&maps->keys);
    free(maps->made);
    *maps = (struct hone_tensor_maps){0};
}
