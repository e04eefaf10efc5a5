/* The second set of inputs: the widest on which the reference still works. */
#ifndef HONE_ENGINE_MEASURE_SECOND_SET_H
#define HONE_ENGINE_MEASURE_SECOND_SET_H

#include "engine/measure/data/inputs.h"
#include "engine/measure/state.h"

/* Replaces `timed->second`; each `draw` above 0 gives other values. It becomes NULL if no input may differ, if the
 * reference fails on all that do, or if there is no memory for it.
 *
 * The second set must show work. But wider inputs whose right output is zero, or its fill, tell a kernel that always
 * gives the timed output. So this also replaces `timed->blind`, with a set for each argument that has such a range. */
bool hone_second_set_make(struct hone_measurer *measurer, struct hone_expected *timed, uint64_t draw,
                          struct hone_error *error);

/* Makes a set that can stand in for `timed->second`, with the inputs that may be at that edge. The caller destroys it.
 * It is NULL if none may, or if the reference is slow or does not work on them. */
bool hone_second_set_make_edge(struct hone_measurer *measurer, struct hone_expected *timed, enum hone_range edge,
                               struct hone_expected **set, struct hone_error *error);

#endif
