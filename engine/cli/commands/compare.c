#include <math.h>

#include "engine/cli/commands.h"
#include "io/compare/comparison.h"
#include "io/json.h"
#include "io/output.h"
#include "io/store/merge.h"

static bool print(const struct hone_comparison *comparison, bool as_json, struct hone_error *error)
{
    struct hone_bytes text = {0};
    if (as_json)
        hone_json_append(hone_comparison_json(comparison), &text);
    else
        hone_comparison_text(comparison, &text);
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    return done;
}

static bool passes(const struct hone_comparison *comparison, double percent, struct hone_error *error)
{
    struct hone_bytes notes = {0};
    bool passed = hone_comparison_passes(comparison, percent / 100, &notes, error);
    hone_note_lines(&notes);
    hone_bytes_free(&notes);
    return passed;
}

static bool compare(const struct hone_options *options, struct hone_error *error)
{
    struct hone_sweep **sweeps = hone_sweeps_load(options->operands.items, HONE_SIDE_COUNT, error);
    if (!sweeps)
        return false;
    struct hone_comparison comparison = hone_compare(sweeps, options->operands.items);
    bool done = print(&comparison, options->json, error) &&
                (isnan(options->fail_slower_percent) || passes(&comparison, options->fail_slower_percent, error));
    hone_comparison_free(&comparison);
    hone_sweeps_destroy(sweeps, HONE_SIDE_COUNT);
    return done;
}

const struct hone_command hone_compare_command = {
    .name = "compare",
    .operands = "OLD_STORE NEW_STORE",
    .summary = "tell whether an edit, another compiler or another GPU has helped",
    .least_operands = HONE_SIDE_COUNT,
    .most_operands = HONE_SIDE_COUNT,
    .options = (const char *const[]){"fail-slower", "json", NULL},
    .run = compare,
};
