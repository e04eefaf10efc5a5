/* Reads what gcc, clang, NVRTC, ptxas and the linker print. */
#ifndef HONE_CORE_PROBLEM_COMPILER_LOG_H
#define HONE_CORE_PROBLEM_COMPILER_LOG_H

#include "core/base/memory.h"

enum hone_severity {
    HONE_SEVERITY_NONE, /* a note, or quoted source */
    HONE_SEVERITY_WARNING,
    HONE_SEVERITY_ERROR,
};

/* Of one line, without its newline. */
enum hone_severity hone_severity_of(const char *line);

/* The line that best says why a compile failed, in `arena`. */
const char *hone_first_error(const char *log, struct hone_arena *arena);

/* Whether a log has what another compiler has said in the line `error`. Each has its own way to give the place. */
bool hone_log_repeats(const char *log, const char *error);

#endif
