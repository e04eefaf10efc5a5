/* Reads declarations: the name, the type and the pointers of each. */
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/init/kernel_file.h"

static const char qualifiers[] =
    "const volatile restrict __restrict __restrict__ HONE_RESTRICT __global global __local "
    "local __constant constant __private private __constant__ __device__ __managed__ __grid_constant__ "
    "static extern mutable struct signed unsigned std register constexpr";
static const char complex_words[] = "complex _Complex __complex__";

const char hone_attribute_words[] = "__launch_bounds__ HONE_LAUNCH_BOUNDS __attribute__ __cluster_dims__ __maxnreg__ "
                                    "noexcept alignas _Alignas __align__ requires decltype";

/* hone knows some types only as several of another. */
static const struct synonym {
    const char *names, *type;
    int scalars;
} synonyms[] = {
    {"size_t uintptr_t", "uint64", 1},
    {"ptrdiff_t ssize_t intptr_t", "int64", 1},
    {"_Bool", "bool", 1},
    {"__half _Float16", "half", 1},
    {"__half2", "half2", 1},
    {"__nv_bfloat16 nv_bfloat16 hip_bfloat16 __hip_bfloat16 __bf16", "bfloat16", 1},
    {"__nv_bfloat162 nv_bfloat162 __hip_bfloat162", "bfloat16", 2},
    {"__nv_fp8_e4m3 __hip_fp8_e4m3 float_e4m3_t", "e4m3", 1},
    {"__nv_fp8x2_e4m3 __hip_fp8x2_e4m3", "e4m3", 2},
    {"__nv_fp8x4_e4m3 __hip_fp8x4_e4m3", "e4m3", 4},
    {"__nv_fp8_e5m2 __hip_fp8_e5m2 float_e5m2_t", "e5m2", 1},
    {"__nv_fp8x2_e5m2 __hip_fp8x2_e5m2", "e5m2", 2},
    {"__nv_fp8x4_e5m2 __hip_fp8x4_e5m2", "e5m2", 4},
    {"cuComplex cuFloatComplex cufftComplex hipComplex hipFloatComplex hipfftComplex", "complex64", 1},
    {"cuDoubleComplex cufftDoubleComplex hipDoubleComplex hipfftDoubleComplex", "complex128", 1},
    {"dim3", "uint3", 1},
    {"__int128 __int128_t", "int128", 1},
    {"__uint128_t", "uint128", 1},
    {"void", "uint8", 1},
};

static struct synonym find_synonym(const char *name)
{
    for (size_t s = 0; s < HONE_COUNT_OF(synonyms); s++)
        if (hone_is_one_of(name, synonyms[s].names))
            return synonyms[s];
    return (struct synonym){NULL, name, 1};
}

const char *hone_type_synonym(const char *name)
{
    return find_synonym(name).scalars == 1 ? find_synonym(name).type : name;
}

bool hone_is_number_type(const char *name, struct hone_type *type)
{
    return *name >= 'a' && hone_type_parse(name, type) && type->kind != HONE_TYPE_OTHER;
}

struct hone_tokens hone_find_alias(const struct hone_kernel_file *file, const char *name)
{
    for (size_t t = 0; t < file->code_count; t++) {
        if (!hone_is_at(file, t, "typedef using"))
            continue;
        size_t end = hone_tokens_find(file, (struct hone_tokens){t, file->code_count}, ";", false);
        if (hone_is_at(file, t, "using") && hone_is_at(file, t + 1, name) && hone_is_at(file, t + 2, "="))
            return (struct hone_tokens){t + 3, end};
        if (hone_is_at(file, t, "typedef") && hone_is_at(file, end - 1, name))
            return (struct hone_tokens){t + 1, end - 1};
    }
    return (struct hone_tokens){0, 0};
}

size_t hone_find_type_name(const struct hone_kernel_file *file, struct hone_tokens range)
{
    size_t name = HONE_ABSENT;
    for (size_t t = range.first; t < range.end; t++)
        if (hone_is_at(file, t, "( { [ <"))
            t = hone_tokens_inside(file, t).end;
        else if (hone_is_identifier(file->tokens[t]) && !hone_is_at(file, t, qualifiers) &&
                 !hone_is_at(file, t, hone_attribute_words) && !hone_is_at(file, t, "int"))
            name = t;
    return name;
}

static const char *read_type(struct hone_kernel_file *file, struct hone_tokens range, int aliases, int *scalars);

static const char *resolve_type(struct hone_kernel_file *file, const char *name, int aliases, int *scalars)
{
    struct hone_type type;
    struct synonym synonym = find_synonym(name);
    *scalars = synonym.scalars;
    if (synonym.names)
        return synonym.type;
    size_t length = strlen(name);
    const char *stem =
        length > 2 && strcmp(name + length - 2, "_t") == 0 ? hone_arena_strndup(&file->arena, name, length - 2) : name;
    if (hone_is_number_type(stem, &type))
        return stem;
    const struct hone_macro_use *macro = hone_kernel_file_macro(file, name);
    struct hone_tokens alias = hone_find_alias(file, name);
    if (aliases == HONE_MOST_ALIASES || (macro && macro->is_default))
        return name;
    if (macro && *macro->value)
        alias = file->definitions[macro->definition].body;
    bool is_new_type = hone_tokens_have(file, alias, "{ struct");
    return alias.first < alias.end && !is_new_type ? read_type(file, alias, aliases + 1, scalars) : name;
}

