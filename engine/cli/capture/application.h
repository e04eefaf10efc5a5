/* Runs the user's program as if hone were not there: with its standard streams, its signals and its exit status. */
#ifndef HONE_ENGINE_CLI_CAPTURE_APPLICATION_H
#define HONE_ENGINE_CLI_CAPTURE_APPLICATION_H

#include "core/base/error.h"

/* Runs `words`, which end in NULL, with the `settings` ("NAME=value", ending in NULL) added to its environment, and
 * gives its wait status. Signals that are sent to hone go on to it. They stay blocked afterwards, so that hone can
 * finish. */
bool hone_application_run(char *const *words, char *const *settings, int *status, struct hone_error *error);

/* Becomes the program. It returns only after a failure. */
bool hone_application_become(char *const *words, struct hone_error *error);

/* Ends hone with that wait status, unless it is a success. */
void hone_application_pass_on(int status);

#endif
