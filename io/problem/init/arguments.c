/* The arguments of a draft. A member of a struct is drafted as an argument is, and so is an entry of a table. */
#include <string.h>

#include "core/problem/struct_layout.h"
#include "core/problem/tensor_map.h"
#include "io/problem/init/draft.h"

enum {
    MOST_LISTED = 16, /* values of an array in a struct */
};

struct drafting {
    struct hone_problem_draft *draft;
    struct hone_arena *arena;
    json_t *names;    /* that are taken */
    json_t *unpassed; /* the vectors that only views lead to */
    struct hone_bytes guessed;
};

/* Where an element stands. */
struct place {
    const char *name;
    const struct hone_selection *selection; /* of what the program gives the declaration */
    const char *copies; /* the Size of the table or the array that it is in; NULL if there is one of it */
};

static const struct hone_footprint pointer_footprint = {sizeof(void *), sizeof(void *)};

static const char *take_name(struct drafting *drafting, const char *stem, const char *ending)
{
    const char *name = hone_arena_format(drafting->arena, "%s%s", stem, ending);
    for (int number = 2; json_object_get(drafting->names, name); number++)
        name = hone_arena_format(drafting->arena, "%s%s_%d", stem, ending, number);
    json_object_set_new(drafting->names, name, json_true());
    return name;
}

/* A member whose name is also another's has its struct's name before it. */
static const char *name_of(struct drafting *drafting, const struct hone_declaration *declaration)
{
    for (const struct hone_declaration *at = drafting->draft->file->arguments; declaration->whole && at;
         at = hone_next_declaration(at))
        if (at != declaration && strcmp(at->name, declaration->name) == 0)
            return hone_arena_format(drafting->arena, "%s_%s", name_of(drafting, declaration->whole),
                                     declaration->name);
    return *declaration->name ? declaration->name : "unnamed";
}

static void set_expression(json_t *argument, const char *key, const char *text)
{
    json_object_set_new(argument, key, hone_draft_expression(text));
}

static void note_guess(struct drafting *drafting, json_t *argument, struct place place)
{
    if (!hone_has_word(hone_bytes_text(&drafting->guessed), place.name))
        hone_bytes_printf(&drafting->guessed, "%s%s", drafting->guessed.size ? ", " : "", place.name);
    json_object_update_missing_new(argument, json_pack("{ss}", "$comment", "guessed"));
}

static const char *number_text(struct drafting *drafting, int64_t number)
{
    return hone_arena_format(drafting->arena, "%lld", (long long)number);
}

/* Gives whether it can be filled at random. */
static bool set_type(struct drafting *drafting, json_t *argument, struct hone_element element, struct place place)
{
    const struct hone_declaration *declaration = element.declaration;
    json_object_set_new(argument, "Type", json_string(element.name));
    if (element.type.kind != HONE_TYPE_OTHER)
        return true;
    const char *type = *declaration->type ? declaration->type : "struct";
    bool is_opaque = hone_may_hold_pointers(drafting->draft, element);
    if (declaration->element_bytes || drafting->draft->captured)
        json_object_set_new(argument, "TypeSize", json_integer(HONE_MAX(declaration->element_bytes, 1)));
    else
        hone_draft_mark(drafting->draft, argument, "give %s a TypeSize, the bytes of a %s", place.name, type);
    if (is_opaque)
        hone_draft_mark(
            drafting->draft, argument,
            "%s is all zeros, as init cannot describe its type: %s; write its Fields, or build it in a Launcher",
            place.name, declaration->obstacle ? declaration->obstacle : "it does not know all its members");
    else if (declaration->element_bytes > 1)
        hone_draft_mark(drafting->draft, argument, "%s is raw bytes (%s): give it a fill", place.name, type);
    return !is_opaque;
}

