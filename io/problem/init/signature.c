/* Lists what the source defines, finds the kernel among that, and reads its parameters. */
#include <string.h>

#include "io/problem/init/kernel_file.h"

enum {
    MOST_SCOPES = 64,
};

struct function {
    const char *name;
    struct hone_tokens head, parameters, body;
};

static void read_declarations(struct hone_kernel_file *file, struct hone_tokens range, struct hone_declarations *list,
                              bool shares_type)
{
    if (range.end == range.first + 1 && hone_is_at(file, range.first, "void"))
        return;
    for (size_t first = list->count; range.first < range.end;) {
        size_t comma = hone_tokens_find(file, range, ",", true);
        struct hone_declaration declaration =
            hone_read_declaration(file, (struct hone_tokens){range.first, comma},
                                  shares_type && list->count > first ? &list->items[first] : NULL);
        *HONE_APPEND(list->items, list->count, list->capacity) = declaration;
        range.first = comma + 1;
    }
}

struct hone_tokens hone_template_parameters(const struct hone_kernel_file *file, struct hone_tokens head)
{
    size_t open = hone_tokens_find(file, head, "template", false) + 2;
    if (open > head.end)
        return (struct hone_tokens){head.first, head.first};
    return (struct hone_tokens){open, hone_tokens_find(file, (struct hone_tokens){open, head.end}, ">", true)};
}

/* False if what stands before a brace is no function's head. */
static bool read_function(struct hone_kernel_file *file, struct hone_tokens head, const char *scope,
                          struct function *function)
{
    struct hone_tokens rest = {hone_template_parameters(file, head).end, head.end};
    for (size_t open; (open = hone_tokens_find(file, rest, "(", false)) < rest.end;) {
        size_t close = hone_tokens_find(file, (struct hone_tokens){open + 1, rest.end}, ")", false);
        if (hone_is_identifier(hone_kernel_file_token(file, open - 1)) &&
            !hone_is_at(file, open - 1, hone_attribute_words))
            *function = (struct function){hone_arena_format(&file->arena, "%s%s", scope, file->tokens[open - 1]),
                                          head,
                                          {open + 1, close},
                                          function->body};
        rest.first = close + 1;
    }
    return function->name != NULL;
}

static bool is_kernel(const struct hone_kernel_file *file, const struct function *function, bool has_c_linkage)
{
    if (file->language == HONE_LANGUAGE_OPENCL)
        return hone_tokens_have(file, function->head, "__kernel kernel");
    if (!hone_language_is_host(file->language))
        return hone_tokens_have(file, function->head, "__global__ HONE_KERNEL");
    return (has_c_linkage || file->language == HONE_LANGUAGE_C) && strcmp(function->name, "main") != 0 &&
           !hone_tokens_have(file, function->head, "static inline");
}

static bool calls(const struct hone_kernel_file *file, const struct function *caller, const char *name)
{
    for (size_t t = caller->body.first; t < caller->body.end; t++)
        if (hone_is_at(file, t, name))
            return true;
    return false;
}

