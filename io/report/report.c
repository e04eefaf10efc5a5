#include "io/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/summary/analysis.h"
#include "io/values.h"

enum {
    DIGITS = 7, /* more than any measurement has */
    MOST_LOGS = 100,
    LOG_BYTES = 32768,
};

static int append_escaped(const char *piece, size_t size, void *page)
{
    for (const char *mark; (mark = memchr(piece, '<', size)); piece = mark + 1) {
        hone_bytes_append(page, piece, (size_t)(mark - piece));
        hone_bytes_puts(page, "\\u003c");
        size -= (size_t)(mark + 1 - piece);
    }
    hone_bytes_append(page, piece, size);
    return 0;
}

/* The document is written piece by piece, so that only one column at a time exists as a tree. Drops the reference. */
static void append(const char *before, json_t *json, struct hone_bytes *page)
{
    hone_bytes_puts(page, before);
    json_dump_callback(json, append_escaped, page, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
    json_decref(json);
}

static json_t *dimension_json(const struct hone_sweep *sweep, const struct hone_present_problem *present, uint32_t d)
{
    const struct hone_dimension *dimension = &sweep->layout.dimensions[d];
    json_t *labels = json_array(), *assignments = json_array(), *choices = json_array();
    for (hone_choice c = 0; c < dimension->count + dimension->retired_count; c++) {
        struct hone_bytes text = {0};
        hone_value_format(dimension->values[c], &text);
        json_array_append_new(labels, hone_json_take_text(&text));
        hone_run_assignment(present, dimension, c, &text);
        json_array_append_new(assignments, hone_json_take_text(&text));
    }
    for (size_t r = 0; r < sweep->row_count; r++)
        json_array_append_new(choices, json_integer(sweep->rows[r].point[d]));
    const char *role = dimension->kind == HONE_DIMENSION_PARAMETER ? "parameter"
                       : hone_is_case_axis(dimension)              ? "case"
                                                                   : "variant";
    bool numeric = dimension->type == HONE_VALUE_INT || dimension->type == HONE_VALUE_FLOAT;
    return json_pack("{so ss sb sI so so so}", "name", hone_json_text(dimension->name), "role", role, "numeric",
                     numeric, "count", (json_int_t)dimension->count, "labels", labels, "assignments", assignments,
                     "choices", choices);
}

/* Measures are the result columns, then the metrics. */
static double measure_value(const struct hone_row *row, size_t measure)
{
    return measure < hone_column_count ? hone_column_value(&hone_columns[measure], &row->result)
                                       : row->metrics[measure - hone_column_count];
}

/* NULL for one that no row has and the page can do without. */
static json_t *measure_json(const struct hone_sweep *sweep, size_t measure)
{
    bool is_metric = measure >= hone_column_count;
    const char *name = is_metric ? sweep->metric_names[measure - hone_column_count]
                                 : hone_sweep_column_name(sweep, &hone_columns[measure]);
    bool needed = strcmp(name, "time_ms") == 0 || hone_objectives_include(&sweep->objectives, name);
    for (size_t r = 0; !needed && r < sweep->row_count; r++)
        needed = fabs(measure_value(&sweep->rows[r], measure)) > 0;
    if (!needed)
        return NULL;
    json_t *values = json_array();
    for (size_t r = 0; r < sweep->row_count; r++) {
        double value = measure_value(&sweep->rows[r], measure);
        bool whole = fabs(value) < 0x1p53 && value == trunc(value);
        json_array_append_new(values, whole ? json_integer((json_int_t)value) : hone_json_real(value));
    }
    return json_pack("{so ss sb so}", "name", hone_json_text(name), "meaning",
                     is_metric ? "a metric of the problem" : hone_columns[measure].meaning, "metric", is_metric,
                     "values", values);
}

static void append_rows(const struct hone_sweep *sweep, struct hone_bytes *page)
{
    json_t *model = json_array(), *status = json_array(), *in_space = json_array(), *message = json_array();
    json_t *messages = json_array();
    struct hone_keyset seen = hone_value_set();
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        bool added;
        size_t number = hone_value_set_add(&seen, hone_string(row->result.message), &added);
        json_array_append_new(message, json_integer((json_int_t)number));
        if (added)
            json_array_append_new(messages, hone_json_text(row->result.message));
        json_array_append_new(model, json_integer(row->model));
        json_array_append_new(status, json_integer(row->result.status));
        json_array_append_new(in_space, json_integer(row->in_space));
    }
    hone_keyset_clear(&seen);
    append(",\"messages\":", messages, page);
    append(",\"rows\":",
           json_pack("{so so so so}", "model", model, "status", status, "in_space", in_space, "message", message),
           page);
}

