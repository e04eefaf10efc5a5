/* Fits the sizes of init's draft to the captured launch.
 *
 * init tells how a size follows the parameters, but has guessed the numbers that the program read when it ran, and
 * knows no macro that it was built with. An expression is kept only in a form that gives the captured size at the
 * defaults. What comes first is what the launch confirms best. */
#include <ctype.h>
#include <stdlib.h>

#include "io/capture/parts.h"
#include "io/json.h"
#include "io/problem/init/draft.h"

enum {
    MOST_COUNTS = 64,
    MOST_MACRO_VALUE = 1024,
};

static const char *const axis_keys[] = {"X", "Y", "Z"};

struct fitting {
    struct hone_capture *capture;
    json_t *parameters, *settled;
    json_t *axes; /* the text of each Runtime axis's value; the data fix them, so the problem has none */
    int64_t counts[MOST_COUNTS * (MOST_COUNTS + 3) / 2]; /* the launch's integers, and then products of two */
    size_t plain_count, count_count;
    const char *block[3];
    bool is_guessed; /* the source has no launch, so init has chosen the block's macros by their names */
};

static const char *name_of(const json_t *object)
{
    return json_string_value(json_object_get(object, "Name"));
}

static json_t *default_of(const json_t *parameter)
{
    json_t *given = json_object_get(parameter, "Default");
    return given ? given : json_array_get(json_object_get(parameter, "Values"), 0);
}

static const char *digits_of(struct fitting *fitting, int64_t number)
{
    return hone_arena_format(&fitting->capture->arena, "%lld", (long long)number);
}

static const char *factor(const struct fitting *fitting, const char *text)
{
    return strchr(text, ' ') ? hone_arena_format(&fitting->capture->arena, "(%s)", text) : text;
}

/* With each token that is a key of `values` replaced. */
static const char *with_values(struct fitting *fitting, const char *text, const json_t *values)
{
    struct hone_bytes result = {0};
    for (const char *next; *text; text = next) {
        next = hone_skip_token(text);
        const char *value = json_string_value(json_object_getn(values, text, (size_t)(next - text)));
        hone_bytes_append(&result, value ? value : text, value ? strlen(value) : (size_t)(next - text));
    }
    const char *kept = hone_arena_strdup(&fitting->capture->arena, hone_bytes_text(&result));
    hone_bytes_free(&result);
    return kept;
}

static const char *with_number(struct fitting *fitting, const char *text, const char *token, int64_t number)
{
    json_t *values = json_pack("{ss}", token, digits_of(fitting, number));
    const char *result = with_values(fitting, text, values);
    json_decref(values);
    return result;
}

/* An expression of the draft, without its axes; NULL for none. */
static const char *text_of(struct fitting *fitting, const json_t *expression)
{
    return json_is_integer(expression)  ? digits_of(fitting, json_integer_value(expression))
           : json_is_string(expression) ? with_values(fitting, json_string_value(expression), fitting->axes)
                                        : NULL;
}

/* At the defaults; -1 if it has no value. */
static int64_t evaluate(const struct fitting *fitting, const char *text)
{
    struct hone_arena arena = {0};
    uint32_t count = (uint32_t)json_array_size(fitting->parameters);
    struct hone_name *names = hone_arena_alloc(&arena, count, sizeof *names);
    for (uint32_t p = 0; p < count; p++) {
        const json_t *parameter = json_array_get(fitting->parameters, p);
        names[p] = (struct hone_name){name_of(parameter), HONE_NAME_CONSTANT,
                                      .value = hone_value_of_json(default_of(parameter))};
    }
    struct hone_error ignored;
    const struct hone_expr *expression =
        hone_expr_compile(text, &(struct hone_scope){.names = names, .name_count = count}, &arena, &ignored);
    int64_t value;
    bool is_known = expression && hone_expr_integer(expression, NULL, &value, &ignored);
    hone_arena_clear(&arena);
    return is_known ? value : -1;
}

static bool has_parameter(const struct fitting *fitting, const char *text)
{
    for (size_t p = 0; p < json_array_size(fitting->parameters); p++)
        if (hone_has_word(text, name_of(json_array_get(fitting->parameters, p))))
            return true;
    return false;
}

static void settle_all(struct fitting *fitting, const char *text)
{
    for (size_t p = 0; p < json_array_size(fitting->parameters); p++)
        if (hone_has_word(text, name_of(json_array_get(fitting->parameters, p))))
            json_object_set_new(fitting->settled, name_of(json_array_get(fitting->parameters, p)), json_true());
}

