/* Honest differences in rounding, beside errors that are small next to something else. */
#include <math.h>

#include "bfloat16.h"
#include "variants.h"

/* The bug: 5% too much for the small inputs. */
void power(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++) {
        float square = x[i] * x[i];
        y[i] = VARIANT == plain ? square / 50 : square * (VARIANT == buggy && x[i] < 0.002f ? 0.021f : 0.02f);
    }
}

/* The bug: small results become zero. */
void exponential(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == in_double             ? (float)exp((double)x[i])
               : VARIANT == rewritten           ? expf(x[i] / 2) * expf(x[i] / 2)
               : VARIANT == buggy && x[i] < -17 ? 0
                                                : expf(x[i]);
}

/* Each cell is a large value and a small one. The bug: the small one is not divided. */
void per_volume(float *y, const float *cells, const float *volume, int n)
{
    for (int i = 0; i < 2 * n; i++) {
        float divisor = VARIANT == buggy && i % 2 ? 1 : volume[i / 2];
        y[i] = VARIANT == plain ? cells[i] / divisor : cells[i] * (1 / divisor);
    }
}

/* The bug: small probabilities become zero. */
void softmax(float *p, const float *x, int rows, int n)
{
    for (int row = 0; row < rows; row++, p += n, x += n) {
        float top = x[0], sum = 0;
        for (int j = 1; j < n; j++)
            top = fmaxf(top, x[j]);
        for (int j = 0; j < n; j++) {
            p[j] = VARIANT == buggy && x[j] - top < -17 ? 0 : expf(x[j] - top);
            sum += p[j];
        }
        for (int j = 0; j < n; j++)
            p[j] = VARIANT == plain ? p[j] / sum : p[j] * (1 / sum);
    }
}

/* The bug: half the learning rate. */
void descend(float *weights, const float *gradient, float rate, int n)
{
    float step = VARIANT == buggy ? -rate / 2 : -rate;
    for (int i = 0; i < n; i++)
        weights[i] = VARIANT == plain ? weights[i] + step * gradient[i] : fmaf(step, gradient[i], weights[i]);
}

/* Lorenz's system, whose responses are as large as its values. The bug: a third of the steps. */
void chaos(float *points, int n)
{
    for (float *p = points; p < points + 3L * n; p += 3)
        for (int step = 0; step < (VARIANT == buggy ? 1000 : 3000); step++) {
            float x = p[0], y = p[1], z = p[2];
            p[0] += 0.1f * (y - x);
            p[1] += 0.01f * (x * (28 - z) - y);
            p[2] += 0.01f * (x * y - 8 * z / 3);
        }
}

/* The field has a halo of one cell. The bug: only one direction. */
void laplacian(float *y, const float *field, int n)
{
    for (int i = 0; i < n * n; i++) {
        const float *at = &field[(i / n + 1) * (n + 2) + i % n + 1];
        float west = at[-1], east = at[1], north = at[-n - 2], south = at[n + 2];
        y[i] = VARIANT == plain       ? west + east + north + south - 4 * *at
               : VARIANT == rewritten ? (west - *at) + (east - *at) + (north - *at) + (south - *at)
               : VARIANT == buggy     ? west + east - 2 * *at
                                      : fmaf(-4, *at, (west + east) + (north + south));
    }
}

/* Fusing moves a few pixels at the edge of the set. The bug: too small a radius. */
void mandelbrot(int *steps, const float *re, const float *im, int n)
{
    for (int i = 0; i < n * n; i++) {
        float x = 0, y = 0;
        for (steps[i] = 0; steps[i] < 200 && x * x + y * y <= (VARIANT == buggy ? 2 : 4); steps[i]++) {
            float old_x = x;
            x = VARIANT == fused ? fmaf(x, x, fmaf(-y, y, re[i % n])) : x * x - y * y + re[i % n];
            y = VARIANT == fused ? fmaf(2 * old_x, y, im[i / n]) : 2 * old_x * y + im[i / n];
        }
    }
}

