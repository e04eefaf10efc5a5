/* What the files of the coordinator share. */
#ifndef HONE_ENGINE_COORDINATOR_STATE_H
#define HONE_ENGINE_COORDINATOR_STATE_H

#include "engine/coordinator/coordinator.h"
#include "engine/coordinator/standings.h"
#include "engine/coordinator/task_table.h"

enum rank_state {
    RANK_STARTING,
    RANK_WORKING,
    RANK_SILENT,  /* it has sent nothing for too long; any message brings it back */
    RANK_STALLED, /* it sends heartbeats but no results; a result brings it back */
    RANK_RETIRED,
};

struct rank {
    enum rank_state state;
    bool has_device, has_room;              /* it has joined; it is in its model's `with_room` */
    uint32_t model, parallel, first, depth; /* the last three as in struct hone_ready */
    uint64_t device;                        /* a hash of its UUID */
    size_t held;                            /* tasks */
    uint32_t votes;                         /* that it is holding */
    double heard_s, answered_s;             /* when its last message and its last result came */
    size_t baselines_sent;                  /* how many of its model's */
    uint64_t bounds_sent;                   /* the model's `bounds_version` when it was last sent the bounds */
};

enum group_state {
    GROUP_IDLE, /* nothing waits for its baseline */
    GROUP_WANTED,
    GROUP_VOTING,
    GROUP_SETTLED,
};

/* The points of a search that have one expected output. */
struct group {
    enum group_state state;
    size_t first_trial; /* that wanted the baseline */
    uint32_t case_index;
    uint32_t votes_held;               /* so far, all without a winner */
    hone_choice *candidates;           /* of the vote under way, as points */
    double postponed_s;                /* if not 0, the defaults stand in for a vote that would take so long */
    const hone_choice *first_baseline; /* the one that ranks keep for the rest of the run, or NULL */
    char *rejection;                   /* why the first candidate that was rejected gave no output to trust */
};

/* Code and launches that have failed in a playoff. */
struct failed_code {
    uint64_t identity;
    uint32_t case_index, rank;
    struct hone_result result;
};

enum search_phase {
    SEARCH_DORMANT, /* no rank of this run has its model */
    SEARCH_OPEN,
    SEARCH_CLOSED, /* it wants its playoff */
    SEARCH_IN_PLAYOFF,
    SEARCH_DONE,
};

struct search {
    uint32_t number, model;
    const struct hone_assignment *assignment;
    enum search_phase phase;
    struct hone_standings standings;
    uint64_t outside_count;    /* stored configurations that have left the space, but count against the budget */
    uint64_t asked;            /* proposals on their way */
    bool exhausted;            /* its strategy has no more */
    bool confirmed;            /* the store has a playoff that holds */
    struct hone_queue to_tell; /* complete trials that the strategy hears of once the base is known */
    size_t open_tasks;
    uint64_t bounds_version;
    bool has_new_best; /* time in some case, since that version */
    char *bad_input;   /* the first message that the arguments do not fit the kernel */

    struct hone_keyset group_keys;
    struct group *groups;
    size_t group_capacity;
    size_t unsettled;         /* groups that are wanted or voting */
    size_t judged_signatures; /* the standings' `signature_count` when dissent was last judged */

    size_t finalists[HONE_MOST_FINALISTS];     /* of the playoff under way, as trials */
    struct hone_entrant *entrants;             /* likewise, in `playoff_arena` */
    uint32_t entrant_count, entrants_answered; /* the first is 0 while there is none */
    bool needs_rematch;                        /* an entrant has failed, or late results have changed the finalists */
    struct hone_arena playoff_arena;
    struct failed_code *failed_codes; /* kept for results that come after an early playoff */
    size_t failed_code_count, failed_code_capacity;

