/* A source and its quoted headers as tokens, and what its directives say of macros. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/problem/files.h"
#include "io/problem/init/kernel_file.h"

struct scan {
    struct hone_kernel_file *file;
    struct hone_macros defined;
    struct hone_macros visited; /* the real paths of files */
    struct hone_bytes bodies;   /* of macros */
    struct hone_error *error;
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
    const char *body = hone_skip_spaces(name.start + name.length),
               *end = directive->whole.start + directive->whole.length;
    while (end > body && isspace((unsigned char)end[-1]))
        end--;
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
    const char *end = directive->whole.start + directive->whole.length;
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

static bool mentions_tuner(const struct hone_directive *directive)
{
    return memmem(directive->whole.start, directive->whole.length, HONE_TUNER_MACRO, strlen(HONE_TUNER_MACRO)) != NULL;
}

static bool scan_text(struct scan *scan, const char *path, const char *clean)
{
    struct hone_branches branches = {.reach = HONE_ALWAYS};
    struct hone_directive directive, last_test = {.whole = {"", 0}, .name = {"", 0}};
    bool scanned = true;
    for (; scanned && hone_next_directive(clean, &directive); clean = directive.whole.start + directive.whole.length) {
        bool is_read = branches.reach != HONE_NEVER;
        struct hone_span first = hone_identifier_at(directive.rest);
        if (is_read)
            add_tokens(scan->file, clean, directive.whole.start);
        if (hone_span_is(directive.name, "define") && (is_read || mentions_tuner(&last_test))) {
            bool is_guarded = last_test.name.length && hone_defined_next(&last_test).start == first.start &&
                              memmem(last_test.whole.start, last_test.whole.length, first.start, first.length);
            scan_definition(scan, &directive, is_guarded || !is_read);
        } else if (hone_span_is(directive.name, "if") || hone_span_is(directive.name, "elif")) {
            scan_test(scan, &directive);
        } else if (is_read && hone_span_is(directive.name, "pragma") && hone_unroll_factor(&directive).length) {
            note_macro(scan->file, hone_unroll_factor(&directive))->is_unrolled = true;
        } else if (is_read && hone_span_is(directive.name, "include") && *directive.rest == '"') {
            scanned = scan_include(scan, path, directive.rest);
        }
        if (hone_directive_tests(&directive))
            last_test = directive;
        hone_branches_follow(&branches, &directive, &scan->defined);
    }
    add_tokens(scan->file, clean, strchr(clean, '\0'));
    hone_branches_free(&branches);
    return scanned;
}

static bool scan_file(struct scan *scan, const char *path)
{
    char *real = realpath(path, NULL);
    struct hone_span key = {real ? real : path, strlen(real ? real : path)};
    bool is_new = !hone_macros_find(&scan->visited, key);
    hone_macros_add(&scan->visited, key);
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
    hone_macros_add(&scan.defined, hone_identifier_at(HONE_TUNER_MACRO))->defined = HONE_ALWAYS;
    bool scanned = scan_file(&scan, path);
    file->code_count = file->token_count;
    add_tokens(file, hone_bytes_text(&scan.bodies), hone_bytes_text(&scan.bodies) + scan.bodies.size);
    hone_macros_free(&scan.defined);
    hone_macros_free(&scan.visited);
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
