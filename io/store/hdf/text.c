/* Names of fields, and long texts. */
#include "io/store/hdf/table.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LINE_BYTES = 255, /* a longer one takes several rows, or it would set the width of all */
};

struct line {
    uint32_t owner;
    char text[LONGEST_LINE_BYTES + 1];
};

struct line_start {
    uint32_t owner, bytes;
    const char *text;
};

static bool is_free(const struct hone_table *table, const char *name)
{
    bool usable = fnmatch("_[cfgv]_*", name, 0) != 0 && strcmp(name, "__members__") != 0 && strcmp(name, ".") != 0;
    for (size_t f = 0; f < table->field_count; f++)
        usable &= strcmp(table->fields[f].name, name) != 0;
    return usable;
}

const char *hone_table_field_name(struct hone_hdf *hdf, const struct hone_table *table, const char *name,
                                  const char *prefix)
{
    for (const char *slash; (slash = strchr(name, '/'));)
        name = hone_arena_format(&hdf->scratch, "%.*s_per_%s", (int)(slash - name), name, slash + 1);
    while (!is_free(table, name))
        name = hone_arena_format(&hdf->scratch, "%s%s", prefix, name);
    return name;
}

static struct hone_table line_table(const char *name, const char *owner, struct hone_field fields[2])
{
    fields[0] = (struct hone_field)HONE_FIELD_AS(owner, struct line, owner, U32);
    fields[1] = (struct hone_field)HONE_FIELD(struct line, text, CHARS);
    return (struct hone_table){name, fields, 2, sizeof(struct line)};
}

static uint32_t line_bytes(const char *text)
{
    enum {
        LONGEST_CHARACTER_BYTES = 4
    };
    size_t bytes = strnlen(text, LONGEST_LINE_BYTES);
    const char *newline = memchr(text, '\n', bytes);
    if (newline)
        return (uint32_t)(newline + 1 - text);
    while (bytes > LONGEST_LINE_BYTES - LONGEST_CHARACTER_BYTES && ((unsigned char)text[bytes] & 0xC0) == 0x80)
        bytes--;
    return (uint32_t)bytes;
}

static void make_line(void *context, size_t index, void *record)
{
    const struct line_start *start = (const struct line_start *)context + index;
    struct line *line = record;
    line->owner = start->owner;
    *(char *)mempcpy(line->text, start->text, start->bytes) = '\0';
    hone_mend_text(line->text);
}

void hone_lines_write(struct hone_hdf *hdf, const char *name, const char *owner, const char *const *texts, size_t count)
{
    struct line_start *starts = NULL;
    size_t line_count = 0, capacity = 0;
    for (uint32_t i = 0; i < count; i++)
        for (const char *text = texts[i]; text && *text; text += starts[line_count - 1].bytes)
            *HONE_APPEND(starts, line_count, capacity) = (struct line_start){i, line_bytes(text), text};
    struct hone_field fields[2];
    struct hone_table table = line_table(name, owner, fields);
    hone_table_stream_out(hdf, &table, line_count, make_line, starts);
    free(starts);
}

struct joining {
    const char **texts;
    size_t most;
    uint32_t owner;
    struct hone_bytes text;
    struct hone_arena *arena;
};

static void finish_text(struct joining *joining)
{
    if (joining->text.size)
        joining->texts[joining->owner] = hone_arena_strdup(joining->arena, joining->text.data);
    hone_bytes_truncate(&joining->text, 0);
}

static bool take_line(void *context, size_t index, const void *record)
{
    (void)index;
    struct joining *joining = context;
    const struct line *line = record;
    if (line->owner >= joining->most)
        return false;
    if (line->owner != joining->owner)
        finish_text(joining);
    joining->owner = line->owner;
    hone_bytes_puts(&joining->text, line->text);
    return true;
}

const char **hone_lines_read(struct hone_hdf *hdf, const char *name, const char *owner, size_t most,
                             struct hone_arena *arena)
{
    struct joining joining = {hone_arena_alloc(&hdf->scratch, most, sizeof(char *)), most, .arena = arena};
    for (size_t i = 0; i < most; i++)
        joining.texts[i] = "";
    struct hone_field fields[2];
    struct hone_table table = line_table(name, owner, fields);
    hone_table_stream_in(hdf, &table, &(struct line){0}, take_line, &joining);
    finish_text(&joining);
    hone_bytes_free(&joining.text);
    return joining.texts;
}
