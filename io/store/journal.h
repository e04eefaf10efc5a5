/* The journal's bytes: a header, then numbered and checksummed records of changes to a sweep. Nothing here does I/O. */
#ifndef HONE_IO_STORE_JOURNAL_H
#define HONE_IO_STORE_JOURNAL_H

#include "core/sweep/sweep.h"

/* What ties a journal to an HDF5 file. The identity changes whenever records would be read differently. */
struct hone_stamp {
    uint64_t identity;
    uint64_t sequence; /* of the last record that is accounted for */
};

enum hone_journal_kind {
    HONE_JOURNAL_KNOWN, /* also what is left of one that was cut inside its header */
    HONE_JOURNAL_NEWER,
    HONE_JOURNAL_FOREIGN,
};

void hone_journal_header(uint64_t identity, struct hone_bytes *bytes);
enum hone_journal_kind hone_journal_recognise(const void *data, size_t size);

/* Each appends a record that lacks its number and checksum. Of `sweep` they read only the description. */
void hone_journal_model(const struct hone_device_info *device, uint32_t model, struct hone_bytes *records);
void hone_journal_row(const struct hone_sweep *sweep, const struct hone_row *row, struct hone_bytes *records);
void hone_journal_playoff(const struct hone_sweep *sweep, const struct hone_playoff *playoff,
                          struct hone_bytes *records);
void hone_journal_baseline(const struct hone_sweep *sweep, const struct hone_baseline *baseline,
                           struct hone_bytes *records);
void hone_journal_suspect(const struct hone_sweep *sweep, const struct hone_suspect *suspect,
                          struct hone_bytes *records);
void hone_journal_dependency(const struct hone_dependency *dependency, struct hone_bytes *records);

/* Sets the state, and adds or replaces the run with that number. */
void hone_journal_run(const struct hone_run *run, uint32_t number, enum hone_state state, struct hone_bytes *records);

/* Gives such records the numbers after the stamp's, and their checksums, and moves the stamp on. */
void hone_journal_seal(struct hone_bytes *records, struct hone_stamp *stamp);

/* Applies every intact record of the stamp's store that comes after the stamp, and moves the stamp on. It passes over
 * whatever else is in `data`. The records are also appended to `applied`, unless that is NULL. */
void hone_journal_replay(const void *data, size_t size, struct hone_sweep *sweep, struct hone_stamp *stamp,
                         struct hone_bytes *applied);

#endif
