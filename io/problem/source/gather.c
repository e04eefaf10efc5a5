#include "io/problem/source/gather.h"

#include <stdlib.h>
#include <string.h>

struct hone_macro *hone_scan_macro(struct hone_scan *scan, struct hone_span name)
{
    size_t number = hone_names_add(&scan->macro_names, name, NULL);
    scan->macros = hone_reserve(scan->macros, &scan->macro_capacity, number + 1, sizeof *scan->macros);
    return &scan->macros[number];
}

void hone_scan_expand(struct hone_scan *scan, struct hone_bytes *text)
{
    struct hone_keyset seen = {0};
    for (size_t at = 0; at < text->size;) {
        struct hone_span name = hone_next_identifier(text->data + at, text->data + text->size);
        at = (size_t)(name.start + name.length - text->data);
        bool is_new;
        hone_names_add(&seen, name, &is_new);
        if (is_new)
            hone_bytes_puts(text, hone_bytes_text(&hone_scan_macro(scan, name)->bodies));
    }
    hone_keyset_clear(&seen);
}

/* Takes over `value`, which is the macro's text in some configurations, or with `is_only` in all. */
static void add_tuned_value(struct hone_scan *scan, const char *name, struct hone_bytes *value, bool is_only)
{
    struct hone_macro *macro = hone_scan_macro(scan, hone_identifier_at(name));
    macro->is_tuned = true;
    macro->only_value = is_only ? hone_arena_strdup(&scan->reader->scratch, hone_bytes_text(value)) : NULL;
    hone_bytes_printf(&macro->bodies, "%s\n", hone_bytes_text(value));
    hone_bytes_free(value);
}

static void add_given_macros(struct hone_scan *scan)
{
    const struct hone_problem *problem = scan->reader->problem;
    struct hone_bytes text = {0};
    for (size_t o = 0; o < scan->options.count; o++) {
        const char *name = scan->options.items[o].value, *body = strchrnul(name, '=');
        if (scan->options.items[o].role == HONE_OPTION_DEFINE) /* {NAME} joins words as ## does */
            hone_bytes_printf(&hone_scan_macro(scan, hone_identifier_at(name))->bodies, "%s%s\n", body,
                              strchr(body, '{') ? " ##" : "");
    }
    for (const struct hone_define *define = problem->defines; define < problem->defines + problem->define_count;
         define++) {
        struct hone_value value;
        bool is_constant = hone_t1_constant(scan->reader, define->value, &value);
        hone_spell_value(is_constant ? value : hone_string(hone_expr_text(define->value)), &text);
        add_tuned_value(scan, define->name, &text, is_constant);
    }
    for (uint32_t d = 0; d < problem->layout.count; d++) {
        const struct hone_dimension *dimension = &problem->layout.dimensions[d];
        for (hone_choice c = 0; scan->program->is_macro[d] && c < dimension->count; c++) {
            hone_spell_choice(dimension, c, scan->program->language, &text);
            add_tuned_value(scan, dimension->name, &text, dimension->count == 1);
        }
    }
}

/* A stem alone, as in `block_size_##axis`, may become any of its macros. */
static void note_size_macros(struct hone_scan *scan, const char *text)
{
    const char *clean = strstr(text, "_size_") ? hone_blank_comments(text, &scan->reader->scratch) : "";
    const char *end = strchr(clean, '\0');
    for (struct hone_span name = hone_next_identifier(clean, end); name.length;
         name = hone_next_identifier(name.start + name.length, end))
        for (size_t m = 0; m < HONE_SIZE_MACRO_COUNT; m++)
            scan->program->wants_size[m] |= name.length + 1 >= strlen(hone_size_macros[m]) &&
                                            strncmp(name.start, hone_size_macros[m], name.length) == 0;
}

static void decide_size_macros(struct hone_scan *scan)
{
    const struct hone_problem *problem = scan->reader->problem;
    note_size_macros(scan, scan->kernel->text);
    for (size_t c = 0; c < scan->copy_count; c++)
        note_size_macros(scan, scan->copies[c].file->text);
    for (uint32_t i = 0; i < problem->define_count; i++)
        note_size_macros(scan, hone_expr_text(problem->defines[i].value));
    for (uint32_t m = 0, d; m < HONE_SIZE_MACRO_COUNT; m++) {
        bool is_taken = hone_scan_macro(scan, hone_identifier_at(hone_size_macros[m]))->is_tuned ||
                        hone_layout_find(&problem->layout, hone_size_macros[m], &d);
        for (size_t o = 0; o < scan->options.count; o++)
            is_taken |= hone_span_is(hone_identifier_at(scan->options.items[o].value), hone_size_macros[m]);
        scan->program->wants_size[m] &= !is_taken;
    }
}

