/* Measured results from any of the formats that hone replays and learns from. */
#ifndef HONE_IO_RECORDING_RECORDING_H
#define HONE_IO_RECORDING_RECORDING_H

#include "core/sweep/sweep.h"

/* Reads a hone store, or a Kernel Tuner cache or T4 file that may be gzipped. A result is `ok` only if its time is
 * positive and finite. Every model gets a name. The sweep's fingerprints identify the recording. */
struct hone_sweep *hone_recording_load(const char *path, struct hone_error *error);

#endif
