#include "engine/sweep/edited_files.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "engine/sweep/recompiler.h"
#include "io/problem/files.h"
#include "io/problem/source/edits.h"
#include "io/problem/source/exported.h"

enum {
    BATCH = 64,
};

struct traps {
    const struct hone_sweep *present;
    struct hone_snapshot snapshot; /* the old one with traps, and with the files that are new */
    const char *first;             /* the first file that has one; NULL if none has */
    bool in_old_files;             /* whereas a new one may only be newly copied */
    bool in_presence;              /* a file has come or gone */
};

struct inquiry {
    const struct hone_sweep *old;
    struct traps traps;
    struct hone_recompiler recompiler;
    struct hone_keyset asked; /* digests of what has been compiled */
    struct hone_compilation batch[BATCH];
    struct hone_arena arenas[BATCH];
    bool must_reach_end[BATCH];
    size_t count;
};

/* A header above a linked folder changes its name when a namesake appears, and had no such name in version 0.1.0. */
static const struct hone_file *find_text(const struct hone_snapshot *snapshot, const struct hone_file *like,
                                         struct hone_arena *arena)
{
    const struct hone_file *found = hone_find_file(snapshot, like->name, true);
    for (size_t f = 1; !found && f < snapshot->count; f++)
        if (snapshot->files[f].digest == like->digest && strcmp(hone_plain_name(snapshot->files[f].name, true, arena),
                                                                hone_plain_name(like->name, true, arena)) == 0)
            found = &snapshot->files[f];
    return found;
}

/* `other` is the file's text in the other snapshot, if it is there. */
static void add_with_traps(struct traps *traps, struct hone_file file, const struct hone_file *other, bool is_old,
                           const struct hone_keyset *line_macros)
{
    struct hone_arena arena = {0};
    const char *shown = hone_plain_name(file.name, false, &arena);
    const char *trap = hone_arena_format(&arena, HONE_TRAP "%s has changed\"", shown);
    const char *text = other ? NULL : hone_arena_format(&arena, "%s\n%s", trap, file.text);
    if (other && other->digest != file.digest) {
        const char *present = hone_without_uses_of_exports(other->text, file.text, &traps->present->snapshot,
                                                           &traps->present->layout, &arena);
        text = hone_trap_edits(file.text, present, line_macros, trap, &arena);
    }
    if (text) {
        traps->first = traps->first ? traps->first : hone_arena_strdup(&traps->snapshot.arena, shown);
        traps->in_old_files |= is_old;
        traps->in_presence |= !other;
        file.text = text;
        file.digest++;
    }
    hone_snapshot_add(&traps->snapshot, &file);
    hone_arena_clear(&arena);
}

static void set_traps(const struct hone_snapshot *present, const struct hone_snapshot *old, struct traps *traps)
{
    struct hone_keyset line_macros = {0};
    hone_find_line_macros(old, &line_macros);
    for (size_t f = 0; f < old->count; f++)
        if (f > 0 && old->files[f].text)
            add_with_traps(traps, old->files[f], find_text(present, &old->files[f], &traps->snapshot.arena), true,
                           &line_macros);
        else
            hone_snapshot_add(&traps->snapshot, &old->files[f]);
    for (size_t f = 1; f < present->count; f++)
        if (present->files[f].text && !find_text(old, &present->files[f], &traps->snapshot.arena) &&
            !hone_is_idle_export(&present->files[f], present, &traps->present->layout))
            add_with_traps(traps, present->files[f], NULL, false, &line_macros);
    hone_keyset_clear(&line_macros);
}

/* Sources with one digest make the compiler read the same lines. */
static uint64_t digest_of(const struct hone_source *source, const char *tested, uint64_t seed, struct hone_arena *arena)
{
    uint64_t digest = XXH3_64bits_withSeed(source->prologue, strlen(source->prologue), seed);
    digest = XXH3_64bits_withSeed(source->path, strlen(source->path), digest);
    for (uint32_t o = 0; o < source->option_count; o++)
        digest = XXH3_64bits_withSeed(source->options[o], strlen(source->options[o]), digest);
    struct hone_directive line;
    for (const char *at = source->macros; hone_next_directive(at, &line); at = line.end)
        if (!tested || hone_has_word(tested, hone_arena_strndup(arena, line.rest, hone_identifier_length(line.rest))))
            digest = XXH3_64bits_withSeed(line.rest, (size_t)(line.end - line.rest), digest);
    return source->next ? digest_of(source->next, tested, digest, arena) : digest;
}