static const char *plain_name(const char *name)
{
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

static bool is_named(const struct function *function, const char *wanted)
{
    return strcmp(wanted, function->name) == 0 || strcmp(wanted, plain_name(function->name)) == 0;
}

/* What was captured is a kernel, also where a host function has its name. */
static bool is_launcher(const struct hone_kernel_file *file, const struct function *function, const char *wanted)
{
    return (file->language == HONE_LANGUAGE_CUDA || file->language == HONE_LANGUAGE_HIP) && wanted &&
           !file->variables && is_named(function, wanted) && strcmp(wanted, "main") != 0 &&
           !hone_tokens_have(file, function->head, "__device__");
}

static struct hone_definition definition_of(const struct function *function)
{
    return (struct hone_definition){HONE_DEFINES_FUNCTION,
                                    plain_name(function->name),
                                    {function->head.first, function->body.end},
                                    function->parameters,
                                    function->body};
}

/* Adds each name that a declaration of types, variables or enumerators introduces. */
static void define_others(struct hone_kernel_file *file, struct hone_tokens all)
{
    bool is_enum = hone_tokens_have(file, all, "enum");
    for (size_t t = hone_template_parameters(file, all).end; t < all.end; t++) {
        if (hone_is_identifier(file->tokens[t]) && hone_is_at(file, t + 1, "= ; [ , { : < ( }"))
            *HONE_APPEND(file->definitions, file->definition_count, file->definition_capacity) =
                (struct hone_definition){.kind = HONE_DEFINES_OTHER, .name = file->tokens[t], .all = all, .body = all};
        if (hone_is_at(file, t, is_enum ? "( [" : "( [ { <"))
            t = hone_tokens_inside(file, t).end;
        else if (hone_is_at(file, t, "="))
            t = hone_tokens_find(file, (struct hone_tokens){t, all.end}, ", }", false);
    }
}

/* Ranks overloads: a kernel before a launcher, then by the number of parameters, then by the words of their types. */
static int likeness(const struct hone_kernel_file *file, const struct function *function)
{
    if (!file->parameter_types)
        return 0;
    const char *const *type = file->parameter_types;
    struct hone_tokens rest = function->parameters;
    int words = 0;
    for (; *type && rest.first < rest.end; type++, rest.first++)
        for (size_t comma = hone_tokens_find(file, rest, ",", true); rest.first < comma; rest.first++)
            words += strstr(*type, file->tokens[rest.first]) && !hone_is_at(file, rest.first + 1, ", )");
    return !is_kernel(file, function, true) ? -2 : *type || rest.first < rest.end ? -1 : words;
}

/* The first kernel in the file is chosen, unless a later one calls it. `add` means `add` even beside `ns::add`. */
static void offer(struct hone_kernel_file *file, const struct function *function, const char *wanted,
                  struct function *chosen)
{
    bool is_better = wanted ? is_named(function, wanted) : !chosen->name || calls(file, function, chosen->name);
    if (wanted && chosen->name && strcmp(wanted, chosen->name) == 0)
        is_better = strcmp(wanted, function->name) == 0 && likeness(file, function) >= likeness(file, chosen);
    const char *other = is_better ? chosen->name : function->name;
    if (other)
        hone_bytes_printf(&file->other_kernels, "%s%s", file->other_kernels.size ? ", " : "", other);
    if (is_better)
        *chosen = *function;
}

static void walk_scope(struct hone_kernel_file *file, struct hone_tokens range, const char *scope, bool has_c_linkage,
                       int depth, const char *wanted, struct function *chosen)
{
    while (range.first < range.end && depth < MOST_SCOPES) {
        struct hone_tokens head = {range.first, hone_tokens_find(file, range, "; {", false)},
                           body = {head.end + 1, head.end};
        bool is_c = has_c_linkage || hone_tokens_have(file, head, "\"C\"");
        if (hone_is_at(file, head.end, "{"))
            body.end = hone_tokens_find(file, (struct hone_tokens){body.first, range.end}, "}", false);
        struct function function = {.body = body};
        size_t keyword = hone_tokens_find(file, head, "namespace", false);
        bool is_wanted = file->variables && hone_tokens_have(file, head, "__constant__ __device__ __managed__") &&
                         hone_tokens_have(file, head, file->variables);
        if (is_wanted || hone_tokens_have(file, head, "__constant__")) {
            size_t s = file->symbols.count;
            read_declarations(file, head, &file->symbols, true);
            for (struct hone_declaration *symbols = file->symbols.items; s < file->symbols.count; s++)
                symbols[s].name = hone_arena_format(&file->arena, "%s%s", scope, symbols[s].name);
            if (!is_wanted && hone_tokens_have(file, head, "=")) /* an initialised variable needs no argument */
                file->symbols.count--;
            define_others(file, head);
        } else if (keyword < head.end) {
            const char *name = hone_tokens_text(file, (struct hone_tokens){keyword + 1, head.end});
            walk_scope(file, body, hone_arena_format(&file->arena, "%s%s%s", scope, name, *name ? "::" : ""),
                       has_c_linkage, depth + 1, wanted, chosen);
        } else if (hone_is_at(file, head.end - 1, "\"C\"")) {
            walk_scope(file, body, scope, true, depth + 1, wanted, chosen);
        } else if (body.end > head.end &&
                   read_function(file, head, hone_language_is_host(file->language) ? "" : scope, &function)) {
            *HONE_APPEND(file->definitions, file->definition_count, file->definition_capacity) =
                definition_of(&function);
            file->overload_count += wanted && strcmp(wanted, function.name) == 0;
            if (is_kernel(file, &function, is_c) || is_launcher(file, &function, wanted))
                offer(file, &function, wanted, chosen);
        } else {
            if (hone_tokens_have(file, head, "typedef")) /* its name may follow the braces */
                body.end = hone_tokens_find(file, (struct hone_tokens){head.end, range.end}, ";", false);
            define_others(file, (struct hone_tokens){head.first, body.end});
        }
        range.first = body.end + 1;
    }
}

bool hone_kernel_file_kernel(struct hone_kernel_file *file, const char *path, const char *wanted,
                             struct hone_error *error)
{
    static const char *const looks[HONE_LANGUAGE_COUNT] = {
        [HONE_LANGUAGE_CUDA] = "a __global__ function",   [HONE_LANGUAGE_HIP] = "a __global__ function",
        [HONE_LANGUAGE_OPENCL] = "a __kernel function",   [HONE_LANGUAGE_C] = "a function that is not static",
        [HONE_LANGUAGE_CXX] = "an extern \"C\" function",
    };
    struct function chosen = {0};
    walk_scope(file, (struct hone_tokens){0, file->code_count}, "", false, 0, wanted, &chosen);
    if (!chosen.name && file->other_kernels.size)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel %s; name one of these: %s", path, wanted,
                         file->other_kernels.data);
    if (!chosen.name)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel; define %s", path, looks[file->language]);
    file->kernel = chosen.name;
    file->function = definition_of(&chosen);
    file->is_launcher = !is_kernel(file, &chosen, true);
    read_declarations(file, hone_template_parameters(file, chosen.head), &file->template_parameters, false);
    read_declarations(file, chosen.parameters, &file->parameters, false);
    struct hone_declarations *list = &file->parameters;
    if (file->is_launcher && list->count &&
        hone_is_one_of(list->items[list->count - 1].type, "cudaStream_t hipStream_t CUstream"))
        list->count--;
    hone_kernel_file_members(file);
    return true;
}
