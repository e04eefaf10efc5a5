#include "core/problem/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/conditions.h"
#include "core/problem/precision.h"
#include "core/problem/spell.h"
#include "core/problem/step.h"

/* Repetitions that launch nothing cost time too. */
static const uint64_t most_repetitions = UINT64_C(10) * HONE_MAX_LAUNCHES;

struct planner {
    const struct hone_problem *problem;
    const struct hone_program *program;
    const hone_choice *point;
    const struct hone_device_info *device;
    struct hone_arena *arena;
    struct hone_error *error;

    struct hone_value *slots;
    struct hone_extent *extents;
    struct hone_packer packer;
    struct hone_packed *stored;
    struct hone_launch *launches;
    size_t launch_count, launch_capacity;
    const char **kernels;
    size_t kernel_count, kernel_capacity;
    struct hone_plan_file *files; /* for each link of the program, until the unused ones are dropped */
    uint32_t file_count;
    uint64_t repetitions;
};

static bool measure_argument(struct planner *planner, uint32_t a)
{
    const struct hone_argument *argument = &planner->problem->arguments[a];
    struct hone_extent *extent = &planner->extents[a];
    extent->holder = a;
    extent->rounding = hone_argument_rounding(planner->problem, argument, planner->point);
    if (!hone_argument_elements(argument, planner->slots, &extent->elements, planner->error))
        return false;
    int64_t count = (int64_t)extent->elements;
    if (argument->check.count && !hone_expr_integer(argument->check.count, planner->slots, &count, planner->error))
        return hone_fail_at(planner->error, "%s.Check.Count", argument->place);
    if (count < 0 || (uint64_t)count > extent->elements)
        return hone_fail(planner->error, HONE_FAULT_INPUT,
                         "%s.Check.Count: it is %" PRId64 ", and %s has %" PRIu64 " elements; keep it within the Size",
                         argument->place, count, argument->name, extent->elements);
    extent->checked_elements = (uint64_t)count;
    return true;
}

/* It adds one only for list_kernels, when those of the step's file end the list. */
static uint32_t number_kernel(struct planner *planner, const struct hone_step *step)
{
    struct hone_bytes name = {0};
    hone_spell_pattern(step->kernel, true, &planner->problem->layout, planner->point, planner->program->language,
                       &name);
    struct hone_plan_file *file = &planner->files[step->file];
    uint32_t k = file->first_kernel;
    while (k < planner->kernel_count && strcmp(planner->kernels[k], hone_bytes_text(&name)) != 0)
        k++;
    if (k == planner->kernel_count) {
        *HONE_APPEND(planner->kernels, planner->kernel_count, planner->kernel_capacity) =
            hone_arena_strdup(planner->arena, hone_bytes_text(&name));
        file->kernel_count++;
    }
    hone_bytes_free(&name);
    return k;
}

static bool is_taken(struct planner *planner, const struct hone_step *step, bool *taken)
{
    *taken = true;
    return !step->when || hone_expr_truth(step->when, planner->slots, taken, planner->error) ||
           hone_fail_at(planner->error, "%s.When", step->place);
}

/* Lists every kernel of a file that some value of the Runtime axes may launch. */
static void list_kernels(struct planner *planner, const struct hone_step *steps, uint32_t count, uint32_t file)
{
    const struct hone_problem *problem = planner->problem;
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        bool taken = true;
        struct hone_error ignored; /* the step may never be reached; if it is, planning it reports the fault */
        if (step->when && !hone_problem_uses_runtime(problem, step->when) &&
            !hone_expr_uses(step->when, problem->index_slot, HONE_MAX_NESTING) &&
            (!hone_expr_truth(step->when, planner->slots, &taken, &ignored) || !taken))
            continue;
        if (!step->kernel)
            list_kernels(planner, step->steps, step->step_count, file);
        else if (step->file == file)
            number_kernel(planner, step);
    }
}

