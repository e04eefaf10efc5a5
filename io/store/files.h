/* A store on disk as a whole: its HDF5 file, its journal and its lock. */
#ifndef HONE_IO_STORE_FILES_H
#define HONE_IO_STORE_FILES_H

#include "io/store/journal.h"
#include "io/store/lock.h"

/* A store's files, locked for writing. */
struct hone_store_files {
    struct hone_store_paths paths;
    struct hone_lock *lock;
    int read_lock; /* the HDF5 file while editors are barred, or else -1 */
};

/* Fails unless the path is free, or holds a store of a known format that nobody is writing. Release the files also
 * after a failure. */
bool hone_files_claim(struct hone_store_files *files, const char *path, struct hone_error *error);
void hone_files_release(struct hone_store_files *files);

/* Fails if a file that hone must not replace has the journal's name. */
bool hone_files_check_journal(const struct hone_store_paths *paths, struct hone_error *error);

/* Reads the HDF5 file and replays the journal. `unsaved`, unless NULL, gets the records that only the journal has. */
struct hone_sweep *hone_files_read(const struct hone_store_paths *paths, struct hone_stamp *stamp,
                                   struct hone_bytes *unsaved, struct hone_error *error);

/* Takes the lock that a reader of an HDF5 file takes, so that no program can open it for writing. It fails with
 * HONE_FAULT_INPUT if one has it open so. Hold it from before a draft until that has replaced the file: whatever were
 * written to the file meanwhile, or later through the same handle, would be lost. */
bool hone_files_bar_editors(struct hone_store_files *files, struct hone_error *error);
void hone_files_admit_editors(struct hone_store_files *files);

/* Fails if a draft could not take what people have added to the file. `empty` is a sweep without rows. */
bool hone_files_check_additions(const struct hone_store_files *files, const struct hone_sweep *empty,
                                struct hone_error *error);

/* Writes the sweep under a temporary name. Unless it `is_fresh`, it gets what people have added to the store's file. */
bool hone_files_draft(const struct hone_store_files *files, enum hone_draft draft, const struct hone_sweep *sweep,
                      struct hone_stamp stamp, bool is_fresh, struct hone_error *error);

/* Gives a draft the name `path`, if the lock is still held. */
bool hone_files_publish(const struct hone_store_files *files, enum hone_draft draft, const char *path,
                        struct hone_error *error);

/* Both steps, for the store's own file. */
bool hone_files_rewrite(const struct hone_store_files *files, const struct hone_sweep *sweep, struct hone_stamp stamp,
                        struct hone_error *error);

/* Replaces the journal by one with just these records. Returns it open for appending, or -1. */
int hone_files_start_journal(const struct hone_store_files *files, uint64_t identity, const struct hone_bytes *records,
                             struct hone_error *error);

#endif
