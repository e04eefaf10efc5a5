/* The T4 results format: {"metadata": {…}, "results": [{"configuration", "times", "invalidity", "measurements"}]}. */
#include "io/recording/entries.h"

#include <math.h>
#include <strings.h>

#include "io/recording/vocabulary.h"

/* Leaves `unit_ms` as it is if no unit is given. */
static bool read_unit(const json_t *unit, double *unit_ms, struct hone_error *error)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {
        {"seconds", 1e3},       {"s", 1e3},   {"milliseconds", 1}, {"miliseconds", 1},    {"ms", 1},
        {"microseconds", 1e-3}, {"us", 1e-3}, {"\xC2\xB5s", 1e-3}, {"nanoseconds", 1e-6}, {"ns", 1e-6},
    };
    const char *name = json_string_value(unit);
    if (!name || !*name)
        return true;
    for (size_t i = 0; i < HONE_COUNT_OF(units); i++)
        if (strcasecmp(name, units[i].name) == 0) {
            *unit_ms = units[i].ms;
            return true;
        }
    return hone_fail(error, HONE_FAULT_INPUT, "'%s' is no unit of time; write s, ms, us or ns", name);
}

static const json_t *find_time(const json_t *measurements)
{
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(measurements, i), "name"));
        if (name && strcasecmp(name, "time") == 0)
            return json_array_get(measurements, i);
    }
    return NULL;
}

/* NULL if the entry ran and was right. */
static const char *find_failure(const json_t *entry, const json_t *time, enum hone_status *status)
{
    const char *invalidity = json_string_value(json_object_get(entry, "invalidity"));
    const json_t *correctness = json_object_get(entry, "correctness");
    *status = invalidity ? hone_status_called(invalidity, hone_t4_invalidities) : HONE_STATUS_OK;
    if (*status != HONE_STATUS_OK)
        return invalidity;
    if (json_is_string(time)) {
        *status = hone_status_called(json_string_value(time), hone_kernel_tuner_errors);
        return json_string_value(time);
    }
    if (!json_is_false(correctness) && hone_entries_number(correctness) != 0)
        return NULL;
    *status = HONE_STATUS_WRONG_OUTPUT;
    return hone_t4_invalidities[*status];
}

static bool read_result(struct hone_entries *entries, const json_t *entry, double unit_ms, struct hone_result *result,
                        struct hone_error *error)
{
    const json_t *times = json_object_get(entry, "times"), *compile = json_object_get(times, "compilation_time");
    const json_t *measurement = find_time(json_object_get(entry, "measurements"));
    const json_t *time = json_object_get(measurement, "value");
    double time_unit_ms = unit_ms;
    if (!read_unit(json_object_get(measurement, "unit"), &time_unit_ms, error))
        return false;
    enum hone_status status;
    const char *failure = find_failure(entry, time, &status);
    *result = hone_result_blank(status);
    result->compile_ms = unit_ms * hone_entries_number(compile ? compile : json_object_get(times, "compilation"));
    result->check_ms = unit_ms * hone_entries_number(json_object_get(times, "validation"));
    if (failure) {
        result->message = hone_arena_format(&entries->arena, "recorded as invalid: %s", failure);
    } else {
        result->time_ms = time_unit_ms * hone_entries_number(time);
        if (json_is_array(time))
            hone_entries_set_samples(entries, time, time_unit_ms, result);
        else
            hone_entries_set_samples(entries, json_object_get(times, "runtimes"), unit_ms, result);
        if (json_is_null(time))
            result->time_ms = NAN;
    }
    hone_entries_restore(entry, result);
    return true;
}

static const char *find_device(const json_t *entry, const json_t *metadata)
{
    const json_t *places[] = {json_object_get(entry, "device"), json_object_get(metadata, "device"),
                              json_object_get(json_object_get(metadata, "environment"), "device_name")};
    for (size_t i = 0; i < HONE_COUNT_OF(places); i++)
        if (json_is_string(places[i]))
            return json_string_value(places[i]);
    return NULL;
}

bool hone_entries_of_t4(json_t *document, struct hone_entries *entries, struct hone_error *error)
{
    json_t *results = json_object_get(document, "results"), *metadata = json_object_get(document, "metadata");
    json_t *first = json_object_get(json_array_get(results, 0), "configuration");
    double unit_ms = 1;
    if (!read_unit(json_object_get(metadata, "timeunit"), &unit_ms, error))
        return hone_fail_at(error, "metadata.timeunit");
    if (!hone_entries_name_parameters(entries, json_is_object(first) ? first : NULL, error))
        return hone_fail_at(error, "results[0].configuration");
    entries->declared = json_object_get(metadata, "tune_params");
    entries->count = json_array_size(results);
    entries->items = hone_arena_alloc(&entries->arena, entries->count, sizeof *entries->items);
    for (size_t i = 0; i < entries->count; i++) {
        const json_t *result = json_array_get(results, i);
        struct hone_recorded_entry *entry = &entries->items[i];
        entry->place = hone_arena_format(&entries->arena, "results[%zu]", i);
        entry->configuration = json_object_get(result, "configuration");
        entry->device = find_device(result, metadata);
        if (json_object_size(entry->configuration) > entries->parameter_count)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: it has more parameters than results[0]; keep the results of one problem in a file",
                             entry->place);
        if (!read_result(entries, result, unit_ms, &entry->result, error))
            return hone_fail_at(error, "%s", entry->place);
    }
    return true;
}
