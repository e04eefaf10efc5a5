/* Follows an expression: its operators, calls, lists and numbers. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/expr/expr.h"
#include "io/problem/init/walk.h"

enum {
    MOST_DEPTH = 64,
    MOST_STEPS = 4000, /* for one expression, as each name may lead several ways */
};

const char hone_cast_words[] = "const unsigned int long short float double size_t uint int32_t uint32_t int64_t "
                               "uint64_t cuuint32_t cuuint64_t std :: static_cast";

const char *hone_fold(struct hone_arena *arena, const char *text)
{
    struct hone_error ignored;
    struct hone_value value;
    const struct hone_expr *expression = hone_expr_compile(text, NULL, arena, &ignored);
    if (!expression)
        return text;
    if (!hone_expr_number(expression, &(struct hone_environment){0}, &value, &ignored))
        return NULL;
    return value.kind == HONE_VALUE_FLOAT ? hone_arena_format(arena, "%#.9g", value.real)
                                          : hone_arena_format(arena, "%lld", (long long)value.integer);
}

const char *hone_walk_dim3(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect)
{
    if (hone_tokens_find(walk->file, list, ",", false) == list.end && list.first < list.end)
        return hone_walk(walk, frame, list, aspect);
    walk->variables_met++;
    struct hone_tokens item = hone_tokens_item(walk->file, list, aspect);
    return item.first < item.end ? hone_walk(walk, frame, item, HONE_ASPECT_X) : "1";
}

/* The selected part of a value that is set to zero as a whole. */
static const char *follow_zero(const struct hone_selection *selection)
{
    return !selection ? "0" : selection->is_zeroed ? follow_zero(selection->inner) : NULL;
}

const char *hone_walk_item(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const struct hone_selection *selection = walk->selection;
    struct hone_tokens item = hone_tokens_item(file, list, HONE_MIN(selection->number, list.end - list.first));
    if (hone_is_at(file, list.first, ".")) {
        size_t i = 0;
        do
            item = hone_tokens_item(file, list, i++);
        while (item.first < item.end && !(selection->member && hone_is_at(file, item.first + 1, selection->member)));
        item.first += 3;
    }
    if (item.first >= item.end)
        return follow_zero(selection);
    walk->selection = selection->inner;
    const char *value = hone_walk(walk, frame, item, aspect);
    walk->selection = selection;
    return value;
}

const char *hone_ask_compiler(struct walk *walk, const char *text)
{
    if (!json_object_get(walk->follower->constants, text))
        json_object_set_new(walk->follower->constants, text, json_null());
    return look_up(walk->follower->constants, text);
}

static const char *follow_sizeof(struct walk *walk, const struct hone_call *call)
{
    struct hone_type type;
    const char *name = hone_kernel_file_type(walk->file, call->arguments);
    if (hone_is_number_type(name, &type) && !hone_tokens_have(walk->file, call->arguments, "* ["))
        return hone_arena_format(&walk->file->arena, "%u", hone_type_bytes(type));
    return hone_ask_compiler(walk,
                             hone_tokens_text(walk->file, (struct hone_tokens){call->at, call->arguments.end + 1}));
}

/* A macro, a function that only returns an expression, or one that builds a struct and returns it at its end. */
static const char *follow_inline(struct walk *walk, struct frame frame, const struct hone_call *call,
                                 enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const struct hone_definition *callee = hone_find_callee(file, call);
    if (!callee)
        return NULL;
    struct hone_tokens body = callee->body;
    if (callee->kind == HONE_DEFINES_FUNCTION) {
        for (size_t t = body.first; walk->selection && t < body.end; t++)
            body.first = hone_is_at(file, t, "return") ? t : body.first;
        if (!hone_is_at(file, body.first++, "return"))
            return NULL;
        body.end = hone_tokens_find(file, body, ";", false);
    }
    return hone_walk(walk, (struct frame){callee, body.first, call, &frame}, body, aspect);
}