static void set_default(struct fitting *fitting, json_t *parameter, int64_t value)
{
    bool is_macro = !json_is_false(json_object_get(parameter, "Macro"));
    if (is_macro && json_object_get(parameter, "Default"))
        hone_bytes_printf(fitting->capture->notes,
                          "the source has %s=%lld, but the launch shows that the program has %lld\n",
                          name_of(parameter), json_integer_value(default_of(parameter)), (long long)value);
    hone_draft_add_value(json_object_get(parameter, "Values"), value);
    json_object_set_new(parameter, "Default", json_integer(value));
}

/* Makes it give the wanted value, if need be with another Default for one parameter, as the program's -D would. */
static bool fit_defaults(struct fitting *fitting, const char *text, int64_t wanted)
{
    bool fits = evaluate(fitting, text) == wanted;
    for (size_t p = 0; !fits && p < json_array_size(fitting->parameters); p++) {
        json_t *parameter = json_array_get(fitting->parameters, p);
        const char *name = name_of(parameter);
        bool is_free = hone_has_word(text, name) && json_is_integer(default_of(parameter)) &&
                       !json_object_get(fitting->settled, name) &&
                       !(fitting->is_guessed && json_object_get(parameter, "Replace"));
        for (int64_t value = 1; is_free && !fits && value <= MOST_MACRO_VALUE; value++)
            if ((fits = evaluate(fitting, with_number(fitting, text, name, value)) == wanted))
                set_default(fitting, parameter, value);
    }
    if (fits)
        settle_all(fitting, text);
    return fits;
}

/* The largest number in it, which is taken for the size of the data; NULL if it has none. */
static const char *size_in(struct fitting *fitting, const char *text)
{
    int64_t largest = 2;
    for (; *text; text = hone_skip_token(text))
        largest = HONE_MAX(largest, isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : 0);
    return largest > 2 ? digits_of(fitting, largest) : NULL;
}

static bool is_count(const struct fitting *fitting, const char *digits)
{
    for (size_t c = 0; digits && c < fitting->count_count; c++)
        if (fitting->counts[c] == hone_draft_integer(digits))
            return true;
    return false;
}

/* With the largest of the launch's integers that gives the wanted value in place of the size; or NULL. A product
 * is tried only if the text is not right as it is, since a grid of one block or with a limit takes nearly any. */
static const char *fit_count(struct fitting *fitting, const char *text, const char *size, int64_t wanted)
{
    const char *fitted = NULL;
    int64_t largest = 0;
    size_t count = evaluate(fitting, text) == wanted ? fitting->plain_count : fitting->count_count;
    for (size_t c = 0; size && c < count; c++) {
        const char *candidate =
            fitting->counts[c] > largest ? with_number(fitting, text, size, fitting->counts[c]) : NULL;
        if (candidate && evaluate(fitting, candidate) == wanted) {
            fitted = candidate;
            largest = fitting->counts[c];
        }
    }
    return fitted;
}

static bool has_one(const char *text, const char *token)
{
    int count = 0;
    for (const char *next; *text; text = next) {
        next = hone_skip_token(text);
        count += hone_span_is((struct hone_span){text, (size_t)(next - text)}, token);
    }
    return count == 1;
}

/* Likewise with the largest number of all, so that the grid covers whatever the size really is. A size that stands in
 * several places may be several unknowns. */
static const char *fit_size(struct fitting *fitting, const char *text, const char *size, int64_t wanted)
{
    if (!size || !has_one(text, size))
        return NULL;
    int64_t largest = 0;
    for (int64_t step = INT64_C(1) << 46; step; step /= 2) {
        int64_t value = evaluate(fitting, with_number(fitting, text, size, largest + step));
        largest += value >= 0 && value <= wanted ? step : 0;
    }
    const char *fitted = largest ? with_number(fitting, text, size, largest) : NULL;
    return fitted && evaluate(fitting, fitted) == wanted ? fitted : NULL;
}

/* The side of the block, and then each parameter that may be the work of a thread; NULL for one that is not. */
static const char *divisor(const struct fitting *fitting, int axis, size_t number)
{
    const json_t *parameter = json_array_get(fitting->parameters, number - 1);
    if (!number)
        return factor(fitting, fitting->block[axis]);
    bool is_in_block = false;
    for (int other = 0; other < 3; other++)
        is_in_block |= hone_has_word(fitting->block[other], name_of(parameter));
    return !is_in_block && json_integer_value(default_of(parameter)) > 1 ? name_of(parameter) : NULL;
}

