/* What `hone report` writes: one HTML page that holds its data, style and script. */
#ifndef HONE_IO_REPORT_REPORT_H
#define HONE_IO_REPORT_REPORT_H

#include "io/compare/comparison.h"

/* Stands near the start of every report. */
#define HONE_REPORT_SIGNATURE "<meta name=\"generator\" content=\"hone report\">"

/* `present` is as for hone_summary_text. `comparison`, whose new sweep is this one, may be NULL. */
void hone_report(const struct hone_sweep *sweep, const struct hone_present_problem *present,
                 const struct hone_comparison *comparison, struct hone_bytes *page);

#endif
