#include "engine/measure/launches.h"

#include <inttypes.h>
#include <string.h>

#include "core/problem/bindings.h"

/* What is known of one of the plan's kernels while its launches are examined. */
struct examined {
    struct hone_kernel_info info;
    const struct hone_shape *prepared; /* the last shape that it was prepared for */
    struct hone_residency residency;
};

static bool is_prepared_for(const struct hone_shape *a, const struct hone_shape *b)
{
    return a && memcmp(a->block, b->block, sizeof a->block) == 0 &&
           memcmp(a->cluster, b->cluster, sizeof a->cluster) == 0 && a->shared_bytes == b->shared_bytes &&
           a->cooperative == b->cooperative;
}

static bool prepare(const struct hone_launches *launches, uint32_t k, struct examined *kernel,
                    const struct hone_shape *shape, struct hone_error *error)
{
    if (is_prepared_for(kernel->prepared, shape))
        return true;
    kernel->prepared = shape;
    return launches->handle->ops->prepare(launches->handle->device, launches->kernels[k], shape, &kernel->residency,
                                          error);
}

static bool fit_residency(const struct hone_launches *launches, const struct hone_launch *launch,
                          struct examined *kernel, struct hone_error *error)
{
    const struct hone_shape *shape = &launch->shape;
    uint64_t cluster = hone_volume(shape->cluster);
    if (!shape->shared_bytes && !cluster && !shape->cooperative)
        return true;
    if (!prepare(launches, launch->kernel, kernel, shape, error))
        return false;
    if (cluster > 1 && cluster > kernel->residency.cluster_blocks)
        return hone_fail(error, HONE_FAULT_REFUSED,
                         "a cluster has %" PRIu64 " blocks, and the limit for this kernel is %" PRIu64, cluster,
                         kernel->residency.cluster_blocks);
    if (shape->cooperative && hone_volume(shape->grid) > kernel->residency.blocks)
        return hone_fail(error, HONE_FAULT_REFUSED,
                         "a cooperative grid has %" PRIu64 " blocks, and the limit of co-resident blocks is %" PRIu64,
                         hone_volume(shape->grid), kernel->residency.blocks);
    return true;
}

static bool fit_limits(struct hone_launches *launches, uint32_t l, struct examined *kernel, struct hone_error *error)
{
    const struct hone_launch *launch = &launches->plan->launches[l];
    const struct hone_kernel_info *info = &kernel->info;
    uint64_t threads = hone_volume(launch->shape.block), dynamic = launch->shape.shared_bytes;
    for (uint32_t i = 0; i < launch->binding_count; i++)
        dynamic += launches->operands.of_launch[l][i].kind == HONE_OPERAND_LOCAL
                       ? launches->operands.of_launch[l][i].bytes
                       : 0;
    launches->registers = HONE_MAX(launches->registers, info->registers);
    launches->local_bytes = HONE_MAX(launches->local_bytes, info->local_bytes);
    launches->shared_bytes = HONE_MAX(launches->shared_bytes, info->shared_bytes + dynamic);

    if (info->block_threads && threads > info->block_threads) {
        hone_fail(error, HONE_FAULT_REFUSED,
                  "a block has %" PRIu64 " threads, and the limit for this kernel is %" PRIu64, threads,
                  info->block_threads);
        return info->registers && hone_fail(error, HONE_FAULT_REFUSED,
                                            "%s, by its %" PRIu32 " registers for each thread or its launch bounds",
                                            error->message, info->registers);
    }
    const int64_t *limits = launches->handle->info.limits;
    uint64_t most = (uint64_t)HONE_MAX(limits[HONE_LIMIT_SHARED_BYTES], limits[HONE_LIMIT_SHARED_OPT_IN_BYTES]);
    if (info->shared_bytes + dynamic > most)
        return hone_fail(error, HONE_FAULT_REFUSED,
                         "a block needs %" PRIu64 " bytes of shared memory (%" PRIu64 " static, %" PRIu64
                         " dynamic), and the limit is %" PRIu64,
                         info->shared_bytes + dynamic, info->shared_bytes, dynamic, most);
    return fit_residency(launches, launch, kernel, error);
}

static bool name_kernel(const struct hone_launches *launches, uint32_t k, struct hone_error *error)
{
    return error->fault == HONE_FAULT_REFUSED && launches->plan->kernel_count > 1 &&
           hone_fail_at(error, "%s", launches->plan->kernels[k]);
}

static bool fit_launches(struct hone_launches *launches, struct examined *kernels, struct hone_error *error)
{
    const struct hone_plan *plan = launches->plan;
    for (uint32_t l = 0; l < plan->launch_count; l++) {
        const struct hone_launch *launch = &plan->launches[l];
        if (!hone_program_is_called(launches->program) && !fit_limits(launches, l, &kernels[launch->kernel], error))
            return name_kernel(launches, launch->kernel, error);
    }
    return true;
}

