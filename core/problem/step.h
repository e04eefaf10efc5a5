/* The launches of a program as the problem file states them, before any expression has a value. */
#ifndef HONE_CORE_PROBLEM_STEP_H
#define HONE_CORE_PROBLEM_STEP_H

#include "core/problem/problem.h"
#include "core/problem/shape.h"

/* Along each axis the grid is `extent` over `divisor`, rounded up. An expression that is NULL is 1, except that
 * `shared_bytes` and the flags are then 0 and a divisor is the block if `counts_threads`. */
struct hone_geometry {
    const struct hone_expr *block[3], *extent[3], *divisor[3], *cluster[3];
    const struct hone_expr *shared_bytes, *cooperative, *dependent;
    bool counts_threads;
    const char *extent_key; /* for messages: "ProblemSize" or "GlobalSize" */
};

/* Two vectors that trade names. */
struct hone_swap {
    uint32_t first, second;
};

struct hone_step {
    const char *place;
    const struct hone_expr *when; /* NULL for always */

    const char *kernel; /* before parameters are replaced; NULL for a group */
    uint32_t file;      /* the link of the program that has it */
    struct hone_geometry geometry;
    const uint32_t *arguments;
    uint32_t argument_count;

    const struct hone_expr *repeat; /* NULL for once */
    const struct hone_swap *swaps;
    uint32_t swap_count;
    const struct hone_step *steps;
    uint32_t step_count;
};

/* Fails with HONE_FAULT_REFUSED for a size that no device can launch, such as a grid of no blocks. */
bool hone_step_shape(const struct hone_step *step, const struct hone_value *slots, struct hone_shape *shape,
                     struct hone_error *error);

/* Fails with HONE_FAULT_REFUSED, naming the limit and both numbers. `local_bytes` is shared memory beside the shape's.
 */
bool hone_shape_fits(const struct hone_shape *shape, uint64_t local_bytes, const struct hone_device_info *device,
                     struct hone_error *error);

#endif
