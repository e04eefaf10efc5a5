/* KernelName or Launches, with their sizes and arguments. */
#include <string.h>

#include "io/problem/reader.h"

enum {
    MOST_STEPS = 10000, /* in one list */
};

static const char *const size_type_names[] = {"CUDA", "HIP", "OpenCL"};
static const char *const axis_keys[] = {"X", "Y", "Z"};
static const char *const divisor_keys[] = {"GridDivX", "GridDivY", "GridDivZ"};

/* A JSON object that may give launch sizes. It inherits the keys that it lacks from `outer`, the object round it. */
struct level {
    struct hone_node node;
    const struct level *outer;
    bool keeps_to_itself; /* it inherits only ProblemSize and the GlobalSize keys */
};

struct context {
    struct hone_t1 *reader;
    const struct hone_program *program;
    const struct level *level;
    const struct hone_scope *scope;
    uint32_t depth;
    struct hone_kernel_files *files;
};

static bool has(const struct level *level, const char *key)
{
    json_t *json = json_object_get(level->node.json, key);
    return json && !json_is_null(json);
}

static bool names_a_function(const struct level *level)
{
    return has(level, "KernelName") || has(level, "Launcher");
}

/* The innermost value of `key`. `rival` is another key for the same thing: a level that has it inherits no `key`. */
static struct hone_node inherit(struct hone_t1 *reader, const struct level *level, const char *key, const char *rival)
{
    bool is_extent = strcmp(key, "ProblemSize") == 0 || hone_starts_with(key, "GlobalSize");
    while (!has(level, key) && level->outer && !(rival && has(level, rival)) && (is_extent || !level->keeps_to_itself))
        level = level->outer;
    return hone_t1_member(reader, level->node, key);
}

/* {"X": …, "Y": …, "Z": …}, a list, or X alone. */
static bool read_sizes(const struct context *context, struct hone_node node, const struct hone_expr **sizes)
{
    struct hone_t1 *reader = context->reader;
    bool is_object = json_is_object(node.json);
    if (is_object && !hone_t1_object(reader, node, hone_keys_sizes))
        return false;
    if (hone_t1_length(node) > 3)
        return hone_t1_fail(reader, node, "it has %zu sizes; give up to three", hone_t1_length(node));
    for (size_t axis = 0; axis < (is_object ? 3 : hone_t1_length(node)); axis++) {
        struct hone_node size =
            is_object ? hone_t1_member(reader, node, axis_keys[axis]) : hone_t1_each(reader, node, axis);
        if (!hone_t1_expr(reader, size, context->scope, &sizes[axis]))
            return false;
    }
    return !is_object || sizes[0] || sizes[1] || sizes[2] || hone_t1_need(reader, node, "X", "\"BLOCK\"");
}

/* Without LocalSize the block is what Kernel Tuner makes it: the parameters block_size_x, _y and _z. */
static bool read_block(const struct context *context, const struct level *level, struct hone_geometry *geometry)
{
    struct hone_t1 *reader = context->reader;
    struct hone_node node = inherit(reader, level, "LocalSize", NULL);
    if (node.json)
        return read_sizes(context, node, geometry->block);
    for (uint32_t axis = 0, d; axis < 3; axis++)
        if (hone_layout_find(&reader->problem->layout, hone_size_macros[axis], &d))
            geometry->block[axis] = hone_expr_compile(hone_size_macros[axis], &reader->scope, reader->arena, NULL);
    return geometry->block[0] || hone_language_is_host(context->program->language) ||
           hone_t1_need(reader, level->node, "LocalSize", "{\"X\": 256}");
}

