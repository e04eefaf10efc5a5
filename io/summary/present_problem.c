#include "io/summary/present_problem.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/sweep/admission.h"
#include "io/output.h"
#include "io/problem/files.h"
#include "io/problem/read.h"
#include "io/problem/source/edits.h"
#include "io/store/mapping.h"

/* The reader leaves a missing header to the compiler, so that is noticed here. */
static bool has_same_sources(struct hone_snapshot *present, const struct hone_snapshot *stored)
{
    hone_keep_unchanged_texts(present, stored);
    for (const struct hone_file *file = stored->files + 1; file < stored->files + stored->count; file++) {
        const struct hone_file *found = hone_find_file(present, file->name, file->text);
        if (!found || (file->text && found->digest != file->digest &&
                       hone_digest_source(found->text) != hone_digest_source(file->text)))
            return false;
    }
    return true;
}

/* Those with an absolute name belong to a machine, which need not be this one. */
static bool has_same_dependencies(const char *problem_path, const struct hone_dependencies *dependencies)
{
    bool same = true;
    for (size_t i = 0; same && i < dependencies->count; i++) {
        const struct hone_dependency *file = &dependencies->items[i];
        same = !file->is_file || *file->name == '/' || hone_dependency_is_unchanged(problem_path, file);
    }
    return same;
}

static bool means_the_same(struct hone_sweep *present, const struct hone_sweep *stored)
{
    /* A replay's rows depend on its recording, and not on the kernel. */
    if (hone_sweep_is_replayed(stored)) {
        present->fingerprints = stored->fingerprints;
        present->fingerprint_count = stored->fingerprint_count;
    }
    struct hone_bytes change = {0};
    bool agree = hone_sweeps_agree(present, stored, &change);
    hone_bytes_free(&change);
    return agree && has_same_sources(&present->snapshot, &stored->snapshot) &&
           has_same_dependencies(present->snapshot.files[0].path, &stored->dependencies);
}

static struct hone_present_problem *read_if_same(const struct hone_sweep *stored, const char *path)
{
    struct stat status;
    struct hone_problem *problem = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                                       ? hone_problem_read_again(path, &stored->snapshot, NULL)
                                       : NULL;
    if (!problem)
        return NULL;
    double *no_counts = hone_alloc(hone_layout_variant_count(&problem->layout), sizeof *no_counts);
    struct hone_sweep *sweep = hone_sweep_of_problem(problem, stored->settings, NULL, no_counts);
    free(no_counts);
    for (size_t m = 0; m < stored->model_count; m++)
        hone_sweep_add_model(sweep, &stored->models[m]);
    struct hone_present_problem *present = hone_alloc(1, sizeof *present);
    *present = (struct hone_present_problem){hone_arena_strdup(&sweep->arena, path), problem, sweep,
                                             hone_translation_create(&stored->layout, &sweep->layout, &sweep->arena)};
    if ((hone_sweep_is_unchecked(stored) || hone_problem_has_checks(problem)) && means_the_same(sweep, stored))
        return present;
    hone_present_problem_destroy(present);
    return NULL;
}

struct hone_present_problem *hone_present_problem_find(const struct hone_sweep *sweep, const char *store_path)
{
    if (!sweep->snapshot.count)
        return NULL;
    /* The same name in another folder may go with another kernel, so it counts only for the same file. */
    const char *absolute = sweep->snapshot.files[0].path;
    const char *original = hone_is_same_file(sweep->problem_path, absolute) ? sweep->problem_path : absolute;
    struct hone_present_problem *present = read_if_same(sweep, original);

    /* It has moved with the store, if an end of its path leads to it from the store's folder or one above. */
    const char *slash = strrchr(store_path, '/');
    int folder_length = slash ? (int)(slash + 1 - store_path) : 0;
    for (int up = 0; up < 2; up++)
        for (const char *end = strchr(absolute, '/'); end && !present; end = strchr(end + 1, '/')) {
            char *path = hone_format("%.*s%s%s", folder_length, store_path, up ? "../" : "", end + 1);
            present = read_if_same(sweep, path);
            free(path);
        }
    return present;
}

void hone_present_problem_destroy(struct hone_present_problem *present)
{
    if (!present)
        return;
    hone_sweep_destroy(present->sweep);
    hone_problem_destroy(present->problem);
    free(present);
}

bool hone_present_problem_admits(const struct hone_present_problem *present, const struct hone_row *row)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_row translated = {.model = row->model, .point = point, .result = row->result};
    return present && hone_translate(&present->translation, row->point, 0, present->sweep->layout.count, point) &&
           hone_row_admission(present->sweep, present->problem, &translated) == HONE_ADMITTED;
}
