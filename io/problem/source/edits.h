/* Which edits to a source file could change the code.
 *
 * Comments and layout cannot. Any other edit can, but only if the compiler reads the branch of the #if in which it
 * stands, and that is for the compiler to say. So the two versions are laid over each other, and each branch whose own
 * text differs gets a trap. A compiler that reaches no trap reads the same tokens from both. */
#ifndef HONE_IO_PROBLEM_SOURCE_EDITS_H
#define HONE_IO_PROBLEM_SOURCE_EDITS_H

#include "core/base/keyset.h"
#include "core/problem/snapshot.h"

/* Adds to `names` __LINE__, and the snapshot's macros that lead to it. Where one is used, the line's number counts. */
void hone_find_line_macros(const struct hone_snapshot *snapshot, struct hone_keyset *names);

/* A text for the preprocessor that has the line `trap` in each branch that differs; NULL if there is none. */
const char *hone_trap_edits(const char *old, const char *present, const struct hone_keyset *line_macros,
                            const char *trap, struct hone_arena *arena);

/* A digest that comments and layout do not change, unless the text mentions __LINE__. */
uint64_t hone_digest_source(const char *text);

#endif
