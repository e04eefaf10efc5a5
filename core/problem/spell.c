#include "core/problem/spell.h"

#include <ctype.h>
#include <string.h>

/* Each is one word, so that `T(0)` is a cast. The names with hone_ come from device/workloads.h. */
static const struct {
    const char *c, *opencl;
} type_spellings[HONE_TYPE_KIND_COUNT] = {
    [HONE_TYPE_BOOL] = {"hone_bool", "uchar"},      [HONE_TYPE_INT8] = {"hone_int8", "char"},
    [HONE_TYPE_INT16] = {"short", "short"},         [HONE_TYPE_INT32] = {"int", "int"},
    [HONE_TYPE_INT64] = {"hone_int64", "long"},     [HONE_TYPE_INT128] = {"hone_int128", NULL},
    [HONE_TYPE_UINT8] = {"hone_uint8", "uchar"},    [HONE_TYPE_UINT16] = {"hone_uint16", "ushort"},
    [HONE_TYPE_UINT32] = {"unsigned", "uint"},      [HONE_TYPE_UINT64] = {"hone_uint64", "ulong"},
    [HONE_TYPE_UINT128] = {"hone_uint128", NULL},   [HONE_TYPE_HALF] = {"hone_half", "half"},
    [HONE_TYPE_BFLOAT16] = {"hone_bfloat16", NULL}, [HONE_TYPE_FLOAT32] = {"float", "float"},
    [HONE_TYPE_FLOAT64] = {"double", "double"},     [HONE_TYPE_E4M3] = {"hone_e4m3", NULL},
    [HONE_TYPE_E5M2] = {"hone_e5m2", NULL},
};

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

const char *hone_skip_token(const char *text)
{
    const char *end = text;
    while (is_word(*end) || (*end == '\'' && isdigit((unsigned char)*text) && is_word(end[1])))
        end++;
    for (const char *c = text + 1; (*text == '"' || *text == '\'') && *c && *c != '\n'; c += 1 + (*c == '\\' && c[1]))
        if (*c == *text)
            return c + 1;
    return HONE_MAX(end, text + (*text != '\0'));
}

size_t hone_identifier_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

bool hone_is_identifier(const char *text)
{
    return *text && !text[hone_identifier_length(text)];
}

bool hone_layout_find_span(const struct hone_layout *layout, const char *name, size_t length, uint32_t *index)
{
    for (*index = 0; *index < layout->count; ++*index) {
        const char *known = layout->dimensions[*index].name;
        if (strncmp(known, name, length) == 0 && !known[length])
            return true;
    }
    return false;
}

const char *hone_type_spelling(enum hone_type_kind kind, enum hone_language language)
{
    if (language == HONE_LANGUAGE_C && hone_is_fp8(kind))
        return NULL;
    return language == HONE_LANGUAGE_OPENCL ? type_spellings[kind].opencl : type_spellings[kind].c;
}

void hone_spell_value(struct hone_value value, struct hone_bytes *text)
{
    if (value.kind != HONE_VALUE_LIST) {
        hone_value_format(value.kind == HONE_VALUE_BOOL ? hone_int(value.integer) : value, text);
        return;
    }
    for (uint32_t i = 0; i < value.count; i++) {
        hone_bytes_puts(text, i ? ", " : "");
        hone_spell_value(value.items[i], text);
    }
}

static void spell_type(const char *name, struct hone_type type, enum hone_language language, struct hone_bytes *text)
{
    if (!hone_type_spelling(type.kind, language))
        hone_bytes_puts(text, name);
    else if (type.lanes == 1)
        hone_bytes_puts(text, hone_type_spelling(type.kind, language));
    else if (type.roles == HONE_LANES_COMPLEX && language != HONE_LANGUAGE_OPENCL)
        hone_bytes_printf(text, "hone_%s", hone_type_name(type));
    else /* CUDA, HIP and OpenCL all build a vector's name on OpenCL's name of the scalar. */
        hone_bytes_printf(text, "%s%u", hone_type_spelling(type.kind, HONE_LANGUAGE_OPENCL), hone_value_lanes(type));
}

void hone_spell_choice(const struct hone_dimension *dimension, hone_choice choice, enum hone_language language,
                       struct hone_bytes *text)
{
    struct hone_value value = dimension->values[choice];
    enum hone_operation_kind operation =
        dimension->kind == HONE_DIMENSION_OPERATION ? hone_operation_parse(value.string) : HONE_OPERATION_OTHER;
    if (dimension->spellings && dimension->spellings[choice])
        hone_bytes_puts(text, dimension->spellings[choice]);
    else if (dimension->types)
        spell_type(value.string, dimension->types[choice], language, text);
    else if (operation != HONE_OPERATION_OTHER)
        hone_bytes_printf(text, "hone_%s", hone_operation_names[operation]);
    else
        hone_spell_value(value, text);
}

size_t hone_option_length(const char *text)
{
    size_t length = strcspn(text, " \n");
    const char *equals = memchr(text, '=', length), *quote = equals && !strchr("\"'", *text) ? equals + 1 : text;
    const char *closing = *quote == '"' || *quote == '\'' ? memchr(quote + 1, *quote, strcspn(quote + 1, "\n")) : NULL;
    if (closing && closing >= text + length)
        length = (size_t)(closing - text) + strcspn(closing, " \n");
    bool has_value = *text != '-' || equals || (length > 2 && strchr("ILD", text[1]));
    for (size_t at = length; has_value && text[at] && text[at] != '\n'; at++) {
        if (text[at] == ' ' && text[at + 1] == '-' && !strchr(" \n", text[at + 2]))
            break;
        length = text[at] == ' ' ? length : at + 1;
    }
    return length;
}

bool hone_find_mention(const char *text, struct hone_mention *mention)
{
    const char *name = text;
    while (*name && !hone_identifier_length(name))
        name = isdigit((unsigned char)*name) ? hone_skip_token(name) : name + 1;
    size_t length = hone_identifier_length(name);
    bool braced = name > text && name[-1] == '{' && name[length] == '}';
    *mention = (struct hone_mention){name - braced, name + length + braced, name, length, braced};
    return length > 0;
}

void hone_spell_pattern(const char *pattern, bool bare, const struct hone_layout *layout, const hone_choice *point,
                        enum hone_language language, struct hone_bytes *text)
{
    for (struct hone_mention mention; hone_find_mention(pattern, &mention); pattern = mention.end) {
        uint32_t d = 0;
        bool replaced = (bare || mention.braced) && hone_layout_find_span(layout, mention.name, mention.length, &d);
        hone_bytes_append(text, pattern, (size_t)((replaced ? mention.start : mention.end) - pattern));
        if (replaced)
            hone_spell_choice(&layout->dimensions[d], point[d], language, text);
    }
    hone_bytes_puts(text, pattern);
}
