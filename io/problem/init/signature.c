/* Finds the kernel among the tokens, and reads its parameters. */
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/init/kernel_file.h"

enum {
    MOST_ALIASES = 8, /* between a type's name and what it stands for */
    MOST_SCOPES = 64,
};

static const char qualifiers[] =
    "const volatile restrict __restrict __restrict__ HONE_RESTRICT __global global __local "
    "local __constant constant __private private __constant__ __device__ __grid_constant__ "
    "static extern struct signed unsigned std register constexpr";
static const char attributes[] = "__launch_bounds__ HONE_LAUNCH_BOUNDS __attribute__ __cluster_dims__ __maxnreg__ "
                                 "noexcept alignas __align__ requires decltype";

static const struct {
    const char *names, *type;
} synonyms[] = {
    {"size_t uintptr_t", "uint64"},
    {"ptrdiff_t ssize_t intptr_t", "int64"},
    {"_Bool", "bool"},
    {"__half _Float16", "half"},
    {"__half2", "half2"},
    {"__nv_bfloat16 nv_bfloat16 hip_bfloat16 __hip_bfloat16 __bf16", "bfloat16"},
    {"__int128 __int128_t", "int128"},
    {"__uint128_t", "uint128"},
    {"void", "uint8"},
};

/* Tokens [first, end). */
struct range {
    size_t first, end;
};

struct function {
    const char *name;
    struct range head, parameters, body;
};

static bool is_at(const struct hone_kernel_file *file, size_t index, const char *words)
{
    return hone_is_one_of(hone_kernel_file_token(file, index), words);
}

/* The first of `words` in the range that is outside all brackets, or the range's end. */
static size_t find(const struct hone_kernel_file *file, struct range range, const char *words, bool counts_angles)
{
    for (int depth = 0; range.first < range.end; range.first++) {
        if (depth == 0 && is_at(file, range.first, words))
            break;
        depth += is_at(file, range.first, counts_angles ? "( [ { <" : "( [ {");
        depth -= depth > 0 && is_at(file, range.first, counts_angles ? ") ] } >" : ") ] }");
    }
    return HONE_MIN(range.first, range.end);
}

static bool contains(const struct hone_kernel_file *file, struct range range, const char *words)
{
    return find(file, range, words, false) < range.end;
}

static const char *text_of(struct hone_kernel_file *file, struct range range)
{
    const char *text = "";
    for (size_t t = range.first; t < range.end; t++)
        text = hone_arena_format(&file->arena, "%s%s", text, file->tokens[t]);
    return text;
}

/* What a typedef or a `using` gives the name; empty if there is none. */
static struct range find_alias(const struct hone_kernel_file *file, const char *name)
{
    for (size_t t = 0; t < file->code_count; t++) {
        if (!is_at(file, t, "typedef using"))
            continue;
        size_t end = find(file, (struct range){t, file->code_count}, ";", false);
        struct range target = {t + 1, end - 1};
        if (is_at(file, t, "using") && is_at(file, t + 1, name) && is_at(file, t + 2, "="))
            return (struct range){t + 3, end};
        if (is_at(file, t, "typedef") && is_at(file, end - 1, name) && !contains(file, target, "{ struct"))
            return target;
    }
    return (struct range){0, 0};
}

static const char *read_type(struct hone_kernel_file *file, struct range range, int aliases);

static const char *resolve_type(struct hone_kernel_file *file, const char *name, int aliases)
{
    struct hone_type type;
    for (size_t s = 0; s < HONE_COUNT_OF(synonyms); s++)
        if (hone_is_one_of(name, synonyms[s].names))
            return synonyms[s].type;
    size_t length = strlen(name);
    const char *stem =
        length > 2 && strcmp(name + length - 2, "_t") == 0 ? hone_arena_strndup(&file->arena, name, length - 2) : name;
    if (*stem >= 'a' && hone_type_parse(stem, &type) && type.kind != HONE_TYPE_OTHER)
        return stem;
    const struct hone_macro_use *macro = hone_kernel_file_macro(file, name);
    struct range alias = find_alias(file, name);
    if (aliases < MOST_ALIASES && macro && macro->value && !macro->is_default && hone_is_identifier(macro->value))
        return resolve_type(file, macro->value, aliases + 1);
    return aliases < MOST_ALIASES && alias.first < alias.end ? read_type(file, alias, aliases + 1) : name;
}

static const char *read_type(struct hone_kernel_file *file, struct range range, int aliases)
{
    const char *name = "int"; /* as after a bare `unsigned` */
    for (size_t t = range.first; t < range.end && !is_at(file, t, "<"); t++)
        if (hone_is_identifier(file->tokens[t]) && !is_at(file, t, qualifiers) && !is_at(file, t, "int"))
            name = file->tokens[t];
    struct hone_type type;
    name = resolve_type(file, name, aliases);
    if (*name < 'a' || !hone_type_parse(name, &type) || type.lanes > 1 || hone_type_traits[type.kind].is_float)
        return name;
    const char *sign = contains(file, range, "unsigned") && hone_type_traits[type.kind].is_signed ? "u" : "";
    return hone_arena_format(&file->arena, "%s%s", sign, hone_type_traits[type.kind].name);
}

