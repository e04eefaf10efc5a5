/* The store: an HDF5 file that is only ever replaced whole, and a journal beside it. docs/store.md has the format. */
#ifndef HONE_IO_STORE_STORE_H
#define HONE_IO_STORE_STORE_H

#include "core/sweep/sweep.h"

/* Reads a store and its journal, also while a sweep writes them. It changes no file. A sweep whose writer has died
 * reads as HONE_STATE_INTERRUPTED. */
struct hone_sweep *hone_store_load(const char *path, struct hone_error *error);

/* What a fresh start at `path` can learn from: the store there or, if a broken edit left it with nothing `ok`, the last
 * one that was set aside. NULL if there is none. */
struct hone_sweep *hone_store_load_predecessor(const char *path);

/* Writes a new store in one step. It refuses to replace a file that is not a store, a store that is in use or
 * being edited, or one with results that the sweep lacks. */
bool hone_store_save(const char *path, const struct hone_sweep *sweep, struct hone_error *error);

/* A store that is being written. From hone_store_begin to hone_store_end its threads use HDF5, which need not be
 * thread-safe, so the process must not. */
struct hone_store;

struct hone_store_request {
    const char *path;
    struct hone_sweep *sweep; /* an empty one that describes the present problem; the store takes it, even on failure */
    const struct hone_problem *problem; /* gives old rows metrics and `in_space`; NULL for a recording without one */
    bool fresh;                         /* set an old store aside rather than resume it */
    hone_edit_judge *judge;
    struct hone_recorded_metrics recorded_metrics;
};

/* Locks the store and brings what it holds into the request's sweep. Fails with HONE_FAULT_INPUT, saying why, if the
 * file is not a store, has a newer format, is in use, has additions that cannot be copied, or holds rows that a change
 * has made meaningless; and if a change calls for a new file while another program is editing it.
 * Until hone_store_begin, no file is changed and closing leaves none behind. */
struct hone_store *hone_store_open(const struct hone_store_request *request, struct hone_error *error);

/* What the store holds. Between hone_store_begin and hone_store_end only the fields that describe the problem may be
 * read, as the store's own threads change the rest. */
const struct hone_sweep *hone_store_sweep(const struct hone_store *store);

/* Starts writing, in the background: adds `run`, and sets the state to `running`. What was put before is written now.
 */
void hone_store_begin(struct hone_store *store, const struct hone_run *run);

/* Each does what its hone_sweep_ namesake does. They copy their argument, never wait for the disk, and may be called
 * before hone_store_begin. Models are numbered in the order of hone_store_add_model, after the stored ones. */
void hone_store_add_model(struct hone_store *store, const struct hone_device_info *device);
void hone_store_put_row(struct hone_store *store, const struct hone_row *row);
void hone_store_put_playoff(struct hone_store *store, const struct hone_playoff *playoff);
void hone_store_put_baseline(struct hone_store *store, const struct hone_baseline *baseline);
void hone_store_add_suspect(struct hone_store *store, const struct hone_suspect *suspect);
void hone_store_add_dependency(struct hone_store *store, const struct hone_dependency *dependency);

/* False once a write has failed. It never waits. */
bool hone_store_healthy(struct hone_store *store, struct hone_error *error);

/* Records `state` and the final figures of `run`. First it syncs the journal, even while a rewrite is under way; then
 * it rewrites the HDF5 file and removes the journal. After a failure, what is on disk still resumes. */
bool hone_store_end(struct hone_store *store, enum hone_state state, const struct hone_run *run,
                    struct hone_error *error);

/* Where --fresh put the old store, once hone_store_end has returned; else NULL. */
const char *hone_store_set_aside(const struct hone_store *store);

/* The journal's path if hone_store_end has left the file as it was, because another program is editing it; else NULL.
 */
const char *hone_store_kept_journal(const struct hone_store *store);

/* Releases the lock and all memory. */
void hone_store_close(struct hone_store *store);

#endif
