/* Bugs that small positive inputs, or an output that starts as zero, cannot show. */
#include <math.h>

#include "bfloat16.h"
#include "variants.h"

/* The bug: no ReLU. */
void bias_relu(float *y, const float *x, const float *bias, int n)
{
    for (int i = 0; i < n; i++) {
        float sum = x[i] + bias[i % 64];
        y[i] = VARIANT == buggy ? sum : VARIANT == rewritten ? (sum + fabsf(sum)) / 2 : fmaxf(sum, 0);
    }
}

/* `narrow` keeps 8 bits of each input. The bug: the odd columns are lost. */
void gemv(float *y, const float *a, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, a += n) {
        float sums[2] = {0};
        for (int j = 0; j < n; j++)
            sums[j % LANES] += VARIANT == narrow ? rounded_to_bfloat16(a[j]) * rounded_to_bfloat16(x[j]) : a[j] * x[j];
        y[row] = VARIANT == buggy ? sums[0] : sums[0] + sums[1];
    }
}

/* The bug: an odd row repeats the row before it. */
void half_gemv(_Float16 *y, const _Float16 *a, const _Float16 *x, int rows, int n)
{
    for (long row = 0; row < rows; row++) {
        const _Float16 *entries = a + (VARIANT == buggy ? row / 2 * 2 : row) * n;
        float sums[2] = {0};
        for (int j = 0; j < n; j++)
            sums[j % LANES] += (float)entries[j] * (float)x[j];
        y[row] = (_Float16)(sums[0] + sums[1]);
    }
}

/* Every row overflows on the default fill. The bug: the odd columns are lost. */
void exp_of_sum(float *y, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, x += n) {
        float sums[2] = {0};
        for (int j = 0; j < n; j++)
            sums[j % LANES] += x[j];
        y[row] = expf(VARIANT == buggy ? sums[0] : sums[0] + sums[1]);
    }
}

/* The bug: the odd columns are lost. */
void row_max(int *top, const int *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, x += n) {
        int tops[2] = {x[0], x[0]};
        for (int j = 0; j < n; j++)
            tops[j % LANES] = x[j] > tops[j % LANES] ? x[j] : tops[j % LANES];
        top[row] = VARIANT != buggy && tops[1] > tops[0] ? tops[1] : tops[0];
    }
}

/* The bug: the difference wraps round. */
void saturating_subtract(int8_t *y, const int8_t *a, const int8_t *b, int n)
{
    for (int i = 0; i < n; i++) {
        int difference = a[i] - b[i];
        if (VARIANT != buggy && (difference < INT8_MIN || difference > INT8_MAX))
            difference = (VARIANT == rewritten ? a[i] : difference) < 0 ? INT8_MIN : INT8_MAX;
        y[i] = (int8_t)difference;
    }
}

static float tanh_by_expm1(float x)
{
    float decay = expm1f(-2 * fabsf(x));
    return copysignf(decay / (decay + 2), x);
}

static float tanh_by_fraction(float x)
{
    float square = x * x;
    return x * (945 + square * (105 + square)) / (945 + square * (420 + 15 * square));
}

/* The bug: a fraction that is exact enough only below 1. */
void hyperbolic_tangent(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == in_double   ? (float)tanh((double)x[i])
               : VARIANT == rewritten ? tanh_by_expm1(x[i])
               : VARIANT == buggy     ? tanh_by_fraction(x[i])
                                      : tanhf(x[i]);
}

/* The bug: the total is overwritten. */
void add_columns(float *total, const float *x, int rows, int n)
{
    for (int j = 0; j < n; j++) {
        float sum = VARIANT == plain ? total[j] : 0;
        for (int row = 0; row < rows; row++)
            sum += x[row * n + j];
        total[j] = VARIANT == rewritten ? total[j] + sum : sum;
    }
}

/* The bug: no second term. */
void axpby(float *y, const float *x, float alpha, float beta, int n)
{
    for (int i = 0; i < n; i++) {
        float old = VARIANT == buggy ? 0 : beta * y[i];
        y[i] = VARIANT == fused ? fmaf(alpha, x[i], old) : alpha * x[i] + old;
    }
}

/* The bug: the maximum is not subtracted, so a large input overflows. */
void stable_softmax(float *p, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, p += n, x += n) {
        float top = VARIANT == buggy ? 0 : x[0], sums[2] = {0};
        for (int j = 0; VARIANT != buggy && j < n; j++)
            top = fmaxf(top, x[j]);
        for (int j = 0; j < n; j++)
            sums[j % LANES] += expf(x[j] - top);
        for (int j = 0; j < n; j++)
            p[j] = expf(x[j] - top) / (sums[0] + sums[1]);
    }
}
