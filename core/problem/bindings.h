/* Compares what a plan passes with what the compiled kernels take. */
#ifndef HONE_CORE_PROBLEM_BINDINGS_H
#define HONE_CORE_PROBLEM_BINDINGS_H

#include "core/problem/plan.h"

/* Follows a message about bad input that the reference kernel has met. */
#define HONE_IN_REFERENCE " (in the ReferenceKernel)"

enum hone_operand_kind hone_binding_kind(const struct hone_problem *problem, const struct hone_binding *binding,
                                         const hone_choice *point);

/* Fails with HONE_FAULT_INPUT if a launch of the plan differs from its kernel's signature in the number of
 * arguments, or in the size or kind of one. What the binary does not tell is taken to fit. */
bool hone_bindings_fit(const struct hone_problem *problem, const struct hone_plan *plan,
                       const struct hone_binary *binary, struct hone_error *error);

#endif
