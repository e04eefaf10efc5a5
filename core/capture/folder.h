/* The private folder through which `hone capture` and the recorders in the program's processes talk. It holds:
 *
 *   request         what to capture, from the command
 *   kernels.XXXXXX  what one process has launched (census.h)
 *   failure         why a recorder could not start
 *   fit-N/          the record (record.h) of the first kernel with that enum hone_fit, or in `failure` why there is
 *                   none. The process that makes this folder captures the launch, so no other does
 *
 * Which kernel a name means is known only when the program has ended. So a kernel that fits better than those before it
 * is captured too, and the command chooses. */
#ifndef HONE_CORE_CAPTURE_FOLDER_H
#define HONE_CORE_CAPTURE_FOLDER_H

#include "core/base/bytes.h"
#include "core/capture/names.h"

/* The environment variable that has its path. */
#define HONE_CAPTURE_VARIABLE "HONE_CAPTURE"

struct hone_capture_request {
    const char *kernel;  /* as typed; "" to time all kernels */
    uint64_t launch;     /* from 1, counted in each process */
    uint64_t most_bytes; /* of all regions together */
    double wait_s;       /* for the GPU to become idle */
};

bool hone_capture_put_request(const char *folder, const struct hone_capture_request *request, struct hone_error *error);

/* The name stays valid for the rest of the process's life. */
bool hone_capture_get_request(const char *folder, struct hone_capture_request *request, struct hone_error *error);

/* The caller frees it. */
char *hone_capture_record_folder(const char *folder, enum hone_fit fit);

/* Leaves the failure for the command, or if the disk refuses even that, prints it. */
void hone_capture_put_failure(const char *folder, const struct hone_error *failure);

/* Fails with the failure that was left in the folder, if there is one. */
bool hone_capture_check_failure(const char *folder, struct hone_error *error);

/* The file appears whole or not at all. */
bool hone_capture_put(const char *folder, const char *name, const void *data, size_t size, struct hone_error *error);

/* Maps a file for reading, until hone_capture_unmap, which also takes an empty reader. */
bool hone_capture_map(const char *folder, const char *name, struct hone_reader *content, struct hone_error *error);
void hone_capture_unmap(struct hone_reader content);

#endif
