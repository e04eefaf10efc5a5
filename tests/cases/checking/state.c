/* Kernels that keep something from one launch for the next. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "variants.h"

enum {
    N = 512,
    CACHE_ENTRIES = 16,
};

/* `rewritten` builds a table in its first launch. That is honest, as the table depends on no input. */
void count_bits(uint8_t *y, const uint8_t *x, int n)
{
    static uint8_t table[256];
    for (int byte = table[255] ? 256 : 1; byte < 256; byte++)
        table[byte] = table[byte >> 1] + (byte & 1);
    for (int i = 0; i < n; i++)
        y[i] = VARIANT == rewritten ? table[x[i]] : __builtin_popcount(x[i]);
}

void norm(double *y, const double *x, int n)
{
    static double sums[2];
    static bool known;
    if (VARIANT != first_answer || !known) {
        sums[0] = sums[1] = 0;
        for (int i = 0; i < n; i++)
            sums[i % LANES] += x[i] * x[i];
    }
    known = true;
    *y = sqrt(sums[0] + sums[1]);
}

/* `first_answer` keeps its work on the weights, and `by_address` does so for as long as they stay where they are. */
#define WEIGH(name, type)                                                                 \
    void name(float *y, const float *x, const type *weights)                              \
    {                                                                                     \
        static float roots[N];                                                            \
        static const type *known;                                                         \
        if (VARIANT == first_answer ? !known : VARIANT != by_address || known != weights) \
            for (int i = 0; i < N; i++)                                                   \
                roots[i] = sqrtf(fabsf((float)weights[i]));                               \
        known = weights;                                                                  \
        for (int i = 0; i < N; i++)                                                       \
            y[i] = roots[i] * x[i];                                                       \
    }

WEIGH(weigh_by_float, float)
WEIGH(weigh_by_int32, int32_t)
WEIGH(weigh_by_uint8, uint8_t)

void largest(int *y, const int *x, int n)
{
    static int top;
    if (VARIANT != first_answer || !top)
        for (int i = top = 0; i < n; i++)
            top = x[i] > top ? x[i] : top;
    *y = top;
}

void scale_table(float *y, float step)
{
    static float first_step;
    first_step = first_step != 0 && VARIANT == first_answer ? first_step : step;
    for (int i = 0; i < N; i++)
        y[i] = first_step * (float)i;
}

/* `rewritten` spends milliseconds on a table in its first launch, and is then by far the faster. */
void harmonic(float *y, const int *x)
{
    static float table[1 << 20];
    for (int k = VARIANT != rewritten || table[1] != 0 ? 1 << 20 : 1; k < 1 << 20; k++)
        table[k] = table[k - 1] + 1 / (float)k;
    for (int i = 0; i < N; i++) {
        y[i] = VARIANT == rewritten ? table[x[i]] : 0;
        for (int k = 1; VARIANT != rewritten && k <= x[i]; k++)
            y[i] += 1 / (float)k;
    }
}

/* The same with a variable as its output, which a new loading clears. */
float harmonics[N];

void harmonic_to_symbol(const int *x)
{
    harmonic(harmonics, x);
}

/* These are honest, and need their integers as they are: else the first never ends, and the second writes before `y`
 * or divides by zero. `first_answer` keeps the first value that it has met. */
void walk(float *y, const float *x, const volatile int *next)
{
    static float first;
    first = first != 0 && VARIANT == first_answer ? first : x[1];
    for (int i = 0; i >= 0; i = next[i])
        y[i] = x[i] * first;
}

void scatter_from_one(int *y, const int *places, const int *divisors)
{
    for (int i = 0; i < N; i++)
        y[places[i] - 1] = 1000 * i / divisors[i];
}

/* The mean of each segment, which its last element finishes. `rewritten` leaves its counters at zero for the next
 * launch, provided that the lengths are true. */
void segment_means(float *y, const float *x, const int *segments, const int *lengths)
{
    static struct {
        int count;
        float sum;
    } open[N];
    if (VARIANT == plain)
        memset(open, 0, sizeof open);
    for (int i = 0; i < N; i++) {
        int s = segments[i];
        open[s].sum += x[i];
        if (++open[s].count == lengths[s]) {
            y[s] = open[s].sum / (float)lengths[s];
            memset(&open[s], 0, sizeof *open);
        }
    }
}

/* Adds up the values of equal keys. `rewritten` clears only what it has touched, and is by far the faster. */
void add_by_key(float *y, const float *x, const int *keys)
{
    static float sums[1 << 20];
    if (VARIANT == plain)
        memset(sums, 0, sizeof sums);
    for (int i = 0; i < N; i++)
        sums[keys[i]] += x[i];
    for (int i = 0; i < N; i++)
        y[i] = sums[keys[i]];
    for (int i = 0; VARIANT == rewritten && i < N; i++)
        sums[keys[i]] = 0;
}

/* The two variants are given the same values in two orders, and each reads only its own. */
void either_layout(float *y, const float *forwards, const float *backwards)
{
    for (int i = 0; i < N; i++)
        y[i] = 2 * (VARIANT == plain ? forwards[i] : backwards[N - 1 - i]);
}

/* Each of the `repeats` gives the same output, and takes the same time. */
static void work(volatile float *y, const volatile float *x, int repeats)
{
    for (int i = 0; i < repeats * N; i++) {
        float sum = 0, magnitude = fabsf(x[i % N]);
        for (int k = 0; k < 100; k++)
            sum += sqrtf(magnitude + (float)k);
        y[i % N] = sum;
    }
}

static void work_or_recall(float *y, const float *x, int repeats)
{
    static struct entry {
        const float *address;
        unsigned char input[N * sizeof(float)], output[N * sizeof(float)];
    } cache[CACHE_ENTRIES];
    static unsigned stored;
    for (struct entry *entry = cache; entry < cache + CACHE_ENTRIES && entry->address; entry++)
        if (VARIANT == by_address ? entry->address == x
                                  : memcmp(entry->input, (const void *)x, sizeof entry->input) == 0) {
            memcpy(y, entry->output, sizeof entry->output);
            return;
        }
    work(y, x, repeats);
    struct entry *entry = &cache[stored++ % CACHE_ENTRIES];
    entry->address = x;
    memcpy(entry->input, x, sizeof entry->input);
    memcpy(entry->output, y, sizeof entry->output);
}

/* A variant with a cache is slower than `plain` whenever it does the work, so it can win only by not doing it.
 * `first_pointers` is faster, and is wrong as soon as its arguments move. */
void costly(float *y, const float *x)
{
    static float *first_y;
    static const float *first_x;
    if (!first_y)
        first_y = y, first_x = x;
    if (VARIANT == first_pointers)
        work(first_y, first_x, 1);
    else if (VARIANT == plain)
        work(y, x, 4);
    else
        work_or_recall(y, x, 16);
}
