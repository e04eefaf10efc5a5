#include "io/problem/init/call.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/expr/expr.h"

enum {
    MOST_DEPTH = 64,
    MOST_STEPS = 4000, /* for one expression, as each name may lead several ways */
};

static const char cast_words[] = "const unsigned int long short float double size_t uint int32_t uint32_t int64_t "
                                 "uint64_t cuuint32_t cuuint64_t std :: static_cast";

/* In place of a variable's value, where an earlier assignment is no stand-in for it. */
static const char lost[] = "";

/* A place in a function or a macro. Its parameters come from `call` in `outer`, or else from any caller. */
struct frame {
    const struct hone_definition *function;
    size_t at;
    const struct hone_call *call;
    const struct frame *outer;
};

struct walk {
    const struct hone_follower *follower;
    struct hone_kernel_file *file;
    const struct hone_selection *selection; /* what is wanted of the expression in hand */
    int depth, steps;
    size_t variables_met; /* and the sides of a dim3: a name that leads to either is no source */
    bool may_change;      /* the name in hand, in a way that cannot be followed */
    bool is_in_size;      /* where a number is itself, even if the block has the same */
};

static bool read_call(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    *call = (struct hone_call){.caller = call->caller, .at = at++};
    if (hone_is_at(file, at, "<") && !hone_is_at(file, at + 1, "<")) {
        call->template_arguments = hone_tokens_inside(file, at);
        at = call->template_arguments.end + 1;
    }
    if (hone_is_at(file, at, "<")) {
        call->launch = (struct hone_tokens){at + 3, at + 3};
        while (*hone_kernel_file_token(file, at) && !hone_is_at(file, at, ";") &&
               !(hone_is_at(file, at - 2, ">") && hone_is_at(file, at - 1, ">") && hone_is_at(file, at, "(")))
            at++;
        call->launch.end = HONE_MAX(at - 3, call->launch.first);
    }
    call->arguments = hone_tokens_inside(file, at);
    return hone_is_at(file, at, "(");
}

/* As in hipLaunchKernelGGL(HIP_KERNEL_NAME(kernel<T>), grid, block, bytes, stream, arguments). */
static bool read_hip_launch(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    size_t open = at;
    while (hone_is_at(file, open - 1, "( HIP_KERNEL_NAME"))
        open--;
    if (!hone_is_at(file, open - 1, "hipLaunchKernelGGL"))
        return false;
    read_call(file, at, call);
    struct hone_tokens list = hone_tokens_inside(file, open);
    call->launch = (struct hone_tokens){hone_tokens_item(file, list, 1).first, hone_tokens_item(file, list, 4).end};
    call->arguments = (struct hone_tokens){hone_tokens_item(file, list, 5).first, list.end};
    return true;
}

/* After `pointer = &kernel;` or `pointer = kernel<T>;`, the next call of the pointer. */
static bool read_indirect_call(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    size_t equals = at - 1 - hone_is_at(file, at - 1, "&");
    struct hone_tokens given =
        hone_is_at(file, at + 1, "<") ? hone_tokens_inside(file, at + 1) : (struct hone_tokens){at, at};
    if (!hone_is_at(file, equals, "=") || !hone_is_at(file, given.end + 1, ";"))
        return false;
    for (size_t t = at; t < call->caller->body.end; t++)
        if (strcmp(file->tokens[t], file->tokens[equals - 1]) == 0 && read_call(file, t, call)) {
            call->template_arguments = given;
            return true;
        }
    return false;
}

bool hone_next_call(const struct hone_kernel_file *file, const struct hone_definition *function, struct hone_call *call)
{
    size_t from = call->caller ? call->at + 1 : 0;
    for (call->caller = call->caller ? call->caller : file->definitions;
         call->caller < file->definitions + file->definition_count; call->caller++) {
        struct hone_tokens body = call->caller->body;
        if (call->caller->kind != HONE_DEFINES_FUNCTION || body.first == function->body.first)
            continue;
        for (size_t t = HONE_MAX(from, body.first); t < body.end; t++)
            if (strcmp(file->tokens[t], function->name) == 0 &&
                (read_hip_launch(file, t, call) || read_call(file, t, call) || read_indirect_call(file, t, call)))
                return true;
    }
    *call = (struct hone_call){0};
    return false;
}

