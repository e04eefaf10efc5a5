#include "core/sweep/sweep.h"
#include "core/problem/device_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const hone_state_names[HONE_STATE_COUNT] = {
    [HONE_STATE_RUNNING] = "running",   [HONE_STATE_INTERRUPTED] = "interrupted", [HONE_STATE_FAILED] = "failed",
    [HONE_STATE_COMPLETE] = "complete", [HONE_STATE_PARTIAL] = "partial",
};

static const void *copy_optional(struct hone_arena *arena, const void *array, size_t count, size_t size)
{
    return array ? hone_arena_duplicate(arena, array, count, size) : NULL;
}

static void deepen_dimension(struct hone_dimension *dimension, struct hone_arena *arena)
{
    uint32_t total = dimension->count + dimension->retired_count;
    struct hone_value list = {.kind = HONE_VALUE_LIST, .count = total, .items = dimension->values};
    dimension->name = hone_arena_strdup(arena, dimension->name);
    dimension->values = hone_value_copy(list, arena).items;
    dimension->weights = copy_optional(arena, dimension->weights, dimension->count, sizeof(double));
    dimension->type_bytes = copy_optional(arena, dimension->type_bytes, total, sizeof(uint32_t));
    dimension->types = NULL;
    dimension->part_names = NULL;
    if (dimension->spellings) {
        const char **spellings = hone_arena_alloc(arena, total, sizeof *spellings);
        for (hone_choice c = 0; c < total; c++)
            spellings[c] = dimension->spellings[c] ? hone_arena_strdup(arena, dimension->spellings[c]) : NULL;
        dimension->spellings = spellings;
    }
}

void hone_sweep_set_layout(struct hone_sweep *sweep, const struct hone_layout *layout)
{
    struct hone_dimension *dimensions =
        hone_arena_duplicate(&sweep->arena, layout->dimensions, layout->count, sizeof *dimensions);
    for (uint32_t d = 0; d < layout->count; d++)
        deepen_dimension(&dimensions[d], &sweep->arena);
    sweep->layout = (struct hone_layout){dimensions, layout->count, layout->parameter_count};
    double *weights = hone_arena_alloc(&sweep->arena, hone_layout_case_count(layout), sizeof *weights);
    hone_layout_case_weights(layout, weights);
    sweep->case_weights = weights;
    sweep->valid_counts = hone_arena_alloc(&sweep->arena, hone_layout_variant_count(layout), sizeof(double));
    sweep->keys.key_bytes = sweep->baseline_keys.key_bytes = (1 + layout->count) * sizeof(hone_choice);
}

struct hone_sweep *hone_sweep_create(const char *name, const struct hone_layout *layout)
{
    struct hone_sweep *sweep = hone_alloc(1, sizeof *sweep);
    sweep->name = hone_arena_strdup(&sweep->arena, name);
    sweep->problem_path = "";
    sweep->objectives = hone_default_objectives;
    hone_sweep_set_layout(sweep, layout);
    return sweep;
}

struct hone_sweep *hone_sweep_of_problem(const struct hone_problem *problem, struct hone_settings settings,
                                         const hone_choice *defaults, const double *valid_counts)
{
    struct hone_sweep *sweep = hone_sweep_create(problem->name, &problem->layout);
    struct hone_arena *arena = &sweep->arena;
    uint32_t variant_count = hone_layout_variant_count(&problem->layout);
    size_t configuration_bytes = problem->layout.parameter_count * sizeof(hone_choice);

    sweep->problem_path = hone_arena_strdup(arena, problem->path);
    sweep->settings = settings;
    sweep->objectives = hone_objectives_copy(&problem->objectives, arena);
    sweep->defaults = copy_optional(arena, defaults, variant_count, configuration_bytes);
    sweep->named_baseline = copy_optional(arena, problem->baseline, 1, configuration_bytes);
    sweep->valid_counts = hone_arena_duplicate(arena, valid_counts, variant_count, sizeof(double));
    for (size_t i = 0; i < problem->snapshot.count; i++)
        hone_snapshot_add(&sweep->snapshot, &problem->snapshot.files[i]);

    const char **names = hone_arena_alloc(arena, problem->metric_count, sizeof *names);
    for (uint32_t i = 0; i < problem->metric_count; i++)
        names[i] = hone_arena_strdup(arena, problem->metrics[i].name);
    sweep->metric_names = names;
    sweep->metric_count = problem->metric_count;

    struct hone_fingerprint *fingerprints =
        hone_arena_duplicate(arena, problem->fingerprints, problem->fingerprint_count, sizeof *fingerprints);
    for (uint32_t i = 0; i < problem->fingerprint_count; i++)
        fingerprints[i].name = hone_arena_strdup(arena, fingerprints[i].name);
    sweep->fingerprints = fingerprints;
    sweep->fingerprint_count = problem->fingerprint_count;
    return sweep;
}

