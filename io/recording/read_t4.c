/* The T4 results format: {"metadata": {…}, "results": [{"configuration", "times", "invalidity", "measurements"}]}. */
#include "io/recording/entry.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/recording/objective.h"
#include "io/recording/vocabulary.h"

/* What matters of an entry's measurements. Each may be NULL. */
struct measurements {
    const json_t *time, *objective;
    const json_t *unit; /* that of the time, or else of a measurement that sums up the run times */
    const char *error;  /* Kernel Tuner's name for one, in place of a value */
};

static bool has_text(const json_t *object, const char *key, const char *text)
{
    const char *found = json_string_value(json_object_get(object, key));
    return found && strcmp(found, text) == 0;
}

/* Whether the name, which may be NULL, is a tuner's word for a kernel's time. */
static bool names_time(const char *name)
{
    static const char *const names[] = {"time", "TotalDuration", "Duration", "runtime"};
    for (size_t i = 0; name && i < HONE_COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool has_time_unit(const json_t *measurement)
{
    double unit_ms = 0;
    return hone_entry_time_unit(json_object_get(measurement, "unit"), &unit_ms, NULL) && unit_ms > 0;
}

/* As the mean, the median and the least of the numbers do. */
static bool lies_among(double value, const json_t *numbers)
{
    bool has_below = false, has_above = false;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        has_below |= hone_entry_number(json_array_get(numbers, i)) <= value;
        has_above |= hone_entry_number(json_array_get(numbers, i)) >= value;
    }
    return has_below && has_above;
}

/* The time is the measurement "time", or else an objective that is a time, or else one with another word for it. */
static struct measurements find_measurements(const json_t *json, const char *objective)
{
    const json_t *list = json_object_get(json, "measurements"), *time = NULL;
    const json_t *runtimes = json_object_get(json_object_get(json, "times"), "runtimes");
    struct measurements found = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *measurement = json_array_get(list, i), *value = json_object_get(measurement, "value");
        const char *name = json_string_value(json_object_get(measurement, "name"));
        if (name && strcasecmp(name, "time") == 0 && !time)
            time = measurement;
        if (names_time(name) && !found.time)
            found.time = measurement;
        if (objective && has_text(measurement, "name", objective))
            found.objective = measurement;
        if (has_time_unit(measurement) && lies_among(hone_entry_number(value), runtimes))
            found.unit = json_object_get(measurement, "unit");
        if (hone_is_kernel_tuner_error(json_string_value(value)))
            found.error = json_string_value(value);
    }
    if (time)
        found.time = time;
    else if (found.objective && (names_time(objective) || has_time_unit(found.objective)))
        found.time = found.objective;
    if (found.time)
        found.unit = json_object_get(found.time, "unit");
    return found;
}

static bool read_figures(const json_t *list, struct hone_recorded_entry *entry, struct hone_error *error)
{
    entry->figures = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *measurement = json_array_get(list, i);
        if (!hone_entry_add_figure(entry, json_string_value(json_object_get(measurement, "name")),
                                   hone_entry_number(json_object_get(measurement, "value")),
                                   json_object_get(measurement, "unit"), error))
            return false;
    }
    return true;
}

/* NULL if the entry ran and was right. */
static const char *find_failure(const json_t *json, const struct measurements *measured, enum hone_status *status)
{
    const char *invalidity = json_string_value(json_object_get(json, "invalidity"));
    const char *error = measured->error ? measured->error : json_string_value(json_object_get(measured->time, "value"));
    const json_t *correctness = json_object_get(json, "correctness");
    *status = invalidity ? hone_status_called(invalidity, hone_t4_invalidities) : HONE_STATUS_OK;
    if (*status != HONE_STATUS_OK)
        return invalidity;
    if (error) {
        *status = hone_status_called(error, hone_kernel_tuner_errors);
        return error;
    }
    if (!json_is_false(correctness) && hone_entry_number(correctness) != 0)
        return NULL;
    *status = HONE_STATUS_WRONG_OUTPUT;
    return hone_t4_invalidities[*status];
}

