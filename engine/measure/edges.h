/* Inputs that show what a mix of signs and sizes hides: all negative, and integers without zero. */
#ifndef HONE_ENGINE_MEASURE_EDGES_H
#define HONE_ENGINE_MEASURE_EDGES_H

#include "engine/measure/loaded_point.h"

/* Gives each of the points one checked run on each edge that `expected` can reach. Fails as the calls in loaded_point.h
 * do. */
bool hone_check_edges(struct hone_measurer *measurer, struct hone_expected *expected,
                      struct hone_loaded_point *const *points, uint32_t count, struct hone_error *error);

#endif
