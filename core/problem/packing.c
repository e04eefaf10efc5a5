#include "core/problem/packing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/problem/scalar.h"
#include "core/problem/struct_layout.h"

/* Each point builds them anew, on the host. */
static const uint64_t most_packed_bytes = UINT64_C(64) << 20;

struct packing {
    const struct hone_packer *packer;
    char *value;
    uint64_t row; /* counts the structs of all arrays round the present field */
    struct hone_packed_part *parts;
    size_t part_count, part_capacity;
};

static uint64_t element_bytes(const struct hone_packer *packer, uint32_t a)
{
    return hone_type_bytes(hone_argument_type(packer->problem, &packer->problem->arguments[a], packer->point));
}

static bool aim_view(const struct hone_packer *packer, struct hone_packed_part *part)
{
    const struct hone_argument *view = &packer->problem->arguments[part->argument];
    struct hone_type type = hone_argument_type(packer->problem, view, packer->point);
    uint64_t vector_bytes = packer->extents[view->viewed].elements * element_bytes(packer, view->viewed);
    uint64_t elements = vector_bytes / hone_type_bytes(type);
    int64_t offset = 0;
    if (view->view[HONE_VIEW_OFFSET] &&
        !hone_expr_integer(view->view[HONE_VIEW_OFFSET], packer->slots, &offset, packer->error))
        return hone_fail_at(packer->error, "%s.Offset", view->place);
    if (offset < 0 || (uint64_t)offset > elements)
        return hone_fail(packer->error, HONE_FAULT_INPUT,
                         "%s.Offset: it is %" PRId64 ", and %s has %" PRIu64 " elements; keep it within the Size",
                         view->place, offset, packer->problem->arguments[view->viewed].name, elements);
    part->target = packer->extents[view->viewed].holder;
    part->offset = (uint64_t)offset * hone_type_bytes(type);
    if (!hone_argument_is_tensor_map(view))
        return true;
    struct hone_tensor_map *map = hone_arena_alloc(packer->arena, 1, sizeof *map);
    part->tensor_map = map;
    return hone_tensor_map_evaluate(view, type, part->offset, vector_bytes, packer->slots, map, packer->error);
}

static bool pack_leaf(struct packing *packing, uint32_t a, uint64_t at)
{
    const struct hone_packer *packer = packing->packer;
    const struct hone_argument *argument = &packer->problem->arguments[a];
    if (packing->row && argument->memory == HONE_MEMORY_VECTOR && !argument->is_in_place)
        return hone_fail(packer->error, HONE_FAULT_INPUT,
                         "%s: every struct of the array would point to this one vector; move %s out of the struct with "
                         "\"Passed\": false, and make the field a View of it, with an Offset such as \"i * 1024\"",
                         argument->place, argument->name);
    struct hone_packed_part *part = HONE_APPEND(packing->parts, packing->part_count, packing->part_capacity);
    *part = (struct hone_packed_part){a, at, hone_passed_footprint(packer->problem, argument, packer->point).bytes,
                                      hone_argument_is_address(argument), .target = packer->extents[a].holder};
    part->offset = argument->is_in_place ? packing->row * part->bytes : 0;
    if (argument->memory != HONE_MEMORY_SCALAR)
        return argument->memory != HONE_MEMORY_VIEW || aim_view(packer, part);
    if (hone_scalar_argument(argument, hone_scalar_type(packer->problem, argument, packer->point), packer->slots,
                             packing->row, packing->value + at, packer->error))
        return true;
    /* A value that is too large for one precision rules out only that. The reference's plan reports any other fault. */
    if (packer->extents[a].rounding != HONE_UNROUNDED)
        packer->error->fault = HONE_FAULT_REFUSED;
    return false;
}

static bool pack_passed(struct packing *packing, uint32_t a, uint64_t at);