/* The metadata give the unit of "times", and a measurement its own. Where one is missing, the other stands for it. */
static bool read_units(const json_t *metadata, const json_t *time_unit, double *unit_ms, double *time_unit_ms,
                       struct hone_error *error)
{
    *time_unit_ms = *unit_ms = NAN;
    const json_t *unit = json_object_get(metadata, "timeunit");
    if (!hone_entry_time_unit(unit ? unit : json_object_get(metadata, "TimeUnit"), unit_ms, error))
        return hone_fail_at(error, "metadata.timeunit");
    if (!hone_entry_time_unit(time_unit, time_unit_ms, error))
        return false;
    if (isnan(*unit_ms))
        *unit_ms = isnan(*time_unit_ms) ? 1 : *time_unit_ms;
    if (isnan(*time_unit_ms))
        *time_unit_ms = *unit_ms;
    return true;
}

static bool read_result(const json_t *metadata, const json_t *json, const struct measurements *measured,
                        struct hone_recorded_entry *entry, struct hone_error *error)
{
    const json_t *times = json_object_get(json, "times"), *compile = json_object_get(times, "compilation_time");
    const json_t *time = json_object_get(measured->time, "value");
    double unit_ms, time_unit_ms;
    if (!read_units(metadata, measured->unit, &unit_ms, &time_unit_ms, error))
        return false;
    enum hone_status status;
    const char *failure = find_failure(json, measured, &status);
    struct hone_result *result = &entry->result;
    *result = hone_result_blank(status);
    result->compile_ms = unit_ms * hone_entry_number(compile ? compile : json_object_get(times, "compilation"));
    result->check_ms = unit_ms * hone_entry_number(json_object_get(times, "validation"));
    if (failure) {
        result->message = hone_arena_format(&entry->arena, "recorded as invalid: %s", failure);
    } else {
        result->time_ms = time_unit_ms * hone_entry_number(time);
        hone_entry_set_energy(entry);
        if (json_is_array(time))
            hone_entry_set_samples(entry, time, time_unit_ms);
        else
            hone_entry_set_samples(entry, json_object_get(times, "runtimes"), unit_ms);
        if (json_is_null(time))
            result->time_ms = NAN;
    }
    hone_entry_restore(json, result);
    return true;
}

static const char *find_device(const json_t *json, const json_t *metadata)
{
    const json_t *places[] = {json_object_get(json, "device"), json_object_get(metadata, "device"),
                              json_object_get(json_object_get(metadata, "environment"), "device_name")};
    for (size_t i = 0; i < HONE_COUNT_OF(places); i++)
        if (json_is_string(places[i]))
            return json_string_value(places[i]);
    return NULL;
}

/* KTT writes every value as a string. */
static void unquote_numbers(json_t *configuration)
{
    for (void *at = json_object_iter(configuration); at; at = json_object_iter_next(configuration, at)) {
        json_t *parsed = json_loads(json_string_value(json_object_iter_value(at)), JSON_DECODE_ANY, NULL);
        if (json_is_number(parsed))
            json_object_iter_set(configuration, at, parsed);
        json_decref(parsed);
    }
}

bool hone_entry_of_t4(json_t *head, json_t *json, struct hone_recorded_entry *entry, struct hone_error *error)
{
    const json_t *metadata = json_object_get(head, "metadata");
    json_t *objectives = json_object_get(json, "objectives");
    const char *objective = hone_first_objective(objectives);
    struct measurements measured = find_measurements(json, objective);
    bool is_by_time = json_array_size(objectives) <= 1 &&
                      (measured.objective ? measured.objective == measured.time : names_time(objective));
    bool is_from_ktt = has_text(metadata, "autotuner", "KTT");
    entry->configuration = json_incref(json_object_get(json, "configuration"));
    entry->device = find_device(json, metadata);
    entry->objectives = is_by_time ? NULL : objectives;
    entry->is_one_run = is_from_ktt || has_text(measured.time, "name", "TotalDuration");
    if (is_from_ktt)
        unquote_numbers(entry->configuration);
    return read_figures(json_object_get(json, "measurements"), entry, error) &&
           read_result(metadata, json, &measured, entry, error);
}
