/* Measured results from any of the formats that hone replays and learns from. */
#ifndef HONE_IO_RECORDING_RECORDING_H
#define HONE_IO_RECORDING_RECORDING_H

#include "core/sweep/sweep.h"

/* Reads a hone store, a Kernel Tuner cache or a T4 file, the last two also gzipped. A time that is not positive and
 * finite is no `ok`. Every model has a name. The sweep's fingerprints tell this recording from any other. */
struct hone_sweep *hone_recording_load(const char *path, struct hone_error *error);

#endif
