/* Joins sources that differ only in their macros and kernel names into one, for a compiler of C++.
 *
 * The joined source starts with a shared header, which includes each library once. Then comes each member in a
 * namespace of its own, with the user's headers written into it. Nothing may pass from one member to another:
 *
 *   - The shared header has the user's directives up to the last #include of a library. A macro of the problem that
 *     those test keeps its value there, so members must agree on it. Any other is an error to expand, so a library that
 *     uses one does not compile.
 *   - A header of the user's counts as a library if it names no macro of the problem and stands on its own. For the
 *     offline compiler it must also declare none of the kernel file's functions, as a whole program's header may.
 *   - Each member ends by undefining what it has defined. If that was a library's macro, it does not compile.
 *
 * A namespace still changes what some names mean. The caller finds that out by comparing instructions. */
#ifndef HONE_ENGINE_PROCESS_MAIN_BATCH_SOURCE_H
#define HONE_ENGINE_PROCESS_MAIN_BATCH_SOURCE_H

#include "core/base/keyset.h"
#include "core/problem/source.h"

/* A source's text, taken apart. Zeroed is empty. */
struct hone_batch_form {
    struct hone_bytes preamble; /* directives only; empty if there is no library */
    struct hone_bytes body;
    struct hone_bytes note_outer, undo; /* directives: before the first member, and after each */
    struct hone_keyset tested;          /* the names whose values the preamble tests */
    bool is_offline, has_main;
};

/* Fills the form for the source's compiler, unless it is filled for that. False, and it is left empty, if the text is
 * too long or has something that outlasts its member. */
bool hone_batch_form_prepare(const struct hone_source *source, struct hone_batch_form *form);

/* Sources can be joined if they have the same text, headers and key. They then have the same shared header. */
struct hone_digest hone_batch_key(const struct hone_batch_form *form, const struct hone_source *source);

/* Joins the first `count` of `members`. With none, the first still gives the shared header. The joined source's
 * `kernels` and `symbols` are those of each member in turn. It points into `arena` and into the first member. */
struct hone_source hone_batch_join(const struct hone_batch_form *form, const struct hone_source *const *members,
                                   uint32_t count, struct hone_arena *arena);

/* Whether loading a library of joined launchers may run code of its members. All would then run for each. */
bool hone_batch_has_constructors(const struct hone_binary *joined);

#endif
