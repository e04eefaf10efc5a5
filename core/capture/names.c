#include "core/capture/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/bytes.h"

/* Without spaces. The last two keep their brackets, and are "" if the name has none. */
struct parts {
    const char *qualified, *arguments, *parameters;
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || (unsigned char)text[length] > 127)
        length++;
    return length;
}

/* The length of what starts `text` and is spelt in several ways or often left out. */
static size_t noise_length(const char *text, const struct hone_bytes *kept)
{
    static const char anonymous[] = "(anonymous namespace)::";
    const char *last = kept->size ? kept->data + kept->size - 1 : "";
    size_t word = word_length(text), bracket = *text == '(' ? strcspn(text, ")") : 0;
    if (hone_starts_with(text, anonymous))
        return strlen(anonymous);
    if (bracket && text[bracket] && (*last == '<' || *last == ','))
        return bracket + 1;
    if ((word == 5 && hone_starts_with(text, "const")) || (word == 4 && !kept->size && hone_starts_with(text, "void ")))
        return word;
    if (word == 3 && hone_starts_with(text, "int") && isalpha((unsigned char)*last)) /* unsigned int */
        return word;
    return isspace((unsigned char)*text) ? 1 : 0;
}

static void normalize(const char *text, struct hone_bytes *kept)
{
    while (*text) {
        size_t noise = noise_length(text, kept), length = HONE_MAX(word_length(text), 1U), used = length;
        while (isdigit((unsigned char)*text) && strchr("uUlL", text[used - 1]))
            used--;
        if (!noise)
            hone_bytes_append(kept, text, used);
        text += noise ? noise : length;
    }
}

/* Cuts off what is in brackets at the end. */
static const char *cut(struct hone_bytes *text, char open, char close, struct hone_arena *arena)
{
    size_t start = text->size, depth = 0;
    if (!start || text->data[start - 1] != close)
        return "";
    do {
        start--;
        depth += (text->data[start] == close) - (text->data[start] == open);
    } while (start && depth);
    const char *end = hone_arena_strdup(arena, text->data + start);
    hone_bytes_truncate(text, start);
    return end;
}

static struct parts split(const char *name, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    struct parts parts;
    normalize(name, &text);
    parts.parameters = cut(&text, '(', ')', arena);
    parts.arguments = cut(&text, '<', '>', arena);
    parts.qualified = hone_arena_format(arena, "::%s", hone_bytes_text(&text));
    hone_bytes_free(&text);
    return parts;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Template arguments that have defaults may be left out. */
static bool begin_arguments(const char *typed, const char *arguments)
{
    size_t length = strlen(typed);
    return length <= strlen("<>") ||
           (strncmp(typed, arguments, length - 1) == 0 && strchr(",>", arguments[length - 1]));
}

static enum hone_fit compare(struct parts typed, struct parts kernel)
{
    bool is_rooted = hone_starts_with(typed.qualified, "::::");
    bool same_scope = strcmp(typed.qualified + (is_rooted ? 2 : 0), kernel.qualified) == 0;
    if ((!same_scope && !ends_with(kernel.qualified, typed.qualified)) ||
        !begin_arguments(typed.arguments, kernel.arguments) ||
        (*typed.parameters && *kernel.parameters && strcmp(typed.parameters, kernel.parameters) != 0))
        return HONE_FIT_NONE;
    return same_scope && strcmp(typed.arguments, kernel.arguments) == 0 ? HONE_FIT_EXACT : HONE_FIT_PARTIAL;
}

enum hone_fit hone_name_fit(const char *typed, const char *mangled, const char *name)
{
    if (strcmp(typed, mangled) == 0)
        return HONE_FIT_MANGLED;
    struct hone_arena arena = {0};
    enum hone_fit fit = compare(split(typed, &arena), split(name, &arena));
    hone_arena_clear(&arena);
    return fit;
}

char *hone_name_stem(const char *name)
{
    struct hone_arena arena = {0};
    char *stem = hone_strdup(strrchr(split(name, &arena).qualified, ':') + 1);
    hone_arena_clear(&arena);
    return stem;
}
