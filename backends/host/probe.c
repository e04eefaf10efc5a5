#include "backends/host/probe.h"

#include <string.h>

#include "core/problem/spell.h"

#define EXPORTED "__attribute__((visibility(\"default\"))) "

#define NO_FLOAT "\"" HONE_REFUSAL "%s does not return a float, as ReturnsTime says; return its milliseconds as one\""

struct token {
    const char *text;
    size_t length; /* 0 at the end */
};

/* The token after `token` in preprocessed C: a word, a literal or one other character. Pragmas are passed over. */
static struct token next(struct token token)
{
    const char *start = token.text + token.length;
    while (*(start += strspn(start, " \t\r\n\f\v")) == '#')
        start += strcspn(start, "\n");
    return (struct token){start, (size_t)(hone_skip_token(start) - start)};
}

static bool is(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

/* The bracket that closes `token`, or `token` itself if it opens nothing. */
static struct token closing(struct token token)
{
    for (int depth = 0; token.length; token = next(token)) {
        depth += (strchr("([{", *token.text) != NULL) - (strchr(")]}", *token.text) != NULL);
        if (depth <= 0)
            break;
    }
    return token;
}

/* The parenthesis that opens the arguments of the function's definition. */
static struct token find_definition(const char *preprocessed, const char *kernel)
{
    struct token token = next((struct token){preprocessed, 0});
    for (; token.length; token = next(closing(token)))
        if (is(token, kernel) && is(next(token), "(") && is(next(closing(next(token))), "{"))
            return next(token);
    return token;
}

/* Appends a typedef of `name` for the argument that starts at `token`, and returns the token that ends it. A pointer
 * or an array becomes `void *`, as its bounds may name other arguments; else the name is the last word. */
static struct token declare(struct token token, const char *name, struct hone_bytes *probe)
{
    struct token first = token, last_word = token;
    bool is_pointer = false;
    for (; token.length && !is(token, ",") && !is(token, ")"); token = next(closing(token))) {
        if (is(token, "__attribute__") || is(token, "__typeof__") || is(token, "typeof"))
            token = next(token);
        else if (is(token, "*") || is(token, "[") || (is(token, "(") && is(next(token), "*")))
            is_pointer = true;
        else if (hone_identifier_length(token.text))
            last_word = token;
    }
    if (is(first, "register"))
        first = next(first);
    if (is_pointer) {
        hone_bytes_printf(probe, "typedef void *%s;\n", name);
        return token;
    }
    hone_bytes_printf(probe, "typedef %.*s %s;\n", (int)(last_word.text - first.text), first.text, name);
    /* The compiler confirms that reading, which is wrong for "..." and for an argument with no name. */
    hone_bytes_printf(probe, "_Static_assert(__builtin_types_compatible_p(void(%.*s), void(%s)), \"\");\n",
                      (int)(token.text - first.text), first.text, name);
    return token;
}

void hone_probe_c(const char *preprocessed, const char *kernel, bool returns_time, struct hone_bytes *probe)
{
    struct token token = find_definition(preprocessed, kernel);
    if (!token.length)
        return;
    if (is(next(token), "void") && is(next(next(token)), ")"))
        token = next(token);

    struct hone_bytes formals = {0}, values = {0}, name = {0};
    unsigned count = 0;
    for (; token.length && !is(token, ")") && !is(next(token), ")"); count++) {
        hone_bytes_truncate(&name, 0);
        hone_bytes_printf(&name, "hone_formal_%u_%s", count, kernel);
        token = declare(next(token), name.data, probe);
        hone_bytes_printf(&formals, ", __builtin_classify_type(*(%s *)0), sizeof(%s)", name.data, name.data);
        hone_bytes_printf(&values, "%s*(%s *)hone_values[%u]", count ? ", " : "", name.data, count);
    }
    hone_bytes_printf(probe, EXPORTED "const unsigned " HONE_PROBE_FORMALS "%s[] = {%u%s};\n", kernel, count,
                      hone_bytes_text(&formals));
    if (returns_time)
        hone_bytes_printf(probe,
                          "extern void **hone_values;\n"
                          "_Static_assert(__builtin_types_compatible_p(__typeof__(%s(%s)), float), " NO_FLOAT ");\n",
                          kernel, hone_bytes_text(&values), kernel);
    /* The volatile pointer keeps the kernel from being compiled a second time, inline. */
    hone_bytes_printf(probe,
                      EXPORTED "%s " HONE_PROBE_CALL "%s(void **hone_values) "
                               "{ __typeof__(%s) *volatile hone_kernel = %s; %s hone_kernel(%s); }\n",
                      returns_time ? "float" : "void", kernel, kernel, kernel, returns_time ? "return" : "",
                      hone_bytes_text(&values));
    hone_bytes_free(&formals);
    hone_bytes_free(&values);
    hone_bytes_free(&name);
}

void hone_probe_cxx(const char *kernel, bool returns_time, struct hone_bytes *probe)
{
    hone_bytes_printf(
        probe, "extern \"C\" " EXPORTED "const auto " HONE_PROBE_FORMALS "%s = hone_probe::hone_describe(&%s);\n",
        kernel, kernel);
    if (returns_time)
        hone_bytes_printf(probe, "static_assert(hone_probe::hone_gives_float(&%s), " NO_FLOAT ");\n", kernel, kernel);
    hone_bytes_printf(probe,
                      "extern \"C\" " EXPORTED "%s " HONE_PROBE_CALL
                      "%s(void **hone_values) { %s hone_probe::hone_call(&%s, hone_values); }\n",
                      returns_time ? "float" : "void", kernel, returns_time ? "return" : "", kernel);
}
