/* The kernels that a program has launched. Each process appends to a log of its own as it goes, so a crash loses
 * nothing, and the command adds the logs up. */
#ifndef HONE_CORE_CAPTURE_CENSUS_H
#define HONE_CORE_CAPTURE_CENSUS_H

#include "core/base/bytes.h"

struct hone_kernel_count {
    const char *mangled, *name;
    uint64_t launches, time_ns;
    uint64_t later_launch; /* the number of the first launch outside a graph after the one that was asked for; or 0 */
    bool in_graph;
};

/* Makes this process's log, and returns its path for the caller to free. */
char *hone_census_start(const char *folder, struct hone_error *error);

/* Appends what has happened to a kernel since its last entry. It keeps no file open, as the program may close any. */
bool hone_census_log(const char *log, const struct hone_kernel_count *count, struct hone_error *error);

struct hone_census {
    struct hone_kernel_count *kernels; /* the longest time first, and then by name */
    size_t count, capacity;
    size_t processes; /* that launched any */
    struct hone_arena arena;
};

/* With `add_up` the launches are those of all processes, and otherwise those of the one with the most. */
void hone_census_read(const char *folder, bool add_up, struct hone_census *census);
void hone_census_free(struct hone_census *census);

#endif
