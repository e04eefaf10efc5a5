/* The formats of `hone export`. Each is a const struct hone_export_format in a file of its own, listed in export.c. */
#ifndef HONE_IO_EXPORT_EXPORT_H
#define HONE_IO_EXPORT_EXPORT_H

#include "core/sweep/sweep.h"

struct hone_export {
    const struct hone_sweep *const *sweeps; /* at least one, as the command line orders them */
    const char *const *paths;               /* of their stores, for messages */
    size_t count;

    struct hone_bytes text;     /* a format appends its result */
    struct hone_bytes warnings; /* a line for each */
    hone_edit_judge *judge;     /* for merging */

    /* What the command line says, for a format that `takes_one_workload`. A text that it lacks is NULL. */
    const char *const *assignments;
    size_t assignment_count;
    const char *arch, *device, *output;
    const char *prologue_path; /* of the installed core/problem/device/workloads.h */

    /* A policy table takes only these searches. NULL is for all. */
    const uint32_t *only_variants; /* one for each sweep */
    const char *only_model;
};

struct hone_export_format {
    const char *name;
    const char *signature;   /* near the start of all that it writes, so that hone_output_write may replace it */
    bool merges;             /* it is given one sweep, in which the stores have been merged */
    bool takes_one_workload; /* and --set, --arch and --device; no other format does */
    bool (*write)(struct hone_export *export, struct hone_error *error);
};

extern const struct hone_export_format *const hone_export_formats[]; /* ends with NULL */

/* Fails, listing the formats, if there is none of that name. `name` may be NULL. */
const struct hone_export_format *hone_export_format_named(const char *name, struct hone_error *error);

/* Writes `export` in a format. Free its text and warnings also after a failure. */
bool hone_export_write(const struct hone_export_format *format, struct hone_export *export, struct hone_error *error);

/* Adds a warning: one line, with no full stop. */
void hone_export_warn(struct hone_export *export, const char *format, ...) HONE_PRINTF(2);

#endif
