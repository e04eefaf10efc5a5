#include "engine/cli/target.h"

#include <stdlib.h>

#include "engine/worker/compiler_pool.h"
#include "engine/worker/device_query.h"

static bool suits(const struct hone_backend *backend, const struct hone_problem *problem,
                  const struct hone_options *options, struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    if (options->backend && options->backend != backend)
        return hone_fail(error, HONE_FAULT_INPUT, "--arch %s is for the %s backend, not %s; leave out --backend",
                         options->arch, backend->name, options->backend->name);
    return backend->languages & 1U << language ||
           hone_fail(error, HONE_FAULT_INPUT, "%s: %s cannot be compiled for %s; leave out --arch", problem->path,
                     hone_language_names[language], options->arch);
}

const struct hone_backend *hone_choose_target(const struct hone_problem *problem, const struct hone_options *options,
                                              struct hone_device_info **devices, struct hone_error *error)
{
    if (options->arch) {
        const struct hone_backend *backend = hone_backend_for_arch(options->arch, error);
        return backend && suits(backend, problem, options, error) ? backend : NULL;
    }
    struct hone_device_search search;
    if (!hone_device_search_begin(&search, problem, options->backend, error))
        return NULL;
    while (!hone_describe_devices(search.backends[0], devices, &(uint32_t){0}, error))
        if (!hone_device_search_next(&search, error->message, error))
            return NULL;
    return search.backends[0];
}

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

struct hone_init_request hone_draft_request(const char *source, const struct hone_options *options)
{
    return (struct hone_init_request){
        .source = source,
        .output = options->output,
        .folders = options->include_folders.items,
        .folder_count = options->include_folders.count,
        .defines = options->defines.items,
        .define_count = options->defines.count,
        .compile = compile,
        .context = options,
    };
}
