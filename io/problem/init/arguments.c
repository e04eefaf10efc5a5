/* The arguments of a draft, and the sizes that they share. */
#include <ctype.h>
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/init/draft.h"

enum {
    MOST_EXPANSIONS = 8, /* of a macro within a macro */
    MOST_FACTORS = 4,    /* in a product of sizes */
    MOST_PADDING = 64,   /* of a length past a size */
    LEAST_SIZE = 3,      /* a smaller number is a choice rather than a size */
};

/* A declaration, as the compiler has corrected it. */
struct element {
    const char *name;      /* its Type */
    struct hone_type type; /* float32 for a Type axis */
    int indirections;
    int64_t scalars; /* of `type` in one of the source's elements */
    bool is_const, is_sized;
};

static struct element element_of(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                                 const json_t *found)
{
    struct element element = {
        declaration->type, {HONE_TYPE_FLOAT32, .lanes = 1}, declaration->indirections, 1, declaration->is_const, true};
    const char *number = NULL;
    int bytes = 0, is_const = element.is_const;
    json_unpack((json_t *)found, "{s?s si si si}", "Type", &number, "bytes", &bytes, "indirections",
                &element.indirections, "is_const", &is_const);
    element.is_const = is_const;
    const json_t *axis = hone_draft_named(draft->workloads, element.name);
    if (axis) {
        const char *value = json_string_value(json_array_get(json_object_get(axis, "Values"), 0));
        hone_type_parse(value ? value : "float32", &element.type);
        return element;
    }
    bool is_known = *element.name >= 'a' && hone_type_parse(element.name, &element.type);
    is_known &= !bytes || hone_type_bytes(element.type) == (uint32_t)bytes;
    size_t stem = strlen(element.name) - 1;
    if (!is_known && !number && element.indirections && element.name[stem] == '3') {
        number = hone_arena_strndup(&draft->file->arena, element.name, stem);
        element.scalars = 3;
    }
    struct hone_type type;
    if (number && hone_type_parse(number, &type) && !(is_known && type.kind == element.type.kind))
        return (struct element){number, type, element.indirections, element.scalars, element.is_const, true};
    if (is_known)
        return element;
    return (struct element){"custom",
                            {HONE_TYPE_OTHER, .lanes = HONE_MAX(bytes, 1)},
                            element.indirections,
                            1,
                            element.is_const,
                            bytes || draft->is_for_compiler};
}

static struct element element_of_parameter(struct hone_problem_draft *draft, size_t number)
{
    return element_of(draft, &draft->file->parameters.items[number],
                      json_object_get(draft->findings->types, hone_arena_format(&draft->file->arena, "%zu", number)));
}

static bool is_count(struct element element)
{
    return !element.indirections && element.type.lanes == 1 && element.type.kind != HONE_TYPE_OTHER &&
           !hone_type_traits[element.type.kind].is_float && hone_type_bytes(element.type) >= 4;
}

static struct hone_tokens passed(const struct hone_problem_draft *draft, size_t number)
{
    return hone_tokens_item(draft->file, draft->call.arguments, number);
}

/* Sizes of one value share an axis, since nothing tells which of them a vector's length comes from. */
static const char *add_size(struct hone_problem_draft *draft, const char *name, int64_t value)
{
    struct hone_arena *arena = &draft->file->arena;
    const char *digits = hone_arena_format(arena, "%lld", (long long)value);
    if (!json_object_get(draft->sizes, digits)) {
        char *axis = hone_arena_strdup(arena, *name ? name : "size");
        for (char *c = axis; *c; c++) /* no reserved word or column is in upper case */
            *c = (char)toupper((unsigned char)*c);
        while (hone_draft_named(draft->workloads, axis) || hone_draft_named(draft->parameters, axis) ||
               hone_kernel_file_macro(draft->file, axis) || json_object_get(draft->findings->missing, axis))
            axis = hone_arena_format(arena, "%s_SIZE", axis);
        json_object_set_new(draft->sizes, digits, json_string(axis));
        json_array_append_new(draft->workloads,
                              json_pack("{ss ss s[I]}", "Name", axis, "Kind", "Runtime", "Values", (json_int_t)value));
    }
    return json_string_value(json_object_get(draft->sizes, digits));
}

