#ifndef HONE_ENGINE_CLI_COMMANDS_CHECK_H
#define HONE_ENGINE_CLI_COMMANDS_CHECK_H

#include "core/problem/problem.h"

/* Fails with HONE_FAULT_INPUT if the problem compares no output. */
bool hone_require_checks(const struct hone_problem *problem, struct hone_error *error);

#endif