/* An inclusive scan in blocks. The bug: it is exclusive. */
void scan(float *y, const float *x, int n)
{
    float carry = 0;
    for (int first = 0; first < n; first += LANES) {
        float sum = 0;
        for (int i = first; i < first + LANES; i++) {
            y[i] = carry + (VARIANT == buggy ? sum : sum + x[i]);
            sum += x[i];
        }
        carry += sum;
    }
}

/* The bug: the last sixteenth is lost. */
void total(float *y, const float *x, int n)
{
    float sums[LANES] = {0}, sum = 0;
    double wide = 0;
    for (int i = 0; i < (VARIANT == buggy ? n - n / 16 : n); i++) {
        sums[i % LANES] += x[i];
        wide += x[i];
    }
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    *y = VARIANT == in_double ? (float)wide : sum;
}

/* `plain` cancels for negative inputs, and the others do not. The bug: a rough sigmoid in place of erf. */
void gelu(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == in_double   ? (float)(x[i] * erfc(-x[i] * M_SQRT1_2) / 2)
               : VARIANT == rewritten ? x[i] * erfcf(-x[i] * (float)M_SQRT1_2) / 2
               : VARIANT == buggy     ? x[i] / (1 + expf(-1.702f * x[i]))
                                      : 0.5f * x[i] * (1 + erff(x[i] * (float)M_SQRT1_2));
}

/* The usual approximation, through tanh or through the equal sigmoid. The bug: no cubic term. */
void gelu_by_tanh(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++) {
        float inner = 0.79788456f * (x[i] + (VARIANT == buggy ? 0 : 0.044715f * x[i] * x[i] * x[i]));
        y[i] = VARIANT == rewritten ? x[i] / (1 + expf(-2 * inner)) : 0.5f * x[i] * (1 + tanhf(inner));
    }
}

/* `rewritten` scales each product, and `plain` their exact sum. The bug: the weights are taken as unsigned. */
void quantised_dot(float *y, const int8_t *weights, const int8_t *x, const float *scale, int rows, int n)
{
    for (int row = 0; row < rows; row++, weights += n) {
        int exact = 0;
        float scaled = 0;
        for (int j = 0; j < n; j++) {
            int product = (VARIANT == buggy ? (uint8_t)weights[j] : weights[j]) * x[j];
            exact += product;
            scaled += scale[row] * (float)product;
        }
        y[row] = VARIANT == rewritten ? scaled : scale[row] * (float)exact;
    }
}

/* In these two, `plain` rounds once and `rewritten` also rounds the product. The bug: the addend loses its sign. */
void half_multiply_add(_Float16 *y, const _Float16 *a, const _Float16 *b, const _Float16 *c, int n)
{
    for (int i = 0; i < n; i++) {
        float product = (float)a[i] * (float)b[i], addend = VARIANT == buggy ? fabsf((float)c[i]) : (float)c[i];
        y[i] = (_Float16)((VARIANT == rewritten ? (float)(_Float16)product : product) + addend);
    }
}

void bfloat16_multiply_add(uint16_t *y, const uint16_t *a, const uint16_t *b, const uint16_t *c, int n)
{
    for (int i = 0; i < n; i++) {
        float product = from_bfloat16(a[i]) * from_bfloat16(b[i]);
        float addend = VARIANT == buggy ? fabsf(from_bfloat16(c[i])) : from_bfloat16(c[i]);
        y[i] = to_bfloat16((VARIANT == rewritten ? rounded_to_bfloat16(product) : product) + addend);
    }
}

/* Only the sum of the 64 parts is the same in every variant. The bug: the terms lose their sign. */
void partial_sums(float *parts, const float *x, int n)
{
    for (int part = 0; part < 64; part++)
        parts[part] = 0;
    for (int i = 0; i < n; i++)
        parts[VARIANT == plain ? i / (n / 64) : i % 64] += VARIANT == buggy ? fabsf(x[i]) : x[i];
}

/* The order of the results differs. The bug: they lose their sign. */
void unordered_thirds(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        if (VARIANT == plain)
            y[i] = x[i] / 3;
        else
            y[n - 1 - i] = (VARIANT == buggy ? fabsf(x[i]) : x[i]) * (1.0f / 3);
}
