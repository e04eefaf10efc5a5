#ifndef HONE_CORE_PROBLEM_SCALAR_H
#define HONE_CORE_PROBLEM_SCALAR_H

#include "core/problem/problem.h"

/* That of all its bytes: an array inside a struct has the lanes of all its elements. */
struct hone_type hone_scalar_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                  const hone_choice *point);

/* Writes the bytes of a scalar argument. Each `row` of an array of structs gets random numbers of its own. A value that
 * `type` cannot hold is HONE_FAULT_INPUT. */
bool hone_scalar_argument(const struct hone_argument *argument, struct hone_type type, const struct hone_value *slots,
                          uint64_t row, void *bytes, struct hone_error *error);

/* Stores one element from a list of its lanes, or from a number for all of them. Of a complex element, a number is the
 * real part. Fails as hone_scalar_store_exactly does. */
bool hone_element_evaluate(const struct hone_expr *expr, struct hone_type type,
                           const struct hone_environment *environment, void *element, struct hone_error *error);

/* What the FillValue of a vector gives: one complex number, or else one scalar. */
static inline struct hone_type hone_constant_unit(struct hone_type type)
{
    return type.roles == HONE_LANES_COMPLEX ? type : (struct hone_type){type.kind, .lanes = 1};
}

/* Stores one scalar, or fails with HONE_FAULT_INPUT saying why the type cannot hold it. */
bool hone_scalar_store_exactly(enum hone_type_kind kind, struct hone_value value, void *scalar,
                               struct hone_error *error);

#endif
