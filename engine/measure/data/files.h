#ifndef HONE_ENGINE_MEASURE_DATA_FILES_H
#define HONE_ENGINE_MEASURE_DATA_FILES_H

#include <hdf5.h>

#include "core/problem/types.h"

/* The HDF5 type of a scalar in memory. The caller closes it. */
hid_t hone_scalar_hdf_type(enum hone_type_kind kind);

#endif
