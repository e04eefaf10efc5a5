#include "io/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/store/hdf/file.h"
#include "io/store/merge.h"
#include "io/store/store.h"

bool hone_files_claim(struct hone_store_files *files, const char *path, struct hone_error *error)
{
    struct hone_store_paths *paths = &files->paths;
    files->lock = NULL;
    files->read_lock = -1;
    if (!hone_store_paths_find(path, paths, error) || (paths->exists && !hone_hdf_recognise(paths->file, error)))
        return false;
    if (paths->exists && access(paths->file, W_OK) != 0)
        return hone_disk_cannot_create(paths->file, error);
    files->lock = hone_lock_take(paths, error);
    /* The lock's last holder may have made the store meanwhile. */
    paths->exists = access(paths->file, F_OK) == 0;
    return files->lock != NULL;
}

void hone_files_release(struct hone_store_files *files)
{
    hone_files_admit_editors(files);
    hone_lock_release(files->lock);
    hone_store_paths_free(&files->paths);
}

static bool refuse_foreign_journal(const char *path, struct hone_error *error)
{
    return hone_fail(error, HONE_FAULT_INPUT,
                     "%s: hone needs this name for the store's journal, but did not make the file; move it away", path);
}

/* A journal that is not there is empty. */
static bool read_journal(const char *path, struct hone_bytes *journal, struct hone_error *error)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT || hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot read it", path);
    bool done =
        fstat(file, &status) == 0 && S_ISREG(status.st_mode)
            ? hone_disk_read(file, journal) || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot read", path)
            : refuse_foreign_journal(path, error);
    close(file);
    if (done && hone_journal_recognise(journal->data, journal->size) == HONE_JOURNAL_NEWER)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the journal has a newer format version; use a newer hone", path);
    return done;
}

bool hone_files_check_journal(const struct hone_store_paths *paths, struct hone_error *error)
{
    struct hone_bytes journal = {0};
    bool ours = read_journal(paths->journal, &journal, error) &&
                (hone_journal_recognise(journal.data, journal.size) == HONE_JOURNAL_KNOWN ||
                 refuse_foreign_journal(paths->journal, error));
    hone_bytes_free(&journal);
    return ours;
}

/* The journal is read first. Whatever a writer does meanwhile, the HDF5 file is then at least as new as the one that
 * this journal continues, so no record is missing between the two. */
struct hone_sweep *hone_files_read(const struct hone_store_paths *paths, struct hone_stamp *stamp,
                                   struct hone_bytes *unsaved, struct hone_error *error)
{
    struct hone_bytes journal = {0};
    struct hone_sweep *sweep =
        read_journal(paths->journal, &journal, error) ? hone_hdf_read(paths->file, stamp, error) : NULL;
    if (sweep)
        hone_journal_replay(journal.data, journal.size, sweep, stamp, unsaved);
    hone_bytes_free(&journal);
    return sweep;
}

/* Where the file system has no such locks, nothing tells of an editor. */
bool hone_files_bar_editors(struct hone_store_files *files, struct hone_error *error)
{
    hone_files_admit_editors(files);
    files->read_lock = open(files->paths.file, O_RDONLY | O_CLOEXEC);
    return files->read_lock < 0 || flock(files->read_lock, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: another program has it open for writing, and would lose its changes if hone replaced the "
                     "file; close it there, or name another store with -o",
                     files->paths.file);
}

void hone_files_admit_editors(struct hone_store_files *files)
{
    if (files->read_lock >= 0)
        close(files->read_lock);
    files->read_lock = -1;
}

bool hone_files_check_additions(const struct hone_store_files *files, const struct hone_sweep *empty,
                                struct hone_error *error)
{
    struct hone_bytes image = {0};
    bool copied = hone_hdf_encode(empty, (struct hone_stamp){0}, files->paths.file, &image, error);
    hone_bytes_free(&image);
    return copied;
}

