/* What `hone show` prints, and `hone tune` at its end. */
#ifndef HONE_IO_SUMMARY_SUMMARY_H
#define HONE_IO_SUMMARY_SUMMARY_H

#include <jansson.h>

#include "core/sweep/sweep.h"

/* Appends the summary for people. The paths are for the commands that it suggests; `problem_path` is from
 * hone_find_problem_path, and may be NULL. */
void hone_summary_text(const struct hone_sweep *sweep, const char *store_path, const char *problem_path,
                       struct hone_bytes *text);

/* The summary for programs, as a new reference. */
json_t *hone_summary_json(const struct hone_sweep *sweep, const char *problem_path);

#endif
