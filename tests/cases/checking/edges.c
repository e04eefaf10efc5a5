/* Bugs that a mix of signs and magnitudes cannot show, and honest kernels that the edges could upset. */
#include <float.h>
#include <math.h>
#include <stdint.h>

#include "variants.h"

/* The bugs: it starts at 0, or at the least positive float. */
void row_max(float *y, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, x += n) {
        y[row] = VARIANT == buggy ? 0 : VARIANT == narrow ? FLT_MIN : VARIANT == rewritten ? x[0] : -INFINITY;
        for (int j = 0; j < n; j++)
            y[row] = fmaxf(y[row], x[j]);
    }
}

/* The bug: it starts at 0. */
#define EXTREME(name, type, beats)           \
    void name(type *y, const type *x, int n) \
    {                                        \
        *y = VARIANT == buggy ? 0 : x[0];    \
        for (int i = 0; i < n; i++)          \
            *y = x[i] beats * y ? x[i] : *y; \
    }

EXTREME(int32_max, int32_t, >)
EXTREME(int32_min, int32_t, <)

/* The bug: the top four bits are lost. */
#define COUNT_BITS(name, type)                                                     \
    void name(type *y, const type *x, int n)                                       \
    {                                                                              \
        for (int i = 0; i < n; i++)                                                \
            y[i] = __builtin_popcountll(VARIANT == buggy ? x[i] << 4 >> 4 : x[i]); \
    }

COUNT_BITS(uint32_bits, uint32_t)
COUNT_BITS(uint64_bits, uint64_t)

/* `narrow` wraps. */
void average(uint32_t *y, const uint32_t *a, const uint32_t *b, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == narrow      ? (a[i] + b[i]) / 2
               : VARIANT == rewritten ? (a[i] & b[i]) + ((a[i] ^ b[i]) >> 1)
                                      : (uint32_t)(((uint64_t)a[i] + b[i]) / 2);
}

/* With all bits the right result does not fit, and the two forms then differ. */
void half_as_much_again(uint32_t *y, const uint32_t *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == rewritten ? x[i] * 3 / 2 : (uint32_t)((uint64_t)x[i] * 3 / 2);
}
