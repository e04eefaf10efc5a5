/* Whether one point meets a problem's conditions. */
#ifndef HONE_CORE_PROBLEM_CONDITIONS_H
#define HONE_CORE_PROBLEM_CONDITIONS_H

#include "core/problem/problem.h"

/* Whether the configuration meets the conditions that make the space of the point's variant. */
bool hone_conditions_hold(const struct hone_problem *problem, const hone_choice *point);

bool hone_device_has_limits(const struct hone_device_info *device);

/* Whether the point meets the late conditions. If one is false, it fails with HONE_FAULT_REFUSED. Those with a device
 * limit are skipped if `device` is NULL or, as in most recordings, has no limits. */
bool hone_late_conditions_hold(const struct hone_problem *problem, const hone_choice *point,
                               const struct hone_device_info *device, struct hone_error *error);

/* Whether a result's message is from hone_late_conditions_hold, in this or any earlier version of hone. */
bool hone_is_condition_message(const char *message);

#endif