    /* With siblings (families.c). The first of a family keeps the last two for all. */
    bool awaits_start;                         /* it is open, but has not even tried the defaults */
    uint64_t reserve;                          /* of its budget, for exchanges */
    struct hone_scored seats[HONE_MOST_SEATS]; /* trials that its playoff takes for the sake of the cover */
    size_t seat_count;
    double exchanged_s;
    bool is_family_closing;

    /* Under a time limit. */
    double playoff_s, run_s;  /* that its playoff should get; that its leader takes in the slowest case */
    uint64_t estimated_count; /* the standings' `complete_count` when that was worked out */
    uint64_t playoff_device;  /* of the playoff under way, and when that should end */
    double playoff_end_s;
};

struct model {
    struct hone_device_info device;
    struct search *searches;         /* for each variant */
    bool active;                     /* a rank of this run has it */
    uint32_t working;                /* ranks */
    uint64_t parallel, first, depth; /* summed over those */
    double slack;                    /* proposals beyond `first` that a strategy that learns may have pending */
    double alone_s;                  /* as in struct hone_pace; 0 if no rank compiles in batches */
    double closing_s;                /* under a time limit, when its searches are expected to close; else 0 */
    double rank_lost_s;              /* when a rank last stopped working */
    struct hone_queue with_room;     /* ranks that may have room for tasks */
    struct hone_queue waiting;       /* ids of tasks for any rank; some may have been closed since */
    struct hone_queue deferred;      /* likewise, of suspects */
    size_t deferred_count;           /* of those that are open */
    uint32_t votes;                  /* under way */
    bool is_out_of_time, has_named_compiler;
    double deadline_s; /* of its playoffs */
    uint64_t bounds_version;
    struct hone_baseline *baselines;
    size_t baseline_count, baseline_capacity;
};

/* A configuration that was running when a device broke. It is suspect at every workload. */
struct suspicion {
    uint32_t model, rank;
    const hone_choice *configuration;
    uint64_t device;           /* 0 for one of an earlier run */
    const char *crash_message; /* if that was its second device, the message of its rows */
};

struct hone_coordinator {
    struct hone_coordinator_setup setup;
    struct hone_port port;
    const struct hone_layout *layout;
    uint32_t variant_count, sibling_count, case_count;
    uint32_t sharing_count; /* searches that get each proposal: all siblings, or 1 if the strategy learns */
    double now_s, watched_s;

    struct rank *ranks;
    uint32_t starting; /* ranks */
    struct model *models;
    size_t model_count, model_capacity;
    struct hone_sweep *named_models; /* has no rows: it numbers and names the models as the store does */
    struct hone_task_table task_table;
    struct suspicion *suspicions;
    size_t suspicion_count, suspicion_capacity;
    struct hone_keyset devices;
    struct hone_dependencies dependencies; /* those of earlier runs come first */
    size_t stored_dependency_count;
    struct hone_error first_retirement;
    uint32_t unreported_retirements; /* held back until a rank works: if none does, they become one error */

    double *metrics;        /* of the last row that hone_search_row made */
    bool is_resumed;        /* the store had rows at the start */
    uint64_t late_failures; /* rows that are not `ok`, and came after the time limit */
    bool began_late;        /* the time limit was spent at the start */
    bool has_forgone_playoff;
    bool ended;
    struct hone_error outcome;
    struct hone_coordinator_counts counts;
    struct hone_arena arena;
};

/* coordinator.c */
struct search *hone_search_numbered(const struct hone_coordinator *coordinator, uint32_t number);
void hone_coordinator_note(struct hone_coordinator *coordinator, const char *format, ...) HONE_PRINTF(2);

/* ranks.c: who can work. */
void hone_ranks_join(struct hone_coordinator *coordinator, uint32_t number, const struct hone_ready *ready);
void hone_ranks_take_pace(struct hone_coordinator *coordinator, uint32_t number, const struct hone_pace *pace);
void hone_ranks_take_dependency(struct hone_coordinator *coordinator, uint32_t number,
                                const struct hone_dependency *dependency);
