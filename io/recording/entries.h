/* What the readers of other tuners' formats have in common: a list of entries, from which a sweep is made. */
#ifndef HONE_IO_RECORDING_ENTRIES_H
#define HONE_IO_RECORDING_ENTRIES_H

#include <jansson.h>

#include "core/sweep/sweep.h"

struct hone_recorded_entry {
    const char *place;           /* for messages: results[3] */
    const json_t *configuration; /* an object with a member for each parameter, and perhaps more */
    const char *device;          /* may be NULL */
    struct hone_result result;
};

/* A file's entries. They point into its JSON document, which must outlive them. */
struct hone_entries {
    const char *parameters[HONE_MAX_DIMENSIONS];
    size_t parameter_count;
    const json_t *declared; /* an object with the list of each parameter's values; may be NULL */
    struct hone_recorded_entry *items;
    size_t count;
    struct hone_arena arena;
};

/* Reads a JSON file, gzipped or not. Python's NaN and Infinity become null, and the cache of an interrupted Kernel
 * Tuner is closed after its last whole entry. */
json_t *hone_document_load(const char *path, struct hone_error *error);

/* Each fills in zeroed entries. A message starts with the place in the file. */
bool hone_entries_of_kernel_tuner(json_t *document, struct hone_entries *entries, struct hone_error *error);
bool hone_entries_of_t4(json_t *document, struct hone_entries *entries, struct hone_error *error);

/* Takes the parameters' names from a list of strings, or from an object's keys. */
bool hone_entries_name_parameters(struct hone_entries *entries, json_t *names, struct hone_error *error);

/* NaN for anything but a number. */
double hone_entries_number(const json_t *number);

/* Sets the samples from a list of times in units of `unit_ms`, and what follows from them if it is not yet known. */
void hone_entries_set_samples(struct hone_entries *entries, const json_t *times, double unit_ms,
                              struct hone_result *result);

/* Reads the member "hone", where hone's exports keep what the format has no field for. */
void hone_entries_restore(const json_t *entry, struct hone_result *result);

/* Builds the sweep. Of two entries for the same device and configuration, the later one is kept. */
struct hone_sweep *hone_entries_sweep(struct hone_entries *entries, const char *name, struct hone_error *error);

#endif
