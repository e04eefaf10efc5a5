/* A header from `hone export --format defines` among a kernel's own. It changes nothing that a sweep compiles, and
 * neither do the edits with which a user takes its macros. So none of that may cost a store its rows. */
#ifndef HONE_IO_PROBLEM_SOURCE_EXPORTED_H
#define HONE_IO_PROBLEM_SOURCE_EXPORTED_H

#include "io/problem/source/lexer.h"

/* Its first line. */
#define HONE_EXPORTED_HEADER "/* Written by `hone export --format defines`; do not edit. */"

/* The line that ends what a sweep reads of it. */
#define HONE_EXPORTED_WINNERS "#else /* the winners */"

bool hone_is_exported(const struct hone_file *file);

/* The part that a sweep reads. The winners' macros must not pass for the source's own, or change a binary's key. */
const char *hone_exported_without_winners(const char *exported, struct hone_arena *arena);

/* Whether it is an #include of a file with the last name of `path`. */
bool hone_includes_file(const struct hone_directive *directive, const char *path);

/* The `present` text of a file without those edits since `old`: an #include of an export in `snapshot`, a conditional
 * that holds nothing else, and an #ifndef round the #define of a dimension. */
const char *hone_without_uses_of_exports(const char *present, const char *old, const struct hone_snapshot *snapshot,
                                         const struct hone_layout *layout, struct hone_arena *arena);

/* Whether `file` is an export, and the sources name it only in such lines. It then makes no difference that it exists.
 */
bool hone_is_idle_export(const struct hone_file *file, const struct hone_snapshot *snapshot,
                         const struct hone_layout *layout);

#endif
