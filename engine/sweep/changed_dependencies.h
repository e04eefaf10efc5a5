/* Whether stored rows survive what has changed outside the snapshot. Rows mostly share a few sets of dependencies. One
 * row of each is compiled again, and must get the same set. A model that rank 0 cannot compile for is compared, by
 * name only, when its ranks report their dependencies (engine/coordinator/ranks.c). */
#ifndef HONE_ENGINE_SWEEP_CHANGED_DEPENDENCIES_H
#define HONE_ENGINE_SWEEP_CHANGED_DEPENDENCIES_H

#include "core/sweep/sweep.h"

/* A hone_edit_judge for a sweep that is about to run. It starts compiler processes if `old` has dependencies. */
bool hone_rows_survive_dependencies(const struct hone_sweep *sweep, const struct hone_sweep *old,
                                    struct hone_bytes *change);

#endif
