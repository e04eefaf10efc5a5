#include "core/problem/conditions.h"

#include <stdlib.h>
#include <string.h>

#define REFUSAL_START "the condition `"

static struct hone_value *bind(const struct hone_problem *problem, const hone_choice *point,
                               const struct hone_device_info *device)
{
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, point, device, slots);
    return slots;
}

bool hone_conditions_hold(const struct hone_problem *problem, const hone_choice *point)
{
    if (!problem->condition_count)
        return true;
    struct hone_value *slots = bind(problem, point, NULL);
    struct hone_error ignored;
    bool holds = true;
    for (uint32_t c = 0; holds && c < problem->condition_count; c++)
        holds = hone_expr_truth(problem->conditions[c].expr, slots, &holds, &ignored) && holds;
    free(slots);
    return holds;
}

static bool refuse(const struct hone_problem *problem, const struct hone_condition *condition,
                   const struct hone_value *slots, struct hone_error *error)
{
    struct hone_bytes values = {0};
    for (uint32_t s = 0; s < problem->limit_slot + HONE_LIMIT_COUNT; s++) {
        if (!hone_expr_uses(condition->expr, s, 1))
            continue;
        if (s < problem->limit_slot)
            hone_bytes_printf(&values, " %s=", problem->layout.dimensions[s].name);
        else
            hone_bytes_printf(&values, " device.%s=", hone_limit_traits[s - problem->limit_slot].name);
        hone_value_format(slots[s], &values);
    }
    hone_fail(error, HONE_FAULT_REFUSED, REFUSAL_START "%s` is false for%s", hone_expr_text(condition->expr),
              hone_bytes_text(&values));
    hone_bytes_free(&values);
    return false;
}

bool hone_device_has_limits(const struct hone_device_info *device)
{
    bool has = false;
    for (uint32_t l = 0; device && l < HONE_LIMIT_COUNT; l++)
        has |= device->limits[l] != 0;
    return has;
}

bool hone_late_conditions_hold(const struct hone_problem *problem, const hone_choice *point,
                               const struct hone_device_info *device, struct hone_error *error)
{
    if (!problem->late_condition_count)
        return true;
    struct hone_value *slots = bind(problem, point, device);
    bool holds = true;
    for (uint32_t c = 0; holds && c < problem->late_condition_count; c++) {
        const struct hone_condition *condition = &problem->late_conditions[c];
        if (!hone_device_has_limits(device) && hone_problem_uses_limits(problem, condition->expr))
            continue;
        if (!hone_expr_truth(condition->expr, slots, &holds, error))
            holds = hone_fail_at(error, "%s", condition->place);
        else if (!holds)
            refuse(problem, condition, slots, error);
    }
    free(slots);
    return holds;
}

bool hone_is_condition_message(const char *message)
{
    return hone_starts_with(message, REFUSAL_START) || strstr(message, ": ConfigurationSpace.Conditions[");
}
