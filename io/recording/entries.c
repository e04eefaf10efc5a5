#include "io/recording/entries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/quantile.h"
#include "io/json.h"
#include "io/values.h"

static bool add_parameter(struct hone_entries *entries, const char *name, struct hone_error *error)
{
    if (!name || !*name)
        return hone_fail(error, HONE_FAULT_INPUT, "parameter %zu has no name; give it one",
                         entries->parameter_count + 1);
    for (size_t d = 0; d < entries->parameter_count; d++)
        if (strcmp(entries->parameters[d], name) == 0)
            return hone_fail(error, HONE_FAULT_INPUT, "the parameter %s is listed twice; remove one", name);
    if (entries->parameter_count == HONE_MAX_DIMENSIONS)
        return hone_fail(error, HONE_FAULT_INPUT, "hone takes at most %d parameters; remove some", HONE_MAX_DIMENSIONS);
    entries->parameters[entries->parameter_count++] = name;
    return true;
}

bool hone_entries_name_parameters(struct hone_entries *entries, json_t *names, struct hone_error *error)
{
    size_t index;
    const char *key;
    json_t *member;
    json_array_foreach (names, index, member)
        if (!add_parameter(entries, json_string_value(member), error))
            return false;
    json_object_foreach (names, key, member)
        if (!add_parameter(entries, key, error))
            return false;
    return entries->parameter_count || hone_fail(error, HONE_FAULT_INPUT, "it names no parameter; add them");
}

double hone_entries_number(const json_t *number)
{
    return json_is_number(number) ? json_number_value(number) : NAN;
}

void hone_entries_set_samples(struct hone_entries *entries, const json_t *times, double unit_ms,
                              struct hone_result *result)
{
    double *samples_ms = hone_arena_alloc(&entries->arena, json_array_size(times), sizeof *samples_ms), total_ms = 0;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(times); i++)
        if (json_is_number(json_array_get(times, i))) {
            samples_ms[count] = json_number_value(json_array_get(times, i)) * unit_ms;
            total_ms += samples_ms[count++];
        }
    if (isnan(result->timing_ms))
        result->timing_ms = count ? total_ms : result->time_ms;
    if (!count)
        return;
    result->samples_ms = samples_ms;
    result->sample_count = count;
    double *sorted = hone_duplicate(samples_ms, count, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, hone_compare_doubles);
    result->spread_ms = hone_quantile(sorted, count, 0.75) - hone_quantile(sorted, count, 0.25);
    if (isnan(result->time_ms))
        result->time_ms = hone_quantile(sorted, count, 0.5);
    free(sorted);
}

/* The member "hone" is ignored if the standard members disagree on whether the entry is `ok`, as after an edit. */
void hone_entries_restore(const json_t *entry, struct hone_result *result)
{
    const json_t *extra = json_object_get(entry, "hone");
    const char *name = json_string_value(json_object_get(extra, "status"));
    const char *message = json_string_value(json_object_get(extra, "message"));
    enum hone_status status;
    if (!name || !hone_status_parse(name, &status) || (status == HONE_STATUS_OK) != (result->status == HONE_STATUS_OK))
        return;
    result->status = status;
    result->message = message ? message : "";
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        const json_t *value = json_object_get(extra, column->name);
        void *field = (char *)result + column->offset;
        if (field == &result->time_ms || field == &result->sample_count)
            continue;
        if (column->type == HONE_COLUMN_REAL)
            *(double *)field = hone_entries_number(value);
        else
            *(uint64_t *)field = HONE_MAX(json_integer_value(value), 0);
    }
}

/* A list or null, which Kernel Tuner allows as a value, becomes its JSON text. */
static struct hone_value value_of(const json_t *json, struct hone_arena *arena)
{
    if (json_is_boolean(json) || json_is_number(json) || json_is_string(json))
        return hone_value_of_json(json);
    size_t size = json_dumpb(json, NULL, 0, JSON_ENCODE_ANY);
    char *text = hone_arena_alloc(arena, size + 1, 1);
    json_dumpb(json, text, size, JSON_ENCODE_ANY);
    return hone_string(text);
}

