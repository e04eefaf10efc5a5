/* Temporary folders that no kill leaves behind for good. Those who use one hold a kernel lock on it, so a later run can
 * tell that it is abandoned. Names have the user and the host in them, as the parent folder may be shared. */
#ifndef HONE_ENGINE_PROCESS_FOLDER_H
#define HONE_ENGINE_PROCESS_FOLDER_H

#include <stdint.h>

#include "core/base/error.h"

/* Zeroed is none. */
struct hone_folder {
    char *path;
    int lock;
};

/* Joins the folder with that key in `parent`, making it if need be, and removes the abandoned ones there. A `parent` of
 * NULL is $TMPDIR, or else /tmp. */
bool hone_folder_join(struct hone_folder *folder, const char *parent, uint64_t key, struct hone_error *error);

/* The last to leave removes it. */
void hone_folder_leave(struct hone_folder *folder);

void hone_remove_tree(const char *path);

#endif
