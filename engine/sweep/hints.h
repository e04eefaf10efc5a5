/* --warm-start: what other sweeps say about the configurations of this one. */
#ifndef HONE_ENGINE_SWEEP_HINTS_H
#define HONE_ENGINE_SWEEP_HINTS_H

#include "core/sweep/sweep.h"
#include "strategies/strategy.h"

/* Gives a source the objective of the sweep that it guides, if it has values of that. The name is not copied. */
void hone_hints_prefer_objective(struct hone_sweep *source, struct hone_objective objective);

/* Hints for one variant. A hint's cost is the mean, over the devices and workloads that measured the configuration, of
 * how many times worse than their best it was; NaN if it only ever failed. Of a source that has the variant only that
 * variant's rows count, and of any other source all rows. The hints are in `arena`. */
const struct hone_hint *hone_hints_gather(struct hone_sweep *const *sources, size_t source_count,
                                          const struct hone_space *space, uint32_t variant, struct hone_arena *arena,
                                          size_t *count);

#endif
