/* A store's problem file as it now stands on the disk, for the `hone run` lines of a summary. */
#ifndef HONE_IO_SUMMARY_PRESENT_PROBLEM_H
#define HONE_IO_SUMMARY_PRESENT_PROBLEM_H

#include "core/space/translation.h"
#include "core/sweep/sweep.h"

struct hone_present_problem {
    const char *path; /* from the working folder */
    struct hone_problem *problem;
    struct hone_sweep *sweep;            /* of that problem, with the stored models and no rows */
    struct hone_translation translation; /* from the stored layout */
};

/* Finds a problem file that `hone run` accepts, and in which the sweep's rows mean the same as far as can be told with
 * no compiler. NULL if there is none where the sweep had it, or near the store. */
struct hone_present_problem *hone_present_problem_find(const struct hone_sweep *sweep, const char *store_path);
void hone_present_problem_destroy(struct hone_present_problem *present);

/* Whether the present values and conditions let `hone run` repeat a stored row. False if `present` is NULL. */
bool hone_present_problem_admits(const struct hone_present_problem *present, const struct hone_row *row);

#endif