void hone_sweep_destroy(struct hone_sweep *sweep)
{
    if (!sweep)
        return;
    free(sweep->models);
    free(sweep->rows);
    free(sweep->playoffs);
    free(sweep->baselines);
    free(sweep->suspects);
    free(sweep->runs);
    hone_dependencies_free(&sweep->dependencies);
    hone_snapshot_free(&sweep->snapshot);
    hone_keyset_clear(&sweep->keys);
    hone_keyset_clear(&sweep->baseline_keys);
    hone_arena_clear(&sweep->arena);
    free(sweep);
}

bool hone_sweep_find_model(const struct hone_sweep *sweep, const char *name, uint32_t *model)
{
    for (*model = 0; *model < sweep->model_count; ++*model)
        if (strcmp(sweep->models[*model].model, name) == 0)
            return true;
    return false;
}

bool hone_sweep_find_model_of(const struct hone_sweep *sweep, const struct hone_device_info *device, uint32_t *model)
{
    for (*model = 0; *model < sweep->model_count; ++*model)
        if (hone_is_same_model(&sweep->models[*model], device))
            return true;
    return false;
}

uint32_t hone_sweep_add_model(struct hone_sweep *sweep, const struct hone_device_info *device)
{
    uint32_t model, namesake;
    if (hone_sweep_find_model_of(sweep, device, &model))
        return model;
    struct hone_device_info named = *device;
    if (hone_sweep_find_model(sweep, device->model, &namesake))
        hone_append_size_to_name(&named);
    *HONE_APPEND(sweep->models, sweep->model_count, sweep->model_capacity) = named;
    return model;
}

static struct hone_row copy_row(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_arena *arena)
{
    struct hone_row copy = *row;
    copy.point = hone_arena_duplicate(arena, row->point, sweep->layout.count, sizeof *row->point);
    copy.result = hone_result_copy(&row->result, arena);
    if (sweep->metric_count)
        copy.metrics = hone_arena_duplicate(arena, row->metrics, sweep->metric_count, sizeof(double));
    return copy;
}

static void write_key(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point, hone_choice *key)
{
    key[0] = model;
    memcpy(key + 1, point, sweep->layout.count * sizeof *point);
}

size_t hone_sweep_find_row(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point)
{
    hone_choice key[1 + HONE_MAX_DIMENSIONS];
    write_key(sweep, model, point, key);
    return hone_keyset_find(&sweep->keys, key);
}

size_t hone_sweep_find_at(const struct hone_sweep *sweep, uint32_t model, const hone_choice *configuration,
                          uint32_t workload)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, configuration, sweep->layout.parameter_count * sizeof *point);
    hone_layout_set_workload(&sweep->layout, workload, point);
    return hone_sweep_find_row(sweep, model, point);
}

