#include "engine/replay/playback.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/conditions.h"
#include "core/sweep/admission.h"
#include "io/recording/recording.h"

static bool computes(const struct hone_problem *problem, const char *metric)
{
    for (uint32_t m = 0; m < problem->metric_count; m++)
        if (strcmp(problem->metrics[m].name, metric) == 0)
            return true;
    return false;
}

/* Without a problem all metrics come from the recording. With one, at most the objectives do. */
static void choose_metrics(struct hone_playback *playback)
{
    const struct hone_problem *problem = playback->problem;
    const struct hone_sweep *recording = playback->recording;
    playback->metrics = hone_arena_alloc(&playback->arena, recording->metric_count, sizeof *playback->metrics);
    for (uint32_t m = 0; playback->gives_objective && m < recording->metric_count; m++) {
        const char *name = recording->metric_names[m];
        if (!problem || (hone_objectives_include(&recording->objectives, name) && !computes(problem, name)))
            playback->metrics[playback->metric_count++] = m;
    }
}

static const struct hone_bucket *sort_by_variant(const struct hone_sweep *recording, struct hone_arena *arena)
{
    size_t *variants = hone_alloc(recording->row_count, sizeof *variants);
    for (size_t r = 0; r < recording->row_count; r++)
        variants[r] = recording->rows[r].in_space ? hone_layout_variant(&recording->layout, recording->rows[r].point)
                                                  : HONE_ABSENT;
    const struct hone_bucket *rows =
        hone_buckets(variants, recording->row_count, hone_layout_variant_count(&recording->layout), arena);
    free(variants);
    return rows;
}

bool hone_playback_load(struct hone_playback *playback, const char *path, const struct hone_problem *problem,
                        struct hone_error *error)
{
    playback->problem = problem;
    playback->missing = hone_result_blank(HONE_STATUS_UNSUPPORTED);
    playback->missing.message = "the recording does not have this configuration";
    playback->gives_objective = !problem || !problem->has_objective;
    playback->recording = hone_recording_load(path, playback->gives_objective ? NULL : &problem->objectives, error);
    if (!playback->recording)
        return false;
    choose_metrics(playback);
    playback->variant_rows = problem ? NULL : sort_by_variant(playback->recording, &playback->arena);
    return playback->recording->row_count ||
           hone_fail(error, HONE_FAULT_INPUT, "%s: it has no results to replay; give another recording", path);
}

/* The name of a dimension of `a` with several values that `b` lacks, or NULL. */
static const char *unmatched(const struct hone_layout *a, const struct hone_layout *b)
{
    uint32_t index;
    for (const struct hone_dimension *dimension = a->dimensions; dimension < a->dimensions + a->count; dimension++)
        if (dimension->count > 1 && !hone_layout_find(b, dimension->name, &index))
            return dimension->name;
    return NULL;
}

bool hone_playback_match(struct hone_playback *playback, const char *path, const struct hone_layout *layout,
                         struct hone_error *error)
{
    const struct hone_layout *recorded = &playback->recording->layout;
    const char *unrecorded = unmatched(layout, recorded), *unknown = unmatched(recorded, layout);
    if (unrecorded || unknown)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s varies in the %s and is not in the %s; give the problem that was recorded, or none",
                         path, unrecorded ? unrecorded : unknown, unrecorded ? "problem" : "recording",
                         unrecorded ? "recording" : "problem");
    playback->to_recording = hone_translation_create(layout, recorded, &playback->arena);
    return true;
}

const struct hone_objectives *hone_playback_objectives(const struct hone_playback *playback)
{
    return playback->gives_objective ? &playback->recording->objectives : &playback->problem->objectives;
}

void hone_playback_describe(const struct hone_playback *playback, struct hone_sweep *sweep)
{
    const struct hone_sweep *recording = playback->recording;
    sweep->settings = recording->settings;
    if (playback->gives_objective)
        sweep->objectives = hone_objectives_copy(&recording->objectives, &sweep->arena);
    const char **names = hone_arena_alloc(&sweep->arena, sweep->metric_count + playback->metric_count, sizeof *names);
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        names[m] = sweep->metric_names[m];
    for (uint32_t m = 0; m < playback->metric_count; m++)
        names[sweep->metric_count++] = hone_arena_strdup(&sweep->arena, recording->metric_names[playback->metrics[m]]);
    sweep->metric_names = names;
}

/* NULL if the point was not recorded. */
static const struct hone_row *find_row(const struct hone_playback *playback, uint32_t model, const hone_choice *point)
{
    const struct hone_sweep *recording = playback->recording;
    hone_choice recorded[HONE_MAX_DIMENSIONS];
    size_t row = hone_translate(&playback->to_recording, point, 0, recording->layout.count, recorded)
                     ? hone_sweep_find_row(recording, model, recorded)
                     : HONE_ABSENT;
    return row == HONE_ABSENT ? NULL : &recording->rows[row];
}

