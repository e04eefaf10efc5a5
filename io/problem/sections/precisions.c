/* Type parameters (core/problem/precision.h): which parameters are ones, and the reference that they need. */
#include <string.h>

#include "core/problem/precision.h"
#include "io/problem/reader.h"

static const char *const kind_names[] = {"Type"};

/* The arguments are read later, and not at every depth. */
static bool is_type_of_argument(json_t *arguments, const char *name)
{
    for (size_t a = 0; a < json_array_size(arguments); a++) {
        json_t *argument = json_array_get(arguments, a);
        const char *type = json_string_value(json_object_get(argument, "Type"));
        if ((type && strcmp(type, name) == 0) || is_type_of_argument(json_object_get(argument, "Fields"), name))
            return true;
    }
    return false;
}

static bool is_declared(struct hone_t1 *reader, uint32_t p)
{
    struct hone_node node = reader->dimension_nodes[p];
    const char *name = reader->dimensions[p].name;
    return hone_t1_member(reader, node, "Kind").json || hone_t1_member(reader, node, "ReferenceType").json ||
           (reader->dimensions[p].type == HONE_VALUE_STRING && !hone_type_parse(name, &(struct hone_type){0}) &&
            is_type_of_argument(json_object_get(reader->specification.json, "Arguments"), name));
}

/* Whether it names a type that differs from `like` in nothing but its precision. */
static bool is_precision_of(struct hone_t1 *reader, struct hone_value value, const struct hone_type *like,
                            struct hone_type *type)
{
    return value.kind == HONE_VALUE_STRING && hone_t1_parse_type(reader, value.string, type) &&
           hone_type_traits[type->kind].is_float && type->lanes == like->lanes && type->roles == like->roles;
}

/* The first value that is no precision of the first one, or the count. */
static hone_choice find_misfit(struct hone_t1 *reader, const struct hone_dimension *parameter)
{
    struct hone_type first, type;
    hone_choice c = 0;
    while (c < parameter->count && is_precision_of(reader, parameter->values[c], &first, c ? &type : &first))
        c++;
    return c;
}

/* A copy of `count` items with one more, which is zeroed. */
static void *lengthen(struct hone_t1 *reader, const void *items, uint32_t count, size_t size)
{
    return memcpy(hone_arena_alloc(reader->arena, count + 1, size), items, count * size);
}

static void set_reference(struct hone_t1 *reader, struct hone_dimension *parameter, struct hone_value name,
                          struct hone_type type)
{
    uint32_t count = parameter->count;
    for (parameter->reference = 0; parameter->reference < count; parameter->reference++)
        if (hone_type_equal(parameter->types[parameter->reference], type))
            return;
    struct hone_value *values = lengthen(reader, parameter->values, count, sizeof *values);
    struct hone_type *types = lengthen(reader, parameter->types, count, sizeof *types);
    values[count] = name;
    types[count] = type;
    parameter->values = values;
    parameter->types = types;
    if (parameter->spellings)
        parameter->spellings = lengthen(reader, parameter->spellings, count, sizeof *parameter->spellings);
}

/* The widest of the values, but at least float: neither of the 16-bit types holds the other's numbers. */
static struct hone_type least_reference(const struct hone_dimension *parameter)
{
    struct hone_type least = parameter->types[0];
    least.kind = HONE_TYPE_FLOAT32;
    for (hone_choice c = 0; c < parameter->count; c++)
        if (parameter->types[c].kind == HONE_TYPE_FLOAT64)
            least.kind = HONE_TYPE_FLOAT64;
    return least;
}

static bool read_reference_type(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *parameter)
{
    struct hone_type least = least_reference(parameter), type = least;
    const char *name =
        least.lanes > 1 && least.roles != HONE_LANES_COMPLEX
            ? hone_arena_format(reader->arena, "%s%u", hone_type_traits[least.kind].alias, hone_value_lanes(least))
            : hone_type_name(least);
    const char *least_name = name;
    if (!hone_t1_text(reader, node, &name))
        return false;
    if (!is_precision_of(reader, hone_string(name), &least, &type) || hone_type_bytes(type) < hone_type_bytes(least))
        return hone_t1_fail(reader, node, "%.200s cannot be the reference for %s; give %s or a more precise type", name,
                            parameter->name, least_name);
    set_reference(reader, parameter, hone_string(name), type);
    return true;
}

