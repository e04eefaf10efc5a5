/* The tensor maps that a program has made. Their bytes are opaque, so one is known by the call that returned them. */
#ifndef HONE_CORE_CAPTURE_TENSOR_MAPS_H
#define HONE_CORE_CAPTURE_TENSOR_MAPS_H

#include "core/base/keyset.h"
#include "core/capture/record.h"

struct hone_made_map {
    uint64_t address;
    struct hone_record_map map; /* without its pointer. The rank is 0 if it is not a tiled map */
};

/* Zeroed is empty. */
struct hone_tensor_maps {
    struct hone_keyset keys;
    struct hone_made_map *made;
    size_t capacity;
};

/* `bytes` has HONE_TENSOR_MAP_BYTES. What is found is valid until the next addition. */
void hone_tensor_maps_add(struct hone_tensor_maps *maps, const void *bytes, const struct hone_made_map *made);
const struct hone_made_map *hone_tensor_maps_find(const struct hone_tensor_maps *maps, const void *bytes);
void hone_tensor_maps_free(struct hone_tensor_maps *maps);

#endif
