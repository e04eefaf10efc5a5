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

static bool is_at(const struct hone_survey *survey, size_t index, const char *words)
{
    return hone_is_one_of(hone_survey_token(survey, index), words);
}

/* The first of `words` in the range that is outside all brackets, or the range's end. */
static size_t find(const struct hone_survey *survey, struct range range, const char *words, bool counts_angles)
{
    for (int depth = 0; range.first < range.end; range.first++) {
        if (depth == 0 && is_at(survey, range.first, words))
            break;
        depth += is_at(survey, range.first, counts_angles ? "( [ { <" : "( [ {");
        depth -= depth > 0 && is_at(survey, range.first, counts_angles ? ") ] } >" : ") ] }");
    }
    return HONE_MIN(range.first, range.end);
}

static bool contains(const struct hone_survey *survey, struct range range, const char *words)
{
    return find(survey, range, words, false) < range.end;
}

static const char *text_of(struct hone_survey *survey, struct range range)
{
    const char *text = "";
    for (size_t t = range.first; t < range.end; t++)
        text = hone_arena_format(&survey->arena, "%s%s", text, survey->tokens[t]);
    return text;
}

/* What a typedef or a `using` gives the name; empty if there is none. */
static struct range find_alias(const struct hone_survey *survey, const char *name)
{
    for (size_t t = 0; t < survey->code_count; t++) {
        if (!is_at(survey, t, "typedef using"))
            continue;
        size_t end = find(survey, (struct range){t, survey->code_count}, ";", false);
        struct range target = {t + 1, end - 1};
        if (is_at(survey, t, "using") && is_at(survey, t + 1, name) && is_at(survey, t + 2, "="))
            return (struct range){t + 3, end};
        if (is_at(survey, t, "typedef") && is_at(survey, end - 1, name) && !contains(survey, target, "{ struct"))
            return target;
    }
    return (struct range){0, 0};
}

static const char *read_type(struct hone_survey *survey, struct range range, int aliases);

static const char *resolve_type(struct hone_survey *survey, const char *name, int aliases)
{
    struct hone_type type;
    for (size_t s = 0; s < HONE_COUNT_OF(synonyms); s++)
        if (hone_is_one_of(name, synonyms[s].names))
            return synonyms[s].type;
    size_t length = strlen(name);
    const char *stem = length > 2 && strcmp(name + length - 2, "_t") == 0
                           ? hone_arena_strndup(&survey->arena, name, length - 2)
                           : name;
    if (*stem >= 'a' && hone_type_parse(stem, &type) && type.kind != HONE_TYPE_OTHER)
        return stem;
    const struct hone_macro_use *macro = hone_survey_macro(survey, name);
    struct range alias = find_alias(survey, name);
    if (aliases < MOST_ALIASES && macro && macro->value && !macro->is_default && hone_is_identifier(macro->value))
        return resolve_type(survey, macro->value, aliases + 1);
    return aliases < MOST_ALIASES && alias.first < alias.end ? read_type(survey, alias, aliases + 1) : name;
}

static const char *read_type(struct hone_survey *survey, struct range range, int aliases)
{
    const char *name = "int"; /* as after a bare `unsigned` */
    for (size_t t = range.first; t < range.end && !is_at(survey, t, "<"); t++)
        if (hone_is_identifier(survey->tokens[t]) && !is_at(survey, t, qualifiers) && !is_at(survey, t, "int"))
            name = survey->tokens[t];
    struct hone_type type;
    name = resolve_type(survey, name, aliases);
    if (*name < 'a' || !hone_type_parse(name, &type) || type.lanes > 1 || hone_type_traits[type.kind].is_float)
        return name;
    const char *sign = contains(survey, range, "unsigned") && hone_type_traits[type.kind].is_signed ? "u" : "";
    return hone_arena_format(&survey->arena, "%s%s", sign, hone_type_traits[type.kind].name);
}

static struct hone_declaration read_declaration(struct hone_survey *survey, struct range range)
{
    struct hone_declaration declaration = {.name = ""};
    size_t equals = find(survey, range, "=", true);
    if (equals < range.end)
        declaration.value = text_of(survey, (struct range){equals + 1, range.end});
    range.end = equals;
    size_t bracket = find(survey, range, "[", true), star = find(survey, range, "* &", true);
    if (bracket < range.end)
        declaration.value = text_of(survey, (struct range){bracket, range.end});
    declaration.is_pointer = bracket < range.end || star < range.end;
    range.end = bracket;
    if (range.end > range.first + 1 && hone_is_identifier(survey->tokens[range.end - 1]) &&
        !is_at(survey, range.end - 1, qualifiers) && !is_at(survey, range.end - 1, "int long float double char short"))
        declaration.name = survey->tokens[--range.end];
    range.end = HONE_MIN(range.end, star);
    declaration.is_const = contains(survey, range, "const __constant constant");
    declaration.is_local = survey->language == HONE_LANGUAGE_OPENCL && contains(survey, range, "__local local");
    declaration.type = read_type(survey, range, 0);
    return declaration;
}

static void read_declarations(struct hone_survey *survey, struct range range, struct hone_declarations *list)
{
    if (range.end == range.first + 1 && is_at(survey, range.first, "void"))
        return;
    while (range.first < range.end) {
        size_t comma = find(survey, range, ",", true);
        struct hone_declaration declaration = read_declaration(survey, (struct range){range.first, comma});
        *HONE_APPEND(list->items, list->count, list->capacity) = declaration;
        range.first = comma + 1;
    }
}

