/* Each entry becomes a row in the sweep's own memory as soon as it is parsed. Until all are read, a row's point has the
 * numbers of its values in order of appearance. */
#include "io/recording/entries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/recording/dimension.h"
#include "io/recording/entry.h"
#include "io/recording/objective.h"
#include "io/recording/vocabulary.h"

enum {
    MOST_FIGURES = 2 * HONE_MAX_OBJECTIVES,
};

struct reading {
    const struct hone_document *document;
    bool is_cache;
    hone_entry_reader *read_entry;
    struct hone_sweep *sweep; /* it gets its layout and rows at the end */
    struct hone_recorded_dimension dimensions[HONE_MAX_DIMENSIONS];
    uint32_t dimension_count;
    struct hone_row *rows; /* for each entry */
    hone_choice *points;   /* likewise, in one block */
    size_t row_count;
    bool rows_are_runs;
    const struct hone_objectives *wanted; /* may be NULL */
    const char *kernel;
    struct hone_objectives objectives; /* of the first entry that ran; none before it */
    const char *stray_objective;       /* the first of a later entry that has others, or NULL */
    const char *figures[MOST_FIGURES]; /* the names of those objectives and of the wanted ones, but for the time */
    bool has_values[MOST_FIGURES];     /* in some entry */
    uint32_t figure_count;
    const double *no_metrics; /* which the rows that failed share */
};

static bool add_parameter(struct reading *reading, const char *name, const json_t *declared, struct hone_error *error)
{
    if (!name || !*name)
        return hone_fail(error, HONE_FAULT_INPUT, "parameter %u has no name; give it one",
                         reading->dimension_count + 1);
    for (uint32_t d = 0; d < reading->dimension_count; d++)
        if (strcmp(reading->dimensions[d].name, name) == 0)
            return hone_fail(error, HONE_FAULT_INPUT, "the parameter %s is listed twice; remove one", name);
    if (reading->dimension_count == HONE_MAX_DIMENSIONS)
        return hone_fail(error, HONE_FAULT_INPUT, "hone takes at most %d parameters; remove some", HONE_MAX_DIMENSIONS);
    struct hone_recorded_dimension *dimension = &reading->dimensions[reading->dimension_count++];
    dimension->name = hone_arena_strdup(&reading->sweep->arena, name);
    const json_t *values = json_object_get(declared, name);
    for (size_t i = 0; i < json_array_size(values); i++)
        hone_recorded_dimension_add(dimension, json_array_get(values, i), &reading->sweep->arena);
    dimension->declared_count = dimension->keys.count;
    return true;
}

/* `names` is a list of strings, or an object with them as keys. `declared` may have a list of values for each. */
static bool add_parameters(struct reading *reading, json_t *names, const json_t *declared, struct hone_error *error)
{
    size_t index;
    const char *key;
    json_t *member;
    json_array_foreach (names, index, member)
        if (!add_parameter(reading, json_string_value(member), declared, error))
            return false;
    json_object_foreach (names, key, member)
        if (!add_parameter(reading, key, declared, error))
            return false;
    return reading->dimension_count || hone_fail(error, HONE_FAULT_INPUT, "it names no parameter; add them");
}

/* A cache names its parameters. In the other formats they are those of the first configuration. */
static bool find_parameters(struct reading *reading, json_t *configuration, struct hone_error *error)
{
    const json_t *head = reading->document->head;
    json_t *declared = json_object_get(reading->is_cache ? head : json_object_get(head, "metadata"), "tune_params");
    json_t *names = json_object_get(head, "tune_params_keys");
    if (!reading->is_cache)
        return add_parameters(reading, json_is_object(configuration) ? configuration : NULL, declared, error);
    return add_parameters(reading, names ? names : declared, declared, error) ||
           hone_fail_at(error, "tune_params_keys");
}

