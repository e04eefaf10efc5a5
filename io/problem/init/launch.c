/* The shape of a draft's launch: the program's own <<< >>> if it can be followed, and else a guess from the kernel. */
#include <ctype.h>
#include <string.h>

#include "io/problem/init/draft.h"

enum {
    MOST_THREADS = 1024,
};

static const char *const axis_keys[] = {"X", "Y", "Z"}, *const axis_members[] = {"x", "y", "z"};

static const char *follow_launch(struct hone_problem_draft *draft, size_t item, int axis, bool is_symbolic,
                                 json_t *sources)
{
    return hone_draft_follow(draft, hone_tokens_item(draft->file, draft->call.launch, item), (enum hone_aspect)axis,
                             is_symbolic, sources);
}

static bool has_parameter(const struct hone_problem_draft *draft, const char *expression)
{
    for (size_t p = 0; expression && p < json_array_size(draft->parameters); p++)
        if (hone_has_word(expression, json_string_value(json_object_get(json_array_get(draft->parameters, p), "Name"))))
            return true;
    return false;
}

/* The parameter of the template that has the variable's name, or was given its value in some call. */
static const char *template_parameter_for(struct hone_problem_draft *draft, const char *variable, const char *value)
{
    const struct hone_declarations *list = &draft->file->template_parameters;
    const char *bound = json_string_value(json_object_get(draft->locals, value));
    for (size_t i = 0; i < list->count; i++) {
        json_t *parameter = hone_draft_named(draft->parameters, list->items[i].name);
        if (!parameter || strcasecmp(list->items[i].name, variable) != 0)
            continue;
        for (size_t v = 0; v < json_array_size(json_object_get(parameter, "Values")); v++)
            if (json_integer_value(json_array_get(json_object_get(parameter, "Values"), v)) ==
                hone_draft_integer(value))
                json_object_set_new(parameter, "Default", json_integer(hone_draft_integer(value)));
        return list->items[i].name;
    }
    return bound && hone_draft_named(draft->parameters, bound) ? bound : NULL;
}

static bool adapts_to_block(const struct hone_problem_draft *draft, int axis)
{
    return hone_draft_reads(draft, "blockDim", axis_members[axis]) ||
           hone_draft_reads(draft, "this_thread_block", NULL) || hone_draft_reads(draft, "this_grid", NULL);
}

/* The number in a side such as `min(n, 1024)`, or NULL. */
static const char *limit_in(struct hone_problem_draft *draft, const char *side)
{
    if (!side || !hone_starts_with(side, "min("))
        return NULL;
    const char *limit = isdigit((unsigned char)side[strlen("min(")]) ? side + strlen("min(") : strrchr(side, ' ') + 1;
    return hone_arena_strndup(&draft->file->arena, limit, strcspn(limit, ",)"));
}

/* Whether it has an earlier side's parameter only for its number. A tile in shared memory may need them equal. */
static bool repeats_side(const struct hone_problem_draft *draft, int axis, const char *side)
{
    return axis && json_is_false(json_object_get(hone_draft_named(draft->parameters, side), "Macro")) &&
           !hone_draft_reads(draft, "__shared__", NULL);
}

/* Makes a parameter of the variable or the number that one side of the block comes from. */
static void free_side(struct hone_problem_draft *draft, int axis)
{
    json_t *sources = json_object(), *value;
    const char *side = follow_launch(draft, 1, axis, true, sources), *name, *parameter = NULL;
    bool is_fixed = has_parameter(draft, side) || (side && strcmp(side, "1") == 0);
    json_object_foreach (sources, name, value) {
        const char *today = json_string_value(value);
        bool is_size = json_object_get(draft->size_sources, name) && !hone_is_block_name(name);
        if (is_fixed || parameter || is_size || hone_kernel_file_macro(draft->file, name))
            continue;
        parameter = template_parameter_for(draft, name, today);
        if (!parameter && (adapts_to_block(draft, axis) || hone_is_block_name(name)) && !hone_has_part(name, "warp")) {
            bool is_total = hone_draft_integer(today) > 32 || strcmp(side ? side : "", today) != 0;
            parameter = hone_draft_block_parameter(draft, axis, hone_draft_integer(today), is_total);
        }
        if (parameter)
            json_object_set_new(draft->locals, name, json_string(parameter));
    }
    const char *number = is_fixed || parameter ? NULL : limit_in(draft, side), *key = number;
    if (!number && !json_object_size(sources)) {
        number = key = follow_launch(draft, 1, axis, false, NULL);
        if (is_fixed) /* as in dim3(16, 16) */
            key = repeats_side(draft, axis, side) ? hone_side_key(&draft->file->arena, number, (enum hone_aspect)axis)
                                                  : NULL;
    }
    int64_t threads = hone_draft_integer(number);
    if (key && threads && adapts_to_block(draft, axis))
        hone_draft_bind(draft, key, hone_draft_block_parameter(draft, axis, threads, threads > 32));
    json_decref(sources);
}

