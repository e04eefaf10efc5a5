/* TuningParameters and Workloads. */
#include <string.h>
#include <strings.h>

#include "io/problem/reader.h"
#include "io/problem/source/lexer.h"

static const char *const kind_names[] = {
    [HONE_DIMENSION_TYPE] = "Type",
    [HONE_DIMENSION_OPERATION] = "Operation",
    [HONE_DIMENSION_CONSTANT] = "Constant",
    [HONE_DIMENSION_RUNTIME] = "Runtime",
};

/* Expressions or the preprocessor already give these a meaning, so no parameter may have one as its name. */
static const char *const reserved_names[] = {
    "and",  "or",    "not",    "in",      "if",          "else",           "for", "True", "False",
    "true", "false", "sizeof", "defined", "ProblemSize", HONE_TUNER_MACRO,
};

/* The name of a dimension, or of a part of a shape. */
static bool read_new_name(struct hone_t1 *reader, struct hone_node node, const char **name)
{
    if (!hone_t1_identifier(reader, node, name))
        return false;
    for (size_t r = 0; r < HONE_COUNT_OF(reserved_names); r++)
        if (strcmp(*name, reserved_names[r]) == 0)
            return hone_t1_fail(reader, node, "%s is a reserved word; choose another name", *name);
    uint32_t d;
    return !hone_layout_find_owner(&reader->problem->layout, *name, &d) ||
           hone_t1_fail(reader, node, "%s is also the name of %s%s; rename or remove one", *name,
                        strcmp(reader->dimensions[d].name, *name) == 0 ? "" : "a part of ",
                        reader->dimension_nodes[d].path);
}

static bool read_dimension(struct hone_t1 *reader, struct hone_node node, enum hone_dimension_kind kind)
{
    struct hone_layout *layout = &reader->problem->layout;
    struct hone_dimension *dimension = &reader->dimensions[layout->count];
    struct hone_node name = hone_t1_member(reader, node, "Name");
    dimension->kind = kind;
    if (!hone_t1_need(reader, node, "Name", "\"BLOCK\"") || !read_new_name(reader, name, &dimension->name))
        return false;
    reader->dimension_nodes[layout->count++] = node;
    return hone_t1_read_values(reader, node, dimension);
}

/* Finds the value that a key of Spelling or TypeSize means. A key for a value that has been removed is harmless. */
static bool find_by_key(struct hone_t1 *reader, struct hone_node map, const struct hone_dimension *axis,
                        const char *key, hone_choice *choice)
{
    struct hone_bytes text = {0};
    for (*choice = 0; *choice < axis->count; ++*choice) {
        hone_bytes_truncate(&text, 0);
        hone_value_format(axis->values[*choice], &text);
        if (strcmp(hone_bytes_text(&text), key) == 0)
            break;
    }
    hone_bytes_free(&text);
    if (*choice == axis->count)
        hone_t1_warn(reader, map, "\"%.200s\" is ignored, as it is not among the values of %s", key, axis->name);
    return *choice < axis->count;
}

static bool read_spellings(struct hone_t1 *reader, struct hone_node map, struct hone_dimension *axis)
{
    if (!map.json || !hone_t1_object(reader, map, NULL))
        return !map.json;
    if (axis->kind == HONE_DIMENSION_RUNTIME)
        return hone_t1_fail(reader, map, "a Runtime axis never reaches the source; remove this or make it a Constant");
    const char **spellings = hone_arena_alloc(reader->arena, axis->count, sizeof *spellings);
    axis->spellings = spellings;
    for (void *at = json_object_iter(map.json); at; at = json_object_iter_next(map.json, at)) {
        struct hone_node entry = hone_t1_member(reader, map, json_object_iter_key(at));
        hone_choice choice;
        if (!entry.json || !find_by_key(reader, map, axis, json_object_iter_key(at), &choice))
            continue;
        if (!hone_t1_text(reader, entry, &spellings[choice]))
            return false;
        if (!*spellings[choice] || strpbrk(spellings[choice], "\r\n\\"))
            return hone_t1_fail(reader, entry, "write one line of source text, without a backslash");
    }
    return true;
}

/* Sizes are needed before the program is read, and also where it is not. */
static bool is_opencl(struct hone_t1 *reader)
{
    const char *name = json_string_value(json_object_get(reader->specification.json, "Language"));
    const char *path = json_string_value(hone_t1_first_file(reader, reader->specification).json);
    enum hone_language language;
    return name ? strcasecmp(name, hone_language_names[HONE_LANGUAGE_OPENCL]) == 0
                : path && hone_language_of_path(path, &language) && language == HONE_LANGUAGE_OPENCL;
}

bool hone_t1_parse_type(struct hone_t1 *reader, const char *name, struct hone_type *type)
{
    if (!hone_type_parse(name, type))
        return false;
    if (type->lanes == 3 && is_opencl(reader))
        *type = (struct hone_type){type->kind, 4, HONE_LANES_PADDED};
    return true;
}

