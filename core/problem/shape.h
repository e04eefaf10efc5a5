#ifndef HONE_CORE_PROBLEM_SHAPE_H
#define HONE_CORE_PROBLEM_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

/* The sizes of one launch. They are wide enough to hold what a device refuses. A host kernel ignores the sizes. */
struct hone_shape {
    uint64_t grid[3];      /* blocks */
    uint64_t block[3];     /* threads */
    uint64_t cluster[3];   /* blocks; all 0 for a launch without clusters */
    uint64_t shared_bytes; /* dynamic */
    bool cooperative;
    bool dependent;    /* it may start before the launch in front of it has ended */
    bool returns_time; /* the kernel is a host function that returns its own time, as a float of milliseconds */
};

/* The product of a shape's three sizes, or UINT64_MAX if that is more. */
static inline uint64_t hone_volume(const uint64_t sizes[3])
{
    uint64_t product;
    if (__builtin_mul_overflow(sizes[0], sizes[1], &product) || __builtin_mul_overflow(product, sizes[2], &product))
        return UINT64_MAX;
    return product;
}

#endif
