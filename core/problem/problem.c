#include "core/problem/problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/architecture.h"
#include "core/problem/struct_layout.h"

const char *const hone_view_keys[HONE_VIEW_KEY_COUNT] = {
    "Offset", "Sizes", "Strides", "Box", "ElementStrides", "Swizzle", "Interleave", "L2Promotion", "NanFill",
};

const char *const hone_size_macros[HONE_SIZE_MACRO_COUNT] = {
    "block_size_x", "block_size_y", "block_size_z", "grid_size_x", "grid_size_y", "grid_size_z",
};

/* Far beyond any memory, and small enough that a size in bytes cannot overflow. */
static const int64_t most_elements = INT64_C(1) << 42;

void hone_problem_destroy(struct hone_problem *problem)
{
    if (!problem)
        return;
    hone_snapshot_free(&problem->snapshot);
    hone_arena_clear(&problem->arena);
    free(problem);
}

void hone_problem_bind(const struct hone_problem *problem, const hone_choice *point,
                       const struct hone_device_info *device, struct hone_value *slots)
{
    for (uint32_t d = 0; d < problem->layout.count; d++)
        slots[d] = problem->layout.dimensions[d].values[point[d]];
    for (uint32_t s = problem->layout.count; s < problem->slot_count; s++)
        slots[s] = hone_int(0);
    for (uint32_t l = 0; l < HONE_LIMIT_COUNT; l++)
        slots[problem->limit_slot + l] = hone_int(device ? device->limits[l] : hone_typical_limits[l]);
}

struct hone_space_spec hone_problem_space_spec(const struct hone_problem *problem, uint32_t variant,
                                               struct hone_shard shard)
{
    return (struct hone_space_spec){&problem->layout, problem->conditions, problem->condition_count, variant,
                                    .shard = shard};
}

struct hone_space *hone_problem_space(const struct hone_problem *problem, uint32_t variant, struct hone_shard shard,
                                      struct hone_error *error)
{
    struct hone_space_spec spec = hone_problem_space_spec(problem, variant, shard);
    return hone_space_create(&spec, error);
}

bool hone_problem_repeats_space(const struct hone_problem *problem, uint32_t variant)
{
    bool repeats = variant % hone_layout_sibling_count(&problem->layout) > 0;
    for (uint32_t c = 0; repeats && c < problem->condition_count; c++)
        repeats = !hone_problem_uses_runtime(problem, problem->conditions[c].expr);
    return repeats;
}

void hone_problem_defaults(const struct hone_problem *problem, const struct hone_space *space, uint32_t variant,
                           hone_choice *point)
{
    const struct hone_layout *layout = &problem->layout;
    hone_choice wanted[HONE_MAX_DIMENSIONS] = {0};
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        point[d] = wanted[d] = layout->dimensions[d].preferred;
    hone_space_nearest(space, wanted, point);
    hone_layout_set_workload(layout, variant * hone_layout_case_count(layout), point);
}

bool hone_problem_uses_runtime(const struct hone_problem *problem, const struct hone_expr *expr)
{
    uint32_t count = problem->layout.count - problem->runtime_slot;
    return expr && count && hone_expr_uses(expr, problem->runtime_slot, count);
}

bool hone_problem_uses_limits(const struct hone_problem *problem, const struct hone_expr *expr)
{
    return expr && hone_expr_uses(expr, problem->limit_slot, HONE_LIMIT_COUNT);
}

bool hone_problem_has_checks(const struct hone_problem *problem)
{
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (problem->arguments[a].check.enabled)
            return true;
    return false;
}

struct hone_type hone_argument_type(const struct hone_problem *problem, const struct hone_argument *argument,
                                    const hone_choice *point)
{
    const struct hone_dimension *axis = argument->type_axis;
    if (argument->field_count)
        return (struct hone_type){.kind = HONE_TYPE_OTHER,
                                  .lanes = (uint32_t)hone_struct_footprint(problem, argument, point).bytes};
    if (axis)
        return axis->types[point[axis - problem->layout.dimensions]];
    return argument->type.lanes ? argument->type
                                : hone_argument_type(problem, &problem->arguments[argument->viewed], point);
}

bool hone_argument_elements(const struct hone_argument *argument, const struct hone_value *slots, uint64_t *elements,
                            struct hone_error *error)
{
    int64_t size = 1;
    if (argument->size && !hone_expr_integer(argument->size, slots, &size, error))
        return hone_fail_at(error, "%s.Size", argument->place);
    if (size < 0 || size > most_elements)
        return hone_fail(error, HONE_FAULT_INPUT, "%s.Size: it is %" PRId64 "; give a number of elements up to 2**42",
                         argument->place, size);
    *elements = (uint64_t)size;
    return true;
}

