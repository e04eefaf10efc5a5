/* A source and its quoted headers as tokens, and what its directives say of macros. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/problem/files.h"
#include "io/problem/init/kernel_file.h"

enum {
    MOST_OPEN_BRANCHES = 256,
};

/* Whether the compiler reads a line, or finds a test true. `and` is the lesser of two, and `or` the greater. */
enum certainty {
    NEVER,
    PERHAPS,
    ALWAYS,
};

struct scan {
    struct hone_kernel_file *file;
    struct hone_keyset visited; /* the real paths of files */
    struct hone_keyset names;   /* of macros */
    enum certainty *defined;    /* for each of those */
    size_t defined_capacity;
    struct hone_bytes bodies; /* of macros */
    struct hone_error *error;
};

/* An open conditional. */
struct branch {
    enum certainty reach; /* of its present branch */
    enum certainty taken; /* whether that or an earlier one is chosen */
};

bool hone_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(words, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

const char *hone_kernel_file_token(const struct hone_kernel_file *file, size_t index)
{
    return index < file->token_count ? file->tokens[index] : "";
}

struct hone_macro_use *hone_kernel_file_macro(const struct hone_kernel_file *file, const char *name)
{
    for (size_t m = 0; m < file->macro_count; m++)
        if (strcmp(file->macros[m].name, name) == 0)
            return &file->macros[m];
    return NULL;
}

static struct hone_macro_use *note_macro(struct hone_kernel_file *file, struct hone_span span)
{
    const char *name = hone_arena_strndup(&file->arena, span.start, span.length);
    struct hone_macro_use *macro = hone_kernel_file_macro(file, name);
    if (!macro) {
        macro = HONE_APPEND(file->macros, file->macro_count, file->macro_capacity);
        macro->name = name;
    }
    return macro;
}

static void add_tokens(struct hone_kernel_file *file, const char *at, const char *end)
{
    while (at < end) {
        const char *next = hone_skip_token(at);
        char pair[] = {at[0], at[1], '\0'};
        if (hone_is_one_of(pair, ":: -> == != <= >= += -= *= /= ++ -- && ||"))
            next = at + 2;
        if (!isspace((unsigned char)*at))
            *HONE_APPEND(file->tokens, file->token_count, file->token_capacity) =
                hone_arena_strndup(&file->arena, at, (size_t)(next - at));
        at = next;
    }
}

static void scan_definition(struct scan *scan, const struct hone_directive *directive, bool is_default)
{
    struct hone_span name = hone_identifier_at(directive->rest);
    struct hone_span text = hone_trim(name.start + name.length, directive->end);
    const char *body = text.start, *end = body + text.length;
    struct hone_macro_use *macro = note_macro(scan->file, name);
    bool takes_arguments = name.start[name.length] == '(';
    macro->is_default = is_default && !takes_arguments && end > body && (!macro->value || macro->is_default);
    macro->value = hone_arena_strndup(&scan->file->arena, body, (size_t)(end - body));
    for (struct hone_span formal = hone_next_identifier(body, takes_arguments ? body + strcspn(body, ")\n") : body);
         formal.length; formal = hone_next_identifier(formal.start + formal.length, body + strcspn(body, ")\n")))
        hone_bytes_printf(&scan->bodies, "int %.*s; ", (int)formal.length, formal.start);
    hone_bytes_printf(&scan->bodies, "%s; ", macro->value);
}

/* A tuner defines a parameter for every value, so a name that is only asked `defined` is none. */
static void scan_test(struct scan *scan, const struct hone_directive *directive)
{
    const char *end = directive->end;
    bool asks_defined = false;
    for (struct hone_span name = hone_next_identifier(directive->rest, end); name.length;
         name = hone_next_identifier(name.start + name.length, end)) {
        if (!asks_defined && !hone_span_is(name, "defined") && *hone_skip_spaces(name.start + name.length) != '(')
            note_macro(scan->file, name)->is_tested = true;
        asks_defined = hone_span_is(name, "defined");
        if (hone_span_is(name, "__has_include"))
            return;
    }
}

static bool scan_file(struct scan *scan, const char *path);

static bool scan_include(struct scan *scan, const char *path, const char *quote)
{
    const char *slash = strrchr(path, '/');
    const char *header = hone_arena_format(&scan->file->arena, "%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path,
                                           (int)strcspn(quote + 1, "\"\n"), quote + 1);
    return access(header, F_OK) != 0 || scan_file(scan, header);
}

/* A name that the source has not defined is taken to be undefined, unless it is spelled like a compiler's. */
static enum certainty *defined(struct scan *scan, struct hone_span name)
{
    bool is_new;
    size_t number = hone_names_add(&scan->names, name, &is_new);
    scan->defined = hone_reserve(scan->defined, &scan->defined_capacity, number + 1, sizeof *scan->defined);
    if (is_new && *name.start == '_')
        scan->defined[number] = PERHAPS;
    return &scan->defined[number];
}

/* Knows `!`, `defined`, a name and a number. */
static enum certainty judge_operand(struct scan *scan, struct hone_span text)
{
    const char *end = text.start + text.length;
    struct hone_span name = hone_identifier_at(text.start);
    bool asks_defined = hone_span_is(name, "defined");
    if (text.length && *text.start == '!')
        return ALWAYS - judge_operand(scan, hone_trim(text.start + 1, end));
    if (text.length && strspn(text.start, "0123456789") == text.length)
        return hone_span_is(text, "0") ? NEVER : ALWAYS;
    if (asks_defined)
        name = hone_next_identifier(name.start + name.length, end);
    const char *after = name.start + name.length;
    if (after + strspn(after, " \t)") < end || hone_span_is(name, "true"))
        return PERHAPS;
    return HONE_MIN(*defined(scan, name), asks_defined || hone_span_is(name, HONE_TUNER_MACRO) ? ALWAYS : PERHAPS);
}

/* Knows && and ||, but not parentheses round them. */
static enum certainty judge(struct scan *scan, const struct hone_directive *test)
{
    if (hone_span_is(test->name, "else"))
        return ALWAYS;
    if (!hone_span_is(test->name, "if") && !hone_span_is(test->name, "elif")) {
        enum certainty is_defined = *defined(scan, hone_identifier_at(test->rest));
        return test->name.start[test->name.length - strlen("ndef")] == 'n' ? ALWAYS - is_defined : is_defined;
    }
    enum certainty any = NEVER, all = ALWAYS;
    for (const char *at = test->rest, *end = at; end < test->end; at = end + 2) {
        int depth = 0;
        for (end = at; end < test->end && (depth || !strchr("&|", *end) || end[1] != *end); end++)
            depth += (*end == '(') - (*end == ')');
        enum certainty operand = judge_operand(scan, hone_trim(at, end));
        all = HONE_MIN(all, operand);
        any = *end == '&' ? any : HONE_MAX(any, all);
        all = *end == '&' ? all : ALWAYS;
    }
    return any;
}

static bool mentions(const struct hone_directive *directive, struct hone_span name)
{
    return memmem(directive->start, (size_t)(directive->end - directive->start), name.start, name.length) != NULL;
}

static bool scan_text(struct scan *scan, const char *path, const char *clean)
{
    struct branch *open = hone_arena_alloc(&scan->file->arena, MOST_OPEN_BRANCHES, sizeof *open), *top = open;
    struct hone_directive directive, last_test = {.start = clean, .end = clean};
    bool scanned = true;
    for (top->reach = ALWAYS; scanned && hone_next_directive(clean, &directive); clean = directive.end) {
        bool is_read = top->reach != NEVER, is_definition = hone_span_is(directive.name, "define");
        struct hone_span first = hone_identifier_at(directive.rest);
        if (is_read)
            add_tokens(scan->file, clean, directive.start);
        if (is_definition && (is_read || mentions(&last_test, hone_identifier_at(HONE_TUNER_MACRO)))) {
            bool is_guarded = mentions(&last_test, first) && hone_defined_next(&last_test).start == first.start;
            scan_definition(scan, &directive, is_guarded || !is_read);
        } else if (hone_span_is(directive.name, "if") || hone_span_is(directive.name, "elif")) {
            scan_test(scan, &directive);
        } else if (is_read && hone_span_is(directive.name, "pragma") && hone_unroll_factor(&directive).length) {
            note_macro(scan->file, hone_unroll_factor(&directive))->is_unrolled = true;
        } else if (is_read && hone_span_is(directive.name, "include") && *directive.rest == '"') {
            scanned = scan_include(scan, path, directive.rest);
        }
        if (is_read && (is_definition || hone_span_is(directive.name, "undef")))
            *defined(scan, first) = is_definition ? top->reach : ALWAYS - top->reach;
        if (hone_span_starts(directive.name, "if") && top + 1 < open + MOST_OPEN_BRANCHES)
            (++top)->taken = NEVER;
        if (top > open && hone_span_is(directive.name, "endif")) {
            top--;
        } else if (top > open && (hone_directive_tests(&directive) || hone_span_is(directive.name, "else"))) {
            enum certainty holds = judge(scan, &directive), is_first = HONE_MIN(holds, ALWAYS - top->taken);
            *top = (struct branch){HONE_MIN(top[-1].reach, is_first), HONE_MAX(top->taken, holds)};
        }
        last_test = hone_directive_tests(&directive) ? directive : last_test;
    }
    add_tokens(scan->file, clean, strchr(clean, '\0'));
    return scanned;
}

static bool scan_file(struct scan *scan, const char *path)
{
    char *real = realpath(path, NULL);
    struct hone_span key = {real ? real : path, strlen(real ? real : path)};
    bool is_new;
    hone_names_add(&scan->visited, key, &is_new);
    free(real);
    struct hone_bytes text = {0};
    bool scanned = !is_new || (hone_read_text(path, &text, scan->error) &&
                               scan_text(scan, path, hone_blank_comments(hone_bytes_text(&text), &scan->file->arena)));
    hone_bytes_free(&text);
    return scanned;
}

bool hone_kernel_file_tokens(struct hone_kernel_file *file, const char *path, struct hone_error *error)
{
    struct scan scan = {.file = file, .error = error};
    *defined(&scan, hone_identifier_at(HONE_TUNER_MACRO)) = ALWAYS;
    bool scanned = scan_file(&scan, path);
    file->code_count = file->token_count;
    add_tokens(file, hone_bytes_text(&scan.bodies), hone_bytes_text(&scan.bodies) + scan.bodies.size);
    free(scan.defined);
    hone_keyset_clear(&scan.names);
    hone_keyset_clear(&scan.visited);
    hone_bytes_free(&scan.bodies);
    return scanned;
}

void hone_kernel_file_free(struct hone_kernel_file *file)
{
    free(file->tokens);
    free(file->macros);
    free(file->template_parameters.items);
    free(file->parameters.items);
    free(file->symbols.items);
    free(file->unknowns);
    hone_bytes_free(&file->other_kernels);
    hone_arena_clear(&file->arena);
}
