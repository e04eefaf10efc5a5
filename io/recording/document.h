/* Another tuner's JSON file, as it is found in the wild: perhaps gzipped, with a byte order mark, or with Python's NaN
 * and Infinity, which become null. Jansson's tree takes ten times the room of the text, so the text is cut at the
 * commas of its one long list, and Jansson parses an entry at a time. */
#ifndef HONE_IO_RECORDING_DOCUMENT_H
#define HONE_IO_RECORDING_DOCUMENT_H

#include <jansson.h>

#include "core/base/bytes.h"

#define HONE_RECORDING_ADVICE "give a hone store, a Kernel Tuner cache, a T4 file or KTT's results as JSON"

struct hone_document {
    json_t *head;          /* all but the entries: the list is there, but empty */
    const char *list_name; /* "cache", "results" or "Results"; NULL if there is no such list */
    size_t entry_count;    /* of an interrupted Kernel Tuner's cache, the whole ones */

    struct hone_bytes text;
    size_t *cuts; /* entry i lies between the bytes at cuts[i] and cuts[i + 1] */
    size_t cut_count, cut_capacity;
};

/* Fills in a zeroed document, which is to be freed even on failure. Messages do not name the file. */
bool hone_document_load(struct hone_document *document, const char *path, struct hone_error *error);

/* A new array with just that entry, or, if the list is an object, a new object. */
json_t *hone_document_entry(const struct hone_document *document, size_t index, struct hone_error *error);

/* Frees the entries, and keeps the head. */
void hone_document_drop_entries(struct hone_document *document);

void hone_document_free(struct hone_document *document);

#endif
