/* What a problem as it now stands makes of stored rows and baselines: the one rule for resuming, merging and exporting.
 * `problem` has the sweep's layout, less its retired values. It is NULL for a recording without one. */
#ifndef HONE_CORE_SWEEP_ADMISSION_H
#define HONE_CORE_SWEEP_ADMISSION_H

#include "core/sweep/sweep.h"

/* Only an admitted row is `in_space`. */
enum hone_admission {
    HONE_ADMITTED,
    HONE_OUTSIDE,  /* it has a retired value, or breaks a condition that makes the space */
    HONE_EXCLUDED, /* it is in the space but breaks a late condition, and so counts as `unsupported` */
    HONE_OUTDATED, /* such a condition kept it from running, and no longer does: it is to be evaluated */
};

/* Never HONE_OUTDATED. */
enum hone_admission hone_point_admission(const struct hone_sweep *sweep, const struct hone_problem *problem,
                                         uint32_t model, const hone_choice *point);

/* A row that says that its point breaks a condition is admitted while that is so. */
enum hone_admission hone_row_admission(const struct hone_sweep *sweep, const struct hone_problem *problem,
                                       const struct hone_row *row);

/* Sets `in_space`. A row that a condition still refuses gets the present condition in its message. */
void hone_row_admit(struct hone_sweep *sweep, const struct hone_problem *problem, struct hone_row *row);

/* Whether a condition kept the point from running. */
bool hone_is_refused_by_condition(const struct hone_result *result);

/* A runner has to make a baseline's output again, so the problem must still allow its point. */
bool hone_baseline_is_admitted(const struct hone_sweep *sweep, const struct hone_problem *problem,
                               const struct hone_baseline *baseline);

#endif
