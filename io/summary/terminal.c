#include "io/summary/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/output.h"

enum {
    GUTTER = 2,
    HANGING_INDENT = 2,
};

/* The bytes of the control character at `c`, or 0. These are C0, DEL, C1 and those that turn the writing direction. */
static size_t control_bytes(const char *c)
{
    const unsigned char *u = (const unsigned char *)c;
    if (u[0] < ' ' || u[0] == 0x7F)
        return 1;
    if (u[0] == 0xC2 && u[1] >= 0x80 && u[1] <= 0x9F)
        return 2;
    bool turns = u[0] == 0xE2 &&
                 ((u[1] == 0x80 && u[2] >= 0xA8 && u[2] <= 0xAE) || (u[1] == 0x81 && u[2] >= 0xA6 && u[2] <= 0xA9));
    return turns ? 3 : 0;
}

static void append_visible(const char *raw, struct hone_bytes *text)
{
    json_t *valid = hone_json_text(raw);
    for (const char *c = json_string_value(valid); *c;) {
        size_t size = control_bytes(c);
        if (!size)
            hone_bytes_append(text, c++, 1);
        while (size--)
            hone_bytes_printf(text, "\\x%02x", (unsigned char)*c++);
    }
    json_decref(valid);
}

void hone_terminal_word(const char *word, struct hone_bytes *text)
{
    struct hone_bytes visible = {0};
    append_visible(word, &visible);
    if (strcmp(word, hone_bytes_text(&visible)) == 0) {
        hone_shell_quote(word, text);
    } else {
        hone_bytes_puts(text, "$'");
        for (const unsigned char *c = (const unsigned char *)word; *c; c++)
            if (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\')
                hone_bytes_printf(text, "\\%03o", *c);
            else
                hone_bytes_append(text, c, 1);
        hone_bytes_puts(text, "'");
    }
    hone_bytes_free(&visible);
}

static size_t width_of(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += ((unsigned char)text[i] & 0xC0) != 0x80;
    return width;
}

static void pad(size_t count, struct hone_bytes *text)
{
    memset(hone_bytes_extend(text, count), ' ', count);
}

/* Appends words to a line that has reached `column`, and continues on lines that start at `indent`. */
static void flow(const char *words, size_t column, size_t indent, struct hone_bytes *text)
{
    for (const char *c = words; *c;) {
        size_t spaces = strspn(c, " "), size = strcspn(c + spaces, " "), width = width_of(c + spaces, size);
        if (c > words && size && column + spaces + width > HONE_TERMINAL_COLUMNS) {
            hone_bytes_puts(text, "\n");
            pad(indent, text);
            column = indent;
            c += spaces;
            spaces = 0;
        }
        hone_bytes_append(text, c, spaces + size);
        column += spaces + width;
        c += spaces + size;
    }
}

static void end_line(struct hone_bytes *text)
{
    while (text->size && text->data[text->size - 1] == ' ')
        hone_bytes_truncate(text, text->size - 1);
    hone_bytes_puts(text, "\n");
}

void hone_terminal_line(struct hone_bytes *text, size_t indent, const char *format, ...)
{
    char *raw;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&raw, format, arguments) < 0)
        abort();
    va_end(arguments);
    struct hone_bytes visible = {0};
    append_visible(raw, &visible);
    pad(indent, text);
    flow(hone_bytes_text(&visible), indent, indent + HANGING_INDENT, text);
    end_line(text);
    hone_bytes_free(&visible);
    free(raw);
}

static void add_cell(struct hone_text_table *table, const char *text, bool right_aligned)
{
    struct hone_bytes visible = {0};
    append_visible(text, &visible);
    *HONE_APPEND(table->cells, table->count, table->capacity) = (struct hone_table_cell){
        hone_arena_strdup(&table->arena, hone_bytes_text(&visible)), right_aligned, !table->row_is_open};
    table->row_is_open = true;
    hone_bytes_free(&visible);
}

void hone_text_table_text(struct hone_text_table *table, const char *text)
{
    add_cell(table, text, false);
}

void hone_text_table_number(struct hone_text_table *table, const char *text)
{
    add_cell(table, text, true);
}

void hone_text_table_end_row(struct hone_text_table *table)
{
    table->row_is_open = false;
}

/* Whether a cell is text that ends its row, which may run on beyond its column. */
static bool runs_on(const struct hone_text_table *table, size_t i)
{
    return !table->cells[i].right_aligned && (i + 1 == table->count || table->cells[i + 1].starts_row);
}

/* The caller frees them. */
static size_t *column_widths(const struct hone_text_table *table)
{
    size_t *widths = hone_alloc(table->count, sizeof *widths);
    for (size_t i = 0, column = 0; i < table->count; i++, column++) {
        const struct hone_table_cell *cell = &table->cells[i];
        column = cell->starts_row ? 0 : column;
        if (!runs_on(table, i))
            widths[column] = HONE_MAX(widths[column], width_of(cell->text, strlen(cell->text)));
    }
    return widths;
}

size_t hone_text_table_print(struct hone_text_table *table, size_t indent, struct hone_bytes *text)
{
    size_t *widths = column_widths(table), widest = 0;
    for (size_t i = 0, column = 0, start = 0; i < table->count; i++, column++) {
        const struct hone_table_cell *cell = &table->cells[i];
        if (cell->starts_row) {
            column = 0;
            pad(start = indent, text);
        }
        size_t width = width_of(cell->text, strlen(cell->text));
        widest = HONE_MAX(widest, start + HONE_MAX(widths[column], width));
        if (runs_on(table, i)) {
            flow(cell->text, start, start, text);
        } else if (widths[column]) {
            size_t slack = widths[column] - width;
            pad(cell->right_aligned ? slack : 0, text);
            hone_bytes_puts(text, cell->text);
            pad((cell->right_aligned ? 0 : slack) + GUTTER, text);
            start += widths[column] + GUTTER;
        }
        if (i + 1 == table->count || table->cells[i + 1].starts_row)
            end_line(text);
    }
    free(widths);
    free(table->cells);
    hone_arena_clear(&table->arena);
    *table = (struct hone_text_table){0};
    return widest;
}
