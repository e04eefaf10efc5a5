#include "core/problem/objective.h"

#include <string.h>

const struct hone_objectives hone_default_objectives = {{{"time_ms", .is_timed = true}}, 1};

struct hone_objectives hone_objectives_copy(const struct hone_objectives *objectives, struct hone_arena *arena)
{
    struct hone_objectives copy = *objectives;
    for (uint32_t o = 0; o < copy.count; o++)
        copy.items[o].name = hone_arena_strdup(arena, copy.items[o].name);
    return copy;
}

bool hone_objectives_equal(const struct hone_objectives *a, const struct hone_objectives *b)
{
    bool equal = a->count == b->count;
    for (uint32_t o = 0; equal && o < a->count; o++)
        equal = strcmp(a->items[o].name, b->items[o].name) == 0 && a->items[o].maximize == b->items[o].maximize;
    return equal;
}

bool hone_objectives_include(const struct hone_objectives *objectives, const char *name)
{
    for (uint32_t o = 0; o < objectives->count; o++)
        if (strcmp(objectives->items[o].name, name) == 0)
            return true;
    return false;
}
