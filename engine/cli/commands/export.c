#include <stdlib.h>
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
    char *prologue_path = hone_private_path("workloads.h");
    struct hone_export export = {
        .sweeps = (const struct hone_sweep *const *)sweeps,
        .paths = paths->items,
        .count = paths->count,
        .judge = hone_rows_survive_edits,
        .assignments = options->assignments.items,
        .assignment_count = options->assignments.count,
        .arch = options->arch,
        .device = options->device,
        .output = options->output,
        .prologue_path = prologue_path,
    };
    bool done = hone_export_write(format, &export, error) &&
                hone_output_write(options->output, format->signature, &export.text, error);
    if (done)
        print_warnings(&export.warnings);
    free(prologue_path);
    hone_bytes_free(&export.text);
    hone_bytes_free(&export.warnings);
    hone_sweeps_destroy(sweeps, paths->count);
    return done;
}

const struct hone_command hone_export_command = {
    .name = "export",
    .operands = "STORE...",
    .summary = "write winners as macros, flags or a header, or all results for other tools",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = (const char *const[]){"format", "output", "set", "arch", "device", NULL},
    .run = run_export,
};
