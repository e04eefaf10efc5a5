/* A draft's TensorMap: from the program's call of cuTensorMapEncodeTiled, or else from the kernel's tile. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/tensor_map.h"
#include "io/problem/init/draft.h"

enum {
    LEAST_GUESSED_DEPTH = 4, /* of each axis after the second */
};

/* The arguments of cuTensorMapEncodeTiled. */
enum part {
    PART_TYPE = 1,
    PART_RANK,
    PART_ADDRESS,
    PART_SIZES,
    PART_STRIDES,
    PART_BOX,
    PART_ELEMENT_STRIDES,
    PART_INTERLEAVE,
    PART_SWIZZLE,
    PART_L2_PROMOTION,
    PART_FILL,
};

struct encoding {
    struct hone_problem_draft *draft;
    const struct hone_declaration *declaration;
    bool is_guessed;
};

/* `axis` is negative for a part that is no list. */
static const char *follow_part(const struct encoding *encoding, enum part part, int axis, bool is_symbolic)
{
    const struct hone_selection element = {.number = (size_t)axis},
                                argument = {"", part, axis < 0 ? NULL : &element, false};
    return hone_draft_follow_argument(encoding->draft, encoding->declaration, &argument, HONE_ASPECT_X, is_symbolic,
                                      NULL);
}

static const char *or_guess(struct encoding *encoding, const char *known, const char *guess)
{
    encoding->is_guessed |= !known;
    return known ? known : guess;
}

/* The kernel's first array in shared memory that has so many axes; else a float. */
static struct hone_declaration find_tile(struct hone_problem_draft *draft, int least_rank)
{
    struct hone_kernel_file *file = draft->file;
    for (size_t t = file->function.body.first; t < file->function.body.end; t++) {
        if (!hone_is_at(file, t, "__shared__"))
            continue;
        struct hone_tokens range = {
            t + 1, hone_tokens_find(file, (struct hone_tokens){t, file->function.body.end}, "; ,", true)};
        struct hone_declaration tile = hone_read_declaration(file, range, NULL);
        if (tile.rank >= least_rank)
            return tile;
    }
    return (struct hone_declaration){.type = "float", .scalars = 1};
}

/* As the name of the kernel's instruction or function for the copy says: cp.async.bulk.tensor.3d. */
static const char *guess_rank(const struct hone_problem_draft *draft)
{
    for (size_t t = 0; t < draft->file->text_count; t++) {
        const char *word = draft->reached[t] ? strstr(draft->file->tokens[t], "tensor") : NULL;
        if (word && strspn(word += strlen("tensor"), "._") == 1 && isdigit((unsigned char)word[1]) && word[2] == 'd')
            return hone_arena_strndup(&draft->file->arena, word + 1, 1);
    }
    return "2";
}

/* Whether the kernel names the map, and only in statements that copy from global memory. */
static bool is_only_read(const struct hone_kernel_file *file, const char *name)
{
    bool loads = false, is_named = false;
    for (size_t t = file->function.body.first; t < file->function.body.end; t++) {
        loads =
            !hone_is_at(file, t, "; { }") &&
            (loads || hone_has_part(file->tokens[t], "load prefetch global_to_shared cluster.global cta.global g2s"));
        if (hone_is_at(file, t, name) && !loads)
            return false;
        is_named |= hone_is_at(file, t, name);
    }
    return is_named;
}

/* The word after the last underscore of CU_TENSOR_MAP_DATA_TYPE_FLOAT16, as hone has it. */
static const char *follow_type(const struct encoding *encoding, struct hone_type *type)
{
    const char *name = follow_part(encoding, PART_TYPE, -1, false);
    name = name ? strrchr(name, '_') : NULL;
    if (!name)
        return NULL;
    name = hone_is_one_of(++name, "TFLOAT32 FTZ") ? "float32" : hone_is_one_of(name, "FLOAT16") ? "half" : name;
    return hone_type_parse(name, type) ? hone_type_name(*type) : NULL;
}

/* Sets the bytes in a name such as CU_TENSOR_MAP_SWIZZLE_128B, unless it has none. */
static void set_mode(struct encoding *encoding, json_t *map, const char *key, enum part part)
{
    const char *name = or_guess(encoding, follow_part(encoding, part, -1, false), "");
    for (; (name = strchr(name, '_')); name++)
        if (isdigit((unsigned char)name[1]) && !json_object_get(map, key))
            json_object_set_new(map, key, json_integer(strtol(name + 1, NULL, 10)));
}

/* With no launch to go by, a block takes one box. */
static void divide_grid(struct hone_problem_draft *draft, const json_t *box)
{
    static const char *const keys[] = {"GridDivX", "GridDivY"};
    for (size_t axis = 0; !draft->call.caller && !draft->file->is_launcher && axis < (size_t)draft->grid_axes &&
                          axis < json_array_size(box);
         axis++)
        json_object_update_missing_new(draft->specification,
                                       json_pack("{s[O]}", keys[axis], json_array_get(box, axis)));
}

