/* What `hone report` writes: one HTML page that holds its data, style and script. */
#ifndef HONE_IO_REPORT_REPORT_H
#define HONE_IO_REPORT_REPORT_H

#include "core/sweep/sweep.h"

/* Stands near the start of every report. */
#define HONE_REPORT_SIGNATURE "<meta name=\"generator\" content=\"hone report\">"

/* `problem_path` is as for hone_summary_text. */
void hone_report(const struct hone_sweep *sweep, const char *problem_path, struct hone_bytes *page);

#endif
