/* The Values and the Default of a parameter or an axis. */
#include <math.h>
#include <string.h>

#include "io/json.h"
#include "io/problem/reader.h"
#include "io/values.h"

enum declared_type {
    DECLARED_INT,
    DECLARED_UINT,
    DECLARED_FLOAT,
    DECLARED_DOUBLE,
    DECLARED_BOOL,
    DECLARED_STRING,
    DECLARED_COUNT,
};

static const char *const declared_names[DECLARED_COUNT] = {"int", "uint", "float", "double", "bool", "string"};
static const enum hone_value_kind declared_kinds[DECLARED_COUNT] = {
    HONE_VALUE_INT, HONE_VALUE_INT, HONE_VALUE_FLOAT, HONE_VALUE_FLOAT, HONE_VALUE_BOOL, HONE_VALUE_STRING,
};

static bool read_array(struct hone_t1 *reader, struct hone_node node, bool may_nest, struct hone_value *list)
{
    uint32_t count;
    if (!hone_t1_list(reader, node, HONE_MAX_VALUES, &count))
        return false;
    struct hone_value *items = hone_arena_alloc(&reader->scratch, count, sizeof *items);
    *list = (struct hone_value){.kind = HONE_VALUE_LIST, .count = count, .items = items};
    for (uint32_t i = 0; i < count; i++) {
        struct hone_node item = hone_t1_item(reader, node, i);
        if (!(may_nest && json_is_array(item.json) ? read_array(reader, item, false, &items[i])
                                                   : hone_t1_value(reader, item, &items[i])))
            return false;
    }
    return true;
}

static bool read_list(struct hone_t1 *reader, struct hone_node node, bool may_nest, struct hone_value *list)
{
    if (json_is_array(node.json))
        return read_array(reader, node, may_nest, list);
    const struct hone_expr *expr = NULL;
    if (json_is_string(node.json) && !hone_t1_expr(reader, node, hone_t1_constants(reader), &expr))
        return strstr(reader->error->message, "'device.") &&
               hone_t1_fail(reader, node,
                            "all devices share one space, so it cannot depend on a device's limit; tune a multiplier, "
                            "and use that as in \"GlobalSize\": \"WAVES * device.compute_units\"");
    if (expr && !hone_expr_evaluate(expr, &(struct hone_environment){0}, &reader->scratch, list, reader->error))
        return hone_t1_blame(reader, node);
    if (!expr || list->kind != HONE_VALUE_LIST)
        return hone_t1_fail(reader, node, "this is no list; write one such as [1, 2, 4] or \"range(1, 9)\"");
    return list->count <= HONE_MAX_VALUES ||
           hone_t1_fail(reader, node, "it has %u values, and the limit is %d; take a coarser step", list->count,
                        HONE_MAX_VALUES);
}

/* The number that a string spells, as "16" does; any other value as it is. */
static struct hone_value unquote(struct hone_value value)
{
    json_t *json = value.kind == HONE_VALUE_STRING ? json_loads(value.string, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_number(json))
        value = hone_value_of_json(json);
    json_decref(json);
    return value;
}

static bool infer_type(struct hone_t1 *reader, struct hone_node node, struct hone_value list, int *declared)
{
    bool has[HONE_VALUE_LIST + 1] = {false};
    bool has_word = false;
    for (uint32_t i = 0; i < list.count; i++) {
        has[list.items[i].kind] = true;
        has_word |= !hone_value_is_number(unquote(list.items[i]));
    }
    if (has[HONE_VALUE_STRING] && !has_word)
        hone_t1_warn(
            reader, node,
            "numbers in quotes are strings, and equal no number in a condition; remove the quotes, or give the Type");
    if (has[HONE_VALUE_STRING])
        *declared = DECLARED_STRING;
    else
        *declared = has[HONE_VALUE_FLOAT] ? DECLARED_FLOAT : has[HONE_VALUE_INT] ? DECLARED_INT : DECLARED_BOOL;
    return !has[HONE_VALUE_STRING] || !(has[HONE_VALUE_BOOL] || has[HONE_VALUE_INT] || has[HONE_VALUE_FLOAT]) ||
           hone_t1_fail(reader, node, "it mixes strings and numbers; put all in quotes, or none");
}

/* A control character would end a macro's line, and a last backslash would swallow the next. */
static bool fits_on_a_line(const char *text)
{
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || (*c == '\\' && !c[1 + strspn(c + 1, " ")]))
            return false;
    return true;
}

static bool convert(struct hone_t1 *reader, struct hone_node node, enum declared_type declared,
                    struct hone_value *value)
{
    const struct hone_value given = declared == DECLARED_STRING ? *value : unquote(*value);
    int64_t integer = 0;
    bool is_number = hone_value_is_number(given) && isfinite(hone_value_real(given));
    bool is_whole = is_number && hone_scalar_store(HONE_TYPE_INT64, given, &integer);
    if (given.kind == HONE_VALUE_LIST)
        return hone_t1_fail(reader, node,
                            "the value %.200s is a list; make a parameter of each of its items, or on a Runtime axis "
                            "make all values lists",
                            hone_value_text(given, reader->arena));
    if (declared == DECLARED_STRING) {
        *value = hone_string(hone_value_text(given, reader->arena));
        return fits_on_a_line(value->string) ||
               hone_t1_fail(reader, node, "a value has a control character or ends in a backslash; remove that");
    }
    if (declared_kinds[declared] == HONE_VALUE_FLOAT && is_number)
        *value = hone_float(hone_value_real(given));
    else if (declared == DECLARED_BOOL && is_whole && (integer == 0 || integer == 1))
        *value = hone_bool(integer);
    else if (declared != DECLARED_BOOL && is_whole && (declared == DECLARED_INT || integer >= 0))
        *value = hone_int(integer);
    else
        return hone_t1_fail(reader, node, "the value %.200s is no %s; change it or the Type",
                            hone_value_text(given, reader->arena), declared_names[declared]);
    return true;
}