/* Where the playoff of a search is, or would be. */
static size_t playoff_place(const struct hone_sweep *sweep, uint32_t model, uint32_t variant)
{
    size_t low = 0, high = sweep->playoff_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct hone_playoff *playoff = &sweep->playoffs[middle];
        if (playoff->model < model || (playoff->model == model && playoff->variant < variant))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct hone_playoff *hone_sweep_find_playoff(const struct hone_sweep *sweep, uint32_t model, uint32_t variant)
{
    size_t at = playoff_place(sweep, model, variant);
    bool found =
        at < sweep->playoff_count && sweep->playoffs[at].model == model && sweep->playoffs[at].variant == variant;
    return found ? &sweep->playoffs[at] : NULL;
}

static void void_playoff(struct hone_sweep *sweep, uint32_t model, uint32_t variant)
{
    const struct hone_playoff *playoff = hone_sweep_find_playoff(sweep, model, variant);
    if (!playoff)
        return;
    size_t at = (size_t)(playoff - sweep->playoffs);
    memmove(sweep->playoffs + at, playoff + 1, (--sweep->playoff_count - at) * sizeof *playoff);
}

void hone_sweep_put_row(struct hone_sweep *sweep, const struct hone_row *row)
{
    hone_choice key[1 + HONE_MAX_DIMENSIONS];
    write_key(sweep, row->model, row->point, key);
    size_t index = hone_keyset_add(&sweep->keys, key, NULL);
    sweep->row_count = sweep->keys.count;
    sweep->rows = hone_reserve(sweep->rows, &sweep->row_capacity, sweep->row_count, sizeof *sweep->rows);
    sweep->rows[index] = copy_row(sweep, row, &sweep->arena);
    if (sweep->playoff_count && hone_layout_is_current(&sweep->layout, row->point))
        void_playoff(sweep, row->model, hone_layout_variant(&sweep->layout, row->point));
}

bool hone_sweep_adopt_rows(struct hone_sweep *sweep, struct hone_row *rows, size_t count)
{
    sweep->rows = rows;
    sweep->row_count = sweep->row_capacity = count;
    for (size_t i = 0; i < count; i++) {
        hone_choice key[1 + HONE_MAX_DIMENSIONS];
        write_key(sweep, rows[i].model, rows[i].point, key);
        hone_keyset_add(&sweep->keys, key, NULL);
    }
    return sweep->keys.count == count;
}

bool hone_playoff_fits(const struct hone_sweep *sweep, const struct hone_playoff *playoff)
{
    bool fits = playoff->model < sweep->model_count && playoff->variant < hone_layout_variant_count(&sweep->layout);
    for (uint32_t e = 0; fits && e < playoff->entrant_count; e++) {
        const struct hone_row *row = &playoff->entrants[e].row;
        fits = row->model == playoff->model && hone_layout_is_current(&sweep->layout, row->point) &&
               hone_layout_variant(&sweep->layout, row->point) == playoff->variant;
    }
    return fits;
}

struct hone_entrant hone_entrant_copy(const struct hone_sweep *sweep, const struct hone_entrant *entrant,
                                      struct hone_arena *arena)
{
    struct hone_kernel_time *times =
        hone_arena_duplicate(arena, entrant->kernel_times, entrant->kernel_count, sizeof *times);
    for (uint32_t k = 0; k < entrant->kernel_count; k++)
        times[k].kernel = hone_arena_strdup(arena, times[k].kernel);
    return (struct hone_entrant){copy_row(sweep, &entrant->row, arena), times, entrant->kernel_count};
}

void hone_sweep_put_playoff(struct hone_sweep *sweep, const struct hone_playoff *playoff)
{
    struct hone_playoff copy = *playoff;
    struct hone_entrant *entrants = hone_arena_alloc(&sweep->arena, copy.entrant_count, sizeof *entrants);
    for (uint32_t i = 0; i < copy.entrant_count; i++)
        entrants[i] = hone_entrant_copy(sweep, &copy.entrants[i], &sweep->arena);
    copy.entrants = entrants;
    void_playoff(sweep, copy.model, copy.variant);
    size_t at = playoff_place(sweep, copy.model, copy.variant);
    sweep->playoffs = hone_reserve(sweep->playoffs, &sweep->playoff_capacity, sweep->playoff_count + 1, sizeof copy);
    memmove(sweep->playoffs + at + 1, sweep->playoffs + at, (sweep->playoff_count++ - at) * sizeof copy);
    sweep->playoffs[at] = copy;
}

static void write_baseline_key(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point,
                               hone_choice *key)
{
    key[0] = model;
    hone_layout_output_key(&sweep->layout, point, key + 1);
}

struct hone_baseline *hone_sweep_find_baseline(const struct hone_sweep *sweep, uint32_t model, const hone_choice *point)
{
    hone_choice key[1 + HONE_MAX_DIMENSIONS];
    write_baseline_key(sweep, model, point, key);
    size_t index = hone_keyset_find(&sweep->baseline_keys, key);
    return index == HONE_ABSENT ? NULL : &sweep->baselines[index];
}

struct hone_baseline hone_baseline_copy(const struct hone_layout *layout, const struct hone_baseline *baseline,
                                        struct hone_arena *arena)
{
    struct hone_baseline copy = *baseline;
    copy.point = hone_arena_duplicate(arena, baseline->point, layout->count, sizeof *baseline->point);
    copy.sample = hone_arena_duplicate(arena, baseline->sample, baseline->sample_bytes, 1);
    return copy;
}

void hone_sweep_put_baseline(struct hone_sweep *sweep, const struct hone_baseline *baseline)
{
    hone_choice key[1 + HONE_MAX_DIMENSIONS];
    write_baseline_key(sweep, baseline->model, baseline->point, key);
    size_t index = hone_keyset_add(&sweep->baseline_keys, key, NULL);
    sweep->baseline_count = sweep->baseline_keys.count;
    sweep->baselines =
        hone_reserve(sweep->baselines, &sweep->baseline_capacity, sweep->baseline_count, sizeof *sweep->baselines);
    sweep->baselines[index] = hone_baseline_copy(&sweep->layout, baseline, &sweep->arena);
}

void hone_sweep_add_suspect(struct hone_sweep *sweep, const struct hone_suspect *suspect)
{
    struct hone_suspect copy = *suspect;
    copy.point = hone_arena_duplicate(&sweep->arena, suspect->point, sweep->layout.count, sizeof *suspect->point);
    *HONE_APPEND(sweep->suspects, sweep->suspect_count, sweep->suspect_capacity) = copy;
}

void hone_sweep_add_run(struct hone_sweep *sweep, const struct hone_run *run)
{
    struct hone_run copy = *run;
    copy.command = hone_mend_text(hone_arena_strdup(&sweep->arena, run->command));
    copy.version = hone_arena_strdup(&sweep->arena, run->version);
    copy.host = hone_arena_strdup(&sweep->arena, run->host);
    copy.strategy = hone_arena_strdup(&sweep->arena, run->strategy);
    *HONE_APPEND(sweep->runs, sweep->run_count, sweep->run_capacity) = copy;
}

const hone_choice *hone_sweep_defaults(const struct hone_sweep *sweep, uint32_t variant)
{
    return sweep->defaults ? sweep->defaults + (size_t)variant * sweep->layout.parameter_count : NULL;
}

size_t hone_sweep_find_metric(const struct hone_sweep *sweep, const char *name)
{
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        if (strcmp(sweep->metric_names[m], name) == 0)
            return m;
    return HONE_ABSENT;
}

const char *hone_sweep_column_name(const struct hone_sweep *sweep, const struct hone_column *column)
{
    return hone_sweep_find_metric(sweep, column->name) == HONE_ABSENT ? column->name : column->second_name;
}

bool hone_sweep_is_by_time(const struct hone_sweep *sweep)
{
    return strcmp(sweep->objectives.items[0].name, "time_ms") == 0 && !sweep->objectives.items[0].maximize;
}

bool hone_sweep_is_replayed(const struct hone_sweep *sweep)
{
    bool replayed = sweep->model_count > 0;
    for (size_t i = 0; i < sweep->model_count; i++)
        replayed &= strcmp(sweep->models[i].backend, "replay") == 0;
    return replayed;
}

bool hone_sweep_is_unchecked(const struct hone_sweep *sweep)
{
    return !sweep->settings.verify && !hone_sweep_is_replayed(sweep);
}

bool hone_checked_by_old_rules(const struct hone_sweep *sweep, const struct hone_result *result)
{
    return !result->input_sets && sweep->settings.verify && !hone_sweep_is_replayed(sweep);
}

double hone_sweep_seconds(const struct hone_sweep *sweep)
{
    double seconds = 0;
    for (size_t i = 0; i < sweep->run_count; i++)
        seconds += sweep->runs[i].seconds;
    return seconds;
}

void hone_problem_metrics(const struct hone_problem *problem, const struct hone_layout *layout,
                          const hone_choice *point, const struct hone_device_info *device,
                          const struct hone_result *result, double *metrics)
{
    if (!problem->metric_count)
        return;
    struct hone_problem stored = *problem;
    stored.layout = *layout;
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(&stored, point, device, slots);
    struct hone_value *next = slots + problem->column_slot;
    for (size_t c = 0; c < hone_column_count; c++) {
        double value = hone_column_value(&hone_columns[c], result);
        *next++ = hone_columns[c].type == HONE_COLUMN_COUNT ? hone_int((int64_t)value) : hone_float(value);
    }
    for (uint32_t m = 0; m < problem->metric_count; m++) {
        struct hone_value number;
        struct hone_error ignored;
        bool known = result->status == HONE_STATUS_OK &&
                     hone_expr_number(problem->metrics[m].value, &(struct hone_environment){.slots = slots}, &number,
                                      &ignored) &&
                     isfinite(hone_value_real(number));
        metrics[m] = known ? hone_value_real(number) : NAN;
        *next++ = hone_float(metrics[m]);
    }
    free(slots);
}

void hone_row_metrics(const struct hone_problem *problem, struct hone_recorded_metrics recorded,
                      const struct hone_layout *layout, const struct hone_device_info *device,
                      const struct hone_row *row, double *metrics)
{
    if (problem)
        hone_problem_metrics(problem, layout, row->point, device, &row->result, metrics);
    if (recorded.look_up && hone_layout_is_current(layout, row->point))
        recorded.look_up(recorded.context, device->model, row->point, metrics + (problem ? problem->metric_count : 0));
}
