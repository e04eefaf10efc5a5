/* The pass over one file, which gives the text that the compiler reads in its place. */
#include <stdlib.h>
#include <string.h>

#include "io/problem/source/exported.h"
#include "io/problem/source/gather.h"

struct pass {
    struct hone_scan *scan;
    const struct hone_file *file;
    struct hone_location folder;
    const char *clean; /* the file's text with its comments blanked */
    struct hone_directive directive;
    struct hone_bytes out;
    struct hone_bytes open; /* an 'i' for each open #if, and an 'e' for each #elif that has become #else and #if */
    size_t copied, line;    /* how far the file's text has been taken, and the line there */
    bool is_shifted;        /* a replacement has added or removed lines */
};

#define FORMAT(pass, ...) hone_arena_format(&(pass)->scan->reader->scratch, __VA_ARGS__)

/* A comment in Latin-1 is not UTF-8, which some compilers warn of and others reject. */
static void copy_up_to(struct pass *pass, const char *place)
{
    const char *text = pass->file->text;
    size_t end = (size_t)(place - pass->clean);
    char *to = hone_bytes_extend(&pass->out, end - pass->copied);
    for (bool is_raw = false; pass->copied < end; pass->copied++) {
        size_t at = pass->copied;
        is_raw = pass->clean[at] == ' ' && (is_raw || (at > 0 && pass->clean[at - 1] == 'R' && text[at] == '"'));
        *to++ = (char)((unsigned char)text[at] >= 0x80 && pass->clean[at] == ' ' && !is_raw ? '?' : text[at]);
        pass->line += text[at] == '\n';
    }
}

static void replace_directive(struct pass *pass, const char *replacement)
{
    size_t size = pass->out.size, line = pass->line;
    copy_up_to(pass, pass->directive.end);
    hone_bytes_truncate(&pass->out, size);
    hone_bytes_puts(&pass->out, replacement);
    if (pass->line == line && !strchr(replacement, '\n'))
        return;
    hone_bytes_printf(&pass->out, "\n#line %zu", pass->line + 1);
    pass->is_shifted = true;
}

/* The file's path for messages, as the inside of a string literal. */
static const char *escaped_path(struct pass *pass)
{
    const char *path = hone_t1_shown(pass->scan->reader, pass->file->name);
    char *escaped = hone_arena_alloc(&pass->scan->reader->scratch, 2 * strlen(path) + 1, 1);
    for (char *to = escaped; *path; path++) {
        if (*path == '"' || *path == '\\')
            *to++ = '\\';
        *to++ = (char)((unsigned char)*path < ' ' ? '?' : *path);
    }
    return escaped;
}

static const char *refusal(struct pass *pass, const char *reason)
{
    return FORMAT(pass, "#error \"" HONE_REFUSAL "%s:%zu: %s\"", escaped_path(pass), pass->line, reason);
}

static bool is_whole_number(const struct hone_dimension *dimension)
{
    return dimension->type <= HONE_VALUE_INT && !dimension->spellings;
}

/* An item of hone_program's `replaced_types`, for a body such as 32U or (-0.5f). */
static const char *type_of_number(struct pass *pass, struct hone_span body)
{
    const char *number = FORMAT(pass, "%.*s", (int)body.length, body.start);
    number += strspn(number, "( +-");
    char *suffix, *whole_end;
    (void)strtod(number, &suffix);
    (void)strtoull(number, &whole_end, 0);
    size_t length = strspn(suffix, "uUlLfF");
    if (!strspn(number, ".0123456789") || suffix[length + strspn(suffix + length, ") ")])
        return "";
    if (whole_end == suffix)
        return hone_arena_strndup(pass->scan->reader->arena, suffix, length);
    return strspn(suffix, "fF") ? ".f" : ".";
}

/* A cast to an integer would not do in #if. */
static const char *with_type(struct pass *pass, const char *value, const char *type)
{
    if (*type == '.')
        return FORMAT(pass, type[1] ? "((float)%s)" : "(%s * 1.0)", value);
    return *type ? FORMAT(pass, "(%s + 0%s)", value, type) : value;
}

