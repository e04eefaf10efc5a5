/* A point's data as HDF5: the groups /inputs, /outputs and /expected, each with a data set for an argument. */
#ifndef HONE_ENGINE_MEASURE_DUMP_H
#define HONE_ENGINE_MEASURE_DUMP_H

#include "engine/measure/measurer.h"

/* Fails with HONE_FAULT_INPUT if a dump cannot be written there, or would replace something that is no dump. */
bool hone_dump_may_write(const char *path, struct hone_error *error);

/* Saves the point that the measurer has just measured. There are outputs only if it ran to its end, and there is
 * nothing else after hone_measurer_run_once. */
bool hone_dump_write(struct hone_measurer *measurer, const hone_choice *point, const struct hone_result *result,
                     const char *path, struct hone_error *error);

#endif
