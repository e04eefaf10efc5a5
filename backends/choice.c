#include "backends/choice.h"

#include <fnmatch.h>
#include <string.h>

#include "core/problem/compiler_log.h"
#include "core/problem/dependency.h"

/* Patterns for a first error. Both compilers would give those of the first kind. */
static const char final_error[] = "@(*" HONE_REFUSAL "*|ptxas*@(too much|too many|exceeds)*|*exceeds limit*)";
static const char missing_error[] =
    "*@(open source file|not found|undefined|undeclared|unknown type|no @(member|template|type)|Unresolved|RTC)*";
static const char header_error[] = "@(*open source file*|*file not found*|/*/include/*)";

static bool first_error_is(const char *pattern, const struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    bool matches = fnmatch(pattern, hone_first_error(hone_bytes_text(&binary->log), &arena), FNM_EXTMATCH) == 0;
    hone_arena_clear(&arena);
    return matches;
}

static struct hone_digest digest_text(const struct hone_source *source)
{
    struct hone_digest text = {0};
    hone_digest_add_text(&text, source->text);
    return text;
}

static struct hone_digest digest_failure(const struct hone_source *source, const struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    struct hone_digest failure = digest_text(source);
    hone_digest_add_text(&failure, hone_first_error(hone_bytes_text(&binary->log), &arena));
    hone_arena_clear(&arena);
    return failure;
}

static struct hone_digest *place_of(struct hone_compiler_choice *choice, struct hone_digest failure)
{
    return &choice->agreed[failure.low % HONE_COUNT_OF(choice->agreed)];
}

static struct hone_digest digest_headers(const struct hone_binary *binary)
{
    struct hone_digest paths = {0};
    for (struct hone_reader reader = {binary->dependencies.data, binary->dependencies.size, false}; reader.left;) {
        struct hone_dependency dependency = hone_dependency_decode(&reader);
        if (dependency.is_source)
            hone_digest_add_text(&paths, dependency.name);
    }
    return paths;
}

const struct hone_compiler_ops *hone_first_compiler(const struct hone_backend *backend, enum hone_compiler_kind kind,
                                                    struct hone_error *error)
{
    return (kind == HONE_COMPILER_OFFLINE ? hone_backend_offline_compiler : hone_backend_compiler)(backend, error);
}

bool hone_choice_hands_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                          const struct hone_source *source, const struct hone_binary *binary)
{
    if (!backend->offline_module || source->compiler != HONE_COMPILER_ANY)
        return false;
    if (binary->compiled) {
        choice->compiled_text = digest_text(source);
        return false;
    }
    struct hone_digest failure = digest_failure(source, binary);
    if (hone_digest_equal(failure, *place_of(choice, failure)))
        return false;
    return hone_digest_equal(digest_text(source), choice->compiled_text) ? first_error_is(missing_error, binary)
                                                                         : !first_error_is(final_error, binary);
}

static void swap_bytes(struct hone_bytes *a, struct hone_bytes *b)
{
    struct hone_bytes kept = *a;
    *a = *b;
    *b = kept;
}

/* A file that is written for the run-time compiler can have further errors under the other. So if both reject it, the
 * first log stays unless the second has got past its error. */
static void take_better(struct hone_compiler_choice *choice, const struct hone_source *source,
                        struct hone_binary *first, struct hone_binary *second)
{
    struct hone_arena arena = {0};
    const char *reason = hone_first_error(hone_bytes_text(&first->log), &arena);
    if (second->compiled) {
        if (first_error_is(header_error, first)) {
            choice->stopped_text = digest_text(source);
            choice->headers = digest_headers(second);
        }
        hone_binary_free(first);
        hone_binary_copy(second, first);
        hone_bytes_truncate(&first->log, 0);
        hone_bytes_printf(&first->log, "%s: note: %s compiles it, as the quicker run-time compiler cannot:\n    %s\n%s",
                          source->path, second->compiler, reason, hone_bytes_text(&second->log));
    } else if (hone_log_repeats(hone_bytes_text(&second->log), reason)) {
        struct hone_digest failure = digest_failure(source, first);
        *place_of(choice, failure) = failure;
    } else {
        swap_bytes(&first->log, &second->log);
    }
    hone_arena_clear(&arena);
}

bool hone_choice_compile_offline(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                                 hone_compile_function *compile, void *context, const struct hone_source *source,
                                 struct hone_binary *binary, struct hone_error *error)
{
    struct hone_binary second = {0};
    struct hone_error failure;
    const struct hone_compiler_ops *compiler = hone_backend_offline_compiler(backend, &failure);
    bool done = compiler && compile(context, compiler, source, &second, &failure);
    if (done)
        take_better(choice, source, binary, &second);
    else if (failure.fault == HONE_FAULT_UNAVAILABLE)
        hone_bytes_printf(&binary->log, "%s: note: a file with host code needs %s, but %s\n", source->path,
                          backend->offline_module, failure.message);
    hone_binary_free(&second);
    return done || failure.fault == HONE_FAULT_UNAVAILABLE || hone_fail(error, failure.fault, "%s", failure.message);
}

/* A fault is left for the usual way to meet again. */
bool hone_choice_skip_ahead(const struct hone_compiler_choice *choice, const struct hone_backend *backend,
                            hone_compile_function *compile, void *context, const struct hone_source *source,
                            struct hone_binary *binary)
{
    if (source->compiler != HONE_COMPILER_ANY || hone_digest_is_empty(choice->stopped_text) ||
        hone_digest_equal(choice->stopped_text, choice->compiled_text) ||
        !hone_digest_equal(choice->stopped_text, digest_text(source)))
        return false;
    const struct hone_compiler_ops *compiler = hone_backend_offline_compiler(backend, NULL);
    bool stands = compiler && compile(context, compiler, source, binary, &(struct hone_error){0}) &&
                  hone_digest_equal(choice->headers, digest_headers(binary));
    if (!stands)
        hone_binary_free(binary);
    return stands;
}
