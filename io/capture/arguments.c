/* Writes the bytes of parameters, structs and variables as arguments. The forms say where numbers and pointers lie, and
 * where they are silent, the pointers that the recorder has found do. */
#include <ctype.h>
#include <inttypes.h>

#include "io/capture/parts.h"
#include "io/capture/values.h"
#include "io/problem/init/kernel_file.h"

enum {
    POINTER_BYTES = 8,
    MOST_DEPTH = 8,         /* of pointers to structs that hold such pointers */
    MOST_VALUES = 1 << 18,  /* that are read, which is far more than a problem can state */
    MOST_GAP_BYTES = 512,   /* between the pointers of one table, unless they are zero */
    MOST_TAIL_BYTES = 4096, /* after a table's last pointer; more is the rest of a pool */
};

/* Where a value lies. */
struct place {
    const struct hone_region *region;
    uint64_t at;
    int depth;
    bool is_in_array;
    bool is_in_changed_struct;
};

struct walk {
    struct hone_capture *capture;
    size_t values;
};

static json_t *describe(struct walk *walk, const struct hone_data_form *form, struct place place);

static struct place moved(struct place place, uint64_t bytes)
{
    place.at += bytes;
    return place;
}

static const unsigned char *bytes_at(struct place place)
{
    return place.region->before + place.at;
}

static bool has_changed(struct place place, uint64_t bytes)
{
    return place.region->after && memcmp(bytes_at(place), place.region->after + place.at, bytes) != 0;
}

/* Gives back `field`, which states the plain data there. */
static json_t *note_place(const struct walk *walk, json_t *field, struct place place)
{
    if (place.is_in_changed_struct)
        json_object_set_new(
            field, HONE_PLACES_KEY,
            json_pack("[[II]]", (json_int_t)(place.region - walk->capture->record->regions), (json_int_t)place.at));
    return field;
}

/* The first at or after a position, or NULL. Each item of the list starts with a hone_record_pointer. */
static const void *first_from(const void *list, size_t count, size_t item_bytes, uint64_t position)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct hone_record_pointer *pointer = (const void *)((const char *)list + middle * item_bytes);
        if (pointer->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? (const char *)list + low * item_bytes : NULL;
}

/* A pointer or a tensor map, with its bytes. `at` is UINT64_MAX if there is none. */
struct link {
    uint64_t at, bytes;
    const struct hone_record_pointer *pointer;
    const struct hone_record_map *map;
};

static struct link next_link(const struct hone_region *region, uint64_t from)
{
    const struct hone_record_pointer *pointer =
        first_from(region->pointers, region->pointer_count, sizeof *pointer, from);
    const struct hone_record_map *map = first_from(region->maps, region->map_count, sizeof *map, from);
    if (map && (!pointer || map->pointer.position <= pointer->position))
        return (struct link){map->pointer.position, HONE_TENSOR_MAP_BYTES, &map->pointer, map};
    return (struct link){pointer ? pointer->position : UINT64_MAX, POINTER_BYTES, pointer, NULL};
}

static json_t *start_view(struct walk *walk, const char *name, const struct hone_data_form *element, uint32_t target,
                          uint64_t offset)
{
    struct hone_capture *capture = walk->capture;
    const struct hone_region *region = &capture->record->regions[target];
    if (*region->refusal) {
        hone_fail(capture->error, HONE_FAULT_INPUT, "%s: %s", name, region->refusal);
        return NULL;
    }
    json_t *view = json_pack("{ss sn sn}", "Name", name, "View", "Offset");
    *HONE_APPEND(capture->uses, capture->use_count, capture->use_capacity) =
        (struct hone_use){target, offset, hone_data_element(element, element->bytes), json_incref(view)};
    return view;
}

