/* Rows as four tables: configurations, results, samples and logs. */
#include "io/store/hdf/parts.h"

#include <stdlib.h>
#include <string.h>

#include "io/values.h"

enum {
    NO_LOG = -1,
};

struct result_record {
    const char *status, *device;
    bool ok, in_space;
    int64_t log;
    struct hone_result result;
    double metrics[];
};

struct sample_record {
    uint32_t row;
    double time_ms;
};

static const struct hone_field leading_fields[] = {
    HONE_FIELD(struct result_record, status, TEXT),
    HONE_FIELD(struct result_record, ok, BOOL),
    HONE_FIELD(struct result_record, in_space, BOOL),
    HONE_FIELD(struct result_record, device, TEXT),
};

static const struct hone_field trailing_fields[] = {
    HONE_FIELD(struct result_record, log, I64),
    HONE_FIELD_AS("message", struct result_record, result.message, TEXT),
};

static const struct hone_field sample_fields[] = {
    HONE_FIELD(struct sample_record, row, U32),
    HONE_FIELD(struct sample_record, time_ms, REAL),
};

static const char *name_in(struct hone_hdf *hdf, const char *group, const char *name)
{
    return hone_arena_format(&hdf->scratch, "%s%s", group, name);
}

static struct hone_table result_table(struct hone_hdf *hdf, const char *group, const struct hone_sweep *sweep)
{
    size_t most = HONE_COUNT_OF(leading_fields) + hone_column_count + HONE_COUNT_OF(trailing_fields);
    struct hone_field *fields = hone_arena_alloc(&hdf->scratch, most + sweep->metric_count, sizeof *fields);
    struct hone_table table = {name_in(hdf, group, "results"), fields, 0,
                               sizeof(struct result_record) + sweep->metric_count * sizeof(double)};
    for (size_t f = 0; f < HONE_COUNT_OF(leading_fields); f++)
        fields[table.field_count++] = leading_fields[f];
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++)
        fields[table.field_count++] = (struct hone_field){
            hone_sweep_column_name(sweep, column), column->type == HONE_COLUMN_REAL ? HONE_FIELD_REAL : HONE_FIELD_U64,
            offsetof(struct result_record, result) + column->offset, .optional = true};
    for (size_t f = 0; f < HONE_COUNT_OF(trailing_fields); f++)
        fields[table.field_count++] = trailing_fields[f];
    for (uint32_t m = 0; m < sweep->metric_count; m++) {
        const char *name = hone_table_field_name(hdf, &table, sweep->metric_names[m], "metric_");
        fields[table.field_count++] = (struct hone_field){
            name, HONE_FIELD_REAL, .offset = offsetof(struct result_record, metrics) + m * sizeof(double)};
    }
    return table;
}

static struct hone_table sample_table(struct hone_hdf *hdf, const char *group)
{
    return (struct hone_table)HONE_TABLE(name_in(hdf, group, "samples"), struct sample_record, sample_fields);
}

struct writing {
    const struct hone_sweep *sweep;
    const struct hone_row *rows;
    int32_t *logs;           /* for each row */
    size_t row, next_sample; /* the place in the table of samples */
};

static void make_result(void *context, size_t index, void *memory)
{
    const struct writing *writing = context;
    const struct hone_row *row = &writing->rows[index];
    struct result_record *record = memory;
    record->status = hone_status_names[row->result.status];
    record->device = writing->sweep->models[row->model].model;
    record->ok = row->result.status == HONE_STATUS_OK;
    record->in_space = row->in_space;
    record->log = writing->logs[index];
    record->result = row->result;
    for (uint32_t m = 0; m < writing->sweep->metric_count; m++)
        record->metrics[m] = row->metrics[m];
}

static void make_sample(void *context, size_t index, void *record)
{
    (void)index;
    struct writing *writing = context;
    for (; writing->next_sample == writing->rows[writing->row].result.sample_count; writing->row++)
        writing->next_sample = 0;
    const double *samples_ms = writing->rows[writing->row].result.samples_ms;
    *(struct sample_record *)record =
        (struct sample_record){(uint32_t)writing->row, samples_ms[writing->next_sample++]};
}

