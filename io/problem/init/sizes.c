/* The sizes that a draft's arguments share, and the size or the value of each. */
#include <ctype.h>
#include <string.h>

#include "io/problem/init/draft.h"

enum {
    MOST_FACTORS = 4,  /* in a product of sizes */
    MOST_ROWS = 16,    /* of a table, among which the longest is sought */
    MOST_PADDING = 64, /* of a length past a size */
    LEAST_SIZE = 3,    /* a smaller number is a choice rather than a size */
};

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

/* A symbol that is a number gets a random one. */
static bool is_given_count(const struct hone_problem_draft *draft, struct hone_element element)
{
    const struct hone_declaration *declaration = element.declaration;
    return hone_is_count(element) && !declaration->rank &&
           (declaration->whole || declaration->number < draft->file->parameters.count);
}

/* With several counts, a tensor map or a table of many rows, the vectors are taken for matrices. */
static bool guesses_matrices(struct hone_problem_draft *draft)
{
    size_t counts = 0;
    for (const struct hone_declaration *at = draft->file->arguments; at; at = hone_next_declaration(at)) {
        struct hone_element element = hone_draft_element(draft, at);
        if (hone_is_tensor_map(at) || (hone_is_table(draft, element) && !hone_draft_used_length(draft, element)))
            return true;
        counts += is_given_count(draft, element) && !hone_is_block_name(at->name);
    }
    return draft->grid_axes > 1 || (counts > 1 && (draft->call.caller || draft->file->is_launcher));
}

static int guessed_count(struct hone_problem_draft *draft)
{
    return guesses_matrices(draft) ? HONE_GUESSED_SIDE : HONE_GUESSED_SIDE * HONE_GUESSED_SIDE;
}

const char *hone_draft_guessed_size(struct hone_problem_draft *draft, const char *name, int axis)
{
    if (!draft->call.caller && !draft->file->is_launcher)
        return axis && draft->grid_axes > 1 ? "ProblemSize[1]" : "ProblemSize[0]";
    return add_size(draft, name, guessed_count(draft));
}

void hone_draft_sizes(struct hone_problem_draft *draft)
{
    draft->guessed_input = hone_arena_format(&draft->file->arena, "%d", guessed_count(draft));
    for (const struct hone_declaration *at = draft->file->arguments; draft->call.caller && at;
         at = hone_next_declaration(at)) {
        struct hone_element element = hone_draft_element(draft, at);
        const char *name = at->name, *text = hone_tokens_text(draft->file, hone_draft_given(draft, at));
        if (element.indirections)
            hone_draft_follow_argument(draft, at, NULL, HONE_ASPECT_BYTES, false, draft->size_sources);
        if (!is_given_count(draft, element) || hone_is_block_name(name) || hone_is_block_name(text))
            continue;
        const char *value = hone_draft_follow_argument(draft, at, NULL, HONE_ASPECT_X, false, draft->size_sources);
        if (hone_draft_integer(value) >= LEAST_SIZE)
            add_size(draft, name, hone_draft_integer(value));
        else if (!value && (at->whole || hone_is_identifier(text)))
            json_object_set_new(draft->locals, text, json_string(hone_draft_guessed_size(draft, name, 0)));
    }
    if (draft->rests_on_input)
        hone_draft_mark(draft, draft->specification,
                        "the program reads sizes when it runs; the axis %s stands for them, and is a guess",
                        hone_draft_guessed_size(draft, "N", 0));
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

const char *hone_draft_vector_size(struct hone_problem_draft *draft, struct hone_element element,
                                   const struct hone_selection *selection)
{
    int64_t bytes = 0;
    for (size_t row = 0; row < (selection ? MOST_ROWS : 1); row++) {
        struct hone_selection entry = {.number = row, .inner = selection ? selection->inner : NULL};
        const char *allocated = hone_draft_follow_argument(draft, element.declaration, selection ? &entry : NULL,
                                                           HONE_ASPECT_BYTES, false, NULL);
        bytes = HONE_MAX(bytes, hone_draft_integer(allocated));
    }
    if (json_object_get(hone_draft_named(draft->workloads, element.name), "$comment"))
        return count_of_unknown_type(draft, bytes);
    int64_t count = bytes / hone_type_bytes(element.type);
    return count > 0 ? hone_draft_count(draft, count) : NULL;
}

const char *hone_draft_guessed_elements(struct hone_problem_draft *draft, bool is_row)
{
    struct hone_arena *arena = &draft->file->arena;
    int64_t largest = 0;
    const char *digits, *size;
    json_t *name;
    json_object_foreach (draft->sizes, digits, name)
        largest = HONE_MAX(largest, hone_draft_integer(digits));
    size = largest ? hone_draft_count(draft, largest) : hone_draft_guessed_size(draft, "N", 0);
    if (!is_row && guesses_matrices(draft) && largest <= 16 * (int64_t)HONE_GUESSED_SIDE)
        size = hone_arena_format(arena, "%s * %s", size, largest ? size : hone_draft_guessed_size(draft, "N", 1));
    return size;
}

const char *hone_draft_scalar_value(struct hone_problem_draft *draft, struct hone_element element,
                                    const struct hone_selection *selection)
{
    const char *name = element.declaration->name;
    const char *today = hone_draft_follow_argument(draft, element.declaration, selection, HONE_ASPECT_X, false, NULL);
    if (!hone_is_count(element))
        return element.type.lanes == 1 ? today : NULL;
    if (draft->file->is_launcher && hone_is_block_name(name))
        return hone_draft_block_parameter(draft, 0, hone_draft_integer(today), true);
    if (!draft->call.caller && hone_is_block_name(name) && draft->block[0])
        return draft->block[0];
    if (hone_is_block_name(name) ||
        hone_is_block_name(hone_tokens_text(draft->file, hone_draft_given(draft, element.declaration))))
        return hone_draft_follow_argument(draft, element.declaration, selection, HONE_ASPECT_X, true, NULL);
    return hone_draft_integer(today) >= LEAST_SIZE ? hone_draft_count(draft, hone_draft_integer(today)) : today;
}
