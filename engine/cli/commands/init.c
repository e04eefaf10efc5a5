#include "io/problem/init/init.h"
#include "engine/cli/commands.h"
#include "engine/cli/target.h"
#include "io/output.h"

static bool run_init(const struct hone_options *options, struct hone_error *error)
{
    const struct hone_texts *operands = &options->operands;
    struct hone_init_request request = hone_draft_request(operands->items[0], options);
    request.kernel = operands->count > 1 ? operands->items[1] : NULL;
    struct hone_bytes problem = {0}, notes = {0};
    bool written =
        hone_init_write(&request, &problem, &notes, error) && hone_output_write(options->output, NULL, &problem, error);
    if (written)
        hone_note_lines(&notes);
    if (written && options->output)
        hone_note("wrote %s; check its values and sizes, then try it with `hone check`", options->output);
    hone_bytes_free(&problem);
    hone_bytes_free(&notes);
    return written;
}

const struct hone_command hone_init_command = {
    .name = "init",
    .operands = "SOURCE [KERNEL]",
    .summary = "draft a problem for a kernel or a launcher of a source file",
    .least_operands = 1,
    .most_operands = 2,
    .options = (const char *const[]){"output", "include", "define", "arch", NULL},
    .run = run_init,
};