/* With several counts, the vectors are taken for matrices. */
static bool guesses_matrices(struct hone_problem_draft *draft)
{
    size_t counts = 0;
    for (size_t p = 0; p < draft->file->parameters.count; p++)
        counts +=
            is_count(element_of_parameter(draft, p)) && !hone_is_block_name(draft->file->parameters.items[p].name);
    return draft->grid_axes > 1 || (counts > 1 && (draft->call.caller || draft->file->is_launcher));
}

static int guessed_count(struct hone_problem_draft *draft)
{
    return guesses_matrices(draft) ? HONE_GUESSED_SIDE : HONE_GUESSED_SIDE * HONE_GUESSED_SIDE;
}

/* Side `axis` of the guessed problem. */
static const char *guessed_size(struct hone_problem_draft *draft, const char *name, int axis)
{
    if (!draft->call.caller && !draft->file->is_launcher)
        return axis && draft->grid_axes > 1 ? "ProblemSize[1]" : "ProblemSize[0]";
    return add_size(draft, name, guessed_count(draft));
}

void hone_draft_sizes(struct hone_problem_draft *draft)
{
    draft->guessed_input = hone_arena_format(&draft->file->arena, "%d", guessed_count(draft));
    for (size_t p = 0; draft->call.caller && p < draft->file->parameters.count; p++) {
        struct element element = element_of_parameter(draft, p);
        struct hone_tokens given = passed(draft, p);
        const char *name = draft->file->parameters.items[p].name, *text = hone_tokens_text(draft->file, given);
        if (element.indirections)
            hone_draft_follow(draft, given, HONE_ASPECT_BYTES, false, draft->size_sources);
        if (!is_count(element) || hone_is_block_name(name) || hone_is_block_name(text))
            continue;
        const char *value = hone_draft_follow(draft, given, HONE_ASPECT_X, false, draft->size_sources);
        if (hone_draft_integer(value) >= LEAST_SIZE)
            add_size(draft, name, hone_draft_integer(value));
        else if (!value && hone_is_identifier(text))
            json_object_set_new(draft->locals, text, json_string(guessed_size(draft, name, 0)));
    }
    if (draft->rests_on_input)
        hone_draft_mark(draft, draft->specification,
                        "the program reads sizes when it runs; the axis %s stands for them, and is a guess",
                        guessed_size(draft, "N", 0));
}

static const char *product_of_sizes(struct hone_problem_draft *draft, int64_t count, int factors)
{
    const char *digits, *rest;
    json_t *name;
    json_object_foreach (draft->sizes, digits, name) {
        int64_t size = hone_draft_integer(digits);
        if (factors == 1 && size == count)
            return json_string_value(name);
        if (factors > 1 && count % size == 0 && (rest = product_of_sizes(draft, count / size, factors - 1)))
            return hone_arena_format(&draft->file->arena, "%s * %s", json_string_value(name), rest);
    }
    return NULL;
}

const char *hone_draft_count(struct hone_problem_draft *draft, int64_t count)
{
    const char *product = NULL;
    for (int factors = 1; !product && factors <= MOST_FACTORS; factors++)
        product = product_of_sizes(draft, count, factors);
    for (int64_t more = 1; !product && more <= MOST_PADDING && count > MOST_PADDING * more; more++)
        if ((product = product_of_sizes(draft, count - more, 1)))
            product = hone_arena_format(&draft->file->arena, "%s + %d", product, (int)more);
    return product ? product : hone_arena_format(&draft->file->arena, "%lld", (long long)count);
}

