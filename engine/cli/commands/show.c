#include <stdlib.h>

#include "engine/cli/commands.h"
#include "io/json.h"
#include "io/output.h"
#include "io/store/store.h"
#include "io/summary/problem_path.h"
#include "io/summary/summary.h"

static bool show(const struct hone_options *options, struct hone_error *error)
{
    const char *path = options->operands.items[0];
    struct hone_sweep *sweep = hone_store_load(path, error);
    if (!sweep)
        return false;
    char *problem_path = hone_find_problem_path(sweep, path);
    struct hone_bytes text = {0};
    if (options->json)
        hone_json_append(hone_summary_json(sweep, problem_path), &text);
    else
        hone_summary_text(sweep, path, problem_path, &text);
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    free(problem_path);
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
