/* From the entries of another tuner's file to a sweep. */
#ifndef HONE_IO_RECORDING_ENTRIES_H
#define HONE_IO_RECORDING_ENTRIES_H

#include "core/sweep/sweep.h"
#include "io/recording/document.h"

/* `wanted` is as for hone_recording_load. It frees the document's text. A message starts with the place in the file. */
struct hone_sweep *hone_sweep_of_document(struct hone_document *document, const char *name,
                                          const struct hone_objectives *wanted, struct hone_error *error);

#endif
