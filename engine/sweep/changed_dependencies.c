#include "engine/sweep/changed_dependencies.h"

#include <stdlib.h>
#include <string.h>

#include "core/problem/compiler_log.h"
#include "core/problem/device_model.h"
#include "engine/sweep/recompiler.h"
#include "io/problem/files.h"

/* One row for each set of dependencies that a model's rows have had. */
struct samples {
    struct hone_compilation *compilations;
    struct hone_keyset sets; /* numbered as the compilations */
    size_t capacity;
    struct hone_arena arena;
};

static void choose_samples(struct hone_recompiler *recompiler, const struct hone_program *program,
                           const struct hone_sweep *old, uint32_t model, const struct hone_keyset *found,
                           struct samples *samples)
{
    for (const struct hone_row *row = old->rows; row < old->rows + old->row_count; row++) {
        const uint64_t *set = &row->result.dependency_set;
        if (row->model != model || !*set || hone_keyset_find(&samples->sets, set) != HONE_ABSENT ||
            hone_keyset_find(found, set) != HONE_ABSENT || !hone_recompiler_can_spell(recompiler, row->point))
            continue;
        size_t next = samples->sets.count;
        samples->compilations =
            hone_reserve(samples->compilations, &samples->capacity, next + 1, sizeof *samples->compilations);
        if (hone_recompiler_plan(recompiler, program, row->point, &samples->arena, &samples->compilations[next]))
            hone_keyset_add(&samples->sets, set, NULL);
    }
}

/* Returns whether each sample still has its set, which then joins `found`. The watch learns what they depend on now. */
static bool compile_samples(struct hone_recompiler *recompiler, const struct hone_program *program,
                            const struct hone_sweep *old, uint32_t model, struct hone_keyset *found,
                            struct hone_dependency_watch *watch)
{
    struct samples samples = {.sets.key_bytes = sizeof(uint64_t)};
    choose_samples(recompiler, program, old, model, found, &samples);
    bool same = hone_recompiler_compile(recompiler, samples.compilations, samples.sets.count);
    for (size_t s = 0; s < samples.sets.count; s++) {
        struct hone_binary *binary = &samples.compilations[s].binary;
        struct hone_dependency_set set;
        if (hone_dependency_watch_take(watch, binary, true, &set, &recompiler->error) &&
            hone_keyset_find(&samples.sets, &set.digest) == s)
            hone_keyset_add(found, &set.digest, NULL);
        else
            same = false;
        if (!binary->compiled && (hone_language_is_host(program->language) || program->has_launchers))
            hone_fail(&recompiler->error, HONE_FAULT_INPUT, "%s",
                      hone_first_error(hone_bytes_text(&binary->log), &samples.arena));
        hone_binary_free(binary);
    }
    free(samples.compilations);
    hone_keyset_clear(&samples.sets);
    hone_arena_clear(&samples.arena);
    return same;
}

/* A run-time compiler need not go on past the source. Another has later steps that read files too. A row does not tell
 * which of a GPU's two it is from, so the offline one gets the sets that the first does not give. */
static bool sets_hold(struct hone_recompiler *recompiler, const struct hone_sweep *old, uint32_t model,
                      struct hone_dependency_watch *watch)
{
    struct hone_keyset found = {.key_bytes = sizeof(uint64_t)};
    struct hone_program program = recompiler->problem->program, first = program;
    if (!hone_language_is_host(program.language) && program.compiler != HONE_COMPILER_OFFLINE) {
        first = hone_recompiler_mark_end(recompiler, program);
        first.compiler = HONE_COMPILER_RUN_TIME;
    }
    bool same = compile_samples(recompiler, &first, old, model, &found, watch);
    if (!same && first.compiler == HONE_COMPILER_RUN_TIME &&
        hone_offline_compiler_of(&old->dependencies, &old->models[model])) {
        program.compiler = HONE_COMPILER_OFFLINE;
        same = compile_samples(recompiler, &program, old, model, &found, watch);
    }
    hone_keyset_clear(&found);
    return same;
}

/* This covers what no sample has read, such as a reference's headers. A file may have moved. On another model's node
 * an absolute path may lead to another file than it does here. */
static bool files_hold(const struct hone_dependency_watch *watch, const struct hone_sweep *old, bool is_here,
                       struct hone_bytes *change)
{
    for (size_t i = 0; i < old->dependencies.count; i++) {
        const struct hone_dependency *file = &old->dependencies.items[i];
        if (file->is_file && strcmp(file->model, watch->model) == 0 && (is_here || *file->name != '/') &&
            !hone_dependencies_have_same(&watch->known, file) &&
            !hone_dependency_is_unchanged(watch->problem_path, file)) {
            hone_bytes_printf(change, "the file %s has changed", file->name);
            return false;
        }
    }
    return true;
}

/* For samples that have other sets than their rows. A launcher may have fewer files alone, as a batch links the
 * libraries of all its members. */
static bool other_sets_hold(const struct hone_recompiler *recompiler, const struct hone_dependencies *present,
                            const struct hone_sweep *old, struct hone_bytes *change)
{
    const struct hone_error *error = &recompiler->error;
    size_t i = 0;
    while (i < present->count && hone_dependencies_have_same(&old->dependencies, &present->items[i]))
        i++;
    if (error->fault != HONE_FAULT_NONE)
        hone_bytes_printf(change, "a stored configuration cannot be compiled again (%s)", error->message);
    else if (i < present->count)
        hone_bytes_printf(change, "the compiled code now depends on %s too", present->items[i].name);
    else if (recompiler->problem->program.has_launchers)
        return true;
    else
        hone_bytes_puts(change, "the compiler no longer finds or reads all the files that it did");
    return false;
}

bool hone_rows_survive_dependencies(const struct hone_sweep *sweep, const struct hone_sweep *old,
                                    struct hone_bytes *change)
{
    if (!old->dependencies.count || !old->row_count)
        return true;
    struct hone_recompiler recompiler = {0};
    bool holds = hone_recompiler_open(&recompiler, old, &old->snapshot, sweep->snapshot.files[0].path);
    if (!holds)
        hone_bytes_printf(change, "the problem that it keeps cannot be read (%s)", recompiler.error.message);
    for (uint32_t m = 0; holds && m < old->model_count; m++) {
        struct hone_dependency_watch watch;
        struct hone_device_name name = hone_driver_name(&old->models[m]);
        hone_dependency_watch_start(&watch, recompiler.problem, name.text);
        bool is_here = hone_recompiler_use_model(&recompiler, &old->models[m]);
        recompiler.error.fault = HONE_FAULT_NONE;
        bool same = !is_here || sets_hold(&recompiler, old, m, &watch);
        holds = (same || hone_dependencies_agree(&old->dependencies, &watch.known, change)) &&
                files_hold(&watch, old, is_here, change) &&
                (same || other_sets_hold(&recompiler, &watch.known, old, change));
        hone_dependency_watch_free(&watch);
    }
    hone_problem_destroy(recompiler.problem);
    return holds;
}
