/* The coordinator decides who evaluates what, and when the sweep is over; coordinator.c explains how. Events come in
 * through the functions here, commands go out through a port, and it has no clock, thread, file or MPI of its own. */
#ifndef HONE_ENGINE_COORDINATOR_COORDINATOR_H
#define HONE_ENGINE_COORDINATOR_COORDINATOR_H

#include "core/sweep/pareto.h"
#include "engine/messages/message.h"

struct hone_coordinator;

enum hone_strategy_call_kind {
    HONE_CALL_ASK,   /* for `count` configurations; hone_coordinator_propose answers each later */
    HONE_CALL_CLAIM, /* `configuration` must not be proposed */
    HONE_CALL_TELL,  /* the `cost` and `effort_s` of `configuration` */
};

struct hone_strategy_call {
    enum hone_strategy_call_kind kind;
    uint32_t search; /* model * variant count + variant */
    const hone_choice *configuration;
    uint32_t count;
    struct hone_costs costs;
    double effort_s;
};

/* Commands. None of them calls back into the coordinator, and none keeps a pointer. */
struct hone_port {
    void *context;
    void (*send)(void *context, uint32_t rank, const struct hone_message *message);
    void (*note)(void *context, const char *text); /* something that the user should know */

    /* To the store. */
    void (*add_model)(void *context, const struct hone_device_info *device);
    void (*put_row)(void *context, const struct hone_row *row);
    void (*put_playoff)(void *context, const struct hone_playoff *playoff);
    void (*put_baseline)(void *context, const struct hone_baseline *baseline);
    void (*add_suspect)(void *context, const struct hone_suspect *suspect);
    void (*add_dependency)(void *context, const struct hone_dependency *dependency);

    /* To the strategy of a search. The calls take effect in order. */
    void (*call_strategy)(void *context, const struct hone_strategy_call *call);
};

/* The space and budget of the search of one variant, on each model. */
struct hone_assignment {
    const struct hone_space *whole, *shard; /* without --shard they are one space */
    uint64_t budget;                        /* of configurations, stored ones included; 0 for none */
};

/* What a playoff takes in each case, to keep time for it. All zero in a replay. */
struct hone_playoff_effort {
    uint32_t check_runs, reference_runs; /* of each entrant outside the rounds; of the reference, for new inputs */
    uint32_t least_rounds;
    double rounds_s;          /* further rounds go on for this long, */
    uint32_t most_round_runs; /* or for so many runs of each entrant */
    double metering_s;        /* of each entrant, and in the `timing_ms` of each row, if energy is measured */
    bool returns_time;        /* a row's `time_ms` is the kernel's word, and says nothing of what a run takes */
};

/* All that it points to outlives the coordinator. */
struct hone_coordinator_setup {
    const struct hone_sweep *sweep;     /* its rows, baselines and so on are read only by hone_coordinator_create */
    const struct hone_problem *problem; /* gives the metrics; may be NULL if there are none */
    struct hone_recorded_metrics recorded_metrics;
    const struct hone_assignment *assignments; /* for each variant */
    enum hone_reference_kind reference_kind;   /* HONE_REFERENCE_NONE also when nothing is verified */
    struct hone_playoff_effort playoff;
    bool strategy_learns;
    uint32_t rank_count;
    uint32_t retry;      /* bit 1 << status for stored rows to evaluate again */
    double time_limit_s; /* 0 for none */
    double patience_s;   /* how long a rank with a heartbeat may hold tasks and answer none */
};

/* Times are seconds into the sweep, earlier runs included. */
struct hone_coordinator *hone_coordinator_create(const struct hone_coordinator_setup *setup,
                                                 const struct hone_port *port, double now_s);
void hone_coordinator_destroy(struct hone_coordinator *coordinator);

void hone_coordinator_receive(struct hone_coordinator *coordinator, uint32_t rank, const struct hone_message *message,
                              double now_s);

/* `configuration` is NULL if the strategy has none left. */
void hone_coordinator_propose(struct hone_coordinator *coordinator, uint32_t search, const hone_choice *configuration);

/* Ends the sweep with a fault, unless it has ended. */
void hone_coordinator_fail(struct hone_coordinator *coordinator, enum hone_fault fault, const char *format, ...)
    HONE_PRINTF(3);

/* Hands out leases and watches deadlines. Call it after each batch of events, and several times a second.
 * Returns false once the sweep has ended; `error` then has the reason, or HONE_FAULT_NONE if it is complete. */
bool hone_coordinator_step(struct hone_coordinator *coordinator, double now_s, struct hone_error *error);

struct hone_coordinator_counts {
    uint64_t evaluated; /* rows of this run */
    uint64_t done;      /* configurations, stored ones included, over the searches of this run */
    double planned;     /* how many of them there will be, unless time runs out */
    uint64_t failed;    /* rows of this run that are not `ok` */
    double best_ms;     /* if there is just one workload on one model and it has an `ok`; else NaN */
    double abandoned_s; /* of compiling for tasks that were dropped */
    uint32_t devices, compilers;
    bool any_ran;    /* a configuration has given an output, so the problem fits its kernel */
    bool is_partial; /* it has ended, with work left for a stored model that no rank has */
    bool in_playoff; /* only playoffs are left */
};

struct hone_coordinator_counts hone_coordinator_counts(const struct hone_coordinator *coordinator);

/* Whether the rank has gone silent, so that there is no point in waiting long for it. */
bool hone_coordinator_is_silent(const struct hone_coordinator *coordinator, uint32_t rank);

#endif
