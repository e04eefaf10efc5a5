/* Which conditions make the space, and which are *late*: tested at each point, on its device. */
#ifndef HONE_CORE_PROBLEM_CONDITION_SORTING_H
#define HONE_CORE_PROBLEM_CONDITION_SORTING_H

#include "core/problem/problem.h"

/* Sets the problem's `conditions` and `late_conditions` from those of its file. One with a device limit or a Runtime
 * axis without Select is late. But a winner is `ok` in every case, so a configuration that breaks a part of it in any
 * case cannot win. Where that rules out most of a large space, the parts without a limit make the space too. */
void hone_problem_sort_conditions(struct hone_problem *problem, const struct hone_condition *conditions, uint32_t count,
                                  struct hone_arena *arena);

#endif
