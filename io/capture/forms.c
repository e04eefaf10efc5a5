#include "io/capture/forms.h"

#include "core/problem/struct_layout.h"

struct hone_data_form hone_number_form(const char *name, enum hone_type_kind kind)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    return (struct hone_data_form){HONE_FORM_NUMBER, name, traits->bytes, .type = {.kind = kind, .lanes = 1},
                                   .type_name = kind == HONE_TYPE_FLOAT32 || kind == HONE_TYPE_FLOAT64 ? traits->alias
                                                                                                       : traits->name};
}

/* The one kind of number that fills it, or HONE_TYPE_OTHER. */
static enum hone_type_kind only_kind(const struct hone_data_form *form)
{
    if (form->kind != HONE_FORM_STRUCT)
        return form->kind == HONE_FORM_NUMBER ? form->type.kind : HONE_TYPE_OTHER;
    enum hone_type_kind kind = only_kind(&form->fields[0]);
    uint64_t bytes = 0;
    for (const struct hone_data_form *field = form->fields; field < form->fields + form->field_count; field++)
        bytes += only_kind(field) == kind ? field->bytes * HONE_MAX(field->length, 1) : 0;
    return bytes == form->bytes ? kind : HONE_TYPE_OTHER;
}

struct hone_data_form hone_data_element(const struct hone_data_form *form, uint64_t bytes)
{
    enum hone_type_kind kind = only_kind(form);
    bool is_whole = form->bytes && bytes % form->bytes == 0;
    struct hone_data_form element = {.name = form->name, .bytes = is_whole ? form->bytes : 1, .type_name = "custom"};
    element.type = (struct hone_type){.kind = HONE_TYPE_OTHER, .lanes = (uint32_t)element.bytes};
    if (form->kind == HONE_FORM_NUMBER && is_whole)
        element = *form;
    else if (kind != HONE_TYPE_OTHER && bytes % hone_type_traits[kind].bytes == 0)
        element = hone_number_form(form->name, kind);
    element.is_const = form->is_const;
    return element;
}

bool hone_form_has_pointer(const struct hone_data_form *form)
{
    bool found = form->kind == HONE_FORM_POINTER;
    for (uint32_t f = 0; f < form->field_count; f++)
        found |= hone_form_has_pointer(&form->fields[f]);
    return found;
}

struct drafted {
    const struct hone_problem *problem;
    const json_t **arguments; /* for each of the problem's */
    uint32_t count;
    struct hone_arena *arena;
    hone_choice point[HONE_MAX_DIMENSIONS]; /* each axis has one value */
};

static void list_arguments(struct drafted *drafted, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        drafted->arguments[drafted->count++] = json_array_get(list, i);
        list_arguments(drafted, json_object_get(json_array_get(list, i), "Fields"));
    }
}

static struct hone_data_form passed_form(const struct drafted *drafted, uint32_t a);

/* Of one element. */
static struct hone_data_form element_form(const struct drafted *drafted, uint32_t a)
{
    const struct hone_argument *argument = &drafted->problem->arguments[a];
    struct hone_type type = hone_argument_type(drafted->problem, argument, drafted->point);
    struct hone_data_form *fields = hone_arena_alloc(drafted->arena, argument->field_count, sizeof *fields);
    uint64_t end = 0;
    for (uint32_t f = 0; f < argument->field_count; f++) {
        const struct hone_argument *field = &drafted->problem->arguments[argument->fields[f]];
        struct hone_footprint footprint = hone_passed_footprint(drafted->problem, field, drafted->point);
        fields[f] = passed_form(drafted, argument->fields[f]);
        fields[f].offset = hone_field_start(field, footprint, end);
        end = fields[f].offset + footprint.bytes;
    }
    return (struct hone_data_form){
        .kind = argument->field_count          ? HONE_FORM_STRUCT
                : type.kind == HONE_TYPE_OTHER ? HONE_FORM_UNKNOWN
                                               : HONE_FORM_NUMBER,
        .name = argument->name,
        .bytes = hone_type_bytes(type),
        .is_const = argument->access == HONE_ACCESS_READ_ONLY,
        .type = type,
        .type_name = json_string_value(json_object_get(drafted->arguments[a], "Type")),
        .fields = fields,
        .field_count = argument->field_count,
        .drafted = drafted->arguments[a],
    };
}

/* As a kernel or a struct gets it. */
static struct hone_data_form passed_form(const struct drafted *drafted, uint32_t a)
{
    const struct hone_argument *argument = &drafted->problem->arguments[a];
    struct hone_data_form form = {.bytes = hone_passed_footprint(drafted->problem, argument, drafted->point).bytes};
    if (argument->memory == HONE_MEMORY_SCALAR) {
        form = element_form(drafted, a);
        form.length = argument->array_length;
    } else if (!hone_argument_is_tensor_map(argument)) {
        struct hone_data_form target =
            element_form(drafted, argument->memory == HONE_MEMORY_VIEW ? argument->viewed : a);
        form.kind = HONE_FORM_POINTER;
        form.target = hone_arena_duplicate(drafted->arena, &target, 1, sizeof target);
    }
    form.name = argument->name;
    form.drafted = drafted->arguments[a];
    return form;
}

struct hone_forms hone_forms_of_draft(const struct hone_problem *problem, const json_t *arguments,
                                      struct hone_arena *arena)
{
    uint32_t count = problem->argument_count;
    struct drafted drafted = {problem, hone_arena_alloc(arena, count, sizeof(json_t *)), .arena = arena};
    struct hone_forms forms = {.parameters = hone_arena_alloc(arena, count, sizeof *forms.parameters),
                               .variables = hone_arena_alloc(arena, count, sizeof *forms.variables)};
    list_arguments(&drafted, arguments);
    for (uint32_t a = 0; a < count; a++)
        if (problem->arguments[a].is_passed)
            forms.parameters[forms.parameter_count++] = passed_form(&drafted, a);
        else if (problem->arguments[a].memory == HONE_MEMORY_SYMBOL)
            forms.variables[forms.variable_count++] = element_form(&drafted, a);
    return forms;
}
