#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/problem/plan.h"
#include "core/problem/precision.h"
#include "core/problem/scalar.h"
#include "io/problem/dataset.h"
#include "io/problem/reader.h"

/* For the spaces of all variants together. Reading a problem cannot be interrupted, and every rank does it. */
static const double longest_listing_s = 0.5;

struct validation {
    struct hone_t1 *reader;
    const struct hone_problem *problem;
    struct hone_error *error;
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_value *slots;
    uint64_t *capacities; /* of each argument; 0 where it depends on the device */
    double deadline_s;
    struct hone_arena arena;
};

static bool validate_range(struct validation *validation, const struct hone_fill *fill, struct hone_type type)
{
    struct hone_environment environment = {.slots = validation->slots};
    struct hone_value low = hone_int(0), high = hone_int(1);
    char scalar[16];
    if ((fill->low && !hone_expr_number(fill->low, &environment, &low, validation->error)) ||
        (fill->high && !hone_expr_number(fill->high, &environment, &high, validation->error)))
        return false;
    double least = hone_value_real(low), end = hone_value_real(high);
    bool is_float = hone_type_traits[type.kind].is_float;
    bool has_numbers = hone_is_fp8(type.kind) ? hone_fp8_range(type.kind, least, end, &(double){0}, &(double){0})
                                              : (is_float ? least : ceil(least)) < end;
    if (!isfinite(end - least) || !has_numbers)
        return hone_fail(validation->error, HONE_FAULT_INPUT,
                         "no %s can be drawn from %g up to but not including %g; give a FillRange such as [0, 10]",
                         hone_type_traits[type.kind].name, least, end);
    if (!is_float && low.kind == HONE_VALUE_FLOAT)
        low = hone_float(ceil(least));
    if (!is_float)
        high =
            high.kind == HONE_VALUE_FLOAT ? hone_float(floor(nextafter(end, -INFINITY))) : hone_int(high.integer - 1);
    return hone_scalar_store_exactly(type.kind, low, scalar, validation->error) &&
           hone_scalar_store_exactly(type.kind, high, scalar, validation->error);
}

/* Tries the first and last elements, which show most slips, such as a division by i. A generator that reads other
 * arguments cannot be tried, as they are not filled yet. */
static bool validate_generator(struct validation *validation, const struct hone_fill *fill, uint64_t scalars)
{
    for (uint32_t a = 0; a < validation->problem->argument_count; a++)
        if (hone_expr_uses_array(fill->value, a))
            return true;
    const uint64_t ends[] = {0, scalars - 1};
    for (size_t e = 0; scalars > 0 && e < HONE_COUNT_OF(ends); e++) {
        struct hone_value number;
        validation->slots[validation->problem->element_slot] = hone_int((int64_t)ends[e]);
        if (!hone_expr_number(fill->value, &(struct hone_environment){.slots = validation->slots}, &number,
                              validation->error))
            return hone_fail_at(validation->error, "at i=%" PRIu64, ends[e]);
    }
    return true;
}

/* A data file must hold the argument's `elements`; an expected output may hold only the `compared` ones. */
static bool validate_file(struct validation *validation, const struct hone_fill *fill, struct hone_type type,
                          uint64_t elements, uint64_t compared)
{
    bool in_bytes = fill->kind == HONE_FILL_RAW || type.kind == HONE_TYPE_OTHER;
    uint64_t found = fill->file->size, each = in_bytes ? hone_type_bytes(type) : hone_value_lanes(type);
    if (fill->kind == HONE_FILL_HDF && !hone_dataset_values(fill, type, &found, validation->error))
        return false;
    return !elements || found == elements * each || found == compared * each ||
           hone_fail(validation->error, HONE_FAULT_INPUT,
                     "%s holds %" PRIu64 " %s, and %" PRIu64 " elements take %" PRIu64
                     "; correct the Size, the Type or the file",
                     fill->file->name, found, in_bytes ? "bytes" : "numbers", elements, elements * each);
}

static bool validate_fill(struct validation *validation, const struct hone_fill *fill, struct hone_type type,
                          uint64_t elements, uint64_t compared)
{
    char unit[16];
    switch (fill->kind) {
    case HONE_FILL_CONSTANT:
        return hone_element_evaluate(fill->value, hone_constant_unit(type),
                                     &(struct hone_environment){.slots = validation->slots}, unit, validation->error);
    case HONE_FILL_RANDOM:
    case HONE_FILL_SORTED:
        return validate_range(validation, fill, type);
    case HONE_FILL_GENERATOR:
        return validate_generator(validation, fill, compared * hone_value_lanes(type));
    case HONE_FILL_RAW:
    case HONE_FILL_HDF:
        break;
    }
    return validate_file(validation, fill, type, elements, compared);
}