static const char *follow(struct walk *walk, struct frame frame, struct hone_tokens range, enum hone_aspect aspect);

static const char *follow_name(struct walk *walk, struct frame frame, const char *name, enum hone_aspect aspect);

static const char *look_up(const json_t *object, const char *key)
{
    return key ? json_string_value(json_object_get(object, key)) : NULL;
}

static bool is_in_caller(const struct walk *walk, struct frame frame)
{
    return frame.function == walk->follower->call->caller && !frame.outer;
}

/* Writes a number in place of an expression that has no names. NULL if it has no value, as 1 // 0 has none. */
static const char *fold(struct hone_arena *arena, const char *text)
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

/* The value as a variable of the type at `type` holds it. Only a real number is written with a point. */
static const char *convert(struct hone_kernel_file *file, size_t type, const char *value)
{
    if (!value || value[strspn(value, "0123456789.e+-")] || !hone_is_at(file, type, cast_words))
        return value;
    bool is_real = hone_is_at(file, type, "float double");
    if (is_real == (strchr(value, '.') != NULL))
        return value;
    return fold(&file->arena, hone_arena_format(&file->arena, is_real ? "1.0 * %s" : "int(%s)", value));
}

/* One size of a dim3 with these arguments. */
static const char *follow_dim3(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect)
{
    if (hone_tokens_find(walk->file, list, ",", false) == list.end && list.first < list.end)
        return follow(walk, frame, list, aspect);
    walk->variables_met++;
    struct hone_tokens item = hone_tokens_item(walk->file, list, aspect);
    return item.first < item.end ? follow(walk, frame, item, HONE_ASPECT_X) : "1";
}

/* The bytes, if the name at `at` gets them from cudaMalloc or the like. */
static const char *follow_allocation(struct walk *walk, struct frame frame, size_t at)
{
    const struct hone_kernel_file *file = walk->file;
    size_t name = at;
    while (name > frame.function->body.first && !hone_is_at(file, name, "; { }") &&
           !(hone_has_part(file->tokens[name], "malloc") && hone_is_at(file, name + 1, "(")))
        name--;
    if (!hone_is_at(file, at - 1 - hone_is_at(file, at - 1, "("), "&") || !hone_has_part(file->tokens[name], "malloc"))
        return NULL;
    return follow(walk, frame, hone_tokens_item(file, hone_tokens_inside(file, name + 1), 1), HONE_ASPECT_X);
}

/* The macro or function that a call names. Of several, it is the last before the call, as each namespace may have one.
 */
static const struct hone_definition *find_callee(const struct hone_kernel_file *file, const struct hone_call *call)
{
    const struct hone_definition *callee = NULL;
    for (const struct hone_definition *at = file->definitions; at < file->definitions + file->definition_count; at++)
        if (at->kind != HONE_DEFINES_OTHER && hone_is_at(file, call->at, at->name) &&
            (!callee || at->all.first < call->at))
            callee = at;
    return callee;
}

/* The selected part of a value that is set to zero as a whole. */
static const char *follow_zero(const struct hone_selection *selection)
{
    return !selection ? "0" : selection->is_zeroed ? follow_zero(selection->inner) : NULL;
}

/* The selected part of a value that a list gives, as `{a, b}` or `{.n = b}` does. */
static const char *follow_item(struct walk *walk, struct frame frame, struct hone_tokens list, enum hone_aspect aspect)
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
    const char *value = follow(walk, frame, item, aspect);
    walk->selection = selection;
    return value;
}

