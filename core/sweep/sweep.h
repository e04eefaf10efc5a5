/* Everything that a store holds, as plain data. Readers use the fields; only the functions here change them. */
#ifndef HONE_CORE_SWEEP_SWEEP_H
#define HONE_CORE_SWEEP_SWEEP_H

#include "core/base/keyset.h"
#include "core/problem/dependency.h"
#include "core/problem/problem.h"
#include "core/sweep/result.h"

enum hone_state {
    HONE_STATE_RUNNING,
    HONE_STATE_INTERRUPTED,
    HONE_STATE_FAILED,
    HONE_STATE_COMPLETE,
    HONE_STATE_PARTIAL, /* the last run finished, but a model that it did not have has an unfinished search */
    HONE_STATE_COUNT,
};

extern const char *const hone_state_names[HONE_STATE_COUNT];

/* The options that change what a result means. A store keeps them, and is resumed only with the same. */
struct hone_settings {
    bool verify;
    bool warm_cache;
    uint32_t min_samples; /* of a point, and of an entrant of a playoff; no store keeps it */
};

/* Its key is (model, point). */
struct hone_row {
    uint32_t model; /* in the sweep's list */
    bool in_space;  /* the problem as it now stands admits it (admission.h); only such a row can win */
    const hone_choice *point;
    struct hone_result result;
    const double *metrics; /* one for each of the sweep's */
};

/* The share of one kernel in a sequence of launches. */
struct hone_kernel_time {
    const char *kernel;
    uint32_t launch_count;
    double time_ms; /* of all its launches */
};

/* A point as a playoff measured it. */
struct hone_entrant {
    struct hone_row row;
    const struct hone_kernel_time *kernel_times; /* none if there is only one launch */
    uint32_t kernel_count;
};

/* The playoff of one search: every case of every configuration that took part and was `ok` again. */
struct hone_playoff {
    uint32_t model, variant;
    const struct hone_entrant *entrants;
    uint32_t entrant_count;
};

/* The point whose output is trusted, for all with the same hone_layout_output_key, and a sample of that output. */
struct hone_baseline {
    uint32_t model;
    const hone_choice *point;
    const void *sample; /* opaque: the runner writes and reads it */
    size_t sample_bytes;
};

/* A point that was running when a device broke. The second time it becomes a `crash` row. */
struct hone_suspect {
    uint32_t model;
    const hone_choice *point;
};

/* One `hone tune` or `hone merge`. */
struct hone_run {
    const char *command; /* quoted for a shell */
    const char *version, *host, *strategy;
    uint64_t seed;
    double started; /* Unix time */
    double seconds; /* for a run that was killed, up to its last row */
    uint32_t ranks;
    uint32_t devices;   /* different ones among the ranks */
    uint32_t compilers; /* over all ranks */
    uint64_t evaluated; /* rows that it added or replaced */
    double abandoned_s; /* of compiling that no row has, as it was unfinished when the time ran out */
};

struct hone_sweep {
    const char *name;         /* of the problem */
    const char *problem_path; /* as the last run was given it; "" for a recording without a problem */
    enum hone_state state;
    struct hone_layout layout;  /* a dimension's first `count` values are the problem's, in its order */
    const double *case_weights; /* as hone_layout_case_weights has them */
    struct hone_settings settings;
    struct hone_shard shard;
    struct hone_objectives objectives;
    const char *const *metric_names;
    uint32_t metric_count;
    const hone_choice *defaults;       /* a configuration for each variant, one after another; NULL without a problem */
    const hone_choice *named_baseline; /* the problem's Baseline, or NULL */
    const double *valid_counts;        /* the size of each variant's space */
    struct hone_snapshot snapshot;
    const struct hone_fingerprint *fingerprints;
    uint32_t fingerprint_count;

    struct hone_device_info *models; /* the first device seen of each model */
    struct hone_row *rows;           /* in order of arrival */
    struct hone_playoff *playoffs;   /* by model, then variant */
    struct hone_baseline *baselines;
    struct hone_suspect *suspects;
    struct hone_run *runs;
    struct hone_dependencies dependencies;
    size_t model_count, row_count, playoff_count, baseline_count, suspect_count, run_count;

    size_t model_capacity, row_capacity, playoff_capacity, baseline_capacity, suspect_capacity, run_capacity;
    struct hone_keyset keys, baseline_keys; /* of the rows, and of the baselines */
    struct hone_arena arena;
};

/* Tells whether the rows of `old` hold with the sources that `sweep` has; if not, it appends which has changed. That
 * takes a compiler. With no judge (NULL), sources are not compared. */
typedef bool hone_edit_judge(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change);

/* An empty sweep with a copy of `layout`, no metrics, and the least time_ms as its objective. */
struct hone_sweep *hone_sweep_create(const char *name, const struct hone_layout *layout);

/* An empty sweep of a problem. `defaults` and `valid_counts` are as in the struct. It keeps copies of everything. */
struct hone_sweep *hone_sweep_of_problem(const struct hone_problem *problem, struct hone_settings settings,
                                         const hone_choice *defaults, const double *valid_counts);

void hone_sweep_destroy(struct hone_sweep *sweep);

