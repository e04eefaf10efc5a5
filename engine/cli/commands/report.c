#include "io/report/report.h"

#include <unistd.h>

#include "engine/cli/commands.h"
#include "io/output.h"
#include "io/store/merge.h"
#include "io/summary/present_problem.h"

/* Of the last sweep, and of how it stands against the first if there are two. */
static void write_page(struct hone_sweep *const *sweeps, const struct hone_texts *paths, struct hone_bytes *page)
{
    size_t last = paths->count - 1;
    struct hone_comparison comparison = last ? hone_compare(sweeps, paths->items) : (struct hone_comparison){0};
    struct hone_present_problem *present = hone_present_problem_find(sweeps[last], paths->items[last]);
    hone_report(sweeps[last], present, last ? &comparison : NULL, page);
    hone_present_problem_destroy(present);
    hone_comparison_free(&comparison);
}

static bool report(const struct hone_options *options, struct hone_error *error)
{
    if (!options->output && isatty(STDOUT_FILENO))
        return hone_fail(error, HONE_FAULT_INPUT, "the page needs a file; add -o report.html");
    struct hone_sweep **sweeps = hone_sweeps_load(options->operands.items, options->operands.count, error);
    if (!sweeps)
        return false;
    struct hone_bytes page = {0};
    write_page(sweeps, &options->operands, &page);
    bool done = hone_output_write(options->output, HONE_REPORT_SIGNATURE, &page, error);
    hone_bytes_free(&page);
    hone_sweeps_destroy(sweeps, options->operands.count);
    return done;
}

const struct hone_command hone_report_command = {
    .name = "report",
    .operands = "[OLD_STORE] STORE",
    .summary = "write a sweep as one HTML page, with charts and a table, and compare it with an old one",
    .least_operands = 1,
    .most_operands = HONE_SIDE_COUNT,
    .options = (const char *const[]){"output", NULL},
    .run = report,
};