bool hone_files_draft(const struct hone_store_files *files, enum hone_draft draft, const struct hone_sweep *sweep,
                      struct hone_stamp stamp, bool is_fresh, struct hone_error *error)
{
    const char *path = files->paths.file;
    struct hone_bytes image = {0};
    int file = -1;
    if (hone_hdf_encode(sweep, stamp, !is_fresh && access(path, F_OK) == 0 ? path : NULL, &image, error))
        file = hone_disk_draft(hone_lock_draft(files->lock, draft), path, &image, error);
    hone_bytes_free(&image);
    return file >= 0 && (close(file) == 0 || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", path));
}

bool hone_files_publish(const struct hone_store_files *files, enum hone_draft draft, const char *path,
                        struct hone_error *error)
{
    const char *name = hone_lock_draft(files->lock, draft);
    bool done = hone_lock_still_held(files->lock, error) && hone_disk_rename(name, path, error);
    if (!done)
        unlink(name);
    return done;
}

bool hone_files_rewrite(const struct hone_store_files *files, const struct hone_sweep *sweep, struct hone_stamp stamp,
                        struct hone_error *error)
{
    return hone_files_draft(files, HONE_DRAFT_FILE, sweep, stamp, false, error) &&
           hone_files_publish(files, HONE_DRAFT_FILE, files->paths.file, error);
}

int hone_files_start_journal(const struct hone_store_files *files, uint64_t identity, const struct hone_bytes *records,
                             struct hone_error *error)
{
    struct hone_bytes journal = {0};
    hone_journal_header(identity, &journal);
    hone_bytes_append(&journal, records->data, records->size);
    int file = hone_disk_draft(hone_lock_draft(files->lock, HONE_DRAFT_JOURNAL), files->paths.file, &journal, error);
    hone_bytes_free(&journal);
    if (file < 0 || hone_files_publish(files, HONE_DRAFT_JOURNAL, files->paths.journal, error))
        return file;
    close(file);
    return -1;
}

static ino_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* On a network file system, a file that another node replaces can no longer be read. The new one can. */
static struct hone_sweep *read_patiently(const struct hone_store_paths *paths, struct hone_error *error)
{
    enum {
        MOST_ATTEMPTS = 5
    };
    for (int attempt = 1;; attempt++) {
        ino_t file = inode_of(paths->file), journal = inode_of(paths->journal);
        struct hone_sweep *sweep = hone_files_read(paths, &(struct hone_stamp){0}, NULL, error);
        if (sweep || attempt == MOST_ATTEMPTS || (file == inode_of(paths->file) && journal == inode_of(paths->journal)))
            return sweep;
    }
}

struct hone_sweep *hone_store_load(const char *path, struct hone_error *error)
{
    struct hone_store_paths paths;
    struct hone_sweep *sweep = NULL;
    if (hone_store_paths_find(path, &paths, error) &&
        (paths.exists || hone_fail(error, HONE_FAULT_INPUT, "%s: there is no such file; check the name", path))) {
        bool was_held = hone_lock_is_held(&paths);
        sweep = read_patiently(&paths, error);
        if (sweep && sweep->state == HONE_STATE_RUNNING && !was_held && !hone_lock_is_held(&paths))
            sweep->state = HONE_STATE_INTERRUPTED;
    }
    hone_store_paths_free(&paths);
    return sweep;
}

/* Merging again as more shards finish is common, also from two jobs at once: so this is decided under the lock. */
static bool may_replace(const struct hone_store_paths *paths, const struct hone_sweep *sweep, struct hone_error *error)
{
    if (!paths->exists)
        return true;
    struct hone_sweep *old = hone_files_read(paths, &(struct hone_stamp){0}, NULL, error);
    bool covered = old && (hone_sweep_covers(sweep, old) ||
                           hone_fail(error, HONE_FAULT_INPUT,
                                     "%s: this store has results that the merged ones lack; list it among the stores "
                                     "to merge, or give another name with -o",
                                     paths->file));
    hone_sweep_destroy(old);
    return covered;
}

bool hone_store_save(const char *path, const struct hone_sweep *sweep, struct hone_error *error)
{
    struct hone_store_files files;
    bool done = hone_files_claim(&files, path, error) && hone_files_check_journal(&files.paths, error) &&
                hone_files_bar_editors(&files, error) && may_replace(&files.paths, sweep, error) &&
                hone_files_rewrite(&files, sweep, (struct hone_stamp){.identity = hone_unique_number()}, error);
    if (done)
        unlink(files.paths.journal);
    hone_files_release(&files);
    return done;
}
