#include <string.h>

#include "engine/cli/commands.h"
#include "io/output.h"
#include "io/problem/init/draft.h"

static bool run_init(const struct hone_options *options, struct hone_error *error)
{
    const struct hone_texts *operands = &options->operands;
    struct hone_init_request request = {operands->items[0], operands->count > 1 ? operands->items[1] : NULL,
                                        options->output};
    struct hone_bytes problem = {0}, notes = {0};
    bool written =
        hone_init_write(&request, &problem, &notes, error) && hone_output_write(options->output, NULL, &problem, error);
    for (const char *note = hone_bytes_text(&notes); written && *note; note += strcspn(note, "\n") + 1)
        hone_note("%.*s", (int)strcspn(note, "\n"), note);
    if (written && options->output)
        hone_note("wrote %s; check its values and sizes, then try it with `hone check`", options->output);
    hone_bytes_free(&problem);
    hone_bytes_free(&notes);
    return written;
}

const struct hone_command hone_init_command = {
    .name = "init",
    .operands = "SOURCE [KERNEL]",
    .summary = "write a starting problem from a kernel's signature and undefined macros",
    .least_operands = 1,
    .most_operands = 2,
    .options = (const char *const[]){"output", NULL},
    .run = run_init,
};
