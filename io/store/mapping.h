/* Reading one sweep's points in another sweep's terms, by name and value. Resuming and merging both use it. */
#ifndef HONE_IO_STORE_MAPPING_H
#define HONE_IO_STORE_MAPPING_H

#include "core/space/translation.h"
#include "core/sweep/sweep.h"

/* Whether the rows of `old` mean the same in `sweep`. If not, appends what has changed, as in "the source file k.c has
 * changed". Headers (see hone_edit_judge), shards and compilers are not compared. */
bool hone_sweeps_agree(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change);

struct hone_mapping {
    struct hone_sweep *sweep;
    const struct hone_sweep *old;
    struct hone_translation translation; /* from the old layout */
    uint32_t *models;                    /* by old model */
    bool keeps_numbers;                  /* every point has the same choices, with the same types, in both */
    struct hone_arena arena;
};

/* For sweeps that agree. It gives `sweep` what it lacks of the old one's models and optional fingerprints, and as
 * retired values those that only old rows and suspects have. Clear the mapping's arena afterwards. */
void hone_mapping_start(struct hone_mapping *mapping, struct hone_sweep *sweep, const struct hone_sweep *old);

/* False if the point has a value that the sweep lacks, which no row or suspect has. */
bool hone_mapping_point(const struct hone_mapping *mapping, const hone_choice *old_point, hone_choice *point);

/* An old row's metrics by name; NaN for those that it lacks. */
void hone_mapping_metrics(const struct hone_mapping *mapping, const double *old_metrics, double *metrics);

/* Adds an old playoff to the sweep, if it has the same objective, cases, weights and defaults, and each entrant's row
 * is in the space. `rescore`, unless NULL, may change an entrant, whose metrics are `metrics`. Whether the search has
 * gained rows is for the caller to see. */
void hone_mapping_playoff(struct hone_mapping *mapping, const struct hone_playoff *old_playoff,
                          void (*rescore)(const void *context, const struct hone_row *row, double *metrics),
                          const void *context);

#endif
