#include "io/recording/entry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/quantile.h"

struct unit {
    const char *name;
    double size; /* in milliseconds, joules or watts */
};

/* Each list ends with a NULL name. */
static const struct unit time_units[] = {
    {"seconds", 1e3},       {"s", 1e3},   {"milliseconds", 1}, {"miliseconds", 1},    {"ms", 1},
    {"microseconds", 1e-3}, {"us", 1e-3}, {"\xC2\xB5s", 1e-3}, {"nanoseconds", 1e-6}, {"ns", 1e-6},
    {"\xCE\xBCs", 1e-3},    {0},
};
static const struct unit energy_units[] = {
    {"kJ", 1e3},         {"J", 1},
    {"joule", 1},        {"joules", 1},
    {"mJ", 1e-3},        {"millijoules", 1e-3},
    {"uJ", 1e-6},        {"\xC2\xB5J", 1e-6},
    {"\xCE\xBCJ", 1e-6}, {"microjoules", 1e-6},
    {"nJ", 1e-9},        {"Wh", 3600},
    {"kWh", 3.6e6},      {0},
};
static const struct unit power_units[] = {
    {"kW", 1e3}, {"W", 1}, {"watt", 1}, {"watts", 1}, {"mW", 1e-3}, {"milliwatts", 1e-3}, {"uW", 1e-6}, {0},
};

/* Of the names that an entry has, the first counts. */
static const char *const energy_names[] = {"energy_j",      "nvml_energy", "ps_energy", "pmt_energy", "tegra_energy",
                                           "amdsmi_energy", "energy",      "Energy",    NULL};
static const char *const power_names[] = {"power_w",      "nvml_power", "ps_power", "pmt_power", "tegra_power",
                                          "amdsmi_power", "power",      "Power",    NULL};

/* NaN if the list has no such unit. */
static double size_of_unit(const char *name, const struct unit *units)
{
    for (const struct unit *unit = units; unit->name; unit++)
        if (strcasecmp(name, unit->name) == 0)
            return unit->size;
    return NAN;
}

bool hone_entry_time_unit(const json_t *unit, double *unit_ms, struct hone_error *error)
{
    const char *name = json_string_value(unit);
    if (!name || !*name)
        return true;
    double size = size_of_unit(name, time_units);
    if (isnan(size))
        return hone_fail(error, HONE_FAULT_INPUT, "'%s' is no unit of time; write s, ms, us or ns", name);
    *unit_ms = size;
    return true;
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

double hone_entry_figure(const struct hone_recorded_entry *entry, const char *name)
{
    return hone_entry_number(json_object_get(entry->figures, name));
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

bool hone_entry_add_figure(struct hone_recorded_entry *entry, const char *name, double value, const json_t *unit,
                           struct hone_error *error)
{
    const char *text = json_string_value(unit);
    if (name && text && *text && fabs(value) < HONE_FAILURE_MARK) {
        double size = fmax(size_of_unit(text, time_units),
                           fmax(size_of_unit(text, energy_units), size_of_unit(text, power_units)));
        if (isnan(size) && (is_among(name, energy_names) || is_among(name, power_names)))
            return hone_fail(error, HONE_FAULT_INPUT, "'%s' is no unit of %s; write J, mJ, uJ, W or mW", text, name);
        value *= isnan(size) ? 1 : size;
    }
    json_object_set_new(entry->figures, name, json_real(value));
    return true;
}

static double first_figure(const struct hone_recorded_entry *entry, const char *const *names)
{
    while (*names && isnan(hone_entry_figure(entry, *names)))
        names++;
    return hone_entry_figure(entry, *names);
}

void hone_entry_set_energy(struct hone_recorded_entry *entry)
{
    entry->result.energy_j = first_figure(entry, energy_names);
    entry->result.power_w = first_figure(entry, power_names);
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
    for (const struct hone_column *column = hone_columns; column < hone_columns + hone_column_count; column++)
        hone_column_set(column, result, hone_entry_number(json_object_get(extra, column->name)));
}