static bool read_grid(const struct context *context, const struct level *level, struct hone_geometry *geometry)
{
    struct hone_t1 *reader = context->reader;
    struct hone_node problem_size = inherit(reader, level, "ProblemSize", "GlobalSize");
    struct hone_node global_size = inherit(reader, level, "GlobalSize", NULL);
    bool is_divided = hone_t1_length(problem_size) > 0;
    int type = context->program->language == HONE_LANGUAGE_OPENCL ? 2 : 0;
    if (!hone_t1_choice(reader, inherit(reader, level, "GlobalSizeType", NULL), size_type_names,
                        HONE_COUNT_OF(size_type_names), &type))
        return false;
    geometry->counts_threads = is_divided || type == 2;
    geometry->extent_key = is_divided ? "ProblemSize" : "GlobalSize";
    for (int axis = 0; axis < 3; axis++) {
        struct hone_node divisor = inherit(reader, level, divisor_keys[axis], "LocalSize");
        if (!is_divided && has(level, divisor_keys[axis]) && hone_t1_length(divisor))
            return hone_t1_fail(reader, divisor, "there is no ProblemSize to divide; add one, or remove this");
        if (is_divided && !hone_t1_expr_product(reader, divisor, context->scope, &geometry->divisor[axis]))
            return false;
    }
    if (!is_divided && !global_size.json && !hone_language_is_host(context->program->language))
        return hone_t1_fail(reader, level->node,
                            "the grid is missing; add \"ProblemSize\": [ELEMENTS] or \"GlobalSize\": {\"X\": …}");
    return read_sizes(context, is_divided ? problem_size : global_size, geometry->extent);
}

static bool read_geometry(const struct context *context, const struct level *level, struct hone_geometry *geometry)
{
    struct hone_t1 *reader = context->reader;
    struct hone_node dependent = inherit(reader, level, "Dependent", NULL);
    /* Only a kernel that was written for it may start early, so a reference does not take that from the tuned one. */
    bool is_foreign = context->program != &reader->problem->program &&
                      strcmp(dependent.path, hone_t1_member(reader, reader->specification, "Dependent").path) == 0;
    return read_block(context, level, geometry) && read_grid(context, level, geometry) &&
           read_sizes(context, inherit(reader, level, "ClusterSize", NULL), geometry->cluster) &&
           hone_t1_expr(reader, inherit(reader, level, "SharedMemory", NULL), context->scope,
                        &geometry->shared_bytes) &&
           hone_t1_expr(reader, inherit(reader, level, "Cooperative", NULL), context->scope, &geometry->cooperative) &&
           (is_foreign || hone_t1_expr(reader, dependent, context->scope, &geometry->dependent));
}

static bool is_in_scope(const struct context *context, uint32_t slot)
{
    for (const struct hone_scope *scope = context->scope; scope != &context->reader->scope; scope = scope->outer)
        if (scope->names->slot == slot)
            return true;
    return false;
}

static bool uses_slot(const struct hone_problem *problem, const struct hone_argument *argument, uint32_t slot)
{
    bool uses = argument->fill.value && hone_expr_uses(argument->fill.value, slot, 1);
    for (enum hone_view_key key = 0; key < HONE_VIEW_KEY_COUNT; key++)
        uses |= argument->view[key] && hone_expr_uses(argument->view[key], slot, 1);
    for (uint32_t f = 0; f < argument->field_count; f++)
        uses |= uses_slot(problem, &problem->arguments[argument->fields[f]], slot);
    return uses;
}

static bool check_passable(const struct context *context, struct hone_node node, const struct hone_argument *argument)
{
    struct hone_t1 *reader = context->reader;
    if (argument->memory == HONE_MEMORY_SYMBOL && context->program == &reader->problem->program)
        return hone_t1_fail(reader, node, "%s is a Symbol, which is filled and not passed; remove it here",
                            argument->name);
    if (argument->is_in_place)
        return hone_t1_fail(reader, node, "%s is written inside its struct; pass that", argument->name);
    if (argument->memory == HONE_MEMORY_LOCAL && hone_program_is_called(context->program))
        return hone_t1_fail(reader, node,
                            "%s is Local, which a host function lacks; make it a Vector with \"Check\": false",
                            argument->name);
    for (uint32_t depth = 0; depth < HONE_MAX_NESTING; depth++) {
        uint32_t slot = reader->problem->index_slot + depth;
        if (uses_slot(reader->problem, argument, slot) && !is_in_scope(context, slot))
            return hone_t1_fail(reader, node,
                                "%s uses the Index of a group that this launch is not in; pass another argument",
                                argument->name);
    }
    return true;
}