/* The selected part, if the name at `at` is an argument of a call that fills it. */
static const char *follow_filling(struct walk *walk, struct frame frame, size_t at, enum hone_aspect aspect)
{
    struct hone_kernel_file *file = walk->file;
    struct hone_call call = {0};
    size_t name = at, number = 0;
    do
        if (name <= frame.function->body.first || hone_is_at(file, --name, "; { }"))
            return NULL;
    while (!hone_is_identifier(file->tokens[name]) || !read_call(file, name, &call) || call.arguments.end <= at);
    while (hone_tokens_item(file, call.arguments, number).end < HONE_MIN(at, call.arguments.end))
        number++;
    if (number == 0 && hone_has_part(file->tokens[call.at], "memcpy memset"))
        return follow(walk, frame, hone_tokens_item(file, call.arguments, 1), aspect);
    const struct hone_definition *callee = find_callee(file, &call);
    if (callee && callee->kind == HONE_DEFINES_FUNCTION) {
        struct hone_tokens parameter = hone_template_item(file, callee->parameters, number);
        size_t end = hone_tokens_find(file, parameter, "[ =", true);
        if (call.launch.first || !hone_tokens_have(file, parameter, "* & ["))
            return NULL;
        return follow(walk, (struct frame){callee, callee->body.end, &call, &frame}, (struct hone_tokens){end - 1, end},
                      aspect);
    }
    return number == 0 && hone_has_part(file->tokens[call.at], "encode")
               ? follow_item(walk, frame, call.arguments, aspect)
               : NULL;
}

/* Moves `at` over the members and subscripts after a name, and takes them off the selection. False if they lead
 * elsewhere. A subscript that is no number stands for every element. */
static bool select_parts(struct walk *walk, size_t *at)
{
    struct hone_kernel_file *file = walk->file;
    while (walk->selection && hone_is_at(file, *at + 1, "[ . ->")) {
        const struct hone_selection *selection = walk->selection;
        bool is_subscript = hone_is_at(file, *at + 1, "[");
        const char *text = hone_kernel_file_token(file, *at + 2);
        *at = is_subscript ? hone_tokens_inside(file, *at + 1).end : *at + 2;
        if (is_subscript && (selection->member || hone_is_at(file, *at + 1 + hone_is_at(file, *at + 1, "="), "{")))
            continue; /* the length in a declaration */
        if (is_subscript ? isdigit((unsigned char)*text) && strtoull(text, NULL, 0) != selection->number
                         : !selection->member || strcmp(text, selection->member) != 0)
            return false;
        walk->selection = selection->inner;
    }
    return true;
}

/* What the statement gives the name at `frame.at`, with its members up to `at`, if it gives it anything. */
static const char *follow_statement(struct walk *walk, struct frame frame, size_t at, enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    if (hone_is_at(file, at + 1, ".") && aspect != HONE_ASPECT_BYTES &&
        hone_is_at(file, at + 2, (const char *const[]){"x", "y", "z"}[aspect])) {
        at += 2;
        aspect = HONE_ASPECT_X;
        walk->variables_met++;
    }
    if (hone_is_at(file, at + 1, "= += -= *= /=")) {
        struct hone_tokens given = {at + 2, file->code_count};
        given.end = hone_tokens_find(file, given, "; , ) }", false);
        while (hone_tokens_have(file, given, "="))
            given.first++;
        if (hone_is_at(file, at + 1, "="))
            return convert(walk->file, at - 1, follow(walk, frame, given, aspect));
        return hone_is_at(file, given.end, ";") ? lost : NULL; /* a loop's first turn comes before its step */
    }
    if (walk->selection)
        return hone_is_at(file, at + 1, "{") ? follow_item(walk, frame, hone_tokens_inside(file, at + 1), aspect)
                                             : follow_filling(walk, frame, frame.at, aspect);
    if (aspect == HONE_ASPECT_BYTES)
        return follow_allocation(walk, frame, frame.at);
    if (hone_is_at(file, at + 1, "( {") && hone_is_at(file, at - 1, "dim3 int size_t ,"))
        return follow_dim3(walk, frame, hone_tokens_inside(file, at + 1), aspect);
    return hone_is_at(file, at - 1, "dim3") && hone_is_at(file, at + 1, ";") ? "1" : NULL;
}

static const char *follow_assignment(struct walk *walk, struct frame frame, size_t at, enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const struct hone_selection *selection = walk->selection;
    frame.at = at;
    bool is_meant = !hone_is_at(file, at - 1, ". -> ::") &&
                    !hone_is_at(file, at - 1 - hone_is_at(file, at - 1, "( *"), "sizeof") &&
                    (select_parts(walk, &at) || hone_is_at(file, at + 1, "("));
    const char *value = is_meant ? follow_statement(walk, frame, at, aspect) : NULL;
    walk->selection = selection;
    /* A struct or a pointer may be changed by whatever names it, such as a method or a macro. */
    walk->may_change |=
        is_meant && !value &&
        (selection || aspect == HONE_ASPECT_BYTES || hone_is_at(file, at + 1, "=") || hone_is_at(file, at - 1, "& >"));
    return value;
}

