/* The standings of one search. A trial is a configuration that the search has started on, with a value for each
 * case. It is *complete* when it has a row in every case, and *ok* when all of those are. */
#ifndef HONE_ENGINE_COORDINATOR_STANDINGS_H
#define HONE_ENGINE_COORDINATOR_STANDINGS_H

#include "core/sweep/score.h"
#include "engine/messages/message.h"

enum {
    HONE_MOST_SEATS = 4,                        /* in a playoff, for policies that serve siblings too */
    HONE_MOST_FINALISTS = 49 + HONE_MOST_SEATS, /* eight leaders, 40 more for a front, and the base */
};

/* How one trial went in one case. */
struct hone_cell {
    bool is_required; /* it has no row yet, and must get one even if the time is spent */
    bool has_row;     /* else the rest means nothing */
    enum hone_status status;
    double wrong_signature;
    float compile_s, run_s; /* the second with its share of resets, flushes and checks */
    float device_s;         /* all its checking and timing */
    bool is_copy;           /* it did not run, but took the outcome of equal code */
    bool has_played;        /* in a playoff of an earlier run */
    uint64_t identity;      /* as in struct hone_answer; the store does not keep it */
};

struct hone_standings {
    const struct hone_sweep *sweep;
    uint32_t variant, case_count;
    struct hone_keyset configurations; /* a trial's number is its configuration's */
    double *values;                    /* for each trial, as for hone_score_costs; NaN if it failed */
    struct hone_cell *cells;           /* [trial * case_count + case] */
    uint32_t *row_counts;              /* for each trial */
    size_t value_capacity, cell_capacity, row_count_capacity;
    size_t signature_count; /* rows with a `wrong_signature` that have been recorded */
    uint64_t complete_count;

    const hone_choice *voted;   /* the winner of the vote in the first case, or NULL */
    size_t base;                /* the trial that speedups are measured against, or HONE_ABSENT */
    size_t first_ok;            /* the first trial that was ok, or HONE_ABSENT */
    double *best_ms, *loser_ms; /* for each case, as in struct hone_bounds */
    double best_cost;           /* of the trials that hone_standings_enter_costs has seen */

    double *preparing_s; /* for each case: the longest that a row took to make its inputs and expected outputs */
    double metering_s;   /* the part of a row's timing that went into measuring energy */
    bool returns_time;   /* as in struct hone_playoff_effort */
    bool has_second_set; /* of inputs, in any row */
    bool has_required;   /* some cell is or was required */
};

void hone_standings_init(struct hone_standings *standings, const struct hone_sweep *sweep, uint32_t variant,
                         double metering_s, bool returns_time);
void hone_standings_free(struct hone_standings *standings);

/* The configuration's trial, which is added if it is new. */
size_t hone_standings_add(struct hone_standings *standings, const hone_choice *configuration, bool *added);

void hone_standings_point(const struct hone_standings *standings, size_t trial, uint32_t case_index,
                          hone_choice *point);

const struct hone_cell *hone_standings_cell(const struct hone_standings *standings, size_t trial, uint32_t case_index);

/* Enters or replaces the row of one case. */
void hone_standings_record(struct hone_standings *standings, size_t trial, const struct hone_row *row);

/* For a cell that has just been recorded. */
void hone_standings_identify(struct hone_standings *standings, size_t trial, uint32_t case_index, uint64_t identity);

/* For an entrant of a stored playoff. */
void hone_standings_note_played(struct hone_standings *standings, const struct hone_row *row);

/* Marks the row's cell as required, in place of entering the row. */
void hone_standings_require(struct hone_standings *standings, size_t trial, const struct hone_row *row);

bool hone_standings_is_complete(const struct hone_standings *standings, size_t trial);

/* Sets `base`, and returns whether costs can be worked out. With several cases they cannot while `more_may_come` and a
 * trial that would be preferred as the base is not complete. */
bool hone_standings_choose_base(struct hone_standings *standings, bool more_may_come);

/* The costs of a complete trial, NaN if it failed. Entering them counts the first towards `best_cost`. */
struct hone_costs hone_standings_costs(const struct hone_standings *standings, size_t trial);
struct hone_costs hone_standings_enter_costs(struct hone_standings *standings, size_t trial);

/* Whether two complete trials have the same code and launches, and nothing else tells them apart. */
bool hone_standings_are_interchangeable(const struct hone_standings *standings, size_t trial, size_t other);

/* What ranks a trial; NaN if it has failed or is not complete. */
double hone_standings_cost(const struct hone_standings *standings, size_t trial);

/* How long a complete trial took to compile, check and time. */
double hone_standings_effort_s(const struct hone_standings *standings, size_t trial);

/* Writes the trials of a playoff, those that matter most first, and returns how many: the leader, with several
 * objectives the front, the other leaders, the trials just behind the front, and the base. Of interchangeable trials
 * one stands for all. */
size_t hone_standings_finalists(struct hone_standings *standings, size_t finalists[HONE_MOST_FINALISTS]);

/* Brings `loser_ms` up to date, in time linear in the cases. */
void hone_standings_set_losing_times(struct hone_standings *standings);

struct hone_bounds hone_standings_bounds(const struct hone_standings *standings, uint32_t case_index);

#endif