/* Each of several views has its own part of the vector, so that no two write to the same place. Takes `vector`. */
static void set_view(struct drafting *drafting, json_t *view, struct place place, json_t *vector)
{
    const char *name = take_name(drafting, place.name, "_data");
    const json_t *size = json_object_get(vector, "Size");
    const char *each = json_is_string(size) ? hone_arena_strdup(drafting->arena, json_string_value(size))
                                            : number_text(drafting, json_integer_value(size));
    json_object_set_new(view, "View", json_string(name));
    if (place.copies) {
        set_expression(view, "Offset", hone_draft_product(drafting->draft, "i", each));
        set_expression(vector, "Size", hone_draft_product(drafting->draft, place.copies, each));
    }
    json_t *named = json_pack("{ss sb}", "Name", name, "Passed", false);
    json_object_update_new(named, vector);
    json_array_append_new(drafting->unpassed, named);
}

static void draft_vector(struct drafting *drafting, json_t *argument, struct hone_element element, struct place place)
{
    struct hone_problem_draft *draft = drafting->draft;
    json_t *vector = place.copies ? json_object() : argument;
    bool is_random = set_type(drafting, vector, element, place);
    const char *size = draft->captured || (element.declaration->is_reference && !place.selection)
                           ? number_text(drafting, element.scalars)
                           : hone_draft_vector_size(draft, element, place.selection);
    if (!size) {
        size =
            hone_draft_product(drafting->draft, number_text(drafting, element.scalars),
                               hone_draft_guessed_elements(draft, place.copies && !hone_draft_integer(place.copies)));
        note_guess(drafting, vector, place);
    }
    json_object_update_new(vector, json_pack("{so ss ss}", "Size", hone_draft_expression(size), "AccessType",
                                             element.declaration->is_const ? "ReadOnly" : "ReadWrite", "FillType",
                                             is_random ? "Random" : "Constant"));
    if (!is_random)
        json_object_set_new(vector, "FillValue", json_integer(0));
    if (!draft->captured && hone_tokens_have(draft->file, element.declaration->spelling, "void"))
        hone_draft_mark(draft, vector, "%s points to void, so it is bytes; give it the Type that the kernel reads",
                        place.name);
    if (place.copies)
        set_view(drafting, argument, place, vector);
}

static const char *guessed_value(struct hone_element element)
{
    return hone_type_traits[element.type.kind].is_float ? "2" : element.type.kind == HONE_TYPE_OTHER ? "0" : "1";
}

static void draft_scalar(struct drafting *drafting, json_t *argument, struct hone_element element, struct place place)
{
    if (element.scalars > 1) { /* only a field can be an array */
        json_t *lanes = json_pack("{ss ss ss sI so}", "Name", take_name(drafting, place.name, "_lanes"), "Type",
                                  element.name, "MemoryType", "Scalar", "Size", (json_int_t)element.scalars,
                                  "FillValue", hone_draft_expression(guessed_value(element)));
        json_object_set_new(argument, "Fields", json_pack("[o]", lanes));
        note_guess(drafting, argument, place);
        return;
    }
    set_type(drafting, argument, element, place);
    const char *known = hone_draft_scalar_value(drafting->draft, element, NULL);
    set_expression(argument, "FillValue",
                   known                    ? known
                   : hone_is_count(element) ? hone_draft_guessed_size(drafting->draft, place.name, 0)
                                            : guessed_value(element));
    if (!known && element.type.kind != HONE_TYPE_OTHER)
        note_guess(drafting, argument, place);
}

/* The values of an array of numbers in a struct. */
static void draft_list(struct drafting *drafting, json_t *field, struct hone_element element, struct place place,
                       int64_t length)
{
    json_t *values = json_array();
    for (size_t i = 0; length <= MOST_LISTED && i < (size_t)length; i++) {
        const char *value = hone_draft_scalar_value(drafting->draft, element, &(struct hone_selection){.number = i});
        if (value)
            json_array_append_new(values, hone_draft_expression(value));
    }
    if (length && json_array_size(values) == (size_t)length) {
        json_object_set(field, "FillValue", values);
    } else {
        set_expression(field, "FillValue", guessed_value(element));
        note_guess(drafting, field, place);
    }
    json_decref(values);
}

