#include "io/problem/source/edits.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "io/problem/source/lexer.h"
#include "io/problem/source/strip.h"

/* An #if with all its branches, in a text from hone_strip_layout. */
struct conditional {
    struct hone_span all;
    size_t position;       /* how much of the enclosing branch's own text comes before it */
    uint64_t tests_digest; /* of its own directives */
};

struct branch {
    struct hone_bytes own_text; /* all but its conditionals */
    struct conditional *conditionals;
    size_t count, capacity;
};

struct overlay {
    const char *trap;
    struct hone_bytes text;
    bool has_trap;
};

static const struct hone_span nothing = {"", 0};

static const char *end_of(struct hone_span span)
{
    return span.start + span.length;
}

static struct hone_span span_between(const char *start, const char *end)
{
    return (struct hone_span){start, (size_t)(end - start)};
}

/* Takes the next directive of a conditional off `*rest`, with its two newlines, and then the branch that it opens. */
static bool take_branch(struct hone_span *rest, struct hone_span *directive, struct hone_span *body)
{
    struct hone_directive next;
    if (!rest->length || !hone_next_directive(rest->start, &next))
        return false;
    *directive = span_between(rest->start, next.end + 1);
    const char *end = hone_span_is(next.name, "endif") ? end_of(*directive) : end_of(*rest);
    for (int depth = 0; end > next.end + 1 && hone_next_directive(next.end, &next) && next.start < end;) {
        bool closes = hone_span_is(next.name, "endif");
        if (!depth && (closes || hone_span_starts(next.name, "el")))
            end = next.start - 1;
        depth += hone_span_starts(next.name, "if") - closes;
    }
    *body = span_between(end_of(*directive), end);
    *rest = span_between(end, end_of(*rest));
    return true;
}

static struct conditional read_conditional(const char *start, const char *end, size_t position)
{
    struct hone_span rest = span_between(start, end), directive = nothing, body;
    uint64_t digest = 0;
    while (!hone_span_starts(directive, "\n#endif") && take_branch(&rest, &directive, &body))
        digest = XXH3_64bits_withSeed(directive.start, directive.length, digest);
    return (struct conditional){span_between(start, rest.start), position, digest};
}

static struct branch read_branch(struct hone_span text)
{
    struct branch branch = {0};
    const char *at = text.start, *end = end_of(text);
    for (const char *opening; (opening = memmem(at, (size_t)(end - at), "\n#if", strlen("\n#if")));) {
        hone_bytes_append(&branch.own_text, at, (size_t)(opening - at));
        struct conditional conditional = read_conditional(opening, end, branch.own_text.size);
        *HONE_APPEND(branch.conditionals, branch.count, branch.capacity) = conditional;
        at = end_of(conditional.all);
    }
    hone_bytes_append(&branch.own_text, at, (size_t)(end - at));
    return branch;
}

static void overlay_branches(struct overlay *overlay, struct hone_span old_text, struct hone_span present_text);

/* They have the same directives, or one is `nothing`. */
static void overlay_conditionals(struct overlay *overlay, struct hone_span old, struct hone_span present)
{
    while (old.length || present.length) {
        struct hone_span directive = nothing, old_body = nothing, present_body = nothing;
        take_branch(&old, &directive, &old_body);
        take_branch(&present, &directive, &present_body);
        hone_bytes_append(&overlay->text, directive.start, directive.length);
        overlay_branches(overlay, old_body, present_body);
    }
}

/* The number of the conditional from `first` on that is like `wanted`; the count if there is none. */
static size_t find_like(const struct branch *branch, size_t first, const struct conditional *wanted)
{
    for (size_t c = first; c < branch->count && branch->conditionals[c].position <= wanted->position; c++)
        if (branch->conditionals[c].position == wanted->position &&
            branch->conditionals[c].tests_digest == wanted->tests_digest)
            return c;
    return branch->count;
}