/* A launch that lists no Arguments gets all of the problem's that can be passed to it, in order. */
static bool read_passed(const struct context *context, struct hone_node node, struct hone_node names,
                        struct hone_step *step)
{
    struct hone_t1 *reader = context->reader;
    bool skips_local = context->program != &reader->problem->program && hone_program_is_called(context->program);
    uint32_t count = reader->problem->argument_count;
    if (names.json && !hone_t1_list(reader, names, HONE_MAX_ARGUMENTS, &count))
        return false;
    uint32_t *passed = hone_arena_alloc(reader->arena, count, sizeof *passed);
    step->arguments = passed;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t a = i;
        if (names.json && !hone_t1_find_argument(reader, hone_t1_item(reader, names, i), &a))
            return false;
        enum hone_memory memory = reader->arguments[a].memory;
        if (!names.json && (!reader->arguments[a].is_passed || (memory == HONE_MEMORY_LOCAL && skips_local)))
            continue;
        if (!check_passable(context, names.json ? names : node, &reader->arguments[a]))
            return false;
        passed[step->argument_count++] = a;
    }
    return true;
}

/* KTT gives a kernel's template arguments apart from its name. */
static bool read_type_names(struct hone_t1 *reader, struct hone_node list, const char **kernel)
{
    size_t count = hone_t1_length(list);
    if (count && strchr(*kernel, '<'))
        return hone_t1_fail(reader, list, "KernelName has template arguments too; keep them in one place");
    for (size_t i = 0; i < count; i++) {
        const char *name = "";
        if (!hone_t1_text(reader, hone_t1_each(reader, list, i), &name))
            return false;
        *kernel = hone_arena_format(reader->arena, "%s%s%s%s", *kernel, i ? ", " : "<", name, i + 1 < count ? "" : ">");
    }
    return true;
}

/* They would be lost without a word. But expressions can use ProblemSize, and a reference inherits the others. */
static bool refuse_sizes(struct hone_t1 *reader, const struct level *level)
{
    for (const char *const *key = hone_launch_size_keys; *key && !has(level, "ReferenceKernel"); key++)
        if (has(level, *key) && strcmp(*key, "ProblemSize") != 0)
            return hone_t1_fail(reader, hone_t1_member(reader, level->node, *key),
                                "a Launcher chooses its own launch sizes; remove this, and pass what it needs as an "
                                "argument");
    return true;
}

static bool read_launch(const struct context *context, const struct level *level, struct hone_step *step)
{
    struct hone_t1 *reader = context->reader;
    bool is_launcher = context->program->has_launchers;
    const char *key = is_launcher ? "Launcher" : "KernelName";
    struct hone_node name = hone_t1_member(reader, level->node, key), names = {NULL, ""};
    if (level->node.json != reader->specification.json)
        names = hone_t1_member(reader, level->node, "Arguments");
    if (is_launcher && has(level, "KernelName"))
        return hone_t1_fail(reader, level->node,
                            "it has a KernelName beside a Launcher; keep one kind, as a Launcher can launch kernels");
    if (!hone_t1_need(reader, level->node, key, "\"saxpy\"") || !hone_t1_text(reader, name, &step->kernel) ||
        !read_type_names(reader, hone_t1_member(reader, level->node, "KernelTypeNames"), &step->kernel))
        return false;
    if (!step->kernel[strspn(step->kernel, " ")] || strpbrk(step->kernel, "\r\n"))
        return hone_t1_fail(reader, name, "write the kernel's name, on one line");
    struct hone_node file =
        has(level, "KernelFile") ? hone_t1_member(reader, level->node, "KernelFile") : context->files->usual;
    return (file.json || hone_t1_need(reader, level->node, "KernelFile", "\"kernel.cu\"")) &&
           hone_t1_number_file(reader, file, context->files, &step->file) &&
           (is_launcher ? refuse_sizes(reader, level) : read_geometry(context, level, &step->geometry)) &&
           read_passed(context, level->node, names, step);
}