static json_t *describe_map(struct walk *walk, const char *name, const struct hone_record_map *map)
{
    /* By CUtensorMapDataType, up to the first that changes the numbers as it copies them. */
    static const enum hone_type_kind kinds[] = {
        HONE_TYPE_UINT8, HONE_TYPE_UINT16, HONE_TYPE_UINT32,  HONE_TYPE_INT32,   HONE_TYPE_UINT64,
        HONE_TYPE_INT64, HONE_TYPE_HALF,   HONE_TYPE_FLOAT32, HONE_TYPE_FLOAT64, HONE_TYPE_BFLOAT16};
    enum {
        WIDEST_SWIZZLE = 3
    };
    if (map->data_type >= HONE_COUNT_OF(kinds) || map->swizzle > WIDEST_SWIZZLE) {
        hone_fail(walk->capture->error, HONE_FAULT_INPUT,
                  "%s is a tensor map with the data type %u and the swizzle %u, which a problem cannot state; build "
                  "it in a Launcher",
                  name, map->data_type, map->swizzle);
        return NULL;
    }
    struct hone_data_form element = hone_number_form(name, kinds[map->data_type]);
    json_t *view = start_view(walk, name, &element, map->pointer.target, map->pointer.offset);
    json_object_set_new(view, "TensorMap", hone_describe_map(map, element.bytes));
    return view;
}

/* Takes `field`, and is false if that is NULL. */
static bool add_field(json_t *fields, json_t *field, uint64_t offset, bool needs_offset)
{
    if (field && needs_offset)
        json_object_set_new(field, "FieldOffset", json_integer((json_int_t)offset));
    return json_array_append_new(fields, field) == 0;
}

/* Takes `fields`. NULL unless they are all there. */
static json_t *struct_of(const char *name, uint64_t bytes, const char *key, json_t *fields, bool is_whole)
{
    json_t *whole = is_whole ? json_pack("{ss sI sO}", "Name", name, "TypeSize", (json_int_t)bytes, key, fields) : NULL;
    json_decref(fields);
    return whole;
}

/* For the bytes [start, end) of a struct. If init remarks on one, it has not found all members, and these may be some.
 */
static bool add_unlisted(struct walk *walk, const struct hone_data_form *form, struct place place, uint64_t start,
                         uint64_t end, json_t *fields)
{
    if (start == end || !json_object_get(form->drafted, "$comment"))
        return true;
    struct hone_data_form rest = {.name = hone_arena_format(&walk->capture->arena, "%s_rest", form->name),
                                  .bytes = end - start};
    return add_field(fields, describe(walk, &rest, moved(place, start)), start, true);
}

static json_t *describe_struct(struct walk *walk, const struct hone_data_form *form, struct place place)
{
    json_t *fields = json_array();
    bool is_whole = true;
    uint64_t end = 0;
    for (const struct hone_data_form *field = form->fields; is_whole && field < form->fields + form->field_count;
         field++) {
        bool is_plain =
            field->offset == end && field->kind != HONE_FORM_UNKNOWN && !json_object_get(field->drafted, "FieldOffset");
        is_whole = add_unlisted(walk, form, place, end, field->offset, fields) &&
                   add_field(fields, describe(walk, field, moved(place, field->offset)), field->offset,
                             field->offset && !is_plain);
        end = field->offset + field->bytes * HONE_MAX(field->length, 1);
    }
    is_whole = is_whole && add_unlisted(walk, form, place, end, form->bytes, fields);
    return struct_of(form->name, form->bytes, "Fields", fields, is_whole);
}

/* Each element becomes a struct of its own, for tables.c to fold. */
static json_t *describe_array(struct walk *walk, const struct hone_data_form *form, struct place place, uint64_t count)
{
    struct hone_data_form one = *form,
                          holder = {HONE_FORM_STRUCT, form->name, form->bytes, .fields = &one, .field_count = 1};
    one.length = one.offset = 0;
    json_t *elements = json_array();
    bool is_whole = true;
    place.is_in_array |= count > 1;
    for (uint64_t i = 0; is_whole && i < count; i++)
        is_whole = add_field(elements,
                             describe(walk, one.kind == HONE_FORM_STRUCT ? &one : &holder, moved(place, i * one.bytes)),
                             0, false);
    return struct_of(form->name, form->bytes, HONE_ELEMENTS_KEY, elements, is_whole);
}

