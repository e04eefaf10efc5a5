/* Reading one sweep's points in another sweep's terms, by name and value. Resuming and merging both use it. */
#ifndef HONE_IO_STORE_MAPPING_H
#define HONE_IO_STORE_MAPPING_H

#include "core/space/translation.h"
#include "core/sweep/sweep.h"

/* Whether the rows of `old` mean the same in `sweep`. If not, appends what has changed, as in "the source file k.c has
 * changed". Headers (see hone_edit_judge), shards and compilers are not compared. */
bool hone_sweeps_agree(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change);

/* Whether one of the fingerprints of `other` is another in `sweep`. `next` starts at 0 and is kept between calls. */
bool hone_fingerprint_has_changed(const struct hone_sweep *sweep, const struct hone_sweep *other,
                                  const struct hone_fingerprint *wanted, size_t *next);

struct hone_mapping {
    struct hone_sweep *sweep;
    const struct hone_sweep *old;
    struct hone_translation translation; /* from the old layout */
    uint32_t *models;                    /* by old model */
    bool keeps_numbers;                  /* every point has the same choices, with the same types, in both */
    const struct hone_problem *problem;  /* the sweep's; may be NULL */
    struct hone_recorded_metrics recorded;
    double *old_metrics; /* of one row, in the sweep's order */
    bool *playoff_void;  /* by model and variant: a row has returned to the space, or an objective has changed */
    struct hone_arena arena;
};

/* For sweeps that agree. It gives `sweep` what it lacks of the old one's models and optional fingerprints, and as
 * retired values those that only old rows and suspects have. Clear the mapping's arena afterwards. */
void hone_mapping_start(struct hone_mapping *mapping, struct hone_sweep *sweep, const struct hone_sweep *old,
                        const struct hone_problem *problem, struct hone_recorded_metrics recorded);

/* False if the point has a value that the sweep lacks, which no row or suspect has. */
bool hone_mapping_point(const struct hone_mapping *mapping, const hone_choice *old_point, hone_choice *point);

/* Brings `in_space`, the metrics and the recorded columns of an old row up to date, and returns whether any has
 * changed. Its model and point must be mapped already. `metrics` is the room for its new ones; those that neither the
 * problem nor the recording gives are kept by name. */
bool hone_mapping_row(struct hone_mapping *mapping, struct hone_row *row, double *metrics);

/* After the rows, adds an old playoff to the sweep, if it has the same objectives, cases, weights and defaults, each
 * entrant's row is in the space, and no row has voided it. Whether the search has gained rows is for the caller to
 * see. */
void hone_mapping_playoff(struct hone_mapping *mapping, const struct hone_playoff *old_playoff);

#endif
