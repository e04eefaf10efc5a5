/* What an argument holds before a run, and what an output should hold after it. */
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/files.h"

static const char *const fill_names[] = {
    [HONE_FILL_CONSTANT] = "Constant",   [HONE_FILL_RANDOM] = "Random", [HONE_FILL_SORTED] = "Sorted",
    [HONE_FILL_GENERATOR] = "Generator", [HONE_FILL_RAW] = "BinaryRaw", [HONE_FILL_HDF] = "BinaryHDF",
};

struct filling {
    struct hone_t1 *reader;
    struct hone_node node, value, range, source;
    uint32_t index;
    const struct hone_argument *argument;
    bool expected;
    struct hone_scope scope;
    struct hone_fill *fill;
};

static bool is_scalar(const struct filling *filling)
{
    return filling->argument->memory == HONE_MEMORY_SCALAR;
}

/* The Index of a group is one slot for each depth, so a name means the same wherever it is declared. */
static void declare_indices(const struct hone_problem *problem, json_t *launches, uint32_t depth,
                            struct hone_name *names, uint32_t *count)
{
    for (size_t i = 0; depth < HONE_MAX_NESTING && i < json_array_size(launches); i++) {
        json_t *group = json_array_get(launches, i);
        const char *index = json_string_value(json_object_get(group, "Index"));
        bool is_new = index && *count < HONE_MAX_DIMENSIONS;
        for (uint32_t n = 0; is_new && n < *count; n++)
            is_new = strcmp(names[n].name, index) != 0;
        if (is_new)
            names[(*count)++] = (struct hone_name){index, .slot = problem->index_slot + depth};
        declare_indices(problem, json_object_get(group, "Launches"), depth + 1, names, count);
    }
}

struct hone_scope hone_t1_passed_scope(struct hone_t1 *reader, uint32_t index)
{
    const struct hone_problem *problem = reader->problem;
    struct hone_name *names = hone_arena_alloc(&reader->scratch, HONE_MAX_DIMENSIONS, sizeof *names);
    json_t *reference = json_object_get(reader->specification.json, "ReferenceKernel");
    bool is_stored = hone_argument_is_stored(&reader->arguments[index]), is_repeated = false;
    for (const struct hone_argument *whole = reader->arguments[index].whole; whole; whole = whole->whole)
        is_repeated |= whole->array_length > 0;
    uint32_t count = 0;
    if (is_stored || is_repeated)
        names[count++] = (struct hone_name){"i", .slot = problem->element_slot};
    if (!is_stored) { /* device memory is filled once, before the first launch */
        declare_indices(problem, json_object_get(reader->specification.json, "Launches"), 0, names, &count);
        declare_indices(problem, json_object_get(reference, "Launches"), 0, names, &count);
    }
    return (struct hone_scope){.names = names, .name_count = count, .outer = &reader->scope};
}

static void open_generator_scope(struct filling *filling)
{
    struct hone_t1 *reader = filling->reader;
    const struct hone_problem *problem = reader->problem;
    struct hone_name *names = hone_arena_alloc(&reader->scratch, problem->argument_count + 1, sizeof *names);
    uint32_t count = 0, d;
    names[count++] = (struct hone_name){"i", .slot = problem->element_slot};
    for (uint32_t a = 0; a < (filling->expected ? problem->argument_count : filling->index); a++) {
        const struct hone_argument *other = &problem->arguments[a];
        if (other->field_count || strcmp(other->name, "i") == 0 || hone_layout_find(&problem->layout, other->name, &d))
            continue;
        if (hone_argument_has_buffer(other))
            names[count++] = (struct hone_name){other->name, HONE_NAME_ARRAY, .slot = a};
        else if (other->memory == HONE_MEMORY_SCALAR && other->fill.kind == HONE_FILL_CONSTANT &&
                 !hone_expr_uses(other->fill.value, problem->index_slot, HONE_MAX_NESTING) &&
                 !hone_expr_uses(other->fill.value, problem->element_slot, 1))
            names[count++] = (struct hone_name){other->name, HONE_NAME_ALIAS, .alias = other->fill.value};
    }
    filling->scope = (struct hone_scope){names, count, &reader->scope, .has_random = true};
}

