#include "io/problem/source/strip.h"

#include <ctype.h>

#include "io/problem/source/lexer.h"

struct stripping {
    struct hone_bytes *out;
    size_t directive; /* where the open directive goes on after its # in `out`; else 0 */
    uint32_t tokens;  /* of this line so far */
    bool has_gap;     /* since the last token */
};

static bool is_word_part(char c)
{
    return !ispunct((unsigned char)c) || strchr("_$\\'\"", c);
}

/* Whether `next` may go on the token that ends at `last`, when nothing stands between them. */
static bool may_join(const char *last, char next)
{
    static const char pairs[] =
        "++ -- && || << >> <= >= == != += -= *= /= %= &= |= ^= -> => :: ## .. .* // /* <: :> <% %> %:";
    return (is_word_part(*last) && is_word_part(next)) || strstr(pairs, (char[]){*last, next, '\0'}) ||
           (*last == '>' && next == '*' && last[-1] == '-');
}

/* As hone_skip_token, but it takes whole a number, a raw string, and the line after a lone quote. */
static const char *skip_whole_token(const char *text, const char *at)
{
    const char *raw = *at == '"' ? hone_skip_blank(text, at) : NULL, *end = raw ? raw : hone_skip_token(at);
    bool is_number = isdigit((unsigned char)at[*at == '.']);
    while (is_number &&
           (*end == '.' || isalnum((unsigned char)*end) || (*end && strchr("+-", *end) && strchr("eEpP", end[-1]))))
        end = hone_skip_token(end);
    return (*at == '\'' || *at == '"') && end == at + 1 ? strchrnul(at, '\n') : end;
}

static bool is_in_define(const struct stripping *stripping)
{
    return stripping->directive && hone_starts_with(stripping->out->data + stripping->directive, "define");
}

/* A space after a macro's name tells its body from its parameters. */
static void separate(struct stripping *stripping, char next)
{
    struct hone_bytes *out = stripping->out;
    if (!stripping->tokens && next == '#') {
        hone_bytes_puts(out, "\n");
        stripping->directive = out->size + 1;
    } else if (stripping->directive) {
        bool follows_name = is_in_define(stripping) && stripping->tokens == 3;
        if (stripping->has_gap && (follows_name || may_join(out->data + out->size - 1, next)))
            hone_bytes_puts(out, " ");
    } else if (!stripping->has_gap && may_join(out->data + out->size - 2, next)) {
        hone_bytes_truncate(out, out->size - 1);
    }
}

static void add_token(struct stripping *stripping, struct hone_span token, const struct hone_keyset *numbered,
                      size_t line)
{
    struct hone_bytes *out = stripping->out;
    separate(stripping, *token.start);
    hone_bytes_append(out, token.start, token.length);
    for (char *c = out->data + out->size - token.length; (c = strchr(c, '\n'));)
        *c = '\v'; /* so that no line of a raw string looks like a directive */
    if (hone_names_have(numbered, token) && !is_in_define(stripping))
        hone_bytes_printf(out, "/*%zu*/", line);
    hone_bytes_puts(out, stripping->directive ? "" : " ");
    stripping->tokens++;
    stripping->has_gap = false;
}

static void end_line(struct stripping *stripping)
{
    hone_bytes_puts(stripping->out, stripping->directive ? "\n" : "");
    *stripping = (struct stripping){stripping->out, .has_gap = true};
}

void hone_strip_layout(const char *text, const struct hone_keyset *numbered, struct hone_bytes *stripped)
{
    struct stripping stripping = {stripped, .has_gap = true};
    size_t line = 1;
    hone_bytes_puts(stripped, " "); /* may_join looks back */
    for (const char *at = text, *end; *at; at = end) {
        if (*at == '\n') {
            end = at + 1;
            end_line(&stripping);
        } else if ((end = isspace((unsigned char)*at) ? at + 1 : *at == '"' ? NULL : hone_skip_blank(text, at))) {
            stripping.has_gap |= *at != '\\';
        } else {
            end = skip_whole_token(text, at);
            add_token(&stripping, (struct hone_span){at, (size_t)(end - at)}, numbered, line);
        }
        for (const char *c = at; c < end; c++)
            line += *c == '\n';
    }
    end_line(&stripping);
}
