/* What a declaration holds: the scanner's reading, with the compiler's word over it. */
#include <string.h>

#include "io/problem/init/draft.h"

struct hone_element hone_draft_element(const struct hone_problem_draft *draft,
                                       const struct hone_declaration *declaration)
{
    struct hone_element element = {declaration, declaration->type, .scalars = declaration->scalars,
                                   .indirections = declaration->indirections};
    const json_t *axis = hone_draft_named(draft->workloads, element.name);
    const char *first = json_string_value(json_array_get(json_object_get(axis, "Values"), 0));
    int64_t bytes = declaration->element_bytes;
    struct hone_type judged;
    bool is_known = hone_is_number_type(first ? first : element.name, &element.type) &&
                    (!bytes || hone_type_bytes(element.type) * element.scalars == bytes);
    if (declaration->number_type && hone_type_parse(declaration->number_type, &judged) &&
        !(is_known && judged.kind == element.type.kind))
        return (struct hone_element){declaration, declaration->number_type, judged, 1, element.indirections, NULL};
    if (is_known)
        return element;
    return (struct hone_element){declaration,
                                 "custom",
                                 {HONE_TYPE_OTHER, .lanes = (uint32_t)HONE_MAX(bytes, 1)},
                                 1,
                                 element.indirections,
                                 declaration->members};
}

struct hone_element hone_draft_flatten(const struct hone_problem_draft *draft, struct hone_element element)
{
    struct hone_element flat = element;
    int64_t bytes = 0;
    for (const struct hone_declaration *member = element.members; member; member = member->next) {
        struct hone_element part = hone_draft_flatten(draft, hone_draft_element(draft, member));
        if (part.indirections || part.type.kind == HONE_TYPE_OTHER || (bytes && strcmp(part.name, flat.name) != 0))
            return element;
        bytes += member->bytes;
        flat = (struct hone_element){element.declaration,  part.name, part.type, bytes / hone_type_bytes(part.type),
                                     element.indirections, NULL};
    }
    return bytes && bytes == element.declaration->element_bytes ? flat : element;
}

bool hone_is_count(struct hone_element element)
{
    return !element.indirections && !element.declaration->is_enum && element.type.lanes == 1 &&
           element.type.kind != HONE_TYPE_OTHER && !hone_type_traits[element.type.kind].is_float &&
           hone_type_bytes(element.type) >= 4;
}

static bool has_addresses(const struct hone_declaration *member)
{
    return member && (member->indirections || hone_is_tensor_map(member) || has_addresses(member->members) ||
                      has_addresses(member->next));
}

/* A struct of numbers is data, unless the kernel reads just one. */
bool hone_is_table(const struct hone_problem_draft *draft, struct hone_element element)
{
    const struct hone_declaration *declaration = element.declaration;
    bool is_one_input = element.members && declaration->is_reference;
    for (const struct hone_declaration *member = element.members; member; member = member->next)
        is_one_input |= hone_draft_reads(draft, declaration->name, member->name);
    is_one_input = is_one_input && declaration->is_const && hone_draft_used_length(draft, element) == 1;
    return element.indirections > 1 || (element.indirections && (hone_is_tensor_map(declaration) ||
                                                                 has_addresses(element.members) || is_one_input));
}

bool hone_may_hold_pointers(const struct hone_problem_draft *draft, struct hone_element element)
{
    int64_t bytes = element.declaration->element_bytes;
    bool may = element.type.kind == HONE_TYPE_OTHER && !element.members && (!bytes || bytes >= (int64_t)sizeof(void *));
    for (const struct hone_declaration *member = element.members; member; member = member->next)
        may |= member->indirections || hone_may_hold_pointers(draft, hone_draft_element(draft, member));
    return may;
}

/* For a member's name at `t`: it is assigned to, counted, or its address is taken. */
static bool is_written_at(const struct hone_kernel_file *file, size_t t, const struct hone_declaration *member)
{
    size_t next = t + 1, start = t;
    int subscripts = 0;
    for (; hone_is_at(file, next, "["); subscripts++)
        next = hone_tokens_inside(file, next).end + 1;
    for (int depth = 0; start && (depth || hone_is_at(file, start, ". -> [") || hone_is_at(file, start - 1, ". ->"));) {
        start--;
        depth += hone_is_at(file, start, "]") - hone_is_at(file, start, "[");
    }
    const struct hone_declaration *own = member;
    while (own->whole)
        own = own->whole;
    for (const struct hone_declaration *other = file->arguments; other; other = other->next)
        if (other != own && strcmp(file->tokens[start], other->name) == 0)
            return false;
    next += hone_is_at(file, next, "| & ^ %");
    bool decays = subscripts < member->rank && !member->indirections;
    return decays || (subscripts == member->rank &&
                      (hone_is_at(file, next, "= += -= *= /= ++ --") || hone_is_at(file, start - 1, "& ++ --")));
}

bool hone_draft_writes_member(const struct hone_problem_draft *draft, const struct hone_declaration *member)
{
    const struct hone_kernel_file *file = draft->file;
    const struct hone_declaration *whole = member->whole;
    while (whole->whole && !whole->indirections)
        whole = whole->whole;
    bool is_in_memory = whole->indirections || whole->number >= file->parameters.count;
    for (size_t t = 1; is_in_memory && !whole->is_const && t < file->text_count; t++)
        if (draft->reached[t] && hone_is_at(file, t - 1, ". ->") && strcmp(file->tokens[t], member->name) == 0 &&
            is_written_at(file, t, member))
            return true;
    return false;
}

int64_t hone_draft_used_length(const struct hone_problem_draft *draft, struct hone_element element)
{
    const struct hone_kernel_file *file = draft->file;
    int64_t length = element.indirections == 1 && element.declaration->indirections == 1;
    for (size_t t = 0; t < file->text_count; t++) {
        if (!draft->reached[t] || t == element.declaration->before_name.end ||
            strcmp(file->tokens[t], element.declaration->name) != 0 || !hone_is_at(file, t + 1, "[ +"))
            continue;
        int64_t subscript = hone_draft_integer(hone_kernel_file_token(file, t + 2));
        if (!hone_is_at(file, t + 3, "]") || !(subscript || hone_is_at(file, t + 2, "0")))
            return 0;
        length = HONE_MAX(length, HONE_MIN(subscript, INT32_MAX) + 1);
    }
    return length;
}

const char *hone_draft_side(const struct hone_problem_draft *draft, const struct hone_declaration *array, int axis,
                            bool is_symbolic)
{
    struct hone_problem_draft inside = *draft;
    struct hone_tokens length = {0, array->lengths.first - 1};
    for (int skipped = axis; skipped < array->rank; skipped++)
        length = hone_tokens_inside(draft->file, length.end + 1);
    const char *text = hone_tokens_text(draft->file, length);
    inside.call = (struct hone_call){.caller = &draft->file->function,
                                     .at = HONE_MIN(length.first, draft->file->function.body.end)};
    inside.locals = inside.sizes = NULL;
    return is_symbolic && hone_draft_named(draft->parameters, text)
               ? text
               : hone_draft_follow(&inside, length, HONE_ASPECT_X, is_symbolic, NULL);
}

int64_t hone_draft_length(const struct hone_problem_draft *draft, const struct hone_declaration *array)
{
    int64_t each = array->indirections ? (int64_t)sizeof(void *) : array->element_bytes, count = 1;
    if (each && array->bytes)
        return array->bytes / each;
    for (int axis = 0; axis < array->rank; axis++)
        if (__builtin_mul_overflow(count, hone_draft_integer(hone_draft_side(draft, array, axis, false)), &count))
            return 0;
    return count;
}
