/* hone's values as JSON. */
#ifndef HONE_IO_JSON_H
#define HONE_IO_JSON_H

#include <jansson.h>

#include "core/space/layout.h"

/* Each returns a new reference. JSON has no NaN or infinity: they become null. Bytes that are not UTF-8 become '?'. */
json_t *hone_json_real(double real);
json_t *hone_json_count(double count); /* an integer, if it is small enough to be exact */
json_t *hone_json_text(const char *text);
json_t *hone_json_take_text(struct hone_bytes *text); /* frees `text` */
json_t *hone_json_value(struct hone_value value);

/* The value of a number, a bool or a string, which stays in `json`. */
struct hone_value hone_value_of_json(const json_t *json);

/* An object with dimensions [first, end) of a point. */
json_t *hone_json_point(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end);

/* Each appends JSON and drops the reference to it: with jansson's `flags`, or indented and with a final newline. */
void hone_json_dump(json_t *json, size_t flags, struct hone_bytes *text);
void hone_json_append(json_t *document, struct hone_bytes *text);

#endif
