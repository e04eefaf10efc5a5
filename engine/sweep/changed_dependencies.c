#include "engine/sweep/changed_dependencies.h"

#include <string.h>

#include "engine/sweep/recompiler.h"
#include "engine/worker/dependency_watch.h"

/* A point whose compile has read all that it needs; NULL if the model has none. */
static const hone_choice *find_compiled_point(const struct hone_sweep *old, uint32_t model)
{
    for (size_t r = old->row_count; r--;) {
        enum hone_status status = old->rows[r].result.status;
        if (old->rows[r].model == model && status != HONE_STATUS_COMPILE_ERROR && status != HONE_STATUS_UNSUPPORTED)
            return old->rows[r].point;
    }
    return NULL;
}

/* Only a host's compiler has to go on past the source, as its linker reads files too. */
static void compile_into(struct hone_dependency_watch *watch, struct hone_recompiler *recompiler,
                         struct hone_program program, const hone_choice *point)
{
    struct hone_arena arena = {0};
    struct hone_compilation compilation;
    if (!hone_language_is_host(program.language))
        program = hone_recompiler_mark_end(recompiler, program);
    if (hone_recompiler_plan(recompiler, &program, point, &arena, &compilation) &&
        hone_recompiler_compile(recompiler, &compilation, 1))
        hone_dependency_watch_take(watch, &compilation.binary, &recompiler->error);
    hone_binary_free(&compilation.binary);
    hone_arena_clear(&arena);
}

/* A file may move, as long as the compiler finds the same content. On another model's node an absolute path may lead to
 * another file than it does here. */
static bool files_hold(const struct hone_dependency_watch *watch, const struct hone_sweep *old, bool is_here,
                       struct hone_bytes *change)
{
    for (size_t i = 0; i < old->dependencies.count; i++) {
        const struct hone_dependency *file = &old->dependencies.items[i];
        if (file->is_file && strcmp(file->model, watch->model) == 0 && (is_here || *file->name != '/') &&
            !hone_dependencies_have_content(&watch->known, file) && !hone_dependency_watch_finds_same(watch, file)) {
            hone_bytes_printf(change, "the file %s has changed", file->name);
            return false;
        }
    }
    return true;
}

bool hone_rows_survive_dependencies(const struct hone_sweep *sweep, const struct hone_sweep *old,
                                    struct hone_bytes *change)
{
    if (!old->dependencies.count || !old->row_count)
        return true;
    const char *path = sweep->snapshot.files[0].path;
    struct hone_recompiler recompiler = {0};
    bool is_open = hone_recompiler_open(&recompiler, old, &old->snapshot, path);
    bool holds = true;
    for (uint32_t m = 0; holds && m < old->model_count; m++) {
        struct hone_dependency_watch watch;
        hone_dependency_watch_start(&watch, path, old->models[m].model);
        const hone_choice *point = find_compiled_point(old, m);
        bool is_here = is_open && hone_recompiler_use_model(&recompiler, &old->models[m]);
        if (is_here && point)
            compile_into(&watch, &recompiler, recompiler.problem->program, point);
        if (is_here && point && recompiler.problem->reference_kernel)
            compile_into(&watch, &recompiler, *recompiler.problem->reference_kernel, point);
        holds = hone_dependencies_agree(&old->dependencies, &watch.known, change) &&
                files_hold(&watch, old, is_here, change);
        hone_dependency_watch_free(&watch);
    }
    hone_problem_destroy(recompiler.problem);
    return holds;
}
