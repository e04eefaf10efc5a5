/* A number that the launch has changed inside a struct with pointers is an output. Its values in all structs of an
 * array are gathered into a region of their own, so that it is stored like any other vector. */
#include "io/capture/parts.h"

static const unsigned char *gather(struct hone_capture *capture, const json_t *places, uint64_t each, bool after)
{
    unsigned char *values = hone_arena_alloc(&capture->arena, json_array_size(places), each);
    for (size_t i = 0; i < json_array_size(places); i++) {
        json_int_t number, at;
        json_unpack(json_array_get(places, i), "[II]", &number, &at);
        const struct hone_region *region = &capture->record->regions[number];
        memcpy(values + i * each, (after ? region->after : region->before) + at, each);
    }
    return values;
}

/* `field` has one Type, and perhaps a Size or a TypeSize. */
static void gather_field(struct hone_capture *capture, json_t *field, const json_t *places)
{
    struct hone_data_form element = {HONE_FORM_NUMBER, .type_name = json_string_value(json_object_get(field, "Type"))};
    hone_type_parse(element.type_name, &element.type);
    if (element.type.kind == HONE_TYPE_OTHER)
        element.type.lanes = (uint32_t)json_integer_value(json_object_get(field, "TypeSize"));
    element.bytes = hone_type_bytes(element.type);
    uint64_t each = element.bytes * (uint64_t)HONE_MAX(json_integer_value(json_object_get(field, "Size")), 1);
    struct hone_region region = {.size = json_array_size(places) * each,
                                 .before = gather(capture, places, each, false),
                                 .after = gather(capture, places, each, true)};
    if (memcmp(region.before, region.after, region.size) == 0)
        return;
    element.type_name = hone_arena_strdup(&capture->arena, element.type_name);
    json_object_del(field, "FillValue");
    json_object_set_new(field, "View", json_integer((json_int_t)capture->piece_count));
    *HONE_APPEND(capture->pieces, capture->piece_count, capture->piece_capacity) =
        (struct hone_piece){hone_arena_duplicate(&capture->arena, &region, 1, sizeof region), .end = region.size,
                            .element = element, .is_changed = true, .is_in_place = true};
}

void hone_capture_gather_written(struct hone_capture *capture, json_t *arguments)
{
    json_t *argument;
    size_t a;
    json_array_foreach (arguments, a, argument) {
        const json_t *places = json_object_get(argument, HONE_PLACES_KEY);
        if (places)
            gather_field(capture, argument, places);
        json_object_del(argument, HONE_PLACES_KEY);
        hone_capture_gather_written(capture, json_object_get(argument, "Fields"));
    }
}
