/* What is left of an expression when all but a few of its names have values, and that rest as C. */
#ifndef HONE_CORE_EXPR_RESIDUE_H
#define HONE_CORE_EXPR_RESIDUE_H

#include "core/expr/expr.h"

/* A slot or alias that stays open. In the residue it is the number in `slot`, or a list of those from there on. */
struct hone_expr_unknown {
    const char *name;
    uint32_t slot;
    uint32_t part_count; /* 0 for a number */
    bool is_real;
};

/* An expression of the unknowns with the same value and the same faults, or a constant. It has only operations on
 * numbers, as loops are unrolled. NULL if that cannot be done; the message then names the obstacle. */
const struct hone_expr *hone_expr_residue(const struct hone_expr *expr, const struct hone_value *slots,
                                          const struct hone_expr_unknown *unknowns, size_t unknown_count,
                                          struct hone_arena *arena, struct hone_error *error);

/* Appends a residue as calls of the functions in io/export/header/numbers.h.in. `slots` has the C text of each slot.
 * Unlike the evaluator, those also fault on `/` of integers from 2**53 on, and on `**` with a negative exponent. */
void hone_residue_write_c(const struct hone_expr *residue, const char *const *slots, struct hone_bytes *text);

/* A C literal of the value's own kind. */
void hone_number_write_c(struct hone_value number, struct hone_bytes *text);

#endif
