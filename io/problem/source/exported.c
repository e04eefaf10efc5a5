#include "io/problem/source/exported.h"

#include <string.h>

bool hone_is_exported(const struct hone_file *file)
{
    return file->text && hone_starts_with(file->text, HONE_EXPORTED_HEADER);
}

const char *hone_exported_without_winners(const char *exported, struct hone_arena *arena)
{
    const char *start = strstr(exported, "\n#ifdef " HONE_TUNER_MACRO),
               *end = start ? strstr(start, "\n" HONE_EXPORTED_WINNERS) : NULL;
    return end ? hone_arena_format(arena, "%.*s\n#endif\n", (int)(end - start), start) : "";
}

bool hone_includes_file(const struct hone_directive *directive, const char *path)
{
    if (!hone_span_is(directive->name, "include") || directive->rest == directive->end)
        return false;
    const char *end = directive->rest + 1 + strcspn(directive->rest + 1, "\">\n");
    const char *slash = memrchr(directive->rest, '/', (size_t)(end - directive->rest));
    return hone_span_is(hone_trim((slash ? slash : directive->rest) + 1, end), basename(path));
}

/* Every file that it could mean must be one. */
static bool includes_export(const struct hone_directive *directive, const struct hone_snapshot *snapshot)
{
    size_t namesakes = 0, exports = 0;
    for (size_t f = 1; hone_span_is(directive->name, "include") && f < snapshot->count; f++)
        if (hone_includes_file(directive, snapshot->files[f].name)) {
            namesakes++;
            exports += hone_is_exported(&snapshot->files[f]);
        }
    return exports && exports == namesakes;
}

/* False if there is none, or if code comes first. */
static bool find_adjacent(const struct hone_directive *directive, struct hone_directive *next)
{
    const char *after = directive->end + strspn(directive->end, " \t\n");
    return *after == '#' && hone_next_directive(directive->end, next);
}

static bool holds_one_directive(const struct hone_directive *test, struct hone_directive *inner,
                                struct hone_directive *endif)
{
    return hone_span_starts(test->name, "if") && find_adjacent(test, inner) && find_adjacent(inner, endif) &&
           hone_span_is(endif->name, "endif");
}

static bool guards_dimension(const struct hone_directive *test, const struct hone_layout *layout)
{
    struct hone_span name = hone_identifier_at(test->rest);
    uint32_t d;
    return hone_span_is(test->name, "ifndef") && hone_layout_find_span(layout, name.start, name.length, &d) &&
           hone_span_is(hone_defined_next(test), layout->dimensions[d].name);
}

static bool is_same_span(struct hone_span a, struct hone_span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static bool has_directive(const char *clean, const struct hone_directive *wanted)
{
    struct hone_directive line;
    for (const char *at = clean; hone_next_directive(at, &line); at = line.end)
        if (is_same_span(line.name, wanted->name) &&
            is_same_span(hone_trim(line.rest, line.end), hone_trim(wanted->rest, wanted->end)))
            return true;
    return false;
}

static void erase(char *text, const char *clean, const struct hone_directive *directive)
{
    for (char *c = text + (directive->start - clean); c < text + (directive->end - clean); c++)
        *c = *c == '\n' ? '\n' : ' ';
}

const char *hone_without_uses_of_exports(const char *present, const char *old, const struct hone_snapshot *snapshot,
                                         const struct hone_layout *layout, struct hone_arena *arena)
{
    const char *clean = hone_blank_comments(present, arena), *clean_old = hone_blank_comments(old, arena);
    char *text = hone_arena_strdup(arena, present);
    struct hone_directive line, inner, endif;
    for (const char *at = clean; hone_next_directive(at, &line); at = line.end) {
        bool guards = holds_one_directive(&line, &inner, &endif) &&
                      (guards_dimension(&line, layout) || includes_export(&inner, snapshot));
        if (!(guards || includes_export(&line, snapshot)) || has_directive(clean_old, &line))
            continue;
        erase(text, clean, &line);
        if (guards)
            erase(text, clean, &endif);
    }
    return text;
}

bool hone_is_idle_export(const struct hone_file *file, const struct hone_snapshot *snapshot,
                         const struct hone_layout *layout)
{
    bool is_idle = hone_is_exported(file);
    for (size_t f = 1; is_idle && f < snapshot->count; f++) {
        struct hone_arena arena = {0};
        const char *text = snapshot->files[f].text ? snapshot->files[f].text : "";
        text = hone_without_uses_of_exports(text, "", snapshot, layout, &arena);
        is_idle = !strstr(hone_blank_comments(text, &arena), basename(file->name));
        hone_arena_clear(&arena);
    }
    return is_idle;
}
