#include "io/problem/source/lexer.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

enum {
    RAW_DELIMITER_BYTES = 16,
};

static const struct {
    const char *extension;
    enum hone_language language;
} extensions[] = {
    {".cu", HONE_LANGUAGE_CUDA},   {".cuh", HONE_LANGUAGE_CUDA},      {".hip", HONE_LANGUAGE_HIP},
    {".cl", HONE_LANGUAGE_OPENCL}, {".opencl", HONE_LANGUAGE_OPENCL}, {".c", HONE_LANGUAGE_C},
    {".cpp", HONE_LANGUAGE_CXX},   {".cc", HONE_LANGUAGE_CXX},        {".cxx", HONE_LANGUAGE_CXX},
};

bool hone_language_of_path(const char *path, enum hone_language *language)
{
    const char *dot = strrchr(path, '.');
    for (size_t e = 0; dot && e < HONE_COUNT_OF(extensions); e++) {
        if (strcasecmp(dot, extensions[e].extension) == 0) {
            *language = extensions[e].language;
            return true;
        }
    }
    return false;
}

/* The end of the raw string whose opening quote is at `quote`, or NULL. */
static const char *skip_raw_string(const char *quote)
{
    size_t length = strcspn(quote + 1, "() \\\t\n");
    if (length > RAW_DELIMITER_BYTES || quote[1 + length] != '(')
        return NULL;
    for (const char *close = strchr(quote, ')'); close; close = strchr(close + 1, ')'))
        if (strncmp(close + 1, quote + 1, length) == 0 && close[1 + length] == '"')
            return close + length + 2;
    return NULL;
}

static ptrdiff_t trailing_blanks(const char *from, const char *end)
{
    ptrdiff_t count = 0;
    while (end - count > from && isblank((unsigned char)end[-1 - count]))
        count++;
    return count;
}

const char *hone_skip_blank(const char *text, const char *at)
{
    if (at[0] == '\\' && at[1 + strspn(at + 1, " \t")] == '\n')
        return strchr(at, '\n') + 1;
    if (at[0] == '/' && at[1] == '*') {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : strchr(at, '\0');
    }
    if (at[0] == '/' && at[1] == '/') {
        const char *end = strchrnul(at, '\n');
        while (*end && end[-1 - trailing_blanks(at, end)] == '\\')
            end = strchrnul(end + 1, '\n');
        return end;
    }
    return at[0] == '"' && at > text && at[-1] == 'R' ? skip_raw_string(at) : NULL;
}

char *hone_blank_comments(const char *text, struct hone_arena *arena)
{
    char *clean = hone_arena_strdup(arena, text);
    for (const char *at = text; *at;) {
        const char *end = hone_skip_blank(text, at);
        if (end)
            memset(clean + (at - text), ' ', (size_t)(end - at));
        bool is_lone_quote =
            *at == '\'' && hone_skip_token(at) == at + 1; /* no comment starts on the rest of its line */
        at = end ? end : is_lone_quote ? strchrnul(at, '\n') : hone_skip_token(at);
    }
    return clean;
}

const char *hone_skip_spaces(const char *text)
{
    return text + strspn(text, " \t\f\v");
}

struct hone_span hone_identifier_at(const char *text)
{
    return (struct hone_span){text, hone_identifier_length(text) ? (size_t)(hone_skip_token(text) - text) : 0};
}

bool hone_span_is(struct hone_span span, const char *text)
{
    return strncmp(span.start, text, span.length) == 0 && !text[span.length];
}

bool hone_span_starts(struct hone_span span, const char *prefix)
{
    return span.length >= strlen(prefix) && strncmp(span.start, prefix, strlen(prefix)) == 0;
}

struct hone_span hone_trim(const char *from, const char *end)
{
    from = HONE_MIN(hone_skip_spaces(from), end);
    while (end > from && isspace((unsigned char)end[-1]))
        end--;
    return (struct hone_span){from, (size_t)(end - from)};
}

bool hone_has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(text, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == text || !hone_identifier_length(at - 1)) && !isalnum((unsigned char)at[length]) && at[length] != '_')
            return true;
    return false;
}

size_t hone_names_add(struct hone_keyset *names, struct hone_span name, bool *added)
{
    uint64_t hash = XXH3_64bits(name.start, name.length);
    names->key_bytes = sizeof hash;
    return hone_keyset_add(names, &hash, added);
}

size_t hone_names_find(const struct hone_keyset *names, struct hone_span name)
{
    return names->count ? hone_keyset_find(names, &(uint64_t){XXH3_64bits(name.start, name.length)}) : HONE_ABSENT;
}

bool hone_names_have(const struct hone_keyset *names, struct hone_span name)
{
    return hone_names_find(names, name) != HONE_ABSENT;
}

bool hone_next_directive(const char *from, struct hone_directive *directive)
{
    for (const char *at = hone_skip_spaces(from); *at; at = hone_skip_spaces(at + (*at == '\n'))) {
        const char *end = strchrnul(at, '\n');
        if (*at == '#') {
            struct hone_span name = hone_identifier_at(hone_skip_spaces(at + 1));
            *directive = (struct hone_directive){at, end, name, hone_skip_spaces(name.start + name.length)};
            return true;
        }
        at = end;
    }
    return false;
}

struct hone_span hone_next_identifier(const char *from, const char *end)
{
    while (from < end && !hone_identifier_length(from))
        from = hone_skip_token(from);
    return from < end ? hone_identifier_at(from) : (struct hone_span){end, 0};
}

enum hone_name_level hone_name_level(const char *text, const char *name)
{
    uint32_t depth = 0;
    bool opens_no_scope = false; /* the next brace */
    for (const char *at = text; *at; at = *at == '#' ? strchrnul(at, '\n') : hone_skip_token(at)) {
        struct hone_span word = hone_identifier_at(at);
        if (!depth && word.length && hone_span_is(word, name))
            return HONE_NAME_AT_FILE_SCOPE;
        depth += *at == '(' || (*at == '{' && !opens_no_scope);
        depth -= depth && (*at == ')' || *at == '}');
        opens_no_scope = hone_span_is(word, "namespace") || *at == '"' || (opens_no_scope && !strchr("({;", *at));
        opens_no_scope &= !depth;
    }
    return hone_has_word(text, name) ? HONE_NAME_INNER : HONE_NAME_ABSENT;
}

struct hone_span hone_defined_next(const struct hone_directive *directive)
{
    struct hone_directive next;
    bool is_definition = hone_next_directive(directive->end, &next) && hone_span_is(next.name, "define");
    return hone_identifier_at(is_definition ? next.rest : "");
}

struct hone_span hone_unroll_factor(const struct hone_directive *pragma)
{
    const char *end = pragma->end;
    struct hone_span word = hone_identifier_at(pragma->rest);
    if (hone_span_is(word, "GCC"))
        word = hone_next_identifier(word.start + word.length, end);
    const char *after = word.start + word.length;
    struct hone_span name = hone_identifier_at(after + strspn(after, " \t("));
    after = name.start + name.length;
    if (!hone_span_is(word, "unroll") || after + strspn(after, " \t)") != end)
        name.length = 0;
    return name;
}
