/* Problems with no reference, where the most common output is not simply the right one. */
#include <math.h>

#include "variants.h"

/* Visits 0 to n - 1 in an order that depends on the variant. */
#define FOR_EACH_I(n)                        \
    for (int lane = 0; lane < LANES; lane++) \
        for (int i = lane; i < (n); i += LANES)

/* There is no loop for the remainder, so a step that does not divide n leaves the last elements unwritten. */
void square(float *y, const float *x, int n)
{
    for (int i = 0; i < n / LANES * LANES; i++)
        y[i] = x[i] * x[i];
}

void add(unsigned *y, const unsigned *a, const unsigned *b, int n)
{
    for (int i = 0; i < n / LANES * LANES; i++)
        y[i] = a[i] + b[i];
}

/* The mean of an empty row is NaN. The bug: it divides by the rows' pitch. */
void row_means(float *y, const float *x, const int *counts, int rows)
{
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        FOR_EACH_I (counts[row])
            sum += x[32 * row + i];
        y[row] = sum / (float)(VARIANT == buggy ? 32 : counts[row]);
    }
}

/* The default fill has no outlier, so the right kernels change nothing. The bug: the test is backwards. */
void drop_outliers(float *signal, float limit, int n)
{
    FOR_EACH_I (n)
        if (VARIANT == buggy ? fabsf(signal[i]) < limit : fabsf(signal[i]) > limit)
            signal[i] = 0;
}

/* No variant writes the angle. */
void polar(float *radius, float *angle, const float *x, const float *y, int n)
{
    (void)angle;
    FOR_EACH_I (n)
        radius[i] = hypotf(x[i], y[i]);
}

/* The bug: it only clears the output, which is right for weights of zero. */
void ramp(float *y, const float *weights, int n)
{
    FOR_EACH_I (n)
        y[i] = VARIANT == buggy ? 0 : weights[i] * (float)(i + 1);
}

/* Layout 1 is by columns, and any other by rows. All are honest. */
void outer_product(float *c, const float *a, const float *b, int n, int layout)
{
    FOR_EACH_I (n *n)
        c[layout == 1 ? i % n * n + i / n : i] = a[i / n] * b[i % n];
}

/* The order of the additions differs from run to run, as with atomics. `buggy` also loses one, as in a race. */
void unordered_sums(float *y, const float *x, int rows, int n)
{
    static int runs;
    runs++;
    for (int row = 0; row < rows; row++) {
        y[row] = 0;
        for (int i = VARIANT == buggy; i < n; i++)
            y[row] += x[row * n + (i + 97 * runs) % n];
    }
}

/* The variants from 64 lanes on add the same small excess, or with `per_lane` one that grows with their lanes. */
void row_sums_with_excess(float *y, const float *x, int rows, int n, float per_lane)
{
    float excess = LANES < 64 ? 0 : per_lane > 0 ? per_lane * LANES : 1e-3f;
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        FOR_EACH_I (n)
            sum += fabsf(x[row * n + i]);
        y[row] = sum * (1 + excess);
    }
}

/* The outputs cancel, so their rounding is large. The variants from 64 lanes on make each row's first one NaN. */
void centered_with_nan(float *y, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        FOR_EACH_I (n)
            sum += x[row * n + i];
        for (int i = 0; i < n; i++)
            y[row * n + i] = LANES >= 64 && i == 0 ? NAN : x[row * n + i] - sum / (float)n;
    }
}

/* The bound of the sum of y follows each variant's own parts. Those from 64 lanes on lose the last value. */
void partial_sums(float *y, const float *x, int n)
{
    for (int lane = 0; lane < MAX_LANES; lane++)
        y[lane] = 0;
    for (int i = 0; i < n - (LANES >= 64); i++)
        y[i % LANES] += x[i];
}

/* Each variant tips other values into the next bin. Those from 64 lanes on also count ten too many in the first bin. */
void count_with_excess(int *bins, const float *x, int n)
{
    for (int i = 0; i < n; i++) {
        int bin = (int)((x[i] + (float)(LANES % 7)) / 0.03f - (float)(LANES % 7) / 0.03f);
        bins[bin < 100 ? bin : 99]++;
    }
    bins[0] += LANES < 64 ? 0 : 10;
}

/* The order of the additions tips some hundredths. The variants from 64 lanes on add ten more. */
void sums_in_hundredths(int *y, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        FOR_EACH_I (n)
            sum += x[row * n + i];
        y[row] = (int)(100 * sum) + (LANES < 64 ? 0 : 10);
    }
}

/* From 64 lanes on, each block's first value is off by the block's size: the larger the errors, the fewer. */
void copy_in_blocks(int *y, const int *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] + (LANES >= 64 && i % LANES == 0 ? LANES : 0);
}
