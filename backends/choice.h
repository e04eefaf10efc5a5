/* Which of a backend's compilers takes a source. Unless the problem names one, the run-time compiler comes first, as it
 * is several times as fast. A source that it rejects goes on to the offline compiler, which takes host code too.
 *
 * Many configurations of a space may be rejected rightly, and those must not pay for a second compile. So once the
 * run-time compiler has compiled a file, it hands on only the configurations for which it misses a header or a name.
 * And it always keeps back those with an error that the offline compiler has given too.
 *
 * Nor must each configuration of a whole program pay for a failure that is foreseen. So once a header has stopped the
 * run-time compiler, the offline one comes first, and its result stands if it has read the same headers again. */
#ifndef HONE_BACKENDS_CHOICE_H
#define HONE_BACKENDS_CHOICE_H

#include "backends/backend.h"

/* Zeroed is ready. */
struct hone_compiler_choice {
    struct hone_digest compiled_text; /* the last that the run-time compiler has compiled */
    struct hone_digest stopped_text;  /* the last in which a header has stopped it, and not the offline compiler */
    struct hone_digest headers;       /* the paths of those that the offline compiler read then */
    struct hone_digest agreed[64];    /* of a text and a first error that both have given, each at its remainder */
};

/* Fails as hone_backend_compiler. */
const struct hone_compiler_ops *hone_first_compiler(const struct hone_backend *backend, enum hone_compiler_kind kind,
                                                    struct hone_error *error);

/* Call it with each of the first compiler's binaries. Returns whether the source goes on to the offline compiler. */
bool hone_choice_hands_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                          const struct hone_source *source, const struct hone_binary *binary);

typedef bool hone_compile_function(void *context, const struct hone_compiler_ops *compiler,
                                   const struct hone_source *source, struct hone_binary *binary,
                                   struct hone_error *error);

/* Has `compile` give the source to the offline compiler, and makes `binary` the better of the two. Where that compiler
 * is not installed, the first log says so. */
bool hone_choice_compile_offline(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                                 hone_compile_function *compile, void *context, const struct hone_source *source,
                                 struct hone_binary *binary, struct hone_error *error);

/* Call it before the first compiler. Returns whether it has filled the empty `binary` in that one's place. */
bool hone_choice_skip_ahead(const struct hone_compiler_choice *choice, const struct hone_backend *backend,
                            hone_compile_function *compile, void *context, const struct hone_source *source,
                            struct hone_binary *binary);

#endif
