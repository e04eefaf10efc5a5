/* Whether stored rows survive what has changed outside the snapshot. Each file that they depend on is read again. One
 * stored point is compiled again too, which shows the present settings, and whether the compiler now finds other files.
 * A model that rank 0 cannot compile for is compared when its ranks report (engine/coordinator/ranks.c). */
#ifndef HONE_ENGINE_SWEEP_CHANGED_DEPENDENCIES_H
#define HONE_ENGINE_SWEEP_CHANGED_DEPENDENCIES_H

#include "core/sweep/sweep.h"

/* A hone_edit_judge for a sweep that is about to run. It starts compiler processes if `old` has dependencies. */
bool hone_rows_survive_dependencies(const struct hone_sweep *sweep, const struct hone_sweep *old,
                                    struct hone_bytes *change);

#endif