static uint64_t count_compared(const struct validation *validation, const struct hone_check *check, uint64_t elements)
{
    int64_t count;
    struct hone_error ignored; /* planning reports it */
    const struct hone_fill *fill = check->reference_fill;
    if (check->reduce == HONE_REDUCE_SUM && fill->file)
        return 1;
    if (check->count && hone_expr_integer(check->count, validation->slots, &count, &ignored) && count > 0)
        return HONE_MIN((uint64_t)count, elements);
    return elements;
}

/* A capture has the data of the defaults, where a Size may be less than the largest. */
static uint64_t count_captured(const struct validation *validation, const struct hone_argument *argument,
                               uint64_t elements)
{
    int64_t count;
    struct hone_error ignored; /* planning reports it */
    bool is_known = validation->problem->is_captured && argument->fill.kind == HONE_FILL_HDF && argument->size &&
                    hone_expr_integer(argument->size, validation->slots, &count, &ignored);
    return is_known ? HONE_MIN((uint64_t)count, elements) : elements;
}

static bool validate_argument(struct validation *validation, uint32_t a)
{
    const struct hone_problem *problem = validation->problem;
    const struct hone_argument *argument = &problem->arguments[a];
    struct hone_type type = hone_reference_type(problem, argument, validation->point);
    uint64_t *elements = &validation->capacities[a];
    if (argument->memory == HONE_MEMORY_SCALAR && argument->fill.kind == HONE_FILL_RANDOM)
        return validate_range(validation, &argument->fill, type) ||
               hone_fail_at(validation->error, "%s", argument->place);
    if (!hone_argument_has_buffer(argument))
        return true;
    if (!hone_argument_capacity(problem, argument, validation->point, NULL, elements, validation->error))
        return false;
    if (*elements == 0)
        return hone_fail(validation->error, HONE_FAULT_INPUT, "%s.Size: it is 0; give at least one element",
                         argument->place);
    if (hone_problem_uses_limits(problem, argument->size))
        *elements = 0;
    uint64_t captured = count_captured(validation, argument, *elements);
    if (!validate_fill(validation, &argument->fill, type, *elements, captured))
        return hone_fail_at(validation->error, "%s (%s)", argument->place, argument->name);
    if (argument->check.captured_fill &&
        !validate_fill(validation, argument->check.captured_fill, type, *elements, captured))
        return hone_fail_at(validation->error, "%s: KernelSpecification.CapturedOutputs (%s)", problem->path,
                            argument->name);
    return !argument->check.reference_fill ||
           validate_fill(validation, argument->check.reference_fill, type, *elements,
                         count_compared(validation, &argument->check, *elements)) ||
           hone_fail_at(validation->error, "%s: KernelSpecification.ReferenceArguments (%s)", problem->path,
                        argument->name);
}

static bool validate_swaps(struct validation *validation, const struct hone_step *steps, uint32_t count)
{
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        for (uint32_t s = 0; s < step->swap_count; s++) {
            struct hone_swap swap = step->swaps[s];
            if (validation->capacities[swap.first] != validation->capacities[swap.second])
                return hone_fail(validation->error, HONE_FAULT_INPUT,
                                 "%s.Swap: %s and %s differ in Size; give them the same", step->place,
                                 validation->problem->arguments[swap.first].name,
                                 validation->problem->arguments[swap.second].name);
        }
        if (!step->kernel && !validate_swaps(validation, step->steps, step->step_count))
            return false;
    }
    return true;
}

/* A point that cannot be launched (HONE_FAULT_REFUSED) becomes an `unsupported` row, so it is no fault of the file. */
static bool validate_program(struct validation *validation, const struct hone_program *program)
{
    struct hone_source source;
    bool planned = hone_plan_source(validation->problem, program, validation->point, NULL, &validation->arena, &source,
                                    validation->error);
    hone_arena_clear(&validation->arena);
    return planned || validation->error->fault == HONE_FAULT_REFUSED;
}

static bool validate_data(struct validation *validation)
{
    const struct hone_problem *problem = validation->problem;
    const struct hone_program *reference = problem->reference_kernel;
    hone_problem_bind(problem, validation->point, NULL, validation->slots);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (!validate_argument(validation, a))
            return false;
    return validate_swaps(validation, problem->program.steps, problem->program.step_count) &&
           (!reference || validate_swaps(validation, reference->steps, reference->step_count));
}