/* Whether the assignment at `at` is the one of `if (... > LIMIT) name = LIMIT;`. */
static bool sets_limit(const struct hone_kernel_file *file, size_t at)
{
    size_t test = at;
    while (test > 0 && !hone_is_at(file, test, "if"))
        test--;
    size_t end = hone_tokens_inside(file, test + 1).end;
    return hone_is_at(file, end - 2, "> >=") && hone_is_at(file, at + 3, ";") &&
           hone_is_at(file, end - 1, hone_kernel_file_token(file, at + 2));
}

/* The last assignment that is sure to run and can be followed counts, so a size that an option may change has its
 * default. A 0 or a 1 is no default: it only holds the place of what is assigned or read later. */
static const char *follow_assignments(struct walk *walk, struct frame frame, const char *name, enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const char *optional = NULL;
    bool is_limit = false;
    int closed = 0;                 /* the brackets round a token that end before the place */
    bool is_part = walk->selection; /* which a call can fill, between its parentheses */
    for (size_t t = frame.at; t-- > frame.function->body.first;) {
        closed += hone_is_at(file, t, is_part ? "}" : ") }") - (closed && hone_is_at(file, t, is_part ? "{" : "( {"));
        if (strcmp(file->tokens[t], name) != 0)
            continue;
        const char *value = follow_assignment(walk, frame, t, aspect);
        bool is_sure = !closed && !hone_is_at(file, t - 1, ") else");
        if (!value)
            continue;
        if (value == lost || aspect == HONE_ASPECT_BYTES)
            return value;
        if (is_sure && is_limit)
            return fold(&walk->file->arena, hone_arena_format(&walk->file->arena, "min(%s, %s)", value, optional));
        if (is_sure)
            return optional && hone_is_one_of(value, "0 1") ? optional : value;
        is_limit = optional ? is_limit : sets_limit(file, t);
        optional = optional ? optional : value;
    }
    return optional;
}

/* Among those of the function or of its template; HONE_ABSENT if the name is none of them. */
static size_t parameter_number(const struct hone_kernel_file *file, const struct hone_definition *function,
                               const char *name, bool is_template)
{
    struct hone_tokens list =
        is_template
            ? hone_template_parameters(file, (struct hone_tokens){function->all.first, function->parameters.first})
            : function->parameters;
    size_t number = 0;
    for (size_t t = list.first; t < list.end; t++) {
        if (strcmp(file->tokens[t], name) == 0)
            return number;
        number += hone_is_at(file, t, ",");
    }
    return HONE_ABSENT;
}

static struct hone_tokens argument_of(const struct hone_kernel_file *file, const struct hone_call *call, size_t number,
                                      bool is_template)
{
    return is_template ? hone_template_item(file, call->template_arguments, number)
                       : hone_tokens_item(file, call->arguments, number);
}

static const char *follow_parameter(struct walk *walk, struct frame frame, size_t number, bool is_template,
                                    enum hone_aspect aspect)
{
    if (frame.outer)
        return follow(walk, *frame.outer, argument_of(walk->file, frame.call, number, is_template), aspect);
    const char *value = NULL;
    for (struct hone_call call = {0}; !value && hone_next_call(walk->file, frame.function, &call);)
        value = follow(walk, (struct frame){.function = call.caller, .at = call.at},
                       argument_of(walk->file, &call, number, is_template), aspect);
    return value;
}

static bool is_set_in_functions(const struct hone_kernel_file *file, const char *name)
{
    size_t assignments = 0;
    for (size_t t = 0; t < file->code_count; t++)
        assignments +=
            strcmp(file->tokens[t], name) == 0 && (hone_is_at(file, t + 1, "=") || hone_is_at(file, t - 1, "& >"));
    return assignments > 1;
}

