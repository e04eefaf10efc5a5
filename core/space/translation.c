#include "core/space/translation.h"

#include "core/expr/value_set.h"

/* Another tuner's recording has a shape as its text. */
static struct hone_dimension comparable(const struct hone_dimension *dimension, const struct hone_dimension *other,
                                        struct hone_arena *arena)
{
    struct hone_dimension copy = *dimension;
    if (dimension->type != HONE_VALUE_LIST || other->type != HONE_VALUE_STRING)
        return copy;
    struct hone_value *texts = hone_arena_alloc(arena, copy.count + copy.retired_count, sizeof *texts);
    for (hone_choice c = 0; c < copy.count + copy.retired_count; c++)
        texts[c] = hone_string(hone_value_text(copy.values[c], arena));
    copy.values = texts;
    return copy;
}

static hone_choice *translate_values(struct hone_dimension source, struct hone_dimension target,
                                     struct hone_arena *arena)
{
    struct hone_keyset known = hone_value_set();
    for (hone_choice c = 0; c < target.count + target.retired_count; c++)
        hone_value_set_add(&known, target.values[c], NULL);
    hone_choice *choices = hone_arena_alloc(arena, source.count + source.retired_count, sizeof *choices);
    for (hone_choice c = 0; c < source.count + source.retired_count; c++) {
        size_t found = hone_value_set_find(&known, source.values[c]);
        choices[c] = found == HONE_ABSENT ? HONE_NO_CHOICE : (hone_choice)found;
    }
    hone_keyset_clear(&known);
    return choices;
}

struct hone_translation hone_translation_create(const struct hone_layout *from, const struct hone_layout *to,
                                                struct hone_arena *arena)
{
    struct hone_translation translation = {to, hone_arena_alloc(arena, to->count, sizeof *translation.dimensions)};
    for (uint32_t d = 0; d < to->count; d++) {
        struct hone_translated *translated = &translation.dimensions[d];
        if (!hone_layout_find(from, to->dimensions[d].name, &translated->source))
            continue;
        const struct hone_dimension *source = &from->dimensions[translated->source], *target = &to->dimensions[d];
        translated->choices =
            translate_values(comparable(source, target, arena), comparable(target, source, arena), arena);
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