/* Says which of a GPU's two compilers it is, once. That shows only when a configuration has compiled. */
void hone_ranks_name_compiler(struct hone_coordinator *coordinator, struct model *model);
void hone_ranks_retire(struct hone_coordinator *coordinator, uint32_t number, const struct hone_failure *failure);
void hone_ranks_hear(struct hone_coordinator *coordinator, uint32_t number, bool is_answer);
void hone_ranks_watch(struct hone_coordinator *coordinator);

/* suspects.c: configurations that break devices. */
bool hone_is_suspect(const struct hone_coordinator *coordinator, uint32_t model, const hone_choice *configuration);
void hone_suspects_add(struct hone_coordinator *coordinator, uint32_t rank, const struct hone_failure *failure);
/* If the configuration has broken two devices, its open measurements end as crashes without being run. */
void hone_suspects_fail_known(struct hone_coordinator *coordinator, uint32_t model, const hone_choice *configuration);

/* search.c: budgets, proposals and rows. */
uint32_t hone_model_add(struct hone_coordinator *coordinator, const struct hone_device_info *device);
void hone_model_free(const struct hone_coordinator *coordinator, struct model *model);
void hone_searches_restore(struct hone_coordinator *coordinator);
void hone_search_open(struct hone_coordinator *coordinator, struct search *search);
void hone_search_add_baseline(struct hone_coordinator *coordinator, struct search *search);
/* Makes the configuration a trial, unless it is one, and queues its tasks. */
void hone_search_add_trial(struct hone_coordinator *coordinator, struct search *search,
                           const hone_choice *configuration);
/* The same for one that its strategy has not proposed, if it is new, in the space and within the budget. */
bool hone_search_try(struct hone_coordinator *coordinator, struct search *search, const hone_choice *configuration);
/* How many more proposals it may ask for now. */
uint64_t hone_search_room(const struct hone_coordinator *coordinator, const struct search *search);
void hone_model_ask_ahead(struct hone_coordinator *coordinator, struct model *model);
void hone_search_answer(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t rank,
                        const struct hone_answer *answer);
bool hone_search_refuse_bad_input(struct hone_coordinator *coordinator, struct search *search, const hone_choice *point,
                                  const struct hone_answer *answer);
struct hone_row hone_search_row(const struct hone_coordinator *coordinator, const struct search *search,
                                const hone_choice *point, uint32_t rank, const struct hone_result *result);
void hone_search_store(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                       const struct hone_row *row);
/* How many more configurations its space and budget allow it to ask for. */
double hone_search_unasked(const struct search *search);
/* Whether a dormant search would evaluate anything or hold a playoff, if a rank of its model joined. */
bool hone_search_has_work(const struct search *search, bool out_of_time);
void hone_search_close_if_done(struct hone_coordinator *coordinator, struct search *search, bool out_of_time);

/* families.c: what siblings do together. */
uint64_t hone_family_reserve(const struct hone_coordinator *coordinator, const struct hone_assignment *assignment);
/* Gives a proposal to the searches that share it. */
void hone_family_share(struct hone_coordinator *coordinator, struct search *search, const hone_choice *configuration);
/* Holds the exchanges of the family that starts with this search. Returns whether its searches may close. */
bool hone_family_advance(struct hone_coordinator *coordinator, struct search *first, bool out_of_time);
/* As hone_standings_finalists, with the search's seats right after the leader. */
size_t hone_family_finalists(struct search *search, size_t finalists[HONE_MOST_FINALISTS]);

/* leases.c: which rank holds which task. */
void hone_leases_hand_out(struct hone_coordinator *coordinator, struct model *model);
void hone_leases_note_room(struct hone_coordinator *coordinator, uint32_t number);
/* Sends a rank, or each working rank of a model, the baselines and bounds that it lacks. */
void hone_leases_update(struct hone_coordinator *coordinator, uint32_t number);
void hone_leases_update_all(struct hone_coordinator *coordinator, uint32_t model);
/* Sends each working rank of the search's model the bounds of one case. */
void hone_leases_send_bounds(const struct hone_coordinator *coordinator, const struct search *search,
                             uint32_t case_index);
