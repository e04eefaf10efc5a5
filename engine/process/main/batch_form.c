/* The pass over a kernel and its headers that parts the shared directives from the text of a member. */
#include <stdlib.h>
#include <string.h>

#include "engine/process/main/batch_source.h"
#include "io/problem/source/lexer.h"

enum {
    MOST_BODY_BYTES = 2 << 20,
    LIBRARY_BYTES = 64 << 10, /* headers of this size in all are taken to need none of the code before them */
    MOST_NESTINGS = 2,        /* of a header in itself; an include guard ends them at the second */
};

/* Unlike #error, it does not end NVRTC's run, so one run finds all the members that fail. */
#define ERROR_LINES "#if 1 / 0\n#endif\n"

/* The pragmas that change no code after the statement or declaration that they stand before. */
static const char *const local_pragmas[] = {"unroll",         "nounroll",         "GCC unroll", "clang loop",
                                            "GCC diagnostic", "nv_diag",          "diag_",      "message",
                                            "nv_exec_check",  "clang diagnostic", "hd_warning"};

struct file {
    const char *text, *clean; /* `clean` has the comments blanked */
    uint32_t nestings, last_search;
    bool is_library;
};

struct pass {
    struct hone_batch_form *form;
    struct hone_arena arena;
    struct hone_keyset file_names, touched; /* `touched`: what the user's directives define or undefine */
    struct hone_keyset tuned;               /* the problem's macros, and those that are made of them */
    struct hone_keyset functions;           /* the kernel file's global ones, if its headers must not part from them */
    struct file *files;                     /* numbered as their names */
    uint32_t searches;
    uint32_t depth, preamble_depth; /* open conditionals: now, and at the last library */
    size_t preamble_size;           /* up to the last library */
    uint32_t empty_depth;           /* the innermost open conditionals that have only conditionals in the preamble */
    size_t empty_start;             /* of the first of those */
    bool has_launchers, has_code, is_unfit;
    bool found_noinline; /* in the present search */
};

/* Where a file has been copied up to, and the place that its #line directives give to that. */
struct cursor {
    const struct file *file;
    const char *at;
    struct hone_span path;
    unsigned long line;
};

#define SPAN(span) (int)(span).length, (span).start

static void write_both(struct pass *pass, const char *text)
{
    hone_bytes_puts(&pass->form->preamble, text);
    hone_bytes_puts(&pass->form->body, text);
    pass->empty_depth = 0;
}

static bool names_tuned(const struct pass *pass, const char *from, const char *end)
{
    struct hone_span word = hone_next_identifier(from, end);
    while (word.length && !hone_names_have(&pass->tuned, word))
        word = hone_next_identifier(word.start + word.length, end);
    return word.length > 0;
}

/* Finds the next function that is declared outside all brackets, from a place that is outside them. */
static struct hone_span next_global_function(const char **at)
{
    struct hone_directive directive;
    bool follows_type = false;
    for (int depth = 0; *(*at += strspn(*at, " \t\r\n"));) {
        const char *token = *at;
        struct hone_span name = hone_identifier_at(token);
        *at = *token == '#' && hone_next_directive(token, &directive) ? directive.end : hone_skip_token(token);
        bool is_keyword = hone_span_is(name, "decltype") || hone_span_is(name, "noexcept") ||
                          hone_span_is(name, "alignas") || hone_span_starts(name, "__");
        if (!depth && follows_type && name.length && *hone_skip_spaces(*at) == '(' && !is_keyword)
            return name;
        depth += (*token == '{' || *token == '(') - (*token == '}' || *token == ')');
        follows_type = name.length || strchr("*&>)", *token);
    }
    return (struct hone_span){0};
}

/* A member's function would hide the header's overload of it, and would not be the one that its prototype declares. */
static bool shares_function(const struct pass *pass, const char *text)
{
    for (struct hone_span name; pass->functions.count && (name = next_global_function(&text)).length;)
        if (hone_names_have(&pass->functions, name))
            return true;
    return false;
}