static json_t *logs_json(const struct hone_analysis *analysis)
{
    json_t *logs = json_array();
    char *start = hone_alloc(LOG_BYTES, 1);
    for (size_t i = 0; i < analysis->cause_count && i < MOST_LOGS; i++) {
        const char *log = analysis->sweep->rows[analysis->causes[i].rows[0]].result.log;
        struct hone_bytes text = {0};
        hone_copy_text(start, LOG_BYTES, log);
        hone_bytes_printf(&text, "%s%s", start, strlen(log) >= LOG_BYTES ? "\n[the store has the rest]" : "");
        json_array_append_new(logs, hone_json_take_text(&text));
    }
    free(start);
    return logs;
}

static json_t *devices_json(const struct hone_sweep *sweep)
{
    struct hone_arena arena = {0};
    json_t *devices = json_array();
    for (const struct hone_device_info *device = sweep->models; device < sweep->models + sweep->model_count; device++)
        json_array_append_new(
            devices, json_pack("{so so so so}", "model", hone_json_text(device->model), "arch",
                               hone_json_text(device->arch), "driver", hone_json_text(device->driver), "compiler",
                               hone_json_text(hone_compilers_of(&sweep->dependencies, device, &arena))));
    hone_arena_clear(&arena);
    return devices;
}

static json_t *runs_json(const struct hone_sweep *sweep)
{
    json_t *runs = json_array();
    for (const struct hone_run *run = sweep->runs; run < sweep->runs + sweep->run_count; run++)
        json_array_append_new(runs,
                              json_pack("{so so so sI so sI sI}", "command", hone_json_text(run->command), "version",
                                        hone_json_text(run->version), "strategy", hone_json_text(run->strategy),
                                        "started", (json_int_t)run->started, "seconds", hone_json_real(run->seconds),
                                        "ranks", (json_int_t)run->ranks, "evaluated", (json_int_t)run->evaluated));
    return runs;
}

static json_t *unrunnable_json(const struct hone_sweep *sweep, const struct hone_present_problem *present)
{
    json_t *rows = json_array();
    for (size_t r = 0; present && r < sweep->row_count; r++)
        if (sweep->rows[r].in_space && !hone_present_problem_admits(present, &sweep->rows[r]))
            json_array_append_new(rows, json_integer((json_int_t)r));
    return rows;
}

/* One JSON document, whose types page/data.js has. It has no '<', so nothing in it can end the element around it. */
static void append_data(const struct hone_sweep *sweep, const struct hone_present_problem *present,
                        const struct hone_comparison *comparison, struct hone_bytes *page)
{
    struct hone_analysis analysis = hone_analyse(sweep, present);
    struct hone_bytes command = {0};
    hone_analysis_run_line(&analysis, NULL, &command);
    append("{\"summary\":", hone_analysis_json(&analysis), page);
    append(",\"comparison\":", comparison ? hone_comparison_json(comparison) : json_null(), page);
    append(",\"command\":", hone_json_take_text(&command), page);
    append(",\"unrunnable\":", unrunnable_json(sweep, present), page);
    append(",\"logs\":", logs_json(&analysis), page);
    append(",\"devices\":", devices_json(sweep), page);
    append(",\"runs\":", runs_json(sweep), page);
    hone_analysis_free(&analysis);

    append_rows(sweep, page);
    hone_bytes_puts(page, ",\"dimensions\":[");
    for (uint32_t d = 0; d < sweep->layout.count; d++)
        append(d ? "," : "", dimension_json(sweep, present, d), page);
    hone_bytes_puts(page, "],\"measures\":[");
    for (size_t measure = 0, written = 0; measure < hone_column_count + sweep->metric_count; measure++) {
        json_t *json = measure_json(sweep, measure);
        if (json)
            append(written++ ? "," : "", json, page);
    }
    hone_bytes_puts(page, "]}");
}

/* The files in page/, with the scripts joined into one. */
extern const char hone_report_html[], hone_report_css[], hone_report_js[];

/* Appends the template up to a slot, and returns what follows the slot. */
static const char *reach(const char *template, const char *slot, struct hone_bytes *page)
{
    const char *found = strstr(template, slot);
    hone_bytes_append(page, template, (size_t)(found - template));
    return found + strlen(slot);
}

void hone_report(const struct hone_sweep *sweep, const struct hone_present_problem *present,
                 const struct hone_comparison *comparison, struct hone_bytes *page)
{
    const char *rest = reach(hone_report_html, "/* style */", page);
    hone_bytes_puts(page, hone_report_css);
    rest = reach(rest, "/* data */", page);
    append_data(sweep, present, comparison, page);
    rest = reach(rest, "/* script */", page);
    hone_bytes_puts(page, hone_report_js);
    hone_bytes_puts(page, rest);
}
