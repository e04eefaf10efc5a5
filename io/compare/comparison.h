/* How a new sweep stands against an old one, as plain data. The text, the JSON and the report all tell this. */
#ifndef HONE_IO_COMPARE_COMPARISON_H
#define HONE_IO_COMPARE_COMPARISON_H

#include "io/summary/analysis.h"

enum hone_side {
    HONE_OLD,
    HONE_NEW,
    HONE_SIDE_COUNT,
};

extern const char *const hone_side_names[HONE_SIDE_COUNT];

enum hone_verdict {
    HONE_VERDICT_BETTER,
    HONE_VERDICT_WORSE,
    HONE_VERDICT_SAME,    /* within the noise */
    HONE_VERDICT_LOST,    /* only the old has a value */
    HONE_VERDICT_GAINED,  /* only the new has */
    HONE_VERDICT_NEITHER, /* has one */
    HONE_VERDICT_REMOVED, /* only the old sweep has the workload, or its device model */
    HONE_VERDICT_ADDED,
    HONE_VERDICT_COUNT,
};

extern const char *const hone_verdict_names[HONE_VERDICT_COUNT];

/* Two measurements. Either row may be NULL. */
struct hone_change {
    const struct hone_row *rows[HONE_SIDE_COUNT];
    double values[HONE_SIDE_COUNT]; /* of the comparison's measure; NaN if there is none */
    double speedup;                 /* how many times better the new is; NaN unless both have a value */
    double noise;                   /* the share by which they may differ by chance */
    enum hone_verdict verdict;
};

/* A workload on a device model, in one of the sweeps. */
struct hone_workload_side {
    const struct hone_ranking *ranking;    /* NULL if this sweep lacks it */
    const struct hone_ranked_case *winner; /* NULL if there is none */
    uint32_t workload;
    double drift; /* the median share by which a playoff's measurement differs from the row of the same point */
};

/* Each value of a Runtime axis is a workload of its own here, with or without Select. */
struct hone_compared_workload {
    struct hone_workload_side sides[HONE_SIDE_COUNT];
    struct hone_change winners;

    const struct hone_change *pairs; /* the rows of each configuration that both have, in the new sweep's order */
    size_t pair_count;
    size_t pair_counts[HONE_VERDICT_COUNT];
    double quartiles[3];                   /* of the pairs' speedups; NaN if none has one */
    const struct hone_change *old_winner;  /* among the pairs; NULL if the new sweep has no row for it */
    const struct hone_change *extremes[2]; /* by verdict: the pairs that are most better and most worse, or NULL */
};

/* It points into its sweeps. */
struct hone_comparison {
    const char *paths[HONE_SIDE_COUNT];
    struct hone_analysis analyses[HONE_SIDE_COUNT];
    struct hone_translation translations[HONE_SIDE_COUNT]; /* to each side from the other */
    size_t *partners[HONE_SIDE_COUNT];                     /* for each model: the other side's, or HONE_ABSENT */
    struct hone_objective measure; /* the first objective if it means the same in both, and else the least time */
    /* What else is told of each winner, but not judged: the new sweep's other objectives, and the time. */
    const char *figures[HONE_MAX_OBJECTIVES + 1];
    size_t figure_count;
    const char **differences; /* sentences without a full stop */
    size_t difference_count;
    struct hone_compared_workload *workloads; /* the new sweep's, then those that were removed */
    size_t workload_count;
    size_t counts[HONE_VERDICT_COUNT]; /* of the winners */
    double speedup;                    /* their geometric mean, by the new sweep's weights; NaN if none has one */
    struct hone_arena arena;
};

/* Takes time linear in the rows and workloads. `paths` are for the reader. */
struct hone_comparison hone_compare(struct hone_sweep *const sweeps[HONE_SIDE_COUNT],
                                    const char *const paths[HONE_SIDE_COUNT]);
void hone_comparison_free(struct hone_comparison *comparison);

static inline const struct hone_sweep *hone_compared_sweep(const struct hone_comparison *comparison,
                                                           enum hone_side side)
{
    return comparison->analyses[side].sweep;
}

static inline bool hone_changes_status(const struct hone_change *pair)
{
    return pair->rows[HONE_OLD]->result.status != pair->rows[HONE_NEW]->result.status;
}

/* Of the winner on one side; NaN if there is none, or if its sweep lacks that figure. */
double hone_winner_figure(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                          enum hone_side side, const char *name);

/* Writes a point of the workload, and returns the side in whose layout that is: the new, unless it lacks it. */
enum hone_side hone_compared_point(const struct hone_comparison *comparison,
                                   const struct hone_compared_workload *workload, hone_choice *point);

/* What `hone compare --json` prints, as a new reference. */
json_t *hone_comparison_json(const struct hone_comparison *comparison);

/* Appends what `hone compare` prints. */
void hone_comparison_text(const struct hone_comparison *comparison, struct hone_bytes *text);

/* For `--fail-slower`. Fails with HONE_FAULT_SYSTEM if a workload has lost its winner, or is worse by more than `share`
 * and more than its noise; with HONE_FAULT_INPUT if the sweeps cannot tell. Appends a line to `notes` for each
 * workload that fails, and for each reason to doubt the others. */
bool hone_comparison_passes(const struct hone_comparison *comparison, double share, struct hone_bytes *notes,
                            struct hone_error *error);

#endif