/* Writes equal logs once, and returns each row's number of its log. */
static int32_t *write_logs(struct hone_hdf *hdf, const char *group, const struct hone_row *rows, size_t count)
{
    int32_t *numbers = hone_alloc(count, sizeof *numbers);
    struct hone_keyset seen = hone_value_set();
    const char **logs = NULL;
    size_t log_count = 0, capacity = 0;
    for (size_t i = 0; i < count; i++) {
        const char *log = rows[i].result.log;
        bool added = false;
        numbers[i] = *log ? (int32_t)hone_value_set_add(&seen, hone_string(log), &added) : NO_LOG;
        if (added)
            *HONE_APPEND(logs, log_count, capacity) = log;
    }
    hone_lines_write(hdf, name_in(hdf, group, "logs"), "log", logs, log_count);
    hone_keyset_clear(&seen);
    free(logs);
    return numbers;
}

void hone_rows_write(struct hone_hdf *hdf, const char *group, const struct hone_sweep *sweep,
                     const struct hone_row *rows, size_t count)
{
    struct writing writing = {sweep, rows, .logs = write_logs(hdf, group, rows, count)};
    struct hone_table results = result_table(hdf, group, sweep), samples = sample_table(hdf, group);
    size_t sample_count = 0;
    for (size_t i = 0; i < count; i++)
        sample_count += rows[i].result.sample_count;
    hone_points_write(hdf, name_in(hdf, group, "configurations"), &sweep->layout,
                      HONE_POINTS_OF(struct hone_row, rows, count));
    hone_table_stream_out(hdf, &results, count, make_result, &writing);
    hone_table_stream_out(hdf, &samples, sample_count, make_sample, &writing);
    free(writing.logs);
}

struct reading {
    struct hone_sweep *sweep;
    struct hone_row *rows;
    const hone_choice *points;
    const char **logs;
    double *samples_ms, *metrics;
    size_t log_count, sample_count, samples_used;
};

static bool take_sample(void *context, size_t index, const void *record)
{
    ((struct reading *)context)->samples_ms[index] = ((const struct sample_record *)record)->time_ms;
    return true;
}

static bool take_result(void *context, size_t index, const void *memory)
{
    struct reading *reading = context;
    struct hone_sweep *sweep = reading->sweep;
    const struct result_record *record = memory;
    struct hone_row *row = &reading->rows[index];
    struct hone_result *result = &row->result;
    *row = (struct hone_row){
        .in_space = record->in_space, .point = reading->points + index * sweep->layout.count, .result = record->result};
    if (!hone_status_parse(record->status, &result->status) ||
        !hone_sweep_find_model(sweep, record->device, &row->model) || record->log < NO_LOG ||
        record->log >= (int64_t)reading->log_count ||
        result->sample_count > reading->sample_count - reading->samples_used)
        return false;
    result->message = *result->message ? hone_arena_strdup(&sweep->arena, result->message) : "";
    result->log = record->log == NO_LOG ? "" : reading->logs[record->log];
    result->samples_ms = result->sample_count ? reading->samples_ms + reading->samples_used : NULL;
    reading->samples_used += result->sample_count;
    if (sweep->metric_count)
        row->metrics = memcpy(reading->metrics + index * sweep->metric_count, record->metrics,
                              sweep->metric_count * sizeof(double));
    return true;
}

struct hone_row *hone_rows_read(struct hone_hdf *hdf, const char *group, struct hone_sweep *sweep, size_t *count)
{
    struct hone_table results = result_table(hdf, group, sweep), samples = sample_table(hdf, group);
    const char *logs = name_in(hdf, group, "logs");
    size_t length = hone_table_length(hdf, results.name);
    struct reading reading = {sweep, .rows = hone_alloc(length, sizeof(struct hone_row))};
    reading.points =
        hone_points_read(hdf, name_in(hdf, group, "configurations"), &sweep->layout, length, &sweep->arena);
    reading.metrics = hone_arena_alloc(&sweep->arena, length, sweep->metric_count * sizeof(double));
    reading.log_count = HONE_MIN(length, hone_table_length(hdf, logs));
    reading.logs = hone_lines_read(hdf, logs, "log", reading.log_count, &sweep->arena);
    reading.sample_count = hone_table_length(hdf, samples.name);
    reading.samples_ms = hone_arena_alloc(&sweep->arena, reading.sample_count, sizeof(double));
    hone_table_stream_in(hdf, &samples, &(struct sample_record){0}, take_sample, &reading);

    struct result_record *record = hone_arena_alloc(&hdf->scratch, 1, results.record_bytes);
    record->result = hone_result_blank(HONE_STATUS_OK);
    hone_table_stream_in(hdf, &results, record, take_result, &reading);
    *count = hdf->failed ? 0 : length;
    return reading.rows;
}
