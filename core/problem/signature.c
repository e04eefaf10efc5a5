#include "core/problem/signature.h"

#include <string.h>

void hone_signatures_add(struct hone_bytes *signatures, const char *lowered_name, struct hone_signature signature)
{
    hone_put_text(signatures, lowered_name);
    hone_put_blob(signatures, signature.formals, signature.count * sizeof *signature.formals);
}

const struct hone_signature *hone_signatures_find(const struct hone_bytes *signatures, const char *lowered_name,
                                                  struct hone_arena *arena)
{
    for (struct hone_reader reader = {signatures->data, signatures->size, false}; reader.left && !reader.broken;) {
        const char *name = hone_get_text(&reader);
        size_t size;
        const void *formals = hone_get_blob(&reader, &size);
        if (strcmp(name, lowered_name) != 0)
            continue;
        struct hone_signature found = {(uint32_t)(size / sizeof *found.formals),
                                       hone_arena_duplicate(arena, formals, size, 1)};
        return hone_arena_duplicate(arena, &found, 1, sizeof found);
    }
    return NULL;
}