static bool read_point(struct reading *reading, json_t *configuration, hone_choice **point, struct hone_error *error)
{
    if (!reading->dimension_count && !find_parameters(reading, configuration, error))
        return false;
    if (!reading->is_cache && json_object_size(configuration) > reading->dimension_count)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "it has more parameters than the first; keep the results of one problem in a file");
    if (!reading->points)
        reading->points = hone_alloc(reading->document->entry_count, reading->dimension_count * sizeof **point);
    *point = reading->points + reading->row_count * reading->dimension_count;
    for (uint32_t d = 0; d < reading->dimension_count; d++) {
        const json_t *value = json_object_get(configuration, reading->dimensions[d].name);
        if (!value)
            return hone_fail(error, HONE_FAULT_INPUT, "it has no value for %s; add one, or remove the entry",
                             reading->dimensions[d].name);
        (*point)[d] = hone_recorded_dimension_add(&reading->dimensions[d], value, &reading->sweep->arena);
    }
    return true;
}

static bool is_of_one_kernel(struct reading *reading, const char *kernel, struct hone_error *error)
{
    if (!kernel || !*kernel)
        return true;
    if (!reading->kernel)
        reading->kernel = hone_arena_strdup(&reading->sweep->arena, kernel);
    return strcmp(kernel, reading->kernel) == 0 ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "it is of the kernel %.200s, and an earlier one of %.200s; keep the results of one in a file",
                     kernel, reading->kernel);
}

/* `figure_count` if it is not one. */
static uint32_t find_figure(const struct reading *reading, const char *name)
{
    uint32_t f = 0;
    while (f < reading->figure_count && strcmp(reading->figures[f], name) != 0)
        f++;
    return f;
}

/* Those that are in no column become the sweep's metrics. */
static void name_figures(struct reading *reading, const struct hone_objectives *objectives)
{
    struct hone_sweep *sweep = reading->sweep;
    const char **metric_names = (const char **)sweep->metric_names;
    for (uint32_t o = 0; objectives && o < objectives->count; o++) {
        const char *name = hone_arena_strdup(&sweep->arena, objectives->items[o].name);
        if (strcmp(name, "time_ms") == 0 || find_figure(reading, name) < reading->figure_count)
            continue;
        reading->figures[reading->figure_count++] = name;
        if (!hone_column_named(name))
            metric_names[sweep->metric_count++] = name;
    }
}

/* For an entry that ran. */
static bool note_objectives(struct reading *reading, const struct hone_recorded_entry *entry, struct hone_error *error)
{
    struct hone_objectives named;
    if (!hone_objectives_named(entry->objectives, &named, error))
        return false;
    if (!reading->objectives.count) {
        reading->objectives = hone_objectives_copy(&named, &reading->sweep->arena);
        name_figures(reading, &named);
        name_figures(reading, reading->wanted);
    }
    for (uint32_t o = 0; o < named.count && !reading->stray_objective; o++)
        if (!hone_objectives_include(&reading->objectives, named.items[o].name))
            reading->stray_objective = hone_arena_strdup(&reading->sweep->arena, named.items[o].name);
    return true;
}

/* Puts each figure of an entry that ran into the column of its name, or else among the metrics that it returns. */
static const double *take_figures(struct reading *reading, struct hone_recorded_entry *entry)
{
    struct hone_sweep *sweep = reading->sweep;
    double *metrics =
        sweep->metric_count ? hone_arena_alloc(&sweep->arena, sweep->metric_count, sizeof *metrics) : NULL;
    for (uint32_t f = 0, m = 0; f < reading->figure_count; f++) {
        const struct hone_column *column = hone_column_named(reading->figures[f]);
        double value = hone_entry_figure(entry, reading->figures[f]);
        reading->has_values[f] |= !isnan(value);
        if (column && !isnan(value))
            hone_column_set(column, &entry->result, value);
        else if (!column && metrics)
            metrics[m++] = value;
    }
    return metrics;
}