static struct hone_footprint draft_member(struct drafting *drafting, json_t *field,
                                          const struct hone_declaration *member, const char *copies);

/* A number becomes an output, which starts as 0 unless the program gives it one value. Addresses cannot be compared. */
static void allow_writing(json_t *field, const struct hone_declaration *member, json_t *whole)
{
    if (member->indirections && !json_object_get(whole, "MemoryType") && json_object_get(whole, "Size"))
        json_object_set_new(whole, "Check", json_false());
    if (member->indirections || !json_object_get(field, "FillValue"))
        return;
    json_object_set_new(field, "AccessType", json_string("ReadWrite"));
    if (json_is_array(json_object_get(field, "FillValue")) || json_object_get(field, "$comment"))
        json_object_set_new(field, "FillValue", json_integer(0));
}

/* States the compiler's layout where it is not the plain one. Gives what hone makes of the result. */
static struct hone_footprint draft_struct(struct drafting *drafting, json_t *argument, struct hone_element element,
                                          struct place place)
{
    const struct hone_declaration *whole = element.declaration;
    json_t *fields = json_array();
    uint64_t end = 0, alignment = 1, gap = 0;
    json_object_set_new(argument, "Fields", fields);
    for (const struct hone_declaration *member = element.members; member; member = member->next) {
        json_t *field = json_object();
        struct hone_footprint footprint = draft_member(drafting, field, member, place.copies);
        if (!drafting->draft->captured && hone_draft_writes_member(drafting->draft, member))
            allow_writing(field, member, argument);
        json_array_append_new(fields, field);
        if (member->bytes && (uint64_t)member->offset != hone_round_up(end, footprint.alignment))
            json_object_set_new(field, "FieldOffset", json_integer(member->offset));
        gap = HONE_MAX(gap, (uint64_t)member->offset - HONE_MIN(end, (uint64_t)member->offset));
        end = (uint64_t)(member->offset + member->bytes);
        alignment = HONE_MAX(alignment, footprint.alignment);
    }
    uint64_t bytes = (uint64_t)whole->element_bytes;
    if (end && bytes != hone_round_up(end, alignment))
        json_object_set_new(argument, "TypeSize", json_integer(whole->element_bytes));
    if (end && HONE_MAX(gap, bytes - end) >= (uint64_t)whole->element_alignment)
        hone_draft_mark(drafting->draft, argument,
                        "%s has members that init has not found; they are zeros until you add them to its Fields",
                        place.name);
    return (struct hone_footprint){bytes, alignment};
}

static struct hone_footprint draft_element(struct drafting *drafting, json_t *argument, struct hone_element element,
                                           struct place place);

/* The Fields of a table or an array with that Size. What is no struct is the only field. */
static struct hone_footprint draft_entries(struct drafting *drafting, json_t *argument, struct hone_element entry,
                                           struct place place, const char *size)
{
    set_expression(argument, "Size", size);
    place.copies = strcmp(size, "1") == 0 ? NULL : size;
    if (entry.members && !entry.indirections)
        return draft_struct(drafting, argument, entry, place);
    place.selection = &(struct hone_selection){.inner = place.selection};
    json_t *field = json_pack("{ss}", "Name", take_name(drafting, place.name, "_entry"));
    json_object_set_new(argument, "Fields", json_pack("[o]", field));
    return draft_element(drafting, field, entry, place);
}

