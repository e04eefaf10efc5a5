/* A form of a source that is the same whatever its comments and layout. */
#ifndef HONE_IO_PROBLEM_SOURCE_STRIP_H
#define HONE_IO_PROBLEM_SOURCE_STRIP_H

#include "core/base/bytes.h"
#include "core/base/keyset.h"

/* Appends each token with a space after it, and each directive between two newlines with only the spaces that it needs.
 * Outside a #define, a name among `numbered` (see hone_names_add) gets its line in a comment. */
void hone_strip_layout(const char *text, const struct hone_keyset *numbered, struct hone_bytes *stripped);

#endif
