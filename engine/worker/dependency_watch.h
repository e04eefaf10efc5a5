/* Learns the content of the files that a rank's binaries depend on, and notices when one changes. */
#ifndef HONE_ENGINE_WORKER_DEPENDENCY_WATCH_H
#define HONE_ENGINE_WORKER_DEPENDENCY_WATCH_H

#include "core/problem/dependency.h"
#include "core/problem/problem.h"

/* A link such as `current` may be pointed at another version, whose files are old and have other real paths. */
struct hone_watched_folder {
    const char *path;
    uint64_t inode;
};

struct hone_dependency_watch {
    struct hone_dependencies known; /* in the order of their discovery */
    const char *model, *problem_path;
    char *home; /* the problem's folder, with its last slash */
    double began_s;
    struct hone_watched_folder *folders; /* that the options name */
    uint32_t folder_count;
    double *written_s; /* for each known file, its change time when it was last read */
    size_t capacity;
};

/* Call it before the first compile. The problem and `model` outlive the watch. */
void hone_dependency_watch_start(struct hone_dependency_watch *watch, const struct hone_problem *problem,
                                 const char *model);
void hone_dependency_watch_free(struct hone_dependency_watch *watch);

struct hone_dependency_set {
    uint64_t digest;       /* of their identities, and exact as a double; 0 if there are none */
    double last_written_s; /* the latest change time of a file, in Unix time */
};

/* Takes the dependencies out of a new binary. Its settings become known only if it `is_timed`. It fails if a file has
 * changed since the watch began, as the binary may then be of either version. */
bool hone_dependency_watch_take(struct hone_dependency_watch *watch, struct hone_binary *binary, bool is_timed,
                                struct hone_dependency_set *set, struct hone_error *error);

/* Fails if a library has changed, which a runner may have loaded after the compile. */
bool hone_dependency_watch_check_libraries(struct hone_dependency_watch *watch, struct hone_error *error);

#endif
