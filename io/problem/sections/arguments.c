/* Arguments: what each is. fills.c has what it holds, and checks.c how it is compared. */
#include <string.h>

#include "core/base/spelling.h"
#include "core/problem/spell.h"
#include "io/problem/reader.h"

static const char *const memory_names[] = {
    [HONE_MEMORY_SCALAR] = "Scalar",
    [HONE_MEMORY_VECTOR] = "Vector",
    [HONE_MEMORY_LOCAL] = "Local",
    [HONE_MEMORY_SYMBOL] = "Symbol",
};

static const char *const access_names[] = {
    [HONE_ACCESS_READ_WRITE] = "ReadWrite",
    [HONE_ACCESS_READ_ONLY] = "ReadOnly",
    [HONE_ACCESS_WRITE_ONLY] = "WriteOnly",
};

static const char *const placement_names[] = {"Global", "Constant"};

bool hone_t1_find_argument(struct hone_t1 *reader, struct hone_node node, uint32_t *index)
{
    struct hone_spelling spelling = {.typed = ""};
    if (!hone_t1_text(reader, node, &spelling.typed))
        return false;
    for (*index = 0; *index < reader->problem->argument_count; ++*index) {
        if (strcmp(reader->arguments[*index].name, spelling.typed) == 0)
            return true;
        hone_spelling_offer(&spelling, reader->arguments[*index].name);
    }
    return hone_t1_fail(reader, node, "there is no argument %.200s; %s%s", spelling.typed,
                        spelling.nearest ? "the nearest is " : "list it in Arguments",
                        spelling.nearest ? spelling.nearest : "");
}

static bool read_name(struct hone_t1 *reader, struct hone_node node, uint32_t index)
{
    struct hone_argument *argument = &reader->arguments[index];
    struct hone_node name = hone_t1_member(reader, node, "Name");
    argument->name = "";
    if (!hone_t1_text(reader, name, &argument->name))
        return false;
    if (!*argument->name)
        argument->name = hone_arena_format(reader->arena, "argument %u", index + 1);
    if (strlen(argument->name) > HONE_MAX_NAME_BYTES || strpbrk(argument->name, "\r\n/"))
        return hone_t1_fail(reader, name, "write one line of up to %d bytes, with no slash", HONE_MAX_NAME_BYTES);
    for (uint32_t a = 0; a < index; a++)
        if (strcmp(reader->arguments[a].name, argument->name) == 0)
            return hone_t1_fail(reader, name, "%s is also the name of %s; rename one", argument->name,
                                strchr(reader->argument_nodes[a].path, '.') + 1);
    return true;
}

static bool fail_unknown_type(struct hone_t1 *reader, struct hone_node node, const char *name)
{
    const struct hone_layout *layout = &reader->problem->layout;
    uint32_t d;
    if (hone_layout_find(layout, name, &d))
        return hone_t1_fail(reader, node,
                            "%s is no Type axis, and its values are no types; give a parameter values such as "
                            "[\"half\", \"float\"], or move it to Workloads, with \"Kind\": \"Type\"",
                            name);
    struct hone_spelling spelling = {.typed = name};
    for (d = 0; d < layout->count; d++)
        if (layout->dimensions[d].types)
            hone_spelling_offer(&spelling, layout->dimensions[d].name);
    for (enum hone_type_kind kind = 0; kind < HONE_TYPE_OTHER; kind++) {
        hone_spelling_offer(&spelling, hone_type_traits[kind].name);
        if (hone_type_traits[kind].alias)
            hone_spelling_offer(&spelling, hone_type_traits[kind].alias);
    }
    hone_spelling_offer(&spelling, "complex64");
    hone_spelling_offer(&spelling, "complex128");
    return hone_t1_fail(reader, node,
                        "hone does not know the type \"%.200s\"; the nearest is %s, and a struct is \"custom\" with a "
                        "TypeSize",
                        name, spelling.nearest);
}

