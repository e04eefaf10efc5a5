/* Joining the sweeps of one problem: shards, other devices, or repeats. */
#ifndef HONE_IO_STORE_MERGE_H
#define HONE_IO_STORE_MERGE_H

#include "core/sweep/sweep.h"
#include "io/problem/read.h"

/* Loads stores. Destroy the list with hone_sweeps_destroy; NULL after a failure. */
struct hone_sweep **hone_sweeps_load(const char *const *paths, size_t count, struct hone_error *error);
void hone_sweeps_destroy(struct hone_sweep **sweeps, size_t count);

/* Sets `problem` to the problem that a loaded sweep keeps, for the caller to destroy; to NULL if it
 * is a recording without a problem. `path` is for the message. */
bool hone_stored_problem(const struct hone_sweep *sweep, const char *path, enum hone_read_depth depth,
                         struct hone_problem **problem, struct hone_error *error);

/* A new sweep with one row for each key, and the problem of the sweep that ran last, which decides `in_space` and the
 * metrics for all. Fails with HONE_FAULT_INPUT if the rows of two do not mean the same. `paths` are for the message. */
struct hone_sweep *hone_sweeps_merge(const struct hone_sweep *const *sweeps, const char *const *paths, size_t count,
                                     hone_edit_judge *judge, struct hone_error *error);

/* Whether merging `other` into `sweep` would add and replace no row, and add no run that has evaluated any. */
bool hone_sweep_covers(const struct hone_sweep *sweep, const struct hone_sweep *other);

#endif
