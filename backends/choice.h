/* Which of a GPU backend's two compilers takes a source, if the problem names neither.
 *
 * The run-time compiler comes first, as it is several times as fast. What it rejects is handed on to the offline
 * compiler, which takes host code too. Two things keep a sweep from paying for both with each configuration:
 *
 * - A rank knows the *taker* of its kernel's file, and names it in its requests. That is the run-time compiler once it
 *   has compiled any configuration, or else the offline one once that has. The taker comes first and makes the batches.
 *   A run-time taker hands on only where it misses a header or a name, as its other errors are the configuration's.
 * - A compiler process knows the errors that it has handed on in vain, and does not hand them on again. */
#ifndef HONE_BACKENDS_CHOICE_H
#define HONE_BACKENDS_CHOICE_H

#include "backends/backend.h"

/* Zeroed is ready. */
struct hone_compiler_choice {
    enum hone_compiler_kind taker;  /* of the present source; ANY if it is not known */
    struct hone_digest in_vain[64]; /* of a text and a first error, each at its remainder */
};

/* Fails as hone_backend_compiler. */
const struct hone_compiler_ops *hone_first_compiler(const struct hone_backend *backend, enum hone_compiler_kind kind,
                                                    struct hone_error *error);

/* Which compiler has made the binary; ANY if it did not compile, or the backend has only one. */
enum hone_compiler_kind hone_compiler_of(const struct hone_backend *backend, const struct hone_binary *binary);

/* Whether the source goes on to the other compiler, after the first has given `binary`. */
bool hone_choice_hands_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                          const struct hone_source *source, const struct hone_binary *binary);

typedef bool hone_compile_function(void *context, const struct hone_compiler_ops *compiler,
                                   const struct hone_source *source, struct hone_binary *binary,
                                   struct hone_error *error);

/* Has `compile` give the source to the other compiler, and makes `binary` the better of the two. Where that compiler
 * is not installed, the first log says so. */
bool hone_choice_hand_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                         hone_compile_function *compile, void *context, const struct hone_source *source,
                         struct hone_binary *binary, struct hone_error *error);

/* Has `compile` give each file of a source to its first compiler, and to the other if need be. */
bool hone_choice_compile(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                         hone_compile_function *compile, void *context, const struct hone_source *source,
                         struct hone_binary *binary, struct hone_error *error);

#endif
