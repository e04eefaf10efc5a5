/* HDF5 compound tables of C records. One list of fields serves both writing and reading. */
#ifndef HONE_IO_STORE_HDF_TABLE_H
#define HONE_IO_STORE_HDF_TABLE_H

#include <hdf5.h>

#include "core/base/bytes.h"

/* An open file. After the first failure every call does nothing, so one test at the end is enough. */
struct hone_hdf {
    hid_t file;
    const char *failed;        /* the table or attribute at fault, or NULL */
    struct hone_arena scratch; /* lasts as long as the file is open */
};

/* Notes a failure in `place` unless `fine`. Returns whether all is still well. */
bool hone_hdf_require(struct hone_hdf *hdf, bool fine, const char *place);

/* What a record holds. In the file both kinds of text have the length of their longest value. */
enum hone_field_type {
    HONE_FIELD_BOOL,
    HONE_FIELD_U8,
    HONE_FIELD_U32,
    HONE_FIELD_U64,
    HONE_FIELD_I64,
    HONE_FIELD_REAL,
    HONE_FIELD_TEXT,  /* const char *; NULL is written as "" */
    HONE_FIELD_CHARS, /* char[capacity] */
};

struct hone_field {
    const char *name;
    enum hone_field_type type;
    size_t offset, capacity;
    bool optional; /* a file may lack it, and the record then keeps what it has */
};

#define HONE_FIELD_AS(label, record, member, kind)                                               \
    {                                                                                            \
        label, HONE_FIELD_##kind, offsetof(record, member), sizeof(((record *)0)->member), false \
    }
#define HONE_FIELD(record, member, kind) HONE_FIELD_AS(#member, record, member, kind)

struct hone_table {
    const char *name; /* its path; groups are made as needed */
    const struct hone_field *fields;
    size_t field_count, record_bytes;
};

#define HONE_TABLE(name, record, fields)                    \
    {                                                       \
        name, fields, HONE_COUNT_OF(fields), sizeof(record) \
    }

/* A name for the table's next field, from one of the user's. pandas cannot read a table with a slash in a name, which
 * becomes "_per_", or with a name that PyTables reserves. Such a name, and one that is taken, gets `prefix`. */
const char *hone_table_field_name(struct hone_hdf *hdf, const struct hone_table *table, const char *name,
                                  const char *prefix);

void hone_table_write(struct hone_hdf *hdf, const struct hone_table *table, const void *records, size_t count);

/* The records and their texts live in `arena`. None after a failure. */
HONE_NONNULL void *hone_table_read(struct hone_hdf *hdf, const struct hone_table *table, struct hone_arena *arena,
                                   size_t *count);

/* For long tables, a record at a time and in order. `make` goes through them twice if there is text to measure. */
void hone_table_stream_out(struct hone_hdf *hdf, const struct hone_table *table, size_t count,
                           void (*make)(void *context, size_t index, void *record), void *context);

/* Reads each in turn into `record`, whose texts last until the next. `take` returns false for one that makes no sense.
 */
void hone_table_stream_in(struct hone_hdf *hdf, const struct hone_table *table, void *record,
                          bool (*take)(void *context, size_t index, const void *record), void *context);

size_t hone_table_length(struct hone_hdf *hdf, const char *name);

/* Texts of any length as a table of lines: field `owner` numbers the text, and `text` is a line with its newline. */
void hone_lines_write(struct hone_hdf *hdf, const char *name, const char *owner, const char *const *texts,
                      size_t count);

/* The array, in the scratch arena, has `most` texts in `arena`; one without lines is "". A text with a number from
 * `most` on is a failure. */
HONE_NONNULL const char **hone_lines_read(struct hone_hdf *hdf, const char *name, const char *owner, size_t most,
                                          struct hone_arena *arena);

#endif