/* One of the launch's integers over no divisor, one or two. */
static const char *fit_quotient(struct fitting *fitting, int axis, int64_t wanted)
{
    struct hone_arena *arena = &fitting->capture->arena;
    size_t count = json_array_size(fitting->parameters) + 1;
    const char *fitted = is_count(fitting, digits_of(fitting, wanted)) ? digits_of(fitting, wanted) : NULL;
    for (size_t distance = 0; !fitted && distance < count; distance++)
        for (size_t first = 0; !fitted && first + distance < count; first++) {
            const char *one = divisor(fitting, axis, first), *other = divisor(fitting, axis, first + distance);
            if (!one || !other)
                continue;
            const char *each = distance ? hone_arena_format(arena, "(%s * %s)", one, other) : one;
            fitted = fit_count(fitting, hone_arena_format(arena, "ceil(SIZE / %s)", each), "SIZE", wanted);
        }
    return fitted;
}

/* A thread for each of some number of elements. */
static const char *over_block(const struct fitting *fitting, int axis)
{
    return hone_arena_format(&fitting->capture->arena, "ceil(%d / %s)", INT32_MAX,
                             factor(fitting, fitting->block[axis]));
}

static const char *fit_grid(struct fitting *fitting, int axis, const char *text)
{
    int64_t wanted = (int64_t)fitting->capture->record->shape.grid[axis];
    const char *size = size_in(fitting, text), *fitted;
    bool is_fixed = !has_parameter(fitting, text), is_right = evaluate(fitting, text) == wanted;
    if (is_right && (is_fixed || !size))
        return text;
    if (!is_fixed && (fitted = fit_count(fitting, text, size, wanted))) {
        settle_all(fitting, fitted);
        return fitted;
    }
    if (!is_fixed && (is_right || is_count(fitting, size)) && fit_defaults(fitting, text, wanted))
        return text;
    fitted = fit_quotient(fitting, axis, wanted);
    if (!fitted && !is_fixed)
        fitted = fit_size(fitting, text, size, wanted);
    if (!fitted && !is_fixed)
        fitted = fit_size(fitting, over_block(fitting, axis), size_in(fitting, over_block(fitting, axis)), wanted);
    if (!fitted || !has_parameter(fitting, fitted))
        return digits_of(fitting, wanted);
    hone_capture_mark(fitting->capture, fitting->capture->specification,
                      "GlobalSize.%s gives the captured grid, but how it follows the parameters is a guess",
                      axis_keys[axis]);
    return fitted;
}

/* NULL for none. Too much shared memory does less harm than too little, so a guess never gives less than the launch
 * had. */
static const char *fit_shared_memory(struct fitting *fitting, const char *text)
{
    struct hone_arena *arena = &fitting->capture->arena;
    int64_t wanted = (int64_t)fitting->capture->record->shape.shared_bytes;
    const char *bytes = digits_of(fitting, wanted);
    if (!wanted || (text && evaluate(fitting, text) == wanted))
        return wanted ? text : NULL;
    bool is_followed = text && has_parameter(fitting, text) && evaluate(fitting, text) > 0;
    const char *fitted = is_followed ? fit_size(fitting, text, size_in(fitting, text), wanted) : NULL;
    if (fitted)
        return fitted;
    for (int axis = 0; !is_followed && axis < 3; axis++)
        if (!axis || strcmp(fitting->block[axis], "1") != 0)
            text = hone_arena_format(arena, "%s%s%s", axis ? text : "", axis ? " * " : "",
                                     factor(fitting, fitting->block[axis]));
    if (!has_parameter(fitting, text))
        return bytes;
    hone_capture_mark(fitting->capture, fitting->capture->specification,
                      "SharedMemory gives the captured bytes, but how it follows the parameters is a guess");
    return hone_arena_format(arena, "max(%s, %s * %s // %lld)", bytes, bytes, factor(fitting, text),
                             (long long)evaluate(fitting, text));
}

static void collect_counts(struct fitting *fitting, const json_t *arguments)
{
    for (size_t a = 0; a < json_array_size(arguments); a++) {
        const json_t *argument = json_array_get(arguments, a), *value = json_object_get(argument, "FillValue");
        bool is_list = json_is_array(value) && !json_object_get(argument, "TypeSize");
        for (size_t i = 0; i < (is_list ? json_array_size(value) : 1) && fitting->count_count < MOST_COUNTS; i++) {
            int64_t count = json_integer_value(is_list ? json_array_get(value, i) : value);
            if (count > 1 && count < INT64_C(1) << 40 && !is_count(fitting, digits_of(fitting, count)))
                fitting->counts[fitting->count_count++] = count;
        }
        collect_counts(fitting, json_object_get(argument, "Fields"));
    }
}

