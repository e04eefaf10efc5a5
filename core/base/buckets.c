#include "core/base/buckets.h"

struct hone_bucket *hone_buckets(const size_t *bucket_of, size_t item_count, size_t bucket_count,
                                 struct hone_arena *arena)
{
    struct hone_bucket *buckets = hone_arena_alloc(arena, bucket_count, sizeof *buckets);
    for (size_t i = 0; i < item_count; i++)
        if (bucket_of[i] != HONE_ABSENT)
            buckets[bucket_of[i]].count++;
    for (size_t g = 0; g < bucket_count; g++)
        buckets[g] = (struct hone_bucket){hone_arena_alloc(arena, buckets[g].count, sizeof(size_t)), 0};
    for (size_t i = 0; i < item_count; i++)
        if (bucket_of[i] != HONE_ABSENT)
            buckets[bucket_of[i]].items[buckets[bucket_of[i]].count++] = i;
    return buckets;
}
