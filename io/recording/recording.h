/* Measured results from any of the formats that hone replays and learns from. */
#ifndef HONE_IO_RECORDING_RECORDING_H
#define HONE_IO_RECORDING_RECORDING_H

#include "core/sweep/sweep.h"

/* Reads a hone store, or a Kernel Tuner cache, a T4 file or KTT's JSON results, which may be gzipped. A result is `ok`
 * only if its time is one that a kernel can take. Every model gets a name. The sweep's fingerprints identify the
 * recording.
 *
 * Without `wanted` the sweep has the recorded objectives, and a file that names no winner is refused. A caller with
 * objectives of its own gives those: the sweep then also has the recorded values of their names, as columns or
 * metrics, and is by time if the file names no winner. */
struct hone_sweep *hone_recording_load(const char *path, const struct hone_objectives *wanted,
                                       struct hone_error *error);

#endif
