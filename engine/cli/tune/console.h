/* What `hone tune` prints: the opening lines, the progress and the summary. */
#ifndef HONE_ENGINE_CLI_TUNE_CONSOLE_H
#define HONE_ENGINE_CLI_TUNE_CONSOLE_H

#include "engine/cli/options.h"
#include "engine/cli/tune/progress.h"
#include "engine/sweep/root.h"

struct hone_console {
    const struct hone_options *options;
    const struct hone_job *job;
    const struct hone_sweep_setup *setup;
    struct hone_progress progress; /* zeroed at first */
};

/* At the end of a sweep it turns the error into the command's own: it adds how to resume, or that nothing was `ok`. */
struct hone_sweep_observer hone_console_observer(struct hone_console *console);

#endif