bool hone_t1_yields_to_type_size(struct hone_type type)
{
    return hone_is_fp8(type.kind) || type.roles == HONE_LANES_COMPLEX ||
           (type.kind != HONE_TYPE_OTHER && hone_value_lanes(type) == 3);
}

static bool read_types(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *axis)
{
    struct hone_node map = hone_t1_member(reader, node, "TypeSize"), values = hone_t1_member(reader, node, "Values");
    if (!hone_t1_object(reader, map, NULL))
        return false;
    if (axis->count > HONE_MAX_TYPES)
        return hone_t1_fail(reader, values, "it has %u types, and the limit is %d; split the problem", axis->count,
                            HONE_MAX_TYPES);
    uint32_t *sizes = hone_arena_alloc(reader->arena, axis->count, sizeof *sizes);
    struct hone_type *types = hone_arena_alloc(reader->arena, axis->count, sizeof *types);
    axis->type_bytes = sizes;
    axis->types = types;
    for (hone_choice c = 0; c < axis->count; c++) {
        const char *name = axis->values[c].string;
        struct hone_node given = hone_t1_member(reader, map, name);
        int64_t size = 0;
        if (strpbrk(name, "'\\") || !*name)
            return hone_t1_fail(reader, values, "\"%.200s\" cannot name a type; give it a plain name and a Spelling",
                                name);
        if (!hone_t1_parse_type(reader, name, &types[c]) || types[c].kind == HONE_TYPE_OTHER ||
            (given.json && hone_t1_yields_to_type_size(types[c]))) {
            if (!hone_t1_whole(reader, given, 1, HONE_MAX_TYPE_BYTES, &size))
                return false;
            types[c] = (struct hone_type){HONE_TYPE_OTHER, .lanes = (uint32_t)size};
        }
        sizes[c] = hone_type_bytes(types[c]);
        if (sizes[c] == 0)
            return hone_t1_fail(reader, values,
                                "hone does not know the type %.200s; use one such as int32 or float32, or give its "
                                "bytes, as in \"TypeSize\": {\"%.200s\": 16}",
                                name, name);
    }
    return true;
}

/* Two names of one type or operation would be two entries for one key of an exported selector. */
static bool mean_the_same(const struct hone_dimension *axis, hone_choice a, hone_choice b)
{
    if (axis->kind == HONE_DIMENSION_OPERATION)
        return hone_operation_parse(axis->values[a].string) == hone_operation_parse(axis->values[b].string);
    return axis->types[a].kind != HONE_TYPE_OTHER && hone_type_equal(axis->types[a], axis->types[b]);
}

static bool read_classified(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *axis)
{
    struct hone_node values = hone_t1_member(reader, node, "Values");
    bool is_type = axis->kind != HONE_DIMENSION_OPERATION;
    if (axis->type != HONE_VALUE_STRING)
        return hone_t1_fail(reader, values, "these are no names; write some such as %s",
                            is_type ? "[\"int32\", \"float32\"]" : "[\"plus\", \"max\"]");
    if (is_type && !read_types(reader, node, axis))
        return false;
    for (hone_choice a = 0; a < axis->count; a++) {
        const char *name = axis->values[a].string;
        for (hone_choice b = 0; b < a && (is_type || hone_operation_parse(name) != HONE_OPERATION_OTHER); b++)
            if (mean_the_same(axis, a, b))
                return hone_t1_fail(reader, values, "%s and %s are the same; remove one", axis->values[b].string, name);
    }
    return true;
}

bool hone_t1_read_types(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *dimension)
{
    return read_classified(reader, node, dimension) &&
           read_spellings(reader, hone_t1_member(reader, node, "Spelling"), dimension);
}

static bool read_weights(struct hone_t1 *reader, struct hone_node list, struct hone_dimension *axis)
{
    uint32_t count;
    if (!list.json || !hone_t1_list(reader, list, HONE_MAX_VALUES, &count))
        return !list.json;
    if (!hone_is_case_axis(axis))
        return hone_t1_fail(reader, list, "each value of this axis has its own winner; weigh only a Runtime axis%s",
                            axis->selects ? " without Select" : "");
    if (count != axis->count)
        return hone_t1_fail(reader, list, "there are %u weights for %u values; give one for each", count, axis->count);
    double *weights = hone_arena_alloc(reader->arena, count, sizeof *weights), total = 0;
    axis->weights = weights;
    for (uint32_t i = 0; i < count; i++) {
        if (!hone_t1_amount(reader, hone_t1_item(reader, list, i), &weights[i]))
            return false;
        total += weights[i];
    }
    return (total > 0 && total < 1e300) || hone_t1_fail(reader, list, "they add up to %g; use ones such as 1", total);
}

static bool read_parts(struct hone_t1 *reader, struct hone_node list, struct hone_dimension *axis)
{
    uint32_t count;
    if (!list.json || !hone_t1_list(reader, list, HONE_MAX_PARTS, &count))
        return !list.json;
    if (axis->type != HONE_VALUE_LIST)
        return hone_t1_fail(reader, list, "the values of %s have no parts; remove this, or give shapes such as [64, 8]",
                            axis->name);
    if (count != axis->values->count)
        return hone_t1_fail(reader, list, "there are %u names for the %u parts of a shape; give one for each", count,
                            axis->values->count);
    const char **names = hone_arena_alloc(reader->arena, count + 1, sizeof *names), *name;
    axis->part_names = names;
    for (uint32_t i = 0; i < count; names[i++] = name)
        if (!read_new_name(reader, hone_t1_item(reader, list, i), &name))
            return false;
    return true;
}

