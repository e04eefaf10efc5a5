#ifndef HONE_CORE_PROBLEM_SCALAR_H
#define HONE_CORE_PROBLEM_SCALAR_H

#include "core/problem/problem.h"

/* That of all its bytes: an array inside a struct has the lanes of all its elements. */
struct hone_type hone_scalar_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                  const hone_choice *point);

/* Writes the bytes of a scalar argument. A value that `type` cannot hold is HONE_FAULT_INPUT. */
bool hone_scalar_argument(const struct hone_argument *argument, struct hone_type type, const struct hone_value *slots,
                          void *bytes, struct hone_error *error);

/* Stores one scalar, or fails with HONE_FAULT_INPUT saying why the type cannot hold it. */
bool hone_scalar_store_exactly(enum hone_type_kind kind, struct hone_value value, void *scalar,
                               struct hone_error *error);

#endif
