/* Buffers with unmapped addresses on both sides, so that a stray access faults and cannot reach another buffer. */
#ifndef HONE_BACKENDS_COMMON_PAGES_H
#define HONE_BACKENDS_COMMON_PAGES_H

#include <stdint.h>

#include "core/base/error.h"

/* How many bytes to leave unmapped on each side of a new buffer, on a device that has `buffer_count` others. It is a
 * multiple of `page_bytes`, and at least one page. */
uint64_t hone_margin_bytes(uint64_t buffer_count, uint64_t page_bytes);

/* Host memory between two margins. */
struct hone_pages {
    char *data;
    uint64_t bytes, margin_bytes;
};

/* Too little memory is HONE_FAULT_REFUSED. */
bool hone_pages_map(struct hone_pages *pages, uint64_t bytes, uint64_t buffer_count, struct hone_error *error);

/* Does nothing if `data` is NULL. */
void hone_pages_unmap(const struct hone_pages *pages);

#endif