/* Lines that note that the compiler has reached a #define or #undef of the name. */
static const char *touch(struct pass *pass, struct hone_span name)
{
    bool is_new;
    hone_names_add(&pass->touched, name, &is_new);
    if (is_new) {
        hone_bytes_printf(&pass->form->note_outer, "#ifdef %.*s\n#define hone_outer_%.*s\n#endif\n", SPAN(name),
                          SPAN(name));
        hone_bytes_printf(&pass->form->undo,
                          "#ifdef hone_touched_%.*s\n#undef hone_touched_%.*s\n#undef %.*s\n"
                          "#ifdef hone_outer_%.*s\n" ERROR_LINES "#endif\n#endif\n",
                          SPAN(name), SPAN(name), SPAN(name), SPAN(name));
    }
    return hone_arena_format(&pass->arena, "#define hone_touched_%.*s\n", SPAN(name));
}

/* The user's header that a directive includes, or NULL. */
static struct file *included_file(struct pass *pass, const struct hone_directive *directive)
{
    struct hone_span name = {directive->rest + 1, strcspn(directive->rest + 1, "\"\n")};
    if (!hone_span_is(directive->name, "include") || *directive->rest != '"' ||
        !hone_names_have(&pass->file_names, name))
        return NULL;
    struct file *file = &pass->files[hone_names_add(&pass->file_names, name, NULL)];
    file->clean = file->clean ? file->clean : hone_blank_comments(file->text, &pass->arena);
    return file;
}

/* Marks the file and all that it includes with the present search, and adds up their sizes. False if one of them names
 * a tuned macro, or shares a function with the kernel's file. */
static bool search_headers(struct pass *pass, struct file *file, size_t *bytes)
{
    if (file->is_library || file->last_search == pass->searches)
        return true;
    file->last_search = pass->searches;
    const char *end = strchr(file->clean, '\0');
    *bytes += (size_t)(end - file->clean);
    pass->found_noinline |= strstr(file->clean, "noinline") != NULL;
    bool is_free = !names_tuned(pass, file->clean, end) && !shares_function(pass, file->clean);
    struct hone_directive directive = {.end = file->clean};
    while (is_free && hone_next_directive(directive.end, &directive)) {
        struct file *header = included_file(pass, &directive);
        is_free = !header || search_headers(pass, header, bytes);
    }
    return is_free;
}

/* A function that is not inlined is optimised for all its callers together, and no audit would show that of a launcher.
 */
static bool is_library(struct pass *pass, struct file *file)
{
    size_t bytes = 0;
    pass->searches++;
    pass->found_noinline = false;
    if (search_headers(pass, file, &bytes) &&
        (bytes > LIBRARY_BYTES || !(pass->has_code || (pass->form->is_offline && pass->found_noinline))))
        for (size_t i = 0; i < pass->file_names.count; i++)
            pass->files[i].is_library |= pass->files[i].last_search == pass->searches;
    return file->is_library;
}

static void move_to(struct cursor *cursor, const char *end)
{
    for (; cursor->at < end; cursor->at++)
        cursor->line += cursor->file->text[cursor->at - cursor->file->clean] == '\n';
}

static void copy_as_is(struct pass *pass, struct cursor *cursor, const char *end)
{
    hone_bytes_append(&pass->form->body, cursor->file->text + (cursor->at - cursor->file->clean),
                      (size_t)(end - cursor->at));
    move_to(cursor, end);
}

/* Copies into the body. A name with C linkage would be the same in every namespace, so it gets that of C++. */
static void copy(struct pass *pass, struct cursor *cursor, const char *end)
{
    for (struct hone_span word = hone_next_identifier(cursor->at, end); word.length;
         word = hone_next_identifier(word.start + word.length, end)) {
        const char *next = word.start + word.length + strspn(word.start + word.length, " \t\r\n");
        pass->is_unfit |= hone_span_is(word, "__COUNTER__");
        pass->is_unfit |= pass->has_launchers && /* these would run outside the marks of batch_source.c */
                          (hone_span_is(word, "constructor") || hone_span_is(word, "init_priority"));
        pass->form->has_main |= hone_span_is(word, "main");
        if (hone_span_is(word, "extern") && next < end && hone_starts_with(next, "\"C\"")) {
            copy_as_is(pass, cursor, next + strlen("\"C"));
            hone_bytes_puts(&pass->form->body, "++");
        }
    }
    copy_as_is(pass, cursor, end);
}

static void copy_code(struct pass *pass, struct cursor *cursor, const char *end)
{
    pass->has_code |= hone_next_identifier(cursor->at, end).length > 0;
    copy(pass, cursor, end);
}

