/* Which bytes of an allocation become which vector.
 *
 * Nothing tells how far a kernel goes from a pointer, so those into one allocation share a vector, which keeps their
 * distances. But a pool holds arrays of several types, and hone checks a vector by its type. So an allocation is cut
 * where a pointer to another type starts. */
#include <stdlib.h>

#include "io/capture/parts.h"
#include "io/json.h"
#include "io/problem/reader.h"

enum {
    ALIGNMENT = 256, /* of an allocation; a piece keeps it, so that each pointer is aligned as it was */
    LEAST_MARGIN_BYTES = 16 << 20,
};

static int compare_uses(const void *first, const void *second)
{
    const struct hone_use *a = first, *b = second;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Pointers that are close together lead to interleaved data. */
static bool starts_piece(const struct hone_capture *capture, const struct hone_use *use)
{
    const struct hone_use *last = use - 1;
    return use->region != last->region ||
           (use->element.type.kind != last->element.type.kind && use->offset - last->offset >= ALIGNMENT &&
            use->offset != capture->record->regions[use->region].size);
}

/* A kernel may reach back from a pointer, as to a halo, but hardly further than it can reach ahead. */
static uint64_t reachable_start(const struct hone_region *region, uint64_t offset)
{
    uint64_t margin = HONE_MAX(region->size - offset, LEAST_MARGIN_BYTES);
    uint64_t start = offset > margin && offset < region->size ? offset - margin : 0;
    return region->after && memcmp(region->before, region->after, start) != 0 ? 0 : start;
}

static void aim(const struct hone_use *use, const struct hone_piece *piece, size_t number)
{
    uint64_t bytes = use->offset - piece->start, unit = piece->element.bytes;
    json_object_set_new(use->view, "View", json_integer((json_int_t)number));
    bool is_retyped =
        json_object_get(use->view, "TensorMap") && !hone_type_equal(use->element.type, piece->element.type);
    if (is_retyped || bytes % unit) {
        json_object_set_new(use->view, "Type", json_string(is_retyped ? use->element.type_name : "uint8"));
        unit = is_retyped ? use->element.bytes : 1;
    }
    json_object_set_new(use->view, "Offset", json_integer((json_int_t)(bytes / unit)));
}

/* For the uses [first, end). */
static void add_piece(struct hone_capture *capture, const struct hone_use *first, const struct hone_use *end)
{
    const struct hone_region *region = &capture->record->regions[first->region];
    bool is_first = first == capture->uses || first[-1].region != first->region;
    bool is_last = end == capture->uses + capture->use_count || end->region != first->region;
    struct hone_piece piece = {region, .end = is_last ? region->size : end->offset};
    piece.own_start = is_first ? reachable_start(region, first->offset) : first->offset;
    piece.start = piece.own_start / ALIGNMENT * ALIGNMENT;
    piece.is_changed = region->after && memcmp(region->before + piece.own_start, region->after + piece.own_start,
                                               piece.end - piece.own_start) != 0;
    struct hone_data_form element = first->element;
    for (const struct hone_use *use = first; use < end; use++) {
        if (use->element.type.kind != first->element.type.kind)
            element = (struct hone_data_form){.name = element.name, .is_const = element.is_const};
        element.is_const &= use->element.is_const && !piece.is_changed;
    }
    piece.element = hone_data_element(&element, piece.end - piece.start);
    for (const struct hone_use *use = first; use < end; use++)
        aim(use, &piece, capture->piece_count);
    *HONE_APPEND(capture->pieces, capture->piece_count, capture->piece_capacity) = piece;
}

void hone_capture_divide(struct hone_capture *capture)
{
    if (!capture->use_count)
        return;
    qsort(capture->uses, capture->use_count, sizeof *capture->uses, compare_uses);
    const struct hone_use *last = capture->uses + capture->use_count;
    for (const struct hone_use *first = capture->uses, *end; first < last; first = end) {
        for (end = first + 1; end < last && !starts_piece(capture, end);)
            end++;
        add_piece(capture, first, end);
    }
}

struct placing {
    struct hone_capture *capture;
    json_t *names; /* that are taken */
    json_t *unplaced, *outputs;
};

static const char *take_name(struct placing *placing, const char *wanted)
{
    const char *name = hone_arena_strdup(&placing->capture->arena, wanted);
    for (int number = 2; json_object_get(placing->names, name); number++)
        name = hone_arena_format(&placing->capture->arena, "%s_%d", wanted, number);
    json_object_set_new(placing->names, name, json_true());
    return name;
}

static json_t *fill_from(const struct hone_capture *capture, const struct hone_piece *piece, const char *group)
{
    struct hone_bytes source = {0};
    hone_bytes_printf(&source, "%s:/%s/%s", capture->data_name, group, piece->dataset);
    return json_pack("{ss so}", "FillType", "BinaryHDF", "DataSource", hone_json_take_text(&source));
}

/* Makes the argument, which has its Name, that piece. */
static void state_piece(struct placing *placing, struct hone_piece *piece, json_t *argument)
{
    struct hone_capture *capture = placing->capture;
    const struct hone_data_form *element = &piece->element;
    bool is_raw = element->type.kind == HONE_TYPE_OTHER;
    char *dataset = hone_arena_strdup(&capture->arena, json_string_value(json_object_get(argument, "Name")));
    piece->name = hone_arena_strdup(&capture->arena, dataset);
    for (char *colon = dataset; (colon = strchr(colon, ':'));)
        *colon = '.';
    piece->dataset = dataset;
    json_object_update_new(
        argument,
        json_pack("{ss so* so* ss* ss so*}", "Type", element->type_name, "TypeSize",
                  is_raw ? json_integer((json_int_t)element->bytes) : NULL, "Size",
                  piece->is_in_place ? NULL : json_integer((json_int_t)((piece->end - piece->start) / element->bytes)),
                  "MemoryType", piece->is_symbol ? "Symbol" : NULL, "AccessType",
                  element->is_const ? "ReadOnly" : "ReadWrite", "Check",
                  piece->is_symbol && !element->is_const ? json_true() : NULL));
    json_object_update_new(argument, fill_from(capture, piece, "before"));
    if (element->is_const)
        return;
    json_t *output = json_pack("{ss}", "TargetName", piece->name);
    json_object_update_new(output, fill_from(capture, piece, piece->is_changed ? "after" : "before"));
    json_array_append_new(placing->outputs, output);
    if (capture->blocks && !is_raw && piece->is_changed &&
        piece->end - piece->start == capture->record->shape.grid[0] * element->bytes)
        hone_capture_mark(capture, argument,
                          "%s has a value for each block, so other blocks may be wrong_output; if only their sum "
                          "matters, give it \"Size\": \"%s\", \"Check\": {\"Reduce\": \"sum\"}",
                          piece->name, capture->blocks);
    if (is_raw && piece->is_changed)
        hone_capture_mark(capture, argument,
                          "%s is compared byte for byte; if it holds floats that may round otherwise, give it their "
                          "Type and Size",
                          piece->name);
}

static struct hone_piece *viewed(const struct placing *placing, const json_t *argument)
{
    const json_t *number = json_object_get(argument, "View");
    return number ? &placing->capture->pieces[json_integer_value(number)] : NULL;
}

/* The first pointer to the start of a piece is that vector itself, unless an array repeats it. */
static void name_all(struct placing *placing, json_t *arguments, bool is_repeated)
{
    json_t *argument;
    size_t a;
    json_array_foreach (arguments, a, argument) {
        const char *name = json_string_value(json_object_get(argument, "Name"));
        const char *memory = json_string_value(json_object_get(argument, "MemoryType"));
        if (!memory || strcmp(memory, "Symbol") != 0)
            json_object_set_new(argument, "Name", json_string(take_name(placing, name)));
        const json_t *offset = json_object_get(argument, "Offset");
        if (json_is_integer(offset) && !json_integer_value(offset))
            json_object_del(argument, "Offset");
        struct hone_piece *piece = viewed(placing, argument);
        if (piece && !piece->name && (!is_repeated || piece->is_in_place) && !json_object_get(argument, "Offset") &&
            !json_object_get(argument, "TensorMap")) {
            json_object_del(argument, "View");
            state_piece(placing, piece, argument);
        }
        name_all(placing, json_object_get(argument, "Fields"),
                 is_repeated || json_integer_value(json_object_get(argument, "Size")) > 1);
    }
}

static void name_views(struct placing *placing, json_t *arguments)
{
    json_t *argument;
    size_t a;
    json_array_foreach (arguments, a, argument) {
        struct hone_piece *piece = viewed(placing, argument);
        if (piece && !piece->name) {
            const char *wanted = hone_arena_format(&placing->capture->arena, "%s_memory",
                                                   json_string_value(json_object_get(argument, "Name")));
            json_t *vector = json_pack("{ss sb}", "Name", take_name(placing, wanted), "Passed", false);
            state_piece(placing, piece, vector);
            json_array_append_new(placing->unplaced, vector);
        }
        if (piece)
            json_object_set_new(argument, "View", json_string(piece->name));
        name_views(placing, json_object_get(argument, "Fields"));
    }
}

static size_t count_all(const json_t *arguments)
{
    size_t count = json_array_size(arguments);
    for (size_t a = 0; a < json_array_size(arguments); a++)
        count += count_all(json_object_get(json_array_get(arguments, a), "Fields"));
    return count;
}

static bool fits(const struct hone_capture *capture, const json_t *arguments)
{
    return count_all(arguments) <= HONE_MAX_ARGUMENTS ||
           hone_fail(capture->error, HONE_FAULT_INPUT,
                     "the launch takes %zu arguments and fields to describe, and a problem may have %d; a table needs "
                     "fewer if its pointers lead into one allocation at even steps",
                     count_all(arguments), HONE_MAX_ARGUMENTS);
}

bool hone_capture_place(struct hone_capture *capture, json_t *arguments)
{
    json_object_set(capture->specification, "Arguments", arguments);
    if (!fits(capture, arguments))
        return false;
    struct placing placing = {capture, json_object(), json_array(), json_array()};
    /* A symbol cannot do without its name. */
    for (const struct hone_region *region = capture->record->regions;
         region < capture->record->regions + capture->record->region_count; region++)
        if (hone_region_is_variable(region))
            take_name(&placing, hone_kernel_name_parse(region->name, &capture->arena).instance);
    name_all(&placing, arguments, false);
    name_views(&placing, arguments);
    for (struct hone_piece *piece = capture->pieces; piece < capture->pieces + capture->piece_count; piece++)
        if (piece->is_symbol) {
            json_t *symbol = json_pack("{ss}", "Name", piece->element.name);
            state_piece(&placing, piece, symbol);
            json_array_append_new(arguments, symbol);
        }
    json_array_extend(arguments, placing.unplaced);
    json_object_update_new(capture->specification,
                           json_pack("{s{} so}", "Baseline", "CapturedOutputs", placing.outputs));
    json_decref(placing.names);
    json_decref(placing.unplaced);
    if (!json_array_size(placing.outputs))
        return hone_fail(
            capture->error, HONE_FAULT_INPUT,
            "the launch has no output that hone could compare: it changed no plain data, and is given none "
            "that it may write; capture another with --launch");
    return fits(capture, arguments);
}
