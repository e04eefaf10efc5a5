/* Finds the calls and the launches of a function. */
#ifndef HONE_IO_PROBLEM_INIT_CALL_H
#define HONE_IO_PROBLEM_INIT_CALL_H

#include "io/problem/init/kernel_file.h"

struct hone_call {
    const struct hone_definition *caller; /* NULL before the first call */
    size_t at;
    struct hone_tokens template_arguments, launch, arguments; /* `launch` stands in <<< >>> */
};

/* Moves on to the next call of the function. False if there is none. */
bool hone_next_call(const struct hone_kernel_file *file, const struct hone_definition *function,
                    struct hone_call *call);

/* False unless a call starts with the name at `at`. It keeps `caller`. */
bool hone_read_call(const struct hone_kernel_file *file, size_t at, struct hone_call *call);

/* The macro or function that a call names. Of several, it is the last before the call, as namespaces may share it. */
const struct hone_definition *hone_find_callee(const struct hone_kernel_file *file, const struct hone_call *call);

#endif
