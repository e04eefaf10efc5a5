#include "engine/measure/operands.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "core/problem/bindings.h"

static struct hone_address start_of(const struct hone_operands *operands, uint32_t argument)
{
    return (struct hone_address){operands->passed[argument], HONE_BAND_BYTES};
}

static struct hone_address address_of(const struct hone_operands *operands, const struct hone_packed_part *part)
{
    struct hone_address address = start_of(operands, part->target);
    address.offset += part->offset;
    return address;
}

static bool put_address(const struct hone_operands *operands, const struct hone_packed_part *part, char *to,
                        struct hone_error *error)
{
    const struct hone_device_ops *ops = operands->handle->ops;
    const char *name = operands->problem->arguments[part->argument].name;
    if (part->tensor_map && !ops->encode_tensor_map)
        return hone_fail(error, HONE_FAULT_REFUSED, "%s is a tensor map, which only a CUDA kernel can take", name);
    if (part->tensor_map)
        return ops->encode_tensor_map(operands->handle->device, part->tensor_map, address_of(operands, part), to,
                                      error) ||
               hone_fail_at(error, "%s", name);
    uint64_t pointer = ops->pointer(address_of(operands, part));
    memcpy(to, &pointer, sizeof pointer);
    return true;
}

/* A whole number may well be a count or a flag. */
static void nudge_scalar(const struct hone_operands *operands, uint32_t a, const struct hone_nudge *nudge, char *scalar)
{
    struct hone_type type =
        hone_argument_type(operands->problem, &operands->problem->arguments[a], operands->plan->point);
    if (!nudge->span || type.lanes != 1 || !hone_type_traits[type.kind].is_float)
        return;
    double value = hone_scalar_load(type.kind, scalar).real;
    uint64_t bits = 0;
    memcpy(&bits, scalar, hone_type_bytes(type));
    if (isnormal(value) && value != floor(value))
        bits += ((uint64_t)nudge->least + hone_mix(hone_mix(nudge->seed) + a) % nudge->span)
                << hone_nudge_shift(nudge, type.kind);
    memcpy(scalar, &bits, hone_type_bytes(type));
}

static void round_scalar(const struct hone_operands *operands, const struct hone_packed_part *part,
                         enum hone_type_kind rounding, char *scalar)
{
    const struct hone_problem *problem = operands->problem;
    enum hone_type_kind kind =
        hone_argument_type(problem, &problem->arguments[part->argument], operands->plan->point).kind;
    hone_scalars_round(kind, rounding, scalar, part->bytes / hone_type_traits[kind].bytes);
}

/* NULL after a failure. */
static const void *complete(const struct hone_operands *operands, const struct hone_packed *packed,
                            const struct hone_content *inputs, struct hone_arena *arena, struct hone_error *error)
{
    char *value = hone_arena_duplicate(arena, packed->value, packed->bytes, 1);
    for (const struct hone_packed_part *part = packed->parts; part < packed->parts + packed->part_count; part++) {
        if (part->is_address && !put_address(operands, part, value + part->at, error))
            return NULL;
        if (part->is_address || !inputs)
            continue;
        round_scalar(operands, part, inputs[part->argument].rounding, value + part->at);
        nudge_scalar(operands, part->argument, &inputs[part->argument].nudge, value + part->at);
    }
    return value;
}

static const struct hone_operand *bind_launch(const struct hone_operands *operands, const struct hone_launch *launch,
                                              const struct hone_content *inputs, struct hone_arena *arena,
                                              struct hone_error *error)
{
    struct hone_operand *bound = hone_arena_alloc(arena, launch->binding_count, sizeof *bound);
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        const struct hone_packed *packed = &launch->bindings[i].packed;
        bound[i].kind = hone_binding_kind(operands->problem, &launch->bindings[i], operands->plan->point);
        bound[i].bytes = packed->bytes;
        if (bound[i].kind == HONE_OPERAND_BUFFER)
            bound[i].address = address_of(operands, packed->parts);
        else if (bound[i].kind != HONE_OPERAND_LOCAL &&
                 !(bound[i].value = complete(operands, packed, inputs, arena, error)))
            return NULL;
    }
    return bound;
}

static bool bind_stored(struct hone_operands *operands, uint32_t a, struct hone_arena *arena, struct hone_error *error)
{
    const struct hone_device_handle *handle = operands->handle;
    const struct hone_packed *packed = &operands->plan->stored[a];
    struct hone_stored_structs *stored = &operands->stored[a];
    if (!stored->buffer)
        stored->buffer = handle->ops->allocate(handle->device, packed->bytes, error);
    return stored->buffer && (stored->value = complete(operands, packed, NULL, arena, error)) &&
           handle->ops->upload(handle->device, (struct hone_address){stored->buffer, 0}, stored->value, packed->bytes,
                               error);
}

