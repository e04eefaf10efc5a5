/* What the recorders have left in their folder, in words for the user. */
#ifndef HONE_ENGINE_CLI_CAPTURE_OUTCOME_H
#define HONE_ENGINE_CLI_CAPTURE_OUTCOME_H

#include "core/capture/census.h"
#include "core/capture/folder.h"
#include "core/capture/record.h"

/* Appends a table of the kernels by their share of the time. */
void hone_capture_list(const struct hone_census *census, struct hone_bytes *text);

/* The record of the launch that was asked for, with `notes` on it. Otherwise it fails with the reason, and `names` gets
 * lines to print after that. */
struct hone_record *hone_capture_choose(const char *folder, const struct hone_capture_request *request,
                                        const struct hone_census *census, struct hone_bytes *notes,
                                        struct hone_bytes *names, struct hone_error *error);

#endif
