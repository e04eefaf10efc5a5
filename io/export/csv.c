/* Comma-separated values in UTF-8, quoted as in RFC 4180: a line for each row. */
#include "io/export/export.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/values.h"

#define LEADING_COLUMNS "status,ok,in_space,device"

/* A spreadsheet runs a cell that starts like a formula, quoted or not. An apostrophe in front marks it as text. */
static bool looks_like_formula(const char *text)
{
    const char *start = text + strspn(text, " ");
    char *end;
    strtod(start, &end);
    bool is_number = !*end && !start[strspn(start, "+-.0123456789eE")];
    return *start && strchr("=+-@\t\r\n", *start) && !is_number;
}

static void put_text(const char *text, struct hone_bytes *csv)
{
    bool formula = looks_like_formula(text);
    if (!formula && !strpbrk(text, ",;\"\t\r\n")) {
        hone_bytes_puts(csv, text);
        return;
    }
    hone_bytes_puts(csv, formula ? "\"'" : "\"");
    for (; *text; text++)
        hone_bytes_append(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    hone_bytes_puts(csv, "\"");
}

static void put_shape(struct hone_value shape, struct hone_bytes *csv)
{
    hone_bytes_puts(csv, "\"");
    hone_value_format(shape, csv);
    hone_bytes_puts(csv, "\"");
}

static void put_cell(struct hone_value value, struct hone_bytes *csv)
{
    if (value.kind == HONE_VALUE_STRING)
        put_text(value.string, csv);
    else if (value.kind == HONE_VALUE_LIST)
        put_shape(value, csv);
    else if (value.kind != HONE_VALUE_FLOAT || !isnan(value.real))
        hone_value_format(value, csv);
    hone_bytes_puts(csv, ",");
}

/* A name that is taken gets `prefix` in front. */
static void put_heading(const char *name, const char *prefix, struct hone_keyset *taken, struct hone_bytes *csv)
{
    bool added;
    hone_value_set_add(taken, hone_string(name), &added);
    if (added) {
        put_cell(hone_string(name), csv);
        return;
    }
    char *longer = hone_format("%s%s", prefix, name);
    put_heading(longer, prefix, taken, csv);
    free(longer);
}

static void put_headings(const struct hone_sweep *sweep, struct hone_bytes *csv)
{
    struct hone_keyset taken = hone_value_set();
    char leading[] = LEADING_COLUMNS, *rest = leading;
    for (const char *name; (name = strsep(&rest, ","));)
        put_heading(name, "", &taken, csv);
    for (size_t c = 0; c < hone_column_count; c++)
        hone_value_set_add(&taken, hone_string(hone_sweep_column_name(sweep, &hone_columns[c])), NULL);
    hone_value_set_add(&taken, hone_string("message"), NULL);
    for (uint32_t d = 0; d < sweep->layout.count; d++)
        put_heading(sweep->layout.dimensions[d].name, "parameter_", &taken, csv);
    for (size_t c = 0; c < hone_column_count; c++)
        put_cell(hone_string(hone_sweep_column_name(sweep, &hone_columns[c])), csv);
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        put_heading(sweep->metric_names[m], "metric_", &taken, csv);
    hone_bytes_puts(csv, "message\n");
    hone_keyset_clear(&taken);
}

static void put_row(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_bytes *csv)
{
    put_cell(hone_string(hone_status_names[row->result.status]), csv);
    put_cell(hone_bool(row->result.status == HONE_STATUS_OK), csv);
    put_cell(hone_bool(row->in_space), csv);
    put_cell(hone_string(sweep->models[row->model].model), csv);
    for (uint32_t d = 0; d < sweep->layout.count; d++)
        put_cell(sweep->layout.dimensions[d].values[row->point[d]], csv);
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++) {
        double value = hone_column_value(column, &row->result);
        put_cell(column->type == HONE_COLUMN_REAL ? hone_float(value) : hone_int((int64_t)value), csv);
    }
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        put_cell(hone_float(row->metrics[m]), csv);
    put_cell(hone_string(row->result.message), csv);
    csv->data[csv->size - 1] = '\n'; /* in place of the last comma */
}

static bool write_csv(struct hone_export *export, struct hone_error *error)
{
    (void)error;
    const struct hone_sweep *sweep = export->sweeps[0];
    put_headings(sweep, &export->text);
    for (size_t i = 0; i < sweep->row_count; i++)
        put_row(sweep, &sweep->rows[i], &export->text);
    return true;
}

const struct hone_export_format hone_csv_format = {
    .name = "csv",
    .signature = LEADING_COLUMNS ",",
    .merges = true,
    .write = write_csv,
};
