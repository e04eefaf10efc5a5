/* On a GPU a policy's time jumps whenever its grid needs one more block on some compute unit, at sizes that differ from
 * policy to policy. Few tuned sizes cannot show those steps, but the grid is known for any size. So a time is taken to
 * be a smooth factor times (max(waves, overlap) + latency). *Waves* is the blocks of the busiest unit, and a unit runs
 * *overlap* blocks in the time of one. That and *latency* are fitted for each policy. Only the smooth factor is then
 * interpolated. */
#ifndef HONE_IO_EXPORT_HEADER_WAVES_H
#define HONE_IO_EXPORT_HEADER_WAVES_H

#include "io/export/header/tuned_sizes.h"

/* Fills the sizes' `steps` and `step_texts`, if that makes for better picks when each tuned size is left out in turn.
 * That needs one launch whose grid can be written as C, and devices of one size. */
void hone_fit_waves(struct hone_tuned_sizes *sizes, struct hone_arena *arena);

#endif
