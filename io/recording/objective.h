/* What another tuner optimised. Its file has the name, but seldom the direction. */
#ifndef HONE_IO_RECORDING_OBJECTIVE_H
#define HONE_IO_RECORDING_OBJECTIVE_H

#include <jansson.h>

#include "core/base/error.h"

/* `names` is a name or a list of names. NULL if it has none. */
const char *hone_first_objective(const json_t *names);

/* Adds an entry's objectives to the keys of an object. "time", which is also what no name means, is `time_ms`. */
void hone_objectives_add(json_t *set, const json_t *names);

/* Fails if the set has several. The name stays in it. */
bool hone_objectives_only(json_t *set, const char **name, struct hone_error *error);

/* Fails if neither `higher_is_better`, which may be NULL or a list, nor the name tells the direction. */
bool hone_objective_direction(const char *name, const json_t *higher_is_better, bool *maximize,
                              struct hone_error *error);

#endif