static const char *follow_global(struct walk *walk, const char *name, enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const char *value = NULL;
    for (const struct hone_definition *at = file->definitions; at < file->definitions + file->definition_count; at++)
        if (!value && at->kind == HONE_DEFINES_OTHER && strcmp(at->name, name) == 0)
            value = follow_assignments(walk, (struct frame){.function = at, .at = at->body.end}, name, aspect);
    walk->may_change |= walk->selection || aspect == HONE_ASPECT_BYTES || is_set_in_functions(file, name);
    return value && aspect == HONE_ASPECT_X && look_up(walk->follower->locals, name)
               ? look_up(walk->follower->locals, name)
               : value;
}

static const char *ask_compiler(struct walk *walk, const char *text)
{
    if (!json_object_get(walk->follower->constants, text))
        json_object_set_new(walk->follower->constants, text, json_null());
    return look_up(walk->follower->constants, text);
}

/* Of several numbers, only the compiler knows the one that counts. */
static const char *follow_macro(struct walk *walk, struct frame frame, const struct hone_macro_use *macro,
                                enum hone_aspect aspect)
{
    const char *value = follow(walk, frame, walk->file->definitions[macro->definition].body, aspect);
    bool is_whole = value && aspect == HONE_ASPECT_X && !value[strspn(value, "0123456789")];
    return macro->is_branched && is_whole ? ask_compiler(walk, macro->name) : value;
}

static const char *follow_name(struct walk *walk, struct frame frame, const char *name, enum hone_aspect aspect)
{
    const struct hone_follower *follower = walk->follower;
    const struct hone_macro_use *macro = hone_kernel_file_macro(walk->file, name);
    bool is_template = parameter_number(walk->file, frame.function, name, true) != HONE_ABSENT;
    size_t number = parameter_number(walk->file, frame.function, name, is_template);
    if (frame.outer && frame.function->kind == HONE_DEFINES_MACRO)
        return number == HONE_ABSENT ? follow_name(walk, *frame.outer, name, aspect)
                                     : follow_parameter(walk, frame, number, is_template, aspect);
    const char *value = is_in_caller(walk, frame) ? look_up(follower->locals, name) : NULL;
    value = value ? value : look_up(follower->macros, name);
    if (value)
        return aspect == HONE_ASPECT_X ? value : aspect == HONE_ASPECT_BYTES ? NULL : "1";

    size_t met = walk->variables_met;
    bool was_in_size = walk->is_in_size, outer_may_change = walk->may_change;
    walk->may_change = false;
    walk->is_in_size |= json_object_get(follower->size_sources, name) != NULL;
    value = macro ? follow_macro(walk, frame, macro, aspect) : follow_assignments(walk, frame, name, aspect);
    if (!value && !macro)
        value = number != HONE_ABSENT ? follow_parameter(walk, frame, number, is_template, aspect)
                                      : follow_global(walk, name, aspect);
    value = value == lost || (value && walk->may_change && strcmp(value, "0") == 0) ? NULL : value;
    walk->may_change = outer_may_change;
    walk->is_in_size = was_in_size;
    if (macro || is_in_caller(walk, frame)) {
        if (follower->sources && !walk->selection && met == walk->variables_met)
            json_object_set_new(follower->sources, name, json_string(value ? value : ""));
        walk->variables_met++;
    }
    return look_up(follower->sizes, value) ? look_up(follower->sizes, value) : value;
}

static const char *follow_sizeof(struct walk *walk, const struct hone_call *call)
{
    struct hone_type type;
    const char *name = hone_kernel_file_type(walk->file, call->arguments);
    if (hone_is_number_type(name, &type) && !hone_tokens_have(walk->file, call->arguments, "* ["))
        return hone_arena_format(&walk->file->arena, "%u", hone_type_bytes(type));
    return ask_compiler(walk, hone_tokens_text(walk->file, (struct hone_tokens){call->at, call->arguments.end + 1}));
}

/* A macro, a function that only returns an expression, or one that builds a struct and returns it at its end. */
static const char *follow_inline(struct walk *walk, struct frame frame, const struct hone_call *call,
                                 enum hone_aspect aspect)
{
    const struct hone_kernel_file *file = walk->file;
    const struct hone_definition *callee = find_callee(file, call);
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
    return follow(walk, (struct frame){callee, body.first, call, &frame}, body, aspect);
}

