/* What a rank has been asked to do, and all that it answers. The agenda says which sources are wanted and which trial
 * comes next, and turns what became of them into messages. It has no process or clock. */
#ifndef HONE_ENGINE_WORKER_TASK_QUEUE_H
#define HONE_ENGINE_WORKER_TASK_QUEUE_H

#include "engine/worker/builds.h"
#include "engine/worker/device_evaluator.h"

/* The point that gives the expected output for an output key. */
struct hone_authority {
    uint32_t number;
    hone_choice *point;
    struct hone_bytes sample;
    struct hone_build *build; /* NULL until a task needs it */
};

/* A task that has not been answered. */
struct hone_chore {
    uint64_t id;
    uint32_t workload;
    struct hone_build *build;         /* NULL until it is wanted, or if it is refused */
    struct hone_error *refusal;       /* why it has no plan */
    struct hone_authority *authority; /* NULL if it needs none, or until that is known */
    bool on_trial, dropped;
    bool postponed; /* MEASURE: it waits for a first `ok`, or to be the last */
    bool apart;     /* PLAYOFF: it is measured alone */
    hone_choice point[];
};

/* The tasks of one VOTE or PLAYOFF, or of all MEASUREs. */
struct hone_batch {
    enum hone_message_type type;
    struct hone_chore **chores;
    size_t count, capacity;
    uint64_t first_id;
    bool defaults_first;
    size_t voters, rejected; /* VOTE: the first chores, which passed the audition, and how many others did not */
};

/* One request to the runner. The agenda makes it, and frees it when it is told how it ended. */
struct hone_trial {
    enum hone_request_kind kind;
    struct hone_batch *batch;
    bool defaults_vote;
    uint32_t mishaps; /* for the runner: the times that it has failed with nobody to blame */
    uint32_t count;
    struct hone_chore *chores[];
};

struct hone_agenda {
    const struct hone_live_setup *setup;
    const struct hone_backend *backend; /* NULL until the device is known */
    struct hone_device_info device;
    struct hone_builds builds;
    bool over; /* it has sent RETIRE or FAULT, and sends nothing more */

    struct hone_batch measures;
    struct hone_batch **batches;
    size_t batch_count, batch_capacity;
    struct hone_keyset output_keys; /* numbered as the authorities */
    struct hone_authority **authorities;
    size_t authority_count, authority_capacity;
    struct hone_bounds *bounds; /* for each workload */
    uint32_t last_workload, streak, postponements;
    bool awaits_neighbours; /* postponed tasks wait for the node's other ranks too, until the runner clears this */
    const struct hone_authority *last_authority;
};

void hone_agenda_init(struct hone_agenda *agenda, const struct hone_live_setup *setup);
void hone_agenda_free(struct hone_agenda *agenda);

void hone_agenda_receive(struct hone_agenda *agenda, const struct hone_message *message);

/* Wants the builds that tasks need, and answers the tasks that cannot run. The device is known. */
void hone_agenda_review(struct hone_agenda *agenda);

/* After a review: a trial whose binaries are all there, or NULL. */
struct hone_trial *hone_agenda_next(struct hone_agenda *agenda);

/* Each of these ends a trial. `outcomes` has one for each chore. */
void hone_agenda_conclude(struct hone_agenda *agenda, struct hone_trial *trial, const struct hone_outcome *outcomes);
void hone_agenda_elect(struct hone_agenda *agenda, struct hone_trial *trial, uint32_t winner, const void *sample,
                       size_t sample_bytes);
/* One entry crashed or timed out; the others will be tried again. */
void hone_agenda_blame(struct hone_agenda *agenda, struct hone_trial *trial, uint32_t entry,
                       const struct hone_result *result);
/* Nothing came of it. */
void hone_agenda_withdraw(struct hone_trial *trial);

/* An entry failed where another may have caused that. It leaves a vote, and has a playoff's trial to itself. The trial
 * is withdrawn next. */
void hone_agenda_set_apart(struct hone_trial *trial, uint32_t entry);

/* Whether a trial that is taking long had better wait for others, which may shorten its time-out. If so, it is
 * withdrawn next. */
bool hone_agenda_postpone(struct hone_agenda *agenda, const struct hone_trial *trial);

/* The reference kernel or baseline did not work, for the reason given. */
void hone_agenda_blame_authority(struct hone_agenda *agenda, const struct hone_authority *authority,
                                 enum hone_status status, const char *reason);

/* Sends RETIRE or FAULT. */
void hone_agenda_give_up(struct hone_agenda *agenda, enum hone_message_type type, const struct hone_error *error,
                         uint64_t suspect);

#endif