static void add_products(struct fitting *fitting)
{
    fitting->plain_count = fitting->count_count;
    for (size_t first = 0; first < fitting->plain_count; first++)
        for (size_t second = first; second < fitting->plain_count; second++)
            fitting->count_count += !__builtin_mul_overflow(fitting->counts[first], fitting->counts[second],
                                                            &fitting->counts[fitting->count_count]);
}

/* Calls `visit` with each scalar that both lists have, where the draft has an expression for it. */
static void pair_scalars(struct fitting *fitting, const json_t *drafted, const json_t *captured,
                         void (*visit)(struct fitting *fitting, const char *expression, json_t *argument))
{
    for (size_t a = 0; a < json_array_size(drafted); a++) {
        const json_t *draft = json_array_get(drafted, a);
        json_t *argument = name_of(draft) ? hone_draft_named(captured, name_of(draft)) : NULL;
        const char *expression = json_string_value(json_object_get(draft, "FillValue"));
        if (expression && json_is_integer(json_object_get(argument, "FillValue")))
            visit(fitting, expression, argument);
        pair_scalars(fitting, json_object_get(draft, "Fields"), json_object_get(argument, "Fields"), visit);
    }
}

static void learn_axis(struct fitting *fitting, const char *expression, json_t *argument)
{
    if (json_object_get(fitting->axes, expression))
        json_object_set_new(fitting->axes, expression,
                            json_string(text_of(fitting, json_object_get(argument, "FillValue"))));
}

/* As where the kernel is told its block's size. */
static void follow_parameters(struct fitting *fitting, const char *expression, json_t *argument)
{
    const char *text = with_values(fitting, expression, fitting->axes);
    if (has_parameter(fitting, text) &&
        evaluate(fitting, text) == json_integer_value(json_object_get(argument, "FillValue")))
        json_object_set_new(argument, "FillValue", json_string(text));
}

static void take_runtime_axes(struct fitting *fitting)
{
    json_t *workloads = json_object_get(fitting->capture->problem, "Workloads");
    for (size_t w = json_array_size(workloads); w--;) {
        const json_t *axis = json_array_get(workloads, w);
        if (strcmp(json_string_value(json_object_get(axis, "Kind")), "Runtime") != 0)
            continue;
        json_object_set_new(fitting->axes, name_of(axis), json_string(text_of(fitting, default_of(axis))));
        json_array_remove(workloads, w);
    }
    if (!json_array_size(workloads))
        json_object_del(fitting->capture->problem, "Workloads");
}

static void fit_conditions(struct fitting *fitting)
{
    json_t *list = json_object_get(json_object_get(fitting->capture->problem, "ConfigurationSpace"), "Conditions");
    for (size_t c = 0; c < json_array_size(list); c++)
        json_array_set_new(list, c, json_string(text_of(fitting, json_array_get(list, c))));
}

static json_t *sizes_of(const char *const sides[3])
{
    json_t *object = json_object();
    for (int axis = 0; axis < 3; axis++)
        if (!axis || strcmp(sides[axis], "1") != 0)
            json_object_set_new(object, axis_keys[axis], hone_draft_expression(sides[axis]));
    return object;
}

static const char *drafted_side(struct fitting *fitting, const char *key, int axis)
{
    const char *text =
        text_of(fitting, json_object_get(json_object_get(fitting->capture->specification, key), axis_keys[axis]));
    return text ? text : "1";
}

static bool covers_a_vector(const struct hone_capture *capture)
{
    uint64_t block = hone_volume(capture->record->shape.block), grid = hone_volume(capture->record->shape.grid);
    bool covers = false;
    for (const struct hone_piece *piece = capture->pieces; piece < capture->pieces + capture->piece_count; piece++)
        covers |= ((piece->end - piece->start) / piece->element.bytes + block - 1) / block == grid;
    return covers;
}

