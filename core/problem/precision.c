#include "core/problem/precision.h"

bool hone_tunes_types(const struct hone_layout *layout)
{
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (hone_is_type_parameter(&layout->dimensions[p]))
            return true;
    return false;
}

bool hone_tunes_short_types(const struct hone_layout *layout)
{
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        const struct hone_dimension *parameter = &layout->dimensions[p];
        for (hone_choice c = 0; hone_is_type_parameter(parameter) && c < parameter->count; c++)
            if (hone_type_traits[parameter->types[c].kind].bytes <= 2)
                return true;
    }
    return false;
}

const hone_choice *hone_widen_point(const struct hone_layout *layout, const hone_choice *point, hone_choice *widened)
{
    for (uint32_t d = 0; d < layout->count; d++)
        widened[d] = hone_is_type_parameter(&layout->dimensions[d]) ? layout->dimensions[d].reference : point[d];
    return widened;
}

const hone_choice *hone_program_point(const struct hone_problem *problem, const struct hone_program *program,
                                      const hone_choice *point, struct hone_arena *arena)
{
    const struct hone_layout *layout = &problem->layout;
    return program->is_reference
               ? hone_widen_point(layout, point, hone_arena_alloc(arena, layout->count, sizeof *point))
               : point;
}

bool hone_same_types(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b)
{
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (a[p] != b[p] && hone_is_type_parameter(&layout->dimensions[p]))
            return false;
    return true;
}

struct hone_type hone_reference_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                     const hone_choice *point)
{
    return hone_argument_has_tuned_type(argument) ? argument->type_axis->types[argument->type_axis->reference]
                                                  : hone_argument_type(problem, argument, point);
}

enum hone_type_kind hone_argument_rounding(const struct hone_problem *problem, const struct hone_argument *argument,
                                           const hone_choice *point)
{
    if (!hone_argument_has_tuned_type(argument))
        return HONE_UNROUNDED;
    enum hone_type_kind kind = hone_argument_type(problem, argument, point).kind;
    return kind == hone_reference_type(problem, argument, point).kind ? HONE_UNROUNDED : kind;
}

static bool is_stored(const struct hone_problem *problem, const struct hone_dimension *parameter)
{
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (problem->arguments[a].type_axis == parameter)
            return true;
    return false;
}

enum hone_type_kind hone_working_kind(const struct hone_problem *problem, const hone_choice *point)
{
    enum hone_type_kind of_all = HONE_TYPE_FLOAT64, of_unstored = HONE_TYPE_FLOAT64;
    bool has_unstored = false;
    for (uint32_t p = 0; p < problem->layout.parameter_count; p++) {
        const struct hone_dimension *parameter = &problem->layout.dimensions[p];
        if (!hone_is_type_parameter(parameter) || hone_is_fp8(parameter->types[point[p]].kind))
            continue;
        of_all = hone_coarser_kind(of_all, parameter->types[point[p]].kind);
        if (!is_stored(problem, parameter)) {
            of_unstored = hone_coarser_kind(of_unstored, parameter->types[point[p]].kind);
            has_unstored = true;
        }
    }
    return has_unstored ? of_unstored : of_all;
}