/* Takes the parameter back if the side does not come to depend on it, as it would tune nothing. */
static void try_to_free_side(struct hone_problem_draft *draft, int axis)
{
    size_t count = json_array_size(draft->parameters);
    json_t *locals = json_copy(draft->locals);
    free_side(draft, axis);
    if (!has_parameter(draft, follow_launch(draft, 1, axis, true, NULL))) {
        json_array_remove(draft->parameters, count);
        json_object_clear(draft->locals);
        json_object_update(draft->locals, locals);
    }
    json_decref(locals);
}

/* The NAME of `blockIdx.x * NAME + threadIdx.x`, if it is a parameter or a number. */
static const char *stride_of_blocks(struct hone_problem_draft *draft, int axis)
{
    const struct hone_kernel_file *file = draft->file;
    for (size_t t = 0; t < file->code_count && !adapts_to_block(draft, axis); t++) {
        if (!draft->reached[t] || !hone_is_at(file, t, "threadIdx") || !hone_is_at(file, t + 2, axis_members[axis]) ||
            !hone_is_at(file, t - 1, "+") ||
            !(hone_is_at(file, t - 6, "blockIdx") || hone_is_at(file, t - 4, "blockIdx")))
            continue;
        const char *name = hone_kernel_file_token(file, hone_is_at(file, t - 6, "blockIdx") ? t - 2 : t - 6);
        const struct hone_macro_use *macro = hone_kernel_file_macro(file, name);
        name = macro && !hone_draft_named(draft->parameters, name) ? macro->value : name;
        if (hone_draft_named(draft->parameters, name) || hone_draft_integer(name))
            return name;
    }
    return NULL;
}

static const char *guess_side(struct hone_problem_draft *draft, int axis)
{
    for (size_t p = 0; p < json_array_size(draft->parameters); p++) {
        const json_t *parameter = json_array_get(draft->parameters, p);
        const char *name = json_string_value(json_object_get(parameter, "Name"));
        bool is_y = strchr("yY", name[strlen(name) - 1]) || (draft->block_axes > 1 && hone_has_part(name, "_rows"));
        if (hone_is_block_name(name) && !hone_has_part(name, "_z") && is_y == axis &&
            json_is_integer(json_array_get(json_object_get(parameter, "Values"), 0)))
            return name;
    }
    const char *stride = stride_of_blocks(draft, axis);
    return stride || axis >= draft->block_axes ? stride : hone_draft_block_parameter(draft, axis, 0, false);
}

static const char *count_threads(struct hone_problem_draft *draft)
{
    const char *threads = "1";
    for (int axis = 0; axis < 3; axis++)
        threads = draft->block[axis] ? hone_draft_product(draft, threads, draft->block[axis]) : threads;
    return threads;
}

/* A block that is one parameter loses the values that are too large; any other gets a condition. */
static void bound_threads(struct hone_problem_draft *draft)
{
    const char *threads = count_threads(draft);
    json_t *values = json_object_get(hone_draft_named(draft->parameters, threads), "Values");
    for (size_t v = json_array_size(values); v-- > 1 && json_integer_value(json_array_get(values, v)) > MOST_THREADS;)
        json_array_remove(values, v);
    if (!values && has_parameter(draft, threads))
        json_array_append_new(draft->conditions, json_sprintf("1 <= %s <= %d", threads, MOST_THREADS));
}

void hone_draft_block(struct hone_problem_draft *draft)
{
    for (int axis = 0; axis < 3; axis++) {
        if (draft->call.caller)
            try_to_free_side(draft, axis);
        const char *side = follow_launch(draft, 1, axis, true, NULL);
        draft->block[axis] = side ? side : axis < 2 ? guess_side(draft, axis) : NULL;
        if (axis && side && strcmp(side, "1") == 0)
            draft->block[axis] = NULL;
    }
    bound_threads(draft);
}

static json_t *shape(const char *const *sides)
{
    json_t *object = json_object();
    for (int axis = 0; axis < 3; axis++)
        if (sides[axis] && (!axis || strcmp(sides[axis], "1") != 0))
            json_object_set_new(object, axis_keys[axis], hone_draft_expression(sides[axis]));
    return object;
}

/* Whether the kernel has `blockIdx.x * blockDim.x`, so that a smaller block takes more blocks. */
static bool lines_up_blocks(const struct hone_problem_draft *draft, int axis)
{
    const struct hone_kernel_file *file = draft->file;
    for (size_t t = 0; t < file->text_count; t++)
        if (draft->reached[t] && hone_is_at(file, t, "*") && hone_is_at(file, t - 3, "blockIdx blockDim") &&
            hone_is_at(file, t + 1, "blockIdx blockDim") && hone_is_at(file, t - 1, axis_members[axis]) &&
            hone_is_at(file, t + 3, axis_members[axis]))
            return true;
    return false;
}