/* These copy what they are given. */

/* For a sweep without rows. */
void hone_sweep_set_layout(struct hone_sweep *sweep, const struct hone_layout *layout);

/* Returns the number of the device's model, adding it if it is new: under another name, if its own is taken. */
uint32_t hone_sweep_add_model(struct hone_sweep *sweep, const struct hone_device_info *device);

/* Appends a row, or replaces the one with the same key. It voids the playoff of the row's search. */
void hone_sweep_put_row(struct hone_sweep *sweep, const struct hone_row *row);

/* Each replaces the one for the same search, or for the same model and output key. */
void hone_sweep_put_playoff(struct hone_sweep *sweep, const struct hone_playoff *playoff);
void hone_sweep_put_baseline(struct hone_sweep *sweep, const struct hone_baseline *baseline);

void hone_sweep_add_suspect(struct hone_sweep *sweep, const struct hone_suspect *suspect);
void hone_sweep_add_run(struct hone_sweep *sweep, const struct hone_run *run);

/* Makes a malloc'd array the rows of a sweep that has none, copying nothing: what they point to must outlive the
 * sweep. False if a key appears twice; the sweep is then good only for destroying. */
bool hone_sweep_adopt_rows(struct hone_sweep *sweep, struct hone_row *rows, size_t count);

/* The number of the model with that name; false if there is none. */
bool hone_sweep_find_model(const struct hone_sweep *sweep, const char *name, uint32_t *model);
/* A device's model may have another name in this sweep than it has elsewhere. */
bool hone_sweep_find_model_of(const struct hone_sweep *sweep, const struct hone_device_info *device, uint32_t *model);

/* The index of the row of a point, or of a configuration at a workload; HONE_ABSENT if there is none. */
size_t hone_sweep_find_row(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point);
size_t hone_sweep_find_at(const struct hone_sweep *sweep, uint32_t model, const hone_choice *configuration,
                          uint32_t workload);

/* The baseline that gives the expected output of a point, and the playoff of a search; NULL if there is none. */
struct hone_baseline *hone_sweep_find_baseline(const struct hone_sweep *sweep, uint32_t model,
                                               const hone_choice *point);
const struct hone_playoff *hone_sweep_find_playoff(const struct hone_sweep *sweep, uint32_t model, uint32_t variant);

/* Copies that live in `arena`. */
struct hone_baseline hone_baseline_copy(const struct hone_layout *layout, const struct hone_baseline *baseline,
                                        struct hone_arena *arena);
struct hone_entrant hone_entrant_copy(const struct hone_sweep *sweep, const struct hone_entrant *entrant,
                                      struct hone_arena *arena);

/* Whether the playoff's search exists, and every entrant is a point of that search. */
bool hone_playoff_fits(const struct hone_sweep *sweep, const struct hone_playoff *playoff);

/* The defaults of a variant, as a configuration; NULL if the sweep has none. */
const hone_choice *hone_sweep_defaults(const struct hone_sweep *sweep, uint32_t variant);

/* The number of the metric with that name, or HONE_ABSENT. */
size_t hone_sweep_find_metric(const struct hone_sweep *sweep, const char *name);

/* What a column is called beside the sweep's metrics. */
const char *hone_sweep_column_name(const struct hone_sweep *sweep, const struct hone_column *column);

/* Whether the first objective is the least time. */
bool hone_sweep_is_by_time(const struct hone_sweep *sweep);

/* Whether its results were looked up in a recording rather than measured. */
bool hone_sweep_is_replayed(const struct hone_sweep *sweep);

/* Whether it ran its kernels without comparing their outputs. */
bool hone_sweep_is_unchecked(const struct hone_sweep *sweep);

/* Whether the output behind a result that is `ok` or `wrong_output` was checked by the rules of hone 0.1.0. A
 * rejection by defaults that stood in for a postponed vote counts as such too. */
bool hone_checked_by_old_rules(const struct hone_sweep *sweep, const struct hone_result *result);

/* The summed time of all runs. */
double hone_sweep_seconds(const struct hone_sweep *sweep);

/* Writes the value of each metric for one result; NaN where it has none. `layout` is the problem's, or a store's with
 * retired values. */
void hone_problem_metrics(const struct hone_problem *problem, const struct hone_layout *layout,
                          const hone_choice *point, const struct hone_device_info *device,
                          const struct hone_result *result, double *metrics);

/* Gives the metrics that a replay takes from its recording, which follow the problem's, and to a stored result
 * the columns that an earlier replay may not have read: energy, power and the objectives. Zeroed gives none. */
struct hone_recorded_metrics {
    void (*look_up)(const void *context, const char *model, const hone_choice *point, double *metrics);
    void (*look_up_columns)(const void *context, const char *model, const hone_choice *point,
                            struct hone_result *result);
    const void *context;
};

/* Writes the metrics of the problem, which may be NULL, and then the recorded ones. */
void hone_row_metrics(const struct hone_problem *problem, struct hone_recorded_metrics recorded,
                      const struct hone_layout *layout, const struct hone_device_info *device,
                      const struct hone_row *row, double *metrics);

#endif
