#include "core/capture/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/bytes.h"

/* With spaces only between words. The last two keep their brackets, and are "" if the name has none. */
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
static size_t noise_length(const char *text, const char *last)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t word = word_length(text), bracket = *text == '(' ? strcspn(text, ")") : 0;
    if (hone_starts_with(text, anonymous))
        return strlen(anonymous);
    if (bracket && text[bracket] && (*last == '<' || *last == ','))
        return bracket + 1;
    if (word == 5 && hone_starts_with(text, "const"))
        return word;
    if (word == 3 && hone_starts_with(text, "int") && isalpha((unsigned char)*last)) /* unsigned int */
        return word;
    return isspace((unsigned char)*text) ? 1 : 0;
}

static void normalize(const char *text, struct hone_bytes *kept)
{
    while (*text) {
        const char *last = kept->size ? kept->data + kept->size - 1 : "";
        size_t noise = noise_length(text, last), length = HONE_MAX(word_length(text), 1U), used = length;
        while (isdigit((unsigned char)*text) && strchr("uUlL", text[used - 1]))
            used--;
        if (!noise && word_length(text) && (word_length(last) || *last == '>' || *last == ')'))
            hone_bytes_puts(kept, " ");
        if (!noise)
            hone_bytes_append(kept, text, used);
        text += noise ? noise : length;
    }
}

/* The start of what is in brackets just before `end`; else `end`. */
static const char *skip_back(const char *text, const char *end, char open, char close)
{
    for (int depth = 0; end > text && (depth || end[-1] == close);) {
        end--;
        depth += (*end == close) - (*end == open);
        if (!depth)
            break;
    }
    return end;
}

/* From the end, as a result type such as `enable_if<(N)<(8), void>::type` has brackets that do not pair. */
struct hone_name_places hone_name_places(const char *name)
{
    struct hone_name_places places = {.parameters = skip_back(name, name + strlen(name), '(', ')')};
    places.arguments = skip_back(name, places.parameters, '<', '>');
    const char *space = memrchr(name, ' ', (size_t)(places.arguments - name));
    places.qualified = space ? space + 1 : name;
    return places;
}

static struct parts split(const char *name, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    normalize(name, &text);
    struct hone_name_places at = hone_name_places(hone_bytes_text(&text));
    struct parts parts = {
        hone_arena_format(arena, "::%.*s", (int)(at.arguments - at.qualified), at.qualified),
        hone_arena_strndup(arena, at.arguments, (size_t)(at.parameters - at.arguments)),
        hone_arena_strdup(arena, at.parameters),
    };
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
    if (strcmp(typed, mangled) == 0 || strcmp(typed, name) == 0)
        return HONE_FIT_LITERAL;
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
