#include "backends/choice.h"

#include <fnmatch.h>
#include <string.h>

#include "core/problem/compiler_log.h"

/* Patterns for a first error. Both compilers would give those of the first kind. */
static const char final_error[] = "@(*" HONE_REFUSAL "*|ptxas*@(too much|too many|exceeds)*|*exceeds limit*)";
static const char missing_error[] =
    "*@(open source file|not found|undefined|undeclared|unknown type|no @(member|template|type)|Unresolved|RTC)*";

static bool first_error_is(const char *pattern, const struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    bool matches = fnmatch(pattern, hone_first_error(hone_bytes_text(&binary->log), &arena), FNM_EXTMATCH) == 0;
    hone_arena_clear(&arena);
    return matches;
}

static struct hone_digest digest_failure(const struct hone_source *source, const struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    struct hone_digest failure = {0};
    hone_digest_add_text(&failure, source->text);
    hone_digest_add_text(&failure, hone_first_error(hone_bytes_text(&binary->log), &arena));
    hone_arena_clear(&arena);
    return failure;
}

static struct hone_digest *place_of(struct hone_compiler_choice *choice, struct hone_digest failure)
{
    return &choice->in_vain[failure.low % HONE_COUNT_OF(choice->in_vain)];
}

const struct hone_compiler_ops *hone_first_compiler(const struct hone_backend *backend, enum hone_compiler_kind kind,
                                                    struct hone_error *error)
{
    return (kind == HONE_COMPILER_OFFLINE ? hone_backend_offline_compiler : hone_backend_compiler)(backend, error);
}

enum hone_compiler_kind hone_compiler_of(const struct hone_backend *backend, const struct hone_binary *binary)
{
    if (!backend->offline_module || !binary->compiled)
        return HONE_COMPILER_ANY;
    return hone_starts_with(binary->compiler, backend->offline_module) ? HONE_COMPILER_OFFLINE : HONE_COMPILER_RUN_TIME;
}

bool hone_choice_hands_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                          const struct hone_source *source, const struct hone_binary *binary)
{
    bool is_open = source->compiler == HONE_COMPILER_ANY || choice->taker == HONE_COMPILER_OFFLINE;
    if (!backend->offline_module || !is_open || binary->compiled)
        return false;
    struct hone_digest failure = digest_failure(source, binary);
    if (hone_digest_equal(failure, *place_of(choice, failure)))
        return false;
    return choice->taker == HONE_COMPILER_RUN_TIME ? first_error_is(missing_error, binary)
                                                   : !first_error_is(final_error, binary);
}

/* If both reject it, the log is the offline compiler's. But a file that is written for the run-time compiler can have
 * further errors under the other, so the first log stays if the second has not got past its error. */
static void take_better(struct hone_compiler_choice *choice, const struct hone_source *source,
                        struct hone_binary *first, struct hone_binary *second)
{
    struct hone_arena arena = {0};
    const char *reason = hone_first_error(hone_bytes_text(&first->log), &arena);
    bool was_offline = choice->taker == HONE_COMPILER_OFFLINE;
    if (second->compiled) {
        hone_binary_free(first);
        hone_binary_copy(second, first);
        if (!was_offline) {
            hone_bytes_truncate(&first->log, 0);
            hone_bytes_printf(&first->log,
                              "%s: note: %s compiles it, as the quicker run-time compiler cannot:\n    %s\n%s",
                              source->path, second->compiler, reason, hone_bytes_text(&second->log));
        }
    } else if (was_offline || hone_log_repeats(hone_bytes_text(&second->log), reason)) {
        struct hone_digest failure = digest_failure(source, first);
        *place_of(choice, failure) = failure;
    } else {
        hone_bytes_truncate(&first->log, 0);
        hone_bytes_puts(&first->log, hone_bytes_text(&second->log));
    }
    hone_arena_clear(&arena);
}

bool hone_choice_hand_on(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                         hone_compile_function *compile, void *context, const struct hone_source *source,
                         struct hone_binary *binary, struct hone_error *error)
{
    struct hone_source other = *source; /* as it is where that compiler comes first, so that the cache has one key */
    other.compiler = choice->taker == HONE_COMPILER_OFFLINE ? HONE_COMPILER_ANY : HONE_COMPILER_OFFLINE;
    struct hone_binary second = {0};
    struct hone_error failure;
    const struct hone_compiler_ops *compiler = hone_first_compiler(backend, other.compiler, &failure);
    bool done = compiler && compile(context, compiler, &other, &second, &failure);
    if (done)
        take_better(choice, source, binary, &second);
    else if (failure.fault == HONE_FAULT_UNAVAILABLE)
        hone_bytes_printf(&binary->log, "%s: note: a file with host code needs %s, but %s\n", source->path,
                          backend->offline_module, failure.message);
    hone_binary_free(&second);
    return done || failure.fault == HONE_FAULT_UNAVAILABLE || hone_fail(error, failure.fault, "%s", failure.message);
}

bool hone_choice_compile(struct hone_compiler_choice *choice, const struct hone_backend *backend,
                         hone_compile_function *compile, void *context, const struct hone_source *source,
                         struct hone_binary *binary, struct hone_error *error)
{
    struct hone_source file = *source;
    struct hone_binary rest = {0};
    file.next = NULL;
    const struct hone_compiler_ops *compiler = hone_first_compiler(backend, file.compiler, error);
    bool done = compiler && compile(context, compiler, &file, binary, error) &&
                (!hone_choice_hands_on(choice, backend, &file, binary) ||
                 hone_choice_hand_on(choice, backend, compile, context, &file, binary, error));
    if (done && source->next) {
        done = hone_choice_compile(choice, backend, compile, context, source->next, &rest, error);
        hone_binary_chain(binary, &rest);
    }
    return done;
}
