/* Follows a name to its value: through assignments, the calls that fill it, callers, globals and macros. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/problem/init/walk.h"

/* In place of a variable's value, where an earlier assignment is no stand-in for it. */
static const char lost[] = "";

/* The value as a variable of the type at `type` holds it. Only a real number is written with a point. */
static const char *convert(struct hone_kernel_file *file, size_t type, const char *value)
{
    if (!value || value[strspn(value, "0123456789.e+-")] || !hone_is_at(file, type, hone_cast_words))
        return value;
    bool is_real = hone_is_at(file, type, "float double");
    if (is_real == (strchr(value, '.') != NULL))
        return value;
    return hone_fold(&file->arena, hone_arena_format(&file->arena, is_real ? "1.0 * %s" : "int(%s)", value));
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
    return hone_walk(walk, frame, hone_tokens_item(file, hone_tokens_inside(file, name + 1), 1), HONE_ASPECT_X);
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
    while (!hone_is_identifier(file->tokens[name]) || !hone_read_call(file, name, &call) || call.arguments.end <= at);
    while (hone_tokens_item(file, call.arguments, number).end < HONE_MIN(at, call.arguments.end))
        number++;
    if (number == 0 && hone_has_part(file->tokens[call.at], "memcpy memset"))
        return hone_walk(walk, frame, hone_tokens_item(file, call.arguments, 1), aspect);
    const struct hone_definition *callee = hone_find_callee(file, &call);
    if (callee && callee->kind == HONE_DEFINES_FUNCTION) {
        struct hone_tokens parameter = hone_template_item(file, callee->parameters, number);
        size_t end = hone_tokens_find(file, parameter, "[ =", true);
        if (call.launch.first || !hone_tokens_have(file, parameter, "* & ["))
            return NULL;
        return hone_walk(walk, (struct frame){callee, callee->body.end, &call, &frame},
                         (struct hone_tokens){end - 1, end}, aspect);
    }
    return number == 0 && hone_has_part(file->tokens[call.at], "encode")
               ? hone_walk_item(walk, frame, call.arguments, aspect)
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
            return convert(walk->file, at - 1, hone_walk(walk, frame, given, aspect));
        return hone_is_at(file, given.end, ";") ? lost : NULL; /* a loop's first turn comes before its step */
    }
    if (walk->selection)
        return hone_is_at(file, at + 1, "{") ? hone_walk_item(walk, frame, hone_tokens_inside(file, at + 1), aspect)
                                             : follow_filling(walk, frame, frame.at, aspect);
    if (aspect == HONE_ASPECT_BYTES)
        return follow_allocation(walk, frame, frame.at);
    if (hone_is_at(file, at + 1, "( {") && hone_is_at(file, at - 1, "dim3 int size_t ,"))
        return hone_walk_dim3(walk, frame, hone_tokens_inside(file, at + 1), aspect);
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
            return hone_fold(&walk->file->arena, hone_arena_format(&walk->file->arena, "min(%s, %s)", value, optional));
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
        return hone_walk(walk, *frame.outer, argument_of(walk->file, frame.call, number, is_template), aspect);
    const char *value = NULL;
    for (struct hone_call call = {0}; !value && hone_next_call(walk->file, frame.function, &call);)
        value = hone_walk(walk, (struct frame){.function = call.caller, .at = call.at},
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

/* Of several numbers, only the compiler knows the one that counts. */
static const char *follow_macro(struct walk *walk, struct frame frame, const struct hone_macro_use *macro,
                                enum hone_aspect aspect)
{
    const char *value = hone_walk(walk, frame, walk->file->definitions[macro->definition].body, aspect);
    bool is_whole = value && aspect == HONE_ASPECT_X && !value[strspn(value, "0123456789")];
    return macro->is_branched && is_whole ? hone_ask_compiler(walk, macro->name) : value;
}

const char *hone_walk_name(struct walk *walk, struct frame frame, const char *name, enum hone_aspect aspect)
{
    const struct hone_follower *follower = walk->follower;
    const struct hone_macro_use *macro = hone_kernel_file_macro(walk->file, name);
    bool is_template = parameter_number(walk->file, frame.function, name, true) != HONE_ABSENT;
    size_t number = parameter_number(walk->file, frame.function, name, is_template);
    if (frame.outer && frame.function->kind == HONE_DEFINES_MACRO)
        return number == HONE_ABSENT ? hone_walk_name(walk, *frame.outer, name, aspect)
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