/* A walk over all combinations of the parameters that a Size uses. */
struct size_search {
    const struct hone_problem *problem;
    const struct hone_argument *argument;
    struct hone_value *slots;
    uint32_t used[HONE_MAX_DIMENSIONS], used_count;
    const struct hone_expr **conditions; /* those that the combination alone decides */
    uint32_t condition_count;
    uint64_t largest;
    bool found;
    struct hone_error *error;
};

static void try_slots(struct size_search *search, const struct hone_value *slots)
{
    uint64_t elements = 0;
    if (hone_argument_elements(search->argument, slots, &elements, search->error)) {
        search->largest = HONE_MAX(search->largest, elements);
        search->found = true;
    }
}

/* The reference may be any configuration, with other types. */
static void try_size(struct size_search *search)
{
    const struct hone_problem *problem = search->problem;
    struct hone_value *widened = NULL;
    try_slots(search, search->slots);
    for (uint32_t u = 0; u < search->used_count; u++) {
        const struct hone_dimension *parameter = &problem->layout.dimensions[search->used[u]];
        if (!hone_is_type_parameter(parameter))
            continue;
        widened = widened ? widened : hone_duplicate(search->slots, problem->slot_count, sizeof *widened);
        widened[search->used[u]] = parameter->values[parameter->reference];
    }
    if (widened)
        try_slots(search, widened);
    free(widened);
}

static void try_combinations(struct size_search *search, uint32_t depth)
{
    if (depth < search->used_count) {
        const struct hone_dimension *parameter = &search->problem->layout.dimensions[search->used[depth]];
        for (hone_choice c = 0; c < parameter->count; c++) {
            search->slots[search->used[depth]] = parameter->values[c];
            try_combinations(search, depth + 1);
        }
        return;
    }
    for (uint32_t c = 0; c < search->condition_count; c++) {
        bool holds;
        struct hone_error ignored;
        if (hone_expr_truth(search->conditions[c], search->slots, &holds, &ignored) && !holds)
            return;
    }
    try_size(search);
}

static void gather_conditions(struct size_search *search, const struct hone_condition *conditions, uint32_t count)
{
    for (uint32_t c = 0; c < count; c++) {
        bool decided = !hone_problem_uses_limits(search->problem, conditions[c].expr);
        for (uint32_t d = 0; decided && d < search->problem->layout.parameter_count; d++)
            decided = !hone_expr_uses(conditions[c].expr, d, 1) || hone_expr_uses(search->argument->size, d, 1);
        if (decided)
            search->conditions[search->condition_count++] = conditions[c].expr;
    }
}

bool hone_argument_capacity(const struct hone_problem *problem, const struct hone_argument *argument,
                            const hone_choice *point, const struct hone_device_info *device, uint64_t *elements,
                            struct hone_error *error)
{
    const struct hone_layout *layout = &problem->layout;
    struct hone_error last = {0};
    struct size_search search = {.problem = problem, .argument = argument, .error = &last};
    double combinations = 1;
    for (uint32_t d = 0; argument->size && d < layout->parameter_count; d++) {
        if (hone_expr_uses(argument->size, d, 1)) {
            search.used[search.used_count++] = d;
            combinations *= layout->dimensions[d].count;
        }
    }
    if (combinations > HONE_MAX_SIZE_COMBINATIONS)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s.Size: its parameters have more than %d combinations; bound it with max(PARAMETER)",
                         argument->place, HONE_MAX_SIZE_COMBINATIONS);

    search.slots = hone_alloc(problem->slot_count, sizeof *search.slots);
    search.conditions = hone_alloc(problem->condition_count + problem->late_condition_count, sizeof(void *));
    hone_problem_bind(problem, point, device, search.slots);
    try_size(&search);
    if (search.used_count) {
        gather_conditions(&search, problem->conditions, problem->condition_count);
        gather_conditions(&search, problem->late_conditions, problem->late_condition_count);
        try_combinations(&search, 0);
    }
    if (search.used_count && problem->baseline) {
        for (uint32_t d = 0; d < layout->parameter_count; d++)
            search.slots[d] = layout->dimensions[d].values[problem->baseline[d]];
        try_size(&search);
    }
    free(search.conditions);
    free(search.slots);
    *elements = search.largest;
    return search.found || hone_fail(error, last.fault, "%s", last.message);
}
