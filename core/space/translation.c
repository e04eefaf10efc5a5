#include "core/space/translation.h"

struct hone_translation hone_translation_create(const struct hone_layout *from, const struct hone_layout *to,
                                                struct hone_arena *arena)
{
    struct hone_translation translation = {to, hone_arena_alloc(arena, to->count, sizeof *translation.dimensions)};
    for (uint32_t d = 0; d < to->count; d++) {
        struct hone_translated *translated = &translation.dimensions[d];
        if (!hone_layout_find(from, to->dimensions[d].name, &translated->source))
            continue;
        const struct hone_dimension *source = &from->dimensions[translated->source];
        uint32_t value_count = source->count + source->retired_count;
        translated->choices = hone_arena_alloc(arena, value_count, sizeof *translated->choices);
        const struct hone_dimension *target = &to->dimensions[d];
        for (hone_choice c = 0; c < value_count; c++)
            if (c < target->count && hone_value_equal(target->values[c], source->values[c]))
                translated->choices[c] = c; /* the usual case, which must not cost a search for each value */
            else if (!hone_dimension_find(target, source->values[c], &translated->choices[c]))
                translated->choices[c] = HONE_NO_CHOICE;
    }
    return translation;
}

bool hone_translate(const struct hone_translation *translation, const hone_choice *from, uint32_t first, uint32_t end,
                    hone_choice *to)
{
    for (uint32_t d = first; d < end; d++) {
        const struct hone_translated *translated = &translation->dimensions[d];
        to[d] = translated->choices ? translated->choices[from[translated->source]]
                                    : translation->to->dimensions[d].preferred;
        if (to[d] == HONE_NO_CHOICE)
            return false;
    }
    return true;
}
