/* The words of --set. */
#ifndef HONE_IO_ASSIGNMENTS_H
#define HONE_IO_ASSIGNMENTS_H

#include "core/base/error.h"
#include "core/space/layout.h"

/* Writes each dimension's Default, or its value from a word of the form NAME=VALUE, and marks those in `given`. Fails
 * with HONE_FAULT_INPUT for an unknown name or value. `path` is the file that the layout is from. */
bool hone_assign_values(const struct hone_layout *layout, const char *path, const char *const *words, size_t count,
                        hone_choice *point, bool *given, struct hone_error *error);

/* Appends as many values as suit a message, with commas. */
void hone_list_values(const struct hone_value *values, size_t count, struct hone_bytes *text);

#endif