/* A grid that does not name the block still has to cover the same size when the block changes. */
static const char *follow_grid(struct hone_problem_draft *draft, int axis)
{
    struct hone_arena *arena = &draft->file->arena;
    const char *grid = follow_launch(draft, 0, axis, true, NULL), *side = draft->block[axis];
    struct hone_tokens written = hone_tokens_item(draft->file, draft->call.launch, 0);
    if (hone_draft_integer(hone_tokens_text(draft->file, written)) ||
        (grid && json_object_get(hone_draft_named(draft->parameters, grid), "Macro"))) /* it has the block's number */
        grid = follow_launch(draft, 0, axis, false, NULL);
    int64_t today = hone_draft_integer(follow_launch(draft, 1, axis, false, NULL)), blocks = hone_draft_integer(grid);
    if (!grid || !today || today > MOST_THREADS || blocks > INT32_MAX || has_parameter(draft, grid) ||
        !has_parameter(draft, side) || hone_draft_reads(draft, "gridDim", NULL))
        return grid;
    const char *count =
        blocks ? hone_draft_count(draft, blocks * today) : hone_arena_format(arena, "(%s) * %d", grid, (int)today);
    bool covers_a_size = blocks > 1 && !hone_draft_integer(count);
    return covers_a_size || lines_up_blocks(draft, axis) ? hone_arena_format(arena, "ceil(%s / (%s))", count, side)
                                                         : grid;
}

static const char *guess_grid(struct hone_problem_draft *draft, int axis)
{
    if (axis >= draft->grid_axes)
        return NULL;
    void *first = json_object_iter(draft->sizes);
    const char *size =
        first ? json_string_value(json_object_iter_value(first)) : hone_draft_guessed_size(draft, "N", 0);
    return hone_arena_format(&draft->file->arena, "ceil(%s / (%s))", size,
                             draft->block[axis] ? draft->block[axis] : "1");
}

static void draft_grid(struct hone_problem_draft *draft)
{
    const char *grid[3];
    bool is_guessed = false;
    for (int axis = 0; axis < 3; axis++) {
        grid[axis] = follow_grid(draft, axis);
        is_guessed |= !grid[axis] && axis < draft->grid_axes;
        grid[axis] = grid[axis] ? grid[axis] : guess_grid(draft, axis);
    }
    json_object_set_new(draft->specification, "GlobalSize", shape(grid));
    if (is_guessed)
        hone_draft_mark(draft, draft->specification, "GlobalSize is a guess; set it to the blocks that %s launches",
                        draft->call.caller->name);
}

static bool has_dynamic_memory(const struct hone_problem_draft *draft)
{
    for (size_t t = 0; t < draft->file->text_count; t++)
        if (draft->reached[t] && hone_is_at(draft->file, t, "extern") && hone_is_at(draft->file, t + 1, "__shared__"))
            return true;
    return false;
}

void hone_draft_launch(struct hone_problem_draft *draft)
{
    json_t *specification = draft->specification;
    if (!draft->call.caller && !draft->file->is_launcher)
        json_object_set_new(specification, "ProblemSize",
                            draft->grid_axes > 1 ? json_pack("[ii]", HONE_GUESSED_SIDE, HONE_GUESSED_SIDE)
                                                 : json_pack("[o]", hone_draft_expression(draft->guessed_input)));
    if (!draft->block[0])
        return;
    json_object_set_new(specification, "LocalSize", shape(draft->block));
    draft->unknown_operand = draft->captured ? "1000003" : NULL; /* a capture needs only the form */
    if (draft->call.caller)
        draft_grid(draft);
    else
        hone_draft_mark(draft, specification, "the source has no launch, so the grid is a guess: %s",
                        hone_draft_reads(draft, "CUtensorMap", NULL)
                            ? "a block for each box of the tensor map"
                            : "a thread for each element of ProblemSize; add GridDivX if a thread handles several");
    const char *bytes = follow_launch(draft, 2, HONE_ASPECT_X, true, NULL);
    draft->unknown_operand = NULL;
    if (!bytes && !draft->captured && has_dynamic_memory(draft)) {
        bytes = hone_arena_format(&draft->file->arena, "8 * %s", count_threads(draft));
        hone_draft_mark(draft, specification, "SharedMemory is a guess; set it to the bytes that the kernel needs");
    }
    if (bytes && strcmp(bytes, "0") != 0)
        json_object_set_new(specification, "SharedMemory", hone_draft_expression(bytes));
}