bool hone_operands_bind(struct hone_operands *operands, const struct hone_content *inputs, struct hone_arena *arena,
                        struct hone_error *error)
{
    const struct hone_plan *plan = operands->plan;
    operands->of_launch = hone_arena_alloc(arena, plan->launch_count, sizeof(struct hone_operand *));
    for (uint32_t l = 0; l < plan->launch_count; l++)
        if (!(operands->of_launch[l] = bind_launch(operands, &plan->launches[l], inputs, arena, error)))
            return false;
    if (!operands->stored)
        operands->stored = hone_arena_alloc(arena, operands->problem->argument_count, sizeof *operands->stored);
    for (uint32_t a = 0; a < operands->problem->argument_count; a++)
        if (plan->stored[a].bytes && !bind_stored(operands, a, arena, error))
            return false;
    return true;
}

void hone_operands_release(struct hone_operands *operands)
{
    for (uint32_t a = 0; operands->stored && a < operands->problem->argument_count; a++)
        if (operands->stored[a].buffer)
            operands->handle->ops->release(operands->handle->device, operands->stored[a].buffer);
    operands->stored = NULL;
}

static bool copy_fields(const struct hone_operands *operands, uint32_t a, bool into, struct hone_error *error)
{
    const struct hone_packed *packed = &operands->plan->stored[a];
    for (size_t p = 0; p < packed->part_count; p++) {
        const struct hone_packed_part *part = &packed->parts[p];
        if (!operands->problem->arguments[part->argument].is_in_place)
            continue;
        struct hone_address place = start_of(operands, a), vector = address_of(operands, part);
        place.offset += part->at;
        if (!operands->handle->ops->copy(operands->handle->device, into ? place : vector, into ? vector : place,
                                         part->bytes, error))
            return false;
    }
    return true;
}

bool hone_operands_store(const struct hone_operands *operands, struct hone_error *error)
{
    for (uint32_t a = 0; a < operands->problem->argument_count; a++) {
        struct hone_address copy = {operands->stored[a].buffer, 0};
        if (copy.buffer && !(operands->handle->ops->copy(operands->handle->device, start_of(operands, a), copy,
                                                         operands->plan->stored[a].bytes, error) &&
                             copy_fields(operands, a, true, error)))
            return false;
    }
    return true;
}

bool hone_operands_fetch(const struct hone_operands *operands, struct hone_error *error)
{
    for (uint32_t a = 0; a < operands->problem->argument_count; a++)
        if (!copy_fields(operands, a, false, error))
            return false;
    return true;
}

/* Padding may change, as when the kernel assigns a whole struct. */
static void find_change(const struct hone_operands *operands, uint32_t a, const char *found, struct hone_bytes *message)
{
    const struct hone_packed *packed = &operands->plan->stored[a];
    const char *given = operands->stored[a].value, *name = operands->problem->arguments[a].name;
    for (const struct hone_packed_part *part = packed->parts; part < packed->parts + packed->part_count; part++) {
        const struct hone_argument *field = &operands->problem->arguments[part->argument];
        if (field->is_in_place || memcmp(found + part->at, given + part->at, part->bytes) == 0)
            continue;
        hone_bytes_printf(message, "it changed a ReadOnly argument: %s in %s[%" PRIu64 "]; if it may, give %s %s",
                          field->name, name, part->at / (packed->bytes / operands->plan->extents[a].elements),
                          part->is_address ? name : field->name,
                          part->is_address ? "\"Check\": false" : "\"AccessType\": \"ReadWrite\"");
        return;
    }
}

bool hone_operands_explain_damage(const struct hone_operands *operands, struct hone_bytes *message,
                                  struct hone_error *error)
{
    bool done = true;
    for (uint32_t a = 0; done && !message->size && a < operands->problem->argument_count; a++) {
        uint64_t bytes = operands->plan->stored[a].bytes;
        if (!bytes || operands->problem->arguments[a].access != HONE_ACCESS_READ_ONLY)
            continue;
        char *found = hone_alloc(bytes, 1);
        done = operands->handle->ops->download(operands->handle->device, found, start_of(operands, a), bytes, error);
        if (done && memcmp(found, operands->stored[a].value, bytes) != 0)
            find_change(operands, a, found, message);
        free(found);
    }
    return done;
}
