/* Who won: the one place that ranks a sweep's configurations, for the store, `show`, the report and the exports. */
#ifndef HONE_CORE_SWEEP_RANKING_H
#define HONE_CORE_SWEEP_RANKING_H

#include "core/sweep/score.h"

/* One case of a ranked configuration. */
struct hone_ranked_case {
    size_t row;                         /* in the sweep's rows */
    const struct hone_row *measured;    /* the playoff's measurement if there is one, else that row */
    const struct hone_entrant *entrant; /* NULL if it was not in the playoff */
    double value;                       /* of the first objective */
};

/* A configuration that is in the space and `ok` in every case. */
struct hone_place {
    const struct hone_ranked_case *cases; /* one for each case */
    const struct hone_ranked_case *main;  /* the case with most weight (the last such), which stands for all */
    struct hone_speedup speedup;          /* over the ranking's `base` */
    struct hone_costs costs;
    bool tie; /* it is not the winner, but within the noise of the winner */
};

/* The outcome of one search. */
struct hone_ranking {
    uint32_t model, variant;
    bool provisional;                /* no playoff has confirmed the order */
    bool checked_by_old_rules;       /* it is provisional only because hone 0.1.0 held the playoff */
    const struct hone_place *places; /* the winner first; those of the playoff before the others */
    size_t place_count;              /* 0 if nothing is `ok` */
    enum hone_speedup_base_kind base_kind;
    const struct hone_place *base;  /* NULL for HONE_SPEEDUP_BASE_NONE */
    const struct hone_place *front; /* as front.h defines it, with the winner first; none with one objective */
    size_t front_count;
};

/* Whether a playoff that holds has checked and measured it again. */
bool hone_place_is_confirmed(const struct hone_ranking *ranking, const struct hone_place *place);

/* A ranking for every model and variant, ordered by model, each with at most `depth` places. They live in `arena` and
 * point into the sweep. Takes time linear in the rows when `depth` is small, and n log n for fronts. */
const struct hone_ranking *hone_rankings(const struct hone_sweep *sweep, size_t depth, struct hone_arena *arena,
                                         size_t *count);

/* The standard error of a result's time, as a share of it; 0 with fewer than two samples. */
double hone_time_uncertainty(const struct hone_result *result);

/* The share by which two values may differ by chance, from the relative standard error of their difference. */
double hone_noise(double uncertainty);

#endif
