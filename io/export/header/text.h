/* Users' text, made safe for C and C++ source. */
#ifndef HONE_IO_EXPORT_HEADER_TEXT_H
#define HONE_IO_EXPORT_HEADER_TEXT_H

#include "core/base/bytes.h"
#include "core/base/keyset.h"

/* Text that means itself between double quotes, and cannot end a comment or a line. */
const char *hone_c_escape(const char *text, struct hone_arena *arena);

/* The identifiers that are taken in a new scope: the keywords, and the space-separated words of `reserved`. */
struct hone_keyset hone_identifiers_create(const char *reserved);

/* A new identifier as near to `text` as may be: '_' replaces other characters, and follows a name that is taken. */
const char *hone_identifiers_add(struct hone_keyset *scope, const char *text, struct hone_arena *arena);

struct hone_placeholder {
    const char *name, *text;
};

/* Appends `pattern` with each @name@ replaced. The list ends with a NULL name. */
void hone_fill_template(const char *pattern, const struct hone_placeholder *placeholders, struct hone_bytes *text);

#endif
