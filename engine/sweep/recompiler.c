#include "engine/sweep/recompiler.h"

#include <stdlib.h>
#include <string.h>

#include "core/problem/device_model.h"
#include "core/problem/plan.h"
#include "engine/worker/device_query.h"
#include "io/problem/read.h"

enum {
    TIMEOUT_S = 300,
};

/* Rows may have values that the stored problem no longer lists, or break its conditions. A type parameter's list ends
 * with the reference's value, and its old ones are never spelled. */
static void admit_old_rows(struct hone_problem *problem, const struct hone_layout *layout)
{
    problem->late_condition_count = 0;
    for (uint32_t d = 0; d < layout->count; d++)
        if (!hone_is_type_parameter(&problem->layout.dimensions[d]))
            ((struct hone_dimension *)problem->layout.dimensions)[d].values = layout->dimensions[d].values;
}

bool hone_recompiler_open(struct hone_recompiler *recompiler, const struct hone_sweep *old,
                          const struct hone_snapshot *snapshot, const char *path)
{
    struct hone_snapshot moved = {.files = hone_duplicate(snapshot->files, snapshot->count, sizeof *snapshot->files),
                                  .count = snapshot->count};
    moved.files[0].path = path;
    recompiler->problem = hone_problem_from_snapshot(&moved, &recompiler->error);
    free(moved.files);
    if (recompiler->problem)
        admit_old_rows(recompiler->problem, &old->layout);
    return recompiler->problem != NULL;
}

bool hone_recompiler_can_spell(const struct hone_recompiler *recompiler, const hone_choice *point)
{
    const struct hone_layout *layout = &recompiler->problem->layout;
    bool can = true;
    for (uint32_t d = 0; d < layout->count; d++)
        can &= point[d] < layout->dimensions[d].count ||
               (!layout->dimensions[d].spellings && !layout->dimensions[d].type_bytes);
    return can;
}

bool hone_recompiler_compile(struct hone_recompiler *recompiler, struct hone_compilation *compilations, size_t count)
{
    struct hone_target target = {.arch = recompiler->model.arch, .device_index = recompiler->model.index};
    return hone_compile_all(compilations, count, &target, TIMEOUT_S, &recompiler->error);
}

/* Another compiler defines other macros. So does the host's, or OpenCL's, on another model. */
bool hone_recompiler_use_model(struct hone_recompiler *recompiler, const struct hone_device_info *model)
{
    enum hone_language language = recompiler->problem->program.language;
    struct hone_compilation version = {
        hone_backend_named(model->backend, NULL),
        .source = {.language = language, .compiler = recompiler->problem->program.compiler}};
    struct hone_device_info *devices = NULL;
    uint32_t count = 0;
    recompiler->model = *model;
    bool has = version.backend && hone_language_is_cuda_or_hip(language);
    if (version.backend && !has && hone_describe_devices(version.backend, &devices, &count, &recompiler->error))
        while (!has && count--) {
            has = strcmp(devices[count].model, hone_driver_name(model).text) == 0;
            recompiler->model.index = devices[count].index;
        }
    has = has && hone_recompiler_compile(recompiler, &version, 1) &&
          strncmp(hone_bytes_text(&version.binary.image), model->compiler, sizeof model->compiler - 1) == 0;
    free(devices);
    hone_binary_free(&version.binary);
    return has;
}

struct hone_program hone_recompiler_mark_end(struct hone_recompiler *recompiler, struct hone_program program)
{
    if (!program.has_launchers) /* an error would end the first of its two passes, for the host and the device */
        program.text = hone_arena_format(&recompiler->problem->arena, "%s#error " HONE_END_MARK "\n", program.text);
    if (program.next) {
        struct hone_program next = hone_recompiler_mark_end(recompiler, *program.next);
        program.next = hone_arena_duplicate(&recompiler->problem->arena, &next, 1, sizeof next);
    }
    return program;
}

bool hone_recompiler_plan(const struct hone_recompiler *recompiler, const struct hone_program *program,
                          const hone_choice *point, struct hone_arena *arena, struct hone_compilation *compilation)
{
    const struct hone_device_info *model = &recompiler->model;
    struct hone_error ignored;
    *compilation = (struct hone_compilation){
        .backend = hone_backend_for_program(hone_backend_named(model->backend, NULL), program->language)};
    return hone_plan_source(recompiler->problem, program, point, model, arena, &compilation->source, &ignored);
}
