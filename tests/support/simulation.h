/* A job of any size with no MPI, process or real time: the real coordinator, strategies and message encoding, against
 * ranks that work on one task at a time and, like real ones, run none before they have its baseline. */
#ifndef HONE_TESTS_SUPPORT_SIMULATION_H
#define HONE_TESTS_SUPPORT_SIMULATION_H

#include "engine/coordinator/coordinator.h"

/* What a rank does with a task. */
struct fate {
    enum hone_status status;
    double time_ms;
    double work_s;
    bool bad_input;
    bool breaks_device;
    double wrong_signature; /* 0 for none */
    double max_error;
    uint64_t identity; /* as in struct hone_answer */
};

struct simulated_task {
    uint32_t rank;
    const hone_choice *point;
    enum hone_message_type lease;
    uint64_t seed; /* the scenario's */
};

struct scenario {
    struct hone_sweep *sweep; /* what is stored; the run adds to it */
    struct fate (*fate)(const struct simulated_task *task);
    uint32_t rank_count;
    uint32_t model_count; /* ranks take the models in turn; 0 is 1 */
    uint32_t parallel;    /* as a rank reports it, though its device takes one task at a time; 0 is 1 */
    uint32_t depth;       /* 0 is 4 */
    const char *strategy; /* NULL is exhaustive */
    const char *compiler; /* NULL is the usual one */
    uint64_t budget;
    double time_limit_s;
    double metering_s; /* as in struct hone_playoff_effort */
    uint32_t retry;
    enum hone_reference_kind reference_kind;
    uint64_t seed; /* of the strategy */

    uint32_t frozen_rank; /* if not 0, it says nothing from `freeze_s` to `thaw_s` (0 for never) */
    double freeze_s, thaw_s;
    double interrupt_s; /* if not 0, the sweep is halted then */

    double delay_s;   /* of a message, each way */
    double batch_s;   /* of the coordinator's time, for each batch that it sends or receives */
    bool charges_cpu; /* the real time that the coordinator takes passes in the simulation too */
};

struct history {
    struct hone_error outcome;
    double seconds;       /* until the end */
    double work_s;        /* summed over the measuring tasks */
    double coordinator_s; /* real time, with encoding and decoding */
    uint64_t rows_put, measured, votes, playoffs, bounds;
    uint64_t most_pending; /* proposals that had not been told */
    uint64_t compiles;     /* different configurations among the measuring tasks, summed over the ranks */
    uint32_t retired;
};

struct history simulate(const struct scenario *scenario);

/* As the next, with a Select axis after the Constant one. */
struct hone_sweep *simulated_select_sweep(const uint32_t *counts, uint32_t family_count, uint32_t sibling_count,
                                          uint32_t case_count);

/* An empty sweep without conditions. Each dimension has the values 0, 1, 2…: `counts` are those of the parameters,
 * ending in 0; then come a Constant axis and a Runtime axis, if they have more than one value. The defaults are 0. */
struct hone_sweep *simulated_sweep(const uint32_t *counts, uint32_t variant_count, uint32_t case_count);

#endif
