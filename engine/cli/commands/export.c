#include <string.h>

#include "engine/cli/commands.h"
#include "engine/sweep/edited_files.h"
#include "io/export/export.h"
#include "io/output.h"
#include "io/store/merge.h"

static void print_warnings(struct hone_bytes *warnings)
{
    char *rest = warnings->data;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            hone_note("warning: %s", line);
}

static bool run_export(const struct hone_options *options, struct hone_error *error)
{
    const struct hone_texts *paths = &options->operands;
    const struct hone_export_format *format = hone_export_format_named(options->format, error);
    struct hone_sweep **sweeps = format ? hone_sweeps_load(paths->items, paths->count, error) : NULL;
    if (!sweeps)
        return false;
    struct hone_export export = {(const struct hone_sweep *const *)sweeps, paths->items, .count = paths->count,
                                 .judge = hone_rows_survive_edits};
    bool done = hone_export_write(format, &export, error) &&
                hone_output_write(options->output, format->signature, &export.text, error);
    if (done)
        print_warnings(&export.warnings);
    hone_bytes_free(&export.text);
    hone_bytes_free(&export.warnings);
    hone_sweeps_destroy(sweeps, paths->count);
    return done;
}

const struct hone_command hone_export_command = {
    .name = "export",
    .operands = "STORE...",
    .summary = "write results as CSV, T4, a Kernel Tuner cache or a C header",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = (const char *const[]){"format", "output", NULL},
    .run = run_export,
};
