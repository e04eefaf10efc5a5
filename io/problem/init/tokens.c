/* A source and the user's headers as tokens, and what its directives say of macros. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/problem/files.h"
#include "io/problem/init/kernel_file.h"

enum {
    MOST_OPEN_BRANCHES = 256,
    MOST_NEGATIONS = 16,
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
    struct hone_bytes bodies; /* of each macro: its parameters and its body, each ending in NUL */
    struct hone_error *error;
};

/* An open conditional. */
struct branch {
    enum certainty reach; /* of its present branch */
    enum certainty taken; /* whether that or an earlier one is chosen */
    size_t first_token;   /* of its present branch */
    size_t first_test;
    bool follows_code; /* an earlier branch may be read too */
};

struct hone_macro_use *hone_kernel_file_macro(const struct hone_kernel_file *file, const char *name)
{
    size_t number = hone_names_find(&file->macro_names, hone_identifier_at(name));
    return number == HONE_ABSENT ? NULL : &file->macros[number];
}

static const char *skip_number(const char *at)
{
    while (isalnum((unsigned char)*at) || *at == '.' || (*at == '\'' && isalnum((unsigned char)at[1])))
        at += 1 + (strchr("eE", *at) && at[1] && strchr("+-", at[1]));
    return at;
}

static struct hone_tokens add_tokens(struct hone_kernel_file *file, const char *at, const char *end)
{
    size_t first = file->token_count;
    while (at < end) {
        const char *next = isdigit((unsigned char)at[*at == '.']) ? skip_number(at) : hone_skip_token(at);
        char pair[] = {at[0], at[1], '\0'};
        if (hone_is_one_of(pair, ":: -> == != <= >= += -= *= /= ++ -- && ||"))
            next = at + 2;
        if (!isspace((unsigned char)*at))
            *HONE_APPEND(file->tokens, file->token_count, file->token_capacity) =
                hone_arena_strndup(&file->arena, at, (size_t)(next - at));
        at = next;
    }
    return (struct hone_tokens){first, file->token_count};
}

static void scan_definition(struct scan *scan, const struct hone_directive *directive, bool is_guarded, bool is_read)
{
    struct hone_kernel_file *file = scan->file;
    struct hone_span name = hone_identifier_at(directive->rest);
    const char *open = name.start + name.length, *close = *open == '(' ? open + strcspn(open, ")\n") : open;
    struct hone_span body = hone_trim(HONE_MIN(close + (close > open), directive->end), directive->end);
    size_t number = hone_names_add(&file->macro_names, name, NULL);
    file->macros = hone_reserve(file->macros, &file->macro_capacity, number + 1, sizeof *file->macros);
    struct hone_macro_use *macro = &file->macros[number];
    const char *value = close > open ? "" : hone_arena_strndup(&file->arena, body.start, body.length);
    *macro = (struct hone_macro_use){
        .name = hone_arena_strndup(&file->arena, name.start, name.length),
        .value = value,
        .definition = file->definition_count,
        .is_default = (is_guarded || !is_read) && *value && (!macro->value || macro->is_default),
        .is_withheld = !is_read,
        .is_branched = macro->is_branched || (macro->value && strcmp(macro->value, value) != 0),
    };
    *HONE_APPEND(file->definitions, file->definition_count, file->definition_capacity) =
        (struct hone_definition){.kind = HONE_DEFINES_MACRO, .name = macro->name};
    for (struct hone_span formal = hone_next_identifier(open, close); formal.length;
         formal = hone_next_identifier(formal.start + formal.length, close))
        hone_bytes_printf(&scan->bodies, "int %.*s, ", (int)formal.length, formal.start);
    hone_bytes_printf(&scan->bodies, "%c%.*s;%c", '\0', (int)body.length, body.start, '\0');
}

static struct hone_test *add_test(struct hone_kernel_file *file, struct hone_span text)
{
    struct hone_test *test = HONE_APPEND(file->tests, file->test_count, file->test_capacity);
    *test = (struct hone_test){.text = hone_arena_strndup(&file->arena, text.start, text.length),
                               .code = {file->token_count, 0},
                               .first_macro = file->definition_count};
    return test;
}

/* Where each branch opens or closes the same block, only the first does so among the tokens. */
static void close_branch(struct hone_kernel_file *file, struct branch *branch, const struct hone_directive *directive)
{
    int depth = 0;
    for (size_t t = branch->first_token; branch->follows_code && t < file->token_count; t++)
        depth += hone_is_at(file, t, "{") - hone_is_at(file, t, "}");
    for (size_t t = branch->first_token; depth && t < file->token_count; t++)
        file->tokens[t] = hone_is_at(file, t, "{ }") ? ";" : file->tokens[t];
    branch->follows_code |= file->token_count > branch->first_token;
    for (struct hone_test *test = file->tests + branch->first_test; test < file->tests + file->test_count; test++) {
        if (test->code.end)
            continue;
        test->has_else |= hone_span_is(directive->name, "else");
        test->end_macro = file->definition_count;
        test->code.end = hone_span_is(directive->name, "endif") ? file->token_count : 0;
    }
}