static const char *follow_call(struct walk *walk, struct frame frame, const struct hone_call *call,
                               enum hone_aspect aspect)
{
    struct hone_kernel_file *file = walk->file;
    const char *name = file->tokens[call->at];
    if (hone_is_one_of(name, hone_cast_words))
        return hone_walk(walk, frame, call->arguments, aspect);
    if (hone_is_one_of(name, "dim3"))
        return hone_walk_dim3(walk, frame, call->arguments, aspect);
    if (hone_is_one_of(name, "atoi atol atoll strtol strtoll strtoul strtoull stoi stol stoul stoull"))
        return aspect == HONE_ASPECT_X ? walk->follower->input : aspect == HONE_ASPECT_BYTES ? NULL : "1";
    if (hone_is_one_of(name, "sizeof"))
        return follow_sizeof(walk, call);
    if (!hone_is_one_of(name, "min max ceil ceilf floor floorf sqrt sqrtf malloc calloc aligned_alloc"))
        return follow_inline(walk, frame, call, aspect);
    if (walk->selection)
        return NULL;
    const char *first = hone_walk(walk, frame, hone_tokens_item(file, call->arguments, 0), HONE_ASPECT_X);
    const char *second = hone_walk(walk, frame, hone_tokens_item(file, call->arguments, 1), HONE_ASPECT_X);
    if (!first || (aspect == HONE_ASPECT_BYTES) != hone_has_part(name, "alloc"))
        return NULL;
    if (aspect == HONE_ASPECT_Y || aspect == HONE_ASPECT_Z)
        return "1";
    if (hone_is_one_of(name, "malloc aligned_alloc"))
        return *name == 'm' ? first : second;
    if (hone_is_one_of(name, "calloc"))
        return second ? hone_arena_format(&file->arena, "(%s) * (%s)", first, second) : NULL;
    if (hone_is_one_of(name, "min max"))
        return second ? hone_arena_format(&file->arena, "%s(%s, %s)", name, first, second) : NULL;
    return hone_arena_format(&file->arena, "%.*s(%s)", (int)strlen(name) - (name[strlen(name) - 1] == 'f'), name,
                             first);
}

const char *hone_side_key(struct hone_arena *arena, const char *digits, enum hone_aspect side)
{
    return hone_arena_format(arena, "%s on %d", digits, (int)side);
}

static const char *parameter_for(struct walk *walk, const char *digits)
{
    const char *own = look_up(walk->follower->locals, hone_side_key(&walk->file->arena, digits, walk->side));
    return own ? own : look_up(walk->follower->locals, digits);
}

/* What a number stands for, as both do in `(n + 255) / 256`; or NULL. One with a name of its own is itself. */
static const char *bound_number(struct walk *walk, size_t at)
{
    struct hone_kernel_file *file = walk->file;
    if (hone_is_at(file, at - 1, "=") && hone_is_at(file, at + 1, "; ,") && !hone_is_at(file, at - 3, "."))
        return NULL;
    long long number = strtoll(file->tokens[at], NULL, 10);
    const char *same = parameter_for(walk, file->tokens[at]), *next = NULL;
    if (number > 1 && (hone_is_at(file, at - 1, "+") || hone_is_at(file, at + 1, "+")))
        next = parameter_for(walk, hone_arena_format(&file->arena, "%lld", number + 1));
    return same || !next ? same : hone_arena_format(&file->arena, "%s - 1", next);
}

static const char *follow_number(struct walk *walk, struct frame frame, size_t at)
{
    const char *token = walk->file->tokens[at];
    const char *bound = is_in_caller(walk, frame) && !walk->is_in_size ? bound_number(walk, at) : NULL;
    if (bound)
        return bound;
    if (!strpbrk(token, "xX") && strpbrk(token, ".eE")) {
        const char *real = hone_arena_strndup(&walk->file->arena, token, strcspn(token, "fFlL"));
        return strchr(real, '.') ? real : hone_fold(&walk->file->arena, real);
    }
    return strchr(token, '\'') || hone_starts_with(token, "0b")
               ? NULL
               : hone_arena_format(&walk->file->arena, "%llu", strtoull(token, NULL, 0));
}

