/* Brings an HDF5 data set to the device, converted to the argument's type. */
#ifndef HONE_ENGINE_MEASURE_DATA_DATASETS_H
#define HONE_ENGINE_MEASURE_DATA_DATASETS_H

#include <hdf5.h>

#include "engine/measure/data/fill.h"

/* The HDF5 type of a scalar in memory. The caller closes it. */
hid_t hone_scalar_hdf_type(enum hone_type_kind kind);

/* A fill of HONE_FILL_HDF. It goes by slices of the first axis, so the host needs memory for about 16 MiB, or for one
 * row or one layer of chunks if that is more. In a captured problem, zeros follow a data set that is short. */
bool hone_fill_from_dataset(const struct hone_filling *filling, struct hone_series to, struct hone_error *error);

#endif
