/* Where the fields of a struct lie: as a C compiler puts them, unless the problem says otherwise. A Type axis can move
 * them, so it depends on the point. */
#ifndef HONE_CORE_PROBLEM_STRUCT_LAYOUT_H
#define HONE_CORE_PROBLEM_STRUCT_LAYOUT_H

#include "core/problem/problem.h"

struct hone_footprint {
    uint64_t bytes, alignment;
};

uint64_t hone_round_up(uint64_t bytes, uint64_t alignment);

struct hone_footprint hone_type_footprint(struct hone_type type, enum hone_language language);

/* Of an argument as a kernel or a struct gets it, so a vector has that of a pointer. */
struct hone_footprint hone_passed_footprint(const struct hone_problem *problem, const struct hone_argument *argument,
                                            const hone_choice *point);

/* Of one struct with that argument's fields. The bytes stop at UINT32_MAX. */
struct hone_footprint hone_struct_footprint(const struct hone_problem *problem, const struct hone_argument *argument,
                                            const hone_choice *point);

/* The first byte of a field, if the one before it ends at `end`. */
uint64_t hone_field_start(const struct hone_argument *field, struct hone_footprint footprint, uint64_t end);

#endif