static json_t *describe_pointer(struct walk *walk, const struct hone_data_form *form, struct place place);

static json_t *describe_link(struct walk *walk, const char *name, struct link link, struct place place)
{
    struct hone_data_form target = {.name = name};
    return link.map ? describe_map(walk, name, link.map)
                    : describe_pointer(walk, &(struct hone_data_form){.name = name, .target = &target}, place);
}

static json_t *describe_unknown(struct walk *walk, const struct hone_data_form *form, struct place place)
{
    struct link link = next_link(place.region, place.at);
    if (link.at == place.at && link.bytes == form->bytes)
        return describe_link(walk, form->name, link, place);
    json_t *fields = json_array();
    bool is_whole = true;
    for (uint64_t at = 0, bytes; is_whole && at < form->bytes; at += bytes) {
        const char *name = hone_arena_format(&walk->capture->arena, "%s_at_%" PRIu64, form->name, at);
        link = next_link(place.region, place.at + at);
        bool is_link = link.at == place.at + at && link.bytes <= form->bytes - at;
        bytes = is_link || link.at == place.at + at ? HONE_MIN(link.bytes, form->bytes - at)
                                                    : HONE_MIN(link.at - place.at, form->bytes) - at;
        json_t *field =
            is_link ? describe_link(walk, name, link, moved(place, at))
                    : note_place(walk, hone_describe_gap(name, bytes_at(moved(place, at)), bytes), moved(place, at));
        is_whole = add_field(fields, field, at, is_link);
    }
    return struct_of(form->name, form->bytes, "Fields", fields, is_whole);
}

static bool is_address_sized(const struct hone_data_form *form)
{
    return form->kind == HONE_FORM_NUMBER && form->type.lanes == 1 && form->bytes == POINTER_BYTES &&
           !hone_type_traits[form->type.kind].is_float;
}

/* The bytes from there on that belong to structs with links; 0 if it is plain data. A pool may hold the pointers of
 * others, and stale ones, so what is not declared to have pointers must start with one and stay as it is. */
static uint64_t linked_bytes(const struct hone_data_form *form, struct place place)
{
    const struct hone_region *region = place.region;
    bool is_declared = hone_form_has_pointer(form), is_unknown = form->kind == HONE_FORM_UNKNOWN;
    if (!is_declared && !is_unknown && !is_address_sized(form))
        return 0;
    uint64_t stride = HONE_MAX(form->bytes, 1), end = place.at;
    for (struct link link; (link = next_link(region, end)).pointer; end = link.at + link.bytes) {
        uint64_t gap = link.at - end;
        bool may_skip = is_declared || end > place.at;
        if (gap >= HONE_MAX(stride, may_skip || is_unknown ? MOST_GAP_BYTES : 0) &&
            !(may_skip && hone_is_zero(region->before + end, gap)))
            break;
    }
    if (end == place.at || (!is_declared && !is_unknown && has_changed(place, end - place.at)))
        return 0;
    uint64_t left = region->size - place.at, tail = form->bytes ? stride - 1 : MOST_GAP_BYTES;
    return (region->size - end <= MOST_TAIL_BYTES ? left : HONE_MIN(end - place.at + tail, left)) / stride * stride;
}

/* A pointer that was null is no link. So this counts each word that now holds an address of a recorded region, too. */
static bool has_changed_pointer(const struct hone_record *record, struct place place, uint64_t bytes)
{
    for (uint64_t at = 0; place.is_in_changed_struct && at + POINTER_BYTES <= bytes; at += POINTER_BYTES) {
        if (!has_changed(moved(place, at), POINTER_BYTES))
            continue;
        uint64_t word;
        memcpy(&word, place.region->after + place.at + at, sizeof word);
        bool is_pointer = next_link(place.region, place.at + at).at == place.at + at;
        for (uint32_t r = record->parameter_count; r < record->region_count; r++)
            is_pointer |= word - record->regions[r].address <= record->regions[r].size;
        if (is_pointer)
            return true;
    }
    return false;
}