static bool read_type_parameter(struct hone_t1 *reader, uint32_t p)
{
    struct hone_node node = reader->dimension_nodes[p];
    struct hone_dimension *parameter = &reader->dimensions[p];
    hone_choice misfit = find_misfit(reader, parameter);
    if (misfit < parameter->count)
        return hone_t1_fail(reader, hone_t1_member(reader, node, "Values"),
                            "%s is a type, and %.200s is no %s; list precisions such as [\"half\", \"float\"], or move "
                            "it to Workloads, with \"Kind\": \"Type\"",
                            parameter->name, hone_value_text(parameter->values[misfit], reader->arena),
                            misfit ? "float type with the lanes of the first" : "float type");
    if (parameter->changes_output)
        hone_t1_warn(reader, hone_t1_member(reader, node, "ChangesOutput"),
                     "it is ignored, as every type is compared with one reference");
    parameter->changes_output = false;
    return hone_t1_choice(reader, hone_t1_member(reader, node, "Kind"), kind_names, HONE_COUNT_OF(kind_names),
                          &(int){0}) &&
           hone_t1_read_types(reader, node, parameter) &&
           read_reference_type(reader, hone_t1_member(reader, node, "ReferenceType"), parameter);
}

/* Where no parameter is declared a type, the names of types are plain strings. */
bool hone_t1_read_type_parameters(struct hone_t1 *reader)
{
    uint32_t count = reader->problem->layout.parameter_count;
    bool any = false;
    for (uint32_t p = 0; p < count; p++)
        any |= is_declared(reader, p);
    for (uint32_t p = 0; p < count; p++) {
        struct hone_node spelling = hone_t1_member(reader, reader->dimension_nodes[p], "Spelling");
        if (any &&
            (is_declared(reader, p) || find_misfit(reader, &reader->dimensions[p]) == reader->dimensions[p].count)) {
            if (!read_type_parameter(reader, p))
                return false;
        } else if (spelling.json) {
            hone_t1_warn(reader, spelling, "it is ignored, as %s is no type", reader->dimensions[p].name);
        }
    }
    return true;
}

bool hone_t1_widen_baseline(struct hone_t1 *reader, struct hone_node map, hone_choice *baseline)
{
    for (uint32_t p = 0; p < reader->problem->layout.parameter_count; p++) {
        const struct hone_dimension *parameter = &reader->dimensions[p];
        if (!hone_is_type_parameter(parameter) || hone_t1_member(reader, reader->specification, "ReferenceKernel").json)
            continue;
        const char *wanted = parameter->values[parameter->reference].string;
        struct hone_node given = hone_t1_member(reader, map, parameter->name);
        if (parameter->reference == parameter->count)
            return hone_t1_fail(reader, map,
                                "the reference runs with %s=%s, which is not among its values; add it there, with the "
                                "condition \"%s != '%s'\" if it is not to be tuned, or remove the Baseline",
                                parameter->name, wanted, parameter->name, wanted);
        if (given.json && baseline[p] != parameter->reference)
            return hone_t1_fail(reader, given, "errors are measured against %s=%s; remove this", parameter->name,
                                wanted);
        baseline[p] = parameter->reference;
    }
    return true;
}

bool hone_t1_settle_precisions(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    bool needs_reference = false;
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        if (hone_argument_has_tuned_type(argument) && hone_argument_is_stored(argument) &&
            !hone_argument_is_address(argument))
            return hone_t1_fail(reader, hone_t1_member(reader, reader->argument_nodes[a], "Type"),
                                "the parameter %s would change the layout of structs in device memory; give %s a fixed "
                                "Type, or make it a vector",
                                argument->type_axis->name, argument->name);
        needs_reference |= argument->check.enabled && !argument->check.reference_fill;
    }
    /* Precisions rightly differ, so they cannot vote. */
    if (needs_reference && hone_tunes_types(&problem->layout) && !problem->reference_kernel && !problem->baseline) {
        struct hone_program *own = hone_arena_duplicate(reader->arena, &problem->program, 1, sizeof *own);
        own->is_reference = problem->is_own_reference = true;
        problem->reference_kernel = own;
    }
    return true;
}
