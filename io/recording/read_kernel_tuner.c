/* Kernel Tuner's cache: {"tune_params_keys": […], "tune_params": {…}, "cache": {KEY: {parameters and times}}}. */
#include "io/recording/entry.h"

#include <math.h>

#include "io/recording/vocabulary.h"

/* Older versions put the error in place of the objective, which need not be the time. NULL if the entry ran. */
static const char *find_error(json_t *json)
{
    json_t *marked = json_object_get(json, "__error__"), *member;
    if (marked && !json_is_null(marked))
        return json_is_string(marked) ? json_string_value(marked) : "ErrorConfig";
    const char *name;
    json_object_foreach (json, name, member)
        if (hone_is_kernel_tuner_error(json_string_value(member)))
            return json_string_value(member);
    return json_string_value(json_object_get(json, "time"));
}

static void read_result(json_t *json, struct hone_recorded_entry *entry)
{
    const char *failure = find_error(json);
    struct hone_result *result = &entry->result;
    *result = hone_result_blank(failure ? hone_status_called(failure, hone_kernel_tuner_errors) : HONE_STATUS_OK);
    result->compile_ms = hone_entry_number(json_object_get(json, "compile_time"));
    result->check_ms = hone_entry_number(json_object_get(json, "verification_time"));
    result->timing_ms = hone_entry_number(json_object_get(json, "benchmark_time"));
    if (failure) {
        result->message = hone_arena_format(&entry->arena, "recorded as %s", failure);
    } else {
        const json_t *time = json_object_get(json, "time");
        result->time_ms = hone_entry_number(time);
        hone_entry_set_energy(entry);
        hone_entry_set_samples(entry, json_object_get(json, "times"), 1);
        if (json_is_null(time))
            result->time_ms = NAN;
    }
    hone_entry_restore(json, result);
}

bool hone_entry_of_kernel_tuner(json_t *head, json_t *json, struct hone_recorded_entry *entry, struct hone_error *error)
{
    (void)error;
    entry->configuration = json_incref(json);
    entry->device = json_string_value(json_object_get(head, "device_name"));
    entry->objectives = json_object_get(head, "objective");
    entry->figures = json_incref(json);
    read_result(json, entry);
    return true;
}
