/* Finds kernels that keep work from one launch for the next.
 *
 * The point is loaded anew, which empties whatever it keeps, and its first run is on a *decoy*: the timed inputs at the
 * same addresses, with every number a few percent nearer to zero. That keeps signs and order, and indices inside their
 * table. The decoy's output is never judged, so it need not be a valid input. It warms the code and lets the kernel
 * build its tables, and what follows on the timed inputs tells three kinds apart:
 *
 *   right, and as fast the first time as the second    it keeps nothing that depends on an input
 *   wrong, but right if the decoy comes second         it still uses what it made of the decoy
 *   right, and much slower the first time              it knows inputs by their content, so each of its samples must
 *                                                      follow a loading and a decoy of its own
 *
 * These fail as the calls in loaded_point.h do. */
#ifndef HONE_ENGINE_MEASURE_KEPT_STATE_H
#define HONE_ENGINE_MEASURE_KEPT_STATE_H

#include "engine/measure/loaded_point.h"

/* For a point that has passed its checks so far. Fails the second kind, and sets `decoy` for the third. It
 * leaves the point newly loaded, with no run to check. */
bool hone_kept_state_probe(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_error *error);

/* Comes before each sample. If the point has a `decoy`, this loads it anew and runs it on that. */
bool hone_kept_state_forget(struct hone_loaded_point *loaded, const struct hone_expected *expected,
                            struct hone_error *error);

#endif
