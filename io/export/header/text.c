#include "io/export/header/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/values.h"

/* Of C23, C++20 and their preprocessor, and the macros that compilers define outside strict modes. */
static const char keywords[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default defined delete do double dynamic_cast else enum explicit export extern false float for friend goto i386 "
    "if inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast "
    "struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix "
    "unsigned using virtual void volatile wchar_t while xor xor_eq";

static const char *keep(struct hone_bytes *text, struct hone_arena *arena)
{
    const char *kept = hone_arena_strdup(arena, hone_bytes_text(text));
    hone_bytes_free(text);
    return kept;
}

const char *hone_c_escape(const char *text, struct hone_arena *arena)
{
    struct hone_bytes escaped = {0};
    for (const char *c = text; *c; c++) {
        bool marks_comment = *c == '/' && (c[1] == '*' || (c > text && c[-1] == '*'));
        bool begins_trigraph = *c == '?' && c > text && c[-1] == '?';
        if (*c == '"' || *c == '\\' || begins_trigraph)
            hone_bytes_printf(&escaped, "\\%c", *c);
        else if (marks_comment || !isprint((unsigned char)*c))
            hone_bytes_printf(&escaped, "\\%03o", (unsigned char)*c);
        else
            hone_bytes_append(&escaped, c, 1);
    }
    return keep(&escaped, arena);
}

struct hone_keyset hone_identifiers_create(const char *reserved)
{
    struct hone_keyset scope = hone_value_set();
    char *words = hone_format("%s %s", keywords, reserved), *rest = words;
    for (const char *word; (word = strsep(&rest, " "));)
        hone_value_set_add(&scope, hone_string(word), NULL);
    free(words);
    return scope;
}

/* Names that the compiler or the header's shared part may use. */
static bool is_set_aside(const char *name)
{
    return (name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]))) || strncmp(name, "HONE_", 5) == 0 ||
           strncmp(name, "hone_", 5) == 0;
}

const char *hone_identifiers_add(struct hone_keyset *scope, const char *text, struct hone_arena *arena)
{
    char *plain = hone_strdup(text);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    struct hone_bytes name = {0};
    hone_bytes_printf(&name, "%s%s", !*plain || isdigit((unsigned char)*plain) || is_set_aside(plain) ? "x" : "",
                      plain);
    free(plain);
    while (hone_value_set_find(scope, hone_string(name.data)) != HONE_ABSENT)
        hone_bytes_puts(&name, "_");
    hone_value_set_add(scope, hone_string(name.data), NULL);
    return keep(&name, arena);
}

void hone_fill_template(const char *pattern, const struct hone_placeholder *placeholders, struct hone_bytes *text)
{
    for (const char *mark; (mark = strchr(pattern, '@'));) {
        size_t length = strcspn(mark + 1, "@");
        hone_bytes_append(text, pattern, (size_t)(mark - pattern));
        for (const struct hone_placeholder *known = placeholders; known->name; known++)
            if (strlen(known->name) == length && memcmp(known->name, mark + 1, length) == 0)
                hone_bytes_puts(text, known->text);
        pattern = mark + length + 2;
    }
    hone_bytes_puts(text, pattern);
}
