#include <stdlib.h>
#include <string.h>

#include "engine/cli/commands.h"
#include "engine/cli/target.h"
#include "engine/worker/compiler_pool.h"
#include "io/output.h"
#include "io/problem/init/init.h"

/* A draft is about the same for every GPU of a vendor, so none is looked for. */
static bool compile(const void *context, const struct hone_problem *problem, const struct hone_source *sources,
                    struct hone_binary *binaries, size_t count, struct hone_error *error)
{
    static const char *const usual_archs[HONE_LANGUAGE_COUNT] = {
        [HONE_LANGUAGE_CUDA] = "sm_90", [HONE_LANGUAGE_HIP] = "gfx90a"};
    struct hone_options options = *(const struct hone_options *)context;
    options.arch = options.arch ? options.arch : usual_archs[problem->program.language];
    struct hone_device_info *devices = NULL;
    const struct hone_backend *backend = hone_choose_target(problem, &options, &devices, error);
    struct hone_target target = {.arch = devices ? devices->arch : options.arch,
                                 .device_index = devices ? devices->index : 0};
    struct hone_compilation *compilations = hone_alloc(count, sizeof *compilations);
    for (size_t i = 0; i < count; i++)
        compilations[i] = (struct hone_compilation){.backend = backend, .source = sources[i]};
    bool done = backend && hone_compile_all(compilations, count, &target, options.compile_timeout_s, error);
    for (size_t i = 0; i < count; i++)
        binaries[i] = compilations[i].binary;
    free(compilations);
    free(devices);
    return done;
}

static bool run_init(const struct hone_options *options, struct hone_error *error)
{
    const struct hone_texts *operands = &options->operands;
    struct hone_init_request request = {
        .source = operands->items[0],
        .kernel = operands->count > 1 ? operands->items[1] : NULL,
        .output = options->output,
        .folders = options->include_folders.items,
        .folder_count = options->include_folders.count,
        .compile = compile,
        .context = options,
    };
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
    .summary = "draft a problem for a kernel or a launcher of a source file",
    .least_operands = 1,
    .most_operands = 2,
    .options = (const char *const[]){"output", "include", "arch", NULL},
    .run = run_init,
};
