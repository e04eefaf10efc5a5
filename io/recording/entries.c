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
    const char *wanted;
    const char *kernel;
    json_t *objectives; /* of the entries that ran */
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

/* The entry's value of that name, which also goes into a result column of that name. */
static double take_figure(struct hone_recorded_entry *entry, const char *name)
{
    double value = entry->result.status == HONE_STATUS_OK ? hone_entry_figure(entry, name) : NAN;
    const struct hone_column *column = isnan(value) ? NULL : hone_column_named(name);
    if (column)
        hone_column_set(column, &entry->result, value);
    return value;
}

/* The values of the entry's objective and of the wanted one. Most files have neither, and their rows share these. */
static const double *take_metrics(struct reading *reading, struct hone_recorded_entry *entry, const char *objective)
{
    static const double none[] = {NAN, NAN};
    bool is_by_time = !objective || strcmp(objective, "time") == 0;
    double values[] = {is_by_time ? NAN : take_figure(entry, objective), take_figure(entry, reading->wanted)};
    return isnan(values[0]) && isnan(values[1])
               ? none
               : hone_arena_duplicate(&reading->sweep->arena, values, 1, sizeof values);
}

static bool add_row(struct reading *reading, struct hone_recorded_entry *entry, struct hone_error *error)
{
    struct hone_sweep *sweep = reading->sweep;
    hone_choice *point = NULL;
    if (!is_of_one_kernel(reading, entry->kernel, error) || !read_point(reading, entry->configuration, &point, error))
        return false;
    const char *objective = hone_first_objective(entry->objectives);
    double value = hone_entry_figure(entry, objective);
    if (entry->result.status == HONE_STATUS_OK && fabs(value) >= HONE_FAILURE_MARK) {
        entry->result = hone_result_blank(HONE_STATUS_CRASH);
        entry->result.message = hone_arena_format(&entry->arena, "recorded as %g", value);
    }
    if (entry->result.status == HONE_STATUS_OK)
        hone_objectives_add(reading->objectives, entry->objectives);
    reading->rows_are_runs |= entry->is_one_run;
    const double *metrics = take_metrics(reading, entry, objective);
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

/* Leaves `objective` as it is on failure. */
static bool find_objective(const struct reading *reading, struct hone_objective *objective, struct hone_error *error)
{
    struct hone_sweep *sweep = reading->sweep;
    const char *name;
    if (!hone_objectives_only(reading->objectives, &name, error))
        return false;
    bool has_values = strcmp(name, "time_ms") == 0, maximize;
    for (size_t i = 0; i < sweep->row_count && !has_values; i++)
        has_values = !isnan(sweep->rows[i].metrics[0]);
    if (!has_values)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "no entry has a number for its objective %.200s; change that to one that they have, such as "
                         "\"time\"",
                         name);
    if (!hone_objective_direction(name, json_object_get(reading->document->head, HONE_DIRECTION_KEY), &maximize, error))
        return false;
    *objective = (struct hone_objective){hone_arena_strdup(&sweep->arena, name), maximize};
    return true;
}

/* Of the two values of each row, those that are in no column become the sweep's metrics. */
static void name_metrics(struct hone_sweep *sweep, const char *wanted)
{
    const char **names = hone_arena_alloc(&sweep->arena, 2, sizeof *names);
    sweep->metric_names = names;
    if (!hone_column_named(sweep->objective.name))
        names[sweep->metric_count++] = sweep->objective.name;
    else
        for (size_t i = 0; i < sweep->row_count; i++)
            sweep->rows[i].metrics++;
    if (wanted && !hone_column_named(wanted) && strcmp(wanted, sweep->objective.name) != 0)
        names[sweep->metric_count++] = hone_arena_strdup(&sweep->arena, wanted);
}

struct hone_sweep *hone_sweep_of_document(struct hone_document *document, const char *name, const char *wanted,
                                          struct hone_error *error)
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
    struct reading reading = {
        .document = document,
        .is_cache = is_cache,
        .read_entry = is_cache                                      ? hone_entry_of_kernel_tuner
                      : strcmp(document->list_name, "results") == 0 ? hone_entry_of_t4
                                                                    : hone_entry_of_ktt,
        .sweep = sweep,
        .objectives = json_object(),
        .rows = hone_alloc(document->entry_count, sizeof *reading.rows),
        .wanted = wanted,
    };
    bool done = read_rows(&reading, error) && has_times(&reading, error);
    hone_document_drop_entries(document);
    if (done) {
        make_layout(&reading);
        hand_over_rows(&reading);
        done = find_objective(&reading, &sweep->objective, wanted ? NULL : error) || wanted;
        name_metrics(sweep, wanted);
    }
    for (uint32_t d = 0; d < reading.dimension_count; d++)
        hone_recorded_dimension_free(&reading.dimensions[d]);
    json_decref(reading.objectives);
    free(reading.rows);
    free(reading.points);
    if (!done)
        hone_sweep_destroy(sweep);
    return done ? sweep : NULL;
}