/* The name becomes a macro only here, so it cannot disturb what is included earlier. A #define with no value is a
 * switch for #ifdef, which 0 turns off. */
static void replace_value(struct pass *pass, uint32_t d, struct hone_span body)
{
    const struct hone_dimension *dimension = &pass->scan->reader->dimensions[d];
    const char *name = dimension->name, *value = FORMAT(pass, HONE_VALUE_PREFIX "%s", name);
    bool is_number = dimension->type <= HONE_VALUE_FLOAT && !dimension->spellings;
    const char *type = is_number ? type_of_number(pass, body) : "";
    const char *define = FORMAT(pass, "#define %s %s", name, with_type(pass, value, type));
    if (!body.length && is_whole_number(dimension)) {
        type = NULL;
        define = FORMAT(pass, "#if %s\n%s\n#endif", value, define);
        hone_bytes_printf(&pass->scan->tests, "%s\n", name);
    }
    replace_directive(pass, FORMAT(pass, "%s\n#define " HONE_REPLACED_PREFIX "%s", define, name));
    if (!pass->scan->is_replaced[d])
        pass->scan->replaced_types[d] = type;
    pass->scan->is_replaced[d] = true;
}

static void refuse_redefinition(struct pass *pass, const char *name, bool can_replace)
{
    const char *cure = can_replace ? "set the parameter's Replace to true to tune this line" : "remove it";
    replace_directive(pass, refusal(pass, FORMAT(pass,
                                                 "this redefines %s, so the value from the problem file would be lost; "
                                                 "%s, put #ifndef %s around it, or if it is another thing than the "
                                                 "parameter set that one's Macro to false",
                                                 name, cure, name)));
}

static void visit_define(struct pass *pass)
{
    struct hone_span name = hone_identifier_at(pass->directive.rest);
    const char *end = pass->directive.end, *after = name.start + name.length;
    const char *text = FORMAT(pass, "%.*s", (int)name.length, name.start);
    struct hone_span body = hone_trim(after, end);
    struct hone_macro *macro = hone_scan_macro(pass->scan, name);
    hone_bytes_printf(&macro->bodies, "%.*s\n", (int)body.length, body.start);
    if (memmem(body.start, body.length, "__has_include", 13))
        pass->scan->compiler_searches = pass->scan->program->has_unseen_tests = true;

    uint32_t d;
    bool is_dimension = hone_layout_find(&pass->scan->reader->problem->layout, text, &d);
    if (is_dimension && *after != '(' && pass->scan->reader->replaces[d])
        replace_value(pass, d, body);
    else if (macro->is_tuned && (*after == '(' || !macro->only_value || !hone_span_is(body, macro->only_value)))
        refuse_redefinition(pass, text, is_dimension && *after != '(');
    for (size_t m = 0; !macro->is_tuned && m < HONE_SIZE_MACRO_COUNT; m++)
        if (hone_span_is(name, hone_size_macros[m])) /* the source's own size wins over hone's */
            replace_directive(pass, FORMAT(pass, "#undef %s\n#define %.*s", text, (int)(end - name.start), name.start));
}

static void visit_pragma(struct pass *pass)
{
    struct hone_t1 *reader = pass->scan->reader;
    struct hone_span name = hone_unroll_factor(&pass->directive);
    uint32_t d;
    if (!hone_layout_find_span(&reader->problem->layout, name.start, name.length, &d))
        return;
    const struct hone_dimension *dimension = &reader->dimensions[d];
    if (!is_whole_number(dimension) || dimension->kind == HONE_DIMENSION_RUNTIME)
        return;
    pass->scan->is_unrolled[d] = true;
    const char *pragma = FORMAT(pass, HONE_UNROLL_PREFIX "%s", dimension->name);
    if (reader->replaces[d]) /* before its #define, the name is something else, such as a template's parameter */
        pragma = FORMAT(pass, "#ifdef %s\n%s\n#else\n#line %zu\n%.*s\n#endif", dimension->name, pragma, pass->line,
                        (int)(pass->directive.end - pass->directive.start), pass->directive.start);
    replace_directive(pass, pragma);
}

