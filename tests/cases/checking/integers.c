/* Integers that come from float arithmetic. Rounding tips a few of them, which must not excuse other errors. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "variants.h"

/* A fifth of the products are on the edge. The bug: the last three pixels are black. */
void darken(uint8_t *y, const uint8_t *x, float factor, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == buggy && i >= n - 3
                   ? 0
                   : (uint8_t)(VARIANT == plain ? (float)x[i] * factor : x[i] * (double)factor);
}

/* The bug: one value is far off. */
void quantise(int *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] =
            VARIANT == buggy && i == 0 ? -99999 : (int)lrintf(VARIANT == plain ? x[i] / 0.013f : x[i] * (1 / 0.013f));
}

/* Any change of the inputs changes nearly every bin. The bug: the last value is lost. */
void count_in_bins(int *bins, const float *x, int n)
{
    for (int i = 0; i < (VARIANT == buggy ? n - 1 : n); i++) {
        int bin = (int)(VARIANT == plain ? x[i] / 0.03f : x[i] * (1 / 0.03f));
        bins[bin < 100 ? bin : 99]++;
    }
}

/* Which of 16 centres is nearest; one that is tipped may be any other. The bug: the last few points get the first. */
void nearest(int *y, const float *x, const float *centres, int n)
{
    for (int i = 0; i < n; i++) {
        float least = INFINITY;
        y[i] = 0;
        for (int c = 0; c < 16 && (VARIANT != buggy || i < n - 8); c++) {
            float distance = VARIANT == rewritten ? fabsf(x[i] * 3 - centres[c] * 3) : fabsf(x[i] - centres[c]);
            y[i] = distance < least ? c : y[i];
            least = fminf(least, distance);
        }
    }
}

/* Every nudge changes every hash, so rounding excuses nothing. The bug: one hash is off by one. */
void hash(uint32_t *y, const float *x, int n)
{
    memcpy(y, x, n * sizeof *y);
    for (int i = 0; i < n; i++)
        y[i] = y[i] * 2654435761U + (VARIANT == buggy && i == 0);
}
