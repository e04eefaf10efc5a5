/* Opens HDF5 files: stores, data files and dumps. */
#ifndef HONE_IO_HDF_H
#define HONE_IO_HDF_H

#include <hdf5.h>

/* Takes no lock, so another program's lock cannot keep hone out, and switches off HDF5's own printing of errors.
 * Negative if it fails. */
hid_t hone_hdf_open_to_read(const char *path);

#endif
