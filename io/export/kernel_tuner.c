/* A Kernel Tuner cache, which its simulation mode replays. */
#include "io/export/tuners.h"

#include <math.h>
#include <string.h>

#include "io/recording/vocabulary.h"

/* Kernel Tuner refuses the cache of another kernel. A sweep without one goes by its own name. */
static json_t *kernel_name(const struct hone_sweep *sweep)
{
    const char *text = sweep->snapshot.count ? sweep->snapshot.files[0].text : NULL;
    const char *start = text ? strchr(text, '{') : NULL;
    json_t *problem = start ? json_loads(start, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    json_t *kernel = json_object_get(problem, "KernelSpecification");
    json_t *name = json_object_get(kernel, json_object_get(kernel, "Launcher") ? "Launcher" : "KernelName");
    name = json_is_string(name) ? json_incref(name) : hone_json_text(sweep->name);
    json_decref(problem);
    return name;
}

/* As Python's str() writes it, which uses an exponent only from 1e16 on. */
static void append_as_python(struct hone_value value, struct hone_bytes *key)
{
    if (value.kind == HONE_VALUE_BOOL)
        hone_bytes_puts(key, value.integer ? "True" : "False");
    else if (value.kind == HONE_VALUE_FLOAT && fabs(value.real) >= 1e15 && fabs(value.real) < 1e16)
        hone_bytes_printf(key, "%.1f", value.real);
    else
        hone_value_format(value, key);
}

static json_t *key_of(const struct hone_layout *layout, const hone_choice *point)
{
    struct hone_bytes text = {0};
    for (uint32_t d = 0; d < layout->count; d++) {
        hone_bytes_puts(&text, d ? "," : "");
        append_as_python(layout->dimensions[d].values[point[d]], &text);
    }
    return hone_json_take_text(&text);
}

/* The members that follow an entry's parameters. */
static json_t *outcome_of(const struct hone_result *result)
{
    const char *failure = hone_kernel_tuner_errors[result->status];
    json_t *outcome =
        failure ? json_pack("{ss ss}", "time", failure, "__error__", failure)
                : json_pack("{so so}", "time", hone_json_real(result->time_ms), "times", hone_tuners_samples(result));
    json_object_set_new(outcome, "compile_time", hone_tuners_duration(result->compile_ms));
    json_object_set_new(outcome, "verification_time", hone_tuners_duration(result->check_ms));
    json_object_set_new(outcome, "benchmark_time", hone_tuners_duration(result->timing_ms));
    json_object_set_new(outcome, "strategy_time", json_integer(0));
    json_object_set_new(outcome, "framework_time", json_integer(0));
    json_object_set_new(outcome, "hone", hone_tuners_extra(result));
    return outcome;
}

/* NULL if a parameter has the name of one of the other members. */
static json_t *entry_of(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_error *error)
{
    json_t *entry = hone_json_point(&sweep->layout, row->point, 0, sweep->layout.count);
    json_t *outcome = outcome_of(&row->result), *member;
    const char *name;
    json_object_foreach (outcome, name, member)
        if (entry && json_object_get(entry, name)) {
            hone_fail(error, HONE_FAULT_INPUT,
                      "a Kernel Tuner cache cannot hold a parameter named %s; use --format t4 or csv", name);
            json_decref(entry);
            entry = NULL;
        }
    json_object_update_new(entry, outcome);
    for (uint32_t o = 0; row->result.status == HONE_STATUS_OK && o < sweep->objectives.count; o++) {
        const struct hone_column *column = hone_tuners_column(sweep, o);
        if (column && !json_object_get(entry, column->name))
            json_object_set_new(entry, column->name, hone_json_real(hone_column_value(column, &row->result)));
    }
    for (uint32_t m = 0; entry && m < sweep->metric_count; m++)
        if (isfinite(row->metrics[m]) && !json_object_get(entry, sweep->metric_names[m]))
            json_object_set_new(entry, sweep->metric_names[m], json_real(row->metrics[m]));
    return entry;
}

static void append_member(const char *name, json_t *value, struct hone_bytes *text)
{
    hone_bytes_printf(text, "\"%s\": ", name);
    hone_json_dump(value, JSON_ENSURE_ASCII, text);
    hone_bytes_puts(text, ",\n");
}

static void append_head(const struct hone_sweep *sweep, struct hone_bytes *text)
{
    json_t *names = json_array();
    for (uint32_t d = 0; d < sweep->layout.count; d++)
        json_array_append_new(names, hone_json_text(sweep->layout.dimensions[d].name));
    hone_bytes_puts(text, "{\n" HONE_GENERATOR_MEMBER ",\n");
    append_member("device_name", hone_json_text(sweep->model_count ? sweep->models[0].model : ""), text);
    append_member("kernel_name", kernel_name(sweep), text);
    append_member("tune_params_keys", names, text);
    append_member("tune_params", hone_tuners_values(&sweep->layout), text);
    json_t *objectives = hone_tuners_objectives(sweep);
    append_member("objective", json_incref(sweep->objectives.count > 1 ? objectives : json_array_get(objectives, 0)),
                  text);
    json_decref(objectives);
    hone_tuners_append_direction(sweep, text);
    hone_bytes_puts(text, "\"cache\": {");
}

static bool write_cache(struct hone_export *export, struct hone_error *error)
{
    const struct hone_sweep *sweep = export->sweeps[0];
    struct hone_bytes *text = &export->text;
    if (sweep->model_count > 1)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: a Kernel Tuner cache holds one device, and there are results of both %s and %s; export a "
                         "store of one device, or use --format t4 or csv",
                         export->paths[0], sweep->models[0].model, sweep->models[1].model);
    append_head(sweep, text);
    const char *separator = "\n";
    for (const struct hone_row *row = sweep->rows; row && row < sweep->rows + sweep->row_count; row++) {
        if (!row->in_space)
            continue;
        json_t *entry = entry_of(sweep, row, error);
        if (!entry)
            return hone_fail_at(error, "%s", export->paths[0]);
        hone_bytes_puts(text, separator);
        hone_json_dump(key_of(&sweep->layout, row->point), JSON_ENSURE_ASCII, text);
        hone_bytes_puts(text, ": ");
        hone_json_dump(entry, JSON_ENSURE_ASCII, text);
        separator = ",\n";
    }
    /* Kernel Tuner takes a file that ends in any other way for an interrupted one. */
    hone_bytes_puts(text, "}\n}");
    hone_tuners_warn_of_left_out(export);
    return true;
}

const struct hone_export_format hone_kernel_tuner_format = {
    .name = "kernel-tuner",
    .signature = HONE_GENERATOR_MEMBER,
    .merges = true,
    .write = write_cache,
};