static bool add_row(struct reading *reading, struct hone_recorded_entry *entry, struct hone_error *error)
{
    struct hone_sweep *sweep = reading->sweep;
    hone_choice *point = NULL;
    if (!is_of_one_kernel(reading, entry->kernel, error) || !read_point(reading, entry->configuration, &point, error))
        return false;
    double value = hone_entry_figure(entry, hone_first_objective(entry->objectives));
    if (entry->result.status == HONE_STATUS_OK && fabs(value) >= HONE_FAILURE_MARK) {
        entry->result = hone_result_blank(HONE_STATUS_CRASH);
        entry->result.message = hone_arena_format(&entry->arena, "recorded as %g", value);
    }
    bool ran = entry->result.status == HONE_STATUS_OK;
    if (ran && !note_objectives(reading, entry, error))
        return false;
    reading->rows_are_runs |= entry->is_one_run;
    const double *metrics = ran ? take_figures(reading, entry) : reading->no_metrics;
    struct hone_device_info device = {0};
    hone_copy_text(device.model, sizeof device.model, entry->device ? entry->device : "");
    reading->rows[reading->row_count++] = (struct hone_row){hone_sweep_add_model(sweep, &device), true, point,
                                                            hone_result_copy(&entry->result, &sweep->arena), metrics};
    return true;
}

static bool read_row(struct reading *reading, size_t index, struct hone_error *error)
{
    const struct hone_document *document = reading->document;
    json_t *list = hone_document_entry(document, index, error);
    if (!list)
        return false;
    void *member = json_object_iter(list);
    json_t *json = member ? json_object_iter_value(member) : json_array_get(list, 0);
    struct hone_recorded_entry entry = {0};
    bool done = !json || (reading->read_entry(document->head, json, &entry, error) && add_row(reading, &entry, error));
    if (!done && member)
        hone_fail_at(error, "%s[\"%s\"]", document->list_name, json_object_iter_key(member));
    else if (!done)
        hone_fail_at(error, "%s[%zu]", document->list_name, index);
    json_decref(entry.configuration);
    json_decref(entry.figures);
    hone_arena_clear(&entry.arena);
    json_decref(list);
    return done;
}

static bool read_rows(struct reading *reading, struct hone_error *error)
{
    for (size_t i = 0; i < reading->document->entry_count; i++)
        if (!read_row(reading, i, error))
            return false;
    return reading->row_count ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "it holds no results; give the recording of a sweep that has measured something");
}

/* A single entry without a time is a failure. If all lack it, the tuner did not record it. */
static bool has_times(const struct reading *reading, struct hone_error *error)
{
    bool any_ran = false, any_timed = false;
    for (const struct hone_row *row = reading->rows; row < reading->rows + reading->row_count; row++)
        if (row->result.status == HONE_STATUS_OK) {
            any_ran = true;
            any_timed |= !isnan(row->result.time_ms);
        }
    return any_timed || !any_ran ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "no entry has a time, which every result needs, whatever the objective; add \"time\" in "
                     "milliseconds to each");
}

static void make_layout(struct reading *reading)
{
    struct hone_arena *arena = &reading->sweep->arena;
    uint32_t count = reading->dimension_count;
    struct hone_dimension *dimensions = hone_arena_alloc(arena, count, sizeof *dimensions);
    hone_choice *choices[HONE_MAX_DIMENSIONS];
    for (uint32_t d = 0; d < count; d++)
        dimensions[d] = hone_recorded_dimension_finish(&reading->dimensions[d], &choices[d], arena);
    for (size_t i = 0; i < reading->row_count; i++)
        for (uint32_t d = 0; d < count; d++)
            ((hone_choice *)reading->rows[i].point)[d] = choices[d][reading->rows[i].point[d]];
    hone_sweep_set_layout(reading->sweep, &(struct hone_layout){dimensions, count, count});
}

/* KTT lists each run of a configuration, and ranks it by the fastest. A wrong output is never hidden. */
static bool outranks(const struct hone_result *run, const struct hone_result *earlier)
{
    if (run->status == HONE_STATUS_OK && earlier->status == HONE_STATUS_OK)
        return run->time_ms > 0 && !(earlier->time_ms > 0 && earlier->time_ms <= run->time_ms);
    return run->status == HONE_STATUS_WRONG_OUTPUT ||
           (run->status == HONE_STATUS_OK && earlier->status != HONE_STATUS_WRONG_OUTPUT);
}

