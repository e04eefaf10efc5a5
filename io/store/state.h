/* The inside of a store that is being written. open.c prepares it; store.c runs it, and explains how. */
#ifndef HONE_IO_STORE_STATE_H
#define HONE_IO_STORE_STATE_H

#include "core/base/thread.h"
#include "io/store/files.h"
#include "io/store/store.h"

struct hone_store {
    struct hone_store_files files;
    struct hone_sweep *old; /* resumed rows point into it */

    /* What hone_store_install is to do. */
    char *aside;               /* the name for the old store, under --fresh */
    bool aside_drafted;        /* it is a draft, with the journal's rows; else the file itself moves */
    bool drafted;              /* a draft replaces the file; else the file stays, and the journal goes on from it */
    struct hone_bytes unsaved; /* the old journal's records that the file lacks */

    /* The caller's. */
    struct hone_keyset model_names;
    uint32_t run_number;
    bool begun, keeps_journal, journal_started, rewriter_started;
    pthread_t journal_thread, rewriter_thread;

    /* The journal thread's. */
    int journal;
    size_t journal_bytes;
    struct hone_stamp sealed;
    bool was_set_aside;

    /* The rewriting thread's. */
    struct hone_sweep *sweep;
    struct hone_stamp applied;

    /* Under the mutex. */
    struct hone_condvar condvar;
    struct hone_bytes pending;   /* not yet in the journal */
    struct hone_bytes unapplied; /* not yet in the sweep */
    bool installed;              /* the file on disk is this sweep's, and may be rewritten */
    bool rewritten;              /* the file has all but `unapplied`, so the journal can drop the rest */
    bool ending;
    struct hone_error failure; /* the first */
};

/* Moves what `old` holds into the request's sweep, or fails with the name of what has changed. The rows still point
 * into the old sweep's arena, so it must live as long, and is good for nothing else. `revised` says whether the file on
 * disk would now mislead a reader of it or of new records. */
bool hone_resume(const struct hone_store_request *request, struct hone_sweep *old, bool *revised,
                 struct hone_error *error);

/* The first change on disk: sets the old store aside, and puts in place the file that the journal continues. It is
 * quick, as hone_store_open has made the drafts. */
bool hone_store_install(struct hone_store *store, struct hone_error *error);

#endif