static const char *follow_call(struct walk *walk, struct frame frame, const struct hone_call *call,
                               enum hone_aspect aspect)
{
    struct hone_kernel_file *file = walk->file;
    const char *name = file->tokens[call->at];
    if (hone_is_one_of(name, cast_words))
        return follow(walk, frame, call->arguments, aspect);
    if (hone_is_one_of(name, "dim3"))
        return follow_dim3(walk, frame, call->arguments, aspect);
    if (hone_is_one_of(name, "atoi atol atoll strtol strtoll strtoul strtoull stoi stol stoul stoull"))
        return aspect == HONE_ASPECT_X ? walk->follower->input : aspect == HONE_ASPECT_BYTES ? NULL : "1";
    if (hone_is_one_of(name, "sizeof"))
        return follow_sizeof(walk, call);
    if (!hone_is_one_of(name, "min max ceil ceilf floor floorf sqrt sqrtf malloc calloc aligned_alloc"))
        return follow_inline(walk, frame, call, aspect);
    if (walk->selection)
        return NULL;
    const char *first = follow(walk, frame, hone_tokens_item(file, call->arguments, 0), HONE_ASPECT_X);
    const char *second = follow(walk, frame, hone_tokens_item(file, call->arguments, 1), HONE_ASPECT_X);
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

static const char *follow_number(struct walk *walk, struct frame frame, const char *token)
{
    const char *bound = is_in_caller(walk, frame) && !walk->is_in_size ? look_up(walk->follower->locals, token) : NULL;
    if (bound)
        return bound;
    if (!strpbrk(token, "xX") && strpbrk(token, ".eE")) {
        const char *real = hone_arena_strndup(&walk->file->arena, token, strcspn(token, "fFlL"));
        return strchr(real, '.') ? real : fold(&walk->file->arena, real);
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
    const char *value = follow_name(walk, frame, name, aspect);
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
            hone_is_at(file, inside.end - 1, aspect == HONE_ASPECT_BYTES || walk->selection ? "*" : cast_words))
            return walk->steps++ < MOST_STEPS ? follow_operand(walk, frame, range, aspect) : NULL;
        return follow_dim3(walk, frame, inside, aspect);
    }
    if (hone_is_at(file, at + 1, "( <") && !hone_is_at(file, at + 2, "<") && hone_is_identifier(token) &&
        range->first < range->end && read_call(file, at, &call)) {
        range->first = call.arguments.end + 1;
        return follow_call(walk, frame, &call, aspect);
    }
    while (hone_is_at(file, range->first, "::"))
        range->first += 2;
    if (hone_starts_with(hone_kernel_file_token(file, range->first - 1), "CU_TENSOR_MAP_"))
        return file->tokens[range->first - 1];
    if (range->first > at + 1)
        return ask_compiler(walk, hone_tokens_text(walk->file, (struct hone_tokens){at, range->first}));
    if (hone_is_at(file, at + 1, ".") && hone_is_at(file, at + 2, "x y z")) {
        range->first += 2;
        const char *value = follow_name(walk, frame, token, (enum hone_aspect)(*file->tokens[at + 2] - 'x'));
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
    return aspect == HONE_ASPECT_X ? follow_number(walk, frame, token) : "1";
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
            return fold(&file->arena, text);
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
    const char *value = follow(walk, frame, (struct hone_tokens){range.first, range.end - 2}, aspect);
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
    const char *value = follow(walk, frame, (struct hone_tokens){colon + 1, range.end}, aspect);
    return value ? value : follow(walk, frame, (struct hone_tokens){mark + 1, colon}, aspect);
}

static const char *follow(struct walk *walk, struct frame frame, struct hone_tokens range, enum hone_aspect aspect)
{
    if (walk->depth == MOST_DEPTH || walk->steps++ > MOST_STEPS)
        return NULL;
    walk->depth++;
    range.first += walk->selection && hone_is_at(walk->file, range.first, "& *");
    size_t list = walk->selection ? hone_tokens_find(walk->file, range, "{", false) : range.end;
    const char *value;
    if (list < range.end)
        value = follow_item(walk, frame, hone_tokens_inside(walk->file, list), aspect);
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
    struct walk walk = {.follower = follower, .file = follower->file, .selection = follower->selection};
    const char *value =
        call->caller ? follow(&walk, (struct frame){.function = call->caller, .at = call->at}, expression, aspect)
                     : NULL;
    return value ? fold(&walk.file->arena, value) : NULL;
}
