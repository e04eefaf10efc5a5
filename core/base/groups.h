/* Sorting the numbers 0, 1, 2… into groups, in linear time. */
#ifndef HONE_CORE_BASE_GROUPS_H
#define HONE_CORE_BASE_GROUPS_H

#include "core/base/keyset.h"
#include "core/base/memory.h"

struct hone_group {
    size_t *items; /* ascending */
    size_t count;
};

/* Item i goes to group `group_of[i]`, or to none if that is HONE_ABSENT. The groups live in `arena`. */
struct hone_group *hone_groups(const size_t *group_of, size_t item_count, size_t group_count, struct hone_arena *arena);

#endif
