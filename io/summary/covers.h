/* How few policies serve the values of a sweep's Select axes (core/sweep/cover.h), on each device model by itself. */
#ifndef HONE_IO_SUMMARY_COVERS_H
#define HONE_IO_SUMMARY_COVERS_H

#include <jansson.h>

#include "core/sweep/sweep.h"

/* Appends a line for each model and family that has a winner; nothing without siblings. */
void hone_covers_text(const struct hone_sweep *sweep, struct hone_bytes *text);

/* A new list with an entry for each of those. */
json_t *hone_covers_json(const struct hone_sweep *sweep);

#endif
