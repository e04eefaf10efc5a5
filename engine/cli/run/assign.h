/* The point that `hone run` is asked for. */
#ifndef HONE_ENGINE_CLI_RUN_ASSIGN_H
#define HONE_ENGINE_CLI_RUN_ASSIGN_H

#include "core/problem/problem.h"

/* Writes the defaults, changed by words of the form NAME=VALUE, and returns the space of that point's variant. Fails
 * with HONE_FAULT_INPUT for an unknown name or value, and for a configuration that breaks a condition. */
struct hone_space *hone_assign_point(const struct hone_problem *problem, const char *const *words, size_t count,
                                     hone_choice *point, struct hone_error *error);

#endif
