/* KTT's results: {"Metadata": {…}, "Results": [{"Configuration": [{"Name", "Value"}], "Status", "TotalDuration"}]}. */
#include "io/recording/entry.h"

#include <math.h>

#include "io/recording/vocabulary.h"

static json_t *read_configuration(const json_t *pairs)
{
    json_t *configuration = json_object(), *pair;
    size_t index;
    json_array_foreach (pairs, index, pair)
        json_object_set(configuration, json_string_value(json_object_get(pair, "Name")),
                        json_object_get(pair, "Value"));
    return configuration;
}

/* NaN unless every launch has the member. */
static double sum_of(const json_t *launches, const char *name)
{
    double sum = json_array_size(launches) ? 0 : NAN;
    for (size_t i = 0; i < json_array_size(launches); i++)
        sum += hone_entry_number(json_object_get(json_array_get(launches, i), name));
    return sum;
}

bool hone_entry_of_ktt(json_t *head, json_t *json, struct hone_recorded_entry *entry, struct hone_error *error)
{
    const json_t *metadata = json_object_get(head, "Metadata");
    const char *status = json_string_value(json_object_get(json, "Status"));
    double unit_ms = NAN;
    if (!hone_entry_time_unit(json_object_get(metadata, "TimeUnit"), &unit_ms, error))
        return hone_fail_at(error, "Metadata.TimeUnit");
    if (!status || isnan(unit_ms))
        return hone_fail(error, HONE_FAULT_INPUT, "%s is missing; give the file as KTT saved it",
                         status ? "Metadata.TimeUnit" : "Status");
    entry->configuration = read_configuration(json_object_get(json, "Configuration"));
    entry->device = json_string_value(json_object_get(metadata, "Device"));
    entry->kernel = json_string_value(json_object_get(json, "KernelName"));
    entry->is_one_run = true;

    struct hone_result *result = &entry->result;
    *result = hone_result_blank(hone_status_called(status, hone_ktt_statuses));
    result->compile_ms = unit_ms * hone_entry_number(json_object_get(json, "CompilationOverhead"));
    result->check_ms = unit_ms * hone_entry_number(json_object_get(json, "ValidationOverhead"));
    if (result->status != HONE_STATUS_OK) {
        result->message = hone_arena_format(&entry->arena, "recorded as %s", status);
        return true;
    }
    result->time_ms = result->timing_ms = unit_ms * hone_entry_number(json_object_get(json, "TotalDuration"));
    result->energy_j = sum_of(json_object_get(json, "ComputationResults"), "EnergyConsumption");
    return true;
}
