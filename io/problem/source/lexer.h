/* Finds the directives and names in C source, for the scan of a kernel and for `hone init`. */
#ifndef HONE_IO_PROBLEM_SOURCE_LEXER_H
#define HONE_IO_PROBLEM_SOURCE_LEXER_H

#include "core/base/keyset.h"
#include "core/problem/spell.h"

/* A piece of a text. A function that finds none gives the length 0. */
struct hone_span {
    const char *start;
    size_t length;
};

/* A line that starts with #, with the lines that a backslash or a comment joins to it. */
struct hone_directive {
    const char *start, *end; /* the # and the newline */
    struct hone_span name;
    const char *rest; /* the first thing after the name */
};

/* The language that a file's extension stands for. */
bool hone_language_of_path(const char *path, enum hone_language *language);

bool hone_span_is(struct hone_span span, const char *text);
bool hone_span_starts(struct hone_span span, const char *prefix);
struct hone_span hone_trim(const char *from, const char *end);
const char *hone_skip_spaces(const char *text); /* within a line */
bool hone_has_word(const char *text, const char *word);

/* As hone_keyset_add, for a set of names that starts zeroed. */
size_t hone_names_add(struct hone_keyset *names, struct hone_span name, bool *added);
size_t hone_names_find(const struct hone_keyset *names, struct hone_span name);
bool hone_names_have(const struct hone_keyset *names, struct hone_span name);

/* The end of the comment, joined line end or raw string that starts at `at` in `text`; NULL if none does. */
const char *hone_skip_blank(const char *text, const char *at);

/* A copy of `text`, of the same length, in which comments, joined line ends and raw strings are spaces. The functions
 * below work on such a copy. */
char *hone_blank_comments(const char *text, struct hone_arena *arena);

/* Finds the first directive at or after `from`, which is the start or the end of a line. */
bool hone_next_directive(const char *from, struct hone_directive *directive);

/* The identifier that starts at `text`; and the first in [from, end) outside quotes. */
struct hone_span hone_identifier_at(const char *text);
struct hone_span hone_next_identifier(const char *from, const char *end);

enum hone_name_level {
    HONE_NAME_ABSENT,
    HONE_NAME_INNER, /* only in directives, parentheses, or braces other than those of a namespace or extern "C" */
    HONE_NAME_AT_FILE_SCOPE,
};

enum hone_name_level hone_name_level(const char *text, const char *name);

/* The name that the very next directive defines, as it does after an include guard or in a default. */
struct hone_span hone_defined_next(const struct hone_directive *directive);

/* The name that stands alone in `#pragma unroll NAME` or `#pragma GCC unroll NAME`. */
struct hone_span hone_unroll_factor(const struct hone_directive *pragma);

/* Whether it is #if, #ifdef, #ifndef or an #elif of any kind. */
static inline bool hone_directive_tests(const struct hone_directive *directive)
{
    return hone_span_starts(directive->name, "if") || hone_span_starts(directive->name, "elif");
}

#endif
