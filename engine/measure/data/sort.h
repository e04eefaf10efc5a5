#ifndef HONE_ENGINE_MEASURE_DATA_SORT_H
#define HONE_ENGINE_MEASURE_DATA_SORT_H

#include "engine/measure/builtins.h"

/* Sorts elements in ascending order of their first lane, then of their second, and so on. */
void hone_sort(void *elements, uint64_t count, struct hone_type type);

/* The same for elements on the device, by way of the host. */
bool hone_sort_series(struct hone_builtins *builtins, struct hone_series series, struct hone_error *error);

#endif
