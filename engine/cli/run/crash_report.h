/* What the process says if a kernel ends it, by a fault or by calling exit. It then exits with 1. A debugger sees the
 * signal first. */
#ifndef HONE_ENGINE_CLI_RUN_CRASH_REPORT_H
#define HONE_ENGINE_CLI_RUN_CRASH_REPORT_H

#include "core/base/bytes.h"

/* From now on `text`, which the caller keeps, is written to `fd` then. NULL is for when no kernel runs any more. */
void hone_crash_report(int fd, const struct hone_bytes *text);

#endif