/* Every shape has `length` parts, as the first has. */
static bool convert_shape(struct hone_t1 *reader, struct hone_node node, uint32_t length, struct hone_value *shape)
{
    bool fits = shape->kind == HONE_VALUE_LIST && shape->count == length;
    struct hone_value *parts = hone_arena_alloc(reader->arena, length, sizeof *parts);
    for (uint32_t i = 0; fits && i < length; i++) {
        parts[i] = hone_int(0);
        fits = hone_value_is_number(shape->items[i]) &&
               hone_scalar_store(HONE_TYPE_INT64, shape->items[i], &parts[i].integer);
    }
    if (!fits)
        return hone_t1_fail(reader, node, "the value %.200s is no shape of %u integers; give all values that form",
                            hone_value_text(*shape, &reader->scratch), length);
    shape->items = parts;
    return true;
}

static bool read_shapes(struct hone_t1 *reader, struct hone_node node, struct hone_value *shapes, uint32_t count,
                        const struct hone_dimension *axis)
{
    uint32_t length = shapes->count;
    if (axis->kind != HONE_DIMENSION_RUNTIME)
        return hone_t1_fail(reader, node, "only a Runtime axis can have shapes; make an axis of each of their parts");
    if (length < 1 || length > HONE_MAX_PARTS)
        return hone_t1_fail(reader, node, "the first shape has %u parts; give from 1 to %d", length, HONE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++)
        if (!convert_shape(reader, node, length, &shapes[i]))
            return false;
    return true;
}

static bool check_distinct(struct hone_t1 *reader, struct hone_node node, const struct hone_dimension *dimension)
{
    struct hone_keyset seen = hone_value_set();
    bool added = true;
    hone_choice c = 0;
    for (; added && c < dimension->count; c++)
        hone_value_set_add(&seen, dimension->values[c], &added);
    hone_keyset_clear(&seen);
    return added || hone_t1_fail(reader, node, "%s has the value %.200s twice; remove one", dimension->name,
                                 hone_value_text(dimension->values[c - 1], reader->arena));
}

/* A Default that is not among the values is no fault: values come and go while a problem is tuned. */
static bool read_default(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *dimension)
{
    struct hone_value wanted = {0};
    if (!hone_t1_length(node))
        return true;
    node = hone_t1_each(reader, node, 0);
    if (!hone_t1_value(reader, node, &wanted))
        return false;
    if (dimension->type == HONE_VALUE_STRING)
        wanted = hone_string(hone_value_text(wanted, reader->arena));
    else if (wanted.kind == HONE_VALUE_STRING && !hone_t1_number(reader, node, &wanted))
        return false;
    if (hone_dimension_find(dimension, wanted, &dimension->preferred))
        return true;
    dimension->preferred = 0;
    for (hone_choice c = 1; dimension->type != HONE_VALUE_STRING && c < dimension->count; c++)
        if (fabs(hone_value_real(dimension->values[c]) - hone_value_real(wanted)) <
            fabs(hone_value_real(dimension->values[dimension->preferred]) - hone_value_real(wanted)))
            dimension->preferred = c;
    if (dimension->count > 1)
        hone_t1_warn(reader, node, "%.200s is not among the values of %s, so %.200s stands in for it",
                     hone_value_text(wanted, reader->arena), dimension->name,
                     hone_value_text(dimension->values[dimension->preferred], reader->arena));
    return true;
}

bool hone_t1_read_values(struct hone_t1 *reader, struct hone_node node, struct hone_dimension *dimension)
{
    struct hone_node values = hone_t1_member(reader, node, "Values");
    bool is_parameter = dimension->kind == HONE_DIMENSION_PARAMETER;
    struct hone_value list = {0};
    int declared = DECLARED_COUNT;
    if (!hone_t1_need(reader, node, "Values", "[1, 2, 4]") || !read_list(reader, values, !is_parameter, &list) ||
        (is_parameter &&
         !hone_t1_choice(reader, hone_t1_member(reader, node, "Type"), declared_names, DECLARED_COUNT, &declared)) ||
        (declared == DECLARED_COUNT && !infer_type(reader, values, list, &declared)))
        return false;
    if (list.count == 0)
        return hone_t1_fail(reader, values, "%s has no values; give at least one", dimension->name);

    struct hone_value *items = hone_arena_duplicate(reader->arena, list.items, list.count, sizeof *items);
    bool has_shapes = !is_parameter && items->kind == HONE_VALUE_LIST;
    if (has_shapes && !read_shapes(reader, values, items, list.count, dimension))
        return false;
    for (uint32_t i = 0; !has_shapes && i < list.count; i++)
        if (!convert(reader, values, declared, &items[i]))
            return false;
    dimension->values = items;
    dimension->count = list.count;
    dimension->type = has_shapes ? HONE_VALUE_LIST : declared_kinds[declared];
    return check_distinct(reader, values, dimension) &&
           (!is_parameter || read_default(reader, hone_t1_member(reader, node, "Default"), dimension));
}
