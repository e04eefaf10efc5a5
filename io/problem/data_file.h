/* The digest of a data file. A file may have many gigabytes, so it is not read again while its `disk_state` is the
 * same: a hash of its device, inode, size and time of change, which no program can set.
 *
 * A write through a memory map may not alter that time. So every reading of a problem for a sweep, and every runner,
 * starts with no state and reads the whole file. */
#ifndef HONE_IO_PROBLEM_DATA_FILE_H
#define HONE_IO_PROBLEM_DATA_FILE_H

#include "core/problem/snapshot.h"

typedef void hone_chunk_sink(void *context, uint64_t offset, const void *chunk, size_t size);

/* Brings `size`, `digest` and `disk_state` up to date with the file at `path`. False, with errno, if it cannot be read.
 * `sink` may be NULL. It gets the very bytes that are hashed, and so all of them if `disk_state` is 0. */
bool hone_data_file_update(struct hone_file *file, hone_chunk_sink *sink, void *context);

#endif
