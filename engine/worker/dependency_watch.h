/* Learns the content of the files that a rank's binaries depend on, and notices when one changes. */
#ifndef HONE_ENGINE_WORKER_DEPENDENCY_WATCH_H
#define HONE_ENGINE_WORKER_DEPENDENCY_WATCH_H

#include <time.h>

#include "core/problem/dependency.h"
#include "core/problem/source.h"

struct hone_dependency_watch {
    struct hone_dependencies known; /* in the order of their discovery */
    const char *model, *home;       /* `home` is the problem's folder, with its last slash */
    struct timespec began;
    struct timespec *changed; /* for each known file, its change time when it was last read */
    size_t capacity;
};

/* Call it before the first compile. The path is absolute, and `model` outlives the watch. */
void hone_dependency_watch_start(struct hone_dependency_watch *watch, const char *problem_path, const char *model);
void hone_dependency_watch_free(struct hone_dependency_watch *watch);

/* Takes the dependencies out of a new binary. It fails if one has changed since the watch began, as the binary may
 * then be of either version. */
bool hone_dependency_watch_take(struct hone_dependency_watch *watch, struct hone_binary *binary,
                                struct hone_error *error);

/* Fails if a library has changed, which a runner may have loaded after the compile. */
bool hone_dependency_watch_check_libraries(struct hone_dependency_watch *watch, struct hone_error *error);

/* Whether a file on the disk has the content that `file` has a digest of. */
bool hone_dependency_watch_finds_same(const struct hone_dependency_watch *watch, const struct hone_dependency *file);

#endif
