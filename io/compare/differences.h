/* What differs between two sweeps, as far as their stores tell. */
#ifndef HONE_IO_COMPARE_DIFFERENCES_H
#define HONE_IO_COMPARE_DIFFERENCES_H

#include "io/compare/comparison.h"

/* Sets `measure` and `differences`, once the translations and the partners are there. */
void hone_find_differences(struct hone_comparison *comparison);

#endif
