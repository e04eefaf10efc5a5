/* What another tuner optimised. Its file has the name, but seldom the direction. */
#ifndef HONE_IO_RECORDING_OBJECTIVE_H
#define HONE_IO_RECORDING_OBJECTIVE_H

#include <jansson.h>

#include "core/base/error.h"
#include "core/problem/objective.h"

/* `names` is a name or a list of names. NULL if it has none. */
const char *hone_first_objective(const json_t *names);

/* An entry's objectives, without directions; their names point into `names`. "time", which is also what no name means,
 * is `time_ms`. Fails if there are too many. */
bool hone_objectives_named(const json_t *names, struct hone_objectives *objectives, struct hone_error *error);

/* Sets the directions. `higher_is_better` may be NULL, a flag, a list of flags or an object of them by name. Fails if
 * neither that nor an objective's name tells. */
bool hone_objectives_direct(struct hone_objectives *objectives, const json_t *higher_is_better,
                            struct hone_error *error);

#endif
