#include "engine/worker/in_process.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/problem/plan.h"
#include "engine/process/folder.h"

/* The scratch folder lives only this long, so that a kernel that ends the process leaves nothing behind. */
static bool compile_source(const struct hone_solo *solo, const struct hone_backend *backend,
                           const struct hone_source *source, bool debug, struct hone_binary *binary,
                           struct hone_error *error)
{
    const struct hone_compiler_ops *compiler = hone_backend_compiler(backend, error);
    const char *parent = getenv("TMPDIR");
    struct hone_folder scratch = {0};
    if (!compiler || !hone_folder_join(&scratch, parent && *parent ? parent : "/tmp", (uint64_t)getpid(), error))
        return false;
    struct hone_target target = {solo->setup.device->arch, solo->setup.device->index, scratch.path, debug};
    bool done = compiler->compile(source, &target, binary, error);
    hone_folder_leave(&scratch);
    return done;
}

bool hone_solo_open(struct hone_solo *solo, struct hone_error *error)
{
    struct hone_arena arena = {0};
    struct hone_source source;
    struct hone_binary tools = {0};
    hone_rig_tools_source(solo->setup.problem, solo->setup.backend, &arena, &source);
    solo->rig = hone_rig_create(&solo->setup, error);
    bool done = solo->rig && compile_source(solo, solo->setup.backend, &source, false, &tools, error) &&
                hone_rig_start(solo->rig, &tools, error);
    hone_binary_free(&tools);
    hone_arena_clear(&arena);
    return done;
}

void hone_solo_close(struct hone_solo *solo)
{
    hone_rig_destroy(solo->rig);
    solo->rig = NULL;
}

bool hone_solo_compile(const struct hone_solo *solo, const struct hone_program *program, const hone_choice *point,
                       struct hone_binary *binary, struct hone_error *error)
{
    const struct hone_rig_setup *setup = &solo->setup;
    const struct hone_backend *backend = program == setup->problem->reference
                                             ? hone_rig_reference_backend(setup->problem, setup->backend)
                                             : setup->backend;
    struct hone_arena arena = {0};
    struct hone_plan plan;
    struct hone_source source;
    bool done = hone_plan_create(setup->problem, program, point, setup->device, &arena, &plan, error) &&
                hone_plan_source(setup->problem, program, point, setup->device, &plan, &arena, &source, error) &&
                compile_source(solo, backend, &source, true, binary, error);
    hone_arena_clear(&arena);
    return done;
}

bool hone_solo_get_ready(struct hone_solo *solo, const hone_choice *point, const hone_choice *oracle,
                         struct hone_error *error)
{
    const struct hone_problem *problem = solo->setup.problem;
    if (!oracle)
        return hone_rig_get_ready(solo->rig, point, NULL, NULL, 0, error);
    const struct hone_program *program = problem->oracle == HONE_ORACLE_KERNEL ? problem->reference : &problem->program;
    struct hone_binary binary = {0};
    bool done = hone_solo_compile(solo, program, oracle, &binary, error);
    if (!done && error->fault == HONE_FAULT_REFUSED)
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.ReferenceKernel: it cannot be launched: %s; change it so that it can",
                  problem->path, error->message);
    done = done && hone_rig_get_ready(solo->rig, point, &(struct hone_entry){oracle, &binary}, NULL, 0, error);
    hone_binary_free(&binary);
    return done;
}
