/* What a sweep optimises. */
#ifndef HONE_CORE_PROBLEM_OBJECTIVE_H
#define HONE_CORE_PROBLEM_OBJECTIVE_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

enum {
    HONE_MAX_OBJECTIVES = 8,
};

/* `name` is a numeric result column or a metric. */
struct hone_objective {
    const char *name;
    bool maximize;
    bool is_timed; /* it follows from the time, energy or power, so it has noise and goes with the workload's size */
};

/* The first names the winner. With several, a search looks for the Pareto front. */
struct hone_objectives {
    struct hone_objective items[HONE_MAX_OBJECTIVES];
    uint32_t count;
};

/* The least time_ms alone. */
extern const struct hone_objectives hone_default_objectives;

/* A copy whose names live in `arena`. */
struct hone_objectives hone_objectives_copy(const struct hone_objectives *objectives, struct hone_arena *arena);

/* Whether they have the same names and directions, in the same order. */
bool hone_objectives_equal(const struct hone_objectives *a, const struct hone_objectives *b);

bool hone_objectives_include(const struct hone_objectives *objectives, const char *name);

#endif