static bool read_type(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    struct hone_node type = hone_t1_member(reader, node, "Type"), size = hone_t1_member(reader, node, "TypeSize");
    const char *name = "";
    int64_t bytes = 0;
    uint32_t d;
    if (!hone_t1_need(reader, node, "Type", "\"float\"") || !hone_t1_text(reader, type, &name) ||
        !hone_t1_whole(reader, size, 1, HONE_MAX_TYPE_BYTES, &bytes))
        return false;
    if (hone_layout_find(&reader->problem->layout, name, &d) && reader->dimensions[d].types) {
        hone_choice first[HONE_MAX_DIMENSIONS] = {0};
        argument->type_axis = &reader->dimensions[d];
        argument->type = hone_argument_type(reader->problem, argument, first);
        return !size.json || hone_t1_fail(reader, size, "the size is that of %s; remove this", name);
    }
    if (!hone_t1_parse_type(reader, name, &argument->type))
        return fail_unknown_type(reader, type, name);
    if (argument->type.kind == HONE_TYPE_OTHER) {
        argument->type.lanes = (uint32_t)bytes;
        return hone_t1_need(reader, node, "TypeSize", "16, the bytes of one element");
    }
    return !size.json || bytes == hone_type_bytes(argument->type) ||
           hone_t1_fail(reader, size, "%s has %u bytes; remove this, or change the Type%s", name,
                        hone_type_bytes(argument->type), bytes == 2 ? " (the 16-bit float is \"half\")" : "");
}

static bool read_memory(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    struct hone_node size = hone_t1_member(reader, node, "Size"), placement = hone_t1_member(reader, node, "MemType");
    int memory = size.json ? HONE_MEMORY_VECTOR : HONE_MEMORY_SCALAR, constant = 0;
    if (!hone_t1_choice(reader, hone_t1_member(reader, node, "MemoryType"), memory_names, HONE_COUNT_OF(memory_names),
                        &memory) ||
        !hone_t1_choice(reader, placement, placement_names, HONE_COUNT_OF(placement_names), &constant) ||
        !hone_t1_expr(reader, size, &reader->scope, &argument->size))
        return false;
    argument->memory = memory;
    argument->fills_symbol = constant && memory == HONE_MEMORY_VECTOR;
    if ((argument->whole && memory > HONE_MEMORY_VECTOR) || (argument->field_count && memory == HONE_MEMORY_LOCAL))
        return hone_t1_fail(reader, node, "a %s cannot be %s; make it a Scalar or a Vector",
                            argument->whole ? "field" : "struct with Fields", memory_names[memory]);
    if (memory == HONE_MEMORY_SYMBOL)
        return hone_t1_need(reader, node, "Name", "\"the symbol's name in the kernel\"");
    if (memory != HONE_MEMORY_SCALAR)
        return hone_t1_need(reader, node, "Size", "1024");

    struct hone_value value;
    bool is_one = hone_t1_constant(reader, argument->size, &value) && hone_value_equal(value, hone_int(1));
    argument->size = NULL;
    if (argument->whole) {
        int64_t length = 0;
        bool read = hone_t1_whole(reader, size, 1, HONE_MAX_TYPE_BYTES, &length);
        argument->array_length = (uint32_t)length;
        return read;
    }
    return !size.json || is_one || hone_t1_fail(reader, size, "a Scalar has no Size; remove it, or make this a Vector");
}

/* The elements of a field in all the structs that have it. */
static const char *count_in_place(struct hone_t1 *reader, const struct hone_argument *argument)
{
    if (hone_argument_has_buffer(argument))
        return argument->size ? hone_expr_text(argument->size) : "1";
    return hone_arena_format(&reader->scratch, "(%s) * %u", count_in_place(reader, argument->whole),
                             HONE_MAX(argument->array_length, 1));
}