static void list_files(struct planner *planner)
{
    for (const struct hone_program *link = planner->program; link; link = link->next)
        planner->file_count++;
    planner->files = hone_arena_alloc(planner->arena, planner->file_count, sizeof *planner->files);
    const struct hone_program *link = planner->program;
    for (uint32_t f = 0; link; f++, link = link->next) {
        planner->files[f] = (struct hone_plan_file){link, .first_kernel = (uint32_t)planner->kernel_count};
        list_kernels(planner, link->steps, link->step_count, f);
    }
}

/* Returns how many are left. */
static uint32_t drop_unused_files(struct planner *planner)
{
    uint32_t kept = 0;
    for (uint32_t f = 0; f < planner->file_count; f++)
        if (planner->files[f].kernel_count)
            planner->files[kept++] = planner->files[f];
    return kept;
}

static bool bind_arguments(struct planner *planner, const struct hone_step *step, struct hone_launch *launch,
                           uint64_t *local_bytes)
{
    struct hone_binding *bindings = hone_arena_alloc(planner->arena, step->argument_count, sizeof *bindings);
    launch->bindings = bindings;
    for (uint32_t i = 0; i < step->argument_count; i++) {
        uint32_t a = step->arguments[i];
        const struct hone_argument *argument = &planner->problem->arguments[a];
        struct hone_binding binding = {.argument = a};
        if (argument->memory == HONE_MEMORY_LOCAL) {
            uint64_t each = hone_type_bytes(hone_argument_type(planner->problem, argument, planner->point));
            if (planner->program->language != HONE_LANGUAGE_OPENCL) {
                launch->shape.shared_bytes += planner->extents[a].elements * each;
                continue;
            }
            /* OpenCL takes no local argument of 0 bytes. */
            binding.packed.bytes = HONE_MAX(planner->extents[a].elements, 1) * each;
            *local_bytes += binding.packed.bytes;
        } else if (!hone_pack_passed(&planner->packer, a, &binding.packed)) {
            return false;
        }
        bindings[launch->binding_count++] = binding;
    }
    return true;
}

static bool plan_launch(struct planner *planner, const struct hone_step *step)
{
    if (planner->launch_count == HONE_MAX_LAUNCHES)
        return hone_fail(planner->error, HONE_FAULT_REFUSED, "it makes more than %d launches, which is hone's limit",
                         HONE_MAX_LAUNCHES);
    struct hone_launch launch = {.kernel = number_kernel(planner, step)};
    uint64_t local_bytes = 0;
    bool has_limits = planner->device && !hone_program_is_called(planner->program);
    if (!hone_step_shape(step, planner->slots, &launch.shape, planner->error) ||
        !bind_arguments(planner, step, &launch, &local_bytes) ||
        (has_limits && !hone_shape_fits(&launch.shape, local_bytes, planner->device, planner->error))) {
        if (planner->error->fault == HONE_FAULT_REFUSED && planner->kernel_count > 1)
            hone_fail_at(planner->error, "%s", planner->kernels[launch.kernel]);
        return false;
    }
    /* What precedes the first launch is hone's own work, which it must not overlap. */
    launch.shape.dependent &= planner->launch_count > 0;
    launch.shape.returns_time = planner->program->returns_time;
    *HONE_APPEND(planner->launches, planner->launch_count, planner->launch_capacity) = launch;
    return true;
}

static bool plan_steps(struct planner *planner, const struct hone_step *steps, uint32_t count, uint32_t depth);

static bool plan_group(struct planner *planner, const struct hone_step *group, uint32_t depth)
{
    int64_t repeat = 1;
    if (group->repeat && !hone_expr_integer(group->repeat, planner->slots, &repeat, planner->error))
        return hone_fail_at(planner->error, "%s.Repeat", group->place);
    if (repeat < 0)
        return hone_fail(planner->error, HONE_FAULT_REFUSED, "Repeat is %" PRId64 ", and the least is 0", repeat);
    for (int64_t index = 0; index < repeat; index++) {
        if (++planner->repetitions > most_repetitions)
            return hone_fail(planner->error, HONE_FAULT_REFUSED,
                             "its groups repeat more than %" PRIu64 " times, which is hone's limit", most_repetitions);
        planner->slots[planner->problem->index_slot + depth] = hone_int(index);
        if (!plan_steps(planner, group->steps, group->step_count, depth + 1))
            return false;
        for (const struct hone_swap *swap = group->swaps; swap < group->swaps + group->swap_count; swap++) {
            uint32_t holder = planner->extents[swap->first].holder;
            planner->extents[swap->first].holder = planner->extents[swap->second].holder;
            planner->extents[swap->second].holder = holder;
        }
    }
    return true;
}

