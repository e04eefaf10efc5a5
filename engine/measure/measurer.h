/* A measurer is a device set up for a problem: it fills buffers, checks outputs and times launches, the same way on
 * every backend. It lives in a runner process, or in `hone run`. A kernel may crash or hang the calling process.
 *
 * A call that returns false has a fault in `error`. HONE_FAULT_DEVICE means that the measurer is dead, and blames the
 * entry that the watcher was last told of; any other fault ends the sweep. */
#ifndef HONE_ENGINE_MEASURE_MEASURER_H
#define HONE_ENGINE_MEASURE_MEASURER_H

#include "backends/backend.h"
#include "core/sweep/sweep.h"

struct hone_measurer;

/* An experiment is a run on inputs that hone has made up, on which a right kernel may crash or hang: wider values for
 * the reference, say. Each has a number from 1 to HONE_EXPERIMENT_COUNT - 1. If it ends the process, nobody is to
 * blame: the caller repeats the call with a new measurer, for which that experiment is fatal and is left out. */
enum {
    HONE_EXPERIMENT_COUNT = 64,
};

/* The user's code that the device runs next, with some of hone's work. */
struct hone_running {
    uint32_t entry; /* of the present call */
    uint32_t runs;
    uint32_t experiment; /* 0 for none */
    bool on_second_set;
    double usual_s; /* what one such run has taken before, if there are several or it is an experiment */
};

/* Lets another process see whose code is running, to enforce the time-out and to lay blame for a crash. */
struct hone_watcher {
    void (*running)(void *context, const struct hone_running *running);
    /* No user's code runs any more. */
    void (*resting)(void *context);
    void *context;
};

/* A compiled point. */
struct hone_entry {
    const hone_choice *point;
    const struct hone_binary *binary;
};

struct hone_outcome {
    struct hone_result result; /* all but compile_ms, wait_ms, log, rank and finished_s */
    bool bad_input; /* the problem does not fit this kernel, as its arguments do not; the message has place and cure */
    const struct hone_kernel_time *kernel_times; /* from a playoff of several launches */
    uint32_t kernel_count;
};

/* The source of hone's own kernels for this problem on a backend, to be compiled like any other. */
void hone_measurer_builtins_source(const struct hone_problem *problem, const struct hone_backend *backend,
                                   struct hone_arena *arena, struct hone_source *source);

struct hone_measurer_setup {
    const struct hone_problem *problem; /* outlives the measurer */
    const struct hone_backend *backend;
    const struct hone_device_info *device;
    struct hone_settings settings;
    struct hone_watcher watcher;       /* may be zeroed */
    const struct hone_device_ops *ops; /* NULL for those of the backend's module */
};

/* Opens the device, which is slow, but runs no kernel on it; so it needs no compiler. */
struct hone_measurer *hone_measurer_create(const struct hone_measurer_setup *setup, struct hone_error *error);
void hone_measurer_destroy(struct hone_measurer *measurer);

/* As `is_spoilt` in backends/device.h. */
bool hone_measurer_is_spoilt(const struct hone_measurer *measurer);

/* Loads hone's own kernels and proves with them that the device works. It comes before any call below.
 * `fatal_experiments` has bit 1 << number for each. */
bool hone_measurer_start(struct hone_measurer *measurer, const struct hone_binary *builtins, uint64_t fatal_experiments,
                         struct hone_error *error);

/* Whether the buffers of this point's workload and its expected output are on the device. A measurer keeps as many
 * workloads as fit in a part of its memory, and drops the one that was used longest ago. */
bool hone_measurer_is_ready(const struct hone_measurer *measurer, const hone_choice *point);

/* Makes them so. `reference` is NULL if the problem's reference is HONE_REFERENCE_NONE or nothing is verified. Else it
 * is the reference kernel or the baseline, at a point with the same output key, and the watcher knows it as entry 0. If
 * `sample_bytes` is not 0, a baseline's output must agree with that sample, or the fault is HONE_FAULT_UNAVAILABLE. */
bool hone_measurer_get_ready(struct hone_measurer *measurer, const hone_choice *point,
                             const struct hone_entry *reference, const void *sample, size_t sample_bytes,
                             struct hone_error *error);

/* Checks and times one point, for which the measurer is ready. Sampling stops as soon as it is clearly slower than
 * `loser_ms`, which may be infinite. What `outcome` points to is in `arena`. */
bool hone_measurer_measure(struct hone_measurer *measurer, const struct hone_entry *entry, double loser_ms,
                           struct hone_arena *arena, struct hone_outcome *outcome, struct hone_error *error);

/* Runs one point once on the timed inputs. If the settings verify, it looks for writes outside the arguments, but it
 * compares no output. The measurer need not be ready. It keeps no copy of the inputs, so only a dump may follow. */
bool hone_measurer_run_once(struct hone_measurer *measurer, const struct hone_entry *entry, struct hone_arena *arena,
                            struct hone_outcome *outcome, struct hone_error *error);

/* Checks points of one workload again and times them at length, interleaved. The measurer is ready for each. To end
 * by `due_s`, which may be infinite, it plays fewer rounds, but makes every other check. */
bool hone_measurer_playoff(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                           double due_s, struct hone_arena *arena, struct hone_outcome *outcomes,
                           struct hone_error *error);

/* About how often a playoff runs each entrant outside its rounds, and the reference. */
struct hone_playoff_runs {
    uint32_t entrant, reference;
};
struct hone_playoff_runs hone_playoff_runs(const struct hone_problem *problem, bool verify);

/* Runs a point with no expected output; the measurer need not be ready. The outcome is `ok`, with a rough time, if the
 * point may vote: it leaves the inputs and guard bands alone, and gives one output whatever the bands hold. */
bool hone_measurer_voter_check(struct hone_measurer *measurer, const struct hone_entry *entry, struct hone_arena *arena,
                               struct hone_outcome *outcome, struct hone_error *error);

/* Holds a vote among points that passed the voter check; a named Baseline or ReferenceKernel is a vote of one.
 * `defaults_vote` says that the first is the defaults. Gives the first entry of the majority and a sample of its
 * output, and leaves the measurer ready for it. With no majority, or with defaults that are outvoted, it fails with
 * HONE_FAULT_INPUT, naming the parameter that separates the outputs and what to add to the problem. */
bool hone_measurer_vote(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                        bool defaults_vote, uint32_t *winner, struct hone_bytes *sample, struct hone_error *error);

#endif
