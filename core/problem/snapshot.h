/* The user's files as rank 0 read them. Every process builds the same problem from a snapshot, so editing a file during
 * a sweep changes nothing. */
#ifndef HONE_CORE_PROBLEM_SNAPSHOT_H
#define HONE_CORE_PROBLEM_SNAPSHOT_H

#include "core/base/bytes.h"

/* A data file can be too large to send to every rank. It is read where it is needed and checked against `digest`. */
struct hone_file {
    const char *name; /* as messages show it, and as the reader finds it again */
    const char *path; /* absolute */
    const char *text; /* NULL for a data file */
    uint64_t size;
    uint64_t digest;     /* XXH3-64 of the text, or of a data file's bytes */
    uint64_t disk_state; /* see io/problem/data_file.h; 0 if unknown. It is for one node, so it is not encoded */
};

/* Zeroed is empty. The first file is the problem file. */
struct hone_snapshot {
    struct hone_file *files;
    size_t count, capacity;
    struct hone_arena arena;
};

/* Adds a copy of `file`. */
void hone_snapshot_add(struct hone_snapshot *snapshot, const struct hone_file *file);
void hone_snapshot_free(struct hone_snapshot *snapshot);

void hone_snapshot_encode(const struct hone_snapshot *snapshot, struct hone_bytes *bytes);
void hone_snapshot_decode(struct hone_reader *reader, struct hone_snapshot *snapshot);

#endif
