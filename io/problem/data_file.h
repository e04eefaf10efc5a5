/* The digest of a data file. A file may have many gigabytes, so it is not read again while it has the same stamp.
 *
 * The stamp stands for the file's place on the disk and the time of its last change, which no program can set. A copy,
 * or the same file seen from another node, may have another stamp; it is then read. As with git and make, a write goes
 * unnoticed if the kernel notes no time for it, as through a page that a program has mapped and changed before. */
#ifndef HONE_IO_PROBLEM_DATA_FILE_H
#define HONE_IO_PROBLEM_DATA_FILE_H

#include "core/problem/snapshot.h"

/* Brings `size`, `digest` and `stamp` up to date with the file at `path`. False, with errno, if it cannot be read. */
bool hone_data_file_update(struct hone_file *file);

#endif