/* Of `float complex` and `complex<float>`; NULL for any other type. */
static const char *read_complex(struct hone_kernel_file *file, struct hone_tokens range, int aliases, int *scalars)
{
    size_t word = hone_tokens_find(file, range, complex_words, true);
    bool is_template = hone_is_at(file, word + 1, "<");
    if (word == range.end || aliases == HONE_MOST_ALIASES ||
        !(is_template || hone_tokens_have(file, range, "float double")))
        return NULL;
    const char *part = is_template ? read_type(file, hone_tokens_inside(file, word + 1), aliases + 1, scalars)
                                   : file->tokens[hone_tokens_find(file, range, "float double", false)];
    if (hone_is_one_of(part, "float double"))
        return *part == 'f' ? "complex64" : "complex128";
    *scalars = 2;
    return part;
}

static const char *read_type(struct hone_kernel_file *file, struct hone_tokens range, int aliases, int *scalars)
{
    const char *name = read_complex(file, range, aliases, scalars);
    if (name)
        return name;
    range.end = hone_tokens_find(file, range, "<", false); /* the scanner cannot see into a template */
    size_t at = hone_find_type_name(file, range);
    if (hone_tokens_have(file, range, "{"))
        return "";
    struct hone_type type;
    name = resolve_type(file, at == HONE_ABSENT ? "int" : file->tokens[at], aliases, scalars); /* as after `unsigned` */
    if (!hone_is_number_type(name, &type) || type.lanes > 1 || hone_type_traits[type.kind].is_float)
        return name;
    const char *sign = hone_tokens_have(file, range, "unsigned") && hone_type_traits[type.kind].is_signed ? "u" : "";
    return hone_arena_format(&file->arena, "%s%s", sign, hone_type_traits[type.kind].name);
}

const char *hone_kernel_file_type(struct hone_kernel_file *file, struct hone_tokens range)
{
    int scalars = 1;
    const char *type = read_type(file, range, 0, &scalars);
    return scalars == 1 ? type : hone_tokens_text(file, range);
}

static int count_tokens(const struct hone_kernel_file *file, struct hone_tokens range, const char *word)
{
    int count = 0;
    while ((range.first = hone_tokens_find(file, range, word, true) + 1) <= range.end)
        count++;
    return count;
}

void hone_declaration_spell(struct hone_kernel_file *file, struct hone_declaration *declaration,
                            struct hone_tokens spelling)
{
    declaration->indirections += count_tokens(file, spelling, "*");
    spelling.end = hone_tokens_find(file, spelling, "* &", true);
    struct hone_tokens alias = hone_find_alias(file, hone_kernel_file_token(file, spelling.end - 1));
    int hidden = count_tokens(file, alias, "*"); /* then a `const` beside the name is the pointer's own */
    declaration->indirections += hidden;
    declaration->is_const |= hone_tokens_have(file, hidden ? alias : spelling, "const __constant constant");
    declaration->is_local = file->language == HONE_LANGUAGE_OPENCL && hone_tokens_have(file, spelling, "__local local");
    declaration->is_enum = hone_tokens_have(file, spelling, "enum") || hone_tokens_have(file, alias, "enum");
    declaration->spelling = spelling;
    declaration->type = read_type(file, spelling, 0, &declaration->scalars);
}

struct hone_declaration hone_read_declaration(struct hone_kernel_file *file, struct hone_tokens range,
                                              const struct hone_declaration *first)
{
    struct hone_declaration declaration = {.name = "", .scalars = 1};
    size_t equals = hone_tokens_find(file, range, "=", true);
    if (equals < range.end)
        declaration.value = hone_tokens_text(file, (struct hone_tokens){equals + 1, range.end});
    range.end = equals;
    for (size_t t = range.end; t-- > range.first + 1;) /* a value in braces, and attributes, may follow the name */
        if (hone_is_at(file, t, "( { [") && hone_tokens_inside(file, t).end + 1 == range.end) {
            if (hone_is_at(file, t, "["))
                declaration.lengths = (struct hone_tokens){t, declaration.rank++ ? declaration.lengths.end : range.end};
            range.end = t - hone_is_at(file, t - 1, hone_attribute_words);
        }
    if (range.end > range.first + !first && hone_is_identifier(file->tokens[range.end - 1]) &&
        !hone_is_at(file, range.end - 1, qualifiers) &&
        !hone_is_at(file, range.end - 1, "int long float double char short"))
        declaration.name = file->tokens[--range.end];
    declaration.before_name = range;
    declaration.is_reference = hone_tokens_have(file, range, "&");
    declaration.indirections = first ? count_tokens(file, range, "*") : 0;
    hone_declaration_spell(file, &declaration, first ? first->spelling : range);
    return declaration;
}
