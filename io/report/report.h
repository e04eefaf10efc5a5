/* What `hone report` writes: one HTML page that holds its data, style and script. */
#ifndef HONE_IO_REPORT_REPORT_H
#define HONE_IO_REPORT_REPORT_H

#include "io/summary/present_problem.h"

/* Stands near the start of every report. */
#define HONE_REPORT_SIGNATURE "<meta name=\"generator\" content=\"hone report\">"

/* `present` is as for hone_summary_text. */
void hone_report(const struct hone_sweep *sweep, const struct hone_present_problem *present, struct hone_bytes *page);

#endif
