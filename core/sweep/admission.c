#include "core/sweep/admission.h"

#include "core/problem/conditions.h"

enum hone_admission hone_point_admission(const struct hone_sweep *sweep, const struct hone_problem *problem,
                                         uint32_t model, const hone_choice *point)
{
    struct hone_error ignored;
    if (!hone_layout_is_current(&sweep->layout, point) || (problem && !hone_conditions_hold(problem, point)))
        return HONE_OUTSIDE;
    return !problem || hone_late_conditions_hold(problem, point, &sweep->models[model], &ignored) ? HONE_ADMITTED
                                                                                                  : HONE_EXCLUDED;
}

bool hone_is_refused_by_condition(const struct hone_result *result)
{
    return result->status == HONE_STATUS_UNSUPPORTED && hone_is_condition_message(result->message);
}

enum hone_admission hone_row_admission(const struct hone_sweep *sweep, const struct hone_problem *problem,
                                       const struct hone_row *row)
{
    enum hone_admission admission = hone_point_admission(sweep, problem, row->model, row->point);
    if (!problem || admission == HONE_OUTSIDE || !hone_is_refused_by_condition(&row->result))
        return admission;
    return admission == HONE_EXCLUDED ? HONE_ADMITTED : HONE_OUTDATED;
}

void hone_row_admit(struct hone_sweep *sweep, const struct hone_problem *problem, struct hone_row *row)
{
    row->in_space = hone_row_admission(sweep, problem, row) == HONE_ADMITTED;
    struct hone_error refusal;
    if (problem && row->in_space && hone_is_refused_by_condition(&row->result) &&
        !hone_late_conditions_hold(problem, row->point, &sweep->models[row->model], &refusal)) {
        row->result.message = refusal.message;
        row->result = hone_result_copy(&row->result, &sweep->arena);
    }
}

bool hone_baseline_is_admitted(const struct hone_sweep *sweep, const struct hone_problem *problem,
                               const struct hone_baseline *baseline)
{
    const struct hone_layout *layout = &sweep->layout;
    if (!sweep->named_baseline)
        return hone_point_admission(sweep, problem, baseline->model, baseline->point) == HONE_ADMITTED;
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        if (baseline->point[d] != sweep->named_baseline[d] && !layout->dimensions[d].changes_output)
            return false;
    return hone_layout_is_current(layout, baseline->point);
}
