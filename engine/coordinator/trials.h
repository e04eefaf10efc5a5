/* The standings of one search. A trial is a configuration that the search has taken up, with a value for each case. */
#ifndef HONE_ENGINE_COORDINATOR_TRIALS_H
#define HONE_ENGINE_COORDINATOR_TRIALS_H

#include "core/sweep/score.h"
#include "engine/messages/message.h"

/* How one trial went in one case. */
struct hone_cell {
    bool has_row; /* else the rest means nothing */
    enum hone_status status;
    double wrong_signature;
};

struct hone_trials {
    const struct hone_sweep *sweep;
    uint32_t variant, case_count;
    struct hone_keyset configurations; /* a trial's number is its configuration's */
    double *values;                    /* [trial * case_count + case]: the objective; NaN if it failed */
    struct hone_cell *cells;           /* likewise */
    size_t value_capacity, cell_capacity;
    size_t signature_count; /* rows with a `wrong_signature` that have been recorded */
    uint64_t whole_count;   /* trials with a row in every case */

    const hone_choice *voted; /* the winner of the vote in the first case, or NULL */
    size_t base;              /* the trial that speedups are measured against, or HONE_ABSENT */
    size_t first_sound;       /* the first trial that was `ok` in every case, or HONE_ABSENT */
    double *best_ms;          /* for each case */
    double best_cost;         /* of the trials that hone_trials_rank has seen */
};

void hone_trials_init(struct hone_trials *trials, const struct hone_sweep *sweep, uint32_t variant);
void hone_trials_free(struct hone_trials *trials);

/* The configuration's trial, which is added if it is new. */
size_t hone_trials_add(struct hone_trials *trials, const hone_choice *configuration, bool *added);

void hone_trials_point(const struct hone_trials *trials, size_t trial, uint32_t case_index, hone_choice *point);

const struct hone_cell *hone_trials_cell(const struct hone_trials *trials, size_t trial, uint32_t case_index);

/* Enters or replaces the row of one case. */
void hone_trials_record(struct hone_trials *trials, size_t trial, const struct hone_row *row);

bool hone_trials_is_whole(const struct hone_trials *trials, size_t trial);

/* Picks the base as hone_rankings does. Returns whether costs can be worked out: with several cases, and while more
 * rows may come, that waits until every candidate ahead of the base has failed. One that is no trial is passed
 * over. */
bool hone_trials_choose_base(struct hone_trials *trials, bool more_may_come);

/* The cost of a whole trial, NaN if it failed; it counts towards `best_cost`. */
double hone_trials_rank(struct hone_trials *trials, size_t trial);

/* Offers every sound trial to `leaders`. */
void hone_trials_lead(const struct hone_trials *trials, struct hone_leaders *leaders);

struct hone_bounds hone_trials_bounds(const struct hone_trials *trials, uint32_t case_index);

#endif
