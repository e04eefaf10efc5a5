/* The T4 results format, version 1.0.0, with a result on each line. */
#include "io/export/tuners.h"

#include <math.h>

#include "io/recording/vocabulary.h"

static void add_measurement(json_t *measurements, const char *name, double value, const char *unit)
{
    if (isfinite(value))
        json_array_append_new(measurements,
                              json_pack("{so sf ss}", "name", hone_json_text(name), "value", value, "unit", unit));
}

static json_t *measurements_of(const struct hone_sweep *sweep, const struct hone_row *row)
{
    json_t *measurements = json_array();
    if (row->result.status != HONE_STATUS_OK)
        return measurements;
    add_measurement(measurements, "time", row->result.time_ms, "ms");
    for (uint32_t o = 0; o < sweep->objectives.count; o++) {
        const struct hone_column *column = hone_tuners_column(sweep, o);
        if (column)
            add_measurement(measurements, column->name, hone_column_value(column, &row->result), "");
    }
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        add_measurement(measurements, sweep->metric_names[m], row->metrics[m], "");
    return measurements;
}

static json_t *result_of(const struct hone_sweep *sweep, const struct hone_row *row)
{
    const struct hone_result *result = &row->result;
    json_t *entry = json_object();
    json_object_set_new(entry, "configuration", hone_json_point(&sweep->layout, row->point, 0, sweep->layout.count));
    json_object_set_new(entry, "device", hone_json_text(sweep->models[row->model].model));
    json_object_set_new(entry, "invalidity", json_string(hone_t4_invalidities[result->status]));
    json_object_set_new(entry, "correctness", json_integer(result->status == HONE_STATUS_OK));
    json_object_set_new(entry, "objectives", hone_tuners_objectives(sweep));
    json_object_set_new(entry, "measurements", measurements_of(sweep, row));
    json_object_set_new(entry, "times",
                        json_pack("{so so so}", "compilation_time", hone_tuners_duration(result->compile_ms),
                                  "validation", hone_tuners_duration(result->check_ms), "runtimes",
                                  hone_tuners_samples(result)));
    json_object_set_new(entry, "hone", hone_tuners_extra(result));
    return entry;
}

static bool write_t4(struct hone_export *export, struct hone_error *error)
{
    (void)error;
    const struct hone_sweep *sweep = export->sweeps[0];
    struct hone_bytes *text = &export->text;
    hone_bytes_puts(text, "{\n" HONE_GENERATOR_MEMBER ",\n\"schema_version\": \"1.0.0\",\n");
    hone_tuners_append_direction(sweep, text);
    hone_bytes_puts(text, "\"metadata\": ");
    hone_json_dump(json_pack("{ss so so}", "timeunit", "milliseconds", "problem", hone_json_text(sweep->name),
                             "tune_params", hone_tuners_values(&sweep->layout)),
                   JSON_ENSURE_ASCII, text);
    hone_bytes_puts(text, ",\n\"results\": [");
    const char *separator = "\n";
    for (const struct hone_row *row = sweep->rows; row && row < sweep->rows + sweep->row_count; row++)
        if (row->in_space) {
            hone_bytes_puts(text, separator);
            hone_json_dump(result_of(sweep, row), JSON_ENSURE_ASCII, text);
            separator = ",\n";
        }
    hone_bytes_puts(text, "\n]\n}\n");
    hone_tuners_warn_of_left_out(export);
    return true;
}

const struct hone_export_format hone_t4_format = {
    .name = "t4",
    .signature = HONE_GENERATOR_MEMBER,
    .merges = true,
    .write = write_t4,
};
