/* What there is to say about a sweep, as plain data. The text, the JSON and the report all tell this. */
#ifndef HONE_IO_SUMMARY_ANALYSIS_H
#define HONE_IO_SUMMARY_ANALYSIS_H

#include <jansson.h>

#include "core/sweep/ranking.h"
#include "io/summary/causes.h"
#include "io/summary/edges.h"
#include "io/summary/present_problem.h"

/* One device model and variant. */
struct hone_search_summary {
    const struct hone_ranking *ranking;
    uint64_t tried; /* configurations in the space that have a row */
    const struct hone_edge *edges;
    uint32_t edge_count;
};

/* Where a sweep's time went, summed over all rows and runs, and so what would make it shorter. */
struct hone_time_use {
    double compiling_s, checking_s, timing_s;
    double waiting_s;                /* the rest of the devices' time */
    double compiler_s;               /* what the runs had: their seconds times their compilers */
    double device_s;                 /* likewise */
    const char *bottleneck, *advice; /* a word for programs and a sentence for people; NULL if nothing was measured */
};

struct hone_time_use hone_time_use(const struct hone_sweep *sweep);

/* It points into its sweep. */
struct hone_analysis {
    const struct hone_sweep *sweep;
    uint64_t counts[HONE_STATUS_COUNT];         /* of all rows */
    uint64_t outside_count;                     /* rows that are not in the present space; nothing below covers them */
    uint64_t tried;                             /* over all searches, as the next */
    double valid;                               /* configurations in the space */
    const struct hone_search_summary *searches; /* ordered by model */
    size_t search_count;
    const struct hone_cause *causes;
    size_t cause_count;
    struct hone_time_use time_use;
    bool replayed;                              /* every result was looked up in a recording */
    bool unchecked;                             /* outputs were not compared with anything */
    const struct hone_present_problem *present; /* for `hone run` lines; NULL if there are to be none */
    struct hone_arena arena;
};

/* Takes time linear in the rows. */
struct hone_analysis hone_analyse(const struct hone_sweep *sweep, const struct hone_present_problem *present);
void hone_analysis_free(struct hone_analysis *analysis);

/* What `hone show --json` prints, as a new reference. */
json_t *hone_analysis_json(const struct hone_analysis *analysis);

/* Appends the `hone run` command for a row, on one line that is safe for a shell and a terminal; nothing unless the
 * present problem admits it. Without a row (NULL) it lacks only the assignment of each dimension. */
void hone_analysis_run_line(const struct hone_analysis *analysis, const struct hone_row *row, struct hone_bytes *text);
void hone_run_assignment(const struct hone_present_problem *present, const struct hone_dimension *dimension,
                         hone_choice choice, struct hone_bytes *text);

/* Appends "gemm: complete, 12 of 12 configurations in 3.70 s", not yet made safe for a terminal. */
void hone_progress_text(const struct hone_analysis *analysis, struct hone_bytes *line);

/* Appends who won: each search in full if there are few, and else a table for each device model. */
void hone_winners_text(const struct hone_analysis *analysis, struct hone_bytes *text);

/* Appends a plot and a table of each front, if there are several objectives. */
void hone_fronts_text(const struct hone_analysis *analysis, struct hone_bytes *text);

/* Appends " for VARIANT on MODEL", with those parts that there are. */
void hone_format_search(const struct hone_sweep *sweep, const struct hone_ranking *ranking, struct hone_bytes *text);

/* Appends "NAME=VALUE …" for those of the dimensions [first, end) that have more than one value. */
void hone_format_varying(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end,
                         struct hone_bytes *text);

/* Appends the `hone run` line of a row, if there is one. It is never broken, so that it can be copied. */
void hone_run_line_text(const struct hone_analysis *analysis, const struct hone_row *row, size_t indent,
                        struct hone_bytes *text);

/* How many times better than the ranking's base, which it must have, a place is in one case. */
double hone_case_speedup(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                         const struct hone_place *place, uint32_t case_index);

/* "defaults", "baseline" or "first configuration"; NULL for HONE_SPEEDUP_BASE_NONE. */
extern const char *const hone_speedup_base_names[];

#endif
