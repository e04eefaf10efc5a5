/* What the readers of other tuners' formats have in common. Each turns one entry of its file into this. */
#ifndef HONE_IO_RECORDING_ENTRY_H
#define HONE_IO_RECORDING_ENTRY_H

#include <jansson.h>

#include "core/sweep/result.h"

/* Kernel Tuner once put this in place of a failed configuration's objective. */
#define HONE_FAILURE_MARK 1e20

/* It points into the JSON, and into its own arena. */
struct hone_recorded_entry {
    json_t *configuration; /* a reference to an object with a member for each parameter */
    const char *device;    /* may be NULL */
    const char *kernel;    /* NULL if the format has one kernel in a file */
    json_t *objectives;    /* a name or a list of names; NULL for the time */
    json_t *figures;       /* a reference to an object with what was measured, by name */
    bool is_one_run;       /* of perhaps several of its configuration; otherwise it replaces an earlier entry */
    struct hone_result result;
    struct hone_arena arena;
};

/* Each fills in a zeroed entry. `head` is the rest of the file. */
typedef bool hone_entry_reader(json_t *head, json_t *json, struct hone_recorded_entry *entry, struct hone_error *error);
hone_entry_reader hone_entry_of_kernel_tuner, hone_entry_of_t4, hone_entry_of_ktt;

/* NaN for anything but a number. */
double hone_entry_number(const json_t *number);

/* Leaves `unit_ms` as it is if no unit is given. */
bool hone_entry_time_unit(const json_t *unit, double *unit_ms, struct hone_error *error);

/* Sets the samples from a list of times in units of `unit_ms`, and what follows from them if it is not yet known. */
void hone_entry_set_samples(struct hone_recorded_entry *entry, const json_t *times, double unit_ms);

/* NaN if the entry has no such number. `name` may be NULL. */
double hone_entry_figure(const struct hone_recorded_entry *entry, const char *name);

/* Adds a number to the figures, in milliseconds, joules or watts if its unit is of that kind. Fails if the name is one
 * for energy or power, and the unit is unknown. */
bool hone_entry_add_figure(struct hone_recorded_entry *entry, const char *name, double value, const json_t *unit,
                           struct hone_error *error);

/* Sets the energy and the power from the figures. */
void hone_entry_set_energy(struct hone_recorded_entry *entry);

/* Reads the member "hone", where hone's exports keep what the format has no field for. */
void hone_entry_restore(const json_t *json, struct hone_result *result);

#endif