static json_t *start_argument(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                              struct element element)
{
    const char *name = *declaration->name ? declaration->name : "an argument";
    json_t *argument =
        json_pack("{ss* ss}", "Name", *declaration->name ? declaration->name : NULL, "Type", element.name);
    if (element.type.kind == HONE_TYPE_OTHER && element.is_sized)
        json_object_set_new(argument, "TypeSize", json_integer(element.type.lanes));
    if (element.indirections > 1)
        hone_draft_mark(draft, argument, "%s holds pointers, which a problem cannot state; build them in a Launcher",
                        name);
    else if (!element.is_sized)
        hone_draft_mark(draft, argument, "give %s a TypeSize, the bytes of a %s", name, declaration->type);
    else if (element.type.kind == HONE_TYPE_OTHER)
        hone_draft_mark(draft, argument, "%s is raw bytes (%s): give it a fill; pointers in it cannot be stated", name,
                        declaration->type);
    return argument;
}

/* The program's type may be wider or narrower than a guessed one, so a count is believed only if the sizes give it. */
static const char *count_of_unknown_type(struct hone_problem_draft *draft, int64_t bytes)
{
    static const int widths[] = {4, 2, 8, 1};
    for (size_t w = 0; w < HONE_COUNT_OF(widths) && bytes >= widths[w]; w++) {
        const char *count = hone_draft_count(draft, bytes / widths[w]);
        if (!hone_draft_integer(count))
            return count;
    }
    return NULL;
}

static const char *vector_size(struct hone_problem_draft *draft, size_t number, struct element element)
{
    const char *bytes = hone_draft_follow(draft, passed(draft, number), HONE_ASPECT_BYTES, false, NULL);
    if (json_object_get(hone_draft_named(draft->workloads, element.name), "$comment"))
        return count_of_unknown_type(draft, hone_draft_integer(bytes));
    int64_t count = hone_draft_integer(bytes) / hone_type_bytes(element.type);
    return count > 0 ? hone_draft_count(draft, count) : NULL;
}

static const char *guess_vector_size(struct hone_problem_draft *draft, struct element element)
{
    struct hone_arena *arena = &draft->file->arena;
    int64_t largest = 0;
    const char *digits, *size;
    json_t *name;
    json_object_foreach (draft->sizes, digits, name)
        largest = HONE_MAX(largest, hone_draft_integer(digits));
    size = largest ? hone_draft_count(draft, largest) : guessed_size(draft, "N", 0);
    if (guesses_matrices(draft) && largest <= 16 * (int64_t)HONE_GUESSED_SIDE)
        size = hone_arena_format(arena, "%s * %s", size, largest ? size : guessed_size(draft, "N", 1));
    return element.scalars > 1 ? hone_arena_format(arena, "%d * %s", (int)element.scalars, size) : size;
}

static const char *scalar_value(struct hone_problem_draft *draft, size_t number, struct element element)
{
    const char *name = draft->file->parameters.items[number].name;
    const char *today = hone_draft_follow(draft, passed(draft, number), HONE_ASPECT_X, false, NULL);
    if (!is_count(element))
        return element.type.lanes == 1 ? today : NULL;
    if (draft->file->is_launcher && hone_is_block_name(name))
        return hone_draft_block_parameter(draft, 0, hone_draft_integer(today), true);
    if (!draft->call.caller && hone_is_block_name(name) && draft->block[0])
        return draft->block[0];
    if (hone_is_block_name(name) || hone_is_block_name(hone_tokens_text(draft->file, passed(draft, number))))
        return hone_draft_follow(draft, passed(draft, number), HONE_ASPECT_X, true, NULL);
    return hone_draft_integer(today) >= LEAST_SIZE ? hone_draft_count(draft, hone_draft_integer(today)) : today;
}

