/* A whole sweep as an HDF5 file. Only one thread at a time may call these. */
#ifndef HONE_IO_STORE_HDF_FILE_H
#define HONE_IO_STORE_HDF_FILE_H

#include "core/sweep/sweep.h"
#include "io/store/journal.h"

/* Makes the file's bytes in memory. HDF5 does not recover from a failed write, so it is kept off the disk. It gets
 * all that people have added to the store at `predecessor`, which may be NULL. */
bool hone_hdf_encode(const struct hone_sweep *sweep, struct hone_stamp stamp, const char *predecessor,
                     struct hone_bytes *image, struct hone_error *error);

/* Fails, with HONE_FAULT_INPUT, unless the file is a store in a format that this hone knows. */
bool hone_hdf_recognise(const char *path, struct hone_error *error);

struct hone_sweep *hone_hdf_read(const char *path, struct hone_stamp *stamp, struct hone_error *error);

#endif
