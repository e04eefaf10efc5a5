/* Carrying values from one type to another. */
#ifndef HONE_IO_VALUES_H
#define HONE_IO_VALUES_H

#include "core/expr/value_set.h"
#include "core/space/layout.h"

/* Reads a shape as users type it: [128, 64], (128, 64), 128,64 or 128x64. Its items are put in `parts`. */
bool hone_shape_parse(const char *text, struct hone_value parts[HONE_MAX_PARTS], struct hone_value *shape);

/* The same value as another type, or unchanged if that type cannot hold it. Every value can become a string, and a
 * string becomes the number or shape whose text it is. New strings are made in `arena`. */
struct hone_value hone_value_as(struct hone_value value, enum hone_value_kind type, struct hone_arena *arena);

/* The narrowest type from `least` on that holds all the values. For shapes that is their text. */
enum hone_value_kind hone_values_type(const struct hone_value *values, size_t count, enum hone_value_kind least);

#endif
