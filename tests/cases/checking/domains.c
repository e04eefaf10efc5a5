/* Kernels that are right only on inputs like those that their problem gives. Wider ones break the reference too. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "variants.h"

void gather(float *y, const float *table, const int *index, int n)
{
    for (int first = 0; first < n; first += LANES)
        for (int i = first; i < first + LANES; i++)
            y[i] = table[index[i]];
}

/* The bug: the next entry of the 100. */
void gather_by_float(float *y, const float *table, const float *index, int n)
{
    for (int i = 0; i < n; i++) {
        int at = VARIANT == rewritten ? (int)floorf(index[i]) : (int)index[i];
        y[i] = table[VARIANT == buggy ? (at + 1) % 100 : at];
    }
}

/* The bug: ln 2 to three digits. */
void logarithm(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == plain ? logf(x[i]) : log2f(x[i]) * (VARIANT == buggy ? 0.693f : 0.69314718f);
}

/* The bug: an exponent that is nearly a half. */
void square_root(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == plain ? sqrtf(x[i]) : powf(x[i], VARIANT == buggy ? 0.499f : 0.5f);
}

/* There are 100 bins. The bug: the last value is not counted. */
void count_values(unsigned *bins, const int *x, int n)
{
    for (int i = 0; i < n - (VARIANT == buggy); i++)
        bins[x[VARIANT == rewritten ? n - 1 - i : i]]++;
}

/* `rewritten` overwrites the bins, which is right as long as they start as zero. */
void count_bytes(unsigned *bins, const uint8_t *x, int n)
{
    if (VARIANT == rewritten)
        memset(bins, 0, 256 * sizeof *bins);
    for (int i = 0; i < n; i++)
        bins[x[i]]++;
}

/* The bug: a row loses its last entry. */
void sparse_product(const int *cuts, const int *starts, const int *columns, const float *values, const float *x,
                    float *y, int rows)
{
    (void)cuts;
    for (int row = 0; row < rows; row++) {
        float sums[2] = {0};
        for (int k = starts[row]; k < starts[row + 1] - (VARIANT == buggy); k++)
            sums[k % LANES] += values[k] * x[columns[k]];
        y[row] = sums[0] + sums[1];
    }
}

/* The shifts never bring a negative value to 0. The bug: one bit too few. */
void bit_length(int *y, const int *x, int n)
{
    for (int turn = 0; turn < n; turn++) {
        int i = VARIANT == rewritten ? n - 1 - turn : turn, bits = 0;
        for (volatile int rest = VARIANT == buggy ? x[i] / 2 : x[i]; rest != 0; rest >>= 1)
            bits++;
        y[i] = bits;
    }
}