/* Both values have the same kind. */
static int compare_values(const void *first, const void *second)
{
    const struct hone_value *a = first, *b = second;
    if (a->kind == HONE_VALUE_STRING)
        return strverscmp(a->string, b->string);
    if (a->kind == HONE_VALUE_FLOAT)
        return hone_compare_doubles(&a->real, &b->real);
    return (a->integer > b->integer) - (a->integer < b->integer);
}

/* The declared values in their order, then the others ascending. Writes each entry's choice into its point. */
static struct hone_dimension make_dimension(struct hone_entries *entries, size_t d, hone_choice *points)
{
    const char *name = entries->parameters[d];
    const json_t *declared = json_object_get(entries->declared, name);
    size_t declared_count = json_array_size(declared), total = declared_count + entries->count;
    struct hone_value *all = hone_alloc(total, sizeof *all), *distinct = hone_alloc(total, sizeof *distinct);
    for (size_t i = 0; i < total; i++)
        all[i] = value_of(i < declared_count ? json_array_get(declared, i)
                                             : json_object_get(entries->items[i - declared_count].configuration, name),
                          &entries->arena);
    struct hone_dimension dimension = {name, .type = hone_values_type(all, total, HONE_VALUE_BOOL)};
    struct hone_keyset set = hone_value_set();
    size_t ordered = 0;
    for (size_t i = 0; i < total; i++) {
        all[i] = hone_value_as(all[i], dimension.type, &entries->arena);
        distinct[hone_value_set_add(&set, all[i], NULL)] = all[i];
        ordered = i < declared_count ? set.count : ordered;
    }
    dimension.count = (uint32_t)set.count;
    qsort(distinct + ordered, dimension.count - ordered, sizeof *distinct, compare_values);
    dimension.values = hone_arena_duplicate(&entries->arena, distinct, dimension.count, sizeof *distinct);

    hone_keyset_clear(&set);
    for (hone_choice c = 0; c < dimension.count; c++)
        hone_value_set_add(&set, distinct[c], NULL);
    for (size_t i = 0; i < entries->count; i++)
        points[i * entries->parameter_count + d] = (hone_choice)hone_value_set_find(&set, all[declared_count + i]);
    hone_keyset_clear(&set);
    free(distinct);
    free(all);
    return dimension;
}

static bool has_all_parameters(const struct hone_entries *entries, struct hone_error *error)
{
    for (const struct hone_recorded_entry *entry = entries->items; entry < entries->items + entries->count; entry++)
        for (size_t d = 0; d < entries->parameter_count; d++)
            if (!json_object_get(entry->configuration, entries->parameters[d]))
                return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no value for %s; add one, or remove the entry",
                                 entry->place, entries->parameters[d]);
    return true;
}

struct hone_sweep *hone_entries_sweep(struct hone_entries *entries, const char *name, struct hone_error *error)
{
    if (!has_all_parameters(entries, error))
        return NULL;
    uint32_t count = (uint32_t)entries->parameter_count;
    hone_choice *points = hone_arena_alloc(&entries->arena, entries->count, count * sizeof *points);
    struct hone_dimension *dimensions = hone_arena_alloc(&entries->arena, count, sizeof *dimensions);
    for (uint32_t d = 0; d < count; d++)
        dimensions[d] = make_dimension(entries, d, points);

    struct hone_sweep *sweep = hone_sweep_create(name, &(struct hone_layout){dimensions, count, count});
    struct hone_keyset configurations = {.key_bytes = count * sizeof *points};
    for (size_t i = 0; i < entries->count; i++) {
        const struct hone_recorded_entry *entry = &entries->items[i];
        struct hone_device_info device = {0};
        hone_copy_text(device.model, sizeof device.model, entry->device ? entry->device : "");
        struct hone_row row = {hone_sweep_add_model(sweep, &device), true, points + i * count, entry->result, NULL};
        hone_sweep_put_row(sweep, &row);
        hone_keyset_add(&configurations, row.point, NULL);
    }
    sweep->valid_counts =
        hone_arena_duplicate(&sweep->arena, &(double){(double)configurations.count}, 1, sizeof(double));
    sweep->state = HONE_STATE_COMPLETE;
    sweep->settings.verify = true;
    hone_keyset_clear(&configurations);
    return sweep;
}
