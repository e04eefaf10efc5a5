/* What the demangled name of a kernel tells. */
#include "core/capture/names.h"
#include "io/capture/forms.h"
#include "io/problem/init/kernel_file.h"

/* The first of `marks` that is outside all brackets, or the end. */
static const char *find_outside(const char *text, const char *marks)
{
    for (int depth = 0; *text && (depth || !strchr(marks, *text)); text++)
        depth += (strchr("(<[{", *text) != NULL) - (strchr(")>]}", *text) != NULL);
    return text;
}

/* Reads the list that opens at `text`. */
static void read_list(const char *text, const char ***items, uint32_t *count, struct hone_arena *arena)
{
    *items = hone_arena_alloc(arena, strlen(text), sizeof **items);
    do {
        const char *start = hone_skip_spaces(text + 1);
        text = find_outside(start, ",>)");
        struct hone_span item = hone_trim(start, text);
        if (item.length)
            (*items)[(*count)++] = hone_arena_strndup(arena, item.start, item.length);
    } while (*text == ',');
}

struct hone_kernel_name hone_kernel_name_parse(const char *demangled, struct hone_arena *arena)
{
    static const char unnamed[] = "(anonymous namespace)::"; /* which the source need not write */
    char *text = hone_arena_strdup(arena, demangled);
    for (char *at; (at = strstr(text, unnamed));)
        memmove(at, at + strlen(unnamed), strlen(at + strlen(unnamed)) + 1);
    struct hone_name_places places = hone_name_places(text);
    struct hone_kernel_name name = {
        .kernel = hone_arena_strndup(arena, places.qualified, (size_t)(places.arguments - places.qualified)),
        .instance = hone_arena_strndup(arena, places.qualified, (size_t)(places.parameters - places.qualified))};
    name.word = strrchr(name.kernel, ':') ? strrchr(name.kernel, ':') + 1 : name.kernel;
    if (places.arguments < places.parameters)
        read_list(places.arguments, &name.template_arguments, &name.template_argument_count, arena);
    if (*places.parameters)
        read_list(places.parameters, &name.parameter_types, &name.parameter_count, arena);
    return name;
}

const char *hone_demangled_number(const char *type, struct hone_arena *arena)
{
    static const char *const synonyms[][2] = {{"signed char", "int8"},
                                              {"char", "int8"},
                                              {"long long", "int64"},
                                              {"c10::Half", "half"},
                                              {"c10::BFloat16", "bfloat16"},
                                              {"cutlass::half_t", "half"},
                                              {"cutlass::bfloat16_t", "bfloat16"}};
    static const char sign[] = "unsigned ";
    bool is_unsigned = hone_starts_with(type, sign);
    const char *name = hone_type_synonym(type + (is_unsigned ? strlen(sign) : 0));
    for (size_t s = 0; s < HONE_COUNT_OF(synonyms); s++)
        name = strcmp(name, synonyms[s][0]) == 0 ? synonyms[s][1] : name;
    struct hone_type number;
    if (!hone_is_number_type(name, &number))
        return NULL;
    if (number.lanes > 1 || hone_type_traits[number.kind].is_float)
        return name;
    return hone_arena_format(arena, "%s%s", is_unsigned ? "u" : "", hone_type_traits[number.kind].name);
}

static bool strip_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    bool has_suffix = length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
    if (has_suffix)
        text[length - suffix_length] = '\0';
    return has_suffix;
}

struct hone_data_form hone_form_of_type(const char *type, const char *name, struct hone_arena *arena)
{
    struct hone_data_form form = {.name = name};
    char *rest = hone_arena_strdup(arena, type ? type : "");
    strip_suffix(rest, " restrict");
    strip_suffix(rest, " volatile");
    form.is_const = strip_suffix(rest, " const");
    if (strip_suffix(rest, "*") || strip_suffix(rest, "&")) {
        struct hone_data_form target = hone_form_of_type(rest, name, arena);
        form.kind = HONE_FORM_POINTER;
        form.bytes = sizeof(uint64_t);
        form.target = hone_arena_duplicate(arena, &target, 1, sizeof target);
    } else if (strcmp(rest, "void") != 0 && (form.type_name = hone_demangled_number(rest, arena))) {
        form.kind = HONE_FORM_NUMBER;
        hone_type_parse(form.type_name, &form.type);
        form.bytes = hone_type_bytes(form.type);
    }
    return form;
}
