/* hone rewrites some lines of a source before it compiles them. A program's own build does not, so they need a word. */
#include <string.h>

#include "io/export/macros/recipe.h"
#include "io/problem/files.h"
#include "io/problem/source/exported.h"
#include "io/problem/source/lexer.h"

/* Which branch of a conditional a program skips once it has the export's macros. */
enum skipped {
    SKIPS_NEITHER = 'n',
    SKIPS_THIS = 't',
    SKIPS_THE_NEXT = 'e',
};

struct review {
    struct hone_recipe *recipe;
    struct hone_export *export;
    bool is_header;
    const char *name, *clean; /* of the file, and its text without comments */
    struct hone_directive directive;
    const struct hone_exported_macro *undefined; /* by the last #undef */
    struct hone_bytes open;                      /* an enum skipped for each open conditional */
    struct hone_arena arena;
};

static const char *place(struct review *review)
{
    size_t line = 1;
    for (const char *at = review->clean; at < review->directive.start; at++)
        line += *at == '\n';
    return hone_arena_format(&review->arena, "%s:%zu", review->name, line);
}

static bool is_positive(const struct hone_exported_macro *macro)
{
    return macro && macro->value && !strchr("0-", *macro->value);
}

/* It knows `#ifdef NAME`, `#ifndef NAME`, the same with `defined`, and `#if NAME > 0` for a factor of unrolling. */
static enum skipped judge_test(const struct review *review)
{
    const struct hone_directive *test = &review->directive;
    struct hone_span name = hone_next_identifier(test->rest, test->end);
    bool asks_if_defined = !hone_span_is(test->name, "if") || hone_span_is(name, "defined");
    if (hone_span_is(name, "defined"))
        name = hone_next_identifier(name.start + name.length, test->end);
    const struct hone_exported_macro *macro = hone_recipe_find(review->recipe, name.start, name.length);
    if (macro && macro->is_unrolled && hone_span_is(hone_trim(name.start + name.length, test->end), "> 0"))
        return is_positive(macro) ? SKIPS_THE_NEXT : SKIPS_THIS;
    if (!asks_if_defined || hone_next_identifier(name.start + name.length, test->end).length ||
        !(macro || hone_span_is(name, HONE_TUNER_MACRO)))
        return SKIPS_NEITHER;
    bool is_negated = hone_span_is(test->name, "ifndef") || *test->rest == '!';
    return (macro && macro->value) == is_negated ? SKIPS_THIS : SKIPS_THE_NEXT;
}

static bool is_skipped(const struct review *review)
{
    return strchr(hone_bytes_text(&review->open), SKIPS_THIS) != NULL;
}

static bool includes_export_later(const struct review *review)
{
    struct hone_directive later = review->directive;
    while (review->is_header && review->export->output && hone_next_directive(later.end, &later))
        if (hone_includes_file(&later, review->export->output))
            return true;
    return false;
}

static struct hone_exported_macro *named_macro(const struct review *review)
{
    struct hone_span name = hone_identifier_at(review->directive.rest);
    return hone_recipe_find(review->recipe, name.start, name.length);
}

/* The source's own size of a launch wins over hone's. Under a test it is taken for a default, which does not. */
static void visit_define(struct review *review)
{
    struct hone_exported_macro *macro = named_macro(review);
    if (!macro)
        return;
    macro->is_in_source = true;
    struct hone_span name = hone_identifier_at(review->directive.rest);
    struct hone_span body = hone_trim(name.start + name.length, review->directive.end);
    bool was_timed = macro->is_size && !review->open.size;
    if (is_skipped(review) || (was_timed && review->undefined == macro) ||
        (!was_timed && includes_export_later(review)) || (macro->value && hone_span_is(body, macro->value)))
        return;
    if (was_timed)
        hone_export_warn(review->export, "%s: hone timed this line's own %s, so put #undef %s before it%s",
                         place(review), macro->name, macro->name,
                         review->is_header ? ", and the header before that" : "");
    else if (review->is_header)
        hone_export_warn(review->export, "%s: this defines %s too, so include the header after this line",
                         place(review), macro->name);
    else if (macro->value)
        hone_export_warn(review->export, "%s: this defines %s too, and would undo the flag; put #ifndef %s around it",
                         place(review), macro->name, macro->name);
    else
        hone_export_warn(review->export, "%s: the winner has %s off, which no flag can do; remove this line",
                         place(review), macro->name);
}