/* Follows `name` with the members and subscripts that start the range, and takes those off. */
static const char *follow_parts(struct walk *walk, struct frame frame, const char *name, struct hone_tokens *range,
                                enum hone_aspect aspect)
{
    struct hone_kernel_file *file = walk->file;
    const struct hone_selection *wanted = walk->selection, **end = &walk->selection;
    while (range->first < range->end && hone_is_at(file, range->first, "[ . ->")) {
        if (wanted && hone_is_at(file, range->first + 1, "data") && hone_is_at(file, range->first + 2, "(")) {
            range->first += 4; /* a vector's elements are its own */
            break;
        }
        struct hone_selection *part = hone_arena_alloc(&file->arena, 1, sizeof *part);
        const char *text = hone_kernel_file_token(file, range->first + 1);
        bool is_subscript = hone_is_at(file, range->first, "[");
        *part = (struct hone_selection){is_subscript ? NULL : text,
                                        is_subscript ? strtoull(text, NULL, 0) : HONE_ABSENT, wanted, false};
        for (const struct hone_declaration *at = file->arguments; at && !is_subscript; at = hone_next_declaration(at))
            *part = at->whole && strcmp(at->name, text) == 0 ? hone_select_member(at, wanted) : *part;
        range->first = 1 + (is_subscript ? hone_tokens_inside(file, range->first).end : range->first + 1);
        *end = part;
        end = &part->inner;
    }
    const char *value = hone_walk_name(walk, frame, name, aspect);
    walk->selection = wanted;
    return value;
}

/* Follows the operand that starts the range, and takes it off. */
static const char *follow_operand(struct walk *walk, struct frame frame, struct hone_tokens *range,
                                  enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    range->first += hone_is_at(file, range->first, "std") ? 2 : 0;
    size_t at = range->first++;
    const char *token = hone_kernel_file_token(file, at);
    struct hone_call call = {0};
    if (hone_is_at(file, at, "( {")) {
        struct hone_tokens inside = hone_tokens_inside(file, at);
        range->first = inside.end + 1;
        if (range->first < range->end &&
            hone_is_at(file, inside.end - 1, aspect == HONE_ASPECT_BYTES || walk->selection ? "*" : hone_cast_words))
            return walk->steps++ < MOST_STEPS ? follow_operand(walk, frame, range, aspect) : NULL;
        return hone_walk_dim3(walk, frame, inside, aspect);
    }
    if (hone_is_at(file, at + 1, "( <") && !hone_is_at(file, at + 2, "<") && hone_is_identifier(token) &&
        range->first < range->end && hone_read_call(file, at, &call)) {
        range->first = call.arguments.end + 1;
        return follow_call(walk, frame, &call, aspect);
    }
    while (hone_is_at(file, range->first, "::"))
        range->first += 2;
    if (hone_starts_with(hone_kernel_file_token(file, range->first - 1), "CU_TENSOR_MAP_"))
        return file->tokens[range->first - 1];
    if (range->first > at + 1)
        return hone_ask_compiler(walk, hone_tokens_text(walk->file, (struct hone_tokens){at, range->first}));
    if (hone_is_at(file, at + 1, ".") && hone_is_at(file, at + 2, "x y z")) {
        range->first += 2;
        enum hone_aspect outer = walk->side;
        walk->side = (enum hone_aspect)(*file->tokens[at + 2] - 'x');
        const char *value = hone_walk_name(walk, frame, token, walk->side);
        walk->side = outer;
        return aspect == HONE_ASPECT_X ? value : aspect == HONE_ASPECT_BYTES ? NULL : "1";
    }
    if (hone_is_one_of(token, "true false"))
        return *token == 't' ? "1" : "0";
    if (hone_is_one_of(token, "0 NULL nullptr") && (walk->selection || aspect == HONE_ASPECT_BYTES))
        return follow_zero(walk->selection);
    if (hone_is_identifier(token))
        return follow_parts(walk, frame, token, range, aspect);
    if (!isdigit((unsigned char)token[*token == '.']) || aspect == HONE_ASPECT_BYTES || walk->selection)
        return NULL;
    return aspect == HONE_ASPECT_X ? follow_number(walk, frame, at) : "1";
}

static bool has_real(const struct hone_kernel_file *file, struct hone_tokens range)
{
    while (range.first < range.end && !hone_is_at(file, range.first, "float double"))
        range.first++;
    return range.first < range.end;
}

