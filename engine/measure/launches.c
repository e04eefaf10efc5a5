#include "engine/measure/launches.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/base/random.h"

static const char *const operand_names[] = {
    [HONE_OPERAND_BUFFER] = "a pointer", [HONE_OPERAND_INTEGER] = "an integer", [HONE_OPERAND_FLOAT] = "a float",
    [HONE_OPERAND_BYTES] = "a value",    [HONE_OPERAND_LOCAL] = "local memory",
};

/* What is known of one of the plan's kernels while its launches are examined. */
struct examined {
    struct hone_kernel_info info;
    const struct hone_shape *prepared; /* the last shape that it was prepared for */
    struct hone_residency residency;
};

static struct hone_operand operand_of(const struct hone_launches *launches, const struct hone_binding *binding)
{
    const struct hone_problem *problem = launches->buffers->problem;
    const struct hone_argument *argument = &problem->arguments[binding->argument];
    if (argument->memory == HONE_MEMORY_LOCAL)
        return (struct hone_operand){.kind = HONE_OPERAND_LOCAL, .bytes = binding->bytes};
    if (argument->memory != HONE_MEMORY_SCALAR)
        return (struct hone_operand){
            HONE_OPERAND_BUFFER, {launches->passed[binding->argument], HONE_BAND_BYTES}, .bytes = sizeof(void *)};
    struct hone_type type = hone_argument_type(problem, argument, launches->point);
    bool is_float = hone_type_traits[type.kind].is_float;
    struct hone_operand operand = {HONE_OPERAND_BYTES, .value = binding->value, .bytes = binding->bytes};
    if (type.lanes == 1 && type.kind != HONE_TYPE_OTHER)
        operand.kind = is_float ? HONE_OPERAND_FLOAT : HONE_OPERAND_INTEGER;
    return operand;
}

/* A whole number may well be a count or a flag. */
static const void *nudge_scalar(const struct hone_launches *launches, const struct hone_binding *binding,
                                const struct hone_nudge *nudge, struct hone_arena *arena)
{
    const struct hone_problem *problem = launches->buffers->problem;
    double value =
        hone_scalar_load(hone_argument_type(problem, &problem->arguments[binding->argument], launches->point).kind,
                         binding->value)
            .real;
    uint64_t bits = 0;
    memcpy(&bits, binding->value, binding->bytes);
    if (isnormal(value) && value != floor(value))
        bits += (uint64_t)nudge->least + hone_mix(hone_mix(nudge->seed) + binding->argument) % nudge->span;
    return hone_arena_duplicate(arena, &bits, 1, sizeof bits);
}

void hone_launches_bind(struct hone_launches *launches, const struct hone_content *inputs, struct hone_arena *arena)
{
    const struct hone_plan *plan = launches->plan;
    launches->operands = hone_arena_alloc(arena, plan->launch_count, sizeof(struct hone_operand *));
    for (uint32_t l = 0; l < plan->launch_count; l++) {
        const struct hone_launch *launch = &plan->launches[l];
        struct hone_operand *operands = hone_arena_alloc(arena, launch->binding_count, sizeof *operands);
        for (uint32_t i = 0; i < launch->binding_count; i++) {
            const struct hone_binding *binding = &launch->bindings[i];
            operands[i] = operand_of(launches, binding);
            if (operands[i].kind == HONE_OPERAND_FLOAT && inputs && inputs[binding->argument].nudge.span)
                operands[i].value = nudge_scalar(launches, binding, &inputs[binding->argument].nudge, arena);
        }
        launches->operands[l] = operands;
    }
}

static bool is_memory(enum hone_operand_kind kind)
{
    return kind == HONE_OPERAND_BUFFER || kind == HONE_OPERAND_LOCAL;
}

static bool suits(const struct hone_formal *formal, const struct hone_operand *operand)
{
    if (is_memory(formal->kind) || (is_memory(operand->kind) && formal->kind != HONE_OPERAND_BYTES))
        return formal->kind == operand->kind;
    if (formal->bytes && formal->bytes != operand->bytes && operand->kind != HONE_OPERAND_LOCAL)
        return false;
    /* Kernels often take a 16-bit float as an integer. */
    return formal->kind == operand->kind || formal->kind == HONE_OPERAND_BYTES || operand->kind == HONE_OPERAND_BYTES ||
           (operand->kind == HONE_OPERAND_FLOAT && operand->bytes == 2);
}