/* A compiler would read a macro's absolute path from the disk, unscanned. A string that names no file does no harm. */
static bool visit_computed_include(struct pass *pass)
{
    struct hone_scan *scan = pass->scan;
    struct hone_bytes text = {0};
    hone_bytes_printf(&text, "%.*s\n", (int)(pass->directive.end - pass->directive.rest), pass->directive.rest);
    hone_bytes_puts(&scan->computed, text.data);
    if (!scan->includer_count || scan->includers[scan->includer_count - 1].name != pass->folder.name)
        *HONE_APPEND(scan->includers, scan->includer_count, scan->includer_capacity) = pass->folder;
    hone_scan_expand(scan, &text);
    bool followed = true, is_absolute = false;
    for (const char *at = text.data; followed && !is_absolute && (at = strchr(at + 1, '/'));) {
        const struct hone_file *header = NULL;
        followed = at[-1] != '"' || hone_scan_follow(scan, pass->folder, at - 1, false, &header);
        is_absolute = header || strchr("<(=\n", at[-1]);
    }
    hone_bytes_free(&text);
    if (is_absolute)
        replace_directive(pass, refusal(pass, "a macro gives this header an absolute path, so no copy can stand in for "
                                              "it; write the path in the #include, or give its folder with -I"));
    return followed;
}

static bool visit_include(struct pass *pass)
{
    struct hone_scan *scan = pass->scan;
    const char *rest = pass->directive.rest;
    if (*rest != '"' && *rest != '<')
        return visit_computed_include(pass);
    bool is_next = hone_span_is(pass->directive.name, "include_next");
    const struct hone_file *header;
    if (!hone_scan_follow(scan, pass->folder, rest, is_next, &header))
        return false;
    /* An #include_next goes on from the folder in which the compiler found its file, so the compiler must find it. */
    bool is_searched = header && (is_next || strstr(header->text, "include_next"));
    scan->compiler_searches |= is_searched;
    if (header && (!is_searched || rest[1] == '/'))
        replace_directive(pass, FORMAT(pass, "#include \"%s\"", hone_copy_path(scan->reader, header->name)));
    return true;
}

/* The directive's test as an expression, with 1 for each __has_include of a user's header. For a header that starts
 * with a trap it has `if_trapped` instead, and sets `trap` to that header's text. */
static bool rewrite_test(struct pass *pass, const char *if_trapped, const char **test, const char **trap)
{
    const struct hone_directive *directive = &pass->directive;
    const char *from = directive->rest, *word = directive->name.start + directive->name.length - strlen("def");
    *test = strncmp(word, "def", 3) != 0 ? "" : word[-1] == 'n' ? "!defined " : "defined ";
    for (const char *at = from; (at = memmem(at, (size_t)(directive->end - at), "__has_include", 13)); at++) {
        const char *open = hone_skip_spaces(at + 13), *operand = *open == '(' ? hone_skip_spaces(open + 1) : "";
        const char *close = *operand == '"' || *operand == '<' ? strpbrk(hone_skip_token(operand), ")\n") : NULL;
        const struct hone_file *header = NULL;
        if (hone_identifier_length(operand))
            pass->scan->compiler_searches = pass->scan->program->has_unseen_tests = true;
        if (at >= from && close && *close == ')' &&
            !hone_scan_follow(pass->scan, pass->folder, operand, false, &header))
            return false;
        if (!header)
            continue;
        bool is_trapped = hone_starts_with(header->text, HONE_TRAP);
        *trap = is_trapped ? header->text : *trap;
        *test = FORMAT(pass, "%s%.*s%s", *test, (int)(at - from), from, is_trapped ? if_trapped : "1");
        from = close + 1;
    }
    *test = FORMAT(pass, "%s%.*s", *test, (int)(directive->end - from), from);
    return true;
}

