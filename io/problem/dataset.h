#ifndef HONE_IO_PROBLEM_DATASET_H
#define HONE_IO_PROBLEM_DATASET_H

#include <hdf5.h>

#include "core/problem/problem.h"

/* Whether items of an HDF5 type are taken as they lie in the file, and not converted as numbers. */
bool hone_dataset_has_bits(hid_t stored, enum hone_type_kind kind);

/* The values in the data set of a HONE_FILL_HDF, whatever its shape; for HONE_TYPE_OTHER, its bytes. For a padded type,
 * a last axis or a record of four includes the padding. Fails with HONE_FAULT_INPUT if it cannot fill that type. */
bool hone_dataset_values(const struct hone_fill *fill, struct hone_type type, uint64_t *values,
                         struct hone_error *error);

#endif