static bool read_access(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    struct hone_node mark = hone_t1_member(reader, node, "Output");
    int access = argument->fills_symbol ? HONE_ACCESS_READ_ONLY : HONE_ACCESS_READ_WRITE;
    bool is_output = false;
    if (!hone_t1_choice(reader, hone_t1_member(reader, node, "AccessType"), access_names, HONE_COUNT_OF(access_names),
                        &access) ||
        !hone_t1_flag(reader, mark, &is_output))
        return false;
    bool is_written = is_output || (hone_t1_member(reader, node, "AccessType").json && access != HONE_ACCESS_READ_ONLY);
    if (is_written && argument->memory == HONE_MEMORY_SCALAR && !argument->field_count &&
        hone_argument_is_stored(argument)) {
        argument->size =
            hone_expr_compile(count_in_place(reader, argument), &reader->scope, reader->arena, reader->error);
        argument->memory = HONE_MEMORY_VECTOR;
        argument->is_in_place = true;
        if (!argument->size)
            return hone_t1_blame(reader, node);
    }
    if (!hone_argument_has_buffer(argument)) {
        argument->access = HONE_ACCESS_READ_ONLY;
        return !is_output || hone_t1_fail(reader, mark, "only a vector can be an output; give it a Size");
    }
    argument->check.enabled = is_output;
    argument->access = is_output && access == HONE_ACCESS_READ_ONLY ? HONE_ACCESS_READ_WRITE : access;
    return true;
}