/* Every configuration gets the same input, and the same expected output unless a parameter says otherwise. */
static bool read_expr(struct filling *filling, struct hone_node node, const struct hone_expr **expr)
{
    struct hone_t1 *reader = filling->reader;
    bool has_lanes = is_scalar(filling) ||
                     (filling->fill->kind == HONE_FILL_CONSTANT && filling->argument->type.roles == HONE_LANES_COMPLEX);
    bool is_list = has_lanes && json_is_array(node.json) && hone_t1_length(node);
    if (!(is_list ? hone_t1_expr_list : hone_t1_expr)(reader, node, &filling->scope, expr))
        return false;
    for (uint32_t d = 0; node.json && !is_scalar(filling) && d < reader->problem->layout.parameter_count; d++) {
        const struct hone_dimension *parameter = &reader->dimensions[d];
        if (hone_expr_uses(*expr, d, 1) && !(filling->expected && parameter->changes_output))
            return hone_t1_fail(reader, node, "it uses the parameter %s, but all configurations share %s",
                                parameter->name,
                                filling->expected ? "one expected output; give that parameter \"ChangesOutput\": true"
                                                  : "their input; use max(PARAMETER), or a workload axis");
    }
    return true;
}

static bool read_constant(struct filling *filling)
{
    struct hone_t1 *reader = filling->reader;
    if ((is_scalar(filling) || filling->expected) && !hone_t1_need(reader, filling->node, "FillValue", "1"))
        return false;
    filling->fill->is_unstated = !filling->value.json && !hone_t1_member(reader, filling->node, "FillType").json;
    filling->fill->value = hone_expr_constant(hone_int(0), reader->arena);
    return read_expr(filling, filling->value, &filling->fill->value);
}

static bool read_range(struct filling *filling)
{
    struct hone_t1 *reader = filling->reader;
    struct hone_fill *fill = filling->fill;
    if (!filling->range.json) {
        /* Kernel Tuner ignores the FillValue of a random fill, so its files may have 0 there. */
        return (json_is_number(filling->value.json) && json_number_value(filling->value.json) == 0) ||
               read_expr(filling, filling->value, &fill->high);
    }
    if (json_array_size(filling->range.json) != 2)
        return hone_t1_fail(reader, filling->range, "write the two ends of the range, as in [-1, 1]");
    return read_expr(filling, hone_t1_item(reader, filling->range, 0), &fill->low) &&
           read_expr(filling, hone_t1_item(reader, filling->range, 1), &fill->high);
}

static bool read_generator(struct filling *filling)
{
    if (!hone_t1_need(filling->reader, filling->node, "DataSource", "\"2 * i + 1\""))
        return false;
    if (is_scalar(filling))
        filling->fill->kind = HONE_FILL_CONSTANT;
    else
        open_generator_scope(filling);
    return read_expr(filling, filling->source, &filling->fill->value);
}

static bool read_file(struct filling *filling)
{
    struct hone_t1 *reader = filling->reader;
    struct hone_fill *fill = filling->fill;
    const char *path = "";
    if (!hone_t1_need(reader, filling->node, "DataSource", fill->kind == HONE_FILL_RAW ? "\"x.bin\"" : "\"data.h5\"") ||
        !hone_t1_text(reader, filling->source, &path))
        return false;
    if (fill->kind == HONE_FILL_HDF) {
        const char *colon = strrchr(path, ':');
        fill->dataset = colon ? colon + 1 : filling->argument->name;
        if (colon)
            path = hone_arena_strndup(&reader->scratch, path, (size_t)(colon - path));
        if (!hone_t1_text(reader, hone_t1_member(reader, filling->node, "Dataset"), &fill->dataset))
            return false;
    }
    struct hone_location location = hone_t1_locate(reader, hone_t1_home(reader), path);
    if (!is_scalar(filling)) {
        fill->file = hone_t1_load_data(reader, location);
        return fill->file || hone_t1_blame(reader, filling->source);
    }
    struct hone_value bytes;
    if (fill->kind == HONE_FILL_HDF || filling->argument->type.kind != HONE_TYPE_OTHER)
        return hone_t1_fail(reader, filling->node,
                            "a scalar comes from a file only as \"custom\" BinaryRaw; give it a FillValue or a Size");
    if (!hone_t1_load_bytes(reader, location, &bytes))
        return hone_t1_blame(reader, filling->source);
    *fill = (struct hone_fill){.kind = HONE_FILL_CONSTANT, .value = hone_expr_constant(bytes, reader->arena)};
    return true;
}