static void draft_table(struct drafting *drafting, json_t *argument, struct hone_element element, struct place place)
{
    struct hone_problem_draft *draft = drafting->draft;
    struct hone_element entry = element, bytes = element;
    entry.indirections--;
    bytes.name = "custom";
    bytes.type = (struct hone_type){HONE_TYPE_OTHER, .lanes = entry.indirections ? sizeof(void *) : element.type.lanes};
    int64_t used = hone_draft_used_length(draft, element);
    const char *size = draft->captured ? "1" : hone_draft_vector_size(draft, bytes, place.selection);
    if (!size && (used != 1 || entry.indirections))
        note_guess(drafting, argument, place);
    draft_entries(drafting, argument, entry, place,
                  size   ? size
                  : used ? number_text(drafting, used)
                         : hone_draft_guessed_elements(draft, true));
    if (draft->file->is_launcher)
        hone_draft_mark(
            draft, argument,
            "%s is in device memory; if the launcher reads it on the host, make it take a copy or a reference",
            place.name);
}

/* NULL if the element is no null pointer. */
static const char *why_null(struct hone_problem_draft *draft, struct hone_element element, struct place place)
{
    if (element.indirections <= 1 && (element.declaration->is_link || element.declaration->is_handle))
        return element.declaration->is_link ? "it links to more of its kind"
                                            : "the source does not define what it points to";
    const char *bytes =
        element.indirections && !draft->captured && !place.selection
            ? hone_draft_follow_argument(draft, element.declaration, NULL, HONE_ASPECT_BYTES, false, NULL)
            : NULL;
    return bytes && strcmp(bytes, "0") == 0 ? "the program passes one" : NULL;
}

static struct hone_footprint draft_element(struct drafting *drafting, json_t *argument, struct hone_element element,
                                           struct place place)
{
    const struct hone_declaration *declaration = element.declaration;
    const char *reason = why_null(drafting->draft, element, place);
    if (declaration->is_local) {
        set_type(drafting, argument, element, place);
        json_object_set_new(argument, "MemoryType", json_string("Local"));
        set_expression(argument, "Size", drafting->draft->block[0]);
        note_guess(drafting, argument, place);
    } else if (reason) {
        json_object_update_new(argument, json_pack("{ss si}", "Type", "uint64", "FillValue", 0));
        hone_draft_mark(drafting->draft, argument, "%s is a null pointer, as %s", place.name, reason);
    } else if (hone_is_table(drafting->draft, element)) {
        draft_table(drafting, argument, element, place);
    } else if (element.indirections) {
        draft_vector(drafting, argument, hone_draft_flatten(drafting->draft, element), place);
    } else if (hone_is_tensor_map(declaration)) {
        json_t *vector = json_object();
        bool is_guessed = false;
        json_t *map = hone_draft_tensor_map(drafting->draft, declaration, vector, &is_guessed);
        set_view(drafting, argument, place, vector);
        json_object_set_new(argument, "TensorMap", map);
        if (is_guessed)
            note_guess(drafting, argument, place);
        return (struct hone_footprint){HONE_TENSOR_MAP_BYTES, HONE_TENSOR_MAP_BYTES};
    } else if (element.members) {
        return draft_struct(drafting, argument, element, place);
    } else {
        draft_scalar(drafting, argument, element, place);
        return hone_type_footprint(element.type, drafting->draft->file->language);
    }
    return pointer_footprint;
}

/* The length of an array in a struct, or of a symbol. */
static const char *array_length(struct drafting *drafting, json_t *argument, struct hone_element element,
                                struct place place)
{
    int64_t length = hone_draft_length(drafting->draft, element.declaration);
    if (!length)
        hone_draft_mark(drafting->draft, argument, "set the Size of %s, which is declared as %s", place.name,
                        hone_tokens_text(drafting->draft->file, element.declaration->lengths));
    return number_text(drafting, HONE_MAX(length, 1) * (element.indirections ? 1 : element.scalars));
}

static bool has_fields(struct hone_element element)
{
    return element.indirections || element.members || hone_is_tensor_map(element.declaration);
}