/* A key that has no meaning there would be lost without a word. */
static bool refuse_keys(struct hone_t1 *reader, struct hone_node node, const char *const *keys, const char *reason)
{
    for (; *keys; keys++)
        if (hone_t1_member(reader, node, *keys).json)
            return hone_t1_fail(reader, hone_t1_member(reader, node, *keys), "%s", reason);
    return true;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool read_view_form(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    static const char reason[] = "a view only points into its vector; move this there, or remove it";
    argument->memory = HONE_MEMORY_VIEW;
    argument->access = HONE_ACCESS_READ_ONLY;
    return refuse_keys(reader, node, KEYS("Size", "Fields"),
                       "a view is one pointer; for a table, make it one of the Fields of an argument with a Size") &&
           refuse_keys(reader, node, KEYS("MemoryType", "MemType", "AccessType", "Output", "Check"), reason) &&
           refuse_keys(reader, node, hone_fill_keys, reason) &&
           (!hone_t1_member(reader, node, "Type").json || read_type(reader, node, argument));
}

static bool read_argument(struct hone_t1 *reader, struct hone_node node, const struct hone_argument *whole);

/* Its bytes hold addresses, which differ from run to run, so it is never an output. */
static bool read_struct_access(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    struct hone_node check = hone_t1_member(reader, node, "Check");
    bool is_compared = !check.json;
    if (!read_access(reader, node, argument))
        return false;
    if (!check.json && !hone_t1_member(reader, node, "AccessType").json)
        argument->access = HONE_ACCESS_READ_ONLY;
    if (!hone_t1_flag(reader, check, &is_compared) || (is_compared && argument->access != HONE_ACCESS_READ_ONLY))
        return hone_t1_fail(reader, node,
                            "a struct with Fields is no output itself; give each number that the kernel writes the "
                            "AccessType ReadWrite, or give the struct \"Check\": false");
    return true;
}

static bool read_struct(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    static const char reason[] = "a struct consists of its Fields; move this to a field, or remove it";
    struct hone_node list = hone_t1_member(reader, node, "Fields");
    int64_t bytes = 0;
    if (!hone_t1_list(reader, list, HONE_MAX_ARGUMENTS, &argument->field_count))
        return false;
    if (!argument->field_count)
        return hone_t1_fail(reader, list, "it is empty; list the struct's members");
    if (!refuse_keys(reader, node, KEYS("Type", "Output"), reason) ||
        !refuse_keys(reader, node, hone_fill_keys, reason) ||
        !hone_t1_whole(reader, hone_t1_member(reader, node, "TypeSize"), 1, HONE_MAX_TYPE_BYTES, &bytes) ||
        !read_memory(reader, node, argument) || !read_struct_access(reader, node, argument))
        return false;
    uint32_t *fields = hone_arena_alloc(reader->arena, argument->field_count, sizeof *fields);
    argument->type.kind = HONE_TYPE_OTHER;
    argument->stated_bytes = (uint32_t)bytes;
    argument->fields = fields;
    for (uint32_t f = 0; f < argument->field_count; f++) {
        fields[f] = reader->problem->argument_count;
        if (!read_argument(reader, hone_t1_item(reader, list, f), argument))
            return false;
    }
    return true;
}

static bool read_form(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    if (hone_t1_member(reader, node, "View").json)
        return read_view_form(reader, node, argument);
    if (!refuse_keys(reader, node, KEYS("Offset", "TensorMap"),
                     "only a view has this; add an argument whose \"View\" names the vector. A field's place in its "
                     "struct is its FieldOffset"))
        return false;
    if (hone_t1_member(reader, node, "Fields").json)
        return read_struct(reader, node, argument);
    return read_type(reader, node, argument) && read_memory(reader, node, argument) &&
           read_access(reader, node, argument);
}

static bool read_argument(struct hone_t1 *reader, struct hone_node node, const struct hone_argument *whole)
{
    uint32_t a = reader->problem->argument_count;
    if (a == HONE_MAX_ARGUMENTS)
        return hone_t1_fail(reader, node, "there are more than %d arguments and fields; use an array of structs",
                            HONE_MAX_ARGUMENTS);
    struct hone_argument *argument = &reader->arguments[reader->problem->argument_count++];
    *argument = (struct hone_argument){
        .place = hone_t1_place(reader, node), .is_passed = true, .whole = whole, .field_offset = -1};
    reader->argument_nodes[a] = node;
    if (!hone_t1_object(reader, node, hone_keys_argument) || !read_name(reader, node, a) ||
        !refuse_keys(reader, node, whole ? KEYS("Passed") : KEYS("FieldOffset"),
                     whole ? "a field goes with its struct; remove this" : "only a field has this; remove it") ||
        !hone_t1_flag(reader, hone_t1_member(reader, node, "Passed"), &argument->is_passed) ||
        !hone_t1_whole(reader, hone_t1_member(reader, node, "FieldOffset"), 0, HONE_MAX_TYPE_BYTES,
                       &argument->field_offset) ||
        !read_form(reader, node, argument))
        return false;
    argument->is_passed &= !whole && argument->memory != HONE_MEMORY_SYMBOL;
    return true;
}

static size_t count_with_fields(json_t *list)
{
    size_t count = json_array_size(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        count += count_with_fields(json_object_get(json_array_get(list, i), "Fields"));
    return count;
}

bool hone_t1_read_arguments(struct hone_t1 *reader)
{
    struct hone_node list = hone_t1_member(reader, reader->specification, "Arguments");
    size_t room = HONE_MIN(count_with_fields(list.json), HONE_MAX_ARGUMENTS);
    uint32_t count;
    if (!hone_t1_list(reader, list, HONE_MAX_ARGUMENTS, &count))
        return false;
    reader->arguments = hone_arena_alloc(reader->arena, room, sizeof *reader->arguments);
    reader->argument_nodes = hone_arena_alloc(&reader->scratch, room, sizeof *reader->argument_nodes);
    reader->problem->arguments = reader->arguments;
    for (uint32_t i = 0; i < count; i++)
        if (!read_argument(reader, hone_t1_item(reader, list, i), NULL))
            return false;
    for (uint32_t a = 0; a < reader->problem->argument_count; a++)
        if (!hone_t1_read_fill(reader, reader->argument_nodes[a], a, false, &reader->arguments[a].fill) ||
            (reader->arguments[a].memory == HONE_MEMORY_VIEW && !hone_t1_read_view(reader, a)))
            return false;
    return true;
}
