/* Sorting the numbers 0, 1, 2… into buckets, in linear time. */
#ifndef HONE_CORE_BASE_BUCKETS_H
#define HONE_CORE_BASE_BUCKETS_H

#include "core/base/keyset.h"
#include "core/base/memory.h"

struct hone_bucket {
    size_t *items; /* ascending */
    size_t count;
};

/* Item i goes to bucket `bucket_of[i]`, or to none if that is HONE_ABSENT. The buckets live in `arena`. */
struct hone_bucket *hone_buckets(const size_t *bucket_of, size_t item_count, size_t bucket_count,
                                 struct hone_arena *arena);

#endif
