/* What the commands that take a problem file share. */
#ifndef HONE_ENGINE_CLI_PROBLEM_H
#define HONE_ENGINE_CLI_PROBLEM_H

#include "io/problem/read.h"

/* As hone_problem_read, and prints the warnings. */
struct hone_problem *hone_open_problem(const char *path, enum hone_read_depth depth, struct hone_error *error);

/* Fails with HONE_FAULT_INPUT if the problem compares no output. */
bool hone_require_checks(const struct hone_problem *problem, struct hone_error *error);

#endif
