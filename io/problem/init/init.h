#ifndef HONE_IO_PROBLEM_INIT_INIT_H
#define HONE_IO_PROBLEM_INIT_INIT_H

#include "core/problem/problem.h"
#include "core/problem/source.h"

struct hone_init_request {
    const char *source;
    const char *kernel; /* or a launcher; NULL for the likeliest kernel in the source */
    const char *output; /* where the problem will be, as its paths start there; NULL for the working directory */
    const char *const *folders; /* of headers */
    size_t folder_count;

    /* Fills `count` empty binaries, which the caller frees. Fails if there is no compiler to ask. */
    bool (*compile)(const void *context, const struct hone_problem *problem, const struct hone_source *sources,
                    struct hone_binary *binaries, size_t count, struct hone_error *error);
    const void *context;
};

/* Appends a problem file for a kernel of the source, and to `notes` lines for the user. */
bool hone_init_write(const struct hone_init_request *request, struct hone_bytes *problem, struct hone_bytes *notes,
                     struct hone_error *error);

#endif
