/* Kernel Tuner's cache: {"tune_params_keys": […], "tune_params": {…}, "cache": {KEY: {parameters and times}}}. */
#include "io/recording/entries.h"

#include <math.h>
#include <string.h>

#include "io/recording/vocabulary.h"

static bool is_error_name(const char *text)
{
    bool known = strcmp(text, "ErrorConfig") == 0;
    for (enum hone_status status = HONE_STATUS_OK + 1; status < HONE_STATUS_COUNT; status++)
        known |= strcmp(text, hone_kernel_tuner_errors[status]) == 0;
    return known;
}

/* Older versions put the error in place of the objective, which need not be the time. NULL if the entry ran. */
static const char *find_error(const json_t *entry, const char *objective)
{
    const json_t *marked = json_object_get(entry, "__error__"), *time = json_object_get(entry, "time");
    const char *in_objective = objective ? json_string_value(json_object_get(entry, objective)) : NULL;
    if (marked && !json_is_null(marked))
        return json_is_string(marked) ? json_string_value(marked) : "ErrorConfig";
    return in_objective && is_error_name(in_objective) ? in_objective : json_string_value(time);
}

static struct hone_result read_result(struct hone_entries *entries, const json_t *entry, const char *objective)
{
    const char *failure = find_error(entry, objective);
    struct hone_result result =
        hone_result_blank(failure ? hone_status_called(failure, hone_kernel_tuner_errors) : HONE_STATUS_OK);
    result.compile_ms = hone_entries_number(json_object_get(entry, "compile_time"));
    result.check_ms = hone_entries_number(json_object_get(entry, "verification_time"));
    result.timing_ms = hone_entries_number(json_object_get(entry, "benchmark_time"));
    if (failure) {
        result.message = hone_arena_format(&entries->arena, "recorded as %s", failure);
    } else {
        const json_t *time = json_object_get(entry, "time");
        result.time_ms = hone_entries_number(time);
        result.energy_j = hone_entries_number(json_object_get(entry, "nvml_energy"));
        result.power_w = hone_entries_number(json_object_get(entry, "nvml_power"));
        hone_entries_set_samples(entries, json_object_get(entry, "times"), 1, &result);
        if (json_is_null(time))
            result.time_ms = NAN;
    }
    hone_entries_restore(entry, &result);
    return result;
}

bool hone_entries_of_kernel_tuner(json_t *document, struct hone_entries *entries, struct hone_error *error)
{
    json_t *cache = json_object_get(document, "cache"), *names = json_object_get(document, "tune_params_keys");
    json_t *declared = json_object_get(document, "tune_params"), *entry;
    if (!hone_entries_name_parameters(entries, names ? names : declared, error))
        return hone_fail_at(error, "tune_params_keys");
    entries->declared = declared;
    entries->items = hone_arena_alloc(&entries->arena, json_object_size(cache), sizeof *entries->items);
    const char *device = json_string_value(json_object_get(document, "device_name"));
    const char *objective = json_string_value(json_object_get(document, "objective")), *key;
    json_object_foreach (cache, key, entry)
        entries->items[entries->count++] =
            (struct hone_recorded_entry){hone_arena_format(&entries->arena, "cache[\"%s\"]", key), entry, device,
                                         read_result(entries, entry, objective)};
    return true;
}
