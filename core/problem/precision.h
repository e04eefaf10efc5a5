/* A *type parameter* is a parameter whose values are float types. The reference runs with each at its reference type,
 * which holds all its values exactly, and every configuration gets the reference's data, rounded to its own types. */
#ifndef HONE_CORE_PROBLEM_PRECISION_H
#define HONE_CORE_PROBLEM_PRECISION_H

#include "core/problem/problem.h"

/* Whether it has a type parameter; and, for a problem's layout, one that can have 8 or 16 bits. */
bool hone_tunes_types(const struct hone_layout *layout);
bool hone_tunes_short_types(const struct hone_layout *layout);

/* Writes `point` with the reference type of each type parameter, and returns `widened`. That may be no point of the
 * space, nor even of a store's layout. */
const hone_choice *hone_widen_point(const struct hone_layout *layout, const hone_choice *point, hone_choice *widened);

/* The point at which a program is planned and compiled: widened, in `arena`, for the ReferenceKernel. */
const hone_choice *hone_program_point(const struct hone_problem *problem, const struct hone_program *program,
                                      const hone_choice *point, struct hone_arena *arena);

/* Whether two points agree in every type parameter. */
bool hone_same_types(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b);

/* Whether a type parameter gives the argument's type. */
static inline bool hone_argument_has_tuned_type(const struct hone_argument *argument)
{
    return argument->type_axis && hone_is_type_parameter(argument->type_axis);
}

/* The type that the reference has for an argument. */
struct hone_type hone_reference_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                     const hone_choice *point);

/* The float kind that an argument has at a point, if that is narrower than the reference's; else HONE_UNROUNDED. */
enum hone_type_kind hone_argument_rounding(const struct hone_problem *problem, const struct hone_argument *argument,
                                           const hone_choice *point);

/* The coarsest float kind that a point may compute in: among its type parameters that no argument has, or among all if
 * there are none such. No kernel computes in 8 bits. HONE_TYPE_FLOAT64 if that leaves none. */
enum hone_type_kind hone_working_kind(const struct hone_problem *problem, const hone_choice *point);

/* `kind`, or the float kind `other` if `kind` is a float with a longer mantissa. */
static inline enum hone_type_kind hone_coarser_kind(enum hone_type_kind kind, enum hone_type_kind other)
{
    return hone_type_traits[kind].mantissa_bits > hone_type_traits[other].mantissa_bits ? other : kind;
}

#endif