static struct hone_footprint draft_member(struct drafting *drafting, json_t *field,
                                          const struct hone_declaration *member, const char *copies)
{
    struct hone_element element = hone_draft_element(drafting->draft, member);
    struct place place = {take_name(drafting, name_of(drafting, member), ""), .copies = copies};
    json_object_set_new(field, "Name", json_string(place.name));
    if (!member->rank)
        return draft_element(drafting, field, element, place);
    if (!has_fields(element))
        set_type(drafting, field, element, place);
    json_object_set_new(field, "MemoryType", json_string("Scalar"));
    const char *length = array_length(drafting, field, element, place);
    if (has_fields(element))
        return draft_entries(drafting, field, element, place, length);
    set_expression(field, "Size", length);
    draft_list(drafting, field, element, place, hone_draft_integer(length));
    return hone_type_footprint(element.type, drafting->draft->file->language);
}

/* An array of structs of numbers is data, as it is behind a pointer. */
static void draft_symbol(struct drafting *drafting, json_t *argument, struct hone_element element, struct place place)
{
    bool is_plain = !has_fields(element) || (element.declaration->rank && !element.indirections &&
                                             !hone_may_hold_pointers(drafting->draft, element));
    element = is_plain ? hone_draft_flatten(drafting->draft, element) : element;
    bool is_random = is_plain && set_type(drafting, argument, element, place);
    json_object_set_new(argument, "MemoryType", json_string("Symbol"));
    const char *length = array_length(drafting, argument, element, place);
    if (!is_plain) {
        draft_entries(drafting, argument, element, place, length);
        return;
    }
    set_expression(argument, "Size", length);
    json_object_set_new(argument, is_random ? "FillType" : "FillValue",
                        is_random ? json_string("Random") : json_integer(0));
}

void hone_draft_order_keys(json_t *list)
{
    static const char *const last_keys[] = {"$comment", "Fields"};
    for (size_t a = 0; a < json_array_size(list); a++) {
        json_t *argument = json_array_get(list, a);
        for (size_t k = 0; k < HONE_COUNT_OF(last_keys); k++) {
            json_t *value = json_incref(json_object_get(argument, last_keys[k]));
            if (json_object_del(argument, last_keys[k]) == 0)
                json_object_set_new(argument, last_keys[k], value);
        }
        hone_draft_order_keys(json_object_get(argument, "Fields"));
    }
}

void hone_draft_arguments(struct hone_problem_draft *draft)
{
    struct hone_kernel_file *file = draft->file;
    struct drafting drafting = {draft, &file->arena, json_object(), json_array(), {0}};
    json_t *arguments = json_array();
    for (const struct hone_declaration *at = file->arguments; at; at = at->next)
        json_object_set_new(drafting.names, at->name, json_true());
    for (const struct hone_declaration *at = file->arguments; at; at = at->next) {
        struct hone_element element = hone_draft_element(draft, at);
        bool is_passed = at->number < file->parameters.count;
        if (!is_passed && element.type.kind == HONE_TYPE_OTHER &&
            !hone_draft_reads(draft, file->tokens[at->before_name.end], NULL))
            continue;
        json_t *argument = json_pack("{ss*}", "Name", *at->name ? at->name : NULL);
        struct place place = {.name = name_of(&drafting, at)};
        if (is_passed)
            draft_element(&drafting, argument, element, place);
        else
            draft_symbol(&drafting, argument, element, place);
        json_array_append_new(arguments, argument);
    }
    json_array_extend(arguments, drafting.unpassed);
    hone_draft_order_keys(arguments);
    json_object_set_new(draft->specification, "Arguments", arguments);
    if (drafting.guessed.size)
        hone_bytes_printf(&draft->notes, "the source does not tell the size or value of %s; correct the guesses\n",
                          drafting.guessed.data);
    hone_bytes_free(&drafting.guessed);
    json_decref(json_pack("[oo]", drafting.names, drafting.unpassed));
}
