/* The names that a source uses and never gives a value: what its author means a tuner to define. */
#include <ctype.h>
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/init/kernel_file.h"

static const char standard_names[] =
    "NULL NAN INFINITY HUGE_VAL HUGE_VALF MAXFLOAT EOF NDEBUG RAND_MAX SIZE_MAX CHAR_BIT "
    "L R U FILE true false and or not kernel_tuner static_cast const_cast reinterpret_cast "
    "dynamic_cast thread_local";
static const char *const standard_prefixes[] = {
    "_",     "M_",     "FLT_",   "DBL_",    "INT_",   "INT8_",  "INT16_", "INT32_",  "INT64_",     "UINT",
    "LONG_", "LLONG_", "ULONG_", "ULLONG_", "CHAR_M", "UCHAR_", "SHRT_",  "USHRT_",  "CLK_",       "CL_",
    "cl_",   "CUDA",   "HIP_",   "HONE_",   "hone_",  "CUB_",   "EXIT_",  "memory_", "grid_size_",
};

static const char statements[] = "return else case do and or not sizeof";
static const char scalar_types[] = "float double int long short char unsigned bool half void auto const size_t uint";

bool hone_is_standard_name(const char *name)
{
    for (size_t p = 0; p < HONE_COUNT_OF(standard_prefixes); p++)
        if (hone_starts_with(name, standard_prefixes[p]))
            return true;
    return hone_is_one_of(name, standard_names);
}

static bool is_upper_case(const char *name)
{
    while (*name && !islower((unsigned char)*name))
        name++;
    return !*name;
}

/* Whether this use shows the name to be a variable, a function, a member or a declared type. */
static bool is_explained(const struct hone_kernel_file *file, size_t t, bool in_enum)
{
    const char *before = hone_kernel_file_token(file, t - 1), *after = hone_kernel_file_token(file, t + 1);
    const char *earlier = hone_kernel_file_token(file, t - 2);
    bool starts_declaration =
        hone_is_identifier(after) || hone_is_one_of(before, "const typedef __shared__ __global __local");
    if (hone_is_one_of(before, ". -> :: struct class typename enum union using namespace") ||
        hone_is_one_of(after, ". -> :: [ = += -= *= /= ++ -- {"))
        return true;
    if (hone_is_one_of(before, "* &"))
        return hone_is_one_of(earlier, scalar_types);
    if (hone_is_one_of(before, "}") && hone_is_one_of(after, ";"))
        return true;
    return (in_enum && hone_is_one_of(before, "{ ,")) ||
           (hone_is_identifier(before) && !hone_is_one_of(before, statements) && !starts_declaration);
}

static void add_unknown(struct hone_kernel_file *file, struct hone_keyset *settled, struct hone_unknown unknown)
{
    bool is_new;
    hone_names_add(settled, hone_identifier_at(unknown.name), &is_new);
    if (is_new && !hone_is_standard_name(unknown.name))
        *HONE_APPEND(file->unknowns, file->unknown_count, file->unknown_capacity) = unknown;
}

static void settle_explained(const struct hone_kernel_file *file, struct hone_keyset *settled)
{
    const struct hone_declarations *lists[] = {&file->template_parameters, &file->parameters};
    for (size_t l = 0; l < HONE_COUNT_OF(lists); l++)
        for (size_t i = 0; i < lists[l]->count; i++)
            hone_names_add(settled, hone_identifier_at(lists[l]->items[i].name), NULL);
    for (size_t m = 0; m < file->macro_names.count; m++)
        if (!file->macros[m].is_default)
            hone_names_add(settled, hone_identifier_at(file->macros[m].name), NULL);
    bool in_enum = false;
    for (size_t t = 0; t < file->text_count; t++) {
        const char *token = file->tokens[t];
        in_enum = strcmp(token, "enum") == 0 || (in_enum && !hone_is_one_of(token, "} ;"));
        if (hone_is_identifier(token) && is_explained(file, t, in_enum))
            hone_names_add(settled, hone_identifier_at(token), NULL);
    }
}

/* Any word could be a macro. Those that look like one are in upper case or, as in Kernel Tuner, have an underscore. */
static void add_from_code(struct hone_kernel_file *file, struct hone_keyset *settled, bool types)
{
    for (size_t t = 0; t < file->text_count; t++) {
        const char *name = file->tokens[t], *after = hone_kernel_file_token(file, t + 1), *end = strchr(name, '\0');
        if (!hone_is_identifier(name) || strcmp(after, "(") == 0)
            continue;
        bool is_type = hone_is_identifier(after) && !hone_is_one_of(after, statements);
        bool is_snake = strchr(name, '_') && !is_type && !(end - name > 2 && strcmp(end - 2, "_t") == 0);
        bool is_likely = (is_upper_case(name) || is_snake) && !(is_type && hone_is_one_of(after, scalar_types));
        if (is_type == types && (is_likely || !is_type))
            add_unknown(file, settled, (struct hone_unknown){name, is_type, is_likely});
    }
}

void hone_kernel_file_unknowns(struct hone_kernel_file *file)
{
    struct hone_keyset settled = {0};
    settle_explained(file, &settled);
    for (const struct hone_declaration *at = file->arguments; at; at = hone_next_declaration(at)) {
        const char *type = at->type;
        const struct hone_macro_use *macro = hone_kernel_file_macro(file, type);
        if ((*type && is_upper_case(type)) || (macro && macro->is_default))
            add_unknown(file, &settled, (struct hone_unknown){type, true, true});
    }
    add_from_code(file, &settled, true);
    add_from_code(file, &settled, false);
    /* A tuner defines a parameter for every value, so a name that is only asked `defined` is none. */
    for (const struct hone_test *test = file->tests; test < file->tests + file->test_count; test++)
        for (size_t t = test->condition.first; t < test->condition.end && !strstr(test->text, "__has_"); t++)
            if (hone_is_identifier(file->tokens[t]) && !hone_is_at(file, t, "defined") &&
                !hone_is_at(file, t - 1 - hone_is_at(file, t - 1, "("), "defined") &&
                (t + 1 == test->condition.end || !hone_is_at(file, t + 1, "(")))
                add_unknown(file, &settled, (struct hone_unknown){file->tokens[t], false, true});
    hone_keyset_clear(&settled);
}
