#include "core/sweep/result.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *const hone_status_names[HONE_STATUS_COUNT] = {
    [HONE_STATUS_OK] = "ok",
    [HONE_STATUS_COMPILE_ERROR] = "compile_error",
    [HONE_STATUS_UNSUPPORTED] = "unsupported",
    [HONE_STATUS_CRASH] = "crash",
    [HONE_STATUS_TIMEOUT] = "timeout",
    [HONE_STATUS_WRONG_OUTPUT] = "wrong_output",
};

const struct hone_column hone_columns[] = {
#define X(name, type, meaning) \
    {#name, "column_" #name, meaning, HONE_COLUMN_##type, offsetof(struct hone_result, name)},
    HONE_RESULT_COLUMNS(X)
#undef X
};

const size_t hone_column_count = HONE_COUNT_OF(hone_columns);

enum {
    COLUMN_BYTES = 8,
};

bool hone_status_parse(const char *name, enum hone_status *status)
{
    for (*status = 0; *status < HONE_STATUS_COUNT; ++*status)
        if (strcasecmp(name, hone_status_names[*status]) == 0)
            return true;
    return false;
}

const struct hone_column *hone_column_named(const char *name)
{
    for (size_t i = 0; i < hone_column_count; i++)
        if (strcmp(name, hone_columns[i].name) == 0)
            return &hone_columns[i];
    return NULL;
}

bool hone_column_yields_name(const struct hone_column *column)
{
    return column->offset >= offsetof(struct hone_result, input_sets);
}

bool hone_column_is_timed(const struct hone_column *column)
{
    return column->offset == offsetof(struct hone_result, time_ms) ||
           column->offset == offsetof(struct hone_result, energy_j) ||
           column->offset == offsetof(struct hone_result, power_w);
}

double hone_column_value(const struct hone_column *column, const struct hone_result *result)
{
    const void *field = (const char *)result + column->offset;
    return column->type == HONE_COLUMN_REAL ? *(const double *)field : (double)*(const uint64_t *)field;
}

void hone_column_set(const struct hone_column *column, struct hone_result *result, double value)
{
    void *field = (char *)result + column->offset;
    if (field == &result->time_ms || field == &result->sample_count)
        return;
    if (column->type == HONE_COLUMN_REAL)
        *(double *)field = value;
    else
        *(uint64_t *)field = value > 0 && value < 0x1p64 ? (uint64_t)value : 0;
}

struct hone_result hone_result_blank(enum hone_status status)
{
    struct hone_result result = {.status = status, .message = "", .log = ""};
    for (size_t i = 0; i < hone_column_count; i++)
        if (hone_columns[i].type == HONE_COLUMN_REAL)
            memcpy((char *)&result + hone_columns[i].offset, &(double){NAN}, COLUMN_BYTES);
    return result;
}

static const char *keep_text(const char *text, struct hone_arena *arena)
{
    return text && *text ? hone_arena_strdup(arena, text) : "";
}

static const char *keep_line(const char *text, struct hone_arena *arena)
{
    char line[HONE_MESSAGE_BYTES + 1];
    hone_copy_text(line, sizeof line, text ? text : "");
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return keep_text(line, arena);
}

double hone_result_clock_ms(const struct hone_result *result, double metering_s)
{
    return (result->timing_ms - 1e3 * metering_s) / (double)HONE_MAX(result->sample_count, 1);
}

struct hone_result hone_result_copy(const struct hone_result *result, struct hone_arena *arena)
{
    struct hone_result copy = *result;
    copy.message = keep_line(result->message, arena);
    copy.log = keep_text(result->log, arena);
    if (result->sample_count)
        copy.samples_ms = hone_arena_duplicate(arena, result->samples_ms, result->sample_count, sizeof(double));
    return copy;
}

void hone_result_encode(const struct hone_result *result, struct hone_bytes *bytes)
{
    hone_put_u8(bytes, (uint8_t)result->status);
    hone_put_u32(bytes, (uint32_t)hone_column_count);
    for (size_t i = 0; i < hone_column_count; i++)
        hone_bytes_append(bytes, (const char *)result + hone_columns[i].offset, COLUMN_BYTES);
    hone_put_text(bytes, result->message);
    hone_put_text(bytes, result->log);
    hone_put_blob(bytes, result->samples_ms, result->sample_count * sizeof(double));
}

struct hone_result hone_result_decode(struct hone_reader *reader, struct hone_arena *arena)
{
    uint8_t status = hone_get_u8(reader);
    uint32_t column_count = hone_get_count(reader, COLUMN_BYTES);
    reader->broken |= status >= HONE_STATUS_COUNT || column_count > hone_column_count;
    struct hone_result result = hone_result_blank(reader->broken ? HONE_STATUS_CRASH : status);
    for (size_t i = 0; i < column_count && !reader->broken; i++)
        hone_get_raw(reader, (char *)&result + hone_columns[i].offset, COLUMN_BYTES);
    result.message = keep_line(hone_get_text(reader), arena);
    result.log = keep_text(hone_get_text(reader), arena);

    size_t size;
    const void *samples = hone_get_blob(reader, &size);
    result.sample_count = size / sizeof(double);
    if (result.sample_count)
        result.samples_ms = hone_arena_duplicate(arena, samples, result.sample_count, sizeof(double));
    return result;
}
