/* The private folder through which `hone capture` and the recorders in the program's processes talk. */
#ifndef HONE_CORE_CAPTURE_FOLDER_H
#define HONE_CORE_CAPTURE_FOLDER_H

#include "core/base/bytes.h"

/* The environment variable that has its path. */
#define HONE_CAPTURE_VARIABLE "HONE_CAPTURE"

/* The file appears whole or not at all. */
bool hone_capture_put(const char *folder, const char *name, const void *data, size_t size, struct hone_error *error);

/* Maps a file for reading, until hone_capture_unmap, which also takes an empty reader. */
bool hone_capture_map(const char *folder, const char *name, struct hone_reader *content, struct hone_error *error);
void hone_capture_unmap(struct hone_reader content);

#endif