static bool validate_workload(struct validation *validation)
{
    const struct hone_problem *problem = validation->problem;
    if (validate_data(validation))
        return validate_program(validation, &problem->program) &&
               (!problem->reference_kernel || validate_program(validation, problem->reference_kernel));
    struct hone_bytes where = {0};
    hone_layout_format(&problem->layout, validation->point, problem->layout.parameter_count, problem->layout.count,
                       &where);
    if (where.size)
        hone_fail(validation->error, validation->error->fault, "%s (at %s)", validation->error->message, where.data);
    hone_bytes_free(&where);
    return false;
}

/* The first condition that the point breaks. A condition whose parameters are all keys of `named`, or types, is
 * skipped. */
static const struct hone_condition *find_broken(struct validation *validation, json_t *named)
{
    const struct hone_problem *problem = validation->problem;
    hone_problem_bind(problem, validation->point, NULL, validation->slots);
    for (uint32_t c = 0; c < problem->condition_count; c++) {
        const struct hone_condition *condition = &problem->conditions[c];
        bool holds, counts = !named;
        struct hone_error ignored;
        for (uint32_t d = 0; !counts && d < problem->layout.parameter_count; d++)
            counts = hone_expr_uses(condition->expr, d, 1) &&
                     !json_object_get(named, problem->layout.dimensions[d].name) &&
                     !hone_is_type_parameter(&problem->layout.dimensions[d]);
        if (counts && (!hone_expr_truth(condition->expr, validation->slots, &holds, &ignored) || !holds))
            return condition;
    }
    return NULL;
}

/* A Baseline may break a condition with the values that it gives, but not with the Default of a parameter it omits. */
static bool validate_baseline(struct validation *validation)
{
    struct hone_t1 *reader = validation->reader;
    struct hone_node node = hone_t1_member(reader, reader->specification, "Baseline");
    memcpy(validation->point, reader->problem->baseline, reader->problem->layout.parameter_count * sizeof(hone_choice));
    const struct hone_condition *broken = find_broken(validation, node.json);
    return !broken ||
           hone_t1_fail(reader, node,
                        "with the Default of each other parameter it breaks the condition `%s`; give the values of "
                        "that condition's parameters too",
                        hone_expr_text(broken->expr));
}

/* Making the space can be slow, so it is done only if the Default values break a condition and others must be found.
 * If none are found in time, the point stays broken, and the command that needs the space looks for longer. */
static bool move_to_defaults(struct validation *validation, uint32_t variant)
{
    const struct hone_problem *problem = validation->problem;
    for (uint32_t d = 0; d < problem->layout.parameter_count; d++)
        validation->point[d] = problem->layout.dimensions[d].preferred;
    if (!find_broken(validation, NULL))
        return true;
    struct hone_space_spec spec = hone_problem_space_spec(problem, variant, (struct hone_shard){0});
    spec.deadline_s = validation->deadline_s;
    struct hone_error failure;
    struct hone_space *space = hone_space_create(&spec, &failure);
    if (!space)
        return failure.fault != HONE_FAULT_INPUT || hone_fail(validation->error, failure.fault, "%s", failure.message);
    hone_problem_defaults(problem, space, variant, validation->point);
    hone_space_destroy(space);
    return true;
}

bool hone_t1_validate(struct hone_t1 *reader)
{
    const struct hone_problem *problem = reader->problem;
    struct validation validation = {
        .reader = reader,
        .problem = problem,
        .error = reader->error,
        .slots = hone_arena_alloc(&reader->scratch, problem->slot_count, sizeof *validation.slots),
        .capacities = hone_arena_alloc(&reader->scratch, problem->argument_count, sizeof *validation.capacities),
        .deadline_s = hone_now_s() + longest_listing_s,
    };
    uint32_t cases = hone_layout_case_count(&problem->layout);
    for (uint32_t workload = 0; workload < hone_layout_workload_count(&problem->layout); workload++) {
        hone_layout_set_workload(&problem->layout, workload, validation.point);
        if (workload % cases == 0 && ((problem->baseline && !validate_baseline(&validation)) ||
                                      !move_to_defaults(&validation, workload / cases)))
            return false;
        if (!find_broken(&validation, NULL) && !validate_workload(&validation))
            return false;
    }
    return true;
}