static void describe(enum hone_operand_kind kind, uint64_t bytes, struct hone_bytes *text)
{
    hone_bytes_puts(text, operand_names[kind]);
    if (bytes && !is_memory(kind))
        hone_bytes_printf(text, " of %" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
}

static bool refuse_count(const struct hone_launches *launches, const struct hone_launch *launch, uint32_t formal_count,
                         struct hone_error *error)
{
    const struct hone_problem *problem = launches->buffers->problem;
    struct hone_bytes names = {0};
    for (uint32_t i = 0; i < launch->binding_count; i++)
        hone_bytes_printf(&names, "%s%s", i ? ", " : " (", problem->arguments[launch->bindings[i].argument].name);
    hone_fail(error, HONE_FAULT_INPUT,
              "%s: KernelSpecification.Arguments: %s takes %" PRIu32 " argument%s and is given %" PRIu32
              "%s%s; %s argument %" PRIu32 " of the kernel's signature",
              problem->path, launches->plan->kernels[launch->kernel], formal_count, formal_count == 1 ? "" : "s",
              launch->binding_count, hone_bytes_text(&names), names.size ? ")" : "",
              formal_count > launch->binding_count ? "list them all, up to" : "list none after", formal_count);
    hone_bytes_free(&names);
    return false;
}

static bool fit_formals(const struct hone_launches *launches, uint32_t l, const struct hone_kernel_info *info,
                        struct hone_error *error)
{
    const struct hone_launch *launch = &launches->plan->launches[l];
    if (info->formal_count != launch->binding_count)
        return refuse_count(launches, launch, info->formal_count, error);
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        const struct hone_argument *argument = &launches->buffers->problem->arguments[launch->bindings[i].argument];
        const struct hone_operand *operand = &launches->operands[l][i];
        if (suits(&info->formals[i], operand))
            continue;
        struct hone_bytes text = {0};
        describe(operand->kind, operand->bytes, &text);
        hone_bytes_printf(&text, ", and argument %" PRIu32 " of %s is ", i + 1,
                          launches->plan->kernels[launch->kernel]);
        describe(info->formals[i].kind, info->formals[i].bytes, &text);
        hone_fail(error, HONE_FAULT_INPUT, "%s: %s is %s; give it the kernel's %s, or put the arguments in its order",
                  argument->place, argument->name, hone_bytes_text(&text),
                  is_memory(operand->kind) || is_memory(info->formals[i].kind) ? "MemoryType" : "Type");
        hone_bytes_free(&text);
        return false;
    }
    return true;
}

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
        dynamic += launches->operands[l][i].kind == HONE_OPERAND_LOCAL ? launches->operands[l][i].bytes : 0;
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
        struct examined *kernel = &kernels[launch->kernel];
        if (kernel->info.has_formals && !fit_formals(launches, l, &kernel->info, error))
            return false;
        if (!hone_program_is_called(launches->program) && !fit_limits(launches, l, kernel, error))
            return name_kernel(launches, launch->kernel, error);
    }
    return true;
}

static bool find_symbols(struct hone_launches *launches, const struct hone_binary *binary, struct hone_error *error)
{
    const struct hone_problem *problem = launches->buffers->problem;
    const struct hone_device_handle *handle = launches->handle;
    for (uint32_t a = 0, index = launches->plan->kernel_count; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        bool is_symbol = argument->memory == HONE_MEMORY_SYMBOL;
        if (!is_symbol && !argument->fills_symbol)
            continue;
        const char *lowered = is_symbol ? hone_binary_name(binary, index++) : NULL;
        uint64_t room = 0;
        uint64_t bytes = launches->plan->extents[a].elements * hone_type_bytes(launches->buffers->arrays[a].type);
        struct hone_buffer *buffer =
            handle->ops->symbol(handle->device, launches->module, lowered ? lowered : argument->name, &room);
        if (is_symbol && !buffer && launches->program == &problem->program)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: %s has no variable %s; declare it at file scope, or make the argument a Vector",
                             argument->place, launches->program->path, argument->name);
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

bool hone_launches_open(struct hone_launches *launches, const struct hone_binary *binary, struct hone_arena *arena,
                        struct hone_error *error)
{
    const struct hone_device_handle *handle = launches->handle;
    const struct hone_plan *plan = launches->plan;
    struct examined *kernels = hone_arena_alloc(arena, plan->kernel_count, sizeof *kernels);
    launches->kernels = hone_arena_alloc(arena, plan->kernel_count, sizeof(struct hone_kernel *));
    hone_launches_bind(launches, NULL, arena);
    launches->symbols = hone_arena_alloc(arena, launches->buffers->problem->argument_count, sizeof *launches->symbols);
    launches->module = handle->ops->load(handle->device, binary, error);
    if (!launches->module)
        return false;
    for (uint32_t k = 0; k < plan->kernel_count; k++) {
        launches->kernels[k] =
            handle->ops->kernel(handle->device, launches->module, hone_binary_name(binary, k), &kernels[k].info, error);
        if (!launches->kernels[k])
            return false;
    }
    return find_symbols(launches, binary, error) && fit_launches(launches, kernels, error);
}

void hone_launches_close(struct hone_launches *launches)
{
    if (launches->module)
        launches->handle->ops->unload(launches->handle->device, launches->module);
    launches->module = NULL;
}

static bool copy_symbol(const struct hone_launches *launches, const struct hone_symbol *symbol, bool into,
                        struct hone_error *error)
{
    struct hone_address variable = {symbol->buffer, 0};
    struct hone_address argument = {launches->passed[symbol->argument], HONE_BAND_BYTES};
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
                                         launches->operands[launch], planned->binding_count, error) ||
           name_kernel(launches, planned->kernel, error);
}

bool hone_launches_fetch_symbols(const struct hone_launches *launches, struct hone_error *error)
{
    for (const struct hone_symbol *s = launches->symbols; s < launches->symbols + launches->symbol_count; s++) {
        const struct hone_argument *argument = &launches->buffers->problem->arguments[s->argument];
        if (argument->memory == HONE_MEMORY_SYMBOL && argument->check.enabled &&
            !copy_symbol(launches, s, false, error))
            return false;
    }
    return true;
}