/* NULL unless the point was recorded as `ok`. */
static const struct hone_row *find_ok_row(const struct hone_playback *playback, const char *model_name,
                                          const hone_choice *point)
{
    uint32_t model;
    const struct hone_row *row =
        hone_sweep_find_model(playback->recording, model_name, &model) ? find_row(playback, model, point) : NULL;
    return row && row->result.status == HONE_STATUS_OK ? row : NULL;
}

static void look_up_metrics(const void *context, const char *model_name, const hone_choice *point, double *metrics)
{
    const struct hone_playback *playback = context;
    const struct hone_row *row = find_ok_row(playback, model_name, point);
    for (uint32_t m = 0; m < playback->metric_count; m++)
        metrics[m] = row ? row->metrics[playback->metrics[m]] : NAN;
}

static void look_up_columns(const void *context, const char *model_name, const hone_choice *point,
                            struct hone_result *result)
{
    const struct hone_playback *playback = context;
    const struct hone_row *row = find_ok_row(playback, model_name, point);
    if (!row || result->status != HONE_STATUS_OK)
        return;
    result->energy_j = row->result.energy_j;
    result->power_w = row->result.power_w;
    const struct hone_objectives *objectives = hone_playback_objectives(playback);
    for (uint32_t o = 0; o < objectives->count; o++) {
        const struct hone_column *column = hone_column_named(objectives->items[o].name);
        if (column)
            hone_column_set(column, result, hone_column_value(column, &row->result));
    }
}

struct hone_recorded_metrics hone_playback_metrics(const struct hone_playback *playback)
{
    return (struct hone_recorded_metrics){playback->metric_count ? look_up_metrics : NULL,
                                          playback->recording ? look_up_columns : NULL, playback};
}

struct hone_space *hone_playback_space(const struct hone_playback *playback, uint32_t variant, struct hone_shard shard)
{
    const struct hone_sweep *recording = playback->recording;
    const struct hone_bucket *rows = &playback->variant_rows[variant];
    size_t width = recording->layout.parameter_count, count = rows->count;
    hone_choice *configurations = hone_alloc(count, width * sizeof *configurations);
    for (size_t i = 0; i < count; i++)
        memcpy(configurations + width * i, recording->rows[rows->items[i]].point, width * sizeof *configurations);
    struct hone_space *space = hone_space_create_from_list(&recording->layout, configurations, count, shard);
    free(configurations);
    return space;
}

static uint32_t model_of(const struct hone_playback *playback, uint32_t rank)
{
    return (uint32_t)(rank % playback->recording->model_count);
}

struct hone_device_info hone_playback_device(const struct hone_playback *playback, uint32_t rank)
{
    struct hone_device_info device = playback->recording->models[model_of(playback, rank)];
    hone_copy_text(device.backend, sizeof device.backend, "replay");
    snprintf(device.uuid, sizeof device.uuid, "replay-%u", rank);
    return device;
}

static const struct hone_result *find_result(struct hone_playback *playback, uint32_t model, const hone_choice *point)
{
    const struct hone_sweep *recording = playback->recording;
    struct hone_error refusal;
    if (playback->problem &&
        !hone_late_conditions_hold(playback->problem, point, &recording->models[model], &refusal)) {
        struct hone_result result = hone_result_blank(HONE_STATUS_UNSUPPORTED);
        result.message = hone_arena_strdup(&playback->lease_arena, refusal.message);
        return hone_arena_duplicate(&playback->lease_arena, &result, 1, sizeof result);
    }
    const struct hone_row *row = find_row(playback, model, point);
    if (!row)
        return &playback->missing;
    /* The recording's own conditions count only if there is no problem. */
    bool counts = playback->problem ? !hone_is_refused_by_condition(&row->result) : row->in_space;
    return counts ? &row->result : &playback->missing;
}

struct hone_tasks hone_playback_attach(struct hone_playback *playback, uint32_t rank, struct hone_tasks tasks)
{
    hone_arena_clear(&playback->lease_arena);
    struct hone_task *items = hone_arena_duplicate(&playback->lease_arena, tasks.items, tasks.count, sizeof *items);
    for (uint32_t i = 0; i < tasks.count; i++)
        items[i].recorded = find_result(playback, model_of(playback, rank), items[i].point);
    tasks.items = items;
    return tasks;
}

void hone_playback_free(struct hone_playback *playback)
{
    hone_sweep_destroy(playback->recording);
    hone_arena_clear(&playback->lease_arena);
    hone_arena_clear(&playback->arena);
}
