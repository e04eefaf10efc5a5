#include "core/expr/tree.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const keywords[] = {"and", "or", "not", "in", "if", "else", "for"};
static const char *const pairs[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};

bool hone_token_is(const struct hone_token *token, const char *text)
{
    return strncmp(token->start, text, token->length) == 0 && text[token->length] == '\0';
}

static bool is_one_of(const struct hone_token *token, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (hone_token_is(token, texts[i]))
            return true;
    return false;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_name(char c)
{
    return isalpha((unsigned char)c) || c == '_';
}

static bool continues_name(char c)
{
    return starts_name(c) || is_digit(c);
}

static void read_word(struct hone_token *token)
{
    const char *end = token->start;
    while (continues_name(*end) || (*end == '.' && starts_name(end[1])))
        end++;
    token->length = (size_t)(end - token->start);
    token->kind = is_one_of(token, keywords, HONE_COUNT_OF(keywords)) ? HONE_TOKEN_SYMBOL : HONE_TOKEN_NAME;
    bool truth = hone_token_is(token, "True") || hone_token_is(token, "true");
    if (truth || hone_token_is(token, "False") || hone_token_is(token, "false")) {
        token->kind = HONE_TOKEN_LITERAL;
        token->value = hone_bool(truth);
    }
}

static int number_base(const char *text)
{
    int letter = text[0] == '0' ? tolower((unsigned char)text[1]) : 0;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

/* A copy without the underscores that stand between digits. */
static char *without_separators(const char *text, const char *end, int base, struct hone_arena *arena)
{
    char *digits = hone_arena_alloc(arena, (size_t)(end - text) + 1, 1), *to = digits;
    for (const char *at = text; at < end; at++)
        if (*at != '_' || (base == 10 ? !is_digit(at[-1]) || !is_digit(at[1]) : !isxdigit((unsigned char)at[1])))
            *to++ = *at;
    return digits;
}

static bool read_number(struct hone_token *token, struct hone_arena *arena, struct hone_error *error)
{
    int base = number_base(token->start);
    const char *end = token->start;
    while (continues_name(*end) || *end == '.' ||
           (base == 10 && (*end == '+' || *end == '-') && (end[-1] == 'e' || end[-1] == 'E')))
        end++;
    token->kind = HONE_TOKEN_LITERAL;
    token->length = (size_t)(end - token->start);

    char *digits = without_separators(token->start + (base == 10 ? 0 : 2), end, base, arena), *rest;
    bool is_real = base == 10 && strpbrk(digits, ".eE");
    errno = 0;
    token->value = is_real ? hone_float(strtod(digits, &rest)) : hone_int(strtoll(digits, &rest, base));
    int shown = (int)HONE_MIN(token->length, 40);
    if (rest == digits || *rest || strpbrk(digits, "xX"))
        return hone_fail(error, HONE_FAULT_INPUT, "%.*s is not a number; write one as Python does, with no suffix",
                         shown, token->start);
    if (!is_real && errno == ERANGE)
        return hone_fail(error, HONE_FAULT_INPUT, "%.*s does not fit in 64 bits", shown, token->start);
    if (!is_real && base == 10 && digits[0] == '0' && token->value.integer != 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%.*s has a leading zero; remove it, or write 0o for octal", shown,
                         token->start);
    return true;
}

static bool read_string(struct hone_token *token, struct hone_arena *arena, struct hone_error *error)
{
    static const char escapes[] = "\\'\"ntr", meanings[] = "\\'\"\n\t\r";
    const char *end = token->start + 1;
    while (*end && *end != *token->start)
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return hone_fail(error, HONE_FAULT_INPUT, "this string has no closing quote");
    token->kind = HONE_TOKEN_LITERAL;
    token->length = (size_t)(end + 1 - token->start);

    char *to = hone_arena_alloc(arena, token->length, 1);
    token->value = hone_string(to);
    for (const char *at = token->start + 1; at < end; at++) {
        if (*at != '\\') {
            *to++ = *at;
            continue;
        }
        const char *escape = strchr(escapes, *++at);
        if (!escape)
            return hone_fail(error, HONE_FAULT_INPUT, "a string's escapes are \\\\, \\', \\\", \\n, \\t and \\r");
        *to++ = meanings[escape - escapes];
    }
    return true;
}

static bool read_symbol(struct hone_token *token, struct hone_error *error)
{
    if (!ispunct((unsigned char)*token->start))
        return hone_fail(error, HONE_FAULT_INPUT, "this character is not ASCII or cannot be seen; type it again");
    token->kind = HONE_TOKEN_SYMBOL;
    token->length = token->start[1] ? 2 : 1;
    if (!is_one_of(token, pairs, HONE_COUNT_OF(pairs)))
        token->length = 1;
    return true;
}

bool hone_token_read(const char *text, struct hone_arena *arena, struct hone_token *token, struct hone_error *error)
{
    while (isspace((unsigned char)*text))
        text++;
    *token = (struct hone_token){.kind = HONE_TOKEN_END, .start = text};
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return read_number(token, arena, error);
    if (*text == '\'' || *text == '"')
        return read_string(token, arena, error);
    if (starts_name(*text))
        read_word(token);
    else if (*text)
        return read_symbol(token, error);
    return true;
}