static bool scan_file(struct scan *scan, const char *path);

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool scan_include(struct scan *scan, const char *path, const char *operand)
{
    struct hone_kernel_file *file = scan->file;
    const char *slash = strrchr(path, '/');
    const char *name = hone_arena_strndup(&file->arena, operand + 1, strcspn(operand + 1, "\">\n"));
    const char *header = hone_arena_format(&file->arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
    bool is_found = *operand == '"' && is_file(header);
    for (size_t f = 0; !is_found && f < file->folder_count; f++) {
        header = hone_arena_format(&file->arena, "%s/%s", file->folders[f], name);
        is_found = is_file(header);
    }
    return !is_found || scan_file(scan, header);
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
    if (text.length && *text.start == '!' && strspn(text.start, "! \t") < MOST_NEGATIONS)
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

/* Gives the innermost conditional that is open after the directive. */
static struct branch *scan_conditional(struct scan *scan, const struct hone_directive *directive, struct branch *open,
                                       struct branch *top)
{
    struct hone_kernel_file *file = scan->file;
    bool opens = hone_span_starts(directive->name, "if") && top + 1 < open + MOST_OPEN_BRANCHES;
    if (opens)
        *++top = (struct branch){.first_token = file->token_count, .first_test = file->test_count};
    if (top == open)
        return top;
    close_branch(file, top, directive);
    if (hone_span_is(directive->name, "endif"))
        return top - 1;
    if (top[-1].reach != NEVER && (hone_span_is(directive->name, "if") || hone_span_is(directive->name, "elif")))
        add_test(file, hone_trim(directive->rest, directive->end));
    enum certainty holds = judge(scan, directive), is_first = HONE_MIN(holds, ALWAYS - top->taken);
    top->reach = HONE_MIN(top[-1].reach, is_first);
    top->taken = HONE_MAX(top->taken, holds);
    top->first_token = file->token_count;
    return top;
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
            scan_definition(scan, &directive, is_guarded, is_read);
        } else if (is_read && hone_span_is(directive.name, "pragma") && hone_unroll_factor(&directive).length) {
            struct hone_test *test = add_test(scan->file, hone_unroll_factor(&directive));
            test->is_unroll = true;
            test->code.end = test->code.first + 1;
        } else if (is_read && hone_span_is(directive.name, "include") && strspn(directive.rest, "\"<")) {
            scanned = scan_include(scan, path, directive.rest);
        } else if (hone_directive_tests(&directive) || hone_span_is(directive.name, "else") ||
                   hone_span_is(directive.name, "endif")) {
            top = scan_conditional(scan, &directive, open, top);
        }
        if (is_read && (is_definition || hone_span_is(directive.name, "undef")))
            *defined(scan, first) = is_definition ? top->reach : ALWAYS - top->reach;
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

static struct hone_tokens add_text(struct hone_kernel_file *file, const char **text)
{
    const char *start = *text;
    *text += strlen(start) + 1;
    return add_tokens(file, start, *text - 1);
}

static void add_macros_and_tests(struct hone_kernel_file *file, const char *bodies)
{
    file->code_count = file->token_count;
    for (struct hone_definition *macro = file->definitions; macro < file->definitions + file->definition_count;
         macro++) {
        macro->parameters = add_text(file, &bodies);
        macro->all = macro->body = add_text(file, &bodies);
        macro->body.end--;
    }
    file->text_count = file->token_count;
    for (struct hone_test *test = file->tests; test < file->tests + file->test_count; test++)
        test->condition = add_tokens(file, test->text, strchr(test->text, '\0'));
}

bool hone_kernel_file_tokens(struct hone_kernel_file *file, const char *path, struct hone_error *error)
{
    struct scan scan = {.file = file, .error = error};
    *defined(&scan, hone_identifier_at(HONE_TUNER_MACRO)) = ALWAYS;
    bool scanned = scan_file(&scan, path);
    add_macros_and_tests(file, hone_bytes_text(&scan.bodies));
    free(scan.defined);
    hone_keyset_clear(&scan.names);
    hone_keyset_clear(&scan.visited);
    hone_bytes_free(&scan.bodies);
    return scanned;
}

void hone_kernel_file_free(struct hone_kernel_file *file)
{
    free(file->tokens);
    free(file->definitions);
    free(file->macros);
    free(file->tests);
    hone_keyset_clear(&file->macro_names);
    free(file->template_parameters.items);
    free(file->parameters.items);
    free(file->symbols.items);
    free(file->unknowns);
    hone_bytes_free(&file->other_kernels);
    hone_arena_clear(&file->arena);
}