/* A pasted token may become any name, and a library's header may test any. */
static const char *list_tested(struct hone_scan *scan)
{
    hone_bytes_puts(&scan->tests, hone_bytes_text(&scan->computed));
    hone_scan_expand(scan, &scan->tests);
    bool is_known = !strstr(scan->tests.data, "##");
    for (size_t o = 0; o < scan->options.count; o++)
        is_known &= scan->options.items[o].role != HONE_OPTION_LIBRARY_FOLDER;
    return is_known ? hone_arena_strdup(scan->reader->arena, scan->tests.data) : NULL;
}

static bool scan_kernel(struct hone_scan *scan, struct hone_bytes *text)
{
    struct hone_t1 *reader = scan->reader;
    for (size_t o = 0; o < scan->options.count; o++) {
        const char *name = scan->options.items[o].value;
        const struct hone_file *header = NULL;
        if (scan->options.items[o].role != HONE_OPTION_FORCED_HEADER)
            continue;
        if (!hone_scan_follow(scan, hone_t1_home(reader), hone_arena_format(&reader->scratch, "\"%s\"", name), false,
                              &header))
            return false;
        hone_bytes_printf(text, "#include \"%s\"\n", header ? hone_copy_path(reader, header->name) : name);
    }
    const char *own = "";
    bool scanned = hone_scan_file(scan, scan->kernel, scan->folders[scan->folder_count - 2], &own);
    scanned = scanned && hone_scan_follow_computed(scan);
    if (scan->compiler_searches) /* the kernel is then among the copies, where its headers are beside it */
        hone_bytes_printf(text, "#line 1 \"KernelFile\"\n#include \"%s\"\n",
                          hone_copy_path(reader, scan->kernel->name));
    else
        hone_bytes_puts(text, own);
    return scanned;
}

/* An #ifndef skips the replaced #define if the name is taken. */
static void guard_replaced(const struct hone_scan *scan, struct hone_bytes *text)
{
    for (uint32_t d = 0; d < scan->reader->problem->layout.count; d++) {
        const char *name = scan->reader->dimensions[d].name;
        if (scan->is_replaced[d])
            hone_bytes_printf(text,
                              "\n#if defined %s && !defined " HONE_REPLACED_PREFIX "%s\n#error \"" HONE_REFUSAL
                              "%s comes from a library or an option, and not from the #define that Replace stands for; "
                              "remove the option, or Replace\"\n#endif\n",
                              name, name, name);
    }
}

bool hone_t1_gather(struct hone_t1 *reader, const struct hone_file *kernel, struct hone_compiler_options options,
                    struct hone_program *program)
{
    struct hone_scan scan = {reader,
                             options,
                             kernel,
                             program,
                             .is_replaced = hone_arena_alloc(reader->arena, reader->problem->layout.count, 1),
                             .replaced_types =
                                 hone_arena_alloc(reader->arena, reader->problem->layout.count, sizeof(char *)),
                             .is_unrolled = hone_arena_alloc(reader->arena, reader->problem->layout.count, 1)};
    struct hone_bytes text = {0};
    hone_scan_list_folders(&scan);
    add_given_macros(&scan);
    bool gathered = scan_kernel(&scan, &text);
    program->tested = list_tested(&scan);
    for (uint32_t d = 0; d < reader->problem->layout.count; d++)
        scan.guards_tests |= !program->is_macro[d] && hone_has_word(scan.tests.data, reader->dimensions[d].name);
    if (gathered && scan.guards_tests) { /* again, now that every macro is known */
        scan.copy_count = text.size = 0;
        gathered = scan_kernel(&scan, &text);
    }
    guard_replaced(&scan, &text);
    decide_size_macros(&scan);
    hone_scan_pass_options(&scan);

    struct hone_header *headers = hone_arena_alloc(reader->arena, scan.copy_count, sizeof *headers);
    for (size_t c = 0; c < scan.copy_count; c++)
        headers[c] = (struct hone_header){hone_copy_path(reader, scan.copies[c].file->name), scan.copies[c].text};
    program->path = hone_t1_shown(reader, kernel->name);
    program->text = hone_arena_strdup(reader->arena, hone_bytes_text(&text));
    program->headers = headers;
    program->header_count = (uint32_t)scan.copy_count;
    program->is_replaced = scan.is_replaced;
    program->replaced_types = scan.replaced_types;
    program->is_unrolled = scan.is_unrolled;

    for (size_t m = 0; m < scan.macro_names.count; m++)
        hone_bytes_free(&scan.macros[m].bodies);
    free(scan.macros);
    free(scan.copies);
    free(scan.includers);
    hone_keyset_clear(&scan.macro_names);
    hone_keyset_clear(&scan.library_files);
    hone_bytes_free(&scan.tests);
    hone_bytes_free(&scan.computed);
    hone_bytes_free(&text);
    return gathered;
}
