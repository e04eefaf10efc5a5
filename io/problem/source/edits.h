/* Which edits to a source file could change the code.
 *
 * Comments and layout cannot. Any other edit can, but only if the compiler reads the branch of the #if in which it
 * stands, and that is for the compiler to say. So the two versions are laid over each other, and each branch whose own
 * text differs gets a trap. A compiler that reaches no trap reads the same tokens from both. */
#ifndef HONE_IO_PROBLEM_SOURCE_EDITS_H
#define HONE_IO_PROBLEM_SOURCE_EDITS_H

#include "core/problem/snapshot.h"
#include "io/problem/source/lexer.h"

/* The first line of what `hone export --format defines` writes. A sweep reads only a part that no export changes. */
#define HONE_EXPORTED_HEADER "/* Written by `hone export --format defines`; do not edit. */"

/* Whether it is an #include of a file with the last name of `path`. */
bool hone_includes_file(const struct hone_directive *directive, const char *path);

/* The `present` text of a file without what a user has added since `old` to take an export's macros: an #include of one
 * that is in `snapshot`, and an #ifndef round the #define of a dimension. Neither changes what a sweep compiles. */
const char *hone_without_uses_of_exports(const char *present, const char *old, const struct hone_snapshot *snapshot,
                                         const struct hone_layout *layout, struct hone_arena *arena);

/* Adds to `names` __LINE__, and the snapshot's macros that lead to it. Where one is used, the line's number counts. */
void hone_find_line_macros(const struct hone_snapshot *snapshot, struct hone_keyset *names);

/* A text for the preprocessor that has the line `trap` in each branch that differs; NULL if there is none. */
const char *hone_trap_edits(const char *old, const char *present, const struct hone_keyset *line_macros,
                            const char *trap, struct hone_arena *arena);

/* A digest that comments and layout do not change, unless the text mentions __LINE__. */
uint64_t hone_digest_source(const char *text);

#endif