/* What decides an axis's place in the layout. */
struct axis_role {
    int kind;
    bool selects;
};

static bool read_role(struct hone_t1 *reader, struct hone_node node, struct axis_role *role)
{
    if (!hone_t1_object(reader, node, hone_keys_workload) || !hone_t1_need(reader, node, "Kind", "\"Runtime\"") ||
        !hone_t1_choice(reader, hone_t1_member(reader, node, "Kind"), kind_names, HONE_COUNT_OF(kind_names),
                        &role->kind))
        return false;
    struct hone_node select = hone_t1_member(reader, node, "Select");
    return !select.json || role->kind == HONE_DIMENSION_RUNTIME
               ? hone_t1_flag(reader, select, &role->selects)
               : hone_t1_fail(reader, select,
                              "each value of this axis has its own winner already; remove this, or make it Runtime");
}

static bool read_axis(struct hone_t1 *reader, struct hone_node node, struct axis_role role)
{
    struct hone_dimension *axis = &reader->dimensions[reader->problem->layout.count];
    enum hone_dimension_kind kind = role.kind;
    axis->selects = role.selects;
    bool is_classified = kind == HONE_DIMENSION_TYPE || kind == HONE_DIMENSION_OPERATION;
    return read_dimension(reader, node, kind) && (!is_classified || read_classified(reader, node, axis)) &&
           read_spellings(reader, hone_t1_member(reader, node, "Spelling"), axis) &&
           read_parts(reader, hone_t1_member(reader, node, "Parts"), axis) &&
           read_weights(reader, hone_t1_member(reader, node, "Weights"), axis);
}

static bool read_axes(struct hone_t1 *reader, struct hone_node list, uint32_t count)
{
    struct axis_role roles[HONE_MAX_DIMENSIONS] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!read_role(reader, hone_t1_item(reader, list, i), &roles[i]))
            return false;
    double workloads = 1;
    for (enum hone_dimension_group group = HONE_GROUP_COMPILE_TIME; group <= HONE_GROUP_CASE; group++) {
        for (uint32_t i = 0; i < count; i++) {
            if (hone_dimension_group_of(roles[i].kind, roles[i].selects) != group)
                continue;
            if (!read_axis(reader, hone_t1_item(reader, list, i), roles[i]))
                return false;
            workloads *= reader->dimensions[reader->problem->layout.count - 1].count;
        }
    }
    return workloads <= HONE_MAX_WORKLOADS ||
           hone_t1_fail(reader, list, "the axes make %.15g workloads, and the limit is %d; remove some values",
                        workloads, HONE_MAX_WORKLOADS);
}

bool hone_t1_read_dimensions(struct hone_t1 *reader)
{
    struct hone_node space = hone_t1_member(reader, reader->root, "ConfigurationSpace");
    struct hone_node parameters = hone_t1_member(reader, space, "TuningParameters");
    struct hone_node axes = hone_t1_member(reader, reader->root, "Workloads");
    const char *example = "[{\"Name\": \"BLOCK\", \"Values\": [64, 128]}]";
    uint32_t parameter_count, axis_count;
    if (!hone_t1_need(reader, reader->root, "ConfigurationSpace", "{\"TuningParameters\": […]}") ||
        !hone_t1_object(reader, space, hone_keys_space) || !hone_t1_need(reader, space, "TuningParameters", example) ||
        !hone_t1_list(reader, parameters, HONE_MAX_DIMENSIONS, &parameter_count) ||
        !hone_t1_list(reader, axes, HONE_MAX_DIMENSIONS - parameter_count, &axis_count))
        return false;
    if (parameter_count == 0)
        return hone_t1_fail(reader, parameters, "there is nothing to tune; list a parameter, as in %s", example);

    reader->dimensions = hone_arena_alloc(reader->arena, parameter_count + axis_count, sizeof *reader->dimensions);
    reader->dimension_nodes =
        hone_arena_alloc(&reader->scratch, parameter_count + axis_count, sizeof(struct hone_node));
    reader->problem->layout = (struct hone_layout){reader->dimensions, 0, parameter_count};
    for (uint32_t p = 0; p < parameter_count; p++) {
        struct hone_node node = hone_t1_item(reader, parameters, p);
        if (!hone_t1_object(reader, node, hone_keys_parameter) ||
            !read_dimension(reader, node, HONE_DIMENSION_PARAMETER) ||
            !hone_t1_flag(reader, hone_t1_member(reader, node, "ChangesOutput"), &reader->dimensions[p].changes_output))
            return false;
    }
    return hone_t1_read_type_parameters(reader) && read_axes(reader, axes, axis_count);
}
