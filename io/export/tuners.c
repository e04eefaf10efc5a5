#include "io/export/tuners.h"

#include <math.h>
#include <string.h>

#include "io/recording/vocabulary.h"

json_t *hone_tuners_values(const struct hone_layout *layout)
{
    json_t *values = json_object();
    for (const struct hone_dimension *d = layout->dimensions; d < layout->dimensions + layout->count; d++)
        json_object_set_new(values, d->name,
                            hone_json_value((struct hone_value){HONE_VALUE_LIST, d->count, .items = d->values}));
    return values;
}

static const char *name_of(const struct hone_objective *objective)
{
    return strcmp(objective->name, "time_ms") == 0 ? "time" : objective->name;
}

json_t *hone_tuners_objectives(const struct hone_sweep *sweep)
{
    json_t *names = json_array();
    for (uint32_t o = 0; o < sweep->objectives.count; o++)
        json_array_append_new(names, hone_json_text(name_of(&sweep->objectives.items[o])));
    return names;
}

const struct hone_column *hone_tuners_column(const struct hone_sweep *sweep, uint32_t objective)
{
    const char *name = name_of(&sweep->objectives.items[objective]);
    return hone_sweep_find_metric(sweep, name) == HONE_ABSENT ? hone_column_named(name) : NULL;
}

void hone_tuners_append_direction(const struct hone_sweep *sweep, struct hone_bytes *text)
{
    bool is_list = sweep->objectives.count > 1;
    if (!is_list && hone_sweep_is_by_time(sweep))
        return;
    hone_bytes_printf(text, "\"" HONE_DIRECTION_KEY "\": %s", is_list ? "[" : "");
    for (uint32_t o = 0; o < sweep->objectives.count; o++)
        hone_bytes_printf(text, "%s%s", o ? ", " : "", sweep->objectives.items[o].maximize ? "true" : "false");
    hone_bytes_puts(text, is_list ? "],\n" : ",\n");
}

json_t *hone_tuners_samples(const struct hone_result *result)
{
    json_t *samples = json_array();
    for (size_t i = 0; i < result->sample_count; i++)
        json_array_append_new(samples, hone_json_real(result->samples_ms[i]));
    return samples;
}

json_t *hone_tuners_duration(double duration_ms)
{
    return json_real(isfinite(duration_ms) ? duration_ms : 0);
}

json_t *hone_tuners_extra(const struct hone_result *result)
{
    json_t *extra = json_pack("{ss}", "status", hone_status_names[result->status]);
    if (*result->message)
        json_object_set_new(extra, "message", hone_json_text(result->message));
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        double value = hone_column_value(column, result);
        if (column->type == HONE_COLUMN_REAL && isfinite(value))
            json_object_set_new(extra, column->name, json_real(value));
        else if (column->type == HONE_COLUMN_COUNT && value > 0)
            json_object_set_new(extra, column->name, json_integer((json_int_t)value));
    }
    return extra;
}

void hone_tuners_warn_of_left_out(struct hone_export *export)
{
    const struct hone_sweep *sweep = export->sweeps[0];
    size_t count = 0;
    for (size_t i = 0; i < sweep->row_count; i++)
        count += !sweep->rows[i].in_space;
    if (count)
        hone_export_warn(export, "%zu of %zu results are outside the problem's present space, and are left out", count,
                         sweep->row_count);
}