static bool find_symbols(struct hone_launches *launches, uint32_t f, const struct hone_binary *binary,
                         struct hone_error *error)
{
    const struct hone_problem *problem = launches->buffers->problem;
    const struct hone_device_handle *handle = launches->handle;
    const struct hone_plan_file *file = &launches->plan->files[f];
    for (uint32_t a = 0, index = file->kernel_count; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        bool is_symbol = argument->memory == HONE_MEMORY_SYMBOL, is_declared = file->program->declares[a];
        if (!is_symbol && !argument->fills_symbol)
            continue;
        const char *lowered = is_declared ? hone_binary_name(binary, index++) : NULL;
        uint64_t room = 0;
        uint64_t bytes = launches->plan->extents[a].elements *
                         hone_type_bytes(hone_argument_type(problem, argument, launches->plan->point));
        struct hone_buffer *buffer =
            handle->ops->symbol(handle->device, launches->modules[f], lowered ? lowered : argument->name, &room);
        if (is_declared && !buffer && launches->program == &problem->program)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: %s has no variable %s; declare it at file scope, or make the argument a Vector",
                             argument->place, file->program->path, argument->name);
        if (is_symbol && buffer && bytes > room)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: %s has %" PRIu64 " bytes, and the variable of that name %" PRIu64
                             "; give it the variable's Type and Size",
                             argument->place, argument->name, bytes, room);
        if (buffer && bytes)
            launches->symbols[launches->symbol_count++] = (struct hone_symbol){a, buffer, HONE_MIN(bytes, room)};
    }
    return true;
}

static bool load_file(struct hone_launches *launches, uint32_t f, const struct hone_binary *binary,
                      struct examined *kernels, struct hone_error *error)
{
    const struct hone_device_handle *handle = launches->handle;
    const struct hone_plan_file *file = &launches->plan->files[f];
    launches->modules[f] = handle->ops->load(handle->device, binary, error);
    if (!launches->modules[f])
        return false;
    launches->module_count++;
    for (uint32_t own = 0, k = file->first_kernel; own < file->kernel_count; own++, k++) {
        launches->kernels[k] = handle->ops->kernel(handle->device, launches->modules[f], hone_binary_name(binary, own),
                                                   &kernels[k].info, error);
        if (!launches->kernels[k])
            return false;
    }
    return find_symbols(launches, f, binary, error);
}

bool hone_launches_open(struct hone_launches *launches, const struct hone_binary *binary, struct hone_arena *arena,
                        struct hone_error *error)
{
    const struct hone_problem *problem = launches->buffers->problem;
    const struct hone_plan *plan = launches->plan;
    struct examined *kernels = hone_arena_alloc(arena, plan->kernel_count, sizeof *kernels);
    launches->modules = hone_arena_alloc(arena, plan->file_count, sizeof(struct hone_module *));
    launches->kernels = hone_arena_alloc(arena, plan->kernel_count, sizeof(struct hone_kernel *));
    launches->symbols =
        hone_arena_alloc(arena, (size_t)plan->file_count * problem->argument_count, sizeof *launches->symbols);
    if (!hone_bindings_fit(problem, plan, binary, error) ||
        !hone_operands_bind(&launches->operands, NULL, arena, error))
        return false;
    for (uint32_t f = 0; f < plan->file_count; f++, binary = binary->next)
        if (!load_file(launches, f, binary, kernels, error))
            return false;
    return fit_launches(launches, kernels, error);
}

void hone_launches_close(struct hone_launches *launches)
{
    while (launches->module_count)
        launches->handle->ops->unload(launches->handle->device, launches->modules[--launches->module_count]);
    hone_operands_release(&launches->operands);
}

static bool copy_symbol(const struct hone_launches *launches, const struct hone_symbol *symbol, bool into,
                        struct hone_error *error)
{
    struct hone_address variable = {symbol->buffer, 0};
    struct hone_address argument = {launches->operands.passed[symbol->argument], HONE_BAND_BYTES};
    return launches->handle->ops->copy(launches->handle->device, into ? variable : argument, into ? argument : variable,
                                       symbol->bytes, error);
}

bool hone_launches_fill_symbols(const struct hone_launches *launches, struct hone_error *error)
{
    for (const struct hone_symbol *s = launches->symbols; s < launches->symbols + launches->symbol_count; s++)
        if (!copy_symbol(launches, s, true, error))
            return false;
    return true;
}

bool hone_launches_queue(const struct hone_launches *launches, uint32_t launch, struct hone_error *error)
{
    const struct hone_launch *planned = &launches->plan->launches[launch];
    return launches->handle->ops->launch(launches->handle->device, launches->kernels[planned->kernel], &planned->shape,
                                         launches->operands.of_launch[launch], planned->binding_count, error) ||
           name_kernel(launches, planned->kernel, error);
}

bool hone_launches_fetch_symbols(const struct hone_launches *launches, struct hone_error *error)
{
    for (const struct hone_symbol *s = launches->symbols; s < launches->symbols + launches->symbol_count; s++) {
        const struct hone_argument *argument = &launches->buffers->problem->arguments[s->argument];
        if (argument->memory == HONE_MEMORY_SYMBOL && (argument->check.enabled || argument->field_count) &&
            !copy_symbol(launches, s, false, error))
            return false;
    }
    return true;
}
