/* What the process prints if a kernel ends it, by a fault or by calling exit. It then exits with 1. A debugger sees the
 * signal first. */
#ifndef HONE_ENGINE_CLI_RUN_CRASH_REPORT_H
#define HONE_ENGINE_CLI_RUN_CRASH_REPORT_H

#include "core/base/bytes.h"

/* Sets the text to write to `fd` in that case; the caller keeps it alive. NULL turns the report off. */
void hone_crash_report(int fd, const struct hone_bytes *text);

#endif
