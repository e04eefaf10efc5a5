/* The sources that a rank wants compiled, and a bounded cache of the binaries that it has had. */
#ifndef HONE_ENGINE_WORKER_BUILDS_H
#define HONE_ENGINE_WORKER_BUILDS_H

#include <math.h>

#include "engine/process/protocol.h"

enum hone_build_state {
    HONE_BUILD_WAITING,
    HONE_BUILD_COMPILING,
    HONE_BUILD_DONE,
};

/* In rising order. */
enum hone_urgency {
    HONE_URGENCY_BULK, /* it may be compiled in a batch. All such sources have one backend, text and headers */
    HONE_URGENCY_ORDINARY,
    HONE_URGENCY_AWAITED, /* a reference, voter or playoff entry: other tasks wait for it */
    HONE_URGENCY_OWN,     /* hone's own source: everything waits for it, and --compile-timeout does not apply */
};

struct hone_build {
    enum hone_build_state state;
    struct hone_binary binary; /* once it is done */
    const char *rejection;     /* if it is done and did not compile, the first error; else NULL */
    double unclaimed_ms;       /* its compile time, until a result has reported that */
    uint64_t dependency_set;   /* once it is done: as in a result */
    bool is_timed;             /* as a ReferenceKernel is not */
    uint32_t withheld_count;   /* of values that its source lacks, until it is known to need none (withheld.h) */
    bool contender;            /* it may be a baseline or play in the playoff, so the cache keeps it longer */

    const struct hone_backend *backend;
    enum hone_request_kind kind; /* VERSION or COMPILE */
    struct hone_bytes request;   /* the encoded language or source; this and the headers are freed when it is done */
    enum hone_compiler_kind compiler; /* as its source */
    const struct hone_header *headers;
    uint32_t header_count;
    uint64_t headers_digest;
    struct hone_digest digest;
    struct hone_arena arena;
    enum hone_urgency urgency;
    uint32_t users;
    uint32_t *image_users; /* NULL, or the number of builds that have this very image */
    bool is_apart;         /* a batch that it was in has failed */
    uint32_t kills;        /* of its compiler, from outside */
    uint32_t repeats;      /* as a dependency was written while it compiled */
};

/* How soon more binaries are needed. */
struct hone_demand {
    size_t backlog; /* tasks that wait only for the device */
    double left_s;  /* until a binary is of no more use */
};

#define HONE_STEADY_DEMAND ((struct hone_demand){0, INFINITY})

/* Zeroed is empty. */
struct hone_builds {
    struct hone_build **items; /* in order of the last time that each was wanted */
    size_t count, capacity;
};

void hone_builds_free(struct hone_builds *builds);

/* The build of a source, shared with all who want the same; but only BULK is served by a batch.
 * It takes over `arena`, which is left empty; all that the
 * source points to is in there or outlives the builds. */
struct hone_build *hone_builds_want(struct hone_builds *builds, const struct hone_backend *backend,
                                    const struct hone_source *source, struct hone_arena *arena,
                                    enum hone_urgency urgency);

/* A build whose image is the name and version of the compiler that comes first. */
struct hone_build *hone_builds_want_version(struct hone_builds *builds, const struct hone_backend *backend,
                                            enum hone_language language, enum hone_compiler_kind compiler);

/* `build` may be NULL. */
static inline bool hone_build_has_binary(const struct hone_build *build)
{
    return build && build->state == HONE_BUILD_DONE && build->binary.compiled;
}

/* Undoes one `want`; `build` may be NULL. A build that nobody wants may be freed by hone_builds_trim. */
void hone_build_release(struct hone_build *build);
void hone_builds_trim(struct hone_builds *builds);

/* The waiting build to compile next, or NULL. */
struct hone_build *hone_builds_next(const struct hone_builds *builds);

/* Lists the first `most` that wait and may join a batch, and returns how many it listed. `*unfinished` counts those too
 * that are beyond them or being compiled. */
uint32_t hone_builds_for_batch(const struct hone_builds *builds, uint32_t most, struct hone_build **listed,
                               size_t *unfinished);

/* Gives `build`, whose binary has no image, that of `owner`. */
void hone_build_share_image(struct hone_build *build, struct hone_build *owner);

/* Marks it as done, with the binary that it has. */
void hone_build_finish(struct hone_build *build);

#endif