static bool can_swap(const struct hone_argument *argument)
{
    return argument->memory == HONE_MEMORY_VECTOR && argument->access != HONE_ACCESS_READ_ONLY &&
           !argument->field_count;
}

static bool read_swap(struct hone_t1 *reader, struct hone_node pair, struct hone_swap *swap)
{
    if (json_array_size(pair.json) != 2)
        return hone_t1_fail(reader, pair, "this is no pair of names; write Swap as [[\"a\", \"b\"]]");
    if (!hone_t1_find_argument(reader, hone_t1_item(reader, pair, 0), &swap->first) ||
        !hone_t1_find_argument(reader, hone_t1_item(reader, pair, 1), &swap->second))
        return false;
    const struct hone_argument *a = &reader->arguments[swap->first], *b = &reader->arguments[swap->second];
    if (a == b)
        return hone_t1_fail(reader, pair, "it swaps %s with itself; name two vectors", a->name);
    if (!can_swap(a) || !can_swap(b))
        return hone_t1_fail(reader, pair, "%s cannot be swapped; swap only vectors that are not ReadOnly",
                            can_swap(a) ? b->name : a->name);
    for (uint32_t f = 0; f < reader->problem->argument_count; f++) {
        const struct hone_argument *field = &reader->arguments[f];
        const struct hone_argument *vector =
            field->memory == HONE_MEMORY_VIEW ? &reader->arguments[field->viewed] : field;
        if ((vector == a || vector == b) && hone_argument_is_stored(field))
            return hone_t1_fail(reader, pair,
                                "%s cannot be swapped, as %s holds its address in device memory, which is filled once; "
                                "give each order a struct of its own, and choose between them with When",
                                vector->name, field->whole->name);
    }
    return (a->type_axis == b->type_axis && hone_type_equal(a->type, b->type)) ||
           hone_t1_fail(reader, pair, "%s and %s differ in Type; give them the same", a->name, b->name);
}

/* An Index has the slot of its depth, and a scalar's expression is compiled once for all launches. So one name must
 * not be the Index of groups at different depths. */
static bool has_index_elsewhere(json_t *launches, const char *name, uint32_t depth, uint32_t own_depth)
{
    for (size_t i = 0; depth < HONE_MAX_NESTING && i < json_array_size(launches); i++) {
        json_t *group = json_array_get(launches, i);
        const char *index = json_string_value(json_object_get(group, "Index"));
        if ((index && depth != own_depth && strcmp(index, name) == 0) ||
            has_index_elsewhere(json_object_get(group, "Launches"), name, depth + 1, own_depth))
            return true;
    }
    return false;
}

static bool read_index(const struct context *context, struct hone_node node, struct hone_name *index)
{
    struct hone_t1 *reader = context->reader;
    uint32_t d;
    *index = (struct hone_name){.slot = reader->problem->index_slot + context->depth};
    if (!node.json || !hone_t1_identifier(reader, node, &index->name))
        return !node.json;
    if (hone_layout_find_owner(&reader->problem->layout, index->name, &d))
        return hone_t1_fail(reader, node, "%s is the name of a parameter or axis; choose another", index->name);
    json_t *launches = json_object_get(reader->specification.json, "Launches");
    json_t *reference = json_object_get(json_object_get(reader->specification.json, "ReferenceKernel"), "Launches");
    return !(has_index_elsewhere(launches, index->name, 0, context->depth) ||
             has_index_elsewhere(reference, index->name, 0, context->depth)) ||
           hone_t1_fail(reader, node, "%s is also the Index of a group at another depth; rename one", index->name);
}

static bool read_list(const struct context *context, struct hone_node list, const struct hone_step **steps,
                      uint32_t *count);