static bool is_pragma_once(const struct hone_directive *directive)
{
    return hone_span_is(directive->name, "pragma") && hone_span_is(hone_identifier_at(directive->rest), "once");
}

static void visit_file(struct pass *pass, struct file *file);

static void visit_include(struct pass *pass, const struct hone_directive *directive)
{
    struct hone_bytes *preamble = &pass->form->preamble;
    struct file *header = included_file(pass, directive);
    if (header && !is_library(pass, header)) {
        visit_file(pass, header);
        return;
    }
    hone_bytes_printf(preamble, "%.*s\n", (int)(directive->end - directive->start), directive->start);
    pass->preamble_size = preamble->size;
    pass->preamble_depth = pass->depth;
    pass->empty_depth = 0;
}

static void visit_pragma(struct pass *pass, struct cursor *cursor, const struct hone_directive *directive)
{
    if (is_pragma_once(directive))
        return;
    size_t i = 0;
    while (i < HONE_COUNT_OF(local_pragmas) && !hone_starts_with(directive->rest, local_pragmas[i]))
        i++;
    if (i == HONE_COUNT_OF(local_pragmas))
        hone_bytes_puts(&pass->form->body, ERROR_LINES);
    else
        copy(pass, cursor, directive->end);
}

static void visit_line(struct cursor *cursor, const struct hone_directive *directive)
{
    char *after;
    move_to(cursor, directive->end);
    cursor->line = strtoul(directive->rest, &after, 10) - 1;
    const char *quote = hone_skip_spaces(after), *end = hone_skip_token(quote);
    if (*quote == '"' && end > quote + 1)
        cursor->path = (struct hone_span){quote + 1, (size_t)(end - quote) - 2};
}

/* A conditional, #define or #undef, which the preamble needs as well. It drops a conditional that is around code only,
 * as members need not agree on that. */
static void visit_shared(struct pass *pass, struct cursor *cursor, const struct hone_directive *directive)
{
    struct hone_batch_form *form = pass->form;
    size_t start = form->body.size;
    copy(pass, cursor, directive->end);
    hone_bytes_puts(&form->body, "\n");
    bool opens = hone_span_starts(directive->name, "if"), closes = hone_span_is(directive->name, "endif");
    if (opens && !pass->empty_depth++)
        pass->empty_start = form->preamble.size;
    hone_bytes_puts(&form->preamble, form->body.data + start);
    if (closes && pass->empty_depth && !--pass->empty_depth)
        hone_bytes_truncate(&form->preamble, pass->empty_start);
    pass->depth += opens - closes;
    struct hone_span name = hone_identifier_at(directive->rest);
    if (name.length && (hone_span_is(directive->name, "define") || hone_span_is(directive->name, "undef"))) {
        write_both(pass, touch(pass, name));
        if (names_tuned(pass, directive->rest, directive->end))
            hone_names_add(&pass->tuned, name, NULL);
    }
}

static void visit(struct pass *pass, struct cursor *cursor, const struct hone_directive *directive)
{
    struct hone_span name = directive->name;
    if (hone_span_starts(name, "include"))
        visit_include(pass, directive);
    else if (hone_span_is(name, "pragma"))
        visit_pragma(pass, cursor, directive);
    else if (hone_span_is(name, "line"))
        visit_line(cursor, directive);
    else if (hone_span_is(name, "error"))
        hone_bytes_puts(&pass->form->body, ERROR_LINES);
    else if (hone_span_is(name, "warning"))
        copy(pass, cursor, directive->end);
    else
        visit_shared(pass, cursor, directive);
    move_to(cursor, directive->end);
    hone_bytes_printf(&pass->form->body, "\n#line %lu \"" HONE_MEMBER_TAG "##/%.*s\"", cursor->line + 1,
                      SPAN(cursor->path));
}

/* Opens an include guard in place of a #pragma once, and returns whether it did. */
static bool open_guard(struct pass *pass, const struct file *file)
{
    struct hone_directive directive = {.end = file->clean};
    bool is_once = false;
    while (!is_once && hone_next_directive(directive.end, &directive))
        is_once = is_pragma_once(&directive);
    if (!is_once)
        return false;
    const char *guard = hone_arena_format(&pass->arena, "hone_once_%td", file - pass->files);
    write_both(pass, hone_arena_format(&pass->arena, "#ifndef %s\n#define %s\n", guard, guard));
    write_both(pass, touch(pass, hone_identifier_at(guard)));
    pass->depth++;
    return true;
}