static bool compile_batch(struct inquiry *inquiry)
{
    bool holds = hone_recompiler_compile(&inquiry->recompiler, inquiry->batch, inquiry->count);
    for (size_t i = 0; i < inquiry->count; hone_binary_free(&inquiry->batch[i++].binary))
        holds &= !inquiry->must_reach_end[i] || inquiry->batch[i].binary.compiled ||
                 strstr(hone_bytes_text(&inquiry->batch[i].binary.log), HONE_END_MARK);
    inquiry->count = 0;
    return holds;
}

/* Adds a point to the batch, unless one like it has been added. */
static bool ask(struct inquiry *inquiry, const struct hone_program *program, const hone_choice *point, bool compiled)
{
    struct hone_arena *arena = &inquiry->arenas[inquiry->count];
    struct hone_compilation *compilation = &inquiry->batch[inquiry->count];
    hone_arena_clear(arena);
    if (!hone_recompiler_can_spell(&inquiry->recompiler, point))
        return false;
    if (!hone_recompiler_plan(&inquiry->recompiler, program, point, arena, compilation))
        return true;
    bool is_new;
    uint64_t digest = digest_of(&compilation->source, program->next ? NULL : program->tested, compiled, arena);
    hone_keyset_add(&inquiry->asked, &digest, &is_new);
    inquiry->must_reach_end[inquiry->count] = compiled;
    inquiry->count += is_new;
    return inquiry->count < BATCH || compile_batch(inquiry);
}

static bool ask_about_model(struct inquiry *inquiry, struct hone_program program, uint32_t m)
{
    const struct hone_sweep *old = inquiry->old;
    program = hone_recompiler_mark_end(&inquiry->recompiler, program);
    /* A further source reads no copies. Its headers are among the dependencies, which a store of 0.1.0 lacks. */
    bool holds = !(program.has_further_source && inquiry->traps.in_old_files && !old->dependencies.count);
    for (const struct hone_program *link = &program; link; link = link->next)
        holds &= !(link->has_unseen_tests && inquiry->traps.in_presence);
    for (size_t b = 0; holds && b < old->baseline_count; b++)
        holds = old->baselines[b].model != m || ask(inquiry, &program, old->baselines[b].point, true);
    for (size_t r = 0; holds && r < old->row_count; r++) {
        const struct hone_row *row = &old->rows[r];
        bool compiled = row->result.status != HONE_STATUS_COMPILE_ERROR;
        hone_choice baseline[HONE_MAX_DIMENSIONS];
        for (uint32_t d = 0; old->named_baseline && d < old->layout.count; d++)
            baseline[d] = d < old->layout.parameter_count && !old->layout.dimensions[d].changes_output
                              ? old->named_baseline[d]
                              : row->point[d];
        holds = row->model != m || (ask(inquiry, &program, row->point, compiled) &&
                                    (!old->named_baseline || ask(inquiry, &program, baseline, compiled)));
    }
    hone_keyset_clear(&inquiry->asked);
    return holds && compile_batch(inquiry);
}

static bool reaches_no_trap(struct inquiry *inquiry, const char *problem_path)
{
    struct hone_recompiler *recompiler = &inquiry->recompiler;
    const struct hone_sweep *old = inquiry->old;
    bool holds = hone_recompiler_open(recompiler, old, &inquiry->traps.snapshot, problem_path);
    const struct hone_problem *problem = recompiler->problem;
    for (uint32_t m = 0; holds && m < old->model_count; m++)
        holds = hone_recompiler_use_model(recompiler, &old->models[m]) &&
                ask_about_model(inquiry, problem->program, m) &&
                (!problem->reference_kernel || ask_about_model(inquiry, *problem->reference_kernel, m));
    for (size_t i = 0; i < BATCH; i++)
        hone_arena_clear(&inquiry->arenas[i]);
    hone_problem_destroy(recompiler->problem);
    return holds;
}

bool hone_rows_survive_edits(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change)
{
    struct inquiry inquiry = {old, .traps.present = sweep, .asked.key_bytes = sizeof(uint64_t)};
    if (sweep->snapshot.count && old->snapshot.count)
        set_traps(&sweep->snapshot, &old->snapshot, &inquiry.traps);
    bool holds = !inquiry.traps.first || reaches_no_trap(&inquiry, sweep->snapshot.files[0].path);
    if (!holds && strstr(inquiry.recompiler.error.message, " has changed"))
        hone_bytes_puts(change, inquiry.recompiler.error.message);
    else if (!holds)
        hone_bytes_printf(change, "the file %s has changed, and no compiler here can tell whether that matters",
                          inquiry.traps.first);
    hone_snapshot_free(&inquiry.traps.snapshot);
    return holds;
}