static struct range template_parameters_of(const struct hone_survey *survey, struct range head)
{
    size_t open = find(survey, head, "template", false) + 2;
    if (open > head.end)
        return (struct range){head.first, head.first};
    return (struct range){open, find(survey, (struct range){open, head.end}, ">", true)};
}

/* False if what stands before a brace is no function's head. */
static bool read_function(struct hone_survey *survey, struct range head, const char *scope, struct function *function)
{
    struct range rest = {template_parameters_of(survey, head).end, head.end};
    for (size_t open; (open = find(survey, rest, "(", false)) < rest.end;) {
        size_t close = find(survey, (struct range){open + 1, rest.end}, ")", false);
        if (hone_is_identifier(hone_survey_token(survey, open - 1)) && !is_at(survey, open - 1, attributes))
            *function = (struct function){hone_arena_format(&survey->arena, "%s%s", scope, survey->tokens[open - 1]),
                                          head,
                                          {open + 1, close},
                                          function->body};
        rest.first = close + 1;
    }
    return function->name != NULL;
}

static bool is_kernel(const struct hone_survey *survey, const struct function *function, bool has_c_linkage)
{
    if (survey->language == HONE_LANGUAGE_OPENCL)
        return contains(survey, function->head, "__kernel kernel");
    if (!hone_language_is_host(survey->language))
        return contains(survey, function->head, "__global__ HONE_KERNEL");
    return (has_c_linkage || survey->language == HONE_LANGUAGE_C) && strcmp(function->name, "main") != 0 &&
           !contains(survey, function->head, "static inline");
}

static bool calls(const struct hone_survey *survey, const struct function *caller, const char *name)
{
    for (size_t t = caller->body.first; t < caller->body.end; t++)
        if (is_at(survey, t, name))
            return true;
    return false;
}

/* The first kernel is the likeliest, unless it only serves a later one. */
static void offer(struct hone_survey *survey, const struct function *function, const char *wanted,
                  struct function *chosen)
{
    const char *colon = strrchr(function->name, ':');
    bool is_better = wanted ? strcmp(wanted, function->name) == 0 || (colon && strcmp(wanted, colon + 1) == 0)
                            : !chosen->name || calls(survey, function, chosen->name);
    const char *other = is_better ? chosen->name : function->name;
    if (other)
        hone_bytes_printf(&survey->other_kernels, "%s%s", survey->other_kernels.size ? ", " : "", other);
    if (is_better)
        *chosen = *function;
}

static void walk_scope(struct hone_survey *survey, struct range range, const char *scope, bool has_c_linkage, int depth,
                       const char *wanted, struct function *chosen)
{
    while (range.first < range.end && depth < MOST_SCOPES) {
        struct range head = {range.first, find(survey, range, "; {", false)}, body = {head.end + 1, head.end};
        bool is_c = has_c_linkage || contains(survey, head, "\"C\"");
        if (is_at(survey, head.end, "{"))
            body.end = find(survey, (struct range){body.first, range.end}, "}", false);
        struct function function = {.body = body};
        size_t keyword = find(survey, head, "namespace", false);
        if (contains(survey, head, "__constant__")) {
            size_t s = survey->symbols.count;
            read_declarations(survey, head, &survey->symbols);
            for (struct hone_declaration *symbols = survey->symbols.items; s < survey->symbols.count; s++)
                symbols[s].name = hone_arena_format(&survey->arena, "%s%s", scope, symbols[s].name);
            if (contains(survey, head, "=")) /* it has its values already */
                survey->symbols.count--;
        } else if (keyword < head.end) {
            const char *name = text_of(survey, (struct range){keyword + 1, head.end});
            walk_scope(survey, body, hone_arena_format(&survey->arena, "%s%s%s", scope, name, *name ? "::" : ""),
                       has_c_linkage, depth + 1, wanted, chosen);
        } else if (is_at(survey, head.end - 1, "\"C\"")) {
            walk_scope(survey, body, scope, true, depth + 1, wanted, chosen);
        } else if (body.end > head.end &&
                   read_function(survey, head, hone_language_is_host(survey->language) ? "" : scope, &function) &&
                   is_kernel(survey, &function, is_c)) {
            offer(survey, &function, wanted, chosen);
        }
        range.first = body.end + 1;
    }
}

bool hone_survey_kernel(struct hone_survey *survey, const char *path, const char *wanted, struct hone_error *error)
{
    static const char *const looks[HONE_LANGUAGE_COUNT] = {
        [HONE_LANGUAGE_CUDA] = "a __global__ function",   [HONE_LANGUAGE_HIP] = "a __global__ function",
        [HONE_LANGUAGE_OPENCL] = "a __kernel function",   [HONE_LANGUAGE_C] = "a function that is not static",
        [HONE_LANGUAGE_CXX] = "an extern \"C\" function",
    };
    struct function chosen = {0};
    walk_scope(survey, (struct range){0, survey->code_count}, "", false, 0, wanted, &chosen);
    if (!chosen.name && survey->other_kernels.size)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel %s; name one of these: %s", path, wanted,
                         survey->other_kernels.data);
    if (!chosen.name)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it has no kernel; define %s", path, looks[survey->language]);
    survey->kernel = chosen.name;
    read_declarations(survey, template_parameters_of(survey, chosen.head), &survey->template_parameters);
    read_declarations(survey, chosen.parameters, &survey->parameters);
    return true;
}
