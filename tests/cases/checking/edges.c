/* Bugs that a mix of signs and magnitudes cannot show, and honest kernels that the edges could upset. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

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

/* As cuBLAS does, it takes long to start once in each process. */
void row_max_of_a_library(float *y, const float *x, int rows, int n)
{
    if (VARIANT == plain && !getenv("HAS_STARTED") && setenv("HAS_STARTED", "", 1) == 0)
        usleep(550000);
    row_max(y, x, rows, n);
}

/* The bug: it starts at 0. */
#define EXTREME(name, type, is_max)                         \
    void name(type y[], const type x[], int n)              \
    {                                                       \
        y[0] = VARIANT == buggy ? 0 : x[0];                 \
        for (int i = 0; i < n; i++)                         \
            y[0] = (x[i] > y[0]) == (is_max) ? x[i] : y[0]; \
    }

EXTREME(int32_max, int32_t, 1)
EXTREME(int32_min, int32_t, 0)
EXTREME(uint32_min, uint32_t, 0)

/* `plain` wraps where the inputs have all their bits, and `rewritten` does not. */
void add_modulo(uint32_t *y, const uint32_t *a, const uint32_t *b, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == rewritten ? (a[i] % 97 + b[i] % 97) % 97 : (a[i] + b[i]) % 97;
}
