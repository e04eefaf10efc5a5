/* Where a command's result goes. */
#ifndef HONE_IO_OUTPUT_H
#define HONE_IO_OUTPUT_H

#include "core/base/bytes.h"

/* Writes `text` to standard output. */
bool hone_output_print(const struct hone_bytes *text, struct hone_error *error);

/* Writes `text` to `path` in one step, or to standard output if `path` is NULL. hone overwrites only what it made: a
 * file that is there must be empty or have `signature` near its start. With a NULL signature it must be empty. */
bool hone_output_write(const char *path, const char *signature, const struct hone_bytes *text,
                       struct hone_error *error);

/* Whether a POSIX shell needs no quotes round it. */
bool hone_is_plain_word(const char *word);

/* Appends `word` so that a POSIX shell reads it back as one word. */
void hone_shell_quote(const char *word, struct hone_bytes *text);

/* False if either does not exist. */
bool hone_is_same_file(const char *a, const char *b);

#endif
