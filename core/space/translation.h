/* Carries points from one layout to another by the names of dimensions and their values. */
#ifndef HONE_CORE_SPACE_TRANSLATION_H
#define HONE_CORE_SPACE_TRANSLATION_H

#include "core/space/layout.h"

#define HONE_NO_CHOICE UINT32_MAX

struct hone_translation {
    const struct hone_layout *to;
    struct hone_translated {
        uint32_t source;      /* the dimension of the same name in `from` */
        hone_choice *choices; /* indexed by a choice in `from`: that in `to`, or HONE_NO_CHOICE. May be NULL */
    } * dimensions;           /* for each of `to` */
};

struct hone_translation hone_translation_create(const struct hone_layout *from, const struct hone_layout *to,
                                                struct hone_arena *arena);

/* Translates dimensions [first, end) of `to`; one that `from` lacks gets its preferred value. False if a value is
 * missing. */
bool hone_translate(const struct hone_translation *translation, const hone_choice *from, uint32_t first, uint32_t end,
                    hone_choice *to);

#endif