static json_t *draft_passed(struct hone_problem_draft *draft, size_t number, struct hone_bytes *guessed)
{
    const struct hone_declaration *parameter = &draft->file->parameters.items[number];
    struct element element = element_of_parameter(draft, number);
    json_t *argument = start_argument(draft, parameter, element), *rest;
    const char *known = parameter->is_local    ? NULL
                        : element.indirections ? vector_size(draft, number, element)
                                               : scalar_value(draft, number, element);
    if (parameter->is_local) {
        rest = json_pack("{ss so}", "MemoryType", "Local", "Size", hone_draft_expression(draft->block[0]));
    } else if (element.indirections) {
        rest = json_pack("{so ss ss}", "Size", hone_draft_expression(known ? known : guess_vector_size(draft, element)),
                         "AccessType", element.is_const ? "ReadOnly" : "ReadWrite", "FillType", "Random");
    } else {
        const char *guess = hone_type_traits[element.type.kind].is_float ? "2"
                            : element.type.kind == HONE_TYPE_OTHER       ? "0"
                                                                         : "1";
        guess = !known && is_count(element) ? guessed_size(draft, parameter->name, 0) : guess;
        rest = json_pack("{so}", "FillValue", hone_draft_expression(known ? known : guess));
    }
    if (!known) {
        hone_bytes_printf(guessed, "%s%s", guessed->size ? ", " : "", *parameter->name ? parameter->name : "(unnamed)");
        json_object_update_missing_new(argument, json_pack("{ss}", "$comment", "guessed"));
    }
    json_object_update_new(argument, rest);
    return argument;
}

/* Appends the product of an array's lengths, with the source's macros written out. False if it has another name. */
static bool write_length(struct hone_kernel_file *file, const char *text, int depth, struct hone_bytes *size)
{
    for (const char *next; *text; text = next) {
        next = hone_skip_token(text);
        const char *token = hone_arena_strndup(&file->arena, text, (size_t)(next - text));
        const struct hone_macro_use *macro = hone_kernel_file_macro(file, token);
        if (hone_is_identifier(token)) {
            hone_bytes_puts(size, "(");
            if (!macro || depth == MOST_EXPANSIONS || !write_length(file, macro->value, depth + 1, size))
                return false;
            token = ")";
        }
        if (*token == '[')
            token = size->size ? " * (" : "(";
        hone_bytes_puts(size, *token == '/' ? "//" : *token == ']' ? ")" : token);
    }
    return true;
}

static json_t *draft_symbol(struct hone_problem_draft *draft, const struct hone_declaration *symbol,
                            struct element element)
{
    struct hone_bytes text = {0};
    struct hone_error ignored;
    json_t *argument = start_argument(draft, symbol, element);
    const struct hone_expr *length = NULL;
    int64_t size = 1;
    if (write_length(draft->file, symbol->value ? symbol->value : "1", 0, &text))
        length = hone_expr_compile(hone_bytes_text(&text), NULL, &draft->file->arena, &ignored);
    if (!length || !hone_expr_integer(length, NULL, &size, &ignored))
        hone_draft_mark(draft, argument, "set the Size of %s, which is declared as %s", symbol->name, symbol->value);
    json_object_update_new(argument, json_pack("{ss sI ss}", "MemoryType", "Symbol", "Size",
                                               (json_int_t)size * element.scalars, "FillType", "Random"));
    hone_bytes_free(&text);
    return argument;
}

void hone_draft_arguments(struct hone_problem_draft *draft)
{
    const struct hone_kernel_file *file = draft->file;
    struct hone_bytes guessed = {0};
    json_t *arguments = json_array(), *argument;
    for (size_t p = 0; p < file->parameters.count; p++)
        json_array_append_new(arguments, draft_passed(draft, p, &guessed));
    for (const struct hone_declaration *symbol = file->symbols.items;
         !file->is_launcher && symbol < file->symbols.items + file->symbols.count; symbol++) {
        struct element element = element_of(draft, symbol, NULL);
        if (element.type.kind != HONE_TYPE_OTHER || hone_draft_reads(draft, symbol->name, NULL))
            json_array_append_new(arguments, draft_symbol(draft, symbol, element));
    }
    size_t a;
    json_array_foreach (arguments, a, argument) { /* a comment reads best at the end of its line */
        json_t *comment = json_incref(json_object_get(argument, "$comment"));
        if (json_object_del(argument, "$comment") == 0)
            json_object_set_new(argument, "$comment", comment);
    }
    json_object_set_new(draft->specification, "Arguments", arguments);
    if (guessed.size)
        hone_bytes_printf(&draft->notes, "the source does not tell the size or value of %s; correct the guesses\n",
                          guessed.data);
    hone_bytes_free(&guessed);
}
