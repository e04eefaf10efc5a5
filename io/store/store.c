/* How a store is committed. HDF5 cannot be changed safely in place, so the file is only ever replaced: a draft is
 * written, synced and renamed over it. That is slow, so each change is first a record in the journal. A record has a
 * sequence number, and a checksum seeded with the store's identity. The file holds its identity and the number of its
 * last record. A reader takes the journal first, then the file, and applies the records with higher numbers.
 *
 *   caller -> `pending` -> journal thread -> `unapplied` -> rewriting thread -> `sweep` -> HDF5 file
 *
 * Opened (open.c): the lock is held. If there is no file, or the problem has changed so that records would mean
 *   something else, a draft with a new identity is ready. The file and its journal are untouched.
 * Begun: the journal thread installs that draft, and starts a journal with the old records that the file lacks. Four
 *   times a second it then numbers, appends and syncs the pending records, which commits them. The rewriting thread
 *   applies them to the sweep and replaces the file, after which a long journal is replaced by its unapplied tail.
 * Ended: the last records are synced, the file is replaced once more, and only then is the journal removed.
 * While another program has the file open for writing, it is not replaced, and the records stay in the journal.
 *
 * So a crash at any moment loses only what was pending, because:
 *  - A record leaves the journal only after a file that has it is in place.
 *  - A torn record fails its checksum, and so does each record of a journal with another identity.
 *  - Every append and rename first checks that the lock is still held (lock.h).
 * The caller never waits for the disk, as no thread uses it while it holds the mutex. */
#include "io/store/state.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "io/values.h"

static const double sync_period_s = 0.25;
static const double shortest_pause_s = 1;
static const double pause_per_rewrite = 50; /* so rewriting takes under 2% of the time */

enum {
    SMALL_JOURNAL_BYTES = 1 << 20, /* not worth the syncs that starting it again takes */
};

static void lock(struct hone_store *store)
{
    pthread_mutex_lock(&store->condvar.mutex);
}

static void unlock(struct hone_store *store)
{
    pthread_mutex_unlock(&store->condvar.mutex);
}

static void note_failure(struct hone_store *store, const struct hone_error *error)
{
    lock(store);
    if (!store->failure.fault)
        store->failure = *error;
    unlock(store);
}

/* Moves the bytes by swapping the buffers, so `from` ends up empty. */
static void take_all(struct hone_bytes *from, struct hone_bytes *to)
{
    struct hone_bytes taken = *from;
    hone_bytes_truncate(to, 0);
    *from = *to;
    *to = taken;
}

static void close_journal(struct hone_store *store)
{
    if (store->journal >= 0)
        close(store->journal);
    store->journal = -1;
}

static void start_journal(struct hone_store *store, struct hone_bytes *records)
{
    struct hone_error error;
    close_journal(store);
    store->journal = hone_files_start_journal(&store->files, store->sealed.identity, records, &error);
    store->journal_bytes = records->size;
    if (store->journal < 0)
        note_failure(store, &error);
    hone_bytes_free(records);
}

/* After a failure the journal takes no more, but the records still go on: the last rewrite may save them. */
static void sync_records(struct hone_store *store, struct hone_bytes *records)
{
    struct hone_error error;
    hone_journal_seal(records, &store->sealed);
    store->journal_bytes += records->size;
    if (store->journal >= 0 && !(hone_lock_still_held(store->files.lock, &error) &&
                                 hone_disk_append(store->journal, store->files.paths.journal, records, &error))) {
        note_failure(store, &error);
        close_journal(store);
    }
    lock(store);
    hone_bytes_append(&store->unapplied, records->data, records->size);
    pthread_cond_broadcast(&store->condvar.changed);
    unlock(store);
}

/* Lets the rewriting thread go on, and drops from the journal what the HDF5 file now has. */
static void shorten_journal(struct hone_store *store)
{
    struct hone_bytes unsaved = {0};
    lock(store);
    bool worth_it = store->rewritten && !store->ending && store->journal >= 0 &&
                    store->journal_bytes > SMALL_JOURNAL_BYTES + store->unapplied.size;
    if (worth_it)
        hone_bytes_append(&unsaved, store->unapplied.data, store->unapplied.size);
    if (store->rewritten)
        pthread_cond_broadcast(&store->condvar.changed);
    store->rewritten = false;
    unlock(store);
    if (worth_it)
        start_journal(store, &unsaved);
}

static void *keep_journal(void *argument)
{
    struct hone_store *store = argument;
    struct hone_error error;
    if (!hone_store_install(store, &error)) {
        note_failure(store, &error);
        return NULL;
    }
    start_journal(store, &store->unsaved);
    hone_condvar_raise(&store->condvar, &store->installed);

    struct hone_bytes records = {0};
    double due_s = 0;
    for (bool ending = false; !ending;) {
        lock(store);
        while (!store->ending && hone_condvar_wait(&store->condvar, due_s))
            continue;
        ending = store->ending;
        take_all(&store->pending, &records);
        unlock(store);
        due_s = hone_now_s() + sync_period_s;
        if (records.size)
            sync_records(store, &records);
        shorten_journal(store);
    }
    hone_bytes_free(&records);
    close_journal(store);
    return NULL;
}

/* Editors must be barred, and are admitted again. */
static bool rewrite(struct hone_store *store)
{
    struct hone_error error;
    bool done = hone_files_rewrite(&store->files, store->sweep, store->applied, &error);
    hone_files_admit_editors(&store->files);
    if (!done)
        note_failure(store, &error);
    return done;
}