/* The operators that are known bind in Python as they do in C. */
static const char *follow_operations(struct walk *walk, struct frame frame, struct hone_tokens range,
                                     enum hone_aspect aspect)
{
    struct hone_kernel_file *file = walk->file;
    const struct hone_tokens all = range;
    const char *text = "", *sign = "";
    if (hone_is_at(file, range.first, "-"))
        sign = file->tokens[range.first++];
    for (;;) {
        const char *operand = range.first < range.end ? follow_operand(walk, frame, &range, aspect) : NULL;
        if (!operand && walk->follower->unknown && aspect == HONE_ASPECT_X) {
            operand = walk->follower->unknown;
            range.first = hone_tokens_find(file, range, "+ - * / % < >", false);
        }
        if (!operand || (!*sign && range.first >= range.end))
            return operand;
        if (aspect != HONE_ASPECT_X)
            return aspect == HONE_ASPECT_BYTES ? NULL : "1";
        if (*sign == '/' && !strchr(text, '.') && !strchr(operand, '.') && !has_real(file, all))
            sign = "//";
        const char *gap = *text ? " " : "";
        text = hone_arena_format(&file->arena, strchr(operand, ' ') ? "%s%s%s%s(%s)" : "%s%s%s%s%s", text, gap, sign,
                                 gap, operand);
        if (range.first >= range.end)
            return hone_fold(&file->arena, text);
        sign = file->tokens[range.first++];
        if (hone_is_one_of(sign, "< >") && hone_is_at(file, range.first++, sign))
            sign = *sign == '<' ? "<<" : ">>";
        if (!hone_is_one_of(sign, "+ - * / % << >>"))
            return NULL;
    }
}

/* An element of `array + 1`. */
static const char *follow_shifted(struct walk *walk, struct frame frame, struct hone_tokens range,
                                  enum hone_aspect aspect)
{
    const struct hone_selection *selection = walk->selection;
    walk->selection = &(struct hone_selection){
        NULL, selection->number + strtoull(walk->file->tokens[range.end - 1], NULL, 0), selection->inner, false};
    const char *value = hone_walk(walk, frame, (struct hone_tokens){range.first, range.end - 2}, aspect);
    walk->selection = selection;
    return value;
}

/* Of `argc > 1 ? atoi(argv[1]) : 4096`, either way round. Any other choice is unknown. */
static const char *follow_default(struct walk *walk, struct frame frame, struct hone_tokens range,
                                  enum hone_aspect aspect)
{
    size_t mark = hone_tokens_find(walk->file, range, "?", false),
           colon = hone_tokens_find(walk->file, range, ":", false);
    if (!hone_is_at(walk->file, range.first + hone_is_at(walk->file, range.first, "("), "argc"))
        return NULL;
    const char *value = hone_walk(walk, frame, (struct hone_tokens){colon + 1, range.end}, aspect);
    return value ? value : hone_walk(walk, frame, (struct hone_tokens){mark + 1, colon}, aspect);
}

const char *hone_walk(struct walk *walk, struct frame frame, struct hone_tokens range, enum hone_aspect aspect)
{
    if (walk->depth == MOST_DEPTH || walk->steps++ > MOST_STEPS)
        return NULL;
    walk->depth++;
    range.first += walk->selection && hone_is_at(walk->file, range.first, "& *");
    size_t list = walk->selection ? hone_tokens_find(walk->file, range, "{", false) : range.end;
    const char *value;
    if (list < range.end)
        value = hone_walk_item(walk, frame, hone_tokens_inside(walk->file, list), aspect);
    else if (walk->selection && !walk->selection->member && range.end == range.first + 3 &&
             hone_is_at(walk->file, range.first + 1, "+"))
        value = follow_shifted(walk, frame, range, aspect);
    else if (hone_tokens_have(walk->file, range, "?"))
        value = follow_default(walk, frame, range, aspect);
    else
        value = follow_operations(walk, frame, range, aspect);
    walk->depth--;
    return value;
}

struct hone_selection hone_select_member(const struct hone_declaration *member, const struct hone_selection *inner)
{
    bool is_listed = !member->whole->has_constructor;
    return (struct hone_selection){member->name, is_listed ? member->number : HONE_ABSENT, inner,
                                   is_listed && !member->has_default};
}

const char *hone_follow(const struct hone_follower *follower, struct hone_tokens expression, enum hone_aspect aspect)
{
    const struct hone_call *call = follower->call;
    struct walk walk = {.follower = follower, .file = follower->file, .selection = follower->selection, .side = aspect};
    const char *value =
        call->caller ? hone_walk(&walk, (struct frame){.function = call->caller, .at = call->at}, expression, aspect)
                     : NULL;
    return value ? hone_fold(&walk.file->arena, value) : NULL;
}