uint32_t hone_leases_least_loaded(const struct hone_coordinator *coordinator, uint32_t model);
void hone_leases_hold(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t number);
/* Closes a task. Unless `answerer` holds it, its holder is told to drop it. */
void hone_leases_close(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t answerer);
/* Takes a measurement from its holder, to wait for any rank. */
void hone_leases_take_back(struct hone_coordinator *coordinator, struct hone_open_task *task);
void hone_leases_take_back_all(struct hone_coordinator *coordinator, uint32_t number);

/* votes.c: where the expected output comes from. */
bool hone_vote_is_postponed(const struct hone_coordinator *coordinator, const struct search *search,
                            const hone_choice *point);
void hone_votes_restore(struct hone_coordinator *coordinator, const struct hone_baseline *baseline);
/* Notes that a trial needs the baseline of the point's group; in a closed search, one whose vote is not postponed.
 * hone_votes_call starts the votes that are wanted. */
void hone_votes_need(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                     const hone_choice *point);
void hone_votes_call(struct hone_coordinator *coordinator, struct search *search);
void hone_votes_answer(struct hone_coordinator *coordinator, const struct hone_open_task *task, uint32_t rank,
                       const struct hone_answer *answer);
void hone_votes_vote_result(struct hone_coordinator *coordinator, const struct hone_vote_result *vote_result);
void hone_votes_cancel(struct hone_coordinator *coordinator, struct search *search, size_t group);
void hone_votes_abandon(struct hone_coordinator *coordinator, struct search *search);

/* dissent.c: whether too many configurations disagree with a vote. */
/* Ends the sweep if they do. Takes time linear in the search's trials. */
void hone_dissent_judge(struct hone_coordinator *coordinator, struct search *search);
/* The same, but only when the wrong outputs have grown by a quarter, so it can follow every result. */
void hone_dissent_watch(struct hone_coordinator *coordinator, struct search *search);

/* playoff_time.c: votes and playoffs under a time limit. */
/* How long a vote of the search may take before it is postponed; 0 for any time. */
double hone_vote_time_s(const struct hone_coordinator *coordinator, const struct search *search);
/* Whether a model that is out of time should still finish the trials that it has begun, as none is `ok` yet. */
bool hone_model_awaits_result(const struct hone_coordinator *coordinator, const struct model *model);
/* Whether the model's searches must close, to leave time for their playoffs. Call it before the next. */
bool hone_playoffs_are_due(const struct hone_coordinator *coordinator, struct model *model);
/* How many of the finalists, from the first on, that rank has time for: 0 if not even for the leader. Writes in how
 * many seconds each case should be done. */
size_t hone_playoff_fit(const struct hone_coordinator *coordinator, struct search *search, uint32_t rank,
                        const size_t *finalists, size_t count, double *due_in_s);

/* playoffs.c */
/* For an open search that only waits for its last results: has an idle rank hold the playoff meanwhile, if they are
 * unlikely to change the finalists. */
void hone_playoff_begin_early(struct hone_coordinator *coordinator, struct search *search);
/* For a closed search. An early playoff serves if it has the right finalists and none has failed. */
void hone_playoff_begin(struct hone_coordinator *coordinator, struct search *search);
void hone_playoff_answer(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t rank,
                         const struct hone_answer *answer);
/* Replaces the row of a leader that has failed in a playoff or its vote. */
void hone_playoff_disqualify(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                             const hone_choice *point, uint32_t rank, const struct hone_result *result);
/* Disqualifies the trial if its row for that case is `ok`, and an entrant with the same code has failed. */
void hone_playoff_share_failures(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                                 uint32_t case_index);
void hone_playoff_cancel(struct hone_coordinator *coordinator, struct search *search);

#endif
