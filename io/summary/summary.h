/* What `hone show` prints, and `hone tune` at its end. */
#ifndef HONE_IO_SUMMARY_SUMMARY_H
#define HONE_IO_SUMMARY_SUMMARY_H

#include <jansson.h>

#include "io/summary/present_problem.h"

/* Appends the summary for people. `store_path` and `present`, which may be NULL, are for the commands that it suggests.
 */
void hone_summary_text(const struct hone_sweep *sweep, const char *store_path,
                       const struct hone_present_problem *present, struct hone_bytes *text);

/* The summary for programs, as a new reference. */
json_t *hone_summary_json(const struct hone_sweep *sweep, const struct hone_present_problem *present);

#endif
