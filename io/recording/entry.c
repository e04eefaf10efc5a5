#include "io/recording/entry.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/quantile.h"

bool hone_entry_time_unit(const json_t *unit, double *unit_ms, struct hone_error *error)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {
        {"seconds", 1e3},       {"s", 1e3},   {"milliseconds", 1}, {"miliseconds", 1},    {"ms", 1},
        {"microseconds", 1e-3}, {"us", 1e-3}, {"\xC2\xB5s", 1e-3}, {"nanoseconds", 1e-6}, {"ns", 1e-6},
        {"\xCE\xBCs", 1e-3},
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

double hone_entry_number(const json_t *number)
{
    return json_is_number(number) ? json_number_value(number) : NAN;
}

void hone_entry_set_samples(struct hone_recorded_entry *entry, const json_t *times, double unit_ms)
{
    struct hone_result *result = &entry->result;
    double *samples_ms = hone_arena_alloc(&entry->arena, json_array_size(times), sizeof *samples_ms), total_ms = 0;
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

void hone_entry_set_column(struct hone_result *result, const struct hone_column *column, double value)
{
    void *field = (char *)result + column->offset;
    if (column->type == HONE_COLUMN_REAL)
        *(double *)field = value;
    else
        *(uint64_t *)field = value > 0 && value < 0x1p64 ? (uint64_t)value : 0;
}

/* The member "hone" is ignored if the standard members disagree on whether the entry is `ok`, as after an edit. */
void hone_entry_restore(const json_t *json, struct hone_result *result)
{
    const json_t *extra = json_object_get(json, "hone");
    const char *name = json_string_value(json_object_get(extra, "status"));
    const char *message = json_string_value(json_object_get(extra, "message"));
    enum hone_status status;
    if (!name || !hone_status_parse(name, &status) || (status == HONE_STATUS_OK) != (result->status == HONE_STATUS_OK))
        return;
    result->status = status;
    result->message = message ? message : "";
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        void *field = (char *)result + column->offset;
        if (field != &result->time_ms && field != &result->sample_count)
            hone_entry_set_column(result, column, hone_entry_number(json_object_get(extra, column->name)));
    }
}
