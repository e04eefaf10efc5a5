/* Finding a store's problem file, for the `hone run` lines of a summary. */
#ifndef HONE_IO_SUMMARY_PROBLEM_PATH_H
#define HONE_IO_SUMMARY_PROBLEM_PATH_H

#include "core/sweep/sweep.h"

/* A path, from the working folder, of a problem file that has the text of the sweep's and that `hone run` accepts. NULL
 * if there is none where the sweep had it, or near the store. The caller frees it. */
char *hone_find_problem_path(const struct hone_sweep *sweep, const char *store_path);

#endif
