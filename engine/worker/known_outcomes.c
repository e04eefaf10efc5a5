#include "engine/worker/known_outcomes.h"

#include <stdlib.h>

#include "core/problem/plan.h"

enum {
    MOST_BYTES = 16 << 20,
};

static void put_packed(struct hone_bytes *bytes, const struct hone_packed *packed)
{
    hone_put_u64(bytes, packed->bytes);
    hone_put_blob(bytes, packed->value, packed->value ? packed->bytes : 0);
    for (size_t p = 0; p < packed->part_count; p++) {
        const struct hone_packed_part *part = &packed->parts[p];
        hone_put_u32(bytes, part->target);
        hone_put_u64(bytes, part->offset);
        hone_put_blob(bytes, part->tensor_map, part->tensor_map ? sizeof *part->tensor_map : 0);
    }
}

static void put_launch(struct hone_bytes *bytes, const struct hone_launch *launch)
{
    hone_put_u32(bytes, launch->kernel);
    for (size_t axis = 0; axis < HONE_COUNT_OF(launch->shape.grid); axis++) {
        hone_put_u64(bytes, launch->shape.grid[axis]);
        hone_put_u64(bytes, launch->shape.block[axis]);
        hone_put_u64(bytes, launch->shape.cluster[axis]);
    }
    hone_put_u64(bytes, launch->shape.shared_bytes);
    hone_put_u8(bytes, launch->shape.cooperative);
    hone_put_u8(bytes, launch->shape.dependent);
    hone_put_u32(bytes, launch->binding_count);
    for (uint32_t i = 0; i < launch->binding_count; i++)
        put_packed(bytes, &launch->bindings[i].packed);
}

static void put_plan(struct hone_bytes *bytes, const struct hone_problem *problem, const struct hone_plan *plan)
{
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        hone_put_u64(bytes, plan->extents[a].elements);
        hone_put_u64(bytes, plan->extents[a].checked_elements);
        hone_put_u32(bytes, plan->extents[a].holder);
        put_packed(bytes, &plan->stored[a]);
    }
    for (uint32_t l = 0; l < plan->launch_count; l++)
        put_launch(bytes, &plan->launches[l]);
}

/* A parameter reaches the measurer only as a type, and through the plan and the output key, which holds the workload
 * too. */
struct hone_digest hone_point_identity(const struct hone_problem *problem, const hone_choice *point,
                                       const struct hone_device_info *device, const struct hone_build *build)
{
    struct hone_digest identity = {0};
    struct hone_arena arena = {0};
    struct hone_plan plan;
    if (!hone_digest_is_empty(build->binary.code) &&
        hone_plan_create(problem, &problem->program, point, device, &arena, &plan, &(struct hone_error){0})) {
        hone_choice output_key[HONE_MAX_DIMENSIONS];
        hone_layout_output_key(&problem->layout, point, output_key);
        struct hone_bytes bytes = {0};
        hone_bytes_append(&bytes, output_key, problem->layout.count * sizeof *output_key);
        for (uint32_t p = 0; p < problem->layout.parameter_count; p++)
            if (hone_is_type_parameter(&problem->layout.dimensions[p]))
                hone_put_u32(&bytes, point[p]);
        hone_put_u64(&bytes, build->dependency_set);
        put_plan(&bytes, problem, &plan);
        identity = build->binary.code;
        hone_digest_add(&identity, bytes.data, bytes.size);
        hone_bytes_free(&bytes);
    }
    hone_arena_clear(&arena);
    return identity;
}

void hone_known_outcomes_free(struct hone_known_outcomes *known)
{
    hone_keyset_clear(&known->identities);
    hone_bytes_free(&known->encoded);
    free(known->offsets);
    *known = (struct hone_known_outcomes){0};
}

void hone_known_outcomes_add(struct hone_known_outcomes *known, struct hone_digest identity,
                             const struct hone_answer *outcome)
{
    if (hone_digest_is_empty(identity))
        return;
    if (known->encoded.size > MOST_BYTES)
        hone_known_outcomes_free(known);
    known->identities.key_bytes = sizeof identity;
    size_t number = hone_keyset_add(&known->identities, &identity, NULL);
    known->offsets = hone_reserve(known->offsets, &known->capacity, number + 1, sizeof *known->offsets);
    known->offsets[number] = known->encoded.size;
    hone_put_answer(&known->encoded, outcome);
}

bool hone_known_outcomes_find(const struct hone_known_outcomes *known, struct hone_digest identity,
                              struct hone_arena *arena, struct hone_answer *outcome)
{
    size_t number = hone_keyset_find(&known->identities, &identity);
    if (number == HONE_ABSENT)
        return false;
    size_t offset = known->offsets[number];
    struct hone_reader reader = {.data = known->encoded.data + offset, .left = known->encoded.size - offset};
    hone_get_answer(&reader, arena, outcome);
    outcome->result.check_ms = outcome->result.timing_ms = outcome->result.wait_ms = 0;
    return true;
}