/* Structs in device memory. Unknown bytes that are nothing but pointers are a table. */
static json_t *describe_stored(struct walk *walk, const char *name, const struct hone_data_form *element,
                               struct place place, uint64_t bytes)
{
    struct hone_data_form form = *element;
    form.name = element->kind == HONE_FORM_STRUCT ? name : hone_arena_format(&walk->capture->arena, "%s_item", name);
    if (form.kind == HONE_FORM_UNKNOWN && form.bytes <= 1) {
        bool is_table = bytes % POINTER_BYTES == 0;
        for (uint64_t at = place.at; is_table && at < place.at + bytes; at += POINTER_BYTES) {
            struct link link = next_link(place.region, at);
            is_table = (link.at == at && !link.map) || hone_is_zero(place.region->before + at, POINTER_BYTES);
        }
        form.bytes = is_table ? POINTER_BYTES : bytes;
    }
    if (++place.depth > MOST_DEPTH) {
        hone_fail(
            walk->capture->error, HONE_FAULT_INPUT,
            "%s is in a chain of more than %d structs that point to each other, as in a list or a tree; a problem "
            "cannot state that, so build it in a Launcher",
            name, MOST_DEPTH);
        return NULL;
    }
    place.is_in_changed_struct = has_changed(place, bytes);
    json_t *stored = describe_array(walk, &form, place, bytes / form.bytes);
    json_object_set_new(stored, "Name", json_string(name));
    if (stored && has_changed_pointer(walk->capture->record, place, bytes)) {
        json_object_set_new(stored, "Check", json_false());
        hone_capture_mark(walk->capture, stored, "the kernel changes pointers in %s, and those are not compared", name);
    }
    return stored;
}

/* Where one allocation ends and the next starts, only a name such as `x_end` or `xEnd` tells which is meant. */
static bool names_an_end(const char *name)
{
    const char *word = strrchr(name, '_') ? strrchr(name, '_') + 1 : name;
    for (const char *at = word; *at; at++)
        word = isupper((unsigned char)*at) ? at : word;
    return hone_is_one_of(word, "end End last Last");
}

static json_t *describe_pointer(struct walk *walk, const struct hone_data_form *form, struct place place)
{
    const struct hone_region *regions = walk->capture->record->regions;
    struct link link = next_link(place.region, place.at);
    if (!link.pointer || link.at != place.at) {
        struct hone_data_form address = hone_number_form(form->name, HONE_TYPE_UINT64);
        json_t *described = hone_describe_numbers(&address, bytes_at(place));
        if (!hone_is_zero(bytes_at(place), POINTER_BYTES) && !place.is_in_array)
            hone_capture_mark(walk->capture, described,
                              "%s points to no memory that CUDA has allocated, so the kernel must not follow it",
                              form->name);
        return described;
    }
    uint32_t target = link.pointer->target;
    uint64_t offset = link.pointer->offset;
    if (link.pointer->ends != HONE_NO_REGION && names_an_end(form->name)) {
        target = link.pointer->ends;
        offset = regions[target].size;
    }
    struct place pointee = {&regions[target], offset, place.depth, .is_in_array = place.is_in_array};
    uint64_t bytes = linked_bytes(form->target, pointee);
    return bytes ? describe_stored(walk, form->name, form->target, pointee, bytes)
                 : start_view(walk, form->name, form->target, target, offset);
}

