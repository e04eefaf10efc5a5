/* Text for a terminal of 100 columns. Whatever passes through here has its control characters made visible. */
#ifndef HONE_IO_SUMMARY_TERMINAL_H
#define HONE_IO_SUMMARY_TERMINAL_H

#include "core/base/bytes.h"

enum {
    HONE_TERMINAL_COLUMNS = 100,
};

/* Appends a paragraph, broken at spaces. Its first line has `indent` spaces before it, and the others two more. */
void hone_terminal_line(struct hone_bytes *text, size_t indent, const char *format, ...) HONE_PRINTF(3);

/* As hone_shell_quote, but with control characters as the shell's escapes. */
void hone_terminal_word(const char *word, struct hone_bytes *text);

struct hone_table_cell {
    const char *text;
    bool right_aligned;
    bool starts_row;
};

/* Zeroed is empty. A row may have fewer cells than others. */
struct hone_text_table {
    struct hone_table_cell *cells;
    size_t count, capacity;
    bool row_is_open;
    struct hone_arena arena;
};

/* Each adds a cell to the present row, aligned to the left and to the right. */
void hone_text_table_text(struct hone_text_table *table, const char *text);
void hone_text_table_number(struct hone_text_table *table, const char *text);
void hone_text_table_end_row(struct hone_text_table *table);

/* Appends the table and frees it. The last cell of a row is broken at spaces if it is too long. Returns the columns
 * that the table would take if nothing were broken. */
size_t hone_text_table_print(struct hone_text_table *table, size_t indent, struct hone_bytes *text);

#endif