/* GCC and nvcc expand no macro in the pragma, so the header has a constant of the same name. */
static void visit_pragma(struct review *review)
{
    struct hone_span name = hone_unroll_factor(&review->directive);
    const struct hone_exported_macro *macro = hone_recipe_find(review->recipe, name.start, name.length);
    if (!macro || !macro->is_unrolled || is_skipped(review))
        return;
    bool is_host = hone_language_is_host(review->recipe->language);
    if (!is_positive(macro))
        hone_export_warn(review->export, "%s: the winner leaves this loop to the compiler, so put #if %s > 0 around it",
                         place(review), macro->name);
    else if (is_host && !hone_starts_with(review->directive.rest, "GCC"))
        hone_export_warn(review->export, "%s: GCC ignores this pragma; write #pragma GCC unroll %s%s", place(review),
                         macro->name, review->is_header ? "" : ", and use --format defines");
    else if (!review->is_header && (is_host || review->recipe->is_for_nvcc))
        hone_export_warn(review->export, "%s: %s does not expand %s in this pragma; use --format defines",
                         place(review), is_host ? "GCC" : "nvcc", macro->name);
}

static void visit(struct review *review)
{
    struct hone_span name = review->directive.name;
    char *innermost = review->open.size ? &review->open.data[review->open.size - 1] : NULL;
    if (hone_span_starts(name, "if"))
        hone_bytes_printf(&review->open, "%c", judge_test(review));
    else if (innermost && hone_span_starts(name, "el"))
        *innermost = *innermost == SKIPS_THE_NEXT ? SKIPS_THIS : SKIPS_NEITHER;
    else if (innermost && hone_span_is(name, "endif"))
        hone_bytes_truncate(&review->open, review->open.size - 1);
    else if (hone_span_is(name, "define"))
        visit_define(review);
    else if (hone_span_is(name, "undef"))
        review->undefined = named_macro(review);
    else if (hone_span_is(name, "pragma"))
        visit_pragma(review);
}

/* A whole program has its launch, which would keep its own values. */
static void review_launch(struct review *review)
{
    const struct hone_recipe *recipe = review->recipe;
    if (hone_name_level(review->clean, "main") != HONE_NAME_AT_FILE_SCOPE)
        return;
    for (const struct hone_exported_macro *macro = recipe->macros; macro < recipe->macros + recipe->macro_count;
         macro++)
        if (macro->must_be_passed && !hone_has_word(review->clean, macro->name))
            hone_export_warn(review->export, "%s: it does not use %s; pass that where the kernel is launched",
                             review->name, macro->name);
}

void hone_recipe_review(struct hone_recipe *recipe, const struct hone_problem *problem, bool is_header,
                        struct hone_export *export)
{
    for (size_t f = 1; problem && f < problem->snapshot.count; f++) {
        const struct hone_file *file = &problem->snapshot.files[f];
        if (!file->text || hone_is_exported(file))
            continue;
        struct review review = {recipe, export, .is_header = is_header};
        struct hone_bytes present = {0};
        bool is_there = hone_read_text(file->path, &present, &(struct hone_error){0});
        review.name = hone_plain_name(file->name, false, &review.arena);
        review.clean = hone_blank_comments(is_there ? hone_bytes_text(&present) : file->text, &review.arena);
        for (const char *at = review.clean; hone_next_directive(at, &review.directive); at = review.directive.end)
            visit(&review);
        review_launch(&review);
        hone_bytes_free(&present);
        hone_bytes_free(&review.open);
        hone_arena_clear(&review.arena);
    }
}