static struct hone_declaration read_declaration(struct hone_kernel_file *file, struct range range)
{
    struct hone_declaration declaration = {.name = ""};
    size_t equals = find(file, range, "=", true);
    if (equals < range.end)
        declaration.value = text_of(file, (struct range){equals + 1, range.end});
    range.end = equals;
    size_t bracket = find(file, range, "[", true), star = find(file, range, "* &", true);
    if (bracket < range.end)
        declaration.value = text_of(file, (struct range){bracket, range.end});
    declaration.is_pointer = bracket < range.end || star < range.end;
    range.end = bracket;
    if (range.end > range.first + 1 && hone_is_identifier(file->tokens[range.end - 1]) &&
        !is_at(file, range.end - 1, qualifiers) && !is_at(file, range.end - 1, "int long float double char short"))
        declaration.name = file->tokens[--range.end];
    range.end = HONE_MIN(range.end, star);
    declaration.is_const = contains(file, range, "const __constant constant");
    declaration.is_local = file->language == HONE_LANGUAGE_OPENCL && contains(file, range, "__local local");
    declaration.type = read_type(file, range, 0);
    return declaration;
}

static void read_declarations(struct hone_kernel_file *file, struct range range, struct hone_declarations *list)
{
    if (range.end == range.first + 1 && is_at(file, range.first, "void"))
        return;
    while (range.first < range.end) {
        size_t comma = find(file, range, ",", true);
        struct hone_declaration declaration = read_declaration(file, (struct range){range.first, comma});
        *HONE_APPEND(list->items, list->count, list->capacity) = declaration;
        range.first = comma + 1;
    }
}

static struct range template_parameters_of(const struct hone_kernel_file *file, struct range head)
{
    size_t open = find(file, head, "template", false) + 2;
    if (open > head.end)
        return (struct range){head.first, head.first};
    return (struct range){open, find(file, (struct range){open, head.end}, ">", true)};
}

/* False if what stands before a brace is no function's head. */
static bool read_function(struct hone_kernel_file *file, struct range head, const char *scope,
                          struct function *function)
{
    struct range rest = {template_parameters_of(file, head).end, head.end};
    for (size_t open; (open = find(file, rest, "(", false)) < rest.end;) {
        size_t close = find(file, (struct range){open + 1, rest.end}, ")", false);
        if (hone_is_identifier(hone_kernel_file_token(file, open - 1)) && !is_at(file, open - 1, attributes))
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
        return contains(file, function->head, "__kernel kernel");
    if (!hone_language_is_host(file->language))
        return contains(file, function->head, "__global__ HONE_KERNEL");
    return (has_c_linkage || file->language == HONE_LANGUAGE_C) && strcmp(function->name, "main") != 0 &&
           !contains(file, function->head, "static inline");
}

static bool calls(const struct hone_kernel_file *file, const struct function *caller, const char *name)
{
    for (size_t t = caller->body.first; t < caller->body.end; t++)
        if (is_at(file, t, name))
            return true;
    return false;
}

/* The first kernel in the file is chosen, unless a later one calls it. */
static void offer(struct hone_kernel_file *file, const struct function *function, const char *wanted,
                  struct function *chosen)
{
    const char *colon = strrchr(function->name, ':');
    bool is_better = wanted ? strcmp(wanted, function->name) == 0 || (colon && strcmp(wanted, colon + 1) == 0)
                            : !chosen->name || calls(file, function, chosen->name);
    const char *other = is_better ? chosen->name : function->name;
    if (other)
        hone_bytes_printf(&file->other_kernels, "%s%s", file->other_kernels.size ? ", " : "", other);
    if (is_better)
        *chosen = *function;
}

static void walk_scope(struct hone_kernel_file *file, struct range range, const char *scope, bool has_c_linkage,
                       int depth, const char *wanted, struct function *chosen)
{
    while (range.first < range.end && depth < MOST_SCOPES) {
        struct range head = {range.first, find(file, range, "; {", false)}, body = {head.end + 1, head.end};
        bool is_c = has_c_linkage || contains(file, head, "\"C\"");
        if (is_at(file, head.end, "{"))
            body.end = find(file, (struct range){body.first, range.end}, "}", false);
        struct function function = {.body = body};
        size_t keyword = find(file, head, "namespace", false);
        if (contains(file, head, "__constant__")) {
            size_t s = file->symbols.count;
            read_declarations(file, head, &file->symbols);
            for (struct hone_declaration *symbols = file->symbols.items; s < file->symbols.count; s++)
                symbols[s].name = hone_arena_format(&file->arena, "%s%s", scope, symbols[s].name);
            if (contains(file, head, "=")) /* an initialised variable needs no argument */
                file->symbols.count--;
        } else if (keyword < head.end) {
            const char *name = text_of(file, (struct range){keyword + 1, head.end});
            walk_scope(file, body, hone_arena_format(&file->arena, "%s%s%s", scope, name, *name ? "::" : ""),
                       has_c_linkage, depth + 1, wanted, chosen);
        } else if (is_at(file, head.end - 1, "\"C\"")) {
            walk_scope(file, body, scope, true, depth + 1, wanted, chosen);
        } else if (body.end > head.end &&
                   read_function(file, head, hone_language_is_host(file->language) ? "" : scope, &function) &&
                   is_kernel(file, &function, is_c)) {
            offer(file, &function, wanted, chosen);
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
    walk_scope(file, (struct range){0, file->code_count}, "", false, 0, wanted, &chosen);
    if (!chosen.name && file->other_kernels.size)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel %s; name one of these: %s", path, wanted,
                         file->other_kernels.data);
    if (!chosen.name)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel; define %s", path, looks[file->language]);
    file->kernel = chosen.name;
    read_declarations(file, template_parameters_of(file, chosen.head), &file->template_parameters);
    read_declarations(file, chosen.parameters, &file->parameters);
    return true;
}
