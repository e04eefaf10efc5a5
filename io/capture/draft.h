/* Turns the record of a launch into a problem file, and one HDF5 file of its data beside it. */
#ifndef HONE_IO_CAPTURE_DRAFT_H
#define HONE_IO_CAPTURE_DRAFT_H

#include "io/problem/init/init.h"

struct hone_record;

/* Whether hone_capture_draft could carry out the request, as far as that can be told before the program runs: both
 * files can be made and would replace only an earlier capture, and the source can be read. */
bool hone_capture_may_draft(const struct hone_init_request *request, struct hone_error *error);

/* Writes `request->output` and the data file, and appends to `notes` lines for the user, the last of which names both.
 * `request->source` may be NULL, and `request->kernel` is not read. After a failure both files are as they were. */
bool hone_capture_draft(const struct hone_record *record, const struct hone_init_request *request,
                        struct hone_bytes *notes, struct hone_error *error);

#endif
