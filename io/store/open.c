/* Opening a store: deciding between a new sweep, a resumed one and a fresh start. */
#include "io/store/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/values.h"

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* gemm.old-1.h5 for gemm.h5, and so on. */
static char *name_old(const char *path, unsigned number)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : strchr(name, '\0');
    return hone_format("%.*s.old-%u%s", (int)(extension - path), path, number, extension);
}

/* The first such name that is free. */
static unsigned first_free_number(const char *path)
{
    for (unsigned number = 1;; number++) {
        char *aside = name_old(path, number);
        char *journal = hone_format("%s.journal", aside);
        bool taken = is_taken(aside) || is_taken(journal);
        free(journal);
        free(aside);
        if (!taken)
            return number;
    }
}

static bool has_ok_row(const struct hone_sweep *sweep)
{
    bool has = false;
    for (size_t r = 0; r < sweep->row_count; r++)
        has |= sweep->rows[r].result.status == HONE_STATUS_OK;
    return has;
}

struct hone_sweep *hone_store_load_predecessor(const char *path)
{
    struct hone_error ignored;
    struct hone_sweep *sweep = hone_store_load(path, &ignored);
    for (unsigned number = first_free_number(path); sweep && !has_ok_row(sweep) && --number;) {
        char *older = name_old(path, number);
        hone_sweep_destroy(sweep);
        sweep = hone_store_load(older, &ignored);
        free(older);
    }
    return sweep;
}

/* A store with a journal is written out whole, so that no crash can part the two. If it is damaged, is being edited or
 * has additions that cannot be copied, the two files move as they are. */
static bool prepare_aside(struct hone_store *store, struct hone_error *error)
{
    struct hone_store_files *files = &store->files;
    struct hone_stamp stamp;
    bool is_rewritten = is_taken(files->paths.journal) && hone_files_bar_editors(files, NULL) &&
                        hone_files_check_additions(files, store->sweep, NULL);
    struct hone_sweep *old = is_rewritten ? hone_files_read(&files->paths, &stamp, NULL, NULL) : NULL;
    store->aside = name_old(files->paths.file, first_free_number(files->paths.file));
    store->aside_drafted = old != NULL;
    if (old && old->state == HONE_STATE_RUNNING)
        old->state = HONE_STATE_INTERRUPTED;
    bool done = !old || hone_files_draft(files, HONE_DRAFT_ASIDE, old, stamp, false, error);
    hone_sweep_destroy(old);
    return done;
}

/* A journal that gave records is hone's own, even if its header is damaged. The additions to a file that is being
 * edited may be half written, so they are not checked. */
static bool resume(struct hone_store *store, const struct hone_store_request *request, struct hone_error *error)
{
    struct hone_store_files *files = &store->files;
    store->old = hone_files_read(&files->paths, &store->sealed, &store->unsaved, error);
    bool done = store->old && (store->unsaved.size || hone_files_check_journal(&files->paths, error)) &&
                (!hone_files_bar_editors(files, NULL) || hone_files_check_additions(files, request->sweep, error));
    hone_files_admit_editors(files);
    return done && hone_resume(request, store->old, &store->drafted, error) &&
           (!store->drafted || hone_files_bar_editors(files, error));
}

static bool prepare(struct hone_store *store, const struct hone_store_request *request, struct hone_error *error)
{
    const struct hone_store_paths *paths = &store->files.paths;
    store->drafted = true;
    if (!hone_files_claim(&store->files, request->path, error))
        return false;
    if (paths->exists && !request->fresh) {
        if (!resume(store, request, error))
            return false;
    } else if (!hone_files_check_journal(paths, error) || (paths->exists && !prepare_aside(store, error))) {
        return false;
    }
    if (store->drafted) {
        store->sealed = (struct hone_stamp){.identity = hone_unique_number()};
        hone_bytes_free(&store->unsaved);
    }
    store->applied = store->sealed;
    /* The draft must not pass for complete: its problem may have grown. */
    struct hone_sweep running = *store->sweep;
    running.state = HONE_STATE_RUNNING;
    return !store->drafted ||
           hone_files_draft(&store->files, HONE_DRAFT_FILE, &running, store->sealed, request->fresh, error);
}

struct hone_store *hone_store_open(const struct hone_store_request *request, struct hone_error *error)
{
    struct hone_store *store = hone_alloc(1, sizeof *store);
    *store = (struct hone_store){.sweep = request->sweep, .model_names = hone_value_set(), .journal = -1};
    hone_condvar_init(&store->condvar);
    if (!prepare(store, request, error)) {
        hone_store_close(store);
        return NULL;
    }
    for (size_t m = 0; m < store->sweep->model_count; m++)
        hone_value_set_add(&store->model_names, hone_string(store->sweep->models[m].model), NULL);
    store->run_number = (uint32_t)store->sweep->run_count;
    return store;
}

static bool set_aside(struct hone_store *store, struct hone_error *error)
{
    const struct hone_store_paths *paths = &store->files.paths;
    if (store->aside_drafted)
        return hone_files_publish(&store->files, HONE_DRAFT_ASIDE, store->aside, error);
    char *journal = hone_format("%s.journal", store->aside);
    bool done = hone_lock_still_held(store->files.lock, error) && hone_disk_rename(paths->file, store->aside, error) &&
                (!is_taken(paths->journal) || hone_disk_rename(paths->journal, journal, error));
    free(journal);
    return done;
}

bool hone_store_install(struct hone_store *store, struct hone_error *error)
{
    store->was_set_aside = store->aside && set_aside(store, error);
    bool done = (!store->aside || store->was_set_aside) &&
                (!store->drafted || hone_files_publish(&store->files, HONE_DRAFT_FILE, store->files.paths.file, error));
    hone_files_admit_editors(&store->files);
    return done;
}

const struct hone_sweep *hone_store_sweep(const struct hone_store *store)
{
    return store->sweep;
}

const char *hone_store_set_aside(const struct hone_store *store)
{
    return store->was_set_aside ? store->aside : NULL;
}