static bool read_group(const struct context *context, struct hone_node node, struct hone_step *step)
{
    struct hone_t1 *reader = context->reader;
    struct hone_node pairs = hone_t1_member(reader, node, "Swap");
    struct hone_name index;
    if (context->depth == HONE_MAX_NESTING)
        return hone_t1_fail(reader, node, "groups nest more than %d deep; flatten some", HONE_MAX_NESTING);
    if (!hone_t1_need(reader, node, "Launches", "[{\"KernelName\": …}]") ||
        !hone_t1_expr(reader, hone_t1_member(reader, node, "Repeat"), context->scope, &step->repeat) ||
        !read_index(context, hone_t1_member(reader, node, "Index"), &index) ||
        !hone_t1_list(reader, pairs, HONE_MAX_ARGUMENTS, &step->swap_count))
        return false;
    struct hone_swap *swaps = hone_arena_alloc(reader->arena, step->swap_count, sizeof *swaps);
    step->swaps = swaps;
    for (uint32_t s = 0; s < step->swap_count; s++)
        if (!read_swap(reader, hone_t1_item(reader, pairs, s), &swaps[s]))
            return false;
    struct hone_scope scope = {.names = &index, .name_count = 1, .outer = context->scope};
    struct context inner = *context;
    inner.scope = index.name ? &scope : context->scope;
    inner.depth++;
    return read_list(&inner, hone_t1_member(reader, node, "Launches"), &step->steps, &step->step_count);
}

static bool read_step(const struct context *context, struct hone_node node, struct hone_step *step)
{
    struct hone_t1 *reader = context->reader;
    struct level level = {node, context->level, false};
    bool is_group = has(&level, "Launches") || has(&level, "Repeat") || has(&level, "Swap");
    step->place = hone_t1_place(reader, node);
    if (is_group && names_a_function(&level))
        return hone_t1_fail(reader, node,
                            "it is both a launch and a group; put the KernelName into the group's Launches");
    return hone_t1_object(reader, node, is_group ? hone_keys_group : hone_keys_launch) &&
           hone_t1_expr(reader, hone_t1_member(reader, node, "When"), context->scope, &step->when) &&
           (is_group ? read_group(context, node, step) : read_launch(context, &level, step));
}

static bool read_list(const struct context *context, struct hone_node list, const struct hone_step **steps,
                      uint32_t *count)
{
    struct hone_t1 *reader = context->reader;
    if (!hone_t1_list(reader, list, MOST_STEPS, count))
        return false;
    struct hone_step *read = hone_arena_alloc(reader->arena, *count, sizeof *read);
    *steps = read;
    for (uint32_t s = 0; s < *count; s++)
        if (!read_step(context, hone_t1_item(reader, list, s), &read[s]))
            return false;
    return *count > 0 || hone_t1_fail(reader, list, "it is empty; list a launch, as in [{\"KernelName\": …}]");
}

bool hone_t1_has_launcher(json_t *program)
{
    json_t *launches = json_object_get(program, "Launches");
    bool found = has(&(struct level){.node.json = program}, "Launcher");
    for (size_t i = 0; !found && i < json_array_size(launches); i++)
        found = hone_t1_has_launcher(json_array_get(launches, i));
    return found;
}

bool hone_t1_read_steps(struct hone_t1 *reader, struct hone_node node, struct hone_program *program,
                        struct hone_kernel_files *files)
{
    struct level specification = {.node = reader->specification}, reference = {node, &specification, false};
    bool is_reference = node.json != reader->specification.json;
    reference.keeps_to_itself = has(&reference, "LocalSize");
    if (hone_language_is_host(program->language))
        reference.outer = NULL;
    struct context context = {reader, program, is_reference ? &reference : &specification, &reader->scope, 0, files};
    struct hone_node launches = hone_t1_member(reader, node, "Launches");
    if (launches.json && names_a_function(context.level))
        return hone_t1_fail(reader, node, "it has both %s and Launches; keep one",
                            has(context.level, "Launcher") ? "Launcher" : "KernelName");
    if (launches.json && is_reference && has(&reference, "Arguments"))
        return hone_t1_fail(reader, node, "it has both Arguments and Launches; name the arguments in each launch");
    if (launches.json)
        return read_list(&context, launches, &program->steps, &program->step_count);
    struct hone_step *step = hone_arena_alloc(reader->arena, 1, sizeof *step);
    step->place = hone_t1_place(reader, node);
    program->steps = step;
    program->step_count = 1;
    return read_launch(&context, context.level, step);
}
