#include "engine/sweep/edited_files.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/problem/plan.h"
#include "engine/worker/compiler_pool.h"
#include "engine/worker/device_query.h"
#include "io/problem/files.h"
#include "io/problem/read.h"
#include "io/problem/source/lexer.h"

/* An #error after the source spares the compiler its slow passes, and shows that it has read all. */
#define END_MARK "hone_end_of_source"

enum {
    BATCH = 64,
    TIMEOUT_S = 300,
};

struct inquiry {
    const struct hone_sweep *old;
    struct hone_problem *problem;  /* the old one, with traps */
    struct hone_device_info model; /* the stored one in question, with the index that it has here */
    struct hone_keyset asked;      /* digests of what has been compiled */
    struct hone_compilation batch[BATCH];
    struct hone_arena arenas[BATCH];
    bool must_reach_end[BATCH];
    size_t count;
    bool has_edits; /* a file of the old snapshot is edited or gone, whereas a new one may only be newly copied */
    struct hone_error error;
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

/* Makes the old snapshot with traps, and with the files that are new. Gives the name of one that differs, or NULL. */
static const char *set_traps(const struct hone_snapshot *present, const struct hone_snapshot *old,
                             struct hone_snapshot *trapped, bool *has_edits)
{
    const char *edited = NULL;
    for (size_t f = 0; f < old->count + present->count; f++) {
        struct hone_file file = f < old->count ? old->files[f] : present->files[f - old->count];
        const struct hone_file *other = find_text(f < old->count ? present : old, &file, &trapped->arena);
        bool is_source = f != 0 && f != old->count && file.text;
        if (f == 0) /* the problem's folder may have moved */
            file.path = present->files[0].path;
        if (f >= old->count && (other || !is_source))
            continue;
        if (is_source && (!other || other->digest != file.digest)) {
            const char *shown = hone_plain_name(file.name, false, &trapped->arena);
            edited = edited ? edited : shown;
            file.text = hone_arena_format(&trapped->arena, HONE_TRAP "%s has changed\"\n%s", shown, file.text);
            file.digest++;
            *has_edits |= f < old->count;
        }
        hone_snapshot_add(trapped, &file);
    }
    return edited;
}

/* Rows may have values that the stored problem no longer lists, or break its conditions. */
static bool admit_old_rows(struct hone_problem *problem, const struct hone_layout *layout)
{
    struct hone_dimension *dimensions =
        hone_arena_duplicate(&problem->arena, problem->layout.dimensions, layout->count, sizeof *dimensions);
    problem->layout.dimensions = dimensions;
    problem->late_condition_count = 0;
    for (uint32_t d = 0; d < layout->count; d++) {
        dimensions[d].values = layout->dimensions[d].values;
        if (layout->dimensions[d].retired_count && (dimensions[d].spellings || dimensions[d].type_bytes))
            return false; /* how such a value was spelled is lost */
    }
    return true;
}

/* Sources with one digest make the compiler read the same lines. */
static uint64_t digest_of(const struct hone_source *source, const char *tested, uint64_t seed, struct hone_arena *arena)
{
    uint64_t digest = XXH3_64bits_withSeed(source->prologue, strlen(source->prologue), seed);
    for (uint32_t o = 0; o < source->option_count; o++)
        digest = XXH3_64bits_withSeed(source->options[o], strlen(source->options[o]), digest);
    struct hone_directive line;
    for (const char *at = source->macros; hone_next_directive(at, &line); at = line.end)
        if (!tested || hone_has_word(tested, hone_arena_strndup(arena, line.rest, hone_identifier_length(line.rest))))
            digest = XXH3_64bits_withSeed(line.rest, (size_t)(line.end - line.rest), digest);
    return digest;
}

static bool compile(struct inquiry *inquiry, struct hone_compilation *compilations, size_t count)
{
    struct hone_target target = {.arch = inquiry->model.arch, .device_index = inquiry->model.index};
    return hone_compile_all(compilations, count, &target, TIMEOUT_S, &inquiry->error);
}

/* Another compiler defines other macros. So does the host's, or OpenCL's, on another model. */
static bool has_compiler(struct inquiry *inquiry)
{
    enum hone_language language = inquiry->problem->program.language;
    struct hone_compilation version = {hone_backend_named(inquiry->model.backend, NULL), .source.language = language};
    struct hone_device_info *devices = NULL;
    uint32_t count = 0;
    bool has = version.backend && (language == HONE_LANGUAGE_CUDA || language == HONE_LANGUAGE_HIP);
    if (version.backend && !has && hone_describe_devices(version.backend, &devices, &count, &inquiry->error))
        while (!has && count--) {
            has = strcmp(devices[count].model, inquiry->model.model) == 0;
            inquiry->model.index = devices[count].index;
        }
    has = has && compile(inquiry, &version, 1) &&
          strncmp(hone_bytes_text(&version.binary.image), inquiry->model.compiler, sizeof devices->compiler - 1) == 0;
    free(devices);
    hone_binary_free(&version.binary);
    return has;
}

static bool compile_batch(struct inquiry *inquiry)
{
    bool holds = compile(inquiry, inquiry->batch, inquiry->count);
    for (size_t i = 0; i < inquiry->count; hone_binary_free(&inquiry->batch[i++].binary))
        holds &= !inquiry->must_reach_end[i] || strstr(hone_bytes_text(&inquiry->batch[i].binary.log), END_MARK);
    inquiry->count = 0;
    return holds;
}

/* Adds a point to the batch, unless one like it has been added. A point that cannot be planned was never compiled. */
static bool ask(struct inquiry *inquiry, const struct hone_program *program, const hone_choice *point, bool compiled)
{
    const struct hone_device_info *model = &inquiry->model;
    const struct hone_backend *backend =
        hone_backend_for_program(hone_backend_named(model->backend, NULL), program->language);
    struct hone_arena *arena = &inquiry->arenas[inquiry->count];
    struct hone_source source;
    struct hone_error ignored;
    hone_arena_clear(arena);
    if (!hone_plan_source(inquiry->problem, program, point, model, arena, &source, &ignored))
        return true;
    bool is_new;
    uint64_t digest = digest_of(&source, program->tested, compiled, arena);
    hone_keyset_add(&inquiry->asked, &digest, &is_new);
    inquiry->batch[inquiry->count] = (struct hone_compilation){.backend = backend, .source = source};
    inquiry->must_reach_end[inquiry->count] = compiled;
    inquiry->count += is_new;
    return inquiry->count < BATCH || compile_batch(inquiry);
}

static bool ask_about_model(struct inquiry *inquiry, struct hone_program program, uint32_t m)
{
    const struct hone_sweep *old = inquiry->old;
    program.text = hone_arena_format(&inquiry->problem->arena, "%s#error " END_MARK "\n", program.text);
    bool holds = !program.has_unseen_tests && !(program.has_further_source && inquiry->has_edits);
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

bool hone_rows_survive_edits(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change)
{
    struct hone_snapshot trapped = {0};
    struct inquiry inquiry = {old, .asked.key_bytes = sizeof(uint64_t)};
    const char *edited =
        sweep->snapshot.count ? set_traps(&sweep->snapshot, &old->snapshot, &trapped, &inquiry.has_edits) : NULL;
    struct hone_problem *problem = inquiry.problem =
        edited ? hone_problem_from_snapshot(&trapped, &inquiry.error) : NULL;
    bool holds = !edited || (problem && admit_old_rows(problem, &old->layout));
    for (uint32_t m = 0; edited && holds && m < old->model_count; m++) {
        inquiry.model = old->models[m];
        holds = has_compiler(&inquiry) && ask_about_model(&inquiry, problem->program, m) &&
                (!problem->reference_kernel || ask_about_model(&inquiry, *problem->reference_kernel, m));
    }
    if (!holds && strstr(inquiry.error.message, " has changed"))
        hone_bytes_puts(change, inquiry.error.message);
    else if (!holds)
        hone_bytes_printf(change, "the header %s has changed, and no compiler here can tell whether that matters",
                          edited);
    for (size_t i = 0; i < BATCH; i++)
        hone_arena_clear(&inquiry.arenas[i]);
    hone_problem_destroy(problem);
    hone_snapshot_free(&trapped);
    return holds;
}
