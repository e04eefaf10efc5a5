#ifndef HONE_IO_PROBLEM_INIT_DRAFT_H
#define HONE_IO_PROBLEM_INIT_DRAFT_H

#include "core/base/bytes.h"

struct hone_init_request {
    const char *source;
    const char *kernel; /* NULL for the likeliest in the source */
    const char
        *output; /* where the problem will be, as KernelFile is relative to that; NULL for the working directory */
};

/* Appends a problem file made from a kernel's signature and undefined macros, and to `notes` lines for the user. */
bool hone_init_write(const struct hone_init_request *request, struct hone_bytes *problem, struct hone_bytes *notes,
                     struct hone_error *error);

#endif
