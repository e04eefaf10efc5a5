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
            return hone_t1_fail(reader, name, "%s is also the name of Arguments[%u]; rename one", argument->name, a);
    return true;
}

static bool fail_unknown_type(struct hone_t1 *reader, struct hone_node node, const char *name)
{
    const struct hone_layout *layout = &reader->problem->layout;
    uint32_t d;
    if (hone_layout_find(layout, name, &d))
        return hone_t1_fail(reader, node, "%s is no Type axis; move it to Workloads, with \"Kind\": \"Type\"", name);
    struct hone_spelling spelling = {.typed = name};
    for (d = 0; d < layout->count; d++)
        if (layout->dimensions[d].kind == HONE_DIMENSION_TYPE)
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
    if (hone_layout_find(&reader->problem->layout, name, &d) && reader->dimensions[d].kind == HONE_DIMENSION_TYPE) {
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
    if (memory == HONE_MEMORY_SYMBOL)
        return hone_t1_need(reader, node, "Name", "\"the symbol's name in the kernel\"");
    if (memory != HONE_MEMORY_SCALAR)
        return hone_t1_need(reader, node, "Size", "1024");

    struct hone_value value;
    bool is_one = hone_t1_constant(reader, argument->size, &value) && hone_value_equal(value, hone_int(1));
    argument->size = NULL;
    return !size.json || is_one || hone_t1_fail(reader, size, "a Scalar has no Size; remove it, or make this a Vector");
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
    if (argument->memory != HONE_MEMORY_VECTOR && argument->memory != HONE_MEMORY_SYMBOL) {
        argument->access = HONE_ACCESS_READ_ONLY;
        return !is_output || hone_t1_fail(reader, mark, "only a vector can be an output; give it a Size");
    }
    argument->check.enabled = is_output;
    argument->access = is_output && access == HONE_ACCESS_READ_ONLY ? HONE_ACCESS_READ_WRITE : access;
    return true;
}

bool hone_t1_read_arguments(struct hone_t1 *reader)
{
    struct hone_node list = hone_t1_member(reader, reader->specification, "Arguments");
    uint32_t count;
    if (!hone_t1_list(reader, list, HONE_MAX_ARGUMENTS, &count))
        return false;
    reader->arguments = hone_arena_alloc(reader->arena, count, sizeof *reader->arguments);
    reader->problem->arguments = reader->arguments;
    for (uint32_t a = 0; a < count; a++) {
        struct hone_node node = hone_t1_item(reader, list, a);
        struct hone_argument *argument = &reader->arguments[a];
        argument->place = hone_t1_place(reader, node);
        if (!hone_t1_object(reader, node, hone_keys_argument) || !read_name(reader, node, a) ||
            !read_type(reader, node, argument) || !read_memory(reader, node, argument) ||
            !read_access(reader, node, argument))
            return false;
    }
    reader->problem->argument_count = count;
    for (uint32_t a = 0; a < count; a++)
        if (!hone_t1_read_fill(reader, hone_t1_item(reader, list, a), a, false, &reader->arguments[a].fill))
            return false;
    return true;
}