static json_t *describe(struct walk *walk, const struct hone_data_form *form, struct place place)
{
    if (++walk->values > MOST_VALUES) {
        hone_fail(walk->capture->error, HONE_FAULT_INPUT,
                  "the structs and tables round %s have more than %d members, which a problem cannot state; build them "
                  "in a Launcher",
                  form->name, MOST_VALUES);
        return NULL;
    }
    struct link link = next_link(place.region, place.at);
    bool has_link = link.at - place.at < form->bytes * HONE_MAX(form->length, 1);
    if (form->kind == HONE_FORM_NUMBER && !(has_link && is_address_sized(form)))
        return note_place(walk, hone_describe_numbers(form, bytes_at(place)), place);
    if (form->length) {
        json_t *array = describe_array(walk, form, place, form->length);
        json_object_set_new(array, "MemoryType", json_string("Scalar"));
        return array;
    }
    if (form->kind == HONE_FORM_POINTER)
        return describe_pointer(walk, form, place);
    if (form->kind == HONE_FORM_STRUCT)
        return describe_struct(walk, form, place);
    if (!has_link && form->bytes <= POINTER_BYTES && form->bytes != sizeof(int32_t)) {
        struct hone_data_form integer = hone_number_form(form->name, HONE_TYPE_INT64);
        return note_place(walk,
                          form->bytes == integer.bytes ? hone_describe_numbers(&integer, bytes_at(place))
                                                       : hone_describe_bytes(form->name, bytes_at(place), form->bytes),
                          place);
    }
    return form->bytes == sizeof(int32_t)
               ? note_place(walk, hone_describe_gap(form->name, bytes_at(place), form->bytes), place)
               : describe_unknown(walk, form, place);
}

static const struct hone_data_form *find_variable(const struct hone_forms *forms, const char *name)
{
    for (uint32_t v = 0; v < forms->variable_count; v++)
        if (strcmp(forms->variables[v].name, name) == 0)
            return &forms->variables[v];
    return NULL;
}

static bool is_pointed_to(const struct hone_capture *capture, const struct hone_region *region)
{
    for (size_t u = 0; u < capture->use_count; u++)
        if (&capture->record->regions[capture->uses[u].region] == region)
            return true;
    return false;
}

/* One that holds links joins the arguments here. Any other is data, and becomes a piece. */
static bool add_variable(struct walk *walk, const struct hone_forms *forms, const struct hone_region *region,
                         json_t *arguments)
{
    struct hone_capture *capture = walk->capture;
    struct hone_kernel_name parsed = hone_kernel_name_parse(region->name, &capture->arena);
    const char *name = parsed.instance;
    const struct hone_data_form *declared = find_variable(forms, parsed.kernel);
    if ((!declared || region->after) && is_pointed_to(capture, region)) /* it is a vector already */
        return true;
    if (region->kind == HONE_REGION_CONSTANT && capture->mentioned && !json_object_get(capture->mentioned, parsed.word))
        return true; /* a record has all those of the kernel's module, of which the source may be a part */
    if (*region->refusal)
        return hone_fail(capture->error, HONE_FAULT_INPUT, "%s: %s", name, region->refusal);
    struct hone_data_form form = {0};
    if (declared && region->size % declared->bytes == 0 && !parsed.template_argument_count)
        form = *declared;
    form.name = name;
    bool has_links = (region->pointer_count || region->map_count) &&
                     (hone_form_has_pointer(&form) || form.kind == HONE_FORM_UNKNOWN || is_address_sized(&form));
    if (!has_links) {
        form.is_const = region->kind == HONE_REGION_CONSTANT;
        *HONE_APPEND(capture->pieces, capture->piece_count, capture->piece_capacity) =
            (struct hone_piece){region, .end = region->size, .element = hone_data_element(&form, region->size),
                                .is_changed = region->after != NULL, .is_symbol = true};
        return true;
    }
    json_t *symbol = describe_stored(walk, name, &form, (struct place){.region = region}, region->size);
    json_object_set_new(symbol, "MemoryType", json_string("Symbol"));
    return json_array_append_new(arguments, symbol) == 0;
}

json_t *hone_capture_arguments(struct hone_capture *capture, const struct hone_forms *forms)
{
    const struct hone_record *record = capture->record;
    struct walk walk = {.capture = capture};
    json_t *arguments = json_array();
    bool done = true;
    for (uint32_t r = 0; done && r < record->region_count; r++) {
        const struct hone_region *region = &record->regions[r];
        if (r < record->parameter_count)
            done = add_field(arguments, describe(&walk, &forms->parameters[r], (struct place){.region = region}), 0,
                             false);
        else if (hone_region_is_variable(region))
            done = add_variable(&walk, forms, region, arguments);
    }
    if (!done)
        json_decref(arguments);
    return done ? arguments : NULL;
}