static bool pack_struct(struct packing *packing, const struct hone_argument *whole, uint64_t at)
{
    const struct hone_packer *packer = packing->packer;
    uint64_t end = 0;
    for (uint32_t f = 0; f < whole->field_count; f++) {
        const struct hone_argument *field = &packer->problem->arguments[whole->fields[f]];
        struct hone_footprint footprint = hone_passed_footprint(packer->problem, field, packer->point);
        uint64_t start = hone_field_start(field, footprint, end);
        if (start < end)
            return hone_fail(packer->error, HONE_FAULT_INPUT,
                             "%s.FieldOffset: it is %" PRIu64 ", and the field before ends at byte %" PRIu64
                             "; list the fields in order, with no overlap",
                             field->place, start, end);
        end = start + footprint.bytes;
        if (whole->stated_bytes && end > whole->stated_bytes)
            return hone_fail(packer->error, HONE_FAULT_INPUT,
                             "%s.TypeSize: it is %" PRIu32 ", and %s ends at byte %" PRIu64
                             "; for a packed struct, give each field its FieldOffset",
                             whole->place, whole->stated_bytes, field->name, end);
        if (!pack_passed(packing, whole->fields[f], at + start))
            return false;
    }
    return true;
}

/* `i` counts the structs of the innermost array. */
static bool pack_structs(struct packing *packing, uint32_t a, uint64_t count, uint64_t at)
{
    const struct hone_packer *packer = packing->packer;
    struct hone_value *index = &packer->slots[packer->problem->element_slot], outer = *index;
    uint64_t stride = element_bytes(packer, a), outer_row = packing->row;
    bool packed = true;
    for (uint64_t i = 0; packed && i < count; i++) {
        *index = hone_int((int64_t)i);
        packing->row = outer_row * count + i;
        packed = pack_struct(packing, &packer->problem->arguments[a], at + i * stride);
        if (!packed && count > 1)
            hone_fail(packer->error, packer->error->fault, "%s (at i=%" PRIu64 ")", packer->error->message, i);
    }
    *index = outer;
    packing->row = outer_row;
    return packed;
}

static bool pack_passed(struct packing *packing, uint32_t a, uint64_t at)
{
    const struct hone_argument *argument = &packing->packer->problem->arguments[a];
    if (argument->memory != HONE_MEMORY_SCALAR || !argument->field_count)
        return pack_leaf(packing, a, at);
    return argument->array_length ? pack_structs(packing, a, argument->array_length, at)
                                  : pack_struct(packing, argument, at);
}

static bool pack(const struct hone_packer *packer, uint32_t a, bool is_stored, struct hone_packed *packed)
{
    const struct hone_argument *argument = &packer->problem->arguments[a];
    uint64_t count = is_stored ? packer->extents[a].elements : 1;
    uint64_t each =
        is_stored ? element_bytes(packer, a) : hone_passed_footprint(packer->problem, argument, packer->point).bytes;
    if (count > most_packed_bytes / each)
        return hone_fail(packer->error, HONE_FAULT_INPUT,
                         "%s: structs with Fields may take %" PRIu64
                         " MiB; keep plain data in vectors, and point to those",
                         argument->place, most_packed_bytes >> 20);
    struct packing packing = {packer, .value = hone_arena_alloc(packer->arena, count, each)};
    bool done = is_stored ? pack_structs(&packing, a, count, 0) : pack_passed(&packing, a, 0);
    *packed = (struct hone_packed){
        packing.value, count * each,
        hone_arena_duplicate(packer->arena, packing.parts, packing.part_count, sizeof *packing.parts),
        packing.part_count};
    free(packing.parts);
    return done;
}

bool hone_pack_passed(const struct hone_packer *packer, uint32_t argument, struct hone_packed *packed)
{
    return pack(packer, argument, false, packed);
}

bool hone_pack_stored(const struct hone_packer *packer, uint32_t argument, struct hone_packed *packed)
{
    return pack(packer, argument, true, packed);
}