/* For two branches with the same own text. Their conditionals are paired in order. */
static void interleave(struct overlay *overlay, const struct branch *old, const struct branch *present)
{
    size_t written = 0;
    for (size_t o = 0, p = 0; o < old->count || p < present->count;) {
        size_t like = o < old->count ? find_like(present, p, &old->conditionals[o]) : present->count;
        bool takes_present = p < present->count && (o == old->count || like < present->count ||
                                                    present->conditionals[p].position < old->conditionals[o].position);
        bool takes_old = !takes_present || like == p;
        size_t position = takes_old ? old->conditionals[o].position : present->conditionals[p].position;
        hone_bytes_append(&overlay->text, old->own_text.data + written, position - written);
        written = position;
        overlay_conditionals(overlay, takes_old ? old->conditionals[o++].all : nothing,
                             takes_present ? present->conditionals[p++].all : nothing);
    }
    hone_bytes_puts(&overlay->text, old->own_text.data + written);
}

static void overlay_branches(struct overlay *overlay, struct hone_span old_text, struct hone_span present_text)
{
    struct branch old = read_branch(old_text), present = read_branch(present_text);
    if (strcmp(hone_bytes_text(&old.own_text), hone_bytes_text(&present.own_text)) == 0) {
        interleave(overlay, &old, &present);
    } else {
        hone_bytes_printf(&overlay->text, "%s\n%.*s", overlay->trap, (int)old_text.length, old_text.start);
        overlay->has_trap = true;
    }
    hone_bytes_free(&old.own_text);
    hone_bytes_free(&present.own_text);
    free(old.conditionals);
    free(present.conditionals);
}

const char *hone_trap_edits(const char *old, const char *present, const struct hone_keyset *line_macros,
                            const char *trap, struct hone_arena *arena)
{
    struct hone_bytes before = {0}, now = {0};
    struct overlay overlay = {.trap = trap};
    hone_strip_layout(old, line_macros, &before);
    hone_strip_layout(present, line_macros, &now);
    overlay_branches(&overlay, (struct hone_span){hone_bytes_text(&before), before.size},
                     (struct hone_span){hone_bytes_text(&now), now.size});
    const char *text = overlay.has_trap ? hone_arena_strdup(arena, overlay.text.data) : NULL;
    hone_bytes_free(&before);
    hone_bytes_free(&now);
    hone_bytes_free(&overlay.text);
    return text;
}

static void add_line_macros(const char *clean, struct hone_keyset *names)
{
    struct hone_directive line;
    for (const char *at = clean; hone_next_directive(at, &line); at = line.end)
        for (struct hone_span word = hone_identifier_at(line.rest); word.length && hone_span_is(line.name, "define");
             word = hone_next_identifier(end_of(word), line.end))
            if (hone_names_have(names, word))
                hone_names_add(names, hone_identifier_at(line.rest), NULL);
}

void hone_find_line_macros(const struct hone_snapshot *snapshot, struct hone_keyset *names)
{
    hone_names_add(names, hone_identifier_at("__LINE__"), NULL);
    hone_names_add(names, hone_identifier_at("__builtin_LINE"), NULL);
    for (size_t known = 0; known < names->count;) {
        known = names->count;
        for (size_t f = 1; f < snapshot->count; f++) {
            struct hone_arena arena = {0};
            if (snapshot->files[f].text)
                add_line_macros(hone_blank_comments(snapshot->files[f].text, &arena), names);
            hone_arena_clear(&arena);
        }
    }
}

uint64_t hone_digest_source(const char *text)
{
    struct hone_bytes stripped = {0};
    if (strstr(text, "__LINE__"))
        return XXH3_64bits(text, strlen(text));
    hone_strip_layout(text, &(struct hone_keyset){0}, &stripped);
    uint64_t digest = XXH3_64bits(hone_bytes_text(&stripped), stripped.size);
    hone_bytes_free(&stripped);
    return digest;
}
