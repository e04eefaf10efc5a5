/* Accesses outside a buffer that a band of NaN, or any band, would not show. */
#include <math.h>

#include "variants.h"

enum {
    FAR = 3 << 20,
};

/* The elements that a loop visits: one too many for two of the variants. */
#define FIRST (VARIANT == before_start ? -1 : 0)
#define END(n) (VARIANT == past_end ? (n) + 1 : (n))

/* A single further element, which is 0 for the variants that stay inside. */
#define EXTRA (VARIANT == far_past_end ? FAR : VARIANT == far_before_start ? -FAR : 0)

void scale(float *x, float factor, int n)
{
    for (int i = FIRST; i < END(n); i++)
        x[i] = VARIANT == rewritten ? x[i] / (1 / factor) : x[i] * factor;
    ((volatile float *)x)[EXTRA] *= 1;
}

void shift(float *x, float offset, int n)
{
    for (int i = FIRST; i < END(n); i++)
        x[i] += VARIANT == rewritten ? offset / 2 + offset / 2 : offset;
}

void make_odd(int *x, int n)
{
    for (int i = FIRST; i < END(n); i++)
        x[i] |= 1;
}

/* The bug: the length is rounded up to whole blocks of 64. */
void maximum(float *y, const float *x, int n)
{
    float top = x[VARIANT == rewritten ? n - 1 : 0];
    for (int i = FIRST; i < (VARIANT == buggy ? (n + 63) / 64 * 64 : END(n)); i++)
        top = fmaxf(top, x[i]);
    *y = fmaxf(top, x[EXTRA]);
}

void minimum(float *y, const float *x, int n)
{
    float least = x[VARIANT == rewritten ? n - 1 : 0];
    for (int i = FIRST; i < END(n); i++)
        least = fminf(least, x[i]);
    *y = fminf(least, x[EXTRA]);
}

void integer_maximum(int *y, const int *x, int n)
{
    *y = x[VARIANT == rewritten ? n - 1 : 0];
    for (int i = FIRST; i < END(n); i++)
        *y = x[i] > *y ? x[i] : *y;
}