static const char *why_no_macro(struct hone_t1 *reader, const struct hone_dimension *dimension)
{
    if (dimension->kind == HONE_DIMENSION_RUNTIME)
        return "it is a Runtime axis; pass it as an argument, or make its Kind Constant";
    if (hone_t1_member(reader, reader->dimension_nodes[dimension - reader->dimensions], "Macro").json)
        return "its Macro is false; remove that key, or this test";
    return "KernelName names it; test it with a plain if, or set its Macro to true";
}

static bool has_identifier(const char *text, const char *end, const char *name)
{
    struct hone_span word = hone_next_identifier(text, end);
    while (word.length && !hone_span_is(word, name))
        word = hone_next_identifier(word.start + word.length, end);
    return word.length > 0;
}

/* Lines that refuse a test of a dimension that is no macro, which the preprocessor takes for 0. Only the compiler knows
 * whether the test's macros lead to one, so it tries the test with the name defined as an invalid ##. GCC and Clang
 * then quote the operands, and NVRTC quotes the test's line, so the reason stands in both. */
static const char *guard_test(struct pass *pass, const char *test)
{
    struct hone_t1 *reader = pass->scan->reader;
    const char *guard = "", *header = strstr(test, "__has_include");
    struct hone_bytes reached = {0};
    hone_bytes_printf(&reached, "%s\n", test);
    hone_scan_expand(pass->scan, &reached);
    for (uint32_t d = 0; d < reader->problem->layout.count; d++) {
        const char *name = reader->dimensions[d].name;
        if (pass->scan->program->is_macro[d] || !has_identifier(reached.data, reached.data + reached.size, name) ||
            hone_span_is(hone_defined_next(&pass->directive), name))
            continue;
        const char *reason = FORMAT(pass, "this tests %s, which is no macro because %s", name,
                                    why_no_macro(reader, &reader->dimensions[d]));
        const char *lines = refusal(pass, reason), *quoted = strchr(lines, '"');
        if (!has_identifier(test, header ? header : strchr(test, '\0'), name))
            lines = FORMAT(pass,
                           "#define %s + ## %s\n#ifdef __CUDACC_RTC__\n#if 0 && (%s) // %s\n#endif\n"
                           "#elif !defined %s && (%s)\n#endif\n#undef %s",
                           name, quoted, test, quoted, name, test, name);
        guard = FORMAT(pass, "%s#ifndef %s\n%s\n#endif\n", guard, name, lines);
    }
    hone_bytes_free(&reached);
    return guard;
}

/* A test whose outcome depends on a trapped header's presence gets a branch in front of it that holds the trap. */
static bool visit_test(struct pass *pass)
{
    const struct hone_directive *directive = &pass->directive;
    const char *test, *without, *trap = NULL;
    if (!rewrite_test(pass, "1", &test, &trap) || !rewrite_test(pass, "0", &without, &trap))
        return false;
    hone_bytes_printf(&pass->scan->tests, "%s\n", test);
    const char *guard = pass->scan->guards_tests ? guard_test(pass, test) : "";
    bool is_elif = *directive->name.start == 'e';
    hone_bytes_puts(&pass->open, !is_elif ? "i" : *guard ? "e" : "");
    if (trap)
        test = FORMAT(pass, "!(%s) != !(%s)\n%.*s\n#elif %s", test, without, (int)strcspn(trap, "\n"), trap, test);
    if (*guard)
        replace_directive(pass, FORMAT(pass, "%s%s#if %s", is_elif ? "#else\n" : "", guard, test));
    else if (memmem(directive->rest, (size_t)(directive->end - directive->rest), "__has_include", 13))
        replace_directive(pass, FORMAT(pass, "#%s %s", is_elif ? "elif" : "if", test));
    return true;
}

