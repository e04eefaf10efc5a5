#include "engine/cli/commands.h"
#include "io/json.h"
#include "io/output.h"
#include "io/store/store.h"
#include "io/summary/present_problem.h"
#include "io/summary/summary.h"

static bool show(const struct hone_options *options, struct hone_error *error)
{
    const char *path = options->operands.items[0];
    struct hone_sweep *sweep = hone_store_load(path, error);
    if (!sweep)
        return false;
    struct hone_present_problem *present = hone_present_problem_find(sweep, path);
    struct hone_bytes text = {0};
    if (options->json)
        hone_json_append(hone_summary_json(sweep, present), &text);
    else
        hone_summary_text(sweep, path, present, &text);
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    hone_present_problem_destroy(present);
    hone_sweep_destroy(sweep);
    return done;
}

const struct hone_command hone_show_command = {
    .name = "show",
    .operands = "STORE",
    .summary = "print a sweep's winners, runners-up and failures, also while it runs",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const char *const[]){"json", NULL},
    .run = show,
};