static void visit_file(struct pass *pass, struct file *file)
{
    pass->is_unfit |= pass->form->body.size > MOST_BODY_BYTES;
    if (pass->is_unfit || file->nestings == MOST_NESTINGS) {
        write_both(pass, ERROR_LINES);
        return;
    }
    file->nestings++;
    bool is_guarded = open_guard(pass, file);
    struct cursor cursor = {file, file->clean, {"", 0}, 1};
    for (struct hone_directive directive; hone_next_directive(cursor.at, &directive);) {
        copy_code(pass, &cursor, directive.start);
        visit(pass, &cursor, &directive);
    }
    copy_code(pass, &cursor, strchr(file->clean, '\0'));
    write_both(pass, is_guarded ? "\n#endif\n" : "\n");
    pass->depth -= is_guarded;
    file->nestings--;
}

/* Adds the names in each #if, and in the definition of each name that is there already. `defined X` is the same for
 * every value of X. */
static void add_tested(const char *preamble, struct hone_keyset *tested)
{
    for (struct hone_directive directive = {.end = preamble}; hone_next_directive(directive.end, &directive);) {
        if (!hone_span_is(directive.name, "if") && !hone_span_is(directive.name, "elif") &&
            !(hone_span_is(directive.name, "define") && hone_names_have(tested, hone_identifier_at(directive.rest))))
            continue;
        for (struct hone_span last = directive.name, word;
             (word = hone_next_identifier(last.start + last.length, directive.end)).length; last = word)
            if (!hone_span_is(last, "defined"))
                hone_names_add(tested, word, NULL);
    }
}

/* Cuts the preamble after its last library, and lists what it tests. */
static void close_preamble(struct pass *pass)
{
    struct hone_batch_form *form = pass->form;
    hone_bytes_truncate(&form->preamble, pass->preamble_size);
    for (uint32_t i = 0; i < pass->preamble_depth; i++)
        hone_bytes_puts(&form->preamble, "#endif\n");
    const char *clean = hone_blank_comments(hone_bytes_text(&form->preamble), &pass->arena);
    for (size_t known = SIZE_MAX; known != form->tested.count;) {
        known = form->tested.count;
        add_tested(clean, &form->tested);
    }
}

static void free_form(struct hone_batch_form *form)
{
    hone_bytes_free(&form->preamble);
    hone_bytes_free(&form->body);
    hone_bytes_free(&form->note_outer);
    hone_bytes_free(&form->undo);
    hone_keyset_clear(&form->tested);
    *form = (struct hone_batch_form){0};
}

bool hone_batch_form_prepare(const struct hone_source *source, struct hone_batch_form *form)
{
    bool is_offline = source->compiler == HONE_COMPILER_OFFLINE;
    if (form->body.size && form->is_offline == is_offline)
        return true;
    free_form(form);
    form->is_offline = is_offline;
    struct pass pass = {.form = form, .has_launchers = source->has_launchers};
    pass.files = hone_arena_alloc(&pass.arena, source->header_count + 1, sizeof *pass.files);
    for (uint32_t i = 0; i < source->header_count; i++) {
        const struct hone_header *header = &source->headers[i];
        size_t number = hone_names_add(&pass.file_names, (struct hone_span){header->name, strlen(header->name)}, NULL);
        pass.files[number].text = header->text;
    }
    for (struct hone_directive macro = {.end = source->macros}; hone_next_directive(macro.end, &macro);)
        hone_names_add(&pass.tuned, hone_identifier_at(macro.rest), NULL);

    struct file *kernel = &pass.files[source->header_count];
    *kernel = (struct file){.text = source->text, .clean = hone_blank_comments(source->text, &pass.arena)};
    const char *at = kernel->clean;
    for (struct hone_span name; is_offline && (name = next_global_function(&at)).length;)
        hone_names_add(&pass.functions, name, NULL);
    visit_file(&pass, kernel);
    pass.is_unfit |= pass.depth != 0;
    if (pass.is_unfit)
        free_form(form);
    else
        close_preamble(&pass);
    hone_keyset_clear(&pass.file_names);
    hone_keyset_clear(&pass.touched);
    hone_keyset_clear(&pass.tuned);
    hone_keyset_clear(&pass.functions);
    hone_arena_clear(&pass.arena);
    return !pass.is_unfit;
}