/* Waits for records, or for `due_s` if the file is `behind`. False when the store ends. */
static bool await_records(struct hone_store *store, bool behind, double due_s, struct hone_bytes *records)
{
    lock(store);
    while (!store->ending && (store->rewritten || !store->unapplied.size))
        if (store->rewritten || !behind)
            pthread_cond_wait(&store->condvar.changed, &store->condvar.mutex);
        else if (!hone_condvar_wait(&store->condvar, due_s))
            break;
    bool going = !store->ending;
    if (going)
        take_all(&store->unapplied, records);
    unlock(store);
    return going;
}

static void *keep_file(void *argument)
{
    struct hone_store *store = argument;
    struct hone_bytes records = {0};
    double due_s = 0;
    for (bool behind = false; await_records(store, behind, due_s, &records);) {
        hone_journal_replay(records.data, records.size, store->sweep, &store->applied, NULL);
        double start_s = hone_now_s();
        if (start_s >= due_s && !hone_files_bar_editors(&store->files, NULL))
            due_s = start_s + shortest_pause_s;
        behind = start_s < due_s;
        if (behind)
            continue;
        if (!rewrite(store))
            break;
        double end_s = hone_now_s();
        due_s = end_s + HONE_MAX(shortest_pause_s, pause_per_rewrite * (end_s - start_s));
        hone_condvar_raise(&store->condvar, &store->rewritten);
    }
    hone_bytes_free(&records);
    return NULL;
}

void hone_store_begin(struct hone_store *store, const struct hone_run *run)
{
    struct hone_bytes earlier = {0};
    take_all(&store->pending, &earlier);
    hone_journal_run(run, store->run_number, HONE_STATE_RUNNING, &store->pending);
    hone_bytes_append(&store->pending, earlier.data, earlier.size);
    hone_bytes_free(&earlier);

    struct hone_error error;
    store->begun = true;
    store->journal_started = hone_thread_start(&store->journal_thread, keep_journal, store, &error);
    store->rewriter_started =
        store->journal_started && hone_thread_start(&store->rewriter_thread, keep_file, store, &error);
    if (!store->rewriter_started)
        note_failure(store, &error);
}

void hone_store_add_model(struct hone_store *store, const struct hone_device_info *device)
{
    bool added;
    size_t model = hone_value_set_add(&store->model_names, hone_string(device->model), &added);
    lock(store);
    if (added)
        hone_journal_model(device, (uint32_t)model, &store->pending);
    unlock(store);
}

void hone_store_put_row(struct hone_store *store, const struct hone_row *row)
{
    lock(store);
    hone_journal_row(store->sweep, row, &store->pending);
    unlock(store);
}

void hone_store_put_playoff(struct hone_store *store, const struct hone_playoff *playoff)
{
    lock(store);
    hone_journal_playoff(store->sweep, playoff, &store->pending);
    unlock(store);
}

void hone_store_put_baseline(struct hone_store *store, const struct hone_baseline *baseline)
{
    lock(store);
    hone_journal_baseline(store->sweep, baseline, &store->pending);
    unlock(store);
}

void hone_store_add_dependency(struct hone_store *store, const struct hone_dependency *dependency)
{
    lock(store);
    hone_journal_dependency(dependency, &store->pending);
    unlock(store);
}

void hone_store_add_suspect(struct hone_store *store, const struct hone_suspect *suspect)
{
    lock(store);
    hone_journal_suspect(store->sweep, suspect, &store->pending);
    unlock(store);
}

bool hone_store_healthy(struct hone_store *store, struct hone_error *error)
{
    lock(store);
    bool healthy =
        !store->failure.fault ||
        hone_fail(error, HONE_FAULT_SYSTEM, "%s; what was saved is kept, and the same command resumes from it",
                  store->failure.message);
    unlock(store);
    return healthy;
}

/* Ends the threads, if they run, once the journal has every record. */
static void stop_threads(struct hone_store *store)
{
    hone_condvar_raise(&store->condvar, &store->ending);
    if (store->journal_started)
        pthread_join(store->journal_thread, NULL);
    if (store->rewriter_started)
        pthread_join(store->rewriter_thread, NULL);
    store->journal_started = store->rewriter_started = false;
}

bool hone_store_end(struct hone_store *store, enum hone_state state, const struct hone_run *run,
                    struct hone_error *error)
{
    if (!store->begun)
        hone_store_begin(store, run);
    lock(store);
    hone_journal_run(run, store->run_number, state, &store->pending);
    unlock(store);
    stop_threads(store);
    if (store->installed) {
        hone_journal_replay(store->unapplied.data, store->unapplied.size, store->sweep, &store->applied, NULL);
        hone_bytes_free(&store->unapplied);
        store->keeps_journal = !hone_files_bar_editors(&store->files, NULL);
        if (!store->keeps_journal && rewrite(store))
            unlink(store->files.paths.journal);
    }
    return hone_store_healthy(store, error);
}

const char *hone_store_kept_journal(const struct hone_store *store)
{
    return store->keeps_journal ? store->files.paths.journal : NULL;
}

void hone_store_close(struct hone_store *store)
{
    if (!store)
        return;
    stop_threads(store);
    hone_files_release(&store->files);
    hone_sweep_destroy(store->sweep);
    hone_sweep_destroy(store->old);
    hone_keyset_clear(&store->model_names);
    hone_bytes_free(&store->unsaved);
    hone_bytes_free(&store->pending);
    hone_bytes_free(&store->unapplied);
    free(store->aside);
    free(store);
}