/* Sets the vector's Type. A map has no type for 8-bit floats, so the tile tells them from bytes. */
static uint32_t draft_type(struct encoding *encoding, const struct hone_declaration *tile, json_t *vector)
{
    struct hone_element element = hone_draft_element(encoding->draft, tile);
    struct hone_type type;
    const char *name = follow_type(encoding, &type);
    if (!name || (hone_is_fp8(element.type.kind) && type.kind == HONE_TYPE_UINT8)) {
        encoding->is_guessed |= !name;
        name = element.type.kind == HONE_TYPE_OTHER ? "float" : element.name;
        type = element.type.kind == HONE_TYPE_OTHER ? (struct hone_type){HONE_TYPE_FLOAT32, .lanes = 1} : element.type;
    }
    json_object_set_new(vector, "Type", json_string(name));
    return hone_type_bytes(type);
}

static json_t *draft_box(struct encoding *encoding, const struct hone_declaration *tile, int rank)
{
    json_t *box = json_array();
    for (int axis = 0; axis < rank; axis++) {
        const char *side = axis < tile->rank ? hone_draft_side(encoding->draft, tile, axis, true) : NULL;
        side = or_guess(encoding, follow_part(encoding, PART_BOX, axis, true), side ? side : axis < 2 ? "32" : "1");
        json_array_append_new(box, hone_draft_expression(side));
    }
    return box;
}

/* Sets Sizes, and Strides unless the tensor is dense. Gives the elements that it spans, which the axis with the widest
 * reach decides: that need not be the last. */
static const char *draft_shape(struct encoding *encoding, json_t *map, const json_t *box, uint32_t element_bytes)
{
    struct hone_problem_draft *draft = encoding->draft;
    json_t *sizes = json_array(), *strides = json_array();
    const char *span = "1", *dense = "1"; /* the second is the next stride of a dense tensor */
    double widest = 0;
    bool is_dense = true;
    for (int axis = 0; axis < (int)json_array_size(box); axis++) {
        int64_t count = hone_draft_integer(follow_part(encoding, PART_SIZES, axis, false));
        int64_t step =
            axis ? hone_draft_integer(follow_part(encoding, PART_STRIDES, axis - 1, false)) / element_bytes : 1;
        const char *size = or_guess(encoding, count ? hone_draft_count(draft, count) : NULL, NULL);
        if (!size && axis >= 2)
            size = hone_arena_format(&draft->file->arena, "%d",
                                     (int)HONE_MAX(json_integer_value(json_array_get(box, axis)), LEAST_GUESSED_DEPTH));
        else if (!size)
            size = draft->call.caller ? hone_draft_guessed_elements(draft, true)
                                      : hone_draft_guessed_size(draft, "N", axis);
        const char *stride = step ? hone_draft_count(draft, step) : dense;
        encoding->is_guessed |= !step && count != 1;
        is_dense &= strcmp(stride, dense) == 0;
        dense = hone_draft_product(draft, stride, size);
        span = count != 1 && (!count || !step || (double)count * (double)step > widest) ? dense : span;
        widest = HONE_MAX(widest, (double)count * (double)step);
        json_array_append_new(sizes, hone_draft_expression(size));
        if (axis)
            json_array_append_new(strides, hone_draft_expression(stride));
    }
    json_object_update_new(map, json_pack("{so sO*}", "Sizes", sizes, "Strides", is_dense ? NULL : strides));
    json_decref(strides);
    return span;
}

static void draft_modes(struct encoding *encoding, json_t *map, int rank)
{
    json_t *steps = json_array();
    for (int axis = 0; axis < rank; axis++) {
        const char *step = or_guess(encoding, follow_part(encoding, PART_ELEMENT_STRIDES, axis, true), "1");
        json_array_append_new(steps, hone_draft_expression(step));
        if (strcmp(step, "1") != 0)
            json_object_set(map, "ElementStrides", steps);
    }
    json_decref(steps);
    set_mode(encoding, map, "Interleave", PART_INTERLEAVE);
    set_mode(encoding, map, "Swizzle", PART_SWIZZLE);
    set_mode(encoding, map, "L2Promotion", PART_L2_PROMOTION);
    if (strstr(or_guess(encoding, follow_part(encoding, PART_FILL, -1, false), ""), "NAN"))
        json_object_set_new(map, "NanFill", json_true());
}

json_t *hone_draft_tensor_map(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                              json_t *vector, bool *is_guessed)
{
    struct encoding encoding = {draft, declaration, false};
    const char *axes = or_guess(&encoding, follow_part(&encoding, PART_RANK, -1, false), guess_rank(draft));
    int rank = (int)HONE_MAX(1, HONE_MIN(hone_draft_integer(axes), HONE_MAX_TENSOR_AXES));
    struct hone_declaration tile = find_tile(draft, rank);
    json_t *map = json_object(), *box = draft_box(&encoding, &tile, rank);
    const char *span = draft_shape(&encoding, map, box, draft_type(&encoding, &tile, vector));
    json_object_set_new(map, "Box", box);
    draft_modes(&encoding, map, rank);
    divide_grid(draft, box);
    json_object_update_new(vector, json_pack("{so ss ss}", "Size", hone_draft_expression(span), "AccessType",
                                             is_only_read(draft->file, declaration->name) ? "ReadOnly" : "ReadWrite",
                                             "FillType", "Random"));
    *is_guessed = encoding.is_guessed;
    return map;
}
