#include "engine/cli/run/parts.h"

#include <math.h>

#include "core/problem/plan.h"
#include "engine/worker/compiler_pool.h"

/* Only a child process can tell which files a compiler reads, and so use the cache. */
static bool compile_source(const struct hone_in_process *in_process, const struct hone_backend *backend,
                           const struct hone_source *source, bool debug, struct hone_binary *binary,
                           struct hone_error *error)
{
    const struct hone_device_info *device = in_process->setup.device;
    struct hone_target target = {.arch = device->arch, .device_index = device->index, .debug = debug};
    struct hone_compilation compilation = {backend, .source = *source};
    bool done = hone_compile_all(&compilation, 1, &target, INFINITY, error);
    *binary = compilation.binary;
    return done;
}

bool hone_in_process_open(struct hone_in_process *in_process, struct hone_error *error)
{
    struct hone_arena arena = {0};
    struct hone_source source;
    struct hone_binary builtins = {0};
    hone_measurer_builtins_source(in_process->setup.problem, in_process->setup.backend, &arena, &source);
    in_process->measurer = hone_measurer_create(&in_process->setup, error);
    bool done = in_process->measurer &&
                compile_source(in_process, in_process->setup.backend, &source, false, &builtins, error) &&
                hone_measurer_start(in_process->measurer, &builtins, in_process->fatal_experiments, error);
    hone_binary_free(&builtins);
    hone_arena_clear(&arena);
    return done;
}

bool hone_in_process_compile(const struct hone_in_process *in_process, const struct hone_program *program,
                             const hone_choice *point, struct hone_binary *binary, struct hone_error *error)
{
    const struct hone_measurer_setup *setup = &in_process->setup;
    const struct hone_backend *backend = hone_backend_for_program(setup->backend, program->language);
    struct hone_arena arena = {0};
    struct hone_source source;
    /* OpenCL gives no line information, and without it a binary from another folder serves too. */
    bool debug = program->language != HONE_LANGUAGE_OPENCL;
    bool done = hone_plan_source(setup->problem, program, point, setup->device, &arena, &source, error) &&
                compile_source(in_process, backend, &source, debug, binary, error);
    hone_arena_clear(&arena);
    return done;
}

bool hone_in_process_get_ready(struct hone_in_process *in_process, const hone_choice *point,
                               const hone_choice *reference, struct hone_error *error)
{
    const struct hone_problem *problem = in_process->setup.problem;
    if (!reference)
        return hone_measurer_get_ready(in_process->measurer, point, NULL, NULL, 0, error);
    struct hone_binary binary = {0};
    bool done = hone_in_process_compile(in_process, hone_problem_reference_program(problem), reference, &binary, error);
    if (!done && error->fault == HONE_FAULT_REFUSED)
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.ReferenceKernel: it cannot be launched: %s; change it so that it can",
                  problem->path, error->message);
    done = done && hone_measurer_get_ready(in_process->measurer, point, &(struct hone_entry){reference, &binary}, NULL,
                                           0, error);
    hone_binary_free(&binary);
    return done;
}
