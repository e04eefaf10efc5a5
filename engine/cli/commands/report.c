#include "io/report/report.h"

#include <unistd.h>

#include "engine/cli/commands.h"
#include "io/output.h"
#include "io/store/store.h"
#include "io/summary/present_problem.h"

static bool report(const struct hone_options *options, struct hone_error *error)
{
    if (!options->output && isatty(STDOUT_FILENO))
        return hone_fail(error, HONE_FAULT_INPUT, "the page needs a file; add -o report.html");
    struct hone_sweep *sweep = hone_store_load(options->operands.items[0], error);
    if (!sweep)
        return false;
    struct hone_bytes page = {0};
    struct hone_present_problem *present = hone_present_problem_find(sweep, options->operands.items[0]);
    hone_report(sweep, present, &page);
    hone_present_problem_destroy(present);
    bool done = hone_output_write(options->output, HONE_REPORT_SIGNATURE, &page, error);
    hone_bytes_free(&page);
    hone_sweep_destroy(sweep);
    return done;
}

const struct hone_command hone_report_command = {
    .name = "report",
    .operands = "STORE",
    .summary = "write a sweep as one HTML page, with charts and a table",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const char *const[]){"output", NULL},
    .run = report,
};