/* Gives the sweep one row for each device and configuration, in the place of the first. */
static void hand_over_rows(struct reading *reading)
{
    struct hone_sweep *sweep = reading->sweep;
    struct hone_row *rows = reading->rows;
    struct hone_keyset configurations = {.key_bytes = reading->dimension_count * sizeof(hone_choice)};
    struct hone_keyset keys = {.key_bytes = 2 * sizeof(uint32_t)};
    for (size_t i = 0; i < reading->row_count; i++) {
        uint32_t key[] = {rows[i].model, (uint32_t)hone_keyset_add(&configurations, rows[i].point, NULL)};
        bool added;
        struct hone_row *kept = &rows[hone_keyset_add(&keys, key, &added)];
        if (added || !reading->rows_are_runs || outranks(&rows[i].result, &kept->result))
            *kept = rows[i];
    }
    sweep->valid_counts =
        hone_arena_duplicate(&sweep->arena, &(double){(double)configurations.count}, 1, sizeof(double));
    size_t count = keys.count;
    hone_keyset_clear(&configurations);
    hone_keyset_clear(&keys);
    hone_sweep_adopt_rows(sweep, rows, count);
    reading->rows = NULL;
    /* A recording gains no rows, so its keys stay in place. Each is a model and a point, which saves a second copy. */
    for (size_t i = 0; i < count; i++)
        rows[i].point = (const hone_choice *)hone_keyset_key(&sweep->keys, i) + 1;
}

/* Leaves the sweep's as they are on failure, or if no entry ran. */
static bool adopt_objectives(struct reading *reading, struct hone_error *error)
{
    struct hone_objectives *objectives = &reading->objectives;
    if (reading->stray_objective)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "only some entries have the objective %.200s, so there is no one winner; give all the same "
                         "objectives, or replay it with a problem that has an Objective",
                         reading->stray_objective);
    for (uint32_t f = 0; f < reading->figure_count; f++)
        if (!reading->has_values[f] && hone_objectives_include(objectives, reading->figures[f]))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "no entry has a number for its objective %.200s; change that to one that they have, such "
                             "as \"time\"",
                             reading->figures[f]);
    if (!hone_objectives_direct(objectives, json_object_get(reading->document->head, HONE_DIRECTION_KEY), error))
        return false;
    if (objectives->count)
        reading->sweep->objectives = *objectives;
    return true;
}

static const double *no_metrics(struct hone_arena *arena)
{
    double *metrics = hone_arena_alloc(arena, MOST_FIGURES, sizeof *metrics);
    for (size_t m = 0; m < MOST_FIGURES; m++)
        metrics[m] = NAN;
    return metrics;
}

struct hone_sweep *hone_sweep_of_document(struct hone_document *document, const char *name,
                                          const struct hone_objectives *wanted, struct hone_error *error)
{
    if (!document->list_name) {
        hone_fail(error, HONE_FAULT_INPUT,
                  "it has neither an object \"cache\" nor a list \"results\" or \"Results\"; " HONE_RECORDING_ADVICE);
        return NULL;
    }
    bool is_cache = strcmp(document->list_name, "cache") == 0;
    struct hone_sweep *sweep = hone_sweep_create(name, &(struct hone_layout){0});
    sweep->state = HONE_STATE_COMPLETE;
    sweep->settings.verify = true;
    sweep->metric_names = hone_arena_alloc(&sweep->arena, MOST_FIGURES, sizeof *sweep->metric_names);
    struct reading reading = {
        .document = document,
        .is_cache = is_cache,
        .read_entry = is_cache                                      ? hone_entry_of_kernel_tuner
                      : strcmp(document->list_name, "results") == 0 ? hone_entry_of_t4
                                                                    : hone_entry_of_ktt,
        .sweep = sweep,
        .no_metrics = no_metrics(&sweep->arena),
        .rows = hone_alloc(document->entry_count, sizeof *reading.rows),
        .wanted = wanted,
    };
    bool done = read_rows(&reading, error) && has_times(&reading, error);
    hone_document_drop_entries(document);
    if (done) {
        make_layout(&reading);
        hand_over_rows(&reading);
        done = adopt_objectives(&reading, wanted ? NULL : error) || wanted;
    }
    for (uint32_t d = 0; d < reading.dimension_count; d++)
        hone_recorded_dimension_free(&reading.dimensions[d]);
    free(reading.rows);
    free(reading.points);
    if (!done)
        hone_sweep_destroy(sweep);
    return done ? sweep : NULL;
}