/* An input of zeros would let most wrong kernels pass, so one with no fill is random. */
static enum hone_fill_kind implied_kind(const struct filling *filling)
{
    const struct hone_argument *argument = filling->argument;
    bool is_input =
        !is_scalar(filling) && (argument->access == HONE_ACCESS_READ_ONLY || argument->memory == HONE_MEMORY_SYMBOL);
    if (json_string_length(filling->source.json))
        return HONE_FILL_GENERATOR;
    return filling->range.json || (is_input && !filling->expected && !filling->value.json) ? HONE_FILL_RANDOM
                                                                                           : HONE_FILL_CONSTANT;
}

static bool read_kind(struct filling *filling)
{
    struct hone_t1 *reader = filling->reader;
    int kind = implied_kind(filling);
    if (!hone_t1_choice(reader, hone_t1_member(reader, filling->node, "FillType"), fill_names,
                        HONE_COUNT_OF(fill_names), &kind))
        return false;
    bool is_drawn = kind == HONE_FILL_RANDOM || kind == HONE_FILL_SORTED;
    filling->fill->kind = is_drawn && is_scalar(filling) ? HONE_FILL_RANDOM : kind;
    if (filling->range.json && !is_drawn)
        return hone_t1_fail(reader, filling->range, "a %s fill has no range; remove it, or use Random or Sorted",
                            fill_names[kind]);
    if (json_string_length(filling->source.json) && (is_drawn || kind == HONE_FILL_CONSTANT))
        hone_t1_warn(reader, filling->source, "it is ignored, as the FillType is %s", fill_names[kind]);
    if (is_drawn)
        return read_range(filling);
    if (kind == HONE_FILL_CONSTANT)
        return read_constant(filling);
    return kind == HONE_FILL_GENERATOR ? read_generator(filling) : read_file(filling);
}

bool hone_t1_read_fill(struct hone_t1 *reader, struct hone_node node, uint32_t index, bool expected,
                       struct hone_fill *fill)
{
    struct filling filling = {
        .reader = reader,
        .node = node,
        .value = hone_t1_member(reader, node, "FillValue"),
        .range = hone_t1_member(reader, node, "FillRange"),
        .source = hone_t1_member(reader, node, "DataSource"),
        .index = index,
        .argument = &reader->arguments[index],
        .expected = expected,
        .scope = {.outer = &reader->scope},
        .fill = fill,
    };
    bool is_view = filling.argument->memory == HONE_MEMORY_VIEW;
    if (filling.argument->memory == HONE_MEMORY_LOCAL || is_view || filling.argument->field_count) {
        fill->is_unstated = is_view;
        fill->value = hone_expr_constant(hone_int(0), reader->arena);
        return true;
    }
    int64_t seed = 0;
    if (!hone_t1_whole(reader, hone_t1_member(reader, node, "RandomSeed"), INT64_MIN, INT64_MAX, &seed))
        return false;
    fill->seed = hone_mix(hone_mix((uint64_t)seed) + index + 1);
    if (is_scalar(&filling))
        filling.scope = hone_t1_passed_scope(reader, index);
    return read_kind(&filling);
}
