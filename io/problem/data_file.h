/* The digest of a data file. A file may have many gigabytes, so it is not read again while its `disk_state` is the
 * same: a hash of its device, inode, size and time of change, which no program can set.
 *
 * A write through a page that a program has mapped and changed before does not alter that time. So every reading of a
 * problem for a sweep, and every runner, starts with no state and reads the whole file. */
#ifndef HONE_IO_PROBLEM_DATA_FILE_H
#define HONE_IO_PROBLEM_DATA_FILE_H

#include "core/problem/snapshot.h"

/* Brings `size`, `digest` and `disk_state` up to date with the file at `path`. False, with errno, if it cannot be read.
 */
bool hone_data_file_update(struct hone_file *file);

#endif
