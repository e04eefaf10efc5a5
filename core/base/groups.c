#include "core/base/groups.h"

struct hone_group *hone_groups(const size_t *group_of, size_t item_count, size_t group_count, struct hone_arena *arena)
{
    struct hone_group *groups = hone_arena_alloc(arena, group_count, sizeof *groups);
    for (size_t i = 0; i < item_count; i++)
        if (group_of[i] != HONE_ABSENT)
            groups[group_of[i]].count++;
    for (size_t g = 0; g < group_count; g++)
        groups[g] = (struct hone_group){hone_arena_alloc(arena, groups[g].count, sizeof(size_t)), 0};
    for (size_t i = 0; i < item_count; i++)
        if (group_of[i] != HONE_ABSENT)
            groups[group_of[i]].items[groups[group_of[i]].count++] = i;
    return groups;
}
