#include "engine/cli/problem.h"

#include "engine/cli/commands.h"

struct hone_problem *hone_open_problem(const char *path, enum hone_read_depth depth, struct hone_error *error)
{
    struct hone_problem *problem = hone_problem_read(path, depth, error);
    for (uint32_t i = 0; problem && i < problem->warning_count; i++)
        hone_note("warning: %s", problem->warnings[i]);
    return problem;
}

bool hone_require_checks(const struct hone_problem *problem, struct hone_error *error)
{
    return hone_problem_has_checks(problem) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: KernelSpecification.Arguments: no output is compared, so a wrong kernel could win; give an "
                     "output the AccessType WriteOnly or ReadWrite and leave its Check on, or add --no-verify",
                     problem->path);
}