/* Without a source, the block is tuned along each axis on which the grid has a thread for each element. */
static void offer_block(struct fitting *fitting)
{
    struct hone_capture *capture = fitting->capture;
    bool is_flat = capture->record->shape.block[1] == 1;
    for (int axis = 0; axis < 2 - is_flat; axis++) {
        json_int_t threads = (json_int_t)capture->record->shape.block[axis];
        json_t *parameter = json_pack("{ss s[I] sI sb}", "Name", hone_size_macros[axis], "Values", threads, "Default",
                                      threads, "Macro", false);
        json_array_append_new(fitting->parameters, parameter);
        fitting->block[axis] = hone_size_macros[axis];
        json_object_set_new(json_object_get(capture->specification, "LocalSize"), axis_keys[axis],
                            json_string(fitting->block[axis]));
        const char *grid = over_block(fitting, axis);
        if (!covers_a_vector(capture) &&
            !fit_count(fitting, grid, size_in(fitting, grid), (int64_t)capture->record->shape.grid[axis]))
            continue;
        json_object_set_new(parameter, "Values", hone_draft_block_values(!is_flat, threads));
        json_object_set_new(json_object_get(capture->specification, "GlobalSize"), axis_keys[axis], json_string(grid));
    }
}

static void fit_sizes(struct fitting *fitting)
{
    json_t *specification = fitting->capture->specification;
    const struct hone_shape *shape = &fitting->capture->record->shape;
    const char *grid[3], *cluster[3];
    for (int axis = 0; axis < 3; axis++) {
        const char *text = drafted_side(fitting, "LocalSize", axis);
        int64_t threads = (int64_t)shape->block[axis];
        fitting->block[axis] = fit_defaults(fitting, text, threads) ? text : digits_of(fitting, threads);
    }
    for (int axis = 0; axis < 3; axis++) {
        bool has_size = json_array_get(json_object_get(specification, "ProblemSize"), (size_t)axis);
        grid[axis] =
            fit_grid(fitting, axis, has_size ? over_block(fitting, axis) : drafted_side(fitting, "GlobalSize", axis));
        cluster[axis] = digits_of(fitting, (int64_t)shape->cluster[axis]);
    }
    bool shares_out = has_parameter(fitting, fitting->block[0]) && !is_count(fitting, grid[0]);
    if (hone_volume(shape->grid) == shape->grid[0] && shape->grid[0] > 1 &&
        (shares_out || has_parameter(fitting, grid[0])))
        fitting->capture->blocks = grid[0];
    const char *bytes = fit_shared_memory(fitting, text_of(fitting, json_object_get(specification, "SharedMemory")));
    json_object_del(specification, "ProblemSize");
    json_object_del(specification, "SharedMemory");
    json_object_update_new(specification,
                           json_pack("{so so so* so* so*}", "LocalSize", sizes_of(fitting->block), "GlobalSize",
                                     sizes_of(grid), "SharedMemory", bytes ? hone_draft_expression(bytes) : NULL,
                                     "ClusterSize", shape->cluster[0] ? sizes_of(cluster) : NULL, "Cooperative",
                                     shape->cooperative ? json_true() : NULL));
}

/* The output cannot tell either, if a macro only changes the speed. */
static void name_unconfirmed(struct fitting *fitting)
{
    struct hone_bytes names = {0};
    for (size_t p = 0; p < json_array_size(fitting->parameters); p++) {
        json_t *parameter = json_array_get(fitting->parameters, p);
        json_object_set(parameter, "Default", default_of(parameter));
        if (json_object_get(fitting->settled, name_of(parameter)) || json_object_get(parameter, "Replace") ||
            json_is_false(json_object_get(parameter, "Macro")))
            continue;
        hone_bytes_printf(&names, "%s%s=", names.size ? ", " : "", name_of(parameter));
        hone_value_format(hone_value_of_json(default_of(parameter)), &names);
    }
    if (names.size)
        hone_bytes_printf(fitting->capture->notes,
                          "the launch does not show whether the program has %s; if it was built with another -D, make "
                          "that the Default\n",
                          names.data);
    hone_bytes_free(&names);
}

void hone_capture_launch(struct hone_capture *capture, const json_t *drafted, const json_t *arguments, json_t *settled)
{
    struct fitting fitting = {
        capture, json_object_get(json_object_get(capture->problem, "ConfigurationSpace"), "TuningParameters"), settled,
        json_object(), .is_guessed = json_object_get(capture->specification, "ProblemSize")};
    take_runtime_axes(&fitting);
    pair_scalars(&fitting, drafted, arguments, learn_axis);
    collect_counts(&fitting, arguments);
    add_products(&fitting);
    if (!drafted)
        offer_block(&fitting);
    fit_sizes(&fitting);
    fit_conditions(&fitting);
    pair_scalars(&fitting, drafted, arguments, follow_parameters);
    name_unconfirmed(&fitting);
    json_decref(fitting.axes);
}
