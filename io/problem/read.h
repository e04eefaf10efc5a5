/* The reader of T1 problem files. Every fault of the input names the file, the place and the cure. */
#ifndef HONE_IO_PROBLEM_READ_H
#define HONE_IO_PROBLEM_READ_H

#include "core/problem/problem.h"

enum hone_read_depth {
    HONE_READ_SPACE, /* only ConfigurationSpace and Workloads: no kernel is needed */
    HONE_READ_PLAN,  /* also Search, Budget, Metrics and Objective, which a replay needs; still no kernel */
    HONE_READ_ALL,
};

/* Reads a problem file and the files that it names, and keeps them in the problem's snapshot. */
struct hone_problem *hone_problem_read(const char *path, enum hone_read_depth depth, struct hone_error *error);

/* The same with HONE_READ_ALL. A data file that nothing has touched since `earlier` was taken is not read. */
struct hone_problem *hone_problem_read_again(const char *path, const struct hone_snapshot *earlier,
                                             struct hone_error *error);

/* The same with HONE_READ_ALL, for a text that is not yet in the file. */
struct hone_problem *hone_problem_read_text(const char *path, const char *text, struct hone_error *error);

/* Builds the same problem again from a snapshot that was read with HONE_READ_ALL, touching no file. It is quick: every
 * runner does it. */
struct hone_problem *hone_problem_from_snapshot(const struct hone_snapshot *snapshot, struct hone_error *error);

/* The same from what hone_snapshot_encode wrote. */
struct hone_problem *hone_problem_decode(struct hone_reader *encoded, struct hone_error *error);

/* The same to a depth. Any snapshot allows HONE_READ_PLAN. */
struct hone_problem *hone_problem_part_from_snapshot(const struct hone_snapshot *snapshot, enum hone_read_depth depth,
                                                     struct hone_error *error);

#endif
