/* Seeded pseudo-random numbers, the same on every machine: SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
#ifndef HONE_CORE_BASE_RANDOM_H
#define HONE_CORE_BASE_RANDOM_H

#include <stdint.h>

/* Any state is a good seed. */
struct hone_random {
    uint64_t state;
};

/* A hash that maps no two numbers to the same one. */
static inline uint64_t hone_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}

static inline uint64_t hone_random_bits(struct hone_random *random)
{
    return hone_mix(random->state += 0x9E3779B97F4A7C15U);
}

/* Uniform in [0, 1). */
static inline double hone_random_unit(struct hone_random *random)
{
    return (double)(hone_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), for a bound above 0. */
static inline uint64_t hone_random_below(struct hone_random *random, uint64_t bound)
{
    uint64_t unfair = -bound % bound, bits;
    do
        bits = hone_random_bits(random);
    while (bits < unfair);
    return bits % bound;
}

#endif
