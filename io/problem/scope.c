#include <string.h>

#include "io/problem/reader.h"

static struct hone_name constant(const char *name, struct hone_value value)
{
    return (struct hone_name){.name = name, .kind = HONE_NAME_CONSTANT, .value = value};
}

const struct hone_scope *hone_t1_constants(struct hone_t1 *reader)
{
    if (reader->scope.outer)
        return reader->scope.outer;
    struct hone_name *names = hone_arena_alloc(&reader->scratch, 4 + 2 * HONE_TYPE_KIND_COUNT, sizeof *names);
    uint32_t count = 0;
    names[count++] = constant("true", hone_bool(true));
    names[count++] = constant("false", hone_bool(false));
    names[count++] = constant("sizeof(complex64)", hone_int(8));
    names[count++] = constant("sizeof(complex128)", hone_int(16));
    for (enum hone_type_kind kind = 0; kind < HONE_TYPE_OTHER; kind++) {
        const struct hone_type_traits *traits = &hone_type_traits[kind];
        const char *spellings[] = {traits->name, traits->alias};
        for (size_t s = 0; s < HONE_COUNT_OF(spellings) && spellings[s]; s++)
            names[count++] =
                constant(hone_arena_format(&reader->scratch, "sizeof(%s)", spellings[s]), hone_int(traits->bytes));
    }
    struct hone_scope scope = {.names = names, .name_count = count};
    reader->scope.outer = hone_arena_duplicate(&reader->scratch, &scope, 1, sizeof scope);
    return reader->scope.outer;
}

static void declare(struct hone_t1 *reader, struct hone_name name)
{
    reader->names[reader->scope.name_count++] = name;
}

/* A space has slots for dimensions alone, so the size is worked out from the axis's value. For a value that the axis no
 * longer has, as in a store's old rows, it divides by zero rather than give a wrong size. */
static bool declare_sizeof(struct hone_t1 *reader, uint32_t d)
{
    const struct hone_dimension *axis = &reader->dimensions[d];
    struct hone_bytes sizes = {0}, values = {0};
    for (hone_choice c = 0; c < HONE_MAX(axis->count, axis->reference + 1); c++) {
        hone_bytes_printf(&sizes, "%s%u * (%s == '%s')", c ? " + " : "", hone_type_bytes(axis->types[c]), axis->name,
                          axis->values[c].string);
        hone_bytes_printf(&values, "%s'%s'", c ? ", " : "", axis->values[c].string);
    }
    const char *text = hone_arena_format(&reader->scratch, "(%s) // (%s in [%s])", hone_bytes_text(&sizes), axis->name,
                                         hone_bytes_text(&values));
    hone_bytes_free(&sizes);
    hone_bytes_free(&values);
    const struct hone_expr *size = hone_expr_compile(text, &reader->scope, reader->arena, reader->error);
    if (!size)
        return hone_t1_blame(reader, reader->dimension_nodes[d]);
    const char *name = hone_arena_format(&reader->scratch, "sizeof(%s)", axis->name);
    declare(reader, (struct hone_name){.name = name, .kind = HONE_NAME_ALIAS, .alias = size});
    return true;
}

/* Each named part of a shape stands for an item of it. */
static bool declare_parts(struct hone_t1 *reader, uint32_t d)
{
    const struct hone_dimension *axis = &reader->dimensions[d];
    for (uint32_t i = 0; axis->part_names && axis->part_names[i]; i++) {
        const char *text = hone_arena_format(&reader->scratch, "%s[%u]", axis->name, i);
        const struct hone_expr *item = hone_expr_compile(text, &reader->scope, reader->arena, reader->error);
        if (!item)
            return hone_t1_blame(reader, reader->dimension_nodes[d]);
        struct hone_value *values = hone_arena_alloc(&reader->scratch, axis->count, sizeof *values);
        for (hone_choice c = 0; c < axis->count; c++)
            values[c] = axis->values[c].items[i];
        declare(reader, (struct hone_name){axis->part_names[i], HONE_NAME_ALIAS, .alias = item,
                                           .value = {HONE_VALUE_LIST, axis->count, .items = values}});
    }
    return true;
}

bool hone_t1_open_scope(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    uint32_t count = problem->layout.count;
    problem->runtime_slot = count;
    while (problem->runtime_slot && reader->dimensions[problem->runtime_slot - 1].kind == HONE_DIMENSION_RUNTIME)
        problem->runtime_slot--;
    problem->limit_slot = count;
    problem->element_slot = problem->limit_slot + HONE_LIMIT_COUNT;
    problem->index_slot = problem->element_slot + 1;
    problem->column_slot = problem->index_slot + HONE_MAX_NESTING;
    problem->slot_count = problem->column_slot + (uint32_t)hone_column_count;

    reader->names =
        hone_arena_alloc(&reader->scratch, (1 + HONE_MAX_PARTS) * count + HONE_LIMIT_COUNT + 1, sizeof *reader->names);
    reader->scope = (struct hone_scope){.names = reader->names, .outer = hone_t1_constants(reader)};
    for (uint32_t d = 0; d < count; d++) {
        const struct hone_dimension *dimension = &reader->dimensions[d];
        struct hone_value values = {.kind = HONE_VALUE_LIST, .count = dimension->count, .items = dimension->values};
        /* max(SHAPE) is the greatest part of one shape. */
        declare(reader, (struct hone_name){.name = dimension->name,
                                           .slot = d,
                                           .value = dimension->type == HONE_VALUE_LIST ? hone_int(0) : values});
        if ((dimension->types && !declare_sizeof(reader, d)) || !declare_parts(reader, d))
            return false;
    }
    for (uint32_t l = 0; l < HONE_LIMIT_COUNT; l++) {
        const char *name = hone_arena_format(&reader->scratch, "device.%s", hone_limit_traits[l].name);
        declare(reader, (struct hone_name){.name = name, .slot = problem->limit_slot + l});
    }
    return true;
}

bool hone_t1_read_problem_size(struct hone_t1 *reader)
{
    struct hone_node node = hone_t1_member(reader, reader->specification, "ProblemSize");
    if (!hone_t1_expr_list(reader, node, &reader->scope, &reader->problem_size))
        return false;
    struct hone_name name = {.name = "ProblemSize", .kind = HONE_NAME_ALIAS, .alias = reader->problem_size};
    if (hone_t1_constant(reader, reader->problem_size, &name.value))
        name.kind = HONE_NAME_CONSTANT;
    if (reader->problem_size)
        declare(reader, name);
    return true;
}

bool hone_t1_constant(struct hone_t1 *reader, const struct hone_expr *expr, struct hone_value *value)
{
    struct hone_error ignored;
    if (!expr || hone_expr_uses(expr, 0, reader->problem->slot_count) || strstr(hone_expr_text(expr), "random"))
        return false;
    for (uint32_t a = 0; a < reader->problem->argument_count; a++)
        if (hone_expr_uses_array(expr, a))
            return false;
    return hone_expr_evaluate(expr, &(struct hone_environment){0}, reader->arena, value, &ignored);
}
