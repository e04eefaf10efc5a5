/* --warm-start: what other sweeps say about the configurations of this one. */
#ifndef HONE_ENGINE_SWEEP_HINTS_H
#define HONE_ENGINE_SWEEP_HINTS_H

#include "core/sweep/sweep.h"
#include "strategies/strategy.h"

/* Gives a source the objective of the sweep that it guides, if it has values of that. The name is not copied. */
void hone_hints_prefer_objective(struct hone_sweep *source, struct hone_objective objective);

/* Sweeps, made ready to give hints for each variant of a layout. They and the layout must outlive this. */
struct hone_hint_sources *hone_hint_sources_create(struct hone_sweep *const *sweeps, size_t count,
                                                   const struct hone_layout *layout);
void hone_hint_sources_destroy(struct hone_hint_sources *sources);

/* Hints for one variant. A hint's cost is the mean, over the devices and workloads that measured the configuration, of
 * how many times worse than their best it was; NaN if it only ever failed. Of a source that has the variant's
 * compile-time values only the rows with those count, and of these only the rows at the nearest values of the Select
 * axes. The hints are in `arena`. */
const struct hone_hint *hone_hints_gather(const struct hone_hint_sources *sources, const struct hone_space *space,
                                          uint32_t variant, struct hone_arena *arena, size_t *count);

#endif
