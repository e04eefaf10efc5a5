/* From the entries of another tuner's file to a sweep. */
#ifndef HONE_IO_RECORDING_ENTRIES_H
#define HONE_IO_RECORDING_ENTRIES_H

#include "core/sweep/sweep.h"
#include "io/recording/document.h"

/* With `needs_objective` the sweep has the file's objective, as its one metric unless that is a result column. Without,
 * it is by time. A message starts with the place in the file. */
struct hone_sweep *hone_sweep_of_document(const struct hone_document *document, const char *name, bool needs_objective,
                                          struct hone_error *error);

#endif