static bool plan_steps(struct planner *planner, const struct hone_step *steps, uint32_t count, uint32_t depth)
{
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        bool taken;
        if (!is_taken(planner, step, &taken))
            return false;
        if (taken && !(step->kernel ? plan_launch(planner, step) : plan_group(planner, step, depth)))
            return false;
    }
    return true;
}

static bool check_type(const struct planner *planner, const struct hone_argument *argument)
{
    if (!planner->device || !planner->device->lacks_doubles ||
        hone_argument_type(planner->problem, argument, planner->point).kind != HONE_TYPE_FLOAT64)
        return true;
    return hone_fail(planner->error, HONE_FAULT_REFUSED, "%s is float64, and the device has no double precision",
                     argument->name);
}

static bool plan_program(struct planner *planner)
{
    const struct hone_program *program = planner->program;
    /* The conditions speak of the tuned kernel. A reference must run also where that one cannot. */
    if (program == &planner->problem->program &&
        !hone_late_conditions_hold(planner->problem, planner->point, planner->device, planner->error))
        return false;
    for (uint32_t a = 0; a < planner->problem->argument_count; a++)
        if (!check_type(planner, &planner->problem->arguments[a]) || !measure_argument(planner, a))
            return false;
    for (uint32_t a = 0; a < planner->problem->argument_count; a++) {
        const struct hone_argument *argument = &planner->problem->arguments[a];
        if (argument->field_count && hone_argument_has_buffer(argument) &&
            !hone_pack_stored(&planner->packer, a, &planner->stored[a]))
            return false;
    }
    list_files(planner);
    return plan_steps(planner, program->steps, program->step_count, 0) &&
           (planner->launch_count > 0 ||
            hone_fail(planner->error, HONE_FAULT_REFUSED, "it launches nothing: each When is false or Repeat is 0"));
}

bool hone_plan_create(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                      const struct hone_device_info *device, struct hone_arena *arena, struct hone_plan *plan,
                      struct hone_error *error)
{
    struct hone_error failure = {0};
    point = hone_program_point(problem, program, point, arena);
    struct planner planner = {
        .problem = problem,
        .program = program,
        .point = point,
        .device = device,
        .arena = arena,
        .error = &failure,
        .slots = hone_alloc(problem->slot_count, sizeof *planner.slots),
        .extents = hone_arena_alloc(arena, problem->argument_count, sizeof *planner.extents),
        .stored = hone_arena_alloc(arena, problem->argument_count, sizeof *planner.stored),
    };
    planner.packer = (struct hone_packer){problem, point, planner.slots, planner.extents, arena, &failure};
    hone_problem_bind(problem, point, device, planner.slots);
    bool planned = plan_program(&planner);
    if (planned) {
        *plan = (struct hone_plan){
            .point = point,
            .launches = hone_arena_duplicate(arena, planner.launches, planner.launch_count, sizeof *planner.launches),
            .launch_count = (uint32_t)planner.launch_count,
            .kernels = hone_arena_duplicate(arena, planner.kernels, planner.kernel_count, sizeof *planner.kernels),
            .kernel_count = (uint32_t)planner.kernel_count,
            .files = planner.files,
            .file_count = drop_unused_files(&planner),
            .extents = planner.extents,
            .stored = planner.stored,
        };
    } else if (failure.fault == HONE_FAULT_INPUT && problem->layout.count > 0) {
        struct hone_bytes where = {0};
        hone_layout_format(&problem->layout, point, 0, problem->layout.count, &where);
        hone_fail(&failure, failure.fault, "%s (at %s)", failure.message, hone_bytes_text(&where));
        hone_bytes_free(&where);
    }
    free(planner.kernels);
    free(planner.launches);
    free(planner.slots);
    return planned || hone_fail(error, failure.fault, "%s", failure.message);
}