/* Whether the name stands where no number can: between a word and =, or after a word of a type. `LOG(TILE = 8)` may be
 * a macro's argument. */
static bool is_declared(struct hone_span before, struct hone_span name)
{
    const char *next = hone_skip_spaces(name.start + name.length);
    bool is_typed = false;
    static const char *const types[] = {"int", "unsigned", "long", "bool", "size_t"};
    for (size_t t = 0; t < HONE_COUNT_OF(types); t++)
        is_typed |= hone_span_is(before, types[t]);
    return hone_skip_spaces(before.start + before.length) == name.start &&
           (is_typed || (next[0] == '=' && next[1] != '='));
}

/* Of a declaration of a parameter's name, the compiler would only say that it expects an identifier. */
static void visit_code(struct pass *pass, const char *end)
{
    struct hone_t1 *reader = pass->scan->reader;
    uint32_t d;
    for (struct hone_span before = {pass->clean + pass->copied, 0}, name;
         (name = hone_next_identifier(before.start + before.length, end)).length; before = name) {
        if (!is_declared(before, name) ||
            !hone_layout_find_span(&reader->problem->layout, name.start, name.length, &d) ||
            !pass->scan->program->is_macro[d] || !is_whole_number(&reader->dimensions[d]))
            continue;
        const char *newline = memrchr(pass->clean, '\n', (size_t)(name.start - pass->clean));
        const char *text = reader->dimensions[d].name;
        copy_up_to(pass, newline ? newline + 1 : pass->clean);
        const char *reason =
            FORMAT(pass,
                   "this declares %s, which the problem file defines as a macro; to tune a constant, put "
                   "#ifndef %s around it; if it is another thing, rename the parameter or set its Macro to false",
                   text, text);
        hone_bytes_printf(&pass->out, "#ifdef %s\n%s\n#endif\n#line %zu\n", text, refusal(pass, reason), pass->line);
        pass->is_shifted = true;
    }
    copy_up_to(pass, end);
}

static bool visit(struct pass *pass)
{
    struct hone_span name = pass->directive.name;
    bool visited = true;
    visit_code(pass, pass->directive.start);
    if (hone_span_starts(name, "include"))
        visited = visit_include(pass);
    else if (hone_span_is(name, "define"))
        visit_define(pass);
    else if (hone_span_is(name, "pragma"))
        visit_pragma(pass);
    else if (hone_directive_tests(&pass->directive))
        visited = visit_test(pass);
    copy_up_to(pass, pass->directive.end);
    while (hone_span_is(name, "endif") && pass->open.size && pass->open.data[--pass->open.size] == 'e')
        hone_bytes_puts(&pass->out, "\n#endif");
    /* A compiler ignores the #line after a replacement in a branch that it skips. */
    if (pass->is_shifted && (hone_span_starts(name, "el") || hone_span_is(name, "endif")))
        hone_bytes_printf(&pass->out, "\n#line %zu", pass->line + 1);
    return visited;
}

bool hone_scan_file(struct hone_scan *scan, const struct hone_file *file, struct hone_location folder,
                    const char **text)
{
    if (hone_is_exported(file)) {
        *text = hone_exported_without_winners(file->text, scan->reader->arena);
        return true;
    }
    struct pass pass = {scan, file, folder, hone_blank_comments(file->text, &scan->reader->scratch), .line = 1};
    hone_bytes_printf(&pass.out, "#line 1 \"%s\"\n", escaped_path(&pass));
    bool scanned = true;
    for (const char *at = pass.clean; scanned && hone_next_directive(at, &pass.directive); at = pass.directive.end)
        scanned = visit(&pass);
    visit_code(&pass, strchr(pass.clean, '\0'));
    hone_bytes_puts(&pass.out, pass.out.data[pass.out.size - 1] == '\n' ? "" : "\n");
    *text = hone_arena_strdup(scan->reader->arena, pass.out.data);
    hone_bytes_free(&pass.out);
    hone_bytes_free(&pass.open);
    return scanned;
}
